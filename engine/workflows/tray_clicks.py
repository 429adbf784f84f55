"""What a click on a tray does, and how the other trays follow. Points are x, y in the picture's pixels."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.parallel import in_parallel
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.networks.weights import SAM2
from morphosort.engine.project import edits
from morphosort.engine.project.assets import COLOUR, PIXELS
from morphosort.engine.project.examples import Doubt, Examples
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Specimen, Tray
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.segment.blobs import Blob, blobs_of
from morphosort.engine.segment.finding.search import Search
from morphosort.engine.segment.layout import Layout, number_at, places, remove
from morphosort.engine.segment.relabelling import with_object
from morphosort.engine.workflows import tracing, trays

Point = Sequence[float]

_latest: WeakKeyDictionary[Store, tuple[str, Search]] = WeakKeyDictionary()
"""Only one picture of a project stays prepared, since that takes up to some hundred megabytes."""
_lock = threading.Lock()


def can_teach(project: Project) -> bool:
    """Whether its trays are pictures, and the outlining network is installed."""
    return len(kind_named(project.kind).axes) == 2 and SAM2.installed()


def _can_search(picture: Specimen) -> bool:
    return len(picture.shape) == 2 and SAM2.installed()


def with_mended(project: Project, split: trays.Split, store: Store) -> Project:
    """Return the project with a tray that a person has mended. In a project of outlines, new specimens are traced."""
    is_traced = project.kind == tracing.OUTLINE_KIND
    mended = trays.with_splits(project, [tracing.traced_split(split, store) if is_traced else split])
    old, name = trays.tray_named(project, split.tray.picture.id), trays.lost_name(split.tray.picture)
    if not (old and old.mended and name in project.details.removed):
        return mended
    # A specimen that is drawn again where one was rubbed out is no longer missing.
    maps = Layout(store.get(old.mended), old.picture.shape), trays.layout_of(old, store)
    points = {place.number: place.point for place in places(trays.layout_of(split.tray, store))}
    removed = list(mended.details.removed)
    for point in (points[each.place] for each in split.specimens if each.place and each.id not in project.by_id):
        if number_at(maps[0], *point) and not number_at(maps[1], *point) and name in removed:
            removed.remove(name)
    return edits.with_lot(mended, removed=tuple(removed))


def _key_of(picture: Specimen) -> str:
    return picture.key_of(COLOUR) or picture.data


def _search_of(project: Project, picture: Specimen, store: Store) -> Search:
    if PIXELS not in picture.assets or len(picture.shape) != 2:
        raise MorphosortError(
            f"Examples can be given only on pictures, and these are {kind_named(project.kind).noun}s."
        )
    if reason := SAM2.missing():
        raise MorphosortError(reason)
    with _lock:
        if store not in _latest or _latest[store][0] != _key_of(picture):
            _latest[store] = _key_of(picture), Search(trays.seen_in(picture, store))
        return _latest[store][1]


def prepare(project: Project, picture: Specimen, store: Store, progress: Progress = SILENT) -> None:
    """Do the slow work beforehand, so that clicks on this picture answer at once."""
    if _can_search(picture):
        _search_of(project, picture, store).prepare(project.examples, progress)


def outline_at(project: Project, tray: Tray, point: Point, store: Store) -> Blob | None:
    """Return the left-out or unseen object at a point, on the cells of the tray's map; None if there is none."""
    left_out = trays.left_out_of(tray, store)
    if left_out and (number := number_at(left_out, *point)):
        return next(blobs_of((left_out.labels == number).astype(int)))
    if not _can_search(tray.picture):
        return None
    return _search_of(project, tray.picture, store).outline_at(point, trays.layout_of(tray, store))


def added_at(project: Project, tray: Tray, point: Point, store: Store) -> trays.Split:
    """Return the tray with the object at a point taken in. It teaches nothing."""
    layout = trays.layout_of(tray, store)
    finder = kind_named(project.kind).finder or kind_named(tracing.PICTURE_KIND).finder
    if finder and not number_at(layout, *point):
        blob = outline_at(project, tray, point, store)
        if blob and (blob.mask & (layout.labels[blob.window] == 0)).sum() > blob.area / 2:
            layout = with_object(layout, blob)
        else:
            layout = finder.add(layout, trays.seen_in(tray.picture, store), tuple(point))
    return trays.recut(project, tray, layout, store)


def removed_at(project: Project, tray: Tray, point: Point, store: Store) -> trays.Split:
    """Return the tray without the specimen at a point. It teaches nothing."""
    layout = trays.layout_of(tray, store)
    return trays.recut(project, tray, remove(layout, number_at(layout, *point)), store)


