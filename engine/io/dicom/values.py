"""The values of DICOM planes, as the scanner measured them and with larger ones brighter."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pydicom
from pydicom import Dataset, uid
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.processing import apply_color_lut
from pydicom.pixels.utils import iter_pixels

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.core.progress import Progress
from morphosort.engine.io.dicom import codecs
from morphosort.engine.io.dicom.files import FrameHeader, Plane
from morphosort.engine.io.rasters import formats, voxels
from morphosort.engine.io.rasters.file_array import FileArray

PADDING = Problem(Code.PADDING, "The padding round the scanned area was given the lowest value that was measured.")
MAGNIFIED = Problem(Code.MAGNIFIED, "The detector's pixel size was divided by the magnification that the file states.")
BELOW_ANY_AIR = -1500
"""In Hounsfield units, in which air is −1000."""
_NEWER_SYNTAXES = {f"1.2.840.10008.1.2.4.{number}": "JPEG XL" for number in (110, 111, 112)}


def read_values(slices: list[list[Plane]], progress: Progress) -> FileArray:
    """Read the planes into one array with the axes T, Z, Y and X. `slices` has the frames of each slice."""
    places = {plane: (t, z) for z, frames in enumerate(slices) for t, plane in enumerate(frames)}
    files: dict[object, list[Plane]] = {}
    for plane in places:
        files.setdefault(plane.path, []).append(plane)
    stack, padded = None, {}
    for planes in progress.over(list(files.values()), f"Reading {slices[0][0].path.parent.name}"):
        with formats.reading_errors(f"slice {planes[0].path.name}: " if len(files) > 1 else ""):
            for plane, (picture, padding) in zip(planes, _pictures(planes), strict=True):
                if stack is None:
                    data = voxels.allocate((len(slices[0]), len(slices), *picture.data.shape), picture.data.dtype)
                    stack = replace(picture, data=data, axes="TZ" + picture.axes)
                elif not np.can_cast(picture.data.dtype, stack.data.dtype):  # Each slice may have its own slope.
                    wider = voxels.allocate(stack.data.shape, np.result_type(picture.data, stack.data))
                    wider[:] = stack.data
                    stack = replace(stack, data=wider, bits=picture.bits)
                stack.data[places[plane]] = picture.data
                if padding is not None and padding.any():
                    padded[places[plane]] = np.packbits(padding)
    assert stack is not None
    stack = stack.with_notice(MAGNIFIED) if slices[0][0].magnification != 1 else stack
    return stack.with_notice(PADDING) if padded and _fill_padding(stack.data, padded) else stack


def _fill_padding(data: Array, padded: dict[tuple[int, int], Array]) -> bool:
    """Set padding to the lowest measured value (PS3.3 C.7.5.1.1.2), unless it alone gives a mask its shape."""

    def padding(place: tuple[int, ...]) -> Array:
        packed = padded.get((place[0], place[1]), np.zeros(1, np.uint8))
        return np.unpackbits(packed, count=data[place].size).view(bool).reshape(data[place].shape)

    measured = (data[place][~padding(place)] for place in np.ndindex(data.shape[:2]))
    levels = {level for values in measured if values.size for level in (np.nanmin(values), np.nanmax(values))}
    for place in padded if len(levels) > 1 else ():
        data[place][padding(place)] = min(levels)
    return len(levels) > 1


def _pictures(wanted: list[Plane]) -> Iterator[tuple[FileArray, Array | None]]:
    """Yield the values of each plane of one file, and a mask of its padding."""
    dataset = pydicom.dcmread(wanted[0].path, force=True)
    if not any(keyword in dataset for keyword in ("PixelData", "FloatPixelData", "DoubleFloatPixelData")):
        if "SpectroscopyData" in dataset:
            raise MorphosortError("it holds spectra, not a picture.")
        raise MorphosortError(voxels.CUT_SHORT)
    indices = [plane.index for plane in wanted]
    frames = iter_pixels(dataset, indices=indices, decoding_plugin=codecs.plugin_for(_syntax(dataset)))
    for plane, data in zip(wanted, frames, strict=True):
        frame, bits = FrameHeader(dataset, plane.index, plane.count), dataset.get("BitsStored", 0)
        shown, rescale, padding = dataset.PhotometricInterpretation, plane.rescale, None
        if shown.startswith("MONOCHROME"):
            padding = _padding(data, frame, plane)
            if tables := frame.stated("ModalityLUTSequence", "PixelValueTransformationSequence"):
                data, bits = _looked_up(data, tables[0], dataset.file_meta.TransferSyntaxUID.is_little_endian)
                rescale = (1, 0)
        if shown == "MONOCHROME1":
            data = voxels.inverted(data, bits)
        elif shown == "PALETTE COLOR":
            data, bits = apply_color_lut(data, dataset), 0
        spacing = dict(zip("ZYX", plane.spacing, strict=True))
        stack = FileArray(voxels.rescaled(data, *rescale), "YXS"[: data.ndim], spacing, bits=bits)
        yield replace(stack, profile=dataset.get("ICCProfile") or b""), padding


def _syntax(dataset: Dataset) -> uid.UID:
    if "TransferSyntaxUID" not in dataset.file_meta:
        is_implicit = dataset.original_encoding[0]
        dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if is_implicit else uid.ExplicitVRLittleEndian
    syntax: uid.UID = dataset.file_meta.TransferSyntaxUID
    try:
        get_decoder(syntax)
    except NotImplementedError:
        name = _NEWER_SYNTAXES.get(syntax, syntax.name)
        raise MorphosortError(f"its compression cannot be read ({name}). Export it uncompressed.") from None
    return syntax


def _with_sign_of(value: float, data: Array) -> float:
    """Reinterpret a header's value with the data's sign. A signed one is often written as unsigned, and back."""
    if data.dtype.kind == "i" and 2**15 <= value < 2**16:
        return value - 2**16
    return value + 2**16 if data.dtype.kind == "u" and value < 0 else value


def _padding(data: Array, frame: FrameHeader, plane: Plane) -> Array | None:
    """Return the mask of the pixels that lie outside the scanned field; None if there is no such value."""
    prefix = {"f": "Float", "d": "DoubleFloat"}.get(data.dtype.char, "")
    stated = [frame.stated(f"{prefix}PixelPadding{end}") for end in ("Value", "RangeLimit")]
    numbers = (int.from_bytes(each, "little") if isinstance(each, bytes) else each for each in stated)
    ends = [_with_sign_of(each, data) for each in numbers if each is not None]
    if not ends and plane.is_section and plane.rescale[1] <= -1000:  # Some CT scanners pad without saying so.
        corners = {*data[:: max(1, len(data) - 1), :: max(1, data.shape[1] - 1)].ravel().tolist()}
        lowest = data.min().item()
        if corners == {lowest} and lowest < 0 and np.polyval(plane.rescale, lowest) < BELOW_ANY_AIR:
            ends = [lowest]
    return (data >= min(ends)) & (data <= max(ends)) if ends else None


def _looked_up(data: Array, table: Dataset, is_little_endian: bool) -> tuple[Array, int]:
    """Apply a modality table (PS3.3 C.11.1), and return its bit depth too. pydicom takes only some tables."""
    count, first, bits = table.LUTDescriptor
    count, entries = count % 2**16 or 2**16, table.LUTData
    if isinstance(entries, bytes):
        form = "u1" if len(entries) < 2 * count else "<u2" if is_little_endian else ">u2"
        entries = np.frombuffer(entries, form)
    values = np.array(entries, np.int32, ndmin=1)[:count].astype(np.uint16)
    if len(values) < count:
        raise MorphosortError("its modality table is shorter than it says. Export it again.")
    rows = np.clip(data.astype(np.int64) - int(_with_sign_of(first, data)), 0, count - 1)
    return values[rows], max(bits, int(values.max()).bit_length())
