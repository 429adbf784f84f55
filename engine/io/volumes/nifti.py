"""NIfTI-1, NIfTI-2 and Analyze, as one file or as a .hdr and .img pair, compressed or not."""

import gzip
import math
import re
import struct
from contextlib import suppress
from pathlib import Path
from typing import Any

import nibabel
import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.io.rasters import voxels
from morphosort.engine.io.rasters.file_array import FileArray
from morphosort.engine.io.rasters.headers import data_file

UNIT_MILLIMETRES = {1: 1000.0, 2: 1.0, 3: 0.001}
TIME_UNITS = {8: "s", 16: "ms", 24: "µs"}
"""By the codes in `xyzt_units`, whose bits 0 to 2 give the unit of length and 3 to 5 that of time."""


def read(path: Path) -> list[FileArray]:
    header = _header(path)
    mark = header["magic"].item()
    sizes = list(header.get_data_shape())
    while len(sizes) > 5 and sizes[-1] == 1:
        sizes.pop()
    if not 2 <= len(sizes) <= 5:
        raise MorphosortError(f"it has {len(sizes)} axes. Export it as an image or a volume.")
    shape, axes = sizes[::-1], "CTZYX"[-len(sizes) :]
    if not (dtype := header.get_data_dtype()).itemsize:
        raise MorphosortError("its type of value cannot be read. Export it as 8, 16 or 32 bits.")
    file, offset = path, int(header["vox_offset"])
    if re.search(r"(?i)\.hdr(\.gz)?$", path.name):
        file = _paired_data(path)
    else:  # The standard takes an offset within the header to mean its end.
        offset = max(offset, header.single_vox_offset)
    data = voxels.raw_or_gzipped(file, offset, shape, dtype)
    slope, intercept = float(header["scl_slope"]), float(header["scl_inter"])
    if data.dtype.names:
        data, axes = data.view(np.uint8).reshape(*shape, -1), axes + "S"
    elif slope and math.isfinite(slope):
        data = voxels.rescaled(data, slope, intercept if math.isfinite(intercept) else 0)

    is_nifti = mark.startswith((b"n+", b"ni"))
    affine = _affine(header) if is_nifti else None
    # NIfTI's frame runs right, front, head; DICOM's runs left, back, head.
    steps = None if affine is None else affine[:3, :3].T[::-1] * (-1, -1, 1)
    lengths = np.abs(header["pixdim"][3:0:-1], dtype=float) if steps is None else np.linalg.norm(steps, axis=1)
    unit = UNIT_MILLIMETRES.get(int(header["xyzt_units"]) & 0b111) if is_nifti else None
    stack = FileArray(data, axes, dict(zip("ZYX", lengths * (unit or 1), strict=True)), steps, parts=frozenset([file]))
    stack = stack.with_interval(
        float(header["pixdim"][4]), TIME_UNITS.get(int(header["xyzt_units"]) & 0b111000, "") if is_nifti else ""
    )
    return [stack if unit else stack.without_unit(0 if affine is None else affine[:3, 3])]


def _header(path: Path) -> Any:
    """Read the header's fixed part alone. nibabel's loader refuses good voxels for a fault in an extension."""
    with gzip.open(path) if voxels.is_gzipped(path) else path.open("rb") as file:
        block = file.read(nibabel.Nifti2Header.sizeof_hdr)
    forms: list[Any] = [nibabel.Nifti1Header, nibabel.Nifti2Header]
    for form in forms:
        for order in "<>":
            if block[:4] == struct.pack(f"{order}i", form.sizeof_hdr):
                return form(block[: form.sizeof_hdr], order, check=False)
    raise ValueError("not NIfTI")


def _paired_data(header: Path) -> Path:
    stem = header.name[: header.name.lower().rindex(".hdr")]
    first, second = (".img.gz", ".img") if header.suffix.lower() == ".gz" else (".img", ".img.gz")
    for suffix in (first, second):
        with suppress(MorphosortError):
            return data_file(header, stem + suffix)
    return data_file(header, stem + first)


def _affine(header: Any) -> Array | None:
    """Return the 4 × 4 matrix from voxels to space, or None if the header states no orientation."""
    if header["sform_code"] > 0:
        return np.asarray(header.get_sform())
    if header["qform_code"] > 0:
        header["pixdim"] = [-1 if header["pixdim"][0] < 0 else 1, *np.abs(header["pixdim"][1:])]
        header["pixdim"][1:4][header["pixdim"][1:4] == 0] = 1
        return np.asarray(header.get_qform())
    return None
