"""TIFF pictures and stacks, with the axes and spacing that ImageJ and OME add."""

import math
import struct
from dataclasses import replace
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from tifffile import COMPRESSION, PHOTOMETRIC, RESUNIT, TIFF, TiffFile, TiffPage, TiffPageSeries

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.io.rasters import geometry, imagej, voxels
from morphosort.engine.io.rasters.file_array import FileArray
from morphosort.engine.io.rasters.headers import data_file

FINEST_PRINT = 9600
"""In dots per inch. Only a microscope states more."""
THUMBNAIL = Problem(Code.THUMBNAIL, "A small picture that follows the main one in its file was taken for a preview.")
_RESOLUTION_UNITS = {RESUNIT.INCH.value: "in", RESUNIT.CENTIMETER.value: "cm"}
JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG)


def read(path: Path) -> list[FileArray]:
    with _open(path) as tiff:
        _require_whole(tiff)
        full_size = [series for series in tiff.series if not series.keyframe.is_reduced] or tiff.series[:1]
        if len(full_size) == 2 and not tiff.is_ome and _is_thumbnail(full_size[1], full_size[0]):
            return [_stack(tiff, full_size[0]).with_notice(THUMBNAIL)]
        return [_stack(tiff, series) for series in full_size]


def _is_thumbnail(series: TiffPageSeries, main: TiffPageSeries) -> bool:
    """Recognise a preview by its size, since not every scanner marks it as one."""
    small, large = (max(each.keyframe.imagelength, each.keyframe.imagewidth) for each in (series, main))
    return len(series) == 1 and small <= min(512, large / 3)


def is_flat(path: Path) -> bool:
    """Return whether the file is one picture, which may be a slice of a volume."""
    with _open(path) as tiff:
        _require_whole(tiff)
        return set(_axes(tiff.series[0])) <= set("CYXS")


def picture_size(path: Path) -> geometry.PictureSize:
    with TiffFile(path) as tiff:
        page = tiff.pages.first
        return geometry.PictureSize.of_stored(page.imagewidth, page.imagelength, _orientation(page))


def _open(path: Path) -> TiffFile:
    """Open the file, or the one that describes it if it is part of an OME set."""
    tiff = TiffFile(path)
    try:
        description = _ome(tiff)
        for pixels in description.iterfind("{*}Image/{*}Pixels"):
            voxels.require_size([int(pixels.get(f"Size{axis}", 1)) for axis in "TCZYX"])
        pointer = description.find("{*}BinaryOnly")
        if pointer is not None:
            master = data_file(path, pointer.attrib["MetadataFile"])
            if master.suffix.lower() in (".ome", ".xml"):
                other = TiffFile(path, omexml=master.read_text("utf-8"))
            else:
                other = TiffFile(master)
        elif tiff.is_shaped and len(tiff.series) > 1:
            # A stack that was saved slice by slice describes each slice as an array of its own.
            other = TiffFile(path, is_shaped=False)
        else:
            return tiff
    except Exception:
        tiff.close()
        raise
    tiff.close()
    return other


def _ome(tiff: TiffFile) -> ElementTree.Element:
    return ElementTree.fromstring(tiff.ome_metadata or "<OME/>")


def _require_whole(tiff: TiffFile) -> None:
    """Refuse a damaged stack. tifffile gives as much as it can find, which would pass for a thinner one."""
    # OME's description ends the file, and without it channels and frames would pass for slices.
    if not tiff.series or (".ome." in tiff.filename.lower() and not tiff.is_ome):
        raise MorphosortError(voxels.CUT_SHORT)
    series = tiff.series[0]
    if tiff.is_imagej and series.kind == "generic" and (tiff.imagej_metadata or {}).get("images", 1) > 1:
        raise MorphosortError("it holds fewer slices than its header says. Copy or export it again.")
    if series.kind in ("generic", "uniform") or (tiff.is_shaped and series.dataoffset is None):
        end = tiff.pages.next_page_offset
        tiff.filehandle.seek(end or 0)
        link = tiff.filehandle.read(tiff.tiff.offsetsize)
        if struct.unpack(tiff.tiff.offsetformat, link)[0]:
            raise MorphosortError(voxels.CUT_SHORT)


