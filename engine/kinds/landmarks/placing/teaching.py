"""Teaching the placer from the photos that a person digitised, and measuring how far it can be trusted."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.parallel import in_parallel
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.features.sample import Sample
from morphosort.engine.io.rasters.pictures import read_photo
from morphosort.engine.kinds.landmarks.checks.admission import FEWEST_POINTS
from morphosort.engine.kinds.landmarks.geometry.curves import (
    Scheme,
    curves_of,
    points_with_semilandmarks,
    usual_curve_count,
)
from morphosort.engine.kinds.landmarks.geometry.shapes import from_points
from morphosort.engine.kinds.landmarks.placing import detection
from morphosort.engine.kinds.landmarks.placing.accuracy import FEWEST_DIGITISED, disagreements
from morphosort.engine.kinds.landmarks.placing.curves import lies_on, outline_on_photo
from morphosort.engine.kinds.landmarks.placing.frames import FramedView, Photo, frame_for, length_of
from morphosort.engine.kinds.landmarks.placing.placer import Example, Placement, Placer, example_of, fit_placer
from morphosort.engine.learning.placer import TaughtPlacer
from morphosort.engine.networks.weights import DINOV2
from morphosort.engine.project.assets import CURVES
from morphosort.engine.project.photos import as_stored, get_photo, photo_id
from morphosort.engine.project.specimens import commonest_shape
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Specimen

_MOST_EXAMPLES, _MOST_HELPED, _MOST_LEFT_OUT = 40, 25, 10
"""The most photos that teach, that the placer helped with and that displace others, and that measure the error."""
_REFINEMENTS = 1.0, 0.75, 0.5, 0.25
"""The values of `Placer.refinement` that are tried."""
PER_CURVE = 10
"""A curve is learned and placed as so many further points."""


def digitised(project: Project, store: Store) -> list[Specimen]:
    """Return the specimens on photos whose every point a person placed or confirmed. A photo counts once."""
    on_photos = [
        each for each in project.included if photo_id(each, store) and each.data in store and not each.points.closed
    ]
    layout = commonest_shape(on_photos) if on_photos else (0, 0)
    whole = (
        each
        for each in on_photos
        if each.shape == layout and not (each.points.missing or each.points.unconfirmed or each.points.flat)
    )
    usable = layout[0] >= FEWEST_POINTS and layout[1] == 2
    return list({photo_id(each, store): each for each in whole}.values()) if usable else []


def _evenly_chosen(specimens: Sequence[Specimen], most: int) -> list[Specimen]:
    return [specimens[row] for row in np.linspace(0, len(specimens) - 1, min(most, len(specimens))).astype(int)]


def _training_set(specimens: Sequence[Specimen]) -> list[Specimen]:
    """Choose those digitised by hand, and then those that the placer has most to learn from."""
    helped = sorted((s for s in specimens if s.points.doubt), key=lambda s: (-s.points.corrections, -s.points.doubt))
    by_hand = _evenly_chosen(
        [s for s in specimens if not s.points.doubt], _MOST_EXAMPLES - min(len(helped), _MOST_HELPED)
    )
    return [*by_hand, *helped][:_MOST_EXAMPLES]


def photo_of(specimen: Specimen, store: Store) -> Array:
    """Return the specimen's photo, with the same pixels whether it was copied into the project or not."""
    name = photo_id(specimen, store)
    return get_photo(name, store) if name in store else as_stored(read_photo(Path(name)))


def _with_usual_curves(specimens: list[Specimen], store: Store) -> tuple[list[Specimen], int]:
    """Return those with the commonest number of curves, and that number, if they are enough; else all, and 0."""
    count = usual_curve_count(Sample(tuple(specimens), store))

    def has_them(specimen: Specimen) -> bool:
        curves = curves_of(specimen, store)
        return len(curves) == count and all(np.isfinite(each).all() and (each != each[:1]).any() for each in curves)

    having = list(filter(has_them, specimens)) if count else []
    return (having, count) if having and len(having) >= min(FEWEST_DIGITISED, len(specimens)) else (specimens, 0)


def _points(specimen: Specimen, curves: int, store: Store) -> Array:
    """Return the landmarks and then the points of the curves, as x + iy with y down, less the photo's height."""
    scheme = Scheme(specimen.shape[0], curves, PER_CURVE)
    return from_points(
        points_with_semilandmarks(specimen, scheme, store) if curves else store.get(specimen.data)
    ).conj()


def _follow_outline(specimens: Sequence[Specimen], store: Store) -> Array:
    """Return, for each curve, whether it lies on the outline in most of a few specimens."""
    votes = [
        [lies_on(curve, outline) for curve in curves_of(each, store)]
        for each in _evenly_chosen(specimens, FEWEST_DIGITISED)
        for outline in [outline_on_photo(photo_of(each, store))]
    ]
    follow: Array = np.mean(votes, axis=0) > 0.5
    return follow


