"""Applying a person's edits to outlines, and teaching the finder from their clicks."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject

from morphosort.app.controllers.context import Context
from morphosort.app.controllers.presenter import Presenter
from morphosort.app.shell.commands import Command, Menu
from morphosort.app.shell.steps import StepId
from morphosort.engine.core.progress import Progress
from morphosort.engine.project.examples import NO_EXAMPLES
from morphosort.engine.project.types import Project, Specimen
from morphosort.engine.segment.layout import Layout
from morphosort.engine.workflows import tray_clicks, trays
from morphosort.engine.workflows.inputs.scale import typed_lengths
from morphosort.engine.workflows.measuring.outlines import outline_of, with_outline, without_outline
from morphosort.widgets.common.notices import Remedies
from morphosort.widgets.trays.tools import Edit, Mode, OutlineTools

_Change = Callable[[Project, Progress], Project]
_EDITING, _FOLLOWING = "outline edit", "find again"
_DISC = Command(
    "scale-disc",
    "Click a &coin or disc",
    "Type its size once. Other pictures then find it themselves",
    button="Click a coin or disc",
    icon="circle-double",
)
_AUTOMATIC = Command(
    "automatic-outline", "Take back the mended o&utline", "Let Morphosort outline the selected specimen again"
)
_FORGET = Command(
    "forget-examples", "Forget the clicked e&xamples", "Find the specimens as if nothing had been clicked"
)


class MendingController(QObject):
    def __init__(self, presenter: Presenter, tools: OutlineTools) -> None:
        super().__init__(presenter)
        self._context, self._document, self._tools = presenter.context, presenter.document, tools
        self._waiting: deque[tuple[str, _Change, Remedies | None]] = deque()
        self._presenter, context = presenter, presenter.context
        tools.edited.connect(self._edit)
        tools.pointed.connect(self._point)
        context.offer(_AUTOMATIC, self._take_back, self._needs_mended_outline)
        if len(context.kind.axes) == 2:
            context.offer(_DISC, self._ask_for_disc, self._needs_network, Menu.SCALE)
            context.offer(
                _FORGET, self._forget, lambda: "" if self._document.project.examples else "Nothing has been clicked."
            )
            presenter.scaling.commands.insert(0, _DISC.name)

    def _needs_network(self) -> str:
        if not self._document.project.trays:
            return "Split a tray first."
        return "" if tray_clicks.can_teach(self._document.project) else "It needs the pretrained networks."

    def _needs_mended_outline(self) -> str:
        current = self._document.current
        return "" if current and current.has_given_mask and not current.tray else "Select a mended specimen first."

    def _take_back(self) -> None:
        if current := self._document.current:
            self._document.edit("Take back the outline", without_outline(self._document.project, current))

    def _edit(self, text: str, edit: Edit) -> None:
        current, store, fixed = self._document.current, self._document.store, self._context.fixed_settings
        if current is None:
            return

        def change(project: Project, progress: Progress) -> Project:
            if tray := trays.tray_named(project, current.tray):
                split = trays.recut(project, tray, edit(trays.layout_of(tray, store)), store)
                return tray_clicks.with_mended(project, split, store)
            if (specimen := project.by_id.get(current.id)) is None:
                return project
            mask = outline_of(project, store, specimen, fixed)
            labels = np.zeros(specimen.shape, np.uint16) if mask is None else mask.astype(np.uint16)
            return with_outline(project, store, specimen, edit(Layout(labels, specimen.shape)).labels > 0)

        self._queue(text, change)

    def _point(self, mode: Mode, point: tuple[float, ...]) -> None:
        if (current := self._document.current) is None:
            return
        if mode is Mode.DISC:
            self._tools.choose(Mode.SELECT)
            prompt = "How wide is this coin or disc? In millimetres, or with cm after it."
            self._context.window.dialogs.text("Scale", prompt, "", partial(self._take_disc, current.tray, point))
        else:  # A lot goes by its model's examples, so a click there mends that one object alone.
            teaches = not self._context.lot_model and tray_clicks.can_teach(self._document.project)
            self._click(current, point, is_wanted=mode is Mode.IS_ONE, teaches=teaches)

    def _click(self, current: Specimen, point: tuple[float, ...], *, is_wanted: bool, teaches: bool) -> None:
        store = self._document.store

        def change(project: Project, progress: Progress) -> Project:
            if (tray := trays.tray_named(project, current.tray)) is None:
                return with_outline(project, store, current, tray_clicks.object_at(project, current, point, store))
            if teaches:
                return tray_clicks.taught(project, tray, point, is_wanted, store)
            mend = tray_clicks.added_at if is_wanted else tray_clicks.removed_at
            return tray_clicks.with_mended(project, mend(project, tray, point, store), store)

        def only_this_one() -> None:
            self._document.undo()
            self._click(current, point, is_wanted=is_wanted, teaches=False)

        self._queue("This is one" if is_wanted else "This is not one", change, {"Only this one": only_this_one})

    def _ask_for_disc(self) -> None:
        self._context.window.steps.go(StepId.FIND)
        self._presenter.show_imported()
        self._tools.choose(Mode.DISC)

    def _take_disc(self, key: str, point: tuple[float, ...], typed: str) -> None:
        def change(project: Project, progress: Progress) -> Project:
            tray, size = trays.tray_named(project, key), typed_lengths(typed)[0]
            return (
                tray_clicks.taught_disc(project, tray.picture, point, size, self._document.store) if tray else project
            )

        self._queue("Set the scale by a disc", change)

    def _forget(self) -> None:
        self._queue("Forget the examples", lambda project, progress: replace(project, examples=NO_EXAMPLES))

    def _queue(self, text: str, change: _Change, remedies: Remedies | None = None) -> None:
        """Queue an edit behind those of earlier clicks. The `remedies` are offered if other objects follow it."""
        if not self._context.jobs.is_running(_EDITING):
            self._waiting.clear()
        self._waiting.append((text, change, remedies))
        if len(self._waiting) == 1:
            self._apply_next()

    def _apply_next(self) -> None:
        (text, change, remedies), project = self._waiting[0], self._document.project

        def done(changed: Project) -> None:
            if self._document.project is project:  # Otherwise it is done again, on the project as it is now.
                self._waiting.popleft()
                self._context.window.notices.withdraw("error")
                keep_place(self._context, text, changed)
                if self._document.project.examples is not project.examples:
                    self._let_others_follow(remedies)
            if self._waiting:
                self._apply_next()

        self._context.run("view", partial(change, project), done, key=_EDITING)

    def _let_others_follow(self, remedies: Remedies | None) -> None:
        """Search every tray again with the new examples, in the same undo step as the click."""
        project, notices = self._document.project, self._context.window.notices

        def done(splits: list[trays.Split]) -> None:
            now = self._document.project
            if now is project:
                keep_place(self._context, "", trays.with_splits(project, splits))
                after = self._document.project
                if gain := len(after.specimens) - len(project.specimens):
                    text = f"Objects like it followed, so there are {abs(gain):,} {'more' if gain > 0 else 'fewer'}."
                    notices.post("examples", text, remedies, while_=lambda: self._document.project is after)
            elif now.examples is project.examples:
                self._let_others_follow(None)

        work = partial(tray_clicks.found_again, project, self._document.store)
        self._context.run("files", work, done, title="Finding the specimens again", key=_FOLLOWING)


def keep_place(context: Context, text: str, project: Project) -> None:
    """Make an edit that cuts trays anew, and keep the same tray in view. Without a text, it joins the last edit."""
    document, was = context.document, context.document.current
    document.edit(text, project, joins_last=not text)
    if was and was.id not in document.project.by_id:
        mates = [each for each in document.project.specimens if each.tray == (was.tray or was.id)]
        context.pick(
            [each.id for each in sorted(mates, key=lambda each: abs(each.place - was.place))[:1]], quietly=True
        )
