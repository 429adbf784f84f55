"""Draw the manual's screenshots from the simulated examples."""

import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "support"))

import display
from lab_files import write_tray
from PIL import Image

IMAGES = Path(__file__).parents[2] / "docs" / "images"


def keep(user, name):
    user.settle()
    user.window.statusBar().clearMessage()
    path = IMAGES / f"{name}.png"
    user.photograph(path)
    Image.open(path).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=4).save(path, optimize=True)


def open_example(user, name):
    user.window.commands.run("close")
    user.settle()
    user.window.welcome.example_chosen.emit(name)
    user.settle()


def xrays(user, shared):
    tray = write_tray(shared / "simulated tray.png", count=24, seed=3)
    user.bring_in(tray)
    user.settle()
    user.window.docks.docks["Results"].close()
    user.press("Gallery")
    keep(user, "xrays-tray")
    user.menu("reset-layout")
    open_example(user, "hazelnuts")
    user.press("Crop study")
    user.settle()
    user.press(user.workspace.result_tabs.pages["crop-study"].adopt.text())
    user.press("Gallery")
    keep(user, "xrays-study")
    user.validate()
    keep(user, "xrays-validation")
    user.press("Sort new specimens")
    user.settle()
    user.drop(tray)
    keep(user, "daily-review")


def landmarks(user):
    open_example(user, "leaves")
    user.press("Shapes")
    user.press("Gallery")
    keep(user, "landmarks-shapes")
    user.press("Compare methods")
    keep(user, "landmarks-compare")
    points = user.presenter.view.points.copy()
    points[[3, 11]] = points[[11, 3]]
    user.presenter.view.points_changed.emit("Swap two landmarks", points)
    user.press("Check")
    user.window.docks.docks["Results"].close()
    user.settle()
    tree = user.workspace.checks.tree
    tree.setCurrentItem(tree.topLevelItem(0).child(0))
    keep(user, "landmarks-check")
    user.menu("reset-layout")


def volumes(user):
    user.menu("theme")
    open_example(user, "cells")
    user.press("3D")
    user.press("Gallery")
    user.validate()
    keep(user, "volumes-validation")
    user.press("3D")
    user.press("Decompose")
    keep(user, "volumes-decomposition")
    open_example(user, "ventricle")
    user.press("Distances")
    user.click_row(7)
    keep(user, "volumes-sequence")


def main():
    display.application("1366x768")
    from technician import Technician

    user = Technician()
    with tempfile.TemporaryDirectory() as shared:
        xrays(user, Path(shared))
    landmarks(user)
    volumes(user)
    user.leave()


if __name__ == "__main__":
    main()
