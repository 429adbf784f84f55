"""The dockable panels, and their arrangement for teaching and for sorting."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow, QMenu, QTabWidget, QWidget

from morphosort.app.shell.preferences import Preferences
from morphosort.widgets.common.controls import without_mnemonic

_TITLES = ("Specimens", "Viewer", "Settings", "Review", "Check", "Results", "Lot")
_LOWEST_READABLE = 280
_TOP, _BOTTOM = Qt.DockWidgetArea.TopDockWidgetArea, Qt.DockWidgetArea.BottomDockWidgetArea


class Docks:
    def __init__(self, window: QMainWindow, menu: QMenu, preferences: Preferences) -> None:
        self._window, self._preferences, self._mode = window, preferences, ""
        self.docks = {title: QDockWidget(title, window) for title in _TITLES}
        self._in_use: list[str] = []
        window.setDockNestingEnabled(True)
        window.setTabPosition(Qt.DockWidgetArea.AllDockWidgetAreas, QTabWidget.TabPosition.South)
        for title, dock in self.docks.items():
            dock.setObjectName(title)
            menu.addAction(dock.toggleViewAction())
        self._hide_unused()

    def fill(self, mode: str, panels: Mapping[str, QWidget]) -> None:
        self._mode, self._in_use = mode, list(panels)
        for title, panel in panels.items():
            self.docks[title].setWidget(panel)
        self.reset()
        self._window.restoreState(self._preferences.state(f"panels-{mode}"))
        self._hide_unused()

    def empty(self) -> None:
        if self._in_use:
            self._preferences.remember(f"panels-{self._mode}", self._window.saveState())
        for title in self._in_use:
            if panel := self.docks[title].widget():
                panel.hide()
                panel.deleteLater()
        self._in_use = []
        self._hide_unused()

    def reset(self) -> None:
        """Specimens, viewer and a tabbed pair across the top, with the results below."""
        window = self._window
        left, middle, side, tabbed, bottom = (self.docks[title] for title in self._in_use)
        for dock in (left, middle, side, tabbed, bottom):
            dock.setFloating(False)
            window.removeDockWidget(dock)
            window.addDockWidget(_BOTTOM if dock is bottom else _TOP, dock, Qt.Orientation.Horizontal)
            dock.show()
        window.tabifyDockWidget(side, tabbed)
        side.raise_()
        shares = (0.375, 0.365, 0.26) if self._mode == "sort" else (0.285, 0.48, 0.235)
        window.resizeDocks(
            [left, middle, side], [round(window.width() * share) for share in shares], Qt.Orientation.Horizontal
        )
        top = 0.62 if self._mode == "sort" else 0.54
        window.resizeDocks(
            [middle, bottom],
            [round((window.height() - 90) * share) for share in (top, 1 - top)],
            Qt.Orientation.Vertical,
        )

    def reveal(self, title: str) -> None:
        dock = self.docks[title]
        dock.show()
        dock.raise_()
        if dock.height() < _LOWEST_READABLE and not dock.isFloating():
            self._window.resizeDocks([dock], [_LOWEST_READABLE], Qt.Orientation.Vertical)

    def retitle(self, title: str, text: str) -> None:
        """The View menu keeps the panel's own title."""
        self.docks[title].setWindowTitle(without_mnemonic(text or title))
        self.docks[title].toggleViewAction().setText(title)

    def _hide_unused(self) -> None:
        for title, dock in self.docks.items():
            dock.toggleViewAction().setVisible(title in self._in_use)
            if title not in self._in_use:
                self._window.removeDockWidget(dock)
