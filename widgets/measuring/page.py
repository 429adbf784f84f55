"""The table of measurements and their histograms, linked to the selection."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit, QSplitter, QTabWidget, QWidget

from morphosort.engine.core.blocks import Table
from morphosort.engine.core.problems import abbreviated_list, without_flags
from morphosort.engine.workflows.measuring.table import Measurements
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.class_styles import ClassStyles
from morphosort.widgets.common.tables import DataTable
from morphosort.widgets.measuring.histogram import Histogram

_CLASS, _MOST_VALUES = "Class", 24


class MeasurePage(QWidget):
    picked = Signal(object)
    save_wanted = Signal(object)
    distances_typed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.measured: Measurements | None = None
        self.found: Measurements | None = None
        """The same, in the unit that is shown."""
        self.table: DataTable | None = None
        self.histogram: Histogram | None = None
        self._whole, self._marks, self._none = Table("", [], []), ClassStyles(), ""
        self._rows: list[int] = []
        self._selection: Sequence[str] = ()
        self.verdict, self.notes = ui.label("Measuring…", style="heading"), ui.label(style="warning")
        self.notes.hide()
        self.quantity = ui.Choice("Histogram of", tooltip="The measurement to plot").on_pick(self._draw_plot)
        self.by = ui.Choice("Colour by", tooltip="The class, the group or a column of the sheet").on_pick(
            self._draw_plot
        )
        self.only = ui.Choice("Show only", tooltip="The export follows this too").on_pick(self._draw)
        for each in (self.quantity, self.by, self.only):
            each.setMinimumContentsLength(13)
        self.distances = ui.named(QLineEdit(), "Distances", "Pairs of landmarks to measure between, by their numbers")
        self.distances.setPlaceholderText("such as 1-2, 3-12")
        self.distances.editingFinished.connect(lambda: self.distances_typed.emit(self.distances.text()))
        self.between = ui.container(ui.row(ui.label("Distances", wrap=False), self.distances))
        self.rows_slot, self._plot, self._summary = ui.Placeholder(), ui.Placeholder(), ui.Placeholder()
        tabs = ui.named(QTabWidget(), "Views of the measurements")
        tabs.setDocumentMode(True)
        tabs.addTab(self._plot, "Histogram")
        tabs.addTab(self._summary, "Summary")
        tabs.setCornerWidget(ui.container(ui.row(self.quantity, self.by)))
        parts = QSplitter(Qt.Orientation.Vertical)
        for part in (self.rows_slot, tabs):
            parts.addWidget(part)
        parts.setSizes([1000, 1150])
        head = ui.row(self.verdict)
        choices = ui.row(ui.label("Show", wrap=False), self.only, self.between, ui.STRETCH)
        self.setLayout(ui.column(head, self.notes, choices, parts, grow=parts, margin=6))
        self.between.hide()

    def show_nothing(self, reason: str) -> None:
        self.measured = self.found = self.table = self.histogram = None
        self.verdict.setText(reason)
        self.notes.hide()
        for slot in (self.rows_slot, self._plot, self._summary):
            slot.put(None)

    def show_measurements(self, found: Measurements, table: Table, marks: ClassStyles, none: str) -> None:
        """Show the measurements and their unfiltered `table`. `none` is what specimens without a class are called."""
        if (table.columns, marks) != (self._whole.columns, self._marks):
            self.table = None
        self.measured, found = found, found.for_people()
        self.found, self._whole, self._marks, self._none = found, table, marks, none
        self.verdict.setText(found.verdict)
        notes = [
            without_flags(each.message) + (f" ({abbreviated_list(each.specimens, 1)})" if each.specimens else "")
            for each in found.problems[:3]
        ]
        self.notes.setText("\n".join(notes))
        self.notes.setVisible(bool(notes))
        usual = next((each.title for each in found.columns if each.quantity.power == 1), None)
        self.quantity.offer(ui.plain_options(each.title for each in found.columns), self.quantity.value or usual)
        counts = {title: Counter(texts) for title, texts in self._facts().items()}
        few = [title for title, each in counts.items() if 1 < len(each) <= _MOST_VALUES or title == _CLASS]
        self.by.offer(
            [(f"By {t.lower()}" if t != _CLASS or marks.classes else "All together", t) for t in few], self.by.value
        )
        self.by.setVisible(len(few) > 1)
        filters = [
            (f"{title}: {text or 'none'} ({count:,})", (title, text))
            for title in few
            for text, count in sorted(counts[title].items())
            if count < len(found.ids)
        ]
        self.only.offer([(f"All ({len(found.ids):,})", None), *filters], self.only.value)
        self._draw()

    def _facts(self) -> dict[str, tuple[str, ...]]:
        assert self.found is not None
        own = {_CLASS: self.found.classes, "Group": self.found.groups, "Note": self.found.notes}
        return own | {f"{title} (sheet)" if title in own else title: each for title, each in self.found.extras.items()}

    @property
    def rows_in_view(self) -> list[int]:
        """The table's rows, as they are filtered and sorted."""
        return [self._rows[each] for each in self.table.order] if self.table else []

    def _draw(self) -> None:
        if self.found is None:
            return
        title, wanted = self.only.value or (_CLASS, None)
        self._rows = [row for row, text in enumerate(self._facts()[title]) if wanted in (None, text)]
        table = replace(self._whole, rows=[self._whole.rows[row] for row in self._rows])
        self.histogram = None  # It is of other rows, and the table's reset would mark the selection on it.
        if self.table is None:
            self.table = DataTable(table, self._marks)
            self.table.rows_picked.connect(lambda rows: self._pick([self._rows[row] for row in rows]))
            self.table.view.model().modelReset.connect(lambda: self.show_selection(self._selection))
            self.table.view.horizontalHeader().sectionClicked.connect(self._plot_column)
            self.rows_slot.put(self.table)
        else:
            self.table.show_table(table)
        self.table.view.setColumnHidden(1, not self._marks.classes)
        self._draw_plot()

    def _plot_column(self, position: int) -> None:
        if (title := self._whole.columns[position]) != self.quantity.value and self.quantity.findText(title) >= 0:
            self.quantity.show_value(title)
            self._draw_plot()

    def _draw_plot(self) -> None:
        if self.found is None or not self.found.columns:
            return
        column, by = self.found.columns[self.quantity.currentIndex()], self.by.value
        keys = self._facts()[by]
        marks = self._marks if by == _CLASS else ClassStyles(sorted(set(keys) - {""}))
        self.histogram = Histogram(
            column, self.found.whole(self._rows), keys, marks, self._none if by == _CLASS else "none"
        )
        self.histogram.rows_picked.connect(self._pick)
        self.histogram.save_wanted.connect(self.save_wanted)
        self._plot.put(self.histogram)
        title = by if self._marks.classes or by != _CLASS else "Specimens"
        self._summary.put(DataTable(self.found.by_class(keys, self._rows, title), self._marks))
        self.show_selection(self._selection)

    def redraw(self) -> None:
        self._draw_plot()

    def _pick(self, rows: Sequence[int]) -> None:
        if self.found:
            self.picked.emit([self.found.ids[row] for row in rows])

    def show_selection(self, ids: Sequence[str]) -> None:
        self._selection = ids
        if self.found and self.table and self.isVisible():
            places = {self.found.ids[row]: place for place, row in enumerate(self._rows)}
            chosen = [places[each] for each in ids if each in places]
            self.table.show_picked(chosen)
            if self.histogram:
                self.histogram.show_rows([self._rows[each] for each in chosen])
