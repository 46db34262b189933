"""Text with one value on each line."""

from pathlib import Path

import numpy as np

from hissgear.recordings.refusals import Refusal, library_reading
from hissgear.recordings.trace import Channels, Trace, in_pieces


def read(path: Path) -> Channels:
    with library_reading("text"):
        values = np.loadtxt(path, np.float32, encoding="utf-8-sig", ndmin=1)
    if values.ndim != 1:
        raise Refusal("has several columns.\nSave one value on each line.")
    return {"1": lambda: Trace(segment_lengths=(len(values),), pieces=lambda _: in_pieces(values))}
