"""How one specimen is drawn in the gallery."""

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPixmap

from morphosort.engine.project.types import Specimen
from morphosort.widgets.common.icons import icon
from morphosort.widgets.common.painting import draw_fitted
from morphosort.widgets.common.theme import colour
from morphosort.widgets.plots.canvas import BACKGROUND
from morphosort.widgets.specimens.listing import Listing

MARGIN = 5
_ROUNDING, _BADGE = 5, 20


def picture_area(tile: QRect) -> QRect:
    side = tile.width() - 2 * MARGIN
    return QRect(tile.left() + MARGIN, tile.top() + MARGIN, side, side)


def paint_tile(
    painter: QPainter, tile: QRect, specimen: Specimen, pixmap: QPixmap | None, listing: Listing, *, selected: bool
) -> None:
    """Paint a specimen's tile. A solid frame shows its class, and a dotted one a sure suggestion."""
    area, name, guess = picture_area(tile), listing.class_of(specimen), listing.guess_of(specimen)
    painter.save()
    painter.setPen(Qt.PenStyle.NoPen)
    if selected:
        painter.setBrush(colour("accent"))
        painter.drawRoundedRect(QRectF(tile).adjusted(0.5, 0.5, -0.5, -0.5), _ROUNDING + 2, _ROUNDING + 2)
    painter.setOpacity(0.35 if specimen.excluded else 1)
    frame = QPainterPath()
    frame.addRoundedRect(QRectF(area), _ROUNDING, _ROUNDING)
    painter.fillPath(frame, QColor(BACKGROUND))
    if pixmap:
        painter.save()
        painter.setClipPath(frame)
        draw_fitted(painter, pixmap, area)
        painter.restore()
    badge = QRect(area.left() + 3, area.top() + 3, _BADGE, _BADGE)
    if name:
        painter.strokePath(frame, QPen(QColor(listing.marks.colour(name)), 3))
        listing.marks.icon(name).paint(painter, badge)
        if specimen.suggested:
            icon("auto-fix", "on_accent").paint(painter, badge.translated(area.width() - _BADGE - 6, 0))
    elif guess and guess.sure:
        painter.strokePath(frame, QPen(QColor(listing.marks.colour(guess.name)), 3, Qt.PenStyle.DotLine))
    _write(painter, QRect(tile.left() + 2, area.bottom() + 3, tile.width() - 4, 0), specimen, listing, selected)
    painter.restore()


def _write(painter: QPainter, line: QRect, specimen: Specimen, listing: Listing, selected: bool) -> None:
    metrics, firm = painter.fontMetrics(), bool(listing.class_of(specimen))
    line.setHeight(metrics.height())
    for position, caption in enumerate(captions := listing.captions, 1):
        strong = position == len(captions) and (firm or len(captions) > 1)
        painter.setPen(colour("on_accent" if selected else "ink" if strong else "quiet"))
        text = caption(specimen)
        elide = Qt.TextElideMode.ElideLeft if text == specimen.name else Qt.TextElideMode.ElideRight
        painter.drawText(line, Qt.AlignmentFlag.AlignCenter, metrics.elidedText(text, elide, line.width()))
        line.translate(0, metrics.height())
