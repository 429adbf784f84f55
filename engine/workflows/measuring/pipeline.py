"""Measuring a project's specimens with all that their kind registers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Finding, MorphosortError
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.core.settings import Settings
from morphosort.engine.core.units import UNKNOWN, UNKNOWN_IN_WORDS
from morphosort.engine.features.sample import Sample
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Specimen, Tray
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.registry.parts import CUT_OFF, Caution, Measurement, Quantity
from morphosort.engine.segment.layout import Place, places
from morphosort.engine.workflows.inputs.mixed_units import mixed_units
from morphosort.engine.workflows.inputs.scale import stated_scale
from morphosort.engine.workflows.inputs.usable import with_content
from morphosort.engine.workflows.measuring.outlines import outline_settings
from morphosort.engine.workflows.measuring.table import MILLIMETRES, Column, Measurements
from morphosort.engine.workflows.trays import layout_of

_POWERS = {1: "", 2: "²", 3: "³"}
_UNCONFIRMED = Caution(Code.UNCONFIRMED, "unconfirmed landmarks", "")
"""Only for the rows: `with_content` gives the message."""
_DOUBTFUL = Caution(Code.DOUBTFUL_OUTLINE, "doubtful outline", "")
_NO_SCALE = Caution(
    Code.NO_SCALE,
    "no scale",
    "With no scale, sizes stand in columns of their own. Set the scale to have them in millimetres.",
)
_NO_UNIT = Caution(
    Code.UNKNOWN_UNIT,
    "",
    "The file gives a scale, but not its unit. To have sizes in millimetres, name the unit under Scale (--unit).",
)
_STATED = Caution(
    Code.STATED_SCALE,
    "",
    "The file states a resolution, which may be a mere print size. If a scanner made it, accept it under Scale "
    "(--stated-scale).",
)


def measure(project: Project, store: Store, progress: Progress = SILENT, fixed: Settings | None = None) -> Measurements:
    """Return a row for every included specimen, even if it cannot be measured. See `outline_settings` for `fixed`."""
    kind, specimens = kind_named(project.kind), project.included
    if not specimens:
        raise MorphosortError("There is no specimen to measure.")
    measurements = [
        *kind.measuring.measurements,
        *([kind.measuring.distances(project.template)] if kind.measuring.distances else []),
    ]
    sample, findings = with_content(specimens, store)
    settings = outline_settings(project, fixed)
    refusals = sample.prepare([(each.describer, settings) for each in measurements], progress)
    sample = sample.without(each for finding in refusals for each in finding.ids)
    measured = {specimen.id for specimen in sample.specimens}
    taken = np.array([specimen.id in measured for specimen in specimens])
    scaled = np.array([specimen.main.step is not None for specimen in specimens])
    unnamed = np.array([specimen.main.unit == UNKNOWN for specimen in specimens])
    raw_unit = f"{kind.element}s"
    cautions = {CUT_OFF: np.array([specimen.cut_off for specimen in specimens]), _NO_SCALE: ~scaled & scaled.any()}
    cautions[_NO_UNIT] = unnamed
    findings += mixed_units(specimens, store)
    units = [(MILLIMETRES, "", scaled & ~unnamed), (UNKNOWN_IN_WORDS, "_unknown_unit", unnamed)]
    units = [each for each in (*units, (raw_unit, "_unscaled", ~scaled)) if each[2].any()]
    columns: list[Column] = []
    for measurement in measurements:
        values = _values(measurement, sample, settings, taken)
        for quantity, own in zip(measurement.quantities, values, strict=False):
            columns += _columns(quantity, own, units)
        for caution, flags in zip(measurement.cautions, values[len(measurement.quantities) :], strict=True):
            cautions[caution] = cautions.get(caution, False) | (flags == 1)
    cautions[_STATED] = ~scaled & [bool(stated_scale(specimen)) for specimen in specimens]
    ids = np.array([specimen.id for specimen in specimens], dtype=object)
    findings += [Finding(each.code, each.message, tuple(ids[flags])) for each, flags in cautions.items() if flags.any()]
    cautions[_UNCONFIRMED] = np.array([each.main.provisional for each in specimens])
    cautions[_DOUBTFUL] = np.array([each.doubtful for each in specimens])
    notes = (
        ", ".join(each.note for each, flags in cautions.items() if flags[row] and each.note)
        if taken[row]
        else "cannot be measured"
        for row in range(len(specimens))
    )
    titles = dict.fromkeys(title for specimen in specimens for title in specimen.exported_columns)
    return Measurements(
        tuple(ids),
        tuple(specimen.name for specimen in specimens),
        tuple(specimen.label for specimen in specimens),
        tuple(specimen.group for specimen in specimens),
        tuple(notes),
        {title: tuple(specimen.exported_columns.get(title, "") for specimen in specimens) for title in titles},
        tuple(columns),
        (*_positions(project, specimens, store, raw_unit), *_times(specimens)),
        project.problems([*findings, *refusals]),
        cautions[CUT_OFF],
    )


def _values(measurement: Measurement, sample: Sample, settings: Settings, taken: Array) -> Array:
    """Return (quantities + cautions, specimens), with NaN for the specimens that are not `taken`."""
    values = np.full((len(taken), len(measurement.quantities) + len(measurement.cautions)), np.nan)
    if taken.any():
        values[taken] = sample.described(measurement.describer, settings)
    return values.T


def _columns(quantity: Quantity, values: Array, units: Sequence[tuple[str, str, Array]]) -> Iterator[Column]:
    """Yield a column for each (unit, suffix, rows). A ratio or colour that no specimen has gets none."""
    if not quantity.power:
        yield from [Column(quantity, "", values)] if np.isfinite(values).any() else []
        return
    for place, (unit, suffix, rows) in enumerate(units):
        named = replace(quantity, name=quantity.name + suffix) if place else quantity
        yield Column(named, unit + _POWERS[quantity.power], np.where(rows, values, np.nan))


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


def _times(specimens: Sequence[Specimen]) -> Iterator[Column]:
    """Yield when each frame of a sequence was taken, if all that state it do so in one unit."""
    if len(units := {each.time[1] for each in specimens if each.time}) == 1:
        times = np.array([each.time[0] if each.time else np.nan for each in specimens])
        yield Column(Quantity("time", "Time"), units.pop(), times)


def _places(tray: Tray, store: Store) -> list[Place]:
    return places(layout_of(tray, store))


def has_distances(project: Project) -> bool:
    """Return whether the specimens are landmarks. The points of traced outlines do not correspond."""
    is_landmarks = kind_named(project.kind).measuring.distances is not None
    return is_landmarks and not any(each.points.closed for each in project.specimens[:1])


def with_distances(project: Project, text: str) -> Project:
    """Return the project set to measure between the pairs of landmarks in a text such as “1-2, 3-12”."""
    count = max((specimen.shape[0] for specimen in project.specimens), default=0)
    pairs = []
    for part in re.sub(r"\s*[-–]\s*", "-", re.sub("[,;]", " ", text)).split():
        if not has_distances(project):
            raise MorphosortError("Only landmarks have distances between points.")
        ends = [int(each) - 1 for each in part.split("-")] if re.fullmatch("[0-9]{1,6}-[0-9]{1,6}", part) else [0, 0]
        if ends[0] == ends[1] or not 0 <= min(ends) <= max(ends) < count:
            raise MorphosortError(f"“{part}” is not two landmarks. Give numbers from 1 to {count}, as in 1-2.")
        pairs.append((ends[0], ends[1]))
    return replace(project, template=replace(project.template, distances=tuple(dict.fromkeys(pairs))))
