"""The crop study's curves, histograms, tables and boundary."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtWidgets import QWidget

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.blocks import COLOURS, NO_CLASS, Cell, Table
from morphosort.engine.features.vectors import evenly_spaced
from morphosort.engine.kinds.images.crop_study import psi
from morphosort.engine.kinds.images.crop_study.result import CropStudy
from morphosort.engine.kinds.images.crops import crop_box
from morphosort.engine.kinds.images.histograms import BINS, DISTANCES
from morphosort.engine.project.types import Project
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.tables import DataTable
from morphosort.widgets.common.theme import ink
from morphosort.widgets.plots.figure import Figure
from morphosort.widgets.plots.panel import Panel, faded
from morphosort.widgets.results.page import ResultPage

_WIDTH, _LEVELS = "Crop width (pixels)", np.arange(BINS)
_ASPECT_COLOURS = (COLOURS[7], COLOURS[4], COLOURS[6], COLOURS[5])
_MOST_CURVES, _GRID = 25, 120
"""The most histograms drawn of a class, and the side of the grid on which the boundary is found."""


def _aspect_colour(number: int) -> str:
    return _ASPECT_COLOURS[number % len(_ASPECT_COLOURS)]


class CropStudyPage(ResultPage):
    crop_chosen = Signal(int)
    automatic_chosen = Signal()

    def __init__(self, project: Project, study: CropStudy) -> None:
        super().__init__(project)
        self.study, self.crop, self._draw, self._kernel = study, study.recommended, 0, "rbf"
        self.distance = ui.Choice("Distance", ui.plain_options(DISTANCES), "How two histograms are compared.").on_pick(
            self.redraw
        )
        self.contrast = ui.Choice(
            "Classes", [(f"{a} against {b}", n) for n, (a, b) in enumerate(study.contrasts)]
        ).on_pick(self.redraw)
        text = "Leave the crop on Automatic" if study.keeps_automatic else f"Use {study.title(self.crop)}"
        self.adopt = ui.button(text, "Follow the recommendation", self._adopt, style="primary")
        tabs = {
            "Width": self._accuracy,
            **({"Place": self._places} if study.search else {}),
            "Scales": self._scales,
            "Errors": self._errors,
            "Histograms": self._histograms,
            "Means": self._means,
            "Table": self._table,
            "Boundary": self._boundary,
        }
        bests = "; ".join(f"{name}: {study.crops[study.best(name)][0]}" for name in DISTANCES)
        notes = [*study.notes, f"Best width by each distance: {bests}."]
        self.advice.setText(study.reason)
        options = ui.form(("Distance", self.distance), ("Classes", self.contrast))
        self.lay_out(study.verdict, tabs, self.adopt, options, notes=notes, problems=study.problems)

    def _adopt(self) -> None:
        if self.study.keeps_automatic:
            self.automatic_chosen.emit()
        else:
            self.choose(self.study.recommended)

    def choose(self, crop: int) -> None:
        self.crop = crop
        self.crop_chosen.emit(crop)
        self.redraw()

    @property
    def same_aspect(self) -> list[int]:
        """The indices of the crops that have the chosen crop's aspect."""
        return self._crops_by_aspect()[self.study.crops[self.crop or self.study.best()][1]]

    def _crops_by_aspect(self) -> dict[float, list[int]]:
        """Return the indices of the crops of each aspect. Crop 0, the whole image, is in none."""
        crops = self.study.crops
        return {aspect: [n for n, each in enumerate(crops) if each[1] == aspect] for _, aspect in crops[1:]}

    def _against_width(
        self, figure: Figure, column: int, title: str, values: Array, spread: Array | None = None
    ) -> Panel:
        """Plot values against crop width, a curve for each aspect. A click moves the crop to the nearest point."""
        panel = figure.panel(*divmod(column, 2), x=_WIDTH, y=title)
        widths = np.array([crop[0] for crop in self.study.crops])
        for number, (aspect, crops) in enumerate(self._crops_by_aspect().items()):
            colour = _aspect_colour(number)
            panel.curve(widths[crops], values[crops], colour, f"aspect {aspect:.3g}", symbol="osdt"[number % 4])
            if spread is not None:
                panel.whiskers(widths[crops], spread[crops, 0], spread[crops, 1], colour, f"aspect {aspect:.3g}")
        best, name = self.study.recommended, "best fixed crop" if self.study.keeps_automatic else "recommended"
        panel.curve([0, widths.max()], values[[0, 0]], NO_CLASS, "whole image", width=1.5)
        panel.points(np.array([[widths[best] or widths.max(), values[best]]]), ink(), "star", name, size=20)
        if self.crop not in (0, best):
            panel.box.addItem(pg.InfiniteLine(widths[self.crop], pen=pg.mkPen(ink(), style=Qt.PenStyle.DotLine)))

        def click(x: float, y: float) -> None:
            # The nearest point on the screen, where height counts a third as much as width.
            across, down = panel.box.viewPixelSize()
            self.choose(1 + int(np.hypot((widths[1:] - x) / across, np.nan_to_num(values[1:] - y) / down / 3).argmin()))

        panel.on_click = click
        figure.readout.setText("Click a width to move the crop there.")
        return panel

    def _accuracy(self) -> QWidget:
        if not self.study.repeats:
            return self._scales()
        figure, shares = self.figure("Best width"), 100 * self.study.sorting
        self._against_width(figure, 0, "How far the good stand out (ratio)", self.study.ratios[:, 0, 0])
        self._against_width(figure, 2, "Right by grey levels alone (%)", shares[:, 0], shares[:, 1:]).show_grid_lines()
        return figure

    def _places(self) -> QWidget:
        """Draw the mean picture under a heat map of the ratio at each place, with the best crop."""
        study, search, figure = self.study, self.study.search, self.figure("Best place")
        assert search is not None
        figure.readout.setText(f"The warmer the colour, the more “{study.good}” differs from the rest there.")
        (rows, columns), panel = search.shape, figure.panel(title="The mean picture")
        down, across = np.divide(search.shape, len(search.ratios) - 1)
        panel.image(search.picture, box=QRectF(0, 0, columns, rows))
        warmth = pg.ColorMap([0, 0.5, 1], [(255, 200, 0, 0), (255, 200, 0, 90), (230, 40, 0, 190)])
        ratios = np.nan_to_num(search.ratios[1:-1, 1:-1])
        levels = float(np.median(ratios)), float(ratios.max())
        panel.image(ratios, levels, warmth, QRectF(across / 2, down / 2, columns - across, rows - down))
        if study.place:
            box = crop_box(search.shape, study.place, *study.crops[study.recommended])
            x, y = [box.left, box.right, box.right, box.left, box.left], [box.top] * 2 + [box.bottom] * 2 + [box.top]
            panel.curve(x, y, COLOURS[4], "best fixed crop", width=3)
        return figure

    def _scales(self) -> QWidget:
        """Plot the scatter within classes, their separation and the ratio of the two, against crop width."""
        study, figure = self.study, self.figure("Scales")
        contrast, distance = self.contrast.value, self.distance.currentIndex()
        first, second, separation = study.scales[:, contrast, distance].T
        scatter = self._against_width(figure, 0, "Scatter", first)
        self._against_width(figure, 1, "Separation", separation)
        ratio = self._against_width(figure, 2, "Ratio", study.ratios[:, contrast, distance])
        for number, (aspect, crops) in enumerate(self._crops_by_aspect().items()):
            widths, colour = [study.crops[each][0] for each in crops], _aspect_colour(number)
            scatter.curve(widths, second[crops], colour, f"{study.contrasts[contrast][1]}, {aspect:.3g}", dashed=True)
            if contrast == 0:
                low, high = study.band[crops, distance].T
                ratio.band(widths, low, high, NO_CLASS, "shuffled labels")
        return figure

    def _errors(self) -> QWidget:
        """Plot the good rejected, the defects missed and the accuracy against crop width."""
        errors, accuracy, figure = 100 * self.study.errors, 100 * self.study.accuracy, self.figure("Errors")
        panels = []
        for column, title in enumerate(("Good rejected, Ψ (%)", "Defects missed (%)")):
            mean, error = errors[:, column].T
            panels.append(
                self._against_width(figure, column, title, mean, np.column_stack([mean - error, mean + error]))
            )
        panels.append(self._against_width(figure, 2, "Told apart (%)", accuracy[:, 0], accuracy[:, 1:]))
        for number, (aspect, crops) in enumerate(self._crops_by_aspect().items()):
            widths, colour = [self.study.crops[each][0] for each in crops], _aspect_colour(number)
            panels[2].curve(widths, errors[crops, 2, 0], colour, f"mean and mode, {aspect:.3g}", dashed=True)
        figure.readout.setText(
            f"Good against the rest, over {self.study.repeats} training samples. Click a width to move the crop."
        )
        return figure

    def _class_means(self, panel: Panel, crop: int) -> None:
        for name, mean in zip(self.study.classes, self.study.means[crop], strict=True):
            panel.curve(_LEVELS, 100 * mean, self.marks.colour(name), name)

    def _histograms(self) -> QWidget:
        study, figure = self.study, self.figure("Histograms")
        figure.readout.setText(f"Bold: class means. Faint: up to {_MOST_CURVES} specimens of each, and any selected.")
        chosen = set(self.selection[:5])
        selected = [row for row, position in enumerate(study.shown) if study.ids[position] in chosen]
        for column, crop in enumerate((0, self.crop or study.best())):
            panel = figure.panel(0, column, title=study.title(crop).capitalize(), x="Grey level", y="Pixels (%)")
            for number, name in enumerate(study.classes):
                rows = np.flatnonzero(study.labels[study.shown] == number)
                own = study.histograms[crop, rows[evenly_spaced(len(rows), _MOST_CURVES)]].astype(float)
                panel.lines(_LEVELS, 100 * own, faded(self.marks.colour(name), 0.2))
            panel.lines(_LEVELS, 100 * study.histograms[crop, selected].astype(float), ink())
            self._class_means(panel, crop)
            # In per cent, with room for 2.5 times the mean histograms' high bins.
            panel.box.setYRange(0, 250 * np.quantile(study.means[crop], 0.99) + 1e-9)
        return figure

    def _means(self) -> QWidget:
        figure, crops = self.figure("Class means"), self.same_aspect
        for column, position in enumerate(evenly_spaced(len(crops), 4)):
            panel = figure.panel(
                *divmod(column, 2), title=self.study.title(crops[position]), x="Grey level", y="Pixels (%)"
            )
            self._class_means(panel, crops[position])
        return figure

    def _table(self) -> QWidget:
        study, rows = self.study, list[list[Cell]]()
        for crop in dict.fromkeys((self.crop or study.best(), 0)):
            for contrast, names in enumerate(study.contrasts):
                for distance, name in enumerate(DISTANCES):
                    first, second, separation = study.scales[crop, contrast, distance].tolist()
                    ratios = [separation / scatter if scatter else None for scatter in (first, second)]
                    ratios.append(float(study.ratios[crop, contrast, distance]))
                    rows.append([study.title(crop), *names, name, first, second, separation, *ratios])
        columns = ["Crop", "A", "B", "Distance", "Scatter A", "Scatter B", "Separation"]
        columns += ["÷ scatter A", "÷ scatter B", "Ratio"]
        return DataTable(Table("Scatter and separation", columns, rows))

    def _boundary(self) -> QWidget:
        """Plot an SVM's boundary on mean and mode, over its random training sample and over all specimens."""
        study, features, good = self.study, self.study.features[self.crop], self.study.is_good
        kernel = ui.Choice("Boundary", [("RBF", "rbf"), ("Linear", "linear")])
        kernel.show_value(self._kernel)
        kernel.on_pick(lambda: self._draw_again(kernel.value, self._draw))
        another = ui.tool(
            "Draw another sample",
            "Teach with another random sample",
            lambda: self._draw_again(self._kernel, self._draw + 1),
        )
        figure = self.figure("Mean and mode", kernel, another)
        low, high = features.min(axis=0) - 2, features.max(axis=0) + 2
        grid = np.stack(np.meshgrid(*np.linspace(low, high, _GRID).T), axis=-1).reshape(-1, 2)
        found = psi.boundary(
            features, psi.draw_samples(good, 1, self._draw)[0], self._kernel, np.vstack([features, grid])
        )
        passed, field = found.decision[: len(good)] > 0, found.decision[len(good) :].reshape(_GRID, _GRID)
        colours = [faded(NO_CLASS, 0.25), faded(self.marks.colour(study.good), 0.16)]
        edge = [
            (np.array(line) - 0.5) * (high - low) / (_GRID - 1) + low
            for line in pg.isocurve(field.T, 0, connected=True)
        ]
        for column, (title, rows) in enumerate(
            (("One training sample", found.training), ("Its answers on all", np.arange(len(good))))
        ):
            panel = figure.panel(0, column, title=title, x="Mean grey level", y="Most frequent level")
            panel.image((field > 0).astype(np.uint8), (0, 1), pg.ColorMap([0, 1], colours), QRectF(*low, *(high - low)))
            panel.box.invertY(False)
            for line in edge:
                panel.curve(line[:, 0], line[:, 1], ink(), "boundary", width=1.5)
            ids = [study.ids[row] for row in rows]
            panel.specimens(
                features[rows], ids, [study.classes[each] for each in study.labels[rows]], self.marks, self.picked.emit
            )
            ringed, name = (passed != good, "sorted wrongly") if column else (found.support, "support vectors")
            panel.points(
                features[ringed], COLOURS[5] if column else NO_CLASS, "s" if column else "o", name, size=11, hollow=True
            )
        rejected, missed = (~passed[good]).mean(), passed[~good].mean()
        figure.readout.setText(f"At {study.title(self.crop)}, it rejects {rejected:.0%} and misses {missed:.0%}.")
        return figure

    def _draw_again(self, kernel: str, draw: int) -> None:
        self._kernel, self._draw = kernel, draw
        self.redraw()

    def show_selection(self, ids: Sequence[str]) -> None:
        changed = ids != self.selection
        super().show_selection(ids)
        if changed and self._makers[self.tabs.currentIndex()] == self._histograms:
            self.redraw()
