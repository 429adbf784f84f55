"""The dockable panels. Each step has an arrangement of them, which the user can change."""

from collections.abc import Mapping, Sequence
from enum import StrEnum, auto
from itertools import pairwise

from PySide6.QtCore import QEvent, QObject, QSize, Qt, QTimer, Signal
from PySide6.QtWidgets import QDockWidget, QMainWindow, QMenu, QTabWidget, QWidget

from morphosort.app.shell.preferences import Preferences
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.icons import icon


class Dock(StrEnum):
    SPECIMENS = auto()
    VIEWER = auto()
    STEP = auto()
    MAP = auto()
    SETTINGS = auto()
    CHECK = auto()
    RESULTS = auto()
    MEASUREMENTS = auto()
    LOT = auto()
    EVIDENCE = auto()
    SPOT_CHECK = auto()
    REPORT = auto()
    WEIGHING = auto()
    LAB = auto()
    REGISTER = auto()


_TITLES = {
    Dock.SPECIMENS: "Specimens",
    Dock.VIEWER: "Viewer",
    Dock.STEP: "This step",
    Dock.MAP: "Map",
    Dock.SETTINGS: "Settings",
    Dock.CHECK: "Check",
    Dock.RESULTS: "Results",
    Dock.MEASUREMENTS: "Measurements",
    Dock.LOT: "Shares and limits",
    Dock.EVIDENCE: "Why",
    Dock.SPOT_CHECK: "Spot check",
    Dock.REPORT: "Report",
    Dock.WEIGHING: "Masses and replicates",
    Dock.LAB: "The lab",
    Dock.REGISTER: "Past lots",
}
STEP_SHARE, LIST_SHARE = 0.22, 0.155
"""Of the window's width. What is left gives the work itself over half of the window."""
_AREA = Qt.DockWidgetArea.TopDockWidgetArea
_ACROSS, _DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical


class Column:
    """Panels one above another, in a share of the window's width. Those named in a tuple are tabs of one place."""

    def __init__(self, share: float, *places: Dock | tuple[Dock, ...], heights: Sequence[float] = ()) -> None:
        self.share = share
        self.places = [(place,) if isinstance(place, Dock) else place for place in places]
        self.heights = heights or [1 / len(places)] * len(places)


Arrangement = Sequence[Column]


def around(main: Dock, *beside: Dock) -> Arrangement:
    """Return the usual arrangement: the specimen list or other small panels, the work, and the step's own panel."""
    side = Column(LIST_SHARE, *beside or (Dock.SPECIMENS,))
    return side, Column(1 - LIST_SHARE - STEP_SHARE, main), Column(STEP_SHARE, Dock.STEP)


def docks_in(arrangement: Arrangement) -> list[Dock]:
    return [name for column in arrangement for place in column.places for name in place]


class _DockWidget(QDockWidget):
    """A dock with its own title bar, as the style's buttons cannot be seen in the dark theme."""

    def __init__(self, name: Dock, window: QMainWindow) -> None:
        super().__init__(_TITLES[name], window)
        self.setObjectName(name)
        title = ui.ElidedLabel("quiet")
        title.setText(_TITLES[name])
        self.windowTitleChanged.connect(lambda text: title.setText(text.replace("&&", "&")))
        floating = ui.icon_tool(
            "Float", "dock-window", "Float this panel, or put it back", lambda: self.setFloating(not self.isFloating())
        )
        closing = ui.icon_tool("Close panel", "close", "Close this panel. The View menu brings it back", self.close)
        for each, picture in ((floating, "dock-window"), (closing, "close")):
            each.setIcon(icon(picture, "faint"))
            each.setIconSize(QSize(13, 13))
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # The View menu does the same from the keyboard.
        bar = ui.row(title, floating, closing, grow=title)
        bar.setContentsMargins(8, 2, 2, 0)
        bar.setSpacing(0)
        self.setTitleBarWidget(ui.container(bar))


