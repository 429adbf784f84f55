"""True colour is kept beside the luminance, and a scanner's resolution is offered but never applied."""

import numpy as np
import pytest
import tifffile
from PIL import Image

from morphosort.engine.importing.batch import read_batch
from morphosort.engine.io.raw_specimen import ReadOptions
from morphosort.engine.io.scan import read_inputs
from morphosort.engine.project.assets import COLOUR
from morphosort.engine.project.store import Store

RGB = np.random.default_rng(0).integers(0, 256, (6, 9, 3), np.uint8)


def test_colour_is_stored_upright_beside_the_pixels_and_grey_has_none(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(RGB).save(tmp_path / "colour.png", exif=exif)
    Image.fromarray(RGB[..., 0]).convert("RGB").save(tmp_path / "grey.png")
    store = Store()
    colour, grey = (entry.specimen for entry in read_batch([tmp_path], ReadOptions(), store).entries)
    assert np.array_equal(store.get(colour.key_of(COLOUR)), np.rot90(RGB, -1))
    assert (colour.shape, colour.assets[COLOUR].shape) == ((9, 6), (9, 6, 3))
    assert COLOUR not in grey.assets


def test_deep_colour_gives_the_same_bytes(tmp_path):
    tifffile.imwrite(tmp_path / "16.tif", RGB.astype(np.uint16) * 257, photometric="rgb")
    tifffile.imwrite(tmp_path / "float.tif", RGB.astype(np.float32) / 255, photometric="rgb")
    assert [np.array_equal(each.colour, RGB) for each in read_inputs([tmp_path])] == [True, True]


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "bmp"])
def test_a_scanners_resolution_is_only_offered(tmp_path, suffix):
    for name, dots in {"a": (600, 300), "b": (72, 72), "c": (96, 96)}.items():
        Image.fromarray(RGB).save(tmp_path / f"{name}.{suffix}", dpi=dots)
    found = [entry.specimen.pixels for entry in read_batch([tmp_path], ReadOptions(), Store()).entries]
    assert [each.stated_spacing for each in found] == [(25.4 / 300, 25.4 / 600), None, None]
    assert not any(each.spacing for each in found)


def test_a_cameras_resolution_is_not_offered(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x920A] = 50.0
    Image.fromarray(RGB).save(tmp_path / "camera.jpg", dpi=(300, 300), exif=exif)
    assert next(read_inputs([tmp_path])).stated_spacing is None
