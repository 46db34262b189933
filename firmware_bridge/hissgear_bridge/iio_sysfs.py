"""What sysfs says of a Linux IIO device. The kernel's iio_devbuf.rst describes these files."""

import re
from dataclasses import dataclass
from pathlib import Path

from hissgear_bridge.raw import Calibration, SampleLayout
from hissgear_bridge.stream import SourceError

SYSFS = Path("/sys/bus/iio/devices")
UNITS = {"voltage": "mV", "current": "mA", "accel": "m/s^2"}
CHANNEL_TYPE = re.compile(r"(be|le):([suf])(\d+)/(\d+)(?:X(\d+))?(?:>>(\d+))?", re.IGNORECASE)


def parse_channel_type(text: str) -> SampleLayout:
    """For a buffer that holds this channel alone. Of repeated values, the first is read."""
    if match := CHANNEL_TYPE.fullmatch(text.strip()):
        kind, bits, storage_bits = match[2].lower(), int(match[3]), int(match[4])
        repeat, shift = max(1, int(match[5] or 1)), int(match[6] or 0)
        sizes = (16, 32, 64) if kind == "f" else range(8, 65, 8)
        if storage_bits in sizes and 0 < bits <= storage_bits - shift:
            return SampleLayout(
                kind=kind,
                bits=bits,
                storage_bytes=storage_bits // 8,
                stride_bytes=storage_bits // 8 * repeat,
                shift=shift,
                big_endian=match[1].lower() == "be",
            )
    raise SourceError(
        f"the IIO channel type {text.strip()!r} is not known.\nChoose another --channel."
    )


@dataclass(frozen=True)
class IioDevice:
    folder: Path

    @property
    def names(self) -> list[str]:
        """Its label and its driver's name, where it has them, then iio:deviceN and deviceN."""
        given = [path for path in (self.folder / "label", self.folder / "name") if path.exists()]
        numbered = [self.folder.name, self.folder.name.removeprefix("iio:")]
        return [path.read_text().strip() for path in given] + numbered

    @property
    def buffer(self) -> Path:
        """Kernels before 5.11 have `buffer` and `scan_elements`; later ones have `buffer0`."""
        merged = self.folder / "buffer0"
        return merged if merged.is_dir() else self.folder / "buffer"

    @property
    def scan_elements(self) -> Path:
        return self.buffer if self.buffer.name == "buffer0" else self.folder / "scan_elements"

    def channels(self) -> list[str]:
        """In scan order, as in voltage0 or accel_x."""
        paths = sorted(self.scan_elements.glob("in_*_index"), key=lambda p: int(p.read_text()))
        names = [path.name.removeprefix("in_").removesuffix("_index") for path in paths]
        return [name for name in names if name != "timestamp"]

    def layout(self, channel: str) -> SampleLayout:
        return parse_channel_type((self.scan_elements / f"in_{channel}_type").read_text())

    def calibration(self, channel: str) -> Calibration | None:
        scale, offset = self.attribute(channel, "scale"), self.attribute(channel, "offset")
        if scale is None:
            return None
        unit = UNITS.get(re.split(r"[^a-z]", channel)[0], "")
        return Calibration(
            unit, float(scale.read_text()), float(offset.read_text()) if offset else 0
        )

    def attribute(self, channel: str, name: str) -> Path | None:
        """The channel's own, else the one shared by its kind, its direction or the device."""
        kind = re.sub(r"\d+", "", channel.partition("_")[0])
        prefixes = (f"in_{channel}_", f"in_{kind}_", "in_", "")
        folders = (self.folder, self.buffer)
        paths = (folder / f"{prefix}{name}" for prefix in prefixes for folder in folders)
        return next((path for path in paths if path.exists()), None)


def buffered_devices() -> list[IioDevice]:
    devices = [IioDevice(folder) for folder in sorted(SYSFS.glob("iio:device*"))]
    return [device for device in devices if device.channels()]
