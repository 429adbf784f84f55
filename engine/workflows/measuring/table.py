"""The measurements of many specimens, as tables and histograms."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.blocks import Cell, Share, Table
from morphosort.engine.core.problems import Problem, count_of
from morphosort.engine.core.units import COMMON_UNITS, UNKNOWN_IN_WORDS, millimetres_in, unit_for
from morphosort.engine.registry.parts import Quantity

MILLIMETRES = "mm"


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

    def histogram(self, rows: Array) -> tuple[Array, Array]:
        """Return the edges of the bins, with shares in per cent, and the bin of each of these rows; -1 for none."""
        values = self.values[rows] * (100 if self.quantity.share else 1)
        known = values[np.isfinite(values)]
        if not len(known):
            return np.array([0.0, 1.0]), np.full(len(rows), -1)
        low, high = known.min(), known.max()
        # Equal values get one bin around them. Otherwise there are 2 n^0.4 bins, from 5 to 40.
        margin = 0 if high - low > 1e-9 * abs(high) else 0.05 * abs(high) or 0.5
        count = 1 if margin else min(max(math.ceil(2 * len(known) ** 0.4), 5), 40)
        edges = np.linspace(low - margin, high + margin, count + 1)
        return edges, np.where(np.isfinite(values), np.digitize(values, edges[1:-1]), -1)

    @property
    def axis_title(self) -> str:
        return f"{self.quantity.title} (%)" if self.quantity.share else self.title

    def cell(self, value: float) -> Cell:
        return None if np.isnan(value) else Share(value) if self.quantity.share else float(value)

    def statistics(self, values: Array) -> list[Cell]:
        """Return the mean, sample standard deviation, coefficient of variation, minimum, median and maximum."""
        if not len(values):
            return [None] * 6
        mean, deviation = values.mean(), values.std(ddof=1) if len(values) > 1 else np.nan
        has_variation = len(values) > 1 and mean > 0 and self.quantity.has_true_zero
        variation = Share(deviation / mean) if has_variation else None
        return [self.cell(mean), self.cell(deviation), variation, *map(self.cell, np.quantile(values, (0, 0.5, 1)))]


@dataclass(frozen=True, eq=False)
class Measurements:
    """A table of measurements. Each tuple of texts has one entry for each specimen."""

    ids: tuple[str, ...]
    names: tuple[str, ...]
    classes: tuple[str, ...]
    groups: tuple[str, ...]
    notes: tuple[str, ...]
    extras: dict[str, tuple[str, ...]]
    """The other columns of the specimens' sheet."""
    columns: tuple[Column, ...]
    positions: tuple[Column, ...]
    """Where on its tray each was, and when in its sequence."""
    problems: tuple[Problem, ...]
    cut_off: Array
    """Which are cut by the edge, and so left out of the summary and the histograms."""

    def whole(self, rows: Sequence[int] | Array) -> Array:
        """Return those of the rows whose specimens are not cut by the edge."""
        chosen = np.array(rows, int)
        uncut: Array = chosen[~self.cut_off[chosen]]
        return uncut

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
    def measured(self) -> int:
        return int(np.isfinite([column.values for column in self.columns]).any(axis=0).sum())

    @property
    def verdict(self) -> str:
        measured = self.measured
        count = count_of(len(self.ids), "specimen")
        count = count if measured == len(self.ids) else f"{measured:,} of {count}"
        units = list(dict.fromkeys(column.unit.rstrip("²³") for column in self.columns if column.unit))
        if not units or not measured:
            return f"{count} measured."
        said = f"{count} measured, in {' or '.join(f'an {u}' if u == UNKNOWN_IN_WORDS else u for u in units)}"
        return said + ("." if {*COMMON_UNITS, UNKNOWN_IN_WORDS} & set(units) else ": the scale is not set.")

    def for_people(self) -> "Measurements":
        """Return the sizes in the unit that suits the specimens. Programs always get millimetres."""
        metric = [each for each in self.columns if each.unit.startswith(MILLIMETRES)]
        lengths = (np.nanmedian(c.values) ** (1 / c.quantity.power) for c in metric if np.isfinite(c.values).any())
        unit = unit_for(max(lengths, default=1))

        def converted(column: Column) -> Column:
            values = column.values / millimetres_in(unit) ** column.quantity.power
            return Column(column.quantity, column.unit.replace(MILLIMETRES, unit), values)

        return replace(self, columns=tuple(converted(each) if each in metric else each for each in self.columns))

    def table(self, rows: Sequence[int] | None = None, *, for_programs: bool = False) -> Table:
        """Return all rows, or some. `for_programs` heads the columns with names that never change."""
        numbers = (*self.columns, *self.positions)
        texts = {"Name": self.names, "Class": self.classes}
        if for_programs or len(set(self.groups)) > 1:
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
        carried = range(len(titles) - len(self.extras), len(titles))
        return Table("Measurements", titles, cells, own_sheet=True, carried_columns=carried)

    def by_class(
        self, classes: Sequence[str] | None = None, rows: Sequence[int] | None = None, heading: str = "Class"
    ) -> Table:
        """Return summary statistics for each class. `classes` replaces the specimens' own, one entry for each."""
        chosen = np.arange(len(self.ids)) if rows is None else np.array(rows, int)
        names = np.array(classes or self.classes, dtype=object)
        cells: list[list[Cell]] = []
        for column, name in product(self.columns, sorted(set(names[chosen]), key=lambda name: (not name, name))):
            own = chosen[(names[chosen] == name) & np.isfinite(column.values[chosen])]
            if len(own):
                whole = column.values[self.whole(own)]
                named = name or ("none" if any(names[chosen]) else "all")
                cells.append([column.title, named, len(whole), *column.statistics(whole), len(own) - len(whole)])
        titles = ["Measurement", heading, "Count", "Mean", "Standard deviation", "CV", "Least", "Median", "Most"]
        return Table(f"Measurements by {heading.lower()}", [*titles, "Left out as cut"], cells)
