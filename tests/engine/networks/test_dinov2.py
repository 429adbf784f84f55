"""The network against its reference implementation, and the installing of its weights."""

import json
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from safetensors.numpy import load

from morphosort.engine import api
from morphosort.engine.core.parallel import in_parallel
from morphosort.engine.networks.dinov2 import graph
from morphosort.engine.networks.dinov2.tokens import grid_for, tokens_of
from morphosort.engine.networks.weights import DINOV2

# Dinov2Model of transformers 5.27.1 on torch 2.13.0, after its final norm: layers 6, 9 and 12; tokens 0, 1, 30 and
# the last; every 64th value.
REFERENCE = json.loads((Path(__file__).parents[2] / "fixtures" / "dinov2-reference.json").read_text())


def scene(rows, columns):
    y, x = np.mgrid[:rows, :columns]
    disc = np.hypot(y - 0.4 * rows, x - 0.6 * columns) < 0.3 * rows
    waves = 0.5 + 0.25 * np.sin(np.stack([x / 5, y / 7, (x + y) / 11], axis=-1))
    return np.where(disc[..., None], waves, (x / columns)[..., None] * [0.2, 0.5, 0.9])


def in_one_run(tokens):
    return np.concatenate([tokens.whole[:, None], tokens.patches.reshape(3, -1, 384)], axis=1)


@pytest.mark.parametrize("size", REFERENCE)
def test_the_graph_gives_the_reference_values_and_eight_bits_stay_close(network, size):
    picture = scene(*map(int, size.split("x")))
    exact, quick = (in_one_run(tokens_of(picture, eight_bit=each)) for each in (False, True))
    np.testing.assert_allclose(exact[:, [0, 1, 30, -1], ::64], REFERENCE[size], atol=3e-3)
    cosines = (exact * quick).sum(axis=2) / np.linalg.norm(exact, axis=2) / np.linalg.norm(quick, axis=2)
    assert cosines[:, 0].min() > 0.98
    assert cosines.mean() > 0.98


@pytest.mark.parametrize("colours", [slice(None), 2])
def test_the_lean_graph_sees_in_bytes_what_the_other_sees_in_floats(network, colours):
    picture = np.round(255 * scene(42, 70)[..., colours]).astype(np.uint8)
    lean, usual = (in_one_run(tokens_of(each, (1, 2, 3), eight_bit=False)) for each in (picture, picture / 255))
    np.testing.assert_allclose(lean, usual, atol=3e-3)


def test_no_pair_of_products_can_overflow_sixteen_bits(network):
    model = onnx.load_from_string(graph.build(load(DINOV2.read()), (12,)))
    matrices = [a for a in map(onnx.numpy_helper.to_array, model.graph.initializer) if a.dtype == np.int8]
    assert len(matrices) == 12 * 6
    assert 2 * 255 * max(np.abs(each.astype(int)).max() for each in matrices) < 2**15


def test_threads_and_other_pictures_change_no_token(network):
    pictures = [scene(42, 14 * columns) for columns in (2, 5, 2, 7)]
    together = in_parallel(lambda picture, progress: tokens_of(picture).patches, pictures)
    for picture, patches in zip(pictures, together, strict=True):
        np.testing.assert_array_equal(tokens_of(picture).patches, patches)


def test_a_grid_keeps_proportions_and_its_budget():
    assert grid_for((162, 300), 144) == (9, 17)
    for shape in [*np.random.default_rng(0).integers(1, 5000, (200, 2)), (1, 9000), (9000, 1)]:
        assert 72 <= np.prod(grid_for(shape, 144)) <= 288


def test_weights_come_from_a_folder_only_if_they_are_genuine(network, no_network, tmp_path):
    stick = tmp_path / "stick"
    (stick / "Zoë").mkdir(parents=True)
    with pytest.raises(api.MorphosortError, match=r"holds no model\.safetensors"):
        api.install_weights(stick)
    copy = Path(shutil.copy(network / DINOV2.file_name, stick / "Zoë" / "model (1).safetensors"))
    installed = api.install_weights(str(stick))
    assert not DINOV2.missing()

    with copy.open("r+b") as file:
        file.seek(50_000_000)
        file.write(b"bit rot")
    with pytest.raises(api.MorphosortError, match="is damaged"):
        api.install_weights(stick)
    assert len(DINOV2.read()) == DINOV2.hub.size
    copy.replace(installed)
    with pytest.raises(api.MorphosortError, match=r"is damaged.*morphosort weights"):
        DINOV2.read()
