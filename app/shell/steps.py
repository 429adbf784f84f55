"""The step bar. It shows the steps of the job in hand, and any of them can be chosen at any time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QToolBar, QToolButton, QWidget

from morphosort.app.shell.commands import Commands
from morphosort.app.shell.docks import Arrangement, Column, Dock, Docks, docks_in
from morphosort.engine.core.problems import count_of
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.icons import icon

_DETAILS_SHARE = 0.34


class StepId(StrEnum):
    IMPORT = auto()
    SAMPLE = auto()
    FIND = auto()
    LABEL = auto()
    VALIDATE = auto()
    SAVE = auto()
    MEASURE = auto()
    REVIEW = auto()
    SIGN_OFF = "sign-off"
    LOTS = auto()


class Route(StrEnum):
    """The three jobs that a person can come to do."""

    SORT = auto()
    TEACH = auto()
    MEASURE = auto()


_NUMBERED = {
    Route.SORT: (StepId.SAMPLE, StepId.FIND, StepId.REVIEW, StepId.SIGN_OFF),
    Route.TEACH: (StepId.IMPORT, StepId.FIND, StepId.LABEL, StepId.VALIDATE, StepId.SAVE),
    Route.MEASURE: (StepId.IMPORT, StepId.FIND, StepId.MEASURE),
}
_ASIDE = {
    Route.SORT: {StepId.MEASURE: "Measure", StepId.LOTS: "Past lots"},
    Route.TEACH: {StepId.MEASURE: "Measure and study"},
    Route.MEASURE: {StepId.LABEL: "Teach"},
}
"""The steps that stand beside the numbered ones, with their buttons' texts."""


@dataclass(frozen=True)
class Step:
    id: StepId
    title: str
    icon: str
    help: str
    arrangement: Callable[[], Arrangement]
    """Asked at every refresh, so that a panel can take room only once it has something to show."""
    panel: QWidget | None = None
    """Shown in `Dock.STEP`."""
    details: tuple[Dock, ...] = ()
    """The panels that Details adds, as tabs."""
    done: Callable[[], bool] = lambda: False
    entered: Callable[[], object] = lambda: None


