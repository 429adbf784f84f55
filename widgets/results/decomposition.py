"""Spectra, reconstruction and residual of one specimen, and the principal components of all."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QSlider, QWidget

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.blocks import COLOURS
from morphosort.engine.project.types import Project
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.workflows.studies.decomposition import CollectionPca, Decomposition
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.theme import ink
from morphosort.widgets.plots.figure import Figure
from morphosort.widgets.results.page import ResultPage

_SHOWN_RANKS, _LARGEST_SIDE = 64, 512
_DIVERGING = pg.ColorMap([0, 0.5, 1], [COLOURS[0], "#f4f4f4", COLOURS[5]])


def _draw_spectra(figure: Figure, spectra: Sequence[Array], rank: int) -> Figure:
    sizes = figure.panel(0, 0, x="Vector", y="Singular value (σ)")
    energy = figure.panel(0, 1, x="Rank", y="Energy retained (%)")
    for number, (axis, values) in enumerate(zip("ZYX"[-len(spectra) :], spectra, strict=True)):
        ranks = np.arange(1, min(len(values), max(_SHOWN_RANKS, rank)) + 1)
        style = {"colour": COLOURS[number + 4], "name": f"axis {axis}", "symbol": "ost"[number]}
        sizes.curve(ranks, np.sqrt(values[: len(ranks)]), **style)  # type: ignore[arg-type]
        energy.curve(ranks, 100 * np.cumsum(values)[: len(ranks)] / values.sum(), **style)  # type: ignore[arg-type]
    for panel in (sizes, energy):
        panel.box.addItem(pg.InfiniteLine(rank, pen=pg.mkPen(ink(), style=Qt.PenStyle.DotLine)))
    return figure


class DecompositionPage(ResultPage):
    changed = Signal()

    def __init__(self, project: Project, rank: int) -> None:
        super().__init__(project)
        self.found: Decomposition | None = None
        self.rank = ui.named(QSlider(Qt.Orientation.Horizontal), "Rank", "How many principal vectors each axis keeps.")
        self.rank.setRange(1, max(rank, _SHOWN_RANKS))
        self.rank.setPageStep(4)
        self.rank.setValue(rank)
        self._rank_text = ui.label(f"{rank}", wrap=False)
        self.rank.valueChanged.connect(self._rank_text.setNum)
        self.rank.valueChanged.connect(lambda: self.changed.emit())
        self.refine = ui.named(
            QCheckBox("Refine by iteration"), "Refine", "Fits a little more closely, and takes longer."
        )
        self.refine.toggled.connect(lambda: self.changed.emit())
        self.axis = ui.Choice("Slice across", [(name, number) for number, name in enumerate("ZYX")]).on_pick(
            self._draw_slices
        )
        self.slice = ui.named(QSlider(Qt.Orientation.Horizontal), "Slice", "Which slice is shown.")
        self.slice.setRange(0, 1000)
        self.slice.setSingleStep(10)
        self.slice.setPageStep(100)
        self.slice.setValue(500)
        self.slice.valueChanged.connect(self._draw_slices)
        slicing = ui.container(ui.row(self.axis, self.slice, grow=self.slice))
        options = ui.form(("Rank", ui.row(self.rank, self._rank_text)), ("", self.refine), ("Slice", slicing))
        self._slices: Figure | None = None
        tabs = {"Reconstruction": self._reconstruction, "Spectra": self._spectra}
        self.lay_out("Select a specimen.", tabs, options, side_below=True)
        options.setRowVisible(slicing, len(kind_named(project.kind).axes) == 3)

    def show_decomposition(self, found: Decomposition) -> None:
        self.found = found
        self.verdict.setText(found.verdict)
        if self.tabs.currentIndex() == 0 and self._slices is not None:
            self._draw_slices()
            self.forget(1)
        else:
            self.redraw()

    def redraw(self) -> None:
        self._slices = None
        super().redraw()

    def _spectra(self) -> QWidget:
        if self.found is None:
            return ui.hint("Select a specimen.")
        return _draw_spectra(self.figure("Spectra"), [each.values for each in self.found.spectra], self.rank.value())

    def _reconstruction(self) -> QWidget:
        self._slices = self.figure("Reconstruction")
        for column, title in enumerate(("Original", "Reconstruction", "Residual")):
            self._slices.panel(0, column, title=title)
        self._draw_slices()
        return self._slices

    def _draw_slices(self) -> None:
        if self.found is None or self._slices is None:
            return
        whole, specimen = self.found.original, self.found.specimen
        steps = [slice(None, None, 1 + side // _LARGEST_SIDE) for side in whole.shape]
        lengths = list(np.multiply(whole.shape, specimen.spacing or 1))
        axis = self.axis.value if whole.ndim == 3 else None
        if axis is not None:
            position = round(self.slice.value() / self.slice.maximum() * (whole.shape[axis] - 1))
            steps[axis] = slice(position, position + 1)
            del lengths[axis]
        original, rebuilt = whole[tuple(steps)].astype(float), self.found.tucker.reconstruction(steps)
        if axis is not None:
            original, rebuilt = original.squeeze(axis), rebuilt.squeeze(axis)
        low, high = float(original.min()), float(original.max())
        reach, box = (high - low) / 2 or 1, QRectF(0, 0, lengths[1], lengths[0])
        views = (
            (original, (low, high), None),
            (rebuilt, (low, high), None),
            (original - rebuilt, (-reach, reach), _DIVERGING),
        )
        rows, columns = np.indices(original.shape).reshape(2, -1)
        for panel, (picture, levels, colours) in zip(self._slices.panels, views, strict=True):
            panel.clear()
            panel.image(picture, levels, colours, box)
            panel.series.append(("", columns, rows, picture.ravel()))
        self._slices.readout.setText(f"Residual: blue is −{reach:.3g}, red is +{reach:.3g}.")


class PcaPage(ResultPage):
    def __init__(self, project: Project, pca: CollectionPca) -> None:
        super().__init__(project)
        self._pca, axes = pca, [(f"Pattern {number + 1}", number) for number in range(len(pca.titles))]
        self.across = ui.Choice("Across", axes).on_pick(self.redraw)
        self.up = ui.Choice("Up", axes).on_pick(self.redraw)
        self.up.show_value(1)
        tabs = {
            "Scatter": self._scatter,
            "Spectra": lambda: _draw_spectra(self.figure("Spectra"), pca.spectra, pca.rank),
        }
        note = "These are the patterns in which the specimens differ most. Each is an entry of the Tucker core."
        self.lay_out(pca.verdict, tabs, ui.form(("Across", self.across), ("Up", self.up)), notes=[note])

    def _scatter(self) -> QWidget:
        pca, figure = self._pca, self.figure("Principal components")
        panel = figure.panel(x=pca.titles[self.across.value], y=pca.titles[self.up.value])
        panel.box.setAspectLocked(True)
        panel.specimens(
            pca.scores[:, [self.across.value, self.up.value]],
            pca.ids,
            self.labels_of(pca.ids),
            self.marks,
            self.picked.emit,
        )
        return figure
