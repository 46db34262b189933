"""What can go wrong with a recording, a signal or a model."""

from hissgear_bridge.errors import HissgearError

__all__ = ["HissgearError", "ModelError", "RecordingError", "UnsuitableSignalError"]


class RecordingError(HissgearError):
    """A file cannot be read as a recording."""


class UnsuitableSignalError(HissgearError):
    """A signal is too short, or too slowly sampled, for the model."""


class ModelError(HissgearError):
    """A model file is damaged, foreign, too new or unsafe to run."""
