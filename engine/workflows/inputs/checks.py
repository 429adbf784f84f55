"""The Check step: findings on copies, faulty specimens and doubtful labels, and the fixes that all kinds share."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Finding
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.features.folds import group_numbers
from morphosort.engine.features.sample import Sample
from morphosort.engine.learning.model import Model
from morphosort.engine.project import edits
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Specimen
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.registry.parts import Fix
from morphosort.engine.workflows.inputs.classes import class_findings
from morphosort.engine.workflows.inputs.mixed_units import UNIT_FIXES, mixed_units
from morphosort.engine.workflows.inputs.usable import first_values, with_content


def check(project: Project, store: Store, progress: Progress = SILENT) -> tuple[Finding, ...]:
    """Return all findings on the project's included specimens."""
    kind, fixed = kind_named(project.kind), project.recipe.settings
    sample, findings = with_content(project.included, store)
    if sample.specimens:
        settings = first_values(kind.learning.propose(sample, fixed, progress.part(0, 0.2))) | fixed
        odd = kind.checks.faults(sample, None, progress.part(0.2, 0.5))
        findings += without_repeats(kind.learning.admit(sample, settings, progress.part(0.5, 0.5))[1], odd)
        findings += [*odd, *duplicates(sample, kind.checks.find_copies(sample, progress.part(0.5, 1)))]
    return (*findings, *mixed_units(project.included, store), *class_findings(project.included))


def faults(project: Project, store: Store, progress: Progress = SILENT) -> list[Finding]:
    """Return what looks wrong with single labelled specimens, which teaching does not stop for."""
    sample = with_content([specimen for specimen in project.included if specimen.label], store)[0]
    own = kind_named(project.kind).checks.faults(sample, None, progress) if sample.specimens else []
    return own + mixed_units(sample.specimens, store)


def without_repeats(findings: Sequence[Finding], detailed: Sequence[Finding]) -> list[Finding]:
    """Return the findings whose code `detailed` does not already report specimen by specimen."""
    codes = {finding.code for finding in detailed}
    return [finding for finding in findings if finding.code not in codes]


def duplicates(sample: Sample, copy_pairs: Sequence[tuple[int, int]]) -> Iterator[Finding]:
    """Yield a finding for each set of copies, and another if their labels differ."""
    sets: dict[int, list[Specimen]] = defaultdict(list)
    for specimen, number in zip(sample.specimens, group_numbers([""] * len(sample), copy_pairs).tolist(), strict=True):
        sets[number].append(specimen)
    for members in sets.values():
        ids, labels = tuple(each.id for each in members), sorted({each.label for each in members} - {""})
        if len(members) > 1:
            yield Finding(Code.DUPLICATE, f"The same specimen {len(members)} times, as it is or mirrored.", ids)
        if len(labels) > 1:
            yield Finding(Code.CONFLICTING_LABELS, f"Copies of one specimen are labelled {' and '.join(labels)}.", ids)


def disputed(model: Model, confidence: float) -> list[Finding]:
    """Find specimens that, held out, looked less like their class than nearly all of it, and typical of another."""
    validation = model.validation
    if validation.shortfall(confidence) or validation.good_only:
        return []
    rows = np.arange(len(validation.ids))
    own, other = validation.p_values[rows, validation.truth], validation.p_values[rows, validation.answers]
    found = rows[(validation.answers != validation.truth) & (own < 0.05) & (other > 0.25)]
    return [
        Finding(
            Code.DISPUTED,
            f"Labelled “{model.classes[validation.truth[row]]}”, but looks like a typical "
            f"“{model.classes[validation.answers[row]]}”.",
            (validation.ids[row],),
        )
        for row in found[np.argsort(-other[found], kind="stable")]
    ]


def _excluding(kept: int) -> Callable[[Project, Store, Sequence[Finding], Array | None], Project]:
    """Return a fix that excludes all but the first `kept` specimens of each finding."""
    return lambda project, store, findings, taught: edits.change(
        project, [each for finding in findings for each in finding.ids[kept:]], excluded=True
    )


FIXES = (
    *UNIT_FIXES,
    Fix("Keep one", "Exclude all copies but the first.", lambda finding: finding.code == Code.DUPLICATE, _excluding(1)),
    Fix("Exclude", "Leave these specimens out.", lambda finding: True, _excluding(0)),
)
"""Those that every kind has."""
