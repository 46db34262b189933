"""Everything that a model says about itself, stored in its file as JSON."""

import dataclasses
import json
from dataclasses import asdict, dataclass
from importlib import import_module
from typing import Any, NoReturn

from hissgear.features import format_1
from hissgear.features.recipe import Recipe
from hissgear.trust.rules import Rules

RECIPES = ("field", "voiceprint", "spectrum")


@dataclass(frozen=True, kw_only=True)
class Provenance:
    sources: tuple[str, ...]
    """The names of the data sets, without their paths."""
    recordings: dict[str, int]
    """How many of each label."""
    groups: int
    settings: str
    """What validation chose."""
    validation: str
    """The held-out score, and how the data was split."""
    fingerprints: str
    """Short digests of the training recordings, in base 64."""


@dataclass(frozen=True, kw_only=True)
class SelfTest:
    features: tuple[float, ...]
    """Of the test signal."""
    probabilities: tuple[float, ...]


@dataclass(frozen=True, kw_only=True)
class Description:
    recipe: Recipe
    rules: Rules
    map_shape: tuple[int, int]
    map_classes: tuple[int, ...]
    """Each neuron's label, as an index into the labels, row by row."""
    provenance: Provenance
    self_test: SelfTest

    def __post_init__(self) -> None:
        rows, columns = self.map_shape
        label_count = len(self.rules.labels)
        if (
            min(rows, columns) < 1
            or len(self.map_classes) != rows * columns
            or not set(self.map_classes) <= set(range(label_count))
            or len(self.self_test.features) != self.recipe.feature_count
            or len(self.self_test.probabilities) != label_count
            or not set(self.rules.cue_limits) <= set(self.recipe.cues)
        ):
            raise ValueError("its parts do not fit each other")

    def to_json(self) -> str:
        fields = asdict(self)
        fields["recipe"]["name"] = self.recipe.name
        return json.dumps(fields, allow_nan=False, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str, *, format_version: int) -> "Description":
        """Raises ValueError, TypeError or KeyError when a key is missing, extra or senseless."""
        fields = json.loads(text, object_hook=_with_tuples, parse_constant=_refuse)
        name = fields["recipe"].pop("name")
        if name not in RECIPES:
            raise ValueError(f"there is no recipe {name!r}")
        recipe_type = getattr(import_module(f"hissgear.features.{name}"), name.capitalize())
        if format_version == 1:
            fields["recipe"] |= format_1.implied_settings(name)
        for setting in dataclasses.fields(recipe_type):
            if setting.name not in fields["recipe"]:  # even one that has a default
                raise KeyError(setting.name)
        parts = {
            "recipe": recipe_type,
            "rules": Rules,
            "provenance": Provenance,
            "self_test": SelfTest,
        }
        return cls(**fields | {key: part(**fields[key]) for key, part in parts.items()})


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(each) if isinstance(each, list) else each for key, each in fields.items()}


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not a number")
