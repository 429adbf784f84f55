"""Saving a lot in a folder of its own, with its model and its entry for the register, and opening it again."""

import re
import shutil
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from morphosort.engine.core.files import UnavailableError
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.learning.model import Model
from morphosort.engine.project import edits
from morphosort.engine.project.formats.archive import read_archive, write_archive
from morphosort.engine.project.formats.layout import DATA, RESULTS
from morphosort.engine.project.lot import Action
from morphosort.engine.project.share_limits import terms_of
from morphosort.engine.project.storage import folders
from morphosort.engine.project.storage.locks import edit_lock, save_lock
from morphosort.engine.project.storage.revisions import Entry, as_kept, is_frozen, signed_entry
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, new_id
from morphosort.engine.workflows.lots.assessment.accounting import find_uncounted
from morphosort.engine.workflows.lots.assessment.signed import grade_entry
from morphosort.engine.workflows.lots.lot import SortedLot, model_title, sort
from morphosort.engine.workflows.lots.record import account, with_event

_ENTRY_FORMAT = "Morphosort register entry"


def new_folder(register: Path) -> Path:
    """Return a path for a new lot. It is not named after the lot, whose name can change."""
    return register / f"Lot {datetime.now():%Y-%m-%d %H%M} {new_id()[:6]}{folders.FOLDER_SUFFIX}"


def keep_lot(lot: SortedLot, folder: Path) -> None:
    """Save a lot as a new record in a new folder. The manifest comes last, so it is either whole or not there."""
    folders.require_new(folder)
    lot = replace(lot, project=edits.with_lot(replace(lot.project, id=new_id()), revision=1))
    was_there = folder.exists()
    try:
        folders.make_folders(folder)
        with edit_lock(folder):
            store = Store(folder / DATA)
            for key in lot.project.array_keys():
                store.put(lot.store.get(key))
            if lot.model:
                write_model(folder, lot.model)
            cache_entry(folder, entry_of(lot))
            save_lot(folder, lot.project, store)
    except BaseException:
        discard_new_lot(folder, keep_folder=was_there)
        raise


def discard_new_lot(folder: Path, *, keep_folder: bool) -> None:
    """Take away a lot that could not be finished, since its remains would block the next try."""
    shutil.rmtree(folder, ignore_errors=True)
    if keep_folder:
        with suppress(OSError):
            folder.mkdir()


def save_lot(folder: Path, project: Project, store: Store) -> None:
    with save_lock(folder):
        folders.ManifestWriter().save(folder, project, store)


def open_lot(folder: Path, progress: Progress = SILENT) -> SortedLot:
    """Open a kept lot with the answers that are on record. Nothing is written."""
    if folders.project_folder(folder) != folder:
        raise MorphosortError(f"There is no Morphosort lot at {folder}.")
    folders.require_own_subfolders(folder)
    opened = as_kept(folders.open_project(folder, progress.part(0, 0.3)), folder)
    if opened.project.lot is None:
        raise MorphosortError(f"{folder.name} is a project for teaching, and not a lot.")
    model = None if opened.project.lot.no_model else model_of(folder, opened.project.lot.model)
    if model is None and not opened.project.lot.no_model:
        raise MorphosortError(f"The model of {folder.name} is missing. Open the lot in the window to find it.")
    lot = sort(model, opened.project, opened.store, progress.part(0.3, 1))
    signed_in = folder if is_frozen(folder, lot.project) else None
    return replace(lot, notices=opened.problems, signed_in=signed_in, signed=signed_entry(folder, lot.project))


def write_model(folder: Path, model: Model, *, aside: bool = False) -> None:
    """Save a lot's model. `aside` names the file by its identity, so that another model does not replace it."""
    name = f"model-{model.identity}.zip" if aside else "model.zip"
    write_archive(folder / RESULTS / name, folders.RESULT_FORMAT, ("", model))


def model_of(folder: Path, identity: str) -> Model | None:
    """Return the model with this identity, among those that have sorted the lot."""
    names = ["model.zip", *([f"model-{identity}.zip"] if re.fullmatch("[0-9a-f]+", identity) else [])]
    for path in filter(Path.is_file, (folder / RESULTS / name for name in names)):
        try:
            model = read_archive(path, folders.RESULT_FORMAT, tuple[str, Model])[1]
        except UnavailableError:
            raise
        except MorphosortError:
            continue
        if identity in ("", model.identity):
            return model
    return None


def for_model(project: Project, model: Model, former: Model | None) -> Project:
    """Prepare a lot that the `former` model sorted to be sorted by another. Its decisions and its own limits stay."""
    if model.kind != project.kind:
        raise MorphosortError("That model sorts another kind of specimen than this lot holds.")
    if project.details.model == model.identity:
        raise MorphosortError("That is the model that sorted this lot, so it would give the same answers.")
    decided = filter(None, (each.decision for each in project.specimens))
    classes = tuple(dict.fromkeys([*model.classes, *decided]))
    by_eye = set(classes) - set(former.classes if former else ())
    for limit in project.limits or ():
        if not terms_of(limit, classes).keys() <= {*model.classes, *by_eye}:
            raise MorphosortError(
                f"This lot has the limit “{limit}”, and that model has only: {', '.join(model.classes)}. "
                "Take that limit away first, and set it anew afterwards."
            )
    project = replace(project, classes=classes, confidence=model.confidence, template=model.template, waivers=())
    project = edits.with_lot(project, model=model.identity, answers="", no_model=False)
    return with_event(project, Action.SORTED_AGAIN, model_title(model))


def entry_from_header(project: Project) -> Entry:
    """Return the part of a lot's entry that the manifest's first line gives."""
    lot = project.details
    return Entry(
        *(project.id, lot.name, lot.revision, lot.started, "", lot.operator, lot.sample, lot.remarks, lot.model),
        species=lot.species,
        supplier=lot.supplier,
        fields=lot.fields,
        specification=lot.specification.name if lot.specification else "",
        mass=lot.weighing.sample,
    )


def entry_of(lot: SortedLot, signed: str = "") -> Entry:
    """Return the lot's entry for the register."""
    return replace(
        entry_from_header(lot.project),
        signed=signed,
        model=model_title(lot.model),
        specimens=len(lot.counted),
        waiting=lot.waiting,
        outcome=lot.assessment.outcome or "",
        shares={name: (each.estimate, each.low, each.high) for name, each in lot.assessment.shares.items()},
        uncounted=sum(each.size is None for each in find_uncounted(lot.project, lot.answers)),
        reason=lot.assessment.reason,
        counts=lot.counts,
        account=account() if signed else "",
        grade=lot.grade or "",
        thousand_mass=lot.thousand_mass.grams if lot.thousand_mass else None,
        grades=tuple(map(grade_entry, lot.assessment.grades)),
    )


def cache_entry(folder: Path, entry: Entry) -> None:
    """Save an open lot's entry, so that the register can give its figures without sorting it."""
    write_archive(folder / RESULTS / "entry.zip", _ENTRY_FORMAT, entry)


def read_cached_entry(folder: Path) -> Entry | None:
    with suppress(MorphosortError):
        return read_archive(folder / RESULTS / "entry.zip", _ENTRY_FORMAT, Entry)
    return None
