"""The presenter of 2D landmarks: showing, digitising and exporting them."""

from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property

import numpy as np
from PySide6.QtGui import QPixmap

from morphosort.app.controllers import exports
from morphosort.app.controllers.context import Context
from morphosort.app.controllers.presenter import Presenter, UnfinishedWork
from morphosort.app.controllers.result_tabs import ResultTabs
from morphosort.app.document.results import MODEL
from morphosort.app.kinds.placing import PlacingController
from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Problem
from morphosort.engine.core.progress import Progress
from morphosort.engine.features.sample import Describer
from morphosort.engine.kinds.landmarks.checks.fixes import complete_shapes, estimate_missing
from morphosort.engine.kinds.landmarks.files import export_landmarks
from morphosort.engine.kinds.landmarks.geometry import shapes
from morphosort.engine.kinds.landmarks.geometry.curves import curves_of
from morphosort.engine.kinds.landmarks.geometry.links import guess_links
from morphosort.engine.kinds.landmarks.pictures import pictured
from morphosort.engine.kinds.landmarks.placing.curves import outline_on_photo, snapped, with_curves, with_drawn_curve
from morphosort.engine.kinds.landmarks.placing.digitising import corrected, with_template
from morphosort.engine.learning.model import Model
from morphosort.engine.project import edits
from morphosort.engine.project.assets import PHOTO
from morphosort.engine.project.formats.outputs import Output
from morphosort.engine.project.photos import get_photo
from morphosort.engine.project.specimens import commonest_shape
from morphosort.engine.project.types import Links, Specimen, Template
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.class_styles import THUMBNAIL, thumbnail
from morphosort.widgets.kinds.landmarks.view import LandmarkView
from morphosort.widgets.plots.pane import pane_over
from morphosort.widgets.results.page import ResultPage
from morphosort.widgets.specimens.template import TemplateDialog

_FEWEST_FOR_A_GUIDE = 3


