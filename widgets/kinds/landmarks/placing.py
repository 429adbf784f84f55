"""The strip that says how automatic placing stands, and the sheet of photos on which it is checked."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QDialog, QListWidget, QListWidgetItem, QWidget

from morphosort.engine.core.arrays import Array
from morphosort.engine.project.types import Specimen
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.class_styles import thumbnail


class PlacingBar(QWidget):
    place_wanted = Signal()
    confirm_wanted = Signal()
    by_hand_wanted = Signal()
    install_wanted = Signal()
    sheet_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.status = ui.named(ui.label(), "Automatic placing")
        self.place = ui.button(
            "Place the rest",
            "Learn from the digitised photos, and place the landmarks on all the others (P)",
            self.place_wanted.emit,
        )
        self.confirm = ui.button(
            "Confirm",
            "The selected specimens' landmarks are right. Go on to the least certain (C)",
            self.confirm_wanted.emit,
        )
        self.by_hand = ui.button(
            "Place by hand", "Take this photo's unconfirmed landmarks away, to click them", self.by_hand_wanted.emit
        )
        self.install = ui.button("Install the network…", "Automatic placing needs it", self.install_wanted.emit)
        self.sheet = ui.button("See all…", "Check the placed photos side by side", self.sheet_wanted.emit)
        buttons = self.install, self.sheet, self.by_hand, self.place, self.confirm
        self.setLayout(ui.row(self.status, *buttons, grow=self.status))
        self.hide()

    def show_state(
        self, text: str, *, warning: bool, may_place: bool, selected: int, waiting: int, needs_network: bool
    ) -> None:
        """Show the status and the buttons that apply.

        `selected` counts the selected specimens that have unconfirmed points, and `waiting` all such.
        """
        self.status.setText(text)
        ui.restyle(self.status, look="warning" if warning else "")
        self.place.setVisible(may_place)
        self.confirm.setText(f"Confirm {selected:,}" if selected > 1 else "Confirm")
        self.confirm.setVisible(selected > 0)
        self.by_hand.setVisible(selected == 1)
        self.sheet.setVisible(waiting > 1)
        self.install.setVisible(needs_network)
        self.setVisible(bool(text))


def _framed(photo: QPixmap, colour: QColor) -> QPixmap:
    """Return a copy with a frame, which shows the selection better than a tint would."""
    framed = photo.copy()
    with QPainter(framed) as painter:
        painter.setPen(QPen(colour, 14, j=Qt.PenJoinStyle.MiterJoin))
        painter.drawRect(framed.rect())
    return framed


class PlacingSheet(QDialog):
    """Photos with their unconfirmed points, the least certain first."""

    SIDE = 280
    opened = Signal(str)
    confirmed = Signal(list)
    """These two give the ids of specimens."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Placed landmarks")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.heading, self.photos = ui.label(), ui.named(QListWidget(), "Placed photos")
        self.photos.setViewMode(QListWidget.ViewMode.IconMode)
        self.photos.setMovement(QListWidget.Movement.Static)
        self.photos.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.photos.setSelectionMode(QListWidget.SelectionMode.MultiSelection)
        self.photos.setIconSize(QSize(self.SIDE, self.SIDE))
        self.photos.setSpacing(4)
        self.photos.itemDoubleClicked.connect(lambda item: self.opened.emit(item.data(Qt.ItemDataRole.UserRole)))
        self.photos.itemSelectionChanged.connect(self._count_chosen)
        self.confirm = ui.button("Confirm", "The chosen photos' landmarks are right", self._confirm, style="primary")
        buttons = ui.row(ui.STRETCH, ui.button("Close", "", self.close), self.confirm)
        self.setLayout(ui.column(self.heading, self.photos, buttons, grow=self.photos, margin=8))
        self.resize(parent.size() * 0.92)

    def show_photos(self, specimens: Sequence[Specimen], pictures: Sequence[Array], waiting: int) -> None:
        which = f"The {len(specimens)} least certain of {waiting:,}. " * (waiting > len(specimens))
        self.heading.setText(
            f"{which}Red rings mark each photo's weakest points. Click the photos that are right, and confirm them. "
            "Double-click one to correct it."
        )
        self.photos.clear()
        for specimen, picture in zip(specimens, pictures, strict=True):
            icon = QIcon(pixmap := thumbnail(picture))
            icon.addPixmap(_framed(pixmap, self.palette().highlight().color()), QIcon.Mode.Selected)
            item = QListWidgetItem(icon, specimen.name + " (doubtful)" * specimen.main.doubtful, self.photos)
            item.setData(Qt.ItemDataRole.UserRole, specimen.id)
        self._count_chosen()

    def _count_chosen(self) -> None:
        count = len(self.photos.selectedItems())
        self.confirm.setText(f"Confirm {count}" if count else "Confirm")
        self.confirm.setEnabled(count > 0)

    def _confirm(self) -> None:
        self.confirmed.emit([item.data(Qt.ItemDataRole.UserRole) for item in self.photos.selectedItems()])
