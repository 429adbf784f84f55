"""A project's validations, and what has been done to the labels since the first, which makes later ones read high."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from morphosort.engine.core.blocks import Cell, Interval, Share, Table, shown_time
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Finding, MorphosortError, count_of
from morphosort.engine.learning.model import Model
from morphosort.engine.project.formats.archive import read_archive
from morphosort.engine.project.formats.layout import RESULTS
from morphosort.engine.project.records import get_record, put_record
from morphosort.engine.project.storage.folders import RESULT_FORMAT, Opened
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project

_MOST_KEPT = 200


@dataclass(frozen=True)
class Validated:
    """The figures of one validation."""

    created: str
    identity: str
    method: str
    taught: int
    balanced_accuracy: float
    interval: tuple[float, float]
    review: float


@dataclass(frozen=True)
class History:
    date: str
    balanced_accuracy: float
    """Both are of the first validation."""
    specimens: dict[str, tuple[str, str]]
    """By id, the class and group that each specimen had when it was first validated."""
    validations: tuple[Validated, ...] = ()


def record_validation(history: str, validated: Project, model: Model, store: Store) -> str:
    """Add a validation, and the specimens that it was the first to score, to a stored history. Return the new key."""
    if not model.validation.knows_misses:
        return history
    first = History(model.created[:10], model.validation.confusion.balanced_accuracy, {})
    first = get_record(history, History, store) if history in store else first
    known, validation = validated.by_id, model.validation
    scored = {
        each: (model.classes[truth], known[each].group if each in known else "")
        for each, truth in zip(validation.ids, validation.truth.tolist(), strict=True)
    }
    if validation.good_only:  # Its second class stands for all the others.
        scored = {each: (known[each].label, known[each].group) for each in scored.keys() & known.keys()}
    is_new = not first.validations or first.validations[-1].identity != model.identity
    if not is_new and scored.keys() <= first.specimens.keys():
        return history
    validations = (*first.validations, *([_validated(model)] if is_new else []))[-_MOST_KEPT:]
    return put_record(replace(first, specimens=scored | first.specimens, validations=validations), store)


def _validated(model: Model) -> Validated:
    validation = model.validation
    return Validated(
        created=model.created,
        identity=model.identity,
        method=model.recipe.method,
        taught=model.taught,
        balanced_accuracy=validation.confusion.balanced_accuracy,
        interval=validation.interval,
        review=validation.tradeoff(model.confidence).reviewed,
    )


def validations_of(project: Project, store: Store) -> tuple[Validated, ...]:
    """Return the project's validations, oldest first."""
    return get_record(project.history, History, store).validations if project.history in store else ()


def validations_table(validations: Sequence[Validated]) -> Table:
    """Return a table of validations, latest first."""
    rows: list[list[Cell]] = [
        [
            shown_time(each.created),
            each.taught,
            Share(each.balanced_accuracy),
            Interval.of(*each.interval),
            Share(each.review),
            each.method,
            each.identity,
        ]
        for each in reversed(validations)
    ]
    columns = ["When", "Taught", "Right", "95% interval", "To review", "Method", "Model"]
    return Table("Validations", columns, rows)


def with_earlier_validation(opened: Opened, folder: Path) -> Opened:
    """Start the history of a project of format 1 from its latest validation, which is all that it kept."""
    project, path = opened.project, folder / RESULTS / "model.zip"
    if project.history or project.lot or not path.is_file():
        return opened
    with suppress(MorphosortError):  # Whoever needs the result itself reports that it is damaged.
        model = read_archive(path, RESULT_FORMAT, tuple[str, Model])[1]
        project = replace(project, history=record_validation("", project, model, opened.store))
    return replace(opened, project=project)


def changes_since_validation(project: Project, store: Store) -> list[Finding]:
    """Report the specimens that were left out, relabelled or ungrouped since they were first scored."""
    if not project.history:
        return []
    if project.history not in store:
        message = "The record of earlier validations is missing, so labels may have been changed since without notice."
        return [Finding(Code.LABELS_CHANGED, message)]
    history = get_record(project.history, History, store)
    used = {specimen.id: specimen for specimen in project.included if specimen.given_label}
    kept = [each for each in history.specimens if each in used]
    changes = {
        "left out": [each for each in history.specimens if each not in used],
        "given another class": _moved(kept, [(history.specimens[each][0], used[each].label) for each in kept]),
        "taken out of a group": _ungrouped(kept, [(history.specimens[each][1], used[each].group) for each in kept]),
    }
    told = [f"{count_of(len(ids), 'specimen')} {what}" for what, ids in changes.items() if ids]
    message = (
        f"Changed since the first validation ({history.balanced_accuracy:.0%}, on {history.date}): {', '.join(told)}. "
        "A score after such changes can read higher than the model will do on new specimens."
    )
    return [Finding(Code.LABELS_CHANGED, message, tuple(chain(*changes.values())))] if told else []


def _moved(ids: Sequence[str], labels: Sequence[tuple[str, str]]) -> list[str]:
    """Return the ids whose class changed, given (then, now) labels. Renaming a class is no change; merging two is."""
    pairs = Counter(labels)
    usual = dict(pair for pair, _ in reversed(pairs.most_common()))
    heirs = Counter(usual.values())
    renamed = {(old, new) for old, new in usual.items() if heirs[new] == 1 and (old, old) not in pairs}
    return [each for each, pair in zip(ids, labels, strict=True) if pair[0] != pair[1] and pair not in renamed]


def _ungrouped(ids: Sequence[str], groups: Sequence[tuple[str, str]]) -> list[str]:
    """Return the ids whose group has been broken up. Joining groups can only make a score stricter."""
    parts = Counter(old for old, _ in set(groups))
    return [
        each for each, (old, new) in zip(ids, groups, strict=True) if old and old != new and (parts[old] > 1 or not new)
    ]
