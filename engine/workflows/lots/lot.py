"""A lot with its model's answers: all that a report, a panel or a script is told."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from morphosort.engine.core.arrays import KindName
from morphosort.engine.core.codes import DRIFT_CODES, Code
from morphosort.engine.core.problems import Problem
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.learning.model import Model
from morphosort.engine.project import edits
from morphosort.engine.project.lot import Action, Lot
from morphosort.engine.project.records import put_record
from morphosort.engine.project.storage.revisions import Entry
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project
from morphosort.engine.workflows.lots.answers import Answer, list_answers
from morphosort.engine.workflows.lots.assessment.accounting import find_uncounted, taken_out_of
from morphosort.engine.workflows.lots.assessment.assess import assess
from morphosort.engine.workflows.lots.assessment.result import Assessment
from morphosort.engine.workflows.lots.assessment.signed import as_signed
from morphosort.engine.workflows.lots.decisions import distinct_names
from morphosort.engine.workflows.lots.record import now, with_details, with_event, with_specification
from morphosort.engine.workflows.lots.sample.mass import MassShare, ThousandMass, mass_shares, thousand_mass
from morphosort.engine.workflows.lots.sample.sizes import SizeClass, Sizes, size_classes
from morphosort.engine.workflows.lots.sorting import Answers, lot_warnings, recorded_answers, sort_lot

_WORST_FIRST = (Code.DRIFT_WRONG_MODEL, Code.NEVER_SURE, *DRIFT_CODES, Code.DUPLICATE)
_CARRIED_OVER = (
    *("operator", "species", "specification", "replicates", "sieves", "spot_check"),
    *("print_measurements", "print_details"),
)


@dataclass(frozen=True, eq=False)
class SortedLot:
    model: Model | None
    """None for a lot that is only counted, weighed and measured."""
    project: Project
    store: Store
    answers: Answers
    notices: tuple[Problem, ...] = ()
    """What was noticed while its files were read."""
    signed_in: Path | None = None
    """The folder that keeps its reports, if it is signed off."""
    signed: Entry | None = None
    """What was signed. It stands, whatever a later release would conclude."""

    @property
    def details(self) -> Lot:
        return self.project.details

    @property
    def taught_classes(self) -> tuple[str, ...]:
        return self.model.classes if self.model else ()

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """The model's classes, and then those that only a person gave."""
        return tuple(dict.fromkeys([*self.taught_classes, *self.project.classes]))

    @cached_property
    def verdicts(self) -> list[Answer]:
        """The answer of each included specimen, copies too."""
        return list_answers(self.model, self.project, self.answers)

    @cached_property
    def counted(self) -> list[Answer]:
        """The answers of the specimens that count: each copy once."""
        return [each for each in self.verdicts if each.specimen.id not in self.assessment.copies]

    @cached_property
    def counts(self) -> dict[str, int]:
        """The plain count of each class. Specimens that await review are in none."""
        found = Counter(each.final for each in self.counted)
        return {name: found[name] for name in (*self.taught_classes, *self.assessment.shares)}

    @cached_property
    def waiting(self) -> int:
        """How many of the counted specimens await review."""
        return sum(each.awaits_review for each in self.counted)

    @property
    def unread(self) -> list[Problem]:
        """The problems of the files that were not read, and may hold specimens."""
        return [each.problem for each in self.project.skipped if each.may_hold_specimens]

    def scores_of(self, answer: Answer) -> dict[str, float]:
        """Return the model's score for each class; none if it could not take the specimen."""
        if answer.row is None:
            return {}
        return dict(zip(self.taught_classes, self.answers.scores[answer.row].tolist(), strict=True))

    @cached_property
    def assessment(self) -> Assessment:
        """Its shares, and whether it passes."""
        if self.signed:
            return as_signed(self.signed, self.model, self.project, self.answers)
        return assess(self.model, self.project, self.answers, self.sizes)

    @property
    def grade(self) -> str | None:
        """The best grade of its specification that it is shown to meet."""
        return self.assessment.grade

    @cached_property
    def sizes(self) -> Sizes:
        return Sizes(self.project, self.store, (self.model or self.project).recipe.settings)

    @cached_property
    def thousand_mass(self) -> ThousandMass | None:
        """None if nothing was weighed."""
        uncounted = find_uncounted(self.project, self.answers)
        is_whole = all(each.size or each.waiver in self.project.waivers for each in uncounted)
        taken_out = len(taken_out_of(self.project))
        return thousand_mass(self.details.weighing, len(self.counted) if is_whole else None, taken_out)

    @cached_property
    def mass_shares(self) -> Mapping[str, MassShare]:
        """Each class's share by mass, with '' for specimens in no class. Empty unless the sample was weighed."""
        if not self.details.weighing.sample:
            return {}
        classes = [each.final for each in self.counted]
        volumes = self.sizes.volumes([each.specimen.id for each in self.counted]) if any(classes) else None
        return mass_shares(self.details.weighing, classes, volumes)

    @cached_property
    def size_classes(self) -> list[SizeClass]:
        """What its sieves would hold. Raises MorphosortError if the widths are not known in millimetres."""
        ids = [each.specimen.id for each in self.counted]
        return size_classes(self.sizes, self.details.sieves, ids) if self.details.sieves and ids else []

    @cached_property
    def names(self) -> dict[str, str]:
        """By id, the name that tells each specimen from all others, as a sheet of decisions must."""
        return distinct_names(self.project)

    @property
    def settling(self) -> tuple[str, ...]:
        """The names of the specimens to look at next, those of the spot check included."""
        return tuple(self.names[each] for each in self.assessment.settling)

    @cached_property
    def warnings(self) -> list[Problem]:
        """The warnings, worst first. Files that were not read are in the project's `skipped`."""
        return sorted(lot_warnings(self.model, self.project, self.answers), key=_rank)


