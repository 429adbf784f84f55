"""A simulated cine MRI of the left ventricle: bright blood in a grey wall."""

from collections.abc import Iterator

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.examples.simulation import SOURCE, as_bytes, smooth_noise, soft_step
from morphosort.engine.io.raw_specimen import RawSpecimen

SHAPE = (28, 64, 64)
SPACING = (4.0, 1.5, 1.5)
WALL_MM3, BEAT_MS = 115_000, 800
BEAT = ((0, 0.05, 0.35, 0.42, 0.62, 0.82, 1), (0, 0.04, 1, 0.97, 0.3, 0.22, 0))
"""Contraction against the fraction of a beat: ejection, quick filling, a pause, then the atrium's push."""


def ventricle(frames: int = 20, seed: int = 0) -> Iterator[RawSpecimen]:
    """Yield one beat, starting when the ventricle is full. Slices run from the valves to the apex."""
    rng = np.random.default_rng(seed)
    tissue = 1 + 0.06 * smooth_noise(rng, SHAPE, 2.5)
    for frame in range(frames):
        signal = tissue * _anatomy(float(np.interp(frame / frames, *BEAT)))
        # A magnitude image, whose noise is Rician.
        volume = as_bytes(np.hypot(rng.normal(signal, 5), rng.normal(0, 5, SHAPE)))
        name = f"ventricle-{frame + 1:02}"
        yield RawSpecimen(
            "volume", name, SOURCE, volume, SPACING, bits=8, sequence="ventricle", time=(BEAT_MS * frame / frames, "ms")
        )


def _anatomy(contraction: float) -> Array:
    """Return the noiseless signal, for a contraction from 0 to 1 that ejects about 60% of the blood."""
    z, y, x = ((index - (n - 1) / 2) * mm for index, n, mm in zip(np.indices(SHAPE), SHAPE, SPACING, strict=True))
    radius, length = 27 - 8.5 * contraction, 72 - 11 * contraction
    # The apex stays where it is and the valves move towards it.
    z = z - (40 - length)
    # The place within a slice, as a complex number. The ventricle leans a little, and twists as it contracts.
    across = (x + 0.06 * z + 1j * (1.08 * y - 0.04 * z)) * np.exp(0.25j * contraction * z / length)
    outer_length = length + 8
    # Muscle keeps its volume, so the wall thickens as the cavity shrinks.
    outer_radius = np.sqrt((radius**2 * length + 1.5 * WALL_MM3 / np.pi) / outer_length)

    def half_ellipsoid(width: float, depth: float) -> Array:
        return soft_step(width * (1 - np.hypot(np.abs(across) / width, np.maximum(z, 0) / depth)), 1)

    blood = half_ellipsoid(radius, length)
    for angle in (0.5, 2.4):
        papillary_muscle = np.hypot(np.abs(across - 0.65 * radius * np.exp(1j * angle)), 0.25 * (z - length / 2))
        blood *= soft_step(papillary_muscle - 5, 1)
    # Grey levels: 8 outside, 70 more in the wall, and 125 more again in the blood. It ends at the valves.
    signal: Array = 8 + soft_step(z + 12, 2) * (70 * half_ellipsoid(outer_radius, outer_length) + 125 * blood)
    return signal
