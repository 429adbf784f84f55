"""The spot check, and the list of what stands in a verdict's way."""

from dataclasses import replace

import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMenu
from small_projects import simulated_project, taught, write_specimens

from morphosort.engine import api
from morphosort.engine.project import edits
from morphosort.engine.project.share_limits import parse_limits
from morphosort.engine.reports.lot import lot_report


@pytest.fixture
def lot(user, tmp_path):
    api.with_limits(taught(simulated_project("landmarks", 160)), "at most 10% bad").save(tmp_path / "m.msmodel")
    user.drop(tmp_path / "m.msmodel", write_specimens(tmp_path / "Sack 9", "landmarks", 150, classes=1, seed=1).parent)
    user.settle()
    return user.workspace.checking.panel


def confirm(user, sheet):
    user.wait_for(sheet.confirm.isEnabled)
    user.press(sheet.confirm.text())
    user.settle()


def test_one_sheet_earns_the_pass_that_is_signed(user, lot, tmp_path):
    assert user.workspace.review.panel.band.word.text() == "Undecided"
    user.press("Spot check")
    assert (len(lot.tiles), lot.headline.text()) == (30, "These were called “good”. Click any that is not.")
    confirm(user, lot)
    assert (user.window.steps.current, user.workspace.open_lot.lot.assessment.outcome) == ("sign-off", "pass")
    user.type("Operator", "Bench 1")
    user.press("Sign off")
    user.settle()
    signed = api.open_lot(user.document.folder)
    assert (signed.assessment.outcome, bool(signed.signed_in)) == ("pass", True)


def test_a_fault_of_a_new_class_makes_the_check_grow_and_is_kept_with_its_note(user, lot):
    user.press("Spot check")
    tile = user.wait_for(lambda: lot.tiles)[3]
    QTest.mouseClick(tile, Qt.MouseButton.LeftButton)
    menu = user.dialog(QMenu)
    QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(menu.actions()[-1]).center())
    user.answer_with_text("mouldy")
    user.settle()
    faulty = tile.drawn.id
    confirm(user, lot)
    result = user.workspace.open_lot.lot.assessment
    assert (result.spot_check.checked, result.spot_check.faults, result.outcome) == (30, 1, "undecided")
    user.step("review")
    user.context.pick([faulty])
    user.type("Note", "green spots")
    user.reopen(user.document.folder)
    assert (user.project.by_id[faulty].decision, user.project.lot.notes) == ("mouldy", {faulty: "green spots"})


def test_deleting_a_fault_does_not_take_it_out_of_the_spot_check(user, lot):
    drawn = user.workspace.open_lot.lot.assessment.spot_check.waiting
    checked = edits.change(user.project, drawn, decision="good")
    user.document.edit("Decide", edits.change(checked, drawn[:1], decision="bad"))
    for _ in range(2):
        user.context.pick(drawn[:1])
        user.menu("remove")
        user.settle()
        assert user.workspace.open_lot.lot.assessment.spot_check.faults == 1


def test_deleting_a_tray_on_which_nothing_was_found_earns_no_pass(user, tmp_path):
    Image.new("L", (200, 200), 3).save(tmp_path / "dark.png")
    user.press("No model")
    user.settle()
    user.drop(tmp_path / "dark.png")
    user.settle()
    user.document.edit("Limit", replace(user.project, limits=parse_limits(["at most 10% bad"])))
    user.menu("remove")
    user.settle()
    assert "nothing-found" in [each.code for each in user.workspace.open_lot.lot.assessment.blockers]


def test_an_unread_file_is_listed_until_a_person_dismisses_it(user, lot, tmp_path):
    (tmp_path / "pm.tps").write_text("")
    user.drop(tmp_path / "pm.tps")
    user.settle()
    blockers = user.workspace.review.panel.blockers
    assert [each.code for each in blockers.blockers] == ["unread", "spot-check"]
    user.press("None missing…")
    user.press("None is missing")
    user.settle()
    assert [each.code for each in blockers.blockers] == ["spot-check"]


@pytest.mark.parametrize("command", ["exclude", "remove"])
def test_taking_out_the_bad_ones_earns_no_pass(user, lot, tmp_path, command):
    user.drop(write_specimens(tmp_path / "Sack 10", "landmarks", 60, seed=2))
    user.settle()
    user.menu("undo")
    assert "Undo took 1 file out" in user.notices
    user.press("Put back")
    user.settle()
    user.context.pick([each for each, answer in user.workspace.review.answers.items() if answer.best == "bad"])
    user.menu(command)
    user.settle()
    assert "taken-out" in [each.code for each in user.workspace.open_lot.lot.assessment.blockers]


def test_the_report_names_an_import_that_was_undone(user, lot, tmp_path):
    def undone():
        user.settle()
        blocks = lot_report(user.workspace.open_lot.lot, paper=True).blocks
        return [row[0] for block in blocks for row in getattr(block, "rows", ()) if "with Undo" in str(row[-1])]

    user.document.edit("Describe", edits.with_lot(user.document.project, supplier="Farm"))
    user.drop(path := write_specimens(tmp_path / "Sack 10", "landmarks", 60, seed=2))
    assert undone() == []
    for command, named in [("undo", True), ("undo", True), ("redo", True), ("redo", False), ("undo", True)]:
        user.menu(command)
        assert undone() == [path.name] * named
    user.drop(path)
    assert undone() == []
