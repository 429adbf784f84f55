"""Ways to make a bad lot pass or a good one fail, on simulated specimens."""

import shutil
import zipfile
from functools import partial

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter, zoom
from small_projects import codes, command, project_of, refusal, settled, simulated, write_rows, write_shapes

from morphosort.engine import api
from morphosort.engine.core.codes import Code
from morphosort.engine.examples import hazelnuts
from morphosort.engine.project import edits
from morphosort.engine.project.storage import folders
from morphosort.engine.segment.layout import numbered, places
from morphosort.engine.segment.painting import Region, painted
from morphosort.engine.workflows import trays
from morphosort.engine.workflows.lots import lot as lots
from morphosort.engine.workflows.lots.stages import sort_opened

pytestmark = pytest.mark.usefixtures("no_network")


def shapes(count, grade, seed):
    return simulated("landmarks", 2 * count, seed=seed)[0][grade::2]


def write_lot(path, good, bad=0, seed=5):
    path.parent.mkdir(parents=True, exist_ok=True)
    names = [f"good {n}" for n in range(good)] + [f"bad {n}" for n in range(bad)]
    return write_shapes(path, shapes(good, 0, seed) + shapes(bad, 1, seed), name=names)


def truth(name):
    return name.split()[0]


def taught(good=80, bad=80, **options):
    labels = ["good"] * good + ["bad"] * bad
    return api.train(project_of("landmarks", shapes(good, 0, 0) + shapes(bad, 1, 0), labels), **options)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    taught(limits=["at most 10% bad"]).save(path := tmp_path_factory.mktemp("model") / "m.msmodel")
    return path


def test_a_pass_takes_the_spot_check_and_the_same_files_give_the_same_draw(model, tmp_path):
    first = command("classify", model, lot := write_lot(tmp_path / "lot.csv", 198, 2))
    assert (first["verdict"], first["outlook"], len(first["spot_check"]["waiting"])) == ("undecided", "pass", 30)
    head, *rows = lot.read_text().splitlines()
    (tmp_path / "other.csv").write_text("\n".join([head, *rows[::-1]]))
    assert command("classify", model, tmp_path / "other.csv")["settling"] == first["settling"]
    sheet = write_rows(tmp_path / "d.csv", [("name", "class"), *((each, truth(each)) for each in first["settling"])])
    second = command("classify", model, lot, "--decisions", sheet, "--report", tmp_path / "r.csv")
    assert (second["verdict"], second["settling"], second["blockers"]) == ("pass", [], [])
    assert "30 sure answers drawn at random and checked by eye" in (tmp_path / "r.csv").read_text("utf-8")
    assert len(command("classify", model, lot, "--spot-check", 60)["spot_check"]["waiting"]) == 60


def test_the_report_says_that_the_models_word_was_taken(model, tmp_path):
    lot = write_lot(tmp_path / "lot.csv", 200)
    assert command("classify", model, lot, "--trust-model", "--report", tmp_path / "r.csv")["verdict"] == "pass"
    assert "never taught are not covered" in (tmp_path / "r.csv").read_text("utf-8")


def test_a_class_that_the_model_lacks_is_counted_and_holds_the_pass(model, tmp_path):
    opened = api.read(write_lot(tmp_path / "lot.csv", 200))
    lot, _ = settled(api.load_model(model), opened, lambda name: "mouldy" if int(name[5:]) % 5 == 0 else "good")
    assert (lot.assessment.outcome, codes(lot.assessment.blockers)) == ("undecided", {"new-class"})
    assert lot.counts["mouldy"] > 20


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([("name", "label"), ("good 1", "good")], "no column “class”"),
        ([("name", "class"), ("good 1", "good"), ("good 1", "bad")], "decided as both"),
    ],
)
def test_an_unclear_sheet_of_decisions_is_refused(model, tmp_path, rows, cause):
    lot, sheet = write_lot(tmp_path / "lot.csv", 20), write_rows(tmp_path / "d.csv", rows)
    assert cause in refusal("classify", model, lot, "--decisions", sheet)


