"""Live diagnosis: source -> blocks -> windows -> verdicts, with events for all that goes wrong."""

from hissgear.monitor.loop import Monitor
from hissgear.monitor.results import LinkHealth, WindowResult
from hissgear_bridge.sources import open_source
from hissgear_bridge.stream import Event, Source

__all__ = ["Event", "LinkHealth", "Monitor", "Source", "WindowResult", "open_source"]
