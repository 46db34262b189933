"""A trained model on the unit: its file, its rules and its verdicts."""

from hissgear.model.model import Model, load_model

__all__ = ["Model", "load_model"]
