"""Light and dark themes. Qt's own colour scheme does nothing on bare X11, so the palette is ours."""

from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

_Role = QPalette.ColorRole
_COLOURS = {
    "light": {"window": "#f1f3f5", "base": "#ffffff", "stripe": "#f6f8fa", "button": "#f7f8f9", "ink": "#1d2329"}
    | {"quiet": "#5a6670", "accent": "#0b6aa8", "notice": "#fff3d1", "warning": "#9a4a00"}
    | {"good": "#dff1e4", "handle": "transparent"},
    "dark": {"window": "#2a2e33", "base": "#1d2024", "stripe": "#23272b", "button": "#383d44", "ink": "#e8eaed"}
    | {"quiet": "#a3adb7", "accent": "#2f80b9", "notice": "#4a3f1d", "warning": "#ffc061"}
    | {"good": "#24432f", "handle": "#a3adb7"},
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
QLabel[look="title"] {{ font-size: 22pt; font-weight: 600; }}
QLabel[look="quiet"] {{ color: {quiet}; }}
QLabel[look="warning"] {{ color: {warning}; }}
QToolButton:checked {{ background: {accent}; color: white; border: none; border-radius: 3px; padding: 3px; }}
QCheckBox::indicator:unchecked {{ border: 1px solid {quiet}; background: {base}; width: 11px; height: 11px; }}
QFrame#notice {{ background: {notice}; border-radius: 4px; }}
QFrame#notice[good="true"] {{ background: {good}; }}
QDockWidget::close-button, QDockWidget::float-button {{ background: {handle}; border-radius: 2px; }}
QFrame#drop {{ border: 2px dashed {quiet}; border-radius: 10px; background: {base}; }}
"""


def apply_theme(application: QApplication, name: str) -> None:
    colours = _COLOURS[name]
    palette = QPalette(QColor(colours["button"]), QColor(colours["window"]))
    for colour, roles in _ROLES.items():
        for role in roles:
            palette.setColor(role, QColor(colours[colour]))
    for role in _ROLES["ink"]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor("#8b939b"))
    palette.setColor(_Role.HighlightedText, QColor("white"))
    palette.setColor(_Role.Link, QColor(colours["accent"]).lighter(150 if name == "dark" else 100))
    if not application.styleSheet():
        application.setStyle("Fusion")
    application.setPalette(palette)
    application.setStyleSheet(_STYLE.format(**colours))


def ink() -> QColor:
    return QApplication.palette().color(_Role.Text)


def paper() -> QColor:
    return QApplication.palette().color(_Role.Base)


def is_dark() -> bool:
    return paper().lightness() < 128