@pytest.mark.parametrize("name", ["pm.zip", "pm.tps", "pm.csv", "pm.xls", "pm"])
def test_a_file_that_was_not_read_holds_the_verdict_and_is_named(model, tmp_path, name):
    write_lot(tmp_path / "lot/am.csv", 200)
    text, path = write_lot(tmp_path / "pm.csv", 0, 60).read_text(), tmp_path / "lot" / name
    path.write_text(text.replace("x1,", "xl,") if name == "pm.csv" else "")
    if name == "pm.zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("pm.csv", text)
    result = command("classify", model, tmp_path / "lot", "--trust-model", "--report", tmp_path / "r.csv", exits=1)
    assert (result["verdict"], codes(result["blockers"])) == ("undecided", {"unread"})
    report = (tmp_path / "r.csv").read_text("utf-8")
    assert ("\npm" in report, "The whole lot" in report) == (True, False)


def test_litter_does_not_hold_the_verdict(model, tmp_path):
    write_lot(tmp_path / "lot/am.csv", 200)
    for name in ("Thumbs.db", ".DS_Store", "desktop.ini"):
        (tmp_path / "lot" / name).write_bytes(b"\0\1")
    assert command("classify", model, tmp_path / "lot", "--trust-model")["verdict"] == "pass"


def test_specimens_without_a_score_count_against_the_lot(model):
    broken = [np.where(np.arange(6)[:, None] == 1, np.nan, each) for each in shapes(30, 1, 5)]
    opened = project_of("landmarks", shapes(170, 0, 5) + broken)
    lot = api.sort(api.load_model(model), opened, trust_model=True)
    assert (lot.assessment.outcome, lot.assessment.shares["bad"].high >= 0.15) == ("undecided", True)
    assert min(int(name[1:]) for name in lot.settling[:10]) >= 170


@pytest.mark.parametrize(("bad", "twice", "verdict"), [(30, "am", "fail"), (16, "pm", "pass")])
def test_a_file_that_is_there_twice_counts_once(model, tmp_path, bad, twice, verdict):
    write_lot(tmp_path / "am.csv", 180)
    write_lot(tmp_path / "pm.csv", 0, bad)
    shutil.copy(tmp_path / f"{twice}.csv", tmp_path / "copy.csv")
    lot, _ = settled(api.load_model(model), api.read(tmp_path), truth)
    assert (len(lot.counted), lot.assessment.outcome) == (180 + bad, verdict)


@pytest.mark.parametrize("options", [{"bad": 3}, {"bad": 0, "good": 80}])
def test_a_model_that_was_barely_tested_settles_nothing_but_review_does(tmp_path, options):
    weak = api.train(project_of("landmarks", shapes(80, 0, 0), ["good"] * 80), good="good")
    weak = taught(**options) if options["bad"] else weak
    opened, limits = api.read(write_lot(tmp_path / "lot.csv", 200)), ["at least 90% good"]
    lot = api.sort(weak, opened, limits=limits, trust_model=True)
    assert (lot.assessment.outcome, {share.estimate for share in lot.assessment.shares.values()}) == (
        "undecided",
        {None},
    )
    assert codes(lot.assessment.blockers) & {"never-sure", "untested"}
    assert settled(weak, opened, truth, limits=limits)[0].assessment.outcome == "pass"


def test_one_rare_class_leaves_the_others_sure():
    arrays, labels = simulated("landmarks", 180, classes=3)
    kept = [row for row, label in enumerate(labels) if label != "ugly" or row < 12]
    rare = api.train(project_of("landmarks", [arrays[row] for row in kept], [labels[row] for row in kept]))
    assert np.mean([each.review for each in api.classify(rare, project_of("landmarks", shapes(50, 0, 9)))]) < 0.15


def test_the_wrong_model_is_named_and_gives_no_shares(model):
    noise = list(np.random.default_rng(0).random((40, 6, 2)))
    assessment = api.sort(api.load_model(model), project_of("landmarks", noise)).assessment
    assert (assessment.outcome, assessment.blockers[0].code) == ("undecided", "wrong-model")
    assert {share.estimate for share in assessment.shares.values()} == {None}


