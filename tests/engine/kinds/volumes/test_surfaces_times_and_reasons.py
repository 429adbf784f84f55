"""STL files, a sequence's volume against time, and why a volume got its class."""

import drawn
import nibabel
import numpy as np
import pytest
import tifffile

from morphosort.engine import api
from morphosort.engine.examples.catalogue import example_project
from morphosort.engine.kinds.volumes.distance_study import study_distances
from morphosort.engine.kinds.volumes.evidence import reasons
from morphosort.engine.project.store import Store
from morphosort.engine.workflows.evidence import heat_of


def test_an_stl_file_is_closed_faces_out_and_lies_where_its_object_does(tmp_path):
    centres = [(20, 18, 20), (20, 22, 60)]
    shares = sum(drawn.cover((40, 40, 80), each, np.array([14.0, 9, 11]), np.eye(3)) for each in centres)
    scan = api.split(api.read(drawn.write_scan(tmp_path / "scan.tif", drawn.exposed(shares), (0.2, 0.2, 0.2))))
    assert api.save_surfaces(scan, tmp_path / "out") == 2
    for path, centre in zip(sorted((tmp_path / "out").iterdir()), centres, strict=True):
        facets = np.frombuffer(
            path.read_bytes(), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("", "<u2")], offset=84
        )
        corners = facets["corners"].astype(float)
        assert int.from_bytes(path.read_bytes()[80:84], "little") == len(facets)
        assert np.linalg.det(corners).sum() / 6 == pytest.approx(4 / 3 * np.pi * 14 * 9 * 11 * 0.2**3, rel=0.04)
        assert corners.mean(axis=(0, 1)) == pytest.approx(0.2 * np.array(centre[::-1]), abs=0.03)
        assert np.ptp(corners, axis=(0, 1)) == pytest.approx([4.4, 3.6, 5.6], abs=0.15)
        assert (np.vecdot(facets["normal"], corners.mean(axis=1) - corners.mean(axis=(0, 1))) > 0).mean() > 0.99
        edges = {(tuple(a), tuple(b)) for each in corners for a, b in zip(each, np.roll(each, 1, axis=0), strict=True)}
        assert edges == {(b, a) for a, b in edges}


RADII = np.array([9.0, 7, 6, 8])
BEAT = np.array([drawn.exposed(drawn.cover((28,) * 3, 14, np.full(3, each), np.eye(3))) for each in RADII])


def write_nifti(path):
    image = nibabel.Nifti1Image(BEAT.T, np.diag([0.5, 0.5, 0.5, 1]))
    image.header.set_xyzt_units("mm", "msec")
    image.header["pixdim"][4] = 40
    image.to_filename(path)


def write_imagej(path):
    stated = {"axes": "TZYX", "unit": "mm", "spacing": 0.5, "finterval": 40, "tunit": "min"}
    tifffile.imwrite(path, BEAT, imagej=True, resolution=(2, 2), metadata=stated)


def write_ome(path):
    sizes = {f"PhysicalSize{axis}": 500 for axis in "ZYX"}
    tifffile.imwrite(path, BEAT, metadata={"axes": "TZYX", "TimeIncrement": 40, **sizes})


@pytest.mark.parametrize(
    ("name", "write", "unit"),
    [("a.nii", write_nifti, "ms"), ("a.tif", write_imagej, "min"), ("a.ome.tif", write_ome, "s")],
)
def test_a_sequence_has_its_volume_against_time_in_the_file_s_units(tmp_path, name, write, unit):
    write(tmp_path / name)
    opened = api.read(tmp_path / name)
    found = api.study("distances", opened).over_time
    assert (found.times.tolist(), found.time_unit, found.volume_unit) == ([0, 40, 80, 120], unit, "mm³")
    assert found.volumes == pytest.approx(4 / 3 * np.pi * (RADII / 2) ** 3, rel=0.06)
    measured = api.measure(opened)
    assert [(row["time"], row["volume"]) for row in measured.rows] == list(zip(found.times, found.volumes, strict=True))


