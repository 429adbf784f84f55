"""What running any of the networks needs: a session on one thread, and its inputs' standard form."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import MorphosortError

MEAN = np.array([0.485, 0.456, 0.406], np.float32)
SPREAD = np.array([0.229, 0.224, 0.225], np.float32)


@contextmanager
def importing_runtime() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise MorphosortError(f"The library that runs the pretrained network could not be loaded ({error}).") from error


def session_of(model: bytes, keep_memory: bool = True) -> Any:
    """Return a session that runs on the calling thread, so that `in_parallel` can spread work over the cores."""
    with importing_runtime():
        import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    options.enable_cpu_mem_arena = options.enable_mem_pattern = keep_memory
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def standardised(picture: Array) -> Array:
    """Return a grey or RGB picture from 0 to 1 as RGB in ImageNet's standard units, as the networks were taught."""
    colours = np.atleast_3d(picture).astype(np.float32, copy=False)
    # NumPy is several times as fast over whole rows as over the three values of each pixel.
    pixels: Array = (colours - np.tile(MEAN, (colours.shape[1], 1))) / np.tile(SPREAD, (colours.shape[1], 1))
    return pixels


def bicubic(old: int, new: int) -> Array:
    """Return resampling as a matrix, with the kernel (a = -0.75, no smoothing) that the networks were taught with."""
    centres = (np.arange(new) + 0.5) * old / new - 0.5
    taps = np.floor(centres).astype(int)[:, None] + np.arange(-1, 3)
    gap = np.abs(taps - centres[:, None])
    kernel = np.where(gap <= 1, (1.25 * gap - 2.25) * gap**2 + 1, -0.75 * (((gap - 5) * gap + 8) * gap - 4))
    matrix = np.zeros((new, old))
    np.add.at(matrix, (np.arange(new)[:, None], taps.clip(0, old - 1)), kernel)
    return matrix