def _stack(tiff: TiffFile, series: TiffPageSeries) -> FileArray:
    page, axes = series.keyframe, _axes(series)
    sizes = dict(zip(series.axes, series.shape, strict=True))
    voxels.require_size((series.size // max(1, page.imagelength * page.imagewidth), sizes["Y"], sizes["X"]))
    if page.compression not in TIFF.DECOMPRESSORS:
        name = getattr(page.compression, "name", page.compression)
        raise MorphosortError(f"its compression ({name}) cannot be read. Save it uncompressed, or with LZW.")
    parts = _parts(series)
    if series.dataoffset is not None and not parts:
        dtype = series.dtype.newbyteorder(tiff.byteorder)
        data = voxels.map_raw(Path(tiff.filehandle.path), series.dataoffset, series.shape, dtype)
    else:
        data = series.asarray(out=voxels.allocate(series.shape, series.dtype)).reshape(series.shape)
    stack = FileArray(data.squeeze(_spare_axes(series)), axes, bits=page.bitspersample, parts=parts)
    stack = _as_measured(stack, tiff, page) if tiff.is_imagej else _as_shown(stack, page)
    spacing, orientation = _spacing(tiff, series), _orientation(page)
    down, across = _dots_per_inch(tiff, page)
    if geometry.swaps_sides(orientation):
        spacing, down, across = spacing | {"Y": spacing["X"], "X": spacing["Y"]}, across, down
    data = geometry.upright(stack.data, stack.axes, orientation)
    stack = replace(stack, data=data, spacing=spacing, dots_per_inch=(down, across))
    stack = replace(stack, profile=_profile(page), significant_bits=_significant_bits(tiff, series))
    return stack.with_interval(*_interval(tiff, series))


def _interval(tiff: TiffFile, series: TiffPageSeries) -> tuple[object, str]:
    """Return the stated time between frames, and its unit."""
    if series.kind == "ome":
        pixels = _ome_pixels(tiff, series)
        try:
            return float(pixels.get("TimeIncrement", 0)), str(pixels.get("TimeIncrementUnit", "s"))
        except ValueError:
            return 0, ""
    stated = tiff.imagej_metadata or {}
    return stated.get("finterval"), str(stated.get("tunit", "s"))


def _profile(page: TiffPage) -> bytes:
    stated = page.tags.valueof("InterColorProfile")
    return stated if isinstance(stated, bytes) else b""


def _significant_bits(tiff: TiffFile, series: TiffPageSeries) -> int:
    """Return the stated bit depth, or 0. A MaxSampleValue that is no full range is only the brightest pixel."""
    tops = np.ravel(series.keyframe.tags.valueof("MaxSampleValue", 0))[:3]
    top = int(tops.max(initial=0)) if tops.dtype.kind in "ui" else 0
    if series.kind == "ome" and (stated := _ome_pixels(tiff, series).get("SignificantBits", "")).isdecimal():
        return int(stated)
    return top.bit_length() if (top + 1).bit_count() == 1 else 0


def _ome_pixels(tiff: TiffFile, series: TiffPageSeries) -> ElementTree.Element:
    return _ome(tiff).findall("{*}Image/{*}Pixels")[tiff.series.index(series)]


def _parts(series: TiffPageSeries) -> frozenset[Path]:
    """Return the files of a stack that has several. Refuses lost planes, which tifffile would fill with zeros."""
    if series.dataoffset is not None and not series.is_multifile:
        return frozenset()
    files = set()
    for page in series:
        if page is None:
            raise MorphosortError("some of its planes are missing. Keep all files of the set in one folder.")
        handle = page.parent.filehandle
        ends = [start + count for start, count in zip(page.dataoffsets, page.databytecounts, strict=True)]
        if max(ends) > handle.size:
            raise MorphosortError(voxels.CUT_SHORT)
        files.add(handle.path)
    return frozenset(map(Path, files)) if series.is_multifile else frozenset()


def _spare_axes(series: TiffPageSeries) -> tuple[int, ...]:
    """Return the axes of one step, which say nothing about what the others are."""
    return tuple(place for place, size in enumerate(series.shape) if size == 1 and series.axes[place] not in "YXZ")


def _photometric(page: TiffPage) -> int:
    """Return the photometric interpretation. Without the tag, tifffile would take white for zero."""
    if "PhotometricInterpretation" in page.tags:
        return page.photometric
    return PHOTOMETRIC.RGB if page.samplesperpixel in (3, 4) else PHOTOMETRIC.MINISBLACK


def _axes(series: TiffPageSeries) -> str:
    """Return the axes as the letters of `FileArray`. The last unnamed axis is depth."""
    page = series.keyframe
    kept = (axis for place, axis in enumerate(series.axes) if place not in _spare_axes(series))
    axes = "".join(axis if axis in "TCZYXS" else "Q" for axis in kept)
    if "Z" not in axes:
        axes = "Z".join(axes.rsplit("Q", 1))
    if _photometric(page) in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE):
        has_alpha = page.samplesperpixel == 2 and any(page.extrasamples)
        return axes if has_alpha else axes.replace("S", "C")
    # tifffile saves an array of three or four slices as the planes of a colour picture.
    return "PYX" if series.kind == "shaped" and axes == "SYX" else axes


def _palette(page: TiffPage) -> Array | None:
    """Return a row of red, green and blue bytes for each stored value, or None without a palette."""
    if _photometric(page) != PHOTOMETRIC.PALETTE or page.colormap is None:
        return None
    palette: Array = page.colormap.T
    return (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8)


def _as_measured(stack: FileArray, tiff: TiffFile, page: TiffPage) -> FileArray:
    """Return the values that ImageJ measures. In its files, a palette or white for zero is only for display."""
    if "S" in stack.axes:
        return _as_shown(stack, page)
    palette, is_inverted = _palette(page), _photometric(page) == PHOTOMETRIC.MINISWHITE
    if is_inverted or (palette is not None and (np.arange(len(palette)) != palette.T).any()):
        stack = stack.with_notice(imagej.LOOK_UP_TABLE)
    if palette is not None:
        is_inverted = voxels.is_grey(palette) and palette[0, 0] > palette[-1, 0]
    return imagej.apply_calibration(stack, tiff.imagej_metadata or {}, is_inverted)


def _as_shown(stack: FileArray, page: TiffPage) -> FileArray:
    """Return the values as they are displayed: larger is brighter, and a palette is looked up."""
    photometric = _photometric(page)
    if stack.size("S") == 2:
        stack = stack.take("S", 0)
    if photometric == PHOTOMETRIC.MINISWHITE:
        return replace(stack, data=voxels.inverted(stack.data, stack.bits))
    if (palette := _palette(page)) is not None:
        if voxels.is_grey(palette):
            return replace(stack, data=voxels.convert(stack.data, palette[:, 0].take), bits=8)
        colours = voxels.convert(stack.data, partial(palette.take, axis=0))
        return replace(stack, data=colours, axes=stack.axes + "S", bits=8)
    decoded = photometric == PHOTOMETRIC.YCBCR and page.compression in JPEG
    if photometric not in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB) and not decoded:
        name = "CMYK" if photometric == PHOTOMETRIC.SEPARATED else getattr(photometric, "name", photometric)
        raise MorphosortError(f"its colours ({name}) are neither grey nor RGB. Save it as a grey or RGB picture.")
    return stack


