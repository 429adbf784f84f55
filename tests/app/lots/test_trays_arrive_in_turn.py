"""A lot's first tray is shown while the others are searched, and the lot cannot pass without them."""

import threading

import pytest
from lab_files import write_tray

from morphosort.engine.workflows import trays
from morphosort.engine.workflows.lots.assessment.accounting import find_uncounted


@pytest.fixture
def later_trays(user, tmp_path, monkeypatch):
    """Drops three trays of 4, 5 and 6 nuts on a lot. All but the first wait for the event that it yields."""
    let_go, search = threading.Event(), trays.found_on

    def held_back(kind, picture, *arguments):
        assert picture.name == "4" or let_go.wait(120)
        return search(kind, picture, *arguments)

    monkeypatch.setattr(trays, "found_on", held_back)
    user.press("No model")
    user.settle()
    user.drop(*(write_tray(tmp_path / f"{count}.png", count, seed=count) for count in (4, 5, 6)))
    user.wait_for(lambda: len(user.workspace.review.answers) == 4)
    yield let_go
    let_go.set()


def unread(user):
    gaps = find_uncounted(user.project, user.workspace.open_lot.scores)
    return [each.name for each in gaps if each.code == "stopped"]


def test_the_first_tray_can_be_worked_on_and_undo_keeps_the_import_whole(user, later_trays):
    assert not user.window.commands.actions["sign-off"].isEnabled()
    user.menu("exclude")
    later_trays.set()
    user.settle()
    assert (len(user.project.specimens), len(user.project.included), unread(user)) == (15, 14, [])
    user.menu("undo")
    assert len(user.project.included) == 15
    user.menu("undo")
    assert (user.project.specimens, user.project.skipped) == ((), ())


def test_trays_that_never_came_count_as_unread_until_they_are_imported(user, later_trays, tmp_path):
    user.press("Cancel")
    later_trays.set()
    user.settle()
    user.reopen(user.document.folder)
    assert (len(user.project.specimens), unread(user)) == (4, ["5", "6"])
    user.press("Read the rest")
    user.settle()
    assert (len(user.project.specimens), unread(user)) == (15, [])
    user.menu("remove")
    user.drop(tmp_path / "4.png", tmp_path / "5.png")
    user.settle()
    assert (len(user.project.specimens), unread(user)) == (14, [])


def test_the_next_sample_opens_at_once_and_the_last_knows_what_it_lacks(user, later_trays, tmp_path):
    last = user.document.folder
    user.drop(write_tray(tmp_path / "7.png", 7, seed=7))
    user.menu("new-lot")
    user.drop(write_tray(tmp_path / "8.png", 8, seed=8))
    user.wait_for(lambda: user.workspace and user.document.folder != last)
    assert "closed before all its files were read" in user.notices
    later_trays.set()
    user.settle()
    assert len(user.project.specimens) == 8
    user.reopen(last)
    assert sorted(unread(user)) == ["5", "6", "7.png"]


def test_a_later_drop_leaves_the_selection_alone_and_a_stray_file_leaves_no_gap(user, later_trays, tmp_path):
    later_trays.set()
    user.settle()
    user.step("review")
    user.click_row(3)
    selected = user.document.selection
    (tmp_path / "empty").mkdir()
    for path in (write_tray(tmp_path / "7.png", 7, seed=7), tmp_path / "empty"):
        user.drop(path)
        user.settle()
    assert (len(user.project.specimens), user.document.selection, unread(user)) == (22, selected, [])