class StepBar(QToolBar):
    changed = Signal()
    """The current step, the route or the choice of Details has changed."""

    def __init__(self, docks: Docks, commands: Commands) -> None:
        super().__init__("Steps")
        self.setObjectName("Steps")
        self.setMovable(False)
        self.setIconSize(QSize(20, 20))
        self._docks, self.route = docks, Route.TEACH
        self.current: StepId | None = None
        self.steps: dict[StepId, Step] = {}
        self.buttons: dict[StepId, QToolButton] = {}
        self._with_details: set[StepId] = set()
        self._bar, self._panels = ui.Placeholder(), QStackedWidget(self)
        self._panels.hide()
        self._bar.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.findings = _step_button("Check", "See what Check has found", partial(docks.reveal, Dock.CHECK))
        self.findings.setCheckable(False)
        self.findings.setIcon(icon("alert", "warning"))
        self.details = _step_button("Details", "Show or hide this step's other panels", self._toggle_details)
        self.details.setIcon(icon("tune-variant"))
        self.details.setProperty("look", "details")
        self.details.setShortcut("Ctrl+D")
        self._add_action(commands, "close")
        self.addWidget(self._bar)
        self.addWidget(ui.container(ui.row(self.findings, self.details)))
        for name in ("undo", "redo", "manual"):
            self._add_action(commands, name)
        docks.wanted.connect(self._go_to_panel)

    def _add_action(self, commands: Commands, name: str) -> None:
        self.addAction(action := commands.actions[name])
        button = self.widgetForAction(action)
        button.setAccessibleName(action.iconText())
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def fill(self, route: Route, steps: Sequence[Step], panels: Mapping[Dock, QWidget]) -> None:
        self.current, self.steps, self._with_details = None, {step.id: step for step in steps}, set()
        self._panels = QStackedWidget()
        for panel in filter(None, (step.panel for step in steps)):
            self._panels.addWidget(panel)
        self._docks.fill({**panels, Dock.STEP: self._panels})
        self.take_route(route)
        self.show_findings(0)

    def empty(self) -> None:
        self.steps, self.buttons, self.current = {}, {}, None
        self._bar.put(None)
        self._docks.empty()

    def show_findings(self, count: int) -> None:
        self.findings.setText(count_of(count, "warning"))
        self.findings.setVisible(count > 0)

    @property
    def _numbered(self) -> list[Step]:
        return [self.steps[each] for each in _NUMBERED[self.route] if each in self.steps]

    @property
    def next(self) -> StepId:
        """The first step that is not done, or else the last."""
        return next((step for step in self._numbered if not step.done()), self._numbered[-1]).id

    @property
    def following(self) -> Step:
        """The numbered step after the current one, passing over those that are done."""
        ids = [step.id for step in self._numbered]
        later = self._numbered[ids.index(self.current) + 1 :] if self.current in ids else []
        return next((step for step in later if not step.done()), self._numbered[-1])

    @property
    def shows_details(self) -> bool:
        return self.current in self._with_details

    def go(self, step_id: StepId) -> None:
        ui.finish_typing()
        step, moved = self.steps[step_id], step_id != self.current
        self.current = step.id
        if self.route is Route.MEASURE and step.id not in _NUMBERED[self.route]:
            self.take_route(Route.TEACH)
        if step.panel:
            self._panels.setCurrentWidget(step.panel)
        self.refresh()
        if moved:
            step.entered()
            self.changed.emit()

    def refresh(self) -> None:
        if self.current is None:
            return
        step = self.steps[self.current]
        self._docks.arrange(f"{self.route}-{step.id}", self._arrangement(step))
        self.details.setVisible(bool(step.details))
        self.details.setChecked(self.shows_details)
        for step_id, button in self.buttons.items():
            is_done = step_id in _NUMBERED[self.route] and self.steps[step_id].done()
            button.setChecked(step_id == self.current)
            button.setIcon(icon("check-circle", "done") if is_done else icon(self.steps[step_id].icon))
            button.setAccessibleDescription("done" if is_done else "")

    def _arrangement(self, step: Step) -> Arrangement:
        """Return the step's arrangement, with its Details panels if those are shown.

        They get a column of their own, or else go below the last of three, which widens for them.
        """
        *others, last = arrangement = step.arrangement()
        details = tuple(each for each in step.details if each not in docks_in(arrangement))
        if not (self.shows_details and details):
            return arrangement
        if len(others) < 2:
            rest = (Column(1 - _DETAILS_SHARE - last.share, *each.places) for each in others)
            return *rest, Column(_DETAILS_SHARE, details), last
        scale = (1 - _DETAILS_SHARE) / (1 - last.share)
        narrowed = (Column(each.share * scale, *each.places, heights=each.heights) for each in others)
        heights = *(0.42 * each for each in last.heights), 0.58
        return *narrowed, Column(_DETAILS_SHARE, *last.places, details, heights=heights)

    def _toggle_details(self) -> None:
        self._with_details ^= {self.current} if self.current else set()
        self.refresh()
        self.changed.emit()

    def take_route(self, route: Route) -> None:
        self.route, bar, self.buttons = route, ui.row(), {}
        titles = {step.id: f"{number}  {step.title}" for number, step in enumerate(self._numbered, 1)}
        titles |= {step_id: title for step_id, title in _ASIDE[route].items() if step_id in self.steps}
        for number, (step_id, title) in enumerate(titles.items(), 1):
            if number == len(self._numbered) + 1:
                bar.addSpacing(24)
            elif 1 < number <= len(self._numbered):
                bar.addWidget(ui.label("›", style="quiet"))
            button = self.buttons[step_id] = _step_button(title, self.steps[step_id].help, partial(self.go, step_id))
            button.setShortcut(f"Ctrl+{number}")
            bar.addWidget(button)
        bar.addStretch(1)
        self._bar.put(ui.container(bar))

    def _go_to_panel(self, panel: Dock) -> None:
        """Show the panel in this step if it has a place there, or else in the first step that has one."""
        steps = sorted(self.steps.values(), key=lambda step: (step.id != self.current, step.id not in self.buttons))
        for step in steps:
            if panel in (*(shown := docks_in(step.arrangement())), *step.details):
                self._with_details |= set() if panel in shown else {step.id}
                self.go(step.id)
                self.changed.emit()
                return


def _step_button(text: str, tooltip: str, pressed: Callable[[], object]) -> QToolButton:
    button = ui.tool(text, tooltip, pressed, toggle=True)
    button.setProperty("look", "step")
    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    button.setIconSize(QSize(20, 20))
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return button
