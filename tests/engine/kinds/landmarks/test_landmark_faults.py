import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.io.raw_specimen import ReadOptions
from morphosort.engine.io.records import read_records
from morphosort.engine.kinds.landmarks.checks.copies import first_copies
from morphosort.engine.kinds.landmarks.checks.faults import Fault, find_faults
from morphosort.engine.kinds.landmarks.checks.fixes import estimate_missing, reflect, without_landmarks
from morphosort.engine.kinds.landmarks.geometry.shapes import as_points, preshapes
from morphosort.engine.project.specimens import with_points
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Specimen, Template


def scattered(points, seed=0):
    """Each shape moved, turned and scaled at random."""
    rng = np.random.default_rng(seed)
    turn, move = rng.normal(size=(2, len(points), 1, 2)) @ [1, 1j]
    return as_points((points @ [1, 1j]) * turn + 10 * move)


def simulated(sizes, k=10, noise=0.02):
    """Unrelated classes of these sizes."""
    rng = np.random.default_rng(1)
    return scattered(np.concatenate([rng.normal(size=(k, 2)) + rng.normal(0, noise, (n, k, 2)) for n in sizes]))


def size_of(points):
    return np.ptp(points, axis=0).max()


@pytest.mark.parametrize("k", [8, 80, 400])
def test_planted_faults_are_found_whatever_the_position_size_and_rotation(k):
    points = simulated([30, 30, 30], k)
    points[3] = reflect(points[3])
    points[20, [1, 6]] = points[20, [6, 1]]
    points[40, 5] += 0.2 * size_of(points[40])
    points[50, [0, 2]] = np.nan
    points[70] = (100 * points[65] / size_of(points[65])).round(2)
    points[80] = reflect(points[80])
    points[80, 4] = np.nan
    expected = [
        Fault(3, "mirrored"),
        Fault(20, "swapped", (1, 6)),
        Fault(40, "outlier", (5,)),
        Fault(50, "missing-landmarks", (0, 2)),
        Fault(80, "missing-landmarks", (4,)),
        Fault(80, "mirrored"),
    ]
    assert find_faults(points) == expected
    assert find_faults(scattered(points, 5)) == expected


def test_one_specimen_is_judged_against_a_reference():
    specimen, *taught = simulated([30, 30])
    reference = preshapes(np.array(taught))
    swapped = specimen[[0, 1, 7, 3, 4, 5, 6, 2, 8, 9]]
    assert find_faults(specimen[None], reference) == []
    assert find_faults(taught[0][None], reference) == []
    assert find_faults(reflect(specimen)[None], reference) == [Fault(0, "mirrored")]
    assert find_faults(swapped[None], reference) == [Fault(0, "swapped", (2, 7))]


@pytest.mark.parametrize("sizes", [[1], [2], [4], [6], [12] * 20, [100, 100, 4]])
def test_clean_sets_raise_no_alarm(sizes):
    assert find_faults(simulated(sizes)) == []


def test_slender_shapes_may_bend_either_way():
    rng = np.random.default_rng(0)
    x = np.linspace(-1, 1, 10)
    bent = np.array([np.column_stack([x, bend * x**2]) for bend in rng.normal(0, 0.1, 200)])
    assert find_faults(bent + rng.normal(0, 0.005, bent.shape)) == []


@pytest.mark.parametrize("count", [2, 40])
def test_of_equally_many_left_and_right_wings_one_side_is_mirrored(count):
    points = simulated([count])
    points[1::2] = reflect(points[1::2])
    assert find_faults(points) == [Fault(n, "mirrored") for n in range(1, count, 2)]


@pytest.mark.filterwarnings("error")
def test_shapeless_specimens_are_not_judged():
    points = simulated([10])
    points[0], points[1] = 0.1, np.nan
    assert find_faults(points) == [Fault(1, "missing-landmarks", tuple(range(10)))]


def test_every_copy_points_to_the_first():
    copies = scattered(simulated([1]).repeat(30, axis=0))
    assert (first_copies(copies).tolist(), find_faults(copies)) == ([0] * 30, [])


def test_reflection_keeps_the_centre_and_missing_points():
    points = np.array([[0, 0], [np.nan, np.nan], [1, 5], [5, 2]])
    assert_array_equal(reflect(points), [[4, 0], [np.nan, np.nan], [3, 5], [-1, 2]])


def test_two_points_and_one_reference_place_the_rest():
    square = preshapes(np.array([[[0.0, 0], [1, 0], [1, 1], [0, 1]]]))
    points = np.array([[5, 5], [5, 7], [np.nan, np.nan], [np.nan, np.nan]])
    assert_allclose(estimate_missing(points, square), [[5, 5], [5, 7], [3, 7], [3, 5]])
    points[1] = np.nan
    with pytest.raises(MorphosortError, match="two others"):
        estimate_missing(points, square)


def test_estimates_follow_the_specimens_own_class():
    truth, *others = simulated([20, 60])
    points = truth.copy()
    points[:2] = np.nan
    estimate = estimate_missing(points, preshapes(np.array(others)))
    assert_array_equal(estimate[2:], truth[2:])
    assert_allclose(estimate, truth, atol=0.05 * size_of(truth))  # The other class is far further off.


def real_faults(real_data, file):
    readings = read_records(real_data / "landmarks" / file, ReadOptions())
    return [(readings[fault.index].name, fault) for fault in find_faults(np.array([r.data for r in readings]))]


def test_real_mirrored_dragonflies(real_data):
    faults = real_faults(real_data, "dragonflies/orthetrum_forewing.tps")
    names = ["ORTCOE009", "ORTJUL003", "ORTJUL009", "ORTPRU009", "ORTTRI009", "ORTTRI010"]
    assert [(name, fault.code) for name, fault in faults] == [(name, "mirrored") for name in names]


def test_real_missing_trilobite_points(real_data):
    faults = real_faults(real_data, "trilobites/cephala.tps")
    missing = [len(fault.points) for _, fault in faults if fault.code == "missing-landmarks"]
    assert (len(missing), sum(missing)) == (15, 34)


def test_real_leaves_of_many_forms_raise_few_alarms(real_data):
    assert len(real_faults(real_data, "passiflora/leaves.txt")) < 0.01 * 3319


def test_dropping_a_landmark_keeps_the_distances_between_the_others():
    store, template = Store(), Template(points=tuple("abcde"), links=((0, 1), (3, 4)), distances=((0, 4), (1, 2)))
    specimen = with_points(Specimen("1", "one", {}), simulated([1], 5)[0], store)
    _, left = without_landmarks(Project("landmarks", specimens=(specimen,), template=template), store, [1])
    assert left == Template(points=tuple("acde"), links=((2, 3),), distances=((0, 3),))
