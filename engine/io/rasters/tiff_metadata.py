"""What a TIFF file's tags, and ImageJ's or OME's description, state of its scale, time, colour and orientation."""

import math
from xml.etree import ElementTree

import numpy as np
from tifffile import RESUNIT, TiffFile, TiffPage, TiffPageSeries

from morphosort.engine.core.units import MM_PER_INCH
from morphosort.engine.io.rasters import geometry

FINEST_PRINT = 9600
"""In dots per inch. Only a microscope states more."""
_RESOLUTION_UNITS = {RESUNIT.INCH.value: "in", RESUNIT.CENTIMETER.value: "cm"}


def ome_description(tiff: TiffFile) -> ElementTree.Element:
    return ElementTree.fromstring(tiff.ome_metadata or "<OME/>")


def _ome_pixels(tiff: TiffFile, series: TiffPageSeries) -> ElementTree.Element:
    return ome_description(tiff).findall("{*}Image/{*}Pixels")[tiff.series.index(series)]


def frame_interval(tiff: TiffFile, series: TiffPageSeries) -> tuple[object, str]:
    """Return the stated time between frames, and its unit."""
    if series.kind == "ome":
        pixels = _ome_pixels(tiff, series)
        try:
            return float(pixels.get("TimeIncrement", 0)), str(pixels.get("TimeIncrementUnit", "s"))
        except ValueError:
            return 0, ""
    stated = tiff.imagej_metadata or {}
    return stated.get("finterval"), str(stated.get("tunit", "s"))


def colour_profile(page: TiffPage) -> bytes:
    stated = page.tags.valueof("InterColorProfile")
    return stated if isinstance(stated, bytes) else b""


def significant_bits(tiff: TiffFile, series: TiffPageSeries) -> int:
    """Return the stated bit depth, or 0. A MaxSampleValue that is no full range is only the brightest pixel."""
    tops = np.ravel(series.keyframe.tags.valueof("MaxSampleValue", 0))[:3]
    top = int(tops.max(initial=0)) if tops.dtype.kind in "ui" else 0
    if series.kind == "ome" and (stated := _ome_pixels(tiff, series).get("SignificantBits", "")).isdecimal():
        return int(stated)
    return top.bit_length() if (top + 1).bit_count() == 1 else 0


def orientation(page: TiffPage) -> int:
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


def dots_per_inch(tiff: TiffFile, page: TiffPage) -> tuple[float, float]:
    """Return the resolution down and across; zeros for a camera, which cannot know the specimen's distance."""
    exif = page.tags.valueof("ExifTag")
    is_from_camera = isinstance(exif, dict) and {"FNumber", "FocalLength", "ExposureTime"} & set(exif)
    unit = _RESOLUTION_UNITS.get(page.resolutionunit) or str((tiff.imagej_metadata or {}).get("unit", ""))
    inch = 0 if is_from_camera else MM_PER_INCH / geometry.millimetres(1, unit)
    return inch * _resolution(page, "Y"), inch * _resolution(page, "X")


def _may_be_printed(down: float, across: float) -> bool:
    """Return whether the pixels may be a print's: square, and no finer than a printer's."""
    return across <= FINEST_PRINT + 1 and (math.isclose(down, across, rel_tol=0.01) or _is_print_size(across, "in"))


def _is_print_size(dots: float, unit: str) -> bool:
    """Return whether `dots` to the unit is a round number of dots per inch, which ImageJ keeps as a scale."""
    length = geometry.millimetres(1, unit)
    dots *= MM_PER_INCH / length
    # Printers and scanners use multiples of 6 or of 25, such as 72, 96 and 300.
    is_round = any(abs(math.remainder(dots, step)) < 0.03 for step in (6, 25))
    return length in (10, MM_PER_INCH) and is_round and 50 <= dots <= FINEST_PRINT + 1


def spacing(tiff: TiffFile, series: TiffPageSeries) -> dict[str, float]:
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
        elif not unit and not _may_be_printed(*dots_per_inch(tiff, page)):
            unit = "cm"
    if "spacing" not in stated and _is_print_size(_resolution(page, "X"), unit):
        return dict.fromkeys("ZYX", 0)
    sizes["Z"] = abs(depth) if isinstance(depth := stated.get("spacing"), int | float) else 0
    return {
        axis: geometry.millimetres(size, str(stated.get(f"{axis.lower()}unit", unit))) for axis, size in sizes.items()
    }
