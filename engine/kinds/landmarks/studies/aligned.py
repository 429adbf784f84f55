"""The Procrustes-aligned sample that every study of shape starts from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.blocks import Cell, Table
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Finding, Problem, count_of
from morphosort.engine.core.progress import Progress
from morphosort.engine.core.settings import Settings
from morphosort.engine.core.units import UNKNOWN_IN_WORDS
from morphosort.engine.features.folds import group_numbers
from morphosort.engine.features.sample import Sample
from morphosort.engine.kinds.landmarks.geometry import fourier, shapes
from morphosort.engine.kinds.landmarks.geometry.curves import Scheme, usual_curve_count
from morphosort.engine.kinds.landmarks.geometry.sliding import slide_points, sliding_target
from morphosort.engine.kinds.landmarks.methods import POINTS
from morphosort.engine.kinds.landmarks.statistics.changes import Axis, ShapeChanges
from morphosort.engine.kinds.landmarks.statistics.space import ShapeSpace, class_means, shape_space
from morphosort.engine.kinds.landmarks.studies.write_up import write_up
from morphosort.engine.project.specimens import column_titles
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Specimen
from morphosort.engine.workflows.inputs.usable import Usable, groups_of, usable_specimens, with_content

_HEADINGS = ("name", "class", "group")
FAULTS = {
    Code.MIRRORED: "be mirrored",
    Code.SWAPPED: "have swapped landmarks",
    Code.OUTLIER: "have a misplaced landmark",
    Code.ODD_CURVE: "have a curve out of order",
}
_SERIOUS_FAULTS = Code.MIRRORED, Code.SWAPPED
_FEWEST_ALIKE = 20
"""With fewer outlines, most may lie the same way by chance."""


@dataclass(frozen=True)
class SpecimenRows:
    """The names and columns of a result's specimens, as they were when it was computed."""

    ids: tuple[str, ...]
    headings: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    size_title: str = ""
    sizes: tuple[float | None, ...] = ()
    """The centroid sizes, if a result does not hold them itself."""

    @classmethod
    def of(cls, specimens: Sequence[Specimen]) -> "SpecimenRows":
        extra = column_titles(specimens, _HEADINGS)
        rows = ((s.name, s.label, s.group, *(s.columns.get(title, "") for title in extra.values())) for s in specimens)
        return cls(tuple(each.id for each in specimens), (*_HEADINGS, *extra), tuple(rows))

    @property
    def labels(self) -> list[str]:
        return [row[1] for row in self.rows]

    def table(self, columns: Sequence[str], values: Array) -> Table:
        """Return a row for each specimen, with these (n, columns) values added."""
        rows: list[tuple[Cell, ...]] = [
            (*who, *numbers) for who, numbers in zip(self.rows, values.tolist(), strict=True)
        ]
        if self.sizes:
            columns = (*columns, self.size_title)
            rows = [(*row, size) for row, size in zip(rows, self.sizes, strict=True)]
        carried = range(len(_HEADINGS), len(self.headings))
        return Table(
            "Specimens", (*self.headings, *columns), rows, own_sheet=True, carried_columns=carried, is_main=True
        )


