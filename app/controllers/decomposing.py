"""Decomposition and principal components, which x-rays and volumes share."""

from PySide6.QtCore import QObject, QTimer

from morphosort.app.controllers.context import Context
from morphosort.app.controllers.result_tabs import ResultTabs
from morphosort.engine.core.problems import sentence
from morphosort.engine.features.tucker import RANK
from morphosort.engine.workflows.studies.decomposition import decompose_specimen
from morphosort.widgets.results.decomposition import DecompositionPage

_NAME = "decompose"
_REST_MS = 300


class DecompositionController(QObject):
    def __init__(self, context: Context, result_tabs: ResultTabs) -> None:
        super().__init__(context)
        self._context, self._document, self._result_tabs = context, context.document, result_tabs
        self._state: object = None
        context.bind(_NAME, self._open, context.needs_selection)
        self._resting = QTimer(self, singleShot=True, interval=_REST_MS)
        self._resting.timeout.connect(self._follow)
        self._document.selection_changed.connect(self._follow_selection)
        for signal in (self._document.changed, result_tabs.shown_changed):
            signal.connect(self._follow)

    def _open(self) -> None:
        self._state = None
        page = DecompositionPage(self._document.project, int(self._context.settings.get("rank", RANK.default)))
        page.changed.connect(self._follow)
        self._result_tabs.show(_NAME, page)

    def _follow_selection(self) -> None:
        """Decompose the selected specimen. While a sequence plays, wait for it to rest, or it would stutter."""
        if not self._resting.isActive():
            self._follow()
        self._resting.start()

    def _follow(self) -> None:
        page, specimen, project = self._result_tabs.pages.get(_NAME), self._document.current, self._document.project
        if not (isinstance(page, DecompositionPage) and specimen and self._result_tabs.is_shown(_NAME)):
            return
        rank, refine, store = page.rank.value(), page.refine.isChecked(), self._document.store
        state = specimen, project.recipe.settings, rank, refine
        if state == self._state:
            return

        job = self._context.run(
            "checks",
            lambda progress: decompose_specimen(project, store, specimen, rank, refine, progress),
            page.show_decomposition,
            title="Decomposing",
            key=_NAME,
            refused=lambda cause: page.verdict.setText(sentence(cause)),
        )
        job.on_cancel = lambda: setattr(self, "_state", None)
        self._state = state
