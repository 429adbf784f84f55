"""The Lots panel: every lot, a search, and each class's share over time."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit, QSplitter, QWidget

from morphosort.engine.core.blocks import Cell, Share, Table, shown_time
from morphosort.engine.core.problems import count_of
from morphosort.engine.project.storage.revisions import Entry
from morphosort.engine.workflows.lots.register import Line, Register, shares_of, timestamp
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.class_styles import ClassStyles
from morphosort.widgets.common.tables import DataTable, add_shortcut
from morphosort.widgets.plots.figure import Figure

_MOST_CURVES = 12


def _plain_share(entry: Entry, name: str) -> Share | None:
    """Return the class's share of the count. Entries that have no counts give their estimate."""
    if name in entry.counts and entry.specimens:
        return Share(entry.counts[name] / entry.specimens)
    return shares_of(entry, name)[0]


def _listing(register: Register) -> Table:
    classes, rows = register.classes, []
    for line in register.lines:
        entry = line.entry
        status = line.status + (f", revision {entry.revision}" if entry.revision > 1 else "")
        row: list[Cell] = [entry.name, shown_time(entry.started), status, entry.grade or entry.outcome, entry.specimens]
        row += [_plain_share(entry, name) for name in classes]
        rows.append(
            [*row, entry.thousand_mass, entry.operator, entry.species, entry.supplier, entry.sample, entry.model]
        )
    columns = ["Lot", "Started", "Status", "Verdict", "Specimens", *classes, "1,000 seeds (g)", "Operator"]
    columns += "Species", "Supplier", "Description", "Model"
    kept = [n for n in range(len(columns)) if any(row[n] not in (None, "") for row in rows)]
    return Table("Lots", [columns[n] for n in kept], [[row[n] for n in kept] for row in rows])


