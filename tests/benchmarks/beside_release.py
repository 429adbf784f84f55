"""Teaching and sorting beside release 1.1, which git writes to a temporary folder.

Each teaches its own model, in a process of its own and with nothing cached. All parts take about five minutes.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from functools import cache, partial
from pathlib import Path

import real_sets
from speed import report

RELEASE, HERE = "86a54a6", Path(__file__).resolve().parent
EACH = int(os.environ.get("MORPHOSORT_SPECIMENS", "400"))
"""How many pictures are taught, and how many others are sorted."""
_SCRATCH = tempfile.TemporaryDirectory()
_TIMING = """
import json, sys, time
from dataclasses import replace
import real_sets
from morphosort.engine import api

figures = {}

def timed(job, work):
    clock, processor = time.perf_counter(), time.process_time()
    result = work()
    figures[job] = time.perf_counter() - clock, time.process_time() - processor
    return result
"""
_PICTURES = """
taught, lot = timed("Reading", lambda: [api.read(each) for each in sys.argv[1:]])
model = timed("Teaching", lambda: api.train(taught))
answers = timed("Sorting", lambda: api.classify(model, lot))
figures["right"] = sum(a.best == each.label for a, each in zip(answers, lot.project.specimens)) / len(answers)
"""
_TEACHING = """
opened = getattr(real_sets, sys.argv[1])()
timed("Teaching", lambda: api.train(opened))
one, *rest = opened.project.specimens
one = replace(one, label=next(each for each in opened.project.classes if each != one.label))
timed("Teaching after a relabel", lambda: api.train(real_sets.with_specimens(opened, [one, *rest])))
"""
_SORGHUM_MODEL = """
seeds = api.split(api.read(*sys.argv[2:]))
ranked = sorted(seeds.project.specimens, key=lambda each: each.shape[0] * each.shape[1])
labelled = (replace(each, label=("small", "large")[2 * rank // len(ranked)]) for rank, each in enumerate(ranked))
project = replace(seeds.project, specimens=tuple(labelled), classes=("small", "large"))
api.train(replace(seeds, project=project), limits=["at most 60% small"]).save(sys.argv[1])
"""
_SORGHUM_LOT = """
def verdict():
    lot = api.sort(api.load_model(sys.argv[1]), api.read(*sys.argv[2:]))
    return lot.assessment and len(lot.project.specimens)

figures["seeds"] = timed("The verdict", verdict)
"""
_SORGHUM_FIRST = """
from pathlib import Path
from morphosort.engine.core.progress import SILENT
from morphosort.engine.project.store import Store
from morphosort.engine.workflows.lots import arrivals, lot, sorting

def first_answers():
    model, store = api.load_model(sys.argv[1]), Store()
    empty = lot.new_lot(model, model.kind)
    first = next(arrivals.arrivals_in_turn(model, list(map(Path, sys.argv[2:])), store, SILENT, empty))
    return len(sorting.sort_lot(model, first.added_to(empty), store).ids)

figures["seeds"] = timed("The first tray", first_answers)
"""


@cache
def _release():
    package = Path(_SCRATCH.name, "morphosort")
    package.mkdir()
    subprocess.run(["git", "archive", "-o", f"{package}.tar", RELEASE], cwd=HERE.parents[1], check=True)
    with tarfile.open(f"{package}.tar") as archive:
        archive.extractall(package)
    (package / "__init__.py").touch()
    subprocess.run([sys.executable, "-m", "compileall", "-q", package], check=True)
    return _SCRATCH.name


def _run(script, *arguments, old=False):
    """Run a script with this code or the release's, and return its figures."""
    with tempfile.TemporaryDirectory() as empty:
        paths = [_release() if old else os.environ.get("PYTHONPATH", ""), str(HERE)]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths), "MORPHOSORT_CACHE": empty}
        command = [sys.executable, "-P", "-c", f"{_TIMING}{script}print(json.dumps(figures))", *arguments]
        return json.loads(subprocess.check_output(command, env=environment))


def _side_by_side(title, targets, script, *arguments):
    before, now = (_run(script, *arguments, old=old) for old in (True, False))
    for job, target in targets.items():
        for column, clock in enumerate(("clock", "processor")):
            report(f"{title}: {job.lower()}, {clock}", before[job][column], now[job][column], target)
    return before, now


def _pictures(name, teaching_target, sorting_target):
    files = sorted(real_sets.DATA.glob(f"images/{name}/*/*"))
    with tempfile.TemporaryDirectory() as folder:
        for number in range(2 * EACH):
            file = files[number * len(files) // (2 * EACH)]
            (place := Path(folder, str(number % 2), file.parent.name)).mkdir(parents=True, exist_ok=True)
            shutil.copy(file, place)
        targets = {"Reading": 1, "Teaching": teaching_target, "Sorting": sorting_target}
        before, now = _side_by_side(f"{EACH} {name}", targets, _PICTURES, f"{folder}/0", f"{folder}/1")
    print(f"Sorted rightly: {before['right']:.3f} by the release, and {now['right']:.3f} now")


def _teaching(name):
    _side_by_side(name, {"Teaching": 2, "Teaching after a relabel": 1}, _TEACHING, name)


def sorghum():
    """From five trays' files to the first tray's answers, as the window gets them, and to the verdict.

    The model was taught on two of them, to tell large seeds from small.
    """
    files = sorted(real_sets.DATA.glob("images/sorghum-trays/*.jpg"))
    with tempfile.TemporaryDirectory() as folder:
        _run(_SORGHUM_MODEL, model := Path(folder, "model"), *files[2:4])
        for script, job, target in ((_SORGHUM_FIRST, "The first tray", 5), (_SORGHUM_LOT, "The verdict", 20)):
            found = _run(script, model, *files)
            clock, processor = found[job]
            print(f"{job}, {found['seeds']} seeds: {clock:.1f} s, target {target} s; processor {processor:.1f} s")


coffee, pistachios, knees = (
    partial(_pictures, *each) for each in (("coffee", 3, 5), ("pistachios", 3, 5), ("knees", 2, 3))
)
leaves, cells, vessels = (partial(_teaching, name) for name in ("leaves", "cells", "vessels"))
PARTS = [coffee, pistachios, knees, leaves, cells, vessels, sorghum]
