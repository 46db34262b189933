"""Splits in which no recording, and where possible no group, is on both sides."""

from dataclasses import dataclass

import numpy as np

from hissgear.arrays import Indices, Mask
from hissgear_trainer.training.table import Table


@dataclass(frozen=True)
class Folds:
    held_out: list[Mask]
    """Every class stays in every fold's training rows."""
    by_group: bool


def _presence(units: Indices, classes: Indices) -> tuple[Indices, Mask]:
    """Each row's unit, renumbered from 0, and which classes each unit holds."""
    numbers = np.unique(units, return_inverse=True)[1]
    holds = np.zeros((numbers.max() + 1, classes.max() + 1), bool)
    holds[numbers, classes] = True
    return numbers, holds[:, holds.any(axis=0)]


def _deal(holds: Mask, fold_count: int) -> Indices:
    """Give each unit to the fold that has least of its classes, and then fewest units."""
    loads = np.zeros((fold_count, holds.shape[1]))
    folds = np.empty(len(holds), np.intp)
    for unit in np.argsort(-holds.sum(axis=1), kind="stable"):
        folds[unit] = np.lexsort((loads.sum(axis=1), loads @ holds[unit]))[0]
        loads[folds[unit]] += holds[unit]
    return folds


def make_folds(table: Table, most: int) -> Folds:
    """One group to a fold if there are at most `most`. By recording if a class has one group."""
    units, holds = _presence(table.groups, table.classes)
    by_group = bool(holds.sum(axis=0).min() >= 2)
    if not by_group:
        units, holds = _presence(table.recordings, table.classes)
    count = min(most, len(holds))
    folds = np.arange(count) if count == len(holds) else _deal(holds, count)
    held_out = []
    for fold in range(count):
        is_out = folds == fold
        while (lost := ~holds[~is_out].any(axis=0)).any():
            is_out[np.flatnonzero(is_out & holds[:, lost].any(axis=1))[0]] = False
        if is_out.any():
            held_out.append(is_out[units])
    return Folds(held_out, by_group)
