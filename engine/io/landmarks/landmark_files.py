"""Reads a landmark file of any format."""

from pathlib import Path

from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.io.landmarks import morphologika, nts, slicer, stereomorph, tps
from morphosort.engine.io.landmarks.imagej_rois import read_rois
from morphosort.engine.io.landmarks.photos import Photos, checked_against_photo
from morphosort.engine.io.landmarks.tables.specimens import read_tables
from morphosort.engine.io.raw_specimen import RawSpecimen, Reading, ReadOptions
from morphosort.engine.io.tables.grids import SAMPLE_ROWS, WORKBOOK_SUFFIXES, read_grids, text_grid
from morphosort.engine.io.tables.text import read_lines

LANDMARK_SUFFIXES: frozenset[str] = WORKBOOK_SUFFIXES | frozenset(
    {".tps", ".nts", ".txt", ".csv", ".tsv", ".roi", ".zip", ".fcsv", ".json", ".mrk.json"}
)
# How each is told from a file's name and first lines, and how it is read. Any other text may be a table.
_TEXT_FORMATS = (
    (slicer.is_json, slicer.read_json),
    (slicer.is_fcsv, slicer.read_fcsv),
    (tps.is_tps, tps.read_tps),
    (nts.is_nts, nts.read_nts),
    (morphologika.is_morphologika, morphologika.read_morphologika),
    (stereomorph.is_shapes, stereomorph.read_shapes),
    (slicer.is_table, slicer.read_table),
)


def read_landmarks(path: Path, options: ReadOptions, photos: Photos | None = None) -> list[Reading]:
    """A reading for each specimen, or a problem for one that is spoilt.

    Raises NotSpecimensError for notes and label sheets, and MorphosortError if the whole file is unusable.
    """
    try:
        readings = _read(path, options, photos or Photos(path.parent))
    except OSError as error:
        raise MorphosortError(f"it cannot be opened ({error.strerror})") from error
    return [checked_against_photo(each) if isinstance(each, RawSpecimen) else each for each in readings]


def _read(path: Path, options: ReadOptions, photos: Photos) -> list[Reading]:
    suffix = path.suffix.lower()
    if suffix in {".roi", ".zip"}:
        return read_rois(path, photos)
    if suffix in WORKBOOK_SUFFIXES:
        return read_tables(path, read_grids(path), photos, options)
    lines = read_lines(path)
    for is_format, read in _TEXT_FORMATS:
        if is_format(path, lines[:SAMPLE_ROWS]):
            return read(path, lines, photos)
    return read_tables(path, [text_grid(lines)], photos, options)
