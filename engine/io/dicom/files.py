"""The headers of DICOM files: where each plane lies. Nothing about the patient is kept."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom import Dataset
from pydicom.multival import MultiValue

from morphosort.engine.core import limits
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.io.rasters import voxels

RADIOGRAPHS = ("CR", "DX", "MG", "IO", "PX", "RG")
SECTIONS = ("CT", "MR", "PT")
PREVIEWS = ("LOCALIZER", "SCOUT", "TOPOGRAM", "SCREEN SAVE", "PROJECTION IMAGE")
FRAME_TIME_TAGS = (0x00181063, 0x00181065)
"""Frame Time and Frame Time Vector. Frames that advance by either are a film."""


@dataclass(frozen=True)
class Plane:
    """One picture of a file. Lengths are millimetres, and directions are in DICOM's frame."""

    path: Path
    index: int
    count: int
    """How many pictures the file holds."""
    uid: str
    series_uid: str
    series_number: str
    form: tuple[object, ...]
    """Equal for those planes of a series that may be stacked."""
    position: tuple[float, ...]
    """Of the first pixel; empty if not stated."""
    orientation: tuple[float, ...]
    """The direction of a row, then that of a column; empty if it or the position is not stated."""
    location: float | None
    """How far along the stack it lies, for want of a position."""
    spacing: tuple[float, ...]
    """Between slices, rows and columns; 0 if not stated."""
    thickness: float
    magnification: float
    phase: tuple[float, float]
    """Its place in a time series; zeros if it is in none."""
    acquired: str
    number: float
    """Its instance number; 0 if not stated."""
    rescale: tuple[float, float]
    is_radiograph: bool
    is_section: bool
    """Of a scanner that takes slices."""
    is_preview: bool


def read_planes(path: Path) -> list[Plane]:
    """Read the planes from the header alone. Reports, directories and other files without a picture have none."""
    header = pydicom.dcmread(path, stop_before_pixels=True, force=True)
    if "Rows" not in header:
        sort = header.file_meta.get("MediaStorageSOPClassUID") or header.SOPClassUID
        is_known = sort == header.get("SOPClassUID") if sort.is_private else bool(sort.keyword)
        if "Image" in sort.name or not is_known:
            raise MorphosortError(voxels.CUT_SHORT)
        return []
    count = int(header.get("NumberOfFrames") or 1)
    voxels.require_size((count, header.Rows, header.Columns))
    if count > min(limits.MAX_SPECIMENS, path.stat().st_size):
        raise MorphosortError(voxels.CUT_SHORT)
    if "MOSAIC" in (header.get("ImageType") or ()):
        raise MorphosortError("its slices are tiled as a mosaic. Convert the series to NIfTI first.")
    return [_plane(path, header, index, count) for index in range(count)]


class FrameHeader:
    """What a header states about one of its pictures."""

    def __init__(self, header: Dataset, index: int, count: int) -> None:
        self._header, self._count = header, count
        self.groups = [
            *header.get("PerFrameFunctionalGroupsSequence", [])[index : index + 1],
            *header.get("SharedFunctionalGroupsSequence", []),
        ]

    def stated(self, keyword: str, group: str = "") -> Any:
        """Return an element's value, or None. Files of several frames keep it in the named functional group."""
        places = [item for place in self.groups for item in place.get(group) or ()] if group else []
        places = [self._header, *places] if self._count == 1 else [*places, self._header]
        return next((place[keyword].value for place in places if place.get(keyword) not in (None, "")), None)

    def numbers(self, keyword: str, group: str = "") -> tuple[float, ...]:
        """Return an element's numbers, or none unless all are numbers. Some programs write a decimal comma."""
        value = self.stated(keyword, group)
        try:
            each = value if isinstance(value, list | MultiValue) else [value]
            values = tuple(float(str(number).replace(",", ".")) for number in each)
        except ValueError:
            return ()
        return values if all(map(math.isfinite, values)) else ()

    def number(self, keyword: str, group: str = "") -> float:
        return (*self.numbers(keyword, group), 0.0)[0]


