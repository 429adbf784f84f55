"""The window in which specifications are chosen, edited, read from sheets and saved."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog

from morphosort.app.controllers.exports import TABLE_FILTERS, export_from
from morphosort.app.shell.dialogs import Dialogs
from morphosort.app.shell.shell import Shell
from morphosort.engine.learning.model import Model
from morphosort.engine.project.formats.outputs import Output
from morphosort.engine.project.specification import Specification
from morphosort.engine.reports.sheets import write_specification
from morphosort.engine.workflows.lots.lab import library
from morphosort.widgets.common import controls as ui
from morphosort.widgets.lab.specification import SpecificationEditor

T = TypeVar("T")


class SpecificationDialog(QDialog):
    chosen = Signal(object)
    """A specification that has been saved in the library, for the open lot to use."""

    def __init__(self, window: Shell, model: Model | None, shown: Specification | None, operator: str) -> None:
        super().__init__(window)
        self._window, self._model, self._operator = window, model, operator
        self._dialogs = Dialogs(self, window.preferences)
        self.editor = SpecificationEditor(model.classes if model else ())
        self.library = ui.Choice("Specification to edit")
        self.library.on_pick(lambda: self.editor.show_specification(self.library.value))
        reading = partial(self._dialogs.file, "Open a sheet", ["Sheets (*.xlsx *.csv *.tsv *.txt)"], self._read)
        top = ui.row(
            self.library,
            ui.button("Open a sheet…", "Read a specification from Excel or CSV", reading),
            ui.button("Save as a sheet…", "For Excel, or for another computer", self._write),
            ui.button("Remove…", "Take it out of the lab's list. Lots keep their copies", self._ask_to_remove),
            grow=self.library,
        )
        foot = ui.row(
            ui.STRETCH,
            ui.button("Cancel", "Leave everything as it was", self.reject),
            ui.button(
                "Save and use", "Keep it in the lab's list, and grade this lot by it", self._use, style="primary"
            ),
        )
        self.setLayout(layout := ui.column(top, self.editor, foot, grow=self.editor, margin=10))
        layout.setSpacing(10)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Specifications")
        self.resize(min(1150, window.width()), min(600, window.height()))
        self.editor.show_specification(shown)
        self._list(shown.name if shown else "")

    def _run(self, work: Callable[[], T], done: Callable[[T], object]) -> None:
        self._window.jobs.start("view", lambda progress: work(), done, owner=self, refused=self.editor.error.setText)

    def done(self, result: int) -> None:
        self._window.jobs.cancel(lambda job: job.owner is self)
        super().done(result)

    def _list(self, name: str = "") -> None:
        def show(found: library.Library) -> None:
            known = {each.name: each for each in found.specifications}
            self.library.offer([("A new specification", None), *known.items()], known.get(name))

        self._run(partial(library.read_library, self._model), show)

    def _read(self, path: Path) -> None:
        self.library.show_value(None)
        self._run(partial(library.read_specification, path), self.editor.show_specification)

    def _write(self) -> None:
        if typed := self.editor.specification(mapped=False):
            write = partial(write_specification, specification=typed)
            export_from(self._window, "Save as a sheet", typed.name, TABLE_FILTERS, write, output=Output.SPECIFICATION)

    def _ask_to_remove(self) -> None:
        def removed(_: None) -> None:
            self.editor.show_specification(None)
            self._list()

        if chosen := self.library.value:
            remove = partial(self._run, partial(library.remove_from_library, chosen.name), removed)
            self._dialogs.choice(f"Remove {chosen.name} from the lab's list?", {"Remove": remove})

    def _use(self) -> None:
        def saved(specification: Specification) -> None:
            self.chosen.emit(specification)
            self.accept()

        if typed := self.editor.specification():
            self._run(partial(library.save_in_library, typed, self._model, self._operator), saved)
