"""Making specimens from arrays."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from morphosort.engine.core.arrays import Array, slabs
from morphosort.engine.project.assets import COLOUR, CURVES, PIXELS, POINTS, Attachment, Points, Raster
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Specimen

_ROUNDS = 4
"""Of Ridler and Calvard's iteration, which moves a threshold to halfway between the means of its two sides."""


def with_points(specimen: Specimen, points: Array, store: Store) -> Specimen:
    """Return the specimen with these landmarks (points × 2 or 3, NaN where missing)."""
    present = points[~np.isnan(points).any(axis=1)]
    missing = len(points) - len(present)
    flat = not missing and bool((present == present[:1]).all())
    before = specimen.points if POINTS in specimen.assets else Points("")
    if before.unconfirmed and before.shape != points.shape:  # The marks follow their points to other rows.
        marked = store.get(before.key)[list(before.unconfirmed)]
        rows = np.flatnonzero((points[:, None] == marked).all(axis=2).any(axis=1))
        before = replace(before, unconfirmed=tuple(rows.tolist()))
    return specimen.with_asset(
        POINTS, replace(before, key=store.hold(points), shape=points.shape, missing=missing, flat=flat)
    )


def with_extras(specimen: Specimen, sections: Iterable[str], store: Store) -> Specimen:
    """Return the specimen with these sections of a TPS record, none of which may hold a blank line."""
    text = "\n\n".join(sections).encode()
    return specimen.with_asset(CURVES, Attachment(store.hold(np.frombuffer(text, np.uint8)))) if text else specimen


def extras_of(specimen: Specimen, store: Store) -> tuple[str, ...]:
    """Return the specimen's TPS sections; none if they were lost from the project's folder."""
    key = specimen.key_of(CURVES)
    return tuple(store.get(key).tobytes().decode().split("\n\n")) if key in store else ()


def with_values(specimen: Specimen, values: Array, store: Store) -> Specimen:
    """Return the specimen with this image or volume."""
    low, high = np.array([(slab.min(), slab.max()) for slab in slabs(values)], dtype=float).T
    levels = float(low.min()), _middle_level(values), float(high.max())
    before = specimen.pixels if PIXELS in specimen.assets else Raster("")
    return specimen.with_asset(
        PIXELS,
        replace(
            before, key=store.put(values), shape=values.shape, levels=levels, flat=levels[0] == levels[2], centre=None
        ),
    )


def with_colour(specimen: Specimen, colour: Array, store: Store) -> Specimen:
    """Return the specimen with this colour picture (rows × columns × 3 bytes) beside its grey pixels."""
    return specimen.with_asset(COLOUR, Raster(store.put(colour), colour.shape, bits=8, levels=(0, 128, 255)))


def _middle_level(values: Array) -> float:
    """Return the isodata threshold. Unlike the mean, it hardly depends on how much is background."""
    steps = (1 + side // (96 if values.ndim == 2 else 24) for side in values.shape)
    some = values[tuple(slice(None, None, step) for step in steps)].astype(float)
    middle = some.mean()
    for _ in range(_ROUNDS):
        bright = some > middle
        if bright.any() and not bright.all():
            middle = (some[bright].mean() + some[~bright].mean()) / 2
    return float(middle)


def column_titles(specimens: Iterable[Specimen], taken: Iterable[str] = ()) -> dict[str, str]:
    """Map a heading that is not `taken` to the title of each of the specimens' other columns."""
    used = {heading.casefold() for heading in taken}
    rows = dict.fromkeys(tuple(each.exported_columns) for each in specimens)
    titles = dict.fromkeys(title for row in rows for title in row)
    return {f"{title} (sheet)" if title.casefold() in used else title: title for title in titles}


def commonest_shape(specimens: Iterable[Specimen]) -> tuple[int, ...]:
    return Counter(specimen.shape for specimen in specimens).most_common(1)[0][0]
