"""Measurements against shapes whose sizes are known, and the scale."""

import drawn
import numpy as np
import pytest
import sorghum
from landmark_sets import KITE, write_kites
from PIL import Image

from morphosort.engine import api
from morphosort.engine.core.blocks import Picture
from morphosort.engine.kinds.landmarks.files import export_landmarks
from morphosort.engine.reports.measurements import measurement_blocks
from morphosort.engine.workflows.inputs.scale import length_text, typed_lengths, with_scale
from morphosort.engine.workflows.measuring.pipeline import measure


@pytest.mark.parametrize("as_mask", [False, True])
def test_ellipses_are_measured_within_two_per_cent(tmp_path, as_mask):
    errors = [drawn.ellipse_errors(tmp_path, seed, as_mask=as_mask) for seed in range(10)]
    assert np.abs(errors).max() < 0.02


@pytest.mark.parametrize(("spacing", "as_mask"), [((0.1, 0.1, 0.1), False), ((0.15, 0.1, 0.12), True)])
def test_ellipsoids_are_measured_within_two_per_cent(tmp_path, spacing, as_mask):
    assert np.abs(drawn.ellipsoid_errors(tmp_path, 7, spacing, as_mask=as_mask)).max() < 0.02


@pytest.mark.parametrize(("axes", "name"), [(2, "filled_share"), (3, "void_share")])
def test_a_hollow_counts_in_the_size_and_has_its_own_share(tmp_path, axes, name):
    outer, inner = (drawn.cover((64,) * axes, 32, np.full(axes, radius), np.eye(axes)) for radius in (24.0, 14.0))
    np.save(tmp_path / "nut.npy", drawn.exposed(outer - inner))
    [row] = api.measure(api.read(tmp_path / "nut.npy")).rows
    hollow = (14 / 24) ** axes
    assert row[name] == pytest.approx(hollow if axes == 3 else 1 - hollow, abs=0.015)
    assert row["length"] == pytest.approx(48, rel=0.02)
    assert row["sphericity" if axes == 3 else "roundness"] > 0.97


Y, X = np.mgrid[:200, :200] - 100


@pytest.mark.parametrize(
    ("inside", "imagej"),
    [
        ((abs(X + 0.5) < 40) & (abs(Y + 0.5) < 40), (6400, 1, 0.797)),
        ((abs(X + 0.5) < 60) & (abs(Y + 0.5) < 15), (3600, 0.25, 0.5106)),
        (((abs(X) < 60) & (abs(Y) < 10)) | ((abs(X) < 10) & (abs(Y) < 40)), (3401, 0.5568, 0.2825)),
    ],
)
def test_area_roundness_and_circularity_are_those_of_imagej(tmp_path, inside, imagej):
    """The values are from Analyze Particles in ImageJ 1.53t."""
    Image.fromarray(inside * np.uint8(200)).save(tmp_path / "shape.png")
    [row] = api.measure(api.read(tmp_path / "shape.png")).rows
    assert (row["area"], row["roundness"]) == pytest.approx(imagej[:2], abs=1e-4)
    assert row["circularity"] == pytest.approx(imagej[2], abs=0.005)


def test_colour_is_given_in_cielab(tmp_path):
    numbers = (drawn.strewn((160, 160), [(80, 80)], (60, 45)) > 0.5).astype(int)
    Image.fromarray(np.array([(0, 0, 0), (255, 0, 0)], np.uint8)[numbers]).save(tmp_path / "red.png")
    [row] = api.measure(api.read(tmp_path / "red.png")).rows
    assert [row[f"lab_{each}"] for each in "lab"] == pytest.approx([53.24, 80.09, 67.2], abs=0.5)  # sRGB red, in D65.


def test_what_cannot_be_measured_well_says_so(tmp_path):
    pictures = {
        "cut": drawn.strewn((100, 100), [(50, 90)], (20, 20)),
        "noise": np.zeros((100, 100)),
        "two": drawn.strewn((100, 100), [(30, 30), (70, 70)], (16, 14)),
    }
    for name, shares in pictures.items():
        Image.fromarray(drawn.exposed(shares)).save(tmp_path / f"{name}.png")
    rows = api.measure(api.read(tmp_path)).rows
    assert [row["note"] for row in rows] == ["cut by the edge", "no outline", "largest of several"]
    assert rows[1]["area"] is None


