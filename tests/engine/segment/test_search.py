"""The finder among things that are no specimens, and the outlines that it gives. Only the named sources are real."""

import json
from itertools import pairwise

import drawn
import numpy as np
import pytest
import scenes
from PIL import Image
from scipy import ndimage
from scipy.spatial.distance import pdist

from morphosort.engine.core.codes import Code
from morphosort.engine.core.progress import Progress
from morphosort.engine.project.examples import NO_EXAMPLES
from morphosort.engine.segment.finding.lone import lone_specimen
from morphosort.engine.segment.finding.search import Search
from morphosort.engine.segment.finding.tidy import tidy_tray
from morphosort.engine.segment.layout import number_at, places
from morphosort.engine.segment.outlines.cutouts import Cutter

TAN, PAPER = scenes.TAN, scenes.PAPER


@pytest.mark.parametrize("scene", scenes.SCENES, ids=lambda scene: scene.__name__)
def test_the_specimens_and_nothing_else_are_counted(network, scene):
    picture, centres = scene(1)
    found = Search(picture).find()
    assert sorted(number_at(found.layout, *centre) for centre in centres) == list(range(1, len(centres) + 1))
    assert found.layout.labels.max() == len(centres)
    assert found.doubt is None


def test_glare_is_left_out(network):
    picture, centres = scenes.dish_with_glare(0)
    found = Search(picture).find()
    assert found.layout.labels.max() == len(centres)
    assert number_at(found.left_out, 480, 130)


def spread(colour=TAN):
    numbers, centres = drawn.scattered((400, 500), [(25, 14)] * 16, 22)
    return numbers, centres, drawn.photographed(numbers, PAPER, [colour])


def test_a_tidy_tray_needs_no_network_and_loses_no_faint_specimen_unsaid(no_network):
    numbers, centres, picture = spread()
    found = Search(picture).find()
    assert (found.layout.labels.max(), found.doubt) == (len(centres), None)
    faint = drawn.photographed(numbers, PAPER, [TAN] * (len(centres) - 1) + [(226, 226, 221)])
    found = Search(faint).find()
    assert number_at(found.layout, *centres[-1]) or found.doubt == Code.NO_OUTLINING_NETWORK


def thirty_seeds():
    scene = scenes.Scene(scenes.CLOTH, 0)
    scene.seeds(80, 80, 6, 5, 85)
    return scene


def test_pairs_specks_a_broken_seed_and_a_scanners_rim_need_no_network(no_network):
    scene = thirty_seeds()
    for x, y in (650, 100), (650, 123), (650, 300), (690, 303), (778, 400):
        scene.specimen(x, y, 46, 26, TAN, angle=0 if x < 700 else np.pi / 2, vary=0)
    scene.specimen(650, 450, 20, 13, TAN)
    scene.box(791, 0, 9, 600, (150, 150, 150))
    specks = [(200, 540), (400, 550), (600, 530)]
    for x, y in specks:
        scene.disc(x, y, 3, TAN)
    picture, centres = scene.done()
    found = Search(picture).find()
    assert sorted(number_at(found.layout, *each) for each in centres) == list(range(1, 37))
    assert (found.layout.labels.max(), found.doubt) == (36, None)
    assert found.doubtful == {number_at(found.layout, 650, 450)}
    assert np.array(sorted(found.possible)) == pytest.approx(np.array(specks), abs=2)


@pytest.mark.parametrize(
    "draw",
    [
        lambda scene: scene.disc(680, 300, 21, (190, 190, 195)),
        lambda scene: (scene.disc(680, 300, 28, (90, 90, 95)), scene.disc(680, 300, 19, (190, 170, 100))),
        lambda scene: scene.box(660, 280, 32, 32, (60, 120, 220)),
        lambda scene: scene.text(620, 300, "No 80", 44, PAPER),
        lambda scene: scene.text(620, 300, "Plot 80 B", 18, PAPER),
    ],
    ids=["coin", "coin of two metals", "colour chip", "writing", "small print"],
)
def test_the_quick_way_leaves_a_tray_with_anything_foreign_to_the_network(network, draw):
    scene = thirty_seeds()
    assert tidy_tray(Image.fromarray(scene.done()[0]))
    draw(scene)
    assert tidy_tray(Image.fromarray(scene.done()[0])) is None


def test_an_object_of_a_specimens_size_is_counted_or_told_of(network):
    scene = thirty_seeds()
    scene.box(664, 84, 32, 32, TAN)
    scene.box(664, 204, 32, 32, (60, 120, 220))
    scene.disc(680, 340, 23, (190, 190, 195))
    scene.box(640, 457, 80, 7, PAPER)
    found = Search(scene.done()[0]).find()
    assert number_at(found.layout, 680, 100)
    assert found.layout.labels.max() == 31
    told = sorted(found.possible, key=lambda point: point[1])
    assert np.array(told) == pytest.approx(np.array([(680, 220), (680, 340), (680, 460)]), abs=4)


def test_a_tray_with_nothing_but_a_coin_is_in_doubt(network):
    scene = scenes.Scene(scenes.CLOTH, 0)
    scene.disc(500, 300, 52, (190, 190, 195))
    assert Search(scene.done()[0]).find().doubt == Code.DOUBTFUL_TRAY


