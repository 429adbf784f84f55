"""Which shapes can be used, and what looks wrong with them."""

from collections import defaultdict

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.matching import as_pairs
from morphosort.engine.core.problems import Finding, count_of
from morphosort.engine.core.progress import Progress
from morphosort.engine.core.settings import Settings
from morphosort.engine.features.sample import Sample
from morphosort.engine.kinds.landmarks.copies import first_copies
from morphosort.engine.kinds.landmarks.faults import Fault, find_faults
from morphosort.engine.kinds.landmarks.methods import POINTS
from morphosort.engine.kinds.landmarks.shapes import layout_of
from morphosort.engine.project.specimens import usual_shape
from morphosort.engine.registry.kind import Proposals

FEWEST_POINTS = 3


def propose(sample: Sample, fixed: Settings, progress: Progress) -> Proposals:
    count, dimensions = usual_shape(sample.specimens)
    return {"landmarks": (count,)} | ({} if dimensions == 2 else {"dimensions": (dimensions,)})


def dimensions_of(settings: Settings) -> int:
    """Only 3D is stated."""
    return int(settings.get("dimensions", 2))


def admit(sample: Sample, settings: Settings, progress: Progress) -> tuple[Sample, list[Finding]]:
    expected, admitted = settings["landmarks"], []
    refused: dict[tuple[str, str], list[str]] = defaultdict(list)
    for position, specimen in enumerate(sample.specimens):
        count, dimensions = specimen.shape
        if dimensions != (usual := dimensions_of(settings)):
            message = (
                f"Has {dimensions}D landmarks where {usual}D ones are expected. The two cannot be analysed together."
            )
            refused["landmark-dimensions", message].append(specimen.id)
        elif count != expected:
            refused["landmark-count", f"Has {count_of(count, 'landmark')} where {expected} are expected."].append(
                specimen.id
            )
        elif count < FEWEST_POINTS:
            refused["landmark-count", f"A shape needs at least {FEWEST_POINTS} landmarks."].append(specimen.id)
        elif specimen.points.missing:
            refused["missing-landmarks", "Some landmarks are missing. Place or estimate them."].append(specimen.id)
        else:
            admitted.append(position)
    return sample.subset(admitted), [Finding(*reason, tuple(ids)) for reason, ids in refused.items()]


def _found(sample: Sample, taught: Array | None, progress: Progress) -> list[tuple[Fault, Array]]:
    """Each fault, with the positions in `sample` to which its indices refer."""
    layout = usual_shape(sample.specimens) if taught is None else layout_of(taught)
    positions = np.flatnonzero([specimen.shape == layout for specimen in sample.specimens])
    if not positions.size:
        return []
    comparable = sample.subset(positions)
    key = (
        "faults",
        hash(tuple(s.data for s in comparable.specimens)),
        taught is None or hash(taught.tobytes()),
    )
    found = sample.store.cache.get(key, lambda: find_faults(comparable.described(POINTS, {}, progress), taught))
    return [(fault, positions) for fault in found]


def twins(sample: Sample, progress: Progress) -> list[tuple[int, int]]:
    points = sample.each_described(POINTS, {}, progress)
    first = np.arange(len(points))
    for layout in {each.shape for each in points if len(each) >= FEWEST_POINTS}:
        rows = np.flatnonzero([each.shape == layout for each in points])
        first[rows] = rows[first_copies(np.array([points[row] for row in rows]))]
    return as_pairs(first)


def faults(sample: Sample, taught: Array | None, progress: Progress) -> list[Finding]:
    findings = []
    for fault, positions in _found(sample, taught, progress):
        numbers = [str(point + 1) for point in fault.points]
        message = {
            "mirrored": "Looks like the mirror image of the others.",
            "outlier": f"Landmark {', '.join(numbers)} is far from where the others have it.",
            "swapped": f"Landmarks {' and '.join(numbers)} look swapped.",
            "missing-landmarks": f"{count_of(len(numbers), 'landmark')} missing: {', '.join(numbers)}.",
        }.get(fault.code)
        if message:
            findings.append(Finding(fault.code, message, (sample.specimens[positions[fault.index]].id,), fault.points))
    return findings
