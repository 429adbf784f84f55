"""Showing 3D landmarks, each laid over the mean shape so that all lie alike."""

from dataclasses import replace
from typing import cast

from PySide6.QtCore import QObject
from PySide6.QtGui import QPixmap

from morphosort.app.controllers.presenter import Presenter
from morphosort.app.kinds.embedding import embed_napari
from morphosort.engine.core.arrays import Array
from morphosort.engine.core.progress import Progress
from morphosort.engine.kinds.landmarks.checks.fixes import complete_shapes
from morphosort.engine.kinds.landmarks.geometry import shapes
from morphosort.engine.kinds.landmarks.geometry.links import guess_links
from morphosort.engine.project.types import Links, Specimen
from morphosort.widgets.common.class_styles import thumbnail
from morphosort.widgets.kinds.landmarks.three_d.scene import Scene
from morphosort.widgets.kinds.landmarks.three_d.view import LandmarkView3D

_CANVAS = "morphosort.widgets.kinds.landmarks.three_d.napari_canvas"
_ENOUGH_FOR_A_MEAN = 30
"""The mean shape is computed again as specimens are added, until there are so many."""


class Landmarks3D(QObject):
    def __init__(self, presenter: Presenter) -> None:
        super().__init__(presenter)
        self._presenter, self._context, self._document = presenter, presenter.context, presenter.document
        self.mean: Array | None = None
        self.taught: Array | None = None
        """In a lot, the model's shapes, whose mean it goes by."""
        self.guessed: Links = ()
        self._view: LandmarkView3D | None = None

    @property
    def view(self) -> LandmarkView3D:
        """The window's one 3D viewer, made when first needed since most projects are planar."""
        if self._view is None:
            window = self._context.window
            if LandmarkView3D not in window.kept:
                window.kept[LandmarkView3D] = made = LandmarkView3D()
                window.shutting_down.connect(made.shut_down)
            view = self._view = cast(LandmarkView3D, window.kept[LandmarkView3D])
            view.begin(may_outline=self._context.teaches)
            view.links_changed.connect(self._use_links)
            if not view.is_final:
                embed_napari(self._context, _CANVAS, view.use_canvas, view.keep_canvas)
        return self._view

    def end(self) -> None:
        if self._view:
            self._view.links_changed.disconnect(self._use_links)
            self._presenter.viewer.removeWidget(self._view)
            self._view.setParent(self._context.window)

    def thumbnail(self, preview: Array) -> QPixmap:
        links = self._document.project.template.links or self.guessed
        return thumbnail(shapes.superimpose(preview, self.mean)[:, :2], links)

    def show_specimen(self, specimen: Specimen, curves: list[Array], semilandmarks: Array) -> None:
        project, store, taught = self._document.project, self._document.store, self.taught

        def mean(progress: Progress) -> tuple[Array | None, Links]:
            reference = complete_shapes(project, store, *specimen.shape) if taught is None else taught
            if not len(reference) or shapes.layout_of(reference) != specimen.shape:
                return None, ()
            return (found := shapes.extrinsic_mean(reference)), guess_links(found)

        state = specimen.shape, min(len(project.included), _ENOUGH_FOR_A_MEAN), taught is None
        self._presenter.load("mean shape", state, mean, self._use_mean)
        own = [each for each in self._context.findings if each.ids == (specimen.id,)]
        points = store.get(specimen.data)
        scene = Scene.of(points, curves, semilandmarks, self.mean, [point for each in own for point in each.points])
        self.view.show_specimen(scene, points, project.template, self.guessed, " ".join(each.message for each in own))

    def _use_mean(self, found: tuple[Array | None, Links]) -> None:
        if found[0] is not None:
            self.mean, self.guessed = found
            self._context.look_changed.emit()

    def _use_links(self, links: Links) -> None:
        project = self._document.project
        self._document.edit("Draw the outline", replace(project, template=replace(project.template, links=links)))