def test_a_model_that_goes_by_the_backdrop_passes_nothing(tmp_path):
    for folder, counts, seed in (("teach", (30, 15, 15), 1), ("lot", (42, 9, 9), 2)):
        for nut in hazelnuts.hazelnuts(counts, 40, seed=seed):
            label = "good" if nut.fields["class"] == "good" else "bad"
            gain = 1.15 if (folder, label) == ("teach", "bad") else 1
            (path := tmp_path / folder / label / f"{label} {nut.name}.png").parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray((nut.data * gain).round().clip(0, 255).astype("uint8")).save(path)
    confounded, opened = api.train(api.read(tmp_path / "teach"), limits=["at most 10% bad"]), api.read(tmp_path / "lot")
    assessment = api.sort(confounded, opened, trust_model=True).assessment
    assert (assessment.outcome, "backdrop" in codes(assessment.blockers)) == ("undecided", True)
    assert settled(confounded, opened, truth)[0].assessment.outcome == "fail"


def save(path, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(values).save(path)
    return path


@pytest.fixture
def on_trays(tmp_path):
    for number, (label, share) in enumerate([("good", 0), ("bad", 1)] * 3):
        save(tmp_path / "teach" / label / f"t{number}.png", hazelnuts.hazelnut_tray(12, number, share, 76).data)
    taught = api.split(api.read(tmp_path / "teach"))
    return api.train(taught, "histogram-svm", {"width": 40}, limits=["at least 80% good"])


def test_rubbing_out_the_bad_specimens_is_no_pass_and_mending_one_keeps_its_decision(on_trays, tmp_path):
    def mended(lot, edit):
        (tray,) = lot.project.trays
        split = trays.recut(lot.project, tray, edit(trays.layout_of(tray, lot.store)), lot.store)
        return lots.sort(on_trays, trays.with_splits(lot.project, [split]), lot.store)

    opened = api.read(save(tmp_path / "tray.png", hazelnuts.hazelnut_tray(12, 50, 0, 76).data))
    lot = api.sort(on_trays, opened, decisions={f"tray no. {n:02}": "bad" if n < 5 else "good" for n in range(1, 13)})
    x, y = places(trays.layout_of(lot.project.trays[0], lot.store))[0].point
    painted_lot = mended(lot, partial(painted, region=Region(np.array([(x, y), (x, y + 95)]), 8)))
    assert painted_lot.project.specimens[0].data != lot.project.specimens[0].data
    assert [each.decision for each in painted_lot.project.specimens] == ["bad"] * 4 + ["good"] * 8
    assert painted_lot.assessment.outcome == "fail"
    rubbed = mended(lot, lambda layout: numbered(layout.labels * (layout.labels > 4), layout.shape))
    assert [each.decision for each in rubbed.project.included] == ["good"] * 8
    assert [each.decision for each in rubbed.project.specimens if each.excluded] == ["bad"] * 4
    assert (rubbed.assessment.outcome, codes(rubbed.assessment.blockers)) == ("undecided", {"taken-out"})


def test_a_tray_that_was_not_split_is_no_single_specimen_once_it_is_excluded(on_trays, tmp_path):
    opened = api.read(save(tmp_path / "tray.png", hazelnuts.hazelnut_tray(12, 52, 1, 76).data))
    lot = sort_opened(on_trays, opened, split=False)
    for project in (lot.project, edits.change(lot.project, lot.project.by_id, excluded=True)):
        assert Code.UNSPLIT in codes(lots.sort(on_trays, project, lot.store).assessment.blockers)


def test_plain_silhouettes_are_no_copies_of_each_other_but_a_tray_that_is_there_twice_is(tmp_path):
    y, x = np.mgrid[:300, :400] % 100 - 50
    for name, seed in (("a", 0), ("b", 1), ("copy of a", 0)):
        radii = np.random.default_rng(seed).uniform(28, 32, (3, 4)).repeat(100, 0).repeat(100, 1)
        save(tmp_path / f"{name}.png", gaussian_filter(255 * (np.hypot(x, 1.1 * y) > radii), 1).astype(np.uint8))
    lot = api.sort(None, api.split(api.read(tmp_path)))
    assert (len(lot.project.specimens), len(lot.counted)) == (36, 24)


def test_silhouettes_one_to_a_picture_are_copies_only_if_identical():
    y, x = np.mgrid[:100, :100] - 50
    discs = [gaussian_filter(255 * (np.hypot(x, 1.1 * y) > radius), 1).astype(np.uint8) for radius in range(26, 38)]
    assert len(api.sort(None, project_of("image", [*discs, discs[3]])).counted) == 12


def test_a_tray_at_another_zoom_is_split_and_small_nuts_are_not_lost(on_trays, tmp_path):
    far = save(tmp_path / "far.png", zoom(hazelnuts.hazelnut_tray(18, 52, 1, 76).data, 0.35, order=1))
    lot = api.sort(on_trays, api.read(far), trust_model=True)
    assert (len(lot.counted), lot.assessment.outcome != "pass") == (18, True)
    random, tray = np.random.default_rng(0), np.zeros((4 * 212 + 60, 6 * 162 + 60), np.float32)
    for number in range(24):
        nut = hazelnuts._attenuation(random, "good", 76)
        nut = zoom(nut, 0.25, order=1) * 0.25 if number % 4 == 1 else nut
        top, left = 130 + 212 * (number // 6) - len(nut) // 2, 105 + 162 * (number % 6) - nut.shape[1] // 2
        tray[top : top + nut.shape[0], left : left + nut.shape[1]] += nut
    lot = api.sort(on_trays, api.read(save(tmp_path / "s.png", hazelnuts._expose(random, tray))), trust_model=True)
    assert lot.assessment.outcome != "pass"
    assert len(lot.counted) == 24 or "left-out" in codes(lot.assessment.blockers)


def test_a_large_picture_of_one_specimen_is_not_split():
    nuts = list(hazelnuts.hazelnuts((16, 8, 8), 40, seed=1))
    pictures = [zoom(nut.data, 0.4 + number % 4 * 0.12, order=1) for number, nut in enumerate(nuts)]
    single = api.train(
        project_of("image", pictures, [nut.fields["class"] for nut in nuts]), "histogram-svm", {"width": 16}
    )
    large = project_of("image", [zoom(nut.data, 1.6, order=1) for nut in nuts[::11]])
    assert len(api.split(project_of("image", [zoom(nuts[22].data, 1.6, order=1)])).project.specimens) > 5  # Mottles.
    lot = api.sort(single, large)
    assert (lot.project.trays, len(lot.counted)) == ((), 3)


def test_a_failed_write_leaves_nothing_in_the_way_of_another_try(model, tmp_path, monkeypatch):
    arguments = "classify", model, write_lot(tmp_path / "lot.csv", 20), "--keep", tmp_path / "kept"
    with monkeypatch.context() as patch:
        patch.setattr(folders.ManifestWriter, "save", lambda *_: open("/", "w"))  # noqa: PTH123, SIM115
        refusal(*arguments)
    assert command(*arguments)["counted"] == 20


def test_the_report_tells_of_a_changed_limit_and_what_nobody_saw(model, tmp_path):
    lot, signing = write_lot(tmp_path / "lot.csv", 40), ("--sign", "--lot-name", "L7", "--operator", "Bench 1")
    sheet = write_rows(tmp_path / "d.csv", [("name", "class", "note"), ("good 1", "Good", "chipped")])
    options = "--limit", "at most 30% bad", "--decisions", sheet, "--report", tmp_path / "r.csv"
    command("classify", model, lot, "--keep", tmp_path / "kept", *signing, *options)
    report = (tmp_path / "r.csv").read_text("utf-8")
    for text in ("at most 30% bad (the model's: at most 10% bad)", "sorted by the model alone", "good 1,chipped"):
        assert text in report
