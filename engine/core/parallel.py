"""Spreading independent work over the cores without oversubscribing them."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from morphosort.engine.core.progress import SILENT, Cancelled, Progress

T = TypeVar("T")
R = TypeVar("R")

# Each task may hold a kernel matrix of a few hundred megabytes.
MAX_THREADS = 8

_worker = threading.local()
# Linux's allocator hands back every freed block that is larger than any it has freed before, and each specimen's
# scratch arrays would be paged in anew. Freeing one large, untouched block stops that.
np.empty(2**24, np.uint8)


@lru_cache(maxsize=1)
def _thread_pools(module_count: int) -> ThreadpoolController:
    """Find the libraries' thread pools. That is slow, and only an import adds one, so `module_count` is the key."""
    return ThreadpoolController()


class _BlasLimit:
    """Holds BLAS to one thread. The limit is process-wide, so the last of several overlapping jobs lifts it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._lift: Callable[[], None] = lambda: None

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._lift = _thread_pools(len(sys.modules)).limit(limits=1).restore_original_limits
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._lift()


_single_threaded_blas = _BlasLimit()


def free_cores(*, light: bool = False) -> int:
    """Return how many threads to use: one inside a parallel task, whose siblings have the other cores."""
    if getattr(_worker, "busy", False):
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return (cores or 1) if light else min(cores or 1, MAX_THREADS)


@contextmanager
def alone(lock: threading.Lock) -> Iterator[None]:
    """Hold the lock, and let a parallel task use every core, since its siblings will be waiting for the same work."""
    with lock:
        was_busy, _worker.busy = getattr(_worker, "busy", False), False
        try:
            yield
        finally:
            _worker.busy = was_busy


def in_parallel(
    task: Callable[[T, Progress], R],
    items: Sequence[T],
    progress: Progress = SILENT,
    message: str = "",
    *,
    light: bool = False,
) -> list[R]:
    """Return `task(item, progress)` for each item, in order, using threads. The first failure stops the others.

    `light` tasks need little memory, and so get every core.
    """
    if len(items) < 2 or free_cores() == 1:
        count = len(items)
        return [
            task(item, progress.part(index / count, (index + 1) / count))
            for index, item in enumerate(progress.over(items, message))
        ]
    done, in_order = 0.0, threading.Lock()
    failures: list[BaseException] = []

    def run(item: T) -> R | None:
        reached = 0.0

        def report(fraction: float, text: str) -> None:
            nonlocal done, reached
            if failures:
                raise Cancelled
            with in_order:  # Otherwise a smaller fraction can be reported after a larger one.
                done, reached = done + fraction - reached, fraction
                progress(done / len(items), text or message)

        _worker.busy = True
        try:
            report(0, "")
            result = task(item, Progress(report))
            report(1, "")
        except BaseException as failure:
            failures.append(failure)
            return None
        return result

    with _single_threaded_blas.held(), ThreadPoolExecutor(free_cores(light=light)) as pool:
        try:
            results = list(pool.map(run, items))
        except KeyboardInterrupt as interrupt:
            failures.append(interrupt)
    if failures:
        raise failures[0]
    return results  # type: ignore[return-value]


def both(first: Callable[[], T], second: Callable[[], R]) -> tuple[T, R]:
    """Call two functions in parallel, and return both results."""
    tasks: list[Callable[[], Any]] = [first, second]
    one, other = in_parallel(lambda task, _: task(), tasks)
    return one, other
