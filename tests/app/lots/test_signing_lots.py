"""From a model to a signed report, and what happens to a lot afterwards."""

import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pypdfium2 as pdfium
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QMessageBox
from small_projects import picture, simulated_project, taught, write_specimens

from morphosort.app.lots import printing
from morphosort.engine import api
from morphosort.engine.project.share_limits import Limit
from morphosort.engine.project.storage import revisions
from morphosort.engine.reports.formats.pages import page_picture
from morphosort.engine.workflows.lots import watching
from morphosort.widgets.lab.register import RegisterPanel


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for name, seed in (("one", 0), ("two", 5)):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("MORPHOSORT_WEIGHTS", str(folder / "no weights"))
            model = taught(simulated_project("image", 60, seed=seed, contrast=0.25), width=8)
        replace(model, name=name, limits=(Limit("bad", "most", 0.55),)).save(folder / f"{name}.msmodel")
    return folder


@pytest.fixture
def lot(user, models, tmp_path):
    user.drop(models / "one.msmodel", write_specimens(tmp_path / "Sack 4", "image", 12, seed=1, contrast=0.25))
    user.settle()
    user.press("‹  Back")  # No answer is doubtful, so the spot check has opened.
    return user.document.folder


def sign(user):
    user.type("Operator", "Ana")
    user.press("Sign off")
    user.settle()
    if user.showing(QMessageBox):
        user.press("Sign off anyway")
    user.settle()
    assert user.workspace.signing.is_signed


def saved(user, command, path):
    """The name that was offered, and what was written."""
    user.menu(command)
    offered = user.dialog(QFileDialog).selectedFiles()[0]
    return offered, user.answer_with_path(path).read_bytes()


def test_review_narrows_the_shares_and_settles_the_verdict(user, lot):
    page, band = user.workspace.page, user.workspace.review.panel.band
    assert QApplication.focusWidget() is user.workspace.browser.view
    assert band.word.text() == "Undecided"
    before = page.bars.table.bars[0]
    for row in range(12):
        user.click_row(row)
        specimen = user.document.current
        user.key(str(user.project.classes.index("bad" if "bad" in specimen.source.split("Sack 4")[1] else "good") + 1))
    user.settle()
    after = page.bars.table.bars[0]
    assert before.low < before.high
    assert (after.low, after.share, after.high, band.word.text()) == (0.5, 0.5, 0.5, "Pass")


def test_a_lot_that_differs_passes_only_on_a_persons_say(user, models, tmp_path):
    model = api.load_model(models / "one.msmodel")
    replace(model, limits=(Limit("bad", "most", 0.9),)).save(tmp_path / "m.msmodel")
    for path in write_specimens(tmp_path / "dark", "image", 40, seed=1, contrast=0.25).rglob("*.png"):
        Image.fromarray(np.asarray(Image.open(path)).astype(np.uint16) << 8).save(path)
    user.drop(tmp_path / "m.msmodel", tmp_path / "dark")
    user.settle()
    assert user.workspace.review.panel.band.word.text() == "Undecided"
    user.press("Allow…")
    user.press("Allow the difference")
    user.open_tab(user.workspace.page.tabs, "Limits")
    user.press("Take the model's word")
    user.settle()
    assert user.workspace.review.panel.band.word.text() == "Pass"
    assert b"A person accepted" in saved(user, "report", tmp_path / "r.csv")[1]


def test_a_signed_lot_is_frozen_and_a_new_revision_keeps_the_old(user, lot, tmp_path):
    user.key("1")
    decided = next(each.id for each in user.project.specimens if each.decision)
    user.reopen(lot)
    assert user.document.current.id != decided
    sign(user)
    project, record = user.project, (lot / "signed/revision-1.zip").read_bytes()
    name, first = saved(user, "report", tmp_path / "1.pdf")
    assert "Sack 4" in name
    assert "Sack 4" in saved(user, "export-answers", tmp_path / "1.csv")[0]
    user.reopen(lot)
    user.step("review")
    for key in ("2", "x", Qt.Key.Key_Delete):
        user.key(key)
    assert user.project == project
    user.press("Start a new revision")
    user.menu("undo")
    assert user.document.frozen
    user.menu("redo")
    user.context.pick([decided])
    user.menu("remove")
    user.settle()
    sign(user)
    second = saved(user, "report", tmp_path / "2.csv")[1]
    assert b"11 specimens" in second
    assert b"Replaces,revision 1 (undecided)" in second
    user.menu("save-as")
    copy = user.answer_with_path(tmp_path / "copy.morphosort")
    user.reopen(copy)
    user.choose("Revision", "Revision 1")
    assert saved(user, "report", tmp_path / "again.pdf")[1] == first
    assert all((each / "signed/revision-1.zip").read_bytes() == record for each in (lot, copy))
    assert all(key in user.document.store for key in revisions.kept_keys(copy))


def test_a_lot_that_cannot_be_signed_stays_open(user, lot):
    user.press("Sign off")
    assert "your name" in user.notices
    assert QApplication.focusWidget() is user.find("Choice of operator")
    (lot / "signed").write_text("in the way")
    with pytest.raises(AssertionError):
        sign(user)
    assert "Could not make" in user.notices
    assert not user.document.frozen


