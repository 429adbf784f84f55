"""Finding, turning and colour, on simulated seeds whose truth is known."""

import gc
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from lab_files import write_tray
from PIL import Image, ImageDraw

from morphosort.engine import api
from morphosort.engine.core.codes import Code
from morphosort.engine.features.sample import Sample, _Evaluation
from morphosort.engine.kinds.images.appearance import network, rotated_box
from morphosort.engine.kinds.images.appearance.finding import outline_in
from morphosort.engine.kinds.images.appearance.preview import PREVIEW
from morphosort.engine.kinds.images.appearance.view import VIEW, view_of
from morphosort.engine.project import edits
from morphosort.engine.project import store as stores
from morphosort.engine.workflows import trays
from morphosort.engine.workflows.inputs.scale import with_scale
from morphosort.engine.workflows.inputs.usable import usable_specimens
from morphosort.engine.workflows.lots.sorting import sort_lot
from morphosort.engine.workflows.measuring.outlines import with_outline

GREEN, BROWN, PAPER = (60, 130, 60), (150, 87, 45), (225, 225, 230)


def seed(colour=GREEN, *, angle=0, shift=(0, 0), spot=False, size=1.0):
    """A pear, whose spot lies in its narrow end."""
    picture = Image.new("RGB", (200, 160), PAPER)
    draw = ImageDraw.Draw(picture)
    for down in range(-28, 20):
        draw.circle((100, 80 + down * size), (10 + (down + 28) / 5) * size, colour)
    if spot:
        draw.circle((100, 58), 5, "black")
    return picture.rotate(angle, Image.Resampling.BICUBIC, translate=shift, fillcolor=PAPER)


def written(folder, pictures):
    for name, picture in pictures.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        picture.save(folder / f"{name}.png", compress_level=0)
    return api.read(folder)


def scattered(folder, classes, count, *, turn=360, number=0):
    random = np.random.default_rng(number)

    def one(options):
        place = {"angle": random.uniform(0, turn), "shift": random.uniform(-25, 25, 2).tolist()}
        size = options.get("size", 1) * random.uniform(0.95, 1.05)
        pixels = np.asarray(seed(**options | place | {"size": size})) + random.normal(0, 5, (160, 200, 1))
        return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))

    return written(folder, {f"{name}/{n}": one(options) for name, options in classes.items() for n in range(count)})


def views(opened, **fixed):
    usable = usable_specimens(opened.project, opened.store)
    return [view_of(each, opened.store, usable.settings | fixed) for each in usable.sample.specimens]


def share_right(model, lot):
    return np.mean([a.best == s.label for a, s in zip(api.classify(model, lot), lot.project.specimens, strict=True)])


def test_every_pose_gives_one_view_and_its_pixels_lead_back(tmp_path):
    poses = [(0, (0, 0)), (37, (40, -20)), (155, (-50, 25)), (270, (10, 30))]
    opened = written(tmp_path, {str(n): seed(angle=a, shift=s, spot=True) for n, (a, s) in enumerate(poses)})
    seen = views(opened, pose="any")
    for view, specimen in zip(seen, opened.project.specimens, strict=True):
        assert np.abs(view.picture.astype(int) - seen[0].picture).mean() < 4
        spot = view.picture.max(axis=2) < 30
        assert np.argwhere(spot)[:, 0].mean() < len(spot) / 3
        back = rotated_box.warp_back(spot, view.box, specimen.shape) > 0.5
        truth = opened.store.get(specimen.data) < 25
        np.testing.assert_allclose(np.argwhere(back).mean(axis=0), np.argwhere(truth).mean(axis=0), atol=0.6)
        assert ((view.inside > 127) != (view.picture[..., 2] < 140)).mean() < 0.03


