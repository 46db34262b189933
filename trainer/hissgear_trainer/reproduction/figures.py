"""Pictures of the result tables."""

from collections.abc import Sequence
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hissgear_trainer.reproduction import spectrum_paper, voiceprint_paper
from hissgear_trainer.reproduction.results import Score, Table


def _panels(tables: Sequence[Table], real_name: str) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(10, 4), layout="constrained")
    panels = list(figure.subplots(1, len(tables), sharey=True, squeeze=False)[0])
    for axes, table in zip(panels, tables, strict=True):
        axes.set_title("Simulated" if table.simulated else f"Real: {real_name}")
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def _column(rows: Sequence[Sequence[str | Score]], index: int) -> tuple[list[float], list[float]]:
    scores = [cell for row in rows if isinstance(cell := row[index], Score)]
    return [score.mean for score in scores], [score.margin for score in scores]


def accuracy_figure(tables: Sequence[Table]) -> Figure:
    figure, panels = _panels(tables, "lab_defects")
    for axes, table in zip(panels, tables, strict=True):
        places = np.arange(len(table.rows))
        for index, offset in ((1, -0.18), (2, 0.18)):
            means, margins = _column(table.rows, index)
            axes.barh(places + offset, means, 0.34, xerr=margins, label=table.columns[index])
        axes.axvline(voiceprint_paper.PUBLISHED.mean, color="black", ls=":", label="The paper")
        axes.set_yticks(places, [fill(str(row[0]), 22) for row in table.rows])
        axes.set(xlim=(0, 100), ylim=(len(places) - 0.5, -0.5), xlabel="Accuracy, %")
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2, frameon=False)
    return figure


def recognition_figure(tables: Sequence[Table]) -> Figure:
    figure, panels = _panels(tables, "bearing_vibration")
    shares = spectrum_paper.SHARES_PERCENT
    for axes, table in zip(panels, tables, strict=True):
        for index, marker in enumerate("os^x", 1):
            means, margins = _column(table.rows[: len(shares)], index)
            axes.errorbar(shares, means, margins, marker=marker, label=table.columns[index])
        axes.axhline(spectrum_paper.PUBLISHED.mean, color="black", ls=":", label="The paper's map")
        axes.set(xticks=shares, ylim=(30, 102), xlabel="Share of the data trained on, %")
    panels[0].set_ylabel("Recognition rate, %")
    legend = panels[0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside lower center", ncols=5, frameon=False)
    return figure
