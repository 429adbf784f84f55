"""Saving specimens for other programs: cut-outs with their masks, ImageJ ROIs, and surfaces as STL."""

import io
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.files import WriteError, file_name, make_folder, remove_on_failure, write_file, writing_to
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.core.settings import Settings
from morphosort.engine.io.rois import roi_zip
from morphosort.engine.project.assets import COLOUR, MASK
from morphosort.engine.project.formats.layout import owner_of
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Specimen
from morphosort.engine.segment.layout import places
from morphosort.engine.segment.outlines.calipers import surface_of
from morphosort.engine.segment.outlines.cutouts import corner_of
from morphosort.engine.segment.outlines.meshes import as_stl
from morphosort.engine.workflows.measuring.outlines import outline_of
from morphosort.engine.workflows.trays import layout_of, seen_in

_FOLDERS = ("cut-outs", "masks")
_IMAGEJ_TYPES = (np.uint8, np.uint16, np.float32)


def export_cutouts(project: Project, store: Store, folder: Path, progress: Progress = SILENT) -> int:
    """Save cut-outs and masks as ImageJ TIFFs, in a subfolder for each class, and return how many."""
    specimens = [each for each in project.included if each.key_of(MASK) in store and each.data in store]
    if not specimens:
        raise MorphosortError("No specimen was cut from a tray or scan. Split one first.")
    with _new_files(folder) as made:
        for specimen in progress.over(specimens, "Saving cut-outs"):
            parents = [folder / each / specimen.class_folder for each in _FOLDERS]
            name = _free_name(specimen.name, ".tif", parents)
            pictures = seen_in(specimen, store), store.get(specimen.key_of(MASK)) * np.uint8(255)
            for parent, picture in zip(parents, pictures, strict=True):
                _write(parent / name, _tiff(picture, specimen), made)
    return len(specimens)


def export_rois(
    project: Project, store: Store, folder: Path, progress: Progress = SILENT, fixed: Settings | None = None
) -> int:
    """Save a zip for ImageJ's ROI Manager for each picture or scan, and return how many specimens they outline."""
    on_picture = defaultdict(list)
    for specimen in project.included:
        if specimen.data in store:
            on_picture[specimen.tray or specimen.id].append(specimen)
    trays, saved = {tray.picture.id: tray for tray in project.trays}, 0
    with _new_files(folder) as made:
        for key, specimens in progress.over(list(on_picture.items()), "Saving outlines"):
            picture = trays[key].picture if key in trays else specimens[0]
            where = {each.number: each for each in places(layout_of(trays[key], store))} if key in trays else {}
            masks = [
                (file_name(each.name), mask, corner_of(where[each.place], each.shape) if where else [0] * mask.ndim)
                for each in specimens
                if (mask := outline_of(project, store, each, fixed)) is not None and mask.any()
            ]
            if masks:
                parent = folder / picture.class_folder
                _write(parent / _free_name(picture.name, "_rois.zip", [parent]), roi_zip(masks), made)
                saved += len(masks)
    if not saved:
        raise MorphosortError("No specimen has an outline, so there is no ROI to save.")
    return saved


def export_surfaces(
    project: Project, store: Store, folder: Path, progress: Progress = SILENT, fixed: Settings | None = None
) -> int:
    """Save each volume's outline as STL, in millimetres or else voxels, and return how many.

    Those that were cut from a scan keep their places in it.
    """
    if any(len(each.shape) != 3 for each in project.included):
        raise MorphosortError("Only volumes have a surface to save as STL.")
    where = {(tray.picture.id, each.number): each for tray in project.trays for each in places(layout_of(tray, store))}
    saved = 0
    with _new_files(folder) as made:
        for specimen in progress.over([each for each in project.included if each.data in store], "Saving surfaces"):
            if (mask := outline_of(project, store, specimen, fixed)) is not None and mask.any():
                (vertices, faces), parent = surface_of(mask), folder / specimen.class_folder
                if place := where.get((specimen.tray, specimen.place)):
                    vertices = vertices + corner_of(place, specimen.shape)
                content = as_stl((vertices * (specimen.spacing or 1))[:, ::-1], faces)
                _write(parent / _free_name(specimen.name, ".stl", [parent]), content, made)
                saved += 1
    if not saved:
        raise MorphosortError("No specimen has an outline. Draw a crop box or set a threshold first.")
    return saved


@contextmanager
def _new_files(folder: Path) -> Iterator[list[Path]]:
    """Yield a list for the paths that are made. A failure removes them, or another try would save them twice."""
    with writing_to(folder), remove_on_failure() as made:
        if owner := owner_of(Path(os.path.realpath(folder)) / _FOLDERS[0]):
            raise WriteError(f"{folder.name} is inside the project {owner.name}. Choose a place outside it.")
        yield made


def _free_name(name: str, ending: str, folders: Sequence[Path]) -> str:
    names = (file_name(name) + (f" ({copy})" if copy > 1 else "") + ending for copy in count(1))
    return next(each for each in names if not any(os.path.lexists(folder / each) for folder in folders))


def _write(path: Path, content: bytes, made: list[Path]) -> None:
    made += make_folder(path.parent)
    write_file(path, content)
    made.append(path)


def _tiff(values: Array, specimen: Specimen) -> bytes:
    """Return a TIFF file in ImageJ's form, with the specimen's spacing."""
    import tifffile

    is_colour = COLOUR in specimen.assets and values.shape != specimen.shape
    stated: dict[str, str | float] = {"axes": "YXS" if is_colour else "ZYX"[-values.ndim :]}
    if specimen.main.millimetres:
        stated["unit"] = "mm"
    if (spacing := specimen.spacing) and len(spacing) == 3:
        stated["spacing"] = spacing[0]
    content = io.BytesIO()
    tifffile.imwrite(
        content,
        values if values.dtype in _IMAGEJ_TYPES else values.astype(np.float32),
        imagej=True,
        resolution=(1 / spacing[-1], 1 / spacing[-2]) if spacing else None,
        metadata=stated,
    )
    return content.getvalue()
