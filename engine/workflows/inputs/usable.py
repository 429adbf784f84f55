"""What every analysis does first: find the specimens that it can use, and settle the settings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.case import commonest_spellings, folded
from morphosort.engine.core.codes import Code
from morphosort.engine.core.limits import MAX_CLASSES
from morphosort.engine.core.problems import Finding, MorphosortError, count_of
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.core.settings import Settings
from morphosort.engine.features.folds import group_numbers, groups_per_class
from morphosort.engine.features.sample import Sample
from morphosort.engine.learning.fitting.fitted import Labelled
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Specimen
from morphosort.engine.registry.kind import Kind, Proposals
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.workflows.inputs.classes import class_findings
from morphosort.engine.workflows.inputs.history import changes_since_validation

FEWEST_GROUPS = 3


@dataclass(frozen=True)
class Usable:
    """The specimens that an analysis can use, the values of its settings, and why any others were left out."""

    kind: Kind
    sample: Sample
    values: Proposals
    """The values open to each setting that is fixed or depends on the specimens."""
    findings: tuple[Finding, ...]

    @property
    def settings(self) -> Settings:
        return first_values(self.values)

    def copy_pairs(self, progress: Progress = SILENT) -> list[tuple[int, int]]:
        """Return the pairs of positions that are copies. They are cached, as no label goes into them."""
        sample = self.sample
        return sample.store.cache.get(
            ("copy_pairs", sample.fingerprint), lambda: self.kind.checks.find_copies(sample, progress)
        )


def first_values(values: Proposals) -> Settings:
    return {name: choices[0] for name, choices in values.items()}


def unconfirmed(specimens: Sequence[Specimen]) -> list[Finding]:
    """Report the specimens that were placed automatically, and that no person has checked."""
    ids = tuple(each.id for each in specimens if each.main.provisional)
    message = (
        f"{count_of(len(ids), 'specimen has', 'specimens have')} unconfirmed landmarks: they were placed "
        "automatically, and no person has checked them."
    )
    return [Finding(Code.UNCONFIRMED, message, ids)] if ids else []


def with_content(specimens: Sequence[Specimen], store: Store) -> tuple[Sample, list[Finding]]:
    """Return the specimens that have data to analyse, and findings on the others and on unconfirmed ones."""
    missing = tuple(each.id for each in specimens if each.data not in store)
    flat = tuple(each.id for each in specimens if each.main.flat)
    findings = [
        Finding(Code.DAMAGED, "Its data is missing from the project folder. Import it again.", missing),
        Finding(Code.FLAT, "It has no content: all its points, or all its values, are the same.", flat),
    ]
    sample = Sample(tuple(each for each in specimens if each.data in store and not each.main.flat), store)
    return sample, [*(each for each in findings if each.ids), *unconfirmed(specimens)]


def usable_specimens(
    project: Project, store: Store, progress: Progress = SILENT, specimens: Sequence[Specimen] | None = None
) -> Usable:
    """Propose settings, and admit the project's included specimens, or else the given ones."""
    kind, fixed = kind_named(project.kind), project.recipe.settings
    sample, findings = with_content(project.included if specimens is None else specimens, store)
    values: Proposals = {name: (value,) for name, value in fixed.items()}
    if sample.specimens:
        values = kind.learning.propose(sample, fixed, progress) | values
        sample, refusals = kind.learning.admit(sample, first_values(values), progress.part(1, 1))
        findings += refusals
    if not sample.specimens:
        raise MorphosortError(" ".join(["No specimen can be used.", *(each.message for each in findings)]))
    return Usable(kind, sample, values, tuple(findings))


@dataclass(frozen=True)
class TeachingSet:
    """The usable specimens that have a class, numbered and grouped for validation."""

    usable: Usable
    data: Labelled
    classes: tuple[str, ...]
    grouped: bool
    """Whether the user's groups are kept together, beyond duplicates."""
    findings: tuple[Finding, ...]
    copies: Array
    """The groups that duplicates alone make."""


