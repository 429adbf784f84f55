"""Offering each registered study as a command, and showing its result."""

from functools import partial

from morphosort.app.controllers.context import Context
from morphosort.app.controllers.presenter import Presenter
from morphosort.app.controllers.result_tabs import ResultSource, ResultTabs
from morphosort.app.shell.commands import Command
from morphosort.engine.registry.parts import Needs, Study
from morphosort.engine.workflows.studies import studies_of


def offer_studies(context: Context, tabs: ResultTabs, presenter: Presenter) -> None:
    obstacles = {
        Needs.ONE_SPECIMEN: context.without_specimens,
        Needs.TWO_SPECIMENS: context.without_two_specimens,
        Needs.TWO_CLASSES: context.without_classes,
    }

    def start(study: Study) -> None:
        tabs.run(study.name, study.title, presenter.study_work(study))

    for study in studies_of(context.kind.name).values():
        command = Command(study.name, study.title, study.help, button=study.title)
        context.offer(command, partial(start, study), obstacles[study.needs], "&Study")
        tabs.add(study.name, ResultSource(study.title, partial(start, study), presenter.study_page))
