"""NRRD, with its values attached or in the file that a .nhdr header names."""

import bz2
import gzip
import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import nrrd
import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.io.rasters import geometry, voxels
from morphosort.engine.io.rasters.file_array import FileArray
from morphosort.engine.io.rasters.headers import LONGEST_LINE, data_file, header_text

DECOMPRESSORS: dict[str, Callable[..., Any]] = {"gzip": gzip.open, "gz": gzip.open, "bzip2": bz2.open, "bz2": bz2.open}
# The format allows "data file" or "datafile", and likewise for the others.
USED_FIELDS = {
    *("dimension", "sizes", "type", "endian", "encoding", "datafile", "lineskip", "byteskip", "kinds"),
    *("space", "spacedirections", "spaceorigin", "spaceunits", "spacings", "units"),
}
SPATIAL_KINDS = ("domain", "space", "???", "none")
OTHER_KINDS = {"time": "T", "list": "Q", "rgb-color": "S", "rgba-color": "S", "3-color": "S", "4-color": "S"}
TO_DICOM_FRAME = {"lps": (1, 1, 1), "ras": (-1, -1, 1), "las": (1, -1, 1)}


def read(path: Path) -> list[FileArray]:
    header, start = _header(path)
    if detached := header.get("datafile"):
        path, start = data_file(path, detached), 0
    data = _values(header, path, start)
    axes = _axes(header)
    spatial = [index for index, axis in enumerate(axes) if axis in "XYZ"]
    directions = None
    if "spacedirections" in header:
        steps = np.array([header["spacedirections"][index][:3] for index in spatial], float)
        sizes, units = np.linalg.norm(steps, axis=1), header.get("spaceunits", [])
        # A space is named in full, as “right-anterior-superior”, or by its initials.
        space = header.get("space", "").lower()
        frame = TO_DICOM_FRAME.get("".join(word[0] for word in space.split("-"))[:3] if "-" in space else space[:3])
        if frame and steps.shape == (3, 3):
            directions = steps[::-1] * frame
    else:
        sizes = np.abs(header.get("spacings", np.zeros(len(axes))))[spatial]
        units = [header["units"][index] for index in spatial] if "units" in header else []
    # One unit may be given for all the axes.
    units = [unit for unit in units if unit.strip("? ")]
    units = units * len(sizes) if len(set(units)) == 1 else units
    spacing = {
        axis: geometry.millimetres(size, unit) if units else size
        for axis, size, unit in zip("XYZ", sizes, [*units, "", "", ""], strict=False)
    }
    data = data.squeeze(tuple(place for place, axis in enumerate(axes[::-1]) if axis == "1"))
    stack = FileArray(data, axes[::-1].replace("1", ""), spacing, directions, parts=frozenset([path]))
    return [stack if units else stack.without_unit(header.get("spaceorigin", 0))]


def _header(path: Path) -> tuple[dict[str, Any], int]:
    """Return the fields, and the offset at which they end. pynrrd is given only lines that it parses correctly."""
    with path.open("rb") as file:
        lines = [header_text(file.readline(LONGEST_LINE))]
        while line := header_text(file.readline(LONGEST_LINE)):
            # Neither a comment, nor a program's own pair (key:=value), nor a name in a list of files.
            if match := re.fullmatch(r"([A-Za-z ]+):(?!=)(.*)", line):
                field, value = match[1].lower(), match[2]
                if field in ("space directions", "spacedirections"):
                    field, value = "space directions", " ".join(re.findall(r"\(.*?\)|none", "".join(value.split())))
                elif field in ("space origin", "spaceorigin"):
                    field, value = "space origin", "".join(value.split())
                elif field in ("type", "endian", "encoding"):
                    value = value.lower()
                if field.replace(" ", "") in USED_FIELDS:
                    lines.append(f"{'space units' if field == 'spaceunits' else field}: {value}")
        return {key.replace(" ", ""): value for key, value in nrrd.read_header(lines).items()}, file.tell()


def _values(header: dict[str, Any], path: Path, start: int) -> Array:
    """Map or unpack the values. pynrrd would hold the whole file in memory, so it is asked only for the type."""
    shape, encoding, skip = header["sizes"][::-1].tolist(), header["encoding"], header.get("byteskip", 0)
    if header["type"] == "block":
        raise MorphosortError("it holds blocks, not plain numbers. Export it as grey values.")
    empty = {"dimension": 1, "sizes": np.array([0]), "encoding": "raw", "type": header["type"]}
    dtype = nrrd.read_data({**empty, "endian": header.get("endian", "little")}, io.BytesIO()).dtype
    with path.open("rb") as file:
        file.seek(start)
        if not all(file.readline() for _ in range(header.get("lineskip", 0))):
            raise MorphosortError(voxels.CUT_SHORT)
        if encoding == "raw":
            return voxels.map_raw(path, -1 if skip == -1 else file.tell() + skip, shape, dtype)
        if encoding in ("ascii", "text", "txt"):
            voxels.require_size(shape)
            return np.fromfile(file, dtype.newbyteorder("="), sep=" ").reshape(shape)
        if encoding not in DECOMPRESSORS or skip < 0:
            raise MorphosortError(f"its encoding ({encoding}) cannot be read. Save it with raw or gzip encoding.")
        with DECOMPRESSORS[encoding](file) as stream:
            stream.read(skip)
            return voxels.unpack(stream, shape, dtype)


def _axes(header: dict[str, Any]) -> str:
    """Return a letter of `FileArray` for each axis, fastest first, and 1 for a spare axis of one step."""
    count = header["dimension"]
    kinds = [kind.lower() for kind in header.get("kinds", ["domain"] * count)]
    steps = header.get("spacedirections", np.zeros((count, 1)))
    free = iter("XYZ")
    letters: list[str] = []
    spare = sum(kind in SPATIAL_KINDS for kind in kinds) - 3 if "spacedirections" not in header else 0
    for kind, step, size in zip(kinds, steps, header["sizes"], strict=True):
        if size == 1 and spare > letters.count("1"):
            letters.append("1")
        elif kind not in SPATIAL_KINDS:
            letters.append(OTHER_KINDS.get(kind, "C"))
        else:
            letters.append("Q" if step is None or np.isnan(step).all() else next(free, "Q"))
    return "".join(letters)
