"""`functools.cached_property` without the lock that Python 3.11 takes for each value."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class once(Generic[Value]):
    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self._name, self.__doc__ = compute, compute.__name__, compute.__doc__

    def __get__(self, instance: Any, _owner: type | None = None) -> Value:
        value = instance.__dict__[self._name] = self._compute(instance)
        return value
