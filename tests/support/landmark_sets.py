"""Simulated 3D landmarks and curves, written as files."""

import csv

import numpy as np
from PIL import Image, ImageDraw
from scipy.spatial.transform import Rotation

KITE = np.array([[0, 0], [4, 0], [4, 3], [1, 5], [-1, 2]], float)


def write_kites(path, sizes, scale, classes=None, seed=0):
    rng, lines = np.random.default_rng(seed), []
    for number, size in enumerate(sizes):
        points = (KITE + rng.normal(0, 0.05 * bool(classes), KITE.shape)) * size + 50
        lines += ["LM=5", *(f"{x} {y}" for x, y in points), f"ID={classes[number] if classes else 'k'}_{number}"]
        lines += [f"SCALE={own}"] if (own := scale[number] if isinstance(scale, list) else scale) else []
    path.write_text("\n".join(lines))
    return path


def skulls(count=40, seed=0):
    """Twelve points in any pose. Class “long” has a longer snout, and larger ones a higher vault."""
    base, rng = np.random.default_rng(7).normal(size=(12, 3)) * (5, 3, 2), np.random.default_rng(seed)
    points, sizes = base + rng.normal(0, 0.08, (count, 12, 3)), rng.uniform(0.8, 1.25, count)
    points[1::2, 0, 0] += 0.8
    points[:, 1, 2] += 2 * np.log(sizes)
    turned = points @ Rotation.random(count, rng).as_matrix() * sizes[:, None, None]
    return turned + rng.normal(0, 20, (count, 1, 3)), ["short", "long"] * (count // 2)


def write_skulls(folder, count=40, seed=0, change=lambda number, points: points):
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "skulls.csv").open("w", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["name", "class", "cage", *(f"{axis}{n + 1}" for n in range(12) for axis in "xyz")])
        for number, (points, label) in enumerate(zip(*skulls(count, seed), strict=True)):
            writer.writerow([f"skull {number}", label, "ABC"[number // 2 % 3], *change(number, points).ravel()])
    return folder / "skulls.csv"


def write_arches(folder, count=30, seed=0, change=lambda number, curve: curve):
    """The classes share their four landmarks, and differ only in a curve, digitised with uneven steps."""
    rng, lines = np.random.default_rng(seed), []
    for number in range(count):
        label, height = (("low", 0.25), ("high", 0.45))[number % 2]
        along = np.sort(np.append(rng.random(rng.integers(25, 40)), [0, 1]))
        curve = along + 1j * (height + rng.normal(0, 0.015)) * np.sin(np.pi * along)
        corners = np.array([0, 1, 0.9 - 0.5j, 0.2 - 0.7j]) + rng.normal(0, 0.01, (4, 2)) @ [1, 1j]
        pose = rng.uniform(80, 120) * np.exp(1j * rng.uniform(0, 6.3))
        corners, curve = ([f"{z.real:.4f} {z.imag:.4f}" for z in 300 + each * pose] for each in (corners, curve))
        curve = change(number, curve)
        curves = ["CURVES=1", f"POINTS={len(curve)}", *curve] if curve else []
        lines.append((label, ["LM=4", *corners, *curves, f"ID={label} {seed}-{number}"]))
    for label in ("low", "high"):
        (folder / label).mkdir(parents=True, exist_ok=True)
        text = "".join(f"{line}\n" for own, record in lines if own == label for line in record)
        (folder / label / f"{label}.tps").write_text(text)
    return folder


def lobed(rng, lobes, count=None):
    """A closed outline with so many lobes, as complex points, in any pose and traced from anywhere either way."""
    t = np.sort(rng.uniform(0, 2 * np.pi, count or rng.integers(90, 130)))
    radius = 1 + 0.15 * np.cos(lobes * t) + rng.normal(0, 0.015, 3) @ np.sin(np.outer([1, 2, 5], t))
    z = radius * np.exp(1j * (t + rng.uniform(0, 7))) * rng.uniform(30, 40) + 60 + 60j
    return np.roll(z, rng.integers(len(z)))[:: rng.choice([1, -1])]


def write_outlines(path, outlines, labels):
    records = (
        ["LM=0", "OUTLINES=1", f"POINTS={len(z)}", *(f"{p.real} {p.imag}" for p in z), f"ID={label}_{number}"]
        for number, (z, label) in enumerate(zip(outlines, labels, strict=True))
    )
    path.write_text("".join(f"{line}\n" for record in records for line in record))
    return path


def write_lobed_pictures(folder, count=16, seed=0):
    """Returns the outlines that were painted, by name, with y down."""
    rng, painted = np.random.default_rng(seed), {}
    for number in range(count):
        label, lobes = (("three", 3), ("four", 4))[number % 2]
        z = painted[f"{label} {seed}-{number}"] = lobed(rng, lobes, 400)
        picture = Image.new("L", (480, 480), 20)
        ImageDraw.Draw(picture).polygon([(4 * p.real - 0.5, 4 * p.imag - 0.5) for p in z], 200)
        (folder / label).mkdir(parents=True, exist_ok=True)
        picture.reduce(4).save(folder / label / f"{label} {seed}-{number}.png")
    return painted


def write_lobed_tray(path, lobes, seed=0):
    """Paints a specimen for each number of lobes, in rows of three."""
    rng, picture = np.random.default_rng(seed), Image.new("L", (1600, 480 * (1 + (len(lobes) - 1) // 3) + 160), 20)
    for number, each in enumerate(lobes):
        z = 4 * (lobed(rng, each, 400) + 120 * (number % 3 + number // 3 * 1j) + 20 + 20j)
        ImageDraw.Draw(picture).polygon([(p.real, p.imag) for p in z], 200)
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.reduce(4).save(path)
    return path
