"""Quantities as they are written in messages."""

from hissgear.arrays import Band


def hertz(frequency_hz: float) -> str:
    for factor, unit in ((1e9, "GHz"), (1e6, "MHz"), (1e3, "kHz")):
        if frequency_hz >= factor:
            return f"{frequency_hz / factor:.4g} {unit}"
    return f"{frequency_hz:.4g} Hz"


def hertz_range(band_hz: Band) -> str:
    low_hz, high_hz = band_hz
    factor, unit = (1e3, "kHz") if high_hz >= 1e3 else (1.0, "Hz")
    return f"{low_hz / factor:.4g}-{high_hz / factor:.4g} {unit}"


def seconds(duration_s: float) -> str:
    for factor, unit in ((1.0, "s"), (1e-3, "ms")):
        if duration_s >= factor:
            return f"{duration_s / factor:.4g} {unit}"
    return f"{duration_s * 1e6:.4g} us"
