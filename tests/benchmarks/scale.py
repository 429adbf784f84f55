"""Ten times the usual size, and a 1024³ scan. The specimens are simulated, so no accuracy is reported."""

import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from lab_files import write_cells, write_leaves, write_xrays
from responsiveness import stalls, technician

from morphosort.engine import api


@contextmanager
def peak_memory(title):
    """Prints the most memory, not counting mapped files, that the process took on top of what it had."""

    def own():
        info = psutil.Process().memory_info()
        return info.rss - getattr(info, "shared", 0)

    readings, ended = [own()], threading.Event()

    def watch():
        while not ended.wait(0.05):
            readings.append(own())

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    yield
    ended.set()
    watcher.join()
    print(f"{title:44} peak memory {max(readings) / 2**30:.2f} GiB, from {readings[0] / 2**30:.2f} GiB")


def _browse_and_validate(name, write, method, settings=None):
    for times in (1, 10):
        with technician() as user, tempfile.TemporaryDirectory() as folder:
            inputs = write(Path(folder), times)
            start = time.perf_counter()
            user.bring_in(inputs)
            title = f"{len(user.project.specimens):,} {name}"
            print(f"{title + ': import and check':44} took {time.perf_counter() - start:5.1f} s")
            for view in ("table", "gallery"):
                with stalls(f"{title}: scrolling the {view}"):
                    user.workspace.browser.as_gallery.setChecked(view == "gallery")
                    bar = user.workspace.browser.view.verticalScrollBar()
                    for share in np.linspace(0, 1, 60):
                        bar.setValue(round(share * bar.maximum()))
                        user.pause(0.03)
            with stalls(f"{title}: relabelling one"):
                user.workspace.labelling.give(user.project.classes[1])
                user.settle()
            user.choose("Method", method)
            user.context.fix_settings(settings or {})
            user.settle()
            with peak_memory(title), stalls(f"{title}: validate"):
                user.validate()


def xrays():
    def write(folder, times):
        return write_xrays(folder, counts=(750 * times, 25 * times, 25 * times))

    _browse_and_validate("x-rays", write, "Texture", {"width": 60})


def shapes():
    _browse_and_validate("shapes", lambda folder, n: write_leaves(folder, plants=550 * n), "Shape kernel ridge")


def many_shapes():
    """`auto` without the window, with every shape taught."""
    for plants in (550, 5500):
        with tempfile.TemporaryDirectory() as folder:
            opened = api.read(write_leaves(Path(folder), plants=plants))
        title, start = f"auto on {len(opened.project.specimens):,} shapes", time.perf_counter()
        with peak_memory(title):
            model = api.train(opened)
        print(f"{title:44} took {time.perf_counter() - start:.1f} s, and taught {model.taught:,}")


def volumes():
    _browse_and_validate("volumes", lambda folder, n: write_cells(folder, per_class=45 * n), "Shape measurements")


def large_scan():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, technician() as user:
        scan = np.lib.format.open_memmap(Path(folder, "scan.npy"), "w+", np.uint16, (1024,) * 3)
        squares = np.linspace(-1, 1, 1024, dtype=np.float32) ** 2
        for depth, square in enumerate(squares):
            scan[depth] = 20000 * (1 + np.cos(9 * np.sqrt(square + squares[:, None] + 2 * squares)))
        del scan
        with peak_memory("1024³ scan: open, show and decompose"):
            with stalls("1024³ scan: open and show"):
                user.bring_in(folder)
                user.press("3D")
                user.settle()
            with stalls("1024³ scan: decompose"):
                user.press("Decompose")
                user.settle()
        assert user.workspace.result_tabs.pages["decompose"].found.tucker.retained > 0.9


PARTS = [large_scan, xrays, shapes, many_shapes, volumes]
