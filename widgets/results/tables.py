"""Any study's result, as its verdict and tables."""

from functools import partial

from morphosort.engine.project.types import Project
from morphosort.engine.registry.parts import StudyResult
from morphosort.widgets.common.tables import DataTable
from morphosort.widgets.results.page import ResultPage


class TablesPage(ResultPage):
    def __init__(self, project: Project, result: StudyResult) -> None:
        super().__init__(project)
        self.lay_out(result.verdict, {table.title: partial(DataTable, table, self.marks) for table in result.tables()})
