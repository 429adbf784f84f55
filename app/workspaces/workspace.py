"""What teaching and sorting share: the specimen list, the viewer, the checks, and their jobs."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from morphosort.app.controllers import exports
from morphosort.app.controllers.presenter import Presenter
from morphosort.app.document.document import Document
from morphosort.app.kinds.images import ImagePresenter
from morphosort.app.kinds.landmarks import LandmarkPresenter
from morphosort.app.kinds.volumes import VolumePresenter
from morphosort.app.shell.jobs import Job, Lane
from morphosort.engine.core.arrays import Array, KindName
from morphosort.engine.core.problems import Finding, count_of
from morphosort.engine.core.progress import Progress
from morphosort.engine.core.settings import Settings, Value
from morphosort.engine.features.sample import Sample
from morphosort.engine.project import edits
from morphosort.engine.project.types import Specimen
from morphosort.engine.registry.kinds import RULES
from morphosort.widgets.common.controls import without_mnemonic
from morphosort.widgets.common.marks import Marks
from morphosort.widgets.panels.checks import CheckPanel
from morphosort.widgets.results.page import ResultPage
from morphosort.widgets.specimens.browser import Browser
from morphosort.widgets.specimens.listing import Listing

if TYPE_CHECKING:
    from morphosort.app.session import Session

T = TypeVar("T")
P = TypeVar("P", bound=ResultPage)

_PRESENTERS: dict[KindName, type[Presenter]] = {
    "image": ImagePresenter,
    "landmarks": LandmarkPresenter,
    "volume": VolumePresenter,
}
_SETTLE_MS = 350


class Workspace(QObject):
    """Lives as long as one document is open. Ending it cancels its jobs, so no result reaches another project."""

    ended = Signal()

    teaches: bool
    browser: Browser
    checks: CheckPanel

    def __init__(self, session: "Session", document: Document) -> None:
        super().__init__(session)
        self.session, self.window, self.jobs, self.document = session, session.window, session.jobs, document
        self.kind = RULES[document.project.kind]
        self.findings: Sequence[Finding] = ()
        self._ended = False
        self._settling = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settling.timeout.connect(self.settled)
        self.presenter = _PRESENTERS[document.project.kind](self)

    @property
    def settings(self) -> Settings:
        """Those that decide how a specimen is cropped and shown."""
        raise NotImplementedError

    def panels(self) -> dict[str, QWidget]:
        raise NotImplementedError

    def listing(self) -> Listing:
        raise NotImplementedError

    def take(self, paths: Sequence[Path]) -> None:
        raise NotImplementedError

    def settled(self) -> None:
        """Background work that follows edits, once they pause."""
        raise NotImplementedError

    def redraw(self) -> None:
        raise NotImplementedError

    def class_of(self, specimen: Specimen) -> str:
        return specimen.label

    def begin(self) -> None:
        document, browser = self.document, self.browser
        self.bind("undo", document.undo, lambda: "" if document.undo_text else "There is nothing to undo.")
        self.bind("redo", document.redo, lambda: "" if document.redo_text else "There is nothing to redo.")
        self.bind("exclude", self._exclude, self.without_selection)
        self.bind("remove", self._remove, self.without_selection)
        browser.selected.connect(document.select)
        browser.delete_pressed.connect(partial(self.window.commands.run, "remove"))
        browser.take_digits_from(self.presenter.viewer)
        browser.rows.thumbnails_wanted.connect(self._load_thumbnails)
        self.checks.picked.connect(lambda findings: self.pick([each for finding in findings for each in finding.ids]))
        self.checks.fix_chosen.connect(self._fix)
        document.changed.connect(self.refresh)
        document.selection_changed.connect(self.follow_selection)
        self.window.docks.fill("teach" if self.teaches else "sort", self.panels())
        self.presenter.begin()
        self.refresh()
        document.select([specimen.id for specimen in filter(None, [self.presenter.first_specimen()])])
        browser.view.setFocus()

    def stop(self) -> None:
        self._settling.stop()
        self.jobs.cancel(lambda job: job.owner is self)

    def resume(self) -> None:
        self.refresh()

    def end(self) -> None:
        self._ended = True
        self.stop()
        self.ended.emit()
        self.document.blockSignals(True)
        self.presenter.end()
        self.window.commands.release(self)
        self.window.docks.empty()
        self.deleteLater()

    def bind(self, name: str, run: Callable[[], object], obstacle: Callable[[], str] = lambda: "") -> None:
        def run_paused() -> None:
            self.presenter.pause()
            run()

        self.window.commands.bind(self, name, run_paused, obstacle)

    def run(self, lane: Lane, work: Callable[[Progress], T], done: Callable[[T], object], **options: Any) -> Job:
        job = self.jobs.start(lane, work, done, owner=self, **options)
        if self._ended:  # A dialog or a timer outlived the project.
            self.stop()
        return job

    def without_selection(self) -> str:
        return "" if self.document.selection else "Select a specimen first."

    def without_specimens(self) -> str:
        return "" if self.document.project.included else "Import some specimens first."

    def without_classes(self) -> str:
        first = ""
        for specimen in self.document.project.included:
            first = first or specimen.label
            if specimen.label not in ("", first):
                return ""
        return (
            self.without_specimens()
            or "To validate, give the specimens at least two classes: select some, then choose their class."
        )

    def refresh(self) -> None:
        self.browser.show_listing(self.listing())
        self.presenter.refresh()
        self.show_commands()
        self._settling.start()

    def follow_selection(self) -> None:
        if self.browser.ids != self.document.selection:
            self.browser.show_selection(self.document.selection)
        self.presenter.refresh()
        self.show_commands()

    def show_commands(self) -> None:
        commands = self.window.commands
        commands.actions["undo"].setText(f"&Undo {without_mnemonic(self.document.undo_text)}".strip())
        commands.actions["redo"].setText(f"&Redo {without_mnemonic(self.document.redo_text)}".strip())
        commands.refresh()

    def pick(self, ids: Sequence[str], *, quietly: bool = False) -> None:
        """Select from a plot or a list of findings, lifting any filter that would hide them."""
        ids = tuple(each for each in dict.fromkeys(ids) if each in self.document.project.by_id)
        if ids:
            self.browser.show_selection(ids, reveal=True)
            self.document.select(ids)
        if ids and not quietly:
            self.window.statusBar().showMessage(f"{count_of(len(ids), 'specimen')} selected", 4000)

    def linked(self, page: P) -> P:
        page.picked.connect(self.pick)
        page.save_wanted.connect(partial(exports.save_figure, self))
        page.show_selection(self.document.selection)
        return page

    def fix_settings(self, values: dict[str, Value | None], text: str = "Change the settings") -> None:
        self.document.edit(text, edits.fix_settings(self.document.project, values))

    def show_findings(self, findings: Sequence[Finding], note: str = "", *, complete: bool = True) -> None:
        count = f"{count_of(len(findings), 'thing')} to look at." if findings else "Nothing wrong was found."
        self.findings, summary = findings, f"{count} {note}".strip() if complete else "Checking…"
        self.checks.show_findings(findings, self.document.project.by_id, summary)
        self.window.docks.retitle("Check", f"Check ({len(findings):,})" if findings else "")
        self.presenter.refresh()

    @property
    def marks(self) -> Marks:
        return Marks(self.document.project.classes)

    def _exclude(self) -> None:
        excluded = not all(specimen.excluded for specimen in self.document.selected)
        following = self.browser.following(self.document.selection[0])
        self.document.edit(
            "Exclude" if excluded else "Include",
            edits.change(self.document.project, self.document.selection, excluded=excluded),
        )
        if following and excluded and not self.teaches and len(self.document.selection) == 1:  # Review goes on.
            self.document.select([following])

    def _remove(self) -> None:
        document = self.document
        following = self.browser.following(document.selection[0])
        document.edit(
            f"Remove {count_of(len(document.selection), 'specimen')}",
            edits.remove(document.project, document.selection),
        )
        if following in document.project.by_id:
            document.select([following])

    def _fix(self, name: str, findings: list[Finding]) -> None:
        project = self.document.project
        findings = [each for each in findings if all(i in project.by_id for i in each.ids)]
        if name in ("Exclude", "Keep one"):
            ids = [each for finding in findings for each in finding.ids[name == "Keep one" :]]
            self.document.edit("Exclude", edits.change(project, ids, excluded=True))
        elif findings:
            self.presenter.fix(name, findings)

    def _load_thumbnails(self, specimens: list[Specimen]) -> None:
        if self.jobs.is_running("thumbnails"):  # Its end repaints, and what is still missing is asked for again.
            return
        store, settings, look = self.document.store, self.settings, self.browser.rows.listing.look
        sample = Sample(tuple(specimen for specimen in specimens[:60] if specimen.data in store), store)

        def done(previews: list[Array]) -> None:
            for specimen, preview in zip(sample.specimens, previews, strict=True):
                self.browser.rows.keep_thumbnail(specimen, look, self.presenter.thumbnail(preview))
            self.browser.view.viewport().update()

        if sample.specimens:
            self.run("view", partial(sample.each_described, self.kind.preview, settings), done, key="thumbnails")

    @property
    def look(self) -> Hashable:
        return *self.kind.preview.own(self.settings).values(), self.presenter.look
