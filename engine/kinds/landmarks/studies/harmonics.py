"""Elliptic Fourier analysis: how many harmonics the outlines need, and their coefficients."""

from dataclasses import dataclass

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.blocks import Share, Table
from morphosort.engine.core.problems import MorphosortError, Problem, count_of
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.features.sample import Sample
from morphosort.engine.kinds.landmarks.geometry import fourier
from morphosort.engine.kinds.landmarks.outlines import COEFFICIENTS
from morphosort.engine.kinds.landmarks.statistics.changes import ShapeChanges
from morphosort.engine.kinds.landmarks.studies.aligned import ShapeResult, SpecimenRows, align_project
from morphosort.engine.kinds.landmarks.studies.principal import UNCLASSED, principal_axes
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project


@dataclass(frozen=True, eq=False)
class HarmonicsStudy(ShapeResult):
    roster: SpecimenRows
    coefficients: Array
    """(n, harmonics, 4) a, b, c and d, of outlines that are aligned and have a root mean square radius of 1."""
    power: Array
    deviations: Array
    """For 1, 2… harmonics: the cumulative power, and the mean error as a share of the outline's length."""
    example: Array
    """All the coefficients of an outline of median complexity."""
    changes: ShapeChanges
    problems: tuple[Problem, ...]

    @property
    def finding(self) -> str:
        count = self.changes.scheme.harmonics
        return (
            f"With {count_of(count, 'harmonic')}, the outlines keep {self.power[count - 1]:.1%} of their power beyond "
            f"the first, and are followed to within {self.deviations[count - 1]:.2%} of their length on average."
        )

    @property
    def analysis(self) -> str:
        return (
            f"{self.finding} The coefficients are those of the {len(self.coefficients):,} superimposed outlines, "
            "scaled to a root mean square radius of 1."
        )

    def tables(self) -> list[Table]:
        rows = zip(range(1, len(self.power) + 1), map(Share, self.power), map(Share, self.deviations), strict=True)
        names = [f"{'ABCD'[part]}{harmonic + 1}" for harmonic, part in np.ndindex(self.coefficients.shape[1:])]
        return [
            Table("Harmonics", ("Harmonics", "Power beyond the first", "Mean deviation"), list(rows)),
            self.roster.table(names, self.coefficients.reshape(len(self.coefficients), -1)),
        ]


def study_harmonics(project: Project, store: Store, progress: Progress = SILENT) -> HarmonicsStudy:
    if not any(each.points.closed for each in project.included):
        raise MorphosortError("Elliptic Fourier analysis needs closed outlines, and these are landmarks.")
    aligned = align_project(project, store, progress)
    traced = Sample(tuple(project.by_id[each.id] for each in aligned.specimens), store).described(COEFFICIENTS, {})
    full, lengths = fourier.outline_points(traced, fourier.OUTLINE_POINTS), 2 * np.abs(traced[:, [1, -1]]).sum(axis=1)
    # Harmonics × outlines: how far each rebuilt outline lies from the full one, as a share of its length.
    deviations = np.array(
        [
            np.linalg.norm(fourier.outline_points(traced, count) - full, axis=2).mean(axis=1) / lengths
            for count in range(1, fourier.MOST_HARMONICS + 1)
        ]
    )
    changes = aligned.changes(principal_axes(aligned), [each.label or UNCLASSED for each in aligned.specimens])
    return HarmonicsStudy(
        aligned.roster(),
        fourier.ellipse_coefficients(aligned.shapes * fourier.OUTLINE_POINTS**0.5, changes.scheme.harmonics),
        fourier.cumulative_power(traced),
        deviations.mean(axis=1),
        traced[np.argsort(deviations.mean(axis=0))[len(traced) // 2]],
        changes,
        aligned.problems,
    )
