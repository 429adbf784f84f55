"""The notices and refusals for files that no reader takes."""

import re
from dataclasses import dataclass
from pathlib import Path

from morphosort.engine.core.arrays import KindName
from morphosort.engine.core.codes import Code
from morphosort.engine.core.files import MAKER
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.io.readers import SUFFIXES
from morphosort.engine.io.tables.text import is_number
from morphosort.engine.io.tables.workbooks import is_workbook, worksheets

# These hold specimens, which are lost unless the files are converted.
_FOREIGN: dict[tuple[KindName, ...], tuple[str, str]] = {
    ("image", "volume"): (
        ".gif .webp .heic .heif .avif .jp2 .j2k .jxl .pgm .ppm .pbm .pnm .psd .tga .exr .dng .cr2 .cr3 .nef .arw .orf "
        ".raf .rw2 .czi .nd2 .lif .lsm .oib .oir .vsi .ims .svs .ndpi .dm3 .dm4 .txm .h5 .hdf5 .nxs .mat .mnc .mgz "
        ".mgh .am .aim .isq .vff .vtk .vti .gipl .par .fits .mrcs .nii.bz2 .nii.zst .nrrd.gz .mha.gz .tif.gz .dcm.gz",
        "Save it as TIFF, for example with Fiji.",
    ),
    ("landmarks",): (".pts .pp .lmk .landmarkascii .mps .morphoj", "Export the landmarks as TPS or CSV."),
}
_RAW_SUFFIXES = (".raw", ".zraw", ".img", ".vol", ".raw.gz", ".img.gz")
_OTHERS = {
    ".zip .7z .rar .tar .tgz .gz": "archives are not opened. Unpack any that hold specimens",
    ".stl .ply .obj .vtp .off": "surface meshes are not read",
    ".mp4 .avi .mov .mkv .wmv": "films are not read. Save their frames as pictures",
    ".xls .xlsb .ods .numbers": "such workbooks are not read. Save any that are needed as .xlsx or CSV",
}
_PROJECTIONS = (".txrm", ".xrm")
_DOCUMENTS = ".pdf .doc .docx .odt .rtf .ppt .pptx .svg .eps .ps .eml .mht"
"""Documents may have pictures of specimens in them."""
_LITTER = ".lnk .url .db .log .ini .msmodel .partial"
_SHEETS = ".txt .csv .tsv .json .xlsx .xlsm"
_HEAD_BYTES, _FEWEST_COORDINATES = 2**16, 6


@dataclass(frozen=True)
class PassedOver(Problem):
    """A file that no reader took. That is no failure, but a lot must account for it."""

    quiet: bool = False
    """It is worth telling of only where nothing else was found, as notes and sheets are."""
    may_hold_specimens: bool = False

    @property
    def plain(self) -> Problem:
        return Problem(self.code, self.message, self.specimens)


def passed_over(path: Path, cause: object, *, quietly: bool = False, may_hold_specimens: bool = False) -> Problem:
    return PassedOver(Code.PASSED_OVER, f"Passed over: {cause}.", (path.name,), quietly, may_hold_specimens)


def may_hold_points(path: Path) -> bool:
    """Return whether a text file or workbook is empty or mostly numbers, as a damaged landmark file is."""
    try:
        if is_workbook(path):
            cells = [cell for grid in worksheets(path) for row in grid.rows[:200] for cell in row.cells if cell]
        else:
            cells = re.findall(r'[^\s,;:="\[\]{}]+', _head(path).replace(b"\0", b"").decode("ascii", "ignore"))
    except (MorphosortError, OSError):
        return True
    numbers = sum(map(is_number, cells))
    return not cells or numbers >= max(_FEWEST_COORDINATES, 0.51 * len(cells))


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def explain_unread(path: Path, kind: KindName | None, *, may_be_data: bool = False) -> Problem | None:
    """Say why no reader took a file, and raise if it is known to hold specimens.

    `may_be_data` is for a file beside a header that was itself refused.
    """
    suffixes = ("".join(path.suffixes[-2:]).lower(), path.suffix.lower())
    for kinds, (foreign, advice) in _FOREIGN.items():
        if suffix := next((each for each in suffixes if each in foreign.split()), ""):
            if kind in (None, *kinds):
                raise MorphosortError(f"{suffix} files cannot be read. {advice}")
            return passed_over(path, f"not {kind} files", quietly=True, may_hold_specimens=True)
    if set(suffixes) & set(_RAW_SUFFIXES):
        if may_be_data:
            return None
        if kind == "landmarks":
            return passed_over(path, f"not {kind} files", quietly=True, may_hold_specimens=True)
        raise MorphosortError("raw data does not state its size. Add its header file (.mhd, .nhdr or .hdr).")
    suffix = suffixes[1]
    if suffix in _PROJECTIONS:
        return passed_over(path, "a scanner's projections are not specimens")
    for others, cause in _OTHERS.items():
        if suffix in others.split():
            return passed_over(path, cause, may_hold_specimens=True)
    if suffix in SUFFIXES:
        return passed_over(path, f"not {kind} files", quietly=True, may_hold_specimens=suffix not in _SHEETS.split())
    head, is_litter, is_document = _head(path), suffix in _LITTER.split(), suffix in _DOCUMENTS.split()
    is_text = b"\0" not in head[:4096] or head.startswith((b"\xff\xfe", b"\xfe\xff"))
    if is_document:
        may_hold = MAKER.encode() not in path.read_bytes() if path.stat().st_size < 2**25 else True
    else:
        may_hold = not is_litter and (not is_text or not head or (kind == "landmarks" and may_hold_points(path)))
    cause = "not in a format that Morphosort reads" if head else "empty"
    return passed_over(path, cause, quietly=is_text or is_litter or is_document, may_hold_specimens=may_hold)
