"""Names for the array types that the engine passes around, and walking through large arrays."""

from collections.abc import Iterator
from typing import Any, Literal, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Arrays: TypeAlias = dict[str, Array]
Kind: TypeAlias = Literal["image", "landmarks", "volume"]

SLAB_ITEMS = 2**22


def slab_slices(array: Array, items: int = SLAB_ITEMS) -> list[slice]:
    """Runs along the first axis that hold about `items` values each."""
    step = max(1, items * len(array) // max(array.size, 1))
    return [slice(start, start + step) for start in range(0, len(array), step)]


def slabs(array: Array) -> Iterator[Array]:
    """Consecutive views, so that a memory-mapped scan is never in memory at once."""
    return (array[rows] for rows in slab_slices(array))
