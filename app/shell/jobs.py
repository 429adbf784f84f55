"""Background jobs on the window's thread pools. A job is a function that takes a progress callback."""

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, Literal, TypeVar, get_args

from PySide6.QtCore import QObject, Qt, QThreadPool, QTimer, Signal

from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.core.progress import Cancelled, Progress

T = TypeVar("T")
Lane = Literal["analysis", "open", "files", "checks", "ahead", "view", "save", "export", "hand-over"]
"""Each lane runs its jobs in order, so that a long analysis never holds up the viewer or a save."""

_FULL_COLLECTION_SECONDS = 20
# macOS gives a thread half a megabyte, which imports and LAPACK overflow.
_STACK_BYTES = 2**24


@dataclass(eq=False)
class Job:
    title: str
    """Shown with a Cancel button; '' for small jobs that need no mention."""
    lane: Lane
    owner: object
    key: str
    fraction: float = 0.0
    message: str = ""
    started: float | None = None
    cancelled: bool = False
    on_cancel: Callable[[], object] = field(default=lambda: None)
    on_failure: Callable[[], object] = field(default=lambda: None)

    def report(self, fraction: float, message: str) -> None:
        if self.cancelled:
            raise Cancelled
        self.fraction, self.message = max(self.fraction, fraction), message or self.message

    @property
    def seconds_left(self) -> float | None:
        elapsed = time.monotonic() - (self.started or time.monotonic())
        return elapsed * (1 - self.fraction) / self.fraction if elapsed > 2 and self.fraction > 0.03 else None


class Jobs(QObject):
    changed = Signal()
    failed = Signal(object)
    """An exception that the job's starter did not ask to handle."""
    _posted = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._lanes = {
            lane: QThreadPool(self, maxThreadCount=1, expiryTimeout=-1, stackSize=_STACK_BYTES)
            for lane in get_args(Lane)
        }
        self.unfinished: list[Job] = []
        self._mail: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        # A collection inside a worker could destroy a QObject there, so only this thread collects.
        gc.disable()
        self._collected = time.monotonic()
        collector = QTimer(self, interval=1000)
        collector.timeout.connect(self._collect)
        collector.start()

    @property
    def idle(self) -> bool:
        return not self.unfinished

    @property
    def active(self) -> list[Job]:
        return [job for job in self.unfinished if not job.cancelled]

    def is_running(self, key: str) -> bool:
        return any(job.key == key for job in self.active)

    def start(
        self,
        lane: Lane,
        work: Callable[[Progress], T],
        done: Callable[[T], object] = lambda _: None,
        *,
        title: str = "",
        key: str = "",
        owner: object = None,
        failed: Callable[[Exception], object] | None = None,
        refused: Callable[[str], object] | None = None,
    ) -> Job:
        """Run `work` in the background, cancelling any job with the same key.

        `done` or `failed` is then called on the window's thread, unless the job was cancelled. `refused` takes
        the message of a `MorphosortError` in place of `failed`.
        """
        self.cancel(lambda job: bool(key) and job.key == key)
        job = Job(title, lane, owner, key)
        self.unfinished.append(job)

        def run() -> None:
            outcome: Callable[[], object] = lambda: None  # noqa: E731
            try:
                job.started = time.monotonic()
                job.report(0, "")
                outcome = partial(done, work(Progress(job.report)))
            except Cancelled:
                pass
            except Exception as error:
                is_refusal = isinstance(error, MorphosortError)
                tell = partial(refused, str(error)) if refused and is_refusal else None
                outcome = partial(self._fail, job, tell or partial(failed or self.failed.emit, error))
            self._post(partial(self._finish, job, outcome))

        self._lanes[lane].start(run)
        self.changed.emit()
        return job

    def after(self, lane: Lane, then: Callable[[], object], owner: object = None) -> None:
        """Call `then` once the jobs that are now in this lane have ended."""
        self.start(lane, lambda progress: None, lambda _: then(), owner=owner)

    def relay(self, job: Callable[[], Job], hear: Callable[[Any], object]) -> Callable[[Any], None]:
        """Return a callback by which a running job passes partial results to `hear`, on the window's thread."""
        return lambda value: self._post(lambda: job().cancelled or hear(value))

    def cancel(self, which: Callable[[Job], bool]) -> None:
        """Cancel the jobs that `which` selects.

        They count as over at once, though a native call may still be running.
        """
        for job in filter(which, self.active):
            job.cancelled = True
            job.on_cancel()
            self.changed.emit()

    def shut_down(self) -> None:
        for lane in self._lanes.values():
            lane.waitForDone()

    def _post(self, action: Callable[[], object]) -> None:
        self._mail.put(action)
        self._posted.emit()

    def _deliver(self) -> None:
        try:
            action = self._mail.get_nowait()
        except Empty:
            return
        action()

    def _finish(self, job: Job, outcome: Callable[[], object]) -> None:
        self.unfinished.remove(job)
        try:
            if not job.cancelled:
                outcome()
        finally:
            self.changed.emit()

    @staticmethod
    def _fail(job: Job, tell: Callable[[], object]) -> None:
        job.on_failure()
        tell()

    def _collect(self) -> None:
        if self.idle and time.monotonic() - self._collected > _FULL_COLLECTION_SECONDS:
            self._collected = time.monotonic()
            gc.collect()
        else:
            gc.collect(1)
