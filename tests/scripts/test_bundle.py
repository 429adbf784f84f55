import configparser
import plistlib
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import bundle as builder
import install
import pytest
from PIL import Image

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere these would change the user's real menu")


@pytest.fixture(scope="module")
def archive(tiny_project):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(builder, "ROOT", tiny_project)
        patch.setattr(sys, "argv", ["bundle.py"])
        builder.main()
    [archive] = (tiny_project / "dist").iterdir()
    return archive


@pytest.fixture
def bundle(archive, tmp_path):
    subprocess.run(["tar", "-xf", archive, "-C", tmp_path], check=True)
    return next(tmp_path.glob("Morphosort-0.1-*")).rename(tmp_path / "from a stick")


@pytest.fixture
def home(tmp_path, monkeypatch):
    home = tmp_path / "Zoë Smith"
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    return home


def run_installer(bundle, python_folder=Path(sys.executable).parent):
    path = f"{python_folder}:/usr/bin:/bin"
    options = {"env": {"HOME": Path.home(), "PATH": path}, "input": "", "capture_output": True, "text": True}
    return subprocess.run([bundle / "Install.sh"], **options)


def test_a_bundle_installs_survives_a_failed_update_and_uninstalls(bundle, home):
    work = home / ".local/share/Morphosort/preferences.ini"
    work.parent.mkdir(parents=True)
    work.touch()
    assert "Morphosort is installed" in run_installer(bundle).stdout
    assert list(home.rglob("tiny.*.pyc"))
    assert (home / "weights" / "stand-in").read_text() == "fetched"
    shutil.rmtree(home / "weights")

    next(bundle.rglob("morphosort-*.whl")).write_bytes(b"cut short")
    failed = run_installer(bundle)
    assert failed.returncode == 1
    assert "The installation failed" in failed.stderr
    shutil.rmtree(bundle)

    menu = configparser.RawConfigParser()
    menu.read(home / ".local/share/applications/morphosort.desktop", encoding="utf-8")
    entry = menu["Desktop Entry"]
    assert entry["Terminal"] == "false"
    assert Path(entry["Icon"]).is_file()
    assert subprocess.check_output(shlex.split(entry["Exec"].replace("%F", "")), text=True) == "ran with []\n"

    subprocess.run([home / ".local/lib/morphosort/Uninstall.sh"], check=True)
    assert [path for path in home.rglob("*") if not path.is_dir()] == [work]


def test_a_wrong_python_is_named_and_nothing_is_installed(bundle, home, tmp_path):
    for name in ("python3", f"python3.{sys.version_info.minor}"):
        (tmp_path / name).write_text("#!/bin/sh\necho Python 3.9.2\n")
        (tmp_path / name).chmod(0o755)
    result = run_installer(bundle, tmp_path)
    assert result.returncode == 1
    assert f"needs Python 3.{sys.version_info.minor}, and this computer has Python 3.9.2" in result.stderr
    assert not home.exists()


def test_a_bundle_for_another_platform_is_refused(bundle, home):
    (bundle / "files" / "built-for.txt").write_text("64-bit Python 3.11 on macOS arm64")
    result = run_installer(bundle)
    assert result.returncode == 1
    assert result.stderr.startswith("This bundle is for 64-bit Python 3.11 on macOS arm64, and this is")
    assert not home.exists()


def test_the_macos_application_names_a_program_and_an_icon_that_exist(bundle, home, tmp_path, monkeypatch):
    monkeypatch.setattr(install, "FILES", bundle / "files")
    install.add_to_macos_applications(tmp_path)
    contents = home / "Applications/Morphosort.app/Contents"
    info = plistlib.loads((contents / "Info.plist").read_bytes())
    assert str(tmp_path / "bin/morphosort-window") in (contents / "MacOS" / info["CFBundleExecutable"]).read_text()
    with (
        Image.open(contents / "Resources" / f"{info['CFBundleIconFile']}.icns") as icon,
        Image.open(bundle / "files" / "icon.png") as original,
    ):
        assert icon.convert("RGBA").tobytes() == original.tobytes()
