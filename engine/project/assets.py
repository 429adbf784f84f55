"""What a specimen is made of. An asset describes one array in the project's store."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
from pydantic import Discriminator

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.core.units import UNKNOWN

PIXELS = "pixels"
"""Grey values: the luminance of a colour picture."""
COLOUR = "colour"
"""Rows × columns × 3 bytes, beside the pixels of a picture that is not grey."""
MASK = "mask"
"""True where the specimen itself is: beside pixels that were cut from a tray, or if a person gave the outline."""
POINTS, PHOTO, CURVES = "points", "photo", "curves"


def _rounded_product(size: float, factor: float) -> float:
    """Multiply, and round so that converting a scale and back gives the number that its file has."""
    return size if factor == 1 else float(f"{size * factor:.15g}")


@dataclass(frozen=True, slots=True)
class Asset:
    key: str
    shape: tuple[int, ...] = ()
    spacing: tuple[float, ...] | None = None
    """Millimetres along each axis, unless `unit` is UNKNOWN."""
    flat: bool = False
    """All its values are equal, or all its points coincide."""
    centre: tuple[int, int] | None = None
    """(row, column) of a crop that was dragged by hand."""
    unit: str = ""
    """For a scale that its file gives as a bare number: UNKNOWN, or the unit from which it has been converted."""

    @property
    def step(self) -> float | None:
        """The length of one step along x, also if its unit is unknown; None without a scale."""
        return self.spacing[-1] if self.spacing else None

    @property
    def millimetres(self) -> float | None:
        """The length of one step along x; None if the scale or its unit is not known."""
        return None if self.unit == UNKNOWN else self.step

    def scale_times(self, factor: float) -> dict[str, Any]:
        """Return the values of the fields that hold its scale, multiplied by `factor`."""
        return {"spacing": self.spacing and tuple(_rounded_product(size, factor) for size in self.spacing)}

    def extent(self, values: Callable[[], Array]) -> float:
        """Return the diagonal of its bounding box, in the unit of its scale."""
        return float(np.linalg.norm(np.multiply(self.shape, self.spacing or 1)))

    def spaced(self, sizes: tuple[float, ...]) -> tuple[float, ...]:
        """Return a spacing for it, from one stated size for all axes or one for each."""
        axes = len(self.shape)
        if len(sizes) not in (1, axes):
            raise MorphosortError(f"The spacing needs {axes} numbers, one for each axis, or one for all.")
        return sizes * (axes // len(sizes))

    @property
    def facts(self) -> dict[str, int | None]:
        """What `inspect` lists beyond shape and spacing."""
        return {}

    @property
    def gap(self) -> str:
        """What it lacks, in a word or two; '' if it is whole."""
        return ""

    @property
    def provisional(self) -> bool:
        """Whether it was made automatically, and no person has confirmed it."""
        return False

    @property
    def doubtful(self) -> bool:
        """Whether it is provisional, and may well be wrong."""
        return False

    @property
    def mark(self) -> str:
        """What an exported row says about it."""
        return "placed automatically, unconfirmed" if self.provisional else ""

    @property
    def note(self) -> str:
        """What a list says about it."""
        return self.gap


@dataclass(frozen=True, slots=True)
class Raster(Asset):
    """An image or a volume."""

    form: Literal["raster"] = "raster"
    bits: int = 0
    """The stored bit range of unsigned integers; 0 for any other values."""
    levels: tuple[float, float, float] = (0, 0, 0)
    """Lowest, middle and highest value."""
    stated_spacing: tuple[float, ...] | None = None
    """The millimetres of a scanner's dots per inch. Often a mere print size, so it is only offered as `spacing`."""

    @property
    def facts(self) -> dict[str, int | None]:
        return {"bits": self.bits or None}


@dataclass(frozen=True, slots=True)
class Mask(Asset):
    form: Literal["mask"] = "mask"
    solid: float | None = None
    """How far the well filled specimens of its tray stand out from the background."""
    given: bool = False
    """A person mended or imported it."""


@dataclass(frozen=True, slots=True)
class Points(Asset):
    form: Literal["points"] = "points"
    missing: int = 0
    scale: float | None = None
    """The length of one unit of its coordinates, such as a TPS file's SCALE."""
    unconfirmed: tuple[int, ...] = ()
    """The points that were placed automatically, until a person confirms or moves them."""
    doubt: float = 0.0
    """How unsure the placer was: 1 or more is doubtful. It is 0 where a person placed every point."""
    error: float | None = None
    """The error that the placer expected, as a share of the specimen's length."""
    corrections: int = 0
    """How many automatically placed points a person moved."""
    weakest: tuple[int, ...] = ()
    """Those of the automatically placed points that are least to be trusted, the worst first."""
    curves_by: Literal["", "person", "placer"] = ""
    """Who last changed the specimen's curves, if they are not those of its file."""
    closed: bool = False
    """The points are no landmarks but trace a closed outline, in any number, from any start, in either direction."""
    harmonics: int = 0
    """How many harmonics that outline was rebuilt from, for an analysis; 0 while it is as traced."""

    @property
    def provisional(self) -> bool:
        return bool(self.unconfirmed)

    @property
    def doubtful(self) -> bool:
        return self.provisional and self.doubt >= 1

    @property
    def step(self) -> float | None:
        return self.scale or (self.spacing[-1] if self.spacing else None)

    def scale_times(self, factor: float) -> dict[str, Any]:
        if not self.step:
            return {}
        # Results know that they are out of date by the spacing, which a TPS file's own SCALE leaves at None.
        return {"scale": (size := _rounded_product(self.step, factor)), "spacing": (size, size)}

    def extent(self, values: Callable[[], Array]) -> float:
        points = values()
        present = points[~np.isnan(points).any(axis=1)]
        return float(np.linalg.norm(np.ptp(present, axis=0))) * (self.step or 1) if len(present) else 0

    def spaced(self, sizes: tuple[float, ...]) -> tuple[float, ...]:
        if len(set(sizes)) > 1:
            raise MorphosortError("Landmarks have one scale for all their axes, so give one number as their spacing.")
        return sizes[:1] * len(self.shape)

    @property
    def facts(self) -> dict[str, int | None]:
        return {"missing": self.missing}

    @property
    def gap(self) -> str:
        return "" if not self.missing else "no outline" if self.closed else f"{self.missing} missing"

    @property
    def note(self) -> str:
        if self.missing or not self.unconfirmed:
            return self.gap
        return "doubtful" if self.doubtful else "to confirm"


@dataclass(frozen=True, slots=True)
class Attachment(Asset):
    """Bytes that no method sorts by, such as the photo behind landmarks. Its key is '' if only its name is known."""

    form: Literal["attachment"] = "attachment"
    file_name: str = ""
    source: str = ""
    """Where the file lies, if it was found but not copied."""


AnyAsset: TypeAlias = Annotated[Raster | Mask | Points | Attachment, Discriminator("form")]