def object_at(project: Project, picture: Specimen, point: Point, store: Store) -> Array:
    """Return the mask of the object at a point of a picture that is not a tray."""
    blank = Layout(np.zeros(picture.shape, np.uint16), picture.shape)
    if (blob := _search_of(project, picture, store).outline_at(point, blank)) is None:
        raise MorphosortError("No object stands out there. Draw its outline with the polygon or the brush.")
    return with_object(blank, blob).labels > 0


def taught(project: Project, tray: Tray, point: Point, wanted: bool, store: Store) -> Project:
    """Return the project after “this is one” or “this is not”: with the example, and that one object in or out."""
    try:
        examples = _search_of(project, tray.picture, store).taught(project.examples, point, wanted)
    except MorphosortError:
        if wanted:
            raise
        examples = project.examples  # The outline is of nothing, so it goes and teaches nothing.
    split = (added_at if wanted else removed_at)(project, tray, point, store)
    return with_mended(replace(project, examples=examples), split, store)


def taught_disc(project: Project, picture: Specimen, point: Point, diameter: float, store: Store) -> Project:
    """Return the project with the disc at a point, of a `diameter` in millimetres, as its pictures' scale."""
    search = _search_of(project, picture, store)
    return replace(project, examples=search.taught_disc(project.examples, point, diameter))


def found_again(project: Project, store: Store, progress: Progress = SILENT) -> list[trays.Split]:
    """Search each tray with the project's examples. A confirmed tray takes only its scale from that."""
    kind, (key, prepared) = kind_named(project.kind), _latest.get(store, ("", None))

    def again(tray: Tray, progress: Progress) -> trays.Split:
        if prepared and key == _key_of(tray.picture):
            found = prepared.find(project.examples, progress.part(0, 0.8))
        else:
            found = trays.found_on(kind, tray.picture, store, progress.part(0, 0.8), project.examples)
        if tray.confirmed:
            layout, left_out = trays.layout_of(tray, store), trays.left_out_of(tray, store)
            found = replace(found, layout=layout, left_out=left_out, possible=(), doubtful=frozenset(), doubt=None)
        return trays.refound(project, tray, found, store)

    wanted = [tray for tray in project.trays if project.examples.disc or not tray.confirmed]
    return trays.over_trays(again, wanted, [tray.picture for tray in wanted], progress)


def scaled_by_disc(
    pictures: Sequence[Specimen], examples: Examples, store: Store, progress: Progress = SILENT
) -> list[Specimen]:
    """Return the specimens, of which each whole picture has the scale of the disc in it, if there is one."""

    def scaled(picture: Specimen, progress: Progress) -> Specimen:
        if examples.disc is None or picture.tray or PIXELS not in picture.assets or len(picture.shape) != 2:
            return picture
        size = Search(trays.seen_in(picture, store)).pixel_size(examples.disc)
        return picture.with_main(spacing=(size, size), unit="") if size else picture

    return in_parallel(scaled, pictures, progress, "Finding the scale") if examples.disc else list(pictures)


def with_disc_scale(project: Project, store: Store, progress: Progress = SILENT) -> tuple[Project, list[Problem]]:
    """Return the project with the scale of its disc in each whole picture, and a notice of those that lack the disc."""
    scaled = scaled_by_disc(project.specimens, project.examples, store, progress)
    pairs = zip(project.specimens, scaled, strict=True) if project.examples.disc else ()
    lacking: list[tuple[str, Doubt]] = [(old.name, Code.NO_DISC) for old, new in pairs if new is old and not old.tray]
    return replace(project, specimens=tuple(scaled)), trays.doubt_notices(lacking)


def with_clicks(
    project: Project, store: Store, wanted: Sequence[Point], unwanted: Sequence[Point] = (), disc: Point | None = None
) -> Project:
    """Return the project with examples from its first picture, and any trays that it has searched again.

    `disc` is x, y and a diameter in millimetres.
    """
    if not (len(wanted) or len(unwanted) or disc is not None):
        return project
    if any(len(point) != 2 for point in (*wanted, *unwanted)) or (disc is not None and len(disc) != 3):
        raise MorphosortError("An example is two numbers, x and y. A disc is three: x, y and its diameter in mm.")
    if not project.specimens:
        raise MorphosortError("There is no picture on which to take the examples.")
    first = project.specimens[0]
    picture = next((tray.picture for tray in project.trays if tray.picture.id == first.tray), first)
    search, examples = _search_of(project, picture, store), project.examples
    try:
        for points, is_wanted in (wanted, True), (unwanted, False):
            for point in points:
                examples = search.taught(examples, point, is_wanted)
        if disc is not None:
            examples = search.taught_disc(examples, disc[:2], disc[2])
    except MorphosortError as error:
        raise MorphosortError(f"{picture.name}: {error}") from error
    project = replace(project, examples=examples)
    return trays.with_splits(project, found_again(project, store))
