"""The studies of shape in the window: their pages, and the choices that are made on those."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from morphosort.app.controllers import exports
from morphosort.app.controllers.context import Context
from morphosort.app.controllers.result_tabs import Work
from morphosort.engine.core.progress import Cancelled, Progress
from morphosort.engine.core.settings import Settings
from morphosort.engine.kinds.landmarks.studies import catalogue
from morphosort.engine.kinds.landmarks.studies.asymmetry import DesignError
from morphosort.engine.project import edits
from morphosort.engine.project.formats.outputs import Output
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project
from morphosort.engine.registry.parts import Study
from morphosort.engine.reports.formats.writers import write_table
from morphosort.widgets.kinds.landmarks.studies.asymmetry import AsymmetryPage, DesignDialog
from morphosort.widgets.kinds.landmarks.studies.comparing import AllometryPage, CanonicalPage, DeformationPage
from morphosort.widgets.kinds.landmarks.studies.models import AnovaPage, DisparityPage
from morphosort.widgets.kinds.landmarks.studies.page import ShapePage
from morphosort.widgets.kinds.landmarks.studies.principal import HarmonicsPage, PrincipalPage

_PAGES: dict[Study, Any] = {
    catalogue.PRINCIPAL: PrincipalPage,
    catalogue.CANONICAL: CanonicalPage,
    catalogue.ALLOMETRY: AllometryPage,
    catalogue.ANOVA: AnovaPage,
    catalogue.DISPARITY: DisparityPage,
    catalogue.ASYMMETRY: AsymmetryPage,
    catalogue.DEFORMATION: DeformationPage,
    catalogue.FOURIER: HarmonicsPage,
}


class ShapeStudies(QObject):
    _design_lacking = Signal(str)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._context = context
        self._choices: dict[Study, Settings] = defaultdict(dict)
        """They stay out of the recipe, where they would outdate the model."""
        self._design_lacking.connect(self._ask_for_design)

    def work(self, study: Study) -> Work:
        choices = dict(self._choices[study])

        def run(project: Project, store: Store, progress: Progress) -> object:
            try:
                return study.run(edits.fix_settings(project, choices), store, progress)
            except DesignError as error:
                self._design_lacking.emit(str(error))
                raise Cancelled from error  # The question is asked in its place.

        return run

    def page(self, project: Project, result: Any) -> ShapePage | None:
        """Return the page of a result; None if it is not of a study of shape."""
        study = next((each for each in _PAGES if each.result is type(result)), None)
        if study is None:
            return None
        page: ShapePage = _PAGES[study](project, result)
        self._choices[study] |= page.choices
        page.settings_chosen.connect(partial(self._choose, study, page))
        page.export_wanted.connect(partial(self._export, study, page))
        page.check_wanted.connect(partial(self._context.window.commands.run, "check"))
        return page

    def _choose(self, study: Study, page: ShapePage, values: Settings) -> None:
        if study.settings:
            self._choices[study] |= values
        else:  # They are the project's, such as the number of harmonics.
            self._context.fix_settings(dict(values))
        page.again_wanted.emit()

    def _export(self, study: Study, page: ShapePage) -> None:
        name, output = f"{self._context.document.name} {study.title.lower()}", Output.STUDY_TABLE
        write = partial(write_table, table=replace(page.table_to_export, title=study.title), output=output)
        exports.export(self._context, "Export the table", name, exports.TABLE_FILTERS, write, output=output)

    def _ask_for_design(self, reason: str) -> None:
        study, window = catalogue.ASYMMETRY, self._context.window
        dialog = DesignDialog(window, self._context.document.project, self._choices[study], reason)

        def run() -> None:
            self._choices[study] |= dialog.chosen
            window.commands.run(study.name)

        dialog.accepted.connect(run)
        dialog.open()
