"""TIFF pictures and stacks, with the axes and spacing that ImageJ and OME add."""

import struct
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from tifffile import COMPRESSION, PHOTOMETRIC, RESUNIT, TiffFile, TiffPage, TiffPageSeries

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.io.rasters import geometry, voxels
from morphosort.engine.io.rasters.file_array import FileArray

DEFAULT_DOTS_PER_INCH = (2.54, 72, 96, 150, 300, 600, 1200, 2400, 4800)
JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG)


def read(path: Path) -> list[FileArray]:
    with _open(path) as tiff:
        _require_whole(tiff)
        full_size = [series for series in tiff.series if not series.keyframe.is_reduced] or tiff.series[:1]
        return [_stack(tiff, series) for series in full_size]


def is_flat(path: Path) -> bool:
    """Whether the file is one picture, which may be a slice of a volume."""
    with _open(path) as tiff:
        _require_whole(tiff)
        return set(_axes(tiff.series[0])) <= set("CYXS")


def frame(path: Path) -> geometry.Frame:
    with TiffFile(path) as tiff:
        page = tiff.pages.first
        return geometry.Frame.of_stored(page.imagewidth, page.imagelength, _orientation(page))


def _open(path: Path) -> TiffFile:
    """The file, or the one that describes it if it is part of an OME set."""
    tiff = TiffFile(path)
    try:
        description = _ome(tiff)
        for pixels in description.iterfind("{*}Image/{*}Pixels"):
            voxels.require_size([int(pixels.get(f"Size{axis}", 1)) for axis in "TCZYX"])
        pointer = description.find("{*}BinaryOnly")
        if pointer is not None:
            master = voxels.data_file(path, pointer.attrib["MetadataFile"])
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
    """tifffile gives as much as it can find of a damaged stack, which would pass for a thinner one."""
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
    parts = _parts(series)
    if series.dataoffset is not None and not parts:
        dtype = series.dtype.newbyteorder(tiff.byteorder)
        data = voxels.map_raw(Path(tiff.filehandle.path), series.dataoffset, series.shape, dtype)
    else:
        data = series.asarray(out=voxels.allocate(series.shape, series.dtype)).reshape(series.shape)
    stack = _as_shown(FileArray(data, axes, bits=page.bitspersample, parts=parts), tiff, page)
    spacing, orientation = _spacing(tiff, series), _orientation(page)
    down, across = _dots_per_inch(page)
    if geometry.swaps_sides(orientation):
        spacing, down, across = spacing | {"Y": spacing["X"], "X": spacing["Y"]}, across, down
    data = geometry.upright(stack.data, stack.axes, orientation)
    return replace(stack, data=data, spacing=spacing, dots_per_inch=(down, across))


def _parts(series: TiffPageSeries) -> frozenset[Path]:
    """The files of a stack that has several. Refuses lost planes, which tifffile would fill with zeros."""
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


def _axes(series: TiffPageSeries) -> str:
    """The letters of `FileArray`. The last unnamed axis is depth."""
    page = series.keyframe
    axes = "".join(axis if axis in "TCZYXS" else "Q" for axis in series.axes)
    if "Z" not in axes:
        axes = "Z".join(axes.rsplit("Q", 1))
    if page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE):
        has_alpha = page.samplesperpixel == 2 and any(page.extrasamples)
        return axes if has_alpha else axes.replace("S", "C")
    # tifffile saves an array of three or four slices as the planes of a colour picture.
    return "PYX" if series.kind == "shaped" and axes == "SYX" else axes


def _as_shown(stack: FileArray, tiff: TiffFile, page: TiffPage) -> FileArray:
    """Larger values brighter, and a palette looked up."""
    if stack.size("S") == 2:
        stack = stack.take("S", 0)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        return replace(stack, data=voxels.inverted(stack.data, stack.bits))
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        palette: Array = page.colormap.T
        palette = (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8)
        if voxels.is_grey(palette):
            return replace(stack, data=voxels.convert(stack.data, palette[:, 0].take), bits=8)
        if tiff.is_imagej and stack.axes != "YX":
            return stack  # ImageJ's lookup table only tints the measured values.
        colours = voxels.convert(stack.data, lambda slab: palette.take(slab, axis=0))
        return replace(stack, data=colours, axes=stack.axes + "S", bits=8)
    decoded = page.photometric == PHOTOMETRIC.YCBCR and page.compression in JPEG
    if page.photometric not in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB) and not decoded:
        raise MorphosortError("its colours are neither grey nor RGB. Save it as a grey or RGB picture.")
    return stack


def _orientation(page: TiffPage) -> int:
    return int(page.tags.valueof("Orientation", 1))


def _dots_per_inch(page: TiffPage) -> tuple[float, float]:
    """Down and across; zeros for a camera, which cannot know how far away the specimen was."""
    is_from_camera = {"FNumber", "FocalLength", "ExposureTime"} & set(page.tags.valueof("ExifTag") or ())
    inch = 0 if is_from_camera else {RESUNIT.INCH.value: 1, RESUNIT.CENTIMETER.value: 2.54}.get(page.resolutionunit, 0)
    ratios = (page.tags.valueof(f"{axis}Resolution", (0, 0)) for axis in "YX")
    down, across = (length and inch * dots / length for dots, length in ratios)
    return down, across


def _spacing(tiff: TiffFile, series: TiffPageSeries) -> dict[str, float]:
    if series.kind == "ome":
        pixels = _ome(tiff).findall("{*}Image/{*}Pixels")[tiff.series.index(series)]
        return {
            axis: geometry.millimetres(pixels.get(f"PhysicalSize{axis}"), pixels.get(f"PhysicalSize{axis}Unit", "µm"))
            for axis in "ZYX"
        }
    page = series.keyframe
    sizes: dict[str, Any] = {}
    for axis in "YX":
        dots, length = page.tags.valueof(f"{axis}Resolution", (0, 0))
        sizes[axis] = dots and length / dots
    imagej = tiff.imagej_metadata or {}
    sizes["Z"] = abs(imagej.get("spacing", 0))
    unit = imagej.get("unit", "")
    if not unit and page.resolutionunit == RESUNIT.CENTIMETER and sizes["X"]:
        is_default = np.isclose(2.54 / sizes["X"], DEFAULT_DOTS_PER_INCH, rtol=1e-3).any()
        unit = "" if is_default else "cm"
    return {
        axis: geometry.millimetres(size, str(imagej.get(f"{axis.lower()}unit", unit))) for axis, size in sizes.items()
    }
