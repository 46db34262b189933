"""What an experiment reports: tables of means with intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats


@dataclass(frozen=True)
class Score:
    """A mean over seeds, in percent, and half the width of its 95% interval."""

    mean: float
    margin: float

    @classmethod
    def of(cls, shares: Sequence[float]) -> "Score":
        percent = 100 * np.asarray(shares)
        margin = stats.t.ppf(0.975, len(percent) - 1) * percent.std(ddof=1) / len(percent) ** 0.5
        return cls(float(percent.mean()), float(margin))

    def __str__(self) -> str:
        return f"{self.mean:.1f} ± {self.margin:.1f}"

    def versus(self, other: "Score") -> str:
        """A comparison in words. Scores whose intervals overlap are level."""
        return "above" if self.beats(other) else "below" if other.beats(self) else "level with"

    def beats(self, other: "Score") -> bool:
        return self.mean - self.margin > other.mean + other.margin


def finding(claim: str, ours: str, *, agrees: bool) -> str:
    return f"**{'Agrees' if agrees else 'Disagrees'}.** The paper {claim}. {ours}."


@dataclass(frozen=True)
class Table:
    title: str
    simulated: bool
    columns: tuple[str, ...]
    rows: tuple[tuple[str | Score, ...], ...]
    findings: tuple[str, ...]
    """How the figures stand to the paper's."""

    def markdown(self) -> str:
        grid = [self.columns, ["---"] * len(self.columns), *self.rows]
        lines = [f"| {' | '.join(map(str, row))} |" for row in grid]
        heading = f"### {self.title} ({'simulated' if self.simulated else 'real'} data)"
        return "\n".join([heading, "", *lines, "", *(f"- {each}" for each in self.findings), ""])
