"""Judging a lot against each grade: its limits, the evidence that each needs, and what stands in the way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.case import Names, equal_ignoring_case
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import MorphosortError, abbreviated_list, count_of, without_flags
from morphosort.engine.learning.model import Model
from morphosort.engine.project.lot import SOUND_CLASS
from morphosort.engine.project.share_limits import Limit, Range, range_of, terms_of
from morphosort.engine.project.specification import Grade
from morphosort.engine.project.types import Project
from morphosort.engine.workflows.lots.assessment.accounting import Uncounted, uncounted_blockers
from morphosort.engine.workflows.lots.assessment.estimates import Estimator
from morphosort.engine.workflows.lots.assessment.limits import (
    DENSITY_RATIO,
    Criterion,
    LimitStatus,
    by_model,
    by_sample,
    criterion_of,
    room_in,
    rooms_by_volume,
)
from morphosort.engine.workflows.lots.assessment.result import (
    Blocker,
    GradeResult,
    LimitResult,
    Outcome,
    Remedy,
    ShareEstimate,
    SpotCheck,
)
from morphosort.engine.workflows.lots.assessment.tally import Tally
from morphosort.engine.workflows.lots.sample.sizes import Sizes
from morphosort.engine.workflows.lots.sorting import Answers

_WEIGH_SAMPLE = Blocker(Code.NOT_WEIGHED, "The sample has not been weighed.", "Give its mass.", Remedy.WEIGH)


@dataclass(frozen=True)
class _Judged:
    """One limit's result, with all that it still needs."""

    result: LimitResult
    status: LimitStatus
    criterion: Criterion | None = None
    """None unless looking at specimens could settle it."""
    blockers: tuple[Blocker, ...] = ()


