"""The Specimens panel: search, filter, and a table or a gallery."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from PySide6.QtCore import QItemSelectionModel, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QLineEdit, QSizePolicy, QStackedWidget, QWidget

from morphosort.engine.core.case import occurrences
from morphosort.engine.core.problems import count_of
from morphosort.engine.project.types import Specimen
from morphosort.widgets.common.class_styles import CLASS_KEYS
from morphosort.widgets.common.controls import Choice, ElidedLabel, column, container, hint, icon_tool, named, row
from morphosort.widgets.common.tables import add_shortcut, copy_rows, row_table, selected_rows, selection_of
from morphosort.widgets.specimens.gallery import Gallery
from morphosort.widgets.specimens.listing import Listing, SpecimenRows

_ALL, _EXCLUDED = 0, 1
_MOST_VALUES, _NARROWEST_COLUMN, _ROOMY = 24, 72, 440
"""The most values of a column that the filter offers; then, in pixels, a column and a panel that shows several."""
_Flag = QItemSelectionModel.SelectionFlag


def _values(listing: Listing) -> Iterator[tuple[str, tuple[str, str]]]:
    """Yield a filter option for each value of the columns that have few values."""
    for title in listing.facts:
        text = listing.columns[title]
        if len(set(map(text, listing.specimens[:200]))) <= _MOST_VALUES:
            counts = Counter(map(text, listing.specimens))
            for value in sorted(counts) if 1 < len(counts) <= _MOST_VALUES else ():
                yield f"{title}: {value or 'none'} ({counts[value]:,})", (title, value)


class Browser(QWidget):
    selected = Signal(object)
    """Ids, the current one first."""
    class_key_pressed = Signal(str)
    """The name of a class; '' for none."""
    new_class_key_pressed = Signal()
    enter_pressed = Signal()
    delete_pressed = Signal()

    def __init__(self, empty_text: str, unclassed: str) -> None:
        super().__init__()
        self._unclassed, self.ids, self._following = unclassed, tuple[str, ...](), False
        self.rows = SpecimenRows(self)
        self.search = named(QLineEdit(), "Search", "Part of a name, or of anything else in the table")
        self.search.setPlaceholderText("Search")
        self.search.setClearButtonEnabled(True)
        self.search.textChanged.connect(lambda: self.show_listing(self.rows.listing))
        self.filter = Choice("Show", tooltip="Show only one class, or one value of a column").on_pick(
            lambda: self.show_listing(self.rows.listing)
        )
        self.filter.setMinimumContentsLength(6)
        self.as_gallery = icon_tool("Gallery", "view-grid", "Show thumbnails in place of the table", toggle=True)
        self.as_gallery.toggled.connect(self._choose_view)
        self.table, self.gallery = row_table("Specimens"), Gallery(self.rows)
        self.table.setModel(self.rows)
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.gallery.setSelectionModel(self.table.selectionModel())
        self.table.selectionModel().selectionChanged.connect(self._tell_selection)
        self.rows.modelReset.connect(lambda: self.show_selection(self.ids))
        self._empty, self._views = hint(empty_text), QStackedWidget()
        for view in (self.table, self.gallery, self._empty):
            self._views.addWidget(view)
        self._views.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        add_shortcut(self._views, "Copy", QKeySequence.StandardKey.Copy, self._copy)
        self._counts, self._summaries = ElidedLabel("quiet"), ["", ""]
        self._zoom = container(
            row(
                icon_tool("Smaller", "magnify-minus-outline", "Smaller thumbnails", partial(self.gallery.zoom, -1)),
                icon_tool("Larger", "magnify-plus-outline", "Larger thumbnails", partial(self.gallery.zoom, 1)),
            )
        )
        self._zoom.hide()
        self.top = row(self.search, self.filter, self._zoom, self.as_gallery, grow=self.search)
        self.top.setStretch(1, 1)
        self.filter.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.filter.setMaximumWidth(220)
        self.footer = container(column(self._counts))
        self.setLayout(column(self.top, self._views, self.footer, grow=self._views, margin=4))
        self.setMinimumWidth(170)
        self.take_class_keys_from(self)
        for view in (self.table, self.gallery):
            add_shortcut(view, "", QKeySequence.StandardKey.Delete, self.delete_pressed.emit)
            for key in ("Return", "Enter"):
                add_shortcut(view, "", key, self.enter_pressed.emit)

    def take_class_keys_from(self, widget: QWidget) -> None:
        for position, key in enumerate(f"0{CLASS_KEYS}"):
            add_shortcut(widget, "", key, partial(self._press_class_key, position))

    def _press_class_key(self, position: int) -> None:
        names = ("", *self.rows.listing.marks.classes)
        if position < len(names):
            self.class_key_pressed.emit(names[position])
        elif position == len(names) and self.ids:
            self.new_class_key_pressed.emit()

    def add_menu(self, actions: Sequence[QAction]) -> None:
        self._views.addActions(actions)

    @property
    def view(self) -> QAbstractItemView:
        return self.gallery if self.as_gallery.isChecked() else self.table

    def show_listing(self, listing: Listing) -> None:
        """Offer the filters that suit the listing, and show the rows that pass the search and the chosen filter."""
        counts = Counter(listing.class_of(specimen) for specimen in listing.specimens if not specimen.excluded)
        has_unclassed = listing.marks.classes and (counts[""] or self.filter.value == "")
        names = [*listing.marks.classes, *([""] if has_unclassed else [])]
        excluded = len(listing.specimens) - counts.total()
        options: list[tuple[str, int | str]] = [("All", _ALL)]
        options += [(f"{name or self._unclassed} ({counts[name]:,})", name) for name in names]
        self.filter.offer([*options, (f"Excluded ({excluded:,})", _EXCLUDED), *_values(listing)], self.filter.value)
        for position, name in enumerate(names, 1):
            self.filter.setItemIcon(position, listing.marks.icon(name))
        left_out = [f"excluded: {excluded:,}"] * bool(excluded)
        parts = [f"{name or self._unclassed.lower()}: {counts[name]:,}" for name in names if counts[name]]
        self._summaries = [" · ".join([*each, *left_out]) for each in ([count_of(counts.total(), "specimen")], parts)]
        before, place, keep = self.rows.listing, self.view.currentIndex().row(), self._row_filter(listing)
        self.rows.show(listing, keep)
        if keep or (listing is before and not self.ids):
            self._select_only_listed(place if listing is not before else 0)
        if (list(before.columns), before.marks, bool(before.specimens)) != (list(listing.columns), listing.marks, True):
            self._fit_columns()
        self._choose_view()

    def _select_only_listed(self, place: int) -> None:
        """Deselect what a search or filter hides, so that keys cannot act on it.

        If nothing is left, select the row at `place`.
        """
        listed = [specimen.id for specimen in self.rows.rows]
        ids = tuple(filter(set(listed).__contains__, self.ids)) or tuple(listed[: max(place, 0) + 1][-1:])
        if ids != self.ids:
            self.show_selection(ids)
            self.selected.emit(ids)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_columns()
        self._choose_view()

    def _fit_columns(self) -> None:
        """Size each column to its content, narrowing the widest first. Many columns scroll sideways."""
        some, width_of = self.rows.rows[:: 1 + len(self.rows.rows) // 60], self.fontMetrics().horizontalAdvance
        longest = [max(map(text, some), key=len, default="") for text in self.rows.texts]
        wanted = [max(64, width_of(text) + (44 if position == 0 else 20)) for position, text in enumerate(longest)]
        room = self.width() - self.table.verticalScrollBar().sizeHint().width() - 14
        fitted = wanted[: max(3, room // _NARROWEST_COLUMN - 1) if self.width() > _ROOMY else 1]
        # The largest cap on a column's width at which the columns fit.
        widest = next((most for most in range(room, 64, -4) if sum(min(each, most) for each in fitted) <= room), 64)
        total = sum(min(each, widest) for each in fitted) or 1
        for position, width in enumerate(wanted):
            self.table.setColumnHidden(position, position > 0 and self.width() <= _ROOMY)
            self.table.setColumnWidth(position, min(width, widest) * room // total)

    def _row_filter(self, listing: Listing) -> Callable[[Specimen], bool] | None:
        wanted, only, texts = self.search.text().strip(), self.filter.value, listing.columns.values()

        def keep(specimen: Specimen) -> bool:
            if isinstance(only, tuple):
                if listing.columns[only[0]](specimen) != only[1]:
                    return False
            elif only != _ALL and only != (_EXCLUDED if specimen.excluded else listing.class_of(specimen)):
                return False
            return not wanted or occurrences(wanted, "\n".join([text(specimen) for text in texts])) > 0

        return keep if wanted or only != _ALL else None

    def _choose_view(self) -> None:
        self._views.setCurrentWidget(self.view if self.rows.listing.specimens else self._empty)
        total, by_class = self._summaries
        fits = self.fontMetrics().horizontalAdvance(by_class) < self.width() - 8
        self._counts.setText(by_class if fits and self.rows.listing.marks.classes else total)
        self._zoom.setVisible(self.as_gallery.isChecked() and self.width() > _ROOMY)
        self.view.viewport().update()

    def show_selection(self, ids: tuple[str, ...], *, reveal: bool = False) -> None:
        """Select these ids without emitting `selected`. `reveal` lifts a search or filter that hides them."""
        self.ids, wanted = ids, set(ids)
        rows = [position for position, specimen in enumerate(self.rows.rows) if specimen.id in wanted]
        if reveal and len(rows) < len(wanted) and len(self.rows.rows) < len(self.rows.listing.specimens):
            self.filter.show_value(_ALL)
            self.search.clear()
            self.show_listing(self.rows.listing)
            return
        selection, model = selection_of(self.rows, rows), self.table.selectionModel()
        self._following = True
        model.select(selection, _Flag.ClearAndSelect)
        if rows:
            current = self.rows.index(next((each for each in rows if self.rows.rows[each].id == ids[0]), rows[0]), 0)
            model.setCurrentIndex(current, _Flag.NoUpdate)
            self.view.scrollTo(current)
        self._following = False

    def following(self, specimen_id: str) -> str | None:
        """Return the id that is listed after this one, if any."""
        ids = [specimen.id for specimen in self.rows.rows]
        return ids[ids.index(specimen_id) + 1] if specimen_id in ids[:-1] else None

    def _tell_selection(self) -> None:
        if not self._following:
            current = self.table.selectionModel().currentIndex().row()
            rows = sorted(selected_rows(self.table), key=lambda position: position != current)
            self.ids = tuple(self.rows.rows[position].id for position in rows)
            self.selected.emit(self.ids)

    def _copy(self) -> None:
        chosen = [self.rows.rows[position] for position in selected_rows(self.table)]
        copy_rows([list(self.rows.listing.columns), *([text(each) for text in self.rows.texts] for each in chosen)])
