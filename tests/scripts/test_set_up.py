import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import machine
import pytest
import run

ABSENT = machine.Need("libabsent.so.9", "from-apt", "from-dnf", "from-pacman")
linux = pytest.mark.skipif(sys.platform != "linux", reason="system packages are needed on Linux only")


@pytest.fixture
def clone(tiny_project, monkeypatch):
    environment = tiny_project / ".venv"
    monkeypatch.setattr(run, "ROOT", tiny_project)
    monkeypatch.setattr(run, "ENVIRONMENT", environment)
    monkeypatch.setattr(run, "PYTHON", machine.program(environment, "python"))
    monkeypatch.setattr(run, "RECORD", environment / run.RECORD.name)
    monkeypatch.setattr(machine, "is_met", lambda need: True)
    monkeypatch.chdir(tiny_project.parent)
    return tiny_project


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """Leaves nothing on the path but a shell and the named stand-ins, which note their arguments and fail."""
    (tmp_path / "sh").symlink_to(shutil.which("sh"))
    monkeypatch.setenv("PATH", str(tmp_path))
    calls = tmp_path / "calls"
    calls.touch()

    def offer(*names):
        for name in names:
            (tmp_path / name).write_text(f'#!/bin/sh\necho {name} "$@" >> "{calls}"\nexit 1\n')
            (tmp_path / name).chmod(0o755)
        return calls

    return offer


def test_the_project_is_installed_again_only_for_a_reason(clone, capfd):
    def installs(*arguments):
        run.prepare(arguments)
        printed = capfd.readouterr()
        assert not printed.out
        return "Installing Morphosort" in printed.err

    assert installs("inspect")
    assert not installs()
    assert installs("test")
    (clone / "pyproject.toml").write_text((clone / "pyproject.toml").read_text() + "# changed\n")
    assert installs("inspect")
    assert not installs("benchmark")
    Path(run.PYTHON).unlink()
    assert installs("inspect")
    next(run.ENVIRONMENT.rglob("tiny.py")).unlink()
    assert installs("inspect")
    assert subprocess.check_output(run.prepare(["inspect", "a b"]), text=True) == "ran with ['inspect', 'a b']\n"


def test_set_up_brings_the_weights_and_goes_on_without_them(clone, monkeypatch, tmp_path, capfd):
    monkeypatch.setenv("MORPHOSORT_WEIGHTS", str(tmp_path / "weights"))
    with monkeypatch.context() as patch:
        patch.setenv("NO_HUB", "1")
        (clone / "pyproject.toml").write_text((clone / "pyproject.toml").read_text() + "# changed\n")
        assert run.prepare(["inspect"])[1:] == ["inspect"]
    assert "Going on without the pretrained network" in capfd.readouterr().err
    run.prepare(["inspect"])
    assert not (tmp_path / "weights").exists()
    run.prepare(["test"])
    assert (tmp_path / "weights" / "stand-in").exists()


def test_a_failed_installation_is_not_recorded_as_done(clone):
    pyproject = (clone / "pyproject.toml").read_text()
    (clone / "pyproject.toml").write_text("not TOML")
    for _ in range(2):
        with pytest.raises(SystemExit, match="could not be installed"):
            run.prepare([])
    (clone / "pyproject.toml").write_text(pyproject)


@pytest.mark.parametrize("script", ["run.py", "bundle.py"])
def test_an_old_python_gets_a_plain_message(script):
    code = f"import runpy, sys; sys.version_info = (3, 10); runpy.run_path('{script}', run_name='__main__')"
    result = subprocess.run([sys.executable, "-c", code], cwd=run.ROOT / "scripts", capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.startswith("Morphosort needs Python 3.11 or later")


@linux
@pytest.mark.parametrize(
    ("managers", "lines"),
    [
        (["apt-get"], ["apt-get install from-apt"]),
        (["dnf"], ["dnf install from-dnf"]),
        ([], ["apt-get install from-apt", "dnf install from-dnf", "pacman -S --needed from-pacman"]),
    ],
)
def test_without_rights_a_missing_library_is_named_with_its_line(programs, monkeypatch, managers, lines):
    calls = programs(*managers)
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with pytest.raises(SystemExit, match=r"lacks libabsent\.so\.9\.") as stop:
        machine.provide([ABSENT, machine.Need("libc.so.6", "present", "present", "present")])
    assert str(stop.value).split("\n    sudo ")[1:] == lines
    assert not calls.read_text()


@linux
@pytest.mark.parametrize(("user", "first_words"), [(0, "apt-get"), (1000, "sudo -n")])
def test_apt_is_tried_and_what_is_only_wished_for_stops_nothing(programs, monkeypatch, capfd, user, first_words):
    calls = programs("apt-get", "sudo")
    monkeypatch.setattr(os, "geteuid", lambda: user)
    monkeypatch.setattr(os, "isatty", lambda descriptor: False)
    machine.provide([], wished=[ABSENT])
    last_call = calls.read_text().splitlines()[-1]
    assert last_call.startswith(first_words)
    assert last_call.endswith("install --no-install-recommends from-apt")
    assert "sudo apt-get install from-apt" in capfd.readouterr().err


@linux
@pytest.mark.parametrize(("failing", "status"), [("neither", 0), ("test", 1), ("check", 1)])
def test_ci_runs_both_steps_and_fails_if_either_does(tmp_path, monkeypatch, failing, status):
    (tmp_path / "python3").write_text(f'#!/bin/sh\necho "$2"\n[ "$2" != {failing} ]\n')
    (tmp_path / "python3").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    result = subprocess.run(["bash", run.ROOT / ".ci" / "run"], capture_output=True, text=True)
    assert (result.stdout.split(), result.returncode) == (["test", "check"], status)


@pytest.mark.parametrize("folder", ["resources", "docs"])
def test_every_resource_and_help_page_goes_into_the_wheel(folder):
    settings = tomllib.loads((run.ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]
    root = Path(run.ROOT, folder)
    packed = {path for pattern in settings["package-data"][f"morphosort.{folder}"] for path in root.glob(pattern)}
    assert packed == {path for path in root.rglob("[!.]*.*") if path.suffix not in (".py", ".pyc")}
