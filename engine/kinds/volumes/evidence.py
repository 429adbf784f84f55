"""Why a volume got its class: how its measurements rank among the taught ones, and an occlusion map."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache

import numpy as np
from scipy import ndimage

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.features.sample import Describer, Sample
from morphosort.engine.kinds.volumes import preparation
from morphosort.engine.kinds.volumes.resampling import block_means
from morphosort.engine.kinds.volumes.shape_features import COMPARISONS, foreground
from morphosort.engine.learning.fitting.fitted import Blend
from morphosort.engine.learning.method import SharedWork
from morphosort.engine.project.assets import MASK, PIXELS
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Specimen
from morphosort.engine.registry.parts import Heat
from morphosort.engine.segment.blobs import filled

_MARKED, _MOST_REASONS, _FEWEST = 0.85, 3, 5
"""The share of the rival class that a reason must exceed; the most reasons; the fewest rivals to compare with."""
_SIDE, _PARTS, _SHOWN_SIDE = 64, 20, 160
"""The side at which a volume is occluded; the most parts tried for each plainer mask; a drawn slice's side."""


def reasons(own: Array, taught: Mapping[str, Array], answer: str, rival: str) -> str:
    """Return in words the shape features in which a specimen is beyond most of the rival class, as its answer's are.

    `own` is (features,), and `taught` has (specimens, features) for each class.
    """
    others, alike = taught[rival], taught[answer]
    if len(others) < _FEWEST:
        return ""
    found = []
    for column, words in COMPARISONS.items():
        for sign, word in zip((-1, 1), words, strict=True):
            share = np.mean(sign * own[column] > sign * others[:, column] + 1e-6)
            # The answer's class must differ from the rival in the same way, or this is no reason for the answer.
            typical = np.mean(sign * alike[:, column, None] > sign * others[:, column]) if len(alike) else 1
            if share >= _MARKED and typical >= 0.7:
                found.append((share + typical, share, word))
    if not found:
        return f"No one measurement sets it apart from the taught “{rival}” ones."
    _, shares, (*first, last) = zip(*sorted(found, reverse=True)[:_MOST_REASONS], strict=True)
    said = f"{', '.join(first)} and {last}" if first else last
    how_many = "all" if min(shares) == 1 else f"{int(100 * min(shares) + 1e-9)}% of the"
    return f"It is {said} than {how_many} {len(others):,} taught “{rival}” ones."


def heat_map(blend: Blend, specimen: Specimen, store: Store, answer: int, rival: int) -> Heat:
    """Return three slices through the part that speaks most for `answer` against `rival`, by occlusion.

    Each part in turn is replaced by that of a plain specimen, and is as hot as the answer's lead then falls.
    """
    volume, spacing = _reduced(specimen, store)
    inside = np.zeros(volume.shape, np.float32)
    preparation.cropped(inside, blend.members[0].settings)[:] = 1
    inside = foreground((volume - volume.min()) * inside)
    pixels = replace(specimen.pixels, shape=volume.shape, spacing=tuple(spacing.tolist()))

    def lead(values: Array) -> float:
        scores = _scores(blend, replace(specimen, assets={PIXELS: pixels}), values)
        return math.nan if scores is None else float(scores[answer] - scores[rival])

    heat, whole, changes = np.zeros(volume.shape, np.float32), lead(volume), [0.0]
    for plain, part in _replacements(volume, inside, spacing):
        # Only what changes can have been the reason.
        changed = part & (np.abs(plain - volume) > 0.2 * np.ptp(volume))
        if changed.any() and math.isfinite(fall := whole - lead(np.where(part, plain, volume))):
            changes.append(abs(fall))
            heat[changed] = np.maximum(heat[changed], fall)
    # A slight fall is a reason only if it stands out from those of the other parts.
    matters = heat.max() > np.clip(4 * np.median(changes), 0.05 * abs(whole), 0.15 * abs(whole))
    shown = ndimage.gaussian_filter(heat**2 if matters else inside.astype(np.float32), spacing.min() / spacing)
    centre = np.unravel_index((shown if matters else ndimage.gaussian_filter(shown, 3)).argmax(), shown.shape)
    grey = 255 * (volume - volume.min()) / (np.ptp(volume) or 1)
    picture = _slices(grey * 0.85, centre, spacing).astype(np.uint8)
    if not matters:
        return Heat(picture, None, "No one part decides it.")
    return Heat(picture, _slices(shown / shown.max(), centre, spacing).clip(0, 1), "The slices cross Z, Y and X.")


