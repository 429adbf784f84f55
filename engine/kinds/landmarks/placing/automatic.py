"""Placing the points that no person has placed."""

from collections.abc import Sequence

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.parallel import in_parallel
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.kinds.landmarks.placing.frames import Photo, View
from morphosort.engine.kinds.landmarks.placing.placer import Placer, Placing
from morphosort.engine.kinds.landmarks.placing.teaching import photo_of
from morphosort.engine.learning.placer import TaughtPlacer
from morphosort.engine.project.photos import photo_id
from morphosort.engine.project.specimens import with_points
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Specimen


def open_points(specimen: Specimen, store: Store, *, unplaced: bool = True) -> list[int]:
    """The unconfirmed points, and those after the last that was placed. Earlier gaps were skipped on purpose."""
    if specimen.data not in store or not photo_id(specimen, store):
        return []
    first = count = specimen.shape[0]
    if unplaced and specimen.points.missing:
        first = int(np.flatnonzero(~np.isnan(store.get(specimen.data)[:, 0])).max(initial=-1)) + 1
    return sorted({*specimen.points.unconfirmed, *range(first, count)})


def place_points(
    taught: TaughtPlacer,
    specimens: Sequence[Specimen],
    store: Store,
    progress: Progress = SILENT,
    *,
    unplaced: bool = True,
) -> list[Specimen]:
    """Each with its `open_points` placed. One with other landmarks, or with a damaged photo, stays as it is."""
    try:
        placer = Placer.of(taught.arrays)
    except (ValueError, LookupError, TypeError) as error:
        raise MorphosortError(f"The model is damaged: {error}. Teach it again.") from error

    def placed(specimen: Specimen, progress: Progress) -> Specimen:
        rows = open_points(specimen, store, unplaced=unplaced)
        if not rows or specimen.shape != (len(placer.shape), 2):
            return specimen
        try:
            photo = Photo(photo_of(specimen, store))
        except MorphosortError:
            return specimen
        placing = _placing(placer, photo, specimen, store, progress)
        points = store.get(specimen.data).astype(float)
        points[rows] = _stored(placing.points, photo)[rows]
        inside = (points[rows] >= 0).all() and (points[rows] <= (photo.width, photo.height)).all()
        doubt = placer.doubt(placing) + (not inside) + (not taught.trusted)
        return with_points(specimen, points, store).with_main(unconfirmed=tuple(rows), doubt=round(doubt, 3))

    return in_parallel(placed, specimens, progress, "Placing landmarks")


def _stored(points: Array, photo: Photo) -> Array:
    return np.stack([points.real, photo.height - points.imag], axis=1).round(2)


def _placing(placer: Placer, photo: Photo, specimen: Specimen, store: Store, progress: Progress) -> Placing:
    """A specimen that was found beyond doubt need not be sought again after each correction."""
    key = "view", photo_id(specimen, store), placer.grid
    earlier: list[tuple[View, float]] = store.cache.get(key, list)
    if specimen.points.unconfirmed and earlier:
        view, found = earlier[0]
        if placer.doubt(placing := placer.place(view, found * placer.usual_score)) < 1:
            return placing
    view, found = placer.look(photo, progress)
    store.cache.put(key, [(view, found / placer.usual_score)])
    return placer.place(view, found)
