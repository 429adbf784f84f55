"""Reading files into a batch of specimens that are not yet labelled or part of a project."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from morphosort.engine.core.arrays import KindName
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import MorphosortError, Problem, attach_problems, count_of
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.io.folders.passed_over import PassedOver
from morphosort.engine.io.inputs import read_inputs
from morphosort.engine.io.landmarks import point_names
from morphosort.engine.io.rasters.pictures import read_photo
from morphosort.engine.io.raw_specimen import ChannelProblem, RawSpecimen, ReadOptions
from morphosort.engine.project.lot import Skipped
from morphosort.engine.project.photos import put_photo, with_photo, with_photo_at
from morphosort.engine.project.specimens import with_colour, with_points, with_values
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Specimen, Template, new_id
from morphosort.engine.registry.kind import Kind
from morphosort.engine.registry.kinds import kind_named


def stated_template(names: tuple[str, ...], links: tuple[tuple[int, int], ...]) -> Template:
    """Return the template that a file states. Names that only count the points are dropped."""
    is_count = point_names.numbers_in(names) == list(range(1, len(names) + 1))
    return Template(points=() if is_count else names, links=links)


def in_order_of(
    wanted: Template, own: Template, specimens: Sequence[Specimen], store: Store
) -> tuple[list[Specimen], list[Problem]]:
    """Reorder the specimens' landmarks from the template `own` to `wanted`, if the two share their names."""
    if own.points == wanted.points or not point_names.share_most_names(own.points, wanted.points):
        return list(specimens), []
    rows, notices, fault = point_names.match_names(own.points, wanted.points)
    if fault:
        raise MorphosortError(f"The landmarks are not those that were taught: {fault}.")

    def rearranged(specimen: Specimen) -> Specimen:
        if specimen.shape[0] != len(own.points):
            return specimen
        points = store.get(specimen.data)
        return with_points(specimen, np.vstack([points, np.full_like(points[:1], np.nan)])[rows], store)

    names = tuple(specimen.name for specimen in specimens)
    return list(map(rearranged, specimens)), [replace(notice, specimens=names) for notice in notices]


_FAILURES = (Code.UNREADABLE, Code.OTHER_KIND)
P = TypeVar("P", bound=Problem)


@dataclass(frozen=True)
class BatchEntry:
    """A specimen, with the other names by which a sheet may know it."""

    specimen: Specimen
    aliases: tuple[str, ...]


@dataclass(frozen=True)
class Batch:
    kind: KindName | None
    """None if nothing could be read."""
    entries: tuple[BatchEntry, ...]
    problems: tuple[Problem, ...]
    roots: tuple[Path, ...] = ()
    template: Template = field(default_factory=Template)
    """The names of the landmarks and the wireframe, where the files give them."""
    passed_over: tuple[PassedOver, ...] = ()

    @property
    def offers_channels(self) -> bool:
        return any(isinstance(problem, ChannelProblem) for problem in self.problems)

    @property
    def skipped(self) -> tuple[Skipped, ...]:
        """Every file or specimen that is not among the entries."""
        roots = tuple(map(str, self.roots))
        failures = (each for each in self.problems if each.code in _FAILURES)
        return (
            *(Skipped(Problem(each.code, each.message, each.specimens), roots) for each in failures),
            *(Skipped(each.plain, roots, each.may_hold_specimens) for each in self.passed_over),
        )


def read_batch(
    paths: Sequence[Path],
    options: ReadOptions,
    store: Store,
    progress: Progress = SILENT,
    *,
    photos: bool = True,
) -> Batch:
    """Read files and folders into `store`. `photos=False` leaves the pictures behind landmarks unread."""
    # A link keeps its own name, which may be a specimen's or a class's.
    roots = tuple(path.parent.resolve() / path.name if path.is_symlink() else path.resolve() for path in paths)
    return replace(make_batch(read_inputs(roots, options, progress), store, progress, photos=photos), roots=roots)


