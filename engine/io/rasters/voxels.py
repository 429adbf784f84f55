"""Mapping, unpacking and converting arrays that may be larger than memory, one slab at a time."""

import ctypes
import gzip
import io
import math
import mmap
import os
import sys
import tempfile
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from morphosort.engine.core import limits
from morphosort.engine.core.arrays import Array, slab_slices
from morphosort.engine.core.problems import MorphosortError


def mapped_bytes(file: IO[bytes], length: int, *, writable: bool = False) -> Array:
    """Memory-map the first `length` bytes of a file, which may be closed afterwards.

    Python's own mapping holds a file descriptor for as long as the array lives, and macOS allows a program 256.
    """
    if sys.platform == "win32":  # Its handles do not run out.
        return np.memmap(file, np.uint8, "r+" if writable else "r", shape=length)
    library = ctypes.CDLL(None, use_errno=True)
    library.mmap.restype = ctypes.c_ssize_t
    library.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long]
    library.munmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t]
    protection = mmap.PROT_READ | (mmap.PROT_WRITE if writable else 0)
    address = library.mmap(None, length, protection, mmap.MAP_SHARED, file.fileno(), 0)
    if address == -1:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    memory = (ctypes.c_char * length).from_address(address)
    weakref.finalize(memory, library.munmap, address, length).atexit = False
    view = memoryview(memory)
    return np.frombuffer(view if writable else view.toreadonly(), np.uint8)


SLAB_BYTES = 2**23
MAP_FROM_BYTES = 2**25
SPILL_FROM_BYTES = 2**29
"""Arrays are worked on in slabs of the first size, mapped from the second, and kept on disk from the third."""
CUT_SHORT = "it ends before its data does. Copy or export it again."


def require_size(shape: Sequence[int]) -> None:
    """Refuse a shape that is empty or too large. The last two axes are taken for those of one picture."""
    if min(shape, default=0) < 1:
        raise MorphosortError("it holds no pixels. Export it again.")
    sizes = [int(size) for size in shape]
    try:
        limits.require_within(math.prod(sizes[-2:]), limits.MAX_PIXELS, "pixels in one picture")
        limits.require_within(math.prod(sizes), limits.MAX_VOXELS, "voxels")
    except MorphosortError as error:
        raise MorphosortError(f"{error}. Crop it, or export it on a smaller grid.") from None


def allocate(shape: Sequence[int], dtype: DTypeLike) -> Array:
    """Return an array to fill. A large one lies in a temporary file, which goes when the array does."""
    require_size(shape)
    item_bytes = np.dtype(dtype).itemsize
    needed = math.prod(shape) * item_bytes
    if needed < SPILL_FROM_BYTES:
        if needed >= MAP_FROM_BYTES:
            limits.require_memory(shape, item_bytes)
        return np.empty(shape, dtype)
    limits.require_disk(Path(tempfile.gettempdir()), needed)
    with tempfile.TemporaryFile() as shared:
        shared.truncate(needed)
        return mapped_bytes(shared, needed, writable=True).view(dtype).reshape(shape)


def map_raw(path: Path, offset: int, shape: Sequence[int], dtype: DTypeLike) -> Array:
    """Read or map uncompressed values that start `offset` bytes into the file; -1 means that they end it."""
    require_size(shape)
    count = math.prod(shape)
    needed = count * np.dtype(dtype).itemsize
    spare = path.stat().st_size - needed
    if spare < max(offset, 0):
        raise MorphosortError(CUT_SHORT)
    offset = spare if offset == -1 else offset
    if needed < MAP_FROM_BYTES:
        return np.fromfile(path, dtype, count, offset=offset).reshape(shape)
    with path.open("rb") as file:
        return mapped_bytes(file, offset + needed)[offset:].view(dtype).reshape(shape)


def unpack(stream: io.RawIOBase | io.BufferedIOBase, shape: Sequence[int], dtype: DTypeLike) -> Array:
    """Read the values from a stream that decompresses as it is read."""
    data = allocate(shape, dtype)
    flat = data.reshape(-1).view(np.uint8)
    for start in range(0, flat.size, SLAB_BYTES):
        part = flat[start : start + SLAB_BYTES]
        chunk = stream.read(part.size)
        if len(chunk) < part.size:
            raise MorphosortError(CUT_SHORT)
        part[:] = np.frombuffer(chunk, np.uint8)
    stream.read(1)  # The checksum is tested only on reaching the end.
    return data


