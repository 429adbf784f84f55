"""Mending outlines with clicks, the brush, the eraser and the polygon, and taking the scale from a coin."""

import numpy as np
import pytest
import scenes
from PIL import Image
from PySide6.QtCore import Qt

from morphosort.engine.workflows.measuring.outlines import outline_of
from morphosort.widgets.plots.pane import pane_over


def area_of(user, specimen):
    return int(outline_of(user.project, user.document.store, specimen, {}).sum())


def nearest(user, point):
    place = min(user.presenter.tools.outlines.places, key=lambda each: np.hypot(*np.subtract(each.point, point)))
    return next(
        each
        for each in user.project.specimens
        if each.tray == user.document.current.tray and each.place == place.number
    )


@pytest.fixture
def centres(network, user, tmp_path):
    """Of the peas on the first of two simulated trays, which is in view."""
    trays = [scenes.peas_and_a_coin(seed) for seed in range(2)]
    for number, (pixels, _) in enumerate(trays):
        Image.fromarray(pixels).save(tmp_path / f"peas {number}.png", compress_level=0)
    user.bring_in(*sorted(tmp_path.glob("*.png")))
    user.context.pick([user.project.specimens[0].id])
    user.step("find")
    user.settle()
    return np.array(trays[0][1])


def test_the_brush_eraser_and_polygon_change_the_measured_outline_and_undo(user, centres):
    pane, pea, count = user.presenter.tray.pane, centres[7], len(user.project.specimens)
    x, y = pea
    before, project = area_of(user, nearest(user, pea)), user.project
    user.press("Brush")
    user.stroke(pane, pea, (x + 30, y))
    painted = area_of(user, nearest(user, pea))
    user.press("Eraser")
    user.stroke(pane, (x + 18, y - 30), (x + 18, y + 30))
    user.stroke(pane, (x + 36, y - 30), (x + 36, y + 30))
    assert area_of(user, nearest(user, pea)) < before < painted - 150
    user.press("Polygon")
    for corner in ((60, 520), (120, 520), (120, 560), (60, 560), (60, 520)):
        user.stroke(pane, corner)
    assert len(user.project.specimens) == count + 1
    assert area_of(user, nearest(user, (90, 540))) == pytest.approx(60 * 40, rel=0.06)
    user.press("This is not")
    user.stroke(pane, (90, 540))
    assert len(user.project.specimens) == count
    for _ in range(5):
        user.menu("undo")
    assert user.project == project


def test_a_coin_is_clicked_once_and_scales_every_tray_without_being_counted(user, centres):
    user.press("Click a coin or disc")
    user.stroke(user.presenter.tray.pane, (680, 340))
    user.answer_with_text("26")
    user.settle()
    assert len(user.project.specimens) == 60
    np.testing.assert_allclose([each.spacing for each in user.project.specimens], 26 / 104, rtol=0.015)
    first = user.document.current.tray
    user.key(Qt.Key.Key_PageDown)
    assert user.document.current.tray != first
    user.menu("undo")
    assert not any(each.spacing for each in user.project.specimens)


def test_a_click_takes_out_all_that_are_alike_or_only_one_and_another_brings_it_back(user, centres):
    def click(tool):
        user.press(tool)
        user.stroke(user.presenter.tray.pane, centres[3])
        user.settle()

    click("This is not")
    assert len(user.project.specimens) < 10
    user.press("Only this one")
    user.settle()
    assert (len(user.project.specimens), bool(user.project.examples)) == (59, False)
    click("This is one")
    assert len(user.project.specimens) == 60


def test_a_lone_specimens_outline_is_in_view_and_can_be_redrawn(user, tmp_path):
    pixels = np.full((120, 160), 20, np.uint8)
    pixels[40:80, 40:120] = 200
    Image.fromarray(pixels).save(tmp_path / "one.png")
    user.bring_in(tmp_path / "one.png")
    user.step("find")
    user.settle()
    assert user.presenter.outline.mask.sum() == pytest.approx(3200, rel=0.05)
    user.press("Polygon")
    for corner in ((40, 40), (80, 40), (80, 80), (40, 80), (40, 40)):
        user.stroke(pane_over(user.presenter.image.view), corner)
    user.settle()
    assert user.presenter.outline.mask.sum() == area_of(user, user.document.current) == pytest.approx(1600, rel=0.05)
    user.menu("automatic-outline")
    assert area_of(user, user.document.current) == pytest.approx(3200, rel=0.05)
