"""Distances with the views that the window draws from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.blocks import Table
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import MorphosortError, Problem, count_of
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.kinds.volumes import preparation
from morphosort.engine.kinds.volumes.distance_matrices import (
    SETTINGS,
    ClassDistances,
    Distances,
    bases_of,
    between_classes,
    measure_distances,
)
from morphosort.engine.kinds.volumes.distances import subspaces, transport
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Specimen
from morphosort.engine.registry.parts import Needs, Study
from morphosort.engine.workflows.inputs.usable import usable_specimens
from morphosort.engine.workflows.measuring.pipeline import measure


@dataclass(frozen=True, eq=False)
class OverTime:
    """For each volume of a study, its time and what lies within its outline; NaN where one is not known."""

    times: Array
    time_unit: str
    volumes: Array
    volume_unit: str
    cut_off: int = 0
    """How many of the outlines are cut by the crop box or the edge."""


@dataclass(frozen=True, eq=False)
class DistanceStudy:
    distances: Distances
    frames: Array
    """Each volume's packed `bases`, under the name that saved results have."""
    sequences: tuple[str, ...]
    order: Array
    """The volumes in the dendrogram's order."""
    branches: Array
    """Joins × 4 corners × (position in that order, height)."""
    positions: Array
    """Volumes × 2, by classical multidimensional scaling."""
    classes: ClassDistances
    cropped: bool = False
    over_time: OverTime | None = None
    """None if no volume is a frame of a sequence."""

    @property
    def verdict(self) -> str:
        names, matrix = self.distances.names, self.distances.matrix
        first, second = np.unravel_index(matrix.argmax(), matrix.shape)
        grid = "resampled to one grid" if self.distances.resampled else "compared on their own grid"
        grid = f"cut to the crop box, and {grid}" if self.cropped else grid
        return (
            f"By {self.distances.name}, {names[first]} and {names[second]} differ most: {matrix.max():.4g}. "
            f"The {len(names):,} volumes were {grid}."
        )

    @property
    def problems(self) -> tuple[Problem, ...]:
        cut = self.over_time.cut_off if self.over_time else 0
        message = (
            f"In {count_of(cut, 'frame')} the outline is cut by the crop box or the scan's edge, so the volume is only "
            "that of the part inside."
        )
        return *self.distances.problems, *[Problem(Code.CUT_OFF, message)] * bool(cut)

    def tables(self) -> list[Table]:
        names, matrix = self.distances.names, self.distances.matrix.tolist()
        tables = [Table("Distances", ["Name", *names], [[name, *row] for name, row in zip(names, matrix, strict=True)])]
        if (known := self.over_time) and np.isfinite(known.volumes).any():
            rows = zip(names, known.times.tolist(), known.volumes.tolist(), strict=True)
            cells = [[name, *(None if np.isnan(each) else each for each in row)] for name, *row in rows]
            titles = "Name", f"Time ({known.time_unit or 'unknown'})", f"Volume ({known.volume_unit})"
            tables.append(Table("Over time", titles, cells))
        return tables


def study_distances(
    project: Project, store: Store, progress: Progress = SILENT, name: str = "transport"
) -> DistanceStudy:
    """Return the distances `name` between the volumes, with their dendrogram and map."""
    distances = measure_distances(project, store, progress.part(0, 0.8), name)
    if len(distances.ids) < 2:
        raise MorphosortError("Distances need at least two volumes.")
    usable = usable_specimens(project, store)
    return DistanceStudy(
        distances,
        bases_of(usable, distances.resampled, progress.part(0.8, 0.9)),
        tuple(specimen.sequence for specimen in usable.sample.specimens),
        *_dendrogram(distances.matrix),
        _classical_scaling(distances.matrix),
        between_classes(usable, project.classes, progress.part(0.9, 1)),
        preparation.box_of(usable.settings) != preparation.box_of({}),
        _over_time(project, store, [project.by_id[each] for each in distances.ids], progress.part(1, 1)),
    )


