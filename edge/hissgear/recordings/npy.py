"""NumPy's files."""

from pathlib import Path

import numpy as np

from hissgear.recordings.refusals import Refusal, library_reading
from hissgear.recordings.trace import Channels, Trace, in_pieces


def read(path: Path) -> Channels:
    with library_reading("NPY"):
        values = np.load(path).squeeze()
    if values.ndim != 1 or values.dtype.kind not in "iuf":
        raise Refusal("is not one row of real numbers.\nSave one channel.")
    return {"1": lambda: Trace(segment_lengths=(len(values),), pieces=lambda _: in_pieces(values))}
