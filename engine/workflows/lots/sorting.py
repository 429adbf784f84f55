"""Running a model on a lot's specimens: check, describe, answer, and look for drift."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from morphosort.engine.core.arrays import Array, KindName
from morphosort.engine.core.codes import DRIFT_CODES, Code
from morphosort.engine.core.problems import Finding, MorphosortError, Problem
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.drift.monitor import DriftMonitor, effective_sample_size, strange_batches
from morphosort.engine.drift.shift import MOST_OF_LOT, Shift
from morphosort.engine.features.sample import Sample
from morphosort.engine.learning.doubt.similarity import NEIGHBOURS
from morphosort.engine.learning.fitting.fitted import Blend, Fitted
from morphosort.engine.learning.model import Model
from morphosort.engine.project.assets import MASK
from morphosort.engine.project.formats.versions import SOFTWARE_VERSION
from morphosort.engine.project.records import get_record
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Specimen
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.workflows.inputs.checks import duplicates, without_repeats
from morphosort.engine.workflows.inputs.units import in_taught_unit
from morphosort.engine.workflows.inputs.usable import with_content
from morphosort.engine.workflows.lots.splitting import unsplit
from morphosort.engine.workflows.models import drift_monitor
from morphosort.engine.workflows.placing import placing_warnings
from morphosort.engine.workflows.sizes import with_known_size

_MODEL_WARNINGS = (
    Code.UNTESTED,
    Code.MISSES,
    Code.BACKDROP,
    Code.MASKED_SURROUNDINGS,
    Code.TOO_FEW_GROUPS,
    Code.UNREPRESENTATIVE,
)
"""The findings of validation that go with a model to every lot."""
_ARRAYS = ("scores", "p_values", "unlike", "nearest")
_MOST_ALIKE = 0.02
"""If a larger share of a lot looks like copies of specimens on the same tray, likeness proves nothing there."""


@dataclass(frozen=True, eq=False)
class Answers:
    """A model's output for a lot, with one row for each specimen that it could take."""

    ids: tuple[str, ...]
    scores: Array
    p_values: Array
    """Both are specimens × classes."""
    unlike: Array
    """Whether each is unlike anything taught."""
    nearest: Array
    """Positions among the model's references."""
    refused: dict[str, str]
    """Why each other specimen could not be scored."""
    findings: tuple[Finding, ...]
    contents: str = ""
    """The fingerprint of the lot that they are for."""
    versions: dict[str, str] = field(default_factory=dict)
    """What each scored specimen was when it was scored."""
    sorted_by: tuple[str, ...] = ()
    """Each date and software version that added answers."""
    drawn_as: dict[str, str] = field(default_factory=dict)
    """For the data of each mended specimen, the data that it first had, by which it keeps its place in the draw."""

    @cached_property
    def strange(self) -> Array:
        """Whether each row is unlike anything taught, or lies among so many such that it only looks familiar."""
        if any(finding.code == Code.DRIFT_WRONG_MODEL for finding in self.findings):
            return np.ones(len(self.ids), bool)
        among = {each for finding in self.findings if finding.code == Code.DRIFT_BATCH for each in finding.ids}
        strange: Array = self.unlike | np.array([each in among for each in self.ids], bool)
        return strange


def drift_of(answers: Answers) -> list[Problem]:
    """Return the notices that the lot differs from what was taught."""
    return [Problem(each.code, each.message) for each in answers.findings if each.code in DRIFT_CODES]


def recorded_answers(model: Model | None, project: Project, store: Store) -> Answers | None:
    """Return the answers that are saved with the lot, which may have been edited since."""
    lot = project.lot
    if lot and (lot.model == model.identity if model else lot.no_model) and lot.answers in store:
        return get_record(lot.answers, Answers, store)
    return None


