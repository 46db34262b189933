"""What is remembered of a model, so that a report can describe it after it was replaced."""

import json
import sqlite3
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hissgear.arrays import Band
from hissgear.survey.stored import from_json

if TYPE_CHECKING:
    from hissgear.model import Model


@dataclass(frozen=True, kw_only=True)
class ModelCard:
    model_id: str
    recipe: str
    simulated: bool
    labels: tuple[str, ...]
    defect_labels: tuple[str, ...]
    band_hz: Band
    window_s: float
    map_shape: tuple[int, int]
    map_labels: tuple[str, ...]

    @classmethod
    def of(cls, model: "Model") -> "ModelCard":
        return cls(
            model_id=model.model_id,
            recipe=model.recipe.name,
            simulated=model.simulated,
            labels=tuple(model.labels),
            defect_labels=tuple(filter(model.is_defect, model.labels)),
            band_hz=model.recipe.band_hz,
            window_s=model.recipe.window_s,
            map_shape=model.map_shape,
            map_labels=model.map_labels,
        )


def remember_model(db: sqlite3.Connection, card: ModelCard) -> None:
    if not db.execute("SELECT 1 FROM models WHERE model_id = ?", (card.model_id,)).fetchone():
        db.execute("INSERT INTO models VALUES (?, ?)", (card.model_id, json.dumps(vars(card))))


def stored_cards(db: sqlite3.Connection) -> dict[str, ModelCard]:
    return {
        model_id: from_json(ModelCard, json.loads(card))
        for model_id, card in db.execute("SELECT model_id, card FROM models ORDER BY rowid")
    }
