"""CSV and other text, from an instrument, a script or a spreadsheet."""

from hissgear.recordings.text.table import read

__all__ = ["read"]
