"""Every action, declared once. Whatever is open binds those that it can serve."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QPushButton

from morphosort.widgets.common.controls import finish_typing, tip, without_mnemonic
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
MENUS: dict[str, list[Command | None]] = {
    "&File": [
        Command(
            "import-folder",
            "Import a &folder…",
            "Add all the specimens in a folder",
            "Ctrl+I",
            "Import a folder",
            "folder-plus-outline",
        ),
        Command(
            "import-files",
            "&Import files…",
            "Add the specimens in some files",
            "Ctrl+Shift+I",
            "Import files",
            "file-plus-outline",
        ),
        Command("digitise", "Place landmarks on &photos…", "Add a folder of photos, to click landmarks on"),
        None,
        Command("open", "&Open a project or lot…", "Open a project folder", _Key.Open),
        Command("save-as", "Save &as…", "Give the project a name and a place. Edits save themselves", "Ctrl+S"),
        Command("close", "&Close", "Return to the welcome page", "Ctrl+W"),
        None,
        Command(
            "save-model",
            "Save the &model…",
            "Save the validated model as one file",
            "Ctrl+Shift+S",
            "Save model",
            "content-save-outline",
        ),
        Command("sort", "&Sort new specimens", "Start a lot with this model", "", "Sort new specimens", "tray-full"),
        Command("new-lot", "&New lot", "Start another lot with the same model", _Key.New, "New lot", "tray-plus"),
        Command("lots", "&Lots", "Every lot that has been sorted, and each class's share over time", "Ctrl+L"),
        Command("sort-with", "Sort with a sa&ved model…", "Open a model and start a lot"),
        None,
        Command(
            "report",
            "&Report…",
            "Save the report as PDF, HTML, Excel or CSV",
            "Ctrl+P",
            "Report",
            "file-document-outline",
        ),
        Command(
            "export-answers",
            "&Export the answers…",
            "Save one row for each specimen",
            "Ctrl+E",
            "Export answers",
            "table-arrow-right",
        ),
        Command("export-crops", "&Export the crops…", "Save each specimen's crop as an image"),
        Command("export-landmarks", "Export the &landmarks…", "Save the landmarks as TPS or CSV"),
        None,
        Command("quit", "&Quit", "Everything is already saved", "Ctrl+Q"),
    ],
    "&Edit": [
        Command("undo", "&Undo", "Take back the last edit", _Key.Undo, icon="undo"),
        Command("redo", "&Redo", "Do it again", _Key.Redo, icon="redo"),
        None,
        Command("new-class", "Give a &new class…", "Name a class, and give it to the selected specimens"),
        Command("ask", "As&k me what helps most", "Select the specimen whose class would teach most", icon="help-box"),
        Command(
            "accept-sure",
            "Accept all sure su&ggestions",
            "They are marked with a wand, and count in no score",
            "Ctrl+Shift+A",
            icon="auto-fix",
        ),
        Command("accept-selected", "Accept the se&lected suggestions", "Sure or not. They count in no score"),
        Command("rename-class", "Rena&me this class…", "Rename the current specimen's class, or merge it into another"),
        Command("set-group", "Set the &group…", "Say which plant, animal or tray the selected specimens share"),
        Command(
            "set-spacing",
            "Set the pixel si&ze…",
            "For the selected specimens, with the rest of their trays",
            button="Set the pixel size",
            icon="ruler",
        ),
        Command("exclude", "E&xclude or include", "Leave the selected specimens out, or take them back in", "X"),
        Command(
            "remove", "Remo&ve", "Take the selected specimens out (Delete, in the list). Their files are untouched"
        ),
        None,
        Command(
            "split-tray",
            "Split &tray",
            "Find the specimens on the selected pictures, or in the selected scans",
            "Ctrl+T",
            "Split tray",
            "view-grid-outline",
        ),
        Command("template", "Landmark &template…", "Name the landmarks"),
        Command(
            "add-to-training",
            "&Add decisions to the project…",
            "Copy the specimens that you decided into the project that taught the model",
        ),
    ],
    "&Analysis": [
        Command("check", "&Check", "Look for duplicates, odd specimens and doubtful labels", "F4", "Check", "magnify"),
        Command(
            "validate",
            "&Validate",
            "Teach a model, and see how it does on specimens that it has not seen",
            "F5",
            "Validate",
            "school-outline",
        ),
        Command(
            "score",
            "&Score and compare models…",
            "Try saved models on labelled specimens or reviewed lots, and see which is better",
            button="Compare with another model",
            icon="scale-balance",
        ),
        Command("measure", "&Measure", "A table of each specimen's size and shape", "F6", "Measure", "ruler-square"),
    ],
    "&Study": [
        Command(
            "decompose", "D&ecompose", "Tucker decomposition, or image SVD, of the selected specimen", "", "Decompose"
        ),
    ],
    "&View": [
        Command("reset-layout", "&Reset the panels", "Put every panel back in its usual place"),
        Command("theme", "&Dark theme", "Switch between the light and dark themes"),
        None,
    ],
    "&Help": [
        Command("manual", "&Manual", "Walk-throughs and reference", "F1", icon="help-circle-outline"),
        Command("install-network", "&Install the pretrained network…", "Fetch it, or take it from a folder"),
        Command("log", "Show the &log", "Details of unexpected errors"),
        Command("about", "&About Morphosort", "The version"),
    ],
}


@dataclass(frozen=True)
class Binding:
    owner: object
    run: Callable[[], object]
    obstacle: Callable[[], str]


class _CommandButton(QPushButton):
    def __init__(self, action: QAction, picture: str, *, primary: bool) -> None:
        super().__init__(icon(picture, "on_accent" if primary else "ink"), without_mnemonic(action.iconText()))
        self._action = action
        self.setProperty("look", "primary" if primary else "row")
        self.setAccessibleName(action.iconText())
        self.clicked.connect(action.trigger)
        action.changed.connect(self._follow)
        self._follow()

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
        self.menus: dict[str, QMenu] = {}
        self._helps: dict[str, str] = {}
        self._icons: dict[str, str] = {}
        self._bindings: dict[str, Binding] = {}
        for title, commands in MENUS.items():
            menu = self.menus[title] = window.menuBar().addMenu(title)
            menu.setToolTipsVisible(True)
            for command in commands:
                if command is None:
                    menu.addSeparator()
                    continue
                menu.addAction(self._action(command))

    def _action(self, command: Command) -> QAction:
        action, key = QAction(command.text, self._window), command.shortcut
        action.setShortcuts([QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key))
        action.setIconText(command.button)
        action.setIcon(icon(command.icon))
        action.triggered.connect(partial(self.run, command.name))
        self.actions[command.name], self._helps[command.name] = action, command.help
        self._icons[command.name] = command.icon
        return action

    def add(self, command: Command, menu: str) -> None:
        """For those that are known only once a project is open."""
        if command.name not in self.actions:
            last = self.actions["quit"] if menu == "&File" else None
            self.menus[menu].insertAction(last, self._action(command))  # type: ignore[arg-type]

    def button(self, name: str, *, primary: bool = False) -> QPushButton:
        """It is enabled, explained and hidden with its command."""
        return _CommandButton(self.actions[name], self._icons[name], primary=primary)

    def bind(
        self, owner: object, name: str, run: Callable[[], object], obstacle: Callable[[], str] = lambda: ""
    ) -> None:
        """`obstacle` says why the action cannot be used now; '' if it can."""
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
        for menu in self.menus.values():
            menu.menuAction().setVisible(any(each.isVisible() and not each.isSeparator() for each in menu.actions()))
