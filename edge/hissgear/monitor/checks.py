"""What a trial of a source shows, and what to do about it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Literal

import numpy as np

from hissgear.errors import UnsuitableSignalError
from hissgear.features import flaws
from hissgear.monitor.mains import synced_mains_hz
from hissgear.monitor.trial import Trial
from hissgear.monitor.windows import join
from hissgear.units import hertz
from hissgear_bridge.stream import Block

if TYPE_CHECKING:
    from hissgear.model import Model

RATE_TOLERANCE = 0.15
PIECE_S = 0.005
QUIET_QUANTILE = 0.1
NOISY_DB = -30.0


@dataclass(frozen=True)
class Finding:
    check: str
    status: Literal["ok", "warning", "failed"]
    message: str
    """Unless the status is ok, it ends with the remedy."""


def examine(
    trial: Trial, model: "Model | None", *, name: str, mains_hz: int | None
) -> Iterator[Finding]:
    runs = [list(run) for _, run in groupby(trial.blocks, lambda block: block.rate_hz)]
    signal = join(runs[-1], after_gap=True)
    device = next(event.details["device"] for event in trial.events if event.kind == "connected")
    yield Finding("link", "ok", f"Samples arrive from {device}.")
    yield _rate(trial, signal.rate_hz, has_changed=len(runs) > 1)
    yield _loss(trial)
    yield from _signal(signal)
    yield _mains_sync(signal, mains_hz)
    if model:
        yield _suitability(model, signal.rate_hz, name)


def _rate(trial: Trial, rate_hz: float, *, has_changed: bool) -> Finding:
    if has_changed:
        remedy = "Give it a USB port of its own, or ask for less with --rate."
        return Finding("rate", "warning", f"It changed to {hertz(rate_hz)}. {remedy}")
    if trial.arrival_rate_hz is None:
        return Finding("rate", "ok", f"{hertz(rate_hz)}; too brief to time.")
    message = f"{hertz(rate_hz)}; about {trial.arrival_rate_hz:,.0f} samples arrive each second."
    if abs(trial.arrival_rate_hz / rate_hz - 1) > RATE_TOLERANCE:
        return Finding("rate", "warning", f"{message} Check --rate, and the device's clock.")
    return Finding("rate", "ok", message)


def _loss(trial: Trial) -> Finding:
    lost, corrupt = trial.total("lost_samples"), trial.total("corrupt_bytes")
    kinds = {event.kind for event in trial.events}
    if "board_reset" in kinds:
        return Finding("loss", "failed", "The board started again. Check its power supply.")
    if not kinds & {"overrun", "lost_frames", "corruption"}:
        return Finding("loss", "ok", "Nothing was lost or damaged.")
    return Finding(
        "loss",
        "failed",
        f"{lost:,} samples were lost and {corrupt:,} bytes damaged. "
        "Use a short shielded cable and no hub, or try --rate 192000.",
    )


def _signal(signal: Block) -> Iterator[Finding]:
    found = flaws.examine(signal.samples, clip_levels=signal.clip_levels).flaws
    for flaw in (flaws.NOT_FINITE, flaws.FLAT, flaws.STUCK, flaws.COARSE):
        if flaw in found:
            yield Finding("noise_floor", "failed", flaws.MEANINGS[flaw])
            return
    yield _noise_floor(signal)
    remedy = "Lower the gain, and check that the input rests at the middle of the ADC's range."
    if flaws.HEAVILY_CLIPPED in found:
        yield Finding("clipping", "failed", f"The signal clips heavily. {remedy}")
    elif flaws.CLIPPED in found:
        yield Finding("clipping", "warning", f"Some peaks clip. {remedy}")
    else:
        yield Finding("clipping", "ok", "None.")


def _noise_floor(signal: Block) -> Finding:
    """The level of the quietest moments, so that discharge pulses do not count as noise."""
    size = min(len(signal.samples), max(16, round(PIECE_S * signal.rate_hz)))
    pieces = signal.samples[: len(signal.samples) // size * size].reshape(-1, size)
    floor = max(float(np.quantile(pieces.std(axis=1, dtype=np.float64), QUIET_QUANTILE)), 1e-30)
    if signal.clip_levels:
        low, high = signal.clip_levels
        level_db = 20 * math.log10(2 * floor / (high - low))
        message = f"{level_db:.0f} dB re full scale."
    else:
        level_db = -math.inf
        message = f"{20 * math.log10(floor):.0f} dB re 1 {signal.unit or 'unit'}."
    if level_db > NOISY_DB:
        remedy = "That leaves little room for pulses: lower the gain, and check the shielding."
        return Finding("noise_floor", "warning", f"{message} {remedy}")
    return Finding("noise_floor", "ok", message)


def _mains_sync(signal: Block, stated_hz: int | None) -> Finding:
    crossings = np.array(sorted(set(signal.zero_crossings)), np.intp)
    if not len(crossings):
        message = "None, so phase plots are relative. For true phase, wire a board's sync input."
        return Finding("mains_sync", "warning", message)
    mains_hz = synced_mains_hz(crossings, signal.rate_hz)
    if mains_hz is None:
        message = "Its edges come at neither 50 nor 60 Hz. It needs one clean rising edge a cycle."
        return Finding("mains_sync", "failed", message)
    if stated_hz not in (None, mains_hz):
        return Finding("mains_sync", "failed", f"{mains_hz} Hz, not {stated_hz}. Correct --mains.")
    return Finding("mains_sync", "ok", f"{mains_hz} Hz.")


def _suitability(model: "Model", rate_hz: float, name: str) -> Finding:
    try:
        model.check_rate(rate_hz, name=name)
    except UnsuitableSignalError as error:
        return Finding("model_suits", "failed", str(error))
    return Finding("model_suits", "ok", f"Model {model.model_id} can use this rate.")
