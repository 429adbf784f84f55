"""Setting the limits that a lot must meet."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from morphosort.engine.project.share_limits import Limit, limits_error
from morphosort.engine.workflows.teaching.summaries import good_class
from morphosort.widgets.common import controls as ui


class _Row(QWidget):
    edited = Signal()
    removed = Signal()

    def __init__(self, number: int) -> None:
        super().__init__()
        self._side = ui.Choice(f"Side of limit {number}", [("At most", "most"), ("At least", "least")])
        self._side.setMinimumContentsLength(5)
        self._percent = ui.named(QDoubleSpinBox(), f"Share of limit {number}", "A lot with exactly this share passes.")
        self._percent.setRange(0, 100)
        self._percent.setSuffix("%")
        self._percent.setKeyboardTracking(False)
        self._percent.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        self._label = ui.Choice(f"Class of limit {number}")
        remove = ui.icon_tool(f"Remove limit {number}", "close", "Remove this limit", self.removed.emit)
        for choice in (self._side, self._label):
            choice.on_pick(self.edited.emit)
        self._percent.valueChanged.connect(lambda _: self.edited.emit())
        self.setLayout(ui.column(ui.row(self._side, self._percent, remove, grow=self._percent), self._label))

    @property
    def limit(self) -> Limit:
        return Limit(self._label.value, self._side.value, round(self._percent.value() / 100, 6))

    def show_limit(self, classes: Sequence[str], limit: Limit) -> None:
        self._side.show_value(limit.side)
        self._label.offer(ui.plain_options(dict.fromkeys([*classes, limit.label])), limit.label)
        with ui.signals_blocked(self._percent):
            self._percent.setValue(100 * limit.share)


class LimitsEditor(QWidget):
    """Edits a list of limits. It emits contradictory ones too, with a warning, as they may be half typed."""

    changed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._classes: Sequence[str] = ()
        self._limits: tuple[Limit, ...] = ()
        self._good = ""
        self._rows: list[_Row] = []
        self._list = ui.column()
        self._list.setSpacing(12)
        self.warning = ui.label(style="warning")
        self.warning.hide()
        self.add = ui.button("Add a limit", "Lots then pass or fail, by a rule such as “at most 5% empty”.", self._add)
        self.add.setEnabled(False)
        self.setLayout(ui.column(self._list, self.warning, ui.row(self.add, ui.STRETCH)))

    def show_limits(self, classes: Sequence[str], limits: Sequence[Limit], commonest: str) -> None:
        """Show the limits. `commonest` is taken for the good class, unless a name says which that is."""
        self._good = good_class(classes) or commonest
        if (classes, limits) == (self._classes, self._limits):  # So that a figure being typed is left alone.
            return
        self._classes, self._limits = classes, tuple(limits)
        while len(self._rows) < len(limits):
            self._append_row()
        for position, row in enumerate(self._rows):
            row.setVisible(position < len(limits))
            if position < len(limits):
                row.show_limit(classes, limits[position])
        self.warning.setText(limits_error(limits, classes))
        self.warning.setVisible(bool(self.warning.text()))
        self.add.setEnabled(len(classes) > 1)

    def _append_row(self) -> None:
        position, row = len(self._rows), _Row(len(self._rows) + 1)
        row.edited.connect(lambda: self._put(position, row.limit))
        row.removed.connect(lambda: self._put(position))
        self._rows.append(row)
        self._list.addWidget(row)

    def _add(self) -> None:
        free = [
            name for name in self._classes if name != self._good and all(each.label != name for each in self._limits)
        ]
        limit = Limit(free[-1], "most", 0.05) if free else Limit(self._good or self._classes[0], "least", 0.9)
        self._put(len(self._limits), limit)

    def _put(self, position: int, *limits: Limit) -> None:
        self.show_limits(self._classes, (*self._limits[:position], *limits, *self._limits[position + 1 :]), self._good)
        self.changed.emit(self._limits)
