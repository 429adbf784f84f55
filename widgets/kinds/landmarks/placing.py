"""The strip under a photo that says how automatic placing stands, and offers its next step."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from morphosort.widgets.common import controls as ui


class PlacingBar(QWidget):
    place_wanted = Signal()
    confirm_wanted = Signal()
    by_hand_wanted = Signal()
    install_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.status = ui.named(ui.label(), "Automatic placing")
        self.place = ui.button(
            "Place the rest",
            "Learn from the digitised photos, and place the landmarks on all the others (P)",
            self.place_wanted.emit,
            style="primary",
        )
        self.confirm = ui.button(
            "Confirm",
            "The selected specimens' landmarks are right. Go on to the least certain (C)",
            self.confirm_wanted.emit,
            style="primary",
        )
        self.by_hand = ui.button(
            "Place by hand", "Take this photo's unconfirmed landmarks away, to click them", self.by_hand_wanted.emit
        )
        self.install = ui.button("Install the network…", "Automatic placing needs it", self.install_wanted.emit)
        buttons = self.install, self.by_hand, self.place, self.confirm
        self.setLayout(ui.row(self.status, *buttons, grow=self.status))
        self.hide()

    def show_state(self, text: str, *, warning: bool, may_place: bool, selected: int, needs_network: bool) -> None:
        """`selected` counts the selected specimens that have unconfirmed points."""
        self.status.setText(text)
        ui.restyle(self.status, look="warning" if warning else "")
        self.place.setVisible(may_place)
        ui.restyle(self.place, look="" if selected else "primary")
        self.confirm.setText(f"Confirm {selected:,}" if selected > 1 else "Confirm")
        self.confirm.setVisible(selected > 0)
        self.by_hand.setVisible(selected == 1)
        self.install.setVisible(needs_network)
        self.setVisible(bool(text))
