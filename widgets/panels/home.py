"""The home page: the lab's models as tiles, and the ways into the other jobs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction, QIcon
from PySide6.QtWidgets import QFrame, QGridLayout, QListWidget, QListWidgetItem, QStackedWidget, QToolButton, QWidget

from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.icons import icon

EXAMPLES = {
    "trays": ("Simulated trays", "4 trays of nuts"),
    "hazelnuts": ("Simulated hazelnuts", "800 x-rays"),
    "leaves": ("Simulated leaves", "240 landmark shapes"),
    "cells": ("Simulated cells", "60 volumes"),
    "ventricle": ("Simulated ventricle", "20 frames of one beat"),
}
TILE_PICTURE = QSize(192, 64)
_TILE, _TILES_ACROSS, _WIDEST = QSize(228, 142), 4, 990


@dataclass(frozen=True)
class ModelTile:
    path: Path
    summary: str
    picture: Path


def _tile(title: str, text: str, picture: QIcon, size: QSize, pressed: Callable[[], object]) -> QToolButton:
    tile = ui.tool(title, text, pressed)
    metrics, room = tile.fontMetrics(), _TILE.width() - 16
    lines = (metrics.elidedText(line, Qt.TextElideMode.ElideMiddle, room) for line in (title, *text.splitlines()))
    tile.setText(ui.without_mnemonic("\n".join(lines)))
    tile.setProperty("look", "tile")
    tile.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
    tile.setIcon(picture)
    tile.setIconSize(size)
    tile.setFixedSize(_TILE)
    return tile


def _centred(page: ui.Part) -> QWidget:
    sheet = ui.container(ui.column(page))
    sheet.setMaximumSize(_WIDEST, 760)
    layout = ui.row(ui.STRETCH, sheet, ui.STRETCH, margin=14)
    layout.setStretch(1, 50)
    return ui.container(layout)


class HomePage(QStackedWidget):
    """The home page. Its second page asks for the specimens, once Teach or Measure has been chosen."""

    command_chosen = Signal(str)
    model_chosen = Signal(object)
    model_unwanted = Signal(object)
    example_chosen = Signal(str)
    project_chosen = Signal(object)
    forget_chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.to_teach: bool | None = None
        """Whether the person chose Teach or Measure; None before either."""
        self._paths: list[Path] = []
        self._tiles, self._invitation = ui.Placeholder(), ui.label(style="title")
        self.recent = ui.named(QListWidget(), "Recent projects")
        self.recent.itemActivated.connect(lambda: self._emit_current(self.project_chosen.emit))
        self._open = ui.button("Open", "Open the chosen project", lambda: self._emit_current(self.project_chosen.emit))
        self._forget = ui.button(
            "Remove…", "Take it off this list", lambda: self._emit_current(self.forget_chosen.emit)
        )
        self.addWidget(_centred(self._jobs_page()))
        self.addWidget(_centred(self._import_page()))

    def _command(self, name: str, text: str, tooltip: str, style: str = "") -> QWidget:
        return ui.button(text, tooltip, partial(self.command_chosen.emit, name), style=style)

    def _jobs_page(self) -> ui.Part:
        def way_in(title: str, text: str, picture: str, pressed: Callable[[], object]) -> QWidget:
            card = ui.named(ui.button(f"  {title}\n  {text}", text, pressed, style="card"), title, text)
            card.setIcon(icon(picture, "link"))
            card.setIconSize(QSize(32, 32))
            card.setMinimumHeight(62)
            return card

        ways = ui.column(
            ui.label("Or start something new", style="lead"),
            way_in(
                "Teach a model",
                "Label a few specimens, and see how well it does",
                "school-outline",
                partial(self._ask, True),
            ),
            way_in(
                "Measure and study", "Get a table of sizes, or study shapes", "ruler-square", partial(self._ask, False)
            ),
            way_in(
                "Past lots",
                "Find a report, or follow a share over time",
                "book-open-outline",
                partial(self.command_chosen.emit, "lots"),
            ),
            ui.STRETCH,
        )
        ways.setSpacing(8)
        other = self._command("open", "Open another…", "Choose a project folder")
        recent = ui.column(
            ui.label("Go on with", style="lead"), self.recent, ui.row(self._open, self._forget, ui.STRETCH, other)
        )
        recent.setSpacing(8)
        halves = ui.row(ways, recent)
        halves.setSpacing(28)
        for position in range(2):
            halves.setStretch(position, 1)
        checking = self._command("daily-check", "Daily check…", "See whether the reference tray still looks as it did")
        head = ui.row(ui.label("Morphosort", style="title", wrap=False), ui.STRETCH, checking)
        page = ui.column(head, ui.label("Sort a lot", style="heading"), self._tiles, halves, grow=halves)
        page.setSpacing(14)
        return page

    def _import_page(self) -> ui.Part:
        drop, words = QFrame(), ui.label("Drop pictures, trays, landmark files or volumes here", style="heading")
        drop.setObjectName("drop")
        words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._choose = self._command("import-folder", "Choose a folder…", "A folder of trays or specimens", "primary")
        choices = ui.row(
            ui.STRETCH,
            self._choose,
            self._command("import-files", "Choose files…", "Images, landmark files or volumes", "card"),
            self._command("digitise", "Place landmarks on photos…", "Start from a folder of photos", "card"),
            ui.STRETCH,
        )
        inside = ui.column(ui.STRETCH, words, choices, ui.STRETCH, margin=16)
        inside.setSpacing(14)
        drop.setLayout(inside)
        examples = (
            ui.button(
                f"{title}\n{content}", "Made by a simulation", partial(self.example_chosen.emit, name), style="card"
            )
            for name, (title, content) in EXAMPLES.items()
        )
        back = ui.button("‹  Home", "Go back", partial(self._ask, None))
        back.setShortcut("Esc")
        head = ui.row(self._invitation, back, grow=self._invitation)
        page = ui.column(head, drop, ui.label("Or try an example", style="lead"), ui.row(*examples), grow=drop)
        page.setSpacing(12)
        return page

    def _ask(self, to_teach: bool | None) -> None:
        self.to_teach = to_teach
        self._invitation.setText("Teach a model" if to_teach else "Measure and study")
        self.setCurrentIndex(to_teach is not None)
        if to_teach is not None:
            self._choose.setFocus()

    def show_home(self, models: Sequence[ModelTile], recent: Sequence[tuple[Path, str]]) -> None:
        self._show_models(models)
        self._paths = [path for path, _ in recent]
        self.recent.clear()
        for path, text in recent:
            QListWidgetItem(text, self.recent).setToolTip(ui.tip(str(path)))
        if recent:
            self.recent.setCurrentRow(0)
        else:
            QListWidgetItem("Your projects and lots will be listed here.", self.recent).setFlags(
                Qt.ItemFlag.NoItemFlags
            )
        for each in (self._open, self._forget):
            each.setEnabled(bool(recent))

    def reset(self) -> None:
        self._ask(None)

    def _show_models(self, models: Sequence[ModelTile]) -> None:
        tiles = []
        for model in models:
            start = partial(self.model_chosen.emit, model.path)
            tiles.append(tile := _tile(model.path.stem, model.summary, QIcon(str(model.picture)), TILE_PICTURE, start))
            tile.setToolTip(ui.tip(f"Start a lot with {model.path}"))
            tile.addAction(remove := QAction("Take it off the home page", tile))
            remove.triggered.connect(partial(self.model_unwanted.emit, model.path))
            tile.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        text = "From its file" if models else "The models that you save\nor open appear here"
        opening = partial(self.command_chosen.emit, "sort-with")
        tiles.append(_tile("Open a model…", text, icon("folder-open-outline", "link"), QSize(44, 64), opening))
        text, counting = "Count, weigh and measure,\nwith a report to sign", partial(self.command_chosen.emit, "count")
        tiles.append(_tile("No model", text, icon("counter", "link"), QSize(44, 64), counting))
        grid = QGridLayout()
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(10)
        grid.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop)
        for position, tile in enumerate(tiles):
            grid.addWidget(tile, *divmod(position, _TILES_ACROSS))
        area = ui.scroll_area(grid)
        area.setFixedHeight((_TILE.height() + 10) * min(2, -(-len(tiles) // _TILES_ACROSS)))
        self._tiles.put(area)

    def _emit_current(self, emit: Callable[[Path], object]) -> None:
        if self._paths and self.recent.currentRow() >= 0:
            emit(self._paths[self.recent.currentRow()])
