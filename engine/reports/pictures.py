"""Drawing the pictures in reports. Those of trays carry only numbers, so that no class name depends on a font."""

import io
from collections.abc import Mapping
from importlib.resources import files

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.blocks import INK, Picture
from morphosort.engine.features.pictures import resized
from morphosort.engine.segment.layout import Layout, outlines, places
from morphosort.engine.segment.outlines.tracing import slice_of

_WIDTH = 1400


def chart_font() -> ImageFont.FreeTypeFont:
    content = files("morphosort.resources").joinpath("fonts/OpenSans-Regular.ttf").read_bytes()
    return ImageFont.truetype(io.BytesIO(content), 21)


def chart_picture(title: str, chart: Image.Image) -> Picture:
    content = io.BytesIO()
    chart.save(content, "PNG", compress_level=3)
    return Picture(title, content.getvalue(), chart.size)


def fullest_slice(scan: Array, layout: Layout) -> tuple[Array, Layout]:
    """Return the slice along a scan's first axis that shows the most specimens, and its layout."""
    counts = np.array([np.count_nonzero(np.unique(each)) for each in layout.labels])
    fullest = np.flatnonzero(counts == counts.max())
    depth = (fullest[len(fullest) // 2] + 0.5) * layout.cell[0]
    return scan[int(depth)], slice_of(layout, 0, depth)


def tray_picture(title: str, image: Array, layout: Layout, colours: Mapping[int, str]) -> Picture:
    """Draw a tray with each place outlined and numbered in its colour. `image` is grey, or RGB bytes."""
    side = max(image.shape[:2])
    scale, step = _WIDTH / side, max(1, side // (2 * _WIDTH))
    rows, columns = (max(1, round(each * scale)) for each in image.shape[:2])
    if image.ndim == 3:
        picture = Image.fromarray(image[::step, ::step]).resize((columns, rows), Image.Resampling.BILINEAR)
    else:
        grey = resized(image[::step, ::step], (rows, columns))
        grey = (grey - grey.min()) * (255 / max(np.ptp(grey), 1e-30))
        picture = Image.fromarray(grey.astype(np.uint8)).convert("RGB")
    draw = ImageDraw.Draw(picture)
    for place, outline in zip(places(layout), outlines(layout), strict=True):
        if place.number in colours:
            across = min(place.box.width, place.box.height) * scale
            size, line = float(np.clip(across / 5.5, 9, 26)), round(float(np.clip(across / 16, 2, 7)))
            # Just inside its own outline: anywhere else it could lie on a neighbour.
            edge = outline[outline.sum(axis=1).argmin()] * scale
            inwards = np.multiply(place.point, scale) - edge
            x, y = (edge + inwards * min(1, size / max(np.hypot(*inwards), 1e-9))).tolist()
            draw.line((outline * scale).ravel().tolist(), colours[place.number], width=line, joint="curve")
            draw.circle((x, y), size, INK, colours[place.number], max(1, line - 2))
            draw.text((x, y), str(place.number), "white", ImageFont.load_default(size * 1.1), "mm")
    content = io.BytesIO()
    picture.save(content, "JPEG", quality=88, subsampling=0)
    return Picture(title, content.getvalue(), picture.size, paired=True)
