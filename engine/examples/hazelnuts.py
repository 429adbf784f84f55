"""Simulated radiographs of hazelnuts in the shell, from the Beer–Lambert law.

A small crop sees mostly the kernel's cleft and grain, which differ from nut to nut, and a large one
dilutes the defect with sound tissue. So the crop that sorts best is about as large as the defect.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.examples.simulation import SOURCE, as_bytes, shuffled_classes, smooth_noise, soft_step
from morphosort.engine.io.raw_specimen import RawSpecimen

CLASSES = ("good", "damaged", "infected")
SHAPE = (200, 150)
PIXEL_MM = 0.125
DEFECT_WIDTH = 48
DEFECT_ASPECT = 1.5
SHELL_PER_MM, KERNEL_PER_MM = 0.075, 0.05
"""Linear attenuation coefficients, of the order of wood and of oily tissue near 20 keV."""
PHOTONS = 3000
"""Photons that reach a pixel through air."""


def hazelnuts(
    counts: Sequence[int] = (750, 25, 25), defect_width: int = DEFECT_WIDTH, seed: int = 0
) -> Iterator[RawSpecimen]:
    """Yield good, damaged and infected nuts. Defects lie in the middle, over `defect_width` pixels across."""
    rng = np.random.default_rng(seed)
    for number, name in enumerate(shuffled_classes(rng, CLASSES, counts), 1):
        picture = _expose(rng, _attenuation(rng, name, defect_width))
        yield _specimen(f"nut-{number:03}", picture, {"class": name})


def hazelnut_tray(
    count: int = 24, seed: int = 0, defective: float = 1 / 6, defect_width: int = DEFECT_WIDTH
) -> RawSpecimen:
    """Return one picture of `count` nuts in rows, of which about the share `defective` have a defect."""
    rng = np.random.default_rng(seed)
    columns = math.ceil(math.sqrt(1.5 * count))
    pitch, margin = np.add(SHAPE, 12), 30
    tray = np.zeros(tuple(pitch * (math.ceil(count / columns), columns) + 2 * margin), np.float32)
    each = round(count * defective / 2)
    for index, name in enumerate(shuffled_classes(rng, CLASSES, (count - 2 * each, each, each))):
        top, left = margin + pitch * divmod(index, columns) + rng.integers(-4, 17, 2)
        tray[top : top + SHAPE[0], left : left + SHAPE[1]] += _attenuation(rng, name, defect_width)
    return _specimen("tray", _expose(rng, tray), {})


def hazelnut_trays() -> Iterator[RawSpecimen]:
    """Yield four unlabelled trays, whose defects are large and common enough for a beginner to label."""
    for number in range(1, 5):
        yield replace(hazelnut_tray(24, number, defective=0.5, defect_width=76), name=f"tray {number}")


def _specimen(name: str, picture: Array, fields: dict[str, str]) -> RawSpecimen:
    return RawSpecimen("image", name, SOURCE, picture, spacing=(PIXEL_MM, PIXEL_MM), bits=8, fields=fields)


def _expose(rng: np.random.Generator, attenuation: Array) -> Array:
    """Return the picture as on film, where dense is bright. At these counts photon noise is Gaussian."""
    expected = PHOTONS * rng.normal(1, 0.002) * np.exp(-attenuation)
    counted = expected + np.sqrt(expected) * rng.standard_normal(expected.shape, dtype=np.float32)
    return as_bytes(20 + 300 * (1 - counted / PHOTONS))


def _attenuation(rng: np.random.Generator, name: str, defect_width: int) -> Array:
    """Return the integral of the attenuation coefficient along each pixel's ray.

    Shell and kernel are nested ellipsoids. `x` and `y` are in millimetres, and `u` and `v` in half widths and half
    lengths. The numbers only set the look of a simulated nut and how much nuts vary.
    """
    down, across = (np.arange(n, dtype=np.float32) - n // 2 - rng.normal(0, 1.2) for n in SHAPE)
    tilt = rng.normal(0, 0.06)
    x = PIXEL_MM * (math.cos(tilt) * across + math.sin(tilt) * down[:, None])
    y = PIXEL_MM * (math.cos(tilt) * down[:, None] - math.sin(tilt) * across)
    half_width, half_length, half_depth = rng.normal(8.4, 0.12), rng.normal(10.4, 0.2), rng.normal(7.6, 0.03)

    # An egg, broad at the scar below and drawn out to a point above.
    u = x / (half_width * (1 + 0.012 * y))
    v = y / half_length
    v /= 1 + 0.09 * (v < 0) * np.exp(-4 * np.abs(u))
    radius2 = (u * u + v * v) * (1 + 0.008 * smooth_noise(rng, SHAPE, 14))
    # The shell is hollow from 0.89 of its radius, and thicker at the scar.
    inner = rng.normal(0.89, 0.002) - 0.04 * soft_step(v - 0.72, 0.1)
    shell = half_depth * (_chord(radius2, 1) - _chord(radius2, inner))

    # The kernel has shrunk from the shell as it dried, which leaves an uneven air gap.
    u, v = u - rng.normal(0, 0.012), v - rng.normal(0, 0.012)
    radius2 = (u * u + v * v) * (1 + 0.03 * smooth_noise(rng, SHAPE, 9))
    kernel = half_depth * _chord(radius2, 0.8)
    # Every kernel loses some millimetres of depth to its grain, a curved cleft and a central hollow.
    grain = 0.4 * smooth_noise(rng, SHAPE, 3.5)
    bend = x - rng.normal(0, 0.25) - rng.normal(0, 0.02) * y * y
    cleft = rng.uniform(0.8, 3.5) * np.exp(-((bend / 0.3) ** 2) - (y / 4.5) ** 4)
    hollow = rng.normal(1.5, 0.25) * np.exp(-((x / 3) ** 2) - (y / 4.2) ** 2)
    lost = cleft + hollow + grain
    if name != "good":
        half = PIXEL_MM * defect_width / 2
        # The defect fills a rectangle with round corners (a superellipse).
        region = soft_step(1.06 - ((x / half) ** 6 + (y / (DEFECT_ASPECT * half)) ** 6) ** (1 / 6), 0.1)
        lost += region * _defect(rng, name)
    kernel -= lost * np.minimum(kernel / 6, 1)
    total: Array = SHELL_PER_MM * shell + KERNEL_PER_MM * kernel
    return total


def _chord(radius2: Array, radius: Array | float) -> Array:
    """Return the length of a ray inside a sphere, from its squared distance to the centre."""
    length: Array = 2 * np.sqrt(np.maximum(radius * radius - radius2, 0))
    return length


def _defect(rng: np.random.Generator, name: str) -> Array:
    """Return the millimetres of kernel lost along each ray, to winding galleries or to blotches of mould."""
    severity = rng.uniform(0.5, 1.5)
    if name == "damaged":
        galleries: Array = np.exp(-((smooth_noise(rng, SHAPE, 6) / 0.25) ** 2))
        return severity * 3.2 * galleries
    return severity * 2.0 * soft_step(smooth_noise(rng, SHAPE, 3) - 0.5, 0.6)
