"""Tables that sort, and copy into a spreadsheet."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import groupby
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QAction, QKeySequence, QPixmap
from PySide6.QtWidgets import QAbstractItemView, QApplication, QTableView, QWidget

from morphosort.engine.core.blocks import Cell, Table, cell_text
from morphosort.engine.reports.formats.writers import delimited
from morphosort.widgets.common.class_styles import ClassStyles
from morphosort.widgets.common.controls import column, named, signals_blocked

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
DISPLAY, DECORATION, ALIGNMENT = Role.DisplayRole.value, Role.DecorationRole.value, Role.TextAlignmentRole.value
NO_PARENT = QModelIndex()


def copy_rows(rows: Iterable[Sequence[Cell]]) -> None:
    QApplication.clipboard().setText(delimited(rows, "\t"))


def add_shortcut(
    widget: QWidget, text: str, key: QKeySequence.StandardKey | str, pressed: Callable[[], object]
) -> QAction:
    """Add and return an action whose key works while the widget or a child of it has the focus."""
    action = QAction(text, widget)
    action.setShortcut(QKeySequence(key))
    action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
    action.triggered.connect(lambda: pressed())
    widget.addAction(action)
    return action


def row_table(name: str) -> QTableView:
    view = named(QTableView(), name)
    view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    view.setAlternatingRowColors(True)
    view.setShowGrid(False)
    view.setWordWrap(False)
    view.setTabKeyNavigation(False)
    view.verticalHeader().hide()
    view.verticalHeader().setDefaultSectionSize(view.fontMetrics().height() + 6)
    header = view.horizontalHeader()
    header.setHighlightSections(False)
    header.setStretchLastSection(True)
    header.setResizeContentsPrecision(30)
    header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
    header.setSortIndicatorClearable(True)
    view.setSortingEnabled(True)
    return view


def selected_rows(view: QAbstractItemView) -> list[int]:
    # Going by ranges avoids one call into Python for each cell.
    selection = view.selectionModel().selection()
    runs = map(selection.at, range(selection.count()))
    return sorted({row for run in runs for row in range(run.top(), run.bottom() + 1)})


def selection_of(model: QAbstractTableModel, rows: Sequence[int]) -> QItemSelection:
    """Return ascending rows as a selection, with one range for each run of them."""
    selection = QItemSelection()
    for _, pairs in groupby(enumerate(rows), lambda pair: pair[1] - pair[0]):
        run = [row for _, row in pairs]
        selection.select(model.index(run[0], 0), model.index(run[-1], model.columnCount() - 1))
    return selection


@cache
def _gap() -> QPixmap:
    """Return a blank that keeps a text clear of the figure to its left."""
    gap = QPixmap(8, 1)
    gap.fill(Qt.GlobalColor.transparent)
    return gap


class _Rows(QAbstractTableModel):
    def __init__(self, parent: QWidget, table: Table, marks: ClassStyles) -> None:
        super().__init__(parent)
        self.table, self.order, self._marks = table, list(range(len(table.rows))), marks

    def rowCount(self, parent: Index = NO_PARENT) -> int:
        return len(self.order)

    def columnCount(self, parent: Index = NO_PARENT) -> int:
        return len(self.table.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        return self.table.columns[section] if role == DISPLAY and orientation == Qt.Orientation.Horizontal else None

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        cell = self.table.rows[self.order[index.row()]][index.column()]
        if role == ALIGNMENT and isinstance(cell, int | float):
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role == DECORATION and isinstance(cell, str):
            return self._marks.icon(cell) if cell in self._marks.classes else _gap() if index.column() else None
        return cell_text(cell) if role == DISPLAY else None

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        def key(row: int) -> tuple[bool, float, str]:
            cell = self.table.rows[row][column] if column >= 0 else row
            return (False, cell, "") if isinstance(cell, int | float) else (True, 0, (cell or "").casefold())

        self.beginResetModel()
        self.order.sort(key=key, reverse=column >= 0 and order == Qt.SortOrder.DescendingOrder)
        self.endResetModel()


class DataTable(QWidget):
    rows_picked = Signal(object)
    """Positions among the table's own rows, however it is sorted."""

    def __init__(self, table: Table, marks: ClassStyles | None = None) -> None:
        super().__init__()

        self.view = row_table(table.title)
        self._rows = _Rows(self, table, marks or ClassStyles())
        self.view.setModel(self._rows)
        self.view.horizontalHeader().setStretchLastSection(False)
        self.view.resizeColumnsToContents()
        for position in range(len(table.columns)):
            self.view.setColumnWidth(position, self.view.columnWidth(position) + 16)
        self.view.selectionModel().selectionChanged.connect(lambda: self.rows_picked.emit(self._picked()))
        self.view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        add_shortcut(
            self.view, "Copy", QKeySequence.StandardKey.Copy, lambda: self._copy(self._picked() or self._rows.order)
        )
        add_shortcut(self.view, "Copy the whole table", "", lambda: self._copy(self._rows.order))
        self.setLayout(column(self.view))

    @property
    def order(self) -> list[int]:
        """Positions among the table's own rows, as they are sorted."""
        return self._rows.order

    def show_table(self, table: Table) -> None:
        """Show another table with the same columns, keeping the sorting and the scroll position."""
        header, scrolled = self.view.horizontalHeader(), self.view.verticalScrollBar().value()
        self._rows.table, self._rows.order = table, list(range(len(table.rows)))
        self._rows.sort(header.sortIndicatorSection(), header.sortIndicatorOrder())
        self.view.verticalScrollBar().setValue(scrolled)

    def show_picked(self, rows: Sequence[int]) -> None:
        """Select these rows without emitting a signal, and scroll to the first."""
        if set(rows) == set(self._picked()):
            return
        places = {row: place for place, row in enumerate(self.order)}
        selection = selection_of(self._rows, sorted(places[row] for row in rows))
        flags, model = QItemSelectionModel.SelectionFlag, self.view.selectionModel()
        with signals_blocked(self):
            model.select(selection, flags.ClearAndSelect)
            if rows:
                across = self.view.horizontalScrollBar().value()
                model.setCurrentIndex(self._rows.index(places[rows[0]], 0), flags.NoUpdate)
                self.view.scrollTo(model.currentIndex())
                self.view.horizontalScrollBar().setValue(across)

    def _picked(self) -> list[int]:
        return [self._rows.order[row] for row in selected_rows(self.view)]

    def _copy(self, rows: Sequence[int]) -> None:
        copy_rows([self._rows.table.columns, *(self._rows.table.rows[row] for row in rows)])
