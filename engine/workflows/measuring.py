"""One table of all the measurements that a kind registers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.blocks import Cell, Share, Table
from morphosort.engine.core.problems import Finding, MorphosortError, Problem, count_of
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.features.sample import Sample
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Specimen, Tray
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.registry.parts import Caution, Measurement, Quantity, Study
from morphosort.engine.segment.layout import Place, places
from morphosort.engine.workflows.outlined import CUT_OFF
from morphosort.engine.workflows.scale import stated_scale
from morphosort.engine.workflows.trays import layout_of
from morphosort.engine.workflows.usable import sound

MILLIMETRES = "mm"
_POWERS = {1: "", 2: "²", 3: "³"}
_NO_SCALE = Caution(
    "no-scale",
    "no scale",
    "Its scale is not known, so its sizes stand in columns of their own. Set the scale to have them in millimetres.",
)
_STATED = Caution(
    "stated-scale",
    "",
    "Its file states a resolution, which is not used unless you accept it, as it may be a mere print size. "
    "If it comes from a scanner, accept it under Scale (--stated-scale).",
)


@dataclass(frozen=True, eq=False)
class Column:
    quantity: Quantity
    unit: str
    values: Array
    """One for each specimen; NaN where there is none."""

    def headed(self, text: str) -> str:
        return f"{text} ({self.unit})" if self.unit else text

    @property
    def title(self) -> str:
        return self.headed(self.quantity.title)

    def cell(self, value: float) -> Cell:
        return None if np.isnan(value) else Share(value) if self.quantity.share else float(value)


@dataclass(frozen=True, eq=False)
class Measurements:
    """Each tuple has one entry for each specimen."""

    ids: tuple[str, ...]
    names: tuple[str, ...]
    classes: tuple[str, ...]
    groups: tuple[str, ...]
    notes: tuple[str, ...]
    extras: dict[str, tuple[str, ...]]
    """The other columns of the specimens' sheet."""
    columns: tuple[Column, ...]
    positions: tuple[Column, ...]
    """Where on its tray each was."""
    problems: tuple[Problem, ...]

    @property
    def units(self) -> dict[str, str]:
        return {column.quantity.name: column.unit for column in (*self.columns, *self.positions)}

    @property
    def rows(self) -> list[dict[str, object]]:
        """For each specimen its name, class, group, note and sheet columns, and its measurements by their names."""
        numbers = (*self.columns, *self.positions)
        return [
            {"name": name, "class": self.classes[row] or None, "group": self.groups[row] or None}
            | {each.quantity.name: each.cell(each.values[row]) for each in numbers}
            | {"note": self.notes[row], "columns": {title: texts[row] for title, texts in self.extras.items()}}
            for row, name in enumerate(self.names)
        ]

    @property
    def verdict(self) -> str:
        measured = int(np.isfinite([column.values for column in self.columns]).any(axis=0).sum())
        count = count_of(len(self.ids), "specimen")
        count = count if measured == len(self.ids) else f"{measured:,} of {count}"
        units = list(dict.fromkeys(column.unit.rstrip("²³") for column in self.columns if column.unit))
        if not units or not measured:
            return f"{count} measured."
        return f"{count} measured, in {' or '.join(units)}" + (
            "." if MILLIMETRES in units else ": the scale is not set."
        )

    def table(self, rows: Sequence[int] | None = None, *, for_programs: bool = False) -> Table:
        """Of all the specimens, or of some. `for_programs` heads the columns with names that never change."""
        numbers = (*self.columns, *self.positions)
        texts = {"Name": self.names, "Class": self.classes}
        if for_programs or any(self.groups):
            texts["Group"] = self.groups
        titles = [*texts, *(column.title for column in numbers), "Note"]
        if for_programs:
            titles = [*map(str.lower, texts), *(each.headed(each.quantity.name) for each in numbers), "note"]
        taken = {title.casefold() for title in titles}
        titles += [f"{title} (sheet)" if title.casefold() in taken else title for title in self.extras]
        cells: list[list[Cell]] = [
            [
                *(each[row] for each in texts.values()),
                *(each.cell(each.values[row]) for each in numbers),
                *(each[row] for each in (self.notes, *self.extras.values())),
            ]
            for row in (range(len(self.ids)) if rows is None else rows)
        ]
        return Table("Measurements", titles, cells, own_sheet=True)

    def by_class(self, classes: Sequence[str] | None = None, rows: Sequence[int] | None = None) -> Table:
        """`classes` stands in for the specimens' own, with one entry for each."""
        chosen = np.arange(len(self.ids)) if rows is None else np.array(rows, int)
        names = np.array(classes or self.classes, dtype=object)[chosen]
        cells: list[list[Cell]] = []
        for column in self.columns:
            for name in sorted(set(names), key=lambda name: (not name, name)):
                values = column.values[chosen][names == name]
                if len(values := values[np.isfinite(values)]):
                    spread = values.std(ddof=1) if len(values) > 1 else np.nan
                    figures = map(column.cell, (values.mean(), spread, *np.quantile(values, (0, 0.5, 1))))
                    cells.append([column.title, name, len(values), *figures])
        titles = ["Measurement", "Class", "Count", "Mean", "Standard deviation", "Least", "Median", "Most"]
        return Table("Measurements by class", titles, cells)

    def tables(self) -> list[Table]:
        return [self.table(), self.by_class()]


