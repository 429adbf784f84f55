"""Simulated ellipses and ellipsoids, whose sizes are known exactly."""

import numpy as np
import tifffile
from scipy.spatial.transform import Rotation
from scipy.special import ellipe, elliprg


def turn_of(axes, seed):
    if axes == 3:
        return Rotation.random(rng=seed).as_matrix()
    angle = np.random.default_rng(seed).uniform(0, np.pi)
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def cover(shape, centre, half_axes, turn, spacing=1):
    """The share of each pixel that lies inside, to first order. All but `shape` is in units of the spacing."""
    points = (np.moveaxis(np.indices(shape, np.float32), 0, -1) + 0.5) * spacing - centre
    own = points @ turn / half_axes
    radius = np.maximum(np.linalg.norm(own, axis=-1), 1e-9)
    slope = np.linalg.norm((own / half_axes) @ turn.T * spacing, axis=-1) / radius
    return np.clip(0.5 + (1 - radius) / np.maximum(slope, 1e-9), 0, 1)


def strewn(shape, centres, half_axes, seed=0):
    """Many, each at its own angle. `half_axes` has a row for each, or one for all."""
    whole = np.zeros(shape, np.float32)
    for number, (centre, own) in enumerate(zip(centres, np.broadcast_to(half_axes, np.shape(centres)), strict=True)):
        corner = np.maximum(np.subtract(centre, own.max() + 2).astype(int), 0)
        part = whole[tuple(slice(start, start + int(2 * own.max()) + 6) for start in corner)]
        np.maximum(part, cover(part.shape, centre - corner, own, turn_of(len(shape), seed + number)), out=part)
    return whole


def exposed(shares, noise=3, seed=0):
    values = 30 + 170 * shares + noise * np.random.default_rng(seed).standard_normal(shares.shape, np.float32)
    return np.clip(values, 0, 255).round().astype(np.uint8)


def lattice(counts, pitch):
    return (np.indices(counts).reshape(len(counts), -1).T + 0.8) * pitch


def write_scan(path, values, spacing=None):
    stated = {"axes": "ZYX"} | ({"unit": "mm", "spacing": spacing[0]} if spacing else {})
    resolution = spacing and (1 / spacing[2], 1 / spacing[1])
    tifffile.imwrite(path, values, imagej=True, resolution=resolution, metadata=stated)
    return path


def perimeter(long, short):
    return 4 * long * ellipe(1 - (short / long) ** 2)


def surface(a, b, c):
    return 4 * np.pi * a * b * c * elliprg(a**-2, b**-2, c**-2)
