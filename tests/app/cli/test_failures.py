"""A failure names its real cause in one line, keeps the notices before it, and never passes for success."""

import builtins
import errno
import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import nibabel
import numpy as np
import openpyxl
import pytest
import tifffile
from PIL import Image
from small_projects import codes, command, refusal, saved, simulated_project, write_specimens

from morphosort.app.main import main
from morphosort.engine import api

posix = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits, signals and devices")
CAUSES = {
    errno.EMFILE: "too many",
    errno.EIO: os.strerror(errno.EIO),
    errno.EACCES: "permission",
    errno.ENOMEM: "memory",
}
ON_IMPORT = """
class Hook:
    def find_spec(self, name, *_):
        if name == {!r}:
            {}
sys.meta_path.insert(0, Hook())
"""


@pytest.fixture
def table(tmp_path):
    return write_specimens(tmp_path / "lot", "landmarks")


def process(*arguments, first="", stdout=subprocess.PIPE, **options):
    script = f"import os, signal, sys\n{first}\nfrom morphosort.app.main import main\nsys.exit(main())"
    line = [sys.executable, "-P", "-c", script, *map(str, arguments)]
    return subprocess.run(line, stdout=stdout, stderr=subprocess.PIPE, text=True, check=False, **options)


@posix
def test_a_workbook_that_outgrows_the_file_size_limit(table, tmp_path):
    command("train", table, "--method", "lda", "-o", tmp_path / "m")
    lot = write_specimens(tmp_path / "big", "landmarks", 600)
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (15000, 15000))"
    done = process("classify", tmp_path / "m", lot, "-o", tmp_path / "r.xlsx", "--json", first=limit)
    *notices, refused = json.loads(done.stdout)["problems"]
    assert (done.returncode, len(done.stderr.splitlines())) == (2, len(notices) + 1), done.stderr
    assert "r.xlsx" in refused["message"]
    assert "too large" in refused["message"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["big", "lot", "m"]


@posix
def test_a_workbook_that_lacks_only_its_last_bytes_is_not_saved(table, tmp_path):
    command("train", table, "--method", "lda", "-o", tmp_path / "m")
    arguments = ("classify", tmp_path / "m", write_specimens(tmp_path / "big", "landmarks", 60), "-o")
    command(*arguments, tmp_path / "whole.xlsx")
    with zipfile.ZipFile(tmp_path / "whole.xlsx") as book:
        size = book.getinfo("xl/worksheets/sheet1.xml").file_size - 20
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))"
    assert process(*arguments, tmp_path / "r.xlsx", first=limit).returncode == 2
    assert not (tmp_path / "r.xlsx").exists()


@posix
def test_output_that_cannot_be_printed(table):
    with Path("/dev/full").open("w") as full:
        done = process("inspect", table, stdout=full)
    assert (done.returncode, "No space" in done.stderr, "Traceback" in done.stderr) == (2, True, False)
    done = process("inspect", table, preexec_fn=lambda: os.close(1))
    assert (done.returncode, "closed" in done.stderr) == (2, True)


@pytest.mark.parametrize("fault", ["raise ZeroDivisionError('a\\nb')", "type('A', (), {'__del__': lambda _: 1 / 0})()"])
def test_an_unexpected_exception(table, fault):
    done = process("inspect", table, "--json", first=ON_IMPORT.format("numpy", fault))
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert "ZeroDivisionError" in json.loads(done.stdout)["problems"][-1]["message"]
    assert "ZeroDivisionError" in done.stderr.splitlines()[-1]


@posix
@pytest.mark.parametrize("moment", ["morphosort.app.cli.parser", "numpy", "openpyxl"])
def test_ctrl_c_is_quiet_and_leaves_nothing(table, tmp_path, moment):
    first = "signal.signal(signal.SIGINT, signal.default_int_handler)"
    first += ON_IMPORT.format(moment, "signal.raise_signal(signal.SIGINT)")
    done = process("evaluate", table, "--method", "lda", "--report", tmp_path / "r.xlsx", first=first)
    assert (done.returncode, done.stderr, list(tmp_path.iterdir())) == (130, "", [table.parent])


def fail_to_open(monkeypatch, is_hit, number):
    """The system refuses these files."""
    real = io.open

    def opening(file, *arguments, **options):
        if isinstance(file, str | Path) and is_hit(Path(file)):
            raise OSError(number, os.strerror(number), str(file))
        return real(file, *arguments, **options)

    monkeypatch.setattr(builtins, "open", opening)
    monkeypatch.setattr(io, "open", opening)


@pytest.mark.parametrize("number", CAUSES)
@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.npy", "a.nii", "a.nii.gz", "a.msmodel"])
def test_a_sound_file_is_not_called_damaged(table, tmp_path, monkeypatch, name, number):
    path, values = tmp_path / name, np.arange(512, dtype=np.uint8).reshape(8, 8, 8)
    {
        ".png": lambda: Image.fromarray(values[0]).save(path),
        ".tif": lambda: tifffile.imwrite(path, values[0]),
        ".npy": lambda: np.save(path, values),
        ".msmodel": lambda: command("train", table, "--method", "lda", "-o", path),
    }.get(path.suffix, lambda: nibabel.save(nibabel.Nifti1Image(values, np.eye(4)), path))()
    fail_to_open(monkeypatch, lambda each: each.name == name, number)
    message = refusal("classify", path, table) if path.suffix == ".msmodel" else refusal("inspect", path)
    assert CAUSES[number] in message
    assert "damaged" not in message


def test_a_workbook_is_not_called_damaged_for_lack_of_memory(table, tmp_path, monkeypatch):
    openpyxl.Workbook().save(tmp_path / "s.xlsx")
    monkeypatch.setattr("openpyxl.reader.excel.ExcelReader.read", lambda *_, **__: bytearray(2**62))
    assert "memory" in refusal("inspect", table, "--sheet", tmp_path / "s.xlsx")


@pytest.mark.parametrize("number", CAUSES)
@pytest.mark.parametrize("part", ["project.jsonl", "*.zip"])
def test_a_project_that_is_out_of_reach_does_not_open_as_damaged(tmp_path, monkeypatch, part, number):
    project = saved(simulated_project("landmarks"), tmp_path / "p.morphosort")
    with monkeypatch.context() as patch:
        fail_to_open(patch, lambda each: each.match(part), number)
        result = command("inspect", project, exits=2)
    assert codes(result["problems"]) == {"refused"}
    assert CAUSES[number] in result["problems"][0]["message"]
    assert len(command("inspect", project)["specimens"]) == 20


def test_a_refusal_carries_the_notices_that_explain_it(tmp_path, monkeypatch, capsys):
    folder = write_specimens(tmp_path, "image")
    fail_to_open(monkeypatch, lambda each: each.parent.name == "bad", errno.ENOENT)
    for more in ((), ("--classes", "bad"), ("--label", "absent"), ("--set", "absent=1")):
        assert codes(command("evaluate", folder, *more, exits=2)["problems"]) >= {"unreadable", "refused"}
        assert "s1.png: it was not found" in capsys.readouterr().err
    for attempt in (lambda: api.train(api.read(folder)), lambda: api.read(folder, classes="bad")):
        with pytest.raises(api.MorphosortError) as caught:
            attempt()
        assert "unreadable" in codes(caught.value.problems)


def test_a_name_that_the_code_page_lacks_is_escaped(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stderr", stream := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["inspect", str(tmp_path / "Zoë 試.csv")]) == 2
    assert b"Zo\xeb \\u8a66.csv" in stream.buffer.getvalue()
