"""Digitised curves, as evenly spaced semilandmarks after the landmarks."""

from dataclasses import dataclass, replace

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import MorphosortError, count_of
from morphosort.engine.core.settings import YES_NO, Setting, Settings
from morphosort.engine.io.landmarks.tps_extras import key_of
from morphosort.engine.io.tables.text import number
from morphosort.engine.project.assets import CURVES
from morphosort.engine.project.specimens import extras_of, with_points
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Links, Specimen

FEWEST_SEMILANDMARKS = 3
SEMILANDMARKS = Setting(
    "semilandmarks",
    "Semilandmarks",
    "So many evenly spaced points on each curve join the landmarks. With 0, curves are not used.",
    0,
    unit="a curve",
    maximum=200,
)
SLIDE = Setting(
    "slide",
    "Slide them",
    "Semilandmarks slide along their curve until the shape is least bent from the mean shape.",
    "no",
    choices=YES_NO,
)


@dataclass(frozen=True)
class Scheme:
    """What a specimen's points are: its landmarks, and then the semilandmarks of each curve in turn."""

    landmarks: int
    curves: int = 0
    per_curve: int = 0
    slide: bool = False

    @classmethod
    def of(cls, settings: Settings) -> "Scheme":
        per_curve = int(settings.get(SEMILANDMARKS.name, 0))
        curves = int(settings.get("curves", 0)) if per_curve else 0
        return cls(
            int(settings.get("landmarks", 0)), curves, per_curve, bool(curves) and settings.get("slide") == "yes"
        )

    @property
    def points(self) -> int:
        return self.landmarks + self.curves * self.per_curve

    @property
    def rows(self) -> Array:
        """(curves, per_curve) positions among the points."""
        return np.arange(self.landmarks, self.points).reshape(self.curves, self.per_curve)

    @property
    def links(self) -> Links:
        return tuple((point, point + 1) for point in self.rows[:, :-1].ravel().tolist())

    def names(self, landmarks: tuple[str, ...] = ()) -> tuple[str, ...]:
        """Landmarks that have no name get their number."""
        own = [name or str(point + 1) for point, name in enumerate((*landmarks, *[""] * self.landmarks))]
        along = (f"curve {curve + 1}.{point + 1}" for curve, point in np.ndindex(self.curves, self.per_curve))
        return (*own[: self.landmarks], *along)


def curves_of(specimen: Specimen, store: Store) -> list[Array]:
    """The points of each curve, as they were digitised. Those that are missing, or not numbers, are NaN."""
    curves, within, dimensions = [], False, specimen.shape[1]
    for section in extras_of(specimen, store):
        if key_of(section) != "POINTS":
            within = key_of(section) == "CURVES"
        elif within:
            values = [number(cell) for cell in section.partition("\n")[2].split()]
            points = np.reshape(values + [np.nan] * (-len(values) % dimensions), (-1, dimensions))
            curves.append(np.where((points == -1).all(axis=1, keepdims=True), np.nan, points))
    return curves


def evenly_along(curve: Array, count: int) -> Array:
    """Points at equal steps along a polyline, from its first point to its last."""
    along = np.append(0, np.linalg.norm(np.diff(curve, axis=0), axis=1).cumsum())
    wanted = np.linspace(0, along[-1], count)
    return np.column_stack([np.interp(wanted, along, coordinate) for coordinate in curve.T])


def with_semilandmarks(specimen: Specimen, scheme: Scheme, store: Store) -> Specimen:
    """The specimen with points in place of its curves."""

    def points() -> Array:
        curves = curves_of(specimen, store)
        if len(curves) != scheme.curves:
            raise MorphosortError(f"Has {count_of(len(curves), 'curve')} where semilandmarks need {scheme.curves}.")
        for position, curve in enumerate(curves, 1):
            if not np.isfinite(curve).all() or not (curve != curve[:1]).any():
                raise MorphosortError(f"Curve {position} has missing points, or no length. Digitise it again.")
        return np.vstack([store.get(specimen.data), *(evenly_along(curve, scheme.per_curve) for curve in curves)])

    key = "semilandmarks", specimen.data, specimen.key_of(CURVES), scheme.curves, scheme.per_curve
    others = {name: asset for name, asset in specimen.assets.items() if name != CURVES}
    return with_points(replace(specimen, assets=others), store.cache.get(key, points), store)
