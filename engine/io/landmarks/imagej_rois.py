"""ImageJ point selections: a .roi file, or a zip from the ROI Manager."""

import re
import zipfile
from pathlib import Path

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.files import parsing
from morphosort.engine.core.limits import MAX_ARCHIVE_BYTES, MAX_LANDMARKS, MAX_SPECIMENS, require_within
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.io.landmarks.coordinates import faulty_specimen, other_names
from morphosort.engine.io.photos import file_name, flip_y, picture_stem
from morphosort.engine.io.raw_specimen import NotSpecimensError, RawSpecimen
from morphosort.engine.io.records import RecordFile
from morphosort.engine.io.walk import is_clutter

ACROSS_SLICES = (
    "its points lie on several slices, and it does not say how far apart those are. "
    "Save them as a table with the headings x, y, z in one unit"
)
DAMAGED = "it is damaged, or is not an ImageJ selection. Save it again"
_MOST_BYTES = 2**24  # Far more than a selection of MAX_LANDMARKS points takes.
AUTOMATIC_NAME = re.compile(r"\d+(-\d+)+")
_OTHER_SELECTIONS = Problem(Code.OTHER_SELECTIONS, "ImageJ selections other than points were passed over.")
_OTHER_FILES = Problem(
    Code.OTHER_MEMBERS, "The zip also holds files that are not ImageJ selections. Unpack them to use them."
)


def read(file: RecordFile) -> list[RawSpecimen | Problem]:
    """Read each multi-point selection as a specimen, or a whole zip of single points as one."""
    path, photos = file.path, file.photos
    selections: list[tuple[str, Array]] = []
    problems: list[Problem] = []
    others = 0
    point_names: tuple[str, ...] = ()
    members, has_other_files = roi_members(path)
    for name, content in members:
        try:
            points = _points(content)
        except MorphosortError as error:
            if path.suffix.lower() == ".roi":
                raise
            problems.append(faulty_specimen(path, name, f"{name}: {error}"))
            continue
        if points is None:
            others += 1
        else:
            selections.append((name, points))
    if not selections and not problems:
        raise MorphosortError("it holds an outline or a line, not points. Use ImageJ's Multi-point tool")
    if selections and all(len(points) == 1 for _, points in selections):
        if problems:  # Without that point, the later ones would take the wrong numbers.
            return [*problems]
        point_names = given_names([name for name, _ in selections])
        selections = [("", np.concatenate([points for _, points in selections]))]

    notices = (_OTHER_SELECTIONS,) * bool(others) + (_OTHER_FILES,) * has_other_files
    readings = []
    for own, points in selections:
        if len(selections) == 1:
            name = picture_stem(path.stem)
        else:
            name = f"{path.stem}-{own}" if AUTOMATIC_NAME.fullmatch(own) else picture_stem(own)
        data, photo = flip_y(points, photos.find(name) or photos.find(path.stem), as_stored=True)
        aliases = other_names(name, own)
        readings.append(
            RawSpecimen(
                "landmarks", name, path, data, aliases=aliases, photo=photo, notices=notices, point_names=point_names
            )
        )
    return [*readings, *problems]


def given_names(names: list[str]) -> tuple[str, ...]:
    """Return the names of single points, if a person named each. ImageJ's own tell only where a point lies."""
    is_named = len(set(names) - {""}) == len(names) and not any(map(AUTOMATIC_NAME.fullmatch, names))
    return tuple(names) if is_named else ()


def roi_members(path: Path) -> tuple[list[tuple[str, bytes]], bool]:
    """Return each selection's name and content, and whether there are files of other sorts too."""
    with path.open("rb") as file:
        if path.suffix.lower() == ".roi":
            return [(path.stem, file.read(_MOST_BYTES))], False
        with parsing("the zip is damaged or has a password. Save it again"):
            archive = zipfile.ZipFile(file)
            named = [(file_name(member.filename), member) for member in archive.infolist()]
            rois = [(n[:-4], member) for n, member in named if n.lower().endswith(".roi") and n[0] != "."]
            require_within(len(rois), MAX_SPECIMENS, "selections")
            require_within(sum(m.file_size for _, m in rois), MAX_ARCHIVE_BYTES, "bytes when unpacked")
            members = [(name, archive.open(member).read(_MOST_BYTES)) for name, member in rois]
    if not members:
        raise NotSpecimensError("archives are not opened. Unpack any that hold specimens", is_doubtful=True)
    return members, len(rois) < sum(not member.is_dir() and not is_clutter(Path(name)) for name, member in named)


def _points(data: bytes) -> Array | None:
    """Return points × 2 with y running down, or None for a selection of another sort."""
    import roifile

    with parsing(DAMAGED):
        roi = roifile.ImagejRoi.frombytes(data)
        points = np.array(roi.coordinates(), float) if roi.roitype == roifile.ROI_TYPE.POINT else None
    if points is None:
        return None
    require_within(len(points), MAX_LANDMARKS, "landmarks")
    if not points.size or not np.isfinite(points).all():
        raise MorphosortError("its points are damaged. Save it again")
    if roi.counter_positions is not None and len(set(roi.counter_positions) - {0}) > 1:
        raise MorphosortError(ACROSS_SLICES)
    return points
