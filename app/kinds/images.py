"""Pictures in the window: the crop, the filters and the crop study."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QStackedWidget

from morphosort.app.controllers import exports
from morphosort.app.controllers.context import Context
from morphosort.app.controllers.decomposing import DecompositionController
from morphosort.app.controllers.presenter import Presenter, UnfinishedWork
from morphosort.app.controllers.result_tabs import ResultTabs
from morphosort.app.controllers.trays import TrayController
from morphosort.app.shell import network
from morphosort.app.shell.commands import Command, Menu
from morphosort.app.shell.steps import StepId
from morphosort.engine.core.arrays import Array, Box
from morphosort.engine.core.problems import Finding, count_of
from morphosort.engine.core.progress import Progress
from morphosort.engine.core.settings import Settings
from morphosort.engine.features.sample import Describer, Sample
from morphosort.engine.kinds.images import cropping
from morphosort.engine.kinds.images.appearance import contrast, preview
from morphosort.engine.kinds.images.appearance import view as seeing
from morphosort.engine.kinds.images.crop_export import export_crops
from morphosort.engine.kinds.images.crop_study.result import CropStudy
from morphosort.engine.kinds.images.crop_study.study import CROP_STUDY, with_crop
from morphosort.engine.kinds.images.crops import crop_box
from morphosort.engine.kinds.images.filters import filtered_views
from morphosort.engine.kinds.images.histograms import HistogramIndex, grey_levels
from morphosort.engine.networks.weights import DINOV2
from morphosort.engine.project import edits
from morphosort.engine.project.assets import COLOUR, MASK
from morphosort.engine.project.types import Project, Specimen
from morphosort.engine.segment.outlines.planar import planar_sizes
from morphosort.engine.workflows.measuring.outlines import outline_of
from morphosort.engine.workflows.tracing import outline_project
from morphosort.engine.workflows.trays import tray_named
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.view_switch import ViewSwitch
from morphosort.widgets.kinds.images.crop import CropControls
from morphosort.widgets.kinds.images.crop_study import CropStudyPage
from morphosort.widgets.kinds.images.image import FilterView, ImageView
from morphosort.widgets.measuring.outline import OutlineOverlay
from morphosort.widgets.plots.pane import pane_over
from morphosort.widgets.results.page import ResultPage
from morphosort.widgets.trays.tools import OutlineTools
from morphosort.widgets.trays.view import TrayView

_SNAP = 0.06
"""A crop drawn this near the usual centre, as a share of its size, is taken to be centred."""

_OUTLINES = Command(
    "outline-shapes",
    "Shapes of the outlines",
    "Open the specimens' outlines as a new project, for elliptic Fourier analysis and the other studies of shape",
    button="Shapes of the outlines",
)


class View(Enum):
    SPECIMEN = auto()
    TRAY = auto()
    CROP = auto()
    FILTERS = auto()


_VIEWS = {
    View.SPECIMEN: ("Specimen", "image-outline", "The specimen by itself"),
    View.TRAY: ("Tray", "view-grid-outline", "The picture that it was found on"),
    View.CROP: ("Crop", "crop", "The crop rectangle, and its histogram"),
    View.FILTERS: ("Filters", "image-filter-black-white", "The crop through each filter"),
}


class ImagePresenter(Presenter):
    further_studies = (_OUTLINES.name,)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.image, self.filters, self.crop = ImageView(editable=context.teaches), FilterView(), CropControls()
        self.tray, self.tools, self.outline = TrayView(), OutlineTools(self, 2), OutlineOverlay(self)
        self.trays = TrayController(self, self.tray, self.tools)
        self.tray.pane.use(self.tools, self.scaling.ruler)
        pane_over(self.image.view).use(self.outline, self.tools, self.scaling.ruler)
        fit = ui.tool("Fit", "Show the whole picture", lambda: (self.tray if self.shows_many else self.image).fit())
        self.switch = ViewSwitch(_VIEWS, self.image.readout, fit, self.scaling.ruler)
        self._outlined = ""
        self._pages = QStackedWidget()
        for page in (self.image, self.filters, self.tray):
            self._pages.addWidget(page)
        self.switch.changed.connect(self._follow_view)
        self.viewer.addWidget(ui.container(ui.column(self._pages, self.switch, grow=self._pages)))
        self._result_tabs: ResultTabs | None = None
        self._shown: tuple[str, tuple[int, int]] = ("", (0, 0))
        """The data key of the image in view, and its centre were the crop not placed by hand."""
        # Three caches, each with what it was computed from and then its value.
        self._assets: tuple[object, list[Any]] = (None, [])
        self._gain: tuple[object, float] = (None, 1)
        self._proposed: tuple[object, Settings, Settings] = (None, {}, {})
        if context.teaches:
            self.controls = self.crop
        else:
            self.crop.setParent(self.viewer)
            self.crop.hide()
        self.image.crop_changed.connect(self._take_crop)
        self.image.save_wanted.connect(partial(exports.save_figure, context))
        self.crop.settings_chosen.connect(lambda values: context.fix_settings(values, "Change the crop"))
        self.crop.pose_chosen.connect(self._choose_pose)
        self.crop.network_wanted.connect(partial(context.window.commands.run, network.COMMAND))
        if not DINOV2.installed():
            context.jobs.changed.connect(self._show_network)
        self.crop.lock.toggled.connect(self.refresh)
        self.crop.centre_shared.connect(self._share_centre)
        self.crop.centres_reset.connect(lambda: self._place(self.document.selection, None))

    def add_results(self, result_tabs: ResultTabs) -> None:
        self._result_tabs = result_tabs
        self.context.offer(_OUTLINES, self._open_outlines, self.context.needs_two_specimens, Menu.ANALYSIS)
        self.context.bind("export-crops", self._choose_crop_folder, self.context.needs_specimens)
        result_tabs.shown_changed.connect(self._show_crop)
        DecompositionController(self.context, result_tabs)

    @property
    def settings(self) -> Settings:
        """The settings to draw with: in a lot its model's, and in a project those that validation would find."""
        project, fixed = self.document.project, self.context.settings
        if self.context.lot_model or not project.specimens:
            return seeing.VIEW.own({}) | fixed
        specimens = project.included or project.specimens
        if self._assets[0] is not specimens:
            self._assets = specimens, [each.assets for each in specimens]  # A new label changes none.
        assets = self._assets[1]
        if self._proposed[:2] != (assets, fixed):
            grey = cropping.propose_grey(specimens) | fixed
            crop = cropping.shared_place(specimens) | {"aspect": cropping.own_aspect(specimens[:500])}
            self._proposed = assets, fixed, crop | seeing.propose_without_pixels(specimens, grey) | grey
        return self._proposed[2]

    @property
    def look(self) -> float:
        """The gain with which grey pictures are shown. A lot has its model's, so that a dark lot looks dark."""
        settings, model = self.settings, self.context.lot_model
        if self._gain[0] is not (basis := model or self._proposed):
            if model:
                tops = [each.max() / 255 for each in model.references.previews[:200]]
            else:
                some = self.document.project.included[:200]
                tops = [np.interp(s.pixels.levels[2], contrast.seen_range(s, settings), (0, 1)) for s in some]
            self._gain = basis, 1 if settings.get(contrast.IN_COLOUR.name) == "yes" else contrast.display_gain(tops)
        return self._gain[1]

    def thumbnail(self, preview: Array) -> QPixmap:
        return super().thumbnail(np.minimum(preview * float(self.look), 255).astype(np.uint8))

    @property
    def close_up(self) -> Describer:
        return preview.CLOSE_UP

    def _follow_view(self) -> None:
        view = self.switch.current
        self._pages.setCurrentWidget({View.TRAY: self.tray, View.FILTERS: self.filters}.get(view, self.image))
        self.image.show_crop_tools(shown=view is View.CROP)
        self.refresh()
        self.view_changed.emit()
        self.context.window.commands.refresh()

    def _choose_pose(self, pose: str) -> None:
        self.context.fix_settings({seeing.POSE.name: pose}, "Change how specimens lie")

    def refresh(self) -> None:
        super().refresh()
        self.crop.any_angle.setChecked(self.settings.get(seeing.POSE.name) == "any")
        self._show_network()

    def _show_network(self) -> None:
        self.crop.no_network.setVisible(not DINOV2.installed())

    def show_specimen(self, specimen: Specimen) -> None:
        store, settings, gain = self.document.store, self.settings, self.look
        self.switch.offer(View.TRAY, available=bool(specimen.tray))
        place = tuple(settings.get(each.name) for each in (cropping.CENTRE, *cropping.PLACE))
        grey_settings = tuple(settings.get(each.name) for each in contrast.SETTINGS)

        def load(progress: Progress) -> Callable[[], None]:
            image, grey = store.get(specimen.data), cropping.grey_range(specimen, settings)
            usual = cropping.centre_of(cropping.with_centre(specimen.with_main(centre=None), image, settings))
            colour = store.get(key) if (key := specimen.key_of(COLOUR)) in store else None
            black, white = contrast.seen_range(specimen, settings)
            levels = (black, black + (white - black) / gain) if colour is None else grey
            index = HistogramIndex(grey_levels(image, *grey))

            def show() -> None:
                self._shown = specimen.data, usual
                self.image.show_image(image, colour, levels, index, grey)
                self._show_crop()

            return show

        state = specimen.data, specimen.key_of(COLOUR), specimen.pixels.bits, grey_settings, place, gain
        self.load("picture", state, load, lambda show: show())
        self._show_crop()
        self.trays.follow(shows_tray=self.shows_many)
        self._show_outline(specimen)
        if self.shows_many and (tray := tray_named(self.document.project, specimen.tray)):
            self.trays.show_picture(tray, self.tray)

    def _show_outline(self, specimen: Specimen) -> None:
        """Draw the outline, with the length and width where sizes are the subject."""
        project, store, fixed = self.document.project, self.document.store, self.context.fixed_settings
        is_subject = self.context.window.steps.current in (StepId.IMPORT, StepId.FIND, StepId.MEASURE)

        def work(progress: Progress) -> tuple[Array | None, list[Array]]:
            # Finding a lone specimen takes the network a second, which is too long to spend on each one in review.
            mask = outline_of(project, store, specimen, fixed) if is_subject or specimen.key_of(MASK) else None
            sizes = planar_sizes(mask, specimen.spacing) if is_subject and mask is not None and mask.any() else None
            return mask, [sizes.centre_line, sizes.width_ends] if sizes else []

        def show(found: tuple[Array | None, list[Array]]) -> None:
            self._outlined = specimen.data
            self.outline.show_mask(*found)

        if specimen.data != self._outlined:
            self.outline.show_mask(None)
        if not self.shows_many:
            state = is_subject, *specimen.assets.values(), *fixed.items()
            self.load("outline", state, work, show, "view" if specimen.key_of(MASK) else "checks")

    @property
    def find_advice(self) -> str:
        if self.document.current and not self.document.current.tray:
            return "This picture is taken as one specimen. If it holds many, split it."
        return "No outline is in doubt."

    def unfinished_work(self) -> UnfinishedWork | None:
        return self.trays.unfinished_work()

    def show_doubtful(self) -> None:
        self.trays.show_doubtful()

    def _show_crop(self) -> None:
        specimen = self.document.current
        self.image.set_outdated(outdated := specimen is None or specimen.data != self._shown[0])
        if specimen is None or outdated:
            return
        centre, image = specimen.main.centre or self._shown[1], self.image.image
        box = cropping.box_of(specimen.with_main(centre=centre), self.settings)
        self.image.show_crop(box, counts=bool(self.context.settings.get("width")) and self.context.teaches)
        self.crop.show_crop(self.context.settings, specimen, box)
        self.image.locked_aspect = self.crop.locked_aspect
        self._show_turned(specimen)
        tabs = self._result_tabs
        page = tabs.pages.get(CROP_STUDY.name) if tabs and tabs.is_shown(CROP_STUDY.name) else None
        place = page.study.place if isinstance(page, CropStudyPage) else None
        studied = [page.study.crops[each] for each in page.same_aspect] if isinstance(page, CropStudyPage) else []
        self.image.show_nest([crop_box(specimen.shape, place or centre, *crop) for crop in studied])

        def filtered(progress: Progress) -> dict[str, Array]:
            if image is None or not box.fits(image.shape) or min(box.height, box.width) < 3:
                return {}
            return filtered_views(box.cut(image))

        if self.switch.current is View.FILTERS:
            self.load("filters", (specimen.data, box), filtered, self.filters.show_views)

    def _show_turned(self, specimen: Specimen) -> None:
        """Draw the rotated box that the model sees, if specimens lie at any angle."""
        sample, settings = Sample((specimen,), self.document.store), seeing.VIEW.own({}) | self.settings

        def corners(progress: Progress) -> Array | None:
            if (
                settings[seeing.POSE.name] != "any"
                or not (outline := sample.described(seeing.FOUND, settings)[0]).any()
            ):
                return None
            return seeing.view_box(cropping.placed(sample, settings).specimens[0], settings, outline).corners()

        self.load("frame", (specimen.data, specimen.main.centre, *settings.items()), corners, self.image.show_turned)

    def _take_crop(self, box: Box, finished: bool) -> None:
        """Follow a drag of the crop. At its end, the size goes in the recipe and the centre in the specimen."""
        self.crop.show_size(box)
        specimen, project = self.document.current, self.document.project
        if not finished or specimen is None or specimen.data != self._shown[0]:
            return
        usual, before = self._shown[1], cropping.box_of(specimen, self.settings)
        resized = (box.height, box.width) != (before.height, before.width) or not self.context.settings.get("width")
        near = all(abs(a - b) <= _SNAP * side * resized for a, b, side in zip(box.centre, usual, box[2:], strict=True))
        centred = near and crop_box(specimen.shape, usual, box.width, box.height / box.width).fits(specimen.shape)
        if resized:
            project = edits.fix_settings(
                project, {"width": box.width, "aspect": self.crop.locked_aspect or box.height / box.width}
            )
        self.document.edit(
            "Change the crop", edits.change_main(project, [specimen.id], centre=None if centred else box.centre)
        )
        self._show_crop()

    def _share_centre(self) -> None:
        """Put the current crop's centre in the recipe, so that all specimens, later imports and lots get it."""
        project, current = self.document.project, self.document.current
        if current and current.main.centre:
            place = dict(zip((each.name for each in cropping.PLACE), current.main.centre, strict=True))
            self.document.edit(
                "Place the crops", edits.fix_settings(edits.change_main(project, project.by_id, centre=None), place)
            )

    def _place(self, ids: Sequence[str], centre: tuple[int, int] | None) -> None:
        self.document.edit("Place the crops", edits.change_main(self.document.project, ids, centre=centre))

    def show_imported(self) -> None:
        if self.document.current and self.document.current.tray:
            self.switch.show_view(View.TRAY)

    @property
    def shows_many(self) -> bool:
        return self.switch.current is View.TRAY

    def show_one(self) -> None:
        self.switch.show_view(View.SPECIMEN)

    def study_page(self, project: Project, result: Any) -> ResultPage:
        if not isinstance(result, CropStudy):
            return super().study_page(project, result)
        page = CropStudyPage(project, result)
        page.crop_chosen.connect(
            lambda crop: self.document.edit("Change the crop", with_crop(self.document.project, result, crop))
        )
        page.automatic_chosen.connect(lambda: self.context.fix_settings({"width": None}, "Change the crop"))
        return page

    def _choose_crop_folder(self) -> None:
        window, project, store = self.context.window, self.document.project, self.document.store

        def start(folder: Path) -> None:
            def done(outcome: tuple[int, tuple[Finding, ...]]) -> None:
                window.notices.post("saved", f"Saved {count_of(outcome[0], 'crop')} in {folder}")
                window.notices.post_problems("crops", project.problems(outcome[1]), "Some were left out.")

            window.start_export("Saving crops", partial(export_crops, project, store, folder), done)

        window.dialogs.folder("Save the crops in", start)

    def _open_outlines(self) -> None:
        make = partial(outline_project, self.document.project, self.document.store)
        self.context.window.project_wanted.emit(f"{self.document.name} outlines", make)
