"""The embedded napari viewer, its stand-in, and distances."""

import numpy as np
import pytest
from lab_files import write_cells
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest

from morphosort.app.shell.docks import Dock
from morphosort.widgets.common.opengl import has_opengl
from morphosort.widgets.kinds.volumes.slices_canvas import SlicesCanvas
from morphosort.widgets.plots.figure import Figure

VENTRICLE = "Simulated ventricle\n20 frames of one beat"


@pytest.fixture
def napari_user(user):
    if not has_opengl():
        pytest.skip("this screen has no OpenGL")
    return user


def drawn(user):
    """Taken from the screen: napari's own screenshot has a picture even when the window shows none."""
    user.pause(0.4)
    for _ in range(20):
        user.breathe()
    native = user.presenter.view.canvas.view.canvas.native
    area = native.mapToGlobal(QPoint()).toTuple() + native.size().toTuple()
    picture = native.screen().grabWindow(0, *area).toImage().convertToFormat(QImage.Format.Format_RGBA8888)
    pixels = np.array(picture.constBits()).reshape(picture.height(), -1, 4)[..., :3].astype(int)
    assert np.median(pixels) < 100, "the canvas's dark background is not on the screen"
    return pixels


def test_napari_draws_slices_and_3d_also_when_floating(napari_user, tmp_path):
    user = napari_user
    user.bring_in(write_cells(tmp_path / "in", per_class=2))
    flat = drawn(user)
    assert flat.max() > 150
    user.press("3D")
    user.settle()
    shaded = drawn(user)
    coloured = shaded.max(axis=2)[np.ptp(shaded, axis=2) > 30]
    assert len(coloured) > 1000  # In its class's colour,
    assert np.ptp(np.quantile(coloured, (0.05, 0.95))) > 30  # and not flat.
    user.choose("Show in 3D", "Voxels")
    solid = drawn(user)
    assert solid.max() > 100
    assert (solid > 60).mean() != pytest.approx((flat > 60).mean(), rel=0.05)
    user.choose("Colour map", "Viridis")
    assert np.ptp(drawn(user), axis=2).max() > 50
    user.window.docks.docks[Dock.VIEWER].setFloating(True)
    assert drawn(user).max() > 100
    canvas = user.presenter.view.canvas
    QTest.keyClick(canvas.view.canvas.native, Qt.Key.Key_Delete, Qt.KeyboardModifier.ControlModifier)
    assert canvas.layer in canvas.model.layers
    assert not canvas.view.acceptDrops()


def test_the_crop_box_and_threshold_become_part_of_the_model(napari_user, tmp_path):
    user = napari_user
    user.bring_in(write_cells(tmp_path / "in", per_class=3))
    user.press("Draw crop box")
    native = user.presenter.view.canvas.view.canvas.native
    reach = QPoint(1, 1) * (native.height() // 3)
    user.drag_over(native, native.rect().center() - reach, native.rect().center() + reach)
    user.press("Threshold")
    assert user.presenter.view.canvas.model.dims.nsteps[1:] == user.document.current.shape
    settings = user.project.recipe.settings
    assert set(settings) == {"x_from", "x_to", "y_from", "y_to", "threshold"}
    assert settings["x_from"] == pytest.approx(100 - settings["x_to"], abs=3)
    assert 5 < settings["x_from"] < 25
    user.validate("Shape measurements")
    assert settings.items() <= user.workspace.model.settings.items()


def test_the_cursor_follows_time_and_closing_during_playback_is_safe(napari_user):
    user = napari_user
    user.press(VENTRICLE)
    user.settle()
    user.press("Distances")
    user.settle()
    canvas, panel = user.presenter.view.canvas, user.showing(Figure)[0].panels[0]
    assert canvas.layer.scale[1] / canvas.layer.scale[2] == pytest.approx(4 / 1.5)
    canvas.model.dims.set_current_step(0, 7)
    assert [item.value() for item in panel.box.childGroup.childItems() if hasattr(item, "sigDragged")] == [7 * 40]
    assert (canvas.positions[0].text(), user.document.current.name) == ("8 of 20", "ventricle-08")
    user.click_at(panel.box, (11 * 40, panel.series[0][2][11]))
    assert canvas.model.dims.current_step[0] == 11
    volume = user.showing(Figure)[0].panels[1]
    assert (volume.axes["bottom"].labelText, volume.axes["left"].labelText) == ("Time (ms)", "Volume (mm³)")
    user.open_tab(user.workspace.result_tabs.pages["distances"].tabs, "Three by three")
    user.wait_for(lambda: len(user.showing(Figure)[0].panels) == 9, 20)
    canvas.view.dims.play(0, fps=30)
    user.wait_for(lambda: canvas.model.dims.current_step[0] != 11, 20)
    user.leave()


def test_without_opengl_three_slices_stand_in(user, monkeypatch):
    monkeypatch.setattr("morphosort.app.kinds.embedding.has_opengl", lambda: False)
    user.press(VENTRICLE)
    user.settle()
    user.step("find")
    user.settle()
    canvas = user.presenter.view.canvas
    assert isinstance(canvas, SlicesCanvas)
    assert [view.picture.image.shape for view in canvas.views] == [(64, 64), (28, 64), (28, 64)]
    user.press("Draw crop box")
    user.drag(canvas.views[0], (16, 8), (48, 32))
    assert user.project.recipe.settings == pytest.approx({"y_from": 12.5, "y_to": 50, "x_from": 25, "x_to": 75}, abs=1)
    user.press("Play")
    user.wait_for(lambda: canvas.time.value() > 1, 20)
    user.press("Decompose")
    user.settle()
    assert user.workspace.result_tabs.pages["decompose"].found.original.shape == (28, 24, 32)


def test_a_pair_is_chosen_from_the_matrix(user, tmp_path):
    user.window.renders = False
    user.bring_in(write_cells(tmp_path / "in", per_class=3))
    user.press("Distances")
    user.settle()
    user.choose("Weights", "energy")
    user.settle()
    page = user.workspace.result_tabs.pages["distances"]
    assert page.study.distances.settings["weights"] == "energy"
    assert not user.project.recipe.settings
    user.click_at(user.showing(Figure)[0].panels[0].box, (1, 6))
    assert user.document.selection == tuple(page.study.distances.ids[page.study.order[each]] for each in (6, 1))
    plans = [panel.series[0][3] for panel in user.showing(Figure)[0].panels[3:]]
    assert np.sum(plans, axis=1) == pytest.approx([1, 1, 1])
    for title in ("Dendrogram", "Map", "Between classes"):
        user.open_tab(page.tabs, title)
    assert len(user.showing(Figure)[0].panels) == 4


@pytest.mark.filterwarnings("ignore:Invalid value for VR")
def test_the_heart_opens_by_dropping_it_in(user, real_data):
    user.bring_in(real_data / "volumes/heart/SCD0000101")
    assert user.presenter.view.scan.frames.shape == (20, 12, 256, 256)
    assert user.presenter.view.scan.spacing == pytest.approx((10, 1.367, 1.367), abs=1e-3)