def _reduced(specimen: Specimen, store: Store) -> tuple[Array, Array]:
    """Return the volume, within any given mask, on at most about 64 voxels a side; and their spacing."""
    volume, factors = store.get(specimen.data), np.maximum(np.array(specimen.shape) // _SIDE, 1)
    if specimen.has_given_mask:
        volume = np.where(store.get(specimen.key_of(MASK)), volume, volume.min())
    return block_means(volume, factors.tolist()), factors * np.array(specimen.spacing or (1.0, 1.0, 1.0))


def _replacements(volume: Array, inside: Array, spacing: Array) -> Iterator[tuple[Array, Array]]:
    """Yield a plainer volume, with a ball in which it is to replace the specimen's own."""
    if inside.all() or not inside.any():
        return
    matter, backdrop = np.median(volume[inside]), np.median(volume[~inside])
    emptied = np.where(ndimage.binary_dilation(inside), backdrop, volume)
    # A ball's radius is 0.6 of the specimen's radius of gyration.
    reach = 0.6 * np.sqrt((np.argwhere(inside) * spacing).var(axis=0).sum())
    grid = np.ix_(*(np.arange(side) * step for side, step in zip(volume.shape, spacing, strict=True)))
    for mask in _plainer_masks(filled(inside), spacing):
        plain = np.where(mask, np.where(inside, volume, matter), emptied)
        for seed in _spread_out(np.argwhere(mask != inside) * spacing):
            yield plain, sum((axis - at) ** 2 for axis, at in zip(grid, seed, strict=True)) < reach**2


def _plainer_masks(solid: Array, spacing: Array) -> Iterator[Array]:
    """Yield the mask without its lumps and dents, and then without any swelling, such as a vessel's."""
    depth = np.asarray(ndimage.distance_transform_edt(np.pad(solid, 1), spacing))[1:-1, 1:-1, 1:-1]
    blurred = ndimage.gaussian_filter(solid.astype(np.float32), 0.6 * depth.max() / spacing, mode="constant")
    yield blurred > np.quantile(blurred, 1 - solid.mean())
    # The usual half thickness is the median depth of the medial axis. A swelling is 35% deeper.
    usual = np.median(depth[solid & (depth == ndimage.maximum_filter(depth, 3))])
    if (thick := depth > 1.35 * usual).any():
        swelling = np.asarray(ndimage.distance_transform_edt(~thick, spacing)) <= 1.35 * usual + spacing.max()
        yield (solid & ~swelling) | (depth > depth.max() - usual)


def _spread_out(points: Array) -> Iterator[Array]:
    """Yield some of (n, 3) points by farthest-point sampling."""
    gaps = np.linalg.norm(points - points[:1], axis=1)
    for number in range(min(_PARTS, len(points))):
        yield (seed := points[gaps.argmax()])
        gaps = np.minimum(gaps if number else np.inf, np.linalg.norm(points - seed, axis=1))


def _scores(blend: Blend, specimen: Specimen, volume: Array) -> Array | None:
    """Return the blend's score for each class, were these the specimen's voxels; None if nothing is left of it."""
    store, total = Store(), np.zeros(1)
    sample = Sample((specimen.with_main(key=store.put(volume)),), store)
    try:
        for member, weight in zip(blend.members, blend.weights, strict=True):
            x = sample.described(_unsaved(member.method.describer), member.settings)
            total = total + weight * member.scores_of(x, SharedWork(store.cache))[0]
    except MorphosortError:
        return None
    return total


@cache
def _unsaved(describer: Describer) -> Describer:
    """Return a describer that keeps nothing on disk, where erased volumes would only fill the cache."""
    given = {name: _unsaved(each) for name, each in describer.given.items()}
    after, beside = (each and _unsaved(each) for each in (describer.after, describer.beside))
    return replace(describer, name="", after=after, beside=beside, given=given)


def _slices(values: Array, centre: tuple[np.intp, ...], spacing: Array) -> Array:
    """Return the three slices through a voxel, side by side and at their true proportions."""
    zooms = spacing * _SHOWN_SIDE / (spacing * values.shape).max()
    panels = []
    for axis in range(3):
        panel = ndimage.zoom(values.take(centre[axis], axis), np.delete(zooms, axis), order=1, mode="nearest")
        spare = _SHOWN_SIDE + 2 - len(panel)
        panels.append(np.pad(panel, [(spare // 2, spare - spare // 2), (2, 2)]))
    return np.hstack(panels)
