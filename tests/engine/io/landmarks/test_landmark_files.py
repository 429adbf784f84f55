import re
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import roifile
from numpy.testing import assert_array_equal
from PIL import Image

from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.io.landmarks.export import landmark_text
from morphosort.engine.io.raw_specimen import NotSpecimensError, RawSpecimen, ReadOptions
from morphosort.engine.io.records import read_records

A, B = [[1.5, 2], [3, -4], [5, 6]], [[7, 8], [9, 10], [11, 12.5]]
ROWS = "a,1.5,2,3,-4,5,6\nb,7,8,9,10,11,12.5\n"
LINES_A, LINES_B = "1.5 2\n3 -4\n5 6\n", "7 8\n9 10\n11 12.5\n"
MORPHOLOGIKA = (
    "[individuals]\n2\n[landmarks]\n3\n[Dimensions]\n2\n[groups]\noak 1 elm 1\n[names]\na\nb\n"
    f"[labels]\nSex\n[labelvalues]\nF\nM\n[rawpoints]\n'a\n{LINES_A}\n'b\n{LINES_B}[wireframe]\n1 2\n"
)
SAME_TWO = [
    ("f.tps", f"LM=3\n{LINES_A}ID=a\nLM=3\n{LINES_B}ID=b\n"),
    (
        "f.txt",
        f"lm = 3\n{LINES_A}curves=1\npoints=1\n9 9\nid=a\nLM=3\n{LINES_B}OUTLINES=1\nPOINTS=1\n1 1\nID=b",
    ),
    ("f.TPS", "LM=3\r1,5 2.\r3 -4\r5 6\rID=a\rCOMMENT=x=1\rLM=3\r7,8\r9, 10\r11\t12,5\rID=b\r"),
    ("f.nts", f'" comment\n1 2L 6 0 DIM=2\na b\n{LINES_A}{LINES_B}'),
    ("f.nts", f"1 2B 6L 0\nx1 y1 x2 y2 x3 y3\na\n{LINES_A}b\n{LINES_B}"),
    ("f.txt", f"1 2E 6 0\n{LINES_A}a\n{LINES_B}b\n"),
    ("f.txt", MORPHOLOGIKA),
    ("f.csv", "name,x1,y1,x2,y2,x3,y3\n" + ROWS),
    ("f.csv", "Wings\n\nID,1.X,1.Y,2.X,2.Y,3.X,3.Y\n,mm,mm,mm,mm,mm,mm\n" + ROWS + "Total,8,10,12,6,16,18\n"),
    ("f.csv", "specimen,tipX,tipY,base_x,base_y,x notch (mm),y notch (mm)\n" + ROWS),
    ("f.csv", "wing,X,Y,X,Y,X,Y\n" + ROWS),
    ("f.txt", "Id," + ",".join(f"ProcCoord{n}" for n in range(1, 7)) + "\n" + ROWS),
    ("f.csv", ROWS),
    ("f.txt", ROWS.replace(",", " ").replace(".", ",")),
    ("f.csv", "age,x,y,x1,x2,x3,y1,y2,y3,id\n1,0,0,1.5,3,5,2,-4,6,a\n2,0,0,7,9,11,8,10,12.5,b\n"),
    ("f.csv", "id,lm,x,y\na,3,5,6\nb,1,7,8\na,1,1.5,2\na,2,3,-4\nb,2,9,10\nb,3,11,12.5\n"),
    ("f.csv", "wing;x;y\na;1,5;2\n;3;-4\n;5;6\nb;7;8\n;9;10\n;11;12,5\n"),
    ("f.csv", "a,1.5,2\na,3,-4\na,5,6\nb,7,8\nb,9,10\nb,11,12.5\n"),
]


@pytest.fixture
def tmp_path(tmp_path):
    """One level down, since photos are looked for in the folders beside it, which other tests fill."""
    (own := tmp_path / "own").mkdir()
    return own


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_records(path, ReadOptions(**options))

    return read


def tps(*endings):
    return "".join(f"LM=3\n{LINES_A}{ending}\n" for ending in endings)


def roi(points, kind=roifile.ROI_TYPE.POINT):
    selection = roifile.ImagejRoi.frompoints(np.array(points, np.float32))
    selection.roitype = kind
    return selection.tobytes()


