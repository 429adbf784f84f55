"""The pictures in reports. They carry only numbers, so that no class name depends on a font."""

import io
from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.blocks import Picture
from morphosort.engine.features.pictures import resized
from morphosort.engine.segment.layout import Layout, outlines, places

_WIDTH = 1400
_INK, _RULE = "#1d2329", "#d8dee3"


def _picture(title: str, picture: Image.Image) -> Picture:
    content = io.BytesIO()
    picture.save(content, "PNG", compress_level=3)
    return Picture(title, content.getvalue(), picture.size)


def tray_picture(title: str, image: Array, layout: Layout, colours: Mapping[int, str]) -> Picture:
    """Each place outlined and numbered in its colour."""
    scale, step = _WIDTH / max(image.shape), max(1, max(image.shape) // (2 * _WIDTH))
    grey = resized(image[::step, ::step], (round(image.shape[0] * scale), round(image.shape[1] * scale)))
    grey = (grey - grey.min()) * (255 / max(np.ptp(grey), 1e-30))
    picture = Image.fromarray(grey.astype(np.uint8)).convert("RGB")
    draw = ImageDraw.Draw(picture)
    for place, outline in zip(places(layout), outlines(layout), strict=True):
        if place.number in colours:
            size = float(np.clip(min(place.box.width, place.box.height) * scale / 3.5, 14, 30))
            x, y = place.x * scale, max(place.box.top * scale, size)
            draw.line((outline * scale).ravel().tolist(), colours[place.number], width=5, joint="curve")
            draw.circle((x, y), size, _INK, colours[place.number], 4)
            draw.text((x, y), str(place.number), "white", ImageFont.load_default(size), "mm")
    return _picture(title, picture)


def share_picture(title: str, shares: Sequence[tuple[float, float, float]], colours: Sequence[str]) -> Picture:
    """A numbered bar for each (share, low, high)."""
    pitch, left, span = (46 if len(shares) <= 12 else 28), 60, _WIDTH - 130
    bottom = pitch * len(shares) + 10
    picture = Image.new("RGB", (_WIDTH, bottom + 40), "white")
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(22)
    for percent in range(0, 101, 20):
        x = left + span * percent / 100
        draw.line((x, 0, x, bottom), _RULE, 2)
        draw.text((x, bottom + 6), f"{percent}%", _INK, font, "ma")
    for row, (values, colour) in enumerate(zip(shares, colours, strict=True)):
        y, (end, low, high) = 5 + pitch * (row + 0.5), (left + span * value for value in values)
        draw.text((left - 14, y), str(row + 1), _INK, font, "rm")
        draw.rectangle((left, y - pitch / 3, end, y + pitch / 3), colour)
        for line in ((low, y, high, y), (low, y - 7, low, y + 7), (high, y - 7, high, y + 7)):
            draw.line(line, _INK, 2)
    return _picture(title, picture)
