"""The Lot panel: the verdict and the shares so far, and the limits and confidence that they go by."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QBoxLayout, QWidget

from morphosort.engine.learning.model import Model
from morphosort.engine.project.types import Project
from morphosort.engine.reports import lot as reports
from morphosort.engine.reports.validation import model_facts
from morphosort.engine.workflows.lots.acceptance import limits_of
from morphosort.engine.workflows.lots.lot import SortedLot
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.limits import LimitsEditor
from morphosort.widgets.common.marks import Marks
from morphosort.widgets.lots.shares import ShareBars, VerdictBand
from morphosort.widgets.results.confidence import ConfidenceControl
from morphosort.widgets.results.page import ResultPage


class LotPage(ResultPage):
    settling_wanted = Signal()
    accepting_wanted = Signal()
    signing_wanted = Signal()

    def __init__(self, project: Project, model: Model) -> None:
        super().__init__(project)
        self._model = model
        self.band, self.bars, self._caveats = VerdictBand(), ShareBars(), ui.label(style="quiet")
        self.limits, self.confidence = LimitsEditor(), ConfidenceControl(model.validation, project.confidence)
        self.settle = ui.button(
            "Review these first", "Put the specimens that will settle it first", self.settling_wanted.emit
        )
        self.accept = ui.button(
            "Allow the difference…",
            "Let the lot pass though it differs from what was taught",
            self.accepting_wanted.emit,
        )
        self.onward = ui.button("Go on to sign off", "See the report", self.signing_wanted.emit, style="primary")
        self.remark = ui.Elided("quiet")
        facts = [ui.label(f"{name}: {value}", style="quiet") for name, value in model_facts(model)]
        self._own_tabs = {
            "Shares": ui.scrolling(ui.column(self.bars, self._caveats, ui.STRETCH, margin=8)),
            "Limits": ui.scrolling(ui.column(self.limits, ui.STRETCH, margin=8)),
            "Model": ui.scrolling(ui.column(self.confidence, *facts, ui.STRETCH, margin=8)),
        }
        self.lay_out("", dict.fromkeys(self._own_tabs, QWidget))
        self.verdict.hide()
        for slot, content in zip(self._slots, self._own_tabs.values(), strict=True):
            slot.put(content)
        head, foot = (
            ui.column(self.band),
            ui.row(self.settle, self.accept, self.remark, self.onward, grow=self.remark, margin=6),
        )
        head.setContentsMargins(6, 0, 6, 0)
        whole = self.layout()
        assert isinstance(whole, QBoxLayout)
        if unused := whole.itemAt(0).layout():  # type: ignore[union-attr]
            unused.setContentsMargins(0, 0, 0, 0)
        whole.insertLayout(0, head)
        whole.addLayout(foot)
        self.show_lot(None)

    def redraw(self) -> None:
        """Our own tabs follow the theme by themselves."""
        for tab in range(len(self._own_tabs), self.tabs.count()):
            self.forget(tab)

    def show_settings(self, project: Project, *, frozen: bool) -> None:
        self.project, self.marks = project, Marks(project.classes)
        self.confidence.show_confidence(project.confidence)
        self.limits.show_limits(self._model.classes, limits_of(self._model, project))
        for control in (self.confidence, self.limits, self.settle, self.accept):
            control.setEnabled(not frozen)

    def show_lot(self, lot: SortedLot | None, waiting: str = "") -> None:
        """`waiting` says why there is nothing to show."""
        assessment = lot.assessment if lot else None
        self.band.show_verdict(assessment)
        self.bars.setVisible(lot is not None)
        self.settle.setVisible(bool(assessment and assessment.settling))
        self.accept.setVisible(bool(assessment and assessment.drift and assessment.outcome == "undecided"))
        self._caveats.setText(" ".join([*assessment.caveats, reports.SHARES_EXPLAINED]) if assessment else waiting)
        if lot:
            self.bars.show_shares(reports.share_table("Shares", lot), self.marks, limits_of(lot.model, lot.project))
            self.settle.setText(f"Review those {len(lot.assessment.settling):,}")
