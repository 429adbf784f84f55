"""The picture in the import preview."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from morphosort.engine.core.arrays import Array
from morphosort.engine.workflows.inputs.preview import FilePreview
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.painting import image_of
from morphosort.widgets.plots.canvas import BACKGROUND, INK
from morphosort.widgets.trays.outlines import OUTLINE_COLOUR


class FileView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        ui.named(self, "Preview", "Click a row of the table to see that one")
        self.file: FilePreview | None = None
        self._outlined = False
        self.setMinimumHeight(150)

    def show_file(self, file: FilePreview | None, *, outlined: bool) -> None:
        self.file, self._outlined = file, outlined
        self.setVisible(file is not None)
        self.update()

    @property
    def caption(self) -> str:
        found = self.file.outlines if self.file and self._outlined else None
        return (self.file.name if self.file else "") + ("" if found is None else f": {len(found):,} found")

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(self.rect()).adjusted(8, 8, -8, -self.fontMetrics().height() - 10)
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillRect(self.rect(), QColor(BACKGROUND))
            painter.setPen(QColor(INK))
            below = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom
            painter.drawText(self.rect().adjusted(0, 0, 0, -4), below, self.caption)
            if self.file and self.file.picture is not None:
                _paint_picture(painter, area, self.file.picture, (self._outlined and self.file.outlines) or ())
            elif self.file and self.file.points is not None:
                _paint_points(painter, area, self.file.points)


def _paint_picture(painter: QPainter, area: QRectF, picture: Array, outlines: tuple[Array, ...]) -> None:
    rows, columns = picture.shape[:2]
    scale = min(area.width() / columns, area.height() / rows)
    painter.translate(area.center() - QPointF(columns, rows) * (scale / 2))
    painter.scale(scale, scale)
    painter.drawImage(0, 0, image_of(picture))
    painter.setPen(QPen(QColor(OUTLINE_COLOUR), 1.5 / scale))
    # Points are skipped so that about 4,000 are drawn in all.
    for line in outlines:
        painter.drawPolygon([QPointF(*point) for point in line[:: 1 + len(line) * len(outlines) // 4000].tolist()])


def _paint_points(painter: QPainter, area: QRectF, points: Array) -> None:
    if len(points := points[np.isfinite(points).all(axis=1)] * (1, -1)):
        scale = 0.95 / max((np.ptp(points, axis=0) / (area.width(), area.height())).max(), 1e-300)
        placed = (points - (points.min(axis=0) + points.max(axis=0)) / 2) * scale
        painter.setPen(QPen(QColor("white"), 5, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
        painter.drawPoints([area.center() + QPointF(*point) for point in placed.tolist()])
