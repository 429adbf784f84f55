"""What the controllers of one open project share."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from morphosort.app.document.document import Document
from morphosort.app.document.results import MODEL
from morphosort.app.shell.commands import Command, Menu
from morphosort.app.shell.jobs import Job, Lane
from morphosort.app.shell.shell import Shell
from morphosort.engine.core.problems import Finding, count_of
from morphosort.engine.core.progress import Progress
from morphosort.engine.core.settings import Settings, Value
from morphosort.engine.learning.model import Model
from morphosort.engine.project import edits
from morphosort.engine.project.types import Specimen
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.workflows.inputs.checks import FIXES
from morphosort.engine.workflows.teaching import good_only
from morphosort.widgets.common.class_styles import ClassStyles
from morphosort.widgets.panels.checks import CheckPanel
from morphosort.widgets.specimens.browser import Browser

T = TypeVar("T")


class Context(QObject):
    """The window, document and helpers that the controllers of one open project share.

    Ending it cancels its jobs, so no result reaches another project. Each `needs_…` method returns why a command cannot
    run, or ''.
    """

    ended = Signal()
    stopping = Signal()
    """It is about to close, unless saving fails."""
    pausing = Signal()
    """Whatever moves the selection by itself must stop, as an action is about to use it."""
    findings_changed = Signal()
    look_changed = Signal()
    """Specimens would now be drawn differently."""
    imported = Signal()

    def __init__(self, window: Shell, document: Document) -> None:
        super().__init__(window)
        self.window, self.jobs, self.document = window, window.jobs, document
        self.kind, self.teaches = kind_named(document.project.kind), document.project.lot is None
        self.browser = Browser(f"Drop {self.kind.noun}s here.", "No class" if self.teaches else "Not sure")
        self.checks = CheckPanel(
            [fix for fix in (*self.kind.checks.fixes, *FIXES) if self.teaches or not fix.changes_all]
        )
        self.findings: Sequence[Finding] = ()
        self.class_of: Callable[[Specimen], str] = lambda specimen: specimen.label
        """In a lot, the decision or the sure answer takes the label's place."""
        self.has_ended = False

    def stop(self) -> None:
        self.stopping.emit()
        self.jobs.cancel(lambda job: job.owner is self)

    @property
    def lot_model(self) -> Model | None:
        """The model that sorts the open lot, if it is a lot and has one."""
        result = None if self.teaches else self.document.results.get(MODEL)
        return result.value if result else None

    @property
    def settings(self) -> Settings:
        """The settings that decide how a specimen is cropped and shown."""
        return (self.lot_model or self.document.project.recipe).settings

    @property
    def fixed_settings(self) -> Settings:
        """The settings that a person chose. Outlines follow their crop and threshold."""
        return (self.lot_model or self.document.project).recipe.settings

    def bind(self, name: str, run: Callable[[], object], obstacle: Callable[[], str] = lambda: "") -> None:
        """Bind a command while this project is open. `obstacle` returns why it cannot run now, or ''."""

        def run_paused() -> None:
            self.pausing.emit()
            run()

        self.window.commands.bind(self, name, run_paused, obstacle)

    def offer(
        self,
        command: Command,
        run: Callable[[], object],
        obstacle: Callable[[], str] = lambda: "",
        menu: Menu = Menu.EDIT,
    ) -> None:
        """Declare a command, put it in a menu, and bind it."""
        self.window.commands.add(command, menu)
        self.bind(command.name, run, obstacle)

    def run(
        self, lane: Lane, work: Callable[[Progress], T], done: Callable[[T], object] = lambda _: None, **options: Any
    ) -> Job:
        """Start a background job that is cancelled when this project closes. See `Jobs.start`."""
        job = self.jobs.start(lane, work, done, owner=self, **options)
        if self.has_ended:  # A dialog or a timer outlived the project.
            self.jobs.cancel(lambda each: each is job)
        return job

    def needs_selection(self) -> str:
        return "" if self.document.selection else "Select a specimen first."

    def needs_specimens(self) -> str:
        return "" if self.document.project.included else "Import some specimens first."

    def needs_two_specimens(self) -> str:
        return "" if len(self.document.project.included) > 1 else f"Import two or more {self.kind.noun}s first."

    def needs_two_classes(self) -> str:
        first = ""
        for specimen in self.document.project.included:
            first = first or specimen.label
            if specimen.label not in ("", first):
                return ""
        return (
            self.needs_specimens()
            or "Give the specimens at least two classes. With only good ones, choose “Teach with” in Validate."
        )

    def teaching_obstacle(self) -> str:
        project = self.document.project
        return good_only.obstacle(project) if project.recipe.good else self.needs_two_classes()

    def pick(self, ids: Sequence[str], *, quietly: bool = False) -> None:
        """Select these specimens, lifting any filter that would hide them."""
        ids = tuple(each for each in dict.fromkeys(ids) if each in self.document.project.by_id)
        if ids:
            self.browser.show_selection(ids, reveal=True)
            self.document.select(ids)
        if ids and not quietly:
            self.window.statusBar().showMessage(f"{count_of(len(ids), 'specimen')} selected", 4000)

    def fix_settings(self, values: dict[str, Value | None], text: str = "Change the settings") -> None:
        self.document.edit(text, edits.fix_settings(self.document.project, values))

    def show_findings(self, findings: Sequence[Finding], note: str = "", *, complete: bool = True) -> None:
        count = "Select a line to see its specimens." if findings else "Nothing wrong was found."
        self.findings, summary = findings, f"{count} {note}".strip() if complete else "Checking…"
        self.checks.show_findings(findings, self.document.project.by_id, summary)
        self.window.steps.show_findings(self.checks.count)
        self.findings_changed.emit()

    @property
    def marks(self) -> ClassStyles:
        return ClassStyles(self.document.project.classes)