def test_a_volume_that_the_crop_box_cuts_is_not_given_as_whole(tmp_path):
    write_nifti(tmp_path / "a.nii")
    opened = api.read(tmp_path / "a.nii")
    whole, cut = (api.study("distances", opened, settings) for settings in ({}, {"x_to": 70}))
    assert [[p.message[:11] for p in each.problems if p.code == "cut-off"] for each in (whole, cut)] == [
        [],
        ["In 4 frames"],
    ]


def test_people_see_cells_in_micrometres_and_programs_get_millimetres(tmp_path):
    measured = api.measure(api.read(drawn.write_scan(tmp_path / "cell.tif", BEAT[0], (5e-4,) * 3)))
    shown, exact = measured.for_people(), 4 / 3 * np.pi * 4.5**3
    assert (shown.verdict, shown.columns[0].title) == ("1 specimen measured, in µm.", "Volume (µm³)")
    assert (shown.rows[0]["volume"], shown.rows[0]["length"]) == pytest.approx((exact, 9), rel=0.06)
    assert (measured.units["volume"], measured.rows[0]["volume"]) == ("mm³", pytest.approx(exact * 1e-9, rel=0.06))


def test_the_simulated_ventricle_loses_the_blood_that_it_ejects():
    """Its wall keeps its volume, and its cavity is a half ellipsoid on a cylinder of 12 mm."""
    store = Store()
    volumes = study_distances(example_project("ventricle", store), store).over_time.volumes
    full, empty = (np.pi * radius**2 * (2 / 3 * length + 12) / 1.08 for radius, length in ((27, 72), (18.5, 61)))
    assert volumes.argmin() in (7, 8)
    assert np.ptp(volumes) == pytest.approx(full - empty, rel=0.15)


@pytest.mark.filterwarnings("ignore:Invalid value for VR")
def test_the_heart_s_frames_have_their_trigger_times(real_data):
    times = [each.time for each in api.read(real_data / "volumes/heart/SCD0000101").project.specimens]
    assert {unit for _, unit in times} == {"ms"}
    assert 500 < times[-1][0] < 1200  # One beat.


def test_reasons_name_only_what_sets_the_answer_s_class_apart():
    normal = np.tile(np.arange(100.0)[:, None], 70)
    swollen, own = normal.copy(), np.full(70, 50.0)
    swollen[:, 0] += 60
    own[[0, 3]] = 94.5, 99.5  # It is also long, as its class is not.
    taught = {"normal": normal, "swollen": swollen}
    assert reasons(own, taught, "swollen", "normal") == "It is larger than 95% of the 100 taught “normal” ones."
    assert reasons(np.full(70, 50.0), taught, "swollen", "normal").startswith("No one measurement")


def test_the_map_shows_the_lump_that_gave_a_volume_its_class(tmp_path):
    rng, shape, lumps = np.random.default_rng(0), (32, 32, 32), {}
    for number in range(24):
        shares = drawn.cover(shape, 16, rng.uniform(7, 9, 3), np.eye(3))
        if number % 2:
            lumps[str(number)] = 16 + 10.5 * drawn.turn_of(3, number)[0]
            shares = np.maximum(shares, drawn.cover(shape, lumps[str(number)], np.full(3, 4.0), np.eye(3)))
        (folder := tmp_path / ("plain", "lumpy")[number % 2]).mkdir(exist_ok=True)
        drawn.write_scan(folder / f"{number}.tif", drawn.exposed(shares, seed=number))
    opened = api.read(tmp_path)
    model = api.train(opened, "shape-ridge")
    for specimen in [each for each in opened.project.specimens if each.label == "lumpy"][:4]:
        heat = heat_of(model, specimen, opened.store, "lumpy")
        across_z = heat.values[1:-1, 2:162]
        hottest = np.divide(np.unravel_index(across_z.argmax(), across_z.shape), 5)
        assert np.linalg.norm(hottest - lumps[specimen.name][1:]) < 4
        assert "longer" in heat.reasons
    plain = next(each for each in opened.project.specimens if each.label == "plain")
    assert heat_of(model, plain, opened.store, "plain").values is None
