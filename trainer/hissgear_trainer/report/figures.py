"""The report's pictures, as data addresses."""

import base64
import io
import warnings

from matplotlib import rc_context
from matplotlib.figure import Figure

from hissgear_trainer.scores import Scores, wilson_interval

INK = "#1c5d99"


def as_address(figure: Figure) -> str:
    """SVG with its text as text, so that the browser's fonts show labels in any script."""

    buffer = io.BytesIO()
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()


def draw_calibration(scores: Scores) -> Figure:
    figure = Figure(figsize=(4.6, 4.0), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 100], [0, 100], color="0.6", linestyle="--", linewidth=1)
    for stated, right, count in scores.reliability():
        low, high = wilson_interval(round(right * count), count)
        axes.vlines(100 * stated, 100 * low, 100 * high, color=INK, linewidth=1)
        axes.plot(100 * stated, 100 * right, "o", color=INK)
        axes.annotate(
            str(count), (100 * stated, 100 * right), (-6, 3), textcoords="offset points", ha="right"
        )
    axes.set(xlim=(0, 103), ylim=(0, 107), xlabel="Stated confidence (%)", ylabel="Right (%)")
    axes.spines[["top", "right"]].set_visible(False)
    return figure