def test_an_old_lot_is_found_in_the_register_and_sorted_again(user, lot, models, tmp_path):
    user.key("2")
    sign(user)
    heights = []
    for _ in range(3):
        user.menu("new-lot")
        user.settle()
        user.step("review")
        heights.append(user.workspace.review.panel.height())
    assert len(set(heights)) == 1
    user.press("Subfolders as lots")
    user.answer_with_path(tmp_path / "Sack 4")
    user.settle()
    user.menu("close")
    user.settle()
    assert user.window.home.recent.item(0).text().startswith("Lot Sack 4")
    assert len(list(lot.parent.iterdir())) == 3
    user.menu("lots")
    user.settle()
    (panel,) = user.showing(RegisterPanel)
    assert {line.entry.name for line in panel.shown.lines} == {"Sack 4", "good", "bad"}
    panel.search.setText("signed")
    user.press("Export these…")
    assert len(user.answer_with_path(tmp_path / "lots.csv").read_text().splitlines()) == 2
    user.press("Open the lot")
    user.settle()
    user.press("Use another model")
    user.answer_with_path(models / "two.msmodel")
    user.press("Sort again")
    user.settle()
    assert (user.workspace.model.name, user.project.lot.revision, user.document.frozen) == ("two", 2, False)
    assert sum(bool(each.decision) for each in user.project.specimens) == 1
    assert revisions.kept_entry(lot, 1).model.startswith("one")


def test_a_watched_folder_feeds_only_the_open_sample_and_goes_on_after_a_restart(start, models, tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "QUIET_SECONDS", 0.1)
    (cabinet := tmp_path / "cabinet").mkdir()

    def expose(number):
        Image.fromarray(picture(np.random.default_rng(number), 0)).save(cabinet / f"p{number}.png")

    def names_after(count):
        user.wait_for(lambda: user.workspace and len(user.project.specimens) >= count, 60)
        user.pause(1.3)
        user.settle()
        return [each.name for each in user.project.specimens]

    user = start()
    expose(0)
    user.drop(models / "one.msmodel")
    user.type("Number", "1")
    user.press("Watch a folder")
    user.answer_with_path(cabinet)
    user.press("Only new ones")
    expose(1)
    assert names_after(1) == ["p1"]
    first = user.document.folder
    user.leave()
    expose(2)
    user = start()
    user.drop(first)
    assert names_after(1) == ["p1"]
    user.press("This lot")
    assert names_after(2) == ["p1", "p2"]
    expose(5)
    user.type("Operator", "Ana")
    user.press("Sign off")
    assert names_after(3) == ["p1", "p2", "p5"]
    assert not user.document.frozen
    for question in user.showing(QMessageBox):  # It is asked only if p5 was sorted in time.
        question.reject()
    sign(user)
    expose(3)
    assert names_after(3) == ["p1", "p2", "p5"]
    user.press("Next sample")
    user.wait_for(lambda: user.workspace and user.document.folder != first)
    user.type("Number", "2")
    user.press("Only new ones")
    user.settle()
    second = user.document.folder
    expose(4)
    user.key(Qt.Key.Key_F9)
    user.wait_for(lambda: user.workspace and user.document.folder != second)
    assert [each.name for each in api.open_lot(second).project.specimens] == ["p4"]


def test_printing_on_windows_with_no_printer_says_so(user, monkeypatch):
    monkeypatch.setattr(printing, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setenv("CUPS_SERVER", "/no print server")
    if QPrinter().outputFormat() == QPrinter.OutputFormat.NativeFormat:
        pytest.skip("this computer has a printer")
    printing.print_pdf(user.window, "Lot 1", bytes)
    assert "has no printer" in user.notices


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the dialog is the system's own")
def test_what_is_printed_is_the_signed_page(user, lot, tmp_path, monkeypatch):
    monkeypatch.setenv("CUPS_SERVER", str(tmp_path / "no print server"))
    sign(user)
    user.press("Print")
    dialog = user.dialog(QPrintDialog)
    dialog.printer().setOutputFileName(str(tmp_path / "paper.pdf"))
    QDialog.done(dialog, 1)
    user.settle()
    paper, signed = (tmp_path / "paper.pdf").read_bytes(), revisions.kept_file(lot, 1, "report.pdf")
    assert len(pdfium.PdfDocument(paper)) == 1
    small = [np.ravel(Image.fromarray(page_picture(each, 0, 50)).resize((40, 56))) for each in (paper, signed)]
    assert np.corrcoef(*small)[0, 1] > 0.9


def test_a_model_keeps_the_name_that_it_was_saved_under(user, tmp_path):
    user.bring_in(write_specimens(tmp_path / "in", "landmarks", 20))
    user.validate("Linear discriminant")
    user.menu("save-model")
    path = user.answer_with_path(tmp_path / "Wings 2.msmodel")
    user.menu("sort")
    user.settle()
    assert user.workspace.model.name == api.load_model(path).name == "Wings 2"