def _orientation(page: TiffPage) -> int:
    stated = page.tags.valueof("Orientation", 1)
    return int(stated) if isinstance(stated, int) else 1


def _resolution(page: TiffPage, axis: str) -> float:
    """Return the pixels in one unit, or 0 if the tag is absent or makes no sense."""
    match page.tags.valueof(f"{axis}Resolution"):
        case (int(dots), int(length)) if length:
            return dots / length
        case int(dots) | float(dots):
            return dots
    return 0


def _dots_per_inch(tiff: TiffFile, page: TiffPage) -> tuple[float, float]:
    """Return the resolution down and across; zeros for a camera, which cannot know the specimen's distance."""
    exif = page.tags.valueof("ExifTag")
    is_from_camera = isinstance(exif, dict) and {"FNumber", "FocalLength", "ExposureTime"} & set(exif)
    unit = _RESOLUTION_UNITS.get(page.resolutionunit) or str((tiff.imagej_metadata or {}).get("unit", ""))
    inch = 0 if is_from_camera else 25.4 / geometry.millimetres(1, unit)
    return inch * _resolution(page, "Y"), inch * _resolution(page, "X")


def _may_be_printed(down: float, across: float) -> bool:
    """Return whether the pixels may be a print's: square, and no finer than a printer's."""
    return across <= FINEST_PRINT + 1 and (math.isclose(down, across, rel_tol=0.01) or _is_print_size(across, "in"))


def _is_print_size(dots: float, unit: str) -> bool:
    """Return whether `dots` to the unit is a round number of dots per inch, which ImageJ keeps as a scale."""
    length = geometry.millimetres(1, unit)
    dots *= 25.4 / length
    is_round = any(abs(math.remainder(dots, step)) < 0.03 for step in (6, 25))
    return length in (10, 25.4) and is_round and 50 <= dots <= FINEST_PRINT + 1


def _spacing(tiff: TiffFile, series: TiffPageSeries) -> dict[str, float]:
    """Return the millimetres along Z, Y and X; 0 or NaN where they are not known."""
    if series.kind == "ome":
        pixels = _ome_pixels(tiff, series)
        if all(float(pixels.get(f"PhysicalSize{a}", 1)) == 1 and not pixels.get(f"PhysicalSize{a}Unit") for a in "ZYX"):
            return dict.fromkeys("ZYX", 0)  # What converters write when they know no size.
        return {
            axis: geometry.millimetres(pixels.get(f"PhysicalSize{axis}"), pixels.get(f"PhysicalSize{axis}Unit", "µm"))
            for axis in "ZYX"
        }
    page = series.keyframe
    sizes = {axis: (dots := _resolution(page, axis)) and 1 / dots for axis in "YX"}
    stated = tiff.imagej_metadata or {}
    unit = str(stated.get("unit", ""))
    if page.resolutionunit == RESUNIT.CENTIMETER and sizes["X"]:
        if unit == "um":  # ImageJ takes the tags at their word, and shows the result in this unit.
            sizes = {axis: 1e4 * size for axis, size in sizes.items()}
        elif not unit and not _may_be_printed(*_dots_per_inch(tiff, page)):
            unit = "cm"
    if "spacing" not in stated and _is_print_size(_resolution(page, "X"), unit):
        return dict.fromkeys("ZYX", 0)
    sizes["Z"] = abs(depth) if isinstance(depth := stated.get("spacing"), int | float) else 0
    return {
        axis: geometry.millimetres(size, str(stated.get(f"{axis.lower()}unit", unit))) for axis, size in sizes.items()
    }
