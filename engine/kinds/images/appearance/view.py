"""The view: the picture that every member of `auto` sees, after it is cropped, centred and turned."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.progress import Progress
from morphosort.engine.core.settings import YES_NO, Setting, Settings
from morphosort.engine.features.sample import Describer, Sample
from morphosort.engine.kinds.images import cropping
from morphosort.engine.kinds.images.appearance import contrast, finding, rotated_box
from morphosort.engine.kinds.images.appearance.rotated_box import RotatedBox
from morphosort.engine.networks.dinov2.tokens import PATCH, grid_for
from morphosort.engine.project.assets import COLOUR, MASK
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Specimen
from morphosort.engine.registry.kind import Proposals

_PATCHES = 256
_PATCHES_ON_SPECIMEN = {"coarse": 49, "quick": 100, "full": 144}
"""A specimen that was found fills its view, so fewer show as much of it."""
_TINY = 80
"""Cut-outs up to this many pixels across get a coarse look. Enlarging them further sorts them no better."""

_MASK_GREY, _MASK_RIM = 128, 3

POSE = Setting(
    "pose",
    "Specimens lie at any angle",
    "Each specimen is found and turned upright before it is judged. On for those cut from trays.",
    "fixed",
    choices=("fixed", "any"),
)
FIND = Setting(
    "find",
    "Find the specimen",
    "Look at the specimen, wherever it lies in the picture. On where specimens lie on a plain backdrop.",
    "no",
    choices=YES_NO,
)
MASKED = Setting(
    "mask",
    "Mask the backdrop",
    "All around the specimen is painted grey, so that a model cannot go by it.",
    "no",
    choices=YES_NO,
    in_words=lambda mask: "backdrop masked" if mask == "yes" else "with the backdrop",
)
DETAIL = Setting(
    "detail",
    "Detail",
    "A quick look is several times as fast, and a coarse one suits tiny seeds. Automatic takes a full one if needed.",
    "full",  # That of the models which were taught before there was a choice.
    choices=("coarse", "quick", "full"),
    in_words=lambda detail: f"a {detail} look",
)
SETTINGS = (*contrast.SETTINGS, cropping.ASPECT, cropping.WIDTH, POSE, FIND, MASKED, DETAIL)


@dataclass(frozen=True)
class View:
    picture: Array
    """Bytes, grey or RGB, with sides that are whole numbers of the network's patches."""
    inside: Array
    """From 0 to 255 for each of its pixels: how much is specimen. All 255 where none was looked for or found."""
    box: RotatedBox
    """Where it lies in the specimen's own pixels. `rotated_box.warp_back` takes a map of patches there."""


def view_of(specimen: Specimen, store: Store, settings: Settings) -> View:
    """Return the view of a specimen that `admit` has passed."""
    image, settings = store.get(specimen.data), VIEW.own(settings)
    colour, mask = (store.get(key) if (key := specimen.key_of(name)) else None for name in (COLOUR, MASK))
    outline = _outline(image, specimen, settings, colour, mask)
    return view_in(contrast.as_seen(image, colour, specimen, settings), specimen, settings, outline)


def finds(settings: Settings) -> bool:
    """Return whether these settings need the specimen's outline."""
    return "yes" in (settings.get(FIND.name), settings.get(MASKED.name)) or settings.get(POSE.name) == "any"


def is_quick(settings: Settings) -> bool:
    """Return whether the look is quick. A coarse one counts too, since it only has fewer patches."""
    return settings.get(DETAIL.name) in ("coarse", "quick")


def patch_count(settings: Settings) -> int:
    return _PATCHES_ON_SPECIMEN[str(settings.get(DETAIL.name, DETAIL.default))] if finds(settings) else _PATCHES


def _outline(image: Array, specimen: Specimen, settings: Settings, colour: Array | None, mask: Array | None) -> Array:
    if not finds(settings):
        return np.zeros((1, 1), bool)
    # A masked backdrop must not show between the outline and the specimen.
    return finding.outline_in(image, colour, mask, quick=is_quick(settings) and settings[MASKED.name] == "no")


