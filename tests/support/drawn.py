"""Simulated ellipses and ellipsoids, whose sizes are known exactly."""

import numpy as np
import tifffile
from PIL import Image
from scipy import ndimage
from scipy.spatial.transform import Rotation
from scipy.special import ellipe, elliprg

from morphosort.engine import api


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


def ellipse_errors(folder, seed, *, as_mask):
    """Of area, length, width and perimeter, for one that is 30 to 60 pixels wide."""
    rng = np.random.default_rng(seed)
    short = 15 if seed % 2 else rng.uniform(15, 30)
    long = short * rng.uniform(1, 3)
    side = int(2 * long) + 24
    shares = cover((side, side), side / 2 + rng.uniform(-1, 1, 2), np.array([long, short]), turn_of(2, seed))
    Image.fromarray(_stored(shares, as_mask, seed)).save(folder / "drawn.png")
    [row] = api.measure(api.read(folder / "drawn.png", spacing=(0.1, 0.1))).rows
    truth = np.pi * long * short / 100, long / 5, short / 5, perimeter(long, short) / 10
    return np.divide([row[name] for name in ("area", "length", "width", "perimeter")], truth) - 1


def ellipsoid_errors(folder, seed, spacing, *, as_mask):
    """Of volume, length, width, thickness and surface, for one that is 30 of the longest voxel sides thick."""
    rng = np.random.default_rng(seed)
    halves = 15 * max(spacing) * np.append(np.sort(rng.uniform(1, 1.6, 2))[::-1], 1)
    shape = (2 * halves[0] / spacing + 12).astype(int)
    centre = (shape / 2 + rng.uniform(-1, 1, 3)) * spacing
    shares = cover(shape, centre, halves, turn_of(3, seed), np.array(spacing))
    [row] = api.measure(api.read(write_scan(folder / "drawn.tif", _stored(shares, as_mask, seed), spacing))).rows
    truth = 4 / 3 * np.pi * halves.prod(), *(2 * halves), surface(*halves)
    return np.divide([row[name] for name in ("volume", "length", "width", "thickness", "surface")], truth) - 1


def _stored(shares, as_mask, seed):
    return (shares > 0.5).astype(np.uint8) * 255 if as_mask else exposed(shares, seed=seed)


def scattered(shape, half_axes, gap, seed=0):
    """Ellipses at random places and angles, at least `gap` apart; at 0, many touch. Gives a map of their numbers."""
    rng, numbers, centres = np.random.default_rng(seed), np.zeros(shape, int), []
    for own in np.array(half_axes, float):
        side = 2 * int(own.max() + gap) + 6
        for _ in range(300):
            corner, turn = rng.integers(8, np.subtract(shape, side + 8)), turn_of(2, rng.integers(1e9))
            part = numbers[corner[0] : corner[0] + side, corner[1] : corner[1] + side]
            depth = cover(part.shape, side / 2, own + gap - (gap == 0), turn) > 0.5
            if not part[depth].any():
                centres.append((corner + side / 2)[::-1])
                part[cover(part.shape, side / 2, own, turn) > 0.5] = len(centres)
                break
    return numbers, centres


def photographed(numbers, cloth, colours, weave=0):
    """The seeds take the colours in turn."""
    palette = np.array([cloth, *(colours[each % len(colours)] for each in range(numbers.max()))], np.float32)
    rows, columns = np.indices(numbers.shape)
    shade = 1 + weave * (numbers == 0) * np.sin(rows * 1.1) * np.sin(columns * 1.1)
    picture = ndimage.gaussian_filter(palette[numbers] * shade[..., None], (0.8, 0.8, 0))
    return np.clip(picture + np.random.default_rng(0).normal(0, 3, picture.shape), 0, 255).astype(np.uint8)