def sort_lot(model: Model | None, project: Project, store: Store, progress: Progress = SILENT) -> Answers:
    """Return the model's answers for a lot. Those on record stay as they are, whatever this release would say.

    Without a model there are no rows, and the lot is only checked for copies and for blank specimens.
    """
    if model and project.kind != model.kind:
        ours, theirs = (kind_named(kind).noun for kind in (model.kind, project.kind))
        raise MorphosortError(f"This model sorts {ours}s, and these files are {theirs}s.")
    earlier = recorded_answers(model, project, store) or _no_answers(model)
    if earlier.contents == project.contents:
        return earlier
    if model is None:
        usable, refusals = with_content(project.included, store)
        copy_pairs = _copy_pairs(project.kind, usable, progress) if len(usable) else []
        return replace(earlier, findings=(*refusals, *duplicates(usable, copy_pairs)), contents=project.contents)
    checked = _check(model, project, store, progress.part(0, 0.1))
    kept = _still_valid(earlier, project)
    described, failures = _describe(model, checked.admitted.without(kept.ids), progress.part(0.1, 0.85))
    checked = _with_copies(model, checked, progress.part(0.85, 0.9))
    new = _answer(model, described, checked.misread, progress.part(0.9, 0.95))
    answers = _joined(kept, new, project, [*checked.refusals, *failures])
    findings = (
        *without_repeats(answers.findings, checked.faults),
        *checked.faults,
        *_find_drift(model, project, checked, answers, earlier, progress.part(0.95, 1)),
    )
    return replace(answers, findings=findings)


@dataclass(frozen=True)
class _Checked:
    """What the checks found in a lot, before any specimen is answered."""

    usable: Sample
    admitted: Sample
    """The usable specimens that every member of the model can take."""
    refusals: Sequence[Finding]
    faults: Sequence[Finding] = ()
    misread: frozenset[str] = frozenset()
    """The ids of specimens with a fault such as mirroring, which makes them unlike anything taught."""
    effective_size: float = 1
    """How many independent specimens the lot is worth, given its copies."""


def _check(model: Model, project: Project, store: Store, progress: Progress) -> _Checked:
    """Find the specimens that the model cannot take, and the lot's faults."""
    kind = kind_named(model.kind)
    usable, refusals = with_content([in_taught_unit(each, model.acquisition.unit) for each in project.included], store)
    if not usable.specimens:
        return _Checked(usable, usable, refusals)
    _try_settings(model, usable.subset([0]))
    admitted = usable
    for member in model.members:
        if len(admitted):
            admitted, found = kind.learning.admit(admitted, member.settings, progress.part(0, 0.6))
            refusals += [each for each in found if each not in refusals]
    with _blaming_the_model():
        admitted, unsized = with_known_size(blend_of(model), admitted, model.acquisition.unit)
    faults = kind.checks.faults(usable, model.references.similarity["references"], progress.part(0.6, 1))
    misread = frozenset(each for fault in faults if fault.code in kind.checks.misreadings for each in fault.ids)
    return _Checked(usable, admitted, [*refusals, *unsized], faults, misread)


def _with_copies(model: Model, checked: _Checked, progress: Progress) -> _Checked:
    """Add the lot's copies to its faults."""
    if not (usable := checked.usable):
        return checked
    pairs = _copy_pairs(model.kind, usable, progress)
    faults = [*checked.faults, *duplicates(usable, pairs)]
    return replace(checked, faults=faults, effective_size=effective_sample_size(usable, pairs))


def _copy_pairs(kind: KindName, sample: Sample, progress: Progress) -> list[tuple[int, int]]:
    """Return (original, copy) positions.

    Likeness is no proof between two places on one tray, or between silhouettes. Those are copies only if identical.
    """
    pairs, specimens = kind_named(kind).checks.find_copies(sample, progress), sample.specimens
    members = sorted({(first, row) for first, later in pairs for row in (first, later)})
    on_trays = Counter((first, specimens[row].tray) for first, row in members if specimens[row].tray)
    is_plain = on_trays.total() - len(on_trays) > _MOST_ALIKE * len(specimens)
    unproven = {first for (first, _), count in on_trays.items() if count > 1 or is_plain}
    unproven |= {first for first in dict(pairs) if _is_silhouette(sample.store.get(specimens[first].data))}
    firsts: dict[tuple[str, int], int] = {}
    proven = (
        (firsts.setdefault((specimens[row].data, specimens[row].place), row) if first in unproven else first, row)
        for first, row in members
    )
    return [(first, row) for first, row in proven if first != row]


def _is_silhouette(values: Array) -> bool:
    """Return whether black and white each outnumber all the greys, so that there is no detail to compare."""
    low, high = float(values.min()), float(values.max())
    black, white = (values <= low + 0.02 * (high - low)).mean(), (values >= high - 0.02 * (high - low)).mean()
    return bool(min(black, white) > 1 - black - white)


