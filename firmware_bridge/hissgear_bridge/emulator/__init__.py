"""A sensor board in software, for trying and testing everything that lies behind one."""

from hissgear_bridge.emulator.player import Emulator
from hissgear_bridge.emulator.tracks import Track
from hissgear_bridge.faults import Fault

__all__ = ["Emulator", "Fault", "Track"]
