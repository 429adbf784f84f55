"""NumPy arrays. Only the header and raw values are read, so a file can never run code."""

from pathlib import Path

from numpy.lib import format as npy_format

from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.io.rasters import voxels
from morphosort.engine.io.rasters.file_array import FileArray


def read(path: Path) -> list[FileArray]:
    if path.suffix.lower() == ".npz":
        raise MorphosortError(
            "it is a bundle of arrays, and does not say which are specimens. Save each as its own .npy file."
        )
    with path.open("rb") as file:
        is_first = npy_format.read_magic(file) == (1, 0)
        read_header = npy_format.read_array_header_1_0 if is_first else npy_format.read_array_header_2_0
        shape, is_fortran, dtype = read_header(file)
        offset = file.tell()
    if dtype.kind not in "buif":
        raise MorphosortError("it holds objects or text, not plain numbers. Save it as an array of numbers.")
    data = voxels.map_raw(path, offset, shape[::-1] if is_fortran else shape, dtype)
    data = (data.T if is_fortran else data).squeeze()
    if not 2 <= data.ndim <= 4:
        raise MorphosortError(f"an array of shape {shape} is not an image or a volume. Save one of those.")
    if data.ndim > 2 and data.shape[-1] in (3, 4) and dtype == "uint8":
        return [FileArray(data, "YXP" if data.ndim == 3 else "ZYXS")]
    return [FileArray(data, "QZYX"[-data.ndim :])]
