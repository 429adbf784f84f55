"""Bringing files into a project, by way of the preview."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject

from morphosort.app.document.document import Document
from morphosort.app.shell.preferences import unnamed_folder
from morphosort.engine.core.problems import MorphosortError, Problem, count_of
from morphosort.engine.core.progress import Progress
from morphosort.engine.importing import labelling
from morphosort.engine.importing.batch import Batch, read_batch
from morphosort.engine.importing.inputs import joined_sheet
from morphosort.engine.io.raw_specimen import ReadOptions
from morphosort.engine.io.scan import find_sheets
from morphosort.engine.kinds.landmarks.methods import usual_count
from morphosort.engine.kinds.landmarks.shape_study import blank_on_photo
from morphosort.engine.project import edits, storage
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Specimen, Template
from morphosort.engine.workflows import trays
from morphosort.widgets.common.notices import Notices
from morphosort.widgets.kinds.landmarks.template import TemplateDialog
from morphosort.widgets.specimens.import_preview import PHOTOS, ImportPreview, Understanding

if TYPE_CHECKING:
    from morphosort.app.session import Session

T = TypeVar("T")
_NOTED = ("unreadable", "other-kind", "photo")


def read_for(project: Project, paths: Sequence[Path], options: ReadOptions, store: Store, progress: Progress) -> Batch:
    """Read as the project's kind. In a landmark project, pictures alone are photos to place landmarks on."""
    batch = read_batch(paths, replace(options, kind=options.kind or project.kind), store, progress)
    if project.kind == "landmarks" and not batch.entries and not batch.problems:
        return read_batch(paths, replace(options, kind="image"), store, progress)
    return batch


def _merge_case_variants(document: Document, notices: Notices) -> None:
    """An edit of its own, so that it can be undone apart from the import."""
    if variants := edits.case_variants([specimen.label for specimen in document.project.specimens]):
        spelt = {each.id: each.label for each in document.project.specimens if each.label in variants}
        document.edit("Merge classes", merged := edits.rename_classes(document.project, variants))

        def undo() -> None:
            notices.withdraw("merged")
            if document.project is merged:
                document.undo()

        def keep_apart() -> None:
            """Also after other edits, for the specimens that are still in the merged class."""
            notices.withdraw("merged")
            project = document.project
            still = (s for s in project.specimens if s.id in spelt and s.label == variants[spelt[s.id]])
            document.edit(
                "Keep classes apart", edits.substitute(project, (replace(s, label=spelt[s.id]) for s in still))
            )

        notices.post("merged", labelling.merge_notice(variants), {"Keep apart": keep_apart, "Undo": undo})


