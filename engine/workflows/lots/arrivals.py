"""Reading files for a lot that is open, as its model's own files were read."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.importing.batch import read_for
from morphosort.engine.io.rasters.formats import name_of
from morphosort.engine.io.raw_specimen import ReadOptions
from morphosort.engine.learning.model import Model
from morphosort.engine.project import edits
from morphosort.engine.project.assets import PIXELS
from morphosort.engine.project.lot import Skipped
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Specimen
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.workflows import placing, tracing, trays
from morphosort.engine.workflows.lots.assessment.accounting import gaps_in
from morphosort.engine.workflows.lots.splitting import scaled_as_taught, split_if_trays


class NothingThereError(MorphosortError):
    """The files hold no specimen for the lot, and no file that may hold any."""


def _awaited(name: str, path: str) -> Skipped:
    return Skipped(Problem(Code.STOPPED, "The import was stopped before this was read.", (name,)), (path,))


def awaiting(project: Project, paths: Sequence[Path]) -> Project:
    """Record that these files or folders are to be read, so that the lot cannot pass if they never are."""
    return edits.note_import(project, (), [_awaited(path.name, str(path.resolve())) for path in paths])


def no_longer_awaiting(project: Project, paths: Sequence[Path]) -> Project:
    """Forget that these paths, or any files in them, were to be read."""
    roots = {path.resolve() for path in paths}

    def is_kept(each: Skipped) -> bool:
        return each.problem.code != Code.STOPPED or roots.isdisjoint((path := Path(each.roots[0]), *path.parents))

    return replace(project, skipped=tuple(filter(is_kept, project.skipped)))


def awaited_paths(project: Project) -> set[Path]:
    """Return what is still to be read, unless a person has said that it holds no specimen of the lot."""
    stopped = (each for each in project.skipped if each.problem.code == Code.STOPPED)
    return {Path(each.roots[0]) for each in stopped if all(g.waiver not in project.waivers for g in gaps_in(each))}


def named_after(project: Project, paths: Sequence[Path]) -> Project:
    """Give a lot without a name that of its first file or folder."""
    if project.lot is None or project.lot.name or not paths:
        return project
    path = paths[0].absolute()
    return edits.with_lot(
        project, name=path.name if path.is_dir() else name_of(path) if len(paths) == 1 else path.parent.name
    )


@dataclass(frozen=True)
class Arrival:
    """Files that have been read and split, so that adding them to a lot is quick."""

    specimens: tuple[Specimen, ...] = ()
    splits: tuple[trays.Split, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    to_follow: tuple[Skipped, ...] = ()
    """Trays that are still to be searched. They count as unread, so that no lot passes if they never come."""
    awaited: tuple[Skipped, ...] = ()
    """Those of an earlier arrival's `to_follow` that this one brings."""

    def added_to(self, project: Project) -> Project:
        """Return the lot with the arrival in it, less any tray that it has already.

        An arrival that is awaited joins only a lot that awaits it.
        """
        if self.awaited and set(self.awaited).isdisjoint(project.skipped):
            return project
        noted = edits.note_import(project, self.specimens, (*self.skipped, *self.to_follow))
        repeated = {each.id for each in self._repeated(project)}
        return trays.with_splits(edits.add(noted, [s for s in self.specimens if s.id not in repeated]), self.splits)

    def repeated_in(self, project: Project) -> list[str]:
        """Return the names of the trays that `added_to` leaves out."""
        return [each.name for each in self._repeated(project)]

    def _repeated(self, project: Project) -> Iterator[Specimen]:
        # Once one of two copies of a tray is mended, their specimens are no longer known for copies.
        present = {each.tray for each in project.specimens}
        known = {each.picture.data for each in project.trays if each.picture.id in present}
        for picture in (each.tray.picture for each in self.splits):
            if picture.data in known:
                yield picture
            known.add(picture.data)