def _plane(path: Path, header: Dataset, index: int, count: int) -> Plane:
    frame = FrameHeader(header, index, count)
    number, stated = frame.number, frame.stated
    pointers = np.atleast_1d(header.get("FrameIncrementPointer") or ())
    is_film = count > 1 and bool(np.isin(pointers, FRAME_TIME_TAGS).any())
    is_radiograph = header.get("Modality") in RADIOGRAPHS
    position = frame.numbers("ImagePositionPatient", "PlanePositionSequence")
    orientation = frame.numbers("ImageOrientationPatient", "PlaneOrientationSequence")
    # One position for many frames says nothing about the frames after the first.
    is_placed = len(position) == 3 and (count == 1 or bool(frame.groups)) and not is_radiograph
    is_oriented = len(orientation) == 6 and np.linalg.norm(np.cross(orientation[:3], orientation[3:])) > 0.5
    locations = frame.numbers("SliceLocationVector") or frame.numbers("GridFrameOffsetVector")
    locations = frame.numbers("SliceLocation") if count == 1 else locations
    pixel, magnification = _pixel_size(frame)
    return Plane(
        path,
        index,
        count,
        uid=str(header.get("SOPInstanceUID") or path),
        series_uid=str(header.get("SeriesInstanceUID") or ""),
        series_number=str(header.get("SeriesNumber") or ""),
        form=(
            *(str(header.get(key)) for key in ("Rows", "Columns", "ImageType", "EchoNumbers")),
            str(stated("FrameType", "MRImageFrameTypeSequence")),
            number("EffectiveEchoTime", "MREchoSequence"),
        ),
        position=position if is_placed else (),
        orientation=orientation if is_placed and is_oriented else (),
        location=locations[index] if len(locations) == count else None,
        spacing=(abs(number("SpacingBetweenSlices", "PixelMeasuresSequence")), *(*pixel, *pixel, 0, 0)[:2]),
        thickness=abs(number("SliceThickness", "PixelMeasuresSequence")),
        magnification=magnification,
        phase=(
            number("TemporalPositionIndex", "FrameContentSequence")
            or number("TemporalPositionIdentifier")
            or (index + 1 if is_film else 0),
            number("NominalCardiacTriggerDelayTime", "CardiacSynchronizationSequence") or number("TriggerTime"),
        ),
        acquired=f"{stated('AcquisitionDate')}{stated('AcquisitionTime')}",
        number=number("InstanceNumber"),
        rescale=(
            number("RescaleSlope", "PixelValueTransformationSequence") or 1.0,
            number("RescaleIntercept", "PixelValueTransformationSequence"),
        ),
        is_radiograph=is_radiograph,
        is_section=header.get("Modality") in SECTIONS,
        is_preview=any(word in PREVIEWS for word in header.get("ImageType") or ()),
    )


def _pixel_size(frame: FrameHeader) -> tuple[tuple[float, ...], float]:
    """Return the pixel size at the specimen, and the magnification that divided the detector's (PS3.3 10.7)."""
    geometry = "ProjectionPixelCalibrationSequence"
    own = frame.numbers("PixelSpacing", "PixelMeasuresSequence")
    own = own or frame.numbers("ObjectPixelSpacingInCenterOfBeam", geometry)
    detector = frame.numbers("ImagerPixelSpacing", "FramePixelDataPropertiesSequence")
    detector = detector or frame.numbers("NominalScannedPixelSpacing")
    # A copy of the detector's spacing has not been corrected.
    if any(own) and (own != detector or frame.stated("PixelSpacingCalibrationType")):
        return own, 1
    magnification = frame.number("EstimatedRadiographicMagnificationFactor")
    if magnification <= 0 and (near := frame.number("DistanceSourceToPatient")) > 0:
        magnification = max(1, frame.number("DistanceSourceToDetector") / near)
    magnification = magnification if magnification > 0 and detector else 1
    return tuple(size / magnification for size in detector), magnification
