"""Drawing arrays and pictures with Qt."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QImage, QPainter, QPixmap

from morphosort.engine.core.arrays import Array


def image_of(picture: Array) -> QImage:
    """Return a grey or RGB picture of bytes as an image that owns its pixels."""
    rows, columns = picture.shape[:2]
    layout = QImage.Format.Format_RGB888 if picture.ndim == 3 else QImage.Format.Format_Grayscale8
    return QImage(picture.tobytes(), columns, rows, picture[0].size, layout).copy()


def draw_fitted(painter: QPainter, picture: QPixmap, area: QRect) -> None:
    """Draw a picture in the middle of an area, as large as fits."""
    place = QRect(area.topLeft(), picture.size().scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio))
    place.moveCenter(area.center())
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawPixmap(place, picture)
