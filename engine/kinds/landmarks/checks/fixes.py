"""Fixes for digitising faults: reflect, swap, estimate and drop landmarks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Finding, MorphosortError
from morphosort.engine.features.sample import Sample
from morphosort.engine.features.vectors import evenly_spaced
from morphosort.engine.io.landmarks import tps_extras
from morphosort.engine.kinds.landmarks.geometry.curves import without_semilandmarks
from morphosort.engine.kinds.landmarks.geometry.neighbours import fit_similarity, partial_preshapes, squared_distances
from morphosort.engine.kinds.landmarks.geometry.shapes import as_points, as_rows, from_points
from morphosort.engine.kinds.landmarks.methods import PRESHAPE
from morphosort.engine.project import edits
from morphosort.engine.project.assets import PHOTO
from morphosort.engine.project.photos import get_photo, put_photo, with_photo
from morphosort.engine.project.specimens import commonest_shape, extras_of, with_extras, with_points
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Specimen, Template
from morphosort.engine.registry.parts import Fix

_MOST_GUIDES = 200


def reflect(points: Array) -> Array:
    """Mirror (..., k, 2 or 3) points in x, about their centroid. Missing ones stay so."""
    reflected = np.array(points, float)
    x = reflected[..., 0]
    count = np.maximum(np.isfinite(x).sum(axis=-1, keepdims=True), 1)
    reflected[..., 0] = 2 * np.nansum(x, axis=-1, keepdims=True) / count - x
    return reflected


def estimate_missing(points: Array, reference: Array) -> Array:
    """Fill the NaN rows of (k, 2 or 3) points from the most similar of m `reference` preshapes.

    They are fitted to the points that are present. Their weighted mean is then corrected by ridge
    regression on how the present points depart from it.
    """
    (shape,), (present,) = partial_preshapes(points[None])
    if not shape.any() or not len(reference) or present.sum() < points.shape[1]:
        raise MorphosortError("estimating a point needs two others (three in 3D), and a whole specimen to go by")
    centre, known = points[present].mean(axis=0), np.tile(present, len(as_rows(shape)))
    distances = squared_distances(shape[None], present[None], reference)[0]
    # Two points fit every shape, so all guide alike.
    nearest = np.argsort(distances)[: _MOST_GUIDES if present.sum() > 2 else None]
    # Gaussian weights, whose width is the distance to about the ninth nearest shape.
    reach = distances[nearest[min(len(nearest) // 3, 8)]] + 1e-9
    weights = np.exp(-distances[nearest] / reach)
    weights /= weights.sum()
    guides = fit_similarity(reference[nearest], shape, present)
    mean = weights @ guides
    spread = (guides - mean) * np.sqrt(weights)[:, None]
    left, values, right = np.linalg.svd(spread[:, known], full_matrices=False)
    ridge = (values**2).sum() * (weights**2).sum() + 1e-12
    mixture = ((shape - mean)[known] @ right.conj().T * values / (values**2 + ridge)) @ left.conj().T
    estimate = centre + as_points(mean + mixture @ spread) * np.linalg.norm(points[present] - centre)
    return np.where(present[:, None], points, estimate)


_MOST_REFERENCES = 1500


def complete_shapes(project: Project, store: Store, count: int, dimensions: int = 2) -> Array:
    """Return the preshapes of some complete specimens, to estimate missing points from."""
    whole = [
        s
        for s in project.included
        if s.shape == (count, dimensions)
        and not (s.points.missing or s.main.flat or s.points.closed)
        and s.data in store
    ]
    if not whole:
        return from_points(np.zeros((0, count, dimensions)))
    return Sample(tuple(whole), store).subset(evenly_spaced(len(whole), _MOST_REFERENCES)).described(PRESHAPE, {})


def fixed_specimens(
    project: Project, store: Store, findings: Sequence[Finding], taught: Array | None = None
) -> list[Specimen]:
    """Return the specimens of `mirrored`, `swapped` and `missing-landmarks` findings, with the fault fixed."""
    done: dict[str, Specimen] = {}
    if taught is None:
        reference = complete_shapes(project, store, *commonest_shape(project.included))
    else:
        reference = without_semilandmarks(taught, Sample(project.included, store))
    for finding in findings:
        specimen = done.get(finding.ids[0], project.by_id[finding.ids[0]])
        points = store.get(specimen.data).copy()
        if finding.code == Code.MIRRORED:
            specimen, points = reflected_specimen(specimen, store)
        elif finding.code == Code.SWAPPED:
            points[list(finding.points)] = points[list(reversed(finding.points))]
        elif len(reference) and len(points) - specimen.points.missing >= points.shape[1]:
            points = estimate_missing(points, reference)
        else:
            continue
        done[specimen.id] = with_points(specimen, points, store)
    if not done:
        raise MorphosortError(
            "Estimating needs one complete specimen, and two placed landmarks on each of these (three in 3D)."
        )
    return list(done.values())


def reflected_specimen(specimen: Specimen, store: Store) -> tuple[Specimen, Array]:
    """Mirror a specimen's photo and curves, and return it with its mirrored points."""
    points = store.get(specimen.data)
    mirrored, across = reflect(points), 2 * float(np.nanmean(points[:, 0]))
    if key := specimen.key_of(PHOTO):
        photo = get_photo(key, store)
        across, specimen = photo.shape[1], with_photo(specimen, put_photo(photo[:, ::-1], store))
        mirrored[:, 0] = across - points[:, 0]
    try:
        specimen = with_extras(specimen, tps_extras.reflected(extras_of(specimen, store), across), store)
    except MorphosortError as error:
        raise MorphosortError(f"{specimen.name} cannot be reflected: {error}.") from error
    return specimen, mirrored


def without_landmarks(project: Project, store: Store, dropped: Sequence[int]) -> tuple[list[Specimen], Template]:
    """Return every specimen of the usual layout, and the template, with these landmarks removed."""
    layout = commonest_shape(project.included)
    kept = [point for point in range(layout[0]) if point not in dropped]
    if len(kept) < 3:
        raise MorphosortError("A shape needs at least three landmarks.")
    template = project.template
    links, distances = (
        tuple((kept.index(a), kept.index(b)) for a, b in pairs if a in kept and b in kept)
        for pairs in (template.links, template.distances)
    )
    names = tuple(name for point, name in enumerate(template.points) if point in kept)
    template = replace(template, points=names, links=links, distances=distances)
    specimens = [s for s in project.specimens if s.shape == layout and s.data in store]
    return [with_points(s, store.get(s.data)[kept], store) for s in specimens], template


def _fix_for(title: str, text: str, code: Code) -> Fix:
    return Fix(
        title,
        text,
        lambda finding: finding.code == code,
        lambda project, *rest: edits.substitute(project, fixed_specimens(project, *rest)),
    )


def _drop_landmarks(project: Project, store: Store, findings: Sequence[Finding], taught: Array | None) -> Project:
    specimens, template = without_landmarks(project, store, [point for each in findings for point in each.points])
    return replace(edits.substitute(project, specimens), template=template)


FIXES = (
    _fix_for("Reflect", "Turn these shapes over.", Code.MIRRORED),
    _fix_for("Swap", "Exchange the two landmarks.", Code.SWAPPED),
    _fix_for("Estimate", "Place the missing landmarks where similar shapes have them.", Code.MISSING_LANDMARKS),
    Fix(
        "Drop landmark",
        "Take the marked landmarks out of every specimen.",
        lambda finding: bool(finding.points) and finding.code != Code.SWAPPED,
        _drop_landmarks,
        changes_all=True,
    ),
)
