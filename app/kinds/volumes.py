"""Volumes in the window: the viewer, preparation and distances."""

import math
from typing import Any, cast

import numpy as np

from morphosort.app.controllers.context import Context
from morphosort.app.controllers.decomposing import DecompositionController
from morphosort.app.controllers.presenter import Presenter, UnfinishedWork
from morphosort.app.controllers.result_tabs import ResultTabs, Work
from morphosort.app.kinds.embedding import embed_napari
from morphosort.app.kinds.scans import Scans, View
from morphosort.engine.core.arrays import Array
from morphosort.engine.core.progress import Progress
from morphosort.engine.core.settings import Value
from morphosort.engine.kinds.volumes.distance_matrices import transport_grid
from morphosort.engine.kinds.volumes.distance_study import DISTANCES, DistanceStudy, examine_pair, study_distances
from morphosort.engine.project import edits
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Specimen, Tray
from morphosort.engine.registry.parts import Study
from morphosort.engine.workflows.measuring.outlines import outline_of
from morphosort.widgets.common import controls as ui
from morphosort.widgets.kinds.volumes.distances import DistancesPage
from morphosort.widgets.kinds.volumes.scene import VolumeCanvas, VolumeData
from morphosort.widgets.kinds.volumes.slices_canvas import SlicesCanvas
from morphosort.widgets.kinds.volumes.view import VolumeView
from morphosort.widgets.results.page import ResultPage

_RENDERED_SIDE = 256
"""The 3D view shows a copy with at most so many voxels a side."""
_MOST_PLAYED_VOXELS = 2**28


def _load_frames(frames: list[Specimen], store: Store) -> VolumeData:
    """Stack the frames for the viewer, with a coarse copy for 3D, their range, and a white that ignores outliers."""
    data = store.get(frames[0].data)[None] if len(frames) == 1 else np.array([store.get(each.data) for each in frames])
    steps = tuple(slice(None, None, math.ceil(side / _RENDERED_SIDE)) for side in data.shape[1:])
    low, high = min(each.pixels.levels[0] for each in frames), max(each.pixels.levels[2] for each in frames)
    coarse = data if max(data.shape[1:]) <= _RENDERED_SIDE else np.ascontiguousarray(data[(slice(None), *steps)])
    high = high if high > low else low + 1
    bright = float(np.quantile(coarse[0, ::2, ::2, ::2].astype(np.float32), 0.998))
    ids = tuple(each.id for each in frames)
    return VolumeData(data, coarse, frames[0].spacing or (1, 1, 1), (low, high), bright if bright > low else high, ids)


