"""Trays and scans in the window: splitting them, showing their outlines, and going from one to the next."""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from morphosort.app.controllers import exports
from morphosort.app.controllers.mending import MendingController, keep_place
from morphosort.app.controllers.presenter import Presenter, UnfinishedWork
from morphosort.app.shell.commands import Command, Menu
from morphosort.app.shell.steps import StepId
from morphosort.engine.core.problems import count_of, without_flags
from morphosort.engine.core.progress import Progress
from morphosort.engine.project.types import Specimen, Tray
from morphosort.engine.workflows import tray_clicks, trays
from morphosort.engine.workflows.measuring.exports import export_cutouts
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.tables import add_shortcut
from morphosort.widgets.trays.outlines import OutlineMarks, Outlines
from morphosort.widgets.trays.tools import Mode, OutlineTools
from morphosort.widgets.trays.view import TrayView

_EXPORT = Command("export-cutouts", "The c&ut-outs and masks…", "Save each specimen of a tray or scan as TIFF")
_PREVIOUS = Command(
    "previous-tray", "Pre&vious tray", "Show the tray before this one (Page Up)", "PgUp", "Previous", "chevron-left"
)
_NEXT = Command(
    "next-tray", "Ne&xt tray", "Show the tray after this one (Page Down)", "PgDown", "Next", "chevron-right"
)


