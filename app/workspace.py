"""What projects and lots share: the specimen list, the viewer, the checks, and the Find and Measure steps."""

from collections.abc import Hashable, Sequence
from functools import partial

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QWidget

from morphosort.app.controllers.find import FindStep
from morphosort.app.controllers.measuring import MeasureStep
from morphosort.app.controllers.presenter import Presenter
from morphosort.app.document.results import MODEL
from morphosort.app.shell.docks import Dock
from morphosort.app.shell.steps import Route, Step, StepId
from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import Finding, count_of
from morphosort.engine.core.progress import Progress
from morphosort.engine.features.sample import Sample
from morphosort.engine.project import edits
from morphosort.engine.project.types import Project, Specimen
from morphosort.engine.registry.parts import Fix
from morphosort.widgets.common.controls import without_mnemonic
from morphosort.widgets.specimens.listing import Listing

_SETTLE_MS = 350


class Workspace(QObject):
    """Puts the controllers of one open document together, and keeps them in step with it."""

    def __init__(self, presenter: Presenter) -> None:
        super().__init__(context := presenter.context)
        self.context, self.presenter = context, presenter
        self.window, self.document, self.browser = context.window, context.document, context.browser
        self._settling = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settling.timeout.connect(self.settled)
        self.measuring = MeasureStep(context)
        self.finding = FindStep(context, self.presenter)
        self.measuring.entered.connect(self.presenter.show_one)
        self.presenter.view_changed.connect(self.window.steps.refresh)
        self.presenter.view_changed.connect(self.finding.refresh)
        context.look_changed.connect(self.refresh)
        context.stopping.connect(self._settling.stop)
        self.window.theme_changed.connect(self.redraw)

    @property
    def route(self) -> Route:
        raise NotImplementedError

    def panels(self) -> dict[Dock, QWidget]:
        """Return the panels that this workspace adds to the shared ones."""
        raise NotImplementedError

    def steps(self) -> Sequence[Step]:
        """Return the steps that this workspace adds to Find and Measure."""
        raise NotImplementedError

    def listing(self) -> Listing:
        raise NotImplementedError

    def settled(self) -> None:
        """Start the background work that follows edits, once they pause."""
        raise NotImplementedError

    def redraw(self) -> None:
        """Draw the plots again in a new theme."""
        raise NotImplementedError

    def fill_docks(self) -> None:
        shared = {
            Dock.SPECIMENS: self.browser,
            Dock.VIEWER: self.presenter.viewer,
            Dock.CHECK: self.context.checks,
            Dock.MEASUREMENTS: self.measuring.page,
        }
        steps = [*self.steps(), self.finding.step(), self.measuring.step()]
        self.window.steps.fill(self.route, steps, shared | self.panels())

    def begin(self) -> None:
        """Show the document, once the docks are filled, and follow its changes."""
        context, document, browser = self.context, self.document, self.browser
        context.bind("undo", document.undo, lambda: "" if document.undo_text else "There is nothing to undo.")
        context.bind("redo", document.redo, lambda: "" if document.redo_text else "There is nothing to redo.")
        context.bind("exclude", self.exclude_selected, context.needs_selection)
        context.bind("remove", self.remove_selected, context.needs_selection)
        browser.selected.connect(document.select)
        browser.delete_pressed.connect(partial(self.window.commands.run, "remove"))
        browser.take_class_keys_from(self.presenter.viewer)
        browser.rows.thumbnails_wanted.connect(self._load_thumbnails)
        context.checks.picked.connect(lambda found: context.pick([each for finding in found for each in finding.ids]))
        context.checks.fix_chosen.connect(self._fix)
        document.changed.connect(self.refresh)
        document.selection_changed.connect(self.follow_selection)
        self.window.steps.changed.connect(self.focus_on_work)
        self.presenter.begin()
        self.refresh()
        document.select([specimen.id for specimen in filter(None, [self.presenter.first_specimen()])])
        self.window.steps.go(self.first_step())

    def first_step(self) -> StepId:
        return self.window.steps.next

    def focus_on_work(self) -> None:
        self.browser.view.setFocus()

    def end(self) -> None:
        """Take the workspace out of the window."""
        context = self.context
        context.has_ended = True
        context.stop()
        context.ended.emit()
        self.document.blockSignals(True)
        self.presenter.end()
        self.window.commands.release(context)
        self.window.steps.blockSignals(True)
        context.deleteLater()  # Before its panels, as a job can end between any two deletions.
        self.window.steps.empty()
        self.window.steps.blockSignals(False)

    def refresh(self) -> None:
        self.browser.show_listing(self.listing())
        for part in (self.presenter, self.finding, self.measuring):
            part.refresh()
        self.show_commands()
        self.window.steps.refresh()
        self.window.notices.review()
        self._settling.start()

    def follow_selection(self) -> None:
        if self.browser.ids != self.document.selection:
            self.browser.show_selection(self.document.selection)
        self.presenter.refresh()
        self.finding.refresh()
        self.show_commands()

    def show_commands(self) -> None:
        commands = self.window.commands
        commands.actions["undo"].setText(f"&Undo {without_mnemonic(self.document.undo_text)}".strip())
        commands.actions["redo"].setText(f"&Redo {without_mnemonic(self.document.redo_text)}".strip())
        commands.refresh()

    def exclude_selected(self) -> None:
        document = self.document
        excluded = not all(specimen.excluded for specimen in document.selected)
        following = self.browser.following(document.selection[0])
        document.edit(
            "Exclude" if excluded else "Include", edits.change(document.project, document.selection, excluded=excluded)
        )
        if following and excluded and not self.context.teaches and len(document.selection) == 1:  # Review goes on.
            document.select([following])

    def remove_selected(self) -> None:
        document = self.document
        following = self.browser.following(document.selection[0])
        text = f"Remove {count_of(len(document.selection), 'specimen')}"
        document.edit(text, edits.remove(document.project, document.selection))
        if following in document.project.by_id:
            document.select([following])

    def _fix(self, fix: Fix, findings: list[Finding]) -> None:
        context, project, result = self.context, self.document.project, self.document.results.get(MODEL)
        taught = result.value.references.similarity["references"] if result and project.lot else None
        findings = [each for each in findings if all(i in project.by_id for i in each.ids)]

        def work(progress: Progress) -> Project:
            return fix.apply(project, self.document.store, findings, taught)

        def done(fixed: Project) -> None:
            if self.document.project is project:
                self.document.edit(fix.title, fixed)
                # Until the next check, so that one fault cannot be mended twice.
                left = [] if fix.changes_all else [each for each in context.findings if each not in findings]
                context.show_findings(left, complete=False)
                self.presenter.show_fixed()

        if findings:
            context.run("view", work, done, title=fix.title, key="fix")

    def _load_thumbnails(self, specimens: list[Specimen]) -> None:
        context = self.context
        if context.jobs.is_running("thumbnails"):  # Its end repaints, and what is still missing is asked for again.
            return
        store, settings, look = self.document.store, self.presenter.settings, self.browser.rows.listing.look
        sample = Sample(tuple(specimen for specimen in specimens[:60] if specimen.data in store), store)

        def done(previews: list[Array]) -> None:
            for specimen, preview in zip(sample.specimens, previews, strict=True):
                self.browser.rows.keep_thumbnail(specimen, look, self.presenter.thumbnail(preview))
            self.browser.view.viewport().update()

        if sample.specimens:
            context.run("view", partial(sample.each_described, self.presenter.tile, settings), done, key="thumbnails")

    @property
    def look(self) -> Hashable:
        """A value that changes whenever the thumbnails must be drawn again."""
        return *self.context.kind.preview.own(self.presenter.settings).values(), self.presenter.look
