"""The parts of the bundle that need no network. scripts/wine.py tries a whole one."""

import io
import os
import subprocess
import sys
import tarfile
import zipfile

import bundle
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="bundles are built on Linux")


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(name.encode())


def test_the_linux_launcher_survives_packing_and_moving(tmp_path):
    folder = tmp_path / "Morphosort-1-linux"
    touch(folder, "runtime/bin/python3")
    (folder / "runtime/bin/python3").write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    (folder / "runtime/bin/python3").chmod(0o755)
    bundle.add_linux_launchers(folder)
    bundle.pack(folder, tmp_path / "bundle.tar.gz", 1)
    with tarfile.open(tmp_path / "bundle.tar.gz") as archive:
        archive.extractall(place := tmp_path / "Zoë's programs", filter="data")
    said = subprocess.check_output([place / folder.name / "bin/morphosort", "read", "my scans"], text=True)
    assert said.splitlines() == ["-I", str(place / folder.name / "runtime/launch.py"), "read", "my scans"]


@pytest.mark.parametrize("shared", [None, "the lab's folder"])
def test_the_launcher_uses_the_bundles_networks_unless_told_otherwise(shared, tmp_path):
    lines = [
        "import os, runpy, sys, morphosort.app.main as entry",
        f"sys.prefix = {str(tmp_path / 'runtime')!r}",
        "entry.main = lambda: print(os.environ['MORPHOSORT_WEIGHTS'])",
        f"runpy.run_path({str(bundle.ROOT / 'scripts/launch.py')!r}, run_name='__main__')",
    ]
    variables = {name: value for name, value in {**os.environ, "MORPHOSORT_WEIGHTS": shared}.items() if value}
    said = subprocess.check_output([sys.executable, "-c", "\n".join(lines)], env=variables, text=True)
    assert said.strip() == (shared or str(tmp_path / "weights"))


def test_the_windows_program_has_no_console_and_no_fixed_path(tmp_path):
    touch(tmp_path, "distlib/w64.exe", "distlib/t64.exe")
    bundle.add_windows_launchers(tmp_path)
    start, script = (tmp_path / "Morphosort.exe").read_bytes().split(b"\r\n", 1)
    assert start == rb"distlib/w64.exe#!<launcher_dir>\runtime\pythonw.exe -I"
    assert zipfile.ZipFile(io.BytesIO(script)).read("__main__.py") == (bundle.ROOT / "scripts/launch.py").read_bytes()


def test_pruning_keeps_what_the_window_loads(tmp_path):
    kept = {"PySide6/Qt6Widgets.dll", "PySide6/opengl32sw.dll", "numpy/testing/__init__.py", "napari/__init__.pyi"}
    touch(tmp_path, *kept, "PySide6/Qt/lib/libQt6Quick.so.6", "PySide6/qml/QtQuick/a.qml", "scipy/io/tests/a.py")
    touch(tmp_path, "PySide6/msvcp140.dll", "shiboken6/msvcp140_1.dll")
    bundle.remove(tmp_path, bundle.UNUSED_IN_PACKAGES)
    assert {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if path.is_file()} == kept


@pytest.mark.parametrize(("names", "cause"), [(["Lib/a", "lib/b"], "letter case"), (["x" * 200], "too long")])
def test_a_bundle_that_windows_could_not_unpack_is_refused(names, cause, tmp_path):
    touch(tmp_path, *names)
    with pytest.raises(SystemExit, match=cause):
        bundle.require_windows_names(tmp_path)


def test_an_archive_over_the_limit_fails_the_build(tmp_path, monkeypatch):
    touch(tmp_path, "bundle/file")
    monkeypatch.setattr(bundle, "LARGEST_ARCHIVE", 10)
    with pytest.raises(SystemExit, match="over the limit"):
        bundle.pack(tmp_path / "bundle", tmp_path / "bundle.zip", 1)
