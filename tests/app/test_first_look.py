"""What a newcomer meets: the import preview's picture, the checks, and search in the manual."""

import pytest
from lab_files import WRITERS, write_cells, write_tray
from PySide6.QtTest import QTest

from morphosort.engine import api
from morphosort.engine.core.problems import Finding, MorphosortError
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.workflows.inputs.preview import preview_file
from morphosort.widgets.common.tables import DataTable
from morphosort.widgets.panels.help import Manual


@pytest.mark.parametrize("kind", WRITERS)
def test_the_preview_shows_the_chosen_row(kind, user, tmp_path):
    preview = user.preview(WRITERS[kind](tmp_path / "in"))
    names = [entry.specimen.name for entry in preview.plan.batch.entries]
    assert (preview.picture.caption, preview.as_trays) == (names[0], False)
    user.showing(DataTable, within=preview)[0].view.selectRow(3)
    user.finish_jobs()
    assert preview.picture.caption == names[3]


def test_a_tray_is_recognised_and_the_user_has_the_last_word(user, tmp_path):
    preview = user.preview(write_tray(tmp_path / "tray.png", count=8))
    assert (preview.picture.caption, preview.as_trays) == ("tray: 8 found", True)
    user.press("Each picture is a tray")
    preview.reading_changed.emit()
    user.confirm(preview)
    assert [each.name for each in user.project.specimens] == ["tray"]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("images/trays/*", True), ("images/counted/roast-coffee/*.jpg", True), ("landmarks/fly-wings/**/*.*g", False)],
)
def test_real_trays_are_told_from_single_specimens(network, real_data, pattern, expected):
    opened = api.read(min(real_data.glob(pattern)))
    assert preview_file(kind_named("image"), opened.project.specimens[0], opened.store, search=True).is_tray is expected


def test_a_typed_voxel_size_shows_in_the_table(user, tmp_path):
    preview = user.preview(write_cells(tmp_path / "in", per_class=1))
    for box, size in zip(preview.spacing, (0.5, 0.25, 0.25), strict=True):
        box.setValue(size)
    user.breathe()
    assert user.showing(DataTable, within=preview)[0].view.model().index(0, 4).data() == "0.5 × 0.25 × 0.25"


def test_search_in_the_manual_turns_to_the_section_and_marks_the_words(user):
    user.menu("manual")
    manual = user.dialog(Manual)
    pages = manual.contents.count()
    QTest.keyClicks(manual.search, "CROP study")
    assert manual.contents.currentItem().text().endswith("› The crop study")
    assert manual.page.verticalScrollBar().value() > 0
    assert {each.cursor.selectedText().lower() for each in manual.page.extraSelections()} == {"crop", "study"}
    QTest.keyClicks(manual.search, " (zzz")
    assert "No section" in manual.page.toPlainText()
    manual.search.clear()
    assert manual.contents.count() == pages


def test_a_long_finding_is_shown_whole(user, tmp_path):
    user.bring_in(WRITERS["landmarks"](tmp_path))
    user.menu("check")
    user.settle()
    checks, message = user.context.checks, "Every specimen of this class comes from one and the same lot. " * 2
    checks.show_findings([Finding("other", message), Finding("other", "Short")], {}, "")
    user.breathe()
    long, short = (checks.tree.visualItemRect(checks.tree.topLevelItem(row)) for row in (0, 1))
    lines = checks.fontMetrics().horizontalAdvance(message) // long.width() + 1
    assert long.height() >= lines * checks.fontMetrics().height() > short.height()


def test_an_error_names_no_flag_of_the_command_line(user):
    user.window.show_error(MorphosortError("Set the scale (--spacing)."))
    assert user.notices == "Set the scale."
