"""The manual, offline."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QColor, QImage, QTextCursor, QTextDocument
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QTextBrowser, QTextEdit, QWidget

from morphosort.widgets.common import controls as ui

_DOCS = files("morphosort.docs")
_IMAGE_WIDTH, _SIDE_WIDTH = 740, 260


class _Place(NamedTuple):
    file: str
    heading: str = ""


@cache
def _text_of(file: str) -> str:
    return _DOCS.joinpath(file).read_text(encoding="utf-8")


def _found(files: Iterable[str], words: Sequence[str]) -> list[_Place]:
    """Return the sections that have all the words: first those with them in the heading, then those with most."""
    ranks = {}
    for file in files:
        for position, section in enumerate(re.split(r"^#{2,} ", _text_of(file), flags=re.MULTILINE)):
            heading, text = section.partition("\n")[0], section.casefold()
            if all(word in text for word in words):
                in_heading = sum(word in heading.casefold() for word in words)
                place = _Place(file, heading.replace("`", "") if position else "")
                ranks[place] = -in_heading, -min(map(text.count, words))
    return sorted(ranks, key=ranks.__getitem__)


def _anchor(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading.casefold()).replace(" ", "-")


class _Page(QTextBrowser):
    def mark(self, words: Sequence[str]) -> None:
        marks = []
        for word in (word for word in words if len(word) > 1):
            cursor = self.document().find(word)
            while not cursor.isNull():
                mark: Any = QTextEdit.ExtraSelection()
                mark.cursor = cursor
                mark.format.setBackground(QColor("#ffd84d"))
                mark.format.setForeground(QColor("black"))
                marks.append(mark)
                cursor = self.document().find(word, cursor)
        self.setExtraSelections(marks)

    def turn_to(self, heading: str) -> None:
        block = self.document().begin()
        while block.isValid() and not (
            block.blockFormat().headingLevel() > 1 and _anchor(block.text()) == _anchor(heading)
        ):
            block = block.next()
        self.moveCursor(QTextCursor.MoveOperation.End)  # Lays the whole page out, so that it can be scrolled.
        top = self.document().documentLayout().blockBoundingRect(block).top() if block.isValid() else 0
        self.verticalScrollBar().setValue(round(top))

    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        file = _DOCS.joinpath("images", QUrl(name).fileName())
        if kind != QTextDocument.ResourceType.ImageResource.value or not file.is_file():
            return None
        image = QImage.fromData(file.read_bytes())
        return image.scaledToWidth(min(image.width(), _IMAGE_WIDTH), Qt.TransformationMode.SmoothTransformation)


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Manual")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        contents = re.findall(r"\[([^]]+)]\(([\w-]+\.md)\)", _text_of("README.md"))
        self._titles = {file: title for title, file in contents}
        self._listed: list[_Place] = []
        self.search = ui.named(QLineEdit(), "Search the manual", "Lists the sections that have all your words")
        self.search.setPlaceholderText("Search the manual")
        self.search.setClearButtonEnabled(True)
        self.search.textChanged.connect(self._list)
        self.contents = ui.named(QListWidget(), "Pages")
        self.contents.setWordWrap(True)
        self.contents.setSpacing(2)
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.page = ui.named(_Page(), "Page")
        self.page.setOpenLinks(False)
        self.page.document().setDocumentMargin(16)
        self.page.anchorClicked.connect(self._follow)
        self.contents.currentRowChanged.connect(self._show)
        self._file = ""
        side = ui.container(ui.column(self.search, self.contents))
        side.setFixedWidth(_SIDE_WIDTH)
        self.setLayout(ui.row(side, self.page, margin=6))
        self.resize(_SIDE_WIDTH + _IMAGE_WIDTH + 80, 680)
        self._list()

    @property
    def _words(self) -> list[str]:
        return self.search.text().casefold().split()

    def _list(self, *_: object) -> None:
        self._listed = _found(self._titles, self._words) if self._words else [_Place(file) for file in self._titles]
        with ui.signals_blocked(self.contents):
            self.contents.clear()
            for file, heading in self._listed:
                self.contents.addItem(f"{self._titles[file]} › {heading}" if heading else self._titles[file])
        self.contents.setCurrentRow(0)
        if not self._listed:
            self._file = ""
            self.page.setPlainText("No section has all of these words. Try fewer, or another word for it.")

    def _show(self, position: int) -> None:
        self._open(*self._listed[position])

    def _open(self, file: str, heading: str) -> None:
        if file != self._file:
            self._file = file
            self.page.setMarkdown(_text_of(file))
        self.page.mark(self._words)
        self.page.turn_to(heading)

    def _follow(self, link: QUrl) -> None:
        if (file := link.fileName() or self._file) in self._titles:
            self.search.clear()
            self.contents.setCurrentRow(list(self._titles).index(file))
            self._open(file, link.fragment())
