"""Giving pictures and volumes the outlines that were made in ilastik, Fiji or Cellpose."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.files import cause_of
from morphosort.engine.core.problems import MorphosortError, Problem, attach_problems, count_of, sentence
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.io import rois
from morphosort.engine.io.inputs import read_inputs
from morphosort.engine.io.raw_specimen import RawSpecimen, ReadOptions
from morphosort.engine.io.readers import ARRAY_READERS
from morphosort.engine.io.walk import walk
from morphosort.engine.project import edits
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Specimen
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.segment.found import Found
from morphosort.engine.segment.layout import numbered
from morphosort.engine.segment.outlines.label_images import objects_in
from morphosort.engine.workflows import trays
from morphosort.engine.workflows.measuring.outlines import require_outlines, with_mask

_SUFFIXES = (*rois.SUFFIXES, *(suffix for reader in ARRAY_READERS for suffix in reader.suffixes.split()))
_CELLPOSE_PICKLE = "_seg.npy"


def import_masks(
    project: Project, store: Store, paths: Sequence[Path], progress: Progress = SILENT
) -> tuple[Project, list[Problem]]:
    """Return the project with the masks in these files or folders, and what was not used.

    A mask belongs to the picture with whose name its own starts. One with several objects splits its picture.
    """
    require_outlines(kind_named(project.kind))
    folders, problems = walk(paths, progress.part(0, 0))
    files = [path for folder in folders for path in folder if path.name.lower().endswith(_SUFFIXES)]
    pictures = [*(each for each in project.specimens if not each.tray), *(tray.picture for tray in project.trays)]
    matches, unmatched = _match(files, pictures)
    alone, splits, used, tray_ids = [], [], set[str](), {tray.picture.id for tray in project.trays}
    for picture, own in progress.over([(p, matches[p.id]) for p in pictures if p.id in matches], "Reading masks"):
        if (found := _first_readable(own, picture, project, problems)) is None:
            continue
        used.update(map(str, own))
        if np.count_nonzero(np.bincount(found.ravel())[1:]) == 1 and picture.id not in tray_ids:
            alone.append(with_mask(picture, found > 0, store))
        else:
            splits.append(_split(project, picture, found, store))
    if unmatched:
        message = "These masks were not used, as their names start with that of no one picture."
        problems.append(Problem(Code.MASK_UNUSED, message, tuple(path.name for path in unmatched)))
    if not alone and not splits:
        with attach_problems(problems):
            cause = problems[0].message if problems else "No mask or ImageJ selection was found there."
            raise MorphosortError(f"No mask could be used. {cause}")
    # Cellpose saves its masks among the pictures, with which they may have been imported.
    strays = {each.id for each in project.specimens if each.source in used}
    done = strays | {each.id for each in alone} | {split.tray.picture.id for split in splits}
    if names := tuple(each.name for each in pictures if each.id not in done):
        problems.append(Problem(Code.NO_MASK, "No mask was imported for these, so their outlines stay.", names))
    return trays.with_splits(edits.substitute(edits.remove(project, strays), alone), splits), problems


def _match(files: Sequence[Path], pictures: Sequence[Specimen]) -> tuple[dict[str, list[Path]], list[Path]]:
    """Return the files of each picture, by its id, and the files that belong to none."""
    named, sources = defaultdict(list), {each.source for each in pictures}
    for picture in pictures:
        named[picture.name.casefold()].append(picture)
    matches, unmatched = defaultdict(list), []
    for path in files:
        name = path.name.casefold()
        starts = (name[:end] for end in range(len(name) - 1, 0, -1) if not name[end].isalnum())
        others = ([each for each in named.get(start, ()) if each.source != str(path)] for start in starts)
        owners = next(filter(None, others), list(pictures) if len(files) == len(pictures) == 1 else [])
        if len(owners) > 1:  # Class folders often number their pictures alike.
            owners = [each for each in owners if Path(each.source).parent.name == path.parent.name]
        if len(owners) == 1 and owners[0].source != str(path):
            matches[owners[0].id].append(path)
        elif str(path) not in sources:
            unmatched.append(path)
    return matches, unmatched


def _first_readable(paths: list[Path], picture: Specimen, project: Project, problems: list[Problem]) -> Array | None:
    """Return the labels of the first file that has any, and add to `problems` what became of the others."""
    failures = []
    for path in sorted(paths, key=lambda path: (path.suffix.lower() in rois.SUFFIXES, len(path.name))):
        try:
            labels, note = _read_labels(path, picture, project)
        except (MorphosortError, OSError) as error:
            cause = cause_of(error, path) if isinstance(error, OSError) else str(error)
            failures.append(Problem(Code.MASK_UNUSED, sentence(f"The mask {path.name}: {cause}"), (picture.name,)))
            continue
        if len(paths) > 1:
            note += f" Of {len(paths)} files for this picture, {path.name} was used."
        problems += [Problem(Code.MASK_UNUSED, note.strip(), (picture.name,))] if note else []
        return labels
    problems += failures
    return None


def _read_labels(path: Path, picture: Specimen, project: Project) -> tuple[Array, str]:
    """Return a label image of the picture's shape, and a sentence on anything that was left out."""
    if path.name.endswith(_CELLPOSE_PICKLE):
        raise MorphosortError("it is a pickle, which could run code. In Cellpose, save the masks as PNG or TIFF")
    if path.suffix.lower() in rois.SUFFIXES:
        labels, count = rois.read_rois(path, picture.shape)
        left_out = f"{count_of(count, 'selection')} with no area of their own"
        # Selections that were drawn slice by slice join up where they touch.
        labels = objects_in(labels, 3)[0] if labels.ndim == 3 and labels.max() == 1 else labels
    else:
        readings = list(read_inputs([path], ReadOptions(project.kind)))
        if len(found := [each for each in readings if isinstance(each, RawSpecimen)]) != 1:
            causes = (each.message for each in readings if isinstance(each, Problem))
            raise MorphosortError(next(causes, "it holds several masks. Save one file for each picture"))
        [raw] = found
        if raw.data.shape != picture.shape:
            sizes = (" × ".join(map(str, shape[::-1])) for shape in (raw.data.shape, picture.shape))
            raise MorphosortError("it is {}, and its picture {}. Export it at the picture's size".format(*sizes))
        labels, count = objects_in(raw.data if raw.colour is None else raw.colour, raw.data.ndim)
        left_out = f"{count_of(count, 'speck')} under a hundredth of the usual size"
    if not labels.any():
        raise MorphosortError("it holds no object")
    return labels, f"Left out of the mask: {left_out}." if count else ""


def _split(project: Project, picture: Specimen, labels: Array, store: Store) -> trays.Split:
    layout = replace(numbered(labels, picture.shape), exact=True)
    tray = next((tray for tray in project.trays if tray.picture.id == picture.id), None)
    split = trays.recut(project, tray, layout, store) if tray else trays.cut_tray(picture, Found(layout), store)
    specimens = tuple(replace(each, doubtful=False) for each in split.specimens)
    return trays.Split(replace(split.tray, doubt=None, possible=(), confirmed=True), specimens)
