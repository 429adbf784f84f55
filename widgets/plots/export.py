"""A figure as PDF, SVG or pixels: laid out again at a chosen size, dark on white, with nothing of the selection."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QBuffer, QCoreApplication, QEvent, QMarginsF, QPointF, QRectF, QSizeF
from PySide6.QtGui import QBrush, QColor, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter, QPen
from PySide6.QtSvg import QSvgGenerator

from morphosort.engine.core.files import MAKER
from morphosort.engine.core.units import MM_PER_INCH
from morphosort.widgets.common.theme import on_white
from morphosort.widgets.plots.figure import Figure
from morphosort.widgets.plots.groups import GroupShape

PRINT_DPI = 600
_TYPE_SIZES = (85, 170), (6.5, 8)
"""The widths of one and of two columns of a journal, and the points of type that suit them."""


@dataclass(frozen=True)
class ExportOptions:
    width: float = 170
    height: float | None = None
    """Both are in millimetres. With no height, it is chosen so that the data fill the figure."""
    groups: GroupShape | None = None


class _PaperPainter(QPainter):
    """Gives the dark theme's colours their light ones, and widens hairline pens to the picture's resolution."""

    def __init__(self, device: QPaintDevice, scale: float) -> None:
        super().__init__(device)
        self._scale = scale

    def setPen(self, pen: Any) -> None:
        pen = QPen(pen)
        pen.setColor(on_white(pen.color()))
        if pen.isCosmetic():
            pen.setWidthF((pen.widthF() or 1) * self._scale)
        super().setPen(pen)

    def setBrush(self, brush: Any) -> None:
        brush = QBrush(brush)
        brush.setColor(on_white(brush.color()))
        super().setBrush(brush)


class Sheet:
    """Renders a figure as pixels, SVG or PDF. It is valid only inside `laid_out`."""

    def __init__(self, figure: Figure, points: float) -> None:
        """`points` is the size of its type on paper. Symbols and lines are scaled with it."""
        self._figure, self._shrink = figure, points / figure.fontInfo().pointSizeF()
        self.dpi = figure.logicalDpiX() / self._shrink
        """The pixels of the layout in an inch of paper."""

    @property
    def area(self) -> QRectF:
        return QRectF(self._figure.canvas.ci.geometry())

    @property
    def millimetres(self) -> QSizeF:
        return self.area.size() * (MM_PER_INCH / self.dpi)

    def resize(self, width: float, height: float) -> None:
        """Lay the figure out at a size in pixels of the screen. An axis learns its width by being drawn."""
        for _ in range(2):
            self._figure.canvas.ci.setGeometry(QRectF(0, 0, width, height))
            self._paint(QImage(1, 1, QImage.Format.Format_RGB32), 1, axes_only=True)
            QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)

    def image(self, dpi: float = PRINT_DPI) -> QImage:
        scale = dpi / self.dpi
        image = QImage((self.area.size() * scale).toSize(), QImage.Format.Format_RGB32)
        image.fill(QColor("white"))
        image.setDevicePixelRatio(scale)
        self._paint(image, scale)
        for set_resolution in (image.setDotsPerMeterX, image.setDotsPerMeterY):
            set_resolution(round(1000 * dpi / MM_PER_INCH))
        return image

    def svg(self) -> bytes:
        buffer, device = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
        device.setOutputDevice(buffer)
        device.setSize((self.area.size() * self._shrink).toSize())
        device.setViewBox(self.area)
        device.setResolution(self._figure.logicalDpiX())
        device.setTitle(self._figure.name)
        device.setDescription(MAKER)
        self._paint(device, 1)
        return bytes(buffer.data().data())

    def pdf(self) -> bytes:
        buffer = QBuffer()
        buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        device = QPdfWriter(buffer)
        device.setPageSize(
            QPageSize(self.millimetres, QPageSize.Unit.Millimeter, "", QPageSize.SizeMatchPolicy.ExactMatch)
        )
        device.setPageMargins(QMarginsF())
        device.setResolution(self._figure.logicalDpiX())
        device.setTitle(self._figure.name)
        device.setCreator(MAKER)
        self._paint(device, self._shrink, zoom=self._shrink)
        return bytes(buffer.data().data())

    def _paint(self, device: QPaintDevice, scale: float, *, zoom: float = 1, axes_only: bool = False) -> None:
        """Paint with hairlines `scale` wide. `zoom` is for a device that cannot scale the whole picture itself."""
        scene = self._figure.canvas.scene()
        items = [item for item in scene.items() if hasattr(item, "setExportMode")]
        with ExitStack() as undo, _PaperPainter(device, scale) as painter:
            for item in items:
                item.setExportMode(True, {"antialias": True, "resolutionScale": zoom})
                undo.callback(item.setExportMode, False)
            if axes_only:
                scene.prepareForPaint()
                for axis in (item for item in items if isinstance(item, pg.AxisItem)):
                    axis.textWidth = 0  # Or it would stay as wide as its numbers were at the last size.
                    axis.generateDrawSpecs(painter)
            else:
                painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.LosslessImageRendering)
                scene.render(painter, QRectF(QPointF(), self.area.size() * zoom), self.area)


@contextmanager
def laid_out(figure: Figure, options: ExportOptions) -> Iterator[Sheet]:
    """Yield the figure as it is saved, and afterwards put it back as it was on the screen."""
    sheet = Sheet(figure, float(np.interp(options.width, *_TYPE_SIZES)))
    per_mm = sheet.dpi / MM_PER_INCH
    screen, width = sheet.area, options.width * per_mm
    height = options.height * per_mm if options.height else width * min(max(screen.height() / screen.width(), 0.4), 0.8)
    try:
        figure.set_exporting(True, options.groups)
        sheet.resize(width, height)
        if not options.height and (missing := _missing_height(figure)):
            sheet.resize(width, min(max(height + missing, 40 * per_mm), 1.3 * width))
        yield sheet
    finally:
        figure.set_exporting(False)
        sheet.resize(screen.width(), screen.height())


def _missing_height(figure: Figure) -> float:
    """Return the height to add so that panels with equal scales take the shape of their data."""
    panels = figure.panels
    if not panels or not all(panel.box.state["aspectLocked"] for panel in panels):
        return 0
    rows = len({round(panel.box.sceneBoundingRect().top()) for panel in panels})
    box = panels[0].box
    data = box.childrenBoundingRect()
    return float(rows * (box.width() * data.height() / data.width() - box.height())) if data.width() else 0
