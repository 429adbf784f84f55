"""Asymmetry of paired and of symmetric structures, and the error of digitising."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.blocks import Share, Table
from morphosort.engine.core.case import Names
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import MorphosortError, Problem, count_of
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.core.settings import Setting
from morphosort.engine.kinds.landmarks.checks.fixes import reflected_specimen
from morphosort.engine.kinds.landmarks.geometry import fourier, shapes
from morphosort.engine.kinds.landmarks.geometry.curves import Scheme
from morphosort.engine.kinds.landmarks.geometry.symmetry import mirror_partners, other_side
from morphosort.engine.kinds.landmarks.statistics.asymmetry import (
    Partition,
    Source,
    matching_symmetry,
    object_symmetry,
    repeated_digitising,
)
from morphosort.engine.kinds.landmarks.statistics.changes import Axis, ShapeChanges
from morphosort.engine.kinds.landmarks.statistics.linear import numbered
from morphosort.engine.kinds.landmarks.statistics.permutation import ALPHA, ANOVA_TITLE
from morphosort.engine.kinds.landmarks.statistics.space import shape_space
from morphosort.engine.kinds.landmarks.studies.aligned import AlignedSample, ShapeResult, align_project
from morphosort.engine.kinds.landmarks.studies.principal import principal_axes
from morphosort.engine.kinds.landmarks.studies.variables import (
    INDIVIDUAL,
    cells_of,
    chosen,
    factor_names,
    factor_values,
    is_individual,
    permutation_test_of,
)
from morphosort.engine.project import edits
from morphosort.engine.project.assets import PHOTO
from morphosort.engine.project.specimens import with_points
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project

NONE = "none"
SIDE = Setting(
    "side",
    "Side",
    "For paired structures, the column that says left or right. By default it is found.",
    "",
    listed=False,
)
WHOSE = Setting(
    INDIVIDUAL, "Individual", "The column that says whose each specimen is. By default, the group.", "", listed=False
)
PAIRS = Setting(
    "pairs",
    "Landmark pairs",
    "For a symmetric structure, its left and right landmarks, as 1-2, 3-4. By default they are found.",
    "",
    listed=False,
)
_FEWEST_INDIVIDUALS = 3
_MOST_MISFIT = 0.15
"""The Procrustes distance between the mean shape and its mirror image beyond which stated pairs must be wrong."""


class DesignError(MorphosortError):
    """The columns or pairs that were given, or found, make no design."""


class Design(StrEnum):
    PAIRED = "paired"
    SYMMETRIC = "symmetric"
    REPEATS = "repeats"


@dataclass(frozen=True, eq=False)
class AsymmetryStudy(ShapeResult):
    design: Design
    partition: Partition
    individuals: tuple[str, ...]
    partners: tuple[tuple[int, int], ...]
    """The paired landmarks of a symmetric structure."""
    columns: tuple[str, str]
    """Those that gave the individuals and the sides, or ''."""
    permutations: int
    changes: ShapeChanges
    problems: tuple[Problem, ...]

    @property
    def sources(self) -> dict[str, Source]:
        parts, is_split = self.partition, self.partition.symmetric_error is not None
        named = {
            "Individual": parts.individuals,
            "Side": parts.directional,
            "Individual × side": parts.fluctuating,
            "Digitising, symmetric": parts.symmetric_error,
            "Digitising, asymmetric" if is_split else "Digitising": parts.error,
        }
        return {name: source for name, source in named.items() if source}

    @property
    def repeatability(self) -> float | None:
        """The intraclass correlation of the asymmetries, or without sides of the shapes."""
        parts = self.partition
        if parts.error is None:
            return None
        error = parts.error.mean_square
        real = max((parts.fluctuating or parts.individuals).mean_square - error, 0) / parts.replicates
        return real / max(real + error, 1e-300)

    @property
    def finding(self) -> str:
        side, chance, repeatability = self.partition.directional, self.partition.fluctuating, self.repeatability or 0
        if side is None or chance is None:
            return f"Digitising error makes up {1 - repeatability:.1%} of the variation in shape."
        directional = (
            "The sides differ consistently" if (side.p or 1) <= ALPHA else "No directional asymmetry was found"
        )
        if chance.p is None:
            fluctuating = "To tell fluctuating asymmetry from error, digitise each specimen twice."
        else:
            exceeds = "exceeds" if chance.p <= ALPHA else "cannot be told from"
            fluctuating = (
                f"Fluctuating asymmetry {exceeds} the digitising error "
                f"(p = {chance.p:.2g}, repeatability {repeatability:.2f})."
            )
        return f"{directional} (p = {side.p:.2g}). {fluctuating}"

    @property
    def analysis(self) -> str:
        design = {
            Design.PAIRED: "Left and right structures were given one handedness, and their variation partitioned by "
            "Procrustes ANOVA (Klingenberg and McIntyre 1998). Individual and side were tested against their "
            "interaction.",
            Design.SYMMETRIC: f"Each shape was superimposed with its mirror image, with {len(self.partners)} pairs of "
            "landmarks relabelled, and its symmetric and asymmetric parts analysed by Procrustes ANOVA (Klingenberg et "
            "al. 2002). Side was tested against its interaction with individual.",
            Design.REPEATS: "Variation was partitioned among individuals and repeated digitisings by Procrustes ANOVA "
            "(Klingenberg and McIntyre 1998).",
        }[self.design]
        tested = "Individuals" if self.design == Design.REPEATS else "The interaction, or fluctuating asymmetry,"
        error = f"{tested} {'were' if self.design == Design.REPEATS else 'was'} tested against the digitising error."
        return (
            f"{design} {error * bool(self.partition.error)} There were {len(self.individuals):,} individuals, each "
            f"weighted equally, and {self.permutations:,} permutations."
        )

    def tables(self) -> list[Table]:
        total = sum(each.squares for each in self.sources.values()) or 1
        rows = [
            (name, s.degrees, s.squares, s.mean_square, Share(s.squares / total), s.f, s.z, s.p)
            for name, s in self.sources.items()
        ]
        tables = [Table(ANOVA_TITLE, ("Effect", "df", "SS", "MS", "R²", "F", "Z", "p"), rows)]
        if (halves := self.partition.asymmetries) is not None:
            scores = (2 * np.linalg.norm(each, axis=1) for each in (halves, halves - halves.mean(axis=0)))
            own = list(zip(self.individuals, *(each.tolist() for each in scores), strict=True))
            tables.append(
                Table("Individuals", ("Individual", "Asymmetry", "Fluctuating asymmetry"), own, own_sheet=True)
            )
        if self.partners:
            tables.append(
                Table(
                    "Pairs",
                    ("Landmark", "Partner"),
                    [[self.changes.points[point] for point in pair] for pair in self.partners],
                )
            )
        return tables


def _column(project: Project, setting: Setting) -> str:
    """Return the column that was chosen, or else the one that has the setting's name, or ''."""
    if wanted := chosen(project, setting):
        return "" if wanted == NONE else wanted
    named = next(iter(Names([*factor_names(project), project.class_column]).like(setting.name)), "")
    return named or next(
        (name for name in factor_names(project) if setting is SIDE and _holds_sides(project, name)), ""
    )


