"""Specimens as thumbnails."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QAbstractItemView, QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from morphosort.widgets.common.controls import named
from morphosort.widgets.common.marks import THUMBNAIL
from morphosort.widgets.common.tables import Index
from morphosort.widgets.specimens.listing import SpecimenRows

_MARGIN = 5


class _Tile(QStyledItemDelegate):
    def __init__(self, view: QListView, rows: SpecimenRows) -> None:
        super().__init__(view)
        self._view, self._rows = view, rows

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(THUMBNAIL + 4 * _MARGIN, THUMBNAIL + 2 * _MARGIN + 2 * self._view.fontMetrics().height())

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        specimen, listing, metrics = self._rows.rows[index.row()], self._rows.listing, self._view.fontMetrics()
        tile, selected = option.rect, bool(option.state & QStyle.StateFlag.State_Selected)
        picture = QRect(tile.left() + 2 * _MARGIN, tile.top() + _MARGIN, THUMBNAIL, THUMBNAIL)
        painter.save()
        if selected:
            painter.fillRect(tile, option.palette.highlight())
        painter.setOpacity(0.35 if specimen.excluded else 1)
        if pixmap := self._rows.thumbnail(specimen):
            painter.drawPixmap(picture, pixmap)
        name = listing.class_of(specimen)
        painter.setPen(QPen(QColor(listing.marks.colour(name)), 3))
        painter.drawRect(picture)
        listing.marks.icon(name).paint(painter, QRect(picture.left() + 2, picture.top() + 2, 16, 16))
        painter.setPen((option.palette.highlightedText() if selected else option.palette.text()).color())
        lines = (
            (specimen.name, Qt.TextElideMode.ElideMiddle),
            (self._rows.texts[1](specimen), Qt.TextElideMode.ElideRight),
        )
        for number, (text, elide) in enumerate(lines):
            line = QRect(tile.left(), picture.bottom() + 3 + number * metrics.height(), tile.width(), metrics.height())
            painter.drawText(line, Qt.AlignmentFlag.AlignCenter, metrics.elidedText(text, elide, tile.width() - 4))
        painter.restore()


def gallery(rows: SpecimenRows) -> QListView:
    view = named(QListView(), "Gallery")
    view.setFlow(QListView.Flow.LeftToRight)
    view.setWrapping(True)
    view.setResizeMode(QListView.ResizeMode.Adjust)
    view.setLayoutMode(QListView.LayoutMode.Batched)
    view.setBatchSize(2000)
    view.setUniformItemSizes(True)
    view.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
    view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    view.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
    view.verticalScrollBar().setSingleStep(24)
    view.setItemDelegate(_Tile(view, rows))
    view.setModel(rows)
    return view