def suggestions_left_out(specimens: Sequence[Specimen]) -> list[Finding]:
    ids = tuple(specimen.id for specimen in specimens if specimen.label and specimen.suggested)
    message = f"Left out: {count_of(len(ids), 'accepted suggestion')}, which would only repeat the model's answers."
    return [Finding(Code.SUGGESTED, message, ids)] if ids else []


def teaching_set(project: Project, store: Store, progress: Progress = SILENT) -> TeachingSet:
    """Return the specimens that a person labelled, ready to teach with. It takes two classes."""
    labelled = [specimen for specimen in project.included if specimen.given_label]
    _require_two_classes({specimen.label for specimen in labelled}, ())
    usable = usable_specimens(project, store, progress.part(0, 0.3), labelled)
    specimens, findings = usable.sample.specimens, list(usable.findings)
    present = {specimen.label for specimen in specimens}
    _require_two_classes(present, findings)
    if ids := tuple(specimen.id for specimen in project.included if not specimen.label):
        findings.append(Finding(Code.UNLABELLED, f"Left out: {count_of(len(ids), 'specimen')} without a class.", ids))
    findings += suggestions_left_out(project.included)
    findings = [*changes_since_validation(project, store), *findings, *class_findings(specimens)]
    classes = tuple(name for name in project.classes if name in present)
    return grouped_set(usable, classes, findings, progress.part(0.3, 1))


def grouped_set(
    usable: Usable, classes: tuple[str, ...], earlier: Sequence[Finding], progress: Progress = SILENT
) -> TeachingSet:
    """Number the classes, and settle which specimens are held out together."""
    specimens, findings = usable.sample.specimens, list(earlier)
    numbers = {name: number for number, name in enumerate(classes)}
    y = np.array([numbers[specimen.label] for specimen in specimens])
    copy_pairs = usable.copy_pairs(progress)
    names = groups_of(specimens)
    groups, copies, grouped = group_numbers(names, copy_pairs), group_numbers([""] * len(y), copy_pairs), any(names)
    if grouped and not can_hold_out(y, groups, len(classes)):
        noun = "tray" if all(specimen.tray for specimen in specimens) else "group"
        message = (
            f"With {count_of(len(set(names) - {''}), noun)}, whole {noun}s cannot be held out, so single specimens "
            f"were. The score may read higher than it will on a new {noun}. Add more {noun}s of each class."
        )
        findings.append(Finding(Code.TOO_FEW_GROUPS, message))
        groups, grouped = copies, False
    if copy_pairs:
        ids = tuple(specimens[position].id for position in sorted({each for pair in copy_pairs for each in pair}))
        message = f"{count_of(len(ids), 'specimen')} are copies of one another, so they were held out together."
        findings.append(Finding(Code.DUPLICATE, message, ids))
    data = Labelled(usable.sample, y, groups, len(classes), np.arange(len(y)))
    return TeachingSet(usable, data, classes, grouped, tuple(findings), copies)


def can_hold_out(y: Array, groups: Array, classes: int) -> bool:
    """Return whether there are enough groups to hold out whole ones."""
    counts = groups_per_class(y, groups, classes)
    return len(np.unique(groups)) >= FEWEST_GROUPS and bool((counts > 1).sum() >= min(2, np.count_nonzero(counts)))


def groups_of(specimens: Sequence[Specimen]) -> list[str]:
    """Return each specimen's group, or ''. “Plant 1” and “plant 1” are one plant, and get one spelling."""
    names = [folded(specimen.group or specimen.sequence) for specimen in specimens]
    usual = commonest_spellings(names)
    return [usual[name] for name in names]


def _require_two_classes(labels: set[str], findings: Sequence[Finding]) -> None:
    if len(labels) > MAX_CLASSES:
        raise MorphosortError(
            f"There are {len(labels):,} classes, and the limit is {MAX_CLASSES:,}. Were names taken for classes?"
        )
    if len(labels) < 2:
        reasons = [each.message for each in findings] or [
            "Give the specimens their classes: by subfolders, a column (--label) or part of the name."
        ]
        raise MorphosortError(" ".join([f"Two classes are needed, and there are {len(labels)}.", *reasons]))
