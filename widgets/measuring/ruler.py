"""The scale bar and the ruler of every viewer, and the menu that sets the scale."""

import math
from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QToolButton, QWidget

from morphosort.engine.workflows.inputs.scale import Spacing, length_text, round_length
from morphosort.widgets.common import controls as ui
from morphosort.widgets.plots.canvas import ACCENT
from morphosort.widgets.plots.pane import Stroke, Viewport

_SHADE = QColor(0, 0, 0, 170)
_LONGEST_BAR, _MARGIN = 110, 6


class Ruler(QWidget):
    known_drawn = Signal(float)
    """The length of a line on something of known size, by the present scale or else in pixels."""
    redrawn = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._scale: Spacing | None = None
        self._in_millimetres, self.element = False, "pixel"
        self._line: Stroke | None = None
        self._subject, self._asking = "", False
        self.measuring = ui.tool("Ruler", "Drag on the picture to measure a distance", toggle=True)
        self.measuring.toggled.connect(self._clear)
        self.choices = ui.tool("Scale", "The size of one pixel. Set it here")
        self.choices.setStyleSheet("QToolButton::menu-indicator { image: none; }")
        self.choices.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.setLayout(ui.row(self.measuring, self.choices))

    def show_scale(self, scale: Spacing | None, subject: str, *, unit_known: bool = True) -> None:
        """Show the scale. A measured line is cleared when `subject`, the specimen in view, changes."""
        if subject != self._subject:
            self._line = None
        self._scale, self._subject = scale, subject
        self._in_millimetres = bool(scale) and unit_known
        said = "not set" if not scale else length_text(*scale, digits=3) if unit_known else "unit unknown"
        self.choices.setText(f"Scale: {said} ▾")
        self.redrawn.emit()

    def ask_for_known_length(self) -> None:
        self.measuring.setChecked(True)
        self._line, self._asking = None, True
        self.redrawn.emit()

    def _clear(self) -> None:
        self._line, self._asking = None, False
        self.redrawn.emit()

    @property
    def reading(self) -> str:
        return self._length_text(self._length(self._line.viewport, self._line.points)) if self._line else ""

    def _length(self, viewport: Viewport, points: Sequence[tuple[float, float]]) -> float:
        """Return the distance from the first point to the last, by the scale or else in pixels."""
        start, end = viewport.to_coordinates(points[0]), viewport.to_coordinates(points[-1])
        sizes = (self._scale or (1,))[::-1] * len(start)
        return math.hypot(*((a - b) * size for a, b, size in zip(start, end, sizes, strict=False)))

    def _length_text(self, length: float) -> str:
        number = float(f"{length:.4g}")
        noun = "unit" if self._scale else self.element
        return length_text(length) if self._in_millimetres else f"{number:g} {noun}{'' if number == 1 else 's'}"

    def takes_mouse(self) -> bool:
        return self.measuring.isChecked()

    def finish(self, stroke: Stroke) -> None:
        self._line = None if stroke.is_click else stroke
        if self._asking and self._line and (length := self._length(stroke.viewport, stroke.points)):
            self._asking = False
            self.known_drawn.emit(length)

    def draw(self, painter: QPainter, viewport: Viewport, stroke: Stroke | None) -> None:
        self._draw_bar(painter, viewport)
        line = stroke or self._line
        if line and viewport.flat and (line.viewport.across, line.viewport.depth) == (viewport.across, viewport.depth):
            drawn = viewport.to_screen.map(QLineF(*line.points[0], *line.points[-1]))
            _draw_span(painter, drawn, ACCENT)
            _write(
                painter,
                self._length_text(self._length(viewport, line.points)),
                drawn.p2() + QPointF(8, -22),
                viewport.area,
            )
        elif self.measuring.isChecked():
            text = "Drag along something of known length" if self._asking else "Drag to measure"
            _write(painter, text if viewport.flat else "Leave 3D to measure", viewport.area.topLeft(), viewport.area)

    def _draw_bar(self, painter: QPainter, viewport: Viewport) -> None:
        on_screen = math.hypot(viewport.to_screen.m11(), viewport.to_screen.m12())
        room = min(_LONGEST_BAR, viewport.area.width() / 3)
        if not (0 < on_screen < math.inf and room > 10):
            return
        per_screen_pixel = self._length(viewport, [(0, 0), (1, 0)]) / on_screen
        length = round_length(room * per_screen_pixel)
        start = viewport.area.bottomLeft() + QPointF(_MARGIN + 2, -_MARGIN - 8)
        end = start + QPointF(length / per_screen_pixel, 0)
        _draw_span(painter, QLineF(start, end), "white")
        _write(painter, self._length_text(length), end + QPointF(6, -9), viewport.area)


def _draw_span(painter: QPainter, line: QLineF, colour: str) -> None:
    """Draw a line with a tick at each end, and a dark edge so that it shows on any picture."""
    tick = QPointF(line.dy(), -line.dx()) * (4 / (line.length() or 1))
    for pen in (pg.mkPen(_SHADE, width=4), pg.mkPen(colour, width=2)):
        painter.setPen(pen)
        painter.drawLines([line, *(QLineF(end - tick, end + tick) for end in (line.p1(), line.p2()))])


def _write(painter: QPainter, text: str, corner: QPointF, within: QRectF) -> None:
    width, height = painter.fontMetrics().horizontalAdvance(text) + 8, painter.fontMetrics().height() + 2
    left = max(min(corner.x(), within.right() - width), within.left() + _MARGIN)
    area = QRectF(left, max(min(corner.y(), within.bottom() - height), within.top() + _MARGIN), width, height)
    painter.fillRect(area, _SHADE)
    painter.setPen(QColor("white"))
    painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)
