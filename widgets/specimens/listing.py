"""The rows that the specimen table and the gallery share."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cachetools import FIFOCache
from PySide6.QtCore import QAbstractTableModel, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QPixmap

from morphosort.engine.core.case import natural_key
from morphosort.engine.project.specimens import column_titles
from morphosort.engine.project.types import Specimen
from morphosort.widgets.common.class_styles import ClassStyles
from morphosort.widgets.common.controls import tip
from morphosort.widgets.common.tables import DECORATION, DISPLAY, NO_PARENT, Index, Role

_MOST_THUMBNAILS = 1500
_TOOLTIP, _FOREGROUND = Role.ToolTipRole.value, Role.ForegroundRole.value

Text = Callable[[Specimen], str]


class SuggestedClass(NamedTuple):
    """A suggested class."""

    name: str
    sure: bool


@dataclass(frozen=True)
class Listing:
    """What to list. The first column is the name, and the second is the class or the answer if there is one."""

    specimens: Sequence[Specimen] = ()
    columns: Mapping[str, Text] = field(default_factory=dict)
    class_of: Text = lambda specimen: specimen.label
    marks: ClassStyles = field(default_factory=ClassStyles)
    look: Hashable = None
    """Changes when thumbnails must be drawn again."""
    guess_of: Callable[[Specimen], SuggestedClass | None] = lambda specimen: None
    section_of: Text | None = None
    """The gallery's headings. The specimens of a section follow each other."""
    lines: Sequence[Text] = ()
    """What stands under each thumbnail, in place of the first two columns."""
    facts: Sequence[str] = ()
    """The titles of the columns that can be filtered by."""

    @property
    def captions(self) -> list[Text]:
        return list(self.lines) or list(self.columns.values())[:2]


def sheet_columns(specimens: Sequence[Specimen], taken: Collection[str]) -> dict[str, Text]:
    """Return the other columns of the specimens' sheets, under titles that are not `taken`."""

    def reader(title: str) -> Text:
        return lambda specimen: specimen.columns.get(title, "")

    return {heading: reader(title) for heading, title in column_titles(specimens, taken).items()}


class SpecimenRows(QAbstractTableModel):
    thumbnails_wanted = Signal(object)
    shown = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.listing = Listing()
        self.rows: list[Specimen] = []
        self.texts: list[Text] = []
        self.sections: list[tuple[int, str]] = []
        """The first row of each, and its heading."""
        self._keep: Callable[[Specimen], bool] | None = None
        self._sorting = (-1, Qt.SortOrder.AscendingOrder)
        self._thumbnails: FIFOCache[Hashable, QPixmap] = FIFOCache(_MOST_THUMBNAILS)
        self._wanted: dict[str, Specimen] = {}
        self._asking = QTimer(self, singleShot=True, interval=20)
        self._asking.timeout.connect(self._ask)

    def show(self, listing: Listing, keep: Callable[[Specimen], bool] | None) -> None:
        """Filter and sort the listing's specimens. The model is reset only if its rows or columns have changed."""
        texts = list(listing.columns.values())
        rows = list(filter(keep, listing.specimens) if keep else listing.specimens)
        position, order = self._sorting
        if 0 <= position < len(texts):
            rows.sort(
                key=lambda each: natural_key(texts[position](each)), reverse=order == Qt.SortOrder.DescendingOrder
            )
        same = list(listing.columns) == list(self.listing.columns) and [s.id for s in rows] == [s.id for s in self.rows]
        if not same:
            self.beginResetModel()
        self.listing, self.rows, self.texts, self._keep = listing, rows, texts, keep
        self.sections = [(0, "")]
        if listing.section_of and rows and not 0 <= position < len(texts):
            titles = list(map(listing.section_of, rows))
            self.sections = [(n, title) for n, title in enumerate(titles) if not n or title != titles[n - 1]]
        self.shown.emit()
        if not same:
            self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._sorting = column, order
        self.show(self.listing, self._keep)

    def rowCount(self, parent: Index = NO_PARENT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = NO_PARENT) -> int:
        return len(self.texts)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        return (
            list(self.listing.columns)[section]
            if role == DISPLAY and orientation == Qt.Orientation.Horizontal
            else None
        )

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        specimen = self.rows[index.row()]
        if role == DISPLAY:
            return self.texts[index.column()](specimen)
        if role == DECORATION and index.column() == 0:
            return self.listing.marks.icon(self.listing.class_of(specimen))
        if role == _FOREGROUND and specimen.excluded:
            return QColor("#8b939b")
        if role == _TOOLTIP:
            return "".join(tip(text) for text in (*(each(specimen) for each in self.texts[:2]), specimen.source))
        return None

    def thumbnail(self, specimen: Specimen) -> QPixmap | None:
        """Return the cached thumbnail, or else ask for it and return None."""
        pixmap = self._thumbnails.get((*specimen.assets.values(), self.listing.look))
        if pixmap is None:
            self._wanted[specimen.id] = specimen
            if not self._asking.isActive():
                self._asking.start()
        return pixmap

    def keep_thumbnail(self, specimen: Specimen, look: Hashable, pixmap: QPixmap) -> None:
        self._thumbnails[*specimen.assets.values(), look] = pixmap

    def _ask(self) -> None:
        wanted, self._wanted = list(self._wanted.values()), {}
        self.thumbnails_wanted.emit(wanted)
