"""A saved figure has the chosen size, full names and outlines of its groups, and nothing of the screen's state."""

import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtWidgets import QApplication

from morphosort.engine.project.types import Specimen
from morphosort.widgets.common.class_styles import ClassStyles
from morphosort.widgets.common.theme import apply_theme, ink
from morphosort.widgets.plots.export import ExportOptions, laid_out
from morphosort.widgets.plots.figure import Figure
from morphosort.widgets.plots.groups import GroupShape, enclosure

NAMES = ["Bombus vosnesenskii subspecies of the northern coast", "Bombus vandykei subspecies of the southern coast"]
PLACES = np.random.default_rng(0).normal(size=(60, 2)) * (4, 1)
IDS = list(map(str, range(60)))


def scatter():
    figure = Figure("Scores")
    panel = figure.panel(x="PC 1", y="PC 2")
    panel.box.setAspectLocked(True)
    panel.specimens(PLACES, IDS, NAMES * 30, ClassStyles(NAMES), print)
    panel.curve([0, 0], [-1, 1], ink())
    figure.resize(500, 500)
    figure.show()
    for _ in range(2):  # An axis learns its width by being drawn.
        figure.grab()
        QApplication.processEvents()
    return figure


def pixels(figure, options=None, dpi=96):
    with laid_out(figure, options or ExportOptions(240, 90)) as sheet:
        return np.asarray(Image.fromqimage(sheet.image(dpi)).convert("L"))


def test_each_format_has_the_chosen_size_and_the_full_names(user):
    import pypdfium2

    with laid_out(scatter(), ExportOptions(180, 60)) as sheet:
        image, svg, pdf = (
            sheet.image(),
            ElementTree.fromstring(sheet.svg()),
            pypdfium2.PdfDocument(io.BytesIO(sheet.pdf())),
        )
    assert (image.width(), image.height(), round(image.dotsPerMeterX() * 0.0254)) == (4252, 1417, 600)
    assert [float(svg.get(side).removesuffix("mm")) for side in ("width", "height")] == pytest.approx(
        [180, 60], abs=0.3
    )
    assert np.multiply(pdf[0].get_size(), 25.4 / 72) == pytest.approx([180, 60], abs=0.3)
    for text in ("".join(svg.itertext()), re.sub(r"\s+", " ", pdf[0].get_textpage().get_text_range())):
        assert all(name in text for name in NAMES)


def test_neither_the_selection_nor_the_theme_shows_and_the_screen_is_left_as_it_was(user):
    plain, figure = pixels(scatter()), scatter()
    figure.highlight(IDS[:20])
    before = figure.grab().toImage()
    assert (pixels(figure) == plain).all()
    QApplication.processEvents()
    assert figure.grab().toImage() == before
    apply_theme(QApplication.instance(), "dark")
    try:
        assert np.abs(pixels(scatter()) - plain.astype(int)).max() <= 2
    finally:
        apply_theme(QApplication.instance(), "light")


def test_lines_are_as_heavy_at_any_resolution(user):
    figure = scatter()
    coarse, fine = ((255 - pixels(figure, ExportOptions(240, 90, GroupShape.HULL), dpi)).mean() for dpi in (96, 384))
    assert fine == pytest.approx(coarse, rel=0.12)
    assert coarse > 1.3 * (255 - pixels(figure)).mean()


def test_the_data_fill_a_figure_of_automatic_height(user):
    figure = scatter()
    with laid_out(figure, ExportOptions(280)):
        assert (np.ptp(PLACES, axis=0) > 0.75 * np.ptp(figure.panels[0].box.viewRange(), axis=1)).all()


def test_an_ellipse_holds_95_per_cent_and_a_hull_all():
    from skimage.measure import points_in_poly

    places = np.random.default_rng(0).multivariate_normal([3, 1], [[4, 1.5], [1.5, 1]], 5000)
    assert points_in_poly(places, enclosure(places, GroupShape.ELLIPSE)).mean() == pytest.approx(0.95, abs=0.01)
    assert points_in_poly(places, enclosure(places, GroupShape.HULL)).all()
    assert enclosure(np.outer(range(5), (1.0, 2)), GroupShape.HULL) is None


def test_in_one_column_of_a_journal_long_names_go_below_the_plot(user):
    figure = scatter()
    with laid_out(figure, ExportOptions(85)) as sheet:
        assert figure.panels[0].box.width() > 0.8 * sheet.area.width()


def test_a_scatter_is_coloured_by_a_column_or_by_class_and_column_together(user):
    figure, sexes = Figure("Scores"), ["f", "f", "m", "", "f", "f"]
    classes = ["ant", "bee"] * 3
    known = {
        each: Specimen(each, each, {}, label=label, columns={"sex": sex})
        for each, label, sex in zip(IDS, classes, sexes, strict=False)
    }
    figure.specimens = lambda: known
    figure.panel(x="PC 1", y="PC 2").specimens(PLACES[:6], IDS[:6], classes, ClassStyles(["ant", "bee"]), print)
    for choice, expected in (
        ("By sex", sexes),
        ("By class and sex", ["ant, f", "bee, f", "ant, m", "", "ant, f", "bee, f"]),
        ("By class", classes),
    ):
        figure.colour_by.setCurrentText(choice)
        figure.recolour()
        assert [row[1] for row in figure.numbers()][1:] == expected
