"""Splitting simulated CT scans, and the barley spikes."""

from types import SimpleNamespace

import drawn
import numpy as np
import psutil
import pytest
import tifffile
from scipy import ndimage

from morphosort.engine import api
from morphosort.engine.segment.layout import number_at
from morphosort.engine.segment.scans.finder import find_objects

SHAPE, CENTRES = (78, 108, 108), drawn.lattice((2, 3, 3), 30)
SEEDS = drawn.strewn(SHAPE, CENTRES, (12, 9, 8))
_Z, _Y, _X = np.indices(SHAPE)


def assert_each_is_found(values, centres=CENTRES, spacing=None):
    layout = find_objects(values, spacing).layout
    assert sorted(number_at(layout, *each[::-1]) for each in centres) == list(range(1, len(centres) + 1))
    assert layout.labels.max() == len(centres)


@pytest.mark.parametrize(
    "make",
    [
        lambda: drawn.exposed(drawn.strewn(SHAPE, CENTRES, (15.6, 15.4, 15.3))),
        lambda: drawn.exposed(SEEDS, noise=35),
        lambda: 255 - drawn.exposed(SEEDS),
        lambda: drawn.exposed(SEEDS).astype(np.int16) * 8 - 1200,
        lambda: drawn.exposed(np.maximum(SEEDS, 0.3 * (np.hypot(_Y - 54, _X - 54) < 56))),
        lambda: drawn.exposed(
            np.maximum(SEEDS, (np.abs(_Y - 54) < 46) & (np.abs(_X - 54) < 46) & (np.abs(_Z - 9) < 2))
        ),
        lambda: drawn.exposed(SEEDS - drawn.strewn(SHAPE, CENTRES[::2], (6, 6, 6))),
        lambda: drawn.exposed(SEEDS * np.where(_X < 39, 0.4, 1)),
        lambda: drawn.exposed(drawn.strewn(SHAPE, CENTRES, np.tile([(13, 11, 10), (6, 5, 4.5)], (9, 1)))),
        lambda: drawn.exposed(
            drawn.strewn(SHAPE, CENTRES, (14, 14, 14))
            - drawn.strewn(SHAPE, CENTRES, (11.5, 11.5, 11.5))
            + 0.7 * drawn.strewn(SHAPE, CENTRES[::2], (9, 8, 8))
        ),
    ],
    ids=["touching", "noisy", "dark", "signed", "in foam", "on a plate", "hollow", "some light", "mixed", "nuts"],
)
def test_each_object_is_found_whole(make):
    assert_each_is_found(make())


def test_thick_slices_give_the_same_objects():
    assert_each_is_found(drawn.exposed(SEEDS)[1::3], CENTRES / (3, 1, 1), (3, 1, 1))


def test_noise_holds_no_object():
    assert not find_objects(drawn.exposed(np.zeros((40, 40, 40)))).layout.labels.any()


def test_a_scan_that_will_not_fit_is_refused_first(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=10**6))
    with pytest.raises(api.MorphosortError, match="of memory"):
        find_objects(drawn.exposed(SEEDS))


def test_cut_outs_keep_their_scale_and_size_through_an_export(tmp_path):
    values = drawn.exposed(drawn.strewn((60, 60, 160), [(30, 30, x) for x in (30, 80, 130)], (22, 17, 15)))
    opened = api.split(api.read(drawn.write_scan(tmp_path / "scan.tif", values, (0.1, 0.1, 0.1))))
    assert api.save_cutouts(opened, tmp_path) == 3
    for rows in (
        api.measure(each).rows for each in (opened, api.read(tmp_path / "cut-outs"), api.read(tmp_path / "masks"))
    ):
        assert [row["volume"] for row in rows] == pytest.approx([4 / 3 * np.pi * 2.2 * 1.7 * 1.5] * 3, rel=0.02)
        assert [row["length"] for row in rows] == pytest.approx([4.4] * 3, rel=0.02)


def test_a_lot_that_is_one_scan_is_split_and_sorted(tmp_path):
    hollows = drawn.strewn(SHAPE, CENTRES, (5.5, 5.5, 5.5))
    for name, shares in (("full", SEEDS), ("hollow", SEEDS - hollows)):
        (tmp_path / "taught" / name).mkdir(parents=True)
        drawn.write_scan(tmp_path / "taught" / name / "scan.tif", drawn.exposed(shares))
    model = api.train(api.split(api.read(tmp_path / "taught")), "shape-ridge")
    lot = drawn.exposed(drawn.strewn(SHAPE, CENTRES, (12, 9, 8), seed=50) - hollows * (_X < 39), seed=1)
    answers = api.classify(model, api.split(api.read(drawn.write_scan(tmp_path / "lot.tif", lot))))
    assert sorted(each.best for each in answers) == ["full"] * 12 + ["hollow"] * 6


