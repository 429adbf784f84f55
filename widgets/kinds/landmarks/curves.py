"""Curves on a specimen, and the part of Settings that turns them into semilandmarks."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.settings import Settings
from morphosort.engine.kinds.landmarks.geometry.curves import HARMONICS, POSE, SEMILANDMARKS, SLIDE
from morphosort.engine.kinds.landmarks.geometry.fourier import MOST_HARMONICS, POSES
from morphosort.widgets.common import controls as ui
from morphosort.widgets.kinds.landmarks.drawing import CURVE
from morphosort.widgets.kinds.landmarks.view import LandmarkView

POSE_OPTIONS = list(zip(("At any angle", "All the same way up", "At any angle, on either face"), POSES, strict=True))
_COUNTS = (5, 8, 10, 12, 15, 20, 30, 50, 100)


class CurveControls(QWidget):
    """The settings of semilandmarks, shown only where there are curves."""

    chosen = Signal(object)
    """Settings, with None for those that are no longer fixed."""

    def __init__(self) -> None:
        super().__init__()
        self._curves = 0
        self.count = ui.Choice("Curves", tooltip=SEMILANDMARKS.help).on_pick(self._choose)
        self.slide = ui.named(QCheckBox("Slide along the curves"), SLIDE.label, SLIDE.help)
        self.slide.clicked.connect(self._choose)
        self.setLayout(ui.column(ui.form(("Curves", self.count)), self.slide))
        self.hide()

    def show_count(self, curves: int) -> None:
        self._curves = curves
        self.setVisible(bool(curves or self.count.value))

    def show_settings(self, settings: Settings) -> None:
        count = int(settings.get(SEMILANDMARKS.name, 0))
        counts = sorted({*_COUNTS, count} - {0})
        self.count.offer([("Not used", 0), *((f"{each} semilandmarks each", each) for each in counts)], count)
        self.slide.setChecked(settings.get(SLIDE.name) == "yes")
        self.slide.setEnabled(bool(count))
        self.show_count(self._curves)

    def _choose(self) -> None:
        slides = self.count.value and self.slide.isChecked()
        self.chosen.emit({SEMILANDMARKS.name: self.count.value or None, SLIDE.name: "yes" if slides else None})


class OutlineControls(QWidget):
    """The settings of closed outlines, shown only where there are some."""

    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        counts = [("Automatic", None), *((str(each), each) for each in range(1, MOST_HARMONICS + 1))]
        self.harmonics = ui.Choice(HARMONICS.label, counts, HARMONICS.help)
        self.pose = ui.Choice(POSE.label, POSE_OPTIONS, POSE.help)
        self.harmonics.on_pick(lambda: self.chosen.emit({HARMONICS.name: self.harmonics.value}))
        self.pose.on_pick(lambda: self.chosen.emit({POSE.name: self.pose.value}))
        self.setLayout(ui.form((HARMONICS.label, self.harmonics), (POSE.label, self.pose)))
        self.hide()

    def show_settings(self, settings: Settings) -> None:
        self.harmonics.show_value(settings.get(HARMONICS.name))
        self.pose.show_value(settings.get(POSE.name))


class CurveMarks:
    """A planar specimen's curves and semilandmarks, under its landmarks."""

    def __init__(self, view: LandmarkView) -> None:
        self._view = view
        self.lines = pg.PlotCurveItem(pen=pg.mkPen(CURVE, width=2), antialias=True)
        self.dots = pg.ScatterPlotItem(size=5, brush=CURVE, pen=None)
        for item in (self.lines, self.dots):
            item.mouseClickEvent = lambda event: event.ignore()
            item.setZValue(-1)
            view.view.addItem(item)
        view.also_fitted.append(self.lines)

    def show(self, curves: Sequence[Array], semilandmarks: Array) -> None:
        joined = np.vstack([np.zeros((0, 2)), *(part for curve in curves for part in (curve, [np.nan] * 2))])
        self.lines.setData(*self._view.flipped(joined).T, connect="finite")
        self.dots.setData(pos=self._view.flipped(semilandmarks))
