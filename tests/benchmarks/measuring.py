"""How exact the measurements are, and how well trays and scans split."""

import tempfile
import time
from pathlib import Path

import drawn
import numpy as np
import sorghum
from real_sets import DATA

from morphosort.engine import api
from morphosort.engine.project.specimens import with_values
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Specimen
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.workflows.trays import split_trays


def _worst(errors):
    return "  ".join(f"{each:.2%}" for each in np.abs(errors).max(axis=0))


def ellipses():
    with tempfile.TemporaryDirectory() as folder:
        for as_mask in (False, True):
            errors = [drawn.ellipse_errors(Path(folder), seed, as_mask=as_mask) for seed in range(100)]
            print(f"100 ellipses, mask {as_mask}: worst area, length, width, perimeter  {_worst(errors)}")


def ellipsoids():
    with tempfile.TemporaryDirectory() as folder:
        for spacing in ((0.1, 0.1, 0.1), (0.2, 0.1, 0.1), (0.1, 0.15, 0.12)):
            for as_mask in (False, True):
                errors = [drawn.ellipsoid_errors(Path(folder), seed, spacing, as_mask=as_mask) for seed in range(5)]
                print(f"5 ellipsoids {spacing}, mask {as_mask}: worst volume, 3 lengths, surface  {_worst(errors)}")


def trays():
    total, errors = 0, []
    for path in sorted((DATA / "images/sorghum-trays").glob("*.jpg")):
        count, split, own = sorghum.compared(path)
        total, errors = total + count, errors + own
        print(f"{path.name}: {count} drawn, {split} split, {len(own)} matched, length {np.median(own):+.1%}")
    print(f"sorghum: {len(errors)} of {total} found, median length error {np.median(np.abs(errors)):.1%}")


def barley():
    for path in sorted((DATA / "volumes/barley").iterdir()):
        print(f"{path.name}: {len(api.split(api.read(path)).project.specimens)} grains")


def growth():
    """Ten times the objects at one size, and ten times the voxels for the same objects."""
    for counts, zoom in (((3, 4, 4), 1), ((30, 4, 4), 1), ((3, 4, 4), 10 ** (1 / 3))):
        shape = ((np.array(counts) + 0.6) * 40 * zoom).astype(int)
        values = drawn.exposed(drawn.strewn(shape, drawn.lattice(counts, 40 * zoom), np.array([18, 13, 11]) * zoom))
        store = Store()
        scan, start = with_values(Specimen("scan", "scan", {}), values, store), time.process_time()
        [split] = split_trays(kind_named("volume"), [scan], store)
        seconds = time.process_time() - start
        print(f"{values.size / 1e6:.0f} million voxels: {len(split.specimens)} of {np.prod(counts)} in {seconds:.1f} s")


PARTS = (ellipses, ellipsoids, trays, barley, growth)
