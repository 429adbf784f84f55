"""Bringing true colour into sRGB, by the bit depth and the colour profile that its file states."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Problem
from morphosort.engine.io.rasters import voxels

BAD_PROFILE = Problem(
    Code.COLOUR_PROFILE, "The colour profile is damaged or is not for RGB, so the colours were taken as sRGB."
)
SRGB_CHROMATICITIES = (0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
"""x and y of white, red, green and blue."""
_RELATIVE_COLORIMETRIC = 1
_PROBE = np.stack(np.meshgrid(*[np.linspace(0, 255, 6).astype(np.uint8)] * 3), axis=-1).reshape(36, 6, 3)
"""A 6 × 6 × 6 grid of colours, on which a profile is tried."""


def used_bit_depth(colour: Array, bits: int, stated: int) -> tuple[int, Problem | None]:
    """Return how many of their `bits` the colours use, with a notice if that was inferred. `stated` may be 0.

    Many cameras put 10 to 14 bits into 16 without scaling them, and only some say so.
    """
    if bits != 16:
        return bits, None
    highest = int(colour.max())
    if highest >= 2**15 or not (colour % 257).any():  # Bytes that were scaled up to 16 bits may be truly dark.
        return bits, None
    if 8 <= stated < 16 and highest < 2**stated:
        return stated, None
    # A value at the very top of a depth shows that depth. Otherwise take the least common one that holds them.
    saturated = [each for each in (8, 10, 14) if highest == 2**each - 1]
    used = saturated[0] if saturated else 8 if highest < 2**8 else 12 if highest < 2**12 else bits
    message = f"The colours fill only {used} of the file's 16 bits, so they were read as {used}-bit."
    return used, Problem(Code.BIT_DEPTH, message) if used != bits else None


def make_profile(chromaticities: Sequence[float], gamma: float | None) -> bytes:
    """Return an ICC profile with this white, red, green and blue. Without a gamma it has the curve of sRGB."""
    import imagecodecs

    points = np.column_stack([np.reshape(chromaticities, (4, 2)), np.ones(4)])
    level = np.linspace(0, 1, 1024)
    # The second curve is sRGB's (IEC 61966-2-1).
    curve = level**gamma if gamma else np.where(level > 0.04045, ((level + 0.055) / 1.055) ** 2.4, level / 12.92)
    return bytes(
        imagecodecs.cms_profile(
            "rgb",
            whitepoint=points[0].tolist(),
            primaries=points[1:].ravel().tolist(),
            transferfunction=np.rint(curve * 65535).astype(np.uint16),
        )
    )


def to_srgb(colour: Array, bits: int, profile: bytes) -> tuple[Array, Problem | None]:
    """Convert … × 3 colours from their ICC profile, in the same type and range. Returns a notice too, on failure."""
    try:
        if not profile or _is_srgb(profile):
            return colour, None
    except (RuntimeError, ValueError):
        return colour, BAD_PROFILE
    if colour.dtype == np.uint8 and bits == 8:
        return voxels.convert(colour, partial(_transformed, profile=profile)), None
    colour = colour if voxels.is_finite(colour) else voxels.replace_non_finite(colour)
    step = voxels.white_level(colour, bits) / 65535

    def converted(slab: Array) -> Array:
        values = _transformed(np.rint(slab / step).clip(0, 65535).astype(np.uint16), profile) * step
        return (values if slab.dtype.kind == "f" else np.rint(values)).astype(slab.dtype)

    return voxels.convert(colour, converted), None


@lru_cache(maxsize=8)
def _is_srgb(profile: bytes) -> bool:
    """Return whether the profile changes no colour beyond rounding. The many profiles of sRGB differ that little."""
    return bool(np.abs(_transformed(_PROBE, profile).astype(int) - _PROBE).max() <= 2)


def _transformed(colour: Array, profile: bytes) -> Array:
    import imagecodecs

    rows = np.ascontiguousarray(colour).reshape(-1, *colour.shape[-2:])
    converted: Array = imagecodecs.cms_transform(
        rows,
        profile,
        imagecodecs.cms_profile("srgb"),
        colorspace="rgb",
        outcolorspace="rgb",
        planar=False,
        intent=_RELATIVE_COLORIMETRIC,
    )
    return converted.reshape(colour.shape)
