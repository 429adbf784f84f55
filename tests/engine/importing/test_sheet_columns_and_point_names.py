"""What sheets and landmark files say beyond the class and the coordinates stays with the specimens."""

import csv

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from morphosort.engine import api
from morphosort.engine.kinds.landmarks.files import export_landmarks
from morphosort.engine.project.storage.folders import Opened
from morphosort.engine.reports.lot_specimens import answer_table
from morphosort.engine.workflows.inputs.opening import matched_to
from morphosort.engine.workflows.lots.arrivals import read_arrival
from morphosort.engine.workflows.lots.stages import sort_opened

NAMES = ["snout", "eye", "fin", "tail", "gill"]
OUTLINE = np.array([[0, 0], [30, 12], [70, 25], [120, 0], [40, -15]])
SHAPES = OUTLINE + np.random.default_rng(0).integers(-2, 3, (16, 5, 2))
SHAPES[1::2, 2, 1] += 20


def write_table(path, order=range(5), spelt=lambda specimen, name: name):
    rows = (f"f{n},{spelt(n, NAMES[p])},{s[p, 0]},{s[p, 1]}\n" for n, s in enumerate(SHAPES) for p in order)
    path.write_text("specimen,landmark,x,y\n" + "".join(rows))
    return path


def points(opened: Opened):
    return [opened.store.get(specimen.data) for specimen in opened.project.specimens]


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fish")
    rows = "".join(f"f{n},{'ab'[n % 2]},{'FM'[n // 8]},00{n},yes\n" for n in range(16))
    (sheet := folder / "sheet.csv").write_text("id,class,sex,File name,review\n" + rows)
    opened = api.read(write_table(folder / "fish.csv"), sheet=sheet)
    return opened, api.train(opened, "lda")


def test_other_columns_stay_and_are_exported(taught, tmp_path):
    opened, model = taught
    assert opened.project.specimens[9].columns == {"sex": "M", "File name": "009", "review": "yes"}
    table = answer_table(sort_opened(model, opened))
    assert (table.columns[-3:], table.rows[9][-3:]) == (["sex", "File name", "review (sheet)"], ["M", "009", "yes"])
    export_landmarks(opened.project, opened.store, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        assert [row["sex"] for row in csv.DictReader(file)] == list("F" * 8 + "M" * 8)
    again = api.read(tmp_path / "out.csv").project.specimens
    assert [(s.label, s.columns) for s in again] == [(s.label, s.columns) for s in opened.project.specimens]


def test_a_lot_that_lists_its_landmarks_in_another_order_gets_the_same_answers(taught, tmp_path):
    opened, model = taught
    assert model.template.points == tuple(NAMES)
    path = write_table(tmp_path / "lot.csv", [1, 2, 4, 0, 3], lambda specimen, name: name.title())
    assert [p.scores for p in api.classify(model, api.read(path))] == [p.scores for p in api.classify(model, opened)]
    assert_array_equal(points(matched_to(model.template, matched_to(model.template, api.read(path)))), SHAPES)
    arrival = read_arrival(model, [path], opened.store)
    assert_array_equal([opened.store.get(specimen.data) for specimen in arrival.specimens], SHAPES)


@pytest.mark.parametrize("slip", ["Snout", "snout ", "snuot"])
@pytest.mark.parametrize("culprit", [0, 7])
def test_one_mistyped_name_changes_no_other_specimen(tmp_path, slip, culprit):
    path = write_table(tmp_path / "f.csv", spelt=lambda n, name: slip if (n, name) == (culprit, "snout") else name)
    opened = api.read(path)
    assert_array_equal(points(opened), SHAPES)
    assert [problem.specimens for problem in opened.problems] == ([(f"f{culprit}",)] if slip == "snuot" else [])


def test_files_of_one_specimen_are_matched_by_name(tmp_path):
    for n, order in enumerate([range(5), [4, 3, 2, 1, 0], range(5), [0, 1, 3, 4]]):
        rows = "".join(f"{NAMES[p]},{SHAPES[n, p, 0]},{SHAPES[n, p, 1]}\n" for p in order)
        (tmp_path / f"f{n}.csv").write_text("landmark,x,y\n" + rows)
    expected = SHAPES[:4].astype(float)
    expected[3, 2] = np.nan
    assert_array_equal(points(api.read(tmp_path)), expected)