@pytest.mark.parametrize(("name", "text"), SAME_TWO)
def test_every_format_and_layout_gives_the_same_specimens(read, name, text):
    assert [(r.name, r.data.tolist()) for r in read(name, text)] == [("a", A), ("b", B)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("wing.1.nts", f'"Wing 1\n1 3 2 0\n{LINES_A}'),
        ("wing.1.tps", tps("ID=0")),
        ("wing.1.txt", LINES_A),
        ("wing.1.txt", "1 1.5 2\n2 3 -4\n3 5 6\n"),
        ("wing.1.csv", "name,x,y\ntip,1.5,2\nbase,3,-4\nnotch,5,6\n"),
        ("wing.1.csv", "id,x,y\n1,1.5,2\n2,3,-4\n3,5,6\nMeasured on Monday\n"),
    ],
)
def test_one_specimen_is_named_by_its_file(read, name, text):
    assert [(r.name, r.data.tolist()) for r in read(name, text)] == [("wing.1", A)]


def test_other_columns_are_text_fields_and_repeated_names_give_way_to_row_numbers(read):
    first, second = read("f.csv", "id,code,x1,y1,x2,y2,x3,y3\nk,007,1,2,3,4,5,6\nk,NA,1,2,3,4,5,7\n")
    assert (first.name, first.fields, first.aliases) == ("f-1", {"id": "k", "code": "007"}, ("k",))
    assert (second.name, second.fields["code"]) == ("f-2", "NA")
    assert read("f.txt", MORPHOLOGIKA)[1].fields == {"Sex": "M", "group": "elm"}


def test_each_worksheet_of_landmarks_is_read(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    for title, name, points in [("oak", 7, A), ("elm", "b", B)]:
        sheet = book.create_sheet(title)
        sheet.append(["name", "x1", "y1", "x2", "y2", "x3", "y3"])
        sheet.append([name, *np.ravel(points).tolist()])
    book.save(tmp_path / "f.xlsx")
    found = [(r.name, r.fields, r.data.tolist()) for r in read_records(tmp_path / "f.xlsx", ReadOptions())]
    assert found == [("7", {"worksheet": "oak"}, A), ("b", {"worksheet": "elm"}, B)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *(
            ("f.tps", f"LM=3\n-1 2\n{mark}\n5 6\nSCALE=0.5\n")
            for mark in ("-1 -1", "-1.000 -1.000", "nan nan", "NA NA", "NA")
        ),
        *(("f.csv", f"x1,y1,x2,y2,x3,y3\n-1,2,{mark},5,6\n") for mark in (",", "NA,NA", "3,", "-999,-999")),
        ("f.nts", "1 1 6 1 999\n-1 2 999 999 5 6\n"),
        ("f.csv", "id,landmark,x,y\na,1,-1,2\na,3,5,6\nb,1,0,0\nb,2,1,0\nb,3,0,1\n"),
    ],
)
def test_missing_points_are_nan_and_other_negatives_are_genuine(read, name, text):
    assert_array_equal(read(name, text)[0].data, [[-1, 2], [np.nan, np.nan], [5, 6]])


def test_scale_is_kept_and_never_applied(read):
    readings = read("f.tps", tps("SCALE=0,5", "SCALE=", ""))
    assert [(r.scale, r.data.tolist()) for r in readings] == [(0.5, A), (None, A), (None, A)]


def test_decimal_commas_leave_names_alone(read):
    assert read("f.tps", "LM=1\n1,5 2,5\nID=oak, 1,5\n")[0].name == "oak, 1,5"
    (reading,) = read("f.csv", "name;x1;y1;x2;y2;x3;y3\noak, 1,5;1,5;2;3;4;1.234,5;1.234\n")
    assert (reading.name, reading.data.ravel().tolist()) == ("oak, 1,5", [1.5, 2, 3, 4, 1234.5, 1234])


@pytest.mark.parametrize(
    ("ids", "names", "aliases"),
    [
        (("k1", "k2"), ["k1", "k2"], ("p", "p.JPG")),
        (("007", "008"), ["007", "008"], ("p", "p.JPG")),
        (("0", "2"), ["p", "q"], ("0", "p.JPG")),
        (("k", "k"), ["p", "q"], ("k", "p.JPG")),
    ],
)
def test_tps_names_come_from_telling_ids_or_else_images(read, ids, names, aliases):
    readings = read("f.tps", tps(f"IMAGE=C:\\old\\p.JPG\nID={ids[0]}", f"IMAGE=/old/q.tif\nID={ids[1]}"))
    assert [r.name for r in readings] == names
    assert readings[0].aliases == aliases


