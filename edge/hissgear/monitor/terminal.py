"""The monitor as a person sees it: a log of what changes, above a panel that is redrawn."""

import math
import shutil
from collections import deque
from datetime import datetime

import click

from hissgear.diagnosis import BAD_SIGNAL, UNKNOWN, Diagnosis, spoken
from hissgear.monitor.results import LinkHealth, WindowResult
from hissgear.units import hertz
from hissgear_bridge.stream import Event

BAR_WIDTH = 24
TRAIL_WINDOWS = 60
SHOWN_LABELS = 4
SIMULATED = "The model was trained on simulated data."


class TerminalView:
    """When `live` is false, as in a pipe or a log, each update is one plain line."""

    def __init__(self, *, live: bool) -> None:
        self._live = live
        self._latest: WindowResult | None = None
        self._trail: deque[str] = deque(maxlen=TRAIL_WINDOWS)
        self._panel_lines = 0
        self._is_stale = True

    def show(self, update: WindowResult | Event, health: LinkHealth) -> None:
        log = [update.message] if isinstance(update, Event) else self._note_window(update)
        self._is_stale = bool(health.problem) or (self._is_stale and isinstance(update, Event))
        text = "".join(f"{datetime.now():%H:%M:%S}  {_printable(line)}\n" for line in log)
        if self._live:
            erase = f"\x1b[{self._panel_lines}F\x1b[J" if self._panel_lines else ""
            size = shutil.get_terminal_size()
            panel = self._panel(health, size.columns - 1)[: size.lines - 1]
            self._panel_lines = len(panel)
            # Line wrapping is off for the panel, so that its height is known.
            text = erase + text + "\x1b[?7l" + "\n".join(panel) + "\x1b[?7h\n"
        click.echo(text, nl=False)

    def _note_window(self, result: WindowResult) -> list[str]:
        previous, self._latest = self._latest, result
        diagnosis = result.diagnosis
        self._trail.append(_mark(diagnosis))
        if self._live and previous and previous.diagnosis.verdict == diagnosis.verdict:
            return []
        was_simulated = previous is not None and previous.diagnosis.simulated_model
        warning = [SIMULATED] if diagnosis.simulated_model and not was_simulated else []
        return [*warning, f"{result.start_sample / result.rate_hz:8.2f} s  {_summary(diagnosis)}"]

    def _panel(self, health: LinkHealth, width: int) -> list[str]:
        lines = ["-" * width]
        if self._is_stale or self._latest is None:
            # An old verdict must not stand where a current one is expected.
            lines += [click.style("NO VERDICT", fg="yellow", bold=True)]
            lines += click.wrap_text(_printable(health.problem or "Listening."), width).splitlines()
        else:
            lines += _verdict_lines(self._latest)
        if self._latest and self._latest.alarm:
            alarm = f" ALARM: {_printable(self._latest.alarm)} "
            lines.append(click.style(alarm, fg="red", bold=True, reverse=True))
        return [*lines, f"recent  {''.join(self._trail)}", f"link    {link_summary(health)}"]


def link_summary(health: LinkHealth) -> str:
    parts = [hertz(health.rate_hz)] if health.rate_hz else []
    parts += [
        "mains sync" if health.mains_sync else "no sync",
        f"lag {health.lag_s:.1f} s",
        f"{health.lost_samples:,} samples lost",
        f"{health.dropped_samples:,} dropped",
    ]
    return ", ".join(parts)


def _verdict_lines(result: WindowResult) -> list[str]:
    diagnosis = result.diagnosis
    colour = {"!": "red", ".": "green"}.get(_mark(diagnosis), "yellow")
    lines = [click.style(_printable(_summary(diagnosis)), fg=colour, bold=True)]
    ranked = sorted(diagnosis.probabilities.items(), key=lambda item: -item[1])
    for label, probability in ranked[:SHOWN_LABELS]:
        bar = "#" * round(probability * BAR_WIDTH)
        name = _printable(spoken(label))
        lines.append(f"  {name:<20.20} {bar:.<{BAR_WIDTH}} {probability:4.0%}")
    if (levels := diagnosis.indicators) and levels.rms > 0:
        lines.append(
            f"level   RMS {20 * math.log10(levels.rms):.1f} dB re 1 {result.unit or 'unit'}, "
            f"crest {levels.crest_factor:.1f}, {levels.pulses_per_cycle:.1f} pulses a cycle"
        )
    simulated = ", trained on simulated data" if diagnosis.simulated_model else ""
    return [*lines, f"model   {result.model.model_id}{simulated}"]


def _summary(diagnosis: Diagnosis) -> str:
    text = spoken(diagnosis.verdict)
    if diagnosis.verdict not in (UNKNOWN, BAD_SIGNAL):
        text += f"  {diagnosis.confidence:.0%}"
    return f"{text}  [{', '.join(diagnosis.flags)}]" if diagnosis.flags else text


def _mark(diagnosis: Diagnosis) -> str:
    return (
        "!" if diagnosis.is_defect else {UNKNOWN: "?", BAD_SIGNAL: "x"}.get(diagnosis.verdict, ".")
    )


def _printable(text: str) -> str:
    """Labels come from files: they must not steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
