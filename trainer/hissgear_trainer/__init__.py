"""The offline trainer. Its estimators load on first use, so `evaluate` runs without them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hissgear_trainer.som import SelfOrganizingMap
    from hissgear_trainer.svm import SmoSVC

__all__ = ["SelfOrganizingMap", "SmoSVC"]

_HOMES = {"SelfOrganizingMap": "hissgear_trainer.som", "SmoSVC": "hissgear_trainer.svm"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
