"""Closed outlines: their Fourier coefficients, their files, and the laws that studies and methods keep."""

from collections import Counter

import numpy as np
import pytest
from landmark_sets import lobed, write_kites, write_lobed_pictures, write_lobed_tray, write_outlines
from numpy.testing import assert_allclose
from PIL import Image
from scipy.spatial import KDTree
from small_projects import codes, command

from morphosort.engine import api
from morphosort.engine.kinds.landmarks.geometry import fourier
from morphosort.engine.kinds.landmarks.geometry.curves import resample_curve
from morphosort.engine.kinds.landmarks.geometry.shapes import as_points, from_points

LABELS = ["three", "four"] * 12
BY_NAME = r"(?P<label>[a-z]+)_"


def outlines(seed=0):
    rng = np.random.default_rng(seed)
    return [lobed(rng, 3 + number % 2) for number in range(len(LABELS))]


def read(folder, shapes, name="outlines.tps"):
    return api.read(write_outlines(folder / name, shapes, LABELS), name_pattern=BY_NAME)


def test_the_coefficients_are_those_of_numerical_integration():
    polygon = np.array([[0, 0], [4, 0], [4, 0], [5, 3], [2, 2], [-1, 4.0]])
    dense = from_points(resample_curve(np.vstack([polygon, polygon[:1]]), 20_001)[:-1])
    expected = np.fft.fft(dense, norm="forward")[fourier.FREQUENCIES.astype(int)]
    found = fourier.fourier_coefficients(polygon)
    start = np.exp(1j * np.angle(found[1] / expected[1]) * fourier.FREQUENCIES)
    assert_allclose(found, expected * start, atol=1e-6)
    assert_allclose(fourier.fourier_coefficients(np.roll(polygon, 2, axis=0)[::-1]), found, atol=1e-12)


def test_the_ellipses_are_kuhl_and_giardinas():
    t = np.arange(96) * 2 * np.pi / 96
    z = 3 * np.cos(t) + 0.2 * np.sin(2 * t) + 1j * (np.sin(t) - 0.4 * np.cos(2 * t))
    assert_allclose(fourier.ellipse_coefficients(z[None], 2)[0], [[3, 0, 0, 1], [0, 0.2, -0.4, 0]], atol=1e-12)


def test_studies_and_models_ignore_start_direction_and_pose(tmp_path):
    rng, shapes = np.random.default_rng(1), outlines()
    moved = [np.roll(z, rng.integers(99))[:: rng.choice([1, -1])] * 2 * np.exp(1j * rng.uniform(0, 7)) for z in shapes]
    first, second = read(tmp_path, shapes), read(tmp_path, moved, "moved.tps")
    for name in ("shapes", "canonical", "anova", "disparity", "fourier"):
        assert api.study(name, first).verdict == api.study(name, second).verdict
    assert_allclose(*(np.abs(api.study("shapes", each).space.scores[:, :3]) for each in (first, second)), atol=1e-6)
    assert_allclose(*(api.train(each).validation.scores for each in (first, second)), atol=1e-4)


@pytest.mark.parametrize("method", ["auto", "lda", "vw-krrc", "svm", "ridge", "tangent-ridge", "bispectrum-ridge"])
def test_a_saved_model_sorts_outlines(tmp_path, method):
    api.train(read(tmp_path, outlines()), method).save(tmp_path / "lobes.msmodel")
    answers = api.classify(api.load_model(tmp_path / "lobes.msmodel"), read(tmp_path, outlines(1), "lot.tps"))
    assert [each.best for each in answers] == LABELS


def test_specimens_that_lie_on_either_face_can_be_one_shape(tmp_path):
    rng, t = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 80, endpoint=False)
    base = (1 + 0.2 * np.cos(2 * t) + 0.15 * np.sin(3 * t) + 0.1 * np.cos(3 * t) + 0.1 * np.sin(4 * t)) * np.exp(1j * t)
    shapes = [(base.conj() if number % 2 else base) + rng.normal(0, 0.003, 80) for number in range(24)]
    opened = read(tmp_path, shapes)
    apart, together = (api.study("anova", opened, {"pose": pose}).effect.share for pose in ("any", "either-side"))
    assert (apart > 0.95, together < 0.2) == (True, True)


def test_an_export_reads_back_and_a_copy_from_another_start_is_found(tmp_path):
    shapes = outlines()
    shapes[2] = np.roll(shapes[0], 11)[::-1]
    opened = read(tmp_path, shapes)
    api.save_landmarks(opened, tmp_path / "again.tps")
    again = api.read(tmp_path / "again.tps")
    assert all(each.points.closed for each in again.project.specimens)
    assert_allclose(again.store.get(again.project.specimens[5].data), as_points(shapes[5]))
    copies = [each for each in command("inspect", tmp_path / "again.tps")["problems"] if each["code"] == "duplicate"]
    assert [each["specimens"] for each in copies] == [["three_0", "three_2"]]
    with pytest.raises(api.MorphosortError, match="as TPS"):
        api.save_landmarks(opened, tmp_path / "again.csv")


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ("CURVES=1\nPOINTS=4\n0 0\n1 1\n2 1\n3 0", "not closed"),
        ("OUTLINES=1\nPOINTS=4\n0 0\n1 1\n2 0", "says POINTS=4, and the specimen has 3 points"),
        ("OUTLINES=1\nPOINTS=3\n0 0\nNA NA\n2 0", "missing points"),
        ("OUTLINES=1\nPOINTS=0", "fewer than three"),
        ("OUTLINES=2\nPOINTS=3\n0 0\n1 1\n2 0\nPOINTS=3\n0 0\n1 1\n2 0", "it has 2"),
    ],
)
def test_what_is_no_closed_outline_is_refused_with_its_cause(tmp_path, record, cause):
    (tmp_path / "bad.tps").write_text(f"LM=0\n{record}\nID=a\n")
    with pytest.raises(api.MorphosortError, match=cause):
        api.read(tmp_path / "bad.tps")


