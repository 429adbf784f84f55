"""Bringing files into a project, by way of the preview."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject

from morphosort.app.controllers.context import Context
from morphosort.app.document.document import Document
from morphosort.app.shell.preferences import unnamed_folder
from morphosort.app.shell.shell import Shell
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import MorphosortError, Problem, count_of
from morphosort.engine.core.progress import Progress
from morphosort.engine.core.units import UNKNOWN
from morphosort.engine.importing import labelling
from morphosort.engine.importing.batch import Batch, read_batch, read_for
from morphosort.engine.io.inputs import find_sheets
from morphosort.engine.io.raw_specimen import ReadOptions
from morphosort.engine.project import edits
from morphosort.engine.project.examples import NO_EXAMPLES
from morphosort.engine.project.formats.layout import DATA
from morphosort.engine.project.specimens import commonest_shape
from morphosort.engine.project.storage import folders
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Specimen, Template
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.workflows import trays
from morphosort.engine.workflows.inputs import units
from morphosort.engine.workflows.inputs.opening import joined_sheet
from morphosort.engine.workflows.inputs.preview import could_be_tray, preview_file
from morphosort.widgets.common.notices import Notices
from morphosort.widgets.importing.preview import ImportPlan, ImportPreview
from morphosort.widgets.specimens.template import TemplateDialog

T = TypeVar("T")
ShowNew = Callable[[Path, Project, Store, Callable[[Context], object]], object]
_NOTED = (Code.UNREADABLE, Code.OTHER_KIND, Code.PHOTO)


def _merge_case_variants(document: Document, notices: Notices) -> None:
    """Merge classes that differ only by case, as an edit that can be undone apart from the import."""
    if variants := edits.case_variants([specimen.label for specimen in document.project.specimens]):
        spelt = {each.id: each.label for each in document.project.specimens if each.label in variants}
        document.edit("Merge classes", merged := edits.rename_classes(document.project, variants))

        def undo() -> None:
            notices.withdraw("merged")
            if document.project is merged:
                document.undo()

        def keep_apart() -> None:
            """Restore the spelling of the specimens that are still in the merged class, even after other edits."""
            notices.withdraw("merged")
            project = document.project
            still = (s for s in project.specimens if s.id in spelt and s.label == variants[spelt[s.id]])
            document.edit(
                "Keep classes apart", edits.substitute(project, (replace(s, label=spelt[s.id]) for s in still))
            )

        notices.post("merged", labelling.merge_notice(variants), {"Keep apart": keep_apart, "Undo": undo})


class ImportController(QObject):
    """Runs one import, from the preview to the open project or a new one."""

    def __init__(
        self,
        window: Shell,
        context: Context | None,
        show_new: ShowNew,
        paths: Sequence[Path],
        *,
        photos: bool,
        to_teach: bool,
    ) -> None:
        super().__init__(window)
        if photos and context and not (context.kind.on_photos and context.teaches):
            context = None
        self._window, self._context, self._show_new, self._paths = window, context, show_new, paths
        self._project = context.document.project if context else None
        main = [path for path in paths if path.is_dir()] or paths  # A folder often comes with its label sheet.
        name = main[0].stem if len(main) == 1 else main[0].resolve().parent.name
        self._folder = unnamed_folder(name or "Untitled")
        self._store = self._context.document.store if self._context else Store(self._folder / DATA)
        self.preview = ImportPreview(window, context.kind if context else None, photos=photos, to_teach=to_teach)
        self.preview.reading_changed.connect(self._read)
        self.preview.sheet_chosen.connect(self._use_sheet)
        self.preview.sheet_wanted.connect(self._choose_sheet)
        self.preview.file_wanted.connect(self._preview_file)
        self.preview.accepted.connect(self._accept)
        self.preview.rejected.connect(self._abandon)
        if self._context and self._project:
            self._context.ended.connect(self._abandon)
            self.preview.show_options(ReadOptions(channel=self._project.channel, y_down=self._project.y_down))
            self.preview.unit.show_value(units.usual_unit(self._project.specimens) or UNKNOWN)
            self.preview.keep_case.setChecked(bool(edits.case_variants(self._project.classes)))
        self._read()

    def _run(self, title: str, work: Callable[[Progress], T], done: Callable[[T], object]) -> None:
        def failed(error: Exception) -> None:
            self._window.show_error(error)
            self._abandon()

        key = f"import {self._folder}"
        for job in self._window.jobs.active:
            if job.key == key:
                job.on_cancel = lambda: None
        self._window.jobs.start(
            "files", work, done, title=title, key=key, owner=self._context, failed=failed
        ).on_cancel = self._abandon

    def _read(self) -> None:
        options, before = self.preview.options, self.preview.plan
        self._keep_case = self.preview.keep_case.isChecked()
        self.preview.show_busy("Reading the files…")
        photos, as_trays = self.preview.as_photos, self.preview.as_trays

        def work(progress: Progress) -> ImportPlan:
            if self._project:
                batch = read_for(
                    kind_named(self._project.kind), self._paths, options, self._store, progress, self._project.template
                )
            else:
                folders.make_folders(self._folder)
                batch = read_batch(self._paths, options, self._store, progress)
            sources = {entry.specimen.source for entry in batch.entries}
            sheets = [path for path in find_sheets(self._paths) if str(path.resolve()) not in sources]
            first = None
            if batch.kind and batch.entries:
                kind, specimen = kind_named(batch.kind), batch.entries[0].specimen
                search = not photos and (as_trays or could_be_tray(kind, specimen))
                first = preview_file(kind, specimen, self._store, progress.part(1, 1), search=search)
            for sheet in [before.sheet] if before else sheets[:5]:
                plan = self._understood(batch, sheets, sheet, None)
                if plan.join:
                    return replace(plan, first=first)
            return replace(self._understood(batch, sheets, None, None), first=first)

        self._run("Reading the files", work, self._show)

    def _understood(self, batch: Batch, sheets: Sequence[Path], sheet: Path | None, key: str | None) -> ImportPlan:
        join, trouble = None, ""
        try:
            join = joined_sheet(batch, sheet, key, keep_case=self._keep_case) if sheet and batch.entries else None
        except MorphosortError as error:
            trouble = str(error)
        columns = labelling.available_columns(batch, join)
        guesses = labelling.guess_roles(columns, self._project.classes if self._project else ())
        if stated := labelling.stated_class(join.columns.keys() - {join.key} if join else ()):
            guesses["label"] = stated
        unnamed = units.without_unit(entry.specimen for entry in batch.entries)
        example = units.example_of(unnamed[0], self._store) if unnamed else ""
        return ImportPlan(batch, columns, guesses, sheets, sheet if join else None, join, trouble, unit_example=example)

    def _show(self, plan: ImportPlan) -> None:
        self.preview.show_plan(plan)
        self.preview.open()

    def _preview_file(self, position: int) -> None:
        if (understood := self.preview.plan) and understood.batch.kind:
            kind, specimen = kind_named(understood.batch.kind), understood.batch.entries[position].specimen
            work = partial(preview_file, kind, specimen, self._store, search=self.preview.as_trays)
            self._window.jobs.start("files", work, self.preview.show_file, key="file preview", owner=self)

    def _choose_sheet(self) -> None:
        filters = ["Sheets (*.csv *.tsv *.txt *.xlsx)", "All files (*)"]
        self._window.dialogs.file(
            "Choose a label sheet", filters, lambda path: self._use_sheet(path, None), self.preview
        )

    def _use_sheet(self, sheet: Path | None, key: str | None) -> None:
        if before := self.preview.plan:
            self._keep_case = self.preview.keep_case.isChecked()
            self.preview.show_busy("Reading the sheet…")
            self._run(
                "Reading the sheet",
                lambda progress: self._understood(before.batch, before.sheets, sheet, key),
                self._show,
            )

    def _accept(self) -> None:
        preview = self.preview
        if preview.plan is None or preview.plan.batch.kind is None:
            return
        batch, chosen, spacing = preview.plan.batch, preview.chosen, preview.typed_spacing
        batch = replace(batch, entries=tuple(replace(e, specimen=preview.with_unit(e.specimen)) for e in batch.entries))
        kind, as_trays, others = preview.kind_read, preview.as_trays, preview.other_columns
        examples = self._project.examples if self._project else NO_EXAMPLES

        def finish(template: Template | None) -> None:
            def work(progress: Progress) -> tuple[Sequence[Specimen], list[trays.Split]]:
                specimens = labelling.apply_labels(batch, chosen, spacing, others)
                if template and kind.on_photos:
                    blank, count = kind.on_photos.blank, len(template.points)
                    return [blank(each, count, self._store) for each in progress.over(specimens)], []
                return specimens, trays.split_trays(
                    kind, specimens, self._store, progress, examples
                ) if as_trays else []

            self._run("Importing", work, lambda made: self._add(batch, *made, template))

        if not preview.as_photos:
            finish(None)
        elif self._project and self._project.included:
            count, template = commonest_shape(self._project.included)[0], self._project.template
            finish(replace(template, points=(*template.points, *[""] * count)[:count]))
        else:
            dialog = TemplateDialog(self._window, Template(), None)
            self.destroyed.connect(dialog.deleteLater)
            dialog.accepted.connect(lambda: finish(dialog.template))
            dialog.rejected.connect(self._abandon)
            dialog.open()

    def _add(
        self, batch: Batch, specimens: Sequence[Specimen], splits: list[trays.Split], template: Template | None
    ) -> None:
        window, how = self._window, self.preview.options

        def add(context: Context) -> None:
            document = context.document
            before = document.project
            project = replace(
                before,
                template=template or (before.template if before.specimens else batch.template),
                channel=how.channel,
                y_down=how.y_down,
                unit_asked=before.unit_asked or bool(units.without_unit(specimens)),
            )
            project = trays.with_splits(
                edits.add(edits.note_import(project, specimens, batch.skipped), specimens), splits
            )
            document.edit(f"Import {count_of(len(specimens), 'specimen')}", project)
            context.pick([each.id for each in project.specimens[len(before.specimens) :][:1]])
            context.imported.emit()
            context.browser.view.setFocus()
            skipped: list[Problem] = [problem for problem in batch.problems if problem.code in _NOTED]
            window.notices.post_problems("import", skipped, "Not everything was imported.")
            if not self._keep_case:
                _merge_case_variants(document, window.notices)

        if self._context:
            add(self._context)
        else:
            self._show_new(self._folder, Project(self.preview.kind_read.name), self._store, add)
        self._dispose()

    def _abandon(self) -> None:
        jobs = self._window.jobs
        jobs.cancel(lambda job: job.key == f"import {self._folder}")
        if self._context is None:
            jobs.start("files", lambda progress: shutil.rmtree(self._folder.parent, ignore_errors=True))
        self._dispose()

    def _dispose(self) -> None:
        self._window.jobs.cancel(lambda job: job.owner is self)
        self.preview.blockSignals(True)
        self.preview.hide()
        self.preview.deleteLater()
        self.deleteLater()
