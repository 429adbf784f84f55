"""Masses: reading them as people and balances type them, the thousand-seed mass, and shares by mass."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.project.lot import Weighing
from morphosort.engine.project.share_limits import NUMBER, decimal

# A balance that acts as a keyboard may send its status first, as in "ST,GS,+0012.34 g" or "S S  12.34 g".
_MASS = re.compile(rf"(?i)(?:ST,(?:[GN][ST],)?|S\s+S|[GN])?\s*\+?\s*({NUMBER})\s*(mg|g|kg|grams?)?")
_GRAMS_IN = {"mg": 1e-3, "kg": 1e3}
_HEAVIEST = 1e7
_MOST_VARIATION, _MOST_IF_CHAFFY = 0.04, 0.06
_MOST_TAKEN_OUT = 0.05
_DOUBLE_TEST = 16
_SCALE_ERROR = 1.005
"""The weighed parts may exceed the whole by so much, since each is rounded."""


def parse_grams(text: str, place: str = "The mass", *, decimal_comma: bool = False) -> float:
    """Read a mass such as "12,5", "1.2 kg" or a balance's stable reading. `place` names the field in a refusal.

    "1,250" is refused as unclear, unless this computer is known to use a `decimal_comma`.
    """
    if not (found := _MASS.fullmatch(text.strip())):
        raise MorphosortError(f"{place}: “{text.strip()}” is not a mass. Type it as 12.5 g, or weigh it again.")
    if not decimal_comma and re.fullmatch(r"[1-9]\d{0,2},\d{3}", figure := found[1]):
        choices = f"{figure.replace(',', '')} or {figure.replace(',', '.')}"
        raise MorphosortError(f"{place}: “{figure}” could be {choices}. Type one of those.")
    return decimal(found[1]) * _GRAMS_IN.get((found[2] or "").lower(), 1)


def checked_weighing(weighing: Weighing) -> Weighing:
    """Refuse masses that cannot be true, and name the one at fault."""
    wholes = {f"Replicate {number}": grams for number, grams in enumerate(weighing.replicates, 1)}
    wholes |= {} if weighing.sample is None else {"The sample's mass": weighing.sample}
    for place, grams in wholes.items():
        if not 0 < grams < _HEAVIEST:
            raise MorphosortError(f"{place}: {grams:g} g is not a mass above 0. Weigh it again.")
    for name, grams in weighing.classes.items():
        if not 0 <= grams < _HEAVIEST:
            raise MorphosortError(f"The mass of “{name}”: {grams:g} g is not a mass. Weigh it again.")
    if (total := sum(weighing.classes.values())) > _SCALE_ERROR * (weighing.sample or math.inf):
        listed = ", ".join(f"“{name}” {grams:g} g" for name, grams in weighing.classes.items())
        raise MorphosortError(f"The parts ({listed}) weigh {total:g} g, more than the sample's {weighing.sample:g} g.")
    if weighing.replicate_size < 1:
        raise MorphosortError("A replicate has one seed or more.")
    return weighing


@dataclass(frozen=True)
class ThousandMass:
    grams: float | None
    """None if the replicates differ too much."""
    basis: str
    """How it was found, or why it was not."""
    variation: float | None = None
    """The replicates' coefficient of variation."""


def thousand_mass(weighing: Weighing, count: int | None, taken_out: int = 0) -> ThousandMass | None:
    """Return the mass of 1,000 seeds, from the replicates or else from the whole sample; None if neither was weighed.

    `count` is None where specimens are missing, and `taken_out` is how many a person excluded or removed. Replicates
    whose coefficient of variation is over 4% (6% if chaffy) give no figure until there are 16. Those over two standard
    deviations from the mean are then left out.
    """
    if not weighing.replicates:
        if weighing.sample is None:
            return None
        if not count:
            return ThousandMass(None, "not every specimen that was weighed has been counted")
        if taken_out > _MOST_TAKEN_OUT * count:
            return ThousandMass(None, f"the {taken_out:,} that were taken out may have been weighed. Weigh replicates")
        basis = f"from {count:,} counted" + f", without {taken_out:,} taken out" * bool(taken_out)
        return ThousandMass(1000 * weighing.sample / count, basis)
    if len(weighing.replicates) == 1:
        return ThousandMass(None, "only one replicate has been weighed")
    masses = np.array(weighing.replicates)
    mean, deviation = masses.mean(), masses.std(ddof=1)
    variation, most = float(deviation / mean), _MOST_IF_CHAFFY if weighing.chaffy else _MOST_VARIATION
    basis = f"{len(masses)} × {weighing.replicate_size} seeds, coefficient of variation {variation:.1%}"
    if variation > most:
        if len(masses) < _DOUBLE_TEST:
            worst = int(np.abs(masses - np.median(masses)).argmax()) + 1
            advice = f"Check replicate {worst}, or weigh {_DOUBLE_TEST - len(masses)} more"
            return ThousandMass(None, f"{basis}, which is over {most:.0%}. {advice}", variation)
        kept = masses[np.abs(masses - mean) <= 2 * deviation]
        mean, basis = kept.mean(), f"{basis}; {len(masses) - len(kept)} left out"
    return ThousandMass(float(1000 * mean / weighing.replicate_size), basis, variation)


@dataclass(frozen=True)
class MassShare:
    share: float
    estimated: bool
    """From the specimens' sizes, as if all were equally dense, and not weighed."""


def mass_shares(weighing: Weighing, classes: Sequence[str], volumes: Array | None) -> Mapping[str, MassShare]:
    """Return each class's share by mass. What was not weighed shares the rest of the sample by volume.

    Args:
        weighing: What was weighed.
        classes: Each specimen's class, or '' for none.
        volumes: Each specimen's relative volume, or None if they could not be measured.
    """
    weighed = {name: grams / weighing.sample for name, grams in weighing.classes.items()} if weighing.sample else {}
    shares = {name: MassShare(share, estimated=False) for name, share in weighed.items()}
    if volumes is not None:
        names = np.array(classes, object)
        others = [name for name in dict.fromkeys(classes) if name not in weighed]
        own = {name: float(volumes[names == name].sum()) for name in others}
        rest = max(0.0, 1 - sum(weighed.values()))
        shares |= {name: MassShare(rest * volume / sum(own.values()), estimated=True) for name, volume in own.items()}
    return shares
