"""Every action, declared once. Whatever is open binds those that it can serve."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import partial

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QPushButton

from morphosort.widgets.common.controls import finish_typing, restyle, tip, without_mnemonic
from morphosort.widgets.common.icons import icon


@dataclass(frozen=True)
class Command:
    name: str
    text: str
    help: str
    shortcut: str | QKeySequence.StandardKey = ""
    button: str = ""
    """Its text on a button, if shorter than in the menu."""
    icon: str = ""


_Key = QKeySequence.StandardKey


class Menu(Enum):
    """The menus, each with its title as its value."""

    FILE = "&File"
    EXPORT = "&Export"
    EDIT = "&Edit"
    SCALE = "&Scale"
    LOT = "&Lot"
    ANALYSIS = "&Analysis"
    VIEW = "&View"
    HELP = "&Help"


# fmt: off
MENUS: dict[Menu, list[Command | Menu | None]] = {
    Menu.FILE: [
        Command("import-folder", "Import a &folder…", "Add all the specimens in a folder", "Ctrl+I",
                "Import a folder", "folder-plus-outline"),
        Command("import-files", "&Import files…", "Add the specimens in some files", "Ctrl+Shift+I",
                "Import files", "file-plus-outline"),
        Command("digitise", "Place landmarks on &photos…", "Add a folder of photos, to click landmarks on"),
        None,
        Command("open", "&Open a project or lot…", "Open a project folder", _Key.Open),
        Command("save-as", "Save &as…", "Give the project a name and a place. Edits save themselves", "Ctrl+S"),
        Command("save-model", "Save the &model…", "Save the validated model as one file", "Ctrl+Shift+S",
                "Save model", "content-save-outline"),
        Menu.EXPORT,
        None,
        Command("close", "&Close", "Go to the home page. Everything is saved", "Ctrl+W", "Home", "home-outline"),
        Command("quit", "&Quit", "Everything is already saved", "Ctrl+Q"),
    ],
    Menu.EXPORT: [
        Command("report", "The &report…", "Save the report as PDF, HTML, Excel or CSV", "Ctrl+P",
                "Save report", "file-document-outline"),
        Command("export-answers", "The &answers…", "Save one row for each specimen", "Ctrl+E",
                "Export answers", "table-arrow-right"),
        Command("export-crops", "The &crops…", "Save each specimen's crop as an image"),
        Command("export-landmarks", "The &landmarks…", "Save the landmarks as TPS or CSV"),
    ],
    Menu.EDIT: [
        Command("undo", "&Undo", "Take back the last edit", _Key.Undo, "Undo", "undo"),
        Command("redo", "&Redo", "Do it again", _Key.Redo, "Redo", "redo"),
        None,
        Command("new-class", "Give a &new class…", "Name a class, and give it to the selected specimens"),
        Command("ask", "As&k me what helps most", "Select the specimen whose class would teach most", icon="help-box"),
        Command("accept-sure", "Accept all sure su&ggestions", "They are marked with a wand, and count in no score",
                "Ctrl+Shift+A", icon="auto-fix"),
        Command("accept-selected", "Accept the se&lected suggestions", "Sure or not. They count in no score"),
        Command("rename-class", "Rena&me this class…", "Rename the current specimen's class, or merge it into another"),
        Command("set-group", "Set the &group…", "Say which plant, animal or tray the selected specimens share"),
        None,
        Command("exclude", "E&xclude or include", "Leave the selected specimens out, or take them back in", "X"),
        Command("remove", "Remo&ve", "Take the selected specimens out (Delete). Their files are untouched"),
        Menu.SCALE,
        None,
        Command("split-tray", "Split in&to specimens", "Find the specimens on the selected pictures, or in the scans",
                "Ctrl+T", "Split into specimens", "view-grid-outline"),
        Command("template", "Landmark &template…", "Name the landmarks"),
    ],
    Menu.SCALE: [
        Command("set-spacing", "Type the pixel si&ze…", "For the selected specimens, with the rest of their trays",
                button="Type the pixel size", icon="form-textbox"),
    ],
    Menu.LOT: [
        Command("sort", "&Start a lot with this model", "Sort new specimens", "", "Sort new specimens", "tray-full"),
        Command("new-lot", "&Next sample", "Close this sample, and start the next in the same way (F9)", "F9; Ctrl+N",
                "Next sample", "tray-plus"),
        Command("sort-with", "Start a lot with a saved &model…", "Open a model and start a lot"),
        Command("count", "Start a lot with n&o model", "Only count, weigh and measure it"),
        Command("daily-check", "&Daily check…", "See whether the reference tray still looks as it did"),
        Command("lots", "Past &lots", "Every lot that has been sorted, and each class's share over time", "Ctrl+L"),
        None,
        Command("add-to-training", "&Add decisions to the project…",
                "Copy the specimens that you decided into the project that taught the model"),
    ],
    Menu.ANALYSIS: [
        Command("check", "&Check", "Look for duplicates, odd specimens and doubtful labels", "F4", "Check", "magnify"),
        Command("validate", "&Validate", "Teach a model, and see how it does on specimens that it has not seen", "F5",
                "Validate", "school-outline"),
        Command("score", "&Score and compare models…",
                "Try saved models on labelled specimens or reviewed lots, and see which is better",
                button="Compare with another model", icon="scale-balance"),
        None,
        Command("measure", "&Measure", "A table of each specimen's size and shape", "F6", "Measure", "ruler-square"),
        Command("decompose", "D&ecompose", "Tucker decomposition, or image SVD, of the selected specimen",
                button="Decompose"),
    ],
    Menu.VIEW: [
        Command("reset-layout", "&Reset the panels", "Put every panel back in its usual place"),
        Command("theme", "&Dark theme", "Switch between the light and dark themes"),
        None,
    ],
    Menu.HELP: [
        Command("manual", "&Manual", "Walk-throughs and reference", "F1", "Manual", "help-circle-outline"),
        Command("install-network", "&Install the pretrained networks…", "Fetch them, or take them from a folder"),
        Command("log", "Show the &log", "Details of unexpected errors"),
        Command("about", "&About Morphosort", "The version"),
    ],
}
# fmt: on


@dataclass(frozen=True)
class Binding:
    owner: object
    run: Callable[[], object]
    obstacle: Callable[[], str]


class CommandButton(QPushButton):
    def __init__(self, action: QAction, picture: str, *, primary: bool) -> None:
        super().__init__(without_mnemonic(action.iconText()))
        self._action, self._picture = action, picture
        self.set_primary(primary=primary)
        self.setAccessibleName(action.iconText())
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # The keys stay with the specimens.
        self.clicked.connect(action.trigger)
        action.changed.connect(self._follow)
        self._follow()

    def set_primary(self, *, primary: bool) -> None:
        restyle(self, look="primary" if primary else "row")
        self.setIcon(icon(self._picture, "on_accent" if primary else "ink"))

    def _follow(self) -> None:
        self.setEnabled(self._action.isEnabled())
        self.setToolTip(self._action.toolTip())
        if self.parent() or not self._action.isVisible():
            self.setVisible(self._action.isVisible())


class Commands(QObject):
    running = Signal()

    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self._window = window
        self.actions: dict[str, QAction] = {}
        self.menus = {menu: QMenu(menu.value, window) for menu in Menu}
        self._helps: dict[str, str] = {}
        self._icons: dict[str, str] = {}
        self._bindings: dict[str, Binding] = {}
        for key, entries in MENUS.items():
            menu = self.menus[key]
            menu.setToolTipsVisible(True)
            if not any(key in each for each in MENUS.values()):
                window.menuBar().addMenu(menu)
            for entry in entries:
                if entry is None:
                    menu.addSeparator()
                elif isinstance(entry, Menu):
                    menu.addMenu(self.menus[entry])
                else:
                    menu.addAction(self._action(entry))

    def _action(self, command: Command) -> QAction:
        action, key = QAction(command.text, self._window), command.shortcut
        action.setShortcuts(QKeySequence.listFromString(key) if isinstance(key, str) else QKeySequence.keyBindings(key))
        action.setIconText(command.button)
        action.setIcon(icon(command.icon))
        action.triggered.connect(partial(self.run, command.name))
        self.actions[command.name], self._helps[command.name] = action, command.help
        self._icons[command.name] = command.icon
        return action

    def add(self, command: Command, menu: Menu) -> None:
        """Add a command that is known only once a project is open."""
        if command.name not in self.actions:
            self.menus[menu].addAction(self._action(command))

    def button(self, name: str, *, primary: bool = False) -> CommandButton:
        """Return a button for a command, which follows its enabled state, tooltip and visibility."""
        return CommandButton(self.actions[name], self._icons[name], primary=primary)

    def bind(
        self, owner: object, name: str, run: Callable[[], object], obstacle: Callable[[], str] = lambda: ""
    ) -> None:
        """Make a command call `run`. `obstacle` returns why it cannot be used now, or '' if it can."""
        self._bindings[name] = Binding(owner, run, obstacle)

    def release(self, owner: object) -> None:
        self._bindings = {name: each for name, each in self._bindings.items() if each.owner is not owner}

    def run(self, name: str, *_: object) -> None:
        finish_typing()
        binding = self._bindings.get(name)
        if binding and not binding.obstacle():
            self.running.emit()
            binding.run()

    def refresh(self) -> None:
        for name, action in self.actions.items():
            binding = self._bindings.get(name)
            obstacle = binding.obstacle() if binding else ""
            action.setVisible(binding is not None)
            action.setEnabled(binding is not None and not obstacle)
            action.setToolTip(tip(obstacle or self._helps[name]))
            action.setStatusTip(obstacle or self._helps[name])
        for menu in reversed(self.menus.values()):  # Submenus first.
            menu.menuAction().setVisible(any(each.isVisible() and not each.isSeparator() for each in menu.actions()))
