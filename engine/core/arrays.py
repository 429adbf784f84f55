"""The array types that the engine passes around, and iterating over large arrays."""

import math
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np


class _SavedByIndex:
    """Makes pydantic save an array as its index in a list of arrays that is kept beside the JSON."""

    def __get_pydantic_core_schema__(self, *_: object) -> Any:
        from pydantic_core import core_schema as schema

        def set_apart(array: Any, info: Any) -> int:
            info.context.append(array)
            return len(info.context) - 1

        return schema.with_info_after_validator_function(
            lambda position, info: info.context(position),
            schema.int_schema(strict=True),
            serialization=schema.plain_serializer_function_ser_schema(set_apart, info_arg=True),
        )


Array: TypeAlias = Annotated[np.ndarray[Any, np.dtype[Any]], _SavedByIndex()]
Arrays: TypeAlias = dict[str, Array]
KindName: TypeAlias = str

SLAB_ITEMS = 2**22


def slab_slices(array: Array, items: int = SLAB_ITEMS) -> list[slice]:
    """Return slices of the first axis that hold about `items` values each."""
    step = max(1, items * len(array) // max(array.size, 1))
    return [slice(start, start + step) for start in range(0, len(array), step)]


def slabs(array: Array) -> Iterator[Array]:
    """Yield consecutive views along the first axis, so that a memory-mapped scan is never in memory at once."""
    return (array[rows] for rows in slab_slices(array))


def quantiles(values: Array, shares: tuple[float, ...]) -> Array:
    """Return what `np.quantile` does for a 1D array, several times as fast where that is short."""
    ordered, found = np.sort(values), []
    for share in shares:
        place = share * (len(values) - 1)
        below, above = ordered[math.floor(place)], ordered[math.ceil(place)]
        found.append(float(below) + float(above - below) * (place % 1))
    return np.array(found)


class Box(NamedTuple):
    top: int
    left: int
    height: int
    width: int

    @property
    def bottom(self) -> int:
        return self.top + self.height

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def centre(self) -> tuple[int, int]:
        return self.top + self.height // 2, self.left + self.width // 2

    def fits(self, shape: tuple[int, ...]) -> bool:
        return self.top >= 0 and self.left >= 0 and self.bottom <= shape[0] and self.right <= shape[1]

    def cut(self, image: Array) -> Array:
        return image[self.top : self.bottom, self.left : self.right]