def _try_settings(model: Model, first: Sample) -> None:
    """Refuse a model whose settings are out of range, or do not work on the `first` specimen."""
    kind = kind_named(model.kind)
    own = [(model.method, model.settings), (model.method, model.references.settings)]
    with _blaming_the_model():
        for method, settings in own + [(member.method, member.settings) for member in model.members]:
            for setting in kind.settings_of(method).values():  # A grid of a million would take all the memory.
                setting.checked(settings.get(setting.name, setting.default))
            kind.learning.admit(first, settings, SILENT)
        kind.checks.faults(first, model.references.similarity["references"], SILENT)


def _describe(model: Model, sample: Sample, progress: Progress) -> tuple[Sample, list[Finding]]:
    """Compute the model's descriptors. Return the specimens that have them all, and why the others do not."""
    kind = kind_named(model.kind)
    similarity = kind.learning.similarity_named(model.references.measure)
    if len(sample):
        _require_parts(model, sample)
    wanted = [*blend_of(model).descriptions, (similarity.describer.for_scoring, model.references.settings)]
    # Later stages need these. Made now, they take no second reading, and run while another thread is in the network.
    wanted.append((kind.checks.copies.signature, {}))
    if kind.learning.traits and model.distribution and len(sample) <= MOST_OF_LOT:
        wanted.append((kind.learning.traits.describer, model.settings))
    failures = sample.prepare(wanted, progress)
    return sample.without(each for failure in failures for each in failure.ids), failures


def _answer(model: Model, sample: Sample, misread: frozenset[str], progress: Progress) -> Answers:
    """Score described specimens, and find their nearest references."""
    if not sample.specimens:
        return _no_answers(model)
    blend, references = blend_of(model), model.references
    similarity, first = kind_named(model.kind).learning.similarity_named(references.measure), sample.subset([0])
    describer = similarity.describer.for_scoring
    with _blaming_the_model():
        model.calibration.p_values(blend.scores(first))
        similarity.nearest(references.similarity, first.described(describer, references.settings))
    scores = blend.scores(sample, progress)
    if not np.isfinite(scores).all():
        raise MorphosortError("The model gave a score that is not a number. Check the files, or teach it again.")
    nearest, unlike = similarity.nearest(references.similarity, sample.described(describer, references.settings))
    ids = tuple(specimen.id for specimen in sample.specimens)
    unlike |= [each in misread for each in ids]
    return Answers(ids, scores, model.calibration.p_values(scores), unlike, nearest, {}, ())


def _still_valid(earlier: Answers, project: Project) -> Answers:
    """Drop the rows of specimens that have changed since they were scored. Those of removed ones stay, for undo."""
    versions = {specimen.id: _version(specimen) for specimen in project.specimens}
    rows = [row for row, each in enumerate(earlier.ids) if versions.get(each) in (None, earlier.versions[each])]
    arrays = {name: getattr(earlier, name)[rows] for name in _ARRAYS}
    scored = ((s.data, earlier.versions[s.id].split()[0]) for s in project.specimens if s.id in earlier.versions)
    drawn_as = earlier.drawn_as | {data: earlier.drawn_as.get(was, was) for data, was in scored if data != was}
    return replace(earlier, ids=tuple(earlier.ids[row] for row in rows), drawn_as=drawn_as, **arrays)


def _joined(kept: Answers, new: Answers, project: Project, refusals: Sequence[Finding]) -> Answers:
    """Return the old and new rows together, as the answers for the lot as it now is."""
    arrays: dict[str, Any] = {name: np.concatenate([getattr(kept, name), getattr(new, name)]) for name in _ARRAYS}
    unscored = {specimen.id for specimen in project.included} - {*kept.ids, *new.ids}
    today = [f"{date.today().isoformat()}, by Morphosort {SOFTWARE_VERSION}"] if new.ids else []
    return replace(
        new,
        ids=(*kept.ids, *new.ids),
        **arrays,
        refused={each: finding.message for finding in refusals for each in finding.ids if each in unscored},
        findings=tuple(refusals),
        contents=project.contents,
        versions={each: kept.versions[each] for each in kept.ids} | {i: _version(project.by_id[i]) for i in new.ids},
        sorted_by=tuple(dict.fromkeys([*kept.sorted_by, *today])),
        drawn_as=kept.drawn_as,
    )


