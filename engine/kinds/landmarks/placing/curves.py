"""Curves on photos: snapping them to the specimen's outline, and storing them. Points are stored ones, with y up."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from scipy.spatial import KDTree

from morphosort.engine.core.arrays import Array
from morphosort.engine.features.vectors import evenly_spaced
from morphosort.engine.io.landmarks.tps_extras import key_of
from morphosort.engine.kinds.landmarks.geometry.curves import curves_of, resample_curve
from morphosort.engine.project.assets import CURVES
from morphosort.engine.project.specimens import extras_of, with_extras
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Specimen
from morphosort.engine.workflows.tracing import contour_of

_ON_IT, _NEAR_IT = 0.012, 0.05
"""How far a curve strays from the outline at most, as shares of its size: to count as on it, and to snap to it."""
_SAME_ENDS = 0.2
"""A curve replaces one whose ends and middle are within this share of its length from its own."""
_STOPS, _MOST_POINTS = 40, 100
"""How many points of a curve are compared with the outline, and how many are stored at most."""


def outline_on_photo(photo: Array) -> Array | None:
    """Return the (k, 2) points of the outline of the one specimen on a photo, or None."""
    from morphosort.engine.segment.finding.lone import lone_specimen

    found = lone_specimen(photo, 2)
    contour = contour_of(found.mask) if found else None
    return None if contour is None else contour * (1, -1) + (0, len(photo))


def _nearest(curve: Array, outline: Array) -> tuple[float, Array]:
    """Return how far most of a curve stays from the outline, as a share of its size, and its nearest points."""
    gaps, rows = KDTree(outline).query(resample_curve(curve, _STOPS))
    return float(np.quantile(gaps, 0.85) / np.ptp(outline, axis=0).max()), np.asarray(rows)


def lies_on(curve: Array, outline: Array | None) -> bool:
    return outline is not None and _nearest(curve, outline)[0] < _ON_IT


def snapped(curve: Array, outline: Array | None) -> Array | None:
    """Return the stretch of the outline that a curve runs along, in its direction; None if it is not near one."""
    if outline is None:
        return None
    gap, rows = _nearest(curve, outline)
    first, last = np.unwrap(rows, period=len(outline))[[0, -1]].round().astype(int)
    if gap > _NEAR_IT or abs(last - first) < 2:
        return None
    stretch: Array = outline[np.arange(first, last + np.sign(last - first), np.sign(last - first)) % len(outline)]
    return stretch


def with_curves(specimen: Specimen, curves: Sequence[Array], by: Literal["person", "placer"], store: Store) -> Specimen:
    """Return the specimen with these curves in place of its own. The other sections of its record stay."""
    others, within = [], False
    for section in extras_of(specimen, store):
        within = within if key_of(section) == "POINTS" else key_of(section) == "CURVES"
        others += [] if within else [section]
    sections = [f"CURVES={len(curves)}"] * bool(curves)
    for curve in curves:
        sections.append("\n".join([f"POINTS={len(curve)}", *(f"{x} {y}" for x, y in curve.tolist())]))
    bare = replace(specimen, assets={name: asset for name, asset in specimen.assets.items() if name != CURVES})
    return with_extras(bare, [*sections, *others], store).with_main(curves_by=by)


def thinned(curve: Array) -> Array:
    """Return a new curve with no more points and decimals than it needs."""
    return curve[evenly_spaced(len(curve), _MOST_POINTS)].round(2)


def with_drawn_curve(specimen: Specimen, curve: Array, store: Store) -> Specimen:
    """Add a curve that a person drew. One drawn over another replaces it, and keeps its number and direction."""
    curves, curve = curves_of(specimen, store), thinned(curve)
    reach = _SAME_ENDS * np.linalg.norm(np.diff(curve, axis=0), axis=1).sum()
    options = [
        (np.linalg.norm(resample_curve(old, 3) - resample_curve(new, 3), axis=1).max(), number, new)
        for number, old in enumerate(curves)
        for new in (curve, curve[::-1])
        if len(old)
    ]
    _, number, curve = min(
        (each for each in options if each[0] < reach), key=lambda each: each[0], default=(0, len(curves), curve)
    )
    return with_curves(specimen, [*curves[:number], curve, *curves[number + 1 :]], "person", store)
