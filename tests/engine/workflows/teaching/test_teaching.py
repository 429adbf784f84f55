"""Validation and models: honest, repeatable, and safe on the smallest inputs."""

from dataclasses import replace

import numpy as np
import pytest
from small_projects import KINDS, answers_of, codes, project_of, simulated, simulated_project, taught

from morphosort.engine.core.parallel import in_parallel
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.core.progress import Cancelled, Progress
from morphosort.engine.features import sample
from morphosort.engine.learning.fitting import search
from morphosort.engine.learning.model import load_model
from morphosort.engine.project import edits
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.reports.formats.html import as_html
from morphosort.engine.reports.validation import validation_report
from morphosort.engine.workflows.inputs.usable import teaching_set
from morphosort.engine.workflows.studies import comparison
from morphosort.engine.workflows.teaching import summaries
from morphosort.engine.workflows.teaching.train import teach_model

NEED_MORE = {"tangent-ridge", "bispectrum-ridge", "colour-ridge", "outline-ridge", "size-ridge"}
"""They need colour, an outline or a scale, and are tested with those."""
METHODS = [
    (kind, each.name) for kind in KINDS for each in kind_named(kind).learning.methods if each.name not in NEED_MORE
]
NARROW = {"image": {"width": 12}, "landmarks": {}, "volume": {"background": "lowest", "align": "no"}}
"""Settings that shorten the search."""


@pytest.fixture(autouse=True)
def _network_only_where_it_is_tested(request):
    """Any model of pictures would run it for its similarity measure, which takes seconds."""
    if "network-ridge" not in request.node.name and not request.node.name.startswith("test_no_score_depends"):
        request.getfixturevalue("no_network")


def quickly(opened, method=None, **options):
    known = kind_named(opened.project.kind).settings_of(method or "auto")
    return taught(opened, method, **{k: v for k, v in NARROW[opened.project.kind].items() if k in known} | options)


def split(opened, count):
    """The first `count` specimens as a project, and the others."""
    specimens = opened.project.specimens
    return replace(opened, project=edits.with_specimens(opened.project, specimens[:count])), specimens[count:]


def moved(arrays, seed):
    random = np.random.default_rng(seed)
    turned = (random.lognormal(0, 2) * np.exp(7j * random.random()) * (points @ (1, 1j) + 9j) for points in arrays)
    return [np.column_stack([z.real, z.imag]) for z in turned]


@pytest.mark.parametrize(("kind", "method"), METHODS)
def test_each_method_learns_and_reopens_with_the_scores_it_was_validated_with(kind, method, tmp_path):
    opened = simulated_project(kind, 36, classes=3)
    training, test = split(opened, 24)
    model = quickly(training, method, test=test)
    assert model.validation.confusion.balanced_accuracy > 0.8
    model.save(tmp_path / "model")
    reopened = load_model(tmp_path / "model")
    lot = project_of(kind, [opened.store.get(specimen.data) for specimen in test])
    answers = answers_of(reopened, lot)
    np.testing.assert_allclose(answers.scores, model.validation.scores, atol=1e-9)
    np.testing.assert_array_equal(answers.p_values, model.validation.p_values)
    np.testing.assert_array_equal(answers.unlike, model.validation.unlike)
    assert (reopened.identity, reopened.settings, reopened.trials) == (model.identity, model.settings, model.trials)


@pytest.mark.parametrize("method", [method for kind, method in METHODS if kind == "landmarks"])
def test_position_size_and_rotation_change_no_answer(method):
    arrays, labels = simulated("landmarks", 45, classes=3, contrast=0.25)

    def scores(arrays):
        training, test = split(project_of("landmarks", arrays, labels), 30)
        return taught(training, method, test=test).validation.scores

    expected = scores(arrays)
    solver_tolerance = 5e-3 if "svm" in method else 1e-5
    np.testing.assert_allclose(scores(moved(arrays[:30], 1) + arrays[30:]), expected, atol=solver_tolerance)
    np.testing.assert_allclose(scores(arrays[:30] + moved(arrays[30:], 2)), expected, atol=1e-5)


