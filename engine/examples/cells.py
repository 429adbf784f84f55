"""Simulated confocal stacks of red blood cells."""

from collections.abc import Iterator

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.examples.simulation import SOURCE, as_bytes, shuffled_classes, smooth_noise, soft_step
from morphosort.engine.io.raw_specimen import RawSpecimen

SIDE = 40
VOXEL_MICRONS = 0.28
CLASSES = {"cup": -0.6, "disc": 0.0, "spiky": 0.6}
"""Red cells pass smoothly from cups (−1) through discs (0) to spiky balls (1), so the classes overlap."""
SPIKES = 24


def cells(per_class: int = 20, seed: int = 0) -> Iterator[RawSpecimen]:
    """Yield grey volumes of 40³ voxels, each holding one cell in a random pose."""
    rng = np.random.default_rng(seed)
    spacing = (VOXEL_MICRONS / 1000,) * 3
    for number, name in enumerate(shuffled_classes(rng, list(CLASSES), [per_class] * len(CLASSES)), 1):
        inside = _cell(rng, float(np.clip(rng.normal(CLASSES[name], 0.21), -1, 1)))
        # A dim background and a slightly uneven dye, then photon noise at three photons to a grey level.
        glow = 12 + rng.normal(170, 10) * inside * (1 + 0.05 * smooth_noise(rng, inside.shape, 2))
        volume = as_bytes(rng.poisson(3 * glow) / 3)
        yield RawSpecimen("volume", f"cell-{number:03}", SOURCE, volume, spacing, bits=8, fields={"class": name})


def _cell(rng: np.random.Generator, stage: float) -> Array:
    """Return the share of each voxel that lies inside a cell at this `stage`, from −1 (cup) to 1 (spiky)."""
    cup, spiky = max(-stage, 0), max(stage, 0)
    rotation = np.linalg.qr(rng.standard_normal((3, 3))).Q
    voxels = np.moveaxis(np.indices((SIDE,) * 3), 0, -1) - rng.normal((SIDE - 1) / 2, 0.6, 3)
    points = VOXEL_MICRONS * voxels @ rotation / rng.normal(1, 0.035, 3)

    distance = np.linalg.norm(points, axis=-1, keepdims=True)
    # A spike is a narrow bump of up to 45% of the radius. This is the cosine of the angle to the nearest.
    nearest_spike = (points / distance @ _spike_directions(rng).T).max(axis=-1, keepdims=True)
    points /= 1 + 0.45 * spiky * np.exp(70 * (nearest_spike - 1))

    # Evans and Fung's profile of a resting cell, in microns, which rounds up at either end of the series.
    radius = 3.9 - 0.6 * cup - 1.0 * spiky
    r2 = (points[..., 1] ** 2 + points[..., 2] ** 2) / radius**2
    within = np.minimum(r2, 1)
    resting = 0.5 + 3.9 * within - 2.2 * within**2
    half_thickness = (1 - spiky) * resting + 2.6 * spiky + 0.6 * cup
    # A cup is a disc whose middle plane is bent into a paraboloid.
    height = points[..., 0] - 2.6 * cup * (within - 0.55)
    return soft_step(1 - np.sqrt(r2 + (height / half_thickness) ** 2), 0.07)


def _spike_directions(rng: np.random.Generator) -> Array:
    """Return unit vectors spread almost evenly, on a jittered golden spiral."""
    z = np.linspace(-1, 1, 2 * SPIKES + 1)[1::2]
    around = np.sqrt(1 - z * z) * np.exp(1j * np.pi * (3 - np.sqrt(5)) * np.arange(SPIKES))
    directions = rng.normal(np.column_stack([z, around.real, around.imag]), 0.08)
    units: Array = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    return units
