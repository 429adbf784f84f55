"""What the controllers of an open lot share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from morphosort.app.controllers.context import Context
from morphosort.app.lots.decisions import Opener
from morphosort.app.shell.jobs import Job
from morphosort.engine.learning.model import Model
from morphosort.engine.project import edits
from morphosort.engine.project.lot import Lot
from morphosort.engine.project.storage.revisions import signed_entry
from morphosort.engine.project.types import Project
from morphosort.engine.workflows.lots.arrivals import Arrival
from morphosort.engine.workflows.lots.decisions import with_class
from morphosort.engine.workflows.lots.lab.settings import LabSettings, load_settings, save_settings
from morphosort.engine.workflows.lots.lot import SortedLot
from morphosort.engine.workflows.lots.record import with_details
from morphosort.engine.workflows.lots.sorting import recorded_answers
from morphosort.widgets.common.controls import finish_typing
from morphosort.widgets.lots.details import LotForm


@dataclass(frozen=True)
class SessionActions:
    """The session's callbacks by which a lot is saved, left or replaced."""

    start_lot: Callable[[Model | None, Sequence[Path], Project | None], object]
    """Takes the model, the files to import, and a lot whose way of testing carries over."""
    open: Opener
    leave: Callable[[Callable[[], object]], object]
    save: Callable[[Callable[[], object], Callable[[str], object]], object]
    """Takes what to do once it is saved, and what to do with the cause if it cannot be."""
    hand_over: Callable[[], object]


class OpenLot(QObject):
    refreshed = Signal()
    calmed = Signal()
    """Edits have paused, and the scores are up to date."""
    assessed = Signal()
    """`assessed_lot` has changed."""
    review_wanted = Signal(object)
    """The ids of the specimens to review first."""
    lab_changed = Signal()
    """`lab` has changed."""

    def __init__(self, context: Context, session: SessionActions) -> None:
        super().__init__(context)
        self.context, self.session = context, session
        self.document, self.window = context.document, context.window
        self.model, self.lab = context.lot_model, LabSettings()
        self.scores = recorded_answers(self.model, self.document.project, self.document.store)
        self._lot: SortedLot | None = None
        self.assessed_lot: SortedLot | None = None
        """The latest lot whose assessment has been worked out, and so costs nothing to ask for."""
        self.arriving: Job | None = None
        """The latest import."""
        context.run("view", lambda progress: load_settings(), self._take_lab)

    def _take_lab(self, settings: LabSettings) -> None:
        self.lab = settings
        self.lab_changed.emit()

    def save_lab(self, settings: LabSettings) -> None:
        self.window.jobs.start("save", lambda progress: save_settings(settings))
        self.context.run("save", lambda progress: load_settings(), self._take_lab)

    def take_from(self, form: LotForm) -> None:
        """Keep a form of the lot's details in step with the lot, both ways."""
        form.changed.connect(self._describe)
        self.context.pausing.connect(form.take_typed)
        self.context.stopping.connect(form.take_typed)
        self.refreshed.connect(lambda: form.show_lot(self.details, frozen=self.document.frozen))
        self.lab_changed.connect(lambda: form.offer_operators(self.lab.operators))

    def _describe(self, values: Mapping[str, object]) -> None:
        if "operator" in values:
            self.window.preferences.remember("operator", str(values["operator"]))
        self.document.edit("Describe the lot", with_details(self.document.project, **values))

    def start_next(self, paths: Sequence[Path] = ()) -> None:
        """Close this lot, and start one that is tested in the same way."""
        finish_typing()
        self.window.setFocus()  # A barcode reader's next digits must not decide this lot's specimens.
        self.session.start_lot(self.model, paths, self.document.project)

    @property
    def details(self) -> Lot:
        return self.document.project.details

    @property
    def lot(self) -> SortedLot | None:
        """The sorted lot; None while it is being sorted. It is cached until the next edit, with its figures."""
        project = self.document.project
        if self.scores is None or self.scores.contents != project.contents:
            return None
        if not (self._lot and self._lot.project is project and self._lot.answers is self.scores):
            self._lot = SortedLot(self.model, project, self.document.store, self.scores)
        if self.document.frozen and not self._lot.signed and (entry := signed_entry(self.document.folder, project)):
            self._lot = replace(self._lot, signed=entry)
        return self._lot

    @property
    def is_arriving(self) -> bool:
        """Whether files that were given to the lot are still being read or searched."""
        return any(job is self.arriving for job in self.context.jobs.active)

    def needs_answers(self) -> str:
        if self.is_arriving:
            return "Its files are still being read."
        return self.context.needs_specimens() or ("" if self.lot else "The lot is still being sorted.")

    def ask_for_class(self, ids: Sequence[str]) -> None:
        """Decide these specimens as a class that the person types, which the model may lack."""

        def decide(typed: str) -> None:
            project, name = with_class(self.document.project, typed)
            if name:
                self.document.edit(f"Decide {name}", edits.change(project, ids, decision=name))

        self.window.dialogs.text("Another class", "What is it? The model need not know this class.", "", decide)

    def tell_of(self, arrival: Arrival) -> None:
        """Report the files of an arrival that could not be read, and emit `imported` if it brought specimens."""
        problems = [each.problem for each in arrival.skipped if each.may_hold_specimens]
        self.window.notices.post_problems("import", problems, "Not everything was read.")
        if arrival.specimens:
            self.context.imported.emit()
