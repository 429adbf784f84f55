"""The crop rectangle, and the controls that say how pictures are looked at."""

from collections.abc import Callable
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QWidget

from morphosort.engine.core.arrays import Box
from morphosort.engine.core.settings import Settings
from morphosort.engine.kinds.images.appearance.view import POSE
from morphosort.engine.kinds.images.crops import crop_height, widest_crop
from morphosort.engine.project.types import Specimen
from morphosort.widgets.common import controls as ui
from morphosort.widgets.plots.canvas import ACCENT, ALERT, Drag, PictureBox, Point, rect_of

_GRIP_PIXELS = 9
_CENTRES: list[tuple[str, str | None]] = [("Image centre", "image"), ("Specimen's centre", "specimen")]


class CropRectangle:
    """The crop's rectangle, in whole pixels.

    Dragging its inside moves it, and dragging an edge or corner resizes it about its centre.
    """

    def __init__(self, view: PictureBox) -> None:
        self._view, self.box, self._shape = view, Box(0, 0, 1, 1), (1, 1)
        self._frame = view.rectangle(ACCENT)
        self._grips: Any = pg.ScatterPlotItem(symbol="s", size=8, pen=None)
        view.addItem(self._grips, ignoreBounds=True)

    def show(self, box: Box, shape: tuple[int, ...]) -> None:
        self.box, self._shape = box, (shape[0], shape[1])
        colour = ACCENT if box.fits(shape) else ALERT
        self._frame.setRect(rect_of(box))
        self._frame.setPen(pg.mkPen(colour, width=2))
        self._grips.setData([box.left, box.right] * 2, [box.top] * 2 + [box.bottom] * 2, brush=colour)

    def set_visible(self, *, visible: bool) -> None:
        self._frame.setVisible(visible)
        self._grips.setVisible(visible)

    def dragged(self, point: Point, aspect: float | None, changed: Callable[[Box, bool], object]) -> Drag | None:
        """Return the handler for a drag that starts at `point`; None if that is not on the rectangle."""
        box, (rows, columns) = self.box, self._shape
        reach = _GRIP_PIXELS * self._view.viewPixelSize()[0]
        offsets = point[0] - (box.left + box.right) / 2, point[1] - (box.top + box.bottom) / 2
        # How far inside each pair of edges the point is. `across` and `down` say which edges it grips.
        inside = box.width / 2 - abs(offsets[0]), box.height / 2 - abs(offsets[1])
        across, down = (each < min(reach, side / 4) for each, side in zip(inside, (box.width, box.height), strict=True))
        if min(inside) < -reach or (not (across or down) and (box.height, box.width) == self._shape):
            return None
        row, column = box.centre

        def move(start: Point, now: Point, finished: bool) -> None:
            top = max(0, min(box.top + round(now[1] - start[1]), rows - box.height))
            left = max(0, min(box.left + round(now[0] - start[0]), columns - box.width))
            changed(box._replace(top=top, left=left), finished)

        def resize(start: Point, now: Point, finished: bool) -> None:
            # The centre stays, so a side grows by twice the drag.
            growth = [2 * (now[axis] - start[axis]) * (1 if offsets[axis] > 0 else -1) for axis in (0, 1)]
            width, height = box.width + round(growth[0]) * across, box.height + round(growth[1]) * down
            if aspect:
                width = max(
                    2, min(width if across else round(height / aspect), widest_crop(self._shape, box.centre, aspect))
                )
                height = crop_height(width, aspect)
            else:
                width = max(2, min(width, 2 * column + 1, 2 * (columns - column)))
                height = max(2, min(height, 2 * row + 1, 2 * (rows - row)))
            changed(Box(row - height // 2, column - width // 2, height, width), finished)

        return resize if across or down else move


class CropControls(QWidget):
    """The form for the crop's size and centre, and for whether specimens lie at any angle."""

    settings_chosen = Signal(object)
    pose_chosen = Signal(str)
    network_wanted = Signal()
    centre_shared = Signal()
    centres_reset = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._aspect, self._spacing, self._has_size = 1.0, (1.0, 1.0), False
        modes = [("Automatic", None), ("Whole image", "whole"), ("This size", "fixed")]
        self.mode = ui.Choice("Crop", modes, "Automatic lets validation choose among several crops.").on_pick(
            self._pick_mode
        )
        self.across = ui.spin_box("Crop width", "Crop width (ε), the same for all specimens.", 1, 100_000, suffix=" px")
        self.down = ui.spin_box("Crop height", "Crop height, the same for all specimens.", 1, 100_000, suffix=" px")
        self.across.valueChanged.connect(self._type_width)
        self.down.valueChanged.connect(self._type_height)
        self.millimetres = [ui.named(QDoubleSpinBox(), f"Crop {side} in millimetres") for side in ("width", "height")]
        for box in self.millimetres:
            box.setRange(0, 9999)
            box.setSuffix(" mm")
            box.setKeyboardTracking(False)
        self.millimetres[0].valueChanged.connect(lambda size: self._type_width(max(1, round(size / self._spacing[1]))))
        self.millimetres[1].valueChanged.connect(lambda size: self._type_height(max(1, round(size / self._spacing[0]))))
        self.lock = ui.named(QCheckBox(), "Lock the aspect", "Keep height divided by width as it is.")
        self.centre = ui.Choice("Crop centre", _CENTRES, "Drag the rectangle to place one specimen's crop by hand.")
        self.centre.on_pick(self._pick_centre)
        self.share = ui.tool(
            "Use for all", "Put every crop where this one is, in every lot too", self.centre_shared.emit
        )
        self.reset = ui.tool("Reset", "Return the selected crops to the centre above", self.centres_reset.emit)
        self._metric = ui.container(ui.row(*self.millimetres))
        self._by_hand = ui.container(ui.row(self.share, self.reset))
        self.any_angle = ui.named(QCheckBox(POSE.label), POSE.label, POSE.help)
        self.any_angle.clicked.connect(lambda on: self.pose_chosen.emit(POSE.choices[on]))
        self._form = ui.form(
            ("Crop", self.mode),
            ("Size", ui.row(self.across, self.down)),
            ("", self._metric),
            ("", self.lock),
            ("Centre", self.centre),
            ("By hand", self._by_hand),
        )
        install = ui.button("Install the network…", "Fetch it, or take it from a folder", self.network_wanted.emit)
        lacking = ui.label(
            "The pretrained network is not installed, so pictures are sorted less well.", style="warning"
        )
        self.no_network = ui.container(ui.column(lacking, install))
        self.setLayout(ui.column(self.no_network, self.any_angle, self._form))

    @property
    def locked_aspect(self) -> float | None:
        return self._aspect if self.lock.isChecked() else None

    def show_crop(self, fixed: Settings, specimen: Specimen, box: Box) -> None:
        self._has_size = bool(fixed.get("width"))
        self._aspect = float(fixed["aspect"]) if self._has_size and "aspect" in fixed else box.height / box.width
        self.mode.show_value(None if "width" not in fixed else "fixed" if fixed["width"] else "whole")
        row, column = fixed.get("row", 0), fixed.get("column", 0)
        shared = [(f"At x {column}, y {row}", None)] if row or column else []
        self.centre.offer([*_CENTRES, *shared], None if shared else fixed.get("centre"))
        self.lock.setText(f"Lock aspect at {self._aspect:.3g}")
        self._form.setRowVisible(self._metric, specimen.main.millimetres is not None)
        self._form.setRowVisible(self._by_hand, specimen.main.centre is not None)
        self._spacing = (specimen.spacing[0], specimen.spacing[1]) if specimen.spacing else (1, 1)
        self.show_size(box)

    def show_size(self, box: Box) -> None:
        with ui.signals_blocked(self.across, self.down, *self.millimetres):
            self.across.setValue(box.width)
            self.down.setValue(box.height)
            self.millimetres[0].setValue(box.width * self._spacing[1])
            self.millimetres[1].setValue(box.height * self._spacing[0])

    def _pick_centre(self) -> None:
        if self.centre.value:
            self.settings_chosen.emit({"centre": self.centre.value, "row": None, "column": None})

    def _pick_mode(self) -> None:
        if self.mode.value != "fixed":
            self.settings_chosen.emit({"width": None if self.mode.value is None else 0, "aspect": None})
        elif not self._has_size:
            self.settings_chosen.emit({"width": max(2, self.across.value() // 2), "aspect": self._aspect})

    def _type_width(self, width: int) -> None:
        self.settings_chosen.emit({"width": width, "aspect": self.locked_aspect or self.down.value() / width})

    def _type_height(self, height: int) -> None:
        width = max(1, round(height / self._aspect)) if self.locked_aspect else self.across.value()
        self.settings_chosen.emit({"width": width, "aspect": self.locked_aspect or height / width})
