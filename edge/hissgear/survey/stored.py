"""From the database's JSON back to the dataclasses that it was made of."""

from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar

from hissgear.diagnosis import Diagnosis, Indicators

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Stored = TypeVar("Stored", bound="DataclassInstance")


def from_json(kind: type[Stored], record: dict[str, Any]) -> Stored:
    """Lists become tuples. Keys that a later release has added are passed over."""
    known = {field.name: record[field.name] for field in fields(kind) if field.name in record}
    return kind(
        **{key: tuple(value) if isinstance(value, list) else value for key, value in known.items()}
    )


def diagnosis_from_json(record: dict[str, Any]) -> Diagnosis:
    indicators = record["indicators"] and from_json(Indicators, record["indicators"])
    return from_json(Diagnosis, record | {"indicators": indicators})
