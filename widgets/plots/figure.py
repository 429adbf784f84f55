"""Plots that remember their numbers, so that each can be saved as PNG, SVG and CSV."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QBuffer, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QWidget

from morphosort.engine.core.blocks import Cell
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.theme import paper
from morphosort.widgets.plots.captions import Key, Legend
from morphosort.widgets.plots.panel import Panel

_LEGEND_COLUMN = 20
_PNG_SCALE = 3


class Figure(QWidget):
    save_wanted = Signal(object)

    def __init__(self, name: str, *tools: ui.Part) -> None:
        super().__init__()
        self.name, self.panels = name, list[Panel]()
        self.canvas = ui.named(pg.GraphicsLayoutWidget(), name)
        self.canvas.setBackground(paper())
        self.canvas.ci.setContentsMargins(4, 2, 8, 2)
        self.canvas.ci.setSpacing(4)
        self.canvas.scene().sigMouseClicked.connect(self._clicked)
        self.canvas.scene().sigMouseMoved.connect(self._moved)
        self._legend: Legend | None = None
        save = ui.tool(
            "Save…", "Save this plot as PNG or SVG, or its numbers as CSV", lambda: self.save_wanted.emit(self)
        )
        self.readout = ui.label(style="quiet", wrap=False)
        self.readout.setMinimumWidth(1)
        self.setLayout(ui.column(ui.row(*tools, self.readout, save, grow=self.readout, margin=1), self.canvas))

    def panel(
        self, row: int = 0, column: int = 0, *, title: str = "", x: str = "", y: str = "", rows: int = 1
    ) -> Panel:
        """Without axis labels, it is a picture: no axes, and equal scales."""
        self.panels.append(
            Panel(self.add_to_legend, self.readout.setText, self.canvas.addLayout(row, column, rows), title, x, y)
        )
        return self.panels[-1]

    def add_to_legend(self, name: str, key: Key) -> None:
        if name and self._legend is None:  # In a column of its own, so that it covers no data.
            self._legend = Legend()
            self.canvas.ci.layout.addItem(self._legend, 0, _LEGEND_COLUMN, self.canvas.ci.layout.rowCount(), 1)
        if name and self._legend:
            self._legend.add(name, key)

    def highlight(self, ids: Sequence[str]) -> None:
        for panel in self.panels:
            panel.highlight(ids)

    def numbers(self) -> Iterator[Sequence[Cell]]:
        """What is drawn now. The rows may be taken later, and on another thread."""
        drawn = [(panel.title, *series) for panel in self.panels for series in panel.series]
        rows = (
            (title, name, *values)
            for title, name, *columns in drawn
            for values in zip(*(np.asarray(each).tolist() for each in columns), strict=True)
            if values[1] == values[1]
        )
        return chain([("plot", "series", "x", "y", "value")], rows)

    def picture(self, suffix: str) -> bytes:
        buffer, size, scene = QBuffer(), self.canvas.size(), self.canvas.scene()
        device: QSvgGenerator | QImage
        if suffix == ".svg":
            device = QSvgGenerator()
            device.setOutputDevice(buffer)
            device.setSize(size)
            device.setViewBox(self.canvas.rect())
            device.setResolution(self.logicalDpiX())
        else:
            device = QImage(size * _PNG_SCALE, QImage.Format.Format_RGB32)
            device.setDevicePixelRatio(_PNG_SCALE)
        scale = 1 if suffix == ".svg" else _PNG_SCALE
        items = [item for item in scene.items() if hasattr(item, "setExportMode")]
        pens = {item: item.opts["pen"] for item in items if isinstance(item, pg.PlotCurveItem) and item.opts["pen"]}
        for item in items:
            item.setExportMode(True, {"antialias": True, "resolutionScale": 1})
        for item, pen in pens.items():  # Cosmetic pens do not grow with the picture.
            item.setPen(pg.mkPen(pen.color(), width=pen.widthF() * scale, style=pen.style()))
        with QPainter(device) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.canvas.rect(), paper())
            scene.render(painter, QRectF(self.canvas.rect()), self.canvas.viewRect())
        for item in items:
            item.setExportMode(False)
        for item, pen in pens.items():
            item.setPen(pen)
        if isinstance(device, QImage):
            device.save(buffer, "PNG")  # type: ignore[call-overload]
        return bytes(buffer.data().data())

    def _under(self, position: QPointF) -> Iterator[tuple[Panel, float, float]]:
        for panel in self.panels:
            if panel.box.sceneBoundingRect().contains(position):
                point = panel.box.mapSceneToView(position)
                yield panel, point.x(), point.y()

    def _clicked(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            for panel, x, y in self._under(event.scenePos()):
                if event.double() and any(panel.box.mouseEnabled()):  # Back from zooming.
                    panel.box.autoRange()
                elif not event.double():
                    panel.on_click(x, y)

    def _moved(self, position: QPointF) -> None:
        for panel, x, y in self._under(position):
            panel.on_hover(x, y)