def _find_drift(
    model: Model, project: Project, checked: _Checked, answers: Answers, earlier: Answers, progress: Progress
) -> list[Finding]:
    """Compare the lot as a whole with the taught specimens."""
    specimens, included = checked.usable.specimens, {specimen.id for specimen in project.included}
    unscaled = {each for finding in answers.findings if finding.code == Code.NO_SCALE for each in finding.ids}
    unlike = included.intersection(compress(answers.ids, answers.unlike))
    unlike |= {s.id for s in specimens if s.id in answers.refused and s.id not in unscaled and not s.main.gap}
    scores = {each: row for each, row in zip(answers.ids, answers.scores, strict=True) if each in included}
    monitor = drift_monitor(model)
    judged = monitor.ids_to_compare(scores)
    compared = replace(checked.admitted, specimens=tuple(s for s in checked.admitted.specimens if s.id in judged))
    shift = _shift(
        model, monitor, compared, max(1, checked.effective_size * len(compared) / max(len(specimens), 1)), progress
    )
    findings = monitor.findings(specimens, shift, len(unlike), len(checked.misread), checked.effective_size)
    if not any(each.code == Code.DRIFT_WRONG_MODEL for each in findings):
        findings += strange_batches(specimens, unlike, earlier.findings, earlier.ids)
    excluded = project.by_id.keys() - included
    for each in earlier.findings:  # Excluding a picture that seems to hold many does not make it one specimen.
        if each.code == Code.UNSPLIT and (ids := tuple(i for i in each.ids if i in excluded)):
            findings.append(replace(each, ids=ids))
    return findings + unsplit(model, [s for s in specimens if s.id in unlike], checked.usable.store)


def _version(specimen: Specimen) -> str:
    outline = f" {specimen.key_of(MASK)}" if specimen.has_given_mask else ""
    return f"{specimen.data} {specimen.main.centre} {specimen.spacing}{outline}"


def _no_answers(model: Model | None) -> Answers:
    empty = np.zeros((0, len(model.classes) if model else 0))
    neighbours = min(NEIGHBOURS, len(model.references.names)) if model else 0
    return Answers((), empty, empty, np.zeros(0, bool), np.zeros((0, neighbours), int), {}, ())


@contextmanager
def _blaming_the_model() -> Iterator[None]:
    """Turn the errors of a step that first uses a part of the model's file into a refusal."""
    try:
        yield
    except (ValueError, TypeError, LookupError, ArithmeticError) as error:
        raise MorphosortError(
            f"The model is damaged: its parts do not fit together ({error}). Teach it again."
        ) from error


def blend_of(model: Model) -> Blend:
    """Return the model's members, ready to score."""
    kind, present = kind_named(model.kind), np.ones(len(model.classes), dtype=bool)
    method = (
        (lambda name: kind.learning.detector_named(name).as_method)
        if model.validation.good_only
        else kind.learning.method
    )
    members = (Fitted(method(each.method), each.settings, each.arrays, present) for each in model.members)
    return Blend(tuple(members), tuple(each.weight for each in model.members))


def _require_parts(model: Model, sample: Sample) -> None:
    if obstacle := kind_named(model.kind).learning.similarity_named(model.references.measure).obstacle():
        raise MorphosortError(f"This model cannot sort here. {obstacle}")
    for member in blend_of(model).members:
        if obstacle := member.method.obstacle(sample):
            raise MorphosortError(f"This model goes by “{member.method.title}”, which cannot be used. {obstacle}")


def _shift(model: Model, monitor: DriftMonitor, scored: Sample, effective_size: float, progress: Progress) -> Shift:
    if len(scored) and monitor.reference:
        _require_parts(model, scored)
        scored.prepare(monitor.space.descriptions, progress)
        with _blaming_the_model():
            monitor.shift(scored.subset([0]), 1)
    return monitor.shift(scored, effective_size)


def lot_warnings(model: Model | None, project: Project, answers: Answers) -> list[Problem]:
    """Return all the lot's warnings, with those about the whole lot first."""
    if model is None:
        return list(project.problems(answers.findings))
    problems = [*placing_warnings(model, project)]
    if shortfall := model.validation.shortfall(project.confidence):
        lead = "Nothing is called sure." if model.validation.counts else "Do not rely on the answers called sure."
        problems.append(Problem(Code.NEVER_SURE, f"{lead} {shortfall}"))
    problems += [Problem(each.code, each.message) for each in model.validation.problems if each.code in _MODEL_WARNINGS]
    return [*problems, *project.problems(sorted(answers.findings, key=lambda each: each.code not in DRIFT_CODES))]
