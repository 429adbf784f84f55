"""The finder on 48 real pictures from twelve sources: its scores, doubt, clicks, examples, scale, speed and memory."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from functools import cache
from pathlib import Path

import drawn
import numpy as np
import scenes
from PIL import Image, ImageDraw
from real_sets import DATA
from scipy.spatial.distance import cdist

from morphosort.engine import api
from morphosort.engine.segment.finding.search import Search
from morphosort.engine.segment.layout import number_at, places
from morphosort.engine.segment.outlines.cutouts import Cutter
from morphosort.engine.segment.trays.thresholding import find_by_threshold
from morphosort.engine.workflows import tray_clicks, trays

COUNTED = DATA / "images/counted"
CAREFUL = ("backlit-seeds", "black-soybeans", "long-grains", "mixed-nuts", "roast-coffee", "white-beans")
"""The sources whose outlines are drawn closely."""
_STOCK = """
import sys, time
from transformers import pipeline
finder = pipeline("mask-generation", "facebook/sam2.1-hiera-tiny", device="cpu")
start = time.process_time()
print(len(finder(sys.argv[1], points_per_batch=64)["masks"]), time.process_time() - start)
"""


def sources():
    return {folder.name: sorted(folder.glob("*.jpg")) for folder in sorted(COUNTED.glob("*/"))}


def truth_of(path):
    return json.loads(path.with_suffix(".json").read_text())


def values_of(path):
    opened = api.read(path)
    return trays.seen_in(opened.project.specimens[0], opened.store)


def matched(points, truth):
    """Return the pairs of found and marked specimens, and the found and the marked points that are left over.

    A pair's centres lie within 0.35 of the box's mean side. Authors often skip the edge, so nothing there is left over.
    """
    boxes, points = np.array(truth["boxes"]), np.reshape(points, (-1, 2))
    marked, sides = (boxes[:, :2] + boxes[:, 2:]) / 2, np.sqrt((boxes[:, 2:] - boxes[:, :2]).prod(axis=1))
    gaps, pairs = cdist(points, marked) / sides, {}
    for found, mark in sorted(np.argwhere(gaps < 0.35).tolist(), key=lambda pair: gaps[tuple(pair)]):
        if found not in pairs and mark not in pairs.values():
            pairs[found] = mark
    left = np.delete(points, list(pairs), axis=0), np.delete(marked, list(pairs.values()), axis=0)
    return pairs, *(each[np.minimum(each, truth["size"] - each).min(axis=1) > np.median(sides) / 2] for each in left)


def score(layout, truth):
    """Return F1, or where only a count is known, 1 less its relative error."""
    points = [place.point for place in places(layout)]
    if not truth["boxes"]:
        return max(0, 1 - abs(len(points) - truth["count"]) / truth["count"])
    pairs, spare, missed = matched(points, truth)
    return 2 * len(pairs) / max(2 * len(pairs) + len(spare) + len(missed), 1)


def overlaps(values, layout, truth):
    """Return the IoU of each matched specimen's measured outline with the authors'."""
    cutter = Cutter(values[..., 0], layout, values) if values.ndim == 3 else Cutter(values, layout)
    result = []
    for found, mark in matched([place.point for place in cutter.places], truth)[0].items():
        place = cutter.places[found]
        mask = cutter.cut(place).mask
        corner = [(span.start + span.stop) // 2 - n // 2 for span, n in zip(place.window, mask.shape, strict=True)]
        fine = Image.new("L", (4 * mask.shape[1], 4 * mask.shape[0]))
        line = 4 * (np.reshape(truth["polygons"][mark], (-1, 2)) - corner[::-1]) - 0.5
        ImageDraw.Draw(fine).polygon(line.ravel().tolist(), fill=255)
        theirs = np.asarray(fine.reduce(4)) > 127
        result.append((mask & theirs).sum() / (mask | theirs).sum())
    return result


@cache
def found_in(path):
    """Return what is found, and the seconds that it took by the clock and of the processor."""
    values, start = values_of(path), np.array([time.perf_counter(), time.process_time()])
    return Search(values).find(), np.array([time.perf_counter(), time.process_time()]) - start


def no_click():
    means = []
    for name, paths in sources().items():
        scores = np.array([score(found_in(path)[0].layout, truth_of(path)) for path in paths])
        means.append(scores.mean())
        line = f"{name:16} {scores.mean():.2f}   " + " ".join(f"{each:.2f}" for each in scores)
        if truth_of(paths[0]).get("polygons"):
            ious = [x for path in paths for x in overlaps(values_of(path), found_in(path)[0].layout, truth_of(path))]
            line += f"   IoU {np.mean(ious):.3f}" + ("" if name in CAREFUL else " (rough outlines)")
        print(line)
    print(f"mean {np.mean(means):.3f}")


def doubt():
    paths = [path for own in sources().values() for path in own]
    scores = np.array([score(found_in(path)[0].layout, truth_of(path)) for path in paths])
    said = np.array([bool(found_in(path)[0].doubt) for path in paths])
    for title, rows in ("under 0.8", scores < 0.8), ("over 0.95", scores > 0.95):
        print(f"{said[rows].sum()} of the {rows.sum()} pictures {title} say that they are in doubt")
    wrong = defaultdict(list)
    for path in filter(lambda path: truth_of(path)["boxes"], paths):
        own = [place for place in places(found_in(path)[0].layout) if not place.cut_off]
        pairs = matched([place.point for place in own], truth_of(path))[0]
        for n, place in enumerate(own):
            wrong[place.number in found_in(path)[0].doubtful].append(n not in pairs)
    for is_doubtful, own in sorted(wrong.items()):
        print(f"{np.mean(own):.1%} of {len(own)} {'doubtful' if is_doubtful else 'other'} outlines match no mark")


def speed():
    paths = [path for own in sources().values() for path in own]
    seconds = np.array([found_in(path)[1] for path in paths])
    for title, own in zip(("by the clock", "of the processor"), seconds.T, strict=True):
        print(f"a picture, {title}: median {np.median(own):.1f} s, longest {own.max():.1f} s")
    for path in [*sources()["xray-seeds"][:2], *sorted((DATA / "images/trays").iterdir())]:
        values, start = values_of(path), time.perf_counter()
        find_by_threshold(values)
        print(f"{path.name}: {time.perf_counter() - start:.1f} s by the threshold alone, {found_in(path)[1][0]:.1f} s")


def _mending_click(layout, truth):
    """Return the point of an error of the commoner sort, and whether it is a specimen; None if there is no error."""
    points = [place.point for place in places(layout)]
    if not truth["boxes"]:
        return points[len(points) // 2], True
    _, spare, missed = matched(points, truth)
    # A person would not turn down an outline that lies on a specimen.
    boxes = np.array(truth["boxes"])
    spare = [each for each in spare if not ((boxes[:, :2] < each) & (each < boxes[:, 2:])).all(axis=1).any()]
    errors, wanted = (spare, False) if len(spare) > len(missed) else (missed, True)
    return (tuple(errors[len(errors) // 2]), wanted) if len(errors) else None


def clicks():
    """Up to three clicks on each source's first picture, each on one of its errors."""
    means, waits = [], []
    for name, paths in sources().items():
        opened = api.split(api.read(paths[0]))
        project, store, made = opened.project, opened.store, ""
        tray_clicks.prepare(project, project.trays[0].picture, store)
        for _ in range(3):
            if click := _mending_click(trays.layout_of(project.trays[0], store), truth_of(paths[0])):
                start = time.perf_counter()
                project = tray_clicks.taught(project, project.trays[0], *click, store)
                waits.append(time.perf_counter() - start)
                project = trays.with_splits(project, tray_clicks.found_again(project, store))
                made += "+" if click[1] else "-"
        layouts = [trays.layout_of(project.trays[0], store)]
        layouts += [Search(values_of(path)).find(project.examples).layout for path in paths[1:]]
        scores = [score(layout, truth_of(path)) for layout, path in zip(layouts, paths, strict=True)]
        means.append(np.mean(scores))
        print(f"{name:16} {made:3} {means[-1]:.2f}   " + " ".join(f"{each:.2f}" for each in scores))
    print(f"mean {np.mean(means):.3f}; a click: median {1e3 * np.median(waits):.0f} ms, most {1e3 * max(waits):.0f}")


