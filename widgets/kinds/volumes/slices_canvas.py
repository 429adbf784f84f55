"""Three orthogonal slices, for machines without OpenGL."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtWidgets import QSlider

from morphosort.engine.segment.layout import Place
from morphosort.widgets.common import controls as ui
from morphosort.widgets.kinds.volumes.scene import WHOLE_BOX, DisplayOptions, VolumeCanvas, VolumeData
from morphosort.widgets.plots.canvas import ACCENT, Drag, PictureBox, Point, dark_canvas
from morphosort.widgets.plots.pane import Viewport, pane_over, viewport_of

_TINT = np.array([[0, 0, 0, 0], [255, 140, 0, 100]], dtype=np.uint8)
_IN_VIEW = ((1, 2), (0, 2), (0, 1))
"""For a slice across each axis, the axes that run down and across it."""


class SlicesCanvas(VolumeCanvas):
    def __init__(self) -> None:
        super().__init__()
        self._scan: VolumeData | None = None
        self._options: DisplayOptions | None = None
        self.canvas, self.views = dark_canvas("Slices"), [PictureBox() for _ in range(3)]
        self._boxes = [view.rectangle(ACCENT) for view in self.views]
        self._tints = [pg.ImageItem(axisOrder="row-major") for _ in range(3)]
        self.time, *self.depths = (
            ui.named(QSlider(Qt.Orientation.Horizontal), name) for name in ("Time", "Z", "Y", "X")
        )
        for axis, view in enumerate(self.views):
            self.canvas.addItem(view, 0, axis)
            view.addItem(self._tints[axis], ignoreBounds=True)
            view.on_press = partial(self._press, axis)
        self.panes = [pane_over(view, partial(self._viewport, axis)) for axis, view in enumerate(self.views)]
        for slider in (self.time, *self.depths):
            slider.valueChanged.connect(self._draw)
        self.time.valueChanged.connect(self.frame_changed)
        self._player = QTimer(self, interval=100)
        self._player.timeout.connect(lambda: self.time.setValue((self.time.value() + 1) % (self.time.maximum() + 1)))
        self.play = ui.tool("Play", "Play the sequence", toggle=True)
        self.play.toggled.connect(lambda on: self._player.start() if on else self._player.stop())
        self._timing = ui.container(ui.row(self.play, self.time))
        depths = [part for slider in self.depths for part in (ui.label(slider.accessibleName(), wrap=False), slider)]
        self.setLayout(ui.column(self.canvas, ui.row(*depths, margin=2), self._timing, grow=self.canvas))

    def show_scan(self, scan: VolumeData | None, options: DisplayOptions) -> None:
        before, self._scan, self._options = self._scan, scan, options
        reshaped = scan is not None and (before is None or before.frames.shape != scan.frames.shape)
        if scan is not before:
            self.pause()
        if scan is not None and reshaped:
            self._timing.setVisible(len(scan.frames) > 1)
            with ui.signals_blocked(self.time, *self.depths):
                for slider, size in zip((self.time, *self.depths), scan.frames.shape, strict=True):
                    slider.setRange(0, size - 1)
                    slider.setValue(0 if slider is self.time else size // 2)
        self._draw()
        for view in self.views if reshaped else ():
            view.autoRange(padding=0.02)

    def _lengths(self, axis: int) -> list[float]:
        assert self._scan is not None
        return [
            self._scan.frames.shape[1 + each] * self._scan.spacing[each] / min(self._scan.spacing)
            for each in _IN_VIEW[axis]
        ]

    def _viewport(self, axis: int) -> Viewport | None:
        if self._scan is None:
            return None
        spacing = self._scan.spacing
        viewport = viewport_of(self.views[axis], [spacing[each] / min(spacing) for each in _IN_VIEW[axis][::-1]])
        return viewport and replace(viewport, across=axis, depth=self.depths[axis].value() + 0.5)

    def show_place(self, place: Place) -> None:
        for slider, depth in zip(self.depths, place.point[::-1], strict=True):
            slider.setValue(int(depth))

    def _draw(self) -> None:
        scan, options = self._scan, self._options
        for axis, view in enumerate(self.views):
            if scan is None or options is None:
                view.picture.clear()
                self._tints[axis].clear()
                continue
            picture = np.array(np.moveaxis(scan.frames[self.time.value()], axis, 0)[self.depths[axis].value()])
            height, width = self._lengths(axis)
            colours = None if options.colours == "gray" else pg.colormap.get(options.colours).getLookupTable(nPts=256)
            view.picture.setImage(picture, levels=options.contrast, lut=colours, rect=QRectF(0, 0, width, height))
            above = picture > (np.inf if options.threshold is None else options.threshold)
            self._tints[axis].setImage(_TINT[above.astype(int)], levels=(0, 255), rect=QRectF(0, 0, width, height))
            (top, bottom), (left, right) = (options.box[each] for each in _IN_VIEW[axis])
            self._boxes[axis].setRect(left * width, top * height, (right - left) * width, (bottom - top) * height)
            self._boxes[axis].setVisible(tuple(options.box) != WHOLE_BOX)

    def _press(self, axis: int, point: Point) -> Drag | None:
        if self._scan is None or self._options is None or not self._options.drawing:
            return None
        lengths = self._lengths(axis)

        def drawn(start: Point, end: Point) -> None:
            ends = np.sort(np.clip(np.array([start, end])[:, ::-1] / lengths, 0, 1), axis=0)
            self.box_drawn.emit(dict(zip(_IN_VIEW[axis], map(tuple, ends.T.tolist()), strict=True)))

        return self.views[axis].rubber_band(drawn)

    def show_frame(self, frame: int) -> None:
        self.time.setValue(frame)

    def pause(self) -> None:
        self.play.setChecked(False)

    def shut_down(self) -> None:
        self._player.stop()
