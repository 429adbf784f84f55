"""The spot check: one sheet of the sure answers that were drawn at random."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent, QPen, QPixmap, QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QMenu, QWidget

from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.class_styles import ClassStyles
from morphosort.widgets.common.painting import draw_fitted
from morphosort.widgets.common.theme import colour
from morphosort.widgets.plots.canvas import BACKGROUND

_GAP, _LARGEST = 4, 260


@dataclass(frozen=True)
class SampledSpecimen:
    """A specimen on the sheet."""

    id: str
    name: str
    answer: str
    decision: str


class _Tile(QAbstractButton):
    def __init__(self, parent: QWidget, drawn: SampledSpecimen) -> None:
        super().__init__(parent)
        self.drawn, self.pixmap, self.marks, self.is_captioned = drawn, QPixmap(), ClassStyles(), False
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        ui.named(self, drawn.name, f"{drawn.name}, called {drawn.answer}. Click if it is not.")

    def paintEvent(self, event: QPaintEvent) -> None:
        drawn, area, line = self.drawn, self.rect(), self.fontMetrics().height() + 4
        is_corrected = drawn.decision not in ("", drawn.answer)
        name = drawn.decision or drawn.answer
        with QPainter(self) as painter:
            painter.fillRect(area, QColor(BACKGROUND))
            draw_fitted(painter, self.pixmap, area.adjusted(0, 0, 0, -line * self.is_captioned))
            if is_corrected or self.is_captioned:
                caption, ground = area.adjusted(0, area.height() - line, 0, 0), QColor(self.marks.colour(name))
                painter.fillRect(caption, ground)
                painter.setPen(QColor("black" if ground.lightnessF() > 0.42 else "white"))
                text = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, area.width() - 4)
                painter.drawText(caption, Qt.AlignmentFlag.AlignCenter, text)
            if is_corrected or self.hasFocus():
                painter.setPen(QPen(colour("danger" if is_corrected else "accent"), 4))
                painter.drawRect(area.adjusted(2, 2, -2, -2))


class _Sheet(QWidget):
    """A grid of tiles, each as large as lets them all be seen at once."""

    def __init__(self) -> None:
        super().__init__()
        self.tiles: list[_Tile] = []
        self._across = 1
        self.setMinimumSize(300, 200)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.arrange()

    def arrange(self) -> None:
        count = max(len(self.tiles), 1)
        # The side of a tile for each number of columns.
        sides = {
            n: min(self.width() // n, self.height() // math.ceil(count / n), _LARGEST) for n in range(1, count + 1)
        }
        self._across = max(sides, key=lambda across: (sides[across], across))
        side = sides[self._across]
        left = (self.width() - side * self._across + _GAP) // 2
        for position, tile in enumerate(self.tiles):
            row, column = divmod(position, self._across)
            tile.setGeometry(left + column * side, row * side, side - _GAP, side - _GAP)


class SpotCheckPanel(QWidget):
    picked = Signal(str)
    """The id of a specimen that was clicked."""
    decided = Signal(str, object)
    """An id and its class. '' takes a correction back, and None asks for a class that the lot lacks."""
    confirmed = Signal()
    onward_wanted = Signal()
    back_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.headline, self.advice, self._sheet = ui.label(style="heading"), ui.label(style="quiet"), _Sheet()
        self.confirm = ui.button(
            "All are right", "Decide the others as they were called", self.confirmed.emit, style="primary"
        )
        self.onward = ui.button("Go on", "Go to the next step", self.onward_wanted.emit, style="primary")
        self._marks = ClassStyles()
        back = ui.button("‹  Back", "Return to the single specimens", self.back_wanted.emit)
        foot = ui.row(back, self.advice, self.confirm, self.onward, grow=self.advice)
        self.setLayout(ui.column(self.headline, self._sheet, foot, grow=self._sheet, margin=8))

    @property
    def tiles(self) -> list[_Tile]:
        return self._sheet.tiles

    def show_sheet(self, sheet: Sequence[SampledSpecimen], marks: ClassStyles, advice: str) -> None:
        if [each.id for each in sheet] != [tile.drawn.id for tile in self.tiles]:
            self._replace_tiles(sheet)
        answers, self._marks = {each.answer for each in sheet}, marks
        for tile, drawn in zip(self.tiles, sheet, strict=True):
            tile.drawn, tile.marks, tile.is_captioned = drawn, marks, len(answers) > 1
            tile.setAccessibleDescription(drawn.decision or drawn.answer)
            tile.update()
        self.headline.setText(
            f"These were called “{min(answers)}”. Click any that is not."
            if len(answers) == 1
            else "Each is shown with the class that it was called. Click any that is wrong."
        )
        is_corrected = any(each.decision not in ("", each.answer) for each in sheet)
        self.confirm.setText("The rest are right" if is_corrected else "All are right")
        self.advice.setText(advice)
        self.confirm.show()
        self.onward.hide()

    def show_nothing(self, headline: str, advice: str = "", onward: str = "") -> None:
        self._replace_tiles(())
        self.headline.setText(headline)
        self.advice.setText(advice)
        self.onward.setText(onward)
        self.onward.setVisible(bool(onward))
        self.confirm.hide()

    def show_pictures(self, pictures: Sequence[QPixmap]) -> None:
        for tile, picture in zip(self.tiles, pictures, strict=True):
            tile.pixmap = picture
            tile.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter presses the main button. The arrows move between the tiles, and Space clicks one."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not event.isAutoRepeat():
            (self.confirm if self.confirm.isVisible() else self.onward).click()
        else:
            super().keyPressEvent(event)

    def _replace_tiles(self, sheet: Sequence[SampledSpecimen]) -> None:
        for tile in self.tiles:
            tile.hide()
            tile.deleteLater()
        self._sheet.tiles = [_Tile(self._sheet, each) for each in sheet]
        for tile in self.tiles:
            tile.clicked.connect(partial(self._ask, tile))
            tile.show()
        self._sheet.arrange()

    def _ask(self, tile: _Tile) -> None:
        drawn, menu = tile.drawn, QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for name in self._marks.classes:
            if name != (drawn.decision or drawn.answer):
                action = menu.addAction(self._marks.icon(name), f"It is {ui.without_mnemonic(name)}")
                action.triggered.connect(self._deciding(drawn.id, "" if name == drawn.answer else name))
        menu.addAction("It is something else…").triggered.connect(self._deciding(drawn.id, None))
        self.picked.emit(drawn.id)
        menu.popup(tile.mapToGlobal(tile.rect().bottomLeft()))

    def _deciding(self, specimen_id: str, name: str | None) -> Callable[[], None]:
        return lambda: self.decided.emit(specimen_id, name)
