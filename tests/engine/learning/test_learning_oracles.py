"""Classifiers, metrics and folds against scikit-learn and their own definitions."""

import numpy as np
import pytest
from sklearn import metrics as reference
from sklearn import svm as sklearn_svm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.preprocessing import StandardScaler

from morphosort.engine.core.cache import Cache
from morphosort.engine.features import folds
from morphosort.engine.features.vectors import squared_euclidean
from morphosort.engine.kinds.images.crop_study import psi
from morphosort.engine.kinds.landmarks.geometry.shapes import preshapes
from morphosort.engine.learning import metrics
from morphosort.engine.learning.classifiers import svm
from morphosort.engine.learning.classifiers.linear import DISCRIMINANT
from morphosort.engine.learning.classifiers.nearest import nearest
from morphosort.engine.learning.classifiers.residual import LINEAR_RIDGE
from morphosort.engine.learning.doubt.conformal import Calibration, offered
from morphosort.engine.learning.method import SharedWork


def blobs(sizes, seed=0, features=4):
    random = np.random.default_rng(seed)
    y = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    return random.normal(size=(len(y), features)) + random.normal(size=(len(sizes), features))[y], y


def scores_of(classifier, x, y, queries, **settings):
    shared = SharedWork(Cache())
    arrays = classifier.fit(x, y, settings, shared)
    return classifier.score(arrays, queries, settings, shared), arrays


@pytest.mark.parametrize("private_solver", [True, False])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("sizes", [(30, 12), (25, 10, 18, 7)])
def test_svm_scores_are_each_class_s_hardest_contest_in_svc(sizes, kernel, private_solver, monkeypatch):
    if not private_solver:
        monkeypatch.delattr(sklearn_svm, "_libsvm")
    (x, y), queries = blobs(sizes), blobs(sizes, 1)[0]
    scores, arrays = scores_of(svm.svm(), x, y, queries, kernel=kernel, gamma=0.7, cost=3.0)
    options = {"kernel": kernel, "gamma": 0.7 / float(arrays["unit"]), "decision_function_shape": "ovo"}
    decisions = sklearn_svm.SVC(C=3, class_weight="balanced", **options).fit(x, y).decision_function(queries)
    contests = np.full((len(queries), len(sizes), len(sizes)), np.inf)
    first, second = np.triu_indices(len(sizes), 1)
    contests[:, first, second] = -decisions[:, None] if len(sizes) == 2 else decisions
    contests[:, second, first] = -contests[:, first, second]
    np.testing.assert_allclose(scores, contests.min(axis=2), atol=5e-3)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_psi_equals_a_plain_svc_loop(kernel):
    features, y = blobs((70, 24), features=2)
    features, good = 100 + 9 * features, y == 0
    samples = psi.draw_samples(good, 12, seed=0)
    expected = []
    for sample in samples:
        assert (len(set(sample)), good[sample].sum()) == (24, 12)
        rest = np.setdiff1d(np.arange(len(y)), sample)
        scaled = StandardScaler().fit(features[sample]).transform(features)
        passed = sklearn_svm.SVC(kernel=kernel).fit(scaled[sample], good[sample]).predict(scaled[rest])
        accuracy = reference.balanced_accuracy_score(good[rest], passed)
        expected.append(((good[rest] & ~passed).mean(), passed[~good[rest]].mean(), accuracy))
    np.testing.assert_allclose(psi.error_rates(features, good, samples, kernel), expected)


def test_psi_samples_stay_bounded():
    assert psi.draw_samples(np.arange(8000) % 2 == 0, 3, 0).shape == (3, 2 * psi.MOST_DRAWN)


def test_the_discriminant_equals_scikit_learn_s():
    (x, y), queries = blobs((20, 20, 20)), blobs((9, 9, 9), 1)[0]
    ours = scores_of(DISCRIMINANT, x, y, queries, shrinkage=0.2)[0]
    theirs = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.2).fit(x, y).decision_function(queries)
    np.testing.assert_allclose(ours - ours[:, :1], theirs - theirs[:, :1], atol=1e-9)


def test_linear_ridge_scores_one_minus_the_residual_of_the_regression():
    z, y = preshapes(np.random.default_rng(0).normal(size=(13, 8, 2))), np.arange(10) % 2
    scores = scores_of(LINEAR_RIDGE, z[:10], y, z[10:], ridge=0.05)[0]
    for each in range(2):
        basis = z[:10][y == each].T
        fitted = basis @ np.linalg.solve(basis.conj().T @ basis + 0.05 * np.eye(5), basis.conj().T @ z[10:].T)
        np.testing.assert_allclose(1 - scores[:, each], np.linalg.norm(z[10:].T - fitted, axis=0) ** 2)


def test_nearest_scores_do_not_depend_on_which_fold_measured_a_pair_first():
    def lopsided(one, others, settings):
        return np.linalg.norm(others - one, axis=1) + 1e-12 * one[0]

    classifier, (x, y), settings, shared = nearest(lopsided), blobs((10, 10)), {"neighbours": 2}, Cache()

    def scores(training, held_out, cache):
        arrays = classifier.fit(x[training], y[training], settings, SharedWork(cache))
        return classifier.score(arrays, x[held_out], settings, SharedWork(cache))

    scores(slice(10), slice(10, 20), shared)
    found = scores(slice(10, 20), slice(10), shared)
    np.testing.assert_array_equal(found, scores(slice(10, 20), slice(10), Cache()))
    distances = np.sqrt(squared_euclidean(x[:10], x[10:][y[10:] == 1]))
    np.testing.assert_allclose(-found[:, 1], np.sort(distances)[:, :2].mean(axis=1))


