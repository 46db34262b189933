"""What instruments and people call time, rates and units, in tables and in named variables."""

import math
import re
import unicodedata

from hissgear.recordings.refusals import Refusal

# A micro sign that was not saved as UTF-8 arrives as the replacement character.
PREFIXES = {"": 1.0, "p": 1e-12, "n": 1e-9, "m": 1e-3} | dict.fromkeys("uμ\ufffd", 1e-6)
PREFIXES |= {"pico": 1e-12, "nano": 1e-9, "micro": 1e-6, "milli": 1e-3}
SECONDS = {
    prefix + name: factor
    for prefix, factor in PREFIXES.items()
    for name in ("s", "sec", "secs", "second", "seconds")
} | {"min": 60.0, "h": 3600.0, "秒": 1.0, "毫秒": 1e-3, "微秒": 1e-6, "мс": 1e-3, "мкс": 1e-6}
HERTZ = {
    prefix + name: factor
    for prefix, factor in {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9}.items()
    for name in ("hz", "sps", "ss", "sas")
}
UNIT_NAMES = {"volt": "V", "volts": "V", "ampere": "A", "amp": "A", "amps": "A", "gs": "g"}

TIME = re.compile(
    r"t|times?|time(stamps?|axis|vector|vec|base|value)|(elapsed|relative|rel|sample)time|tout"
    r"|zeit|temps|tiempo|tempo|tijd|tid|czas|время|时间|時間|시간"
)
FREQUENCY = re.compile(r"f|freqs?|frequency|frequencies")
INDEX = re.compile(r"index|idx|sequence|seq|sample(no|nr|num|number|index)|row|unnamed0|序号")
RATE = re.compile(r"fs|sr|sfreq|srate|fsamp(le)?|samp(le|ling)?(rate|freq|frequency)|采样[频]?率")
INTERVAL = re.compile(
    r"dt|delta[tx]|t(inc|interval)|xinc(r|rement)?|increment|signalresolution"
    r"|(samp(le|ling)|time)(interval|period|step)"
)
MAX_NAME_LETTERS = 100
NUMBER = r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?"


def squeeze(text: str) -> str:
    """Only the letters and digits, in lower case."""
    return re.sub(r"[^\w\ufffd]|_", "", unicodedata.normalize("NFKC", text).casefold())


def split_unit(heading: str) -> tuple[str, str]:
    """`Time (ms)`, `time [ms]`, `t/ms`, `time_ms` and `Time in ms` all give a unit of `ms`."""
    heading = heading.strip()[:MAX_NAME_LETTERS]
    if match := re.fullmatch(r"(CH\d)([VAW])|(.*?)[(\[\uff08]([^()\[\]]*)[)\]\uff09]", heading):
        name, unit = (part.strip() for part in match.groups() if part is not None)
        return name, unit
    match = re.fullmatch(r"(?:(.*?)[ _/])??(?:in )?([^ _/]+)", heading)
    if match is None:
        return heading, ""
    name, unit = (match[1] or "").strip(" /"), match[2]
    # `CH1 min` and `sensor_h` are not times.
    is_clear = squeeze(unit) not in ("min", "h") or TIME.fullmatch(squeeze(name))
    if unit in ("V", "mV", "Volt", "Volts") or (squeeze(unit) in SECONDS | HERTZ and is_clear):
        return name, unit
    return heading, ""


def tidy_unit(unit: str) -> str | None:
    unit = unit.strip(" ()[]")
    return UNIT_NAMES.get(unit.lower(), unit) or None


def name_and_suffix(key: str, pattern: re.Pattern[str], units: dict[str, float]) -> str | None:
    """The unit that ends a key such as `dt_us` or `SampleRateHz`; None for any other key."""
    key = squeeze(key)
    fits = (unit for unit in ("", *units) if key.endswith(unit))
    return next((unit for unit in fits if pattern.fullmatch(key.removesuffix(unit))), None)


def stated_rate_hz(key: str, value: str) -> float | None:
    """The rate that a setting such as `Sample Interval` = `2 us` gives, if it gives one."""
    match = re.fullmatch(rf"({NUMBER}) *(\D*)", value.strip())
    for pattern, units in ((RATE, HERTZ), (INTERVAL, SECONDS)):
        key_unit = name_and_suffix(key, pattern, units)
        if key_unit is None or match is None:
            continue
        factor = {"": 1.0, **units}.get(squeeze(match[2]) or key_unit)
        number = float(match[1]) * (factor or 0.0)
        if 0 < number < math.inf:
            return round_rate(number) if pattern is RATE else rate_from_step(number)
    return None


def round_rate(rate_hz: float) -> float:
    """Drops the noise of a step that was stored as a float32: 1000000028 Hz is 1 GHz."""
    short = float(f"{rate_hz:.5g}")
    return short if math.isclose(short, rate_hz, rel_tol=2e-7) else float(f"{rate_hz:.12g}")


def rate_from_step(step_s: float) -> float:
    if not 1e-18 < step_s < 1e9:
        raise Refusal(f"gives a time step of {step_s:g} s, which cannot be.\nSave it again.")
    return round_rate(1 / step_s)
