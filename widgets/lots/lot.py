"""The Lot panel: who and what, how sure, and the counts so far."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from morphosort.engine.core.blocks import Table
from morphosort.engine.learning.model import Model
from morphosort.engine.project.types import Lot, Project
from morphosort.engine.reports import lot as reports
from morphosort.engine.reports.validation import model_facts
from morphosort.engine.workflows.lots.sorting import Verdict
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.marks import Marks
from morphosort.widgets.common.tables import DataTable
from morphosort.widgets.results.confidence import ConfidenceControl
from morphosort.widgets.results.page import ResultPage


class LotPage(ResultPage):
    details_changed = Signal(str, str)
    """The lot's name and its operator."""

    def __init__(self, project: Project, model: Model) -> None:
        super().__init__(project)
        self._lot = list[Verdict]()
        self.name, self.operator = ui.named(QLineEdit(), "Lot name"), ui.named(QLineEdit(), "Operator")
        for line in (self.name, self.operator):
            line.editingFinished.connect(
                lambda: self.details_changed.emit(self.name.text().strip(), self.operator.text().strip())
            )
        self.confidence = ConfidenceControl(model.validation, project.confidence)
        self.lay_out(
            "",
            {"Counts": self._counts},
            ui.form(("Lot", self.name), ("Operator", self.operator)),
            self.confidence,
            notes=[f"{name}: {value}" for name, value in model_facts(model)],
        )

    def show_lot(self, project: Project, lot: Sequence[Verdict]) -> None:
        self.project, self.marks, self._lot = project, Marks(project.classes), list(lot)
        details = project.lot or Lot()
        for line, text in ((self.name, details.name), (self.operator, details.operator)):
            if not (line.hasFocus() and line.isModified()):
                line.setText(text)
        self.confidence.show_confidence(project.confidence)
        self.verdict.setText(reports.summary(project, lot) if lot else "Drop in today's files or trays.")
        self.forget(0)

    def _counts(self) -> QWidget:
        if not self._lot:
            return ui.hint("Counts for each class appear here.")
        classes = self.project.classes
        shares, figure = (
            [(n, c, c / len(self._lot), 0, 0) for n, c in reports.counts_of(classes, self._lot).items()],
            self.figure("Counts"),
        )

        def pick(rows: Sequence[int]) -> None:
            names = {shares[row][0] for row in rows if 0 <= row < len(shares)}
            self.picked.emit(
                tuple(each.specimen.id for each in self._lot if (each.final or reports.UNREVIEWED) in names)
            )

        table = DataTable(Table("Counts", ["Class", "Count"], [each[:2] for each in shares]), self.marks)
        table.rows_picked.connect(pick)
        share, _, _ = 100 * np.transpose([each[2:] for each in shares])
        panel, places = figure.panel(x="Class", y="Share (%)"), np.arange(len(shares))
        panel.bars(places, np.zeros(len(shares)), share, [self.marks.colour(each[0]) for each in shares], 0.7, "share")
        panel.ticks("bottom", [each[0] for each in shares])
        panel.on_click = lambda x, y: pick([round(x)])
        layout = ui.row(table, figure)
        layout.setStretch(0, 6)
        layout.setStretch(1, 5)
        return ui.holding(layout)