def test_settings_follow_what_the_pictures_are_like(tmp_path):
    def proposed(opened):
        settings = usable_specimens(opened.project, opened.store).settings
        return [settings[name] for name in ("find", "pose", "colour")]

    noise = np.random.default_rng(0).integers(0, 256, (3, 40, 40), np.uint8)
    assert proposed(written(tmp_path / "a", {"a": seed(), "b": seed(BROWN)})) == ["yes", "fixed", "yes"]
    filled = written(tmp_path / "b", {str(n): Image.fromarray(each) for n, each in enumerate(noise)})
    assert proposed(filled) == ["no", "fixed", "no"]
    pair = Image.fromarray(np.hstack([seed(), seed(BROWN, size=0.8)]))
    assert proposed(written(tmp_path / "c", {"a": pair, "b": pair.rotate(180)})) == ["no", "fixed", "yes"]
    assert proposed(api.split(api.read(write_tray(tmp_path / "tray.png")))) == ["yes", "any", "no"]


def test_colour_alone_sorts_and_a_grey_lot_is_refused(tmp_path, no_network):
    assert abs(np.diff([seed(each).convert("L").getpixel((100, 80)) for each in (GREEN, BROWN)])) <= 1
    classes = {"green": {"colour": GREEN}, "brown": {"colour": BROWN}}
    model = api.train(scattered(tmp_path / "in", classes, 12))
    assert model.method == "colour-ridge"
    assert "morphosort weights" in {each.code: each.message for each in model.validation.problems}["not-installed"]
    assert share_right(model, scattered(tmp_path / "lot", classes, 5, number=1)) == 1
    with pytest.raises(api.MorphosortError, match="These pictures are grey"):
        api.classify(model, written(tmp_path / "grey", {"a": seed().convert("L")}))


@pytest.mark.parametrize("other", [{"spot": True}, {"size": 0.75}])
def test_seeds_taught_upright_are_sorted_at_any_angle(tmp_path, no_network, other):
    classes = {"good": {}, "bad": other}
    model = api.train(scattered(tmp_path / "in", classes, 12, turn=0), settings={"pose": "any"})
    assert share_right(model, scattered(tmp_path / "lot", classes, 8, number=1)) == 1


def test_a_model_that_needs_the_network_is_refused_without_it(network, tmp_path, request):
    classes = {"good": {}, "bad": {"spot": True}}
    api.train(scattered(tmp_path / "in", classes, 8), settings={"pose": "any"}).save(tmp_path / "m")
    model, lot = api.load_model(tmp_path / "m"), scattered(tmp_path / "lot", classes, 3, number=1)
    assert "network-ridge" in [each.method for each in model.members]
    assert model.references.measure == "network"
    assert share_right(model, lot) == 1
    request.getfixturevalue("no_network")
    with pytest.raises(api.MorphosortError, match=r"not installed.*morphosort weights"):
        api.classify(model, lot)


@pytest.mark.usefixtures("network")
@pytest.mark.parametrize(("pose", "axes"), [("fixed", (1,)), ("any", (0, 1))])
def test_both_glances_keep_their_patches_in_the_pictures_order(pose, axes):
    picture = np.asarray(seed(spot=True, angle=30).resize((70, 56)))
    own, flipped = (network.passes_over(each, {"pose": pose}) for each in (picture, np.flip(picture, axes)))
    np.testing.assert_array_equal(own[1].patches, np.flip(flipped[0].patches, [axis + 1 for axis in axes]))


def test_thumbnails_share_a_contrast_even_in_a_narrow_range(tmp_path):
    ramp = np.tile(np.arange(400, dtype=np.uint16), (400, 1))
    opened = written(tmp_path, {"a": Image.fromarray(ramp + 40_000), "b": Image.fromarray(ramp + 40_400)})
    settings = usable_specimens(opened.project, opened.store).settings
    dark, bright = Sample(opened.project.specimens, opened.store).described(PREVIEW, settings)
    assert dark.max() <= bright.min()
    assert np.ptp(dark) > 50