class LandmarkPresenter(Presenter):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.view = LandmarkView(may_outline=context.teaches)
        self.viewer.addWidget(self.view)
        pane_over(self.view.view).use(self.scaling.ruler)
        self.view.below.addLayout(ui.row(*self.view.curve_tools, ui.STRETCH, self.scaling.ruler))
        self.placing = PlacingController(context, self.view)
        self.view.points_changed.connect(self._move)
        self.view.links_changed.connect(
            lambda links: self._use_template("Draw the outline", replace(self.document.project.template, links=links))
        )
        self.view.next_wanted.connect(self._next)
        self.view.curve_drawn.connect(self._add_curve)
        self.view.curve_removal_wanted.connect(self._remove_curve)
        self.view.outline.toggled.connect(self.refresh)
        self._shown = ""
        self._mean: Array | None = None
        self._guessed: Links = ()
        self._taught: Array | None = None
        context.bind("export-landmarks", self._export, context.needs_specimens)

    def begin(self) -> None:
        self.view.take_keys_from(self.context.browser)
        self.placing.refresh()

    def add_results(self, result_tabs: ResultTabs) -> None:
        self.context.bind("template", self._edit_template, self.context.needs_specimens)

    @property
    def _links(self) -> Links:
        return self.document.project.template.links or self._guessed

    @property
    def look(self) -> Hashable:
        return self._links, self._mean is None

    def first_specimen(self) -> Specimen | None:
        """Return the specimen at which digitising stopped."""
        photos = [each for each in self.document.project.included if each.key_of(PHOTO) and not each.points.closed]
        begun = (each for each in photos if each.points.missing > each.shape[0] / 2)
        return (self.placing.first() if self.context.teaches else None) or next(begun, super().first_specimen())

    def unfinished_work(self) -> UnfinishedWork | None:
        return self.placing.unfinished_work()

    @cached_property
    def tile(self) -> Describer:
        store = self.document.store
        return Describer(lambda points, specimen, _: pictured(points, specimen, store, 2 * THUMBNAIL))

    def thumbnail(self, preview: Array) -> QPixmap:
        if preview.dtype == np.uint8:
            return thumbnail(preview)
        if self._mean is not None and len(preview) == len(self._mean) and np.ptp(preview, axis=0).max() > 0:
            preview = shapes.as_points(shapes.align(shapes.preshapes(preview), self._mean))
        return thumbnail(preview, self._links)

    def show_specimen(self, specimen: Specimen) -> None:
        project, store, taught = self.document.project, self.document.store, self._taught

        def load(progress: Progress) -> tuple[Array, Array | None]:
            photo = specimen.key_of(PHOTO)
            points = np.zeros((0, 2)) if specimen.points.closed else store.get(specimen.data)
            return points, get_photo(photo, store) if photo in store else None

        def show(loaded: tuple[Array, Array | None]) -> None:
            self._shown = specimen.id
            self.view.show_specimen(*loaded)
            self.refresh()

        def guide(progress: Progress) -> tuple[Array | None, Array | None]:
            """Return the points with the missing ones estimated, if enough are placed, and the mean shape."""
            count, points = len(store.get(specimen.data)), store.get(specimen.data)
            reference = complete_shapes(project, store, count) if taught is None else taught
            if not len(reference) or reference.shape[1] != count:
                return None, None
            placed = np.unique(points[~np.isnan(points[:, 0])], axis=0)
            enough = specimen.points.missing and len(placed) >= _FEWEST_FOR_A_GUIDE
            return estimate_missing(points, reference) if enough else None, shapes.extrinsic_mean(reference)

        self.load("photo", (specimen.id, specimen.key_of(PHOTO)), load, show)
        if self._shown != specimen.id:
            return
        own = [each for each in self.context.findings if each.ids == (specimen.id,) and each.code != Code.UNCONFIRMED]
        self.view.show_faults(" ".join(each.message for each in own), [point for each in own for point in each.points])
        if specimen.points.closed:
            return
        self.view.show_points(store.get(specimen.data))
        self.view.show_unconfirmed(specimen.points.unconfirmed, specimen.points.weakest)
        self.view.show_outline(
            project.template.links
            or (() if specimen.key_of(PHOTO) or self.view.outline.isChecked() else self._guessed),
            project.template.points,
        )
        if specimen.points.missing or self._mean is None or len(self._mean) != specimen.shape[0]:
            state = specimen.id, specimen.data
            self.load("expected landmarks", state, guide, lambda found: self._show_guide(specimen, *found))

    def _show_guide(self, specimen: Specimen, expected: Array | None, mean: Array | None) -> None:
        if self.document.current is specimen:
            self.view.show_expected(expected)
        if mean is not None and (self._mean is None or len(mean) != len(self._mean)):
            self._mean, self._guessed = mean, guess_links(mean)
            self.context.look_changed.emit()

    def _move(self, text: str, points: Array) -> None:
        specimen = self.document.current
        if specimen and specimen.id == self._shown:
            edited = [corrected(specimen, points, self.document.store)]
            self.document.edit(text, edits.substitute(self.document.project, edited))
            self.placing.learn_from(edited)

    def _add_curve(self, curve: Array, snap: bool) -> None:
        specimen, store = self.document.current, self.document.store
        if specimen is None or specimen.id != self._shown:
            return

        def work(progress: Progress) -> Array | None:
            key = specimen.key_of(PHOTO)
            if not snap:
                return curve
            outline = store.cache.get(("outline on photo", key), lambda: outline_on_photo(get_photo(key, store)))
            return snapped(curve, outline)

        def done(stretch: Array | None) -> None:
            if now := self.document.project.by_id.get(specimen.id):
                edited = with_drawn_curve(now, curve if stretch is None else stretch, store)
                self.document.edit("Draw a curve", edits.substitute(self.document.project, [edited]))
            if stretch is None:
                self.context.window.statusBar().showMessage(
                    "The curve is not near the outline, so it stays as drawn.", 8000
                )

        self.context.run("view", work, done)

    def _remove_curve(self) -> None:
        specimen, store = self.document.current, self.document.store
        if specimen and (curves := curves_of(specimen, store)):
            edited = with_curves(specimen, curves[:-1], "person", store)
            self.document.edit("Remove a curve", edits.substitute(self.document.project, [edited]))

    def _next(self) -> None:
        current = self.document.current
        if current and (following := self.placing.following(current) or self.context.browser.following(current.id)):
            self.context.pick([following], quietly=True)

    def _use_template(self, text: str, template: Template) -> None:
        self.document.edit(text, replace(self.document.project, template=template))

    def _edit_template(self) -> None:
        project = self.document.project
        may_grow = any(each.key_of(PHOTO) for each in project.included)
        dialog = TemplateDialog(
            self.context.window, project.template, commonest_shape(project.included)[0], may_grow=may_grow
        )
        dialog.accepted.connect(
            lambda: self.document.edit(
                "Change the template", with_template(self.document.project, dialog.template, self.document.store)
            )
        )
        dialog.open()

    def show_fixed(self) -> None:
        self.view.fit()

    def add_lot_tabs(self, page: ResultPage) -> None:
        model: Model = self.document.results[MODEL].value
        self._taught = model.references.similarity["references"]

    def _export(self) -> None:
        project, store = self.document.project, self.document.store
        notices = self.context.window.notices

        def tell(problems: list[Problem]) -> None:
            notices.withdraw("not-exported")
            notices.post_problems("not-exported", problems)

        exports.export(
            self.context,
            "Export the landmarks",
            self.document.name,
            ("TPS (*.tps)", "CSV (*.csv)"),
            lambda path: export_landmarks(project, store, path),
            tell,
            output=Output.LANDMARKS,
        )
