"""The open project: its present value, undo, the selection and the latest results."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from morphosort.app.document.results import Result, inputs_of
from morphosort.engine.learning.model import Model
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Specimen
from morphosort.engine.workflows.inputs.history import record_validation
from morphosort.engine.workflows.lots.record import after_undo, logged

_MOST_UNDONE = 200
_Step = tuple[str, Project, tuple[str, ...]]
"""What was done, the project on the other side of it, and the specimen that was current there."""


class Document(QObject):
    changed = Signal()
    selection_changed = Signal()
    result_changed = Signal(str)
    refused = Signal()
    """An edit was not made, because the lot is signed off."""

    def __init__(
        self, parent: QObject, folder: Path, project: Project, store: Store, results: dict[str, Result]
    ) -> None:
        super().__init__(parent)
        self.folder, self.project, self.store, self.results = folder, project, store, results
        self.selection: tuple[str, ...] = ()
        self._frozen_up_to = 0
        self._past: deque[_Step] = deque(maxlen=_MOST_UNDONE)
        self._future: deque[_Step] = deque()

    @property
    def name(self) -> str:
        if lot := self.project.lot:
            return lot.name if lot.name.casefold().startswith("lot") else f"Lot {lot.name or lot.started[:10]}".strip()
        return self.folder.name.removesuffix(".morphosort")

    @property
    def frozen(self) -> bool:
        return self._is_frozen(self.project)

    def _is_frozen(self, project: Project) -> bool:
        return project.lot is not None and project.lot.revision <= self._frozen_up_to

    def freeze(self, revision: int, *, for_good: bool = False) -> None:
        """Refuse edits to this revision and earlier ones. `for_good` also clears undo and redo."""
        self._frozen_up_to = revision
        if for_good and self.frozen:
            self._past.clear()
            self._future.clear()
        self.changed.emit()

    @property
    def current(self) -> Specimen | None:
        return self.project.by_id[self.selection[0]] if self.selection else None

    @property
    def selected(self) -> list[Specimen]:
        return [self.project.by_id[each] for each in self.selection]

    @property
    def undo_text(self) -> str:
        return self._past[-1][0] if self._past else ""

    @property
    def redo_text(self) -> str:
        return self._future[-1][0] if self._future else ""

    def edit(self, text: str, project: Project, *, joins_last: bool = False) -> None:
        """Make an edit that undo takes back, by itself or together with the last one."""
        if project != self.project and self._is_frozen(project):
            self.changed.emit()  # Whatever control was moved goes back.
            self.refused.emit()
        elif project != self.project:
            self._future.clear()
            if not joins_last:
                self._past.append((text, replace(self.project), self.selection[:1]))  # A copy has no cached lookups.
            self._become(logged(self.project, project))

    def amend(self, change: Callable[[Project], Project]) -> None:
        """Apply a change to the project and to every step of its history, so that undo cannot take it back."""
        for steps in (self._past, self._future):
            for position, (text, project, current) in enumerate(steps):
                steps[position] = text, project if self._is_frozen(project) else change(project), current
        self._become(self.project if self.frozen else change(self.project))

    def undo(self) -> None:
        self._step(self._past, self._future)

    def redo(self) -> None:
        self._step(self._future, self._past)

    def select(self, ids: Sequence[str]) -> None:
        """Select these ids, the first as the current one. Those no longer in the project are passed over."""
        known = tuple(each for each in ids if each in self.project.by_id)
        if known != self.selection:
            self.selection = known
            self.selection_changed.emit()

    def keep_result(self, name: str, value: object, source: Project) -> None:
        """Store a result with the fingerprint of `source`, the project as it was when the work began."""
        self.results[name] = Result(value, inputs_of(name, source))
        if isinstance(value, Model):
            history = record_validation(self.project.history, source, value, self.store)
            if history != self.project.history:
                self.amend(lambda project: replace(project, history=history))
        self.result_changed.emit(name)

    def is_stale(self, name: str) -> bool:
        return name in self.results and self.results[name].inputs != inputs_of(name, self.project)

    def _step(self, source: deque[_Step], target: deque[_Step]) -> None:
        if source and not (self.frozen and self._is_frozen(source[-1][1])):
            text, project, current = source.pop()
            target.append((text, self.project, self.selection[:1]))
            is_undo = source is self._past and not self._is_frozen(project)
            self._become(after_undo(self.project, project) if is_undo else project, current)

    def _become(self, project: Project, fallback: tuple[str, ...] = ()) -> None:
        before, self.project = self.selection, project
        kept = tuple(each for each in before if each in project.by_id)
        self.selection = kept or fallback or tuple(specimen.id for specimen in project.specimens[:1])
        self.changed.emit()
        if self.selection != before:
            self.selection_changed.emit()
