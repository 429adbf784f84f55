"""The specimens' sizes, as limits, sieves and estimates of mass need them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.core.settings import Settings
from morphosort.engine.project.share_limits import NUMBER, Range, decimal
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project
from morphosort.engine.workflows.measuring.pipeline import measure
from morphosort.engine.workflows.measuring.table import MILLIMETRES, Column, Measurements

_LEAST_MEASURED = 0.9
"""With a smaller share of the specimens measured, no mass is estimated."""


class Sizes:
    """The measurements of a lot's included specimens, taken when first asked for with the `fixed` settings."""

    def __init__(self, project: Project, store: Store, fixed: Settings) -> None:
        self._project, self._store, self.fixed = project, store, fixed
        self._rows = {specimen.id: row for row, specimen in enumerate(project.included)}

    @cached_property
    def _table(self) -> Measurements:
        return measure(self._project, self._store, fixed=self.fixed)

    @property
    def columns(self) -> tuple[Column, ...]:
        return self._table.columns if self._rows else ()

    def values(self, column: Column, ids: Sequence[str]) -> Array:
        """Return a measurement of these specimens. It is NaN where the outline is cut off or in doubt."""
        rows, problems = [self._rows[each] for each in ids], self._table.problems
        crowded = {name for each in problems if each.code == Code.SEVERAL_OBJECTS for name in each.specimens}
        unsure = [s.doubtful or s.main.doubtful or s.name in crowded for s in map(self._project.by_id.__getitem__, ids)]
        return np.where(self._table.cut_off[rows] | np.array(unsure, bool), np.nan, column.values[rows])

    def measurement(self, name: str, unit: str, ids: Sequence[str]) -> Array:
        """Return a measurement by its name, in this `unit`. Refuses if the lot has none such."""
        if not (column := next((each for each in self.columns if each.quantity.name == name), None)):
            names = ", ".join(each.quantity.name for each in self.columns)
            raise MorphosortError(f"These specimens have no measurement “{name}”. They have: {names}.")
        quantity = column.quantity
        if quantity.power and not column.unit.startswith(MILLIMETRES):
            raise MorphosortError(f"The {name} is not known in millimetres. Set the scale (--spacing).")
        if unit != (own := "%" if quantity.share else column.unit):
            raise MorphosortError(f"Give the limit on {name} {f'in {own}' if own else 'without a unit'}.")
        return self.values(column, ids) * (100 if quantity.share else 1)

    def within(self, span: Range, ids: Sequence[str]) -> tuple[Array, Array]:
        """Return whether each specimen is one that the range names, and whether that is not known."""
        values = self.measurement(span.measurement, span.unit, ids)
        unknown, inside = np.isnan(values), (span.low <= values) & (values <= span.high)
        return (inside != span.outside) & ~unknown, unknown

    def volumes(self, ids: Sequence[str]) -> Array | None:
        """Return each specimen's volume over their mean, taking them to be alike in shape; None if too few are known.

        It goes by the size with the most dimensions: volume, or area to the power 1.5, or a length cubed.
        """
        column = max(self.columns, key=lambda each: each.quantity.power, default=None)
        if not ids or column is None or not column.quantity.power:
            return None
        volumes = self.values(column, ids) ** (3 / column.quantity.power)
        if (known := volumes > 0).mean() < _LEAST_MEASURED:
            return None
        volumes = np.where(known, volumes, np.median(volumes[known]))
        relative: Array = volumes / volumes.mean()
        return relative


@dataclass(frozen=True)
class SizeClass:
    name: str
    count: int
    share: float
    mass_share: float | None
    """Estimated from the specimens' sizes."""


def parse_sieves(text: str) -> tuple[float, ...]:
    """Read apertures such as "18; 20,5" or "18, 20 mm". A comma between digits alone is a decimal one."""
    parts = re.split(r"\s*;\s*|,?\s+", text.lower().replace("mm", " ").strip(" ;"))
    if text.strip() and (wrong := [each for each in parts if not re.fullmatch(NUMBER, each)]):
        raise MorphosortError(f"The sieves: “{wrong[0]}” is not a size. Type them as 18; 20; 22.")
    return checked_sieves([decimal(each) for each in parts if each])


def checked_sieves(apertures: Sequence[float]) -> tuple[float, ...]:
    """Return the apertures, smallest first."""
    if not all(0 < each < np.inf for each in apertures):
        raise MorphosortError("A sieve's aperture is a number of millimetres above 0.")
    return tuple(sorted(set(map(float, apertures))))


def size_classes(sizes: Sizes, apertures: Sequence[float], ids: Sequence[str]) -> list[SizeClass]:
    """Return what round-hole sieves would hold, largest first. A specimen stays on one if it is at least as wide."""
    widths, volumes = sizes.measurement("width", MILLIMETRES, ids), sizes.volumes(ids)
    between = (f"{low:g} to under {high:g} mm" for low, high in pairwise(apertures))
    names = [f"under {apertures[0]:g} mm", *between, f"{apertures[-1]:g} mm and over"]
    places = np.where(np.isnan(widths), -1, np.digitize(widths, apertures))
    held = {name: places == place for place, name in reversed(list(enumerate(names)))}
    held |= {"not measured": places < 0} if (places < 0).any() else {}
    return [
        SizeClass(name, int(own.sum()), float(own.mean()), None if volumes is None else float(volumes @ own) / len(own))
        for name, own in held.items()
    ]
