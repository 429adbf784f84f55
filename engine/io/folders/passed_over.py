"""What is said about the files that no reader takes."""

from dataclasses import dataclass
from pathlib import Path

from morphosort.engine.core.arrays import KindName
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.io.readers import SUFFIXES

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
    ".txrm .xrm": "a scanner's projections are not specimens",
    ".xls .xlsb .ods .numbers": "such workbooks are not read. Save any that are needed as .xlsx or CSV",
}
_DOCUMENTS = ".pdf .doc .docx .odt .rtf .ppt .pptx .lnk .db .xlsx .xlsm .msmodel .partial"


@dataclass(frozen=True)
class Aside(Problem):
    """About notes and sheets, which are worth naming only where nothing else was found."""


def passed_over(path: Path, cause: object, *, quietly: bool = False) -> Problem:
    """Not a failure. Those with one cause are shown together."""
    return (Aside if quietly else Problem)("passed-over", f"Passed over: {cause}.", (path.name,))


def unread(path: Path, kind: KindName | None, *, may_be_data: bool = False) -> Problem | None:
    """Raises for a file that holds specimens. `may_be_data` is for one beside a header that was itself refused."""
    suffixes = ("".join(path.suffixes[-2:]).lower(), path.suffix.lower())
    for kinds, (foreign, advice) in _FOREIGN.items():
        if suffix := next((each for each in suffixes if each in foreign.split()), ""):
            if kind in (None, *kinds):
                raise MorphosortError(f"{suffix} files cannot be read. {advice}")
            return None
    if set(suffixes) & set(_RAW_SUFFIXES):
        if may_be_data or kind == "landmarks":
            return None
        raise MorphosortError("raw data does not state its size. Add its header file (.mhd, .nhdr or .hdr).")
    for others, cause in _OTHERS.items():
        if suffixes[1] in others.split():
            return passed_over(path, cause)
    if suffixes[1] in SUFFIXES:
        return passed_over(path, f"not {kind} files", quietly=True)
    with path.open("rb") as file:
        head = file.read(4096)
    is_note = b"\0" not in head or head.startswith((b"\xff\xfe", b"\xfe\xff")) or suffixes[1] in _DOCUMENTS.split()
    return passed_over(path, "not in a format that Morphosort reads", quietly=is_note)
