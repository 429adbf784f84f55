"""Turning tray pictures into specimens that remember their tray and place."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.limits import require_memory
from morphosort.engine.core.parallel import in_parallel
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.networks.weights import REMEDY
from morphosort.engine.project import edits
from morphosort.engine.project.assets import COLOUR, MASK, PIXELS, Mask
from morphosort.engine.project.examples import NO_EXAMPLES, Doubt, Examples
from morphosort.engine.project.specimens import with_colour, with_values
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Specimen, Tray, new_id
from morphosort.engine.registry.kind import Kind
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.segment.found import Found
from morphosort.engine.segment.layout import Layout, Place, numbered, places
from morphosort.engine.segment.outlines.cutouts import Cutout, Cutter
from morphosort.engine.segment.outlines.label_images import is_label_image
from morphosort.engine.segment.outlines.masks import enlarged
from morphosort.engine.segment.relabelling import changed_cells, merged, without

T = TypeVar("T")
R = TypeVar("R")
_LARGE_PICTURE = 20e6
DOUBTS: dict[Doubt, str] = {
    Code.DOUBTFUL_TRAY: "The finder is unsure of this tray, so its count may be wrong. Look at its outlines, and click "
    "a specimen to show what is wanted (--example X,Y).",
    Code.NO_OUTLINING_NETWORK: "The outlining network is not installed, so specimens were found by brightness "
    f"alone, which often fails on a tray that is not tidy. Look at the outlines. {REMEDY}",
    Code.NO_DISC: "The disc that gives the scale was not found in this picture. Set its scale by hand.",
}

_BEFORE_NUMBER = " no. "
"""In the name of a specimen from a tray. Saved projects hold it, so it is never translated."""


@dataclass(frozen=True)
class Split:
    tray: Tray
    specimens: tuple[Specimen, ...]

    @property
    def listed(self) -> tuple[Specimen, ...]:
        """Its specimens. A tray with none is listed as an excluded picture, to be marked by hand."""
        return self.specimens or (replace(self.tray.picture, tray=self.tray.picture.id, excluded=True),)


def tray_named(project: Project, key: str) -> Tray | None:
    """Return the tray whose picture has this id, as a specimen's `tray` gives it."""
    return next((tray for tray in project.trays if tray.picture.id == key), None)


def layout_of(tray: Tray, store: Store) -> Layout:
    return Layout(store.get(tray.layout), tray.picture.shape)


def seen_in(picture: Specimen, store: Store) -> Array:
    """Its colours if it has any, and else its grey values."""
    return store.get(picture.key_of(COLOUR) or picture.data)


def _cutter(picture: Specimen, layout: Layout, store: Store) -> Cutter:
    colour = store.get(key) if (key := picture.key_of(COLOUR)) else None
    return Cutter(store.get(picture.data), layout, colour, picture.spacing)


def left_out_of(tray: Tray, store: Store) -> Layout | None:
    """Return the objects that were seen and not counted; None if there are none."""
    return Layout(store.get(tray.left_out), tray.picture.shape) if tray.left_out else None


def _tray_of(picture: Specimen, found: Found, store: Store) -> Tray:
    left_out = store.put(found.left_out.labels) if found.left_out and found.left_out.labels.any() else ""
    return Tray(picture, store.put(found.layout.labels), left_out, found.possible, doubt=found.doubt)


def _scaled(picture: Specimen, found: Found) -> Specimen:
    return picture.with_main(spacing=(found.pixel_size,) * 2, unit="") if found.pixel_size else picture


def _at_scale_of(specimen: Specimen, picture: Specimen) -> Specimen:
    """Return a tray's picture with the scale that one of its specimens has by now. An outline's is a single number."""
    step, is_same = specimen.main.step, specimen.main.step == picture.main.step
    spacing = specimen.spacing or (picture.spacing if is_same else (step, step) if step else None)
    return picture.with_main(spacing=spacing, unit=specimen.main.unit)


def cut_tray(picture: Specimen, found: Found, store: Store, progress: Progress = SILENT) -> Split:
    picture = _scaled(picture, found)
    cutter = _cutter(picture, found.layout, store)
    if store.folder is None:
        require_memory(
            [sum(math.prod(cutter.shape_of(place)) for place in cutter.places)], 5, "Split it in the window."
        )
    specimens = []
    for place in progress.over(cutter.places, "Cutting out the specimens"):
        specimen = replace(_placed(picture, place, len(cutter.places)), doubtful=place.number in found.doubtful)
        specimens.append(_with_cutout(specimen, cutter.cut(place), store))
    return Split(_tray_of(picture, found, store), tuple(specimens))


def _placed(picture: Specimen, place: Place, count: int) -> Specimen:
    return replace(
        picture,
        id=new_id(),
        name=f"{picture.name}{_BEFORE_NUMBER}{place.number:0{max(2, len(str(count)))}}",
        assets={PIXELS: picture.pixels},
        group=picture.group or _tray_name(picture),
        tray=picture.id,
        place=place.number,
        cut_off=place.cut_off,
        decision="",
        sequence="",
    )


