"""Progress reporting, which is also where a job learns that it was cancelled."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

T = TypeVar("T")


class Cancelled(BaseException):
    """Raised by a progress callback. Not an Exception, so that no reader mistakes it for a bad file."""


@dataclass(frozen=True)
class Progress:
    """Call it with the fraction done. `report` receives the overall fraction and a short message."""

    report: Callable[[float, str], None] = lambda fraction, message: None
    start: float = 0.0
    end: float = 1.0

    def __call__(self, fraction: float, message: str = "") -> None:
        self.report(self.start + fraction * (self.end - self.start), message)

    def part(self, start: float, end: float) -> "Progress":
        """Return the progress of one stage, which runs from `start` to `end` of this one."""
        span = self.end - self.start
        return replace(self, start=self.start + start * span, end=self.start + end * span)

    def shared_by(self, items: Sequence[T]) -> Iterator[tuple[T, "Progress"]]:
        """Yield each item with an equal part of this progress."""
        return ((item, self.part(n / len(items), (n + 1) / len(items))) for n, item in enumerate(items))

    def over(self, items: Sequence[T], message: str = "") -> Iterator[T]:
        """Iterate, reporting before each item."""
        for index, item in enumerate(items):
            self(index / len(items), message)
            yield item


SILENT = Progress()
