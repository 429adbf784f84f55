"""The real data sets, as projects."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from morphosort.engine import api

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
LEAVES = DATA / "landmarks/passiflora/leaves.txt"


def knees():
    return api.read(DATA / "images/knees", sheet=DATA / "images/knees-groups.csv", group="group")


def coffee():
    return api.read(DATA / "images/coffee", name_pattern=r"(?P<group>Set\d+-\w+\.\d+)")


def pistachios():
    return api.read(DATA / "images/pistachios")


def leaves():
    return api.read(LEAVES, label="class", group="plant")


def species():
    return api.read(LEAVES, label="species", group="plant")


def bees():
    folder = DATA / "landmarks/bees"
    sheet = folder / "bee_metadata.csv"
    return api.read(folder / "bee_wings.TPS", sheet=sheet, label="Species", name_pattern=r"(?P<group>.*)_[LR]$")


def mice():
    return api.read(DATA / "landmarks/mice/skulls", sheet=DATA / "landmarks/mice/mice.csv", label="Sex")


def cells():
    return api.read(DATA / "volumes/red-cells", name_pattern=r"(?P<label>.*)\d{6}$")


def vessels(split="train"):
    """Written out as class folders, as a user would have them."""
    with np.load(DATA / "volumes/vessels/vesselmnist3d.npz") as content, tempfile.TemporaryDirectory() as folder:
        pairs = zip(content[f"{split}_images"], content[f"{split}_labels"].ravel(), strict=True)
        for number, (volume, label) in enumerate(pairs):
            path = Path(folder, ("healthy", "aneurysm")[label], f"{split}-{number}.npy")
            path.parent.mkdir(exist_ok=True)
            np.save(path, volume)
        return api.read(folder)


def with_specimens(opened, specimens):
    return replace(opened, project=replace(opened.project, specimens=tuple(specimens)))


def shuffled(opened, seed):
    specimens = opened.project.specimens
    labels = np.random.default_rng(seed).permutation([each.label for each in specimens]).tolist()
    return with_specimens(opened, (replace(each, label=label) for each, label in zip(specimens, labels, strict=True)))
