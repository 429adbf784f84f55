"""Is drift noticed, and are unchanged lots left alone? Run it with the pretrained network and without."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import real_sets
from held_out import HeldOut
from PIL import Image, ImageFilter
from scipy import ndimage

from morphosort.engine.importing.batch import as_specimen
from morphosort.engine.io.raw_specimen import RawSpecimen
from morphosort.engine.workflows.lots.sorting import sort_lot

SIZES, LARGEST = (1, 3, 8, 20, 60, 200), (None, 0.7, 0.9, 0.98, 1.0)
_NOISE = np.random.default_rng(0)


def _jpeg(quality):
    def saved(picture):
        picture.save(stream := io.BytesIO(), "JPEG", quality=quality)
        return Image.open(stream)

    return saved


def _resized(picture, across, down=None):
    size = round(picture.width * across), round(picture.height * (down or across))
    return picture.resize(size, Image.Resampling.BICUBIC)


def _zoomed(picture, times):
    larger = _resized(picture, times)
    left, top = (larger.width - picture.width) // 2, (larger.height - picture.height) // 2
    return larger.crop((left, top, left + picture.width, top + picture.height))


def _levels(change):
    return lambda picture: change(np.asarray(picture, dtype=float)).clip(0, 255).round().astype(np.uint8)


PICTURES = {
    "JPEG 75": _jpeg(75),
    "1.25 times the size": lambda picture: _resized(picture, 1.25),
    "20% darker": _levels(lambda levels: 0.8 * levels),
    "turned 10°": lambda picture: picture.rotate(10, Image.Resampling.BILINEAR),
    "JPEG 90": _jpeg(90),
    "0.8 times the size": lambda picture: _resized(picture, 0.8),
    "zoomed 1.15 times": lambda picture: _zoomed(picture, 1.15),
    "10% darker": _levels(lambda levels: 0.9 * levels),
    "20% brighter": _levels(lambda levels: 1.2 * levels),
    "gamma 1.3": _levels(lambda levels: 255 * (levels / 255) ** 1.3),
    "turned 5°, corners filled": lambda picture: ndimage.rotate(np.asarray(picture), 5, reshape=False, mode="reflect"),
    "moved by 8%": lambda p: ndimage.shift(
        np.asarray(p), (0.08 * p.height, 0, 0)[: np.ndim(p)], order=0, mode="reflect"
    ),
    "blurred": lambda picture: picture.filter(ImageFilter.GaussianBlur(1)),
    "noisy": _levels(lambda levels: levels + _NOISE.normal(0, 4, levels.shape)),
    "upside down": lambda picture: picture.rotate(180),
}
VOLUMES = {
    "grid 1.5 times finer": lambda volume: ndimage.zoom(volume, 1.5, order=0),
    "grid 1.15 times finer": lambda volume: ndimage.zoom(volume, 1.15, order=0),
    "grid 0.75 times as fine": lambda volume: ndimage.zoom(volume, 0.75, order=0),
    "slices 1.3 times as many": lambda volume: ndimage.zoom(volume, (1.3, 1, 1), order=0),
    "mask one voxel thicker": lambda volume: ndimage.grey_dilation(
        volume, footprint=ndimage.generate_binary_structure(3, 1)
    ),
    "axes swapped": lambda volume: volume.transpose(1, 0, 2).copy(),
}


def _size(points):
    return np.sqrt(points.var(axis=0).sum())


def _moved(points):
    return points + 0.3 * np.eye(len(points))[2][:, None] * (points[3] - points[2])


SHAPES = {
    "1.15 times as wide": lambda points: points * (1.15, 1),
    "one landmark placed otherwise": _moved,
    "careless by 2%": lambda points: points + _NOISE.normal(0, 0.02 * _size(points), points.shape),
    "careless by 4%": lambda points: points + _NOISE.normal(0, 0.04 * _size(points), points.shape),
    "mirrored": lambda points: points * (-1, 1),
    "numbered from another point": lambda points: np.roll(points, 1, axis=0),
    "turned and enlarged": lambda points: points @ np.array([[0, 3], [-3, 0]]),
}


def changed(specimen, change, kind, store):
    values, colour, bits = store.get(specimen.data), None, getattr(specimen.main, "bits", 0)
    if kind == "image":
        source = store.get(key) if (key := specimen.key_of("colour")) else (values >> (bits - 8)).astype(np.uint8)
        picture, bits = Image.fromarray(np.asarray(change(Image.fromarray(source)))), 8
        values, colour = np.asarray(picture.convert("L")), np.asarray(picture) if key else None
    else:
        values = change(values)
    raw = RawSpecimen(kind, specimen.name, Path("changed"), values, bits=bits, colour=colour)
    return replace(as_specimen(raw, store), label=specimen.label)


def sorted_as_lot(held, specimens):
    """Its balanced accuracy, and its notices of drift."""
    lot = held.lot(specimens)
    answers = sort_lot(held.model, lot, held.store)
    given = dict(zip(answers.ids, answers.scores.argmax(axis=1), strict=True))
    truth = np.array([held.model.classes.index(s.label) if s.label in held.model.classes else 0 for s in specimens])
    right = truth == [given.get(each.id, -1) for each in lot.specimens]
    recall = np.mean([right[truth == each].mean() for each in np.unique(truth)])
    return recall, [each for each in answers.findings if each.code.startswith("drift")]


def false_notices(held, repeats=4):
    noticed = {size: [] for size in SIZES}
    for size in SIZES:
        for largest in LARGEST * repeats:
            if len(rows := held.draw(held.mix(size, largest))):
                noticed[size].append([each.code for each in sorted_as_lot(held, [held.specimens[r] for r in rows])[1]])
    every = [codes for each in noticed.values() for codes in each]
    by_size = ", ".join(f"{size}: {sum(map(bool, each))}" for size, each in noticed.items())
    print(
        f"  unchanged: {sum(map(bool, every))} of {len(every)} lots noticed (by size, {by_size})", *set().union(*every)
    )


def changes(held, named, size=60):
    each_class = max(1, size // len(held.model.classes))
    specimens = [held.specimens[row] for row in np.unique(held.draw([each_class] * len(held.model.classes)))]
    before = sorted_as_lot(held, specimens)[0]
    for name, change in named.items():
        lot = [changed(each, change, held.model.kind, held.store) for each in specimens]
        after, notices = sorted_as_lot(held, lot)
        small = sum(bool(sorted_as_lot(held, lot[start::4])[1]) for start in range(4))
        verdict = "ok" if notices or before - after <= 0.05 else "MISSED"
        codes = " ".join(each.code for each in notices) or "no notice"
        print(f"  {name}: {before:.2f} to {after:.2f}, {codes}; {small} of 4 quarters noticed; {verdict}")


def measure(title, held, named=None):
    print(f"{title}: {', '.join(f'{each.method} {each.weight:.2f}' for each in held.model.members)}")
    false_notices(held)
    if named:
        changes(held, named)


def knees():
    opened = real_sets.knees()
    measure("Knees", HeldOut(opened), PICTURES)
    measure("Knees, 15 taught of each class", HeldOut(opened, most=15))


def knees_by_texture():
    measure("Knees", HeldOut(real_sets.knees(), "texture-svm"), PICTURES)


def cells():
    measure("Red cells", HeldOut(real_sets.cells()), VOLUMES)


def shapes():
    opened = real_sets.leaves()
    measure("Leaves", HeldOut(opened), SHAPES)
    measure("Leaves, 10 taught of each class", HeldOut(opened, most=10))
    measure("Bees", HeldOut(real_sets.bees()), SHAPES)


def wrong_model():
    """Each class of leaves in turn, for a model that knows three others."""
    opened = real_sets.leaves()
    project, noticed = opened.project, []
    for first in range(len(project.classes)):
        known = (project.classes * 2)[first : first + 3]
        some = replace(project, specimens=tuple(each for each in project.specimens if each.label in known))
        held = HeldOut(replace(opened, project=some), "lda")
        for other in sorted(set(project.classes) - set(known)):
            lot = [each for each in project.specimens if each.label == other]
            noticed.append(bool(sorted_as_lot(held, lot[:: len(lot) // 100 + 1])[1]))
    print(f"Leaves of a class that was not taught: {sum(noticed)} of {len(noticed)} lots noticed")


PARTS = (knees, knees_by_texture, cells, shapes, wrong_model)
