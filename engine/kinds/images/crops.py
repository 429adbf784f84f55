"""The geometry of a crop: its box, its largest size, and the centre of a specimen."""

import math

import numpy as np

from morphosort.engine.core.arrays import Array, Box


def crop_height(width: int, aspect: float) -> int:
    # The small addition keeps a half that floating point left just short, as in 1.15 × 10, rounding up.
    return max(1, math.floor(width * aspect + 0.5 + 1e-9))


def crop_box(shape: tuple[int, ...], centre: tuple[int, int], width: int, aspect: float) -> Box:
    """Return the crop around a (row, column) centre. Width 0 means the whole image."""
    if width == 0:
        return Box(0, 0, shape[0], shape[1])
    height = crop_height(width, aspect)
    return Box(centre[0] - height // 2, centre[1] - width // 2, height, width)


def widest_crop(shape: tuple[int, ...], centre: tuple[int, int], aspect: float) -> int:
    """Return the largest width that stays inside the image; 0 if none does."""
    across = min(2 * centre[1] + 1, 2 * (shape[1] - centre[1]))
    down = min(2 * centre[0] + 1, 2 * (shape[0] - centre[0]))
    width = min(across, int((down + 0.5) / aspect) + 1)
    while width > 0 and not crop_box(shape, centre, width, aspect).fits(shape):
        width -= 1
    return max(width, 0)


def image_centre(shape: tuple[int, ...]) -> tuple[int, int]:
    return shape[0] // 2, shape[1] // 2


def _foreground(image: Array, side: int) -> tuple[Array, int]:
    """Return an Otsu mask of what differs from the border, on a grid of about `side` pixels, and that grid's step."""
    # Imported here because they take long to load, and the crop's geometry does not need them.
    from scipy import ndimage
    from skimage.filters import threshold_otsu

    step = max(1, max(image.shape) // side)
    smooth = ndimage.gaussian_filter(image[::step, ::step].astype(np.float32), 1.5)
    bright = smooth > threshold_otsu(smooth)
    border = np.concatenate([bright[0], bright[-1], bright[:, 0], bright[:, -1]])
    return ~bright if border.mean() > 0.5 else bright, step


def specimen_centre(image: Array) -> tuple[int, int]:
    """Return the centroid of the largest filled region that differs from the border."""
    from scipy import ndimage

    foreground, step = _foreground(image, 400)
    if not foreground.any():
        return image_centre(image.shape)
    regions, _ = ndimage.label(ndimage.binary_fill_holes(foreground))
    largest = np.bincount(regions.ravel())[1:].argmax() + 1
    rows, columns = np.nonzero(regions == largest)
    return round(rows.mean() * step), round(columns.mean() * step)


def without_background(image: Array) -> Array:
    """Cut the image down to the rectangle that holds all but stray pixels of the specimen."""
    foreground, step = _foreground(image, 100)
    if not foreground.any():
        return image
    ends = [np.quantile(places, (0.005, 0.995)).astype(int) for places in np.nonzero(foreground)]
    return image[tuple(slice(first * step, (last + 1) * step) for first, last in ends)]
