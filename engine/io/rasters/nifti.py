"""NIfTI-1 and NIfTI-2, as one file or as a .hdr and .img pair."""

import gzip
from pathlib import Path
from typing import Any

import nibabel
import numpy as np

from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.io.rasters import voxels
from morphosort.engine.io.rasters.file_array import FileArray

UNIT_MILLIMETRES = {1: 1000.0, 2: 1.0, 3: 0.001}


def read(path: Path) -> list[FileArray]:
    with path.open("rb") as probe:  # nibabel takes a file that it cannot read for one of another format.
        probe.read(1)
    image: Any = nibabel.load(path)
    header, stored = image.header, image.dataobj
    if not 2 <= len(image.shape) <= 5:
        raise MorphosortError(f"it has {len(image.shape)} axes. Export it as an image or a volume.")
    shape, axes = image.shape[::-1], "CTZYX"[-len(image.shape) :]
    file = voxels.data_file(path, Path(stored.file_like).name)
    if file.suffix.lower() == ".gz":
        with gzip.open(file) as stream:
            stream.seek(stored.offset)
            data = voxels.unpack(stream, shape, stored.dtype)
    else:
        data = voxels.map_raw(file, stored.offset, shape, stored.dtype)
    if data.dtype.names:
        data, axes = data.view(np.uint8).reshape(*shape, -1), axes + "S"
    else:
        data = voxels.rescaled(data, float(stored.slope), float(stored.inter))

    is_oriented = header.get("sform_code", 0) or header.get("qform_code", 0)
    # NIfTI's frame runs right, front, head; DICOM's runs left, back, head.
    steps = image.affine[:3, :3].T[::-1] * (-1, -1, 1)
    sizes = np.linalg.norm(steps, axis=1)
    unit = UNIT_MILLIMETRES.get(int(header.get("xyzt_units", 0)) & 7)
    # Many converters leave the unit out and mean millimetres. Ones at the origin are only defaults.
    is_default = unit is None and (sizes == 1).all() and not (is_oriented and image.affine[:3, 3].any())
    spacing = {} if is_default else dict(zip("ZYX", sizes * (unit or 1), strict=True))
    return [FileArray(data, axes, spacing, steps if is_oriented else None)]
