"""Each command's JSON, files and exit codes."""

import csv
import zipfile

import numpy as np
import openpyxl
import pytest
from PIL import Image
from scan_files import write_series
from small_projects import (
    KINDS,
    codes,
    command,
    named,
    refusal,
    saved,
    simulated,
    simulated_project,
    write_shapes,
    write_specimens,
)

from morphosort.app.cli.parser import COMMANDS
from morphosort.app.main import main
from morphosort.engine import api
from morphosort.engine.examples.hazelnuts import hazelnut_tray, hazelnuts
from morphosort.engine.project import edits, store
from morphosort.engine.project.storage.folders import Opened


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return {kind: write_specimens(tmp_path_factory.mktemp(kind), kind) for kind in KINDS}


@pytest.fixture(scope="module")
def shape_model(files, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "shapes.msmodel"
    command("train", files["landmarks"], "--method", "lda", "-o", path)
    return path


@pytest.mark.parametrize(("kind", "shape"), [("image", [24, 20]), ("landmarks", [6, 2]), ("volume", [12, 12, 12])])
def test_inspect(files, kind, shape):
    result = command("inspect", files[kind])
    first = next(each for each in result["specimens"] if each["name"] == "s0")
    assert (result["kind"], len(result["specimens"])) == (kind, 20)
    assert first.items() >= {"label": "good", "group": None, "shape": shape, "spacing": None}.items()
    assert all(problem.keys() == {"code", "message", "specimens"} for problem in result["problems"])


@pytest.mark.parametrize(("kind", "name"), [("image", "histogram-svm"), ("landmarks", "lda"), ("volume", "shape-svm")])
@pytest.mark.usefixtures("no_network")
def test_evaluate_train_and_classify(files, kind, name, tmp_path):
    method, lot = ("--method", name), write_specimens(tmp_path / "lot", kind, 6, seed=1)
    result = command("evaluate", files[kind], *method)
    assert (result["method"], result["n"], result["classes"]["bad"]["n"]) == (name, 20, 10)
    figures = (result["balanced_accuracy"], result["macro_f1"], result["auc"])
    assert min(*figures, *(result["classes"]["bad"][key] for key in ("recall", "precision"))) > 0.85
    assert command("evaluate", files[kind], *method, "--test", lot)["n"] == 6
    trained = command("train", files[kind], *method, "-o", tmp_path / "m")
    assert (trained["method"], trained["settings"]) == (result["method"], result["settings"])
    predictions = command("classify", tmp_path / "m", lot)["predictions"]
    assert {each["name"]: each["class"] for each in predictions} == {f"s{n}": ("good", "bad")[n % 2] for n in range(6)}
    assert all(max(each["scores"], key=each["scores"].get) == each["class"] for each in predictions)
    assert all(isinstance(each["review"], bool) for each in predictions)


@pytest.mark.usefixtures("no_network")
def test_the_method_is_auto_by_default_and_train_names_its_choice(files, tmp_path):
    assert command("evaluate", files["image"], "--set", "width=8")["method"] == "auto"
    result = command("train", files["image"], "--set", "width=8", "--set", "centre=specimen", "-o", tmp_path / "m")
    assert result["method"].endswith("-ridge")
    assert result["settings"].items() >= {"width": 8, "centre": "specimen"}.items()


def test_compare(files):
    rows = command("compare", files["landmarks"], "--methods", "lda,ridge", "--sizes", "3,5", "--repeats", 2)["rows"]
    assert [(row["method"], row["size"]) for row in rows] == [("lda", 3), ("lda", 5), ("ridge", 3), ("ridge", 5)]
    assert all(row[name] > 0.8 for row in rows for name in ("macro_f1", "precision", "recall", "average_accuracy"))


@pytest.mark.parametrize("repeats", [0, 4])
def test_scales(files, repeats):
    result = command("scales", files["image"], "--widths", "8,20", "--aspects", "1", "--repeats", repeats)
    assert (len(result["rows"]), result["best"]) == (10, {"width": 8, "aspect": 1.0})
    assert result["rows"][0].items() >= {"width": 8, "aspect": 1.0, "distance": "l1"}.items()
    assert result["rows"][0]["ratio"] > 1
    assert (result["rows"][0]["psi"] is None) == (repeats == 0)


def test_distances(files):
    result = command("distances", files["volume"], "--distance", "euclidean")
    first, last = (np.load(next(files["volume"].glob(f"*/{result['names'][n]}.npy"))) for n in (0, -1))
    assert result["matrix"][0][-1] == pytest.approx(np.linalg.norm(first.astype(float) - last))
    assert np.shape(command("distances", files["volume"], "--set", "p=inf")["matrix"]) == (20, 20)


@pytest.mark.usefixtures("no_network")
def test_split_and_classify_find_the_specimens_on_a_tray(tmp_path):
    Image.fromarray(hazelnut_tray(6).data).save(tray := tmp_path / "tray.png")
    specimens = command("split", tray)["specimens"]
    assert [(each["number"], each["cut_off"]) for each in specimens] == [(n, False) for n in range(1, 7)]
    assert (specimens[0]["x"], specimens[0]["y"]) == pytest.approx((111, 136), abs=18)
    for nut in hazelnuts((4, 4, 0)):
        (folder := tmp_path / "nuts" / nut.fields["class"]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(nut.data).save(folder / f"{nut.name}.png")
    command("train", tmp_path / "nuts", "--method", "histogram-svm", "--set", "width=48", "-o", tmp_path / "m")
    result = command("classify", tmp_path / "m", tray, "-o", tmp_path / "lot.html")
    assert [each["name"] for each in result["predictions"]] == [f"tray no. 0{n}" for n in range(1, 7)]


def test_without_json_a_summary_is_printed_and_warnings_go_apart(files, shape_model, capsys):
    for arguments, words in [
        (["inspect", files["volume"]], "20 volumes"),
        (["evaluate", files["landmarks"], "--method", "lda"], "Finds 10 of 10 “bad”"),
        (["classify", shape_model, files["landmarks"]], "20 specimens: "),
        (["compare", files["landmarks"], "--methods", "lda", "--repeats", "1"], "lda does best"),
        (["scales", files["image"], "--widths", "8", "--repeats", "2"], "stands furthest"),
        (["distances", files["volume"]], "transport from s1"),
    ]:
        assert main(list(map(str, arguments))) == 0
        output, errors = capsys.readouterr()
        assert words in output
        assert ("unknown-spacing" in errors) == (files["volume"] in arguments)


def test_skipped_files_give_exit_code_1_and_nothing_read_gives_2(tmp_path):
    (tmp_path / "cut.png").write_bytes(b"\x89PNG")
    assert named(command("inspect", tmp_path, exits=2), "unreadable") == ["cut"]
    assert "not found" in refusal("inspect", tmp_path / "nowhere")
    write_specimens(tmp_path, "image", 4)
    assert len(command("inspect", tmp_path, exits=1)["specimens"]) == 4
    (tmp_path / "cut.png").unlink()
    np.save(tmp_path / "scan.npy", simulated("volume", 1)[0][0])
    assert named(command("inspect", tmp_path, exits=1), "other-kind") == ["scan"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("evaluate --method texture-svm", "Choose from: auto, vw-krrc"),
        ("evaluate --set sigma2", "NAME=VALUE"),
        ("evaluate --set sigma2=0,5", "point for decimals"),
        ("evaluate --set sigma2=-1", "at least"),
        ("evaluate --method lda --set cost=1", "no setting “cost”"),
        ("evaluate --label colour", "no column “colour”"),
        ("evaluate --classes good,blue", "no class “blue”"),
        ("evaluate --classes good", "Two classes"),
        ("evaluate --name-pattern (", "not a regular expression"),
        ("evaluate --name-pattern s", "(?P<label>"),
        ("evaluate --sheet nowhere.csv", "nowhere.csv"),
        ("evaluate --report report.doc", "must end in"),
        ("evaluate --kind image", "No image file"),
        ("train -o nowhere/m", "no folder"),
        ("train -o .", "is a folder"),
        ("compare --methods lda,oracle", "no method “oracle”"),
        ("scales", "for pictures"),
        ("distances", "between volumes"),
    ],
)
def test_refusals_name_their_cause(files, arguments, words):
    assert words in refusal(*arguments.split(), files["landmarks"])


@pytest.mark.parametrize(
    "arguments", ["evalute x", "evaluate", "evaluate x --seed -1", "measure x --seed 1", "inspect x --spacing 0,1"]
)
def test_wrong_arguments_give_the_usage(arguments, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(arguments.split())
    assert "usage: morphosort" in capsys.readouterr().err


def test_classify_refuses_what_it_cannot_do(files, shape_model, tmp_path):
    assert "these files are images" in refusal("classify", shape_model, files["image"])
    assert "not a Morphosort model" in refusal("classify", files["landmarks"], files["landmarks"])
    assert "would be overwritten" in refusal("classify", shape_model, files["landmarks"], "-o", files["landmarks"])
    short = write_shapes(tmp_path / "short.csv", [points[:5] for points in simulated("landmarks", 3)[0]])
    assert "5 landmarks where 6" in refusal("classify", shape_model, short)
    result = command("classify", shape_model, short, files["landmarks"], exits=1)
    assert (len(result["predictions"]), len(named(result, "cannot-sort"))) == (20, 3)


@pytest.mark.usefixtures("no_network")
def test_a_test_set_may_hold_one_class_and_its_overlap_is_reported(files, tmp_path):
    options = "evaluate", files["image"], "--method", "histogram-svm", "--set", "width=8"
    lot = write_specimens(tmp_path, "image", 6, classes=3, seed=1)
    assert command(*options, "--test", lot / "bad", "--classes", "good,bad")["classes"].keys() == {"bad"}
    assert named(command(*options, "--test", lot), "unlabelled") == ["s2", "s5"]
    assert len(named(command(*options, "--test", files["image"] / "good", lot / "bad"), "test-overlap")) == 10


def test_teaching_warns_of_mirrored_shapes(tmp_path):
    arrays, labels = simulated("landmarks")
    table = write_shapes(tmp_path / "t.csv", [arrays[0] * (1, -1), *arrays[1:]], label=labels)
    assert named(command("evaluate", table, "--method", "lda"), "mirrored") == ["t-1"]


def test_a_project_is_an_input_with_its_own_recipe_and_is_never_changed(files, tmp_path, monkeypatch):
    opened = simulated_project("volume", 8, seed=1)
    folder = saved(Opened(edits.with_recipe(opened.project, method="tensor-subspace"), opened.store), tmp_path / "p")
    before = sorted(folder.rglob("*"))
    monkeypatch.setattr(store, "PACK_BYTES", 1)
    assert command("evaluate", folder, "--test", files["volume"])["method"] == "tensor-subspace"
    assert command("evaluate", files["volume"], "--test", folder, "--method", "tensor-subspace")["n"] == 8
    assert len(command("distances", folder, "--set", "p=2")["names"]) == 8
    assert "changed in the window" in refusal("inspect", folder, "--label", "x")
    assert sorted(folder.rglob("*")) == before


def test_users_text_stays_text_in_every_export(tmp_path):
    arrays, labels = simulated("landmarks")
    names = ["=1+1", "<b>bold</b>", "007", "891e3", *(f"s{n}" for n in range(16))]
    table = write_shapes(
        tmp_path / "t.csv", arrays, name=names, label=[{"good": "NA", "bad": "=<i>"}[x] for x in labels]
    )
    for suffix in ("csv", "xlsx", "html"):
        command("train", table, "--method", "lda", "-o", tmp_path / "m", "--report", tmp_path / f"validation.{suffix}")
        outputs = "-o", tmp_path / f"answers.{suffix}", "--report", tmp_path / f"lot.{suffix}"
        command("classify", tmp_path / "m", table, *outputs, "--operator", "=<i>", "--lot-name", "=<b>")
    for stem in ("validation", "answers", "lot"):
        with (tmp_path / f"{stem}.csv").open(encoding="utf-8-sig", newline="") as file:
            texts = {cell for row in csv.reader(file) for cell in row}
        assert {"'=1+1", "<b>bold</b>", "007", "891e3", "NA"} <= texts
        assert not any(text.startswith("=") for text in texts)
        cells = [cell for sheet in openpyxl.load_workbook(tmp_path / f"{stem}.xlsx") for row in sheet for cell in row]
        assert {*names, "NA", "=<i>"} <= {cell.value for cell in cells if cell.data_type == "s"}
        assert not any(cell.data_type == "f" for cell in cells)
        page = (tmp_path / f"{stem}.html").read_text(encoding="utf-8")
        assert ("&lt;b&gt;bold" in page, "<b>" in page, "<i>" in page) == (True, False, False)
    read_back = command("inspect", table, "--sheet", tmp_path / "answers.csv")["specimens"]
    assert [(each["name"], each["label"]) for each in read_back[:2]] == [("=1+1", "NA"), ("<b>bold</b>", "=<i>")]


def test_no_patient_field_reaches_a_project_a_model_or_a_report(tmp_path):
    for number, (array, label) in enumerate(zip(*simulated("volume", 4), strict=True)):
        write_series(tmp_path / "scans" / label / f"scan{number}", array, PatientBirthDate="19310203")
    out = saved(api.read(tmp_path / "scans"), tmp_path / "out")
    command("train", tmp_path / "scans", "--method", "tensor-subspace", "-o", out / "m", "--report", out / "v.xlsx")
    result = command("classify", out / "m", tmp_path / "scans", "-o", out / "a.csv", "--report", out / "lot.html")
    assert (len(result["predictions"]), codes(result["problems"])) == (4, {"never-sure"})
    written = b""
    for path in filter(lambda path: path.is_file(), out.rglob("*")):
        written += path.read_bytes()
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as file:
                written += b"".join(map(file.read, file.namelist()))
    assert b"scan3" in written
    assert not any(field in written for field in (b"Secret", b"SECRET1", b"19310203"))


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_declares_its_arguments(name, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([name, "--help"])
    assert "--json" in capsys.readouterr().out
