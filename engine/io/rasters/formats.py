"""Which module reads which file, and the wording for whatever goes wrong inside it."""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import numpy as np

from morphosort.engine.core.files import refuse_if_unavailable
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.io.rasters.file_array import FileArray

SUFFIXES = {
    "pictures": ".png .jpg .jpeg .jfif .bmp",
    "tiff": ".ome.tif .ome.tiff .ome.btf .tif .tiff .btf",
    "dicom": ".dcm .dicom .ima .diconde",
    "nifti": ".nii .nii.gz .hdr",
    "nrrd": ".nrrd .nhdr",
    "metaimage": ".mha .mhd",
    "mrc": ".mrc .mrc.gz .map .map.gz .rec .ccp4",
    "npy": ".npy .npz",
}
MODULES = {suffix: module for module, suffixes in SUFFIXES.items() for suffix in suffixes.split()}
TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
PICTURE_MARKS = (b"\x89PNG", b"\xff\xd8\xff", b"BM")
DAMAGED = "it is damaged, cut short, or not the format that its name says. Copy or export it again."

# The libraries remark on every oddity. The readers test for those that matter, and say so in their own words.
warnings.filterwarnings("ignore", module=r"(PIL|tifffile|pydicom|nibabel|nrrd|mrcfile)\b")
for _library in ("PIL.Image", "tifffile", "imagecodecs", "pydicom", "nibabel.global"):
    logging.getLogger(_library).setLevel(logging.CRITICAL + 1)


def suffix_of(path: Path) -> str:
    """The extension in lower case, with both parts of one such as .nii.gz."""
    double = "".join(path.suffixes[-2:]).lower()
    return double if double in MODULES else path.suffix.lower()


def name_of(path: Path) -> str:
    """The file name without its extension. The end of a name such as 1.2.840.17 is no extension."""
    suffix = suffix_of(path)
    return path.name[: -len(suffix)] if re.search("[a-z]", suffix) else path.name


def natural_key(path: Path) -> tuple[list[str | int], str]:
    """Sorts 2 before 10."""
    parts = re.split(r"([0-9]+)", name_of(path).casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name


def format_of(path: Path) -> str | None:
    """The module that reads this file. Pictures are often misnamed, and DICOM goes by any name."""
    module = MODULES.get(suffix_of(path))
    if module not in (None, "pictures", "tiff"):
        return module
    with path.open("rb") as file:
        head = file.read(132)
    if module and head.startswith(TIFF_MARKS + PICTURE_MARKS):
        return "tiff" if head.startswith(TIFF_MARKS) else "pictures"
    # Old DICOM files have no preamble, and open with one of the first elements of group 8.
    return "dicom" if re.match(rb"(?s).{128}DICM|\x08\0[\0\5\x08\x16]\0", head) else module


def read_arrays(path: Path, module: str | None = None) -> list[FileArray]:
    """The arrays in a file. Modules load when first needed, since their libraries are slow to import."""
    module = module or format_of(path) or "pictures"
    stacks: list[FileArray] = import_module(f"morphosort.engine.io.rasters.{module}").read(path)
    return stacks


@contextmanager
def plain_errors(prefix: str = "") -> Iterator[None]:
    """Turn any failure into a MorphosortError. A damaged file can make a library raise anything at all."""
    try:
        with np.errstate(all="ignore"):
            yield
    except MorphosortError as error:
        error.args = (f"{prefix}{error}",)
        raise
    except Exception as error:
        refuse_if_unavailable(error, prefix)
        raise MorphosortError(prefix + DAMAGED) from error
