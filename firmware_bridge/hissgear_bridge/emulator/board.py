"""The bytes that the emulated board sends, burst by burst. No I/O and no clock."""

import itertools
import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hissgear_bridge.emulator import damage
from hissgear_bridge.emulator.damage import SignalFault
from hissgear_bridge.emulator.tracks import PCM_16_SCALE, Track, adc_scale, digitise
from hissgear_bridge.faults import Fault
from hissgear_bridge.packing import pack
from hissgear_bridge.protocol import (
    COUNTER_MODULUS,
    MAX_FRAME_SAMPLES,
    Encoding,
    Hello,
    SampleFrame,
    encode,
)
from hissgear_bridge.stream import Samples

DEVICE_ID = "emulator"
MAX_BURST_FRAMES = 32


@dataclass(frozen=True, kw_only=True)
class Burst:
    content: bytes
    duration_s: float


class Board:
    """The counter is the position in the looped tracks, until a `rate` or `wrap` fault."""

    def __init__(
        self,
        tracks: Sequence[Track],
        *,
        block_samples: int = 2048,
        burst_s: float = 0.02,
        bits: int | None = None,
        mains_hz: float | None = None,
        can_wait: bool = True,
    ) -> None:
        self.sent_samples = 0
        """In frames that left undamaged."""
        self.lost_samples = 0
        self._tracks = [
            (track, adc_scale(track, bits) if bits else PCM_16_SCALE) for track in tracks
        ]
        self._block_samples = min(block_samples, MAX_FRAME_SAMPLES)
        self._burst_s = burst_s
        self._bits = bits
        self._mains_hz = mains_hz
        self._can_wait = can_wait
        self._rng = random.Random(0)
        self._stream_id = random.getrandbits(31)
        self.start()

    def start(self, *, counter: int = 0) -> None:
        self._stream_id += 1
        self._counter = counter
        self._chunks = self._loop()
        self._hello: Hello | None = None
        self._since_hello_s = 0.0
        self._is_stepped_down = False
        self._has_overrun = False
        self._signal_fault: SignalFault | None = None

    def repeat_hello(self) -> None:
        self._since_hello_s = math.inf

    def next_burst(self, fault: Fault | None = None) -> Burst:
        if fault == Fault.RESET:
            self.start()
        elif fault == Fault.WRAP:
            self.start(counter=COUNTER_MODULUS - round(self._tracks[0][0].rate_hz / 2))
        elif fault == Fault.RATE:
            self._is_stepped_down = not self._is_stepped_down
        samples, hello = next(self._chunks)
        if fault in damage.SIGNAL_FAULTS:
            self._signal_fault = SignalFault(fault, samples, hello)
        if self._signal_fault:
            samples = self._signal_fault.apply(samples, hello.rate_hz)
        duration_s = len(samples) / hello.rate_hz
        parts = [self._hello_if_due(hello, duration_s), *self._frames(samples, hello, fault)]
        return Burst(content=b"".join(parts), duration_s=duration_s)

    def _loop(self) -> Iterator[tuple[Samples, Hello]]:
        for track, scale in itertools.cycle(self._tracks):
            native = self._hello_for(track, scale, track.rate_hz)
            slower = self._hello_for(track, scale, max(1, round(track.rate_hz * damage.STEP_DOWN)))
            frame_samples = self._frame_samples(track.rate_hz)
            frame_count = min(track.rate_hz * self._burst_s // frame_samples, MAX_BURST_FRAMES)
            blocks = track.blocks(frame_samples * max(1, int(frame_count)))
            for block in blocks:
                if self._is_stepped_down:
                    rest = itertools.chain([block], blocks)
                    for resampled in self._resample(rest, native.rate_hz, slower.rate_hz):
                        yield resampled, slower
                else:
                    yield block, native

    def _resample(
        self, blocks: Iterator[Samples], from_hz: float, to_hz: float
    ) -> Iterator[Samples]:
        import soxr

        resampler = soxr.ResampleStream(from_hz, to_hz, 1)
        for block in blocks:
            if len(resampled := resampler.resample_chunk(block)):
                yield resampled
            if not self._is_stepped_down:
                return
        if len(rest := resampler.resample_chunk(np.empty(0, np.float32), last=True)):
            yield rest

    def _hello_for(self, track: Track, scale: float, rate_hz: float) -> Hello:
        return Hello(
            device_id=DEVICE_ID,
            stream_id=self._stream_id,
            rate_hz=rate_hz,
            scale=scale,
            unit=track.unit,
            adc_bits=self._bits or 0,
            can_wait=self._can_wait,
        )

    def _hello_if_due(self, hello: Hello, duration_s: float) -> bytes:
        self._since_hello_s += duration_s
        if hello == self._hello and self._since_hello_s <= 1:
            return b""
        self._hello, self._since_hello_s = hello, duration_s
        return encode(hello)

    def _frame_samples(self, rate_hz: float) -> int:
        """No longer than a burst, nor than a mains cycle: a frame holds one crossing."""
        longest_s = min(self._burst_s, 1 / self._mains_hz if self._mains_hz else math.inf)
        return max(1, min(self._block_samples, int(rate_hz * longest_s)))

    def _frames(self, samples: Samples, hello: Hello, fault: Fault | None) -> Iterator[bytes]:
        values, encoding = digitise(samples, scale=hello.scale, bits=self._bits)
        frame_samples = self._frame_samples(hello.rate_hz)
        for start in range(0, len(values), frame_samples):
            frame = self._frame(values[start : start + frame_samples], encoding, hello)
            self._counter += frame.count
            self._has_overrun = fault == Fault.OVERRUN
            if fault in damage.FRAME_LOSSES:
                self.lost_samples += frame.count
            else:
                self.sent_samples += frame.count
            yield damage.damage_frame(encode(frame), fault, self._rng) if fault else encode(frame)
            fault = None

    def _frame(self, values: Samples, encoding: Encoding, hello: Hello) -> SampleFrame:
        if encoding == Encoding.PACKED_12 and len(values) % 2:  # 12-bit samples go in pairs
            encoding = Encoding.SIGNED_16
        return SampleFrame(
            tag=hello.tag,
            counter=self._counter % COUNTER_MODULUS,
            encoding=encoding,
            packed=pack(values, encoding),
            zero_crossing=self._zero_crossing(len(values), hello.rate_hz),
            overrun=self._has_overrun,
        )

    def _zero_crossing(self, count: int, rate_hz: float) -> int | None:
        """The mains voltage rises through zero at sample 0."""
        if not self._mains_hz:
            return None
        period = rate_hz / self._mains_hz
        index = math.floor(math.ceil(self._counter / period) * period) - self._counter
        return max(index, 0) if index < count else None
