"""Reading a project or lot from its folder, ready for the window."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from morphosort.app.document.results import MODEL, Result, read_results, write_result
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.core.progress import Progress
from morphosort.engine.learning.model import Model
from morphosort.engine.project.storage import folders
from morphosort.engine.project.storage.locks import Lock, try_edit_lock
from morphosort.engine.project.storage.revisions import as_kept, revision_numbers
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, new_id
from morphosort.engine.workflows.inputs.history import with_earlier_validation
from morphosort.engine.workflows.lots.keeping import model_of


@dataclass(frozen=True)
class LoadedProject:
    """A project that is ready to be shown. Dropping it releases its lock."""

    folder: Path
    project: Project
    store: Store
    lock: Lock | None
    results: dict[str, Result] = field(default_factory=dict)
    problems: Sequence[Problem] = ()
    on_disk: bool = False
    frozen_up_to: int = 0
    """A lot's last kept revision."""


class MissingModelError(MorphosortError):
    """A lot's model is not there, and the lot has been left as it is."""

    def __init__(self, folder: Path, cause: str) -> None:
        super().__init__(f"The lot {folder.stem} was not opened, because {cause} Nothing in it has been changed.")
        self.folder = folder


def load(folder: Path, progress: Progress, found: Model | None = None) -> LoadedProject:
    """Lock and read a project or lot with its results. `found` is a model to use in place of a lot's missing one."""
    folders.require_own_subfolders(folder)
    lock = try_edit_lock(folder)
    try:
        opened = with_earlier_validation(folders.open_project(folder, progress), folder)
        results, problems = read_results(folder, opened.project.kind)
        opened = as_kept(opened, folder)
        if (lot := opened.project.lot) and lot.no_model:
            results.pop(MODEL, None)
        elif lot:
            if not found and lot.model and MODEL in results and results[MODEL].value.identity != lot.model:
                found = model_of(folder, lot.model)  # Sorting it again was cut short.
            _require_its_model(folder, opened.project, found or (results[MODEL].value if MODEL in results else None))
        if found:
            results, problems = {MODEL: Result(found, "")}, []
            folders.make_folders(folder)
            write_result(folder, MODEL, results[MODEL])
        last = max(revision_numbers(folder), default=0)
        if opened.lost_lines and lock:
            folders.back_up_manifests(folder)
    except BaseException:
        if lock:
            lock.unlock()
        raise
    return LoadedProject(folder, opened.project, opened.store, lock, results, [*opened.problems, *problems], True, last)


def _require_its_model(folder: Path, project: Project, model: Model | None) -> None:
    identity = project.lot.model if project.lot else ""
    if model is None:
        raise MissingModelError(folder, f"its model {identity}".strip() + " is missing or cannot be read.")
    if (
        model.kind != project.kind
        or model.identity != (identity or model.identity)
        or not set(model.classes) <= set(project.classes)
    ):
        right = f"model {identity}" if identity else "another model"
        raise MissingModelError(folder, f"it was sorted by {right}, and this is model {model.identity}.")


def lot_as_project(folder: Path, store: Store, progress: Progress) -> Project:
    """Copy a lot's specimens into `store`, and return them as a new project with the decisions as classes."""
    opened = folders.open_project(folder, progress.part(0, 0.3))
    lot = opened.project
    project = replace(
        lot, id=new_id(), lot=None, specimens=tuple(replace(s, label=s.decision, decision="") for s in lot.specimens)
    )
    for key in progress.part(0.3, 1).over([key for key in project.array_keys() if key in opened.store]):
        store.put(opened.store.get(key))
    opened.store.close()
    return project
