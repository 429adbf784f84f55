"""Detecting a defect as patches that are far from every patch of the good specimens."""

from collections.abc import Iterable

import numpy as np

from morphosort.engine.core.arrays import Array, Arrays
from morphosort.engine.core.settings import Settings
from morphosort.engine.features.sample import Describer
from morphosort.engine.kinds.images.appearance import network, view
from morphosort.engine.learning.fitting.novelty import NoveltyDetector, NoveltyDistance
from morphosort.engine.learning.method import Method
from morphosort.engine.networks.dinov2.tokens import Tokens
from morphosort.engine.networks.weights import DINOV2
from morphosort.engine.project.types import Specimen

_MOST_GOOD_PATCHES = 10_000
_WORST_SHARE = 0.25


def patches_of(tokens: Iterable[Tokens]) -> Array:
    """Return rows × columns × 384 tokens of the deepest layer. Only their directions count, so bytes will do."""
    mean = np.mean([each.patches[-1] for each in tokens], axis=0)
    scaled: Array = np.round(127 * mean / np.abs(mean).max(axis=-1, keepdims=True)).astype(np.int8)
    return scaled


def _described(passes: Array, specimen: Specimen, settings: Settings) -> Array:
    """Return equally many patch tokens for every picture, whatever its proportions."""
    patches = patches_of(passes)
    patches = patches.reshape(-1, patches.shape[-1])
    some: Array = patches[np.linspace(0, len(patches) - 1, view.patch_count(settings)).round().astype(int)]
    return some


def _fit(x: Array, settings: Settings) -> Arrays:
    patches = x.reshape(-1, x.shape[-1])
    # At random, since an even step could pick the same places in every picture.
    return {"good": patches[np.random.default_rng(0).permutation(len(patches))[:_MOST_GOOD_PATCHES]]}


def _directions(patches: Array) -> Array:
    values = patches.astype(np.float32)
    directions: Array = values / np.maximum(np.linalg.norm(values, axis=-1, keepdims=True), 1)
    return directions


def patch_distances(arrays: Arrays, x: Array) -> Array:
    """Return each patch's distance from the nearest good one, for pictures × patches × 384 tokens."""
    good = _directions(arrays["good"]).T
    return np.sqrt(np.maximum([2 - 2 * (_directions(each) @ good).max(axis=-1) for each in x], 0))


def _distances(arrays: Arrays, x: Array, settings: Settings) -> Array:
    worst: Array = np.sort(patch_distances(arrays, x), axis=1)[:, -round(_WORST_SHARE * x.shape[1]) :].mean(axis=1)
    return worst


_REMOTENESS = NoveltyDistance(_fit, _distances)
PATCHES = NoveltyDetector(
    Method(
        "patch-distance",
        "Strange patches",
        "How far the strangest parts of a picture are from all parts of the good ones, as DINOv2-small sees them.",
        Describer(_described, after=network.PASSES, name="patches 2", ignores_scale=True),
        _REMOTENESS.classifier,
        lambda sample: DINOV2.missing(),
    ),
    _REMOTENESS,
    weight=4,
)
