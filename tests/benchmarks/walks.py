"""A seeded random walk of 4,000 window actions for each kind."""

import gc
import logging
import logging.handlers
import sys
import tempfile
from functools import partial
from pathlib import Path

import psutil
from lab_files import WRITERS
from responsiveness import technician
from wanderer import Wanderer

ACTIONS = 4000


def walk(kind, seed=0):
    errors, memory = logging.handlers.BufferingHandler(10**6), []
    errors.setLevel(logging.ERROR)
    logging.getLogger("morphosort").addHandler(errors)
    logging.basicConfig()  # Each is printed at once, as a crash may follow it.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, technician() as user:
        sys.excepthook = lambda kind, error, traceback: user.window.show_error(error)
        inputs = WRITERS[kind](Path(folder, "in"))
        user.bring_in(inputs)
        wanderer = Wanderer(user, seed, [inputs], Path(folder), patience=6)
        for step in range(1, ACTIONS + 1):
            wanderer.step()
            if step % 400 == 0:
                user.window.jobs.cancel(lambda job: job.lane == "analysis")
                user.finish_jobs()
                gc.collect()
                specimens = len(user.project.specimens) if user.workspace else 0
                memory.append(f"{psutil.Process().memory_info().rss / 2**20:.0f} ({specimens} specimens)")
    sys.excepthook = sys.__excepthook__
    print(f"{kind}: {ACTIONS} actions, {len(errors.buffer)} exceptions; MiB after each 400: {', '.join(memory)}")
    assert not errors.buffer


PARTS = [image, landmarks, volume] = [partial(walk, kind) for kind in WRITERS]
