"""The entry point for drift: `DriftMonitor` compares a lot with what was taught, and words the notices."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Finding
from morphosort.engine.drift.acquisition import Acquisition
from morphosort.engine.drift.reference import ReferenceDistribution
from morphosort.engine.drift.shift import Shift, measure_shift
from morphosort.engine.drift.space import FeatureSpace
from morphosort.engine.features.folds import group_numbers
from morphosort.engine.features.sample import Sample
from morphosort.engine.project.types import Specimen

UNLIKE = "unlike anything taught"
_MANY, _MOST = 0.3, 0.5
_ENOUGH_PASSED = 0.3
_FEWEST_IN_BATCH = 8
_IMPLIES = {Code.DRIFT_SPACING: (Code.DRIFT_SIZE,), Code.DRIFT: (Code.DRIFT_DISTANCE, Code.DRIFT_SHIFT)}
"""Beside each of these notices, the ones that it implies are left out."""


@dataclass(frozen=True, eq=False)
class DriftMonitor:
    """The parts of a model by which drift is noticed."""

    space: FeatureSpace
    acquisition: Acquisition
    reference: ReferenceDistribution | None
    unlike_rate: float
    """The share of held-out specimens that were unlike anything taught, in the class that has most such."""
    good_only: bool
    knows_misses: bool
    """Both are as in `Validation`."""
    misreading_notice: str
    """The kind's notice for a lot of which many specimens look misread."""

    def ids_to_compare(self, scores: dict[str, Array]) -> set[str]:
        """Return the ids by which the shift is measured, given each one's class scores.

        A model that has seen few defects cannot tell them from drift, so it goes by the specimens that it passes.
        """
        if not self.knows_misses:
            passed = {each for each, row in scores.items() if row.argmax() == 0}
            if len(passed) >= _ENOUGH_PASSED * len(scores):
                return passed
        return set(scores)

    def shift(self, lot: Sample, effective_size: float) -> Shift:
        """Measure the shift of specimens that the model could score."""
        return measure_shift(self.space, self.reference, lot, effective_size) if self.reference and lot else Shift()

    def findings(
        self, lot: Sequence[Specimen], shift: Shift, unlike: int, misread: int, effective_size: float
    ) -> list[Finding]:
        """Return every notice of drift, given how many specimens are `unlike` anything taught, or look `misread`."""
        of_files = self.acquisition.depth_findings(lot) + self.acquisition.spacing_findings(lot)
        if self.reference is None:
            of_files += self.acquisition.exposure_findings(lot)
        of_outliers = self._outlier_findings(unlike, misread, len(lot), effective_size)
        said = {each.code for each in (*of_files, *of_outliers)}
        implied = {code for each in said for code in _IMPLIES.get(each, ())}
        is_explained = bool(said - {Code.DRIFT, Code.DRIFT_WRONG_MODEL})
        of_shift = [each for each in shift.findings(explained=is_explained) if each.code not in implied]
        if self.good_only:
            caveat = " Many defects of a sort that the model has not seen would look the same."
            of_shift = [replace(each, message=each.message + caveat) for each in of_shift]
        return [*of_files, *of_shift, *of_outliers]

    def _outlier_findings(self, unlike: int, misread: int, count: int, effective_size: float) -> list[Finding]:
        if misread > max(2, _MANY * count):
            return [Finding(Code.DRIFT_LAYOUT, self.misreading_notice)]
        if unlike <= self._most_unlike(count, effective_size):
            return []
        message = f"{unlike / count:.0%} of the lot is {UNLIKE}. Check that this is the right model for it."
        wrong_model = Finding(
            Code.DRIFT_WRONG_MODEL, "Most of the lot is strange to the model, so nothing is called sure."
        )
        return [Finding(Code.DRIFT, message), *([wrong_model] if unlike > _MOST * count else [])]

    def _most_unlike(self, count: int, effective_size: float) -> float:
        """Return how many specimens of an unchanged lot may be unlike anything taught."""
        if self.reference is None:
            return max(2, _MANY * count)
        by_chance = self.unlike_rate + 2.5 * np.sqrt(self.unlike_rate * (1 - self.unlike_rate) / effective_size)
        two_with_copies = min(2 * count / effective_size, max(2, count - 1))
        return float(max(two_with_copies, np.clip(by_chance, _MANY, _MOST) * count))


def effective_sample_size(sample: Sample, copy_pairs: Sequence[tuple[int, int]]) -> float:
    """Return Kish's effective sample size of specimens among which these pairs are copies."""
    sizes = (
        np.bincount(group_numbers([specimen.data for specimen in sample.specimens], copy_pairs)) if len(sample) else [1]
    )
    return float(np.sum(sizes) ** 2 / np.square(sizes).sum())


def strange_batches(
    specimens: Sequence[Specimen], unlike: Collection[str], earlier: Sequence[Finding], earlier_ids: Sequence[str]
) -> list[Finding]:
    """Find the batches that are mostly strange, so that no ordinary specimens beside them make the rest look sure.

    A batch is a tray, a file, or what was distrusted when the lot was last sorted.
    """
    batches: dict[str | int, list[str]] = defaultdict(list)
    for specimen in specimens:
        batches[specimen.tray or specimen.source].append(specimen.id)
    present = {specimen.id for specimen in specimens}
    for number, finding in enumerate(earlier):
        ids = {Code.DRIFT_WRONG_MODEL: earlier_ids, Code.DRIFT_BATCH: finding.ids}.get(finding.code, ())
        batches[number] = [each for each in ids if each in present]
    strange = (
        ids
        for ids in batches.values()
        if len(ids) >= _FEWEST_IN_BATCH and sum(each in unlike for each in ids) > _MOST * len(ids)
    )
    found = tuple(dict.fromkeys(each for ids in strange for each in ids))
    message = f"Most of one tray or batch is {UNLIKE}, so none of it is called sure. Check that it belongs to this lot."
    return [Finding(Code.DRIFT_BATCH, message, found)] if found else []
