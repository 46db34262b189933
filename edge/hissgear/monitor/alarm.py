"""An alarm that one stray window neither raises nor clears."""

from collections import Counter, deque

from hissgear.diagnosis import BAD_SIGNAL, UNKNOWN, Diagnosis
from hissgear_bridge.stream import Event

RECENT_WINDOWS = 6
DEFECTS_TO_RAISE = 3
HARMLESS_TO_CLEAR = 10


class Alarm:
    def __init__(self) -> None:
        self.label: str | None = None
        self._recent: deque[str | None] = deque(maxlen=RECENT_WINDOWS)
        self._harmless_run = 0

    def update(self, diagnosis: Diagnosis) -> Event | None:
        """An event when the alarm is raised, cleared or names another defect."""
        self._recent.append(diagnosis.verdict if diagnosis.is_defect else None)
        if diagnosis.is_defect:
            self._harmless_run = 0
            return self._raise_if_due()
        if diagnosis.verdict in (UNKNOWN, BAD_SIGNAL):
            return None  # not knowing is no evidence that the defect has gone
        self._harmless_run += 1
        if self.label is None or self._harmless_run < HARMLESS_TO_CLEAR:
            return None
        label, self.label = self.label, None
        return Event(
            "alarm_cleared", f"Alarm cleared: {label} is no longer heard.", {"label": label}
        )

    def _raise_if_due(self) -> Event | None:
        defects = Counter(label for label in self._recent if label is not None)
        if defects.total() < DEFECTS_TO_RAISE or self.label in defects:
            return None
        self.label = defects.most_common(1)[0][0]
        return Event("alarm", f"Alarm: {self.label}.", {"label": self.label})