def read_arrival(
    model: Model | None, paths: Sequence[Path], store: Store, progress: Progress = SILENT, like: Project | None = None
) -> Arrival:
    """Read files as the model's own were read. The result is empty if none is of the model's kind.

    With no model, every picture is a tray, and the lot that is given as `like` says what to look for.
    """
    like = like or Project("image")
    return _searched(_read(model, paths, store, progress.part(0, 0.5), like), model, store, progress.part(0.5, 1), like)


def arrivals_in_turn(
    model: Model | None, paths: Sequence[Path], store: Store, progress: Progress, like: Project
) -> Iterator[Arrival]:
    """Yield what `read_arrival` returns, but the first of several trays by itself, so that review can begin."""
    are_trays = model is None or model.on_trays
    whole = require_specimens(_read(model, paths, store, progress.part(0, 0.1 if are_trays else 0.9), like), model)
    pictures, searching = whole.specimens, progress.part(0.1 if are_trays else 0.9, 1)
    if not are_trays or len(pictures) < 2:
        yield _searched(whole, model, store, searching, like)
        return
    unread = tuple(_awaited(each.name, each.source) for each in pictures)
    for start, end in pairwise([0, *range(1, len(pictures), max(2, math.ceil(len(pictures) / 8))), len(pictures)]):
        part = Arrival(pictures[start:end], awaited=unread[start:end])
        part = part if start else replace(whole, specimens=pictures[:1], to_follow=unread[1:])
        yield _searched(part, model, store, searching.part(start / len(pictures), end / len(pictures)), like)


def _read(model: Model | None, paths: Sequence[Path], store: Store, progress: Progress, like: Project) -> Arrival:
    if model is None:
        batch = read_for(kind_named(like.kind), paths, ReadOptions(), store, progress, like.template)
        return Arrival(tuple(entry.specimen for entry in batch.entries if batch.kind == like.kind), (), batch.skipped)
    kind, options = kind_named(model.kind), ReadOptions(channel=model.channel, y_down=model.y_down)
    places = kind.on_photos and not tracing.takes_outlines(model)
    share = 0.5 if places else 1
    batch = read_for(kind, paths, options, store, progress.part(0, share), model.template)
    specimens = scaled_as_taught(model, [entry.specimen for entry in batch.entries], store)
    if places and batch.kind != model.kind:
        specimens = placing.on_bare_photos(model, specimens, store, progress.part(share, 1))
    return Arrival(tuple(specimens), (), batch.skipped)


def _searched(arrival: Arrival, model: Model | None, store: Store, progress: Progress, like: Project) -> Arrival:
    if model and tracing.takes_outlines(model) and all(PIXELS in each.assets for each in arrival.specimens):
        return _outlined(arrival, split_if_trays(model, arrival.specimens, store, progress), store)
    if model:
        return replace(arrival, splits=tuple(split_if_trays(model, arrival.specimens, store, progress)))
    kind = kind_named(like.kind)
    splits = trays.split_trays(kind, arrival.specimens, store, progress, like.examples) if kind.finder else []
    return replace(arrival, splits=tuple(splits))


def _outlined(arrival: Arrival, splits: Sequence[trays.Split], store: Store) -> Arrival:
    """Return an arrival of pictures with an outline in place of each specimen. A tray gives way when it is added."""
    on_trays = {each.tray.picture.id for each in splits}
    alone = iter(tracing.traced([each for each in arrival.specimens if each.id not in on_trays], store, store, {}))
    return replace(
        arrival,
        specimens=tuple(each if each.id in on_trays else next(alone) for each in arrival.specimens),
        splits=tuple(tracing.traced_split(each, store) for each in splits),
    )


def require_specimens(arrival: Arrival, model: Model | None) -> Arrival:
    """Refuse an arrival that neither holds specimens nor may do so."""
    if not arrival.specimens and not any(each.may_hold_specimens for each in arrival.skipped):
        if model is None:
            raise NothingThereError("Nothing to count was found there.")
        raise NothingThereError(f"This model sorts {kind_named(model.kind).noun}s, and none was found there.")
    return arrival