class Judge:
    """Judges one lot. `objects` are those on its trays that have no outline, and so may be specimens of any class."""

    def __init__(
        self,
        model: Model | None,
        project: Project,
        answers: Answers,
        tally: Tally,
        grades: Sequence[Grade],
        objects: list[Uncounted],
        sizes: Sizes | None,
    ) -> None:
        self._model, self._project, self._lot, self._tally = model, project, project.details, tally
        self._objects, self._sizes, self._unseen = objects, sizes, sum(each.size or 0 for each in objects)
        self._known = tuple(dict.fromkeys([*tally.classes, *project.classes]))
        limits = list(dict.fromkeys(limit for grade in grades for limit in grade.limits))
        self._weights = {limit: self._weights_of(limit) for limit in limits if not range_of(limit, self._known)}
        uncovered = np.arange(len(tally.classes)) >= len(model.classes if model else ())
        if model is None:
            uncovered &= np.array([not equal_ignoring_case(each, SOUND_CLASS) for each in tally.classes], bool)
        for limit, weights in self._weights.items():  # One such as "at least 90% good" covers every class.
            uncovered &= (weights == 0) & (limit.side == "most")
        self._criteria = {
            limit: criterion_of(
                limit, tally, weights, uncovered, self._unseen, self._lot.weighing.sample, self._volumes_for(limit)
            )
            for limit, weights in self._weights.items()
            if self._is_countable(limit)
        }
        self.estimator = Estimator(model, project, answers, tally, list(self._criteria.values()))
        self._judged = {limit: self._judge(limit) for limit in limits}

    def grade(self, grade: Grade, holds: Sequence[Blocker]) -> GradeResult:
        """Judge the lot against a grade. `holds` keep it undecided either way."""
        judged = [self._judged[limit] for limit in grade.limits]
        holds, results = [*holds, *self._sample_too_small(grade)], tuple(each.result for each in judged)
        check = self._spot_check(judged)
        if any(each.outcome == "fail" for each in results):
            outcome: Outcome = "undecided" if holds else "fail"
            return GradeResult(
                grade.name, results, outcome, outcome, tuple(holds), check and replace(check, waiting=())
            )
        unsettled = [each for each in judged if each.result.outcome != "pass"]
        if not unsettled and not holds:
            return GradeResult(grade.name, results, "pass", "pass", (), check)
        outlooks = {each.status.outlook for each in judged}
        outlook: Outcome = "fail" if "fail" in outlooks else "pass" if outlooks == {"pass"} else "undecided"
        blockers = tuple(dict.fromkeys([*holds, *self._blockers(unsettled, check)]))
        return GradeResult(grade.name, results, "undecided", "undecided" if holds else outlook, blockers, check)

    def _classes_of(self, name: str) -> tuple[str, ...]:
        """Return the classes that a name in a limit stands for. A person may always give the name itself."""
        mapping = self._lot.specification.mapping if self._lot.specification else {}
        if not (keys := Names(mapping).matches(name)):
            return (name,)
        mapped = mapping[keys[0]]
        return mapped if self._model and name in self._model.classes else (*mapped, name)

    def _mask(self, name: str) -> Array:
        own, model = self._classes_of(name), self._model
        mask = np.array([each in own for each in self._tally.classes], bool)
        if model and model.validation.good_only and model.classes[1] in own:
            mask[len(model.classes) :] = True  # To a model of good specimens, every other class is "not good".
        return mask

    def _weights_of(self, limit: Limit) -> Array:
        weights: Array = np.max([w * self._mask(name) for name, w in terms_of(limit, self._known).items()], axis=0)
        return weights

    @cached_property
    def _volumes(self) -> Array | None:
        return self._sizes.volumes(self._tally.ids) if self._sizes else None

    def _volumes_for(self, limit: Limit) -> Array | None:
        return self._volumes if limit.by_mass else None

    def _weighed(self, limit: Limit) -> float | None:
        """Return the share by mass of a limit's classes, if they and the sample have all been weighed."""
        weighing, parts = self._lot.weighing, set[str]()
        for name in terms_of(limit, self._known):
            own = {name} if name in weighing.classes else set(self._classes_of(name)) & set(self._tally.classes)
            if not own or not own <= weighing.classes.keys():
                return None
            parts |= set(self._classes_of(name)) & weighing.classes.keys() | own
        return sum(weighing.classes[each] for each in parts) / weighing.sample if weighing.sample else None

    def _is_countable(self, limit: Limit) -> bool:
        """Return whether a limit on classes is to be settled by the specimens' classes, and not by a balance."""
        if limit.by_mass:
            return self._weighed(limit) is None and self._volumes is not None
        return not limit.grams or bool(self._lot.weighing.sample)

    def _judge(self, limit: Limit) -> _Judged:
        if span := range_of(limit, self._known):
            return self._by_measurement(limit, span)
        weights = self._weights[limit]
        share = self.estimator.share(weights > 0, by_model=not self._untested(limit))
        found = self._figure(limit, np.append(weights, 0)[self._tally.final])
        result = LimitResult(limit, share, "undecided", found, estimated=limit.by_mass and found is not None)
        if limit.by_mass and (weighed := self._weighed(limit)) is not None:
            return self._by_balance(result, weighed)
        weigh = (self._weigh(limit),) if limit.by_mass or limit not in self._criteria else ()
        if not (criterion := self._criteria.get(limit)):
            return _blocked(result, *weigh)
        status = self._status(criterion)
        if weigh and status.outcome == "undecided" and self._needs_balance(criterion):
            return _blocked(result, *weigh)
        return _Judged(replace(result, outcome=status.outcome), status, criterion, weigh)

    def _needs_balance(self, criterion: Criterion) -> bool:
        """Return whether a limit by mass is so close that no review of the likeliest classes would settle it."""
        tally, against = self._tally, criterion.against
        likely = self._figure(criterion.limit, np.where(tally.waiting, tally.answered(against), tally.decided(against)))
        to_pass, to_fail = rooms_by_volume(room_in(criterion.limit, 1, None), 1)
        return not self._model or to_pass < (likely or 0) <= to_fail

    def _figure(self, limit: Limit, amounts: Array) -> float | None:
        """Return the sum of one amount for each row, in the limit's own terms."""
        if limit.grams:
            grams = self._lot.weighing.sample
            return float(amounts.sum()) * limit.grams / grams if grams else None
        if limit.by_mass:
            return None if self._volumes is None else float(np.mean(amounts * self._volumes))
        return float(amounts.mean())

    def _weigh(self, limit: Limit) -> Blocker:
        if not limit.by_mass:
            return _WEIGH_SAMPLE
        names = ", ".join(f"“{name}”" for name in terms_of(limit, self._known))
        next_step = f"Pick out and weigh {names}" + ("." if self._lot.weighing.sample else ", and weigh the sample.")
        return Blocker(Code.NOT_WEIGHED, f"The limit on {limit.label} is by mass.", next_step, Remedy.WEIGH)

    def _untested(self, limit: Limit) -> Blocker | None:
        """Say if the model was barely tested on any class of the limit, or on those outside it."""
        masks = {name: self._mask(name) for name in terms_of(limit, self._known)}
        masks[limit.label] = self._weights[limit] > 0
        return next(filter(None, (self.estimator.untested(mask, name) for name, mask in masks.items())), None)

    def _status(self, criterion: Criterion) -> LimitStatus:
        estimator, spot_check = self.estimator, self._lot.spot_check
        is_tested = not self._untested(criterion.limit)
        if estimator.counts and is_tested:
            status = by_model(criterion, estimator.counts, spot_check)
            if status.outcome != "fail" or estimator.may_fail_alone:
                return status
        estimate = estimator.share(criterion.against, by_model=is_tested).estimate
        return by_sample(criterion, None if estimate is None else estimate * len(self._tally), spot_check)

    def _by_balance(self, estimated: LimitResult, share: float) -> _Judged:
        """Judge by weighed masses, unless they are too small for the specimens that were counted on either side."""
        limit, result = estimated.limit, replace(estimated, found=share, estimated=False)
        named, volumes = self._weights[limit] > 0, 1 if self._volumes is None else self._volumes
        inside, outside = (np.mean(np.append(own, 0)[self._tally.final] * volumes) for own in (named, ~named))
        if inside > 2 * DENSITY_RATIO * share or outside > 2 * DENSITY_RATIO * max(0, 1 - share):
            message = f"The mass of {limit.label} does not fit the specimens that were counted."
            return _blocked(result, Blocker(Code.NOT_WEIGHED, message, "Weigh it again.", Remedy.WEIGH))
        is_met = (share if limit.side == "most" else 1 - share) <= room_in(limit, 1, None)
        return _settled(result, "pass" if is_met else "fail")

    def _by_measurement(self, limit: Limit, span: Range) -> _Judged:
        """Judge a limit on a range. What could not be measured counts against a pass, and not towards a fail."""
        tally, result = self._tally, LimitResult(limit, ShareEstimate(None, 0, 1), "undecided")
        try:
            if self._sizes is None:
                raise MorphosortError("The specimens have not been measured.")
            named, unknown = self._sizes.within(span, tally.ids)
        except MorphosortError as error:
            message = f"The limit on {limit.label} cannot be judged."
            return _blocked(result, Blocker(Code.NOT_MEASURED, message, without_flags(str(error)), Remedy.SET_SCALE))
        share = ShareEstimate(float(named.mean()), float(named.mean()), float((named | unknown).mean()))
        result = LimitResult(limit, share, "undecided", self._figure(limit, named), limit.by_mass)
        if result.found is None and limit.grams:
            return _blocked(result, _WEIGH_SAMPLE)
        volumes = self._volumes_for(limit)
        own = np.ones(len(tally)) if volumes is None else volumes
        against = own @ (named if limit.side == "most" else ~named & ~unknown)
        room = room_in(limit, len(tally) + self._unseen, self._lot.weighing.sample)
        if result.found is not None and not against <= room < against + own @ unknown + self._unseen:
            return _settled(result, "fail" if against > room else "pass")
        blockers = uncounted_blockers(self._objects)
        if ids := tally.ids_of(np.flatnonzero(unknown)):
            names = abbreviated_list([self._project.by_id[each].name for each in ids], 3)
            message = f"{count_of(len(ids), 'specimen')} could not be measured, and could break {limit}: {names}."
            blockers.append(Blocker(Code.NOT_MEASURED, message, "Mend the outlines, or image them again.", ids=ids))
        return _blocked(result, *blockers)

    def _sample_too_small(self, grade: Grade) -> Iterator[Blocker]:
        size, grams = len(self._tally), self._lot.weighing.sample
        if size < grade.least_specimens:
            message = f"The sample has {count_of(size, 'specimen')}, and must have {grade.least_specimens:,}."
            yield Blocker(Code.SMALL_SAMPLE, message, f"Image {grade.least_specimens - size:,} more.", Remedy.IMPORT)
        if grade.least_grams and not grams:
            yield _WEIGH_SAMPLE
        elif grams and grams < grade.least_grams:
            message = f"The sample weighs {grams:g} g, and must weigh {grade.least_grams:g} g."
            yield Blocker(Code.SMALL_SAMPLE, message, "Image and weigh more.", Remedy.IMPORT)

    def _spot_check(self, judged: Sequence[_Judged]) -> SpotCheck | None:
        """Return the spot check of these limits together; None if none of them rests on a model."""
        samples = [each.criterion.strata.cleared for each in judged if each.criterion]
        if not samples or not self._model:
            return None
        checked = np.unique(np.concatenate([each.rows[: each.drawn] for each in samples]))
        faults = np.unique(np.concatenate([each.rows[: each.drawn][each.against[: each.drawn]] for each in samples]))
        withdrawn = max(each.withdrawn for each in samples)
        waiting = self._tally.ids_of(np.unique(np.concatenate([each.status.spot_check for each in judged])))
        return SpotCheck(len(checked) + withdrawn, len(faults) + withdrawn, waiting, waived=not self._lot.spot_check)

    def _blockers(self, judged: Sequence[_Judged], check: SpotCheck | None) -> Iterator[Blocker]:
        """Yield what keeps these limits from being settled: causes first, and then the looks that remove them."""
        yield from (blocker for each in judged for blocker in each.blockers)
        tally, unsettled = self._tally, [(each.criterion, each.status) for each in judged if each.criterion]
        if any(each.pass_up_to < each.decided or status.outlook == "undecided" for each, status in unsettled):
            yield from uncounted_blockers(self._objects)
        if broken := [each for each, _ in unsettled if each.uncovered and each.decided > each.pass_up_to]:
            names = (f"“{tally.classes[n]}”" for n in np.flatnonzero(broken[0].against_pass & ~broken[0].against))
            message = f"No limit covers {', '.join(names)}, which would break {listed([x.limit for x in broken])}."
            next_step = "Set a limit on it, or give those specimens another class."
            yield Blocker(Code.NEW_CLASS, message, next_step, Remedy.SET_LIMITS)
            return
        if unsettled and tally.waiting.any():
            yield from self.estimator.reasons or filter(None, (self._untested(each.limit) for each, _ in unsettled))
        yield from self._reviews(unsettled, set(check.waiting if check else ()))
        if check and check.waiting:
            yield _spot_check_blocker(check)

    def _reviews(self, unsettled: Sequence[tuple[Criterion, LimitStatus]], asked: set[str]) -> Iterator[Blocker]:
        """Yield the reviews that these limits need, less the specimens that are `asked` for already."""
        over = "The plain count breaks {}, with all that is unscored or strange."
        for code, message, rows in (
            (Code.OVER_LIMIT, over, [each.over for _, each in unsettled]),
            (Code.TOO_CLOSE, "Too few have been seen to tell if it has {}.", [each.open for _, each in unsettled]),
        ):
            limits = [criterion.limit for (criterion, _), own in zip(unsettled, rows, strict=True) if len(own)]
            if ids := tuple(dict.fromkeys(i for own in rows for i in self._tally.ids_of(own) if i not in asked)):
                asked.update(ids)
                next_step = f"Review {count_of(len(ids), 'specimen')}."
                yield Blocker(code, message.format(listed(limits)), next_step, Remedy.REVIEW, ids)


def _settled(result: LimitResult, outcome: Outcome) -> _Judged:
    return _Judged(replace(result, outcome=outcome), LimitStatus(outcome, outcome))


def _blocked(result: LimitResult, *blockers: Blocker) -> _Judged:
    return _Judged(result, LimitStatus("undecided", "undecided"), blockers=blockers)


def _spot_check_blocker(check: SpotCheck) -> Blocker:
    if check.faults:
        message = f"The spot check has found {count_of(check.faults, 'fault')} in {check.checked:,}."
    else:
        message = (
            "More sure answers must be checked." if check.checked else "The sure answers have not been spot-checked."
        )
    next_step = f"Check {count_of(len(check.waiting), 'specimen')} drawn at random."
    return Blocker(Code.SPOT_CHECK, message, next_step, Remedy.SPOT_CHECK, check.waiting)


def listed(limits: Sequence[Limit]) -> str:
    """Return limits as a list for a sentence."""
    return "; ".join(f"{each.title} (at {each.side} {each.figure})" if each.title else str(each) for each in limits)
