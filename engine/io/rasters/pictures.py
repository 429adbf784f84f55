"""PNG, JPEG and BMP, and any picture as a photo on which to place landmarks."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageFile, UnidentifiedImageError

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.io.rasters import formats, geometry, voxels
from morphosort.engine.io.rasters.file_array import FileArray, standardise
from morphosort.engine.io.rasters.picture_metadata import stated_colour, strip_metadata
from morphosort.engine.io.raw_specimen import ReadOptions
from morphosort.engine.io.readers import PICTURES, TIFF

# Pillow's own limit would refuse a large tray. Ours is tested before any pixel is read.
Image.MAX_IMAGE_PIXELS = None


def read(path: Path) -> list[FileArray]:
    with _opened(path) as image:
        if image.format == "PNG" and getattr(image, "is_animated", False):
            raise MorphosortError("it is an animation. Save its frames as a TIFF stack.")
        orientation = _orientation(image)
        dots = None if _is_from_camera(image) else image.info.get("dpi")
        profile, bits = stated_colour(image, path)
        data, profile = _from_cmyk(image, profile) if image.mode == "CMYK" else (_pixels(image, path), profile)
    axes = "YXS"[: data.ndim]
    across, down = map(float, dots or (0, 0))
    dots = (across, down) if geometry.swaps_sides(orientation) else (down, across)
    data = geometry.upright(data, axes, orientation)
    return [FileArray(data, axes, dots_per_inch=dots, profile=profile, significant_bits=bits)]


def read_photo(path: Path) -> Array:
    """Read an upright uint8 photo: rows × columns, or rows × columns × 3. Deeper pictures are stretched to fit."""
    with formats.reading_errors(path=path):
        stack = formats.read_arrays(path)[0]
        data = stack.data[..., :3] if stack.axes == "YXS" else standardise(stack, ReadOptions("image", 1)).data
        if stack.axes != "YXS" and data.ndim != 2:
            raise MorphosortError("it is a stack, not a single photo. Save one of its pictures alone.")
        if data.dtype != np.uint8 or data.max() == 1:
            values = voxels.replace_non_finite(data.astype(np.float32))
            data = np.rint((values - values.min()) * (255 / (np.ptp(values) or 1)))
        return np.ascontiguousarray(data, np.uint8)


def photo_size(path: Path) -> geometry.PictureSize:
    """Return the size of what `read_photo` gives. For PNG, JPEG, BMP and TIFF only the header is read."""
    with formats.reading_errors():
        reader = formats.format_of(path)
        if reader is TIFF:
            from morphosort.engine.io.rasters import tiff

            return tiff.picture_size(path)
        if reader is not PICTURES:
            return geometry.PictureSize(*read_photo(path).shape[1::-1])
        with _opened(path) as image:
            return geometry.PictureSize.of_stored(*image.size, _orientation(image))


@contextmanager
def _opened(path: Path) -> Iterator[ImageFile.ImageFile]:
    with path.open("rb") as file:
        try:  # A photo's size should not take reading all of it.
            image = Image.open(file, formats=("JPEG", "BMP"))
        except (UnidentifiedImageError, ValueError):
            image = Image.open(strip_metadata(file), formats=("PNG", "JPEG"))
        with image:
            voxels.require_size(image.size)
            yield image


def _exif(image: Image.Image) -> dict[int, Any]:
    """Return the EXIF tags, or none if they cannot be read, which harms no pixel."""
    try:
        exif = Image.Image.getexif(image)  # The PNG class's own getexif decodes the whole picture first.
        return {**exif.get_ifd(ExifTags.IFD.Exif), ExifTags.Base.Orientation: exif.get(ExifTags.Base.Orientation)}
    except (SyntaxError, ValueError, TypeError, OSError, struct.error):
        return {}


def _orientation(image: Image.Image) -> int:
    stated = _exif(image).get(ExifTags.Base.Orientation)
    return stated if isinstance(stated, int) else 1


def _is_from_camera(image: Image.Image) -> bool:
    """Recognise a camera, which cannot know the specimen's distance, whatever resolution it writes."""
    return bool({ExifTags.Base.FNumber, ExifTags.Base.FocalLength, ExifTags.Base.ExposureTime} & set(_exif(image)))


def _from_cmyk(image: Image.Image, profile: bytes) -> tuple[Array, bytes]:
    """Return a CMYK picture as RGB, and its profile if that could not be applied."""
    with suppress(ImageCms.PyCMSError, OSError):
        intent, srgb = ImageCms.Intent.RELATIVE_COLORIMETRIC, ImageCms.createProfile("sRGB")
        return np.asarray(ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, intent, "RGB")), b""
    return np.asarray(image.convert("RGB")), profile


def _pixels(image: ImageFile.ImageFile, path: Path) -> Array:
    """Return rows × columns, with a last axis if it is stored as colour. Transparency is left out."""
    if image.format == "PNG" and image.tile[0].args in ("LA;16B", "RGB;16B", "RGBA;16B"):
        # Pillow would keep only the upper 8 bits of these.
        import imagecodecs

        deep: Array = imagecodecs.png_decode(path.read_bytes())
        return deep[..., 0] if deep.shape[-1] == 2 else deep
    if image.mode in ("L", "I;16", "RGB", "RGBA"):
        return np.asarray(image)
    return np.asarray(image.convert("L" if image.mode in ("1", "LA") else "RGB"))
