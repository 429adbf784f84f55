"""Volumes in napari."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Surface
from napari.utils.colormaps import Colormap
from PySide6.QtCore import QCoreApplication, QEvent, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QResizeEvent, QTransform
from PySide6.QtWidgets import QLabel

from morphosort.engine.core.arrays import Array
from morphosort.engine.kinds.volumes.resampling import box_slices
from morphosort.engine.segment.layout import Place
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.napari_viewer import close_viewer, embedded_viewer, name_sliders
from morphosort.widgets.kinds.volumes.scene import WHOLE_BOX, DisplayOptions, Surfaces, VolumeCanvas, VolumeData
from morphosort.widgets.kinds.volumes.surface_labels import SurfaceLabels
from morphosort.widgets.plots.pane import Pane, Viewport

_NOTHING = np.zeros((1, 2, 2, 2), dtype=np.uint8)
_NO_MESH = np.zeros((3, 3)), np.array([[0, 1, 2]])
_TINT = Colormap([[0, 0, 0, 0], [1, 0.55, 0, 1]], name="above the threshold")
_tinted = partial(Image, colormap=_TINT, blending="translucent_no_depth")


class NapariCanvas(VolumeCanvas):
    def __init__(self) -> None:
        super().__init__()
        self.model = ViewerModel(axis_labels=("Frame", "Z", "Y", "X"))
        self.view = embedded_viewer(self.model)
        name_sliders(self.view, ("Frame", "Slice along z", "Slice along y", "Slice along x"))
        self.view.dims.layout().setContentsMargins(0, 0, 6, 0)
        self.layer = self.model.add_image(_NOTHING, name="volume", rendering="attenuated_mip", attenuation=0.03)
        self._overlays: dict[str, Any] = {}
        self._scan: VolumeData | None = None
        self._options: DisplayOptions | None = None
        self._frame = 0
        self.model.dims.events.current_step.connect(self._tell_frame)
        self.model.mouse_drag_callbacks.append(self._draw_box)
        self.panes = [Pane(self.view.canvas.native, self._viewport, self._pan)]
        self.surface: Any = None
        self.labels = SurfaceLabels(self, self._project)
        self._label_pane = Pane(self.view.canvas.native, self._viewport, self._pan)
        self._label_pane.use(self.labels)
        self.positions = [self._count_from_one(axis) for axis in range(4)]
        for events in (self.model.scene.camera.events, self.model.dims.events):
            events.connect(lambda _: (self.panes[0].update(), self._label_pane.update()))
        self.setLayout(ui.column(self.view))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Fit the specimen to a panel of a new size, once napari's own canvas has it too."""
        QTimer.singleShot(0, self, self.model.fit_to_view)

    def _count_from_one(self, axis: int) -> QLabel:
        """Replace a slider's own two bare numbers, which count from 0, with a text such as "8 of 20"."""
        slider, label, dims = self.view.dims.slider_widgets[axis], QLabel(), self.model.dims
        layout = slider.layout()
        for position in range(layout.indexOf(slider.slider) + 1, layout.count()):
            layout.itemAt(position).widget().hide()
        layout.addWidget(label)
        dims.events.connect(lambda _: label.setText(f"{dims.current_step[axis] + 1} of {dims.nsteps[axis]}"))
        label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        label.setMinimumWidth(label.fontMetrics().horizontalAdvance("000 of 000"))
        return label

    def _viewport(self) -> Viewport | None:
        """Return how the voxels in view map to the screen, for the tools that draw over napari's canvas."""
        if self._scan is None or self._options is None:
            return None
        camera, area, across = self.model.scene.camera, QRectF(self.panes[0].rect()), self._options.axis
        voxel = np.divide(self._scan.spacing, min(self._scan.spacing))
        to_screen = QTransform.fromTranslate(area.center().x(), area.center().y()).scale(camera.zoom, camera.zoom)
        if self._options.three_d:
            return Viewport(to_screen.scale(voxel[2], voxel[1]), area, 0, 0, flat=False)
        # napari counts from the middle of the first voxel.
        to_screen.translate(-camera.center[-1], -camera.center[-2]).scale(*np.delete(voxel, across)[::-1])
        depth = round(self.model.dims.point[1 + across] / voxel[across]) + 0.5
        return Viewport(to_screen.translate(-0.5, -0.5), area, across, depth)

    def _pan(self, step: QPointF) -> None:
        camera = self.model.scene.camera
        camera.center = np.subtract(camera.center, np.array([0, step.y(), step.x()]) / camera.zoom).tolist()

    def show_place(self, place: Place) -> None:
        if (viewport := self._viewport()) and self._scan and viewport.flat and viewport.depth is not None:
            across, spacing = viewport.across, self._scan.spacing
            if not place.window[across].start < viewport.depth < place.window[across].stop:
                self.model.dims.set_point(1 + across, int(place.point[2 - across]) * spacing[across] / min(spacing))

    def show_surfaces(self, surfaces: Surfaces | None) -> None:
        """Show the surfaces in place of the voxels, updating only what has changed. None shows the voxels again."""
        scan, before = self._scan, self.labels.surfaces
        surfaces = self.labels.surfaces = surfaces if scan and self._options and self._options.three_d else None
        self.labels.redrawn.emit()
        if scan is None or surfaces is None:
            self._hide_surfaces()
            return
        if self.surface is None:
            self.surface = self.model.add_layer(Surface(_NO_MESH, name="surfaces", shading="smooth", blending="opaque"))
            self.model.layers.selection.active = self.layer
        meshes = surfaces.meshes
        if before is None or (before.meshes, before.colours) != (meshes, surfaces.colours):
            palette = [QColor(surfaces.colours.get(each, "grey")).getRgbF() for each in range(meshes.numbers.max() + 1)]
            if before is None or before.meshes is not meshes:
                # The vertices are scaled, and not the layer, so that the shading is right for unequal voxels.
                vertices = (meshes.vertices - 0.5) * scan.spacing / min(scan.spacing)
                self.surface.vertex_colors = None
                self.surface.data, self.surface.scale = (vertices, meshes.faces), (1, 1, 1)
            self.surface.vertex_colors = np.array(palette, np.float32)[meshes.numbers]
        self.surface.visible, self.layer.visible = True, False
        if lighting := self.view.canvas.layer_to_visual[self.surface].node.shading_filter:
            lighting.ambient_light = (1, 1, 1, 0.55)  # With napari's own, a blue surface is nearly black.

    def _hide_surfaces(self) -> None:
        """Hide the surfaces. Their layer stays, with the volume's scale, for the reasons given in `_overlay`."""
        self.labels.surfaces = None
        if self.surface is not None and self.surface.visible:
            self.surface.vertex_colors = None
            self.surface.data = _NO_MESH  # While it is visible, or the sliders would keep its extent.
            self.surface.visible, self.layer.visible = False, True
        if self.surface is not None and not np.array_equal(self.surface.scale, self.layer.scale[1:]):
            self.surface.scale = self.layer.scale[1:]

    def _project(self, voxels: Array) -> tuple[Array, Array]:
        """Return the screen places of (n, 3) voxel coordinates, and the direction towards the viewer, in voxels."""
        assert self._scan is not None
        voxel = np.divide(self._scan.spacing, min(self._scan.spacing))
        to_screen = self.view.canvas.view.scene.node_transform(self.view.canvas.view.canvas.scene)
        mapped = to_screen.map(((voxels - 0.5) * voxel)[:, ::-1])
        return mapped[:, :2] / mapped[:, 3:], -np.array(self.model.scene.camera.view_direction) / voxel

    def show_scan(self, scan: VolumeData | None, options: DisplayOptions) -> None:
        """Bring napari's layers, axes and camera in line with the scan and the options. None clears them."""
        before, was, dims = self._scan, self._options, self.model.dims
        self._scan, self._options = None, options  # Frames are not reported while the data change.
        if scan is not before:
            self.pause()
        if scan is not before or not options.three_d:
            self._hide_surfaces()
        self.layer.visible = scan is not None and self.labels.surfaces is None
        if scan is None:
            for layer in (self.layer, *self._overlays.values()):
                layer.visible, layer.data = False, _NOTHING
            return
        data = scan.coarse if options.three_d else scan.frames
        reshaped = before is None or (before.frames.shape, before.spacing) != (scan.frames.shape, scan.spacing)
        turned = was is None or (was.three_d, was.axis) != (options.three_d, options.axis)
        if not options.three_d:  # Leave 3D first, or the whole of a large scan would be sent to the graphics card.
            dims.ndisplay = 2
        # World units are the finest voxel, as micrometres would be too small for the camera.
        voxel = np.divide(scan.spacing, min(scan.spacing))
        scale = (1, *(voxel * scan.frames.shape[1:] / data.shape[1:]))
        if self.layer.data is not data:
            self.layer.data, self.layer.scale = data, scale
        self.layer.contrast_limits_range, self.layer.contrast_limits = scan.levels, options.contrast
        self.layer.colormap = options.colours
        self._show_threshold(options)
        self._show_box(options)
        if self.labels.surfaces is None:
            self._hide_surfaces()
        if turned:
            dims.order = (
                (0, 1, 2, 3)
                if options.three_d
                else (0, 1 + options.axis, *(1 + each for each in range(3) if each != options.axis))
            )
            dims.ndisplay = 3 if options.three_d else 2
        if reshaped or turned:
            dims.set_point((1, 2, 3), (voxel * (np.array(scan.frames.shape[1:]) // 2)).tolist())
            self.model.reset_view()
            if options.three_d:
                # Look along the shortest side, a little from above and aside.
                short, middle, long = np.eye(3)[np.argsort(voxel * scan.frames.shape[1:], kind="stable")]
                self.model.scene.camera.set_view_direction(tuple(0.35 * middle + 0.25 * long - short), tuple(-middle))
                self.model.fit_to_view()
        self.layer.mouse_pan = self.model.scene.camera.mouse_pan = not options.drawing
        self._scan, self._frame = scan, dims.current_step[0]
        self.panes[0].update()

    def _overlay(self, name: str, wanted: bool, make: Any, **style: Any) -> Any:
        """Return the layer of this name if it is `wanted`, and else hide it.

        Adding a layer is slow and removing one unsafe (see `close_viewer`), so each is added once. Even a hidden one
        keeps the volume's scale, as the sliders step by the finest layer.
        """
        if wanted and name not in self._overlays:
            self._overlays[name] = self.model.add_layer(make(_NOTHING, name=name, scale=self.layer.scale, **style))
            self.model.layers.selection.active = self.layer
        layer = self._overlays.get(name)
        if layer is not None:
            layer.visible = wanted
            if not wanted and layer.data is not _NOTHING:
                layer.data, layer.translate = _NOTHING, (0,) * 4
            if not np.array_equal(layer.scale, self.layer.scale):
                layer.scale = self.layer.scale
        return layer if wanted else None

    def _show_threshold(self, options: DisplayOptions) -> None:
        layer = self._overlay("threshold", options.threshold is not None and not options.three_d, _tinted, opacity=0.4)
        if layer is not None and options.threshold is not None:
            if layer.data is not self.layer.data:
                layer.data = self.layer.data
            layer.contrast_limits = options.threshold, options.threshold + 1e-3 * max(abs(options.threshold), 1e-3)

    def _show_box(self, options: DisplayOptions) -> None:
        layer = self._overlay("crop box", tuple(options.box) != WHOLE_BOX, _tinted, contrast_limits=(0, 1))
        if layer is not None:
            frames, *shape = self.layer.data.shape
            starts, stops = np.transpose([(0, frames), *((s.start, s.stop) for s in box_slices(shape, options.box))])
            # A blank layer that fills the box: napari outlines it, in slices and in 3D.
            layer.data, layer.translate = np.broadcast_to(np.uint8(0), stops - starts), starts * layer.scale
            outline = layer.bounding_box
            outline.visible, outline.line_color, outline.line_thickness, outline.points = True, "#ffc247", 2, False

    def _draw_box(self, model: Any, event: Any) -> Iterator[None]:
        """Follow a drag that draws the crop box. napari resumes this generator at each mouse event."""
        scan, options = self._scan, self._options
        if scan is None or options is None or not options.drawing or options.three_d:
            return
        start, voxel = event.position, np.divide(scan.spacing, min(scan.spacing))
        yield

        def edges() -> dict[int, tuple[float, float]]:
            ends = np.sort(
                np.clip((np.array([start, event.position])[:, 1:] / voxel + 0.5) / scan.frames.shape[1:], 0, 1), axis=0
            )
            return {axis: (float(ends[0, axis]), float(ends[1, axis])) for axis in range(3) if axis != options.axis}

        while event.type == "mouse_move":
            self._show_box(replace(options, box=[edges().get(axis, options.box[axis]) for axis in range(3)]))
            yield
        self.box_drawn.emit(edges())

    def show_frame(self, frame: int) -> None:
        self.model.dims.set_current_step(0, frame)

    def pause(self) -> None:
        self.view.dims.stop()
        # napari's thread may have asked for one more frame before it stopped.
        QCoreApplication.removePostedEvents(self.view.dims, QEvent.Type.MetaCall)

    def _tell_frame(self) -> None:
        if self._scan is not None and self.model.dims.current_step[0] != self._frame:
            self._frame = self.model.dims.current_step[0]
            self.frame_changed.emit(self._frame)

    def shut_down(self) -> None:
        """Stop and close the viewer, in an order that does not abort the process during playback."""
        self._scan = None
        self.pause()
        close_viewer(self.view)
