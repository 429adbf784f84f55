"""A sample's way from its number to its hand-over, on simulated specimens."""

import csv
from dataclasses import replace

import numpy as np
import pypdfium2
import pytest
from PIL import Image, ImageDraw
from small_projects import codes, command, refusal, simulated, simulated_project, taught, write_rows, write_shapes

from morphosort.engine import api
from morphosort.engine.project import edits
from morphosort.engine.project.specification import from_table
from morphosort.engine.project.storage import revisions
from morphosort.engine.project.store import Store
from morphosort.engine.reports.signing import sign_off
from morphosort.engine.workflows.lots.daily_check import control_chart
from morphosort.engine.workflows.lots.lot import new_lot, next_lot, sort
from morphosort.engine.workflows.lots.record import account, logged, with_details, with_specification
from morphosort.engine.workflows.lots.watching import Watcher, files_in

pytestmark = pytest.mark.usefixtures("own_home", "no_network")
GRADES = [["limit", "Extra", "Class I"], ["at most bad + ugly", "5%", "25%"], ["at most ugly", "2%", "15%"]]
WIDTHS = [16] * 2 + [20] * 14 + [24] * 4


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A model, a lot with 8% bad and 4% ugly, and a specification."""
    folder = tmp_path_factory.mktemp("grading")
    replace(taught(simulated_project("landmarks", 150, 3)), name="m").save(folder / "m.msmodel")
    arrays, labels = simulated("landmarks", 264, 3, seed=1)
    rows = [row for row, label in enumerate(labels) if row < {"good": 264, "bad": 24, "ugly": 12}[label]]
    write_shapes(folder / "lot.csv", [arrays[row] for row in rows], name=[f"{labels[row]} {row}" for row in rows])
    write_rows(folder / "decided.csv", [("name", "class"), *((f"{labels[row]} {row}", labels[row]) for row in rows)])
    write_rows(folder / "Acme.csv", GRADES)
    return folder


def classify(files, *options, run=command):
    return run("classify", files / "m.msmodel", files / "lot.csv", *options)


def tray(path, zoom=1.0, gain=1.0, seed=0):
    """Twenty ellipses of the `WIDTHS` in mm, at 0.5 mm to a pixel."""
    random, picture = np.random.default_rng(seed), Image.new("L", (560, 440), 20)
    for number, width in enumerate(WIDTHS):
        x, y, across, down = 70 + 105 * (number % 5), 65 + 102 * (number // 5), zoom * width, zoom * 30
        ImageDraw.Draw(picture).ellipse((x - across, y - down, x + across, y + down), 170)
    values = gain * (np.array(picture) + random.normal(0, 4, (440, 560)))
    Image.fromarray(values.clip(0, 255).astype(np.uint8)).save(path)
    return path


def pages(path):
    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path.read_bytes())]


def test_the_certificate_leads_with_the_grade_on_one_page(files, tmp_path):
    options = "--grades", files / "Acme.csv", "--mass", "4,5", "--species", "Oat", "--field", "Order=77"
    assert classify(files, *options)["grade"] is None
    result = classify(files, *options, "--decisions", files / "decided.csv", "--report", tmp_path / "r.pdf")
    assert (result["grade"], result["verdict"], result["thousand_mass"]) == ("Class I", "pass", pytest.approx(45))
    assert [each["found"] for each in result["grades"][0]["limits"]] == [0.12, 0.04]
    (text,) = pages(tmp_path / "r.pdf")
    assert text.index("Grade: Class I") < text.index("8 bad (8.0%)") < text.index("Oat") < text.index("Order")
    assert not any(word in text for word in ("auto", "fold", "Who did what"))
    classify(files, *options, "--print-details", "--report", tmp_path / "r.pdf")
    assert "Who did what" in "".join(pages(tmp_path / "r.pdf"))


def test_the_certificate_gives_a_changed_mass_and_not_a_first_weighing(files, tmp_path):
    def weighed(lot, *masses):
        project = logged(lot.project, with_details(lot.project, weighing=api.Weighing(*masses)))
        api.save_report(lot := replace(lot, project=project), tmp_path / "r.pdf")
        return lot, " ".join(pages(tmp_path / "r.pdf")[0].split())

    lot = api.sort(api.load_model(files / "m.msmodel"), api.read(files / "lot.csv"), operator="Ana")
    lot, text = weighed(lot, 50, {"bad": 6})
    assert "Changed for this lot" not in text
    lot, text = weighed(lot, 50, {"bad": 2})
    assert "Changed for this lot mass, by Ana on" in text
    assert ("bad, 6 g to 2 g" in text, "the sample, 50 g" in text) == (True, False)
    assert all(each in weighed(lot, 60)[1] for each in ("6 g to 2 g", "the sample, 50 g to 60 g", "bad, 2 g to none"))


def test_a_limit_on_a_sum_fails_a_lot_that_each_class_alone_would_pass(files):
    assert (
        classify(files, "--limit", "at most 10% bad + ugly", "--decisions", files / "decided.csv")["verdict"] == "fail"
    )


def test_a_name_that_the_model_lacks_must_be_mapped_and_the_library_remembers_how(files, tmp_path):
    sheet = write_rows(tmp_path / "Own.csv", [["limit", "A"], ["at most empty", "10%"]])
    assert "--map 'empty=" in classify(files, "--grades", sheet, run=refusal)
    command("grades", sheet, "--model", files / "m.msmodel", "--map", "empty=bad+ugly", "--keep")
    assert classify(files, "--grades", "own", "--decisions", files / "decided.csv")["verdict"] == "fail"
    assert command("grades")["specifications"][0] == "Own"


@pytest.mark.parametrize(
    ("options", "place"),
    [
        (("--mass", "l2"), "--mass"),
        (("--mass", "0"), "sample's mass"),
        (("--mass", "10", "--class-mass", "bda=1"), "“bda”"),
        (("--replicate-mass", "4", "--replicate-mass", "4..1"), "Replicate 2"),
    ],
)
def test_a_mistyped_mass_is_named_and_nothing_is_written(files, tmp_path, options, place):
    assert place in classify(files, *options, "--keep", tmp_path / "kept", run=refusal)
    assert not (tmp_path / "kept").exists()


def test_a_lot_with_no_model_is_counted_weighed_sieved_graded_and_signed(tmp_path):
    sheet = write_rows(tmp_path / "Size.csv", [["", "A", "B"], ["at most width outside 18 to 22 mm", "20%", "30%"]])
    counting = "count", tray(tmp_path / "t.png"), "--trays", "--grades", sheet, "--mass", 50
    assert codes(command(*counting)["blockers"]) == {"not-measured"}
    signing = "--keep", tmp_path / "lot", "--sign", "--lot-name", "N1", "--operator", "Bench 1"
    result = command(*counting, "--spacing", 0.5, "--sieves", "22,18", *signing, "--report", tmp_path / "r.pdf")
    assert (result["counted"], result["thousand_mass"], result["grade"]) == (20, 2500, "B")
    assert [each["count"] for each in result["size_classes"]] == [4, 14, 2]
    volumes = np.array(WIDTHS) ** 1.5
    assert result["size_classes"][0]["mass_share"] == pytest.approx(volumes[-4:].sum() / volumes.sum(), abs=0.01)
    lot = api.open_lot(tmp_path / "lot")
    assert (lot.model, lot.grade, lot.assessment.limit_results[0].found) == (None, "B", 0.3)
    (text,) = pages(tmp_path / "r.pdf")
    assert ("with no model" in text, "review" in text) == (True, False)


def test_a_certificate_with_every_part_is_still_one_page(tmp_path):
    paths = [tray(tmp_path / f"{seed}.png", seed=seed) for seed in range(2)]
    lot = api.count(api.split(api.read(*paths, spacing=0.5)))
    decisions = {name: "empty" if number % 10 == 0 else "good" for number, name in enumerate(lot.names.values())}
    mass = api.Weighing(100, {"foreign matter": 0.5, "loose shell": 0})
    options = {"grades": "In-shell hazelnuts (example)", "mass": mass, "sieves": (18, 22), "replicates": 2}
    lot = api.count(api.split(api.read(*paths, spacing=0.5)), decisions=decisions, species="Hazel", **options)
    api.save_report(lot, tmp_path / "r.pdf", "Lab")
    (text,) = pages(tmp_path / "r.pdf")
    for part in ("Image 60 more", "2,500 g", "0.5% foreign matter", "estimated from sizes", "70.0% (28)", "agree"):
        assert part in text


def test_a_file_that_was_not_read_gives_no_thousand_seed_mass_and_a_copy_counts_once(tmp_path):
    (lot := tmp_path / "lot").mkdir()
    for name in ("a.png", "b.png"):
        tray(lot / name)
    assert command("count", lot, "--trays", "--mass", 50)["thousand_mass"] == 2500
    (lot / "c.png").write_bytes(b"half")
    assert command("count", lot, "--trays", "--mass", 50, exits=1)["thousand_mass"] is None


def signing(folder, name, operator="Bench 1"):
    return "--keep", folder, "--sign", "--lot-name", name, "--operator", operator


def test_a_number_is_used_once_and_only_a_listed_operator_signs(files, tmp_path):
    command("lab", "--operators", "Bench 1,Bench 2")
    assert "not among the lab's operators" in classify(files, *signing(tmp_path / "a", "L7", "X"), run=refusal)
    classify(files, *signing(tmp_path / "a", "L7"), "--grades", files / "Acme.csv")
    assert "is used by a lot that was signed" in classify(files, *signing(tmp_path / "b", " l7\n"), run=refusal)
    command("count", files / "lot.csv", *signing(tmp_path / "b", "L8"))
    for options, name in ((("--model", "m"), "L7"), (("--model", ""), "L8"), (("--specification", "acme"), "L7")):
        assert [each["name"] for each in command("lots", tmp_path, *options)["lots"]] == [name]
    lot = api.open_lot(tmp_path / "b")
    renamed = edits.with_lot(revisions.revised(tmp_path / "b", lot.project), name="L7")
    with pytest.raises(api.MorphosortError, match="is used"):
        sign_off(tmp_path / "b", replace(lot, project=renamed, signed=None))


def test_the_hand_over_waits_for_its_folder_and_comes_whole_and_once(files, tmp_path):
    command("lab", "--hand-over", share := tmp_path / "share")
    options = "--grades", files / "Acme.csv", "--decisions", files / "decided.csv", "-o", tmp_path / "answers.csv"
    assert "hand-over" in codes(classify(files, *signing(tmp_path / "a", "L/7"), *options)["problems"])
    assert (share.exists(), command("lab")["waiting"]) == (False, 1)
    share.mkdir()
    assert [len(api.deliver_waiting().delivered) for _ in range(2)] == [1, 0]
    (parcel,) = share.iterdir()
    assert (parcel / "report.pdf").read_bytes() == revisions.kept_file(tmp_path / "a", 1, "report.pdf")
    (row,) = csv.DictReader((parcel / "results.csv").read_text("utf-8-sig").splitlines())
    assert (row["lot"], row["grade"], row["count bad"], row["account"]) == ("L/7", "Class I", "8", account())
    answer = next(csv.DictReader((tmp_path / "answers.csv").read_text("utf-8-sig").splitlines()))
    assert (answer["lot"], answer["operator"], answer["model"]) == ("L/7", "Bench 1", row["model"])


def test_nothing_is_handed_over_if_the_signing_fails(files, tmp_path, monkeypatch):
    (tmp_path / "share").mkdir()
    monkeypatch.setattr(revisions, "write_revision", lambda *_: (tmp_path / "no/file").touch())
    classify(files, *signing(tmp_path / "a", "L7"), "--hand-over", tmp_path / "share", run=refusal)
    assert (api.deliver_waiting().waiting, list((tmp_path / "share").iterdir())) == ((), [])


def test_the_report_tells_who_did_what_and_of_a_loosened_figure(files, tmp_path):
    model = api.load_model(files / "m.msmodel")
    lot = api.sort(model, api.read(files / "lot.csv"), grades=files / "Acme.csv", name="L1", operator="Bench 1")
    project = logged(lot.project, edits.with_lot(lot.project, operator="Bench 2"))
    for specimen in project.specimens[:3]:
        project = logged(project, edits.change(project, [specimen.id], decision="good"))
    looser = from_table("Acme", [GRADES[0], ["at most bad + ugly", "15%", "25%"], GRADES[2]])
    api.keep_lot(replace(lot, project=with_specification(project, looser, model)), tmp_path / "lot")
    api.save_report(signed := api.sign_off(tmp_path / "lot"), tmp_path / "r.csv")
    report = (tmp_path / "r.csv").read_text("utf-8")
    for text in (
        f"Bench 1,{account()},imported,100 specimens",
        f"Bench 2,{account()},decided,3 specimens",
        f"Bench 2,{account()},signed off",
        "specification, by Bench 2 on",
        "Extra, at most bad + ugly: 5% to 15%",
    ):
        assert text in report
    assert revisions.revised(tmp_path / "lot", signed.project).lot.events[-1].action == "signed off"


def test_a_watched_folder_feeds_only_the_sample_that_is_open(tmp_path):
    clock, store = iter(range(0, 1000, 5)), Store()
    (cabinet := tmp_path / "cabinet").mkdir()
    watcher = Watcher(cabinet, set(), lambda: next(clock))
    tray(cabinet / "before.png")
    watcher.known.update(files_in(cabinet))
    first = new_lot(None, name="S1", species="Oat", supplier="Farm", weighing=api.Weighing(5))
    path = tray(cabinet / "own.png", seed=1)
    assert watcher.pending() == [path]
    delivery = watcher.look(None, store) or watcher.look(None, store)
    watcher.known.update(delivery.marks)
    assert (len(sort(None, delivery.added_to(first), store).counted), watcher.pending()) == (20, [])
    second = next_lot(None, first, "S2").lot
    assert (second.name, second.species, second.supplier, second.weighing.sample) == ("S2", "Oat", "", None)


@pytest.mark.parametrize(("change", "chart"), [({"zoom": 1.04}, "scale"), ({"gain": 0.9}, "exposure")])
def test_the_daily_check_names_what_has_changed(tmp_path, change, chart):
    assert all(command("daily", tray(tmp_path / "t.png", seed=seed))["in_control"] for seed in range(2))
    assert "Image the tray again" in refusal("daily", tmp_path / "t.png")
    result = command("daily", tray(tmp_path / "t.png", seed=2, **change), "--report", tmp_path / "c.pdf")
    assert not result["charts"][chart][-1]["in_control"]
    assert result["charts"]["count"][-1]["in_control"]
    assert result["charts"]["scale"][-1]["value"] == pytest.approx(100 * change.get("zoom", 1), abs=1)
    assert f"Out of control: {chart}" in pages(tmp_path / "c.pdf")[0]
    assert command("daily", tmp_path / "t.png", "--restart")["in_control"]


def test_the_daily_check_sees_changed_answers(tmp_path):
    def nuts(seed, zoom=1.0):
        return api.split(api.read(tray(tmp_path / "t.png", zoom, seed=seed)))

    opened = nuts(0)
    labelled = (replace(s, label="wide" if s.place > 10 else "slim", group="") for s in opened.project.specimens)
    model = taught(replace(opened, project=edits.with_specimens(opened.project, labelled)), width=8)
    for seed, flipped in enumerate((0, 1, 3), 1):
        lot = api.sort(model, nuts(seed))
        scores = np.eye(2)[[0] * (10 + flipped) + [1] * (10 - flipped)]
        checks = api.daily_check(replace(lot, answers=replace(lot.answers, scores=scores)))
    assert [(each.value, each.in_control) for each in checks.charts["answers"]] == [(0, True), (5, True), (15, False)]


def test_control_limits_are_the_mean_and_2_66_moving_ranges_and_an_alarm_does_not_move_them():
    *_, alarm, last = control_chart([("", value) for value in (10, 11, 10, 11, 10.5, 30, 10)], 1)
    assert (alarm.in_control, last.centre, last.high) == (False, 10.5, pytest.approx(10.5 + 2.66 * 0.875, abs=0.001))


@pytest.mark.parametrize(
    ("limit", "verdict"), [("12% bad + ugly", "pass"), ("11% bad + ugly", "fail"), ("5% bda", "undecided")]
)
def test_with_no_model_a_persons_classes_settle_a_limit_and_a_misspelt_one_never_passes(files, limit, verdict):
    counting = "count", files / "lot.csv", "--limit", f"at most {limit}"
    assert command(*counting)["verdict"] == "undecided"
    assert command(*counting, "--decisions", files / "decided.csv")["verdict"] == verdict