def _on_photo(specimen: Specimen, curves: int, store: Store) -> tuple[Photo, Array]:
    try:
        photo = Photo(photo_of(specimen, store))
    except MorphosortError as error:
        raise MorphosortError(f"The photo of {specimen.name} cannot be used: {error}") from error
    return photo, _points(specimen, curves, store) + 1j * photo.height


def teach_placer(project: Project, store: Store, progress: Progress = SILENT) -> TaughtPlacer | None:
    """Teach a placer and measure its leave-one-out error. Return None if no photo is digitised."""
    specimens, curves = _with_usual_curves(digitised(project, store), store)
    if not (specimens := _training_set(specimens)):
        return None
    if reason := DINOV2.missing():
        raise MorphosortError(f"Landmarks cannot be placed automatically. {reason}")
    key = "placer", tuple((s.data, s.key_of(CURVES), photo_id(s, store), s.name, not s.points.doubt) for s in specimens)
    return store.cache.get(key, partial(_train, specimens, curves, store, progress))


def _with_usual_scores(placer: Placer, held_out: Sequence[Placement]) -> Placer:
    """Set the scores that doubt is judged against: the medians, with floors since they become divisors."""
    signs = [(each.found, each.likeness.mean(), each.residual) for each in held_out]
    score, likeness, residual = np.maximum(np.median(signs, axis=0), (0.1, 0.5, 0.005)).tolist()
    return replace(placer, usual_score=score, usual_likeness=likeness, usual_residual=residual)


def _train(specimens: Sequence[Specimen], curves: int, store: Store, progress: Progress) -> TaughtPlacer:
    """Fit a placer to the specimens, and set its typical scores and its error by leave-one-out validation."""
    shape, grid = frame_for(_points(specimens[0], curves, store))
    count, by_hand = specimens[0].shape[0], [each for each in specimens if not each.points.doubt]
    hand = tuple(each.data for each in by_hand)

    def identity(specimen: Specimen) -> tuple[object, ...]:
        return shape.tobytes(), specimen.data, specimen.key_of(CURVES), photo_id(specimen, store)

    def example(specimen: Specimen, progress: Progress) -> Example:
        return store.cache.get(
            ("example", *identity(specimen)), lambda: example_of(*_on_photo(specimen, curves, store), shape, grid)
        )

    def left_out(specimen: Specimen, progress: Progress) -> tuple[Array, Placement]:
        """Return a photo's digitised points, and how it is placed without its own help."""
        row = specimens.index(specimen)
        others = fit_placer([*examples[:row], *examples[row + 1 :]])

        def locate() -> tuple[FramedView, Array, float]:
            photo, points = _on_photo(specimen, curves, store)
            # The typical scores are not known yet. These guesses only tell the search when to stop.
            best = detection.score_at(others.atlas, photo, examples[row].pose)
            view, score = replace(others, usual_score=0.85 * best, usual_likeness=0.9).locate(photo, progress)
            return view, points, score

        # Seeking it is slow, and is repeated only when the examples have doubled.
        key = "left out", *identity(specimen), hand, len(examples).bit_length()
        view, points, score = store.cache.get(key, locate)
        return points, others.place(view, score)

    examples = in_parallel(example, specimens, progress.part(0, 0.3), "Learning from the digitised photos")
    placer, extras = fit_placer(examples), {"frame": np.stack([shape.real, shape.imag])}
    if curves:
        extras["curves"] = _follow_outline(specimens, store)
    if len(specimens) == 1:
        return TaughtPlacer(placer.arrays | extras, 1, None)
    # Points that were merely confirmed agree with the placer by their making, and would flatter it.
    tried = _evenly_chosen(by_hand if len(by_hand) >= FEWEST_DIGITISED else specimens, _MOST_LEFT_OUT)
    trials = in_parallel(left_out, tried, progress.part(0.3, 1), "Measuring the error")
    placer = _with_usual_scores(placer, [placement for _, placement in trials])
    given, placed = np.array([(points[:count], each.points[:count]) for points, each in trials]).swapaxes(0, 1)
    moves = np.array([each.refining[:count] for _, each in trials])
    lengths = np.array([[length_of(each)] for each in given])
    # The trials made the whole refining move. Keep the share of it that would have erred least.
    share = min(_REFINEMENTS, key=lambda each: np.mean(np.abs(placed - (1 - each) * moves - given) / lengths))
    placer, placed = replace(placer, refinement=share), placed - (1 - share) * moves
    errors, odd = np.abs(placed - given) / lengths, disagreements(given, placed)
    return TaughtPlacer(
        placer.arrays | extras | {"point_errors": np.median(errors, axis=0)},
        len(specimens),
        float(errors.mean()) if len(specimens) >= FEWEST_DIGITISED else None,
        tuple(tried[row].name for row in odd),
        tuple(odd.values()),
    )
