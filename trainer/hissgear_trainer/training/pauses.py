"""The pauses of a defect that comes and goes. Learnt as the defect, they would make noise one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hissgear.features.strangeness import CUES
from hissgear_trainer.training.table import Table

SILENT_ABOVE = CUES["featureless"].always_allowed
PLAINLY_HEARD_BELOW = -3.0


def mark_pauses(table: Table, harmless_labels: Sequence[str]) -> Table:
    """Silent windows stop teaching, in a defect's recording that is plainly heard elsewhere."""
    featureless = np.min(
        [
            cues[:, recipe.cues.index("featureless")]
            for recipe, cues in zip(table.recipes, table.cues, strict=True)
        ],
        axis=0,
    )
    heard = table.recordings[(featureless < PLAINLY_HEARD_BELOW) & (table.copies == 0)]
    is_defect = ~np.isin(table.labels, harmless_labels)[table.classes]
    is_pause = is_defect & np.isin(table.recordings, heard) & (featureless > SILENT_ABOVE)
    return replace(table, teaches=~is_pause)
