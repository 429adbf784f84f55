"""Splitting trays in the window, and correcting them by hand."""

from collections import deque

from PySide6.QtCore import QObject
from PySide6.QtGui import QKeySequence

from morphosort.app.controllers.presenter import Presenter
from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import count_of
from morphosort.engine.core.progress import Progress
from morphosort.engine.project.types import Specimen, Tray
from morphosort.engine.segment.layout import Layout, Place, outlines, places
from morphosort.engine.workflows import trays
from morphosort.widgets.common.tables import add_shortcut
from morphosort.widgets.specimens.tray import Edit, TrayView


class Trays(QObject):
    def __init__(self, presenter: Presenter) -> None:
        super().__init__(presenter)
        self._presenter, self._context, self._document = presenter, presenter.context, presenter.document
        self._waiting: deque[tuple[str, str, Edit]] = deque()
        self.view = TrayView()
        self.view.place_picked.connect(self._pick)
        self.view.edited.connect(self._queue)
        add_shortcut(self.view.canvas, "", QKeySequence.StandardKey.Delete, self._remove)
        self._context.bind(
            "split-tray", self._split, lambda: "" if self._whole() else "Select one or more tray pictures first."
        )

    def _whole(self) -> list[Specimen]:
        return [specimen for specimen in self._document.selected if not specimen.tray]

    def _tray(self, key: str) -> Tray | None:
        return next((tray for tray in self._document.project.trays if tray.picture.id == key), None)

    def _on(self, key: str) -> list[Specimen]:
        return [specimen for specimen in self._document.project.specimens if specimen.tray == key]

    def refresh(self, specimen: Specimen) -> None:
        tray, store, context = self._tray(specimen.tray), self._document.store, self._context
        if tray is None:
            return
        levels, own = (tray.picture.pixels.levels[0], tray.picture.pixels.levels[2]), self._on(specimen.tray)
        names = {each.place: context.class_of(each) for each in own}
        colours = {place: context.marks.colour(name) for place, name in names.items() if name or not context.teaches}

        def trace(progress: Progress) -> tuple[Layout, list[Place], list[Array]]:
            layout = trays.layout_of(tray, store)
            return store.cache.get(
                ("outlines", tray.layout, layout.shape), lambda: (layout, places(layout), outlines(layout))
            )

        def show(traced: tuple[Layout, list[Place], list[Array]]) -> None:
            self.view.show_layout(*traced, colours)
            self._show_selection(specimen.tray)

        self._presenter.load(
            "tray",
            tray.picture.data,
            lambda progress: trays.seen_in(tray.picture, store),
            lambda picture: self.view.show_picture(picture, levels if picture.ndim == 2 else (0, 255)),
        )
        self._presenter.load("tray's outlines", (tray.layout, tuple(colours.items())), trace, show)
        self._show_selection(specimen.tray)

    def _show_selection(self, key: str) -> None:
        self.view.show_selection([specimen.place for specimen in self._document.selected if specimen.tray == key])

    def _pick(self, place: int) -> None:
        if current := self._document.current:
            self._context.pick([specimen.id for specimen in self._on(current.tray) if specimen.place == place])

    def _remove(self) -> None:
        """Only those that are marked on the tray in view."""
        if current := self._document.current:
            self._context.pick([each.id for each in self._document.selected if each.tray == current.tray])
            self._context.window.commands.run("remove")

    def _split(self) -> None:
        pictures, store = self._whole(), self._document.store

        def done(splits: list[trays.Split]) -> None:
            self._apply(f"Split {count_of(len(splits), 'tray')}", splits)
            self._presenter.show_imported()

        self._context.run(
            "files",
            lambda progress: trays.split_trays(self._context.kind, pictures, store, progress),
            done,
            title="Splitting trays",
            key="split",
        )

    def _apply(self, text: str, splits: list[trays.Split]) -> None:
        document, key = self._document, splits[0].tray.picture.id
        was = document.current
        document.edit(text, trays.with_splits(document.project, splits))
        if was and was.id in document.project.by_id:
            self._context.pick([was.id])
        else:
            nearest = sorted(self._on(key), key=lambda each: abs(each.place - (was.place if was else 0)))
            self._context.pick([each.id for each in nearest[:1]])

    def _queue(self, text: str, edit: Edit) -> None:
        """Quick clicks wait their turn, so that each edit builds on the one before."""
        if self._document.current:
            if not self._context.jobs.is_running("tray edit"):
                self._waiting.clear()
            self._waiting.append((self._document.current.tray, text, edit))
            if len(self._waiting) == 1:
                self._edit_next()

    def _edit_next(self) -> None:
        key, text, edit = self._waiting[0]
        tray, project, store = self._tray(key), self._document.project, self._document.store
        if tray is None:
            return

        def work(progress: Progress) -> trays.Split:
            return trays.recut(
                project, tray, edit(trays.layout_of(tray, store), trays.seen_in(tray.picture, store)), store
            )

        def done(split: trays.Split) -> None:
            if self._document.project is project:  # Otherwise it is done again, on the project as it is now.
                self._waiting.popleft()
                if split.tray.layout != tray.layout:
                    self._apply(text, [split])
            if self._waiting:
                self._edit_next()

        self._context.run("view", work, done, key="tray edit")
