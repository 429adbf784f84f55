"""Checks on a set of pictures: copies, cut-off specimens and bit depths."""

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Finding
from morphosort.engine.core.progress import Progress
from morphosort.engine.features.sample import Describer, Sample
from morphosort.engine.kinds.images import copies
from morphosort.engine.kinds.images.cropping import propose_grey
from morphosort.engine.registry.parts import Copies

_SIGNATURE = Describer(lambda image, *_: copies.signature(image), name="picture signature 1", ignores_scale=True)
# A model keeps the signatures of its specimens, so they are quantised to bytes.
COPIES = Copies(
    Describer(lambda fine, *_: np.round(8 * fine).clip(-127, 127).astype(np.int8), after=_SIGNATURE), copies.copy_pairs
)


def find_copies(sample: Sample, progress: Progress) -> list[tuple[int, int]]:
    """Return the pairs of positions that hold copies of one picture."""
    return copies.copy_pairs(sample.described(_SIGNATURE, {}, progress), progress.part(1, 1))


def faults(sample: Sample, taught: Array | None, progress: Progress) -> list[Finding]:
    findings = []
    cut = tuple(specimen.id for specimen in sample.specimens if specimen.cut_off)
    if cut:
        findings.append(Finding(Code.CUT_OFF, "Cut by the edge of the tray picture.", cut))
    depths = sorted({specimen.pixels.bits for specimen in sample.specimens})
    if len(depths) > 1:
        names = " and ".join(f"{bits}-bit" if bits else "floating-point or signed" for bits in depths)
        deepest = tuple(specimen.id for specimen in sample.specimens if specimen.pixels.bits == depths[-1])
        findings.append(Finding(Code.MIXED_DEPTHS, f"The images are {names}; they share one grey range.", deepest))
    grey = propose_grey(sample.specimens)
    if taught is None and grey["grey_depth"] != grey["grey_bits"]:
        message = (
            f"The images use {grey['grey_depth']} of their {grey['grey_bits']} bits, so histograms end at "
            f"{grey['grey_high']:g}. The advanced settings can change that."
        )
        findings.append(Finding(Code.GREY_RANGE, message))
    return findings