class VolumePresenter(Presenter):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        window = context.window
        if VolumeView not in window.kept:
            view = window.kept[VolumeView] = VolumeView()
            window.shutting_down.connect(lambda: view.canvas.shut_down() if view.canvas else None)
        self.view = cast(VolumeView, window.kept[VolumeView])
        self.scans = Scans(self, self.view)
        self.viewer.addWidget(self.scans.page)
        self.view.settings_chosen.connect(self._prepare)
        self.view.frame_shown.connect(self._follow_frame)
        self.document.changed.connect(self.pause)
        self._result_tabs: ResultTabs | None = None
        self._shown_settings: object = None
        self._shown_id = self._outlined = ""
        options = [("Automatic", None), ("As they lie", "no"), ("To principal axes", "yes")]
        self.align = ui.Choice(
            "Align", options, "Turning helps when specimens lie at random, and hurts when their pose has meaning."
        )
        self.align.on_pick(lambda: self._prepare({"align": self.align.value}))
        self.grid = ui.Choice(
            "Resample",
            [("Automatic", None), *((f"{side}³ voxels", side) for side in (16, 32, 48, 64, 96, 128))],
            "Volumes are compared on one grid.",
        )
        self.grid.on_pick(lambda: self._prepare({"grid": self.grid.value}))
        self.controls = ui.container(ui.form(("Align", self.align), ("Resample", self.grid)))
        if not context.teaches:
            self.controls.setParent(self.viewer)
            self.controls.hide()

    def begin(self) -> None:
        if self.view.canvas is None:
            module = "morphosort.widgets.kinds.volumes.napari_canvas"
            embed_napari(self.context, module, self._embed, lambda: self.view.use_canvas(SlicesCanvas(), renders=False))

    def _embed(self, canvas: VolumeCanvas) -> None:
        self.view.use_canvas(canvas, renders=True)
        self._shown_id = ""
        self.refresh()

    def end(self) -> None:
        self.view.settings_chosen.disconnect(self._prepare)
        self.view.frame_shown.disconnect(self._follow_frame)
        self.scans.end()
        self.view.reset()
        self.view.setParent(self.context.window)

    def pause(self) -> None:
        if self.view.canvas:
            self.view.canvas.pause()

    def add_results(self, result_tabs: ResultTabs) -> None:
        self._result_tabs = result_tabs
        self.document.selection_changed.connect(self._follow_pair)
        DecompositionController(self.context, result_tabs)

    def show_specimen(self, specimen: Specimen) -> None:
        """Show the specimen's whole scan, or its sequence if that is small enough to play, or else itself."""
        settings, store, frames = self.context.fixed_settings, self.document.store, [specimen]
        if tray := self.scans.in_view(specimen):
            self._show_whole(tray)
            return
        if settings is not self._shown_settings:
            self._shown_settings = settings
            self.view.show_settings(settings)
            self.align.show_value(settings.get("align"))
            self.grid.show_value(settings.get("grid"))
        if specimen.sequence:
            place = specimen.sequence, specimen.source, specimen.shape
            frames = [
                each
                for each in self.document.project.specimens
                if (each.sequence, each.source, each.shape) == place and each.data in store
            ]
            frames = frames if len(frames) * math.prod(specimen.shape) <= _MOST_PLAYED_VOXELS else [specimen]

        def show(scan: VolumeData) -> None:
            self.view.show_scan(scan, self.document.selection[0] if self.document.selection else "")

        def load(progress: Progress) -> VolumeData:
            return _load_frames(frames, store)

        self.load("volume", tuple((each.id, each.spacing) for each in frames), load, show)
        if self.view.scan and specimen.id != self._shown_id:
            self.pause()
            show(self.view.scan)
        self._shown_id = specimen.id
        self._show_outline(specimen)
        self.scans.follow()

    def _show_outline(self, specimen: Specimen) -> None:
        project, store, fixed = self.document.project, self.document.store, self.context.fixed_settings
        if specimen.data != self._outlined:
            self.scans.outline.show_mask(None)

        def show(mask: Array | None) -> None:
            self._outlined = specimen.data
            self.scans.outline.show_mask(mask)

        state = *specimen.assets.values(), *fixed.items()
        self.load("outline", state, lambda _: outline_of(project, store, specimen, fixed), show)

    def _show_whole(self, tray: Tray) -> None:
        """Show a whole scan, without the crop box and threshold, which are for its specimens."""
        picture, store = tray.picture, self.document.store
        if self._shown_settings is not None:
            self._shown_settings, self._shown_id = None, ""
            self.view.show_settings({})
        self.load(
            "volume", ((picture.id, picture.spacing),), lambda _: _load_frames([picture], store), self.view.show_scan
        )
        self.scans.trays.show_outlines(tray)
        self.scans.follow()

    def show_imported(self) -> None:
        self.scans.turn_to_scan()

    @property
    def shows_many(self) -> bool:
        return self.scans.switch.current is View.SCAN

    def unfinished_work(self) -> UnfinishedWork | None:
        return self.scans.trays.unfinished_work()

    def show_doubtful(self) -> None:
        self.scans.trays.show_doubtful()

    def show_one(self) -> None:
        self.scans.switch.show_view(View.SPECIMEN)

    def _prepare(self, values: dict[str, Value | None]) -> None:
        self.context.fix_settings(values, "Change the preparation")

    @property
    def _page(self) -> DistancesPage | None:
        page = self._result_tabs.pages.get(DISTANCES.name) if self._result_tabs else None
        return page if isinstance(page, DistancesPage) else None

    def study_work(self, study: Study) -> Work:
        if study is not DISTANCES or self._page is None:
            return study.run
        name, options = self._page.options
        # The options are for this view alone. In the recipe they would change the model.
        return lambda project, store, progress: study_distances(
            edits.fix_settings(project, options), store, progress, name
        )

    def study_page(self, project: Project, result: Any) -> ResultPage:
        if isinstance(result, DistanceStudy):
            return self._distances_page(project, result)
        return super().study_page(project, result)

    def _distances_page(self, project: Project, study: DistanceStudy) -> DistancesPage:
        page, slack = DistancesPage(project, study), float(study.distances.settings["slack"])

        def measure_grid(rows: list[int], origin: int) -> None:
            self.context.run(
                "checks",
                lambda progress: transport_grid(study.frames[rows], rows.index(origin), slack, progress),
                lambda curves: page.show_grid(origin, curves) if page is self._page else None,
                key="transport grid",
            )

        page.options_chosen.connect(page.again_wanted)
        page.grid_wanted.connect(measure_grid)
        page.pair_wanted.connect(self._choose_pair)
        page.show_frame(self.document.selection[0] if self.document.selection else "")
        return page

    def _follow_frame(self, specimen_id: str) -> None:
        """Select the frame in view, so that every action acts on it."""
        self._shown_id, selection, scan = specimen_id, self.document.selection, self.view.scan
        # Not while another scan is loading, nor for a frame that has just been removed.
        in_view = scan and selection and selection[0] in scan.ids and specimen_id in self.document.project.by_id
        if in_view and specimen_id != selection[0]:
            others = [each for each in selection if each != specimen_id] if specimen_id in selection else []
            self.context.pick([specimen_id, *others], quietly=True)
        if self._page:
            self._page.show_frame(specimen_id)

    def _choose_pair(self, first: int, second: int) -> None:
        if page := self._page:
            self.context.pick([page.study.distances.ids[each] for each in (first, second)])
            self._examine(page, first, second, reveal=True)

    def _follow_pair(self) -> None:
        page, selection = self._page, self.document.selection
        if page and len(selection) == 2 and all(each in page.study.distances.ids for each in selection):
            self._examine(page, *map(page.study.distances.ids.index, selection), reveal=False)

    def _examine(self, page: DistancesPage, first: int, second: int, *, reveal: bool) -> None:
        project, store = self.document.project, self.document.store
        self.context.run(
            "checks",
            lambda progress: examine_pair(page.study, project, store, first, second),
            lambda pair: page.show_pair(pair, reveal=reveal) if page is self._page else None,
            key="pair",
        )