class TrayController(QObject):
    def __init__(self, presenter: Presenter, view: QWidget, tools: OutlineTools) -> None:
        """`view` shows the tray under the tools."""
        super().__init__(presenter)
        self._presenter, self._context, self._document = presenter, presenter.context, presenter.document
        self.tools, self._traced, context = tools, "", presenter.context
        self.mending = MendingController(presenter, tools)
        tools.picked.connect(self._pick)
        add_shortcut(view, "", QKeySequence.StandardKey.Delete, self._remove)
        add_shortcut(view, "", QKeySequence.StandardKey.SelectAll, lambda: self._pick(None))
        for command, step in ((_PREVIOUS, -1), (_NEXT, 1)):
            context.offer(command, partial(self._turn, step), self._needs_trays_in_view, Menu.VIEW)
        self._which, button = ui.label(), context.window.commands.button
        self._turning = ui.container(ui.row(button(_PREVIOUS.name), button(_NEXT.name)))
        self._splitting = ui.container(ui.column(button("split-tray")))
        self.controls = ui.container(ui.column(self._which, self._turning, tools.panel, self._splitting))
        presenter.find_controls.addWidget(self.controls)
        if context.kind.finder:  # Outlines have no pixels of their own to split or to save.
            context.bind("split-tray", lambda: self._split(self._whole()), self._needs_whole)
            context.offer(_EXPORT, self._export, self._needs_trays, Menu.EXPORT)
        context.window.steps.changed.connect(self._follow_step)

    def _follow_step(self) -> None:
        self.tools.choose(Mode.SELECT)
        self._presenter.refresh()
        self._context.window.commands.refresh()

    def _whole(self) -> list[Specimen]:
        return [each for each in self._document.selected if not each.tray]

    def _needs_whole(self) -> str:
        return "" if self._whole() else "Select one or more trays or scans first."

    def _needs_trays(self) -> str:
        return "" if self._document.project.trays else "Split a tray first."

    def _on(self, key: str) -> list[Specimen]:
        return [specimen for specimen in self._document.project.specimens if specimen.tray == key]

    @property
    def _current(self) -> Tray | None:
        current = self._document.current
        return trays.tray_named(self._document.project, current.tray) if current else None

    def follow(self, *, shows_tray: bool) -> None:
        """Fit the Find step's controls to what the viewer shows."""
        tray, every = self._current, self._document.project.trays
        self.tools.work_on(tray=shows_tray)
        self.tools.panel.setVisible(shows_tray or tray is None)
        self._turning.setVisible(len(every) > 1)
        self._splitting.setVisible(tray is None)
        self._which.setVisible(tray is not None)
        if tray:
            own = [each for each in self._on(tray.picture.id) if each.place]
            cut = sum(each.cut_off for each in own)
            number = [each.picture.id for each in every].index(tray.picture.id) + 1
            place = f"{self._context.kind.tray_noun.capitalize()} {number} of {len(every)}"
            self._which.setText(f"{place}: {count_of(len(own), 'specimen')}" + f", {cut:,} cut by the edge" * bool(cut))

    def show_picture(self, tray: Tray, view: TrayView) -> None:
        """Show a flat tray with its outlines."""
        picture, store, (low, _, high) = tray.picture, self._document.store, tray.picture.pixels.levels
        self._presenter.load(
            "tray",
            picture.data,
            lambda progress: trays.seen_in(picture, store),
            lambda values: view.show_picture(values, (low, high) if values.ndim == 2 else (0, 255)),
        )
        self.show_outlines(tray)

    def show_outlines(self, tray: Tray) -> None:
        project, store, context, key = self._document.project, self._document.store, self._context, tray.picture.id

        def trace(progress: Progress) -> Outlines:
            return Outlines(trays.layout_of(tray, store), trays.left_out_of(tray, store))

        def show(outlines: Outlines) -> None:
            self.tools.show_outlines(outlines)
            self._presenter.refresh()

        if key != self._traced:  # Another tray's outlines must not take the clicks meanwhile.
            self._traced = key
            self.tools.show_outlines(None)
        self._presenter.load("tray's outlines", (key, tray.layout, tray.left_out), trace, show)
        if context.window.steps.current is StepId.FIND and not self._document.frozen:
            prepare = partial(tray_clicks.prepare, project, tray.picture, store)
            self._presenter.load("tray's details", key, prepare, lambda _: None, lane="ahead")
        own = [each for each in self._on(key) if not each.excluded]
        # Find is about outlines alone, so that no class's colour can pass for doubt.
        classed = [] if context.window.steps.current is StepId.FIND else list(filter(context.class_of, own))
        self.tools.show_marks(
            OutlineMarks(
                {each.place: context.marks.colour(context.class_of(each)) for each in classed},
                {each.place for each in self._document.selected if each.tray == key},
                {each.place for each in own if each.doubtful and not classed},
                tray.possible,
            )
        )

    def _doubtful(self) -> list[Tray]:
        project = self._document.project
        keys = {each.tray for each in project.specimens if (each.doubtful and not each.excluded) or not each.place}
        return [
            tray
            for tray in project.trays
            if not tray.confirmed and (tray.doubt or tray.possible or tray.picture.id in keys)
        ]

    def unfinished_work(self) -> UnfinishedWork | None:
        doubtful, tray, noun = self._doubtful(), self._current, self._context.kind.tray_noun
        if not doubtful:
            return None
        headline = f"{count_of(len(doubtful), noun)} to check"
        if tray is None or all(each is not tray for each in doubtful):
            return UnfinishedWork(
                headline, f"This {noun} looks right.", (f"Show the next doubtful {noun}", self.show_doubtful)
            )
        own = self._on(tray.picture.id)
        advice = [without_flags(trays.DOUBTS[tray.doubt])] if tray.doubt else []
        advice += ["Nothing was found here."] * (not own[0].place)
        advice += ["Orange outlines are doubtful."] * any(each.doubtful for each in own)
        advice += ["Ringed objects may be specimens."] * bool(tray.possible)
        return UnfinishedWork(headline, " ".join(advice), ("These outlines are right", partial(self._confirm, tray)))

    def show_doubtful(self) -> None:
        for tray in self._doubtful()[:1]:
            self._context.pick([max(self._on(tray.picture.id), key=lambda each: each.doubtful).id], quietly=True)

    def _confirm(self, tray: Tray) -> None:
        if self.tools.on_tray and self.tools.outlines is None:  # They are not drawn yet, so nobody has seen them.
            return
        self._document.edit("Confirm the outlines", trays.confirmed(self._document.project, tray))
        self.show_doubtful()

    def _needs_trays_in_view(self) -> str:
        return (
            ""
            if self._presenter.shows_many and self._document.project.trays[1:]
            else "Show one of several trays first."
        )

    def _turn(self, step: int) -> None:
        keys, tray = [each.picture.id for each in self._document.project.trays], self._current
        following = keys[(keys.index(tray.picture.id) + step) % len(keys) if tray else 0]
        self._context.pick([each.id for each in self._on(following)[:1]], quietly=True)

    def _pick(self, numbers: list[int] | None, adding: bool = False) -> None:
        """Select the specimens with these numbers on the tray, or all for None. Adding a selected one deselects it."""
        tray, selection = self._current, self._document.selection
        if tray is None or not self.tools.on_tray:
            return
        ids = [each.id for each in self._on(tray.picture.id) if numbers is None or each.place in numbers]
        if adding and len(ids) == 1 and ids[0] in selection:
            self._context.pick([each for each in selection if each != ids[0]])
        else:
            self._context.pick([*ids, *(selection if adding else ())])

    def _export(self) -> None:
        work = partial(export_cutouts, self._document.project, self._document.store)
        exports.export_each(self._context.window, "cut-out", work)

    def _remove(self) -> None:
        """Remove those that are selected on the tray in view."""
        if (tray := self._current) and self.tools.on_tray:
            self._context.pick([each.id for each in self._document.selected if each.tray == tray.picture.id])
            self._context.window.commands.run("remove")

    def _split(self, pictures: list[Specimen]) -> None:
        context, project = self._context, self._document.project
        work = partial(trays.split_trays, context.kind, pictures, self._document.store, examples=project.examples)

        def done(splits: list[trays.Split]) -> None:
            keep_place(
                context, f"Split {count_of(len(splits), 'tray')}", trays.with_splits(self._document.project, splits)
            )
            context.window.steps.go(StepId.FIND)
            self._presenter.show_imported()
            after = self._document.project
            if others := [each for each in after.included if not each.tray]:
                text = f"{count_of(len(others), f'other {context.kind.noun}')} not split."
                remedy = {"Split them too": partial(self._split, others)}
                context.window.notices.post("split", text, remedy, while_=lambda: self._document.project is after)

        context.run("files", work, done, title="Splitting trays", key="split")
