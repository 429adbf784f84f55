"""Descriptors of a view from the pretrained network, DINOv2."""

from dataclasses import replace
from io import BytesIO
from zlib import crc32

import numpy as np
from PIL import Image

from morphosort.engine.core.arrays import Array, Arrays
from morphosort.engine.core.settings import Settings
from morphosort.engine.features.sample import Describer
from morphosort.engine.features.vectors import STANDARDISED, Embedding
from morphosort.engine.kinds.images.appearance.rotated_box import RotatedBox, warp_picture
from morphosort.engine.kinds.images.appearance.view import POSE, VIEW, finds, is_quick
from morphosort.engine.kinds.images.cropping import WIDTH
from morphosort.engine.networks.dinov2.tokens import PATCH, Tokens, grid_for, tokens_of
from morphosort.engine.project.types import Specimen

LAYERS = (6, 9)
"""The last three layers would take a third longer, and sorted neither knees nor coffee any better."""
QUICK_LAYERS = (4, 6)
_SUMMARIES, _WIDTH = 3, 384
_COMPRESSED_ONE_IN, _MOST_COMPRESSED = 6, 200
_IGNORED, _IGNORED_IF_QUICK = 12, 3
"""Directions of JPEG's change. In a quick look, more than these cost accuracy and withstood JPEG no better."""
_CLOSE_UP, _CLOSE_UP_PATCHES = 0.6, 144


def view_tokens(picture: Array, settings: Settings) -> list[Tokens]:
    """Return the tokens of each pass over the whole view: `flipped_tokens`, or only the first of them.

    A quick look needs the second only if specimens were turned upright, since that may stand them on either end.
    """
    if is_quick(settings) and settings.get(POSE.name) != "any":
        return [tokens_of(picture / np.float32(255), QUICK_LAYERS)]
    return flipped_tokens(picture, settings)


def flipped_tokens(picture: Array, settings: Settings) -> list[Tokens]:
    """Return the tokens of a picture and of its mirror image, or of its half turn if specimens lie at any angle.

    This is test-time augmentation. The patches of both are in the picture's own order.
    """
    axes = (0, 1) if settings.get(POSE.name) == "any" else (1,)
    values, layers = picture / np.float32(255), QUICK_LAYERS if is_quick(settings) else LAYERS
    first, second = (tokens_of(each, layers) for each in (values, np.flip(values, axes)))
    return [first, Tokens(second.whole, np.flip(second.patches, tuple(axis + 1 for axis in axes)))]


def pooled(tokens: Tokens) -> Array:
    """Return layers × (the class token, and the patches' mean and spread) × 384."""
    return np.stack([tokens.whole, tokens.patches.mean(axis=(1, 2)), tokens.patches.std(axis=(1, 2))], axis=1)


def pooled_without_each(tokens: Tokens) -> Array:
    """Return `pooled` with each patch left out in turn, along a new first axis."""
    patches = tokens.patches.reshape(len(tokens.whole), -1, tokens.whole.shape[1]).swapaxes(0, 1).astype(float)
    mean, square = ((each.sum(axis=0) - each) / max(len(patches) - 1, 1) for each in (patches, patches**2))
    return np.stack([np.broadcast_to(tokens.whole, mean.shape), mean, np.sqrt(np.maximum(square - mean**2, 0))], axis=2)


def averaged(summaries: list[Array], picture: Array, settings: Settings) -> Array:
    """Average pooled tokens. Where no specimen is looked for, those of a close-up of the middle join them."""
    if not finds(settings):
        # A quick look has no other mirror image.
        seen, layers = (picture[:, ::-1], QUICK_LAYERS) if is_quick(settings) else (picture, LAYERS)
        summaries = [*summaries, _close_up(seen, layers)]
    return np.asarray(sum(summaries) / len(summaries))


def _close_up(picture: Array, layers: tuple[int, ...]) -> Array:
    height, width = picture.shape[:2]
    rows, columns = grid_for(picture.shape, _CLOSE_UP_PATCHES)
    middle = RotatedBox(height / 2, width / 2, _CLOSE_UP * height, _CLOSE_UP * width)
    close_up = warp_picture(picture.squeeze(), middle, (rows * PATCH, columns * PATCH))
    return pooled(tokens_of(close_up / np.float32(255), layers))


def _descriptor(view: Array, specimen: Specimen, settings: Settings) -> Array:
    return _summary(view[..., :-1], settings)


def _summary(picture: Array, settings: Settings) -> Array:
    summaries = [pooled(each) for each in view_tokens(picture, settings)]
    return averaged(summaries, picture, settings).ravel().astype(np.float16)


def _jpeg_change(view: Array, specimen: Specimen, settings: Settings, summary: Array) -> Array:
    """Return how JPEG compression changes the pooled tokens. A few pictures tell enough, so it is 0 for the others."""
    if crc32(specimen.data.encode()) % _COMPRESSED_ONE_IN:
        return np.zeros(len(LAYERS) * _SUMMARIES * _WIDTH, np.float16)
    picture = view[..., :-1].squeeze()
    Image.fromarray(picture).save(saved := BytesIO(), "JPEG", quality=75)
    compressed = np.asarray(Image.open(saved))
    if is_quick(settings):
        change: Array = _summary(compressed, settings) - summary
        return change
    return (_close_up(compressed, LAYERS) - _close_up(picture, LAYERS)).ravel().astype(np.float16)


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
_SUMMARY = Describer(_descriptor, after=VIEW, name="network 3", ignores_scale=True)
_JPEG_CHANGE = Describer(_jpeg_change, after=VIEW, given={"summary": _SUMMARY}, name="wear 1", ignores_scale=True)
NETWORK = Describer(lambda summary, *_: summary, after=_SUMMARY, beside=_JPEG_CHANGE, without_extras=_SUMMARY)
_CLASS_TOKENS = Describer(
    lambda descriptor, *_: descriptor.reshape(-1, _SUMMARIES, _WIDTH)[:, 0].ravel(),
    after=_SUMMARY,
    pinned={WIDTH.name: 0},
)
CLASS_TOKENS = replace(_CLASS_TOKENS, after=NETWORK, without_extras=_CLASS_TOKENS)
"""The class tokens of the whole specimen, whatever the crop: short enough to keep for every taught specimen."""