class Docks(QObject):
    wanted = Signal(object)
    """A panel has to be seen, and is not in this arrangement."""

    def __init__(self, window: QMainWindow, menu: QMenu, preferences: Preferences) -> None:
        super().__init__(window)
        self._window, self._menu, self._preferences = window, menu, preferences
        self.docks: dict[Dock, QDockWidget] = {}
        self._in_use: list[Dock] = []
        self._key, self._arranging = "", False
        self._arrangement: Arrangement = ()
        # Only the user's own changes are stored. Storing at every close would let rounding add up.
        self._changed = QTimer(self, singleShot=True)
        self._changed.timeout.connect(self._remember)
        window.setDockNestingEnabled(True)
        window.setTabPosition(Qt.DockWidgetArea.AllDockWidgetAreas, QTabWidget.TabPosition.South)
        window.installEventFilter(self)

    def prepare(self) -> None:
        """Make every dock ahead of time, so that opening a project is quick."""
        for name in Dock:
            self._dock(name)

    def fill(self, panels: Mapping[Dock, QWidget]) -> None:
        self._in_use = list(panels)
        for name, panel in panels.items():
            self._dock(name).setWidget(panel)
            self.docks[name].toggleViewAction().setVisible(True)

    def empty(self) -> None:
        self._remember_if_changed()
        self._key = ""
        for name in self._in_use:
            dock = self.docks[name]
            if panel := dock.widget():
                panel.hide()
                panel.deleteLater()
            dock.toggleViewAction().setVisible(False)
            dock.hide()
        self._in_use = []

    def arrange(self, step: str, arrangement: Arrangement) -> None:
        key = "/".join(
            [
                "panels",
                step,
                "-".join(f"{name}{column.share:.0%}" for column in arrangement for name in docks_in([column])),
            ]
        )
        if key != self._key:
            self._remember_if_changed()
            self._key, self._arrangement = key, arrangement
            self._lay_out()

    def reset(self) -> None:
        self._preferences.forget("panels")
        for dock in self.docks.values():
            dock.setFloating(False)
        self._lay_out()

    def reveal(self, name: Dock) -> None:
        if name not in docks_in(self._arrangement) and self.docks[name].isHidden():
            self.wanted.emit(name)
        self.docks[name].show()
        self.docks[name].raise_()

    def retitle(self, name: Dock, text: str) -> None:
        """Set a panel's title. The View menu keeps the panel's own name."""
        dock = self._dock(name)
        dock.setWindowTitle(ui.without_mnemonic(text or _TITLES[name]))
        dock.toggleViewAction().setText(_TITLES[name])

    def _dock(self, name: Dock) -> QDockWidget:
        if name not in self.docks:
            dock = self.docks[name] = _DockWidget(name, self._window)
            self._window.addDockWidget(_AREA, dock)
            dock.hide()
            dock.installEventFilter(self)
            for signal in (dock.topLevelChanged, dock.dockLocationChanged, dock.toggleViewAction().triggered):
                signal.connect(self._note_change)
            dock.toggleViewAction().setVisible(False)
            self._menu.addAction(dock.toggleViewAction())
        return self.docks[name]

    def _lay_out(self) -> None:
        self._arranging = True
        self._changed.stop()
        stored, focused = self._preferences.state(self._key), self._window.focusWidget()
        if stored.isEmpty() or not self._window.restoreState(stored):
            self._lay_out_as_usual()
        for name, dock in self.docks.items():
            if name not in self._in_use:
                dock.hide()
        if focused and focused.isVisible():  # Moving its dock has handed the keyboard to the step bar.
            focused.setFocus()
        self._arranging = False

    def _lay_out_as_usual(self) -> None:
        """Lay the docks out in the step's default arrangement. A floating one stays where it is."""
        window, docks, wanted = self._window, self.docks, docks_in(self._arrangement)
        for name, dock in docks.items():
            if dock.isFloating():
                dock.setVisible(name in wanted)
            else:
                window.removeDockWidget(dock)
        columns = []
        for column in self._arrangement:
            places = [[docks[name] for name in place if not docks[name].isFloating()] for place in column.places]
            if kept := [(place, height) for place, height in zip(places, column.heights, strict=True) if place]:
                columns.append((column.share, kept))
                window.addDockWidget(_AREA, kept[0][0][0], _ACROSS)
        for _, kept in columns:
            for (above, _), (below, _) in pairwise(kept):
                window.splitDockWidget(above[0], below[0], _DOWN)
            for place, _ in kept:
                for dock in place[1:]:
                    window.tabifyDockWidget(place[0], dock)
                for dock in place:
                    dock.show()
                place[0].raise_()
        for name, dock in docks.items():
            if name not in wanted and not dock.isFloating():  # It needs a place, should the View menu ask for it.
                window.addDockWidget(_AREA, dock, _ACROSS)
                dock.hide()
        for _, kept in columns:
            window.resizeDocks([p[0] for p, _ in kept], [round(h * (window.height() - 120)) for _, h in kept], _DOWN)
        tops = [kept[0][0][0] for _, kept in columns]
        window.resizeDocks(tops, [round(share * window.width()) for share, _ in columns], _ACROSS)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Note when a dock is closed or a divider is dragged. For the latter, the window itself gets the mouse."""
        closed = event.type() == QEvent.Type.Close and watched is not self._window
        if closed or (event.type() == QEvent.Type.MouseButtonRelease and watched is self._window):
            self._note_change()
        return False

    def _note_change(self) -> None:
        if self._key and not self._arranging:
            self._changed.start()

    def _remember_if_changed(self) -> None:
        if self._changed.isActive() or any(dock.isFloating() and dock.isVisible() for dock in self.docks.values()):
            self._remember()

    def _remember(self) -> None:
        self._changed.stop()
        if self._key:
            self._preferences.remember(self._key, self._window.saveState())
