"""What can go wrong between a sensor and the monitor. The emulator can inject each."""

from enum import StrEnum


class Fault(StrEnum):
    CORRUPT = "corrupt"
    GARBAGE = "garbage"
    TRUNCATE = "truncate"
    DROP = "drop"
    OVERRUN = "overrun"
    WRAP = "wrap"
    RESET = "reset"
    RATE = "rate"
    SILENCE = "silence"
    UNPLUG = "unplug"
    FLAT = "flat"
    STUCK = "stuck"
    CLIP = "clip"
