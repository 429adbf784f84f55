"""Run the daily job and the tests with the Windows bundle's own Python, under Wine 10 or later."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from collections.abc import Sequence
from pathlib import Path

import bundle
import machine

ROOT = Path(__file__).resolve().parents[1]
# Microsoft's C and C++ libraries, as Windows would load them. Wine's own lack parts that NumPy calls.
NATIVE = "ucrtbase,vcruntime140,vcruntime140_1,msvcp140,msvcp140_1,msvcp140_2,vcomp140"
# No offers to install Mono and Gecko, and no debugger that waits for a click.
WINE_SETTINGS = {"WINEDLLOVERRIDES": f"mscoree=;mshtml=;winedbg.exe=;{NATIVE}=n,b", "WINEDEBUG": "-all"}
DAILY_JOB = """
import contextlib, pathlib, sys
sys.path.append("tests/support")
import lab_files, offline_day

work, errors = pathlib.Path(sys.argv[1]), []
sys.excepthook = lambda *error: (errors.append(error), sys.__excepthook__(*error))
lab_files.write_xrays(work / "taught", counts=(5, 5, 0))
lab_files.write_tray(work / "tray.png", count=4)
lab_files.write_cells(work / "scans", per_class=1)
with contextlib.redirect_stdout(None), contextlib.redirect_stderr(None):  # As after a double-click.
    offline_day.in_the_window(work)
assert not errors, errors
assert (work / "lot.pdf").read_bytes().startswith(b"%PDF")
"""


def windows_path(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


def unpack(archive: Path, scratch: Path) -> Path:
    """Unpack the bundle, add the test tools to it, and return its folder."""
    place = scratch / "Zoë's programs"
    with zipfile.ZipFile(archive) as zipped:
        zipped.extractall(place)
    [folder] = place.iterdir()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    system, uv = bundle.SYSTEMS["windows"], machine.program(bundle.tools(), "uv")
    bundle.add_packages(uv, system, folder / "runtime" / system.packages, *project["optional-dependencies"]["test"])
    return folder


def wine(program: Path, arguments: Sequence[str]) -> int:
    """Run a Windows program and return its exit code. Under Wine, Python's standard streams must be pipes."""
    command = ["wine", str(program), *arguments]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=ROOT, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT) as process:
        assert process.stdout
        for line in process.stdout:
            print(line.replace(b"\0", b"").decode("cp1252", "replace").rstrip(), flush=True)  # Some write UTF-16.
    return process.returncode


def add_share(prefix: Path) -> str:
    """Make a folder that Wine shows as a network share, and return its Windows name. No network is involved."""
    (prefix / "dosdevices" / "unc" / "lab" / "share").mkdir(parents=True)
    return r"\\lab\share"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path, help="the Windows bundle, built from this clone")
    parser.add_argument("tests", nargs=argparse.REMAINDER, help="arguments for pytest; all tests if there are none")
    options = parser.parse_args()
    if not shutil.which("wine") or not os.environ.get("DISPLAY"):
        sys.exit("This needs Wine 10 or later on the PATH, and a display or xvfb-run. See docs/install.md.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = unpack(options.archive, Path(scratch))
        os.environ.pop("PYTHONPATH", None)
        os.environ.update(WINE_SETTINGS, WINEPREFIX=str(Path(scratch, "prefix")))
        try:
            subprocess.run(["wine", "wineboot", "--init"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            # The launcher must find the networks by itself; pytest is told where they are.
            os.environ.pop("MORPHOSORT_WEIGHTS", None)
            codes = {"The launcher": wine(folder / "bin" / "morphosort.exe", ["weights"])}
            os.environ.update(MORPHOSORT_WEIGHTS=windows_path(folder / "weights"), MORPHOSORT_REQUIRE_WEIGHTS="1")
            python = folder / "runtime" / "python.exe"
            work = add_share(Path(scratch, "prefix")) + r"\Проба 試料"
            codes["The daily job"] = wine(python, ["-I", "-X", "faulthandler", "-c", DAILY_JOB, work])
            # tests/scripts set up a clone, for which the bundle's Python has no pip.
            codes["The tests"] = wine(python, ["-I", "-m", "pytest", "--ignore=tests/scripts", *options.tests])
        finally:
            subprocess.run(["wineserver", "--kill"])  # Only the server of this prefix.
    for step, code in codes.items():
        print(f"{step} {'failed' if code else 'passed'}.")
    return int(any(codes.values()))


if __name__ == "__main__":
    sys.exit(main())