def test_a_click_on_a_faint_insect_keeps_the_flies_and_brings_in_no_dust(network, real_data):
    with Image.open(real_data / "images/counted/sticky-traps/08038ade-2020-09-17-16-09-13.jpg") as photo:
        search = Search(np.asarray(photo))
    before = search.find().layout
    after = search.find(search.taught(NO_EXAMPLES, (206, 1367), True)).layout
    assert not number_at(before, 206, 1367)
    assert all(number_at(after, *point) for point in [(206, 1367), *(each.point for each in places(before))])
    assert after.labels.max() <= before.labels.max() + 5


def test_a_shadow_stays_out_of_the_area(network):
    numbers, centres, picture = spread()
    shadow = ndimage.gaussian_filter(np.roll(numbers > 0, (6, 6), (0, 1)).astype(float), 3)
    bare = 1 - ndimage.gaussian_filter((numbers > 0).astype(float), 0.8)
    picture = (picture - 0.4 * (shadow * bare)[..., None] * PAPER).clip(0, 255).astype(np.uint8)
    cutter = Cutter(picture[..., 1], Search(picture).find().layout, picture)
    areas = [cutter.cut(place).mask.sum() for place in cutter.places]
    assert areas == pytest.approx([np.pi * 25 * 14] * len(centres), rel=0.07)
    assert np.median(areas) == pytest.approx(np.pi * 25 * 14, rel=0.025)


def test_a_second_search_is_the_same_and_progress_only_moves_forward(network):
    picture, fractions = scenes.packet()[0], []
    search = Search(picture)
    first = search.find(progress=Progress(lambda fraction, _: fractions.append(fraction)))
    search.prepare()
    assert search.outline_at((610, 480), first.layout).area > 0
    assert np.array_equal(search.find().layout.labels, first.layout.labels)
    assert len(fractions) > 5
    assert all(later >= earlier - 1e-9 for earlier, later in pairwise(fractions))


def test_a_lone_specimen_is_outlined_and_not_the_larger_label(network):
    picture, [(x, y)] = scenes.one_seed_and_a_label()
    mask, rivals = lone_specimen(picture, 2)
    assert np.argwhere(mask).mean(axis=0) == pytest.approx((y, x), abs=2)
    assert mask.sum() == pytest.approx(np.pi * 75 * 45, rel=0.22)  # Its size varies by a tenth.
    assert rivals == 0


def test_an_otolith_that_touches_its_scale_card_is_outlined_without_it(network, real_data):
    with Image.open(real_data / "landmarks/otoliths/1_0X_PP_23_04_007.jpg") as photo:
        mask = lone_specimen(np.asarray(photo), 2).mask
    assert mask[len(mask) // 2, mask.shape[1] // 2]
    assert not mask[: len(mask) // 5].any()


def test_a_real_otolith_is_outlined_and_not_its_scale_card(network, real_data):
    with Image.open(real_data / "landmarks/otoliths/1_0X_JLGF_20_01_001.jpg") as photo:
        mask = lone_specimen(np.asarray(photo), 2).mask
    assert mask[500, 400]
    assert not mask[:260].any()


@pytest.mark.parametrize(
    "name", ["roast-coffee/test-coffee-20231014-220757", "black-soybeans/0008", "pistachio-belt/v1-3090"]
)
def test_real_trays_have_an_outline_at_each_of_their_authors_marks(network, real_data, name):
    path = real_data / "images/counted" / name
    boxes = np.array(json.loads(path.with_suffix(".json").read_text())["boxes"])
    with Image.open(path.with_suffix(".jpg")) as photo:
        found = Search(np.asarray(photo)).find()
    numbers = {number_at(found.layout, *centre) for centre in (boxes[:, :2] + boxes[:, 2:]) / 2} - {0}
    assert len(numbers) >= 0.98 * len(boxes)
    assert found.layout.labels.max() <= 1.2 * len(boxes)  # The authors skip those at the edge.
    assert found.doubt is None


def test_a_click_on_one_egg_turns_the_finder_from_the_leaf_to_its_eggs(network):
    def leaf_with_eggs(seed):
        scene = scenes.Scene(PAPER, seed)
        scene.specimen(400, 300, 600, 400, (60, 120, 45), angle=0, vary=0)
        for x, y in scene.places(300, 250, 4, 2, 70):
            scene.specimen(x, y, 20, 14, (235, 225, 170))
        return scene.done()

    picture, centres = leaf_with_eggs(0)
    search = Search(picture)
    found = search.find()
    assert (found.layout.labels.max(), found.doubt) == (1, Code.DOUBTFUL_TRAY)
    examples = search.taught(NO_EXAMPLES, centres[3], True)
    picture, centres = leaf_with_eggs(1)
    layout = Search(picture).find(examples).layout
    assert sorted(number_at(layout, *each) for each in centres[1:]) == list(range(1, 9))
    assert layout.labels.max() == 8


def test_an_awn_is_no_specimen_and_adds_no_length(network):
    scene = scenes.Scene(scenes.CLOTH, 0)
    for n, (x, y) in enumerate(scene.places(130, 120, 4, 3, 170)):
        scene.specimen(x, y, 70, 22, TAN, angle=n, vary=0)
        scene.shape(complex(x, y) + np.array([30 - 1j, 90 - 1j, 90 + 1j, 30 + 1j]) * np.exp(1j * n), TAN)
    picture = scene.done()[0]
    cutter = Cutter(picture[..., 0], Search(picture).find().layout, picture)
    lengths = [pdist(np.argwhere(cutter.cut(place).mask)).max() for place in cutter.places]
    assert lengths == pytest.approx([70] * 12, abs=2.5)