def _over_time(project: Project, store: Store, specimens: Sequence[Specimen], progress: Progress) -> OverTime | None:
    frames = [each for each in specimens if each.sequence]
    if not frames:
        return None
    units = {each.time[1] for each in frames if each.time}
    times = np.array([each.time[0] if each.time and len(units) == 1 else np.nan for each in specimens])
    found = measure(replace(project, specimens=tuple(frames)), store, progress).for_people()
    column, volumes = found.columns[0], np.full(len(specimens), np.nan)
    volumes[[bool(each.sequence) for each in specimens]] = column.values
    return OverTime(times, min(units, default=""), volumes, column.unit, int(found.cut_off.sum()))


def _dendrogram(matrix: Array) -> tuple[Array, Array]:
    """Return the order of the leaves and the branches, by average linkage."""
    from scipy.cluster import hierarchy

    joins = hierarchy.linkage(matrix[np.triu_indices(len(matrix), 1)], "average")
    order = hierarchy.leaves_list(joins)
    # `hierarchy.dendrogram` recurses, and fails on a long chain.
    nodes = [(float(position), 0.0) for position in np.argsort(order)]
    branches = []
    for left, right, height, _ in joins:
        (x1, y1), (x2, y2) = nodes[int(left)], nodes[int(right)]
        branches.append([(x1, y1), (x1, height), (x2, height), (x2, y2)])
        nodes.append(((x1 + x2) / 2, height))
    return order, np.array(branches)


def _classical_scaling(matrix: Array) -> Array:
    """Return (n, 2) places by classical multidimensional scaling of an (n, n) distance matrix."""
    squared = matrix**2
    centred = squared.mean(axis=0) + squared.mean(axis=1)[:, None] - squared.mean() - squared
    values, vectors = np.linalg.eigh(centred / 2)
    positions: Array = vectors[:, :-3:-1] * np.sqrt(np.maximum(values[:-3:-1], 0))
    return positions


@dataclass(frozen=True, eq=False)
class Pair:
    names: tuple[str, str]
    distance: float
    slices: tuple[Array, ...]
    """For each volume, its three middle slices side by side."""
    angles: Array
    cosines: Array
    plans: Array


def examine_pair(study: DistanceStudy, project: Project, store: Store, first: int, second: int) -> Pair:
    """Return the slices, canonical angles and transport plans of two volumes, given their rows in the study."""
    distances, (one, other) = study.distances, study.frames[[first, second]]
    settings, angles = distances.settings, subspaces.canonical_angles(one, other)
    specimens = [project.by_id.get(distances.ids[each]) for each in (first, second)]
    return Pair(
        (distances.names[first], distances.names[second]),
        float(distances.matrix[first, second]),
        tuple(_middle_slices(store.get(s.data), s.spacing or (1, 1, 1)) if s else np.zeros((1, 1)) for s in specimens),
        angles,
        subspaces.tensor_cosines(angles),
        transport.transport_plans(one, other, str(settings["weights"]), str(settings["p"]), float(settings["slack"])),
    )


def _middle_slices(volume: Array, spacing: tuple[float, ...]) -> Array:
    """Return the three middle slices at their true proportions, each centred in a square, side by side."""
    side, lengths = 128, np.multiply(volume.shape, spacing)
    picks = [
        np.linspace(0, size - 1, max(1, round(side * length / lengths.max()))).round().astype(int)
        for size, length in zip(volume.shape, lengths, strict=True)
    ]
    panels = []
    for axis in range(3):
        rows, columns = (pick for each, pick in enumerate(picks) if each != axis)
        panel = np.moveaxis(volume, axis, 0)[volume.shape[axis] // 2][np.ix_(rows, columns)]
        spare = [((side + 4 - size) // 2, (side + 5 - size) // 2) for size in panel.shape]
        panels.append(np.pad(panel, spare, constant_values=panel.min()))
    return np.hstack(panels)


DISTANCES = Study(
    "distances",
    "Distances",
    "Between volumes, frames and classes",
    study_distances,
    DistanceStudy,
    Needs.TWO_SPECIMENS,
    SETTINGS,
)
