"""How long the window stalls during jobs, how soon Cancel acts, and how fast the crop follows the pointer."""

import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import display
import numpy as np
import real_sets
from PIL import Image
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtTest import QTest

_SCHEDULER = Path("/proc/thread-self/schedstat")


@contextmanager
def technician():
    display.application()
    from technician import Technician

    user = Technician()
    user.patience = 3600
    user.settle()
    try:
        yield user
    finally:
        user.leave()


def _clocks():
    """The wall clock, less the time that this thread waited for a core where Linux tells; and the thread's CPU time."""
    queued = int(_SCHEDULER.read_text().split()[1]) / 1e9 if _SCHEDULER.exists() else 0
    return time.perf_counter() - queued, time.thread_time()


@contextmanager
def stalls(title):
    """Prints the longest gap between the ticks of a 5 ms timer, and the most work that the window did in one."""
    ticks, timer = [_clocks()], QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(_clocks()))
    timer.start()
    yield
    timer.stop()
    gaps, work = 1000 * np.diff([*ticks, _clocks()], axis=0).T
    print(
        f"{title:44} longest stall {gaps.max():4.0f} ms, {(gaps > 100).sum()} over 100 ms; "
        f"the window's own work {work.max():4.0f} ms, {(work > 100).sum()} over"
    )


def _each_job(user, name, *buttons):
    for button in buttons:
        with stalls(f"{name}: {button}"):
            user.window.commands.run(button)
            user.settle()


def xrays():
    with technician() as user:
        with stalls("knees: import"):
            user.bring_in(real_sets.DATA / "images/knees")
        _each_job(user, "knees", "validate", "pca")
    with technician() as user:
        user.press("Simulated hazelnuts\n800 x-rays")
        user.settle()
        _each_job(user, "simulated hazelnuts", "crop-study")


def landmarks():
    with technician() as user:
        with stalls("leaves: import"):
            user.bring_in(real_sets.LEAVES)
        _each_job(user, "leaves", "validate", "shapes")


def labelling():
    """From a key press until the next question is selected, with every suggestion redrawn."""
    with technician() as user:
        preview = user.preview(real_sets.DATA / "images/pistachios")
        user.choose("Class from", "None yet")
        user.confirm(preview)
        user.step("label")
        user.settle()
        step, seconds = user.workspace.label_step, []
        with stalls("pistachios: 60 labels"):
            for _ in range(60):
                name = Path(user.project.by_id[user.wait_for(lambda: step.asked)].source).parent.name
                start = time.perf_counter(), time.process_time()
                user.workspace.labelling.give(name)
                user.wait_for(lambda: step.asked)
                seconds.append(np.subtract((time.perf_counter(), time.process_time()), start))
        (wall, cpu), (most_wall, most_cpu) = np.median(seconds, axis=0), np.max(seconds, axis=0)
        print(
            f"Suggestions for {len(user.project.specimens):,} pistachios follow a label in {wall:.2f} s "
            f"({most_wall:.2f} at most); of CPU, {cpu:.2f} s ({most_cpu:.2f})"
        )


def volumes():
    with technician() as user:
        preview = user.preview(real_sets.DATA / "volumes/red-cells")
        user.press("More choices", preview)
        user.choose("Class from", "Part of the name")
        with stalls("red cells: import, building napari"):
            user.confirm(preview)
        _each_job(user, "red cells", "validate", "distances", "decompose")


def cancel():
    with technician() as user:
        user.bring_in(real_sets.LEAVES)
        user.choose("Method", "Shape SVM")  # Automatic would be done before the later presses.
        seconds = []
        for delay in (0.5, 1, 2, 3):
            user.press("Validate")
            user.pause(delay)
            start = time.perf_counter()
            user.press("Cancel")
            shown = time.perf_counter() - start
            user.wait_for(lambda: user.window.jobs.idle)
            seconds.append((shown, time.perf_counter() - start))
        print(
            "Cancel: the window responds within {:.2f} s, and the workers stop within {:.2f} s".format(
                *np.max(seconds, axis=0)
            )
        )


def crop_drag():
    with technician() as user, tempfile.TemporaryDirectory() as folder:
        Image.fromarray(np.random.default_rng(0).integers(0, 2**16, (2000, 3000), dtype=np.uint16)).save(
            Path(folder, "large.tif")
        )
        user.bring_in(folder)
        user.context.fix_settings({"width": 2400, "aspect": 0.6})
        user.view("Crop")
        view, updates = user.presenter.image, []
        view.histogram.sigPlotChanged.connect(lambda: updates.append(time.perf_counter()))
        canvas, middle = user.spot(view.view, (1500, 1000))
        QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=middle)
        for step in range(400):
            QTest.mouseMove(canvas, middle + QPoint(step % 30, step % 17))
            user.breathe()  # Paints.
        QTest.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=middle)
        print(
            f"Dragging the crop on 3,000 × 2,000: {len(updates) / np.ptp(updates):.0f} histograms a second, target 30"
        )


PARTS = [xrays, labelling, landmarks, volumes, cancel, crop_drag]
