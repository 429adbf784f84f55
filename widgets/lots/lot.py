"""The Lot panel: the shares so far, and the limits and confidence that they go by."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from morphosort.engine.learning.model import Model
from morphosort.engine.project.lot import SPOT_CHECK
from morphosort.engine.project.types import Project
from morphosort.engine.reports import lot as reports
from morphosort.engine.reports.grading import grade_table
from morphosort.engine.reports.validation import model_facts
from morphosort.engine.workflows.lots.assessment.assess import limits_of
from morphosort.engine.workflows.lots.lot import SortedLot
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.class_styles import ClassStyles
from morphosort.widgets.common.limits import LimitsEditor
from morphosort.widgets.lots.shares import ShareBars
from morphosort.widgets.results.blocks import blocks_view
from morphosort.widgets.results.confidence import ConfidenceControl
from morphosort.widgets.results.page import ResultPage

_WAIVER_HELP = "A defect that the model was never taught can then pass unseen. The report says so."


class LotPage(ResultPage):
    spot_check_chosen = Signal(int)
    confidence_chosen = Signal(float)

    def __init__(self, project: Project, model: Model | None) -> None:
        super().__init__(project)
        self._model = model
        self._commonest = model.classes[int(model.validation.confusion.sizes.argmax())] if model else ""
        self.bars, self.grades, self._caveats = ShareBars(), ui.Placeholder(), ui.label(style="quiet")
        self.limits = LimitsEditor()
        self.confidence = ConfidenceControl(model.validation, project.confidence) if model else None
        self.spot_check = ui.spin_box("Size of the spot check", "How many sure answers to check", SPOT_CHECK, 1000)
        self.waiver = ui.named(QCheckBox("or take the model's word"), "Take the model's word", _WAIVER_HELP)
        for changed in (self.spot_check.valueChanged, self.waiver.clicked):
            changed.connect(
                lambda: self.spot_check_chosen.emit(0 if self.waiver.isChecked() else self.spot_check.value())
            )
        checking = ui.row(ui.label("Before a pass, spot-check", wrap=False), self.spot_check, self.waiver, ui.STRETCH)
        self._own_tabs = {
            "Shares": ui.scroll_area(ui.column(self.grades, self.bars, self._caveats, ui.STRETCH, margin=8)),
            "Limits": ui.scroll_area(ui.column(self.limits, checking, ui.STRETCH, margin=8)),
        }
        if model and self.confidence:
            facts = [ui.label(f"{name}: {value}", style="quiet") for name, value in model_facts(model)]
            self._own_tabs["Model"] = ui.scroll_area(ui.column(self.confidence, *facts, ui.STRETCH, margin=8))
            self.confidence.chosen.connect(self.confidence_chosen)
        self.lay_out("", dict.fromkeys(self._own_tabs, QWidget))
        self.verdict.hide()
        for slot, content in zip(self._slots, self._own_tabs.values(), strict=True):
            slot.put(content)
        self.show_lot(None)

    def redraw(self) -> None:
        """Redraw the tabs that a kind added. The page's own follow the theme by themselves."""
        for tab in range(len(self._own_tabs), self.tabs.count()):
            self.forget(tab)

    def show_settings(self, project: Project, *, frozen: bool) -> None:
        self.project, self.marks = project, ClassStyles(project.classes)
        if self.confidence:
            self.confidence.show_confidence(project.confidence)
        self.limits.show_limits(project.classes, limits_of(self._model, project), self._commonest)
        size = project.details.spot_check
        with ui.signals_blocked(self.spot_check):
            self.spot_check.setValue(size or self.spot_check.value())
        self.waiver.setChecked(not size)
        for control in filter(None, (self.confidence, self.limits, self.waiver)):
            control.setEnabled(not frozen)
        self.spot_check.setEnabled(bool(size) and not frozen)

    def show_limits(self) -> None:
        self.tabs.setCurrentIndex(1)

    def show_lot(self, lot: SortedLot | None, waiting: str = "") -> None:
        """Show the lot's shares and grades, or else `waiting`, the reason why there are none yet."""
        self.bars.setVisible(lot is not None)
        self._caveats.setText(reports.shares_note(lot, with_bulk=False) if lot else waiting)
        self.grades.put(blocks_view([grade_table(lot)]) if lot and lot.details.specification else None)
        if lot:
            self.bars.show_shares(reports.share_table("Shares", lot), self.marks, limits_of(lot.model, lot.project))
