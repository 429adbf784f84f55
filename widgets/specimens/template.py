"""Naming the landmarks that are to be placed."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QLineEdit, QPlainTextEdit, QWidget

from morphosort.engine.project.types import Template, in_order
from morphosort.widgets.common import controls as ui


class TemplateDialog(QDialog):
    def __init__(self, parent: QWidget, template: Template, count: int | None) -> None:
        """`count` is given once specimens have fixed the number of landmarks."""
        super().__init__(parent)
        self.setWindowTitle("Landmark template")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._links = template.links
        self.name = ui.named(QLineEdit(template.name), "Template name")
        self.name.setPlaceholderText("For example, left forewing")
        self.count = ui.whole_number(
            "Landmarks", "How many points each specimen has.", 3, max(count or 0, 500), count or 10
        )
        self.count.setEnabled(count is None)
        self.points = ui.named(QPlainTextEdit("\n".join(template.points).rstrip()), "Landmark names")
        self.points.setPlaceholderText("Optional: one name on each line, in the order of clicking")
        self.points.setTabChangesFocus(True)
        if count is None:
            self.points.textChanged.connect(lambda: self.count.setValue(len(self._names())))
        self.in_order = ui.named(
            QCheckBox("Join the landmarks in order"), "Join in order", "The outline can be redrawn on the shape."
        )
        self.in_order.setChecked(count is None)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        fields = ui.form(
            ("Name", self.name), ("Landmark names", self.points), ("Landmarks", self.count), ("Outline", self.in_order)
        )
        self.setLayout(ui.column(fields, buttons, margin=10))
        self.resize(480, 340)

    def _names(self) -> list[str]:
        return [line.strip() for line in self.points.toPlainText().rstrip().splitlines()]

    @property
    def template(self) -> Template:
        count = self.count.value()
        names = (*self._names(), *[""] * count)[:count]
        return Template(self.name.text().strip(), names, in_order(count) if self.in_order.isChecked() else self._links)
