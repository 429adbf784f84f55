"""Descriptors and other derived values, kept while there is room."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import psutil

T = TypeVar("T")

_ENTRY_OVERHEAD = 400


class Cache:
    """Drops the least recently used values beyond a quarter of the machine's memory."""

    def __init__(self) -> None:
        self._budget = psutil.virtual_memory().total // 4
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._entries

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
                found: T = self._entries[key][0]
                return found
        made = make()
        size = getattr(made, "nbytes", 0) + _ENTRY_OVERHEAD
        with self._lock:
            if key not in self._entries:
                self._entries[key] = made, size
                self._size += size
            found = self._entries[key][0]
            while self._size > self._budget:
                self._size -= self._entries.popitem(last=False)[1][1]
        return found
