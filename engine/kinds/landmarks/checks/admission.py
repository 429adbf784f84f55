"""Which shapes can be used, and what looks wrong with them."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Finding, MorphosortError, count_of
from morphosort.engine.core.progress import Progress
from morphosort.engine.core.settings import Settings
from morphosort.engine.features.copies import as_pairs
from morphosort.engine.features.sample import Sample
from morphosort.engine.kinds.landmarks import outlines
from morphosort.engine.kinds.landmarks.checks.copies import first_copies
from morphosort.engine.kinds.landmarks.checks.curve_faults import curve_faults
from morphosort.engine.kinds.landmarks.checks.faults import Fault, find_faults
from morphosort.engine.kinds.landmarks.geometry.curves import (
    CURVE_COUNT,
    FEWEST_SEMILANDMARKS,
    HARMONICS,
    SEMILANDMARKS,
    Scheme,
    usual_curve_count,
    with_semilandmarks,
    without_semilandmarks,
)
from morphosort.engine.kinds.landmarks.geometry.fourier import MOST_HARMONICS
from morphosort.engine.kinds.landmarks.geometry.shapes import layout_of
from morphosort.engine.kinds.landmarks.methods import POINTS
from morphosort.engine.project.assets import CURVES
from morphosort.engine.project.specimens import commonest_shape
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Specimen
from morphosort.engine.registry.kind import Proposals
from morphosort.engine.registry.parts import Copies

FEWEST_POINTS = 3


def propose(sample: Sample, fixed: Settings, progress: Progress) -> Proposals:
    """Propose the commonest numbers of landmarks, dimensions and curves, or the harmonics of outlines."""
    closed = sample.subset(row for row, each in enumerate(sample.specimens) if each.points.closed)
    if 2 * len(closed) > len(sample):
        return {HARMONICS.name: (min(outlines.enough_harmonics(closed), MOST_HARMONICS),)}
    count, dimensions = commonest_shape(sample.specimens)
    proposals: Proposals = {"landmarks": (count,)}
    if dimensions != 2:
        proposals["dimensions"] = (dimensions,)
    if fixed.get(SEMILANDMARKS.name):
        proposals[CURVE_COUNT.name] = (usual_curve_count(sample),)
    return proposals


def admit(sample: Sample, settings: Settings, progress: Progress) -> tuple[Sample, list[Finding]]:
    """Return the specimens that fit the settings, with any semilandmarks added, and why the others do not."""
    scheme, admitted = Scheme.of(settings), []
    refused: dict[tuple[Code, str], list[str]] = defaultdict(list)
    for specimen in sample.specimens:
        if scheme.harmonics or specimen.points.closed:
            if message := _outline_refusal(specimen, scheme, sample.store):
                refused[Code.OUTLINE, message].append(specimen.id)
            else:
                admitted.append(outlines.smoothed(specimen, scheme.harmonics, sample.store))
        elif reason := _refusal(specimen, scheme, int(settings.get("dimensions", 2))):
            refused[reason].append(specimen.id)
        elif specimen.shape[0] == scheme.points:
            admitted.append(specimen)
        else:
            try:
                admitted.append(with_semilandmarks(specimen, scheme, sample.store))
            except MorphosortError as error:
                refused[Code.CURVES, str(error)].append(specimen.id)
    findings = [Finding(*reason, tuple(ids)) for reason, ids in refused.items()]
    return replace(sample, specimens=tuple(admitted)), findings


def _outline_refusal(specimen: Specimen, scheme: Scheme, store: Store) -> str:
    """Return why a specimen cannot be used as a closed outline; '' if it can."""
    if not specimen.points.closed:
        return "Has landmarks where a closed outline is expected. Harmonics describe outlines only."
    if specimen.points.missing:
        return "No single, whole outline was found in its picture. Split it if it is a tray, or mend its outline."
    if not scheme.harmonics:
        if not scheme.landmarks:
            return "An outline needs at least one harmonic."
        return "Is a closed outline where landmarks are expected. The two cannot be analysed together."
    return "" if outlines.has_area(store.get(specimen.data)) else "Its outline encloses nothing. Trace it again."


def _refusal(specimen: Specimen, scheme: Scheme, usual_dimensions: int) -> tuple[Code, str] | None:
    """Return the code and the message with which a specimen is refused, or None."""
    count, dimensions = specimen.shape
    if dimensions != usual_dimensions:
        found = f"Has {dimensions}D landmarks where {usual_dimensions}D ones are expected."
        return Code.LANDMARK_DIMENSIONS, f"{found} The two cannot be analysed together."
    if 0 < scheme.per_curve < FEWEST_SEMILANDMARKS:
        return Code.CURVES, f"A curve needs at least {FEWEST_SEMILANDMARKS} semilandmarks. With 0, curves are not used."
    if scheme.per_curve and not scheme.curves:
        return Code.CURVES, "Has no curves to put semilandmarks on. Set semilandmarks to 0."
    if count != scheme.landmarks and (count != scheme.points or CURVES in specimen.assets):
        return Code.LANDMARK_COUNT, f"Has {count_of(count, 'landmark')} where {scheme.landmarks} are expected."
    if scheme.points < FEWEST_POINTS:
        remedy = " Put semilandmarks on its curves." if CURVES in specimen.assets else ""
        return Code.LANDMARK_COUNT, f"A shape needs at least {FEWEST_POINTS} landmarks.{remedy}"
    if specimen.points.missing:
        return Code.MISSING_LANDMARKS, "Some landmarks are missing. Place or estimate them."
    return None


def _located_faults(sample: Sample, taught: Array | None, progress: Progress) -> list[tuple[Fault, Array]]:
    """Return each fault, with the positions in `sample` to which its index refers."""
    taught = None if taught is None else without_semilandmarks(taught, sample)
    layout = commonest_shape(sample.specimens) if taught is None else layout_of(taught)
    if layout[0] < FEWEST_POINTS:
        return []
    positions = np.flatnonzero([each.shape == layout and not each.points.closed for each in sample.specimens])
    if not positions.size:
        return []
    comparable = sample.subset(positions)
    key = "faults", hash(tuple(s.data for s in comparable.specimens)), taught is None or hash(taught.tobytes())
    found = sample.store.cache.get(key, lambda: find_faults(comparable.described(POINTS, {}, progress), taught))
    return [(fault, positions) for fault in found]


COPIES = Copies(POINTS, lambda points, progress: as_pairs(first_copies(points)))


def find_copies(sample: Sample, progress: Progress) -> list[tuple[int, int]]:
    """Return the pairs of positions that hold the same shape twice."""
    points = sample.each_described(POINTS, {}, progress)
    first = np.arange(len(points))
    for layout in {each.shape for each in points if len(each) >= FEWEST_POINTS}:
        rows = np.flatnonzero([each.shape == layout for each in points])
        first[rows] = rows[first_copies(np.array([points[row] for row in rows]))]
    return as_pairs(first)


def faults(sample: Sample, taught: Array | None, progress: Progress) -> list[Finding]:
    """Report mirrored shapes, misplaced, swapped or missing landmarks, and curves out of order."""
    findings = []
    for fault, positions in _located_faults(sample, taught, progress):
        numbers = [str(point + 1) for point in fault.points]
        message = {
            Code.MIRRORED: "Looks like the mirror image of the others.",
            Code.OUTLIER: f"Landmark {', '.join(numbers)} is far from where the others have it.",
            Code.SWAPPED: f"Landmarks {' and '.join(numbers)} look swapped.",
            Code.MISSING_LANDMARKS: f"{count_of(len(numbers), 'landmark')} missing: {', '.join(numbers)}.",
        }[fault.code]
        findings.append(Finding(fault.code, message, (sample.specimens[positions[fault.index]].id,), fault.points))
    return findings + curve_faults(sample)
