"""Specimens as thumbnails, in rows that fill the width, under a heading for each section."""

import math
from bisect import bisect_right
from itertools import accumulate, pairwise

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QModelIndex, QPoint, QRect, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QRegion, QWheelEvent
from PySide6.QtWidgets import QAbstractItemView, QApplication

from morphosort.widgets.common.controls import named
from morphosort.widgets.common.tables import Index, selected_rows
from morphosort.widgets.common.theme import colour
from morphosort.widgets.specimens.dragging import DragPreview
from morphosort.widgets.specimens.listing import SpecimenRows
from morphosort.widgets.specimens.tiles import MARGIN, paint_tile, picture_area

SIZES = (64, 80, 100, 130, 170, 230)
"""A tile's rough width in pixels at each zoom."""
_EDGE = 4
_Move = QAbstractItemView.CursorAction
_Flag = QItemSelectionModel.SelectionFlag


class Gallery(QAbstractItemView):
    """The thumbnail view. Dragging a picture carries the selection, and dragging from between them selects."""

    def __init__(self, rows: SpecimenRows) -> None:
        super().__init__()
        named(self, "Gallery")
        self._rows, self._size = rows, 2
        self._starts, self._tops = [0], [0]
        """Of each section, and one past the last: its first row, and its place on the page."""
        self._columns = self._width = self._height = self._heading = 1
        self._pressed_at: QPoint | None = None
        self._drag: DragPreview | None = None
        self._sweeping = False
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setModel(rows)
        rows.shown.connect(self.updateGeometries)

    def zoom(self, by: int) -> None:
        self._size = max(0, min(self._size + by, len(SIZES) - 1))
        self.updateGeometries()
        self.scrollTo(self.currentIndex())

    def updateGeometries(self) -> None:
        room, line = self.viewport().width() - 2 * _EDGE, self.fontMetrics().height()
        self._columns = max(1, round(room / SIZES[self._size]))
        self._width = max(room // self._columns, 4 * MARGIN)
        self._height = self._width + line * len(self._rows.listing.captions)
        self._starts = [*(first for first, _ in self._rows.sections), len(self._rows.rows)]
        self._heading = line + 12 if any(title for _, title in self._rows.sections) else _EDGE
        lines = (math.ceil((end - first) / self._columns) for first, end in pairwise(self._starts))
        heights = (self._heading + count * self._height for count in lines)
        self._tops = list(accumulate(heights, initial=0))
        bar = self.verticalScrollBar()
        bar.setRange(0, max(0, self._tops[-1] + _EDGE - self.viewport().height()))
        bar.setPageStep(self.viewport().height())
        bar.setSingleStep(self._height // 4)
        self.viewport().update()

    def _tile(self, row: int) -> QRect:
        """Return where a row of the model is drawn in the viewport."""
        section = bisect_right(self._starts, row) - 1
        down, across = divmod(row - self._starts[section], self._columns)
        top = self._tops[section] + self._heading + down * self._height - self.verticalOffset()
        return QRect(_EDGE + across * self._width, top, self._width, self._height)

    def _section_at(self, y: int) -> int:
        return max(0, min(bisect_right(self._tops, y + self.verticalOffset()), len(self._tops) - 1) - 1)

    def _runs_in(self, area: QRect) -> list[range]:
        """Return, for each line of tiles, the model's rows that the area touches."""
        runs, left = [], max(0, (area.left() - _EDGE) // self._width)
        right = min(self._columns, (area.right() - _EDGE) // self._width + 1)
        for section in (
            range(self._section_at(area.top()), self._section_at(area.bottom()) + 1) if self._rows.rows else ()
        ):
            first, end = self._starts[section : section + 2]
            top = self._tops[section] + self._heading - self.verticalOffset()
            for line in range(max(0, (area.top() - top) // self._height), (area.bottom() - top) // self._height + 1):
                start = first + line * self._columns
                runs.append(range(start + left, min(start + right, end, len(self._rows.rows))))
        return list(filter(None, runs))

    def visualRect(self, index: Index) -> QRect:
        return self._tile(index.row()) if index.isValid() else QRect()

    def indexAt(self, point: QPoint) -> QModelIndex:
        runs = self._runs_in(QRect(point, point))
        return self._rows.index(runs[0][0], 0) if runs else QModelIndex()

    def scrollTo(self, index: Index, hint: object = None) -> None:
        if index.isValid():
            tile, bar = self._tile(index.row()), self.verticalScrollBar()
            above = tile.top() - (self._heading if index.row() - self._columns < self._start_of(index.row()) else 0)
            bar.setValue(bar.value() + min(above, max(0, tile.bottom() + _EDGE - self.viewport().height())))

    def _start_of(self, row: int) -> int:
        return self._starts[bisect_right(self._starts, row) - 1]

    def moveCursor(self, action: _Move, modifiers: Qt.KeyboardModifier) -> QModelIndex:
        row, last = max(0, self.currentIndex().row()), len(self._rows.rows) - 1
        lines = max(1, self.viewport().height() // self._height)
        down = {_Move.MoveDown: 1, _Move.MoveUp: -1, _Move.MovePageDown: lines, _Move.MovePageUp: -lines}.get(action, 0)
        column = (row - self._start_of(row)) % self._columns
        for _ in range(abs(down)):
            row = self._line_beside(row, down > 0, column)
        moves = {_Move.MoveLeft: row - 1, _Move.MoveRight: row + 1, _Move.MoveHome: 0, _Move.MoveEnd: last}
        return self._rows.index(max(0, min(moves.get(action, row), last)), 0)

    def _line_beside(self, row: int, below: bool, column: int) -> int:
        """Return the row at `column` of the next line of tiles below or above, or the last of a shorter line."""

        def line_of(row: int) -> range:
            first, end = self._starts[(section := bisect_right(self._starts, row)) - 1], self._starts[section]
            start = row - (row - first) % self._columns
            return range(start, min(start + self._columns, end))

        if not self._rows.rows:
            return row
        other = line_of(row).stop if below else line_of(row).start - 1
        return line_of(other)[: column + 1][-1] if 0 <= other < len(self._rows.rows) else row

    def horizontalOffset(self) -> int:
        return 0

    def verticalOffset(self) -> int:
        return self.verticalScrollBar().value()

    def isIndexHidden(self, index: Index) -> bool:
        return False

    def setSelection(self, area: QRect, command: _Flag) -> None:
        """Select the tiles in a swept area or, with Shift, all from one specimen to another in reading order."""
        corners = [self.indexAt(corner).row() for corner in (area.topLeft(), area.bottomRight())]
        in_order = not self._sweeping and min(corners) >= 0
        self._select([range(min(corners), max(corners) + 1)] if in_order else self._runs_in(area.normalized()), command)

    def _select(self, runs: list[range], command: _Flag) -> None:
        selection = QItemSelection()
        for run in runs:
            selection.select(self._rows.index(run[0], 0), self._rows.index(run[-1], 0))
        self.selectionModel().select(selection, command | _Flag.Rows)

    def visualRegionForSelection(self, selection: QItemSelection) -> QRegion:
        return QRegion(self.viewport().rect())

    def paintEvent(self, event: QPaintEvent) -> None:
        rows, area, chosen = self._rows, event.rect(), self.selectionModel()
        with QPainter(self.viewport()) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            for row in (row for run in self._runs_in(area) for row in run):
                specimen, selected = rows.rows[row], chosen.isSelected(rows.index(row, 0))
                paint_tile(
                    painter, self._tile(row), specimen, rows.thumbnail(specimen), rows.listing, selected=selected
                )
            for section in range(self._section_at(area.top()), self._section_at(area.bottom()) + 1):
                if self._heading > _EDGE:
                    self._paint_heading(painter, section)

    def heading_area(self, section: int) -> QRect:
        top = self._tops[section] - self.verticalOffset()
        return QRect(_EDGE + MARGIN, top + 4, self.viewport().width() - 2 * (_EDGE + MARGIN), self._heading - 4)

    def _paint_heading(self, painter: QPainter, section: int) -> None:
        area, count, font = self.heading_area(section), self._starts[section + 1] - self._starts[section], self.font()
        painter.setFont(font)
        painter.setPen(colour("link"))
        offer = f"Select all {count:,}" if count > 1 else "Select it"
        painter.drawText(area, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, offer)
        font.setBold(True)
        painter.setFont(font)
        painter.setPen(colour("ink"))
        title = painter.fontMetrics().elidedText(
            self._rows.sections[section][1], Qt.TextElideMode.ElideRight, area.width() - 120
        )
        painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, title)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, left = event.position().toPoint(), event.button() == Qt.MouseButton.LeftButton
        index, section = self.indexAt(point), self._section_at(point.y())
        if left and self._heading > _EDGE and self.heading_area(section).contains(point):
            adding = event.modifiers() & Qt.KeyboardModifier.ControlModifier
            self.selectionModel().setCurrentIndex(self._rows.index(self._starts[section], 0), _Flag.NoUpdate)
            self._select(
                [range(*self._starts[section : section + 2])], _Flag.Select if adding else _Flag.ClearAndSelect
            )
            return
        plain = left and event.modifiers() == Qt.KeyboardModifier.NoModifier
        self._pressed_at = (
            point if plain and index.isValid() and picture_area(self.visualRect(index)).contains(point) else None
        )
        if self._pressed_at is None or not self.selectionModel().isSelected(index):
            super().mousePressEvent(event)
        self._sweeping = left and self._pressed_at is None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed_at is None:
            if self._sweeping:
                super().mouseMoveEvent(event)
        elif self._drag:
            self._drag.follow(event.globalPosition().toPoint())
        elif (event.position().toPoint() - self._pressed_at).manhattanLength() > QApplication.startDragDistance():
            specimen = self._rows.rows[self.indexAt(self._pressed_at).row()]
            self._drag = DragPreview(self, self._rows.thumbnail(specimen), len(selected_rows(self)))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        held, carried, self._pressed_at, self._drag = self._pressed_at, self._drag, None, None
        if carried:
            carried.drop_at(event.globalPosition().toPoint())
        elif held is not None:
            self.selectionModel().setCurrentIndex(self.indexAt(held), _Flag.ClearAndSelect | _Flag.Rows)
        else:
            super().mouseReleaseEvent(event)
        self._sweeping = False

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom(1 if event.angleDelta().y() > 0 else -1)
        else:
            super().wheelEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Do nothing: letters are shortcuts here, and must not move the selection."""