@pytest.mark.parametrize("method", [None, "auto"])
@pytest.mark.parametrize("kind", KINDS)
def test_shuffled_labels_score_at_chance(kind, method):
    arrays, labels = simulated(kind, 60)
    opened = project_of(kind, arrays, np.random.default_rng(0).permutation(labels))
    validation = quickly(opened, method).validation
    assert validation.interval[0] < 0.5
    assert summaries.headline(validation).startswith("No better than guessing")


@pytest.mark.parametrize("kind", KINDS)
def test_no_score_depends_on_the_held_out_labels_or_specimens(kind):
    training, test = split(simulated_project(kind, 20, contrast=0.3), 14)
    model = quickly(training, "auto", test=test)
    other = quickly(training, "auto", test=[replace(specimen, label="bad") for specimen in test[:4]])
    assert other.trials == model.trials
    np.testing.assert_array_equal(other.calibration.scores, model.calibration.scores)
    np.testing.assert_allclose(other.validation.scores, model.validation.scores[:4], atol=1e-5)


def test_a_fold_is_answered_by_the_model_that_the_other_folds_teach():
    opened = simulated_project("landmarks", 40, contrast=0.2)
    validation = taught(opened, "vw-krrc").validation
    held_out = np.array(validation.ids)[validation.folds == 2].tolist()
    others = replace(opened, project=edits.remove(opened.project, held_out))
    alone = taught(others, "vw-krrc", test=[opened.project.by_id[each] for each in held_out]).validation
    np.testing.assert_allclose(alone.scores, validation.scores[validation.folds == 2])
    np.testing.assert_allclose(alone.p_values, validation.p_values[validation.folds == 2])


