"""Reads a landmark file of any format."""

from pathlib import Path

from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.io.landmarks import morphologika, nts, tps
from morphosort.engine.io.landmarks.coordinates import NotPlanarError
from morphosort.engine.io.landmarks.imagej_rois import read_rois
from morphosort.engine.io.landmarks.tables.specimens import read_tables
from morphosort.engine.io.raw_specimen import NotSpecimensError, RawSpecimen, ReadOptions
from morphosort.engine.io.tables.grids import SAMPLE_ROWS, WORKBOOK_SUFFIXES, read_grids, text_grid
from morphosort.engine.io.tables.text import read_lines

LANDMARK_SUFFIXES: frozenset[str] = WORKBOOK_SUFFIXES | frozenset(
    {".tps", ".nts", ".txt", ".csv", ".tsv", ".roi", ".zip", ".fcsv", ".json"}
)


def read_landmarks(path: Path, options: ReadOptions) -> list[RawSpecimen | Problem]:
    """A reading for each specimen, or a problem for one that is spoilt.

    Raises NotSpecimensError for notes and label sheets, and MorphosortError if the whole file is unusable.
    """
    try:
        return _read(path, options)
    except OSError as error:
        raise MorphosortError(f"it cannot be opened ({error.strerror})") from error


def _read(path: Path, options: ReadOptions) -> list[RawSpecimen | Problem]:
    suffix = path.suffix.lower()
    if path.name.lower().endswith((".fcsv", ".mrk.json")):
        raise NotPlanarError("from 3D Slicer")
    if suffix == ".json" or path.name.startswith("~$"):  # Excel leaves ~$ files beside open workbooks.
        raise NotSpecimensError("it is not a landmark file")
    if suffix in {".roi", ".zip"}:
        return read_rois(path)
    if suffix in WORKBOOK_SUFFIXES:
        return read_tables(path, read_grids(path), options)
    lines = read_lines(path)
    head = lines[:SAMPLE_ROWS]
    if suffix == ".tps" or any(map(tps.START.match, head)):
        return tps.read_tps(path, lines)
    if suffix == ".nts" or nts.looks_like_nts(head):
        return nts.read_nts(path, lines)
    if any(map(morphologika.START.match, head)):
        return morphologika.read_morphologika(path, lines)
    return read_tables(path, [text_grid(lines)], options)