def _with_cutout(specimen: Specimen, cutout: Cutout, store: Store) -> Specimen:
    specimen = with_values(specimen, cutout.values, store)
    specimen = specimen.with_asset(MASK, Mask(store.put(cutout.mask), cutout.mask.shape, solid=cutout.solid))
    return specimen if cutout.colour is None else with_colour(specimen, cutout.colour, store)


def _tray_name(picture: Specimen) -> str:
    """Class folders often number their trays alike."""
    return f"{picture.label}/{picture.name}" if picture.label else picture.name


def is_grouped_by_tray(specimen: Specimen) -> bool:
    """Return whether its group is its picture's name, and none that a person gave."""
    return bool(specimen.tray) and specimen.group.rpartition("/")[2] == specimen.name.rpartition(_BEFORE_NUMBER)[0]


def found_on(
    kind: Kind, picture: Specimen, store: Store, progress: Progress = SILENT, examples: Examples = NO_EXAMPLES
) -> Found:
    if kind.finder is None:
        raise MorphosortError(f"Only pictures and volumes can be split, and these are {kind.noun}s.")
    values = seen_in(picture, store)
    if is_label_image(values, len(picture.shape)):
        return Found(replace(numbered(values, picture.shape), exact=True))
    return kind.finder.find(values, picture.spacing, examples, progress)


def over_trays(
    task: Callable[[T, Progress], R], items: Sequence[T], pictures: Sequence[Specimen], progress: Progress
) -> list[R]:
    """Return the task's result for each item. Large `pictures` take turns, since each search needs up to 1.5 GiB."""
    message = "Finding the specimens"
    if all(len(each.shape) > 2 or math.prod(each.shape) < _LARGE_PICTURE for each in pictures):
        return in_parallel(task, items, progress, message)
    steps = enumerate(progress.over(items, message))
    return [task(item, progress.part(n / len(items), (n + 1) / len(items))) for n, item in steps]


def split_trays(
    kind: Kind,
    pictures: Sequence[Specimen],
    store: Store,
    progress: Progress = SILENT,
    examples: Examples = NO_EXAMPLES,
    ready: Callable[[Split], None] = lambda split: None,
) -> list[Split]:
    """Return each picture's split. `ready` is called with each as soon as it is made."""

    def split(picture: Specimen, progress: Progress) -> Split:
        found = found_on(kind, picture, store, progress.part(0, 0.7), examples)
        ready(result := cut_tray(picture, found, store, progress.part(0.7, 1)))
        return result

    return over_trays(split, pictures, pictures, progress)


def with_splits(project: Project, splits: Sequence[Split]) -> Project:
    """Each tray's specimens take the place of its picture, or of those cut from it before."""
    new = {split.tray.picture.id: split for split in splits}
    waiting, specimens = dict(new), []
    for specimen in project.specimens:
        key = specimen.tray or specimen.id
        if key not in new:
            specimens.append(specimen)
        elif key in waiting:
            specimens += waiting.pop(key).listed
    trays = {tray.picture.id: tray for tray in project.trays} | {k: s.tray for k, s in new.items() if k not in waiting}
    after = replace(edits.with_specimens(project, specimens), trays=tuple(trays.values()))
    return _with_losses(project, after) if project.lot else after


def lost_name(picture: Specimen) -> str:
    """Return what a lot's record calls a specimen whose outline has gone from this tray."""
    return f"an outline on {picture.name}"


def _with_losses(before: Project, after: Project) -> Project:
    """Record the specimens that a lot's trays have lost, so that erasing the bad ones is no pass.

    One that a person has decided stays as excluded, since it may be a fault that the spot check found.
    """
    heirs = {each.data: each.id for each in after.specimens if each.id not in before.by_id}
    names = {tray.picture.id: lost_name(tray.picture) for tray in before.trays}
    gone, notes = [s for s in before.specimens if s.place and s.id not in after.by_id], before.details.notes
    notes = notes | {heirs[s.data]: notes[s.id] for s in gone if s.data in heirs and s.id in notes}
    lost = [replace(s, name=names[s.tray], tray="", place=0, excluded=True) for s in gone if s.data not in heirs]
    removed = (*before.details.removed, *(each.name for each in lost if not each.decision))
    return edits.with_lot(edits.add(after, (each for each in lost if each.decision)), removed=removed, notes=notes)


def recut(project: Project, tray: Tray, layout: Layout, store: Store) -> Split:
    """Return the tray after a hand edit, which later searches leave as it is."""
    mended = changed_cells(layout_of(tray, store), layout)
    if tray.mended:
        mended |= enlarged(store.get(tray.mended), mended.shape)
    left_out = left_out_of(tray, store)
    found = without(Found(layout, left_out, tray.possible, doubt=tray.doubt), layout.labels > 0)
    split = _recut(project, tray, found, store)
    return replace(split, tray=replace(split.tray, mended=store.put(mended) if mended.any() else ""))


