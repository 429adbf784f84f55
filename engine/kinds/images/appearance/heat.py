"""Heat maps: which parts of a picture drove an answer."""

import numpy as np
from PIL import Image
from scipy import ndimage

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.settings import Settings
from morphosort.engine.features.sample import Sample
from morphosort.engine.kinds.images.appearance import contrast, network, patches, rotated_box, view
from morphosort.engine.learning.fitting.fitted import Blend, Fitted
from morphosort.engine.learning.method import SharedWork
from morphosort.engine.networks.dinov2.tokens import Tokens
from morphosort.engine.project.assets import COLOUR
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Specimen
from morphosort.engine.registry.parts import Heat

_SIDE = 384
_LEAST_WEIGHT = 0.15
_FAINT, _HOT = 1.0, 4.0
"""In spreads of the picture's own patches, above their middle."""


def heat_map(blend: Blend, specimen: Specimen, store: Store, answer: int, rival: int) -> Heat:
    """Return how much each patch speaks for class `answer` against `rival`, by leaving it out of the descriptor.

    For a model of good specimens, it is each patch's distance from the good ones.
    """
    by_network = [
        (member, weight)
        for member, weight in zip(blend.members, blend.weights, strict=True)
        if member.method.describer in (network.NETWORK, patches.PATCHES.method.describer)
    ]
    share = sum(weight for _, weight in by_network)
    member = by_network[0][0] if by_network else blend.members[0]
    picture = _whole_picture(specimen, store, member)
    if share < _LEAST_WEIGHT:
        note = f"No heat map: this model goes by “{blend.members[0].method.title}”, not by the pretrained network."
        return Heat(picture, None, note)
    seen = view.view_of(specimen, store, member.settings)
    tokens = network.passes_over(seen.picture, member.settings)
    if member.method.describer is network.NETWORK:
        [close_up] = Sample((specimen,), store).each_described(network.CLOSE_UP, member.settings)
        scores = member.scores_of(_without_each_patch(tokens, close_up, member.settings), SharedWork(store.cache))
        values = (scores[:, rival] - scores[:, answer]).reshape(tokens[0].patches.shape[1:3])
    else:
        values = patches.patch_distances(member.arrays, patches.patches_of(tokens))
    values = ndimage.gaussian_filter(values, 0.6, mode="nearest")
    above = values - np.median(values)
    above /= max(1.48 * float(np.median(np.abs(above))), 1e-12)
    above = ndimage.zoom(above, 4, order=3, mode="nearest", grid_mode=True)
    # A picture with no part that stands out stays cool.
    heat = np.clip((above - _FAINT) / (max(_HOT, above.max()) - _FAINT), 0, 1)
    note = f"The colours show only {share:.0%} of what the model goes by." if share < 0.6 else ""
    return Heat(picture, rotated_box.warp_back(heat, seen.box, specimen.shape, picture.shape[:2]), note)


def _without_each_patch(tokens: list[Tokens], close_up: Array, settings: Settings) -> Array:
    """Return the descriptors that the picture would have with each patch left out in turn."""
    descriptors = network.averaged([network.pooled_without_each(each) for each in tokens], close_up, settings)
    return descriptors.reshape(len(descriptors), -1)


def _whole_picture(specimen: Specimen, store: Store, member: Fitted) -> Array:
    colour = store.get(key) if (key := specimen.key_of(COLOUR)) else None
    seen = contrast.as_seen(store.get(specimen.data), colour, specimen, view.VIEW.own(member.settings))
    rows, columns = (max(1, round(side * _SIDE / max(specimen.shape))) for side in specimen.shape)
    return np.asarray(Image.fromarray(seen).resize((columns, rows), Image.Resampling.BICUBIC))