def _rank(problem: Problem) -> int:
    return _WORST_FIRST.index(problem.code) if problem.code in _WORST_FIRST else len(_WORST_FIRST)


@dataclass(frozen=True)
class Prediction:
    """One specimen's answer, as a script gets it."""

    name: str
    best: str
    """'' if the model could not take the specimen; `text` then says why."""
    scores: dict[str, float]
    offered: tuple[str, ...]
    review: bool
    text: str
    problems: tuple[Problem, ...] = ()
    """Warnings about this specimen or the whole lot, such as drift."""
    final: str = ""
    """The class that a report counts it in; '' while it awaits review."""
    anomaly: float | None = None
    """From a model taught with good specimens alone. Higher is stranger, and above 1 is flagged."""


def predictions(lot: SortedLot) -> list[Prediction]:
    """Return each specimen's answer, with the warnings about it and then those about the whole lot."""
    findings = lot.answers.findings
    of_findings = lot.project.problems(findings)
    concerning: dict[str, list[Problem]] = defaultdict(list)
    concerning[""] = [each for each in (*lot.unread, *lot.warnings) if each not in of_findings]
    for finding, problem in zip(findings, of_findings, strict=True):
        for each in finding.ids or ("",):
            concerning[each].append(problem)
    return [
        Prediction(
            answer.specimen.name,
            answer.best,
            lot.scores_of(answer),
            answer.offered,
            answer.state != "sure",
            answer.text,
            (*concerning[answer.specimen.id], *concerning[""]),
            answer.final,
            answer.anomaly,
        )
        for answer in lot.verdicts
    ]


def model_title(model: Model | None) -> str:
    """Return a model's name and identity; '' for none."""
    if model is None:
        return ""
    return f"{model.name} ({model.identity})" if model.name else model.identity


def new_lot(model: Model | None, kind: KindName = "image", /, **details: Any) -> Project:
    """Return an empty lot. `details` are fields of `Lot`, and `kind` is for a lot with no model."""
    project = Project(kind, lot=Lot(no_model=True, started=now()))
    if model:
        project = Project(
            model.kind,
            classes=model.classes,
            template=model.template,
            confidence=model.confidence,
            examples=model.examples,
            lot=Lot(model=model.identity, started=now()),
        )
    specification = details.pop("specification", None)
    project = with_event(with_details(project, **details), Action.STARTED)
    return with_specification(project, specification, model)


def next_lot(model: Model | None, last: Project, name: str, **changed: Any) -> Project:
    """Return an empty lot for the next sample, to be tested as the `last` was. Nothing of that sample carries over."""
    details = {field: getattr(last.details, field) for field in _CARRIED_OVER} | changed
    return replace(new_lot(model, last.kind, name=name, **details), examples=last.examples)


def sort(model: Model | None, project: Project, store: Store, progress: Progress = SILENT) -> SortedLot:
    """Answer for the specimens that have no answer yet, and put the answers on record."""
    return recorded(model, project, store, sort_lot(model, project, store, progress))


def recorded(model: Model | None, project: Project, store: Store, answers: Answers) -> SortedLot:
    """Return the lot with these answers in its store, so that they are saved with it."""
    if answers is not recorded_answers(model, project, store):
        project = edits.with_lot(project, model=model.identity if model else "", answers=put_record(answers, store))
    return SortedLot(model, project, store, answers)
