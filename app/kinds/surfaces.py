"""The surfaces in the 3D view of a volume or a scan, coloured by class or by a measurement."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QObject

from morphosort.app.controllers.presenter import Presenter
from morphosort.engine.core.arrays import Array
from morphosort.engine.core.progress import Progress
from morphosort.engine.kinds.volumes.measurements import OUTLINE
from morphosort.engine.project.types import Specimen
from morphosort.engine.segment.layout import Layout, Place
from morphosort.engine.segment.outlines.meshes import Meshes, meshes_of
from morphosort.engine.workflows.measuring.pipeline import measure
from morphosort.engine.workflows.measuring.table import Measurements
from morphosort.widgets.kinds.volumes.scene import ColourBar, Surfaces
from morphosort.widgets.kinds.volumes.view import VolumeView

_BY_CLASS, _VOXELS = "class", "voxels"
_NO_CLASS = ("#c9bfae", "#a3b1bd", "#b5bfa6", "#bfaab2", "#dcdcdc")
"""Pale tints that no class has, so that neighbours can be told apart."""


class SurfaceController(QObject):
    def __init__(self, presenter: Presenter, view: VolumeView) -> None:
        super().__init__(presenter)
        self._presenter, self._view = presenter, view
        self._picked = ""
        self._labels: Array | None = None
        """The map or mask in view. The meshes are of it, or None while they are being made."""
        self._meshes: Meshes | None = None
        self._places: Sequence[Place] = ()
        self._measured: Measurements | None = None
        self._requests = 0
        view.rendering.activated.connect(self._pick)

    def _pick(self) -> None:
        self._picked = self._view.rendering.value
        self._draw()

    def show_outlines(self, layout: Layout | None, places: Sequence[Place] = ()) -> None:
        """Show a scan's objects with their `places`, or the mask of one specimen."""
        if layout is None or not self._view.three_d.isChecked():
            self._labels = self._meshes = None
        elif layout.labels is not self._labels:
            self._labels, self._meshes, self._requests = layout.labels, None, self._requests + 1
            self._presenter.load("surfaces", self._requests, lambda _: meshes_of(layout), self._take_meshes)
        self._places = places
        self._draw()

    def _take_meshes(self, meshes: Meshes | None) -> None:
        if meshes and meshes.layout.labels is self._labels:
            self._meshes = meshes
            self._draw()

    def _offer_choices(self) -> str:
        """Fill the choice of what to show, and return it."""
        quantities = OUTLINE.quantities if self._places else ()
        plain = "By class" if self._presenter.document.project.classes else "One colour"
        options = [(plain, _BY_CLASS), *((f"By {q.title.lower()}", q.name) for q in quantities)]
        choice = self._view.rendering
        if (choice.count(), choice.itemText(0)) != (len(options) + 1, plain):
            choice.offer([*options, ("Voxels", _VOXELS)])
        choice.show_value(self._picked if self._picked in (_VOXELS, *(name for _, name in options)) else _BY_CLASS)
        return str(choice.value)

    def _draw(self) -> None:
        """Give the canvas the meshes, each numbered by its specimen's place and coloured as chosen; or show voxels."""
        canvas, current, context = self._view.canvas, self._presenter.document.current, self._presenter.context
        if canvas is None:
            return
        shown = self._offer_choices() if self._view.three_d.isChecked() else _VOXELS
        self._view.voxel_tools.setVisible(shown == _VOXELS or self._meshes is None)
        if shown == _VOXELS or self._meshes is None or current is None:
            canvas.show_surfaces(None)
            return
        numbered = {1: current}
        if self._places:
            numbered = {each.place: each for each in context.document.project.specimens if each.tray == current.tray}
        colours = {number: _NO_CLASS[number % len(_NO_CLASS)] for number in range(1, len(self._places) + 2)}
        bar = None
        if shown == _BY_CLASS:
            names = {number: context.class_of(each) for number, each in numbered.items() if not each.excluded}
            colours |= {number: context.marks.colour(name) for number, name in names.items() if name}
        elif found := self._by_measurement(shown, tuple(numbered.values())):
            colours, bar = found
        chosen = {each.place for each in context.document.selected if each.tray == current.tray}
        canvas.show_surfaces(Surfaces(self._meshes, colours, self._places, chosen, bar))

    def _by_measurement(self, name: str, specimens: tuple[Specimen, ...]) -> tuple[dict[int, str], ColourBar] | None:
        """Return each place's colour and the bar that explains it; None until the specimens are measured."""
        project, store = replace(self._presenter.document.project, specimens=specimens), self._presenter.document.store

        def work(progress: Progress) -> Measurements:
            return measure(project, store, progress).for_people()

        def done(measured: Measurements) -> None:
            self._measured = measured
            self._draw()

        state = tuple((each.id, each.spacing) for each in project.included)
        self._presenter.load("surfaces' colours", state, work, done)
        measured = self._measured
        if measured is None or measured.ids != tuple(each.id for each in project.included):
            return None
        column = next((each for each in measured.columns if each.quantity.name == name), None)
        if column is None or not np.isfinite(column.values).any():
            return None
        values, ramp = column.values * (100 if column.quantity.share else 1), pg.colormap.get("viridis")
        low, high = np.nanmin(values), np.nanmax(values)

        def colour(share: float) -> str:
            return str(ramp.mapToQColor(0.15 + 0.85 * share).name())  # Its darkest end would not show on black.

        pairs = zip(project.included, values, strict=True)
        colours = {each.place: colour((value - low) / (high - low or 1)) for each, value in pairs if np.isfinite(value)}
        ends = (f"{float(f'{each:.3g}'):,g}" for each in (low, high))
        return colours, ColourBar(column.axis_title, next(ends), next(ends), tuple(map(colour, np.linspace(0, 1, 9))))

    def end(self) -> None:
        """Disconnect from the viewer, which outlives the project."""
        self._view.rendering.activated.disconnect(self._pick)
