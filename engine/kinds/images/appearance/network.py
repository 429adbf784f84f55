"""Descriptors of a view from the pretrained network, DINOv2."""

from collections.abc import Iterable
from dataclasses import replace
from io import BytesIO
from zlib import crc32

import numpy as np
from PIL import Image

from morphosort.engine.core.arrays import Array, Arrays, Box
from morphosort.engine.core.settings import Settings
from morphosort.engine.features.sample import Describer
from morphosort.engine.features.vectors import STANDARDISED, Embedding
from morphosort.engine.kinds.images.appearance import contrast
from morphosort.engine.kinds.images.appearance.rotated_box import RotatedBox, warp_picture
from morphosort.engine.kinds.images.appearance.view import FOUND, POSE, SETTINGS, VIEW, finds, is_quick, view_in
from morphosort.engine.kinds.images.cropping import WIDTH, box_of
from morphosort.engine.networks.dinov2.tokens import PATCH, Tokens, grid_for, tokens_of
from morphosort.engine.project.assets import COLOUR
from morphosort.engine.project.types import Specimen

LAYERS = (6, 9)
"""The last three layers would take a third longer, and sorted neither knees nor coffee any better."""
_QUICK_LAYERS = (4, 6)
"""Stopping one layer sooner costs up to four points where few specimens are taught."""
_SUMMARIES, _WIDTH = 3, 384
_COMPRESSED_ONE_IN, _MOST_COMPRESSED = 6, 200
_IGNORED, _IGNORED_IF_QUICK = 12, 3
"""Directions of JPEG's change. In a quick look, more than these cost accuracy and withstood JPEG no better."""
_CLOSE_UP, _CLOSE_UP_PATCHES = 0.6, 144


def _tokens(picture: Array, settings: Settings) -> Tokens:
    return tokens_of(picture, _QUICK_LAYERS) if is_quick(settings) else tokens_of(picture / np.float32(255), LAYERS)


def passes_over(picture: Array, settings: Settings) -> list[Tokens]:
    """Return the tokens of a picture and of its mirror image, or of its half turn if specimens lie at any angle.

    This is test-time augmentation. The patches of both are in the picture's own order. A quick look needs the
    second only if specimens were turned upright, since that may stand them on either end.
    """
    is_turned, first = settings.get(POSE.name) == "any", _tokens(picture, settings)
    if is_quick(settings) and not is_turned:
        return [first]
    axes = (0, 1) if is_turned else (1,)
    second = _tokens(np.flip(picture, axes), settings)
    return [first, Tokens(second.whole, np.flip(second.patches, tuple(axis + 1 for axis in axes)))]


def pooled(tokens: Tokens) -> Array:
    """Return layers × (the class token, and the patches' mean and spread) × 384."""
    return np.stack([tokens.whole, tokens.patches.mean(axis=(1, 2)), tokens.patches.std(axis=(1, 2))], axis=1)


def pooled_without_each(tokens: Tokens) -> Array:
    """Return `pooled` with each patch left out in turn, along a new first axis."""
    patches = tokens.patches.reshape(len(tokens.whole), -1, tokens.whole.shape[1]).swapaxes(0, 1).astype(float)
    mean, square = ((each.sum(axis=0) - each) / max(len(patches) - 1, 1) for each in (patches, patches**2))
    return np.stack([np.broadcast_to(tokens.whole, mean.shape), mean, np.sqrt(np.maximum(square - mean**2, 0))], axis=2)


def averaged(summaries: list[Array], close_up: Array, settings: Settings) -> Array:
    """Average pooled tokens, with those of the close-up if there is one."""
    if close_up.size:
        summaries = [*summaries, pooled(_tokens(close_up, settings))]
    return np.asarray(sum(summaries) / len(summaries))


