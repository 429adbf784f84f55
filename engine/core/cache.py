"""A thread-safe memory cache for descriptors and other derived values."""

import threading
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

import psutil
from cachetools import LRUCache

T = TypeVar("T")

_ENTRY_OVERHEAD = 400
"""The bytes that are counted for each entry's key and Python objects."""


def _size_of(value: object) -> int:
    """Return the bytes of the arrays in a value, however they are nested."""
    if hasattr(value, "nbytes"):
        return int(value.nbytes)
    if is_dataclass(value):
        value = [getattr(value, each.name) for each in fields(value)]
    if isinstance(value, dict):
        value = list(value.values())
    return sum(map(_size_of, value)) if isinstance(value, tuple | list) else 0


class Cache:
    """Drops the least recently used values beyond a quarter of the machine's memory."""

    def __init__(self) -> None:
        budget = psutil.virtual_memory().total // 4
        self._values: LRUCache[Hashable, Any] = LRUCache(budget, lambda value: _size_of(value) + _ENTRY_OVERHEAD)
        self._lock = threading.Lock()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._values

    def all_of(self, keys: Iterable[Hashable]) -> list[Any] | None:
        """Return the value of each key, or None if any is missing."""
        with self._lock, suppress(KeyError):
            return [self._values[key] for key in keys]
        return None

    def put(self, key: Hashable, value: object) -> None:
        with self._lock, suppress(ValueError):  # It is larger than the whole budget.
            self._values[key] = value

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        """Return the key's value, calling `make` outside the lock if there is none."""
        if found := self.all_of([key]):
            return found[0]  # type: ignore[no-any-return]
        made = make()
        with self._lock, suppress(ValueError):
            made = self._values.setdefault(key, made)
        return made
