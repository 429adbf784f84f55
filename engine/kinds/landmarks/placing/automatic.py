"""Placing the points that no person has placed."""

from collections.abc import Sequence

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.parallel import in_parallel
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.kinds.landmarks.geometry.curves import curves_of
from morphosort.engine.kinds.landmarks.placing.accuracy import weakest_points
from morphosort.engine.kinds.landmarks.placing.curves import outline_on_photo, snapped, thinned, with_curves
from morphosort.engine.kinds.landmarks.placing.frames import FramedView, Photo
from morphosort.engine.kinds.landmarks.placing.placer import Placement, Placer
from morphosort.engine.kinds.landmarks.placing.teaching import PER_CURVE, photo_of
from morphosort.engine.learning.placer import TaughtPlacer
from morphosort.engine.project.photos import photo_id
from morphosort.engine.project.specimens import with_points
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Specimen


def open_points(specimen: Specimen, store: Store, *, unplaced: bool = True) -> list[int]:
    """Return the unconfirmed points, and those after the last that was placed. Earlier gaps were skipped."""
    if specimen.data not in store or not photo_id(specimen, store) or specimen.points.closed:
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
    """Place each specimen's `open_points`, and any curves. One with other landmarks or a damaged photo is kept."""
    try:
        placer, follow_outline = Placer.of(taught.arrays), taught.arrays.get("curves", np.zeros(0))
        count = len(placer.shape) - PER_CURVE * len(follow_outline)
        point_errors = taught.arrays.get("point_errors", np.ones(count)).reshape(count)
    except (ValueError, LookupError, TypeError) as error:
        raise MorphosortError(f"The model is damaged: {error}. Teach it again.") from error

    frame = taught.arrays.get("frame", placer.shape).tobytes()

    def placing_on(photo: Photo, specimen: Specimen, progress: Progress) -> Placement:
        """Place the points, reusing the cached view of a specimen that was located beyond doubt."""
        key = "view", photo_id(specimen, store), frame
        earlier: list[tuple[str, FramedView, float]] = store.cache.get(key, list)
        for identity, view, found in earlier:
            placing = placer.place(view, found * placer.usual_score)
            if identity == taught.identity or (specimen.points.unconfirmed and placer.doubt(placing) < 1):
                return placing
        view, found = placer.locate(photo, progress)
        store.cache.put(key, [(taught.identity, view, found / placer.usual_score)])
        return placer.place(view, found)

    def placed(specimen: Specimen, progress: Progress) -> Specimen:
        rows = open_points(specimen, store, unplaced=unplaced)
        if not rows or specimen.shape != (count, 2):
            return specimen
        try:
            photo = Photo(pixels := photo_of(specimen, store))
        except MorphosortError:
            return specimen
        placing = placing_on(photo, specimen, progress)
        points = store.get(specimen.data).astype(float)
        points[rows] = (found := _stored(placing.points, photo))[rows]
        inside = (points[rows] >= 0).all() and (points[rows] <= (photo.width, photo.height)).all()
        # A doubt of 1 or more asks for review, so either of these faults is enough.
        doubt = placer.doubt(placing) + (not inside) + (not taught.trusted)
        if len(follow_outline) and (specimen.points.curves_by == "placer" or not curves_of(specimen, store)):
            key = "outline on photo", photo_id(specimen, store)
            outline = store.cache.get(key, lambda: outline_on_photo(pixels)) if follow_outline.any() else None
            curves = list(found[count:].reshape(-1, PER_CURVE, 2))
            for number in np.flatnonzero(follow_outline):
                stretch = snapped(curves[number], outline)
                if stretch is None:
                    doubt = max(doubt, 1)
                else:
                    curves[number] = thinned(stretch)
            specimen = with_curves(specimen, curves, "placer", store)
        weakest = weakest_points(point_errors, placing.likeness[:count] / placer.usual_likeness)
        return with_points(specimen, points, store).with_main(
            unconfirmed=tuple(rows), doubt=round(doubt, 3), error=taught.error, weakest=weakest
        )

    return in_parallel(placed, specimens, progress, "Placing landmarks")


def _stored(points: Array, photo: Photo) -> Array:
    """Convert (k,) complex points with y down to the (k, 2) points with y up that a project stores."""
    return np.stack([points.real, photo.height - points.imag], axis=1).round(2)