def examples():
    """Three marked specimens of each source's first picture are given as examples, whether they were found or not."""
    means = []
    for name, paths in sources().items():
        if boxes := truth_of(paths[0])["boxes"]:
            chosen = np.random.default_rng(0).permutation(boxes)[:3]
            opened = api.read(paths[0])
            taught = tray_clicks.with_clicks(opened.project, opened.store, (chosen[:, :2] + chosen[:, 2:]) / 2).examples
            scores = [score(Search(values_of(path)).find(taught).layout, truth_of(path)) for path in paths]
            means.append(np.mean(scores))
            print(f"{name:16} {means[-1]:.2f}   " + " ".join(f"{each:.2f}" for each in scores))
    print(f"mean {np.mean(means):.3f}")


def scale():
    """The coin is clicked on the first photo, and found on the others."""
    paths = [*sources()["roast-coffee"], *sources()["white-beans"]]
    opened = api.split(api.read(*paths), disc=(1153, 1022, 23))
    for tray in opened.project.trays:
        across = tray.picture.spacing and f"{23 / tray.picture.spacing[0]:.1f} pixels across"
        print(f"{tray.picture.name}: {across or 'no coin'}")


def simulated():
    for scene in scenes.SCENES:
        counts = []
        for picture, centres in map(scene, range(5)):
            layout = Search(picture).find().layout
            hits = len({number_at(layout, *centre) for centre in centres} - {0})
            counts.append(f"{hits}" + (f"+{spare}" if (spare := layout.labels.max() - hits) else ""))
        print(f"{scene.__name__}: of {len(centres)},", *counts)


