"""Each feature's time on simulated inputs: a small one, and one ten times the usual size.

Times are seconds of the processor. Nothing is cached at first; the commands and the window then find the descriptors
on disk, so their rows show what they cost beside the network. A command's time includes starting and reading.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import real_sets
import scan_files
from lab_files import write_tray
from photo_sets import simulated_wing, write_digitised, write_photos
from PIL import Image, ImageDraw
from responsiveness import technician
from small_projects import saved, simulated, write_shapes, write_specimens
from speed import timed

from morphosort.engine import api
from morphosort.engine.project import edits
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.workflows.inputs.checks import check
from morphosort.engine.workflows.lots import lot as lots

SIZES = 50, int(os.environ.get("MORPHOSORT_SPECIMENS", "2000"))
_BASELINES = """The baselines are run by parts of their own:
  Finding      finding.stock, the mask-generation pipeline of transformers
  Measuring    measuring.imagej, ImageJ's particle analysis
  Sorting      beside_release, release 1.1; and features.stock, DINOv2-small in PyTorch"""
_STOCK = """
import sys, time, numpy, torch, transformers
from sklearn.linear_model import RidgeClassifier

torch.set_num_threads(1)
network = transformers.Dinov2Model.from_pretrained("facebook/dinov2-small").eval()
start = time.process_time()
with torch.inference_mode():
    x = torch.cat([network(batch).pooler_output for batch in torch.rand(6, 8, 3, 224, 224)]).numpy()
RidgeClassifier().fit(x, numpy.arange(len(x)) % 2).predict(x)
print((time.process_time() - start) / len(x))
"""


class Table:
    """Seconds of the processor, by feature, for each size in turn."""

    def __init__(self, title):
        self.title, self.rows = title, {}

    def time(self, feature, work, *arguments):
        """A refusal, such as a study's of specimens that it does not suit, gives no row."""
        start = sum(os.times()[:4])
        try:
            result = work(*arguments)
        except api.MorphosortError as error:
            print(f"{self.title}, {feature}: refused. {error}")
            return None
        self.rows.setdefault(feature, []).append(sum(os.times()[:4]) - start)
        return result

    def command(self, *arguments):
        run = partial(subprocess.run, stdout=subprocess.DEVNULL)
        done = self.time(f"Command: {arguments[0]}", run, [sys.executable, "-P", "-m", "morphosort.app", *arguments])
        assert done.returncode != 2, arguments

    def each_size(self, sizes=SIZES):
        for size in sizes:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                os.environ["MORPHOSORT_HOME"] = os.environ["MORPHOSORT_CACHE"] = f"{folder}/home"
                yield size, Path(folder)
        print(f"{self.title:40}", *(f"{size:8,}" for size in sizes))
        for feature, seconds in self.rows.items():
            print(f"  {feature:38}", *(f"{each:6.2f} s" for each in seconds))


def _write_seeds(folder, count, seed):
    """Colour pictures of one seed each, in two classes, of which one has a spot."""
    random = np.random.default_rng(seed)
    for number in range(count):
        draw = ImageDraw.Draw(picture := Image.new("RGB", (128, 128), (225, 225, 230)))
        radii, middle = random.uniform((28, 40), (34, 48)), random.uniform(56, 72, 2)
        draw.ellipse([*(middle - radii), *(middle + radii)], tuple(random.integers((120, 80, 40), (160, 110, 60))))
        if number % 2:
            draw.circle(tuple(middle + random.uniform(-15, 15, 2)), 6, "black")
        pixels = (np.asarray(picture) + random.normal(0, 4, (128, 128, 1))).clip(0, 255).astype(np.uint8)
        scan_files.save(folder / ("good", "bad")[number % 2] / f"s{number}.png", pixels, compress_level=1)
    return folder


def _write(folder, kind, count, seed):
    return _write_seeds(folder, count, seed) if kind == "image" else write_specimens(folder, kind, count, seed=seed)


def _relabelled(opened):
    first, *rest = opened.project.specimens
    other = next(each for each in opened.project.classes if each != first.label)
    return real_sets.with_specimens(opened, [replace(first, label=other), *rest])


def _decided(lot):
    first, *rest = lot.project.specimens
    project = edits.with_specimens(lot.project, [replace(first, decision=lot.classes[0]), *rest])
    return lots.sort(lot.model, project, lot.store).assessment


def _whole_day(kind):
    table = Table(kind_named(kind).noun.capitalize() + "s")
    for size, folder in table.each_size():
        taught, arrivals = (_write(folder / str(seed), kind, size, seed) for seed in (0, 1))
        opened = table.time("Import", api.read, taught)
        table.time("Check", check, opened.project, opened.store)
        table.time("Measure", api.measure, opened)
        model = table.time("Teach", api.train, opened)
        table.time("Teach again after a relabel", api.train, _relabelled(opened))
        model = api.with_limits(model, f"at most 60% {model.classes[0]}")
        table.time("Save the model", model.save, folder / "model")
        table.time("Open the model", api.load_model, folder / "model")
        for study in kind_named(kind).studies:
            if study.name != "comparison":  # It teaches every method many times; `accuracy.paper` runs it.
                table.time(f"Study: {study.name}", api.study, study.name, opened)
        lot = table.time("Sort", api.sort, model, api.read(arrivals))
        table.time("The verdict after a decision", _decided, lot)
        for suffix in ("pdf", "html", "xlsx"):
            table.time(f"Report as {suffix}", api.save_report, lot, folder / f"report.{suffix}")
        table.time("Keep the lot", api.keep_lot, lot, folder / "kept.morphosort")
        table.time("Open the lot", api.open_lot, folder / "kept.morphosort")
        project = table.time("Save the project", saved, opened, folder / "project.morphosort")
        table.time("Open the project", api.read, project)

        table.command("inspect", taught)
        table.command("train", taught, "-o", folder / "other.msmodel")
        table.command("classify", folder / "model", arrivals, "--report", folder / "other.pdf")

        with technician() as user:
            table.time("Window: import", user.bring_in, taught)
            table.time("Window: validate", user.validate)
            table.time("Window: open a project", user.reopen, project)
            table.time("Window: open a lot", user.reopen, folder / "kept.morphosort")