def _is_only_a_group(project: Project) -> bool:
    """Return whether nothing says that the specimens of one group are repeats, and not parts of one individual."""
    is_named = project.group_column.lower() == INDIVIDUAL
    return not (chosen(project, WHOSE) or is_named) and is_individual(project, _column(project, WHOSE))


def _holds_sides(project: Project, name: str) -> bool:
    return {cell.lower() for cell in cells_of(project, name)} - {""} in ({"l", "r"}, {"left", "right"})


def _with_one_handedness(aligned: AlignedSample, side: str, progress: Progress) -> AlignedSample:
    """Reflect the second side if it is the mirror image of the first."""
    sides = np.array(factor_values(aligned, side)[1])
    if len(levels := sorted(set(sides.tolist()) - {""})) != 2:
        raise DesignError(f"The sides need two values, such as L and R, and {side} has {len(levels)}.")
    first, second = (shapes.extrinsic_mean(aligned.shapes[sides == level])[None] for level in levels)
    mirrored, project, store = shapes.mirror_images(second), aligned.project, aligned.usable.sample.store
    if Scheme.of(aligned.usable.settings).harmonics:
        mirrored = fourier.match_starts(np.fft.ifft(np.fft.fft(second).conj()), first[0])
    if shapes.cosines(first, mirrored) <= shapes.cosines(first, second):
        return aligned
    changed = []
    for row in np.flatnonzero(sides == levels[1]):
        specimen = project.by_id[aligned.specimens[row].id]
        bare = replace(specimen, assets={name: asset for name, asset in specimen.assets.items() if name != PHOTO})
        changed.append(with_points(*reflected_specimen(bare, store), store))
    aligned = align_project(edits.substitute(project, changed), store, progress)
    notice = Problem(Code.REFLECTED, f"Side {levels[1]} was reflected for this study, to match side {levels[0]}.")
    return replace(aligned, problems=(*aligned.problems, notice))


