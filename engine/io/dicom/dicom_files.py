"""DICOM files: where each plane lies, and its values. Nothing about the patient is kept."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom import Dataset, uid
from pydicom.pixels.processing import apply_color_lut
from pydicom.pixels.utils import iter_pixels

from morphosort.engine.core import limits
from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.io.dicom import dicom_codecs
from morphosort.engine.io.rasters import voxels
from morphosort.engine.io.rasters.file_array import FileArray

RADIOGRAPHS = ("CR", "DX", "MG", "IO", "PX", "RG")
FRAME_TIME_TAGS = (0x00181063, 0x00181065)


@dataclass(frozen=True)
class Plane:
    """One picture of a file. Lengths are millimetres, and directions are in DICOM's frame."""

    path: Path
    index: int
    count: int
    """How many pictures the file holds."""
    uid: str
    series: tuple[object, ...]
    """Equal for the planes that may be stacked."""
    series_number: str
    position: tuple[float, ...]
    """Of the first pixel; empty if not stated."""
    orientation: tuple[float, ...]
    """The direction of a row, then that of a column; empty if not stated."""
    spacing: tuple[float, ...]
    """Between slices, rows and columns; 0 if not stated."""
    phase: tuple[float, float]
    """Its place in a time series; zeros if it is in none."""
    order: tuple[str, float]
    """When it was acquired, and its instance number."""
    rescale: tuple[float, float]
    is_radiograph: bool


def planes(path: Path) -> list[Plane]:
    """From the header alone. Reports, directories and other files without a picture have none."""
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


def pictures(wanted: list[Plane]) -> Iterator[FileArray]:
    """The values of planes that share a file, with larger values brighter."""
    dataset = pydicom.dcmread(wanted[0].path, force=True)
    if "TransferSyntaxUID" not in dataset.file_meta:
        is_implicit = dataset.original_encoding[0]
        syntax = uid.ImplicitVRLittleEndian if is_implicit else uid.ExplicitVRLittleEndian
        dataset.file_meta.TransferSyntaxUID = syntax
    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax in uid.MPEGTransferSyntaxes or syntax.is_private:
        raise MorphosortError("its compression cannot be read. Export it uncompressed.")
    indices = [plane.index for plane in wanted]
    frames = iter_pixels(dataset, indices=indices, decoding_plugin=dicom_codecs.plugin_for(syntax))
    for plane, data in zip(wanted, frames, strict=True):
        bits = dataset.get("BitsStored", 0)
        if dataset.PhotometricInterpretation == "MONOCHROME1":
            data = voxels.inverted(data, bits)
        elif dataset.PhotometricInterpretation == "PALETTE COLOR":
            data, bits = apply_color_lut(data, dataset), 0
        spacing = dict(zip("ZYX", plane.spacing, strict=True))
        yield FileArray(voxels.rescaled(data, *plane.rescale), "YXS"[: data.ndim], spacing, bits=bits)


def read(path: Path) -> list[FileArray]:
    """A file of one picture. Series and files of several frames are put together by `dicom_series`."""
    found = planes(path)
    if len(found) != 1:
        raise MorphosortError("it is not a single picture. Export one of its pictures alone.")
    return list(pictures(found))


def _plane(path: Path, header: Dataset, index: int, count: int) -> Plane:
    groups = [
        *header.get("PerFrameFunctionalGroupsSequence", [])[index : index + 1],
        *header.get("SharedFunctionalGroupsSequence", []),
    ]

    def stated(keyword: str, group: str = "") -> Any:
        """Files of several frames state it for each frame, or once for all, in the named group."""
        places = [item for place in groups for item in place.get(group) or ()] if group else []
        places = [header, *places] if count == 1 else [*places, header]
        return next((place[keyword].value for place in places if place.get(keyword) not in (None, "")), None)

    def numbers(keyword: str, group: str = "") -> tuple[float, ...]:
        value = stated(keyword, group)
        values: Array = np.array(() if value is None else value, float, ndmin=1)
        return tuple(values.tolist())

    def number(keyword: str, group: str = "") -> float:
        return (*numbers(keyword, group), 0.0)[0]

    pointers = np.atleast_1d(header.get("FrameIncrementPointer") or ())
    is_film = count > 1 and bool(np.isin(pointers, FRAME_TIME_TAGS).any())
    is_radiograph = header.get("Modality") in RADIOGRAPHS
    position = numbers("ImagePositionPatient", "PlanePositionSequence")
    orientation = numbers("ImageOrientationPatient", "PlaneOrientationSequence")
    # One position for many frames says nothing about the frames after the first.
    is_placed = len(position) == 3 and len(orientation) == 6 and (count == 1 or bool(groups))
    pixel = numbers("PixelSpacing", "PixelMeasuresSequence") or numbers("ImagerPixelSpacing")
    return Plane(
        path,
        index,
        count,
        uid=str(header.get("SOPInstanceUID") or path),
        series=(
            *(str(header.get(key)) for key in ("SeriesInstanceUID", "SeriesNumber", "Rows", "Columns")),
            *(str(header.get(key)) for key in ("ImageType", "EchoNumbers")),
            str(stated("FrameType", "MRImageFrameTypeSequence")),
            number("EffectiveEchoTime", "MREchoSequence"),
        ),
        series_number=str(header.get("SeriesNumber") or ""),
        position=position if is_placed and not is_radiograph else (),
        orientation=orientation if is_placed and not is_radiograph else (),
        spacing=(abs(number("SpacingBetweenSlices", "PixelMeasuresSequence")), *(*pixel, *pixel, 0, 0)[:2]),
        phase=(
            number("TemporalPositionIndex", "FrameContentSequence")
            or number("TemporalPositionIdentifier")
            or (index + 1 if is_film else 0),
            number("NominalCardiacTriggerDelayTime", "CardiacSynchronizationSequence") or number("TriggerTime"),
        ),
        order=(f"{stated('AcquisitionDate')}{stated('AcquisitionTime')}", number("InstanceNumber")),
        rescale=(
            number("RescaleSlope", "PixelValueTransformationSequence") or 1.0,
            number("RescaleIntercept", "PixelValueTransformationSequence"),
        ),
        is_radiograph=is_radiograph,
    )
