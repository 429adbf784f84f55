"""The volume viewer's controls, around napari or the slices that stand in for it."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QSlider, QWidget

from morphosort.engine.core.settings import Settings
from morphosort.engine.kinds.volumes.preparation import BOX, box_of
from morphosort.widgets.common import controls as ui
from morphosort.widgets.kinds.volumes.scene import WHOLE_BOX, DisplayOptions, VolumeCanvas, VolumeData

_STEPS = 200
_SMALLEST_BOX = 0.01


def _slider(name: str, tooltip: str, value: int, moved: Callable[[], object]) -> QSlider:
    slider = ui.named(QSlider(Qt.Orientation.Horizontal), name, tooltip)
    slider.setRange(0, _STEPS)
    slider.setValue(value)
    slider.valueChanged.connect(lambda: moved())
    return slider


class VolumeView(QWidget):
    """The volume viewer. One instance serves the window for its whole life, as napari takes seconds to build."""

    settings_chosen = Signal(object)
    frame_shown = Signal(str)
    drawn = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.canvas: VolumeCanvas | None = None
        self.scan: VolumeData | None = None
        self._settings: Settings = {}
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # napari takes none, which would leave Delete with the list.
        self.three_d = ui.tool("3D", "Render the whole volume; drag to turn it", self._draw, toggle=True)
        self.axis = ui.Choice(
            "Slice across", [(f"Across {name}", number) for number, name in enumerate("ZYX")]
        ).on_pick(self._draw)
        self.rendering = ui.Choice("Show in 3D", tooltip="The surfaces of the outlines, or the voxels themselves")
        self.rendering.setMinimumContentsLength(14)
        self.rendering.hide()
        colours = [("Grey", "gray"), ("Viridis", "viridis"), ("Magma", "magma"), ("Inferno", "inferno")]
        self.colours = ui.Choice("Colour map", colours).on_pick(self._draw)
        self.colours.setMinimumContentsLength(5)
        self.black = _slider("Black level", "Values below this are drawn black.", 0, self._draw)
        self.white = _slider("White level", "Values above this are drawn white.", _STEPS, self._draw)
        self.black.setMinimumWidth(180)
        contrast = ui.tool("Contrast", "Choose what is drawn black and white. It changes only what you see")
        ui.pop_up(contrast, ui.form(("Black level", self.black), ("White level", self.white)))
        self.voxel_tools = ui.container(ui.row(self.colours, contrast))
        self.draw = ui.tool(
            "Draw crop box", "Drag on a slice. The box applies to every volume", self._start_drawing, toggle=True
        )
        self.clear = ui.tool(
            "Clear box",
            "Use the whole of each volume",
            lambda: self.settings_chosen.emit({each.name: None for each in BOX}),
        )
        self.use_threshold = ui.named(
            QCheckBox("Threshold"), "Use a threshold", "Count lower values as background, in every volume."
        )
        self.use_threshold.clicked.connect(self._choose_threshold)
        self.threshold = _slider("Threshold", "What stays is tinted orange.", _STEPS // 3, self._choose_threshold)
        self.threshold.setTracking(False)
        self.threshold.sliderMoved.connect(lambda: self._draw())
        preparing = self.draw, self.clear, self.use_threshold, self.threshold, ui.STRETCH
        self.preparing = ui.WhenRoomy(ui.row(*preparing, grow=self.threshold, margin=2))
        self._place = ui.Placeholder(ui.hint("Starting the volume viewer…"))
        looking = ui.row(self.three_d, self.axis, self.rendering, self.voxel_tools, ui.STRETCH, margin=2)
        layout = ui.column(ui.WhenRoomy(looking), self._place, self.preparing, grow=self._place)
        layout.setSpacing(0)
        self.setLayout(layout)

    def use_canvas(self, canvas: VolumeCanvas, *, renders: bool) -> None:
        self.canvas = canvas
        self._place.put(canvas)
        canvas.frame_changed.connect(self._tell_frame)
        canvas.box_drawn.connect(self._take_box)
        self.three_d.setEnabled(renders)
        if not renders:
            self.three_d.setToolTip("3D needs OpenGL 2.1, which this computer's graphics driver does not offer.")
        self._draw()

    def show_scan(self, scan: VolumeData | None, specimen_id: str = "") -> None:
        if scan is not self.scan:
            if scan and not self.scan:  # The first of a project sets the contrast, and the rest keep it.
                with ui.signals_blocked(self.black, self.white):
                    self.black.setValue(0)
                    self.white.setValue(
                        round(_STEPS * (scan.bright - scan.levels[0]) / (scan.levels[1] - scan.levels[0]))
                    )
            self.scan = scan
            self.show_settings(self._settings)
        if self.canvas and scan and specimen_id in scan.ids:
            self.canvas.show_frame(scan.ids.index(specimen_id))
            self.frame_shown.emit(specimen_id)

    def reset(self) -> None:
        """Show nothing, and leave the view as the next project should find it."""
        self.three_d.setChecked(False)
        self.axis.show_value(0)
        self.show_scan(None)

    def look_across(self, axis: int) -> None:
        self.axis.show_value(axis)
        self._draw()

    def show_settings(self, settings: Settings) -> None:
        self._settings, threshold = settings, settings.get("threshold")
        self.use_threshold.setChecked(threshold is not None)
        self.use_threshold.setText("Threshold" if threshold is None else f"Threshold {threshold:.4g}")
        self.clear.setVisible(tuple(box_of(settings)) != WHOLE_BOX)
        self.threshold.setVisible(threshold is not None)
        if self.scan and threshold is not None:
            low, high = self.scan.levels
            with ui.signals_blocked(self.threshold):
                self.threshold.setValue(round(_STEPS * min(max((float(threshold) - low) / (high - low), 0), 1)))
        self._draw()

    def _value(self, step: int) -> float:
        low, high = self.scan.levels if self.scan else (0, 1)
        return low + (high - low) * step / _STEPS

    def _draw(self) -> None:
        self.axis.setVisible(self.three_d.isEnabled() and not self.three_d.isChecked())
        self.rendering.setVisible(self.three_d.isChecked())
        if self.three_d.isChecked():
            self.draw.setChecked(False)
        if self.canvas:
            black = min(self.black.value(), _STEPS - 1)
            threshold = (
                self._value(self.threshold.sliderPosition())
                if self.threshold.isSliderDown()
                else self._settings.get("threshold")
            )
            options = DisplayOptions(
                (self._value(black), self._value(max(self.white.value(), black + 1))),
                self.colours.value,
                self.three_d.isChecked(),
                self.axis.value,
                box_of(self._settings),
                None if threshold is None else float(threshold),
                self.draw.isChecked(),
            )
            self.canvas.show_scan(self.scan, options)
            self.drawn.emit()

    def _start_drawing(self) -> None:
        self.three_d.setChecked(False)
        self._draw()

    def _choose_threshold(self) -> None:
        value = float(f"{self._value(self.threshold.value()):.5g}")
        self.settings_chosen.emit({"threshold": value if self.use_threshold.isChecked() else None})

    def _take_box(self, edges: dict[int, tuple[float, float]]) -> None:
        if all(end - start >= _SMALLEST_BOX for start, end in edges.values()):
            self.draw.setChecked(False)
            self.settings_chosen.emit(
                {
                    BOX[2 * axis + side].name: round(100 * ends[side], 2)
                    for axis, ends in edges.items()
                    for side in (0, 1)
                }
            )
        self._draw()

    def _tell_frame(self, frame: int) -> None:
        if self.scan and frame < len(self.scan.ids):
            self.frame_shown.emit(self.scan.ids[frame])
