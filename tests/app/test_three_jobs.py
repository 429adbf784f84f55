"""Sort, Teach, and Measure and study: how few clicks each takes on real specimens, and how each step first looks."""

import csv
import re
from collections import Counter
from dataclasses import replace

import pytest
from lab_files import WRITERS
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QScrollBar,
    QTabBar,
    QWidget,
)

from morphosort.app.shell.docks import Dock
from morphosort.engine import api
from morphosort.widgets.importing.preview import ImportPreview


class Mouse:
    """Clicks only what is in sight, and counts."""

    def __init__(self, user):
        self.user, self.clicks, self.words = user, 0, set()
        self.within = None

    def click(self, name):
        (button, *_) = self.user.wait_for(lambda: self.user.showing(QAbstractButton, name), 20)
        self.user.wait_for(button.isEnabled, 20)
        self.read()
        QTest.mouseClick(button, Qt.MouseButton.LeftButton, pos=QPoint(8, button.height() // 2))
        self.clicks += 1
        self.user.breathe()

    def click_main(self):
        self.user.settle()
        (button,) = main_buttons(self.user)
        self.click(button.accessibleName())

    def read(self):
        texts = [
            each.text() for kind in (QLabel, QAbstractButton) for each in self.user.showing(kind, within=self.within)
        ]
        self.words |= set(re.findall(r"\w+", " ".join([*texts, self.user.notices]).lower()))


def main_buttons(user):
    return [each for each in user.showing(QAbstractButton) if each.property("look") == "primary"]


def type_keys(text):
    QTest.keyClicks(QApplication.focusWidget(), text)
    QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)


def with_specimens(opened, specimens):
    classes = tuple(dict.fromkeys(each.label for each in specimens))
    return replace(opened, project=replace(opened.project, specimens=tuple(specimens), classes=classes))


@pytest.fixture(scope="module")
def leaves(real_data):
    return api.read(real_data / "landmarks/passiflora/leaves.txt", label="species")


def model_and_lot(leaves, folder, count, limits=()):
    """A model of the commonest species, and a file of other leaves: of the first alone if there are `limits`."""
    names = [name for name, _ in Counter(each.label for each in leaves.project.specimens).most_common(count)]
    own = [[each for each in leaves.project.specimens if each.label == name] for name in names]
    taught = with_specimens(leaves, [each for species in own for each in species[::2][:50]])
    api.train(taught, "lda", limits=[each.format(*names) for each in limits]).save(folder / "Leaves.msmodel")
    today = own[0][1::2] if limits else [species[1] for species in own]
    api.save_landmarks(with_specimens(leaves, [replace(each, label="") for each in today]), folder / "today.tps")
    return folder / "Leaves.msmodel", folder / "today.tps"


def test_from_launch_to_a_signed_pass(start, leaves, tmp_path):
    model, today = model_and_lot(leaves, tmp_path, 2, ["at most 20% {1}"])
    yesterday = start()
    yesterday.drop(model)
    yesterday.type("Operator", "Bench 1")
    yesterday.leave()
    mouse = Mouse(user := start())
    mouse.click("Leaves")
    user.settle()
    type_keys("2027-0142")
    user.drop(today)
    for _ in range(12):
        user.settle()
        if user.workspace.signing.is_signed:
            break
        mouse.click_main()
    signed = api.open_lot(user.document.folder)
    assert (signed.details.name, signed.assessment.outcome, bool(signed.signed_in)) == ("2027-0142", "pass", True)
    assert sum(bool(each.decision) for each in signed.project.specimens) >= 30
    assert mouse.clicks <= 8


def test_from_a_dropped_tray_to_a_table_in_millimetres(network, user, real_data, tmp_path):
    mouse = Mouse(user)
    user.preview(real_data / "images/trays/thespesia.jpg")
    user.finish_jobs()
    mouse.within = user.dialog(ImportPreview)  # The home page is still behind it.
    mouse.click("Import")
    mouse.within = None
    user.settle()
    mouse.click("Type the pixel size")
    user.answer_with_text("0.02")
    while user.window.steps.current != "measure":
        mouse.click_main()
    mouse.click_main()
    with user.answer_with_path(tmp_path / "sizes.csv").open(encoding="utf-8-sig") as stream:
        rows = list(csv.DictReader(stream))
    (length,) = [each for each in rows[0] if re.fullmatch(r"length\W+mm\W*", each.replace("_", " "))]
    assert len(rows) == len(user.project.specimens) > 10
    sides = [0.02 * max(each.shape) for each in user.project.specimens]
    assert all(side / 3 < float(row[length]) < side for row, side in zip(rows, sides, strict=True))
    assert mouse.clicks + 2 <= 8  # The two dialogs each take one more.
    assert not mouse.words & {"class", "classes", "model", "models", "validate"}


def test_from_unlabelled_trays_to_a_saved_model_with_no_menu(user, real_data, tmp_path):
    mouse = Mouse(user)
    mouse.click("Teach a model")
    user.preview(*sorted((real_data / "images/counted/xray-seeds").glob("*.jpg"))[:2])
    user.finish_jobs()
    mouse.click("Import")
    user.wait_for(lambda: not user.showing(ImportPreview))
    user.settle()
    while user.window.steps.current != "label":
        mouse.click_main()
    user.settle()
    grey = {each.id: user.document.store.get(each.data).mean() for each in user.project.specimens}
    ranked = sorted(grey, key=grey.get)
    for name, ids in (("empty", ranked[:12]), ("full", ranked[-12:])):
        user.context.pick(ids)
        mouse.click("New class…")
        user.answer_with_text(name)
    user.context.fix_settings({"width": 40})  # It shortens the search.
    while user.window.steps.current != "save":
        mouse.click_main()
    mouse.click_main()
    assert set(api.load_model(user.answer_with_path(tmp_path / "Seeds.msmodel")).classes) == {"empty", "full"}
    user.menu("close")
    user.settle()
    assert user.showing(QAbstractButton, "Seeds")


@pytest.mark.parametrize("count", [2, 17])
def test_review_takes_one_key_a_specimen(user, leaves, tmp_path, count):
    user.drop(*model_and_lot(leaves, tmp_path, count))
    user.settle()
    wanted = {}
    for name in reversed(user.project.classes):
        wanted[user.document.current.id] = name
        QTest.keyClick(QApplication.focusWidget(), user.context.marks.key(name).lower())
        user.breathe()
    assert {each.id: each.decision for each in user.project.specimens} == wanted


_CONTROLS = QAbstractButton, QAbstractItemView, QAbstractSlider, QAbstractSpinBox, QComboBox, QLineEdit, QPlainTextEdit
_WORK = Dock.VIEWER, Dock.SPECIMENS, Dock.RESULTS, Dock.MEASUREMENTS, Dock.REPORT, Dock.REGISTER, Dock.SPOT_CHECK


def faults_of_the_step(user):
    user.settle()
    window, docks = user.window, user.window.docks.docks
    work = max(
        docks[each].width() * docks[each].height() for each in _WORK if each in docks and docks[each].isVisible()
    )
    if work < 1366 * 768 / 2 or window.size().toTuple() != (1366, 768):
        yield f"the work has {work / 1366 / 768:.0%} of {window.size().toTuple()}"
    if len(rows := [each for each in user.showing(QTabBar) if not each.visibleRegion().isEmpty()]) > 1:
        yield f"{len(rows)} rows of tabs"
    if len(main_buttons(user)) > 1:
        yield f"main buttons: {[each.text() for each in main_buttons(user)]}"
    for each in user.showing(QWidget):
        is_part = isinstance(each, QHeaderView | QScrollBar) or isinstance(each.parent(), (*_CONTROLS, QTabBar))
        if isinstance(each, _CONTROLS) and not is_part:
            name = each.accessibleName() or (isinstance(each, QAbstractButton) and each.text())
            # The View menu floats and closes panels from the keyboard.
            if not name or not (each.focusPolicy() & Qt.FocusPolicy.TabFocus or name in ("Float", "Close panel")):
                yield f"{type(each).__name__} “{name}” in {type(each.parent()).__name__} lacks a name or a key"


@pytest.mark.parametrize("kind", WRITERS)
def test_every_step_gives_the_work_the_room_and_every_control_a_name(user, tmp_path, kind):
    faults = [f"home: {each.text()}" for each in user.showing(QAbstractButton) if not each.accessibleName()]
    user.bring_in(WRITERS[kind](tmp_path / "in"))
    if kind == "image":
        user.context.fix_settings({"width": 40})
    user.validate({"image": "Whole histogram", "landmarks": "Linear discriminant", "volume": "Nearest by angles"}[kind])
    user.press("Details")
    for step in ("import", "find", "label", "validate", "measure", "save"):
        user.step(step)
        faults += [f"{step}: {each}" for each in faults_of_the_step(user)]
    user.press("Sort new specimens")
    user.settle()
    user.drop(WRITERS[kind](tmp_path / "today", seed=1, labelled=False))
    user.settle()
    for step in ("sample", "review", "sign-off", "lots"):
        user.step(step)
        faults += [f"{step}: {each}" for each in faults_of_the_step(user)]
    assert not faults, "\n".join(faults)
