"""A scan of many objects in the volume viewer, under the same tools as a tray."""

from enum import Enum, auto

import numpy as np
from PySide6.QtCore import QObject

from morphosort.app.controllers.presenter import Presenter
from morphosort.app.controllers.trays import TrayController
from morphosort.app.kinds.surfaces import SurfaceController
from morphosort.engine.project.types import Specimen, Tray
from morphosort.engine.segment.layout import Layout
from morphosort.engine.workflows.trays import tray_named
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.view_switch import ViewSwitch
from morphosort.widgets.kinds.volumes.view import VolumeView
from morphosort.widgets.measuring.outline import OutlineOverlay
from morphosort.widgets.trays.tools import OutlineTools


class View(Enum):
    SPECIMEN = auto()
    SCAN = auto()


_VIEWS = {
    View.SPECIMEN: ("Specimen", "cube-outline", "The specimen by itself"),
    View.SCAN: ("Scan", "view-grid-outline", "The scan that it was found in"),
}


class Scans(QObject):
    def __init__(self, presenter: Presenter, view: VolumeView) -> None:
        super().__init__(presenter)
        self._presenter, self._view, self.tools = presenter, view, OutlineTools(self, 3)
        self.outline, self.surfaces = OutlineOverlay(self), SurfaceController(presenter, view)
        self._followed = ("", "")
        """The scan and the specimen that the slices were last turned to."""
        self.switch = ViewSwitch(_VIEWS, ui.ElidedLabel(), presenter.scaling.ruler)
        self.switch.changed.connect(presenter.refresh)
        self.switch.changed.connect(presenter.view_changed)
        self.page = ui.container(ui.column(view, self.switch, grow=view))
        self.trays = TrayController(presenter, self.page, self.tools)
        presenter.scaling.ruler.element = "voxel"
        view.show()
        view.drawn.connect(self.follow)

    def in_view(self, specimen: Specimen) -> Tray | None:
        """Return the specimen's scan if its tab is chosen, and show the controls that suit."""
        tray = tray_named(self._presenter.document.project, specimen.tray)
        self.switch.offer(View.SCAN, available=tray is not None)
        self.switch.buttons[View.SPECIMEN].setVisible(tray is not None)  # By itself it is no choice.
        tray = tray if self.switch.current is View.SCAN else None
        self._view.preparing.setVisible(self._presenter.context.teaches and tray is None)
        self.trays.follow(shows_tray=tray is not None)
        return tray

    def turn_to_scan(self) -> None:
        if (current := self._presenter.document.current) and current.tray:
            self.switch.show_view(View.SCAN)

    def follow(self) -> None:
        """Update the tools, the slice and the 3D surfaces to match what the canvas shows."""
        canvas, scan, current = self._view.canvas, self._view.scan, self._presenter.document.current
        if canvas is None:
            return
        ruler, whole = self._presenter.scaling.ruler, bool(scan and current and current.tray in scan.ids)
        for pane in canvas.panes:
            pane.use(*([] if whole else [self.outline]), self.tools, ruler)
        outlines = self.tools.outlines if whole else None
        if outlines is None or current is None:
            self._followed = (self._followed[0], "")
            mask = self.outline.mask if scan and current and current.id in scan.ids else None
            self.surfaces.show_outlines(None if mask is None else Layout(mask, mask.shape))
            return
        (tray, specimen), self._followed = self._followed, (current.tray, current.id)
        if tray != current.tray and outlines.places:  # Slices show most objects across the axis of least spread.
            self._view.look_across(2 - int(np.std([each.point for each in outlines.places], axis=0).argmin()))
        if specimen != current.id and 0 < current.place <= len(outlines.places):
            canvas.show_place(outlines.places[current.place - 1])
        self.surfaces.show_outlines(outlines.layout, outlines.places)

    def end(self) -> None:
        """Take the tools off the viewer, which outlives the project."""
        self._view.drawn.disconnect(self.follow)
        self.surfaces.end()
        for pane in self._view.canvas.panes if self._view.canvas else ():
            pane.use()