def make_batch(
    readings: Iterable[RawSpecimen | Problem], store: Store, progress: Progress = SILENT, *, photos: bool = True
) -> Batch:
    """Store the readings, and return a batch of those that are of the main kind."""
    entries: dict[KindName, list[BatchEntry]] = defaultdict(list)
    notices: dict[KindName, list[Problem]] = defaultdict(list)
    templates: dict[KindName, Counter[Any]] = defaultdict(Counter)
    problems: list[Problem] = []
    passed_over: list[PassedOver] = []
    photo_kinds: set[KindName] = set()
    copy_photo = cache(lambda path: put_photo(read_photo(path), store))
    for reading in readings:
        if isinstance(reading, PassedOver):
            passed_over.append(reading)
            problems += [] if reading.quiet else [reading.plain]
            continue
        if isinstance(reading, Problem):
            problems.append(reading)
            continue
        with attach_problems(problems):
            specimen = as_specimen(reading, store)
        if reading.photo and (on_photos := kind_named(reading.kind).on_photos):
            photo_kinds.add(on_photos.read_as)
        if reading.photo and not photos:
            specimen = with_photo_at(specimen, reading.photo)
        elif reading.photo:
            progress(0.99, f"Copying {reading.photo.name}")
            try:
                specimen = with_photo(specimen, copy_photo(reading.photo))
            except MorphosortError as error:
                problems.append(Problem(Code.PHOTO, f"{reading.photo.name}: {error}", (reading.name,)))
        entries[reading.kind].append(BatchEntry(specimen, reading.aliases))
        notices[reading.kind] += [replace(notice, specimens=(reading.name,)) for notice in reading.notices]
        templates[reading.kind][len(reading.data), reading.point_names, reading.links] += 1
    skipped = merge_problems(passed_over)
    if not entries:
        return Batch(None, (), merge_problems(problems or (each.plain for each in passed_over)), passed_over=skipped)
    for name in photo_kinds:  # Pictures beside landmark files are their photos, not specimens.
        entries.pop(name, None)
    kind = _main_kind(entries)
    problems += notices[kind] + [_other_kind(other, found, kind) for other, found in entries.items() if other != kind]
    _, names, links = templates[kind].most_common(1)[0][0]
    template = stated_template(names, links)
    return Batch(kind, tuple(entries[kind]), merge_problems(problems), template=template, passed_over=skipped)


def _other_kind(kind: KindName, entries: Sequence[BatchEntry], main: KindName) -> Problem:
    message = (
        f"{count_of(len(entries), kind_named(kind).noun)} passed over, since the files were read as "
        f"{kind_named(main).noun}s. To read those instead, choose their kind (--kind {kind})."
    )
    return Problem(Code.OTHER_KIND, message, tuple(entry.specimen.name for entry in entries))


def _main_kind(entries: Mapping[KindName, Sequence[BatchEntry]]) -> KindName:
    counts = Counter({kind: len(found) for kind, found in entries.items()})
    # A table usually lists only some of the photos beside it; a stray table among x-rays lists hardly any.
    placed = (kind for kind, count in counts.items() if count > 1 and kind_named(kind).on_photos)
    return next(placed, counts.most_common(1)[0][0])


def as_specimen(raw: RawSpecimen, store: Store) -> Specimen:
    blank = Specimen(
        new_id(), raw.name, {}, str(raw.source), sequence=raw.sequence, columns=dict(raw.fields), time=raw.time
    )
    return kind_named(raw.kind).with_data(blank, raw, store)


def with_pixels(specimen: Specimen, raw: RawSpecimen, store: Store) -> Specimen:
    specimen = with_values(specimen, raw.data, store)
    specimen = specimen.with_main(spacing=raw.spacing, bits=raw.bits, stated_spacing=raw.stated_spacing, unit=raw.unit)
    return specimen if raw.colour is None else with_colour(specimen, raw.colour, store)


def read_for(
    kind: Kind,
    paths: Sequence[Path],
    options: ReadOptions,
    store: Store,
    progress: Progress,
    template: Template | None = None,
) -> Batch:
    """Read for a project of this kind and template. Pictures alone are photos to place its points on, if it has any."""
    batch = read_batch(paths, replace(options, kind=options.kind or kind.name), store, progress)
    if kind.on_photos and not batch.entries and not any(each.code in _FAILURES for each in batch.problems):
        return read_batch(paths, replace(options, kind=kind.on_photos.read_as), store, progress)
    with attach_problems(batch.problems):
        specimens = [entry.specimen for entry in batch.entries]
        specimens, notices = in_order_of(template or batch.template, batch.template, specimens, store)
    entries = (replace(entry, specimen=specimen) for entry, specimen in zip(batch.entries, specimens, strict=True))
    return replace(batch, entries=tuple(entries), problems=merge_problems([*batch.problems, *notices]))


def merge_problems(problems: Iterable[P]) -> tuple[P, ...]:
    """Return one problem for each code and message, naming all its specimens."""
    names: dict[P, list[str]] = defaultdict(list)
    for problem in problems:
        names[replace(problem, specimens=())] += problem.specimens
    return tuple(replace(problem, specimens=tuple(each)) for problem, each in names.items())
