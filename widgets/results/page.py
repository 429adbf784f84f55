"""One result: its verdict, what to do next, its plots and tables, and its controls."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QSplitter, QTabWidget, QWidget

from morphosort.engine.core.problems import Problem, without_flags
from morphosort.engine.project.types import Project
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.class_styles import ClassStyles
from morphosort.widgets.plots.figure import Figure

Maker = Callable[[], QWidget]
_AFTER_PAINTING_MS, _BEFORE_PAINTING_MS = 30, 10


class ResultPage(QWidget):
    """The base of the result pages. Tabs are drawn when first shown, so that a result appears without a pause."""

    picked = Signal(object)
    save_wanted = Signal(object)
    again_wanted = Signal()

    def __init__(self, project: Project) -> None:
        super().__init__()
        self.project, self.marks = project, ClassStyles(project.classes)
        self.tabs = ui.named(QTabWidget(), "Views")
        self.tabs.setDocumentMode(True)
        self.tabs.currentChanged.connect(self._draw_current)
        self.verdict, self.so_far = ui.label(style="heading"), ui.label(style="warning")
        self.advice = ui.label()
        """What to do next."""
        self._splitter, self._side = QSplitter(), ui.column()
        self._wide: bool | None = None
        self._side_below = False
        self.so_far.hide()
        again = ui.tool("Run again", "Bring this result up to date", self.again_wanted.emit)
        warning = ui.label("Out of date: the project has changed.", style="warning")
        self.stale = ui.container(ui.row(warning, again, grow=warning))
        self.stale.hide()
        self._makers: list[Maker] = []
        self._slots: list[ui.Placeholder] = []
        self.selection: Sequence[str] = ()
        self.notes: Sequence[str] = ()
        self.headline = ui.row(self.verdict, grow=self.verdict)

    def lay_out(
        self,
        verdict: str,
        tabs: Mapping[str, Maker],
        *side: ui.Part,
        notes: Sequence[str] = (),
        problems: Sequence[Problem] = (),
        side_below: bool = False,
    ) -> None:
        self._side_below = side_below
        self.verdict.setText(verdict)
        texts = [ui.label(without_flags(each.message), style="warning") for each in problems[:6]]
        texts += [ui.label(note, style="quiet") for note in notes]
        self.notes = [*notes, *(each.message for each in problems)]
        self._splitter.addWidget(self.tabs)
        if side or texts:
            self._side = ui.column(*side, *texts, ui.STRETCH, margin=8)
            self._splitter.addWidget(ui.scroll_area(self._side))
        self._splitter.setStretchFactor(0, 1)
        self.advice.setVisible(bool(self.advice.text()))
        head = ui.column(self.so_far, self.stale, self.headline, self.advice, margin=8)
        self.setLayout(ui.column(head, self._splitter, grow=self._splitter))
        for title, maker in tabs.items():
            self.add_tab(title, maker)

    def add_tab(self, title: str, maker: Maker) -> int:
        self._makers.append(maker)
        self._slots.append(ui.Placeholder())
        return self.tabs.addTab(self._slots[-1], title)

    def figure(self, name: str, *tools: ui.Part) -> Figure:
        figure = Figure(name, *tools)
        figure.specimens = lambda: self.project.by_id
        figure.save_wanted.connect(self.save_wanted)
        return figure

    @property
    def figures(self) -> list[Figure]:
        """The figures of the tabs that have been looked at."""
        return [slot.content for slot in self._slots if isinstance(slot.content, Figure)]

    def redraw(self) -> None:
        """Draw the tabs again, after a control or the theme has changed."""
        for slot in self._slots:
            slot.put(None)
        self._draw_current()

    def forget(self, tab: int) -> None:
        """Draw one tab again."""
        self._slots[tab].put(None)
        self._draw_current()

    def labels_of(self, ids: Sequence[str]) -> list[str]:
        known = self.project.by_id
        return [known[each].label if each in known else "" for each in ids]

    def show_selection(self, ids: Sequence[str]) -> None:
        self.selection = ids
        for figure in self.figures:
            figure.highlight(ids)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Put the controls and notes beside the plots or below them, whichever leaves the plots a better shape."""
        wide = self.width() > self.height() and not self._side_below
        if wide != self._wide:
            self._wide = wide
            self._splitter.setOrientation(Qt.Orientation.Horizontal if wide else Qt.Orientation.Vertical)
            side = max(240, self._side.minimumSize().width() + 20)
            below = min(max(self._side.heightForWidth(self.width() - 20), 70) + 6, self.height() // 3)
            self._splitter.setSizes([self.width() - side, side] if wide else [self.height() - 90 - below, below])

    def showEvent(self, event: QShowEvent) -> None:
        # A turn of its own, so that building the page and its first plot is not one long stall.
        QTimer.singleShot(_AFTER_PAINTING_MS, self, self._draw_current)

    def _draw_current(self) -> None:
        position = self.tabs.currentIndex()
        if self.isVisible() and position >= 0 and self._slots[position].content is None:
            self._slots[position].put(self._makers[position]())
            self.show_selection(self.selection)
            self._slots[position].setUpdatesEnabled(False)  # Painting it gets a turn of its own too.
            QTimer.singleShot(_BEFORE_PAINTING_MS, self, partial(self._slots[position].setUpdatesEnabled, True))
