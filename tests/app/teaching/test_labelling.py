"""From specimens without classes to a model, through the Label step."""

import threading

import pytest
from lab_files import WRITERS, write_leaves
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from technician import LEFT

from morphosort.app.teaching import advisor
from morphosort.engine import api
from morphosort.engine.workflows.labelling.advice import advise


def unlabelled(user, folder, write=write_leaves):
    """Imports them, and gives their true classes by name."""
    user.bring_in(write(folder / "new", labelled=False))
    user.step("label")
    user.settle()
    return {each.name: each.label for each in api.read(write(folder / "truth")).project.specimens}


def answer(user, truth, count):
    step = user.workspace.label_step
    for _ in range(count):
        asked = user.project.by_id[user.wait_for(lambda: step.asked, 60)]
        assert user.document.selection == (asked.id,)
        if (name := truth[asked.name]) in user.project.classes:
            user.key(str(user.project.classes.index(name) + 1))
        else:
            user.press("New class…")
            user.answer_with_text(name)
        assert user.project.by_id[asked.id].given_label == name
    user.finish_jobs()


@pytest.mark.parametrize("kind", WRITERS)
def test_each_label_brings_the_next_question_and_new_suggestions(kind, user, tmp_path):
    truth = unlabelled(user, tmp_path, WRITERS[kind])
    browser = user.workspace.browser
    assert browser.view is browser.gallery
    assert len(browser.rows.sections) > 1
    order = [each.id for each in browser.rows.rows]
    answer(user, truth, 11)
    advice = advise(user.project, user.document.store)
    assert user.document.selection == advice.questions
    shown = {each.id: guess.name for each in browser.rows.rows if (guess := browser.rows.listing.guess_of(each))}
    assert shown == {each: found.label for each, found in advice.suggestions.items()} != {}
    assert "a class needs 9 labels" in user.workspace.label_step.score.sentence.text()
    assert [each.id for each in browser.rows.rows] == order


def test_accepted_suggestions_are_one_step_marked_and_never_scored(user, tmp_path):
    truth = unlabelled(user, tmp_path)
    answer(user, truth, 20)
    while not user.window.commands.actions["accept-sure"].isEnabled():
        assert sum(bool(each.label) for each in user.project.specimens) < 60
        answer(user, truth, 1)
    before = user.project
    user.menu("accept-sure")
    taken = [each for each in user.project.specimens if each.suggested]
    assert len(taken) > 5
    assert sum(each.label == truth[each.name] for each in taken) > 0.8 * len(taken)
    assert user.workspace.browser.rows.listing.captions[0](taken[0]) == f"{taken[0].label} (accepted)"
    user.menu("undo")
    assert user.project == before
    user.menu("redo")
    user.validate()
    assert set(user.workspace.model.validation.ids) == {each.id for each in before.specimens if each.label}


def test_a_heading_a_drag_and_a_lasso_label_whole_selections(user, tmp_path):
    unlabelled(user, tmp_path)
    step, gallery, rows = user.workspace.label_step, user.workspace.browser.gallery, user.workspace.browser.rows
    gallery.verticalScrollBar().setValue(0)
    QTest.mouseClick(gallery.viewport(), LEFT, pos=gallery.heading_area(0).center())
    user.press("New class…")
    user.answer_with_text("first")
    size = rows.sections[1][0]
    assert [each.label for each in rows.rows] == ["first"] * size + [""] * (len(rows.rows) - size)

    user.click_row(size)
    button = step.classes.buttons["first"]
    target = gallery.viewport().mapFromGlobal(button.mapToGlobal(button.rect().center()))
    user.drag_over(gallery.viewport(), gallery.visualRect(rows.index(size, 0)).center(), target)
    assert [each.label for each in rows.rows[size : size + 2]] == ["first", ""]

    specimen_map, box = step.advisor.specimen_map, step.map.figure.panels[0].box
    (_, right), (low, high) = box.viewRange()
    corners = [
        user.spot(box, (x, 0.99 * y)) for x, y in ((0, low), (0.99 * right, low), (0.99 * right, high), (0, high))
    ]
    canvas = corners[0][0]
    user.window.activateWindow()
    user.wait_for(user.window.isActiveWindow)
    QTest.mousePress(canvas, LEFT, pos=corners[0][1])
    for _, corner in corners[1:]:
        user.pause(0.03)
        QTest.mouseMove(canvas, corner)
    QTest.mouseRelease(canvas, LEFT, pos=corners[-1][1])
    QTest.keyClick(canvas, "1")
    across, pixel = dict(zip(specimen_map.ids, specimen_map.coordinates[:, 0], strict=True)), box.viewPixelSize()[0]
    chosen = set(user.document.selection)
    assert {i for i, x in across.items() if x > 2 * pixel} <= chosen <= {i for i, x in across.items() if x > -2 * pixel}
    assert {each.label for each in user.document.selected} == {"first"}


def test_skipping_and_excluding_go_on_to_another_and_leave_the_rest_in_place(user, tmp_path):
    unlabelled(user, tmp_path)
    step, rows = user.workspace.label_step, user.workspace.browser.rows
    order, seen = [each.id for each in rows.rows], [step.asked]
    for key in (Qt.Key.Key_Return, "x", Qt.Key.Key_Return):
        user.key(key)
        user.settle()
        seen.append(step.asked)
    assert len(set(seen) - {""}) == 4
    assert [each.id for each in rows.rows] == order


def test_validate_does_not_wait_for_the_describing(user, tmp_path, monkeypatch):
    starts = []

    def endless(project, store, progress):
        starts.append(project)
        while True:
            progress(0, "")
            threading.Event().wait(0.01)

    monkeypatch.setattr(advisor, "describe_ahead", endless)
    user.bring_in(write_leaves(tmp_path))
    user.wait_for(lambda: starts)
    assert user.validate().verdict.text()
    user.wait_for(lambda: len(starts) == 2)
    user.press("Cancel")
    user.pause(0.8)
    assert user.window.jobs.idle
    assert len(starts) == 2
