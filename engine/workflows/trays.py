"""Turning tray pictures into specimens that remember their tray and place."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

from morphosort.engine.core.parallel import in_parallel
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.learning.model import Model
from morphosort.engine.project import edits
from morphosort.engine.project.specimens import with_values
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Specimen, Tray, new_id
from morphosort.engine.registry.kind import Kind
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.segment.cutouts import cut_out
from morphosort.engine.segment.layout import Layout, number_at, places

_TRAY_AREA = 4
_SIZE_TOLERANCE = 2.5


@dataclass(frozen=True)
class Split:
    tray: Tray
    specimens: tuple[Specimen, ...]


def layout_of(tray: Tray, store: Store) -> Layout:
    return Layout(store.get(tray.layout), (tray.picture.shape[0], tray.picture.shape[1]))


def cut_tray(picture: Specimen, layout: Layout, store: Store) -> Split:
    digits, specimens = max(2, len(str(layout.labels.max()))), []
    for place, cutout in cut_out(store.get(picture.data), layout):
        specimen = replace(
            picture,
            id=new_id(),
            name=f"{picture.name} no. {place.number:0{digits}}",
            group=picture.group or _tray_name(picture),
            tray=picture.id,
            place=place.number,
            cut_off=place.cut_off,
            decision="",
        )
        specimens.append(with_values(specimen, cutout, store))
    return Split(Tray(picture, store.put(layout.labels)), tuple(specimens))


def _tray_name(picture: Specimen) -> str:
    """Class folders often number their trays alike."""
    return f"{picture.label}/{picture.name}" if picture.label else picture.name


def split_trays(kind: Kind, pictures: Sequence[Specimen], store: Store, progress: Progress = SILENT) -> list[Split]:
    if (find := kind.find_on_tray) is None:
        raise MorphosortError(f"Only pictures can be split as trays, and these are {kind.noun}s.")

    def split(picture: Specimen, progress: Progress) -> Split:
        return cut_tray(picture, find(store.get(picture.data), progress.part(0, 0.9)), store)

    return in_parallel(split, pictures, progress, "Finding the specimens")


def split_if_trays(
    model: Model, pictures: Sequence[Specimen], store: Store, progress: Progress = SILENT
) -> list[Split]:
    """Splits those that are much larger than the taught images, and hold things of about their size."""
    taught = math.prod(model.intake.shape)
    kind = kind_named(model.kind)
    if kind.find_on_tray is None:
        return []
    large = [each for each in pictures if math.prod(each.shape) >= _TRAY_AREA * taught]
    return [
        split
        for split in split_trays(kind, large, store, progress)
        if len(split.specimens) > 1
        and abs(math.log(median(math.prod(s.shape) for s in split.specimens) / taught)) < 2 * math.log(_SIZE_TOLERANCE)
    ]


def with_splits(project: Project, splits: Sequence[Split]) -> Project:
    """Each tray's specimens take the place of its picture, or of those cut from it before.

    A tray with nothing found on it stays in the list as an excluded picture, to be marked by hand.
    """
    new = {split.tray.picture.id: split for split in splits}
    waiting, specimens = dict(new), []
    for specimen in project.specimens:
        key = specimen.tray or specimen.id
        if key not in new:
            specimens.append(specimen)
        elif key in waiting:
            split = waiting.pop(key)
            specimens += split.specimens or [replace(split.tray.picture, tray=key, excluded=True)]
    trays = {tray.picture.id: tray for tray in project.trays} | {k: s.tray for k, s in new.items() if k not in waiting}
    return replace(edits.with_specimens(project, specimens), trays=tuple(trays.values()))


def recut(project: Project, tray: Tray, layout: Layout, store: Store) -> Split:
    """After a hand edit. Specimens keep their ids, classes and decisions, and removed ones stay out."""
    before = {specimen.place: specimen for specimen in project.specimens if specimen.tray == tray.picture.id}
    spacing = next(iter(before.values()), tray.picture).spacing
    old, split = layout_of(tray, store), cut_tray(tray.picture.with_main(spacing=spacing), layout, store)
    old_places = {place.number: place for place in places(old)}
    specimens = []
    for specimen, place in zip(split.specimens, places(layout), strict=True):
        same = next((number for number, each in old_places.items() if each.box == place.box), 0)
        if same and same not in before:
            continue
        was = before.get(same or number_at(old, place.x, place.y) or -1)
        if was:
            specimen = replace(specimen, label=was.label, group=was.group, excluded=was.excluded)
        if was and same:
            centre = was.main.centre if was.shape == specimen.shape else None
            specimen = replace(specimen.with_main(centre=centre), id=was.id, decision=was.decision)
        specimens.append(specimen)
    return Split(split.tray, tuple(specimens))