def measure(project: Project, store: Store, progress: Progress = SILENT) -> Measurements:
    """Every included specimen has a row, even if it cannot be measured."""
    kind, specimens = kind_named(project.kind), project.included
    if not specimens:
        raise MorphosortError("There is no specimen to measure.")
    measurements = [*kind.measurements, *([kind.distances(project.template)] if kind.distances else [])]
    sample, findings = sound(specimens, store)
    refusals = sample.prepare([(each.describer, {}) for each in measurements], progress)
    refused = {each for finding in refusals for each in finding.ids}
    sample = Sample(tuple(specimen for specimen in sample.specimens if specimen.id not in refused), store)
    measured = {specimen.id for specimen in sample.specimens}
    taken = np.array([specimen.id in measured for specimen in specimens])
    scaled = np.array([specimen.main.millimetres is not None for specimen in specimens])
    raw_unit = "voxels" if len(kind.axes) == 3 else "pixels"
    cautions = {CUT_OFF: np.array([specimen.cut_off for specimen in specimens]), _NO_SCALE: ~scaled & scaled.any()}
    columns: list[Column] = []
    for measurement in measurements:
        values = _values(measurement, sample, taken)
        for quantity, own in zip(measurement.quantities, values, strict=False):
            columns += _columns(quantity, own, scaled, raw_unit)
        for caution, flags in zip(measurement.cautions, values[len(measurement.quantities) :], strict=True):
            cautions[caution] = cautions.get(caution, False) | (flags == 1)
    cautions[_STATED] = ~scaled & [bool(stated_scale(specimen)) for specimen in specimens]
    ids = np.array([specimen.id for specimen in specimens], dtype=object)
    findings += [Finding(each.code, each.message, tuple(ids[flags])) for each, flags in cautions.items() if flags.any()]
    notes = (
        ", ".join(each.note for each, flags in cautions.items() if flags[row] and each.note)
        if taken[row]
        else "cannot be measured"
        for row in range(len(specimens))
    )
    titles = dict.fromkeys(title for specimen in specimens for title in specimen.columns)
    return Measurements(
        tuple(ids),
        tuple(specimen.name for specimen in specimens),
        tuple(specimen.label for specimen in specimens),
        tuple(specimen.group for specimen in specimens),
        tuple(notes),
        {title: tuple(specimen.columns.get(title, "") for specimen in specimens) for title in titles},
        tuple(columns),
        _positions(project, specimens, store, raw_unit),
        project.problems([*findings, *refusals]),
    )


def _values(measurement: Measurement, sample: Sample, taken: Array) -> Array:
    """Its quantities and cautions × all the specimens, of which those `taken` are the sample."""
    values = np.full((len(taken), len(measurement.quantities) + len(measurement.cautions)), np.nan)
    if taken.any():
        values[taken] = sample.described(measurement.describer, {})
    return values.T


def _columns(quantity: Quantity, values: Array, scaled: Array, raw_unit: str) -> Iterator[Column]:
    """Millimetres and pixels never share a column. A colour that no specimen has gets none."""
    if not quantity.power:
        yield from [Column(quantity, "", values)] if np.isfinite(values).any() else []
        return
    if scaled.any():
        yield Column(quantity, MILLIMETRES + _POWERS[quantity.power], np.where(scaled, values, np.nan))
        quantity = replace(quantity, name=f"{quantity.name}_unscaled")
    if not scaled.all():
        yield Column(quantity, raw_unit + _POWERS[quantity.power], np.where(scaled, np.nan, values))


def _positions(project: Project, specimens: Sequence[Specimen], store: Store, unit: str) -> tuple[Column, ...]:
    points = {
        (tray.picture.id, place.number): place.point
        for tray in project.trays
        if tray.layout in store
        for place in store.cache.get(("places", tray.layout, tray.picture.shape), partial(_places, tray, store))
    }
    if not points:
        return ()
    nowhere = (np.nan,) * len(next(iter(points.values())))
    along = np.transpose([points.get((specimen.tray, specimen.place), nowhere) for specimen in specimens])
    return tuple(Column(Quantity(name, name), unit, values) for name, values in zip("xyz", along, strict=False))


def _places(tray: Tray, store: Store) -> list[Place]:
    return places(layout_of(tray, store))


def with_distances(project: Project, text: str) -> Project:
    """The project, measuring between the pairs of landmarks in a text such as “1-2, 3-12”."""
    count = max((specimen.shape[0] for specimen in project.specimens), default=0)
    pairs = []
    for part in re.sub(r"\s*[-–]\s*", "-", re.sub("[,;]", " ", text)).split():
        if kind_named(project.kind).distances is None:
            raise MorphosortError("Only landmarks have distances between points.")
        ends = [int(each) - 1 for each in part.split("-")] if re.fullmatch("[0-9]{1,6}-[0-9]{1,6}", part) else [0, 0]
        if ends[0] == ends[1] or not 0 <= min(ends) <= max(ends) < count:
            raise MorphosortError(
                f"“{part}” is not a pair of landmarks. Give two numbers from 1 to {count}, as in 1-2."
            )
        pairs.append((ends[0], ends[1]))
    return replace(project, template=replace(project.template, distances=tuple(dict.fromkeys(pairs))))


MEASUREMENTS = Study("measure", "Measure", "Size, shape and colour of each specimen", measure, Measurements)
