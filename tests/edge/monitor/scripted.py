"""A source and a model that do as they are told, for testing what lies between them."""

import time
from dataclasses import dataclass

import numpy as np

from hissgear.diagnosis import BAD_SIGNAL, NORMAL, UNKNOWN, Diagnosis
from hissgear.errors import UnsuitableSignalError
from hissgear_bridge.stream import Block, Source


def block(start, count, **fields):
    """Each sample's value is its number."""
    samples = np.arange(start, start + count, dtype=np.float32)
    return Block(
        **{"start_sample": start, "samples": samples, "rate_hz": 1000, "unit": "V"} | fields
    )


def diagnosis(verdict, **fields):
    return Diagnosis(
        verdict=verdict,
        best_label=verdict,
        confidence=0.9,
        probabilities={verdict: 0.9},
        is_defect=verdict not in (NORMAL, UNKNOWN, BAD_SIGNAL),
        simulated_model=True,
        **fields,
    )


class ScriptedSource(Source):
    """Each read gives or raises the script's next step. None is a read that brings nothing."""

    name = "scripted"

    def __init__(self, steps):
        self._steps = iter(steps)
        self.openings = 0

    def open(self):
        self.openings += 1

    def read(self):
        step = next(self._steps, EOFError())
        if isinstance(step, Exception):
            raise step
        if step is None:
            time.sleep(0.01)
        return [step] if step else []

    def close(self):
        pass

    def explain_silence(self):
        return "Try this."


@dataclass
class PlainModel:
    model_id: str = "plain"
    size: int = 100
    min_rate_hz: float = 0

    def window_samples(self, rate_hz):
        return self.size

    def check_rate(self, rate_hz, name):
        if rate_hz < self.min_rate_hz:
            raise UnsuitableSignalError(f"{name} is too slow.")

    def diagnose(self, samples, *, rate_hz, mains_hz, clip_levels):
        return diagnosis(NORMAL, mains_hz=mains_hz)
