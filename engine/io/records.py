"""Reads a file that lists specimens, such as landmarks, whatever its format."""

from pathlib import Path

from morphosort.engine.core.arrays import KindName
from morphosort.engine.io.photos import Photos, checked_against_photo
from morphosort.engine.io.raw_specimen import NotSpecimensError, RawSpecimen, Reading, ReadOptions
from morphosort.engine.io.readers import RECORD_READERS, Reader
from morphosort.engine.io.record_file import RecordFile


def record_readers(path: Path, kind: KindName | None = None) -> list[Reader]:
    return [each for each in RECORD_READERS if path.suffix.lower() in each.suffixes.split() and each.serves(kind)]


def read_records(
    path: Path, options: ReadOptions, photos: Photos | None = None, *, may_be_log: bool = False
) -> list[Reading]:
    """A reading for each specimen, or a problem for one that is spoilt.

    Raises NotSpecimensError for notes and label sheets, and MorphosortError if the whole file is unusable.
    """
    file = RecordFile(path, options, photos or Photos(path.parent), may_be_log)
    for reader in record_readers(path, options.kind):
        if (readings := reader.read(file)) is not None:
            return [checked_against_photo(each) if isinstance(each, RawSpecimen) else each for each in readings]
    raise NotSpecimensError("not in a format that holds such specimens")
