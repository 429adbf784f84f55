"""Build self-contained archives of Morphosort for Windows and Linux. Run it on Linux, with micromamba and a network."""

import argparse
import importlib.util
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path
from typing import NamedTuple

import machine
import run

ROOT = Path(__file__).resolve().parents[1]
PYTHON_VERSION = "3.11"
LARGEST_ARCHIVE = 600_000_000
# Windows allows 259 characters; the rest is left for the place where the bundle is unpacked.
LONGEST_PATH = 170


class System(NamedTuple):
    conda_platform: str
    wheel_platform: str
    packages: str
    """Where Python looks for packages, within the runtime."""
    requirements: tuple[str, ...]
    unused: str
    """Patterns, within the runtime, of what Morphosort never loads."""


SYSTEMS = {
    "windows": System(
        "win-64",
        "x86_64-pc-windows-msvc",
        "Lib/site-packages",
        ("PySide6-Essentials==6.8.*",),  # The version that is tested under Wine.
        "bin etc include lib libs share Library Scripts Tools *.pdb tcl*.dll tk*.dll DLLs/_tkinter.pyd "
        "Lib/site-packages Lib/ensurepip Lib/idlelib Lib/test Lib/tkinter Lib/turtledemo",
    ),
    "linux": System(
        "linux-64",
        "x86_64-manylinux_2_34",
        f"lib/python{PYTHON_VERSION}/site-packages",
        (),
        "include man sbin share/doc share/info share/man share/terminfo *-linux-gnu compiler_compat bin/[!p]* bin/pip* "
        "lib/*.a lib/cmake lib/pkgconfig lib/sqlite* lib/t* lib/itcl* lib/libtcl* lib/libtk* "
        "lib/libreadline* lib/libhistory* "
        "lib/python3.1 lib/python*/site-packages lib/python*/ensurepip lib/python*/idlelib lib/python*/tkinter "
        "lib/python*/lib-dynload/readline* lib/python*/lib-dynload/_tkinter*",
    ),
}
UNUSED_IN_PACKAGES = (
    "bin debugpy jedi hf_xet onnx/backend/test pandas/tests scipy/**/tests sklearn/**/tests skimage/**/tests "
    "napari/**/_tests PySide6/*.exe PySide6/*.pyi PySide6/include PySide6/typesystems PySide6/**/metatypes "
    "PySide6/**/qml* PySide6/**/*Qml* PySide6/**/*Quick* PySide6/**/*Designer* PySide6/**/*Labs* "
    "PySide6/**/*WaylandCompositor* PySide6/**/translations */direct_url.json "
    # Qt's copies of the C++ library would be loaded first, and are older than the one ONNX Runtime was built for.
    "PySide6/msvcp140*.dll shiboken6/msvcp140*.dll"
)
READ_ME = """Morphosort {version}

1. Unpack the whole archive into a folder of your own.
2. Double-click Morphosort. The first start is the slowest. It needs no network and no administrator.

To update, unpack the newer archive and delete this folder. To remove Morphosort, delete this folder.
Both keep your projects, models, lots and preferences, so long as you save nothing in this folder.

The commands are run with bin/morphosort.

The folder weights holds DINOv2-small and SAM 2.1 tiny, unchanged: copyright Meta Platforms, Inc., under the
Apache License 2.0 (https://www.apache.org/licenses/LICENSE-2.0). The other licences are in runtime/licences
and in each package's dist-info folder.
"""


def tools() -> Path:
    """Return an environment that has Morphosort and uv: the running one, or else the clone's, set up for it."""
    if importlib.util.find_spec("uv") and importlib.util.find_spec("morphosort"):
        return Path(sys.prefix)
    run.set_up(["bundle"], [])
    return run.ENVIRONMENT


def build_wheel(uv: str, scratch: Path) -> Path:
    """Build from a copy, because setuptools would pack files that earlier builds left in build/."""
    source = scratch / "source"
    for folder in ("app", "widgets", "engine", "resources", "docs"):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, source)
    subprocess.run([uv, "build", "--quiet", "--wheel", "--python", sys.executable, "-o", scratch, source], check=True)
    return next(scratch.glob("*.whl"))


def add_python(system: System, runtime: Path) -> None:
    """Put conda-forge's Python in `runtime`, with the licences of its parts."""
    source = ["--override-channels", "--channel", "conda-forge", "--platform", system.conda_platform]
    create = ["micromamba", "create", "--quiet", "--yes", "--always-copy", "--no-pyc", "--prefix", str(runtime)]
    subprocess.run([*create, *source, f"python={PYTHON_VERSION}", "pip"], check=True)
    for record in (runtime / "conda-meta").glob("*.json"):
        licences = Path(json.loads(record.read_bytes())["extracted_package_dir"], "info", "licenses")
        if licences.is_dir():
            shutil.copytree(licences, runtime / "licences" / record.stem)
    # Windows looks for libraries beside the program, and in Library/bin only if conda has put that on the PATH.
    for library in runtime.glob("Library/bin/*.dll"):
        library.replace(runtime / library.name)
    shutil.rmtree(runtime / "conda-meta")