@pytest.mark.parametrize("kind", KINDS)
def test_groups_and_copies_never_straddle_folds(kind, monkeypatch):
    arrays, labels = simulated(kind, 24)
    copy = {"image": np.fliplr, "landmarks": lambda points: 3 * points + 1, "volume": np.copy}[kind]
    groups = [f"{'Plant' if n % 2 else 'plant'} {n // 2}" for n in range(24)] + [""] * 6
    opened = project_of(kind, arrays + [copy(array) for array in arrays[:6]], labels + labels[:6], group=groups)
    real, seen = search.held_out_scores, []

    def watched(method, cells, x, data, folds, progress):
        seen.append(([specimen.id for specimen in data.sample.specimens], folds))
        return real(method, cells, x, data, folds, progress)

    monkeypatch.setattr(search, "held_out_scores", watched)
    monkeypatch.setattr("morphosort.engine.workflows.teaching.train._ungrouped_gain", lambda *_: None)
    validation = quickly(opened).validation
    assert len(seen) >= 12
    for ids, folds in [(validation.ids, validation.folds), *seen]:
        plants = [int(each) % 24 // 2 for each in ids]
        assert len(set(zip(plants, folds, strict=True))) == len(set(plants))


def test_the_gain_without_groups_is_reported():
    random = np.random.default_rng(0)
    arrays = [p + random.normal(0, 0.002, p.shape) for p in simulated("landmarks", 16, contrast=0)[0] for _ in range(4)]
    plants = np.arange(64) // 4
    model = taught(project_of("landmarks", arrays, plants % 2, group=plants.astype(str).tolist()), "vw-svm")
    assert model.ungrouped_gain > 0.1


def test_copies_add_nothing_to_the_gain_without_groups():
    arrays, labels = simulated("landmarks", 16, contrast=0)
    opened = project_of("landmarks", arrays * 4, labels * 4, group=[str(n % 16) for n in range(64)])
    assert taught(opened, "vw-svm").ungrouped_gain == 0


@pytest.mark.parametrize(("kind", "method"), [("image", None), ("landmarks", "kfda"), ("volume", "angles-nearest")])
def test_the_same_seed_gives_the_same_result(kind, method):
    first, again, other = (quickly(simulated_project(kind, contrast=0.3), method, seed=seed) for seed in (4, 4, 5))
    assert first.identity == again.identity
    np.testing.assert_array_equal(first.validation.scores, again.validation.scores)
    assert first.validation.ids == again.validation.ids != other.validation.ids


@pytest.mark.parametrize("kind", KINDS)
def test_after_one_relabel_no_specimen_is_read_or_described_again(kind, monkeypatch):
    opened = simulated_project(kind, 12)
    before = taught(opened)
    monkeypatch.setattr(opened.store, "get", lambda key: pytest.fail("read again"))
    monkeypatch.setattr(sample._Evaluation, "_compute", lambda *_: pytest.fail("described again"))
    after = taught(replace(opened, project=edits.change(opened.project, ["0000"], label="bad")))
    assert after.contents != before.contents


@pytest.mark.parametrize(("trays", "falls_back"), [(1, True), (2, True), (4, False)])
def test_too_few_trays_fall_back_to_single_specimens(trays, falls_back):
    names = [f"tray {number // 2 % trays}" for number in range(16)]
    opened = project_of("image", *simulated("image", 16), group=names, tray=names)
    teaching = teaching_set(opened.project, opened.store)
    assert len(set(teaching.data.groups)) == (16 if falls_back else trays)
    assert any("whole trays cannot be held out" in each.message for each in teaching.findings) == falls_back


def checked_result(opened, method="auto", **settings):
    """The model, once its scores and its report have been seen to hold only numbers."""
    model = taught(opened, method, **settings)
    answers = answers_of(model, opened)
    assert all(np.isfinite(each).all() for each in (model.validation.scores, answers.scores, answers.p_values))
    assert " nan" not in as_html(validation_report(model))
    return model


@pytest.mark.parametrize("kind", KINDS)
def test_a_class_of_one_is_named_and_left_out_of_the_score(kind):
    arrays, labels = simulated(kind, 5)
    model = checked_result(project_of(kind, arrays, [*labels[:4], "rare"]), **NARROW[kind])
    assert model.validation.confusion.sizes.tolist() == [2, 2, 0]
    assert [each.specimens for each in model.validation.problems if "left out of the score" in each.message] == [
        ("s4",)
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_too_little_to_teach_with_is_refused_plainly(kind):
    arrays, labels = simulated(kind, 6)
    for opened, message in [
        (project_of(kind, arrays[:2], labels[:2]), "at least two different specimens each"),
        (project_of(kind, arrays[:1] * 6, labels), "at least two different specimens each"),
        (project_of(kind, arrays, ["good"] * 6), "Two classes are needed"),
        (project_of(kind, [np.ones_like(array) for array in arrays], labels), "no content"),
    ]:
        with pytest.raises(MorphosortError, match=message):
            taught(opened)
        with pytest.raises(MorphosortError):
            comparison.compare(opened.project, opened.store, sizes=[1], repeats=1)


def test_names_taken_for_classes_are_refused():
    opened = project_of("landmarks", simulated("landmarks", 1001)[0], range(1001))
    with pytest.raises(MorphosortError, match="1,001 classes"):
        taught(opened)


@pytest.mark.parametrize("shape", [(1, 40), (3, 3), (5, 4)])
def test_tiny_images(shape):
    arrays = np.random.default_rng(0).integers(0, 256, (6, *shape), dtype=np.uint8)
    checked_result(project_of("image", arrays, "ababab"))


def test_features_that_are_the_same_for_all():
    arrays, labels = simulated("image", 8)
    for array in arrays:
        array[8:16, 6:14] = 50
    model = checked_result(project_of("image", arrays, labels), width=4)
    assert summaries.headline(model.validation).startswith("No better than guessing")


def test_triangles_on_a_line():
    arrays = [np.array([(0, 0), (along, 0), (1, 0)]) for along in np.linspace(0.1, 0.9, 8)]
    checked_result(project_of("landmarks", arrays, "aaaabbbb"))


VOLUME_CASES = {
    "negative": lambda volume, number: volume.astype(np.int16) * 8 - 1000,
    "small floats": lambda volume, number: volume * np.float32(1e-9),
    "masks": lambda volume, number: (volume > 0).astype(np.uint8) * (1, 255)[number // 4],
    "sizes": lambda volume, number: np.pad(volume, ((number, 0), (0, 2 * number), (1, 1))),
    "one slice": lambda volume, number: volume[5:6],
    "a few voxels": lambda volume, number: (np.arange(27).reshape(3, 3, 3) <= number).astype(np.uint8),
    "nearly solid": lambda volume, number: (np.arange(4096).reshape(16, 16, 16) > number).astype(np.uint8),
}


@pytest.mark.parametrize("case", VOLUME_CASES)
def test_odd_volumes(case):
    arrays, labels = simulated("volume", 6)
    opened = project_of("volume", [VOLUME_CASES[case](array, n) for n, array in enumerate(arrays)], labels)
    model = checked_result(opened, align="yes", rank=4, neighbours=1)
    assert "unknown-spacing" in codes(model.validation.problems)


def test_a_volume_scanned_more_finely_gets_the_same_answer():
    arrays, labels = simulated("volume", 12)
    opened = project_of("volume", arrays, labels, spacing=[(2, 2, 2)] * 11 + [None])
    model = checked_result(opened, "shape-svm", background="threshold")
    finer = project_of("volume", [array.repeat(2, axis=1) for array in arrays], spacing=[(2, 1, 2)] * 12)
    np.testing.assert_allclose(answers_of(model, finer).scores, answers_of(model, opened).scores, atol=1e-5)


def test_comparison_scores_only_what_it_did_not_teach_with():
    opened = project_of("landmarks", *simulated("landmarks", 96, contrast=0.15), group=[str(n // 4) for n in range(96)])
    data = teaching_set(opened.project, opened.store).data
    training, rest = comparison._draw(data, 5, grouped=True, seed=0)
    assert np.bincount(data.y[training]).tolist() == [5, 5]
    assert not set(data.groups[training]) & set(data.groups[rest])
    found = comparison.compare(opened.project, opened.store, methods=["lda"], sizes=[2, 40], repeats=10)
    assert "Labelling more specimens should help" in found.verdict
    assert "small-class" in codes(found.problems)


def test_cancelling_stops_a_validation_and_progress_stays_in_range():
    opened, fractions = simulated_project("landmarks"), []

    def report(fraction, message):
        fractions.append(fraction)
        if fraction > 0.4:
            raise Cancelled

    with pytest.raises(Cancelled):
        teach_model(opened.project, opened.store, Progress(report))
    assert 0 <= min(fractions) <= max(fractions) < 0.5


def test_parallel_work_keeps_its_order_and_raises_the_first_failure():
    assert in_parallel(lambda item, progress: in_parallel(lambda n, _: n * item, [1, 2]), [1, 3]) == [[1, 2], [3, 6]]
    with pytest.raises(ZeroDivisionError):
        in_parallel(lambda item, progress: 1 / item, range(50))


def test_crops_placed_by_hand_on_the_defects_do_not_raise_the_score():
    random = np.random.default_rng(0)
    images, centres = (
        random.normal(100, 12, (40, 60, 60)),
        [tuple(random.integers(5, 55, 2).tolist()) for _ in range(40)],
    )
    for number, (row, column) in enumerate(centres):
        images[number, row - 3 : row + 3, column - 3 : column + 3] += 80 * (number % 2)
    opened = project_of("image", images.clip(0, 255).astype(np.uint8), "ab" * 20, centre=centres)
    validation = taught(opened, width=6, aspect=1).validation
    assert validation.is_guessing
    assert "hand-placed" in codes(validation.problems)


def test_a_place_that_the_crops_share_is_the_model_s_too():
    arrays, labels = simulated("image", 30)
    arrays = [np.pad(array, ((0, 40), (0, 40)), constant_values=100) for array in arrays]
    model = taught(project_of("image", arrays, labels, centre=[(12, 10)] * 12 + [None] * 18), width=8, aspect=1)
    answers = answers_of(model, project_of("image", arrays))
    assert [model.classes[each] for each in answers.scores.argmax(axis=1)] == labels
    assert not answers.unlike.any()
