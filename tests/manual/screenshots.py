"""Draw the manual's screenshots from the simulated examples: all, or the parts that are named."""

import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "support"))

import display
import numpy as np
from photo_sets import simulated_wing, write_digitised, write_photos
from PIL import Image
from PySide6.QtWidgets import QDialog

from morphosort.engine.examples.hazelnuts import hazelnut_tray, shuffled_classes
from morphosort.engine.project.share_limits import Limit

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
    user.window.home.example_chosen.emit(name)
    user.settle()


def xrays(user, folder):
    open_example(user, "hazelnuts")
    user.menu("crop-study")
    keep(user, "xrays-study")


def trays(user, folder):
    open_example(user, "trays")
    user.step("find")
    user.click_row(0)
    keep(user, "tray")
    # The simulation draws each tray's classes first, in the order of its places.
    keys = {
        f"tray {n}": list(shuffled_classes(np.random.default_rng(n), ("1", "2", "3"), (12, 6, 6))) for n in range(1, 5)
    }
    user.step("label")
    user.settle()
    for count in range(1, 71):
        asked = user.project.by_id[user.wait_for(lambda: user.workspace.label_step.asked)]
        user.key(keys[asked.group][asked.place - 1])
        user.finish_jobs()
        if count == 30:
            keep(user, "teaching-label")
    user.step("measure")
    keep(user, "measuring")
    user.step("validate")
    user.validate()
    keep(user, "results-validation")
    model = replace(user.workspace.model, name="Simulated hazelnuts", limits=(Limit("good", "least", 0.6),))
    model.save(folder / "Simulated hazelnuts.msmodel")

    (lot := folder / "Sack 12").mkdir()
    Image.fromarray(hazelnut_tray(40, 7, 0.3, 76).data).save(lot / "tray 1.png", dpi=(25.4 / 0.125,) * 2)
    user.menu("close")
    user.settle()
    user.drop(folder / "Simulated hazelnuts.msmodel", lot)
    user.settle()
    user.workspace.checking.close()
    user.step("review")
    user.press("Tray")
    keep(user, "daily-review")
    user.step("sign-off")
    keep(user, "daily-sign-off")
    user.menu("close")
    keep(user, "welcome")


def landmarks(user, folder):
    open_example(user, "leaves")
    user.menu("shapes")
    keep(user, "shapes-space")
    user.menu("canonical")
    keep(user, "shapes-canonical")
    user.step("find")
    points = user.presenter.view.points.copy()
    points[[3, 11]] = points[[11, 3]]
    user.presenter.view.points_changed.emit("Swap two landmarks", points)
    user.menu("check")
    user.settle()
    tree = user.context.checks.tree
    tree.setCurrentItem(tree.topLevelItem(0).child(0))
    keep(user, "landmarks-check")

    user.menu("close")
    user.settle()
    user.bring_in(write_digitised(folder / "wings" / "Simulated wings", [simulated_wing(seed) for seed in range(5)]))
    user.menu("digitise")
    user.answer_with_path(write_photos(folder / "bare", [simulated_wing(seed) for seed in range(5, 14)], 5))
    user.press("Import", user.dialog(QDialog))
    user.settle()
    user.press("Place the rest")
    keep(user, "landmarks-placing")


def volumes(user, folder):
    user.menu("theme")
    open_example(user, "cells")
    user.step("find")
    user.press("3D")
    user.validate()
    keep(user, "volumes-validation")
    user.menu("decompose")
    keep(user, "volumes-decomposition")
    open_example(user, "ventricle")
    user.menu("distances")
    user.click_row(7)
    keep(user, "volumes-sequence")


def main():
    display.application("1366x768")
    from technician import Technician

    os.environ["MORPHOSORT_HOME"] = tempfile.mkdtemp()
    user = Technician()
    user.patience = 600  # The network describes 800 x-rays.
    with tempfile.TemporaryDirectory() as folder:
        for part in (xrays, trays, landmarks, volumes):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part(user, Path(folder))
        user.leave()


if __name__ == "__main__":
    main()