def test_a_commands_pictures_leave_the_memory_and_their_files_go_with_the_store(tmp_path, monkeypatch):
    for limit in ("IN_MEMORY_BYTES", "PACK_BYTES"):
        monkeypatch.setattr(stores, limit, 2500)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    store, arrays = stores.Store(), np.random.default_rng(0).integers(0, 256, (9, 1000), np.uint8)
    keys = [store.put(each) for each in arrays]
    assert len(list(tmp_path.rglob("*.zip"))) == 3
    np.testing.assert_array_equal([store.get(key) for key in keys], arrays)
    del store
    gc.collect()
    assert not list(tmp_path.iterdir())


def test_a_quick_outline_fits_a_large_seed_and_leaves_a_small_one_to_the_full_search():
    for size, is_refined in ((1.6, False), (0.4, True)):
        colour = np.asarray(seed(size=size, angle=40))
        quick, full = (outline_in(colour[..., 1], colour, None, quick=each) for each in (True, False))
        assert np.array_equal(quick, full) == is_refined
        truth = np.asarray(Image.fromarray(colour[..., 2]).resize(quick.shape[::-1], Image.Resampling.BOX)) < 190
        assert (quick & truth).sum() / (quick | truth).sum() > 0.75


@pytest.mark.usefixtures("network")
@pytest.mark.parametrize(
    ("settings", "passes"),
    [
        ({}, [(140, 140, 4, 6)]),
        ({"pose": "any"}, [(140, 140, 4, 6)] * 2),
        ({"detail": "full"}, [(168, 168, 6, 9)] * 2),
    ],
)
def test_a_lot_costs_only_the_passes_that_its_model_needs(tmp_path, monkeypatch, settings, passes):
    classes = {"good": {}, "bad": {"spot": True}}
    model = api.train(scattered(tmp_path / "in", classes, 8), settings=settings)
    lot, seen, run = scattered(tmp_path / "lot", classes, 6, number=7), [], network.tokens_of

    def counted(picture, layers):
        seen.append((*picture.shape[:2], *layers))
        return run(picture, layers)

    monkeypatch.setattr(network, "tokens_of", counted)
    monkeypatch.setattr(network, "_COMPRESSED_ONE_IN", 1)
    assert share_right(model, lot) > 0.8
    assert seen == passes * 12


@pytest.mark.usefixtures("network")
def test_the_detectors_of_a_good_only_model_share_their_passes(tmp_path, monkeypatch):
    model = api.train(scattered(tmp_path / "in", {"good": {}}, 12), good="good")
    assert {"patch-distance", "network-ridge"} <= {each.method for each in model.members}
    monkeypatch.setattr(network, "tokens_of", counted := mock.Mock(wraps=network.tokens_of))
    api.classify(model, scattered(tmp_path / "lot", {"good": {}}, 3, number=7))
    assert counted.call_count == 2 * 3


