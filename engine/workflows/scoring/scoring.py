"""Scoring one saved model, or two side by side, on specimens that none of them was taught with."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from morphosort.engine.core.codes import DRIFT_CODES, Code
from morphosort.engine.core.problems import MorphosortError, Problem, attach_problems, count_of
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.features.folds import group_numbers
from morphosort.engine.importing.labelling import class_named
from morphosort.engine.learning.model import Model
from morphosort.engine.project.storage.folders import Opened
from morphosort.engine.project.types import Specimen
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.workflows import trays
from morphosort.engine.workflows.inputs.opening import matched_to
from morphosort.engine.workflows.inputs.usable import groups_of, with_content
from morphosort.engine.workflows.lots.answers import list_answers
from morphosort.engine.workflows.lots.sorting import lot_warnings, sort_lot
from morphosort.engine.workflows.lots.splitting import split_if_trays
from morphosort.engine.workflows.scoring.scorecard import Scorecard
from morphosort.engine.workflows.scoring.seen import seen_by
from morphosort.engine.workflows.scoring.sources import labelled

_LEFT_OUT = {
    Code.TAUGHT: "that a model was taught with, or their copies or group",
    Code.UNLABELLED: "without a class that a person gave",
    Code.UNKNOWN_CLASS: "of a class that a model does not know",
    Code.UNUSABLE: "that are damaged, empty or of another kind",
    Code.DUPLICATE: "that were given twice",
}
_HARD = (
    "Only {decided:,} of the lots' {total:,} specimens were reviewed, and review takes the hard ones. Scores on them "
    "read lower than on a whole lot. They are unfair to the model that sorted the lots, whose doubts chose them, "
    "and they leave out what another model gets wrong among the rest. A labelled folder is a fairer test."
)
_OFFERED = "Whoever reviewed saw one model's answer first, which favours that model."
_NO_SIGNATURES = "{name} is too old, so turned or altered copies of its specimens may not be recognised."


def score_models(models: Sequence[Model], sources: Sequence[Opened], progress: Progress = SILENT) -> Scorecard:
    """Score one or two models on `sources`, which are labelled files, projects or reviewed lots."""
    if not 1 <= len(models) <= 2:
        raise MorphosortError("Choose one model to score, or two to compare.")
    if len({model.kind for model in models}) > 1:
        raise MorphosortError("The two models sort different kinds of specimen.")
    if len({model.identity for model in models}) < len(models):
        raise MorphosortError("Those are the same model, so they would give the same answers.")
    scorer = _Scorer(models, _titles(models), *_shared_classes(models))
    with attach_problems(problems := [problem for source in sources for problem in source.problems]):
        for source, part in progress.shared_by(sources):
            scorer.add(source, part)
    left_out = [
        Problem(code, f"Left out: {count_of(len(names), 'specimen')} {why}.", tuple(names))
        for code, why in _LEFT_OUT.items()
        if (names := scorer.left_out[code])
    ]
    if not scorer.specimens:
        known = [] if scorer.left_out[Code.TAUGHT] else [f"The classes to score are: {', '.join(scorer.classes)}."]
        with attach_problems(problems):
            raise MorphosortError(
                " ".join(["No specimen is left to score on.", *(p.message for p in left_out), *known])
            )
    return Scorecard(
        models=scorer.titles,
        identities=tuple(model.identity for model in models),
        names=tuple(specimen.name for specimen in scorer.specimens),
        truth=np.array([specimen.label for specimen in scorer.specimens]),
        groups=group_numbers(groups_of(scorer.specimens)),
        answers=np.array(scorer.answers).T,
        sure=np.array(scorer.sure).T,
        hard=scorer.decided < scorer.in_lots,
        problems=(*scorer.cautions(), *left_out, *problems),
    )


def _titles(models: Sequence[Model]) -> tuple[str, ...]:
    names = [model.name for model in models]
    return tuple(m.name if m.name and names.count(m.name) == 1 else f"{m.name} {m.identity}".strip() for m in models)


def _shared_classes(models: Sequence[Model]) -> tuple[tuple[str, ...], str]:
    """Return the classes that all models know, and that which all others count as for a model of good specimens."""
    lead = next((model for model in models if model.validation.good_only), models[0])
    shared = tuple(name for name in lead.classes if all(class_named(name, model.classes) for model in models))
    if lead.validation.good_only and lead.classes[0] in shared:
        return lead.classes, lead.classes[1]
    if not shared:
        raise MorphosortError("The two models have no class in common.")
    return shared, ""


@dataclass
class _Scorer:
    """Gathers the models' answers, and what was left out, source by source."""

    models: Sequence[Model]
    titles: tuple[str, ...]
    classes: tuple[str, ...]
    rest: str
    specimens: list[Specimen] = field(default_factory=list)
    answers: list[list[str]] = field(default_factory=list)
    sure: list[list[bool]] = field(default_factory=list)
    left_out: dict[Code, list[str]] = field(default_factory=lambda: defaultdict(list))
    drift: list[Problem] = field(default_factory=list)
    decided: int = 0
    in_lots: int = 0

    def add(self, source: Opened, progress: Progress) -> None:
        """Sort a source's unseen specimens with each model, and keep the answers and any drift."""
        is_lot, whole = source.project.lot is not None, len(source.project.included)
        decided, source = len(labelled(source.project, self.classes)), self._unseen(source, progress.part(0, 0.3))
        specimens = source.project.specimens
        if not specimens:
            return
        if is_lot:
            self.decided, self.in_lots = self.decided + decided, self.in_lots + whole
        columns = []
        for title, (model, part) in zip(self.titles, progress.part(0.3, 1).shared_by(self.models), strict=True):
            project = replace(matched_to(model.template, source).project, confidence=model.confidence)
            answers = sort_lot(model, project, source.store, part)
            columns.append({verdict.specimen.id: verdict for verdict in list_answers(model, project, answers)})
            # The doubtful part of a lot is bound to look unusual.
            drifted = (p for p in lot_warnings(model, project, answers) if p.code in DRIFT_CODES and not is_lot)
            self.drift += [replace(each, message=f"For {title}: {each.message}") for each in drifted]
        self.specimens += specimens
        self.answers += [[self._class(c[s.id].best) or c[s.id].best for c in columns] for s in specimens]
        self.sure += [[column[s.id].state == "sure" for column in columns] for s in specimens]

    def _class(self, name: str) -> str:
        return name and (class_named(name, self.classes) or self.rest)

    def _kept(self, specimens: Sequence[Specimen], kept: Sequence[Specimen], code: Code) -> list[Specimen]:
        """Return `kept`, and record the other specimens as left out for the reason `code`."""
        ids = {specimen.id for specimen in kept}
        self.left_out[code] += [specimen.name for specimen in specimens if specimen.id not in ids]
        return list(kept)

    def _unseen(self, source: Opened, progress: Progress) -> Opened:
        """Return the source's labelled specimens that no model has seen. Copies and groups get one group name."""
        first, project, store = self.models[0], source.project, source.store
        if project.kind != first.kind:
            self._kept(project.included, [], Code.UNUSABLE)
            return replace(source, project=replace(project, specimens=()))
        whole = [each for each in project.included if not each.tray and not project.lot]
        project = trays.with_splits(project, split_if_trays(first, whole, store, progress.part(0, 0.2)))
        specimens = labelled(project, self.classes)
        self._kept([] if project.lot else project.included, specimens, Code.UNLABELLED)
        specimens = self._kept(specimens, with_content(specimens, store)[0].specimens, Code.UNUSABLE)
        earlier = {specimen.data for specimen in self.specimens}
        specimens = self._kept(specimens, [each for each in specimens if each.data not in earlier], Code.DUPLICATE)
        known = [replace(each, label=label) for each in specimens if (label := self._class(each.label))]
        project = replace(project, specimens=tuple(self._kept(specimens, known, Code.UNKNOWN_CLASS)), lot=None)
        if project.specimens:
            copy_pairs = kind_named(first.kind).checks.find_copies(
                with_content(project.specimens, store)[0], progress.part(0.2, 0.6)
            )
            related, seen = group_numbers(groups_of(project.specimens), copy_pairs), np.zeros(len(known), bool)
            for model in self.models:
                matched = matched_to(model.template, Opened(project, store)).project.specimens
                seen |= seen_by(model, with_content(matched, store)[0], progress.part(0.6, 1))
            grouped = [replace(s, group=f"{len(self.specimens)} {n}") for s, n in zip(known, related, strict=True)]
            unseen = self._kept(known, list(compress(grouped, ~np.isin(related, related[seen]))), Code.TAUGHT)
            project = replace(project, specimens=tuple(unseen))
        return Opened(project, store)

    def cautions(self) -> list[Problem]:
        problems = []
        if self.decided < self.in_lots:
            problems.append(Problem(Code.HARD_SPECIMENS, _HARD.format(decided=self.decided, total=self.in_lots)))
        if self.in_lots:
            problems.append(Problem(Code.REVIEWED, _OFFERED))
        present = {specimen.label for specimen in self.specimens}
        if absent := [name for name in self.classes if name not in present]:
            problems.append(Problem(Code.ABSENT_CLASS, f"The score says nothing of: {', '.join(absent)}."))
        for model, title in zip(self.models, self.titles, strict=True):
            if model.references.signatures is None:
                problems.append(Problem(Code.OLD_MODEL, _NO_SIGNATURES.format(name=title)))
        if refused := tuple(s.name for s, row in zip(self.specimens, self.answers, strict=True) if not all(row)):
            message = f"A model could not take {count_of(len(refused), 'specimen')}, which count as its mistakes."
            problems.append(Problem(Code.CANNOT_SORT, message, refused))
        return [*problems, *self.drift]
