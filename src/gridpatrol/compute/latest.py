"""A cache of one value, for what is too large to keep more of."""

from collections.abc import Callable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Latest(Generic[Value]):
    """Keeps the value that was last built. Its key must hold all that the value depends on."""

    def __init__(self) -> None:
        self._kept: tuple[object, Value] | None = None

    def get(self, key: object, build: Callable[[], Value]) -> Value:
        """Give the kept value if its key equals this one, and otherwise build anew."""
        kept = self._kept
        if kept is None or kept[0] != key:
            self._kept = kept = None  # so that two are never held at once
            self._kept = kept = key, build()
        return kept[1]
