"""The studies of shape, and semilandmarks, through to their files and the reopened project."""

import csv

import numpy as np
import pytest
from lab_files import write_leaves
from landmark_sets import KITE, write_arches, write_lobed_pictures, write_lobed_tray, write_skulls
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox, QLabel
from small_projects import write_shapes

from morphosort.engine import api
from morphosort.engine.project.formats.outputs import Output, require_free
from morphosort.widgets.kinds.landmarks.studies.asymmetry import DesignDialog
from morphosort.widgets.plots.figure import Figure


def studied(user, name):
    user.menu(name)
    user.settle()
    return user.workspace.result_tabs.pages[name]


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def test_shape_space_has_equal_scales_is_linked_and_exports_every_component(user, tmp_path):
    user.bring_in(write_leaves(tmp_path))
    page = studied(user, "shapes")
    (figure,) = user.showing(Figure)
    (panel,) = figure.panels  # The shape under the pointer is no part of what is saved.
    assert panel.box.viewPixelSize()[0] == pytest.approx(panel.box.viewPixelSize()[1], rel=0.01)
    scores = page.result.space.scores
    row = scores[:, 0].argmax()
    user.click_at(panel.box, scores[row, :2])
    assert user.document.current is user.project.specimens[row]
    QTest.mouseMove(*user.spot(panel.box, scores[row, :2]))
    user.wait_for(lambda: user.document.current.name in [each.text() for each in user.showing(QLabel, None, page)], 5)
    for button, ask in (("S", lambda: user.save_plot(figure)), ("E", lambda: user.press("Export scores…", page))):
        ask()
        rows = rows_of(user.answer_with_path(tmp_path / f"{button}.csv"))
        assert [each["name"] for each in rows] == [each.name for each in user.project.specimens]
        np.testing.assert_allclose([[float(each[f"PC{n + 1}"]) for n in range(28)] for each in rows], scores)
    require_free(tmp_path / "S.csv", Output.PLOT)  # Each may be replaced by a later one.
    require_free(tmp_path / "E.csv", Output.STUDY_TABLE)
    user.press("Report…", page)
    text = user.answer_with_path(tmp_path / "shapes.html").read_text(encoding="utf-8")
    assert (text.count("<img"), page.result.verdict in text) == (1, True)


def test_every_study_of_3d_shapes_draws_all_its_tabs_and_is_kept(start, tmp_path):
    user, verdicts = start(), {}
    user.bring_in(write_skulls(tmp_path))
    for name in ("shapes", "canonical", "size", "grids", "disparity", "anova"):
        page = studied(user, name)
        for position in reversed(range(page.tabs.count())):
            page.tabs.setCurrentIndex(position)
            user.breathe()
        verdicts[name] = page.verdict.text()
    assert verdicts["anova"].startswith("Shape differs by class")
    assert verdicts["size"].startswith("Shape changes with size")
    for term in ("cage", "size", "class × cage"):
        user.choose("Add a term", term)
        user.settle()
    effects = user.workspace.result_tabs.pages["anova"].result.effects
    assert [each.name for each in effects] == ["size", "class", "cage", "class × cage"]
    for term in ("class", "size"):
        user.press(f"Remove {term}")
        user.settle()
    verdicts["anova"] = user.workspace.result_tabs.pages["anova"].verdict.text()
    assert verdicts["anova"].startswith("No difference in shape by cage")
    assert not user.project.recipe.settings
    folder = user.document.folder
    user.leave()

    user = start()
    user.drop(folder)
    user.settle()
    assert {name: user.workspace.result_tabs.pages[name].verdict.text() for name in verdicts} == verdicts


def test_semilandmarks_are_chosen_in_settings_and_a_lot_gets_them_too(user, tmp_path):
    user.bring_in(write_arches(tmp_path / "taught"))
    user.choose("Curves", "12 semi")
    user.settle()
    even = np.transpose(user.presenter.curve_marks.dots.getData())
    steps = np.linalg.norm(np.diff(even, axis=0), axis=1)
    assert (len(even), steps.std() / steps.mean()) == (12, pytest.approx(0, abs=0.01))
    user.press("Slide along the curves")
    user.settle()
    assert np.abs(np.transpose(user.presenter.curve_marks.dots.getData()) - even).max() > 0.01
    user.validate()
    assert user.workspace.model.validation.confusion.balanced_accuracy == 1
    user.menu("save-model")
    model = user.answer_with_path(tmp_path / "arches.msmodel")
    user.drop(model, write_arches(tmp_path / "lot", count=6, seed=1))
    user.wait_for(lambda: user.workspace and user.project.lot and user.workspace.open_lot.lot)
    user.settle()
    assert [each.best for each in user.workspace.open_lot.lot.verdicts] == ["high"] * 3 + ["low"] * 3
    assert len(user.presenter.curve_marks.dots.getData()[0]) == 12