def view_box(specimen: Specimen, settings: Settings, outline: Array) -> RotatedBox:
    """Return the part of the picture that the view shows: the crop, or a box round the outline."""
    crop = RotatedBox.of(cropping.box_of(specimen, settings))
    if not outline.any():
        return crop
    found = rotated_box.box_around(outline, specimen.shape, upright=settings[POSE.name] == "any")
    if not settings[cropping.WIDTH.name]:
        return found.on_whole_pixels() if is_quick(settings) else found
    # A crop that was given a place keeps it.
    middle = crop if specimen.main.centre else found
    return replace(crop, row=middle.row, column=middle.column, angle=found.angle)


def view_in(seen: Array, specimen: Specimen, settings: Settings, outline: Array) -> View:
    """Return the view of a whole picture that is in the project's contrast."""
    box = view_box(specimen, settings, outline)
    rows, columns = grid_for((round(box.height), round(box.width)), patch_count(settings))
    shape = rows * PATCH, columns * PATCH
    inside = rotated_box.warp_mask(outline, seen.shape, box, shape) if outline.any() else np.full(shape, 255, np.uint8)
    picture = rotated_box.warp_picture(seen, box, shape, quick=is_quick(settings))
    if settings[MASKED.name] == "yes":
        # The outline is coarse, so its rim goes too: the backdrop shows through there.
        kept = np.clip(ndimage.minimum_filter(inside, 2 * _MASK_RIM + 1) / 63.75 - 3, 0, 1)
        kept = kept if picture.ndim == 2 else kept[..., None]
        picture = np.round(picture * kept + _MASK_GREY * (1 - kept)).astype(np.uint8)
    return View(picture, inside, box)


def _layers(image: Array, specimen: Specimen, settings: Settings, colour: Array | None, outline: Array) -> Array:
    view = view_in(contrast.as_seen(image, colour, specimen, settings), specimen, settings, outline)
    return np.dstack([view.picture, view.inside])


FOUND = Describer(_outline, (POSE, FIND, MASKED, DETAIL), assets=(COLOUR, MASK), name="outline 1", ignores_scale=True)
"""The specimen's coarse mask, which is empty if none is looked for or found."""
VIEW = Describer(_layers, SETTINGS, assets=(COLOUR,), given={"outline": FOUND})
"""The view's picture (one layer or three) with `inside` as a last layer."""


def propose(sample: Sample, fixed: Settings, progress: Progress) -> Proposals:
    """Propose the crop, the contrast, and whether to find and turn the specimens."""
    values = cropping.propose(sample, fixed, progress)
    is_aimed = any((values | fixed).get(each.name) for each in cropping.PLACE) or fixed.get(cropping.WIDTH.name)
    find = not is_aimed and FIND.name not in fixed and finding.lie_on_a_backdrop(sample, progress.part(1, 1))
    grey = {each.name: fixed.get(each.name, values[each.name][0]) for each in cropping.GREY}
    seen = propose_without_pixels(sample.specimens, grey) | {FIND.name: YES_NO[find]}
    return values | {name: (value,) for name, value in seen.items()} | {DETAIL.name: (seen[DETAIL.name], "full")}


def attempts(values: Proposals) -> list[Proposals]:
    """Return the values for each level of detail, the quickest first. A quick look at a specimen tries no crops."""
    first = {name: each[0] for name, each in values.items()}
    width = cropping.WIDTH.name
    return [
        values | {DETAIL.name: (detail,)} | ({width: values[width][:1]} if detail != "full" and finds(first) else {})
        for detail in values[DETAIL.name]
    ]


def propose_without_pixels(specimens: Sequence[Specimen], grey: Settings) -> Settings:
    """Return the proposals for which no pixel has to be read."""
    are_cut_outs = finding.are_cut_outs(specimens)
    # The largest ones decide, so that a rare class of large specimens loses no detail.
    are_tiny = are_cut_outs and np.quantile([max(each.shape) for each in specimens], 0.95) <= _TINY
    look = {POSE.name: POSE.choices[are_cut_outs], DETAIL.name: "coarse" if are_tiny else "quick"}
    return contrast.propose_contrast(specimens, grey) | look