def is_gzipped(path: Path) -> bool:
    """Recognise gzip by its first bytes, since browsers unpack such files and leave the name as it was."""
    with path.open("rb") as file:
        return file.read(3) == b"\x1f\x8b\x08"


def raw_or_gzipped(path: Path, offset: int, shape: Sequence[int], dtype: DTypeLike) -> Array:
    if path.suffix.lower() == ".img" or not is_gzipped(path):
        return map_raw(path, offset, shape, dtype)
    with gzip.open(path) as stream:
        stream.seek(offset)
        return unpack(stream, shape, dtype)


def slab_ranges(data: Array) -> list[slice]:
    """Return slices of the first axis, each small enough to work on in memory."""
    return slab_slices(data, SLAB_BYTES // data.itemsize)


def convert(data: Array, change: Callable[[Array], Array]) -> Array:
    """Return `change(data)`, slab by slab. `change` must treat each index of the first axis alone."""
    if data.nbytes <= SLAB_BYTES:
        return change(data)
    sample = change(data[:1])
    result = allocate((len(data), *sample.shape[1:]), sample.dtype)
    for slab in slab_ranges(data):
        result[slab] = change(data[slab])
    return result


def inverted(data: Array, bits: int) -> Array:
    """Swap black and white, within the stored range."""
    if data.dtype.kind == "u":
        return convert(data, lambda slab: (2**bits - 1) - slab)
    return convert(data, np.negative if data.dtype.kind == "f" else np.invert)


def rescaled(data: Array, slope: float, intercept: float) -> Array:
    """Return `slope * data + intercept`."""
    if (slope, intercept) == (1, 0):
        return data
    dtype = np.promote_types(data.dtype, np.float32)
    return convert(data, lambda slab: (slab.astype(np.float64) * slope + intercept).astype(dtype))


def luminance(colour: Array) -> Array:
    """Convert … × 3 (red, green, blue) to grey of the same type, by the weights of ITU-R BT.601."""
    grey: Array = colour @ np.array([0.299, 0.587, 0.114])
    return (grey if colour.dtype.kind == "f" else np.rint(grey)).astype(colour.dtype)


def white_level(colour: Array, bits: int) -> float:
    """Return the value of full brightness in finite colours."""
    if 0 < bits <= 16:
        return float(2**bits - 1)
    highest = float(colour.max())
    return next((top for top in (1, 255, 65535) if highest <= top), highest)


def as_bytes(colour: Array, bits: int) -> Array:
    """Scale colours to uint8. Integers keep their place in the stored range, so that dark pictures stay dark."""
    if colour.dtype == np.uint8 and bits in (0, 8):
        return np.ascontiguousarray(colour)
    colour = colour if is_finite(colour) else replace_non_finite(colour)
    white = white_level(colour, bits)
    return convert(colour, lambda slab: np.rint(slab * (255 / white)).clip(0, 255).astype(np.uint8, order="C"))


def is_grey(colour: Array) -> bool:
    """Return whether red, green and blue, along the last axis, are equal everywhere."""
    parts = (colour[slab] for slab in slab_ranges(colour))
    return all((part[..., 0] == part[..., band]).all() for part in parts for band in (1, 2))


def is_constant(data: Array) -> bool:
    first = data[(0,) * data.ndim]
    return all((data[slab] == first).all() for slab in slab_ranges(data))


def is_finite(data: Array) -> bool:
    return data.dtype.kind != "f" or all(np.isfinite(data[slab]).all() for slab in slab_ranges(data))


def replace_non_finite(data: Array) -> Array:
    """Replace NaN and −∞ with the lowest finite value, and +∞ with the highest."""
    low, high = math.inf, -math.inf
    for slab in slab_ranges(data):
        values = data[slab][np.isfinite(data[slab])]
        low, high = values.min(initial=low), values.max(initial=high)
    if low > high:
        raise MorphosortError("none of its values is a number (all are NaN). Export it again.")
    return convert(data, lambda slab: np.nan_to_num(slab, nan=low, neginf=low, posinf=high))
