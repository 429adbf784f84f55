"""Sets up whatever is missing, and runs Morphosort, its tests, its checks or its benchmarks.

python3 scripts/run.py [ARGS]              morphosort ARGS; the window if there are none
python3 scripts/run.py test [ARGS]         pytest ARGS
python3 scripts/run.py check               ruff, mypy and the import rules
python3 scripts/run.py benchmark [ARGS]    the benchmarks
"""

import json
import os
import subprocess
import sys
import venv
from collections.abc import Sequence
from pathlib import Path

import machine

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PYTHON = machine.program(ENVIRONMENT, "python")
RECORD = ENVIRONMENT / "morphosort.json"


def installed_modules() -> set[str]:
    """Return the environment's top-level modules; none if its Python is missing or does not start."""
    code = "import pkgutil, sysconfig; print(*(m.name for m in pkgutil.iter_modules([sysconfig.get_path('purelib')])))"
    try:
        return set(subprocess.run([PYTHON, "-I", "-c", code], capture_output=True, text=True).stdout.split())
    except OSError:
        return set()


def set_up(extras: Sequence[str], needs: Sequence[machine.Need]) -> bool:
    """Provide the needs, and install the project unless that was done already. Returns whether it installed."""
    try:
        record = json.loads(RECORD.read_bytes())
    except (OSError, ValueError):
        record = {"root": str(ROOT), "modules": ["pip"], "extras": [], "pyproject": ""}
    # An environment holds its own path, so one that was moved or copied is as broken as one that lost a module.
    is_broken = record["root"] != str(ROOT) or not installed_modules().issuperset(record["modules"])
    pyproject = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    is_current = not is_broken and record["pyproject"] == pyproject and set(extras).issubset(record["extras"])
    required = [*needs, machine.VENV] if is_broken else needs
    # Every installation tries for the window's libraries, but a command runs without them and does not ask again.
    machine.provide(required, wished=() if is_current else machine.WINDOW)
    if is_current:
        return False
    if is_broken:
        venv.create(ENVIRONMENT, clear=True, symlinks=sys.platform != "win32", with_pip=True)
    extras = sorted({*extras, *record["extras"]})
    install_project(extras)
    record = {"root": str(ROOT), "modules": sorted(installed_modules()), "extras": extras, "pyproject": pyproject}
    RECORD.write_text(json.dumps(record), encoding="utf-8")
    return True


def install_project(extras: Sequence[str]) -> None:
    print(f"Installing Morphosort in {ENVIRONMENT}. The first time takes a few minutes.", file=sys.stderr)
    target = f".[{','.join(extras)}]" if extras else "."
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--prefer-binary", "-e", target]
    # Standard output is kept for the command's own answer, which may be JSON.
    if subprocess.run(pip, cwd=ROOT, stdout=sys.stderr).returncode:
        sys.exit(
            "Morphosort could not be installed; the cause is above. Check the network and the free disk space, and "
            "run this again. For a computer with no network, see docs/install.md."
        )


def prepare(arguments: Sequence[str]) -> list[str]:
    """Set up what the arguments call for, and return the command to run."""
    task, *rest = arguments or [""]
    if task == "check":
        if set_up(["test", "lint"], []):
            machine.install_weights(ENVIRONMENT)
        return [PYTHON, str(ROOT / "scripts" / "check.py")]
    if task in ("test", "benchmark"):
        isolation = machine.ISOLATION if os.environ.get("MORPHOSORT_REQUIRE_ISOLATION") else ()
        set_up(["test"], [*machine.WINDOW, *machine.VIRTUAL_DISPLAY, *isolation])
        machine.install_weights(ENVIRONMENT)
        if task == "benchmark":
            return [PYTHON, str(ROOT / "tests" / "benchmarks" / "run.py"), *rest]
        os.chdir(ROOT)
        # Only on Linux has each worker a display of its own; elsewhere they would take the focus from each other.
        count = min((os.cpu_count() or 1) + 1, 4)  # The extra one works while another waits for its window or the disk.
        workers = ["-n", str(count), "--dist", "worksteal"] if sys.platform == "linux" else []
        return [PYTHON, "-m", "pytest", *workers, *rest]
    opens_window = not task or Path(task).exists()
    # Only along with an installation, so that an ordinary start never goes online.
    if set_up([], machine.WINDOW if opens_window else []) and task != "weights":
        machine.install_weights(ENVIRONMENT)
    return [machine.program(ENVIRONMENT, "morphosort"), *arguments]


def main() -> int:
    try:
        command = prepare(sys.argv[1:])
        if sys.platform == "win32":  # There exec would hand the prompt back at once.
            return subprocess.run(command).returncode
        os.execv(command[0], command)
    except KeyboardInterrupt:
        return 130
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(
            f"Morphosort could not be set up: {error}\nCheck that {ROOT} can be written to, or delete .venv in it."
        )


if __name__ == "__main__":
    sys.exit(main())
