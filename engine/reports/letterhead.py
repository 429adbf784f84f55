"""A lab's logo, made fit for its reports."""

import io
from os import PathLike
from pathlib import Path

from PIL import Image, ImageOps

from morphosort.engine.core.blocks import Letterhead
from morphosort.engine.core.files import parsing

_LARGEST = (900, 300)


def letterhead_of(lab: str = "", logo: str | PathLike[str] | None = None) -> Letterhead:
    return Letterhead(lab, read_logo(Path(logo)) if logo else b"")


def read_logo(path: Path) -> bytes:
    """Return the picture as a small PNG, upright and with its transparency."""
    content = io.BytesIO()
    refusal = f"{path.name} cannot be read as a logo. Save it as a PNG or JPEG picture."
    with parsing(refusal, f"Could not open {path}: "):
        with Image.open(path, formats=("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP")) as opened:
            opened.draft("RGB", _LARGEST)
            logo = ImageOps.exif_transpose(opened)
            logo = (logo.point(lambda value: value / 257) if logo.mode.startswith("I;16") else logo).convert("RGBA")
        logo.thumbnail(_LARGEST)
        logo.save(content, "PNG")
    return content.getvalue()
