"""Finding and mending scales that were entered in different units within one set."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Finding, count_of
from morphosort.engine.project import edits
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Specimen
from morphosort.engine.registry.parts import Fix

_LEAST_GAP = 4
"""The least ratio between the scales of two clusters. Zooming leaves smaller gaps."""
_LEAST_RATIO = 5
"""The least ratio between their sizes. Another magnification, rightly calibrated, leaves the sizes alone."""
_FACTORS = np.array([10, 25.4, 100, 1e3, 1e4, 25400, 1e6, 1e7])
"""The ratios between the usual units."""


@dataclass(frozen=True)
class _Cluster:
    specimens: list[Specimen]
    factor: float
    """How many times too large it is, if the largest cluster is right."""


def _clusters(specimens: Sequence[Specimen], store: Store) -> list[_Cluster]:
    """Return the clusters whose scales and sizes both stand apart from those of the largest."""
    scaled = [each for each in specimens if each.main.step and each.data in store and not each.main.flat]
    scaled.sort(key=lambda each: each.main.step or 0)
    steps = np.log([each.main.step or 1 for each in scaled])
    clusters = np.split(np.arange(len(scaled)), np.flatnonzero(np.diff(steps) > math.log(_LEAST_GAP)) + 1)
    if len(clusters) == 1:
        return []
    sizes = np.log([each.main.extent(partial(store.get, each.data)) or np.nan for each in scaled])
    usual, found = max(clusters, key=len), []
    for rows in clusters:
        size, step = (_median(values[rows]) - _median(values[usual]) for values in (sizes, steps))
        if abs(size) > math.log(_LEAST_RATIO) and size * step > 0:
            factor = _FACTORS[np.abs(np.log(_FACTORS) - abs(size)).argmin()] ** np.sign(size)
            found.append(_Cluster([scaled[row] for row in rows], float(factor)))
    return found


def _median(values: Array) -> float:
    known = values[np.isfinite(values)]
    return float(np.median(known)) if len(known) else math.nan


def mixed_units(specimens: Sequence[Specimen], store: Store) -> list[Finding]:
    """Return a finding for each cluster of scales that seems to be in another unit than most."""
    return [
        Finding(
            Code.MIXED_UNITS,
            f"{count_of(len(each.specimens), 'specimen')} with a scale that gives sizes about "
            f"{max(each.factor, 1 / each.factor):g} times {'larger' if each.factor > 1 else 'smaller'} than the rest. "
            "The scales may be in two units.",
            tuple(specimen.id for specimen in each.specimens),
        )
        for each in _clusters(specimens, store)
    ]


def with_one_unit(project: Project, store: Store) -> Project:
    """Convert every odd cluster of scales to the unit of the largest."""
    for cluster in _clusters(project.included, store):
        project = _rescaled(project, cluster.specimens, 1 / cluster.factor)
    return project


def _rescaled(project: Project, specimens: Sequence[Specimen], factor: float) -> Project:
    return edits.change_with_trays(project, specimens, lambda each: each.with_main(**each.main.scale_times(factor)))


def _matching(project: Project, store: Store, findings: Sequence[Finding], _: Array | None, *, own: bool) -> Project:
    """Convert the findings' `own` scales to the unit of the others, or else all others to theirs."""
    ids = {each for finding in findings for each in finding.ids}
    chosen = [each for each in _clusters(project.included, store) if any(s.id in ids for s in each.specimens)]
    if chosen and not own:
        project = with_one_unit(project, store)
        return _rescaled(project, project.included, chosen[0].factor)
    for cluster in chosen:
        project = _rescaled(project, cluster.specimens, 1 / cluster.factor)
    return project


UNIT_FIXES = tuple(
    Fix(title, text, lambda finding: finding.code == Code.MIXED_UNITS, partial(_matching, own=own))
    for title, text, own in (
        ("Rescale these", "Convert these scales to the unit of the others.", True),
        ("Rescale the others", "Convert the other scales to the unit of these.", False),
    )
)