@pytest.mark.parametrize("folder", ["marks", "marks/photos", ".", "beside"])
def test_photos_are_found_nearby_and_all_sources_agree_on_y(read, tmp_path, folder):
    photo = tmp_path / folder / "Wing.png"
    photo.parent.mkdir(parents=True, exist_ok=True)
    Image.new("L", (30, 20)).save(photo)
    for (reading,) in [
        read("marks/f.tps", "LM=3\n1 18\n3 16\n5 11\nIMAGE=D:\\old\\WING.PNG\n"),
        read("marks/f.csv", "id,x1,y1,x2,y2,x3,y3\nwing.png,1,18,3,16,5,11\n"),
        read("marks/f.csv", "id,x1,y1,x2,y2,x3,y3\nwing.png,1,2,3,4,5,9\n", y_down=True),
        read("marks/wing.csv", " ,X,Y\n1,1,2\n2,3,4\n3,5,9\n"),
        read("marks/f.csv", " ,Label,Area,X,Y\n1,Wing.png,0,1,2\n2,Wing.png:a,0,3,4\n3,Wing.png,0,5,9\n"),
        read("marks/wing.roi", roi([[1, 2], [3, 4], [5, 9]])),
    ]:
        assert (reading.photo, reading.data.tolist()) == (photo, [[1, 18], [3, 16], [5, 11]])


def test_a_photo_name_in_two_folders_needs_its_folder(read, tmp_path):
    for folder in ("oak", "elm"):
        (tmp_path / "f" / folder).mkdir(parents=True)
        (tmp_path / "f" / folder / "1.jpg").touch()
    readings = read("f/f.tps", tps("IMAGE=C:\\oak\\1.jpg", "IMAGE=1.jpg"))
    assert [r.photo for r in readings] == [tmp_path / "f" / "oak" / "1.jpg", None]


@pytest.mark.parametrize(
    ("members", "names"),
    [({"a": A, "b": A}, ["a", "b"]), ({"1": A[:1], "2": A[1:2], "3": A[2:]}, ["set"])],
)
def test_roi_zips_hold_specimens_or_the_points_of_one(tmp_path, members, names):
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        archive.writestr("outline.roi", roi(B, roifile.ROI_TYPE.POLYGON))
        for name, points in members.items():
            archive.writestr(f"{name}.roi", roi(points))
    readings = read_records(tmp_path / "set.zip", ReadOptions())
    assert [(r.name, (r.data * (1, -1)).tolist()) for r in readings] == [(name, A) for name in names]


def test_unequal_counts_and_coinciding_points_are_still_read(read):
    readings = read("f.tps", f"LM=2\n1 1\n1 1\nLM=3\n{LINES_A}")
    assert [r.data.tolist() for r in readings] == [[[1, 1], [1, 1]], A]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("f.tps", "LM=0\nID=bad\n" + tps("ID=a"), "line 1 says LM=0"),
        ("f.tps", "LM=3\n1 2\nID=bad\n" + tps("ID=a"), "line 1 says LM=3"),
        ("f.tps", "LM=1\n1 2O\nID=bad\n" + tps("ID=a"), "line 2 has “2O”"),
        ("f.tps", "LM=999999999999\nID=bad\n" + tps("ID=a"), "the limit is 10,000"),
        ("f.csv", "id,x1,y1,x2,y2,x3,y3\nbad,1,2,inf,4,5,6\na,1.5,2,3,-4,5,6", "line 2 has “inf”"),
        ("f.csv", "id,x1,y1,x2,y2,x3,y3\nbad,1,2,3,4,5\na,1.5,2,3,-4,5,6", "line 2 ends with an x"),
        ("f.csv", "id,x1,y1,x2,y2,x3,y3\nbad,1,5,2,3,4,5,6\na,1.5,2,3,-4,5,6", "line 2 has 8 cells"),
    ],
)
def test_one_bad_specimen_leaves_the_rest(read, name, text, cause):
    problem, reading = read(name, text)
    assert (problem.code, problem.specimens, reading.data.tolist()) == ("unreadable", ("bad",), A)
    assert problem.message.startswith(name)
    assert cause in problem.message


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("f.nts", "1 999999999 20 0\n", "the limit is 250,000"),
        ("f.nts", "1 2 4 0\n1 2 3 4\n5 6\n", "line 1 promises 8"),
        ("f.txt", MORPHOLOGIKA.replace("9 10\n", ""), "lost line"),
        ("f.tps", "ID=a\n" + tps(""), "line 1 comes before"),
        ("f.csv", "x1,y1,x2,y2,x3,y3,x4\n1,2,3,4,5,6,7\n", "x4 lacks"),
        ("f.csv", "x;y\n1,234;987\n850;1,020\n700;640\n", "thousands"),
        ("f.roi", roi(A, roifile.ROI_TYPE.POLYGON), "Multi-point"),
    ],
)
def test_bad_files_are_refused_with_the_cause(read, name, content, cause):
    with pytest.raises(MorphosortError, match=cause):
        read(name, content)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("notes.txt", 'Taken on 3 May, 40 kV.\n"Check the x and y axes\nof the second tray.\n'),
        ("empty.txt", ""),
        ("labels.csv", "name,class,length,width\na,good,1,2\nb,bad,3,4\nc,bad,5,6\n"),
        ("labels.csv", "name,class,x,y\na,good,1,2\nb,bad,3,4\nc,bad,5,6\n"),
        ("particles.csv", " ,Area,Mean,X,Y\n1,50,9,1,2\n2,60,9,3,4\n3,70,9,5,7\n"),
        ("settings.json", "{}"),
    ],
)
def test_other_files_are_passed_over(read, name, text):
    with pytest.raises(NotSpecimensError):
        read(name, text)