def _partners(aligned: AlignedSample) -> Array:
    """Return each landmark's partner in a symmetric structure; empty if it is not one."""
    mean, text = aligned.space.mean, chosen(aligned.project, PAIRS)
    if text == NONE or Scheme.of(aligned.usable.settings).harmonics:
        return np.zeros(0, int)
    if not text:
        return mirror_partners(mean)
    partners = np.arange(shapes.layout_of(mean)[0])
    pairs = [re.fullmatch(r"\s*(\d{1,6})\s*[-–]\s*(\d{1,6})\s*", each) for each in text.split(",")]
    points = [int(number) - 1 for pair in pairs if pair for number in pair.groups()]
    if not all(pairs) or len(set(points)) < len(points) or not set(points) <= set(partners.tolist()):
        raise DesignError(f"Give the pairs as 1-2, 3-4, with each of the {len(partners)} landmarks at most once.")
    partners[points[::2]], partners[points[1::2]] = points[1::2], points[::2]
    if np.linalg.norm(other_side(mean[None], partners) - mean) > _MOST_MISFIT:
        raise DesignError("With these pairs the mean shape is far from symmetric. List every pair off the midline.")
    return partners


def study_asymmetry(project: Project, store: Store, progress: Progress = SILENT) -> AsymmetryStudy:
    """Partition shape among individuals, sides and repeated digitisings, as far as the specimens have those."""
    aligned, test = align_project(project, store, progress.part(0, 0.4)), permutation_test_of(project)
    whose, side = _column(project, WHOSE), _column(project, SIDE)
    if side and not whose:
        raise DesignError(
            "To pair the sides, say whose each specimen is: set the group, or choose the individual's column."
        )
    aligned = _with_one_handedness(aligned, side, progress.part(0.4, 0.8)) if side else aligned
    names, sides, problems = np.array([each.name for each in aligned.specimens]), np.zeros(0), list(aligned.problems)
    owners, kept = names, np.ones(len(names), bool)
    if whose:
        whose, values, notices = factor_values(aligned, whose)
        owners, problems = np.array(values), problems + notices
        kept = owners != ""
    if side:
        side, values, notices = factor_values(aligned, side)
        sides, problems = np.array(values), problems + notices
        kept &= sides != ""
        both = set.intersection(*(set(owners[kept & (sides == level)]) for level in set(values) - {""}))
        if (single := kept & ~np.isin(owners, list(both))).any():
            message = f"Left out: {count_of(int(single.sum()), 'specimen')} whose other side is missing."
            problems.append(Problem(Code.UNLABELLED, message, tuple(names[single].tolist())))
        kept &= ~single
    individuals = numbered(owners[kept]) if whose else np.arange(len(names))
    if len(set(individuals)) < _FEWEST_INDIVIDUALS:
        raise DesignError(
            f"Asymmetry needs at least {_FEWEST_INDIVIDUALS} individuals{' with both sides' * bool(side)}."
        )
    if not side and len(set(individuals)) < len(individuals) and _is_only_a_group(project):
        raise DesignError(
            "Some specimens share a group. If those are one structure that was digitised again, choose “individual” "
            "(--set individual=group). If they are different ones, such as leaves of one plant, choose “None”."
        )
    aligned, partners = aligned.subset(np.flatnonzero(kept)), np.zeros(0, int)
    if side:
        design, ends = Design.PAIRED, np.unique(sides[kept]).tolist()
        partition = matching_symmetry(aligned.space.scores, individuals, numbered(sides[kept]), test)
    elif (partners := _partners(aligned)).size:
        design, ends = Design.SYMMETRIC, ["Mean shape", "Its mirror image"]
        aligned = replace(aligned, space=shape_space(np.vstack([aligned.shapes, other_side(aligned.shapes, partners)])))
        original, reflected = np.split(aligned.space.scores, 2)
        partition = object_symmetry(original, reflected, individuals, test)
    elif len(set(individuals)) < len(individuals):
        design, ends, partition = Design.REPEATS, [], repeated_digitising(aligned.space.scores, individuals, test)
    else:
        raise DesignError(
            "These shapes have no sides and no repeats. Add a column “side” for paired structures, name the pairs of "
            "landmarks of a symmetric one, or give repeated digitisings of a specimen one individual."
        )
    if partition.asymmetries is None:
        axes = principal_axes(aligned)
    else:
        step = -partition.asymmetries.mean(axis=0) @ aligned.space.axes
        note = "The two sides' means, over their average in grey."
        axes = [Axis("directional asymmetry", step, (ends[0], ends[1]), note)]
    return AsymmetryStudy(
        design,
        partition,
        tuple((np.unique(owners[kept]) if whose else names).tolist()),
        tuple((point, partner) for point, partner in enumerate(partners.tolist()) if point < partner),
        (whose, side),
        test.count,
        aligned.changes(axes),
        tuple(problems),
    )
