"""Measuring how far a lot as a whole has shifted from the reference distribution, and in which traits."""

from dataclasses import dataclass, field

import numpy as np

from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Finding
from morphosort.engine.drift.reference import ReferenceDistribution
from morphosort.engine.drift.space import FeatureSpace
from morphosort.engine.drift.traits import Trait
from morphosort.engine.features.sample import Sample
from morphosort.engine.features.vectors import evenly_spaced

MOST_OF_LOT = 400
_DISTANCE = Trait(
    Code.DRIFT_DISTANCE,
    "",
    "its specimens lie further from the classes than the taught ones",
    "that this is the right model, and that specimens are recorded with the same care",
    0.15,
    is_cause=False,
)


@dataclass(frozen=True)
class Shift:
    severity: float = 0.0
    """Above 1, the lot's mean descriptor is further from every mix of the taught classes than chance allows."""
    traits: dict[Trait, float] = field(default_factory=dict)
    """The traits that are out of range, and by how much."""

    def findings(self, *, explained: bool) -> list[Finding]:
        """Return at most one notice. `explained` says that another notice already names a cause."""
        causes = [trait for trait in self.traits if trait.is_cause]
        symptoms = [trait for trait in self.traits if trait is not _DISTANCE] or list(self.traits)
        if named := (causes or ([] if explained else symptoms))[:3]:
            words = "; ".join(trait.words(self.traits[trait]) for trait in named)
            checks = ", and ".join(dict.fromkeys(trait.check for trait in named))
            return [Finding(named[0].code, f"The lot differs from what was taught: {words}. Check {checks}.")]
        if explained or self.severity <= 1:
            return []
        message = (
            "The lot differs from what was taught, by more than another mix of the classes would explain. Check that "
            "this is the right model, and that the specimens were prepared and recorded as the taught ones were."
        )
        return [Finding(Code.DRIFT_SHIFT, message)]


def measure_shift(space: FeatureSpace, reference: ReferenceDistribution, lot: Sample, effective_size: float) -> Shift:
    """Compare up to 400 specimens of a lot with the reference. The order of the lot does not matter."""
    ordered = sorted(range(len(lot)), key=lambda row: lot.specimens[row].data)
    lot = lot.subset(ordered[each] for each in evenly_spaced(len(ordered), MOST_OF_LOT))
    size, values = min(effective_size, len(lot)), space.trait_values(lot)
    ranges = {trait: reference.ranges[trait.name] for trait in values if trait.name in reference.ranges}
    severity = 0.0
    if reference.baseline:
        blocks = zip(space.blocks, reference.embeddings, reference.scales, strict=True)
        x = np.hstack([block.vectors(lot, fitted) * scale for block, fitted, scale in blocks])
        severity = reference.baseline.severity(x, size)
        if whitening := reference.partial_whitening:
            severity = max(severity, whitening.baseline.severity(whitening.apply(x), size))
            if whitening.distances:
                values[_DISTANCE], ranges[_DISTANCE] = whitening.log_distances(x), whitening.distances

    def out_of_range(*, suspect: bool) -> dict[Trait, float]:
        """A lot is `suspect` once its descriptors have shifted. Less then suffices to name a trait as the cause."""
        shifts = {t: each.deviation(values[t], size, t.tolerance, suspect=suspect) for t, each in ranges.items()}
        return {trait: shift for trait, shift in shifts.items() if shift and trait.words(shift)}

    return Shift(severity, out_of_range(suspect=False) or (out_of_range(suspect=True) if severity > 1 else {}))