def refound(project: Project, tray: Tray, found: Found, store: Store) -> Split:
    """Return the tray after a new search. What a person has mended stays, and so does what is found as before."""
    mended = store.get(tray.mended) if tray.mended else None
    split = _recut(project, tray, merged(layout_of(tray, store), mended, found), store)
    return replace(split, tray=replace(split.tray, mended=tray.mended))


def confirmed(project: Project, tray: Tray) -> Project:
    """Return the project after a person has said that a tray's outlines are right. Later searches leave them be."""
    key = tray.picture.id
    return replace(
        project,
        specimens=tuple(replace(each, doubtful=False) if each.tray == key else each for each in project.specimens),
        trays=tuple(
            replace(each, doubt=None, possible=(), confirmed=True) if each.picture.id == key else each
            for each in project.trays
        ),
    )


def _origins(old: Layout, new: Layout) -> dict[int, list[int]]:
    """Map each new outline to the old ones with which it shares most of the smaller's cells, by the most shared."""
    before, after = enlarged(old.labels, new.labels.shape), new.labels
    both, base = (before > 0) & (after > 0), int(after.max()) + 1
    pairs, shared = np.unique(before[both].astype(np.int64) * base + after[both], return_counts=True)
    olds, news = np.divmod(pairs, base)
    is_most = 2 * shared > np.minimum(np.bincount(before.ravel())[olds], np.bincount(after.ravel())[news])
    origins = defaultdict(list)
    for row in sorted(np.flatnonzero(is_most), key=lambda row: -shared[row]):
        origins[int(news[row])].append(int(olds[row]))
    return origins


def _recut(project: Project, tray: Tray, found: Found, store: Store) -> Split:
    """Mended specimens keep their ids, classes and decisions. Removed ones stay out unless they are mended."""
    before = {specimen.place: specimen for specimen in project.specimens if specimen.tray == tray.picture.id}
    picture = _scaled(_at_scale_of(next(iter(before.values()), tray.picture), tray.picture), found)
    old = layout_of(tray, store)
    cutter = _cutter(picture, found.layout, store)
    unchanged = {(place.point, place.cells): place.number for place in places(old)}
    origins, specimens, inherited = _origins(old, found.layout), [], set[str]()
    parts = Counter(number for own in origins.values() for number in own)
    for place in cutter.places:
        same = unchanged.get((place.point, place.cells), 0)
        specimen = replace(_placed(picture, place, len(cutter.places)), doubtful=place.number in found.doubtful)
        if same in before:
            specimens.append(replace(_scaled(before[same], found), name=specimen.name, place=place.number))
        elif not same:
            specimen = _with_cutout(specimen, cutter.cut(place), store)
            if sources := [before[number] for number in origins.get(place.number, ()) if number in before]:
                was = next((each for each in sources if each.id not in inherited), sources[0])
                # The parts of a clump may differ, and a decision on one part does not hold for the whole.
                is_decided = all(parts[each.place] == 1 and each.decision == was.decision for each in sources)
                specimen = replace(
                    specimen,
                    # Results go by id and pixels, so a change of the mask alone needs a new id.
                    id=specimen.id if was.id in inherited or was.data == specimen.data else was.id,
                    label=was.label,
                    suggested=was.suggested,
                    group=was.group,
                    excluded=was.excluded,
                    decision=was.decision if is_decided else "",
                )
                inherited.add(was.id)
            specimens.append(specimen)
    return Split(replace(_tray_of(picture, found, store), confirmed=tray.confirmed), tuple(specimens))


def with_all_split(project: Project, store: Store, progress: Progress = SILENT) -> Project:
    """Return the project with every picture split that was neither cut from a tray nor outlined by a person."""
    whole = [specimen for specimen in project.specimens if not (specimen.tray or specimen.has_given_mask)]
    return with_splits(project, split_trays(kind_named(project.kind), whole, store, progress, project.examples))


def empty_trays(project: Project) -> list[Problem]:
    names = tuple(specimen.name for specimen in project.specimens if specimen.tray and not specimen.place)
    message = "No specimen stands out from the background of this tray. Mark them by hand in the window."
    return [Problem(Code.NOTHING_FOUND, message, names)] if names else []


def tray_notices(project: Project) -> list[Problem]:
    """Return a notice of the trays on which nothing was found, and one for each cause of doubt."""
    return [*empty_trays(project), *doubt_notices([(each.picture.name, each.doubt) for each in project.trays])]


def doubt_notices(trays: Sequence[tuple[str, Doubt | None]]) -> list[Problem]:
    """Return a notice for each cause of doubt among trays that are given by name."""
    named = {doubt: tuple(name for name, own in trays if own == doubt) for doubt in DOUBTS}
    return [Problem(doubt, DOUBTS[doubt], names) for doubt, names in named.items() if names]
