"""Small building blocks for panels. Users' text is never taken for markup."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from html import escape
from typing import Any, TypeVar

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QFocusEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QBoxLayout,
    QComboBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSpinBox,
    QToolButton,
    QVBoxLayout,
    QWidget,
    QWidgetAction,
)

from morphosort.widgets.common.icons import icon

W = TypeVar("W", bound=QWidget)
STRETCH = None
ROOMY = 400
"""A panel that is narrower than this shows less."""
Part = QWidget | QLayout | None


def label(text: str = "", *, style: str = "", wrap: bool = True) -> QLabel:
    """Return a plain-text label. `style` is 'lead', 'quiet', 'warning', 'heading' or 'title'."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(wrap)
    widget.setProperty("look", style)
    return widget


def hint(text: str) -> QLabel:
    """Return a quiet, centred label for an empty panel."""
    widget = label(text, style="quiet")
    widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
    widget.setMargin(12)
    return widget


def tip(text: str) -> str:
    """Return text as a tooltip that wraps and is never read as markup."""
    return f"<p>{escape(text)}</p>" if text else ""


def named(widget: W, name: str, tooltip: str = "") -> W:
    """Give a widget its accessible name and tooltip, and return it."""
    widget.setAccessibleName(name)
    widget.setToolTip(tip(tooltip))
    return widget


def without_mnemonic(text: str) -> str:
    return text.replace("&", "&&")


def button(text: str, tooltip: str, pressed: Callable[[], object], *, style: str = "") -> QPushButton:
    """Return a push button. `style` is 'primary' for a step's main button, or 'row' for one of a list."""
    widget = named(QPushButton(without_mnemonic(text)), text, tooltip)
    widget.setProperty("look", style)
    widget.setAutoDefault(False)
    if style == "primary":  # It is often disabled by its own click, which would send the focus astray.
        widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        widget.clicked.connect(finish_typing)
    widget.clicked.connect(lambda: pressed())
    return widget


def tool(text: str, tooltip: str, pressed: Callable[[], object] | None = None, *, toggle: bool = False) -> QToolButton:
    widget = named(QToolButton(), text, tooltip)
    widget.setText(without_mnemonic(text))
    widget.setCheckable(toggle)
    if pressed:
        widget.clicked.connect(lambda: pressed())
    return widget


def icon_tool(
    text: str, picture: str, tooltip: str, pressed: Callable[[], object] | None = None, *, toggle: bool = False
) -> QToolButton:
    """Return a tool button that shows only its icon. `text` names it for screen readers."""
    widget = tool(text, tooltip, pressed, toggle=toggle)
    widget.setIcon(icon(picture))
    widget.setAutoRaise(True)
    return widget


def retitle(widget: QAbstractButton, text: str) -> None:
    """Change a button's text, and its name for screen readers."""
    widget.setText(without_mnemonic(text))
    widget.setAccessibleName(text)


def restyle(widget: QWidget, **properties: object) -> None:
    """Set properties that the theme's style sheet reads."""
    if any(widget.property(name) != value for name, value in properties.items()):
        for name, value in properties.items():
            widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


class ElidedLabel(QLabel):
    """A one-line label that elides its text to fit, and never asks for more room."""

    def __init__(self, style: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("look", style)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


class Choice(QComboBox):
    """A combo box of (text, value) options. It ignores the wheel, so that scrolling changes no setting."""

    def __init__(self, name: str, options: Iterable[tuple[str, Any]] = (), tooltip: str = "") -> None:
        super().__init__()
        named(self, name, tooltip)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(8)
        self.offer(options)

    def offer(self, options: Iterable[tuple[str, Any]], value: Any = None) -> None:
        options = list(options)
        self._values = [each for _, each in options]
        self.clear()
        self.addItems([text for text, _ in options])
        self.show_value(value)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        super().showPopup()

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()] if self._values else None

    def show_value(self, value: Any) -> None:
        self.setCurrentIndex(self._values.index(value) if value in self._values else 0)

    def on_pick(self, picked: Callable[[], object]) -> "Choice":
        """Call `picked` when the user picks an option, but not on `show_value`, and return this box."""
        self.activated.connect(lambda _: picked())
        return self

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


