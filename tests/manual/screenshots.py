"""Draw the manual's screenshots from the simulated examples."""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "support"))

import display
from lab_files import write_tray
from photo_sets import simulated_wing, write_digitised, write_photos
from PIL import Image

from morphosort.engine import api
from morphosort.engine.project.share_limits import Limit
from morphosort.engine.project.storage import Opened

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


def xrays(user, folder):
    keep(user, "welcome")
    open_example(user, "hazelnuts")
    user.press("Crop study")
    keep(user, "xrays-study")
    user.step("validate")
    user.validate()
    keep(user, "results-validation")
    model = replace(user.workspace.model, name="Simulated hazelnuts", limits=(Limit("good", "least", 0.6),))
    model.save(folder / "Simulated hazelnuts.msmodel")

    open_example(user, "trays")
    user.step("import")
    keep(user, "tray")
    answers = api.classify(model, Opened(user.project, user.document.store))
    classes = {each.id: answer.best for each, answer in zip(user.project.specimens, answers, strict=True)}
    user.step("label")
    for _ in range(24):
        asked = user.wait_for(lambda: user.workspace.label_step.asked)
        user.key(str(user.project.classes.index(classes[asked]) + 1))
    keep(user, "teaching-label")
    user.step("measure")
    keep(user, "measuring")

    user.menu("close")
    user.drop(folder / "Simulated hazelnuts.msmodel", write_tray(folder / "Sack 12" / "tray 1.png", count=40, seed=3))
    keep(user, "daily-review")
    user.step("sign-off")
    keep(user, "daily-sign-off")


def landmarks(user, folder):
    open_example(user, "leaves")
    user.menu("shapes")
    keep(user, "shapes-space")
    user.menu("canonical")
    keep(user, "shapes-canonical")
    user.step("import")
    points = user.presenter.view.points.copy()
    points[[3, 11]] = points[[11, 3]]
    user.presenter.view.points_changed.emit("Swap two landmarks", points)
    user.menu("check")
    user.settle()
    tree = user.workspace.checks.tree
    tree.setCurrentItem(tree.topLevelItem(0).child(0))
    keep(user, "landmarks-check")

    user.menu("close")
    user.bring_in(write_digitised(folder / "wings" / "Simulated wings", [simulated_wing(seed) for seed in range(5)]))
    user.menu("digitise")
    user.answer_with_path(write_photos(folder / "bare", [simulated_wing(seed) for seed in range(5, 14)], 5))
    user.press("Import")
    user.settle()
    user.press("Place the rest")
    keep(user, "landmarks-placing")


def volumes(user):
    user.menu("theme")
    open_example(user, "cells")
    user.press("3D")
    user.validate()
    keep(user, "volumes-validation")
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
    with tempfile.TemporaryDirectory() as folder:
        xrays(user, Path(folder))
        landmarks(user, Path(folder))
        volumes(user)
        user.leave()


if __name__ == "__main__":
    main()
