"""The Report panel: the pages as they will be printed."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from morphosort.engine.core.arrays import Array
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.painting import image_of
from morphosort.widgets.common.theme import colour

_MARGIN, _WIDEST = 8, 900


class _Pages(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.images: list[QImage] = []
        self._scaled: list[QImage] = []

    def _size(self) -> QSize:
        width = max(100, min(self.width() - 2 * _MARGIN, _WIDEST))
        return QSize(width, width * self.images[0].height() // self.images[0].width() if self.images else 0)

    def fit(self) -> None:
        self._scaled = []
        self.setMinimumHeight(len(self.images) * (self._size().height() + _MARGIN) + _MARGIN)
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        size, smooth = self._size(), Qt.TransformationMode.SmoothTransformation
        dots = round(size.width() * self.devicePixelRatioF())
        self._scaled = self._scaled or [image.scaledToWidth(dots, smooth) for image in self.images]
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour("line"))
            for number, image in enumerate(self._scaled):
                left, top = (self.width() - size.width()) // 2, _MARGIN + number * (size.height() + _MARGIN)
                painter.drawImage(QRect(left, top, size.width(), size.height()), image)


class ReportPreview(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.revision = ui.Choice("Revision", tooltip="Which revision is shown, printed and saved")
        self.pages, self.note = ui.named(_Pages(), "Report pages"), ui.label(style="quiet")
        area = ui.scroll_area(ui.column(self.pages))
        area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setLayout(ui.column(ui.row(self.revision, margin=2), area, self.note, grow=area))

    def show_pages(self, pages: Sequence[Array], note: str = "") -> None:
        self.pages.images = list(map(image_of, pages))
        self.pages.fit()
        self.note.setText(note)
        self.note.setVisible(bool(note))
