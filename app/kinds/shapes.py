"""The presenter of landmarks: adds 3D, curves, studies and a lot's residuals to `LandmarkPresenter`."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QWidget

from morphosort.app.controllers.context import Context
from morphosort.app.controllers.presenter import UnfinishedWork
from morphosort.app.controllers.result_tabs import ResultTabs, Work
from morphosort.app.controllers.trays import TrayController
from morphosort.app.document.results import MODEL
from morphosort.app.kinds.curves import CurveController
from morphosort.app.kinds.landmarks import LandmarkPresenter
from morphosort.app.kinds.landmarks_3d import Landmarks3D
from morphosort.app.kinds.shape_studies import ShapeStudies
from morphosort.app.shell.steps import StepId
from morphosort.engine.core.arrays import Array
from morphosort.engine.core.progress import SILENT
from morphosort.engine.features.sample import Sample
from morphosort.engine.kinds.landmarks.geometry import shapes
from morphosort.engine.kinds.landmarks.geometry.curves import Scheme, curves_of
from morphosort.engine.kinds.landmarks.geometry.fourier import match_starts
from morphosort.engine.kinds.landmarks.geometry.links import guess_links
from morphosort.engine.kinds.landmarks.statistics.space import class_means
from morphosort.engine.learning.model import Model
from morphosort.engine.project.types import Project, Specimen, Tray
from morphosort.engine.registry.parts import Study
from morphosort.engine.workflows.tracing import takes_outlines
from morphosort.engine.workflows.trays import tray_named
from morphosort.widgets.common import controls as ui
from morphosort.widgets.kinds.landmarks.curves import CurveMarks
from morphosort.widgets.kinds.landmarks.drawing import Drawing
from morphosort.widgets.kinds.landmarks.residuals import residual_figure
from morphosort.widgets.kinds.landmarks.studies.page import ShapePage
from morphosort.widgets.results.page import ResultPage
from morphosort.widgets.trays.tools import OutlineTools
from morphosort.widgets.trays.view import TrayView


class ShapePresenter(LandmarkPresenter):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.three_d = Landmarks3D(self)
        self._scores: Array | None = None
        self._study_pages: dict[str, ResultPage] = {}
        self._outline = self.document.project.template.links
        self.studies = ShapeStudies(context)
        self.curves, self.curve_marks = CurveController(self), CurveMarks(self.view)
        self.controls = ui.container(ui.column(self.curves.controls, self.curves.outline_controls))
        self.tray, self.trays = TrayView(), None
        self.tray.setParent(self.viewer)
        self.tray.hide()
        if self.document.project.trays or (context.lot_model and self.has_outlines):
            self.trays = TrayController(self, self.tray, OutlineTools(self, 2))
            self.tray.pane.use(self.trays.tools, self.scaling.ruler)
        if not context.teaches:
            self.controls.setParent(self.viewer)
            self.controls.hide()

    @property
    def has_outlines(self) -> bool:  # type: ignore[override]
        model, specimens = self.context.lot_model, self.document.project.specimens
        return takes_outlines(model) if model else any(each.points.closed for each in specimens[:1])

    @property
    def find_advice(self) -> str:
        return "" if self.has_outlines else "Drag a landmark to correct it."

    def end(self) -> None:
        super().end()
        self.three_d.end()

    @property
    def look(self) -> Hashable:
        return super().look, self.three_d.guessed, self.three_d.mean is None

    def thumbnail(self, preview: Array) -> QPixmap:
        return self.three_d.thumbnail(preview) if preview.shape[1:] == (3,) else super().thumbnail(preview)

    def show_specimen(self, specimen: Specimen) -> None:
        is_3d, tray = specimen.shape[1] == 3, self._tray_in_view
        view = self.tray if tray else self.three_d.view if is_3d else self.view
        if self.viewer.widget(1) is not view:
            if other := self.viewer.widget(1):
                self.viewer.removeWidget(other)
            self.viewer.insertWidget(1, view)
            self.viewer.setCurrentIndex(1)
        if self.trays:
            self.trays.controls.setVisible(tray is not None)
            self.trays.follow(shows_tray=tray is not None)
        if self.trays and tray:
            self.trays.show_picture(tray, self.tray)
            return
        curves, semilandmarks = curves_of(specimen, self.document.store), self.curves.semilandmarks(specimen)
        if specimen.points.closed:
            outline = self.document.store.get(specimen.data)
            curves = [np.vstack([outline, outline[:1]])]
        if is_3d:
            self.three_d.show_specimen(specimen, curves, semilandmarks)
        else:
            self.curve_marks.show(curves, semilandmarks)
            super().show_specimen(specimen)

    @property
    def _tray_in_view(self) -> Tray | None:
        """At the Find step, the tray on which the selected outline was found."""
        current, is_finding = self.document.current, self.context.window.steps.current is StepId.FIND
        return tray_named(self.document.project, current.tray) if current and is_finding else None

    @property
    def shows_many(self) -> bool:
        return self._tray_in_view is not None

    def unfinished_work(self) -> UnfinishedWork | None:
        return self.trays.unfinished_work() if self.trays else super().unfinished_work()

    def show_doubtful(self) -> None:
        if self.trays:
            self.trays.show_doubtful()

    def add_results(self, result_tabs: ResultTabs) -> None:
        super().add_results(result_tabs)
        self._study_pages = result_tabs.pages

    def settled(self) -> None:
        super().settled()
        project = self.document.project
        if self.context.teaches:
            self.curves.follow_project()
        if project.template.links != self._outline:
            self._outline = project.template.links
            for page in self._study_pages.values():
                if isinstance(page, ShapePage):
                    page.redraw()

    def study_work(self, study: Study) -> Work:
        return self.studies.work(study)

    def study_page(self, project: Project, result: Any) -> ResultPage:
        return self.studies.page(project, result) or super().study_page(project, result)

    def add_lot_tabs(self, page: ResultPage) -> None:
        super().add_lot_tabs(page)
        self.curves.follow_model()
        model: Model = self.document.results[MODEL].value
        taught = model.references.similarity["references"]
        means = class_means(taught, model.references.labels, int(model.references.labels.max()) + 1)
        if Scheme.of(model.settings).curves:
            self._taught = shapes.first_points(taught, Scheme.of(model.settings).landmarks)
        self.three_d.taught, mean = self._taught, shapes.extrinsic_mean(means)
        drawing = Drawing(
            model.template.links + Scheme.of(model.settings).links or guess_links(mean),
            landmarks=not Scheme.of(model.settings).harmonics,
        )

        def draw() -> QWidget:
            specimen, scores, store = self.document.current, self._scores, self.document.store
            if specimen and scores is not None and not specimen.main.flat and specimen.data in store:
                admitted, _ = self.context.kind.learning.admit(Sample((specimen,), store), model.settings, SILENT)
                for each in admitted.specimens:
                    shape = shapes.preshapes(store.get(each.data))
                    if pose := Scheme.of(model.settings).pose:
                        shape = match_starts(shape[None], model.references.similarity["start_from"], pose)[0]
                    shape = shapes.align(shape, mean)
                    return residual_figure(page, model, means, drawing, shape, scores)
            return ui.hint("Select a sorted specimen to see it over the nearest class means.")

        self._redraw_residuals = partial(page.forget, page.add_tab("This specimen", draw))

    def show_scores(self, scores: Array | None) -> None:
        self._scores = scores
        self._redraw_residuals()
