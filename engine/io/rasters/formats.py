"""Choosing the reader for a file of arrays, and wording whatever goes wrong inside it."""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from morphosort.engine.core.case import natural_key
from morphosort.engine.core.files import refuse_if_unavailable
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.io.rasters.file_array import FileArray
from morphosort.engine.io.readers import ARRAY_READERS, DICOM, PICTURES, Reader

READER_BY_SUFFIX = {suffix: reader for reader in ARRAY_READERS for suffix in reader.suffixes.split()}
DAMAGED = "it is damaged, cut short, or not the format that its name says. Copy or export it again."
_OTHER_MARKS = {
    rb"GIF8[79]a": "a GIF picture",
    rb"RIFF....WEBP": "a WebP picture",
    rb"....ftyp(hei|mif|msf|avi)": "a HEIC or AVIF picture",
    rb"....jP  |\xffO\xffQ": "a JPEG 2000 picture",
    rb"\xff\n|....JXL ": "a JPEG XL picture",
    rb"8BPS": "a Photoshop picture",
    rb"P[1-6]\s": "a Netpbm picture",
    rb"%PDF": "a PDF document",
    rb"PK\x03\x04": "a zip archive",
    rb"\x89HDF": "an HDF5 file",
    rb"ENVI": "an ENVI header",
    rb"#\?RADIANCE": "a Radiance picture",
    rb"(?i:\s*<(!doctype )?html)": "a web page",
    rb"version https://git-lfs": "a Git LFS pointer",
}

# The libraries remark on every oddity. The readers test for those that matter, and say so in their own words.
warnings.filterwarnings("ignore", module=r"(PIL|tifffile|pydicom|nibabel|nrrd|mrcfile)\b")
for _library in ("PIL.Image", "tifffile", "imagecodecs", "pydicom", "nibabel.global"):
    logging.getLogger(_library).setLevel(logging.CRITICAL + 1)


def suffix_of(path: Path) -> str:
    """Return the extension in lower case, with both parts of one such as .nii.gz."""
    double = "".join(path.suffixes[-2:]).lower()
    return double if double in READER_BY_SUFFIX else path.suffix.lower()


def name_of(path: Path) -> str:
    """Return the file name without its extension. The end of a name such as 1.2.840.17 is no extension."""
    suffix = suffix_of(path)
    return path.name[: -len(suffix)] if re.search("[a-z]", suffix) else path.name


def path_sort_key(path: Path) -> tuple[Any, str]:
    """Return a key that sorts files by name in natural order, whatever their extensions."""
    return natural_key(name_of(path)), path.name


def format_of(path: Path) -> Reader | None:
    """Return the reader of the arrays in this file. Pictures are often misnamed, and DICOM goes by any name."""
    reader = READER_BY_SUFFIX.get(suffix_of(path))
    if reader and not reader.mark:
        return reader
    with path.open("rb") as file:
        head = file.read(132)
    # A DICOM file's first 128 bytes are free, and may be the head of a TIFF file.
    if reader is DICOM and re.match(DICOM.mark, head, re.DOTALL):
        return reader
    # Many cameras and microscopes keep formats of their own within TIFF.
    is_bare = name_of(path) == path.name
    candidates = (each for each in ARRAY_READERS if each.mark and (reader or each is DICOM or is_bare))
    return next((each for each in candidates if re.match(each.mark, head, re.DOTALL)), reader)


def read_arrays(path: Path, reader: Reader | None = None) -> list[FileArray]:
    stacks: list[FileArray] = (reader or format_of(path) or PICTURES).read(path)
    return stacks


@contextmanager
def reading_errors(prefix: str = "", path: Path | None = None) -> Iterator[None]:
    """Turn any failure into a MorphosortError. A damaged file can make a library raise anything at all."""
    try:
        with np.errstate(all="ignore"):
            yield
    except MorphosortError as error:
        error.args = (f"{prefix}{error}",)
        raise
    except Exception as error:
        refuse_if_unavailable(error, prefix)
        raise MorphosortError(prefix + ((path and _wrong_format_cause(path)) or DAMAGED)) from error


def _wrong_format_cause(path: Path) -> str:
    """Return why an unreadable file is empty or of another format, or '' if it may be damaged."""
    try:
        with path.open("rb") as file:
            head = file.read(64)
    except OSError:
        return ""
    if not head:
        return "it is empty (0 bytes). Copy or export it again."
    found = next((name for mark, name in _OTHER_MARKS.items() if re.match(mark, head, re.DOTALL)), "")
    return found and f"despite its name it is {found}, which cannot be read. Export it again, for example as TIFF."
