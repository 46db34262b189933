// Runs the firmware in rp2040js, with a known signal on its ADC and its USB serial port on a
// loopback socket. Prints the port's URL, then a line for anything that would restart the chip.
//
//   node board.js FIRMWARE.uf2 CODES.u16 [--mains HZ] [--link BYTES_PER_S] [--adc-dies-at SAMPLE]

import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { parseArgs } from "node:util";
import { ConsoleLogger, LogLevel, Simulator, USBCDC } from "rp2040js";

const FLASH_ADDRESS = 0x10000000;
const VECTOR_TABLE = FLASH_ADDRESS + 0x100; // there is no boot ROM to run the second stage
const UF2_BLOCK_BYTES = 512;
const SYNC_PIN = 22;
const PACKET_BYTES = 64;
const BULK_IN = 2;
const BULK_IN_CONTROL = 0x80 + 8 * BULK_IN; // in the USB controller's memory
const [BUFFER_LENGTH, BUFFER_AVAILABLE, BUFFER_FULL] = [0x3ff, 0x400, 0x8000];
const CONVERSION_NS = 2000;
const CYCLE_NS = 8;
const SLICE_NS = 10e6;
const ENUMERATION_NS = 200e6;

const { values: options, positionals: [firmwarePath, codesPath] } = parseArgs({
  allowPositionals: true,
  options: {
    mains: { type: "string", default: "0" },
    link: { type: "string", default: "1000000" },
    "adc-dies-at": { type: "string", default: "Infinity" },
  },
});

const { rp2040: chip, clock } = new Simulator();
chip.logger = new ConsoleLogger(LogLevel.Error);

function halt(reason) {
  console.log(reason);
  process.exit(1);
}

function flash(uf2) {
  for (let at = 0; at < uf2.length; at += UF2_BLOCK_BYTES) {
    const payload = uf2.subarray(at + 32, at + 32 + uf2.readUInt32LE(at + 16));
    chip.flash.set(payload, uf2.readUInt32LE(at + 12) - FLASH_ADDRESS);
  }
  chip.core.VTOR = VECTOR_TABLE;
  chip.core.SP = chip.readUint32(VECTOR_TABLE);
  chip.core.PC = chip.readUint32(VECTOR_TABLE + 4) & ~1;
}

// The nth conversion gives the nth code, round and round. Mains rises through zero at the first.
function wireSignal(codes) {
  const [mainsHz, diesAt] = [Number(options.mains), Number(options["adc-dies-at"])];
  let conversions = 0;
  let beganNs = 0;
  const conversion = clock.createAlarm(() => {
    chip.adc.completeADCRead(codes.readUInt16LE((2 * conversions++) % codes.length), false);
  });
  chip.adc.onADCRead = () => {
    if (conversions === 0) beganNs = clock.nanos;
    const isHigh = mainsHz > 0 && ((clock.nanos - beganNs) * mainsHz) % 1e9 < 0.5e9;
    if (isHigh !== chip.gpio[SYNC_PIN].inputValue) chip.gpio[SYNC_PIN].setInputValue(isHigh);
    if (conversions < diesAt) conversion.schedule(CONVERSION_NS);
  };
}

// rp2040js completes a transfer at once, and swaps the two packets of a double buffer. So the
// data endpoint is modelled here: packets leave in order, at the link's speed.
function carryBulkIn(onPacket) {
  const { usbCtrl, usbDPRAM, usbDPRAMView } = chip;
  let lengths = [];
  const done = clock.createAlarm(() => {
    const buffer = usbCtrl.getEndpointBufferOffset(BULK_IN, false);
    lengths.forEach((length, half) => {
      const at = buffer + half * PACKET_BYTES;
      onPacket(usbDPRAM.slice(at, at + length));
    });
    const flags = (BUFFER_AVAILABLE | BUFFER_FULL) * 0x10001;
    usbDPRAMView.setUint32(BULK_IN_CONTROL, usbDPRAMView.getUint32(BULK_IN_CONTROL, true) & ~flags, true);
    usbCtrl.indicateBufferReady(BULK_IN, false);
  });
  const otherEndpoints = usbCtrl.DPRAMUpdated.bind(usbCtrl);
  usbCtrl.DPRAMUpdated = (offset, value) => {
    if (offset !== BULK_IN_CONTROL) return otherEndpoints(offset, value);
    if (!(value & BUFFER_AVAILABLE)) return;
    const halves = [value, value >>> 16].filter((half) => half & BUFFER_AVAILABLE);
    lengths = halves.map((half) => half & BUFFER_LENGTH);
    done.schedule((1e9 * lengths.reduce((sum, length) => sum + length)) / Number(options.link));
  };
}

function runFor(durationNs) {
  const endNs = clock.nanos + durationNs;
  while (clock.nanos < endNs) {
    const { core } = chip;
    clock.tick(core.waiting ? clock.nanosToNextAlarm : core.executeInstruction() * CYCLE_NS);
  }
}

flash(readFileSync(firmwarePath));
wireSignal(readFileSync(codesPath));
chip.onBreak = () => halt("breakpoint");
chip.findPeripheral(0x40058000).onWatchdogTrigger = () => halt("watchdog");

const usb = new USBCDC(chip.usbCtrl);
let packets = [];
let isEnumerated = false;
carryBulkIn((packet) => packets.push(packet));
usb.onDeviceConnected = () => (isEnumerated = true);
while (!isEnumerated) {
  runFor(SLICE_NS);
  if (clock.nanos > ENUMERATION_NS) halt("no USB device appeared");
}

// Emulated time stands still until the host has spoken, however slowly the host starts.
const server = createServer((host) => {
  function step() {
    runFor(SLICE_NS);
    host.write(Buffer.concat(packets));
    packets = [];
    setImmediate(step);
  }
  host.on("data", (bytes) => bytes.forEach((byte) => usb.sendSerialByte(byte)));
  host.once("data", () => setImmediate(step));
  host.on("error", () => process.exit(0));
  host.on("close", () => process.exit(0));
});
server.listen(0, "127.0.0.1", () => console.log(`socket://127.0.0.1:${server.address().port}`));