pictures, shapes, volumes = (partial(_whole_day, kind) for kind in ("image", "landmarks", "volume"))


def relabel():
    """By the clock, for 1,000 specimens: validation after a relabel, and a lot's verdict after a decision."""
    for kind in ("image", "landmarks", "volume"):
        with tempfile.TemporaryDirectory() as folder:
            opened = api.read(_write(Path(folder), kind, 1000, 0))
        model = api.train(opened)
        lot = api.sort(api.with_limits(model, f"at most 60% {model.classes[0]}"), opened)
        jobs = {"validation": partial(api.train, _relabelled(opened)), "the verdict": partial(_decided, lot)}
        for job, work in jobs.items():
            processor, clock = time.process_time(), timed(work)[1]
            title = f"1,000 {kind_named(kind).noun}s, {job}"
            print(f"{title:32} {clock:.2f} s, target 1 s; processor {time.process_time() - processor:.2f} s")


def picture_formats():
    table, random = Table("Import of pictures, 400 × 400"), np.random.default_rng(0)
    grey = (np.add.outer(*[np.arange(400) / 4] * 2) + random.normal(20, 4, (400, 400))).astype(np.uint8)
    for size, folder in table.each_size():
        for suffix in ("png", "jpg", "bmp", "tif", "dcm"):
            one = folder / f"one.{suffix}"
            scan_files.write_dicom(one, grey) if suffix == "dcm" else scan_files.save(
                one, np.dstack([grey, grey.T, ~grey])
            )
            (place := folder / suffix).mkdir()
            for number in range(size):
                os.link(one, place / f"{number}.{suffix}")
            table.time(suffix, partial(api.read, place, kind="image"))


def volume_formats():
    table = Table("Import of a 16-bit scan, by its side")
    for side, folder in table.each_size((64, 256)):
        scan = scan_files.noise(side, side, side, dtype=np.uint16, top=64)
        for name, write in scan_files.VOLUME_WRITERS.items():
            if name not in ("text.nrrd", "bzip2.nrrd"):  # Writing a large one takes minutes.
                table.time(name.removeprefix("a."), api.read, write(folder / name, scan))


def landmark_formats():
    table = Table("Import of shapes")
    for size, folder in table.each_size():
        arrays = simulated("landmarks", size)[0]
        rows = ["".join(f"{x} {y}\n" for x, y in each) for each in arrays]
        texts = {
            "a.tps": "".join(f"LM=6\n{each}ID=s{number}\n" for number, each in enumerate(rows)),
            "a.nts": f"1 {size} 12 0 dim=2\n{''.join(rows)}",
            "morphologika.txt": f"[individuals]\n{size}\n[landmarks]\n6\n[dimensions]\n2\n[rawpoints]\n{''.join(rows)}",
        }
        for name, text in texts.items():
            (folder / name).write_text(text)
        write_shapes(folder / "a.csv", arrays)
        for name in (*texts, "a.csv"):
            table.time(name.removeprefix("a."), api.read, folder / name)


def trays():
    table = Table("Simulated nuts on one tray")
    for size, folder in table.each_size((24, 240)):
        tray = write_tray(folder / "tray.png", size)
        nuts = table.time("Find", api.split, api.read(tray))
        table.time("Measure", api.measure, nuts)
        table.command("split", tray)
        table.command("measure", tray, "--trays")


def placing():
    table = Table("Simulated wings, from five digitised")
    for size, folder in table.each_size((5, 50)):
        wings = [simulated_wing(seed) for seed in range(5 + size)]
        digitised = api.read(write_digitised(folder / "digitised", wings[:5]))
        table.time("Place", api.place, digitised, write_photos(folder / "others", wings[5:], 5))


def register():
    table = Table("Lots")
    for size, folder in table.each_size((100, 10_000)):
        opened = api.read(write_specimens(folder / "shapes", "landmarks"))
        api.keep_lot(api.sort(api.train(opened), opened), kept := folder / "lot.morphosort")
        old = api.open_lot(kept).project.id.encode()
        named = [path for path in kept.iterdir() if path.is_file() and old in path.read_bytes()]
        for number in range(size):  # Copies of one lot would be listed once, so each gets an id of its own.
            copy = shutil.copytree(kept, folder / f"all/{number}.morphosort", copy_function=os.link)
            for path in named:
                (copy / path.name).unlink()
                new = f"{number:0{len(old)}}".encode()
                (copy / path.name).write_bytes(path.read_bytes().replace(old, new))
        found = table.time("Read the register", api.register, folder / "all")
        assert len(found.lines) == size
        table.time("Search it", found.search, "open")
        table.time("Save it as xlsx", api.save_register, found, folder / "register.xlsx")
        table.command("lots", folder / "all")


def stock():
    """Needs BASELINE_PYTHON: a Python with torch, transformers and scikit-learn."""
    print(_BASELINES)
    if python := os.environ.get("BASELINE_PYTHON"):
        seconds = float(subprocess.check_output([python, "-c", _STOCK]))
        print(f"DINOv2-small in PyTorch at 224 pixels: {SIZES[1] * seconds:.0f} s for {SIZES[1]:,} pictures")


PARTS = [
    pictures,
    shapes,
    volumes,
    relabel,
    picture_formats,
    volume_formats,
    landmark_formats,
    trays,
    placing,
    register,
    stock,
]