@dataclass(frozen=True, eq=False)
class AlignedSample:
    project: Project
    usable: Usable
    points: Array
    """As digitised, with any semilandmarks."""
    shapes: Array
    space: ShapeSpace
    problems: tuple[Problem, ...]

    @property
    def specimens(self) -> tuple[Specimen, ...]:
        return self.usable.sample.specimens

    def subset(self, rows: Array) -> "AlignedSample":
        """Return these specimens, in a shape space of their own."""
        usable = replace(self.usable, sample=self.usable.sample.subset(rows))
        return replace(self, usable=usable, points=self.points[rows]).with_shapes(self.shapes[rows])

    def with_shapes(self, preshapes: Array) -> "AlignedSample":
        space = shape_space(preshapes)
        return replace(self, shapes=shapes.align(preshapes, space.mean), space=space)

    def centroid_sizes(self) -> tuple[Array, str]:
        """Return the sizes and their unit. Those in millimetres count, else those with any scale; the rest are NaN."""
        raw = np.linalg.norm(self.points - self.points.mean(axis=1, keepdims=True), axis=(1, 2))
        is_metric = any(each.main.millimetres for each in self.specimens)
        scales = np.array([(s.main.millimetres if is_metric else s.main.step) or np.nan for s in self.specimens])
        if np.isnan(scales).all():
            return raw, "file units"
        return raw * scales, "mm" if is_metric else UNKNOWN_IN_WORDS

    def roster(self, rows: Iterable[int] | None = None) -> SpecimenRows:
        """Return the names, columns and sizes of these specimens, or of all."""
        rows, (sizes, unit) = list(range(len(self.points)) if rows is None else rows), self.centroid_sizes()
        return replace(
            SpecimenRows.of([self.specimens[row] for row in rows]),
            size_title=size_title(Scheme.of(self.usable.settings), unit),
            sizes=tuple(None if np.isnan(size) else size for size in sizes[rows].tolist()),
        )

    def individuals(self, progress: Progress) -> Array:
        """Number the individuals. The specimens of one group, and copies, share a number."""
        return group_numbers(groups_of(self.specimens), self.usable.copy_pairs(progress))

    def given_labels(self) -> tuple[list[str], list[Problem]]:
        """Return the classes that a person gave. An accepted suggestion came from the shape, so it is no evidence."""
        names = tuple(each.name for each in self.specimens if each.suggested)
        message = f"Left out: {count_of(len(names), 'specimen')} whose class is an accepted suggestion."
        labels = ["" if each.suggested else each.label for each in self.specimens]
        return labels, [Problem(Code.SUGGESTED, message, names)] if names else []

    def changes(self, axes: Sequence[Axis] = (), labels: Sequence[str] = ()) -> ShapeChanges:
        """Return the shape changes along these axes, and between the mean shapes of the `labels`."""
        mean, scheme = self.space.mean, Scheme.of(self.usable.settings)
        order = {name: position for position, name in enumerate(self.project.classes)}
        names = sorted(set(labels) - {""}, key=lambda name: (order.get(name, len(order)), name))
        means = np.zeros((0, len(mean)), mean.dtype)
        if names:
            numbers = {name: number for number, name in enumerate(names)}
            rows = np.array([numbers.get(label, -1) for label in labels])
            means = shapes.align(class_means(self.shapes, rows, len(names)), mean)
        return ShapeChanges(mean, scheme, scheme.names(self.project.template.points), tuple(axes), tuple(names), means)


def coordinate_columns(preshapes: Array) -> tuple[list[str], Array]:
    """Return the headings x1, y1… and a row of coordinates for each shape."""
    points = shapes.as_points(preshapes)
    headings = [f"{'xyz'[axis]}{point + 1}" for point, axis in np.ndindex(points.shape[1:])]
    return headings, points.reshape(len(points), -1)


def size_title(scheme: Scheme, unit: str) -> str:
    """Return the heading of centroid sizes. With semilandmarks they are not those of the table of measurements."""
    return f"centroid size{' with semilandmarks' if scheme.per_curve else ''} ({unit})"


def points_of(sample: Sample, settings: Settings, progress: Progress) -> Array:
    """Return the (n, k, 2 or 3) points of admitted specimens, after any sliding or matching of starts."""
    points, scheme = sample.described(POINTS, {}, progress), Scheme.of(settings)
    if scheme.harmonics:
        mean = fourier.mean_outline(shapes.preshapes(points), scheme.pose)
        return shapes.as_points(fourier.match_starts(shapes.from_points(points), mean, scheme.pose))
    return slide_points(points, sliding_target(shapes.preshapes(points), scheme), scheme) if scheme.slide else points


