"""The window in which saved models are scored and compared."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QDialog

from morphosort.app.controllers.exports import REPORT_FILTERS, export_from
from morphosort.app.shell.jobs import Job
from morphosort.app.shell.shell import Shell
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.core.progress import Progress
from morphosort.engine.learning.model import FILTER, Model, load_model
from morphosort.engine.project.formats.outputs import Output
from morphosort.engine.project.storage.folders import Opened
from morphosort.engine.reports.formats.writers import write_report
from morphosort.engine.reports.validation import score_report
from morphosort.engine.workflows.scoring.scorecard import Scorecard
from morphosort.engine.workflows.scoring.scoring import score_models
from morphosort.engine.workflows.scoring.sources import open_sources
from morphosort.widgets.common import controls as ui
from morphosort.widgets.scoring.panel import Chooser, ScorePanel

Source = Opened | tuple[Path, ...]


class ScoreDialog(QDialog):
    def __init__(self, window: Shell, model: Model | None = None, opened: Opened | None = None) -> None:
        """`model` and `opened` are what the main window has open."""
        super().__init__(window)
        self._window = window
        self._card: Scorecard | None = None
        self._job: Job | None = None
        sources: list[tuple[str, Source]] = []
        if places := tuple(each for each in window.preferences.lot_places if each.is_dir()):
            sources.append(("The specimens reviewed in all lots", places))
        if opened:
            own = "The specimens reviewed in this lot" if opened.project.lot else "This project's labelled specimens"
            sources.append((own, opened))
        self.panel = panel = ScorePanel([(f"{model.name} (open now)", model)] if model else [], sources)
        dialogs = window.dialogs
        panel.model_wanted.connect(self._choose_model)
        panel.folder_wanted.connect(lambda: dialogs.folder("Score on this folder", lambda path: self._take([path])))
        panel.files_wanted.connect(lambda: dialogs.files("Score on these files", self._take))
        panel.start_wanted.connect(self._start)
        panel.cancel_wanted.connect(self._stop)
        panel.report_wanted.connect(self._save)
        for chooser in (panel.first, panel.second, panel.source):
            chooser.on_pick(self._stop)
        self.finished.connect(self._stop)
        timer = QTimer(self, interval=200)
        timer.timeout.connect(lambda: panel.progress.setValue(round(100 * self._job.fraction) if self._job else 0))
        timer.start()
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Score and compare models")
        self.setLayout(ui.column(panel))
        self.resize(min(980, window.width()), min(560, window.height()))

    def _choose_model(self, chooser: Chooser) -> None:
        self._window.dialogs.file("Choose a model", [FILTER], lambda path: chooser.add(str(path), path), self)

    def _take(self, paths: list[Path]) -> None:
        if self in self._window.findChildren(ScoreDialog):  # It may have been closed meanwhile.
            more = f" and {len(paths) - 1:,} more" if paths[1:] else ""
            self.panel.source.add(f"{paths[0]}{more}", tuple(paths))
            self.activateWindow()

    def _stop(self) -> None:
        """Cancel scoring and clear the result, so that none stays beside choices that did not give it."""
        self._window.jobs.cancel(lambda job: job is self._job)
        self._card = self._job = None
        self.panel.show_idle()

    def _start(self) -> None:
        chosen, source = [self.panel.first.value, self.panel.second.value], self.panel.source.value

        def work(progress: Progress) -> Scorecard:
            models = [replace(load_model(m), name=m.stem) if isinstance(m, Path) else m for m in chosen if m]
            sources = [source] if isinstance(source, Opened) else open_sources(models[0], source, progress.part(0, 0.2))
            return score_models(models, sources, progress.part(0.2, 1))

        def done(card: Scorecard) -> None:
            self._card, self._job = card, None
            self.panel.show_card(card)

        def failed(error: Exception) -> None:
            self._job = None
            self.panel.show_idle(str(error) if isinstance(error, MorphosortError) else "")
            if not isinstance(error, MorphosortError):
                self._window.show_error(error)

        self._job = self._window.jobs.start("analysis", work, done, title="Scoring", failed=failed)
        self._job.on_cancel = self.panel.show_idle
        self.panel.show_running()

    def _save(self) -> None:
        if card := self._card:
            name, report = f"Scores of {' and '.join(card.models)}", score_report(card)
            export_from(
                self._window,
                "Save the report",
                name,
                REPORT_FILTERS,
                lambda p: write_report(p, report),
                output=Output.REPORT,
            )
