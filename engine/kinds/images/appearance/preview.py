"""Thumbnails: whole specimens, in their colours and in the project's one contrast."""

import numpy as np
from PIL import Image, ImageDraw

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.settings import Settings
from morphosort.engine.features.pictures import PREVIEW_SIDE
from morphosort.engine.features.sample import Describer
from morphosort.engine.kinds.images import cropping
from morphosort.engine.kinds.images.appearance import contrast
from morphosort.engine.project.assets import COLOUR
from morphosort.engine.project.types import Specimen

_CLOSE_UP_SIDE = 300


def _preview(image: Array, specimen: Specimen, settings: Settings, colour: Array | None) -> Array:
    """Return a square padded with black, with the crop outlined. It is crossed out if the crop leaves the image."""
    step = max(1, max(image.shape) // (4 * PREVIEW_SIDE))
    seen = contrast.as_seen(
        image[::step, ::step], colour if colour is None else colour[::step, ::step], specimen, settings
    )
    scale = PREVIEW_SIDE / max(image.shape)
    rows, columns = (max(1, round(side * scale)) for side in image.shape)
    small = Image.fromarray(seen).resize((columns, rows), Image.Resampling.BILINEAR, reducing_gap=1.5)
    box = cropping.box_of(cropping.with_centre(specimen, image, settings), settings)
    if settings[cropping.WIDTH.name] and box.fits(image.shape):
        ImageDraw.Draw(small).rectangle(
            [scale * each for each in (box.left, box.top, box.right, box.bottom)], None, "white"
        )
    square = Image.new("RGB" if settings[contrast.IN_COLOUR.name] == "yes" else "L", (PREVIEW_SIDE, PREVIEW_SIDE))
    square.paste(small, ((PREVIEW_SIDE - columns) // 2, (PREVIEW_SIDE - rows) // 2))
    picture = np.array(square)
    if not box.fits(image.shape):
        picture //= 2
        diagonal = np.abs(np.subtract.outer(*[np.arange(PREVIEW_SIDE)] * 2)) < 2
        picture[diagonal | diagonal[::-1]] = 255
    return picture


def _close_up(image: Array, specimen: Specimen, settings: Settings, colour: Array | None) -> Array:
    """Return the whole picture with nothing drawn on it, large enough to judge the specimen by."""
    step = max(1, max(image.shape) // (2 * _CLOSE_UP_SIDE))
    some = image[::step, ::step], colour if colour is None else colour[::step, ::step]
    picture = Image.fromarray(contrast.as_seen(*some, specimen, settings))
    picture.thumbnail((_CLOSE_UP_SIDE, _CLOSE_UP_SIDE))
    return np.array(picture)


_SETTINGS = (*contrast.SETTINGS, cropping.ASPECT, cropping.WIDTH, cropping.CENTRE, *cropping.PLACE)
PREVIEW = Describer(_preview, _SETTINGS, assets=(COLOUR,))
CLOSE_UP = Describer(_close_up, contrast.SETTINGS, assets=(COLOUR,))
