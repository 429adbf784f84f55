"""Small pictures of a specimen on its photo, for the gallery and for checking many placings at once."""

import numpy as np
from PIL import Image, ImageDraw

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.kinds.landmarks.geometry.curves import curves_of
from morphosort.engine.project.assets import PHOTO
from morphosort.engine.project.photos import get_photo
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Specimen

PLACED, UNCONFIRMED, WEAK, OUTLINE, _BACKDROP = "#ffd23f", "#ff4fd8", "#ff3b30", "#00c896", "#14181c"
_NUMBERED_SIDE, _MOST_NUMBERED = 240, 30
_MARGIN, _SMOOTHING = 0.14, 2
"""Around the points, as a share of their extent; and the factor of supersampling, which smooths the lines."""


def pictured(points: Array, specimen: Specimen, store: Store, side: int) -> Array:
    """Return a square RGB picture of the points on their photo, cropped to them, with the weakest ones ringed.

    Landmarks without a photo are returned as they are, and an outline is drawn on a plain ground.
    """
    try:
        photo = get_photo(key, store) if (key := specimen.key_of(PHOTO)) in store else None
    except MorphosortError:
        photo = None
    if points.shape[1] == 3 or (photo is None and not specimen.points.closed):
        return points
    height, width = (0, 0) if photo is None else photo.shape[:2]
    places = points * (1, -1) + (0, height)
    curves = [each * (1, -1) + (0, height) for each in curves_of(specimen, store) if np.isfinite(each).all()]
    # The square that is shown has this `corner` and `extent` as its side. With points missing, it is the whole photo.
    shown = np.vstack([places, *curves]) if not specimen.points.missing else np.array([[0, 0], [width, height]])
    extent = max(np.ptp(shown, axis=0).max(), 1e-9) * (1 + 2 * _MARGIN * (not specimen.points.missing))
    corner, size = (shown.min(axis=0) + shown.max(axis=0) - extent) / 2, side * _SMOOTHING
    picture = Image.new("RGB", (size, size), _BACKDROP)
    if photo is not None:
        step = int(np.clip(extent / size, 1, min(height, width)))
        box = tuple((np.append(corner, corner + extent) / step).tolist())
        source = Image.fromarray(photo).reduce(step).convert("RGB")
        picture = source.transform(
            picture.size, Image.Transform.EXTENT, box, Image.Resampling.BILINEAR, fillcolor=_BACKDROP
        )
    pen = ImageDraw.Draw(picture)
    for curve in curves:
        pen.line(((curve - corner) * size / extent).ravel().tolist(), OUTLINE, size // 100)
    _draw(
        pen,
        (places - corner) * size / extent,
        specimen,
        size / 64,
        numbered=side > _NUMBERED_SIDE and len(points) <= _MOST_NUMBERED,
    )
    return np.asarray(picture.reduce(_SMOOTHING))


def _draw(pen: ImageDraw.ImageDraw, places: Array, specimen: Specimen, radius: float, *, numbered: bool) -> None:
    own = specimen.points
    if own.closed:
        pen.line([] if own.missing else np.vstack([places, places[:1]]).ravel().tolist(), OUTLINE, round(radius))
        return
    for point in np.flatnonzero(~np.isnan(places[:, 0])):
        centre, is_open = places[point].tolist(), point in own.unconfirmed
        pen.circle(centre, radius, UNCONFIRMED if is_open else PLACED, "black")
        if numbered:
            corner = (places[point] + radius).tolist()
            pen.text(corner, str(point + 1), "white", font_size=2.6 * radius, stroke_width=2, stroke_fill="black")
        if is_open and point in own.weakest:
            pen.circle(centre, 3 * radius, None, WEAK, round(0.7 * radius))
