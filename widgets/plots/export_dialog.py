"""Choosing the size of a saved figure, with a preview."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLabel, QWidget

from morphosort.widgets.common import controls as ui
from morphosort.widgets.plots.export import ExportOptions, laid_out
from morphosort.widgets.plots.figure import Figure
from morphosort.widgets.plots.groups import GroupShape

_PREVIEW = 660, 460
_LEAST_MM, _MOST_MM = 50, 300


class ExportDialog(QDialog):
    def __init__(self, figure: Figure, parent: QWidget) -> None:
        super().__init__(parent)
        self._figure = figure
        self.setWindowTitle("Save the plot")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        figure.destroyed.connect(self.reject)  # A new result may replace it meanwhile.
        usual = round(ExportOptions().width)
        self._width = ui.spin_box("Width", "A journal's column is about 85 mm", _LEAST_MM, _MOST_MM, usual, " mm")
        self._height = ui.spin_box("Height", "The lowest value fits the data", _LEAST_MM - 20, _MOST_MM, 0, " mm")
        self._height.setSpecialValueText("Automatic")
        for box in (self._width, self._height):
            box.setKeyboardTracking(False)
            box.setSingleStep(5)
            box.valueChanged.connect(self._show_preview)
        shapes = [("No outlines", None), *((each.value, each) for each in GroupShape)]
        self._groups = ui.Choice("Round each class", shapes).on_pick(self._show_preview)
        self.preview = ui.named(QLabel(alignment=Qt.AlignmentFlag.AlignCenter), "Preview")
        self.preview.setFixedSize(*_PREVIEW)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.addButton("Save as…", QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        width, height = (ui.label(text, wrap=False) for text in ("Width", "Height"))
        controls = ui.row(width, self._width, height, self._height, self._groups, ui.STRETCH, buttons)
        self.setLayout(ui.column(self.preview, controls, margin=10))
        self._groups.setVisible(any(panel.ids for panel in figure.panels))
        self._show_preview()

    @property
    def options(self) -> ExportOptions:
        height = self._height.value()
        return ExportOptions(
            self._width.value(), None if height == self._height.minimum() else height, self._groups.value
        )

    def _show_preview(self) -> None:
        ratio = self.devicePixelRatioF()
        with laid_out(self._figure, self.options) as sheet:
            zoom = min(_PREVIEW[0] / sheet.area.width(), _PREVIEW[1] / sheet.area.height())
            image = sheet.image(zoom * ratio * sheet.dpi)
        image.setDevicePixelRatio(ratio)
        self.preview.setPixmap(QPixmap.fromImage(image))
