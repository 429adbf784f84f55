"""Icons, by their Material Design names, in the colours of the present theme."""

from functools import cache
from pathlib import Path
from typing import Any

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QIcon, QIconEngine, QPainter, QPixmap

from morphosort.widgets.common.theme import colour


@cache
def _glyph(name: str, tint: str) -> QIcon:
    return QIcon(icon_font().icon(f"mdi6.{name}", color=tint))


@cache
def _pixmap(name: str, tint: str, width: int, height: int) -> QPixmap:
    pixmap = QPixmap(width, height)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        _glyph(name, tint).paint(painter, pixmap.rect())
    return pixmap


@cache
def icon_font() -> Any:
    """Load one of QtAwesome's twelve fonts. Loading them all would stall the window."""
    import qtawesome  # type: ignore[import-untyped]

    folder = Path(qtawesome.__file__).with_name("fonts")
    font, names = (max(folder.glob(f"materialdesignicons6-*.{suffix}")).name for suffix in ("ttf", "json"))
    return qtawesome.IconicFont(("mdi6", font, names))


class _Themed(QIconEngine):
    def __init__(self, name: str, role: str) -> None:
        super().__init__()
        self._name, self._role = name, role

    def _tint(self, mode: QIcon.Mode, state: QIcon.State) -> str:
        role = "faint" if mode == QIcon.Mode.Disabled else "on_accent" if state == QIcon.State.On else self._role
        return colour(role).name()

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        _glyph(self._name, self._tint(mode, state)).paint(painter, rect)

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        return _pixmap(self._name, self._tint(mode, state), size.width(), size.height())

    def clone(self) -> QIconEngine:
        return _Themed(self._name, self._role)


@cache
def icon(name: str, role: str = "ink") -> QIcon:
    """Return an icon in the theme's colour for `role`. Nothing is loaded until it is painted."""
    return QIcon(_Themed(name, role)) if name else QIcon()