@pytest.mark.parametrize("seed", range(4))
def test_metrics_equal_scikit_learn_s(seed):
    random = np.random.default_rng(seed)
    truth = random.choice(4, 90, p=(0.5, 0.25, 0.15, 0.1))
    answers = np.where(random.random(90) < 0.6, truth, random.integers(0, 4, 90)) % (3 + seed % 2)
    confusion = metrics.Confusion.of(truth, answers, 4)
    precision, recall, f1, _ = reference.precision_recall_fscore_support(truth, answers, zero_division=0)
    np.testing.assert_array_equal(confusion.counts, reference.confusion_matrix(truth, answers))
    np.testing.assert_allclose([confusion.precision, confusion.recall], [precision, recall])
    assert confusion.balanced_accuracy == pytest.approx(reference.balanced_accuracy_score(truth, answers))
    assert (confusion.macro_f1, confusion.macro_precision) == pytest.approx((f1.mean(), precision.mean()))
    one_against_rest = [reference.accuracy_score(truth == each, answers == each) for each in range(4)]
    assert confusion.average_accuracy == pytest.approx(np.mean(one_against_rest))
    tied = random.integers(0, 6, 90) + (truth == 0)
    assert metrics.area_under_curve(truth == 0, tied) == pytest.approx(reference.roc_auc_score(truth == 0, tied))


def test_wilson_s_interval_equals_scipy_s():
    from scipy.stats import binomtest

    for count, total in [(0, 7), (3, 25), (40, 40)]:
        expected = binomtest(count, total).proportion_ci(method="wilson")
        assert metrics.wilson_interval(count, total) == pytest.approx(tuple(expected), abs=1e-6)


@pytest.mark.parametrize(
    ("sizes", "recalls", "group_size"),
    [
        ((2, 2), (0.65, 0.65), 1),
        ((5, 5), (0.8, 0.8), 1),
        ((300, 25, 25), (0.98, 0.6, 0.8), 1),
        ((150, 150), (0.8, 0.7), 10),
    ],
)
def test_the_interval_holds_the_true_accuracy(sizes, recalls, group_size):
    random, truth = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    groups, held = np.arange(len(truth)) // group_size, []
    for _ in range(400):
        right = random.random(len(truth))[groups] < np.take(recalls, truth)
        low, high = metrics.balanced_accuracy_interval(truth, np.where(right, truth, -1), groups)
        held.append(low <= np.mean(recalls) <= high)
    assert np.mean(held) > 0.91


@pytest.mark.parametrize("confidence", [0.8, 0.9, 0.97])
def test_conformal_sets_cover_each_class_even_a_rare_one(confidence):
    random = np.random.default_rng(0)

    def draw(sizes):
        y = np.repeat(np.arange(3), sizes)
        return random.normal(size=(len(y), 3)) + np.eye(3)[y] * (1.0, 0.6, 0.2), y

    coverage = []
    for _ in range(40):
        scores, y = draw((200, 200, 200))
        sets = offered(Calibration(*draw((750, 99, 99))).p_values(scores), scores.argmax(axis=1), confidence)
        coverage.append([sets[y == each, each].mean() for each in range(3)])
    np.testing.assert_allclose(np.mean(coverage, axis=0), confidence, atol=0.02)


def test_nothing_is_sure_without_held_out_scores():
    p_values = Calibration(np.zeros((0, 2)), np.zeros(0, int)).p_values(np.array([[1.0, 0.0]]))
    assert offered(p_values, np.array([0]), 0.9).all()


def test_groups_are_joined_through_copies():
    numbers = folds.group_numbers(["a", "", "b", "a", "", "c", "b", ""], [(1, 5), (3, 6)])
    assert sorted(np.flatnonzero(numbers == each).tolist() for each in set(numbers)) == [[0, 2, 3, 6], [1, 5], [4], [7]]


@pytest.mark.parametrize("seed", range(5))
def test_folds_keep_groups_whole_and_share_out_each_class(seed):
    groups = np.random.default_rng(seed).integers(0, 60, 400)
    y = np.digitize(groups, (40, 54))
    assigned = folds.assign_folds(y, groups, 5, seed)
    assert len(set(zip(groups, assigned, strict=True))) == len(set(groups))
    assert len(set(zip(y, assigned, strict=True))) == 15
    assert (assigned != folds.assign_folds(y, groups, 5, seed + 1)).any()
    alone = folds.assign_folds(y, np.arange(400), 5, seed)
    assert all(np.ptp(np.bincount(alone[y == each])) <= 1 for each in range(3))


def test_a_subset_keeps_rare_classes_whole():
    y = np.repeat([0, 1, 2], (500, 8, 200))
    assert np.bincount(y[folds.balanced_subset(y, 108, 0)]).tolist() == [50, 8, 50]