class RegisterPanel(QWidget):
    open_wanted = Signal(object)
    export_wanted = Signal()
    folder_wanted = Signal()
    save_wanted = Signal(object)

    def __init__(self, model: str | None = None) -> None:
        """The panel first shows the lots of the model titled `model`, or else those of the latest lot's model."""
        super().__init__()
        self._first_model, self.subject = model, ui.Choice("Model or specification").on_pick(self.redraw)
        self.subject.setMinimumContentsLength(26)
        self._all = self.shown = Register()
        self._classes: Sequence[str] = ()
        self._chosen: Line | None = None
        self.search = ui.named(QLineEdit(), "Search the lots")
        self.search.setPlaceholderText("Search all lots by number, supplier, operator, date or grade")
        self.search.setClearButtonEnabled(True)
        self.search.textChanged.connect(self.redraw)
        self._one_class = ui.Choice("Class to plot").on_pick(self.redraw)
        self._one_class.setMinimumContentsLength(14)
        self.count, self.listing, self.trend = ui.label(style="quiet", wrap=False), ui.Placeholder(), ui.Placeholder()
        self._open = ui.button("Open the lot", "Or double-click it", self._open_chosen, style="primary")
        self._export = ui.button("Export these…", "One row for each listed lot", self.export_wanted.emit)
        self.place, parts = ui.ElidedLabel("quiet"), QSplitter(Qt.Orientation.Vertical)
        elsewhere = ui.button("Keep lots elsewhere…", "Choose the folder for new lots", self.folder_wanted.emit)
        for part in (self.listing, self.trend):
            parts.addWidget(part)
        parts.setSizes([800, 1000])
        top = ui.row(self.subject, self.search, self.count, self._one_class, grow=self.search)
        top.setSpacing(10)
        foot = ui.row(elsewhere, self.place, self._export, self._open, grow=self.place)
        self.setLayout(ui.column(top, parts, foot, grow=parts, margin=8))
        self.redraw()

    def show_register(self, register: Register, classes: Sequence[str] = ()) -> None:
        """Show the register. `classes` come first, so that they keep the colours that they have in the open lot."""
        self._all, self._classes = register, tuple(dict.fromkeys([*classes, *register.classes]))
        options: list[tuple[str, tuple[str | None, str | None]]] = [
            *((f"Model: {each}" if each else "No model", (each, None)) for each in register.models),
            *((f"Specification: {each}", (None, each)) for each in register.specifications if each),
        ]
        self.subject.offer(options, self.subject.value or (self._first_model, None))
        self.redraw()

    def redraw(self) -> None:
        """List and plot the lots of the chosen model or specification. A search goes through all lots instead."""
        words = self.search.text().strip()
        self.shown = shown = self._all.search(words) if words else self._all.only(*self.subject.value or ())
        self.subject.setEnabled(not words)
        self._one_class.offer([("All classes", ""), *ui.plain_options(shown.classes)], self._one_class.value)
        total = count_of(len(self._all.lines), "lot")
        self.count.setText(total if shown == self._all else f"{len(shown.lines):,} of {total}")
        self._export.setEnabled(bool(shown.lines))
        self._choose([])
        if not shown.lines:
            self.listing.put(
                ui.hint("No lot has these words." if self._all.lines else "Every lot that you sort is listed here.")
            )
            self.trend.put(None)
            return
        table = DataTable(_listing(shown))
        table.rows_picked.connect(self._choose)
        table.view.doubleClicked.connect(self._open_chosen)
        add_shortcut(table.view, "Open", "Return", self._open_chosen)
        self.listing.put(table)
        table.view.selectRow(0)
        self.trend.put(self._trend(table))

    def _choose(self, rows: Sequence[int]) -> None:
        self._chosen = self.shown.lines[rows[0]] if rows else None
        self._open.setEnabled(bool(rows))

    def _open_chosen(self) -> None:
        if self._chosen:
            self.open_wanted.emit(self._chosen.folder)

    def _trend(self, table: DataTable) -> QWidget:
        """Return the plot of shares over time. Lots stand at equal steps, or a day's lots would cover each other."""
        lines = [line for line in self.shown.lines[::-1] if line.entry.shares]
        if len(self.shown.models) > 1 and self.search.text().strip():
            return ui.hint("Shares are plotted for one model or specification at a time.")
        if not lines:
            return ui.hint("Shares appear here once a lot is sorted.")
        figure, marks, places = Figure("Shares over time"), ClassStyles(self._classes), np.arange(len(lines))
        figure.save_wanted.connect(self.save_wanted)
        panel = figure.panel(x="Lots, oldest first", y="Estimated share (%)")
        names = [self._one_class.value] if self._one_class.value else self.shown.classes[:_MOST_CURVES]
        for number, name in enumerate(names):
            # The classes stand side by side, or their intervals would overlap.
            aside = places + (number - (len(names) - 1) / 2) * min(0.06, 0.5 / len(names))
            share, low, high = 100 * np.array([shares_of(line.entry, name) for line in lines], float).T
            counted = 100 * np.array([_plain_share(line.entry, name) for line in lines], float)
            share = np.where(np.isnan(share), counted, share)
            panel.whiskers(aside, low, high, marks.colour(name), name)
            panel.curve(aside, share, marks.colour(name), name, symbol=marks.symbol(name))
        days = [datetime.fromtimestamp(timestamp(line.entry.started)) for line in lines]
        panel.ticks(
            "bottom",
            [
                f"{line.entry.name} ({day:%d %b})" if len(lines) <= 8 else f"{day:%Y-%m-%d}"
                for line, day in zip(lines, days, strict=True)
            ],
        )
        panel.show_grid_lines()
        panel.box.setLimits(yMin=-2, yMax=102, minYRange=10)
        panel.box.setXRange(-0.5, len(lines) - 0.5, padding=0)

        def at(x: float) -> Line:
            return lines[int(np.clip(round(x), 0, len(lines) - 1))]

        def select(x: float, y: float) -> None:
            table.view.sortByColumn(-1, Qt.SortOrder.AscendingOrder)
            table.view.selectRow(self.shown.lines.index(at(x)))

        panel.on_hover = lambda x, y: figure.readout.setText(f"{at(x).entry.name}, {shown_time(at(x).entry.started)}")
        panel.on_click = select
        return figure