def growth():
    """Scans of 50 megapixels with seeds that touch, each split and cut out by a command of its own."""
    for count in 200, 2000:
        numbers, centres = drawn.scattered((1500, 2080), [(13, 9)] * count, 0)
        picture = Image.fromarray(drawn.photographed(numbers, (30, 30, 35), [(205, 165, 105), (170, 130, 80)]))
        with tempfile.TemporaryDirectory() as folder:
            picture.resize((8320, 6000), Image.Resampling.BICUBIC).save(path := Path(folder, "scan.jpg"))
            code = "import sys; from morphosort.engine import api as a; print(len(a.split(a.read(sys.argv[1])).project.specimens))"  # noqa: E501
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            found = int(subprocess.check_output([sys.executable, "-c", code, path]))
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        print(f"{found} of {len(centres)} seeds: {seconds:.0f} s of the processor, {after.ru_maxrss / 1024:.0f} MiB")


def stock():
    """Needs BASELINE_PYTHON: a Python with torch, torchvision and transformers. It takes some minutes."""
    path = sources()["backlit-seeds"][0]
    found, seconds = found_in(path)
    print(f"{path.name}: {found.layout.labels.max()} specimens in {seconds[1]:.1f} s of the processor")
    if python := os.environ.get("BASELINE_PYTHON"):
        masks, seconds = subprocess.check_output([python, "-c", _STOCK, path]).split()
        print(f"transformers' pipeline: {int(masks)} masks in {float(seconds):.0f} s of the processor")
    else:
        print("Set BASELINE_PYTHON to time transformers' pipeline beside it.")


PARTS = (no_click, doubt, speed, clicks, examples, scale, simulated, growth, stock)
