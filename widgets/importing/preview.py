"""The import preview: what was understood, and where names, classes and groups come from."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QDoubleSpinBox, QWidget

from morphosort.engine.core.arrays import KindName
from morphosort.engine.core.blocks import Table
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Problem, count_of
from morphosort.engine.core.units import COMMON_UNITS, UNKNOWN
from morphosort.engine.importing.batch import Batch
from morphosort.engine.importing.labelling import Column, Columns, Role, Source, spare_columns
from morphosort.engine.importing.sheet_join import Join
from morphosort.engine.io.raw_specimen import ReadOptions
from morphosort.engine.project.edits import case_variants
from morphosort.engine.project.types import Specimen
from morphosort.engine.registry.kind import Kind
from morphosort.engine.registry.kinds import KIND_NAMES, kind_named
from morphosort.engine.workflows.inputs.preview import FilePreview
from morphosort.engine.workflows.inputs.units import in_unit, without_unit
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.notices import problem_text, read_only_text
from morphosort.widgets.common.tables import DataTable
from morphosort.widgets.importing.file_view import FileView
from morphosort.widgets.importing.name_parts import NamePartPicker

_NAME_PART, _BROWSE = 0, 1
"""The values of the options “Part of the name…” and “Choose a file…”."""
_ROLES: dict[Role, tuple[str, str, str]] = {
    "label": ("Class", "None yet", "What the model is to tell apart."),
    "group": ("Group", "None", "Specimens from one plant, animal or tray. Validation keeps each group on one side."),
    "lot": ("Lot", "None", "The batch or day of imaging, to check that classes do not coincide with lots."),
    "name": ("Name", "As read", "What each specimen is called."),
}
"""Each role's title, its text when no column fills it, and its tooltip."""
_MOST_ROWS = 3000


@dataclass(frozen=True)
class ImportPlan:
    """What the preview shows: the files as read, the columns that could label them, and any sheet joined to them."""

    batch: Batch
    columns: Columns
    guesses: Mapping[Role, Source]
    sheets: Sequence[Path]
    sheet: Path | None = None
    join: Join | None = None
    sheet_trouble: str = ""
    first: FilePreview | None = None
    """Only when the files have just been read."""
    unit_example: str = ""
    """A size by which to tell the unit, if the files leave it out."""


class ReadAs(NamedTuple):
    kind: KindName | None
    photos: bool = False
    """The files are photos, on which specimens of that kind are to be placed."""


def _ways_to_read(only: Kind | None) -> list[tuple[str, ReadAs]]:
    kinds = [only] if only else list(map(kind_named, KIND_NAMES))
    ways = [(kind.title, ReadAs(kind.name)) for kind in kinds]
    ways += [(f"Photos to place {kind.name} on", ReadAs(kind.name, photos=True)) for kind in kinds if kind.on_photos]
    return ways if only else [("Recognise by their content", ReadAs(None)), *ways]


def _spacing_text(specimen: Specimen, typed: tuple[float, ...] | None) -> str:
    if specimen.main.unit == UNKNOWN:
        return "unit unknown"
    return " × ".join(f"{size:.4g}" for size in specimen.spacing or typed or ()) or "unknown"


