"""Descriptors and other derived values, kept while there is room."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

import psutil

T = TypeVar("T")

_ENTRY_OVERHEAD = 400


def _size_of(value: object) -> int:
    """The bytes of the arrays in a value, however they are nested."""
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
        self._budget = psutil.virtual_memory().total // 4
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._entries

    def all_of(self, keys: Iterable[Hashable]) -> list[Any] | None:
        """None if any is missing."""
        found = []
        with self._lock:
            for key in keys:
                if (entry := self._entries.get(key)) is None:
                    return None
                self._entries.move_to_end(key)
                found.append(entry[0])
        return found

    def put(self, key: Hashable, value: object) -> None:
        """In place of any earlier value."""
        with self._lock:
            self._size -= self._entries.pop(key, (None, 0))[1]
        self.get(key, lambda: value)

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
                found: T = self._entries[key][0]
                return found
        made = make()
        size = _size_of(made) + _ENTRY_OVERHEAD
        with self._lock:
            if key not in self._entries:
                self._entries[key] = made, size
                self._size += size
            found = self._entries[key][0]
            while self._size > self._budget:
                self._size -= self._entries.popitem(last=False)[1][1]
        return found
