"""What shape can be tested against: size, class, individual and the sheet's columns."""

import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.case import Names, commonest_spellings
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import MorphosortError, Problem, count_of
from morphosort.engine.core.settings import YES_NO, Setting
from morphosort.engine.io.tables.text import number
from morphosort.engine.kinds.landmarks.geometry import shapes
from morphosort.engine.kinds.landmarks.statistics.changes import Axis, axis_along
from morphosort.engine.kinds.landmarks.statistics.linear import LinearModel
from morphosort.engine.kinds.landmarks.statistics.permutation import PermutationTest
from morphosort.engine.kinds.landmarks.studies.aligned import AlignedSample
from morphosort.engine.project.types import Project
from morphosort.engine.workflows.inputs.mixed_units import mixed_units
from morphosort.engine.workflows.inputs.usable import groups_of

SIZE, CLASS, INDIVIDUAL, NAMED_SIDE = "size", "class", "individual", "side"
PERMUTATIONS = Setting(
    "permutations",
    "Permutations",
    "How many permutations a test of shape makes.",
    999,
    minimum=99,
    maximum=999_999,
    listed=False,
)
BY = Setting("by", "Factor", "Whose levels are compared: class, or a column of the sheet.", CLASS, listed=False)
CORRECT_SIZE = Setting(
    "correct_size",
    "Correct for size",
    "Take out the change of shape with size, by one slope within all classes.",
    "no",
    choices=YES_NO,
    listed=False,
)
SIZE_CORRECTION = (
    "Shapes were corrected for size, as residuals from their regression on log centroid size, pooled within classes."
)
_NO_VALUE = ("", "na", "n/a", "nan", "?")
_SIDE_IN_NAME = re.compile(r"(?i)(?<![^\W_])(l|r|left|right)[\W_]*\d?\)?$")
"""A word of its own at the end, or before the number of a repeat: bee7_L, bee7-right 2."""
_FEWEST_SIZES = 3
_NO_SPREAD = 1e-3
"""Sizes or centres that vary by less than this share are taken to be all the same."""


def chosen(project: Project, setting: Setting) -> str:
    return str(project.recipe.settings.get(setting.name, setting.default))


def permutation_test_of(project: Project) -> PermutationTest:
    return PermutationTest(int(chosen(project, PERMUTATIONS)), project.recipe.seed)


def factor_names(project: Project) -> list[str]:
    """Return "class", the names of the sheet's columns, and "side" and "individual" if the specimens have those."""
    columns = dict.fromkeys(name for each in project.included for name in each.columns)
    has_column = NAMED_SIDE in map(str.lower, (*columns, project.class_column))
    sides = Counter([] if has_column else (_side_in(each.name) for each in project.included))
    side = [NAMED_SIDE] * (min(sides["L"], sides["R"]) > sides[""])
    return list(dict.fromkeys([CLASS, *columns, *side, *[INDIVIDUAL] * any(groups_of(project.included))]))


def _side_in(name: str) -> str:
    return found[1][0].upper() if (found := _SIDE_IN_NAME.search(name)) else ""


def cells_of(project: Project, name: str) -> list[str]:
    if name == CLASS:
        return [each.label for each in project.included]
    if is_individual(project, name):
        return groups_of(project.included)
    if name == NAMED_SIDE and not any(name in each.columns for each in project.included):
        return [_side_in(each.name) for each in project.included]
    return [each.columns.get(name, "").strip() for each in project.included]


def is_individual(project: Project, name: str) -> bool:
    """Return whether a variable is the specimens' group, and not a column."""
    is_group = name in (INDIVIDUAL, "group", project.group_column)
    return is_group and not any(name in each.columns for each in project.included)


def usable_variables(project: Project) -> list[str]:
    """Return those of the `factor_names` that vary, and are numbers or have levels that some specimens share."""

    def is_usable(name: str) -> bool:
        values = [cell for cell in cells_of(project, name) if cell.lower() not in _NO_VALUE]
        return 1 < len(set(values)) < len(values) + _are_numbers(values)

    return list(filter(is_usable, factor_names(project)))


def usable_factors(project: Project) -> list[str]:
    return [
        name
        for name in usable_variables(project)
        if name != INDIVIDUAL and not _is_covariate(name, cells_of(project, name))
    ]


def _are_numbers(values: list[str]) -> bool:
    return all(np.isfinite(number(each)) for each in set(values))


def _is_covariate(name: str, cells: list[str]) -> bool:
    """Return whether these are measurements: numbers with fractions, or whole ones that few specimens share."""
    values = [cell for cell in cells if cell.lower() not in _NO_VALUE]
    if name in (CLASS, INDIVIDUAL) or not _are_numbers(values):
        return False
    counts = Counter(map(number, values))
    return any(value % 1 for value in counts) or 2 * list(counts.values()).count(1) > len(values)


def factor_values(aligned: AlignedSample, wanted: str) -> tuple[str, list[str], list[Problem]]:
    """Return the factor's own spelling, each specimen's level ('' for none), and who is left out."""
    project = aligned.project
    offered = factor_names(project)
    known = [
        *offered,
        *filter(None, (project.class_column, project.group_column)),
        *["group"] * (INDIVIDUAL in offered),
    ]
    name = wanted if wanted in known else next(iter(Names(known).like(wanted)), None)
    if name is None:
        raise MorphosortError(f"There is no column “{wanted}”. Choose from: {', '.join(offered)}.")
    if name in (CLASS, project.class_column):
        values, problems = aligned.given_labels()
        lacking = tuple(each.name for each in aligned.specimens if not each.label)
    else:
        cells = cells_of(replace(project, specimens=aligned.specimens), name)
        usual = commonest_spellings(cells)
        values, problems = ["" if cell.lower() in _NO_VALUE else usual[cell] for cell in cells], []
        lacking = tuple(each.name for each, value in zip(aligned.specimens, values, strict=True) if not value)
        if merged := sorted({f"“{a}” as “{b}”" for a, b in zip(cells, values, strict=True) if b and a != b}):
            problems.append(Problem(Code.MERGED_VALUES, f"Capitals are ignored, which counts {', '.join(merged)}."))
    if lacking:
        message = f"Left out: {count_of(len(lacking), 'specimen')} whose {name} is not given."
        problems.append(Problem(Code.UNLABELLED, message, lacking))
    return name, values, problems