class ImportPreview(QDialog):
    reading_changed = Signal()
    sheet_chosen = Signal(object, object)
    """A path or None, and a key column or None."""
    sheet_wanted = Signal()
    file_wanted = Signal(int)
    """The position of an entry."""

    def __init__(self, parent: QWidget, only: Kind | None, *, photos: bool, to_teach: bool) -> None:
        """Unless `to_teach` is set, classes and groups are mentioned only where the files have some."""
        super().__init__(parent)
        self._to_teach = to_teach
        self.setWindowTitle("Import")
        self.plan: ImportPlan | None = None
        self.summary, self._classes = ui.label(style="lead"), ui.label(style="quiet")
        self.kind = ui.Choice("Read the files as", ways := _ways_to_read(only)).on_pick(self._read_again)
        self.kind.show_value(next(way for _, way in ways if way.photos == photos))
        self.channel = ui.spin_box("Channel", "For stacks with several channels.", 0, 99)
        self.channel.setSpecialValueText("Only one")
        self.channel.valueChanged.connect(self._read_again)
        self.y_down = ui.named(
            QCheckBox("y runs down the picture"), "y runs down", "For plain tables. TPS and ImageJ files are known."
        )
        self.y_down.clicked.connect(self._read_again)
        self.trays = ui.named(
            QCheckBox("Each picture is a tray"), "Each picture is a tray", "Find the specimens on each picture."
        )
        self.trays.toggled.connect(self._follow_trays)
        self.picture, self._row, self._trays_guessed = FileView(), 0, False
        self.keep_case = ui.named(
            QCheckBox("Keep classes apart that differ by case"), "Keep case", "For classes such as AA, Aa and aa."
        )
        self.sheet = ui.Choice("Label sheet", tooltip="A CSV or Excel sheet, joined by specimen name.").on_pick(
            self._pick_sheet
        )
        self.key = ui.Choice("Names in column").on_pick(
            lambda: self.sheet_chosen.emit(self.sheet.value, self.key.value)
        )
        self.keep_case.clicked.connect(lambda: self.sheet_chosen.emit(self.sheet.value, self.key.value))
        self.sources = {role: ui.Choice(f"{text[0]} from", tooltip=text[2]) for role, text in _ROLES.items()}
        self.pickers = {role: ui.Placeholder() for role in _ROLES}
        self.spacing = [
            ui.named(QDoubleSpinBox(), f"Spacing {axis}", f"Along {axis}, for files that state none.") for axis in "ZYX"
        ]
        for axis, box in zip("ZYX", self.spacing, strict=True):
            box.setDecimals(5)
            box.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
            box.valueChanged.connect(self._refresh)
            box.setPrefix(f"{axis} ")
            box.setSpecialValueText(f"{axis}: not known")
        self._spacing_row = ui.container(ui.row(*self.spacing))
        units = [("Not known", UNKNOWN), *((title, unit) for unit, title in COMMON_UNITS.items())]
        self.unit = ui.Choice("Unit of the scale", units).on_pick(self._refresh)
        self._unit_hint = ui.label(style="quiet")
        self._form = ui.form(
            ("Read the files as", self.kind), ("Channel", self.channel), ("", self.y_down), ("", self.trays)
        )
        self._form.addRow("Unit of the scale", self.unit)
        self._form.addRow("", self._unit_hint)
        self._form.addRow("Label sheet", self.sheet)
        self._form.addRow("Names in column", self.key)
        for role, source in self.sources.items():
            source.on_pick(partial(self._pick_source, role))
            self._form.addRow(source.accessibleName(), source)
            self._form.addRow(self.pickers[role])
        self._form.addRow("", self.keep_case)
        self._spacing_title = ui.label(wrap=False)
        self._form.addRow(self._spacing_title, self._spacing_row)
        self._table, self._problems = ui.Placeholder(), read_only_text("Notes on the files")
        self._problems.setMaximumHeight(120)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.confirm = ui.named(buttons.addButton("Import", QDialogButtonBox.ButtonRole.AcceptRole), "Import")
        self.confirm.setProperty("look", "primary")
        self.confirm.setMinimumWidth(160)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.more = ui.tool(
            "More choices", "Take names and labels from a sheet, or from the files' names", self._refresh, toggle=True
        )
        options = ui.scroll_area(ui.column(self._form, ui.row(self.more, ui.STRETCH), ui.STRETCH, margin=2))
        options.setFixedWidth(440)
        seen = ui.column(self.picture, self._table, self._problems, grow=self._table)
        seen.setStretch(0, 2)
        body = ui.row(options, seen)
        self.setLayout(ui.column(self.summary, self._classes, body, buttons, grow=body, margin=10))
        self.resize(1120, 620)

    @property
    def options(self) -> ReadOptions:
        kind = self.kind.value.kind
        if self.as_photos and (on_photos := kind_named(kind).on_photos):
            kind = on_photos.read_as
        return ReadOptions(kind, self.channel.value() or None, self.y_down.isChecked())

    @property
    def as_photos(self) -> bool:
        return bool(self.kind.value.photos)

    @property
    def as_trays(self) -> bool:
        return self.trays.isChecked() and self.kind_read.finder is not None

    @property
    def kind_read(self) -> Kind:
        """The kind of specimen that the files will give."""
        found = self.plan and self.plan.batch.kind
        return kind_named(self.kind.value.kind or found or KIND_NAMES[0])

    @property
    def chosen(self) -> dict[Role, Column]:
        columns = {}
        for role, source in self.sources.items():
            picker = self.pickers[role].content
            if isinstance(picker, NamePartPicker):
                columns[role] = picker.column
            elif self.plan and source.value in self.plan.columns:
                columns[role] = self.plan.columns[source.value]
        return columns

    @property
    def other_columns(self) -> dict[str, Column]:
        used = [self.key.value, *(source.value for source in self.sources.values())]
        return spare_columns(self.plan.columns, used) if self.plan else {}

    @property
    def typed_spacing(self) -> tuple[float, ...] | None:
        """The typed pixel or voxel size, or None. Axes left unknown take the first size that was typed."""
        sizes = [box.value() for box in self.spacing if not box.isHidden()]
        return tuple(size or next(filter(None, sizes)) for size in sizes) if any(sizes) else None

    def with_unit(self, specimen: Specimen) -> Specimen:
        """Return the specimen with the chosen unit, if its file leaves the unit out."""
        return in_unit(specimen, self.unit.value) if specimen.main.unit == UNKNOWN else specimen

    def show_options(self, options: ReadOptions) -> None:
        with ui.signals_blocked(self.channel):
            self.channel.setValue(options.channel or 0)
        self.y_down.setChecked(options.y_down)

    def show_busy(self, text: str) -> None:
        self.summary.setText(text)
        self.confirm.setEnabled(False)

    def show_plan(self, plan: ImportPlan) -> None:
        self.plan, batch, join = plan, plan.batch, plan.join
        sheets = dict.fromkeys([*plan.sheets, *filter(None, [plan.sheet])])
        self.sheet.offer(
            [("None", None), *((path.name, path) for path in sheets), ("Choose a file…", _BROWSE)], plan.sheet
        )
        self.key.offer(ui.plain_options(join.columns if join else ()), join.key if join else None)
        for role, source in self.sources.items():
            wanted = source.value if source.value == _NAME_PART or source.value in plan.columns else None
            options = [
                (_ROLES[role][1], None),
                *((str(each), each) for each in plan.columns),
                ("Part of the name…", _NAME_PART),
            ]
            source.offer(options, plan.guesses.get(role) if wanted is None else wanted)
            self._offer_parts(role)
        kind = self.kind_read
        if kind.on_photos and batch.kind == kind.on_photos.read_as:
            self.kind.show_value(ReadAs(kind.name, photos=True))
        for axis, box in zip("ZYX", self.spacing, strict=True):
            box.setVisible(axis in kind.axes)
        self._spacing_title.setText(f"{kind.element.capitalize()} size (mm)")
        self.trays.setText(f"Each {kind.noun} is a {kind.tray_noun} of many")
        lacks_unit = bool(without_unit(entry.specimen for entry in batch.entries))
        self._unit_hint.setText(f"The files give a scale, but not its unit. {plan.unit_example}")
        visible: dict[QWidget, bool] = {
            self.key: join is not None,
            self.unit: lacks_unit,
            self._unit_hint: lacks_unit,
            self.channel: bool(self.channel.value()) or batch.offers_channels,
            self.y_down: bool(kind.on_photos) and not self.as_photos,
            self.trays: kind.finder is not None,
            self._spacing_row: bool(kind.axes) and any(not entry.specimen.spacing for entry in batch.entries),
        }
        for field, shown in visible.items():
            self._form.setRowVisible(field, shown)
        problems = [*batch.problems, *(join.problems if join else ())]
        if plan.sheet_trouble:
            problems.insert(0, Problem(Code.UNREADABLE, plan.sheet_trouble))
        self._problems.setPlainText(problem_text(sorted(problems, key=lambda each: each.code != Code.UNREADABLE)))
        self._problems.setVisible(bool(problems))
        if plan.first or not batch.entries:
            self._row = 0
            self.show_file(plan.first)
        if plan.first and plan.first.is_tray and not self._trays_guessed:
            self.trays.setChecked(True)
        self._refresh()

    def show_file(self, file: FilePreview | None) -> None:
        self.picture.show_file(file, outlined=self.as_trays)

    def _follow_trays(self, *_: object) -> None:
        self._trays_guessed, shown = True, self.picture.file
        self.show_file(shown)
        self._refresh()
        if shown and shown.outlines is None and self.as_trays:
            self.file_wanted.emit(self._row)

    def _pick_rows(self, rows: Sequence[int]) -> None:
        if rows:
            self._row = rows[0]
            self.file_wanted.emit(self._row)

    def _read_again(self) -> None:
        self.reading_changed.emit()

    def _pick_sheet(self) -> None:
        if self.sheet.value == _BROWSE:
            self.sheet.show_value(self.plan.sheet if self.plan else None)
            self.sheet_wanted.emit()
        else:
            self.sheet_chosen.emit(self.sheet.value, None)

    def _pick_source(self, role: Role) -> None:
        self._offer_parts(role)
        self._refresh()

    def _offer_parts(self, role: Role) -> None:
        names = [entry.specimen.name for entry in self.plan.batch.entries] if self.plan else []
        picker = NamePartPicker(names) if self.sources[role].value == _NAME_PART and names else None
        if picker:
            picker.changed.connect(self._refresh)
        self.pickers[role].put(picker)
        self._form.setRowVisible(self.pickers[role], picker is not None)

    def _refresh(self, *_: object) -> None:
        if self.plan is None:
            return
        batch, chosen = self.plan.batch, self.chosen
        skipped = sum(max(1, len(each.specimens)) for each in batch.problems if each.code == Code.UNREADABLE)
        noun = "photo" if self.as_photos else self.kind_read.tray_noun if self.as_trays else self.kind_read.noun
        read = f"{count_of(len(batch.entries), noun)} read" if batch.kind else "Nothing could be read"
        if copies := len(batch.entries) - len({entry.specimen.data for entry in batch.entries}):
            read += f", of which {copies:,} repeat another exactly"
        self.summary.setText(read + (f"; {skipped:,} skipped, for the reasons below." if skipped else "."))
        has_labels = self._to_teach or self.more.isChecked() or bool(chosen or self.plan.join)
        self.more.setVisible(not has_labels)
        for field in (self.sheet, *self.sources.values()):
            self._form.setRowVisible(field, has_labels)
        self._form.setRowVisible(self.keep_case, self.keep_case.isChecked() or "label" in chosen)
        self._show_classes(batch, chosen, has_labels=has_labels)
        self._show_table(batch, chosen, has_labels=has_labels)
        self.confirm.setEnabled(bool(batch.entries))
        self.confirm.setDefault(True)

    def _show_classes(self, batch: Batch, chosen: Mapping[Role, Column], *, has_labels: bool) -> None:
        labels = chosen.get("label", ())
        merged = {} if self.keep_case.isChecked() else case_variants(labels)
        classes = Counter(merged.get(label, label) for label in labels)
        listed = ", ".join(f"{name or 'no class'} ({count:,})" for name, count in classes.most_common(6))
        groups = f" {count_of(len(set(chosen['group']) - {''}), 'group')}." if "group" in chosen else ""
        found = count_of(len(classes.keys() - {""}), "class", "classes")
        advice = (
            "No classes yet. That is fine: the Label step helps you give them." if batch.kind and has_labels else ""
        )
        self._classes.setText(f"{found}: {listed}{'…' if len(classes) > 6 else '.'}{groups}" if classes else advice)

    def _show_table(self, batch: Batch, chosen: Mapping[Role, Column], *, has_labels: bool) -> None:
        typed = self.typed_spacing
        rows = [
            [
                (chosen["name"][position] if "name" in chosen else "") or entry.specimen.name,
                chosen["label"][position] if "label" in chosen else "",
                (chosen["group"][position] if "group" in chosen else "") or entry.specimen.sequence,
                " × ".join(map(str, entry.specimen.shape)),
                _spacing_text(self.with_unit(entry.specimen), typed),
            ]
            for position, entry in enumerate(batch.entries[:_MOST_ROWS])
        ]
        axes = " × ".join(self.kind_read.axes)
        columns = ["Name", "Class", "Group", *((f"Size ({axes})", "Spacing (mm)") if axes else ("Size",))]
        table = DataTable(Table("What was read", columns, rows))
        for column in () if has_labels else (1, 2):
            table.view.setColumnHidden(column, True)
        table.rows_picked.connect(self._pick_rows)
        self._table.put(table)
