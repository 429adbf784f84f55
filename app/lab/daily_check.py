"""The window in which the reference tray is checked."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog

from morphosort.app.controllers.exports import REPORT_FILTERS, export_from, save_figure_from
from morphosort.app.shell.dialogs import Dialogs
from morphosort.app.shell.shell import Shell
from morphosort.engine.core.blocks import shown_time
from morphosort.engine.core.problems import MorphosortError, without_flags
from morphosort.engine.core.progress import Progress
from morphosort.engine.learning.model import Model, load_model
from morphosort.engine.project.formats.outputs import Output
from morphosort.engine.project.store import Store
from morphosort.engine.reports.daily_check import check_report
from morphosort.engine.reports.formats.writers import write_report
from morphosort.engine.workflows.lots import daily_check
from morphosort.engine.workflows.lots.arrivals import read_arrival
from morphosort.engine.workflows.lots.lot import new_lot, sort
from morphosort.widgets.common import controls as ui
from morphosort.widgets.lab.daily_check import control_charts
from morphosort.widgets.lots.shares import VerdictBand

_NEW = "Another tray…"


class DailyCheckDialog(QDialog):
    def __init__(self, window: Shell, model: Model | None) -> None:
        """`model` is the one that the window has open."""
        super().__init__(window)
        self._window, self._dialogs = window, Dialogs(self, window.preferences)
        self.checks = daily_check.DailyChecks(daily_check.REFERENCE, (), {})
        self.reference = ui.Choice("Reference tray").on_pick(self._choose_reference)
        saved = [(each.path.stem, each.path) for each in window.preferences.models]
        own = [(f"{model.name} (open now)", model)] if model else []
        self.model = ui.Choice("Model", [*own, *saved, ("No model", None)])
        self.model.setCurrentIndex(0)
        self.restart = ui.named(QCheckBox("The bench or the tray was changed on purpose"), "Start the charts again")
        self.band, self.charts = VerdictBand(), ui.Placeholder()
        choose = partial(self._dialogs.files, "Today's picture of the reference tray", self.check)
        self._check = ui.button("Check a picture…", "Choose today's picture of the tray", choose, style="primary")
        self._save = ui.button("Save the report…", "The charts, and who made the latest checks", self._save_report)
        top = ui.row(ui.form(("Reference tray", self.reference)), ui.form(("Model", self.model)))
        top.setSpacing(16)
        foot = ui.row(self.restart, ui.STRETCH, self._save, self._check)
        self.setLayout(layout := ui.column(top, self.band, self.charts, foot, grow=self.charts, margin=10))
        layout.setSpacing(8)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Daily check")
        self.resize(min(1000, window.width()), min(660, window.height()))
        self._read(window.preferences.text("reference-tray", daily_check.REFERENCE))

    def done(self, result: int) -> None:
        self._window.jobs.cancel(lambda job: job.owner is self)
        super().done(result)

    def _choose_reference(self) -> None:
        if self.reference.value:
            self._read(self.reference.value)
        else:
            self.reference.show_value(self.checks.reference)
            self._dialogs.text(
                "Reference tray", "What is it called?", "", lambda name: self._read(name or daily_check.REFERENCE)
            )

    def _read(self, name: str) -> None:
        def done(found: tuple[list[str], daily_check.DailyChecks]) -> None:
            self.reference.offer([*ui.plain_options(dict.fromkeys([*found[0], name])), (_NEW, "")], name)
            self._window.preferences.remember("reference-tray", name)
            self._show(found[1])

        def work(progress: Progress) -> tuple[list[str], daily_check.DailyChecks]:
            return daily_check.references(), daily_check.read_checks(name)

        self._window.jobs.start("view", work, done, owner=self, failed=self._refuse)

    def check(self, paths: Sequence[Path]) -> None:
        chosen, name, restart = self.model.value, self.checks.reference, self.restart.isChecked()
        operator = self._window.preferences.text("operator")

        def work(progress: Progress) -> daily_check.DailyChecks:
            model = load_model(chosen) if isinstance(chosen, Path) else chosen
            model = replace(model, name=chosen.stem) if isinstance(chosen, Path) and not model.name else model
            with closing(Store()) as store:
                arrival = read_arrival(model, paths, store, progress.part(0, 0.5))
                tray = sort(model, arrival.added_to(new_lot(model, operator=operator)), store, progress.part(0.5, 1))
                return daily_check.record_check(tray, name, restart=restart)

        self._check.setEnabled(False)
        self.band.say("Checking…", "", "WARNING")
        job = self._window.jobs.start("analysis", work, self._show, title="Checking", owner=self, failed=self._refuse)
        job.on_cancel = lambda: self._show(self.checks) if self.isVisible() else None

    def _refuse(self, error: Exception) -> None:
        self._check.setEnabled(True)
        self.band.say("No check was made", without_flags(str(error)), "ERROR")
        if not isinstance(error, MorphosortError):
            raise error

    def _show(self, checks: daily_check.DailyChecks) -> None:
        self.checks = checks
        self.restart.setChecked(False)
        self._check.setEnabled(True)
        for control in (self.restart, self._save):
            control.setEnabled(bool(checks.readings))
        if not checks.readings:
            self.band.hide()
            self.charts.put(
                ui.hint("Keep one tray of specimens as a reference. Image it each morning, and check it here.")
            )
            return
        headline = f"Latest check: {shown_time(checks.readings[-1].time)}"
        self.band.say(
            headline,
            "\n".join(each.message for each in checks.problems) or checks.summary,
            "ERROR" if checks.problems else "GOOD",
        )
        self.charts.put(figure := control_charts(checks))
        figure.save_wanted.connect(partial(save_figure_from, self._window))

    def _save_report(self) -> None:
        checks = self.checks
        export_from(
            self._window,
            "Save the report",
            f"Daily check {checks.readings[-1].time[:10]}",
            REPORT_FILTERS[:2],
            lambda path: write_report(path, check_report(checks)),
            output=Output.REPORT,
        )
