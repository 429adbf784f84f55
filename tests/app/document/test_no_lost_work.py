"""Saving, locking, recovering, and jobs that are interrupted."""

import errno
import gc
import os
import shutil
import threading
import weakref

import pytest
from crash_victim import kill_at_random
from lab_files import WRITERS, write_leaves
from PySide6.QtWidgets import QApplication
from small_projects import command
from wanderer import Wanderer

from morphosort.app.shell.docks import Dock
from morphosort.app.teaching import workspace as teaching
from morphosort.engine.project.storage.folders import open_project


@pytest.fixture
def saved(user, tmp_path):
    user.bring_in(write_leaves(tmp_path / "in"))
    user.menu("save-as")
    return user.answer_with_path(tmp_path / "leaves.morphosort")


@pytest.fixture
def slow_validation(monkeypatch):
    """Validation that goes on until it is let go, like one long native call."""
    release, real = threading.Event(), teaching.teach_model

    def held(project, store, progress, so_far):
        model = real(project, store)
        release.wait(60)
        return model

    monkeypatch.setattr(teaching, "teach_model", held)
    yield release
    release.set()


def test_a_moved_project_reopens_as_it_was(user, saved, start, tmp_path):
    user.key("2")
    verdict = user.validate("Linear discriminant").verdict.text()
    user.window.docks.docks[Dock.SPECIMENS].close()
    before = user.project
    user.leave()
    shutil.rmtree(tmp_path / "in")
    user = start()
    user.drop(saved.rename(tmp_path / "Blätter 2"))
    user.settle()
    assert user.project == before
    assert user.workspace.result_tabs.pages["model"].verdict.text() == verdict
    assert not user.document.is_stale("model")
    user.step("validate")
    user.press("Details")  # As it was, since the method was chosen there.
    assert not user.window.docks.docks[Dock.SPECIMENS].isVisible()
    user.menu("reset-layout")
    assert user.window.docks.docks[Dock.SPECIMENS].isVisible()


def test_edits_save_themselves(user, saved):
    user.key("x")
    user.settle()
    assert open_project(saved).project == user.project


def test_a_second_window_is_kept_out(user, saved, start):
    second = start()
    second.drop(saved)
    second.settle()
    assert second.workspace is None
    assert "open in another Morphosort window" in second.notices


def test_unnamed_work_is_recovered_despite_the_lock_that_a_crash_left(user, start, tmp_path):
    user.bring_in(write_leaves(tmp_path / "in"))
    shutil.copytree(user.document.folder.parent, user.document.folder.parent.with_name("crashed"))
    before = user.project
    user.leave()
    user = start()
    user.window.session.unnamed.offer_recovery()
    assert "was recovered" in user.notices
    user.press("Open it")
    user.settle()
    assert user.document.folder.parent.name == "crashed"
    assert user.project == before


