"""Making specimens from arrays."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from morphosort.engine.core.arrays import Array, slabs
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Specimen

_ROUNDS = 4


def with_points(specimen: Specimen, points: Array, store: Store) -> Specimen:
    """The specimen with these (k, 2) landmarks."""
    present = points[~np.isnan(points).any(axis=1)]
    missing = len(points) - len(present)
    return replace(
        specimen,
        data=store.hold(points),
        shape=points.shape,
        missing=missing,
        flat=not missing and bool((present == present[:1]).all()),
    )


def with_extras(specimen: Specimen, sections: Iterable[str], store: Store) -> Specimen:
    """The specimen with these sections of a TPS record. None of them holds a blank line."""
    text = "\n\n".join(sections).encode()
    return replace(specimen, extras=store.hold(np.frombuffer(text, np.uint8))) if text else specimen


def extras_of(specimen: Specimen, store: Store) -> tuple[str, ...]:
    """Empty also if they were lost from the project's folder."""
    return tuple(store.get(specimen.extras).tobytes().decode().split("\n\n")) if specimen.extras in store else ()


def with_values(specimen: Specimen, values: Array, store: Store) -> Specimen:
    """The specimen with this image or volume."""
    low, high = np.array([(slab.min(), slab.max()) for slab in slabs(values)], dtype=float).T
    levels = float(low.min()), _middle_level(values), float(high.max())
    return replace(specimen, data=store.put(values), shape=values.shape, levels=levels, flat=levels[0] == levels[2])


def _middle_level(values: Array) -> float:
    """Halfway between the dark and the bright part. Unlike the mean, it hardly depends on how much is background."""
    some = values[
        tuple(slice(None, None, 1 + side // (96 if values.ndim == 2 else 24)) for side in values.shape)
    ].astype(float)
    middle = some.mean()
    for _ in range(_ROUNDS):
        bright = some > middle
        if bright.any() and not bright.all():
            middle = (some[bright].mean() + some[~bright].mean()) / 2
    return float(middle)
