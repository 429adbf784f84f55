"""Drift, on simulated specimens whose changes are known."""

import io
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from small_projects import answers_of, project_of, simulated, simulated_project, taught

from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Finding
from morphosort.engine.drift.baseline import fit_baseline
from morphosort.engine.drift.space import count_sketch
from morphosort.engine.learning.model import load_model
from morphosort.engine.project import edits
from morphosort.engine.workflows.lots.answers import list_answers

pytestmark = pytest.mark.usefixtures("no_network")


def banded(count, seed):
    """Level bands, and a spot in every second picture."""
    random, pictures = np.random.default_rng(seed), []
    for number in range(count):
        picture = 110 + 30 * np.sin(np.arange(64)[:, None] / 4 + random.normal(0, 0.3))
        picture = picture + ndimage.gaussian_filter(random.normal(0, 6, (64, 80)), 0.8)
        picture[21:38, 30:49] += 40 * (number % 2)
        pictures.append((picture * random.normal(1, 0.02)).astype(np.uint8))
    return pictures, ["good", "bad"] * (count // 2)


@cache
def model_of(kind):
    return taught(project_of(kind, *banded(40, 0)) if kind == "image" else simulated_project(kind, 40), "auto")


def notices(model, arrays):
    findings = answers_of(model, project_of(model.kind, arrays)).findings
    return {each.code: each.message for each in findings if each.code.startswith("drift")}


def as_jpeg(picture):
    Image.fromarray(picture).save(stream := io.BytesIO(), "JPEG", quality=75)
    return np.asarray(Image.open(stream))


@pytest.mark.parametrize(
    ("change", "code", "words"),
    [
        (as_jpeg, "drift-compression", "JPEG"),
        (lambda picture: ndimage.zoom(picture, 1.25), "drift-size", "1.25 times"),
        (lambda picture: (picture * 0.8).astype(np.uint8), "drift-exposure", "20% darker"),
        (lambda picture: ndimage.rotate(picture, 10, reshape=False, mode="reflect"), "drift-angle", "angle"),
        (lambda picture: ndimage.gaussian_filter(picture, 1), "drift-sharpness", "blurred"),
    ],
)
def test_a_notice_names_what_changed_in_the_pictures(change, code, words):
    assert words in notices(model_of("image"), list(map(change, banded(20, 1)[0])))[code]


def test_a_narrow_answer_is_sure_only_in_a_lot_that_has_not_drifted():
    model, lot = model_of("image"), project_of("image", banded(4, 1)[0])
    scores = np.outer([0.8, 1.7, 2.2, 3], [0.5, -0.5]) * model.validation.least_leads[0]
    answers = replace(
        answers_of(model, lot), scores=scores, p_values=np.tile([0.5, 0], (4, 1)), unlike=np.zeros(4, bool)
    )
    for findings, unsure in (((), 1), ((Finding(Code.DRIFT_COMPRESSION, ""),), 2)):
        states = [each.state for each in list_answers(model, lot.project, replace(answers, findings=findings))]
        assert states == ["unsure"] * unsure + ["sure"] * (4 - unsure)


def test_volumes_on_a_finer_grid_with_no_spacing_are_noticed():
    lot = [ndimage.zoom(each, 1.5, order=0) for each in simulated("volume", 10, seed=1)[0]]
    assert "voxel size" in notices(model_of("volume"), lot)["drift-size"]


def test_a_landmark_placed_otherwise_is_noticed_and_a_turn_is_not():
    shapes, model = simulated("landmarks", 30, seed=1)[0], model_of("landmarks")
    assert notices(model, [each + np.outer(np.arange(6) == 1, (0.15, 0)) for each in shapes])
    assert not notices(model, [each @ [[0, 3], [-3, 0]] for each in shapes])


@pytest.mark.parametrize("kind", ["image", "landmarks", "volume"])
def test_no_mix_of_classes_size_or_number_of_copies_is_drift(kind):
    pool = (banded(80, 2) if kind == "image" else simulated(kind, 80, seed=2))[0]
    lots = [pool[:1], pool[1:4], pool[:40:2], pool[1:40:2], pool[:60:2] + pool[1:2], pool, pool[:4] * 10]
    assert [notices(model_of(kind), lot) for lot in lots] == [{}] * len(lots)


def test_a_lot_like_one_that_was_taught_has_not_drifted():
    def darker(pictures):
        return [(each * 0.7).astype(np.uint8) for each in pictures]

    (first, labels), second = banded(30, 0), darker(banded(12, 3)[0])
    both = project_of("image", first + second, labels + labels[:12], lot=[""] * 30 + ["Tuesday"] * 12)
    lot = darker(banded(40, 4)[0])
    assert notices(model_of("image"), lot)
    assert not notices(taught(both, "auto"), lot)


def test_the_reference_distribution_is_saved_and_is_part_of_the_identity(tmp_path):
    model, lot = model_of("image"), list(map(as_jpeg, banded(10, 1)[0]))
    model.save(tmp_path / "m.msmodel")
    loaded = load_model(tmp_path / "m.msmodel")
    assert (loaded.identity, notices(loaded, lot)) == (model.identity, notices(model, lot))
    lax = replace(model.distribution, baseline=replace(model.distribution.baseline, margin=9.0))
    assert replace(model, distribution=lax).identity != model.identity


@pytest.mark.parametrize("classes", [1, 3])
def test_few_lots_of_new_groups_exceed_the_baseline_and_shifted_ones_do(classes):
    random = np.random.default_rng(0)
    centres = random.normal(0, 1, (classes, 20))

    def drawn(labels):
        own = centres[labels] + random.normal(0, 0.7, (len(labels), 20))
        return own.repeat(5, axis=0) + random.normal(0, 0.7, (5 * len(labels), 20))

    labels = np.arange(60) % classes
    baseline = fit_baseline(drawn(labels), labels.repeat(5), np.arange(60).repeat(5))
    lots = [drawn(random.choice(classes, n, p=random.dirichlet([0.3] * classes))) for n in [1, 4, 40] * 100]
    assert np.mean([baseline.severity(x, len(x)) > 1 for x in lots]) <= 0.03
    assert all(baseline.severity(x + 0.7, len(x)) > 1 for x in lots[2::3])


def test_the_count_sketch_keeps_distances():
    x = np.random.default_rng(0).normal(1, 1, (20, 5000))
    assert np.linalg.norm(count_sketch(x), axis=1) == pytest.approx(np.linalg.norm(x, axis=1), rel=0.12)


@pytest.mark.parametrize("tested", [False, True])
def test_defects_are_not_drift_to_a_model_of_good_specimens_and_a_darker_lot_is(tested):
    pictures, labels = banded(80, 0)
    opened = project_of("image", pictures, labels) if tested else project_of("image", pictures[::2], labels[::2])
    model = taught(replace(opened, project=edits.with_recipe(opened.project, good="good")), "auto")
    lot = banded(40, 1)[0]
    assert not notices(model, lot[::2] + lot[1:14:2])
    assert "drift-exposure" in notices(model, [(each * 0.8).astype(np.uint8) for each in lot[::2]])