def test_a_full_disk_gives_a_lasting_notice_and_keeps_the_good_copy(user, saved, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    good = user.project
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        user.key("x")
        user.settle()
        assert "the disk is full" in user.notices
        user.menu("close")
        user.press("Cancel")
    user.press("Save elsewhere…")
    user.answer_with_path(tmp_path / "elsewhere.morphosort")
    user.settle()
    assert not user.notices
    assert open_project(tmp_path / "elsewhere.morphosort").project == user.project != good


@pytest.mark.parametrize("folder_stays", [False, True])
def test_a_vanished_drive_is_noticed_and_the_work_saved_elsewhere(user, saved, tmp_path, folder_stays):
    user.settle()
    shutil.rmtree(saved, ignore_errors=True)
    if folder_stays:
        saved.mkdir(exist_ok=True)
    user.key("x")
    user.settle()
    assert "not being saved" in user.notices
    user.press("Save elsewhere…")
    rescued = open_project(user.answer_with_path(tmp_path / "rescued.morphosort"))
    assert rescued.project == user.project
    assert not rescued.problems


def test_a_damaged_result_is_named_and_the_rest_opens(user, saved):
    user.validate("Linear discriminant")
    before = user.project
    user.menu("close")
    user.settle()
    (saved / "results/model.zip").write_bytes(b"PK")
    user.drop(saved)
    user.settle()
    assert "model.zip is damaged" in user.notices
    assert user.project == before


def test_a_move_that_ends_after_closing_is_whole(user, saved, tmp_path):
    before, session = user.project, user.window.session
    session.leave()
    session._autosave.save_as(tmp_path / "moved.morphosort", lambda: None)
    user.settle()
    assert user.workspace is None
    assert open_project(tmp_path / "moved.morphosort").project == before


def test_closing_frees_the_project_and_its_panels(user, saved):
    held = [weakref.ref(each) for each in (user.validate("Linear discriminant"), user.document.store, user.project)]
    user.menu("close")
    user.settle()
    gc.collect()
    assert [each() for each in held] == [None] * 3


@pytest.mark.parametrize("kind", WRITERS)
def test_a_reviewed_lot_leaves_no_widget_behind(kind, user, tmp_path):
    specimens, counts = WRITERS[kind](tmp_path / "in"), []
    command("train", specimens, "-o", tmp_path / "m.msmodel")
    for _ in range(2):
        user.drop(tmp_path / "m.msmodel", specimens)
        user.settle()
        user.key("1")
        user.menu("save-as")
        user.answer_with_path(tmp_path / f"lot {len(counts)}.morphosort")
        user.menu("close")
        user.settle()
        gc.collect()
        counts.append(len(QApplication.allWidgets()))
    assert counts[1] <= counts[0]


def test_a_job_that_ends_while_the_panels_are_freed_reaches_none_of_them(user, saved):
    freed = []
    for dock in user.window.docks.docks.values():
        if panel := dock.widget():
            panel.destroyed.connect(lambda: freed.append(user.window.jobs.changed.emit()))
    user.menu("close")
    user.settle()
    assert len(freed) > 3


def test_a_cancelled_job_delivers_nothing(user, saved, slow_validation):
    user.choose("Method", "Linear discriminant")
    user.press("Validate")
    user.press("Cancel")
    assert not user.window.jobs.is_running("model")
    slow_validation.set()
    user.settle()
    assert "model" not in user.document.results


def test_a_result_never_reaches_another_project(user, saved, slow_validation, tmp_path):
    user.choose("Method", "Linear discriminant")
    user.press("Validate")
    user.menu("close")
    user.wait_for(lambda: user.workspace is None)
    user.press("Simulated leaves\n240 landmark shapes")
    user.wait_for(lambda: user.workspace)
    slow_validation.set()
    user.settle()
    assert not user.document.results


def test_an_edit_during_a_job_marks_its_result(user, saved, slow_validation):
    user.choose("Method", "Linear discriminant")
    user.press("Validate")
    user.key("x")
    slow_validation.set()
    user.settle()
    assert user.workspace.result_tabs.pages["model"].stale.isVisible()


def test_quitting_during_a_job_saves_and_ends(user, saved):
    user.press("Compare methods")
    user.key("x")
    edited = user.project
    user.leave()
    assert open_project(saved).project == edited
    assert not (saved / "project.lock").exists()


def test_an_unexpected_error_is_logged_and_shown(user, saved, monkeypatch, caplog):
    monkeypatch.setattr(teaching, "teach_model", lambda *arguments: 1 / 0)
    before = user.project
    user.press("Validate")
    user.settle()
    assert "ZeroDivisionError" in user.notices
    assert "ZeroDivisionError" in caplog.text
    assert user.project is before
    caplog.clear()


@pytest.mark.parametrize("seed", range(3))
def test_a_kill_loses_at_most_two_seconds(qapp, tmp_path, seed):
    assert kill_at_random(tmp_path, seed) <= 2


@pytest.mark.parametrize("kind", WRITERS)
def test_a_short_random_walk(kind, user, tmp_path):
    inputs = WRITERS[kind](tmp_path / "in")
    user.bring_in(inputs)
    wanderer = Wanderer(user, 1, [inputs], tmp_path, patience=1)
    for _ in range(80):
        wanderer.step()
    user.leave()
    for manifest in tmp_path.rglob("project.jsonl"):
        assert not open_project(manifest.parent).problems
