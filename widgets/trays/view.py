"""A picture of a tray, on which its outlines are drawn and mended."""

from PySide6.QtWidgets import QWidget

from morphosort.engine.core.arrays import Array
from morphosort.widgets.common import controls as ui
from morphosort.widgets.plots.canvas import PictureBox, dark_canvas
from morphosort.widgets.plots.pane import pane_over


class TrayView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.canvas, self.view = dark_canvas("Tray"), PictureBox()
        self.canvas.addItem(self.view)
        self.pane = pane_over(self.view)
        self.setLayout(ui.column(self.canvas))

    def show_picture(self, picture: Array, levels: tuple[float, float]) -> None:
        self.view.show_picture(picture, levels)
        self.fit()

    def fit(self) -> None:
        """Show the whole tray, and go on doing so as the panel changes size, until the user zooms."""
        self.view.setDefaultPadding(0.01)
        self.view.enableAutoRange()