def test_landmarks_and_empty_outlines_are_left_out_by_name(tmp_path):
    shapes = outlines()
    shapes[0] = np.array([0, 1 + 1j, 2 + 2j])
    write_outlines(tmp_path / "outlines.tps", shapes, LABELS)
    write_kites(tmp_path / "kites.tps", [1], None)
    problems = api.study("shapes", api.read(tmp_path)).problems
    assert sorted(each.specimens for each in problems if each.code == "outline") == [("k_0",), ("three_0",)]


def test_pictures_give_their_outlines_to_studies_and_models(tmp_path):
    painted = write_lobed_pictures(tmp_path / "taught")
    traced = api.outlines(api.read(tmp_path / "taught", spacing=0.1))
    for each in traced.project.specimens:
        points = traced.store.get(each.data) * (1, -1) + (0, 120)
        true = resample_curve(as_points(np.append(painted[each.name], painted[each.name][0])), 4000)
        assert (KDTree(true).query(points)[0].mean() < 0.3, each.main.millimetres) == (True, 0.1)
    assert command("study", "anova", tmp_path / "taught")["verdict"].startswith("Shape differs by class")

    command("train", tmp_path / "taught", "--outlines", "-o", tmp_path / "lobes.msmodel")
    write_lobed_pictures(tmp_path / "lot", 4, seed=1)
    one = np.asarray(Image.open(next((tmp_path / "lot").rglob("*.png"))))
    Image.fromarray(np.hstack([one, one])).save(tmp_path / "lot" / "pair.png")
    lot = api.classify(api.load_model(tmp_path / "lobes.msmodel"), api.read(tmp_path / "lot"))
    answers = {each.name: each.best for each in lot}
    assert not answers.pop("pair")
    assert (len(answers), answers) == (4, {name: name.split()[0] for name in answers})


@pytest.mark.parametrize("on_trays", [False, True])
def test_a_model_of_outlines_tells_trays_from_photos_with_no_flag(tmp_path, no_network, on_trays):
    if on_trays:
        for number, label in enumerate(LABELS[:8]):
            write_lobed_tray(tmp_path / "taught" / label / f"{number}.png", [3 + number % 2] * 6, 10 + number)
    else:
        write_lobed_pictures(tmp_path / "taught", 40)
    taught = api.read(tmp_path / "taught")
    api.train(api.outlines(api.split(taught) if on_trays else taught)).save(model := tmp_path / "lobes.msmodel")
    write_lobed_pictures(tmp_path / "lot", 2, seed=1)
    write_lobed_tray(tmp_path / "lot" / "many.png", [3, 3, 4, 3, 3, 3], 2)
    write_lobed_tray(tmp_path / "lot" / "pair.png", [4, 4], 3)
    expected = {("four 1-1", "four"): 1, ("three 1-0", "three"): 1, ("many", "three"): 5, ("many", "four"): 1}
    lot = api.sort(api.load_model(model), api.read(tmp_path / "lot"))
    found = Counter((each.specimen.name.partition(" no.")[0], each.best) for each in lot.verdicts)
    assert (found, len(lot.project.trays)) == (expected | {("pair", "four"): 2}, 2)
    counts = [len(command("classify", model, tmp_path / "lot", *flag)["predictions"]) for flag in ([], ["--trays"])]
    assert counts == [10, 10]


def test_the_few_outlines_that_lie_otherwise_are_named(tmp_path):
    t, rng = np.linspace(0, 2 * np.pi, 60, endpoint=False), np.random.default_rng(0)
    eggs = [np.exp(1j * t) * (30 + 4 * np.cos(3 * t) + 6 * np.cos(2 * t) + rng.normal(0, 0.2, 60)) for _ in LABELS]
    opened = read(tmp_path, [-each if number in (2, 5) else each for number, each in enumerate(eggs)])
    named = [each.specimens for each in api.study("shapes", opened).problems if each.code == "turned"]
    assert named == [("three_2", "four_5")]
    assert "turned" not in codes(api.study("shapes", read(tmp_path, outlines(), "poured.tps")).problems)


def test_the_molars_are_seen_to_lie_alike(real_data):
    molars = api.read(real_data / "outlines" / "molars" / "outlines.tps")
    assert "turned" in codes(api.study("shapes", molars).problems)


def test_outlines_have_no_distances_between_points(tmp_path):
    with pytest.raises(api.MorphosortError, match="Only landmarks"):
        api.measure(read(tmp_path, outlines()), "1-30")
