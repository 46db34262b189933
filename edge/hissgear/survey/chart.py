"""A small pair of axes in SVG. Its look comes from the style sheet, through class names."""

import math
from collections.abc import Callable, Iterable, Sequence
from html import escape

WIDTH, HEIGHT = 360, 236
LEFT, RIGHT, TOP, BOTTOM = 42, 344, 24, 198

Span = tuple[float, float]


def svg(parts: Iterable[str], *, description: str) -> str:
    return (
        f'<svg class="plot" viewBox="0 0 {WIDTH} {HEIGHT}" role="img"'
        f' aria-label="{escape(description)}">{"".join(parts)}</svg>'
    )


def text(x: float, y: float, words: str, kind: str = "") -> str:
    return f'<text class="{kind}" x="{x:.0f}" y="{y:.0f}">{escape(words)}</text>'


def path(steps: str, kind: str) -> str:
    return f'<path class="{kind}" d="{steps}"/>'


def box(x: float, y: float, width: float, height: float) -> str:
    """Steps of a path."""
    return f"M{x:.1f} {y:.1f}h{width:.3g}v{height:.3g}h{-width:.3g}z"


def round_ticks(span: Span) -> list[float]:
    low, high = span
    rough = (high - low) / 6
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [step * index for index in range(math.ceil(low / step), math.floor(high / step) + 1)]


def decibel_span(values: Iterable[float], *, least_db: float = 30) -> Span:
    """Whole tens, so that a live plot's axis seldom moves."""
    listed = list(values)
    high = 10 * math.ceil((max(listed) + 2) / 10)
    low = max(10 * math.floor((min(listed) - 1) / 10), high - 100)
    return low, max(high, low + least_db)


class Chart:
    def __init__(self, x_span: Span, y_span: Span) -> None:
        self.x_span, self.y_span = x_span, y_span
        self.x = _scale(x_span, (LEFT, RIGHT))
        self.y = _scale(y_span, (BOTTOM, TOP))
        self.parts: list[str] = []

    def axes(self, x_title: str, y_title: str, *, x_ticks: dict[float, str] | None = None) -> None:
        if x_ticks is None:
            x_ticks = {tick: f"{tick:g}" for tick in round_ticks(self.x_span)}
        y_ticks = round_ticks(self.y_span)
        grid = [f"M{self.x(tick):.0f} {TOP}V{BOTTOM}" for tick in x_ticks]
        grid += [f"M{LEFT} {self.y(tick):.0f}H{RIGHT}" for tick in y_ticks]
        self.parts += [
            path("".join(grid), "grid"),
            path(box(LEFT, TOP, RIGHT - LEFT, BOTTOM - TOP), "frame"),
            *(text(self.x(tick), BOTTOM + 15, name, "middle") for tick, name in x_ticks.items()),
            *(text(LEFT - 5, self.y(tick) + 4, f"{tick:g}", "end") for tick in y_ticks),
            text((LEFT + RIGHT) / 2, HEIGHT - 4, x_title, "middle title"),
            text(2, TOP - 11, y_title, "title"),
        ]

    def line(self, xs: Sequence[float], ys: Sequence[float], kind: str) -> None:
        low, high = self.y_span
        corners = (
            f"{self.x(x):.1f} {self.y(min(max(y, low), high)):.1f}"
            for x, y in zip(xs, ys, strict=True)
        )
        self.parts.append(path("M" + " ".join(corners), kind))

    def key(self, entries: dict[str, str]) -> None:
        """Names the kinds of line, above the top right corner."""
        x = float(RIGHT)
        for kind, name in reversed(entries.items()):
            x -= 5.5 * len(name) + 16
            self.parts += [text(x, TOP - 11, name), path(f"M{x - 4:.0f} {TOP - 15}h-17", kind)]
            x -= 21

    def remark(self, words: str) -> None:
        self.parts.append(text((LEFT + RIGHT) / 2, TOP + 42, words, "middle remark"))


def _scale(span: Span, ends: Span) -> Callable[[float], float]:
    factor = (ends[1] - ends[0]) / (span[1] - span[0])
    return lambda value: ends[0] + (value - span[0]) * factor
