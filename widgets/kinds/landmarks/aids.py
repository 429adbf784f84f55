"""Aids to digitising: a loupe, the photo's contrast, and the landmarks' numbers."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QMouseEvent, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QSlider, QToolButton, QWidget

from morphosort.engine.core.arrays import Array
from morphosort.widgets.common import controls as ui
from morphosort.widgets.plots.canvas import BACKGROUND, INK, PictureBox, Point

_LOUPE_SIDE, _MAGNIFICATION, _INSET, _SCALE_BAR = 170, 4, 6, 32
_MOST_NUMBERS = 300
_SMALLEST_TYPE, _LARGEST_TYPE = 8, 13
_DIRECTIONS = np.exp(1j * np.pi / 4 * np.array([-1, -3, 1, 3, -2, 0, 4, 2]))
"""Where a number may stand from its landmark, best first: the four diagonals, then the four sides."""


class Loupe(QWidget):
    """Magnifies what is under the pointer, in the corner where it hides least."""

    def __init__(self, canvas: Any, view: PictureBox) -> None:
        super().__init__(canvas)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setAccessibleName("Loupe")
        self.setFixedSize(_LOUPE_SIDE, _LOUPE_SIDE)
        self.wanted = True
        self.centre: Point | None = None
        """Where the pointer is on the photo."""
        self._canvas, self._view, self._points = canvas, view, np.zeros((0, 2))
        self._held: int | None = None
        self._colours: list[str] = []
        canvas.viewport().installEventFilter(self)
        self.hide()

    def show_points(self, points: Array, held: int | None, colours: list[str]) -> None:
        """Show the points, and centre on the `held` one, which need not be gripped at its middle."""
        self._points, self._held, self._colours = points, held, colours
        self.update()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self.centre = None
            self.hide()
        elif isinstance(event, QMouseEvent) and event.type() == QEvent.Type.MouseMove:
            position = event.position().toPoint()
            self.centre = self._view.point_at(self._canvas.mapToScene(position))
            self.move(self._best_corner(position))
            self.setVisible(self.wanted and self._view.picture.isVisible())
            self.update()
        return False

    def _best_corner(self, pointer: QPoint) -> QPoint:
        placed = self._points[~np.isnan(self._points[:, 0])]
        spots = [self._canvas.mapFromScene(self._view.mapViewToScene(QPointF(*each))) for each in placed]

        def cost(corner: QPoint) -> tuple[bool, int, bool]:
            """Rank a corner: away from the pointer first, then over few landmarks, then where the loupe already is."""
            covered = QRect(corner, self.size())
            near = covered.adjusted(-40, -40, 40, 40).contains(pointer)
            return near, sum(map(covered.contains, spots)), corner != self.pos()

        right, bottom = (side - _LOUPE_SIDE - _INSET for side in self._canvas.size().toTuple())
        return min((QPoint(x, y) for y in (_INSET, bottom - _SCALE_BAR) for x in (_INSET, right)), key=cost)

    def paintEvent(self, event: QPaintEvent) -> None:
        picture = self._view.picture
        if self.centre is None or picture.qimage is None:
            return
        centre = np.array(self.centre if self._held is None else self._points[self._held])
        zoom, middle = _MAGNIFICATION / self._view.viewPixelSize()[0], _LOUPE_SIDE / 2
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(BACKGROUND))
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            corner = QPointF(*(middle - centre * zoom))
            painter.drawImage(
                QRectF(corner, picture.mapRectToParent(picture.boundingRect()).size() * zoom), picture.qimage
            )
            for (x, y), tint in zip((self._points - centre) * zoom + middle, self._colours, strict=True):
                if not np.isnan(x):
                    painter.setPen(QPen(QColor(tint), 1.5))
                    painter.drawEllipse(QPointF(x, y), 4, 4)
            for colour, width in (("black", 3), ("white", 1)):
                painter.setPen(QPen(QColor(colour), width))
                for arm in (QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)):
                    painter.drawLine(QPointF(middle, middle) + arm * 7, QPointF(middle, middle) + arm * 18)
            painter.setPen(QPen(QColor(INK), 2))
            painter.drawRect(self.rect())


class Contrast(QToolButton):
    """A menu of the displayed contrast and brightness, which hold from photo to photo."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        ui.named(self, "Contrast", "Bring out faint landmarks. It changes only what you see").setText("Contrast")
        self.gain, self.light = self._slider("More contrast", 0), self._slider("Brightness", -100)
        fields = ui.form(("Contrast", self.gain), ("Brightness", self.light))
        reset = ui.button("Reset", "Show the photo as it is", self._reset)
        ui.pop_up(self, ui.column(fields, ui.row(ui.STRETCH, reset)))
        self._pivot = 128.0

    def _slider(self, name: str, low: int) -> QSlider:
        slider = ui.named(QSlider(Qt.Orientation.Horizontal), name)
        slider.setRange(low, 100)
        slider.setMinimumWidth(180)
        slider.valueChanged.connect(lambda: self.changed.emit())
        return slider

    def _reset(self) -> None:
        self.gain.setValue(0)
        self.light.setValue(0)

    def adapt_to(self, photo: Array) -> None:
        """Pivot the contrast on the grey of the photo's middle, where the specimen usually is."""
        middle = photo[tuple(slice(side // 3, 2 * side // 3 + 1, 1 + side // 200) for side in photo.shape[:2])]
        self._pivot = float(np.median(middle))

    @property
    def levels(self) -> tuple[float, float]:
        """The grey levels that are shown as black and as white. Full contrast stretches them eightfold."""
        span = 255 / 8 ** (self.gain.value() / 100)
        low = self._pivot * (1 - span / 255) - self.light.value() * (255 + span) / 400
        return low, low + span


def tag_places(points: Array, reach: float) -> Array:
    """Return a place `reach` from each of (k,) complex screen points, as clear of points and tags as can be."""
    taken = np.concatenate([points, np.full(len(points), np.inf)])
    for number, point in enumerate(points):
        options = point + reach * _DIRECTIONS
        room = np.abs(options[:, None] - np.delete(taken, number)).min(axis=1)
        taken[len(points) + number] = options[np.minimum(room, 1.5 * reach).argmax()]
    return taken[len(points) :]


class Numbers(pg.GraphicsObject):  # type: ignore[misc]
    """Each landmark's number beside it, in type that shrinks as the landmarks close up."""

    def __init__(self, view: PictureBox) -> None:
        super().__init__()
        self._view, self._points = view, np.zeros((0, 2))
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        view.addItem(self, ignoreBounds=True)

    def show_points(self, points: Array) -> None:
        self._points = points if len(points) <= _MOST_NUMBERS else points[:0]
        self.update()

    def boundingRect(self) -> QRectF:
        return QRectF(self._view.viewRect())

    def viewRangeChanged(self) -> None:
        self.prepareGeometryChange()

    def paint(self, painter: QPainter, *_: object) -> None:
        present = np.flatnonzero(~np.isnan(self._points[:, 0]))
        if not present.size:
            return
        spots = np.array(
            [complex(*painter.transform().map(QPointF(*self._points[each])).toTuple()) for each in present]
        )
        gaps = np.abs(spots[:, None] - spots) + np.diag(np.full(len(spots), np.inf))
        font = QFont()
        font.setPixelSize(
            int(np.clip(5 + np.median(gaps.min(axis=1).clip(max=999)) / 5, _SMALLEST_TYPE, _LARGEST_TYPE))
        )
        path, metrics = QPainterPath(), QFontMetricsF(font)
        for number, place in zip(present + 1, tag_places(spots, 5 + 0.8 * font.pixelSize()), strict=True):
            left = place.real - metrics.horizontalAdvance(str(number)) / 2
            path.addText(left, place.imag + metrics.capHeight() / 2, font, str(number))
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.strokePath(path, QPen(QColor(0, 0, 0, 200), 3, j=Qt.PenJoinStyle.RoundJoin))
        painter.fillPath(path, QColor("white"))
