"""The pixels and axes of TIFF pictures and stacks, those of ImageJ and OME included."""

import struct
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from tifffile import COMPRESSION, PHOTOMETRIC, TIFF, TiffFile, TiffPage, TiffPageSeries

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.io.rasters import geometry, imagej, tiff_metadata, voxels
from morphosort.engine.io.rasters.file_array import FileArray
from morphosort.engine.io.rasters.headers import data_file

THUMBNAIL = Problem(Code.THUMBNAIL, "A small picture that follows the main one in its file was taken for a preview.")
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
        return geometry.PictureSize.of_stored(page.imagewidth, page.imagelength, tiff_metadata.orientation(page))


def _open(path: Path) -> TiffFile:
    """Open the file, or the one that describes it if it is part of an OME set."""
    tiff = TiffFile(path)
    try:
        description = tiff_metadata.ome_description(tiff)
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
    """Read one series, mapping it if it is stored plainly, and turn it upright with its scale and colour."""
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
    spacing, orientation = tiff_metadata.spacing(tiff, series), tiff_metadata.orientation(page)
    down, across = tiff_metadata.dots_per_inch(tiff, page)
    if geometry.swaps_sides(orientation):
        spacing, down, across = spacing | {"Y": spacing["X"], "X": spacing["Y"]}, across, down
    data = geometry.upright(stack.data, stack.axes, orientation)
    stack = replace(stack, data=data, spacing=spacing, dots_per_inch=(down, across))
    bits = tiff_metadata.significant_bits(tiff, series)
    stack = replace(stack, profile=tiff_metadata.colour_profile(page), significant_bits=bits)
    return stack.with_interval(*tiff_metadata.frame_interval(tiff, series))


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
