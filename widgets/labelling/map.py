"""The specimens as points, with the alike close together."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget

from morphosort.engine.project.types import Specimen
from morphosort.engine.workflows.labelling.specimen_map import SpecimenMap
from morphosort.widgets.common import controls as ui
from morphosort.widgets.plots.figure import Figure
from morphosort.widgets.plots.panel import LASSO_HINT
from morphosort.widgets.specimens.listing import Listing


class SimilarityMap(QStackedWidget):
    """A scatter of the specimens by similarity. A filled mark is a person's label, and a hollow one a suggestion."""

    picked = Signal(object)
    save_wanted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._waiting, self._slot = ui.hint(""), ui.Placeholder()
        self.addWidget(self._waiting)
        self.addWidget(self._slot)
        self.figure: Figure | None = None
        self._map: SpecimenMap | None = None
        self._listing = Listing()
        self._known: dict[str, Specimen] = {}
        self._selection: Sequence[str] = ()
        self._drawn: tuple[object, object] = None, None
        """The places, and the marks."""
        # A label and the advice that follows it make one drawing, apart from the key press.
        self._soon = QTimer(self, singleShot=True, interval=150)
        self._soon.timeout.connect(self._draw)

    def show_map(self, specimen_map: SpecimenMap | None, listing: Listing, otherwise: str) -> None:
        self._map, self._listing = specimen_map, listing
        self._waiting.setText(otherwise)
        self.setCurrentIndex(specimen_map is not None)
        self._soon.start()

    def show_selection(self, ids: Sequence[str]) -> None:
        self._selection = ids
        if self.figure and self.isVisible():
            self.figure.highlight(ids)

    def redraw(self) -> None:
        self._drawn = None, None
        self._draw()

    def showEvent(self, event: QShowEvent) -> None:
        self._draw()

    def _draw(self) -> None:
        """Plot the specimens, or only recolour them if the map is the same. Suggested classes are drawn hollow."""
        specimen_map, listing = self._map, self._listing
        if specimen_map is None or not self.isVisible():
            return
        known = self._known = {each.id: each for each in listing.specimens if not each.excluded}
        rows = [row for row, each in enumerate(specimen_map.ids) if each in known]
        ids = [specimen_map.ids[row] for row in rows]
        keys = [
            s.label or (g.name if (g := listing.guess_of(s)) and g.sure else "") for s in map(known.__getitem__, ids)
        ]
        hollow = [bool(key) and not known[each].given_label for each, key in zip(ids, keys, strict=True)]
        if self.figure is None or self._drawn[0] != (specimen_map, rows):
            self._drawn, self.figure = (None, None), self._figure()
            places = np.pad(specimen_map.coordinates[rows, :2], ((0, 0), (0, 2)))[:, :2]
            self.figure.panel().specimens(places, ids, [""] * len(ids), listing.marks, self.picked.emit)
            self._slot.put(self.figure)
        if self._drawn[1] != (keys, hollow, listing.marks):
            self.figure.panels[0].by_class = keys, listing.marks, np.array(hollow, bool)
            self.figure.recolour()
        self._drawn = (specimen_map, rows), (keys, hollow, listing.marks)
        self.figure.highlight(self._selection)

    def _figure(self) -> Figure:
        figure = Figure("Map")
        figure.specimens = lambda: self._known
        figure.legend_for_classes = False
        figure.save_wanted.connect(self.save_wanted)
        figure.readout.setText(LASSO_HINT)
        return figure