@pytest.mark.usefixtures("network")
@pytest.mark.parametrize(("zoom", "detail", "side"), [(1, "coarse", 98), (3, "quick", 140)])
def test_tiny_seeds_from_a_tray_are_enlarged_less_and_still_sorted(tmp_path, zoom, detail, side):
    tray = Image.new("RGB", (420, 290), PAPER)
    for number in range(24):
        x, y = 45 + 65 * (number % 6), 45 + 65 * (number // 6)
        ImageDraw.Draw(tray).ellipse((x - 12, y - 16 - number / 6, x + 12, y + 16), (GREEN, BROWN)[number % 2])
    seeds = api.split(written(tmp_path, {"tray": tray.resize((420 * zoom, 290 * zoom))}))
    labelled = tuple(replace(each, label="ab"[each.place % 2]) for each in seeds.project.specimens)
    model = api.train(replace(seeds, project=replace(seeds.project, specimens=labelled, classes=("a", "b"))))
    settings = model.members[0].settings
    assert (settings["detail"], view_of(labelled[0], seeds.store, settings).inside.shape) == (detail, (side, side))
    assert [each.best for each in api.classify(model, seeds)] == [each.label for each in labelled]


def test_a_quick_view_that_leaves_the_picture_is_all_but_the_exact_one():
    picture = np.asarray(seed(size=1.6, angle=40).resize((400, 320)))
    box = rotated_box.RotatedBox(130, 280, 300, 300)
    quick, exact = (
        rotated_box.warp_picture(picture, box, (140, 140), quick=each).astype(int) for each in (True, False)
    )
    assert np.abs(quick - exact).mean() < 2


def test_a_tray_no_larger_than_a_taught_picture_is_still_noticed(tmp_path, no_network):
    model = api.train(scattered(tmp_path / "in", {"good": {}, "bad": {"spot": True}}, 12), settings={"find": "no"})
    tray = Image.new("RGB", (200, 160), PAPER)
    for number in range(12):
        left, top = 12 + 46 * (number % 4), 12 + 48 * (number // 4)
        ImageDraw.Draw(tray).ellipse((left, top, left + 22, top + 32), GREEN)
    lot = api.sort(model, written(tmp_path / "lot", {"tray": tray, "one": seed()}))
    found = [each.ids for each in lot.answers.findings if each.code == Code.UNSPLIT]
    assert [[lot.project.by_id[each].name[:4] for each in ids] for ids in found] == [["tray"]]


@pytest.fixture
def described(monkeypatch):
    """The names of the specimens on which each describer ran, for the view and for those that are kept on disk."""
    calls, compute = defaultdict(list), _Evaluation._compute

    def counted(evaluation, bound):
        if name := "view" if bound.describer is VIEW else bound.describer.name:
            calls[name].append(evaluation._specimen.name)
        return compute(evaluation, bound)

    monkeypatch.setattr(_Evaluation, "_compute", counted)
    return calls


@pytest.mark.usefixtures("network")
def test_each_picture_is_described_once_and_a_scale_describes_none_again(tmp_path, described):
    opened = scattered(tmp_path, {"good": {}, "bad": {"size": 0.7}}, 8, number=3)
    api.train(opened)
    assert {len(described[name]) for name in ("outline 1", "view", "network 4")} == {16}
    described.clear()
    scaled = replace(opened, project=with_scale(opened.project, opened.project.specimens, (0.1,)))
    assert "size-ridge" in {each.method for each in api.train(scaled).trials}
    api.train(opened, settings={"aspect": 0.9})  # It follows the specimens, and means nothing without a crop.
    assert not described


def test_a_mended_outline_is_described_and_answered_anew_and_no_other_is(tmp_path, no_network, described):
    opened = scattered(tmp_path, {"good": {}, "bad": {"size": 0.7}}, 8, number=4)
    model = api.train(opened)
    lot, first = api.sort(model, opened), opened.project.specimens[0]
    mask = np.pad(np.ones((120, 160), bool), 20)
    described.clear()
    api.train(replace(opened, project=with_outline(opened.project, opened.store, first, mask)))
    assert described["view"] == [first.name]
    assert {tuple(names) for names in described.values()} == {(first.name,)}

    after = sort_lot(model, with_outline(lot.project, lot.store, lot.project.by_id[first.id], mask), lot.store)
    scores = dict(zip(after.ids, after.scores.tolist(), strict=True))
    before = zip(lot.answers.ids, lot.answers.scores.tolist(), strict=True)
    assert [each for each, row in before if row != scores[each]] == [first.id]


def test_a_trays_specimens_are_described_while_the_next_is_split(tmp_path, no_network, described, monkeypatch):
    nuts = api.split(api.read(write_tray(tmp_path / "taught.png", 12)))
    labelled = [replace(each, label="ab"[each.place % 2]) for each in nuts.project.specimens]
    model = api.train(replace(nuts, project=edits.with_specimens(nuts.project, labelled)))
    lot, find = api.read(*(write_tray(tmp_path / f"{n}.png", 6, n) for n in (1, 2))), trays.found_on

    def held_back(kind, picture, *others):
        deadline = time.monotonic() + 20
        while picture.name == "2" and "1 no. 06" not in described["view"]:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return find(kind, picture, *others)

    monkeypatch.setattr(trays, "found_on", held_back)
    described.clear()
    assert len(api.sort(model, lot).answers.ids) == len(described["view"]) == 12