def plain_options(texts: Iterable[str]) -> list[tuple[str, str]]:
    return [(text, text) for text in texts]


def spin_box(name: str, tooltip: str, low: int, high: int, value: int = 0, suffix: str = "") -> QSpinBox:
    widget = named(QSpinBox(), name, tooltip)
    widget.setRange(low, high)
    widget.setValue(value)
    widget.setSuffix(suffix)
    widget.setKeyboardTracking(False)
    return widget


def _filled(layout: QBoxLayout, parts: Iterable[Part], grow: Part, margin: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(4)
    for part in parts:
        if part is STRETCH:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, int(part is grow))
        else:
            layout.addWidget(part, int(part is grow))
    return layout


def row(*parts: Part, grow: Part = None, margin: int = 0) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, grow, margin)


def column(*parts: Part, grow: Part = None, margin: int = 0) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, grow, margin)


def form(*rows: tuple[str, QWidget | QLayout]) -> QFormLayout:
    layout = QFormLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setVerticalSpacing(4)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for title, field in rows:
        layout.addRow(label(title, wrap=False), field)
    return layout


def container(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def pop_up(button: QToolButton, layout: QLayout) -> None:
    """Make a button open a small panel of controls."""
    menu = QMenu(button)
    panel = QWidgetAction(menu)
    panel.setDefaultWidget(container(column(layout, margin=8)))
    menu.addAction(panel)
    button.setMenu(menu)
    button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)


class WhenRoomy(QWidget):
    """Holds a viewer's tools, which go away in a narrow panel and never widen it."""

    def __init__(self, layout: QLayout) -> None:
        super().__init__()
        self._content = container(layout)
        self.setLayout(column(self._content))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Maximum)
        self.setMinimumSize(1, 1)

    def resizeEvent(self, event: QResizeEvent) -> None:
        # A layout ignores a change that is made while it runs.
        QTimer.singleShot(0, self, lambda: self._content.setVisible(self.width() >= ROOMY))


def scroll_area(layout: QLayout) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setWidget(container(layout))
    return area


class Placeholder(QWidget):
    """A place whose content is replaced as a whole."""

    def __init__(self, content: QWidget | None = None) -> None:
        super().__init__()
        self._layout = column()
        self.setLayout(self._layout)
        self.content: QWidget | None = None
        self.put(content)

    def put(self, content: QWidget | None) -> None:
        if self.content is not None:
            self._layout.removeWidget(self.content)
            self.content.hide()
            self.content.deleteLater()
        self.content = content
        if content is not None:
            self._layout.addWidget(content)
            content.show()


def finish_typing() -> None:
    """Commit the text of the field that is being typed in, since toolbars, menus and drops do not take its focus.

    A window that lies behind the file manager has no focus to lose, so the field is sent that event directly.
    """
    for window in QApplication.topLevelWidgets():
        field = window.focusWidget() if window.isVisible() else None
        if isinstance(field, QLineEdit | QAbstractSpinBox | QPlainTextEdit | QComboBox):
            had_focus = field.hasFocus()
            QApplication.sendEvent(field, QFocusEvent(QEvent.Type.FocusOut))
            if had_focus:
                QApplication.sendEvent(field, QFocusEvent(QEvent.Type.FocusIn))


@contextmanager
def signals_blocked(*senders: QObject) -> Iterator[None]:
    """Block the senders' signals, so that values set by the program do not count as the user's edits."""
    before = [sender.blockSignals(True) for sender in senders]
    try:
        yield
    finally:
        for sender, was in zip(senders, before, strict=True):
            sender.blockSignals(was)
