"""The 3D viewer's controls, around napari or the plain drawing that stands in for it."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from morphosort.engine.core.arrays import Array
from morphosort.engine.kinds.landmarks.geometry.links import toggle_link
from morphosort.engine.project.types import Links, Template
from morphosort.widgets.common import controls as ui
from morphosort.widgets.kinds.landmarks.drawing import PLANES, Plane
from morphosort.widgets.kinds.landmarks.three_d.flat_canvas import FlatCanvas
from morphosort.widgets.kinds.landmarks.three_d.scene import Canvas3D, Scene

_MOST_NUMBERED = 30
"""With more landmarks than this, the numbers start hidden."""


class LandmarkView3D(QWidget):
    links_changed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.canvas: Canvas3D = FlatCanvas()
        self.canvas.clicked.connect(self._click)
        self.is_final = False
        """Whether it has the canvas that it will keep."""
        self.scene: Scene | None = None
        self._points: Array = np.zeros((0, 3))
        self._template, self._plane = Template(), PLANES[0][1]
        self._guessed: Links = ()
        self._chosen: int | None = None
        self._fitting = QTimer(self, singleShot=True)
        self._fitting.timeout.connect(lambda: self.canvas.turn_to(*np.eye(3)[list(self._plane)]))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # napari takes none, which would leave Delete with the list.
        sides = [
            ui.tool(name.split()[0], f"Show all of it: {name}", partial(self._turn_to, plane)) for name, plane in PLANES
        ]
        self.numbers = ui.tool("Numbers", "Show each landmark's number", self._draw, toggle=True)
        self.mean = ui.tool("Mean", "Show the mean shape in grey", self._draw, toggle=True)
        self.outline = ui.tool("Outline", "Draw the lines that join the landmarks", self._lift_pen, toggle=True)
        self.prompt, self.fault = ui.label(style="quiet"), ui.label(style="warning")
        self._place = ui.Placeholder(self.canvas)
        tools = ui.row(*sides, self.numbers, self.mean, self.outline, ui.STRETCH, margin=2)
        self.setLayout(
            ui.column(ui.WhenRoomy(tools), self._place, ui.column(self.fault, self.prompt, margin=2), grow=self._place)
        )

    def begin(self, *, may_outline: bool) -> None:
        self.scene = self._chosen = None
        self.outline.setChecked(False)
        self.outline.setVisible(may_outline)

    def use_canvas(self, canvas: Canvas3D) -> None:
        self.canvas = canvas
        canvas.clicked.connect(self._click)
        self._place.put(canvas)
        self.keep_canvas()
        self._draw()
        self._fitting.start()

    def keep_canvas(self) -> None:
        self.is_final = True

    def shut_down(self) -> None:
        self._fitting.stop()
        self.canvas.shut_down()

    def show_specimen(self, scene: Scene, points: Array, template: Template, guessed: Links, fault: str) -> None:
        """Show a scene without turning the view. `points` are the landmarks as their file gave them."""
        if self.scene is None:
            self.numbers.setChecked(len(points) <= _MOST_NUMBERED)
        if self.scene is None or (self.scene.mean.shape, self._points.shape) != (scene.mean.shape, points.shape):
            self._chosen = None
            self._fitting.start()
        self.scene, self._points, self._template, self._guessed = scene, points, template, guessed
        self.fault.setText(fault)
        self.fault.setVisible(bool(fault))
        self._draw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._fitting.start()

    def _turn_to(self, plane: Plane) -> None:
        self._plane = plane
        self._fitting.start()

    def _draw(self) -> None:
        if scene := self.scene:
            marked = [*scene.marked, *([] if self._chosen is None else [self._chosen])]
            links = self._template.links or (() if self.outline.isChecked() else self._guessed)
            mean = scene.mean if self.mean.isChecked() or self.fault.text() else scene.mean[:0]
            self.canvas.show_scene(
                replace(scene, mean=mean, marked=marked, links=links, numbered=self.numbers.isChecked())
            )
            self.prompt.setText(self._advice())

    def _advice(self) -> str:
        if self.outline.isChecked():
            return "Click landmarks in turn to join them, or to part them again. Click empty space to lift the pen."
        if self._chosen is None:
            return "Drag to turn it, and click a landmark to name it."
        name = "".join(f" ({each})" for each in self._template.points[self._chosen :][:1] if each)
        return f"Landmark {self._chosen + 1}{name} is at {', '.join(f'{v:.5g}' for v in self._points[self._chosen])}."

    def _lift_pen(self) -> None:
        self._chosen = None
        self._draw()

    def _click(self, point: int | None) -> None:
        first, self._chosen = self._chosen, point
        if self.outline.isChecked() and first is not None and point is not None:
            self.links_changed.emit(toggle_link(self._template.links, first, point))
        self._draw()
