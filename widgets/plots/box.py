"""The view of one plot. It zooms and pans, but never beyond what it showed at first, and can be lassoed."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt

from morphosort.engine.core.arrays import Array
from morphosort.widgets.common.theme import colour


class PlotBox(pg.ViewBox):  # type: ignore[misc]
    def __init__(self, *, equal_scales: bool) -> None:
        super().__init__(enableMenu=False, lockAspect=equal_scales)
        self.on_lasso: Callable[[Array], object] | None = None
        """If set, the left button draws a lasso, and the right one pans."""
        self._home: QRectF | None = None
        """What it showed before it was zoomed; None while it is not."""
        self._path: list[tuple[float, float]] = []
        self._line: Any = None

    def reset_zoom(self) -> None:
        if self._home is not None:
            self.setRange(self._home, padding=0)
            self._home = None

    def wheelEvent(self, event: Any, axis: int | None = None) -> None:
        if self._home is None and event.delta() > 0:
            self._home = self.viewRect()
        if self._home is not None:
            super().wheelEvent(event, axis)
            self._stay_in_view(self._home)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        event.accept()
        if self.on_lasso and axis is None and event.button() == Qt.MouseButton.LeftButton:
            self._draw_lasso(event, self.on_lasso)
        elif self._home is not None:
            self.translateBy(self.mapSceneToView(event.lastScenePos()) - self.mapSceneToView(event.scenePos()))
            self._stay_in_view(self._home)

    def _stay_in_view(self, home: QRectF) -> None:
        view = self.viewRect()
        if view.width() > 0.99 * home.width() and view.height() > 0.99 * home.height():
            self.reset_zoom()
        else:
            view.moveLeft(max(home.left(), min(view.left(), home.right() - view.width())))
            view.moveTop(max(home.top(), min(view.top(), home.bottom() - view.height())))
            self.setRange(view, padding=0)

    def _draw_lasso(self, event: Any, drawn: Callable[[Array], object]) -> None:
        if event.isStart():
            self._path = [self.mapSceneToView(event.buttonDownScenePos()).toTuple()]
            self._line = pg.PlotCurveItem(pen=pg.mkPen(colour("link"), width=2), antialias=True)
            self.addItem(self._line, ignoreBounds=True)
        self._path.append(self.mapSceneToView(event.scenePos()).toTuple())
        self._line.setData(*np.array([*self._path, self._path[0]]).T)
        if event.isFinish():
            self.removeItem(self._line)
            drawn(np.array(self._path))