@pytest.mark.parametrize("suffix", [".tps", ".csv"])
@pytest.mark.parametrize("names", [["1", "2", "3"], ["=A1", 'é, "b"; c', "007"], ["NA", "-x", "'+y"]])
def test_exports_read_back_exactly(read, suffix, names):
    rng = np.random.default_rng(0)
    shapes = rng.normal(size=(3, 5, 2)) * 10.0 ** rng.integers(-8, 8, (3, 5, 2))
    shapes[0, 4], shapes[1, 0] = np.nan, -1
    originals = [
        RawSpecimen("landmarks", name, Path(), data, fields={"class": name}, photo=Path("p.jpg"), scale=scale)
        for name, data, scale in zip(names, [*shapes[:2], shapes[2, :4]], [0.1 / 3, None, 2], strict=True)
    ]
    for copy, original in zip(read("f" + suffix, landmark_text(suffix, originals)), originals, strict=True):
        assert copy.name == original.name
        assert_array_equal(copy.data, original.data)
        if suffix == ".csv":
            assert copy.fields == original.fields
        else:
            assert (copy.scale, copy.aliases[-1]) == (original.scale, "p.jpg")


@pytest.mark.parametrize(("name", "content"), [*SAME_TWO, ("f.roi", roi(A))])
def test_garbled_files_give_specimens_or_a_message(read, name, content):
    rng = np.random.default_rng(len(content))
    pieces = [b"", b"\n", b",", b'"', b"=", b"9" * 30, b"-", b" ", b"\xff", b"\0", b"x", b"\xc2\xb2"]
    for _ in range(60):
        data = bytearray(content.encode() if isinstance(content, str) else content)
        for at in rng.integers(len(data), size=rng.integers(1, 4)):
            data[at : at + rng.choice([0, 1, 5, 1000])] = pieces[rng.integers(len(pieces))]
        try:
            results = read(name, bytes(data))
        except (MorphosortError, NotSpecimensError):
            continue
        assert results
        for result in results:
            if isinstance(result, Problem):
                assert re.match(rf"{name}: .*(line \d|where the others have)", result.message)
            else:
                assert result.data.shape[1] in (2, 3)
                assert not np.isinf(result.data).any()


@pytest.mark.parametrize(
    ("file", "counts", "first"),
    [
        ("passiflora/leaves.txt", [15] * 3319, "leaves-1"),
        ("passiflora/raw-coordinates.txt", [15] * 3319, "raw-coordinates-1"),
        ("bees/bee_wings.TPS", [9] * 445, "UCSB_IZC00008208_L"),
        ("dragonflies/orthetrum_forewing.tps", [20] * 120, "ORTALB001"),
        ("trilobites/cephala.tps", [16] * 300, "1020_Liu_1977"),
        ("mosquitoes/RohlfSlice1990Mosq.nts", [18] * 127, "AN1"),
        ("odd-tps/data2.tps", [10, 12], "nhm-11684R-4"),
        ("imagej/multi_point.roi", [41], "multi_point"),
        ("imagej/ijzip.zip", [16, 4], "multi_points"),
        ("imagej/results/29-041-Izd2-w35-He-les3.csv", [80], "29-041-Izd2-w35-He-les3"),
    ],
)
def test_real_files(real_data, file, counts, first):
    readings = read_records(real_data / "landmarks" / file, ReadOptions())
    assert ([len(r.data) for r in readings], readings[0].name) == (counts, first)


def test_real_fly_wings_agree_across_formats_and_find_their_photos(real_data):
    folder = real_data / "landmarks/fly-wings/landmark-examples"
    one, other = (
        [(r.name, r.data.tolist(), r.photo.stem) for r in read_records(folder / file, ReadOptions())]
        for file in ("tps-example.tps", "csv-example.csv")
    )
    assert one == other
    assert len(one) == 58
