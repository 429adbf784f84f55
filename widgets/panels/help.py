"""The manual, offline."""

import re
from importlib.resources import files
from typing import Any

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QTextDocument
from PySide6.QtWidgets import QDialog, QListWidget, QTextBrowser, QWidget

from morphosort.widgets.common.controls import named, row

_DOCS = files("morphosort.docs")
_IMAGE_WIDTH = 740


class _Page(QTextBrowser):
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
        contents = re.findall(r"\[([^]]+)]\(([\w-]+\.md)\)", _DOCS.joinpath("README.md").read_text(encoding="utf-8"))
        self._files = [file for _, file in contents]
        self.contents = named(QListWidget(), "Pages")
        self.contents.addItems([title for title, _ in contents])
        self.contents.setFixedWidth(self.contents.sizeHintForColumn(0) + 24)
        self.page = named(_Page(), "Page")
        self.page.setOpenLinks(False)
        self.page.document().setDocumentMargin(16)
        self.page.anchorClicked.connect(self._follow)
        self.contents.currentRowChanged.connect(self._show)
        self.contents.setCurrentRow(0)
        self.setLayout(row(self.contents, self.page, margin=6))
        self.resize(self.contents.width() + _IMAGE_WIDTH + 80, 680)

    def _show(self, position: int) -> None:
        self.page.setMarkdown(_DOCS.joinpath(self._files[position]).read_text(encoding="utf-8"))

    def _follow(self, link: QUrl) -> None:
        if link.fileName() in self._files:
            self.contents.setCurrentRow(self._files.index(link.fileName()))
