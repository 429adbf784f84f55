"""The base class for each kind's part of the window: its viewer, thumbnails and result pages."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QStackedWidget, QWidget

from morphosort.app.controllers.context import Context
from morphosort.app.controllers.result_tabs import ResultTabs, Work
from morphosort.app.controllers.scaling import ScaleController
from morphosort.app.document.document import Document
from morphosort.app.shell.docks import Dock
from morphosort.app.shell.jobs import Lane
from morphosort.engine.core.arrays import Array
from morphosort.engine.core.progress import Progress
from morphosort.engine.core.settings import Settings
from morphosort.engine.features.sample import Describer
from morphosort.engine.project.types import Project, Specimen
from morphosort.engine.registry.parts import Study
from morphosort.engine.workflows.studies.comparison import Comparison
from morphosort.engine.workflows.studies.decomposition import CollectionPca
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.class_styles import thumbnail
from morphosort.widgets.results.comparison import ComparisonPage
from morphosort.widgets.results.decomposition import PcaPage
from morphosort.widgets.results.page import ResultPage
from morphosort.widgets.results.tables import TablesPage

T = TypeVar("T")
_SHARED_PAGES: dict[type, Callable[[Project, Any], ResultPage]] = {Comparison: ComparisonPage, CollectionPca: PcaPage}


@dataclass(frozen=True)
class UnfinishedWork:
    """What keeps the Find step from passing by itself."""

    headline: str
    advice: str
    next_action: tuple[str, Callable[[], object]] | None = None
    """The main button's text and what it does, if that is not to go on."""


class Presenter(QObject):
    further_studies: tuple[str, ...] = ()
    """The names of its own commands that are listed among the studies."""
    view_changed = Signal()
    controls: QWidget | None = None
    """The kind's own part of the Settings panel."""
    has_outlines = True
    """False for landmarks, which are digitised and not found."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.context: Context = context
        self.document: Document = context.document
        self._blank, self.viewer = ui.hint(""), QStackedWidget()
        self.viewer.addWidget(self._blank)
        self.find_controls = ui.column()
        """The kind's own part of the Find step."""
        self._loaded: dict[str, Hashable] = {}
        self.scaling = ScaleController(context)
        context.pausing.connect(self.pause)
        context.findings_changed.connect(self.refresh)

    @property
    def settings(self) -> Settings:
        """The settings by which specimens and their thumbnails are drawn."""
        return self.context.settings

    def show_specimen(self, specimen: Specimen) -> None:
        raise NotImplementedError

    def refresh(self) -> None:
        """Update the viewer for the present project and selection."""
        specimen = self.document.current
        self.context.window.docks.retitle(Dock.VIEWER, specimen.name if specimen else "")
        self.scaling.refresh()
        if specimen and specimen.data in self.document.store:
            self.viewer.setCurrentIndex(1)
            self.show_specimen(specimen)
        else:
            self._blank.setText("Its data is missing. Import it again." if specimen else "Select a specimen to see it.")
            self.viewer.setCurrentIndex(0)

    def load(
        self,
        what: str,
        state: Hashable,
        work: Callable[[Progress], T],
        done: Callable[[T], object],
        lane: Lane = "view",
    ) -> None:
        """Run `work` in the background, unless `what` has already been asked for in this state."""
        if self._loaded.get(what) == state:
            return

        def refused(cause: str) -> None:
            self.context.window.statusBar().showMessage(f"Cannot show the {what}: {cause}", 8000)

        job = self.context.run(lane, work, done, key=what, refused=refused)
        job.on_cancel = lambda: self._loaded.pop(what, None)
        self._loaded[what] = state

    @property
    def tile(self) -> Describer:
        """The describer whose output `thumbnail` draws in the gallery."""
        return self.context.kind.preview

    @property
    def close_up(self) -> Describer:
        """The describer whose output `thumbnail` draws in the spot check, where a person judges by that alone."""
        return self.tile

    @property
    def look(self) -> Hashable:
        """A value that changes when `thumbnail` would draw differently."""
        return None

    def thumbnail(self, preview: Array) -> QPixmap:
        return thumbnail(preview)

    @property
    def shows_many(self) -> bool:
        """Whether a whole tray is in view, which needs more room than one specimen."""
        return False

    def first_specimen(self) -> Specimen | None:
        return next(iter(self.context.browser.rows.rows), None)

    @property
    def find_advice(self) -> str:
        """What the Find step says when nothing is doubtful."""
        return ""

    def unfinished_work(self) -> UnfinishedWork | None:
        """Return what is left to outline or digitise, if anything is."""
        return None

    def study_work(self, study: Study) -> Work:
        return study.run

    def study_page(self, project: Project, result: Any) -> ResultPage:
        """Return the page for a study's result. One that has no page of its own is shown as its tables."""
        return _SHARED_PAGES.get(type(result), TablesPage)(project, result)

    # The rest do nothing unless a kind has something to add.

    def begin(self) -> None: ...

    def end(self) -> None: ...

    def pause(self) -> None:
        """Stop whatever moves the selection by itself."""

    def settled(self) -> None:
        """Start background work once edits have paused."""

    def add_results(self, result_tabs: ResultTabs) -> None: ...

    def show_imported(self) -> None:
        """Turn to the view that shows what was imported, such as the whole tray."""

    def show_doubtful(self) -> None:
        """Select what the Find step should show first."""

    def show_one(self) -> None:
        """Turn to the view in which a single specimen is best judged."""

    def add_lot_tabs(self, page: ResultPage) -> None: ...

    def show_scores(self, scores: Array | None) -> None: ...

    def show_fixed(self) -> None:
        """Update the view after a fix from the Check panel."""
