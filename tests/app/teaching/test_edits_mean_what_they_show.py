"""An edit reaches the specimens that the user sees and means, and no others."""

import time

import pytest
from lab_files import write_tray
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QWidget
from small_projects import saved, simulated, simulated_project, taught, write_shapes, write_specimens

from morphosort.engine.project.storage.folders import open_project

CONTROL = Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def shapes(user, tmp_path):
    opened = simulated_project("landmarks")
    folder = saved(opened, tmp_path / "shapes.morphosort")
    taught(opened).save(tmp_path / "shapes.msmodel")
    user.drop(folder)
    user.settle()
    return folder


@pytest.fixture
def lot(user, shapes, tmp_path):
    path = write_shapes(tmp_path / "lot.csv", simulated("landmarks", seed=1)[0])
    user.drop(tmp_path / "shapes.msmodel", path)
    user.settle()
    return path


def test_keys_pass_over_what_a_filter_hides(user, shapes):
    user.key(Qt.Key.Key_A, CONTROL)
    user.choose("Show", "bad")
    user.key("0")
    assert [each.label for each in user.project.specimens] == ["good", ""] * 10
    user.choose("Show", "No class")
    user.key("1")
    user.key("1")
    assert [each.label for each in user.project.specimens].count("bad") == 2


def test_an_import_ends_with_its_project(user, shapes, tmp_path):
    user.preview(write_specimens(tmp_path / "more", "landmarks"))
    user.drop(saved(simulated_project("image"), tmp_path / "other.morphosort"))
    user.settle()
    assert user.project.kind == "image"
    assert not user.showing(QDialog)


def test_a_later_import_reads_as_the_first_did(user, tmp_path):
    preview = user.preview(write_specimens(tmp_path / "first", "landmarks"))
    user.press("y runs down the picture")
    user.confirm(preview)
    user.bring_in(write_specimens(tmp_path / "second", "landmarks", seed=1))
    assert user.project.y_down


def test_accepting_several_keeps_each_ones_own_class(user, lot):
    user.key(Qt.Key.Key_A, CONTROL)
    user.key(Qt.Key.Key_Return)
    assert [each.decision for each in user.project.specimens] == ["good", "bad"] * 10


def test_text_typed_without_enter_is_kept(user, lot):
    user.key("1")
    field, folder = user.find("Operator"), user.document.folder
    field.setFocus()
    QTest.keyClicks(field, "Bench 2")
    user.leave()
    assert open_project(folder).project.lot.operator == "Bench 2"


def test_text_typed_before_a_drop_is_kept_though_the_window_is_not_active(user, tmp_path):
    user.press("No model")
    user.settle()
    field, file_manager = user.find("Number"), QWidget()
    field.setFocus()
    file_manager.show()
    file_manager.activateWindow()
    user.wait_for(file_manager.isActiveWindow, 10)
    QTest.keyClicks(field, "S-17")
    user.drop(write_tray(tmp_path / "tray.png", 4))
    assert user.project.lot.name == "S-17"
    file_manager.close()
    user.settle()


def test_a_lot_dropped_twice_is_pointed_out_and_a_cancelled_sort_resumes(user, lot, monkeypatch):
    def endless(model, project, store, progress):
        while True:
            progress(0.5)
            time.sleep(0.01)

    with monkeypatch.context() as patch:
        patch.setattr("morphosort.engine.workflows.lots.lot.sort", endless)
        user.drop(lot)
        user.wait_for(lambda: user.window.jobs.is_running("sort") and user.window.status.cancel.isVisible(), 20)
    user.window.status.cancel.click()
    user.press("Sort again")
    user.settle()
    assert len(user.workspace.review.answers) == 40
    assert user.notices.startswith("The same specimen 2 times")


def test_a_corrected_decision_reaches_the_project(user, lot):
    folder, specimen = user.document.folder, user.document.current
    for key, label in (("1", "bad"), ("2", "good")):
        user.drop(folder)
        user.settle()
        user.step("review")
        user.context.pick([specimen.id])
        user.key(key)
        user.menu("add-to-training")
        user.settle()
        assert [(each.id, each.label) for each in user.project.specimens[20:]] == [(specimen.id, label)]


def test_a_pixel_size_can_be_corrected_and_a_crop_keeps_its_size(user, tmp_path):
    user.drop(saved(simulated_project("image"), tmp_path / "pictures.morphosort"))
    user.settle()
    user.key(Qt.Key.Key_A, CONTROL)
    for size in ("5", "0.5"):
        user.menu("set-spacing")
        user.answer_with_text(size)
        user.choose("Crop", "This size")
        assert user.project.recipe.settings["width"] == 10
        user.click_row(0)
    assert [each.spacing for each in user.project.specimens[:2]] == [(0.5, 0.5), (5, 5)]
    user.step("find")
    user.view("Crop")
    user.settle()
    user.press("Save histogram…")
    user.press("Save as…", user.dialog(QDialog))
    rows = user.answer_with_path(tmp_path / "histogram.csv").read_text().splitlines()
    assert sum(float(row.split(",")[3]) for row in rows if ",crop," in row) == pytest.approx(100)


def test_review_comes_back_to_a_doubtful_specimen_that_was_passed_over(user, tmp_path):
    taught(simulated_project("landmarks", 6)).save(tmp_path / "unsure.msmodel")
    user.drop(tmp_path / "unsure.msmodel", write_shapes(tmp_path / "lot.csv", simulated("landmarks", 3, seed=1)[0]))
    user.settle()
    first = user.document.current.id
    user.click_row(2)
    user.key("1")
    assert user.document.current.id == first
    user.click_row(2)
    user.step("sign-off")
    user.step("review")
    assert user.document.current.id == first