def draw_every_tab(user, page):
    for position in reversed(range(page.tabs.count())):
        page.tabs.setCurrentIndex(position)
        user.breathe()


def test_pictures_become_outlines_whose_harmonics_are_chosen(user, tmp_path):
    write_lobed_pictures(tmp_path / "seeds")
    user.bring_in(tmp_path / "seeds")
    user.menu("outline-shapes")
    user.wait_for(lambda: user.workspace and user.project.kind == "landmarks")
    user.settle()
    assert user.window.steps.current == "measure"
    assert sorted(each.label for each in user.project.specimens) == ["four"] * 8 + ["three"] * 8
    assert len(user.presenter.curve_marks.dots.getData()[0]) == 96
    page = studied(user, "fourier")
    draw_every_tab(user, page)
    user.choose(user.find("Harmonics", QComboBox, page), "4")
    user.settle()
    page = user.workspace.result_tabs.pages["fourier"]
    assert (page.result.coefficients.shape, user.project.recipe.settings) == ((16, 4, 4), {"harmonics": 4})
    assert "by 4 elliptic Fourier harmonics" in studied(user, "shapes").result.methods


def test_asymmetry_asks_for_what_it_cannot_find(user, tmp_path):
    rng, fish = np.random.default_rng(0), np.repeat(np.arange(10), 2)
    points = KITE + rng.normal(0, 0.2, (10, 5, 2))[fish] + rng.normal(0, 0.02, (20, 5, 2))
    user.bring_in(
        write_shapes(tmp_path / "kites.csv", points, tag=[f"t{each}" for each in fish], pond=["a"] * 10 + ["b"] * 10)
    )
    user.menu("asymmetry")
    dialog = user.dialog(DesignDialog)
    user.choose(dialog.whose, "tag")
    dialog.accept()
    user.settle()
    page = user.workspace.result_tabs.pages["asymmetry"]
    draw_every_tab(user, page)
    assert page.result.repeatability == pytest.approx(0.99, abs=0.01)
    user.press("Report…", page)
    assert "Evolution 52" in user.answer_with_path(tmp_path / "error.html").read_text(encoding="utf-8")


def test_a_model_of_outlines_sorts_a_lot_of_photos_and_trays(user, tmp_path):
    write_lobed_pictures(tmp_path / "taught", 40)
    api.train(api.outlines(api.read(tmp_path / "taught"))).save(tmp_path / "lobes.msmodel")
    write_lobed_pictures(tmp_path / "lot", 12, seed=1)
    user.drop(tmp_path / "lobes.msmodel", tmp_path / "lot")
    user.wait_for(lambda: user.workspace and user.project.lot and user.workspace.open_lot.lot)
    user.settle()
    user.drop(write_lobed_tray(tmp_path / "tray.png", [3] * 5, 2))
    user.settle()
    assert [each.best for each in user.workspace.open_lot.lot.verdicts] == ["four"] * 6 + ["three"] * 11
    user.context.pick([user.project.specimens[-1].id])
    user.step("find")
    user.settle()
    pane, point = user.presenter.tray.pane, user.presenter.trays.tools.outlines.places[1].point
    user.stroke(pane, point)
    assert user.document.current.name == "tray no. 02"
    for tool, count in ("This is not", 10), ("This is one", 11):
        user.press(tool)
        user.stroke(pane, point)
        user.settle()
        assert [each.best for each in user.workspace.open_lot.lot.verdicts] == ["four"] * 6 + ["three"] * count
    before = user.project
    user.reopen(user.document.folder)
    assert user.project == before
    assert not [each.message for each in user.workspace.open_lot.lot.warnings if each.code.startswith("drift")]