def add_packages(uv: str, system: System, folder: Path, *requirements: str) -> None:
    target = ["--python-platform", system.wheel_platform, "--python-version", PYTHON_VERSION, "--target", str(folder)]
    install = [uv, "pip", "install", "--quiet", "--python", sys.executable, "--only-binary", ":all:"]
    subprocess.run([*install, *target, *requirements], check=True)


def add_windows_launchers(folder: Path) -> None:
    """Write the two programs as pip does: distlib's launcher, a line that names Python, and a zipped script."""
    stubs = next(folder.rglob("distlib/w64.exe")).parent
    for name, stub, python in (
        ("Morphosort.exe", "w64.exe", r"runtime\pythonw.exe"),
        ("bin/morphosort.exe", "t64.exe", r"..\runtime\python.exe"),
    ):
        (folder / name).parent.mkdir(exist_ok=True)
        with (folder / name).open("wb") as program:
            program.write((stubs / stub).read_bytes() + f"#!<launcher_dir>\\{python} -I\r\n".encode())
            with tempfile.TemporaryFile() as script:  # Apart, since the launcher counts offsets from the zip's start.
                with zipfile.ZipFile(script, "w") as archive:
                    archive.writestr("__main__.py", (ROOT / "scripts" / "launch.py").read_bytes())
                script.seek(0)
                program.write(script.read())


def add_linux_launchers(folder: Path) -> None:
    shutil.copy(ROOT / "scripts" / "launch.py", folder / "runtime")
    lines = [
        "#!/bin/sh",
        'runtime=$(dirname "$(readlink -f "$0")")/runtime',
        'exec "$runtime/bin/python3" -I "$runtime/launch.py" "$@"',
    ]
    (folder / "Morphosort").write_text("\n".join(lines) + "\n", encoding="utf-8")
    (folder / "Morphosort").chmod(0o755)
    (folder / "bin").mkdir()
    (folder / "bin" / "morphosort").symlink_to("../Morphosort")


def remove(folder: Path, patterns: str) -> None:
    for pattern in patterns.split():
        for path in sorted(folder.glob(pattern), reverse=True):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()


def require_windows_names(folder: Path) -> None:
    """Exit if Windows could not unpack the folder: a path is too long, or two differ only in letter case."""
    seen: set[str] = set()
    for path in folder.rglob("*"):
        name = str(path.relative_to(folder.parent))
        if len(name) > LONGEST_PATH:
            sys.exit(f"The path {name} is too long for Windows.")
        if name.lower() in seen:
            sys.exit(f"Windows cannot tell {name} from another path that differs only in letter case.")
        seen.add(name.lower())


def pack(folder: Path, archive: Path, level: int) -> None:
    if archive.suffix == ".zip":
        with zipfile.ZipFile(
            archive, "w", zipfile.ZIP_DEFLATED, compresslevel=level, strict_timestamps=False
        ) as zipped:
            for path in sorted(folder.rglob("*")):
                zipped.write(path, path.relative_to(folder.parent))
    else:
        with tarfile.open(archive, "w:gz", compresslevel=level) as tarred:
            tarred.add(folder, folder.name)
    if (size := archive.stat().st_size) > LARGEST_ARCHIVE:
        sys.exit(f"{archive} is {size / 1e6:.0f} MB, over the limit of {LARGEST_ARCHIVE / 1e6:.0f} MB.")


def assemble(name: str, uv: str, wheel: Path, weights: Path) -> Path:
    """Lay out the bundle for one system beside the wheel, and return its folder."""
    system, version = SYSTEMS[name], wheel.name.split("-")[1]
    folder = wheel.with_name(f"Morphosort-{version}-{name}")
    runtime = folder / "runtime"
    add_python(system, runtime)
    (add_windows_launchers if name == "windows" else add_linux_launchers)(folder)
    remove(runtime, system.unused)
    add_packages(uv, system, runtime / system.packages, str(wheel), *system.requirements)
    remove(runtime / system.packages, UNUSED_IN_PACKAGES)
    shutil.copytree(weights, folder / "weights")
    (folder / "README.txt").write_text(READ_ME.format(version=version), encoding="utf-8")
    if name == "windows":
        require_windows_names(folder)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system", nargs="?", choices=list(SYSTEMS), help="both if left out")
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "dist", help="the folder for the archives")
    parser.add_argument("--level", type=int, choices=range(10), default=6, help="of compression")
    options = parser.parse_args()
    if sys.platform != "linux" or not shutil.which("micromamba"):
        sys.exit("Bundles are built on Linux, with micromamba on the PATH. See docs/install.md.")
    environment = tools()
    uv = machine.program(environment, "uv")
    options.output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        weights = Path(scratch, "weights")
        if not machine.install_weights(environment, into=str(weights)):
            sys.exit("No bundle was built, since it must hold both networks.")
        try:
            wheel = build_wheel(uv, Path(scratch))
            for name in [options.system] if options.system else SYSTEMS:
                folder = assemble(name, uv, wheel, weights)
                archive = options.output / (folder.name + (".zip" if name == "windows" else ".tar.gz"))
                pack(folder, archive, options.level)
                print(archive)
        except subprocess.CalledProcessError:
            sys.exit("The bundle could not be built; the cause is above. Building it needs the network.")


if __name__ == "__main__":
    main()
