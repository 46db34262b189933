"""The places where a sensor is put, and the texts that an engineer types about them."""

import re
import sqlite3
import unicodedata
from dataclasses import dataclass
from functools import cached_property

from hissgear.errors import HissgearError

MAX_NAME_LENGTH = 80
MAX_NOTE_LENGTH = 2000


class EntryError(HissgearError):
    """Something typed or tapped on the page cannot be accepted."""


@dataclass(frozen=True)
class Point:
    substation: str
    bay: str = ""
    phase: str = ""
    position: str = ""

    @classmethod
    def typed(cls, substation: str, bay: str, phase: str, position: str) -> "Point":
        point = cls(
            typed_name(substation, what="substation"),
            typed_name(bay, what="bay"),
            typed_name(phase, what="phase"),
            typed_name(position, what="position"),
        )
        if not point.substation:
            raise EntryError("Name the substation: measurements are compared and grouped by it.")
        return point

    @property
    def parts(self) -> tuple[str, str, str, str]:
        return self.substation, self.bay, self.phase, self.position

    @property
    def name(self) -> str:
        return " / ".join(filter(None, self.parts))

    @property
    def name_in_substation(self) -> str:
        return " / ".join(filter(None, self.parts[1:])) or self.substation

    @cached_property
    def key(self) -> str:
        """The same for next year's "bay 3" as for this year's "Bay 3"."""
        return "\t".join(self.parts).casefold()

    @property
    def walking_order(self) -> list[str | int]:
        """Bay 2 comes before bay 10."""
        pieces = re.split("([0-9]+)", self.key)
        return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]

    def is_in(self, substation: str) -> bool:
        return _tidy(substation).casefold() == self.substation.casefold()

    def matches(self, text: str) -> bool:
        return _tidy(text).casefold() in self.name.casefold()

    def is_neighbour_of(self, other: "Point") -> bool:
        """Elsewhere in the same bay, or at the same place in another bay."""
        mine, theirs = self.key.split("\t"), other.key.split("\t")
        return mine[0] == theirs[0] and (mine[1] == theirs[1]) != (mine[2:] == theirs[2:])


def typed_name(text: str, *, what: str) -> str:
    return _checked(_tidy(text), what, MAX_NAME_LENGTH)


def typed_note(text: str) -> str:
    lines = [_tidy(line) for line in text.strip().splitlines()]
    return _checked("\n".join(lines), "note", MAX_NOTE_LENGTH)


def point_id(db: sqlite3.Connection, point: Point) -> int:
    """Adds the point if it is new. A known one keeps its first spelling."""
    db.execute(
        "INSERT OR IGNORE INTO points VALUES (NULL, ?, ?, ?, ?, ?)", (point.key, *point.parts)
    )
    found: int = db.execute("SELECT id FROM points WHERE key = ?", (point.key,)).fetchone()[0]
    return found


def stored_points(db: sqlite3.Connection) -> dict[int, Point]:
    rows = db.execute("SELECT id, substation, bay, phase, position FROM points")
    return {row[0]: Point(*row[1:]) for row in rows}


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _checked(text: str, what: str, max_length: int) -> str:
    if len(text) > max_length:
        raise EntryError(f"The {what} is too long. Keep it to {max_length} characters.")
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in text.replace("\n", "")):
        raise EntryError(f"The {what} holds a control character. Type it again.")
    return text
