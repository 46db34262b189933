"""Names insulation defects in gas-insulated switchgear from their sound.

The names load on first use, so that the command line can set NumPy's threads before it starts.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hissgear.diagnosis import Diagnosis
    from hissgear.errors import HissgearError
    from hissgear.model import Model, load_model
    from hissgear.recordings import open_recording

# Recent onnxruntime wheels report usage to their maker unless this is set before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = ["Diagnosis", "HissgearError", "Model", "load_model", "open_recording"]

_HOMES = {
    "Diagnosis": "diagnosis",
    "HissgearError": "errors",
    "Model": "model",
    "load_model": "model",
    "open_recording": "recordings",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"hissgear.{_HOMES[name]}"), name)