def variable(aligned: AlignedSample, wanted: str) -> tuple[str, Array, list[Problem]]:
    """Return a variable's name, its values, and notices. A covariate has floats and NaN, and a factor text and ''.

    `factor(name)` and `number(name)` say which a column of numbers is.
    """
    if wanted.lower() == SIZE:
        sizes, logs = sizes_of(aligned), np.full(len(aligned.specimens), np.nan)
        logs[sizes.rows] = np.log(sizes.values)
        return SIZE, logs, list(sizes.problems)
    stated = re.fullmatch(r"(factor|number)\((.+)\)", wanted)
    name, values, problems = factor_values(aligned, stated[2].strip("` ") if stated else wanted)
    are_numbers = _are_numbers([*filter(None, values)])
    is_named = name in (CLASS, INDIVIDUAL, aligned.project.class_column) or is_individual(aligned.project, name)
    is_covariate = stated[1] == "number" if stated else not is_named and _is_covariate(name, values)
    if is_covariate and not are_numbers:
        raise MorphosortError(f"The column {name} holds text, so it cannot be used as a number.")
    if are_numbers and not (stated or is_named) and len(set(values) - {""}) > 2:
        taken, other = ("a number", "factor") if is_covariate else ("a factor", "number")
        problems.append(Problem(Code.NUMBERS_AS, f"{name} is taken as {taken}. Otherwise write {other}({name})."))
    own = f"{name} (sheet)" if name == SIZE else name
    return own, np.array([number(each) if each else np.nan for each in values] if is_covariate else values), problems


@dataclass(frozen=True, eq=False)
class Sizes:
    rows: Array
    """The specimens whose sizes can be compared."""
    values: Array
    unit: str
    problems: tuple[Problem, ...]

    def axis(self, aligned: AlignedSample) -> Axis:
        return axis_along(
            "size", np.log(self.values), aligned.space.scores[self.rows], aligned.space, ("Small", "Large")
        )


def sizes_of(aligned: AlignedSample) -> Sizes:
    """Return the centroid sizes that can be compared, and refuse those that cannot be the real ones."""
    sizes, unit = aligned.centroid_sizes()
    rows = np.flatnonzero(~np.isnan(sizes))
    unscaled = [aligned.specimens[row] for row in np.flatnonzero(np.isnan(sizes))]
    problems = list(aligned.project.problems(mixed_units(aligned.specimens, aligned.usable.sample.store)))
    if not any(each.main.step for each in aligned.specimens):
        message = "No scale is known. Sizes can be compared only if all were digitised at one magnification."
        problems.append(Problem(Code.NO_SCALE, message))
    elif unscaled:
        lack = "a scale in a known unit" if any(each.main.step for each in unscaled) else "a scale"
        message = f"Left out: {count_of(len(unscaled), 'specimen')} without {lack}."
        problems.append(Problem(Code.NO_SCALE, message, tuple(each.name for each in unscaled)))
    if len(rows) < _FEWEST_SIZES:
        raise MorphosortError(
            " ".join([f"Shape against size needs {_FEWEST_SIZES} sizes.", *(p.message for p in problems)])
        )
    if np.log(sizes[rows]).std() < _NO_SPREAD:
        raise MorphosortError("All the shapes have one size, as after a Procrustes fit. Import the raw coordinates.")
    centres = aligned.points.mean(axis=1, keepdims=True)
    if centres.std(axis=0).max() < _NO_SPREAD * np.linalg.norm(aligned.points - centres, axis=(1, 2)).mean():
        message = "All the shapes have one centre, as after a Procrustes fit, so their sizes may not be the real ones."
        problems.append(Problem(Code.ALREADY_ALIGNED, message))
    return Sizes(rows, sizes[rows], unit, tuple(problems))


def corrected_for_size(aligned: AlignedSample, sizes: Sizes) -> Array:
    """Return the preshapes that the specimens with `sizes` would have at the mean size, by one slope within classes."""
    logs, classes = np.log(sizes.values), np.array(aligned.given_labels()[0])[sizes.rows]
    model = LinearModel(aligned.space.scores[sizes.rows], {CLASS: classes}, [], sizes.rows)
    change = np.outer(logs - logs.mean(), model.slope(logs, [(CLASS,)])) @ aligned.space.axes
    return shapes.preshapes(shapes.as_points(aligned.shapes[sizes.rows] - change))


def with_size_correction(aligned: AlignedSample) -> tuple[AlignedSample, bool]:
    """Return the sample, corrected for size if the project asks for that, and whether it does."""
    if chosen(aligned.project, CORRECT_SIZE) != "yes":
        return aligned, False
    sizes = sizes_of(aligned)
    corrected = aligned.subset(sizes.rows).with_shapes(corrected_for_size(aligned, sizes))
    return replace(corrected, problems=(*aligned.problems, *sizes.problems)), True
