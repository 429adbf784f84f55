"""Windows' rules for names and open files. They are imitated elsewhere, and met for real under scripts/wine.py."""

import errno
import os
import sys
import threading
from pathlib import Path

import numpy as np
import psutil
import pytest
from small_projects import saved, simulated_project

from morphosort.engine.core import files
from morphosort.engine.project.formats.archive import skipping_damage
from morphosort.engine.project.formats.outputs import Output, require_free
from morphosort.engine.project.storage.folders import open_project
from morphosort.engine.project.store import LARGE_BYTES, Store

windows = pytest.mark.skipif(sys.platform != "win32", reason="only Windows keeps an open file from being replaced")


@pytest.fixture
def as_windows(monkeypatch):
    monkeypatch.setattr(files, "_ON_WINDOWS", True)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("aux.csv", "_aux.csv"),
        ("CON .txt", "_CON .txt"),
        ("com²", "_com²"),
        ("conout$", "_conout$"),
        ("control", "control"),
        ("x" * 118 + ". y", "x" * 118),
    ],
)
def test_a_made_name_is_one_that_windows_keeps(text, name):
    assert files.file_name(text) == name


@pytest.mark.parametrize("name", ["nul.csv", "COM1", "lot 10:30.pdf", "why?.pdf"])
def test_a_name_that_windows_forbids_is_refused(name, tmp_path, as_windows):
    with pytest.raises(files.WriteError, match="Windows does not allow the name"):
        files.write_file(tmp_path / name, b"report")
    with pytest.raises(files.WriteError, match="Windows does not allow the name"):
        files.make_folder(tmp_path / name)
    assert not list(tmp_path.iterdir())


@windows
def test_a_report_that_is_open_elsewhere_is_named_and_kept(tmp_path):
    (report := tmp_path / "report.xlsx").write_bytes(b"old")
    with report.open("rb"), pytest.raises(files.WriteError, match=r"open in another program.*Close report.xlsx"):
        files.write_file(report, b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@windows
def test_a_save_outlasts_a_scanner_that_has_the_file_open(tmp_path):
    (manifest := tmp_path / "project.jsonl").write_bytes(b"old")
    threading.Timer(0.2, manifest.open("rb").close).start()
    files.write_file(manifest, b"new")
    assert manifest.read_bytes() == b"new"


def test_a_scan_that_is_removed_while_in_view_can_be_imported_again(tmp_path):
    store, scan = Store(tmp_path), np.arange(LARGE_BYTES, dtype=np.uint16)
    in_view = store.get(store.put(scan))
    store.sweep([])
    assert np.array_equal(store.get(store.put(scan)), in_view)
    del in_view
    store.sweep([])
    assert not list(tmp_path.iterdir())


def test_opening_a_project_leaves_none_of_its_files_open(tmp_path):
    written, store = Store(tmp_path), Store(tmp_path)
    key = written.put(np.arange(5))
    written.flush()
    store.scan()
    assert store.get(key).tolist() == [0, 1, 2, 3, 4]
    if sys.platform == "win32":
        next(tmp_path.iterdir()).unlink()
    else:
        assert not [each.path for each in psutil.Process().open_files() if Path(each.path).parent == tmp_path]


@pytest.mark.parametrize(("length", "cause"), [(20, "drive is not there"), (270, "too long for Windows")])
def test_a_path_that_is_too_long_is_not_called_missing(length, cause, as_windows):
    path = Path("x" * length).absolute()
    assert cause in files.cause_of(FileNotFoundError(errno.ENOENT, "", str(path)), path)


def test_a_project_with_a_long_path_opens_whole_or_the_length_is_blamed(tmp_path):
    """Windows has a setting that lifts its limit, and Wine has no limit."""
    opened, folder = simulated_project("image", 6), tmp_path.joinpath(*["x" * 100] * 3, "nuts.morphosort")
    try:
        outcome = open_project(saved(opened, folder)).project
    except files.WriteError as error:
        outcome = str(error)
    assert outcome == opened.project or (sys.platform == "win32" and "too long for Windows" in outcome)


@pytest.mark.skipif(sys.platform != "win32", reason="elsewhere capitals may name another file")
def test_an_input_is_not_overwritten_under_its_name_in_capitals(tmp_path):
    (sheet := tmp_path / "answers.csv").write_bytes(b"name,class")
    with pytest.raises(files.WriteError, match="also an input"):
        require_free(tmp_path / "ANSWERS.CSV", Output.ANSWERS, [sheet])


def test_a_share_that_drops_out_is_not_taken_for_damage(tmp_path):
    error = OSError(errno.EINVAL, os.strerror(errno.EINVAL))
    error.winerror = 64
    with pytest.raises(files.UnavailableError, match="network drive"), skipping_damage(tmp_path):
        raise error
    assert "network drive" in files.cause_of(error, tmp_path)
