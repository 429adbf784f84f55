"""Sorting by true size, for any kind that can give it."""

from collections.abc import Callable
from dataclasses import replace

from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Finding
from morphosort.engine.core.settings import YES_NO, Setting, Settings
from morphosort.engine.core.units import UNKNOWN
from morphosort.engine.features.sample import Describer, Sample
from morphosort.engine.learning.fitting.fitted import Blend
from morphosort.engine.learning.method import Kernel, Method
from morphosort.engine.project.types import Specimen

USE_SIZE = Setting(
    "size",
    "Use size",
    "Let Automatic go by true size, if every specimen has a scale and it helps. Lots then need a scale too.",
    "yes",
    choices=YES_NO,
    in_words=lambda value: "with size" if value == "yes" else "without size",
)
_NAME = "size-ridge"
_NO_SCALE = "It has no scale, and this model goes by size. Set the scale, or teach a model with Use size off (size=no)."
_NO_UNIT = "Its file does not name the unit of its scale, and this model goes by size. Name the unit under Scale."
_NO_TAUGHT_UNIT = "This model goes by size in a unit that was never named. Name it, and teach the model again."
_ODD_SIZE = "Far larger or smaller than any taught specimen. Check the scale, and its unit."
_FAR = 1e-3
"""A kernel value with the nearest taught specimen below which the size member has nothing to go by."""


def size_method(log_sizes: Describer, suits: Callable[[Settings], bool] = lambda settings: True) -> Method:
    """Return the member of `auto` that sorts by the logarithms of true sizes."""

    def obstacle(sample: Sample) -> str:
        if not all(each.main.step for each in sample.specimens):
            return "Set every specimen's scale first."
        is_mixed = len({each.main.unit == UNKNOWN for each in sample.specimens}) > 1
        return "Name every scale's unit first." if is_mixed else ""

    return Method(
        _NAME,
        "True size",
        "Kernel ridge regression on the specimen's true size. It needs the scale.",
        replace(log_sizes, settings=(*log_sizes.settings, USE_SIZE)),
        # It costs every later lot a scale, so it has to earn its place.
        Kernel(gamma=0.5, rank=100, least_weight=0.2),
        obstacle,
        lambda settings: settings.get(USE_SIZE.name) != "no" and suits(settings),
    )


def _incomparable(specimen: Specimen, taught: str | None) -> str:
    """Say why the specimen's size cannot be compared with sizes in the `taught` unit; '' if it can."""
    if not specimen.main.step:
        return _NO_SCALE
    if taught is None or (taught == UNKNOWN) == (specimen.main.unit == UNKNOWN):
        return ""
    return _NO_TAUGHT_UNIT if taught == UNKNOWN else _NO_UNIT


def with_known_size(blend: Blend, sample: Sample, unit: str | None) -> tuple[Sample, list[Finding]]:
    """Return the specimens whose size a model taught in `unit` can use, and findings on the others."""
    findings = []
    for member in blend.members:
        if member.method.name != _NAME or not isinstance(kernel := member.method.classifier, Kernel):
            continue
        reasons = {each.id: (Code.NO_SCALE, why) for each in sample.specimens if (why := _incomparable(each, unit))}
        scaled = sample.without(reasons)
        if len(scaled) and not scaled.prepare([(member.method.describer, member.settings)]):
            sizes = scaled.described(member.method.describer, member.settings)
            nearest = kernel.matrix(member.arrays, sizes, member.settings).max(axis=1)
            reasons |= {
                s.id: (Code.ODD_SIZE, _ODD_SIZE) for s, n in zip(scaled.specimens, nearest, strict=True) if n < _FAR
            }
        findings += [
            Finding(*reason, tuple(key for key, own in reasons.items() if own == reason))
            for reason in dict.fromkeys(reasons.values())
        ]
        sample = sample.without(reasons)
    return sample, findings
