"""Recordings, read as instruments save them."""

from hissgear.recordings.recording import Recording, open_recording

__all__ = ["Recording", "open_recording"]
