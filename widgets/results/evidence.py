"""Beside an answer: where the model looked, and the taught specimens that are most alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QObject, QSize, Qt, Signal
from PySide6.QtGui import QIcon, QKeyEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QToolButton, QWidget

from morphosort.engine.registry.parts import Heat
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.class_styles import thumbnail
from morphosort.widgets.common.painting import draw_fitted

_TILE = 84
_WARM, _HOT = np.array([230, 40, 20]), np.array([255, 220, 0])


@dataclass(frozen=True)
class Neighbour:
    picture: QPixmap
    label: str
    name: str


def _glowing(heat: Heat) -> QPixmap:
    if heat.values is None:
        return thumbnail(heat.picture)
    values = heat.values[..., None]
    cover = 0.7 * values.clip(0) ** 0.7
    mixed = np.atleast_3d(heat.picture) * (1 - cover) + (_WARM + (_HOT - _WARM) * values**2) * cover
    return thumbnail(mixed.astype(np.uint8))


class _Picture(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.pixmap = QPixmap()
        self.setMinimumSize(130, 130)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_fitted(painter, self.pixmap, self.rect())


class EvidencePanel(QWidget):
    alike_picked = Signal(str)
    """The name of a taught specimen."""
    heat_shown = Signal(QPixmap, str)

    def __init__(self) -> None:
        super().__init__()
        self.heat: Heat | None = None
        self.tiles: list[QToolButton] = []
        self._answer = ""
        self.caption, self._picture, self._tiles = ui.label(style="quiet"), _Picture(), ui.Placeholder()
        self.setLayout(ui.column(self.caption, self._picture, self._tiles, grow=self._picture, margin=4))

    def show_alike(self, alike: Sequence[Neighbour]) -> None:
        self.tiles = [self._tile(each) for each in alike]
        heading = ui.label("The most alike taught specimens", style="quiet")
        self._tiles.put(ui.container(ui.column(heading, ui.row(*self.tiles, ui.STRETCH))) if alike else None)

    def show_heat(self, heat: Heat | None, answer: str = "") -> None:
        self.heat, self._answer = heat, answer
        for tile in self.tiles:
            tile.setChecked(False)
        lead = f"Red and yellow parts speak for “{answer}”. " if heat and heat.values is not None else ""
        picture, caption = (_glowing(heat), f"{heat.reasons} {lead}{heat.note}".strip()) if heat else (QPixmap(), "")
        self._show(picture, caption)
        self.heat_shown.emit(picture, caption)

    def _show(self, pixmap: QPixmap, caption: str) -> None:
        self.caption.setText(caption)
        self._picture.pixmap = pixmap
        self._picture.update()

    def _tile(self, alike: Neighbour) -> QToolButton:
        tile = ui.tool("", f"{alike.name}, taught as {alike.label}. Click to see it larger.", toggle=True)
        lines = (
            self.fontMetrics().elidedText(t, Qt.TextElideMode.ElideMiddle, _TILE) for t in (alike.label, alike.name)
        )
        tile.setText(ui.without_mnemonic("\n".join(lines)))
        tile.setIcon(QIcon(alike.picture))
        tile.setIconSize(QSize(_TILE, _TILE))
        tile.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        tile.setFixedWidth(_TILE + 14)
        tile.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # A click leaves the keys with the specimens.
        tile.clicked.connect(lambda chosen: self._enlarge(tile, alike, chosen))
        return tile

    def _enlarge(self, tile: QToolButton, alike: Neighbour, chosen: bool) -> None:
        self.show_heat(self.heat, self._answer)
        if chosen:
            tile.setChecked(True)
            self._show(alike.picture, f"{alike.name}, taught as “{alike.label}”. Click it again to go back.")
            self.alike_picked.emit(alike.name)


class HeatOverlay(QWidget):
    """Covers a viewer with the heat map, for as long as H is held in it or in one of the `others`."""

    wanted = Signal()

    def __init__(self, viewer: QWidget, *others: QWidget) -> None:
        super().__init__(viewer)
        self._viewer, self.is_held = viewer, False
        self._picture, self._caption = _Picture(), ui.label()
        self.setAutoFillBackground(True)
        self.setLayout(ui.column(self._picture, self._caption, grow=self._picture, margin=4))
        self.hide()
        for widget in (viewer, *others):
            widget.installEventFilter(self)

    def show_heat(self, picture: QPixmap, caption: str) -> None:
        self._picture.pixmap = picture
        self._caption.setText(caption or "Working out what spoke for this answer…")
        self._picture.update()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_key = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_H and not event.isAutoRepeat()
        if (is_key and event.type() != QEvent.Type.ShortcutOverride) or event.type() == QEvent.Type.WindowDeactivate:
            self.is_held = event.type() == QEvent.Type.KeyPress
            self.setGeometry(self._viewer.rect())
            self.setVisible(self.is_held)
            self.raise_()
            self.wanted.emit()
        return False
