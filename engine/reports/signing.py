"""Signing a lot off. A revision's reports are made once, kept with it, and given out unchanged from then on."""

from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path

from morphosort.engine.core.blocks import Letterhead
from morphosort.engine.core.files import writing_to
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.learning.model import Model
from morphosort.engine.project.edits import with_lot
from morphosort.engine.project.formats.outputs import Output, write_output
from morphosort.engine.project.storage import revisions
from morphosort.engine.project.storage.locks import edit_lock
from morphosort.engine.project.storage.revisions import Entry
from morphosort.engine.reports.formats.writers import (
    SUFFIXES,
    TABLES,
    report_bytes,
    require_known_suffix,
    table_bytes,
    write_report,
    write_table,
)
from morphosort.engine.reports.lot import lot_report
from morphosort.engine.reports.lot_specimens import answer_table
from morphosort.engine.workflows.lots import keeping
from morphosort.engine.workflows.lots.lab.hand_over import queued
from morphosort.engine.workflows.lots.lab.settings import load_settings
from morphosort.engine.workflows.lots.lot import SortedLot, sort
from morphosort.engine.workflows.lots.record import logged, next_revision, now
from morphosort.engine.workflows.lots.register import Line, Register, require_unused_name


def obstacle_to_signing(lot: SortedLot) -> str:
    """Return why the lot cannot be signed off, or ''."""
    if not lot.verdicts:
        return "The lot is empty."
    wanted = {"the sample's number": lot.details.name, "your name": lot.details.operator}
    missing = " and ".join(what for what, given in wanted.items() if not given)
    return f"Give {missing} before signing off." if missing else ""


def sign_off(
    folder: Path,
    lot: SortedLot,
    letterhead: Letterhead | None = None,
    progress: Progress = SILENT,
    hand_over: Path | None = None,
) -> Entry:
    """Freeze the lot as a revision, with its reports. The caller holds the lot's lock.

    The report is queued for `hand_over`, or else for the lab's own folder; `deliver_waiting` takes it there.
    """
    if obstacle := obstacle_to_signing(lot):
        raise MorphosortError(obstacle)
    settings = load_settings()
    settings.operator(lot.details.operator)
    earlier = revisions.signed_entry(folder, with_lot(lot.project, revision=lot.details.revision - 1))
    # Earlier releases let a number be used twice, and those lots can still be revised.
    if not earlier or earlier.name != lot.details.name:
        require_unused_name(lot.project, [folder.absolute().parent], signed_only=True)
    target = hand_over or (Path(settings.hand_over) if settings.hand_over else None)
    return _keep_revision(folder, lot, letterhead, now(), progress, target)


def sign_folder(
    folder: Path, operator: str = "", letterhead: Letterhead | None = None, hand_over: Path | None = None
) -> Entry:
    """Sign off a kept lot that no window has open."""
    with edit_lock(folder), closing((lot := keeping.open_lot(folder)).store):
        if lot.signed_in:
            raise MorphosortError(f"{folder.name} is already signed off. Start a new revision in the window.")
        if lot.notices:
            raise MorphosortError(f"The lot was not signed off. {lot.notices[0].message}")
        project = logged(lot.project, with_lot(lot.project, operator=operator or lot.details.operator))
        return sign_off(folder, replace(lot, project=project), letterhead, hand_over=hand_over)


def _keep_revision(
    folder: Path,
    lot: SortedLot,
    letterhead: Letterhead | None,
    signed: str,
    progress: Progress,
    hand_over: Path | None = None,
) -> Entry:
    report, answers, files = lot_report(lot, letterhead, signed), answer_table(lot), {}
    with writing_to(folder):  # A workbook is put together in temporary files.
        for suffix in progress.over(SUFFIXES, "Writing the reports"):
            files[f"report{suffix}"] = report_bytes(
                lot_report(lot, letterhead, signed, paper=True) if suffix == ".pdf" else report, suffix
            )
            if suffix in TABLES:
                files[f"answers{suffix}"] = table_bytes(answers, suffix)
    progress(1, "")
    entry = keeping.entry_of(lot, signed)
    keeping.save_lot(folder, lot.project, lot.store)  # A revision must never name data that is not on disk.
    row = table_bytes(Register((Line(folder.absolute(), entry),)).table(), ".csv")
    parcel = {"report.pdf": files["report.pdf"], "results.csv": row}
    with queued(folder, entry, parcel, hand_over) if hand_over else nullcontext():
        revisions.write_revision(folder, entry, lot.project, files)
    return entry


def save_report(path: Path, lot: SortedLot, letterhead: Letterhead | None = None) -> None:
    if lot.signed_in:
        save_kept(path, lot.signed_in, lot.details.revision)
    else:
        write_report(path, lot_report(lot, letterhead, paper=path.suffix.lower() == ".pdf"))


def save_answers(path: Path, lot: SortedLot) -> None:
    if lot.signed_in:
        save_kept(path, lot.signed_in, lot.details.revision, "answers")
    else:
        write_table(path, answer_table(lot), Output.ANSWERS)


def save_kept(path: Path, folder: Path, number: int, name: str = "report") -> None:
    """Copy a revision's 'report' or 'answers', byte for byte, in the format that the path names."""
    require_known_suffix(path, TABLES if name == "answers" else SUFFIXES)
    content = revisions.kept_file(folder, number, name + path.suffix.lower())
    write_output(path, content, Output.ANSWERS if name == "answers" else Output.REPORT)


def sort_again(
    folder: Path, model: Model, letterhead: Letterhead | None = None, progress: Progress = SILENT
) -> SortedLot:
    """Sort a kept lot with another model, as a new revision. The old one is kept even if it was never signed."""
    with edit_lock(folder):
        old = keeping.open_lot(folder, progress.part(0, 0.1))
        if old.notices:
            raise MorphosortError(f"The lot was not sorted again. {old.notices[0].message}")
        new = sort(model, keeping.for_model(old.project, model, old.model), old.store, progress.part(0.1, 0.9))
        if not old.signed_in:
            _keep_revision(folder, old, letterhead, "", progress.part(0.9, 1))
        new = SortedLot(model, next_revision(folder, new.project), new.store, new.answers)
        # With both models set aside, the lot opens on either side of the manifest's change.
        for each in filter(None, (old.model, model)):
            keeping.write_model(folder, each, aside=True)
        keeping.save_lot(folder, new.project, new.store)
        keeping.write_model(folder, model)
        keeping.cache_entry(folder, keeping.entry_of(new))
        return new
