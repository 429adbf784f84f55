"""What the volume viewer shows, and the interface of the two canvases that can show it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from morphosort.engine.core.arrays import Array
from morphosort.engine.kinds.volumes.resampling import Fractions
from morphosort.engine.segment.layout import Place
from morphosort.engine.segment.outlines.meshes import Meshes
from morphosort.widgets.plots.pane import Pane

WHOLE_BOX = ((0.0, 1.0),) * 3


@dataclass(frozen=True, eq=False)
class VolumeData:
    """The voxels in view, and how to scale them."""

    frames: Array
    """T × Z × Y × X; one frame for a volume that is not part of a sequence."""
    coarse: Array
    """The same, small enough to render in 3D."""
    spacing: tuple[float, ...]
    levels: tuple[float, float]
    bright: float
    """A white level that a few very bright voxels do not spoil."""
    ids: tuple[str, ...]


@dataclass(frozen=True)
class DisplayOptions:
    contrast: tuple[float, float]
    colours: str
    three_d: bool
    axis: int
    box: Fractions
    threshold: float | None
    drawing: bool
    """Whether a drag draws the crop box."""


@dataclass(frozen=True)
class ColourBar:
    title: str
    low: str
    high: str
    colours: tuple[str, ...]


@dataclass(frozen=True)
class Surfaces:
    meshes: Meshes
    colours: Mapping[int, str]
    """By the objects' numbers."""
    places: Sequence[Place] = ()
    """The objects that are to show their numbers."""
    chosen: Collection[int] = ()
    colour_bar: ColourBar | None = None


class VolumeCanvas(QWidget):
    frame_changed = Signal(int)
    box_drawn = Signal(object)
    """For each of the two axes in view, where the box starts and ends, from 0 to 1."""
    panes: list[Pane]

    def show_place(self, place: Place) -> None:
        """Go to a slice that passes through the specimen."""
        raise NotImplementedError

    def show_surfaces(self, surfaces: Surfaces | None) -> None:
        """Show these in 3D in place of the voxels, if the canvas has 3D."""

    def show_scan(self, scan: VolumeData | None, options: DisplayOptions) -> None:
        raise NotImplementedError

    def show_frame(self, frame: int) -> None:
        raise NotImplementedError

    def pause(self) -> None:
        raise NotImplementedError

    def shut_down(self) -> None:
        raise NotImplementedError
