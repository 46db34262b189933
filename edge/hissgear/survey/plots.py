"""The plots of the page, the survey report and the report on files."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from hissgear.survey.cards import ModelCard
from hissgear.survey.chart import (
    BOTTOM,
    RIGHT,
    TOP,
    Chart,
    Span,
    box,
    decibel_span,
    path,
    svg,
    text,
)
from hissgear.survey.levels import Background, decibel_unit, decibels
from hissgear.survey.map_plot import map_svg
from hissgear.survey.measurements import Measurement
from hissgear.survey.pattern import FLIGHT_BINS, Cells, Pattern
from hissgear.survey.phase import PHASE_BINS

COUNT_SHADES = ("1", "2", "4", "8", "16+")
MAX_TREND_POINTS = 24


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    caption: str
    svg: str
    """Markup, in which every text is already escaped."""


def plots_of(
    pattern: Pattern | None, card: ModelCard, *, unit: str, background: Background | None = None
) -> list[Plot]:
    if pattern is None:
        return []
    scale = _PulseScale.fitting(pattern, unit, background)
    plots = [
        _phase_plot(pattern, scale),
        _flight_plot(pattern, scale),
        _spectrum_plot(pattern, unit, background),
    ]
    if pattern.neuron_cells:
        drawing = map_svg(card, pattern.neuron_cells)
        plots.append(Plot("map", "Map", "rings mark this sound", drawing))
    return plots


def trend_plot(trend: Sequence[Measurement]) -> Plot | None:
    """Levels from different days compare only over their backgrounds. None with fewer than two."""
    shown = [each for each in trend if each.over_background_db("rms") is not None]
    shown = shown[-MAX_TREND_POINTS:]
    if len(shown) < 2:
        return None
    series = {
        kind: [each.over_background_db(key) or 0.0 for each in shown]
        for kind, key in (("signal", "peak"), ("reference", "rms"))
    }
    levels_db = [1.0, *series["signal"], *series["reference"]]
    chart = Chart((-0.5, len(shown) - 0.5), decibel_span(levels_db))
    dated = range(len(shown) - 1, -1, -math.ceil(len(shown) / 3))
    ticks = {float(at): shown[at].time[:10] for at in dated}
    chart.axes("Measurements, in the order taken", "dB over background", x_ticks=ticks)
    for kind, values in series.items():
        chart.line(range(len(shown)), values, kind)
        dots = (f"M{chart.x(at):.1f} {chart.y(value):.1f}h0" for at, value in enumerate(values))
        chart.parts.append(path("".join(dots), f"{kind} dots"))
    chart.key({"signal": "peak", "reference": "RMS"})
    drawing = svg(chart.parts, description="Peak and RMS over background in each measurement")
    return Plot("trend", "Trend", f"{len(shown)} measurements", drawing)


@dataclass(frozen=True)
class _PulseScale:
    """The level axis that the phase and flight plots share."""

    zero_db: float
    title: str
    span: Span

    @classmethod
    def fitting(cls, pattern: Pattern, unit: str, background: Background | None) -> "_PulseScale":
        zero_db = decibels(background.indicators.rms) if background else 0.0
        levels_db = [*pattern.cycle_db, *(cell[1] for cell in pattern.phase_cells)]
        span = decibel_span(level - zero_db for level in (min(levels_db), max(levels_db)))
        return cls(zero_db, "dB over background" if background else decibel_unit(unit), span)


def _phase_plot(pattern: Pattern, scale: _PulseScale) -> Plot:
    chart = Chart((0, 360), scale.span)
    kind = "Mains phase" if pattern.true_phase else "Relative phase"
    chart.axes(
        f"{kind}. The solid line is the mean level.",
        scale.title,
        x_ticks={float(at): f"{at}°" for at in range(0, 361, 90)},
    )
    degrees = [360 * (index + 0.5) / PHASE_BINS for index in range(PHASE_BINS)]
    if pattern.true_phase:
        low, high = scale.span
        voltage = [low + (high - low) * (0.5 + 0.47 * math.sin(math.radians(d))) for d in degrees]
        chart.line(degrees, voltage, "voltage")
    _draw_pulses(chart, pattern.phase_cells, PHASE_BINS, scale)
    chart.line(degrees, [level - scale.zero_db for level in pattern.cycle_db], "mean")
    caption = "true phase, from the sync input" if pattern.true_phase else "relative: no sync input"
    drawing = svg(chart.parts, description=f"Level of each pulse against {kind.lower()}")
    return Plot("phase", "Phase", caption, drawing)


def _flight_plot(pattern: Pattern, scale: _PulseScale) -> Plot:
    chart = Chart((0, pattern.flight_span_ms), scale.span)
    chart.axes("Time since the pulse before, ms", scale.title)
    _draw_pulses(chart, pattern.flight_cells, FLIGHT_BINS, scale)
    pulses = sum(cell[2] for cell in pattern.flight_cells)
    drawing = svg(chart.parts, description="Level of each pulse against its flight time")
    return Plot("flight", "Flight", f"{pulses:,} pulses in {pattern.duration_s:.3g} s", drawing)


def _draw_pulses(chart: Chart, cells: Cells, columns: int, scale: _PulseScale) -> None:
    if not cells:
        chart.remark("No pulses to plot")
        return
    column_span = chart.x_span[1] / columns
    width, height = chart.x(column_span) - chart.x(0), chart.y(0) - chart.y(1)
    shades: defaultdict[int, list[str]] = defaultdict(list)
    for column, row_db, count in cells:
        y = chart.y(row_db + 1 - scale.zero_db)
        if TOP <= y <= BOTTOM - height:
            shade = min(count.bit_length(), len(COUNT_SHADES)) - 1
            shades[shade].append(box(chart.x(column * column_span), y, width, max(height, 2.5)))
    for shade in range(len(COUNT_SHADES)):
        swatch = box(RIGHT - 24 - 11 * (len(COUNT_SHADES) - shade), TOP - 21, 11, 11)
        chart.parts.append(path(swatch + "".join(shades[shade]), f"count{shade}"))
    chart.parts.append(text(RIGHT - 83, TOP - 11, f"pulses {COUNT_SHADES[0]}", "end"))
    chart.parts.append(text(RIGHT, TOP - 11, COUNT_SHADES[-1], "end"))


def _spectrum_plot(pattern: Pattern, unit: str, background: Background | None) -> Plot:
    factor, name = (1e3, "kHz") if pattern.top_hz >= 2e3 else (1.0, "Hz")
    top, count = pattern.top_hz / factor, len(pattern.spectrum_db)
    quiet_db = background.spectrum_db if background else ()
    chart = Chart((0, top), decibel_span([*pattern.spectrum_db, *quiet_db]))
    left, right = (chart.x(min(edge_hz / factor, top)) for edge_hz in pattern.band_hz)
    chart.parts.append(path(box(left, TOP, right - left, BOTTOM - TOP), "band"))
    chart.axes(f"Frequency, {name}", f"{decibel_unit(unit)}/√Hz")
    frequencies = [top * (index + 0.5) / count for index in range(count)]
    if background:
        chart.line(frequencies, quiet_db, "reference")
        chart.key({"signal": "signal", "reference": "background"})
    chart.line(frequencies, pattern.spectrum_db, "signal")
    drawing = svg(chart.parts, description="Level against frequency")
    return Plot("spectrum", "Spectrum", "the model hears the shaded band", drawing)