def _close_up(image: Array, specimen: Specimen, settings: Settings, colour: Array | None, view: Array) -> Array:
    """Return the middle of the view, enlarged. It is empty where a specimen is looked for, as that fills the view."""
    if finds(settings):
        return np.zeros(0, np.uint8)
    if not is_quick(settings):
        return _middle_of(view[..., :-1])
    # From the picture's own pixels, which hold more than the view. Mirrored, as a quick look has no other such pass.
    crop = box_of(specimen, settings)
    height, width = (max(1, round(_CLOSE_UP * side)) for side in (crop.height, crop.width))
    box = Box(crop.top + (crop.height - height) // 2, crop.left + (crop.width - width) // 2, height, width)
    middle = contrast.as_seen(box.cut(image), colour if colour is None else box.cut(colour), specimen, settings)
    return warp_picture(middle, RotatedBox.of(Box(0, 0, height, width)), _close_up_shape(view), quick=True)[:, ::-1]


def _middle_of(picture: Array) -> Array:
    height, width = picture.shape[:2]
    middle = RotatedBox(height / 2, width / 2, _CLOSE_UP * height, _CLOSE_UP * width)
    return warp_picture(picture.squeeze(), middle, _close_up_shape(picture))


def _close_up_shape(view: Array) -> tuple[int, int]:
    rows, columns = grid_for(view.shape, _CLOSE_UP_PATCHES)
    return rows * PATCH, columns * PATCH


def _summary(passes: Iterable[Tokens], close_up: Array, settings: Settings) -> Array:
    return averaged([pooled(each) for each in passes], close_up, settings).ravel().astype(np.float16)


def _compressed(picture: Array) -> Array:
    Image.fromarray(picture).save(saved := BytesIO(), "JPEG", quality=75)
    return np.asarray(Image.open(saved))


def _jpeg_change(image: Array, specimen: Specimen, settings: Settings, colour: Array | None, **given: Array) -> Array:
    """Return how JPEG compression changes the pooled tokens. A few pictures tell enough, so it is 0 for the others."""
    if crc32(specimen.data.encode()) % _COMPRESSED_ONE_IN:
        return np.zeros_like(given["summary"])
    picture, close_up = given["view"][..., :-1].squeeze(), given["close_up"]
    if not is_quick(settings):
        after, before = (pooled(_tokens(_middle_of(each), settings)) for each in (_compressed(picture), picture))
        return np.ravel(after - before).astype(np.float16)
    if finds(settings):  # Its view is far from the file's own scale, at which JPEG does its harm.
        seen = _compressed(contrast.as_seen(image, colour, specimen, settings))
        picture = view_in(seen, specimen, settings, given["outline"]).picture
    else:
        picture, close_up = _compressed(picture), _compressed(close_up)
    change: Array = _summary(passes_over(picture, settings), close_up, settings) - given["summary"]
    return change


def _fit_invariance(x: Array, settings: Settings) -> Arrays:
    summaries, changes = np.hsplit(x, 2)
    arrays = STANDARDISED.fit(summaries, settings)
    changes = changes[changes.any(axis=1)][:_MOST_COMPRESSED] / arrays["spread"]
    directions = np.linalg.svd(changes, full_matrices=False)[2].astype(np.float32)
    return arrays | {"ignored": directions[: _IGNORED_IF_QUICK if is_quick(settings) else _IGNORED]}


def _without_jpeg_directions(arrays: Arrays, x: Array, settings: Settings) -> Array:
    scaled = STANDARDISED.apply(arrays, x[:, : len(arrays["mean"])], settings)
    projected: Array = scaled - scaled @ arrays["ignored"].T @ arrays["ignored"]
    return projected


JPEG_INVARIANT = Embedding(_fit_invariance, _without_jpeg_directions)
"""Standardised summaries, without the directions in which compression moves them most."""
PASSES = Describer(lambda view, _, settings: np.array(passes_over(view[..., :-1], settings)), after=VIEW)
"""An array of `Tokens`, which the describers that build on it share."""
CLOSE_UP = Describer(_close_up, SETTINGS, assets=(COLOUR,), given={"view": VIEW})
_SUMMARY = Describer(
    lambda passes, _, settings, close_up: _summary(passes, close_up, settings),
    after=PASSES,
    given={"close_up": CLOSE_UP},
    name="network 4",
    ignores_scale=True,
)
_JPEG_CHANGE = Describer(
    _jpeg_change,
    assets=(COLOUR,),
    given={"view": VIEW, "outline": FOUND, "close_up": CLOSE_UP, "summary": _SUMMARY},
    name="wear 2",
    ignores_scale=True,
)
NETWORK = Describer(lambda summary, *_: summary, after=_SUMMARY, beside=_JPEG_CHANGE, without_extras=_SUMMARY)
_CLASS_TOKENS = Describer(
    lambda descriptor, *_: descriptor.reshape(-1, _SUMMARIES, _WIDTH)[:, 0].ravel(),
    after=_SUMMARY,
    pinned={WIDTH.name: 0},
)
CLASS_TOKENS = replace(_CLASS_TOKENS, after=NETWORK, without_extras=_CLASS_TOKENS)
"""The class tokens of the whole specimen, whatever the crop: short enough to keep for every taught specimen."""
