import pytest

from hissgear.monitor.alarm import Alarm
from tests.edge.monitor.scripted import diagnosis

VERDICTS = {".": "normal", "?": "unknown", "x": "bad_signal", "f": "floating", "p": "particle"}


@pytest.mark.parametrize(
    ("heard", "standing", "event_count"),
    [
        ("f.....f.....f", "             ", 0),
        ("f.f.f.f.f.f", "    fffffff", 1),
        ("fff..........", "  ffffffffff ", 2),
        ("fff.........f.........", "  ffffffffffffffffffff", 1),
        ("fff??????xxxxxxxxxxxx", "  fffffffffffffffffff", 1),
        ("ffpfpfpppppp", "  fffffffffp", 2),
    ],
    ids=["strays", "flicker", "ends", "pauses", "sensor fails", "changes"],
)
def test_hysteresis(heard, standing, event_count):
    alarm, labels, events = Alarm(), "", []
    for mark in heard:
        events.append(alarm.update(diagnosis(VERDICTS[mark])))
        labels += (alarm.label or " ")[0]
    assert (labels, len(list(filter(None, events)))) == (standing, event_count)
