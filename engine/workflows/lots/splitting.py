"""Which pictures of a lot are trays."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import numpy as np

from morphosort.engine.core.codes import Code
from morphosort.engine.core.parallel import in_parallel
from morphosort.engine.core.problems import Finding
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.features.sample import Sample
from morphosort.engine.features.vectors import evenly_spaced
from morphosort.engine.learning.model import Model
from morphosort.engine.project.assets import PIXELS
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Specimen
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.workflows import tracing
from morphosort.engine.workflows.inputs.scale import with_scale_as_taught
from morphosort.engine.workflows.models import feature_space
from morphosort.engine.workflows.tray_clicks import scaled_by_disc
from morphosort.engine.workflows.trays import Split, split_trays

_LARGER = 1.5
"""A picture is looked at as a tray from this many times the area of the largest taught specimen."""
_FAR_BEYOND = 1.5
"""Times the squared distance at which a specimen is unlike the taught ones."""
_PLAINLY_MANY, _PIECES_TRIED, _MOST_TRIED = 5, 9, 20
_BATCH = 4
"""Few, since Cancel waits for the batch in hand."""
_LEAST_PIXELS = 32**2
"""A smaller picture has no room to show many objects."""


def split_if_trays(
    model: Model, pictures: Sequence[Specimen], store: Store, progress: Progress = SILENT
) -> list[Split]:
    """Split the pictures whose objects are more like the taught specimens than the whole picture is.

    For a model that was taught on trays, a large picture is a tray even if it holds one specimen or none.
    """
    kind, largest = kind_named(model.kind), _largest(model)
    if tracing.takes_outlines(model):
        return _split_by_outlines(model, [each for each in pictures if PIXELS in each.assets], store, progress)
    if kind.finder is None:
        return []
    tried = [each for each in pictures if model.on_trays or _is_larger(model, each)]

    def is_tray(split: Split) -> bool:
        picture, pieces = split.tray.picture, split.specimens
        if model.on_trays and model.examples.disc:  # Only the split has its scale.
            return True
        if model.on_trays and (len(pieces) >= _PLAINLY_MANY or math.prod(picture.shape) >= 4 * largest):
            return True
        return len(pieces) > 1 and _strangeness(model, pieces, store) < _strangeness(model, [picture], store)

    with _describing_meanwhile(model, store) as describe:
        splits = split_trays(kind, tried, store, progress, model.examples, describe)
    return list(filter(is_tray, splits))


@contextmanager
def _describing_meanwhile(model: Model, store: Store) -> Iterator[Callable[[Split], None]]:
    """Give a function that queues a tray's specimens to be described, so that no core idles while others are split.

    It only fills the cache. Sorting describes what is left when the block ends, and reports any failure.
    """
    wanted, worker = feature_space(model).descriptions, ThreadPoolExecutor(1)

    def queue(split: Split) -> None:
        for batch in Sample(split.specimens if model.on_trays else (), store).batches(_BATCH):
            worker.submit(batch.prepare, wanted)

    try:
        yield queue
    finally:
        worker.shutdown(cancel_futures=True)


def _split_by_outlines(model: Model, pictures: Sequence[Specimen], store: Store, progress: Progress) -> list[Split]:
    """Split the pictures that have no one outline like the taught ones, and several objects that do."""

    def outline(picture: Specimen, progress: Progress = SILENT) -> Specimen:
        return tracing.outline_in(picture, store, store, {})

    def are_familiar(outlines: Sequence[Specimen]) -> bool:
        whole = [each for each in outlines if not each.points.missing]
        return bool(whole and _strangeness(model, whole, store) < _FAR_BEYOND * model.references.similarity["limit"])

    def may_be_tray(picture: Specimen, own: Specimen) -> bool:
        """A small outline may be that of a coin, among specimens that stand out less."""
        return not are_familiar([own]) or np.ptp(store.get(own.data), axis=0).max() < 0.2 * min(picture.shape)

    def is_tray(split: Split) -> bool:
        pieces, has_outline = split.specimens, not outline(split.tray.picture).points.missing
        if len(pieces) >= _PLAINLY_MANY and (model.on_trays or not has_outline):
            return True
        return len(pieces) > has_outline and are_familiar(list(map(outline, pieces)))

    if not model.on_trays:
        outlines = in_parallel(outline, pictures, progress.part(0, 0.3), "Tracing the outlines")
        pictures = [each for each, own in zip(pictures, outlines, strict=True) if may_be_tray(each, own)]
    splits = split_trays(kind_named(tracing.PICTURE_KIND), pictures, store, progress.part(0.3, 1), model.examples)
    return list(filter(is_tray, splits))


def _largest(model: Model) -> int:
    return model.largest or math.prod(model.acquisition.shape)


def _is_larger(model: Model, picture: Specimen) -> bool:
    return math.prod(picture.shape) >= _LARGER * _largest(model)


def scaled_as_taught(model: Model, pictures: Sequence[Specimen], store: Store) -> list[Specimen]:
    """Return the specimens with the model's unit, and with the scale of its disc unless they are trays that find it."""
    scaled = [with_scale_as_taught(each, model.acquisition) for each in pictures]
    return scaled if model.on_trays else scaled_by_disc(scaled, model.examples, store)


def _strangeness(model: Model, specimens: Sequence[Specimen], store: Store) -> float:
    """Return the specimens' median squared distance from the taught ones; infinite where none can be described."""
    kind, references = kind_named(model.kind), model.references
    similarity = kind.learning.similarity_named(references.measure)
    some = tuple(specimens[row] for row in evenly_spaced(len(specimens), _PIECES_TRIED))
    sample = kind.learning.admit(Sample(some, store), references.settings, SILENT)[0]
    if (
        not len(sample)
        or similarity.obstacle()
        or sample.prepare([(similarity.describer.for_scoring, references.settings)])
    ):
        return math.inf
    squared = similarity.to_references(
        references.similarity, sample.described(similarity.describer.for_scoring, references.settings)
    )
    return float(np.median(squared.min(axis=1)))


def unsplit(model: Model, strange: Sequence[Specimen], store: Store) -> list[Finding]:
    """Find the `strange` specimens that are whole pictures of many objects, and so may be trays."""
    kind = kind_named(model.kind)
    whole = [each for each in strange if not each.tray and kind.finder and math.prod(each.shape) >= _LEAST_PIXELS]
    # With more than these, the lot is so strange that a person will see the rest.
    whole = sorted(whole, key=lambda each: -math.prod(each.shape))[:_MOST_TRIED]

    def holds_many(picture: Specimen) -> bool:
        # A search takes seconds, and a few genuine specimens in every lot lie just beyond the limit.
        of_whole = _strangeness(model, [picture], store)
        if of_whole < _FAR_BEYOND * model.references.similarity["limit"] and not _is_larger(model, picture):
            return False
        pieces = split_trays(kind, [picture], store)[0].specimens
        if len(pieces) < _PLAINLY_MANY:
            return False
        # One mottled specimen can be found in pieces too, but those are stranger than the whole.
        of_pieces = _strangeness(model, pieces, store)
        if of_pieces < math.inf:
            return of_pieces < of_whole
        # They are too small for the model's crop, so only their outlines can tell.
        return _is_larger(model, picture) or sum(not (s.doubtful or s.cut_off) for s in pieces) >= _PLAINLY_MANY

    key = "holds many", model.identity
    ids = tuple(each.id for each in whole if store.cache.get((*key, each.data), partial(holds_many, each)))
    message = f"It counts as one specimen, and seems to be a {kind.tray_noun} of many."
    return [Finding(Code.UNSPLIT, message, ids)] if ids else []