class Import(QObject):
    """Into the open project, or else into a new one."""

    def __init__(self, session: "Session", paths: Sequence[Path], *, photos: bool = False) -> None:
        super().__init__(session)
        self._session, self._paths, self._workspace = session, paths, session.workspace
        self._project = session.workspace.document.project if session.workspace else None
        if photos and self._project and (self._project.kind != "landmarks" or self._project.lot):
            self._workspace = self._project = None
        main = [path for path in paths if path.is_dir()] or paths  # A folder often comes with its label sheet.
        name = main[0].stem if len(main) == 1 else main[0].resolve().parent.name
        self._folder = unnamed_folder(name or "Untitled")
        self._store = self._workspace.document.store if self._workspace else Store(self._folder / storage.DATA)
        allowed: list[str | None] = [None, "image", "landmarks", "volume", PHOTOS]
        if self._project:
            allowed = [self._project.kind, *[PHOTOS] * (self._project.kind == "landmarks")]
        self.preview = ImportPreview(session.window, PHOTOS if photos else allowed[0], allowed)
        self.preview.reading_changed.connect(self._read)
        self.preview.sheet_chosen.connect(self._use_sheet)
        self.preview.sheet_wanted.connect(self._choose_sheet)
        self.preview.accepted.connect(self._accept)
        self.preview.rejected.connect(self._abandon)
        if self._workspace and self._project:
            self._workspace.ended.connect(self._abandon)
            self.preview.show_options(ReadOptions(channel=self._project.channel, y_down=self._project.y_down))
            self.preview.keep_case.setChecked(bool(edits.case_variants(self._project.classes)))
        self._read()

    def _run(self, title: str, work: Callable[[Progress], T], done: Callable[[T], object]) -> None:
        def failed(error: Exception) -> None:
            self._session.window.show_error(error)
            self._abandon()

        key = f"import {self._folder}"
        for job in self._session.jobs.active:
            if job.key == key:
                job.on_cancel = lambda: None
        self._session.jobs.start(
            "files", work, done, title=title, key=key, owner=self._workspace, failed=failed
        ).on_cancel = self._abandon

    def _read(self) -> None:
        options, before = self.preview.options, self.preview.understanding
        self._keep_case = self.preview.keep_case.isChecked()
        self.preview.show_busy("Reading the files…")

        def work(progress: Progress) -> Understanding:
            if self._project:
                batch = read_for(self._project, self._paths, options, self._store, progress)
            else:
                storage.make_folders(self._folder)
                batch = read_batch(self._paths, options, self._store, progress)
            sources = {entry.specimen.source for entry in batch.entries}
            sheets = [path for path in find_sheets(self._paths) if str(path.resolve()) not in sources]
            for sheet in [before.sheet] if before else sheets[:5]:
                understanding = self._understood(batch, sheets, sheet, None)
                if understanding.join:
                    return understanding
            return self._understood(batch, sheets, None, None)

        self._run("Reading the files", work, self._show)

    def _understood(self, batch: Batch, sheets: Sequence[Path], sheet: Path | None, key: str | None) -> Understanding:
        join, trouble = None, ""
        try:
            join = joined_sheet(batch, sheet, key, keep_case=self._keep_case) if sheet and batch.entries else None
        except MorphosortError as error:
            trouble = str(error)
        columns = labelling.sources(batch, join)
        guesses = labelling.guess(columns, self._project.classes if self._project else ())
        if stated := labelling.stated_class(join.columns.keys() - {join.key} if join else ()):
            guesses["label"] = stated
        return Understanding(batch, columns, guesses, sheets, sheet if join else None, join, trouble)

    def _show(self, understanding: Understanding) -> None:
        if self._project and self._project.kind == "landmarks" and understanding.batch.kind == "image":
            self.preview.kind.show_value(PHOTOS)
        self.preview.show_understanding(understanding)
        self.preview.open()

    def _choose_sheet(self) -> None:
        filters = ["Sheets (*.csv *.tsv *.txt *.xlsx)", "All files (*)"]
        self._session.window.dialogs.file(
            "Choose a label sheet", filters, lambda path: self._use_sheet(path, None), self.preview
        )

    def _use_sheet(self, sheet: Path | None, key: str | None) -> None:
        if before := self.preview.understanding:
            self._keep_case = self.preview.keep_case.isChecked()
            self.preview.show_busy("Reading the sheet…")
            self._run(
                "Reading the sheet",
                lambda progress: self._understood(before.batch, before.sheets, sheet, key),
                self._show,
            )

    def _accept(self) -> None:
        preview = self.preview
        if preview.understanding is None or preview.understanding.batch.kind is None:
            return
        batch, chosen, spacing = preview.understanding.batch, preview.chosen, preview.typed_spacing
        as_trays = preview.trays.isChecked() and batch.kind == "image" and preview.kind.value != PHOTOS

        def finish(template: Template | None) -> None:
            def work(progress: Progress) -> tuple[Sequence[Specimen], list[trays.Split]]:
                specimens = labelling.labelled(batch, chosen, spacing)
                if template:
                    return [
                        blank_on_photo(each, len(template.points), self._store) for each in progress.over(specimens)
                    ], []
                return specimens, trays.split_trays(specimens, self._store, progress) if as_trays else []

            self._run("Importing", work, lambda made: self._add(batch, *made, template))

        if preview.kind.value != PHOTOS:
            finish(None)
        elif self._project and self._project.included:
            count, template = usual_count(self._project.included), self._project.template
            finish(replace(template, points=(*template.points, *[""] * count)[:count]))
        else:
            dialog = TemplateDialog(self._session.window, Template(), None)
            self.destroyed.connect(dialog.deleteLater)
            dialog.accepted.connect(lambda: finish(dialog.template))
            dialog.rejected.connect(self._abandon)
            dialog.open()

    def _add(
        self, batch: Batch, specimens: Sequence[Specimen], splits: list[trays.Split], template: Template | None
    ) -> None:
        session, how = self._session, self.preview.options

        def add() -> None:
            assert session.workspace is not None
            document = session.workspace.document
            before = document.project
            project = replace(before, template=template or before.template, channel=how.channel, y_down=how.y_down)
            project = trays.with_splits(
                edits.add(edits.note_import(project, specimens, batch.skipped), specimens), splits
            )
            document.edit(f"Import {count_of(len(specimens), 'specimen')}", project)
            session.workspace.pick([each.id for each in project.specimens[len(before.specimens) :][:1]])
            session.workspace.presenter.show_imported()
            session.workspace.browser.view.setFocus()
            skipped: list[Problem] = [problem for problem in batch.problems if problem.code in _NOTED]
            session.window.notices.post_problems("import", skipped, "Not everything was imported.")
            if not self._keep_case:
                _merge_case_variants(document, session.window.notices)

        if self._workspace:
            add()
        elif batch.kind:
            session.show_new(self._folder, Project("landmarks" if template else batch.kind), self._store, add)
        self._dispose()

    def _abandon(self) -> None:
        jobs = self._session.jobs
        jobs.cancel(lambda job: job.key == f"import {self._folder}")
        if self._workspace is None:
            jobs.start("files", lambda progress: shutil.rmtree(self._folder.parent, ignore_errors=True), lambda _: None)
        self._dispose()

    def _dispose(self) -> None:
        self.preview.blockSignals(True)
        self.preview.hide()
        self.preview.deleteLater()
        self.deleteLater()
