"""Simulated recordings: events, then the path through gas and wall, sensor, amplifier and ADC."""

from hissgear_trainer.simulator.ultrasonic import LABELS, draw_site, record

__all__ = ["LABELS", "draw_site", "record"]
