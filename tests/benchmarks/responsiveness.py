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


@contextmanager
def stalls(title):
    """Prints the longest gap between the ticks of a 5 ms timer."""
    ticks, timer = [time.perf_counter()], QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()
    yield
    timer.stop()
    gaps = np.diff([*ticks, time.perf_counter()])
    longest, long = 1000 * gaps.max(), (gaps > 0.1).sum()
    print(f"{title:44} took {gaps.sum():5.1f} s   longest stall {longest:4.0f} ms   {long} over 100 ms")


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


def volumes():
    with technician() as user:
        preview = user.preview(real_sets.DATA / "volumes/red-cells")
        user.choose("Class from", "Part of the name")
        with stalls("red cells: import, building napari"):
            user.confirm(preview)
        _each_job(user, "red cells", "validate", "distances", "decompose")


def cancel():
    with technician() as user:
        user.bring_in(real_sets.LEAVES)
        seconds = []
        for delay in (0.5, 2, 5, 9):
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
        user.workspace.fix_settings({"width": 2400, "aspect": 0.6})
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


PARTS = [xrays, landmarks, volumes, cancel, crop_drag]