def test_a_specimen_that_is_cut_by_the_edge_stays_out_of_the_histograms(tmp_path):
    for name, middle, radius in (("a", 50, 14), ("b", 50, 18), ("cut", 90, 30)):
        shares = drawn.strewn((100, 100), [(50, middle)], (radius, radius))
        Image.fromarray(drawn.exposed(shares)).save(tmp_path / f"{name}.png")
    opened = api.read(tmp_path)
    found = measure(opened.project, opened.store)
    every, whole, cut = (
        [each for each in measurement_blocks(found, (), rows) if isinstance(each, Picture)]
        for rows in ([0, 1, 2], [0, 1], [2])
    )
    assert (len(whole), every, cut) == (1, whole, [])


def test_millimetres_and_pixels_never_share_a_column(tmp_path):
    found = api.measure(api.read(write_kites(tmp_path / "k.tps", [10, 10], [0.5, None]), unit="mm"), "1-3")
    size = 10 * np.linalg.norm(KITE - KITE.mean(axis=0))
    assert (found.units["centroid_size"], found.units["centroid_size_unscaled"]) == ("mm", "pixels")
    assert [row["centroid_size"] for row in found.rows] == [pytest.approx(size / 2), None]
    assert [row["distance_1_3_unscaled"] for row in found.rows] == [None, pytest.approx(50)]


def test_a_scale_that_was_set_is_exported_as_tps_scale(tmp_path):
    opened = api.read(write_kites(tmp_path / "k.tps", [10, 20], None))
    project = with_scale(opened.project, opened.project.specimens, typed_lengths("25 µm"))
    assert project.contents != opened.project.contents
    export_landmarks(project, opened.store, tmp_path / "out.tps")
    assert (tmp_path / "out.tps").read_text().count("SCALE=0.025") == 2


@pytest.mark.parametrize(
    ("text", "lengths"),
    [
        ("0,5", [0.5]),
        ("42 µm", [0.042]),
        ("42UM", [0.042]),
        ("254 dpi", [0.1]),
        ("1e-2", [0.01]),
        ("2 x 1 × 1 cm", [20, 10, 10]),
    ],
)
def test_lengths_are_read_as_people_type_them(text, lengths):
    assert typed_lengths(text, (1, 3)) == pytest.approx(lengths)


@pytest.mark.parametrize("text", ["", "0", "-1", "nan", "inf", "0 dpi", "3 feet", "1 2"])
def test_what_is_no_length_is_refused(text):
    with pytest.raises(api.MorphosortError, match="is not a size"):
        typed_lengths(text, (1, 3))


def test_lengths_are_said_in_a_unit_that_suits():
    assert [length_text(*each) for each in ([12.5], [0.0423], [2, 0.5, 0.5])] == [
        "12.5 mm",
        "42.3 µm",
        "2 × 0.5 × 0.5 mm",
    ]


def test_a_model_that_goes_by_size_sorts_at_any_scale_and_refuses_none_or_a_wrong_one(tmp_path):
    classes, sizes = ["small", "large"] * 20, np.tile([10, 14], 20) + np.random.default_rng(0).normal(0, 0.3, 40)
    taught = api.read(write_kites(tmp_path / "t.tps", sizes, 0.1, classes), name_pattern=r"(?P<label>.*)_")
    model = api.train(taught)
    assert model.validation.confusion.balanced_accuracy > 0.95
    lot = write_kites(tmp_path / "lot.tps", [20, 28, 28, 28], [0.05, 0.05, None, 0.5], classes, seed=1)
    answers = api.classify(model, api.read(lot))
    assert [each.best for each in answers] == ["small", "large", "", ""]
    assert "no scale" in answers[2].text
    assert "Check the scale" in answers[3].text
    assert all(each.method != "size-ridge" for each in api.train(taught, settings={"size": "no"}).members)


def test_pictures_are_sorted_by_true_size_whatever_the_magnification(tmp_path, no_network):
    rng = np.random.default_rng(0)
    for number in range(24):
        name, radius = ("small", "large")[number % 2], rng.uniform(14, 26)
        (tmp_path / name).mkdir(exist_ok=True)
        values = drawn.exposed(drawn.strewn((72, 72), [(36, 36)], (radius, 0.8 * radius), number), seed=number)
        Image.fromarray(values).save(tmp_path / name / f"{number}.png", dpi=(25.4 * radius / (1 + number % 2),) * 2)
    assert api.train(api.read(tmp_path, stated_scale=True)).validation.confusion.balanced_accuracy > 0.95


def test_a_sorghum_tray_gives_its_authors_seeds_and_lengths(real_data):
    count, _, errors = sorghum.compared(real_data / "images/sorghum-trays/1103.jpg")
    assert len(errors) >= 0.99 * count
    assert np.median(np.abs(errors)) < 0.06
