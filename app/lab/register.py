"""The register of lots in the window, and sorting subfolders into it."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QDialog

from morphosort.app.controllers.exports import TABLE_FILTERS, export_from, save_figure_from
from morphosort.app.shell.commands import Command
from morphosort.app.shell.preferences import unnamed_folders
from morphosort.app.shell.shell import Shell
from morphosort.engine.core.problems import Problem, count_of
from morphosort.engine.core.progress import Progress
from morphosort.engine.learning.model import Model
from morphosort.engine.project.formats.layout import has_manifest, owner_of
from morphosort.engine.project.formats.outputs import Output
from morphosort.engine.project.specification import Specification
from morphosort.engine.reports.sheets import write_register
from morphosort.engine.workflows.lots.register import Register, read_register, sort_subfolders
from morphosort.widgets.common import controls as ui
from morphosort.widgets.lab.register import RegisterPanel

SUBFOLDERS = Command(
    "subfolders",
    "Sort s&ubfolders as lots…",
    "Each subfolder becomes a lot of its own",
    "",
    "Subfolders as lots",
    "folder-multiple-outline",
)


class RegisterController(QObject):
    def __init__(
        self,
        parent: QObject,
        window: Shell,
        open_lot: Callable[[Path], object],
        classes: Sequence[str] = (),
        model: str | None = None,
    ) -> None:
        """`classes` and `model`, which is its title, are those of the open lot."""
        super().__init__(parent)
        self._window, self._classes = window, classes
        self.panel = RegisterPanel(model)
        self.panel.open_wanted.connect(open_lot)
        self.panel.export_wanted.connect(self._export)
        self.panel.folder_wanted.connect(lambda: window.dialogs.folder("Keep new lots in this folder", self._move))
        self.panel.save_wanted.connect(partial(save_figure_from, window))
        self.panel.destroyed.connect(lambda: window.jobs.cancel(lambda job: job.owner is self))

    def read(self) -> None:
        window = self._window
        places, own = window.preferences.lot_places, window.preferences.lots_folder

        def work(progress: Progress) -> Register:
            present = [each for each in places if each.is_dir()]
            return read_register([*present, *filter(has_manifest, unnamed_folders())], progress)

        def done(register: Register) -> None:
            self.panel.show_register(register, self._classes)
            window.notices.withdraw("register")
            window.notices.post_problems("register", register.problems, "Not every lot is listed.")

        def start() -> None:
            window.jobs.start("files", work, done, title="Reading the lots", key="register", owner=self)

        self.panel.place.setText(f"New lots are kept in {own}")
        window.jobs.after("save", start, self)

    def _move(self, folder: Path) -> None:
        if owner := (folder if has_manifest(folder) else owner_of(folder)):
            self._window.notices.post("error", f"That is inside the project {owner.name}. Choose a folder outside it.")
        else:
            self._window.preferences.keep_lots_in(folder.resolve())
            self.read()

    def _export(self) -> None:
        write = partial(write_register, register=self.panel.shown)
        export_from(
            self._window, "Export the lots", f"Lots {date.today()}", TABLE_FILTERS, write, output=Output.REGISTER
        )

    def sort_subfolders(self, model: Model, specification: Specification | None, then: Callable[[], object]) -> None:
        window = self._window
        register = window.preferences.lots_folder
        details = {**window.preferences.lot_details, "specification": specification}

        def done(found: tuple[Sequence[Path], Sequence[Problem]]) -> None:
            text = f"{count_of(len(found[0]), 'lot')} sorted."
            if found[1]:
                window.notices.post_problems("import", found[1], text)
            else:
                window.notices.post("added", f"{text} Open each to review it and sign it off.")
            self.panel.search.clear()
            then()

        def start(parent: Path) -> None:
            work = partial(sort_subfolders, model, parent, register, details)
            window.jobs.start("analysis", work, done, title="Sorting the subfolders", owner=self)

        window.dialogs.folder("Choose a folder that has a subfolder for each lot", start)


def show_register(window: Shell, open_lot: Callable[[Path], object]) -> None:
    """Show the register in a window of its own, for when no lot is open."""
    dialog = QDialog(window)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle("Lots")
    registrar = RegisterController(dialog, window, open_lot)
    registrar.panel.open_wanted.connect(dialog.accept)
    dialog.setLayout(ui.column(registrar.panel))
    dialog.resize(window.size() * 0.85)
    dialog.show()
    registrar.read()
