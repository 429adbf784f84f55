"""X-rays in the window: the crop, the filters and the crop study."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QTabWidget

from morphosort.app.controllers import exports
from morphosort.app.controllers.decomposing import Decomposing
from morphosort.app.controllers.presenter import Presenter
from morphosort.app.controllers.result_tabs import ResultSource, ResultTabs
from morphosort.app.controllers.trays import Trays
from morphosort.engine.core.arrays import Array, Box
from morphosort.engine.core.problems import Finding, count_of
from morphosort.engine.core.progress import Progress
from morphosort.engine.core.settings import Settings
from morphosort.engine.kinds.images import cropping as images
from morphosort.engine.kinds.images.crop_export import export_crops
from morphosort.engine.kinds.images.crop_study.study import CropStudy, study_crops
from morphosort.engine.kinds.images.crops import crop_box
from morphosort.engine.kinds.images.filters import filtered_views
from morphosort.engine.kinds.images.histograms import HistogramIndex, grey_levels
from morphosort.engine.project import edits
from morphosort.engine.project.types import Project, Specimen
from morphosort.widgets.common import controls as ui
from morphosort.widgets.kinds.images.crop import CropControls
from morphosort.widgets.kinds.images.crop_study import CropStudyPage
from morphosort.widgets.kinds.images.image import FilterView, ImageView

if TYPE_CHECKING:
    from morphosort.app.workspaces.workspace import Workspace

_STUDY = "crop-study"
_SNAP = 0.06
"""A crop drawn this near the usual centre, as a share of its size, is taken to be centred."""


class ImagePresenter(Presenter):
    def __init__(self, context: "Workspace") -> None:
        super().__init__(context)
        self.image, self.filters, self.crop = ImageView(editable=context.teaches), FilterView(), CropControls()
        self.tabs = ui.named(QTabWidget(), "Views of the specimen")
        self.tabs.setDocumentMode(True)
        self.tabs.setTabPosition(QTabWidget.TabPosition.South)
        self.trays = Trays(self)
        for view, title in ((self.image, "Specimen"), (self.filters, "Filters"), (self.trays.view, "Tray")):
            self.tabs.addTab(view, title)
        self.tabs.currentChanged.connect(self.refresh)
        self.viewer.addWidget(self.tabs)
        self._result_tabs: ResultTabs | None = None
        self._shown: tuple[str, tuple[int, int]] = ("", (0, 0))
        """The data key of the image in view, and its centre were the crop not placed by hand."""
        self._grey: tuple[object, Settings] = (None, {})
        if context.teaches:
            self.controls = self.crop
        else:
            self.crop.setParent(self.viewer)
            self.crop.hide()
        self.image.crop_changed.connect(self._take_crop)
        self.image.save_wanted.connect(partial(exports.save_figure, context))
        self.crop.settings_chosen.connect(lambda values: context.fix_settings(values, "Change the crop"))
        self.crop.lock.toggled.connect(self.refresh)
        self.crop.centre_shared.connect(self._share_centre)
        self.crop.centres_reset.connect(lambda: self._place(self.document.selection, None))

    def add_results(self, result_tabs: ResultTabs) -> None:
        self._result_tabs = result_tabs
        self.context.bind(_STUDY, self._study, self.context.without_classes)
        self.context.bind("export-crops", self._choose_crop_folder, self.context.without_specimens)
        result_tabs.add(_STUDY, ResultSource("Crop study", self._study, self._study_page))
        result_tabs.shown_changed.connect(self._show_crop)
        Decomposing(self.context, result_tabs)

    @property
    def _settings(self) -> Settings:
        specimens = self.document.project.specimens
        if self._grey[0] is not specimens:
            place = images.shared_place(specimens) if self.context.teaches else {}
            self._grey = (
                specimens,
                images.propose_grey(specimens) | place | {"aspect": images.own_aspect(specimens[:500])},
            )
        return self._grey[1] | self.context.settings

    def show_specimen(self, specimen: Specimen) -> None:
        store, settings = self.document.store, self._settings
        self.tabs.setTabVisible(2, bool(specimen.tray))
        levels = specimen.levels[0], specimen.levels[2]
        place = tuple(settings.get(each.name) for each in (images.CENTRE, *images.PLACE))
        grey_settings = tuple(settings[each.name] for each in images.GREY)

        def load(progress: Progress) -> tuple[Array, HistogramIndex, tuple[float, float], tuple[int, int]]:
            image, grey = store.get(specimen.data), images.grey_range(specimen, settings)
            usual = images.centre_of(images.with_centre(replace(specimen, centre=None), image, settings))
            return image, HistogramIndex(grey_levels(image, *grey)), grey, usual

        def show(loaded: tuple[Array, HistogramIndex, tuple[float, float], tuple[int, int]]) -> None:
            image, index, grey, usual = loaded
            self._shown = specimen.data, usual
            self.image.show_image(image, levels, index, grey)
            self._show_crop()

        self.load("x-ray", (specimen.data, specimen.bits, grey_settings, place), load, show)
        self._show_crop()
        if self.tabs.currentWidget() is self.trays.view:
            self.trays.refresh(specimen)

    def _show_crop(self) -> None:
        specimen = self.document.current
        if specimen is None or specimen.data != self._shown[0]:
            return
        centre, image = specimen.centre or self._shown[1], self.image.image
        box = images.box_of(replace(specimen, centre=centre), self._settings)
        self.image.show_crop(box)
        self.crop.show_crop(self.context.settings, specimen, box)
        self.image.locked_aspect = self.crop.locked_aspect
        page = self._result_tabs.pages.get(_STUDY) if self._result_tabs and self._result_tabs.is_shown(_STUDY) else None
        nest = [page.study.crops[each] for each in page.nest] if isinstance(page, CropStudyPage) else []
        self.image.show_nest([crop_box(specimen.shape, centre, *crop) for crop in nest])

        def filtered(progress: Progress) -> dict[str, Array]:
            if image is None or not box.fits(image.shape) or min(box.height, box.width) < 3:
                return {}
            return filtered_views(box.cut(image))

        if self.tabs.currentWidget() is self.filters:
            self.load("filters", (specimen.data, box), filtered, self.filters.show_views)

    def _take_crop(self, box: Box, finished: bool) -> None:
        self.crop.show_size(box)
        specimen, project = self.document.current, self.document.project
        if not finished or specimen is None or specimen.data != self._shown[0]:
            return
        usual, before = self._shown[1], images.box_of(specimen, self._settings)
        resized = (box.height, box.width) != (before.height, before.width) or not self.context.settings.get("width")
        near = all(abs(a - b) <= _SNAP * side * resized for a, b, side in zip(box.centre, usual, box[2:], strict=True))
        centred = near and crop_box(specimen.shape, usual, box.width, box.height / box.width).fits(specimen.shape)
        if resized:
            project = edits.fix_settings(
                project, {"width": box.width, "aspect": self.crop.locked_aspect or box.height / box.width}
            )
        self.document.edit(
            "Change the crop", edits.change(project, [specimen.id], centre=None if centred else box.centre)
        )
        self._show_crop()

    def _share_centre(self) -> None:
        """The place goes into the recipe, so that later imports and every lot get it too."""
        project, current = self.document.project, self.document.current
        if current and current.centre:
            place = dict(zip((each.name for each in images.PLACE), current.centre, strict=True))
            self.document.edit(
                "Place the crops", edits.fix_settings(edits.change(project, project.by_id, centre=None), place)
            )

    def _place(self, ids: Sequence[str], centre: tuple[int, int] | None) -> None:
        self.document.edit("Place the crops", edits.change(self.document.project, ids, centre=centre))

    def show_imported(self) -> None:
        if self.document.current and self.document.current.tray:
            self.tabs.setCurrentWidget(self.trays.view)

    def _study(self) -> None:
        if self._result_tabs:
            self._result_tabs.run(_STUDY, "Studying crops", study_crops)

    def _study_page(self, project: Project, study: CropStudy) -> CropStudyPage:
        page = CropStudyPage(project, study)
        page.crop_chosen.connect(
            lambda width, aspect: self.context.fix_settings(
                {"width": width, "aspect": aspect or None}, "Change the crop"
            )
        )
        return page

    def _choose_crop_folder(self) -> None:
        window, project, store = self.context.window, self.document.project, self.document.store

        def start(folder: Path) -> None:
            def done(outcome: tuple[int, tuple[Finding, ...]]) -> None:
                window.notices.post("saved", f"Saved {count_of(outcome[0], 'crop')} in {folder}")
                window.notices.post_problems("crops", project.problems(outcome[1]), "Some were left out.")

            window.start_export("Saving crops", partial(export_crops, project, store, folder), done)

        window.dialogs.folder("Save the crops in", start)