def align_project(project: Project, store: Store, progress: Progress) -> AlignedSample:
    """Superimpose the usable specimens by generalised Procrustes analysis. No label is looked at."""
    usable = usable_specimens(project, store, progress.part(0, 0.1))
    points = points_of(usable.sample, usable.settings, progress.part(0.1, 0.6))
    preshapes = shapes.preshapes(points)
    scheme = Scheme.of(usable.settings)
    turned = _turned_apart(usable.sample, preshapes) if scheme.pose == fourier.ANY else []
    if scheme.pose in (fourier.ANY, fourier.EITHER_SIDE):  # They are drawn with the long axis level.
        preshapes = preshapes * np.exp(-1j * np.angle(np.fft.fft(preshapes)[:, 1:2]))
    space = shape_space(preshapes)
    whole, used = with_content(project.included, store)[0], {each.id for each in usable.sample.specimens}
    faults = usable.kind.checks.faults(whole, None, progress.part(0.6, 1))
    findings = [
        replace(each, message=f"Left out, {count_of(len(each.ids), 'specimen')}: {each.message}")
        if each.ids and used.isdisjoint(each.ids)
        else each
        for each in usable.findings
    ]
    for code, looks in FAULTS.items():
        ids = tuple(dict.fromkeys(each for fault in faults if fault.code == code for each in fault.ids if each in used))
        if ids and (scheme.curves or code != Code.ODD_CURVE):
            message = f"Included: {count_of(len(ids), 'specimen')} that may {looks}. See Check."
            findings.append(Finding(code, message, ids))
    if not scheme.curves and usual_curve_count(whole):
        message = (
            "The curves are not used. To use them, press Details and choose semilandmarks (--set semilandmarks=N)."
        )
        findings.append(Finding(Code.CURVES_UNUSED, message))
    problems = project.problems([*findings, *turned])
    return AlignedSample(project, usable, points, shapes.align(preshapes, space.mean), space, problems)


def _turned_apart(outlines: Sample, matched: Array) -> list[Finding]:
    """Find the outlines that were turned far to fit the mean, if the specimens do not lie at random angles."""
    turns = np.exp(1j * np.angle(matched @ shapes.extrinsic_mean(matched).conj()))
    apart = np.abs(np.angle(turns * turns.sum().conj())) > np.pi / 4
    # Among outlines that lie alike, a misfit is a quarter or a half turn, so the fourth powers still agree.
    if len(apart) < _FEWEST_ALIKE or not apart.any() or max(abs(turns.mean()), abs((turns**4).mean())) < 0.5:
        return []
    message = (
        f"The outlines seem to have been laid alike, but {apart.sum():,} were turned to fit, which can distort the "
        "result. If all lie the same way up, say so under Elliptic Fourier analysis (--set pose=upright)."
    )
    return [Finding(Code.TURNED, message, tuple(outlines.specimens[row].id for row in np.flatnonzero(apart)))]


class ShapeResult:
    """A result whose verdict starts with a warning if a shape looks mirrored, misnumbered or wrongly scaled.

    One such shape can outweigh all the true variation.
    """

    problems: tuple[Problem, ...]
    changes: ShapeChanges

    @property
    def finding(self) -> str:
        raise NotImplementedError

    @property
    def analysis(self) -> str:
        """What was done after the superimposition, as a paper would say it."""
        raise NotImplementedError

    @property
    def methods(self) -> str:
        return write_up(self.changes, self.analysis)

    @property
    def verdict(self) -> str:
        for code in _SERIOUS_FAULTS:
            if names := [name for each in self.problems if each.code == code for name in each.specimens]:
                count = count_of(len(names), "specimen")
                return f"Not to be trusted yet, as {count} may {FAULTS[code]}. {self.finding}"
        if any(each.code == Code.MIXED_UNITS for each in self.problems):
            return f"Not to be trusted yet, as the scales may be in two units. {self.finding}"
        return self.finding
