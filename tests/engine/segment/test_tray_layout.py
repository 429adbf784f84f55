import numpy as np
import pytest
from skimage.measure import perimeter_crofton

from morphosort.engine.core.arrays import Box
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.segment.layout import (
    Layout,
    lay_grid,
    merge,
    number_at,
    numbered,
    outlines,
    places,
    remove,
    split_along,
)
from morphosort.engine.segment.outlines.cutouts import Cutter
from morphosort.engine.segment.painting import Region, erased, outlined, painted
from morphosort.engine.segment.trays.thresholding import add_at

SHAPE = (300, 480)
CENTRES = [(90, 84), (171, 75), (330, 90), (18, 210), (240, 216)]
RADIUS = 39
BACKGROUND = 500


def discs(centres, step):
    y, x = (np.indices((SHAPE[0] // step, SHAPE[1] // step)) + 0.5) * step
    return sum(n * (np.hypot(x - cx, y - cy) < RADIUS) for n, (cx, cy) in enumerate(centres, 1))


@pytest.fixture
def layout():
    """On a map three times coarser than the picture, from labels in the wrong order."""
    return numbered(discs(CENTRES[::-1], 3), SHAPE)


@pytest.fixture
def image():
    """Disc n has the grey level 1000 n."""
    return np.maximum(1000 * discs(CENTRES, 1), BACKGROUND).astype(np.uint16)


def numbers(layout):
    return [number_at(layout, x, y) for x, y in CENTRES]


def test_places_and_outlines_are_in_pixels_of_the_full_picture(layout):
    found = places(layout)
    assert numbers(layout) == [1, 2, 3, 4, 5]
    assert (found[0].x, found[0].y) == pytest.approx(CENTRES[0])
    assert found[0].box == Box(45, 51, 78, 78)
    assert [place.cut_off for place in found] == [False, False, False, True, False]
    assert np.linalg.norm(outlines(layout)[2] - CENTRES[2], axis=1) == pytest.approx(RADIUS, abs=1.6)


@pytest.mark.parametrize("last_rows", [(), (50,), (90, 8, 8, 8)], ids=["clean", "between two rows", "with a bump"])
@pytest.mark.parametrize("turns", range(4))
def test_a_specimen_that_a_frame_hides_is_cut_off_and_a_whole_one_beside_it_is_not(last_rows, turns):
    y, x = np.indices((400, 400))
    labels = ((np.hypot(y - 390, x - 100) < 60) & (y < 390)) + 2 * (np.hypot(y - 335, x - 280) < 60)
    for row, width in enumerate(last_rows, 390):
        labels[row, 100 - width // 2 : 100 + width // 2] = 1
    found = places(Layout(np.rot90(labels, turns).astype(np.uint16), labels.shape))
    assert [place.cut_off for place in found] == [True, False]


@pytest.mark.parametrize("point", [(5, 5), (-1, 210), (480, 10), (10, 1e6)])
def test_there_is_no_number_on_the_background_or_off_the_picture(layout, point):
    assert number_at(layout, *point) == 0


def test_sloping_rows_are_read_one_after_the_other():
    labels = np.zeros((200, 400), int)
    cells = [(20 + 40 * row + 6 * column, 20 + 40 * column) for row in range(3) for column in range(9)]
    labels[tuple(np.transpose(cells))] = np.random.default_rng(0).permutation(27) + 1
    result = numbered(labels, labels.shape)
    assert [result.labels[cell] for cell in cells] == list(range(1, 28))


def test_removing_and_merging_renumber_a_new_layout(layout):
    merged = merge(layout, 1, 2)
    assert numbers(remove(layout, 2)) == [1, 0, 2, 3, 4]
    assert numbers(merged) == [1, 1, 2, 3, 4]
    assert np.ptp(outlines(merged)[0][:, 0]) == pytest.approx(171 - 90 + 2 * RADIUS, abs=3)
    assert all(number_at(merged, place.x, place.y) == place.number for place in places(merged))
    assert numbers(layout) == [1, 2, 3, 4, 5]


def test_a_line_cuts_only_what_it_was_dragged_through(layout):
    assert np.array_equal(split_along(merge(layout, 1, 2), (125, 40), (135, 120)).labels, layout.labels)
    assert len(places(split_along(layout, (40, 84), (135, 84)))) == 6
    assert len(places(split_along(layout, (40, 84), (60, 84)))) == 5
    assert len(places(split_along(layout, (90, 84), (90, 84)))) == 5


@pytest.mark.parametrize("sign", [1, -1])
def test_a_click_near_its_edge_brings_back_a_removed_seed(layout, image, sign):
    restored = add_at(remove(layout, 2), sign * image.astype(float), 190, 60)
    assert numbers(restored) == [1, 2, 3, 4, 5]
    assert places(restored)[1].box == pytest.approx(places(layout)[1].box, abs=7)
    assert np.array_equal(restored.labels == 1, layout.labels == 1)


def test_a_click_on_nothing_adds_a_usual_disc_and_one_on_a_specimen_adds_nothing(layout, image):
    added = places(add_at(layout, image, 400, 220))[5]
    assert (added.x, added.y, added.box.width) == pytest.approx((400, 220, 2 * RADIUS), abs=4)
    assert len(places(add_at(layout, image, *CENTRES[0]))) == 5


def test_a_polygon_replaces_the_specimen_in_it_and_spares_a_neighbour(layout):
    drawn = outlined(layout, Region(np.array([(42, 30), (150, 30), (150, 135), (42, 135)])))
    assert places(drawn)[0].box == Box(30, 42, 105, 108)
    assert np.array_equal(drawn.labels > 1, layout.labels > 1)
    assert np.array_equal(
        outlined(layout, Region(np.array([(900, 900), (950, 900), (900, 950)]))).labels, layout.labels
    )


def test_the_brush_and_the_eraser_cover_a_capsule_and_in_a_scan_one_slice():
    blank, stroke = Layout(np.zeros((9, 100, 100), np.uint16), (9, 100, 100)), np.array([(20, 50), (80, 50)])
    drawn = painted(blank, Region(stroke, 10, 0, 4.5))
    assert drawn.labels.sum(axis=(1, 2)).tolist() == pytest.approx([0] * 4 + [1200 + 100 * np.pi] + [0] * 4, rel=0.03)
    grown = painted(drawn, Region(np.array([(50, 50), (50, 80)]), 5, 0, 4.5))
    assert (grown.labels.max(), grown.labels[4, 78, 50], grown.exact) == (1, 1, True)
    assert not erased(drawn, Region(stroke, 11, 0, 4.5)).labels.any()


def test_a_grid_has_equal_cells_in_reading_order():
    found = places(lay_grid(SHAPE, Box(10, 20, 200, 450), 2, 3))
    assert [place.box for place in found] == [Box(y, x, 100, 150) for y in (10, 110) for x in (20, 170, 320)]
    assert not any(place.cut_off for place in found)
    with pytest.raises(MorphosortError, match="rows"):
        lay_grid(SHAPE, Box(10, 20, 200, 450), 0, 3)


def test_a_cutout_holds_all_of_its_specimen_and_nothing_of_another(layout, image):
    cutter = Cutter(image, layout)
    squares = [(place, cutter.cut(place).values) for place in cutter.places]
    assert len(squares) == 5
    for place, square in squares:
        own = 1000 * place.number
        assert (cutter.cut(place).mask != (square == own)).sum() < 0.003 * (square == own).sum()
        assert (square.shape, square.dtype) == ((98, 98), np.uint16)
        assert set(np.unique(square)) == {BACKGROUND, own}
        assert (square == own).sum() == (image == own).sum()
    assert np.argwhere(squares[0][1] == 1000).mean(axis=0) == pytest.approx((48.5, 48.5))


def test_cells_of_a_grid_that_fills_the_picture_are_padded_with_background(image):
    cutter = Cutter(image, lay_grid(SHAPE, Box(0, 0, *SHAPE), 2, 2))
    square = cutter.cut(cutter.places[0]).values
    assert set(np.unique(square)) == {BACKGROUND, 1000, 2000}


def test_a_cutout_of_a_colour_tray_has_its_own_colours_and_a_grid_cell_is_not_its_outline(layout, image):
    colour = np.where(image[..., None] == 1000, (200, 60, 40), (40, 130, 90)).astype(np.uint8)
    cutter = Cutter(image, lay_grid(SHAPE, Box(30, 36, 105, 96), 1, 1), colour)
    cutout = cutter.cut(cutter.places[0])
    assert cutout.colour.shape == (*cutout.values.shape, 3)
    assert (cutout.colour[..., 0] == 200).sum() == (image == 1000).sum()
    assert cutout.mask.sum() == pytest.approx(np.pi * RADIUS**2, rel=0.01)


@pytest.mark.parametrize("turn", range(0, 360, 72))
def test_a_line_of_shade_near_the_edge_leaves_no_sliver(turn):
    place = (np.indices((100, 100)) - 49.5).T @ (1, 1j) * np.exp(1j * np.radians(turn))
    disc = abs(place) < 30
    shade = (abs(abs(place) - 27 - 3 * np.angle(place) ** 2) < 1) & (np.angle(place) > -0.3)
    cutter = Cutter(np.where(disc & ~shade, 200, 20).astype(np.uint8), numbered(disc[::2, ::2].astype(int), disc.shape))
    mask = cutter.cut(cutter.places[0]).mask
    assert perimeter_crofton(mask) == pytest.approx(2 * np.pi * 30, rel=0.06)


def test_a_specimen_in_the_middle_of_a_heap_is_cut_out_on_the_trays_backdrop():
    labels = np.pad(np.kron(np.arange(1, 10).reshape(3, 3), np.pad(np.ones((29, 29), int), (0, 1))), 30)
    picture = np.pad(np.full((90, 90), 120, np.uint8), 30, constant_values=20) + np.uint8(80) * (labels > 0)
    labels[60:63, 60:63] = 0  # So that it is an outline, and no rectangle.
    cutter = Cutter(picture, numbered(labels, labels.shape))
    [middle] = (each for each in cutter.places if each.window == np.s_[60:89, 60:89])
    assert cutter.cut(middle).values[0, 9] == 20
