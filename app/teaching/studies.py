"""Offering each registered study as a command, and showing its result."""

from functools import partial

from PySide6.QtCore import Qt

from morphosort.app.controllers import exports
from morphosort.app.controllers.context import Context
from morphosort.app.controllers.measuring import MeasureStep
from morphosort.app.controllers.presenter import Presenter
from morphosort.app.controllers.result_tabs import ResultSource, ResultTabs
from morphosort.app.shell.commands import Command, Menu
from morphosort.engine.core.blocks import Block, Note, Report
from morphosort.engine.project.formats.versions import SOFTWARE_VERSION
from morphosort.engine.project.types import Project
from morphosort.engine.registry.parts import Needs, Study, StudyResult
from morphosort.engine.reports.studies import methods_of
from morphosort.engine.workflows.studies.catalogue import studies_of
from morphosort.widgets.common import controls as ui
from morphosort.widgets.results.page import ResultPage


def offer_studies(context: Context, tabs: ResultTabs, presenter: Presenter, step: MeasureStep) -> None:
    obstacles = {
        Needs.ONE_SPECIMEN: context.needs_specimens,
        Needs.TWO_SPECIMENS: context.needs_two_specimens,
        Needs.TWO_CLASSES: context.needs_two_classes,
        Needs.OUTLINES: lambda: (
            ""
            if any(each.points.closed for each in context.document.project.specimens[:1])
            else "It is for closed outlines."
        ),
    }

    def start(study: Study) -> None:
        tabs.run(study.name, study.title, presenter.study_work(study))

    def page_of(study: Study, project: Project, result: StudyResult) -> ResultPage:
        page = presenter.study_page(project, result)
        tooltip = "Save this result as a report, with its tables and the plots that you have looked at"
        report = ui.tool("Report…", tooltip, lambda: _report(context, study, page, result))
        page.headline.addWidget(ui.named(report, f"{study.title} report", tooltip), 0, Qt.AlignmentFlag.AlignTop)
        return page

    for study in studies_of(context.kind.name).values():
        command = Command(study.name, study.title, study.help, button=study.title)
        context.offer(command, partial(start, study), obstacles[study.needs], Menu.ANALYSIS)
        tabs.add(study.name, ResultSource(partial(start, study), partial(page_of, study)))
    for name in [*studies_of(context.kind.name), *["decompose"] * bool(context.kind.decomposing)]:
        step.add_study(name, partial(tabs.reveal, name))
    for name in presenter.further_studies:
        step.add_study(name, lambda: False)
    step.entered.connect(tabs.turn_to)


def _report(context: Context, study: Study, page: ResultPage, result: StudyResult) -> None:
    title = f"Study: {study.title} of {context.document.name}"
    pictures = list(map(exports.report_picture, page.figures))
    stale = "The project has changed since this study was run." if context.document.is_stale(study.name) else ""
    notes = [Note(page.verdict.text(), lead=True), *map(Note, filter(None, (stale, page.advice.text(), *page.notes)))]

    def make() -> Report:
        blocks: list[Block] = [
            *notes,
            *(picture() for picture in pictures),
            *result.tables(),
            *map(Note, methods_of(result)),
        ]
        return Report(title, blocks, f"Made by Morphosort {SOFTWARE_VERSION}")

    exports.save_report(context, f"{study.title} of {context.document.name}", make)
