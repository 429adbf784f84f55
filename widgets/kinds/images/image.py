"""A picture with its crop and live histogram, and the crop through each filter."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGraphicsRectItem, QWidget

from morphosort.engine.core.arrays import Array, Box
from morphosort.engine.core.blocks import COLOURS
from morphosort.engine.kinds.images.crops import crop_height
from morphosort.engine.kinds.images.histograms import BINS, HistogramIndex
from morphosort.widgets.common import controls as ui
from morphosort.widgets.kinds.images.crop import CropRectangle
from morphosort.widgets.plots.canvas import ACCENT, INK, Drag, PictureBox, Point, box_between, dark_canvas, rect_of
from morphosort.widgets.plots.figure import Figure

_ROOMY, _PATIENCE_MS = 480, 200


class ImageView(QWidget):
    crop_changed = Signal(object, bool)
    """The box, and whether the drag has ended."""
    save_wanted = Signal(object)

    def __init__(self, *, editable: bool) -> None:
        super().__init__()
        self.locked_aspect: float | None = None
        self.image: Array | None = None
        self._editable, self._range = editable, (0.0, 1.0)
        self._colour: Array | None = None
        self._dragged: list[float] | None = None
        """The contrast that the user chose, as shares of the grey range. It stays from one specimen to the next."""
        self._index: HistogramIndex | None = None
        self._nest: list[QGraphicsRectItem] = []
        self.canvas, self.view = dark_canvas("Picture"), PictureBox()
        self.canvas.addItem(self.view, 0, 0)
        self.crop = CropRectangle(self.view)
        self.turned = pg.PlotCurveItem(pen=pg.mkPen("#56b4e9", width=2, style=Qt.PenStyle.DotLine))
        self.view.addItem(self.turned, ignoreBounds=True)
        self.view.on_press = self._press
        self.canvas.scene().sigMouseMoved.connect(self._read_out)

        self._whole, self.histogram = pg.PlotDataItem(pen="#8d99a5"), pg.PlotDataItem(pen=ACCENT)
        self.contrast = pg.LinearRegionItem(
            brush=(255, 255, 255, 14), hoverBrush=(255, 255, 255, 28), pen=pg.mkPen("#56b4e9", width=2)
        )
        self.contrast.setToolTip("Drag the blue lines to change the contrast. It changes no number.")
        self.contrast.sigRegionChanged.connect(self._take_contrast)
        self._shows_plot = False
        self.canvas.ci.layout.setColumnStretchFactor(0, 3)

        self.draw = ui.tool("Draw crop", "Drag on the picture to draw a new crop", toggle=True)
        self.draw.toggled.connect(
            lambda on: self.canvas.viewport().setCursor(
                Qt.CursorShape.CrossCursor if on else Qt.CursorShape.ArrowCursor
            )
        )
        self.turned.setToolTip("The blue frame is how the specimen is turned upright. The orange one is the crop.")
        self.readout, self._shows_tools = ui.ElidedLabel("quiet"), False
        save = ui.tool("Save histogram…", "Save it as a figure, or its numbers as CSV", self._save_histogram)
        hint = ui.ElidedLabel("quiet")
        hint.setText("Orange: the crop that is analysed. Dotted blue: how the specimen is turned upright.")
        self._tools = ui.container(ui.row(self.draw, hint, save, grow=hint, margin=2))
        self.setLayout(ui.column(self._tools, self.canvas))
        self.show_crop_tools(shown=False)
        self.draw.setVisible(editable)
        self._fading = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._fading.timeout.connect(lambda: self.view.setOpacity(0))

    @cached_property
    def plot(self) -> Any:
        """The histogram's axes, which are slow to build and seldom shown."""
        plot = pg.PlotItem(enableMenu=False)
        plot.setMouseEnabled(False, False)
        plot.hideButtons()
        plot.setLabel("bottom", "Pixel value", color=INK)
        plot.setLabel("left", "Pixels (%)", color=INK)
        plot.setTitle(f"<span style='color:{ACCENT}'>crop</span> · whole image", color=INK, size="9pt")
        for side in ("bottom", "left"):
            plot.getAxis(side).setTextPen(INK)
            plot.getAxis(side).setStyle(maxTickLevel=1)
            plot.getAxis(side).enableAutoSIPrefix(False)
        plot.getAxis("left").setWidth(42)
        for item in (self._whole, self.histogram, self.contrast):
            plot.addItem(item, ignoreBounds=item is self.contrast)
        return plot

    def set_outdated(self, outdated: bool) -> None:
        """Hide the picture after a short delay while another loads, so that it cannot pass for the new specimen."""
        if not outdated:
            self._fading.stop()
            self.view.setOpacity(1)
        elif not self._fading.isActive():
            self._fading.start()

    def show_image(
        self,
        image: Array,
        colour: Array | None,
        levels: tuple[float, float],
        index: HistogramIndex,
        grey: tuple[float, float],
    ) -> None:
        """Show an image with `levels` as black and white, and its histogram over the range `grey`."""
        same_size = self.image is not None and self.image.shape == image.shape
        self.image, self._index, self._range = image, index, grey
        self._colour = colour
        self.view.show_picture(image if colour is None else colour, levels)
        with ui.signals_blocked(self.contrast):
            self.contrast.setRegion(np.interp(self._dragged, (0, 1), grey).tolist() if self._dragged else levels)
        self._apply_contrast()
        self._plot(self._whole, Box(0, 0, *image.shape))
        if not same_size:
            self.fit()

    def show_crop_tools(self, *, shown: bool) -> None:
        self._shows_tools = shown
        self._tools.setVisible(shown)
        self.turned.setVisible(shown)
        self._fit_histogram()

    def show_crop(self, box: Box, *, counts: bool = True) -> None:
        """Draw the crop and its histogram. One that `counts`, as a person chose it, shows even without the tools."""
        if self.image is not None:
            self.crop.show(box, self.image.shape)
            self.crop.set_visible(visible=counts or self._shows_tools)
            self._plot(self.histogram, box)
            self.readout.setText(
                "" if box.fits(self.image.shape) else "The crop leaves this image, so the specimen is left out."
            )

    def show_turned(self, corners: Array | None) -> None:
        """Draw the rotated box that turns a specimen upright, from its (row, column) corners."""
        self.turned.setData(*([] if corners is None else corners[[0, 1, 2, 3, 0], ::-1].T))

    def show_nest(self, boxes: Sequence[Box]) -> None:
        """Draw the nested crops that the crop study compares."""
        while len(self._nest) < len(boxes):
            self._nest.append(self.view.rectangle((86, 180, 233, 130), Qt.PenStyle.SolidLine))
        for position, item in enumerate(self._nest):
            item.setVisible(position < len(boxes))
            if position < len(boxes):
                item.setRect(rect_of(boxes[position]))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_histogram()
        QTimer.singleShot(0, self, self.fit)

    def _fit_histogram(self) -> None:
        """Show the histogram only beside the crop tools, in a panel that is wide enough."""
        if (roomy := self._shows_tools and self.width() >= _ROOMY) != self._shows_plot:
            self._shows_plot = roomy
            if roomy:
                self.canvas.addItem(self.plot, 0, 1)
            else:
                self.canvas.removeItem(self.plot)
            self.canvas.ci.layout.setColumnStretchFactor(1, 2 * roomy)
            QTimer.singleShot(0, self, self.fit)

    def fit(self) -> None:
        self.view.autoRange(padding=0.02, items=[self.view.picture])

    def _plot(self, curve: Any, box: Box) -> None:
        if self._index is not None and box.fits(self._index.levels.shape):
            curve.setData(np.linspace(*self._range, BINS, endpoint=False), 100 * self._index.histogram(box))
        else:
            curve.clear()

    def _save_histogram(self) -> None:
        # It must outlive the dialogs that save it.
        self._histogram_figure = figure = Figure("Histogram")  # It has no parent to keep it alive.
        panel = figure.panel(x="Pixel value", y="Pixels (%)")
        for name, curve, colour in zip(("whole image", "crop"), (self._whole, self.histogram), COLOURS, strict=False):
            if curve.xData is not None:
                panel.curve(curve.xData, curve.yData, colour, name)
        figure.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        figure.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        figure.resize(640, 400)
        figure.show()
        self.destroyed.connect(figure.deleteLater)
        self.save_wanted.emit(figure)

    def _take_contrast(self) -> None:
        self._dragged = np.interp(self.contrast.getRegion(), self._range, (0, 1)).tolist()
        self._apply_contrast()

    def _apply_contrast(self) -> None:
        region = self.contrast.getRegion()
        low, high = region if self._colour is None else np.interp(region, self._range, (0, 255))
        if high > low:
            self.view.picture.setLevels((low, high))

    def _press(self, point: Point) -> Drag | None:
        if self.image is None or not (self._editable and self._shows_tools):
            return None
        if self.draw.isChecked():
            return self.view.rubber_band(self._drawn)
        return self.crop.dragged(point, self.locked_aspect, self._change)

    def _drawn(self, start: Point, end: Point) -> None:
        if self.image is not None and (box := box_between(start, end, self.image.shape)):
            self.draw.setChecked(False)
            self._change(
                box._replace(height=crop_height(box.width, self.locked_aspect)) if self.locked_aspect else box, True
            )

    def _change(self, box: Box, finished: bool) -> None:
        self.show_crop(box)
        self.crop_changed.emit(box, finished)

    def _read_out(self, position: QPointF) -> None:
        x, y = np.floor(self.view.point_at(position)).astype(int)
        if (
            self.image is not None
            and self.view.sceneBoundingRect().contains(position)
            and Box(y, x, 1, 1).fits(self.image.shape)
        ):
            colour = "" if self._colour is None else ", red {}, green {}, blue {}".format(*self._colour[y, x])
            self.readout.setText(f"x {x}, y {y}: value {self.image[y, x]:g}{colour}")


class FilterView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.canvas = dark_canvas("Filtered crops")
        self.views: dict[str, PictureBox] = {}
        self._across = 0
        self._nothing = ui.hint("The crop leaves this image, or is too small to filter.")
        self._nothing.hide()
        self.setLayout(ui.column(self.canvas, self._nothing))

    def show_views(self, pictures: Mapping[str, Array]) -> None:
        self.canvas.setVisible(bool(pictures))
        self._nothing.setVisible(not pictures)
        across = 2 if any(each.shape[1] > each.shape[0] for each in pictures.values()) else 4
        if across != self._across:
            self.canvas.clear()
            self._across, self.views = across, {}
            for column in range(4):
                self.canvas.ci.layout.setColumnPreferredWidth(column, 1000 * (column < across))
        for position, (name, picture) in enumerate(pictures.items()):
            if name not in self.views:
                row, column = divmod(position, across)
                self.canvas.addLabel(name, 2 * row, column, color=INK)
                self.views[name] = PictureBox()
                self.canvas.addItem(self.views[name], 2 * row + 1, column)
            self.views[name].show_picture(picture, (float(picture.min()), float(picture.max())))
            self.views[name].enableAutoRange()
