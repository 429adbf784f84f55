"""MRC and CCP4 maps and tomograms."""

import gzip
from pathlib import Path

import numpy as np
from mrcfile import utils
from mrcfile.mrcinterpreter import MrcInterpreter

from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.io.rasters import geometry, voxels
from morphosort.engine.io.rasters.file_array import SKEWED, FileArray


class _MainHeader(MrcInterpreter):  # type: ignore[misc]
    def _read_extended_header(self) -> None:
        """Skip it, as the library would allocate whatever size a damaged file claims for it."""


def read(path: Path) -> list[FileArray]:
    # Older programs leave out the format's mark and byte order, which only a permissive reading allows.
    with gzip.open(path) if voxels.is_gzipped(path) else path.open("rb") as stream:
        file = _MainHeader(stream, permissive=True, header_only=True)
    header = file.header
    # These modes are complex integers, RGB, and four bits to a value.
    if header.mode in (3, 16, 101):
        raise MorphosortError(f"its MRC mode ({header.mode}) cannot be read. Save it as bytes, integers or reals.")
    shape, dtype = utils.data_shape_from_header(header), utils.data_dtype_from_header(header)
    if dtype == np.int8 and header.dmax > 127:
        dtype = np.dtype(np.uint8)  # Bytes were unsigned before the 2014 standard.
    offset = header.nbytes + int(header.nsymbt)
    data = voxels.raw_or_gzipped(path, offset, shape, dtype)
    order = [int(header[key]) for key in ("maps", "mapr", "mapc")] if header.mapc else [3, 2, 1]
    if sorted(order) != [1, 2, 3]:
        raise MorphosortError("the order of axes in its header is impossible. Export it again.")
    axes = "T" + "".join("XYZ"[axis - 1] for axis in order) if data.ndim > 2 else "YX"
    spacing = {
        axis.upper(): geometry.millimetres(float(header.cella[axis]) / steps, "Å")
        for axis in "xyz"
        if (steps := int(header[f"m{axis}"]))
    }
    if np.allclose(list(spacing.values()), geometry.millimetres(1, "Å"), rtol=1e-6, atol=0):
        spacing = {}  # What programs write when they know no size.
    is_skewed = any(angle and abs(angle - 90) > 0.5 for angle in header.cellb.tolist())
    return [FileArray(data, axes[-data.ndim :], spacing, notices=(SKEWED,) if is_skewed else ())]
