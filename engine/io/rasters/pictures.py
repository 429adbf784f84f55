"""PNG, JPEG and BMP, and any picture as a photo on which to place landmarks."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageFile

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.io.rasters import formats, geometry, voxels
from morphosort.engine.io.rasters.file_array import FileArray, plain
from morphosort.engine.io.raw_specimen import ReadOptions

# Pillow's own limit would refuse a large tray. Ours is tested before any pixel is read.
Image.MAX_IMAGE_PIXELS = None


def read(path: Path) -> list[FileArray]:
    with _opened(path) as image:
        image.verify()  # Decoding alone does not test a PNG's checksums.
    with _opened(path) as image:
        if image.format == "PNG" and getattr(image, "is_animated", False):
            raise MorphosortError("it is an animation. Save its frames as a TIFF stack.")
        orientation = _orientation(image)
        dots = None if _is_from_camera(image) else image.info.get("dpi")
        data = _pixels(image, path)
    axes = "YXS"[: data.ndim]
    across, down = map(float, dots or (0, 0))
    dots = (across, down) if geometry.swaps_sides(orientation) else (down, across)
    return [FileArray(geometry.upright(data, axes, orientation), axes, dots_per_inch=dots)]


def read_photo(path: Path) -> Array:
    """Rows × columns, or rows × columns × 3, as uint8 and upright. Deeper pictures are stretched to fit."""
    with formats.plain_errors():
        stack = formats.read_arrays(path)[0]
        data = stack.data[..., :3] if stack.axes == "YXS" else plain(stack, ReadOptions("image", 1)).data
        if stack.axes != "YXS" and data.ndim != 2:
            raise MorphosortError("it is a stack, not a single photo. Save one of its pictures alone.")
        if data.dtype != np.uint8 or data.max() == 1:
            values = voxels.made_finite(data.astype(np.float32))
            data = np.rint((values - values.min()) * (255 / (np.ptp(values) or 1)))
        return np.ascontiguousarray(data, np.uint8)


def photo_frame(path: Path) -> geometry.Frame:
    """That of `read_photo`'s picture. For PNG, JPEG, BMP and TIFF only the header is read."""
    with formats.plain_errors():
        module = formats.format_of(path)
        if module == "tiff":
            from morphosort.engine.io.rasters import tiff

            return tiff.frame(path)
        if module != "pictures":
            return geometry.Frame(*read_photo(path).shape[1::-1])
        with _opened(path) as image:
            return geometry.Frame.of_stored(*image.size, _orientation(image))


@contextmanager
def _opened(path: Path) -> Iterator[ImageFile.ImageFile]:
    with Image.open(path, formats=("PNG", "JPEG", "BMP")) as image:
        voxels.require_size(image.size)
        yield image


def _orientation(image: Image.Image) -> int:
    # The PNG class's own getexif decodes the whole picture first.
    return int(Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1))


def _is_from_camera(image: Image.Image) -> bool:
    """A camera cannot know how far away the specimen was, whatever resolution it writes."""
    exposure = Image.Image.getexif(image).get_ifd(ExifTags.IFD.Exif)
    return any(
        tag in exposure for tag in (ExifTags.Base.FNumber, ExifTags.Base.FocalLength, ExifTags.Base.ExposureTime)
    )


def _pixels(image: ImageFile.ImageFile, path: Path) -> Array:
    """Rows × columns, with a last axis if it is stored as colour. Transparency is left out."""
    if image.format == "PNG" and image.tile[0].args in ("LA;16B", "RGB;16B", "RGBA;16B"):
        # Pillow would keep only the upper 8 bits of these.
        import imagecodecs

        deep: Array = imagecodecs.png_decode(path.read_bytes())
        return deep[..., 0] if deep.shape[-1] == 2 else deep
    if image.mode in ("L", "I;16", "RGB", "RGBA"):
        return np.asarray(image)
    return np.asarray(image.convert("L" if image.mode in ("1", "LA") else "RGB"))
