"""Light and dark themes. Qt's own colour scheme does nothing on bare X11, so the palette is ours."""

from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

_Role = QPalette.ColorRole
_COLOURS = {
    "light": {"window": "#f3f5f7", "base": "#ffffff", "stripe": "#f7f9fb", "button": "#fbfcfd", "ink": "#1d2329"}
    | {"quiet": "#56626d", "faint": "#98a1aa", "line": "#d5dbe1", "hover": "#e4edf5", "accent": "#0b6aa8"}
    | {"on_accent": "#ffffff", "link": "#0b6aa8", "done": "#1a7f4b", "warning": "#9a4a00", "danger": "#b3261e"}
    | {"good": "#dff1e4", "notice": "#fff3d1", "bad": "#fde3e0"},
    "dark": {"window": "#272b30", "base": "#1b1e22", "stripe": "#212529", "button": "#353a41", "ink": "#e8eaed"}
    | {"quiet": "#a8b2bc", "faint": "#747d86", "line": "#424950", "hover": "#33414e", "accent": "#2877b0"}
    | {"on_accent": "#ffffff", "link": "#74bdf2", "done": "#62cf93", "warning": "#ffc061", "danger": "#ff9c92"}
    | {"good": "#24432f", "notice": "#4a3f1d", "bad": "#562a27"},
}
_ROLES = {
    "window": (_Role.Window, _Role.ToolTipBase),
    "base": (_Role.Base,),
    "stripe": (_Role.AlternateBase,),
    "ink": (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText),
    "quiet": (_Role.PlaceholderText,),
    "accent": (_Role.Highlight, _Role.Accent),
}
_STYLE = """
QLabel[look="lead"] {{ font-weight: 600; }}
QLabel[look="heading"] {{ font-size: 12pt; font-weight: 600; }}
QLabel[look="title"] {{ font-size: 22pt; font-weight: 600; }}
QLabel[look="quiet"] {{ color: {quiet}; }}
QLabel[look="warning"] {{ color: {warning}; }}
QToolButton:checked {{ background: {accent}; color: {on_accent}; border: none; border-radius: 3px; padding: 3px; }}
QCheckBox::indicator:unchecked {{ border: 1px solid {quiet}; background: {base}; width: 11px; height: 11px; }}
QPushButton[look="primary"] {{
    background: {accent}; color: {on_accent}; font-weight: 600;
    border: 1px solid {accent}; border-radius: 5px; padding: 8px 12px;
}}
QPushButton[look="primary"]:hover, QPushButton[look="primary"]:focus {{ border-color: {ink}; }}
QPushButton[look="primary"]:disabled {{ background: {line}; border-color: {line}; color: {quiet}; }}
QPushButton[look="row"], QPushButton[look="card"] {{
    background: {base}; border: 1px solid {line}; border-radius: 5px; padding: 5px 8px; text-align: left;
}}
QPushButton[look="row"]:hover, QPushButton[look="card"]:hover {{ background: {hover}; border-color: {accent}; }}
QPushButton[look="row"]:focus, QPushButton[look="card"]:focus {{ border-color: {accent}; }}
QPushButton[look="row"][held="true"] {{ background: {hover}; border-color: {accent}; }}
QPushButton[look="row"]:pressed {{ background: {good}; border: 2px solid {done}; }}
QPushButton[look="row"]:disabled {{ background: transparent; color: {faint}; }}
QToolBar#Steps {{ background: {base}; border: none; border-bottom: 1px solid {line}; padding: 4px 6px; spacing: 0; }}
QToolButton[look="step"] {{ border: 1px solid transparent; border-radius: 6px; padding: 5px 9px; font-size: 10.5pt; }}
QToolButton[look="step"]:hover {{ background: {hover}; }}
QToolButton[look="step"]:focus {{ border-color: {ink}; }}
QToolButton[look="step"]:checked {{ background: {accent}; color: {on_accent}; border-color: {accent}; }}
QToolButton[look="details"] {{ border: 1px solid {line}; border-radius: 6px; padding: 4px 9px; }}
QToolButton[look="details"]:hover, QToolButton[look="details"]:focus {{ border-color: {accent}; }}
QToolButton[look="tile"] {{ background: {base}; border: 1px solid {line}; border-radius: 8px; padding: 8px; }}
QToolButton[look="tile"]:hover, QToolButton[look="tile"]:focus {{ background: {hover}; border-color: {accent}; }}
QToolButton[look="tile"]::menu-indicator {{ image: none; }}
QToolButton[look="tool"] {{ background: {base}; border: 1px solid {line}; border-radius: 4px; padding: 3px; }}
QToolButton[look="tool"]:hover, QToolButton[look="tool"]:focus {{ border-color: {accent}; }}
QToolButton[look="tool"]:checked {{ background: {accent}; }}
QFrame#notice {{ background: {notice}; border-radius: 5px; }}
QFrame#notice[level="GOOD"] {{ background: {good}; }}
QFrame#notice[level="ERROR"] {{ background: {bad}; }}
QFrame#drop {{ border: 2px dashed {faint}; border-radius: 10px; background: {base}; }}
QFrame#card {{ border: 1px solid {line}; border-radius: 6px; background: {base}; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QMainWindow::separator {{ background: {window}; width: 5px; height: 5px; }}
QMainWindow::separator:hover {{ background: {line}; }}
QStatusBar {{ border-top: 1px solid {line}; }}
QStatusBar::item {{ border: none; }}
"""


def apply_theme(application: QApplication, name: str) -> None:
    colours = _COLOURS[name]
    style = _STYLE.format(**colours)
    if style == application.styleSheet():  # Setting it restyles every widget.
        return
    palette = QPalette(QColor(colours["button"]), QColor(colours["window"]))
    for colour, roles in _ROLES.items():
        for role in roles:
            palette.setColor(role, QColor(colours[colour]))
    for role in _ROLES["ink"]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(colours["faint"]))
    palette.setColor(_Role.HighlightedText, QColor("white"))
    palette.setColor(_Role.Link, QColor(colours["link"]))
    if not application.styleSheet():
        application.setStyle("Fusion")
    application.setPalette(palette)
    application.setStyleSheet(style)


def ink() -> QColor:
    return QApplication.palette().color(_Role.Text)


def paper() -> QColor:
    return QApplication.palette().color(_Role.Base)


def on_white(own: QColor) -> QColor:
    """Return the light theme's colour in place of the dark theme's ink, paper or lines, and any other as it is."""
    role = next((role for role in ("ink", "base", "faint", "line") if _COLOURS["dark"][role] == own.name()), None)
    light = QColor(_COLOURS["light"][role] if role else own)
    light.setAlpha(own.alpha())
    return light


def is_dark() -> bool:
    return paper().lightness() < 128


def colour(role: str) -> QColor:
    return QColor(_COLOURS["dark" if is_dark() else "light"][role])
