"""Small simulated specimens, written as the files that a lab would bring."""

import csv
from functools import cache

import tifffile
from PIL import Image

from morphosort.engine.examples.cells import cells
from morphosort.engine.examples.hazelnuts import hazelnut_tray, hazelnuts
from morphosort.engine.examples.leaves import leaves


@cache
def _simulated(simulate, *arguments, seed):
    return list(simulate(*arguments, seed=seed))


def write_xrays(folder, seed=0, *, labelled=True, counts=(24, 12, 12)):
    for reading in _simulated(hazelnuts, counts, seed=seed):
        path = folder / (reading.fields["class"] if labelled else "") / f"{reading.name}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(reading.data).save(path, compress_level=0)
    return folder


def write_leaves(folder, seed=0, *, labelled=True, plants=16, change=lambda number, points: points):
    readings = list(leaves(plants, seed))
    titles = ["class", "group"] * labelled
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "leaves.csv").open("w", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["name", *titles, *(f"{axis}{n + 1}" for n in range(len(readings[0].data)) for axis in "xy")])
        for number, each in enumerate(readings):
            points = change(number, each.data.round(6))  # The last digits differ between processors.
            writer.writerow([each.name, *(each.fields[title] for title in titles), *points.ravel()])
    return folder / "leaves.csv"


def write_cells(folder, seed=0, *, labelled=True, per_class=6):
    for reading in _simulated(cells, per_class, seed=seed):
        path = folder / (reading.fields["class"] if labelled else "") / f"{reading.name}.tif"
        path.parent.mkdir(parents=True, exist_ok=True)
        tifffile.imwrite(path, reading.data, imagej=True, metadata={"axes": "ZYX"})
    return folder


def write_tray(path, count=6, seed=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(hazelnut_tray(count, seed).data).save(path, compress_level=0)
    return path


WRITERS = {"image": write_xrays, "landmarks": write_leaves, "volume": write_cells}
