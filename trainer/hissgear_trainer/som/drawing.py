"""A picture of a trained map."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from hissgear.arrays import Indices
from hissgear_trainer.som.estimator import SelfOrganizingMap

_LONGEST_NAME = 40


def draw_map(
    som: SelfOrganizingMap, *, class_names: Sequence[str] | None = None, title: str | None = None
) -> Figure:
    """The labelled map beside its U-matrix. Numbers and borders tell classes apart without colour.

    `class_names`, in the order of `som.classes_`, replaces the labels in the legend.
    """
    heights = som.u_matrix()
    names = [str(name) for name in (som.classes_ if class_names is None else class_names)]
    classes = np.searchsorted(som.classes_, som.neuron_labels_).reshape(heights.shape)
    names = [_one_line(name) for name in names]
    columns = max(1, min(len(names), 120 // (max(map(len, names)) + 10)))
    figure = Figure(figsize=(10, 4.9 + 0.3 * -(-len(names) // columns)), layout="constrained")
    labelled, relief = figure.subplots(1, 2)
    colours = _pale_colours(len(names))

    labelled.imshow(np.array(colours)[classes])
    labelled.set_title("Label of each neuron")
    _write_numbers(labelled, classes)
    # The scale stops short of black, on which the borders would vanish.
    darkest = heights.max() + (0.25 * np.ptp(heights) or 1)
    image = relief.imshow(heights, cmap="Greys", vmin=heights.min(), vmax=darkest)
    relief.set_title("U-matrix: dark ridges part clusters")
    figure.colorbar(image, ax=relief, label="Mean distance to neighbours", shrink=0.8)
    for axes in (labelled, relief):
        _draw_borders(axes, classes)
        axes.set(xlabel="Column", ylabel="Row")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))

    legend = figure.legend(
        [Line2D([], [], marker="s", ms=12, ls="", mfc=colour, mec="black") for colour in colours],
        [f"{number}  {name}" for number, name in enumerate(names, 1)],
        loc="outside lower center",
        ncols=columns,
        frameon=False,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    if title:
        figure.suptitle(title, parse_math=False)
    return figure


def _one_line(name: str) -> str:
    text = "".join(each if each.isprintable() else " " for each in name)
    return text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 1] + "…"


def _pale_colours(count: int) -> list[tuple[float, ...]]:
    palette = colormaps["tab10" if count <= 10 else "tab20"]
    return [
        tuple(0.55 + 0.45 * part for part in to_rgb(palette(index % palette.N)))
        for index in range(count)
    ]


def _write_numbers(axes: Axes, classes: Indices) -> None:
    size = min(12, 130 / max(classes.shape))
    for (row, column), index in np.ndenumerate(classes):
        axes.text(column, row, str(index + 1), ha="center", va="center", size=size, in_layout=False)


def _draw_borders(axes: Axes, classes: Indices) -> None:
    rows, columns = np.nonzero(np.diff(classes, axis=1))
    axes.vlines(columns + 0.5, rows - 0.5, rows + 0.5, color="black", linewidth=1.5)
    rows, columns = np.nonzero(np.diff(classes, axis=0))
    axes.hlines(rows + 0.5, columns - 0.5, columns + 0.5, color="black", linewidth=1.5)
