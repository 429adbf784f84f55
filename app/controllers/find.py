"""The Find step, where outlines are checked and the scale is set. For landmarks it is Digitise."""

from functools import partial

from PySide6.QtCore import QObject

from morphosort.app.controllers.context import Context
from morphosort.app.controllers.presenter import Presenter
from morphosort.app.shell.docks import Dock, around
from morphosort.app.shell.steps import Route, Step, StepId
from morphosort.engine.core.problems import count_of
from morphosort.engine.project.types import Project
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.workflows.inputs.scale import scale_of
from morphosort.widgets.common import controls as ui
from morphosort.widgets.panels.step import StepPanel


class FindStep(QObject):
    """The Find step's panel. The step counts as done when nothing is doubtful."""

    def __init__(self, context: Context, presenter: Presenter) -> None:
        super().__init__(context)
        self._context, self._document, self._presenter = context, context.document, presenter
        self._steps, button = context.window.steps, context.window.commands.button
        self._is_passed = False
        self._scale = ui.label(style="quiet")
        self._onward = ui.button("", "Go to the next step", self._go_on, style="primary")
        scaling = ui.column(ui.label("Scale", style="lead"), self._scale, *map(button, presenter.scaling.commands))
        scaling.setContentsMargins(0, 8, 0, 0)
        masks = [button("import-masks")] if context.kind.measuring.outlining else []
        self.panel = StepPanel(presenter.find_controls, *masks, scaling, primary=self._onward)
        self._steps.changed.connect(self.refresh)
        context.imported.connect(self._reopen)

    def step(self) -> Step:
        digitises = not self._presenter.has_outlines
        return Step(
            StepId.FIND,
            "Digitise" if digitises else "Find",
            "vector-point-plus" if digitises else "selection-search",
            f"Check the {'landmarks' if digitises else 'outlines'}, and set the scale",
            partial(around, Dock.VIEWER),
            self.panel,
            (Dock.CHECK, Dock.SETTINGS) if self._context.teaches else (Dock.CHECK,),
            self.is_done,
            self._enter,
        )

    def is_done(self) -> bool:
        specimens = self._document.project.included
        if not specimens or self._is_passed or self._document.frozen:
            return bool(specimens)
        lacks_scale = (
            self._steps.route is Route.MEASURE and self._context.kind.axes and not all(map(scale_of, specimens))
        )
        return not (lacks_scale or self._presenter.unfinished_work())

    def _enter(self) -> None:
        self._presenter.show_doubtful()
        self._presenter.show_imported()

    def _reopen(self) -> None:
        self._is_passed = False

    def _go_on(self) -> None:
        if (work := self._presenter.unfinished_work()) and work.next_action:
            work.next_action[1]()
            if self.is_done():
                self._steps.go(self._steps.following.id)
        else:
            self._is_passed = True
            self._steps.go(self._steps.following.id)

    def refresh(self) -> None:
        if self._steps.current is not StepId.FIND:
            return
        project, work = self._document.project, self._presenter.unfinished_work()
        if work:
            self.panel.say(work.headline, work.advice)
        elif project.included:
            self.panel.say(held_in(project), self._presenter.find_advice)
        else:
            self.panel.say("Nothing is imported yet", "Drop files or folders anywhere on the window.")
        self._scale.setText(self._presenter.scaling.summary)
        text = work.next_action[0] if work and work.next_action else onward_text(self._steps.following)
        ui.retitle(self._onward, text)


def held_in(project: Project) -> str:
    """Return a phrase such as "45 specimens on 2 trays"."""
    kind = kind_named(project.kind)
    if project.trays:
        whole = sum(not each.tray for each in project.included)
        cut = (
            f"{count_of(len(project.included) - whole, 'specimen')} from {count_of(len(project.trays), kind.tray_noun)}"
        )
        return f"{cut}, and {count_of(whole, f'whole {kind.noun}')}" if whole else cut
    return count_of(len(project.included), kind.noun)


def onward_text(step: Step) -> str:
    return f"Go on: {step.title}  ›"