def in_holder(folder, seeds, holder):
    values = drawn.exposed(ndimage.gaussian_filter((seeds | holder).astype(np.float32), 0.8))
    return api.measure(api.split(api.read(drawn.write_scan(folder / "scan.tif", values)))).rows


@pytest.mark.parametrize("holder", ["box", "tube", "tilted plate"])
def test_seeds_are_parted_from_a_holder_as_dense_as_they_are(tmp_path, holder):
    z, y, x = np.indices((44, 90, 90)) + 0.5
    if holder == "tube":
        walls = abs(np.hypot(y - 45, x - 45) - 37.5) < 2.5
        centres = [(22, 45 + 27.5 * np.sin(turn), 45 + 27.5 * np.cos(turn)) for turn in (0, 1.5, 3, 4.5)]
    else:
        slope, inside = 0.15 * (holder != "box"), np.maximum(abs(y - 45), abs(x - 45))
        walls = (abs(z - 7 - slope * x) < 2.5) & (inside < 42)
        walls |= (holder == "box") & (z > 5) & (z < 40) & (inside < 42) & ((inside > 38) | (z > 36))
        centres = [(16.7 + slope * across, down, across) for down in (29, 61) for across in (29, 61)]
    seeds = drawn.strewn(z.shape, centres, (8, 8, 8)) > 0.5
    rows = in_holder(tmp_path, seeds, walls)
    assert [(row["volume"], row["note"]) for row in rows] == [(pytest.approx(4 / 3 * np.pi * 512, rel=0.1), "")] * 4


def test_a_seed_that_lies_flat_on_a_floor_keeps_its_underside(tmp_path):
    z, y, x = np.indices((40, 92, 92))
    seeds = ((x % 40 - 30) / 9) ** 2 + ((y % 40 - 26) / 13) ** 2 + ((z - 14) / 6) ** 2 < 1
    floor = (z >= 5) & (z < 10) & (np.maximum(abs(y - 46), abs(x - 46)) < 43)
    volumes = [row["volume"] for row in in_holder(tmp_path, seeds, floor)]
    assert volumes == pytest.approx([seeds.sum() / 4] * 4, rel=0.06)


def test_a_seed_that_keeps_a_lump_of_a_dish_s_rim_is_marked(tmp_path):
    z, y, x = np.indices((40, 110, 110)) + 0.5
    radius = np.hypot(y - 55, x - 55)
    dish = (z > 5) & (radius < 50) & ((z < 10) | ((z < 24) & (radius > 46)))
    centres = [(18, 55, 55), *((18, 55 + 37.7 * np.sin(turn), 55 + 37.7 * np.cos(turn)) for turn in (0, 2, 4))]
    rows = in_holder(tmp_path, drawn.strewn(z.shape, centres, (9, 9, 9)) > 0.5, dish)
    right = [row["volume"] == pytest.approx(4 / 3 * np.pi * 729, rel=0.12) for row in rows]
    assert (len(rows), any(right)) == (4, True)
    assert [row["note"] for row in rows] == ["" if each else "doubtful outline" for each in right]


def test_a_stalk_is_left_out_and_a_spike_is_kept(tmp_path):
    z, y, x = np.indices((50, 50, 150)) + 0.5
    seeds = drawn.strewn(z.shape, [(25, 28, at) for at in (25, 75, 125)], (12, 12, 12)) > 0.5
    stalks = (np.hypot(z - 25, y - 5) < 2) | ((np.hypot(z - 25, x % 50 - 25) < 2) & (y > 5) & (y < 28) & (x < 100))
    spike = (np.hypot(z - 25, x - 125) < 2) & (y > 28) & (y < 44)
    lengths = [row["length"] for row in in_holder(tmp_path, seeds | spike, stalks)]
    assert lengths == pytest.approx([24, 24, 28], abs=2)


@pytest.mark.parametrize(("name", "grains"), [("S017_l1_x270_y57_z149", 42), ("S017_l2_x275_y263_z1", 27)])
def test_the_barley_spikes_give_their_grains(real_data, name, grains):
    layout = find_objects(tifffile.imread(real_data / "volumes/barley" / f"{name}.tif")).layout
    assert abs(int(layout.labels.max()) - grains) <= 2
