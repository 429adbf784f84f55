"""Turning the array in a file, whatever its axes, into the images or volumes that it holds."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from morphosort.engine.core import limits
from morphosort.engine.core.arrays import Array, KindName
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.core.units import UNKNOWN
from morphosort.engine.io.rasters import geometry, voxels
from morphosort.engine.io.rasters.colour import to_srgb, used_bit_depth
from morphosort.engine.io.raw_specimen import ChannelError, ChannelProblem, RawSpecimen, ReadOptions

CHOOSE_IMAGES = "Images in the import preview, or --kind image"
CHOOSE_VOLUMES = "Volumes in the import preview, or --kind volume"
CHOOSE_CHANNEL = "Channel in the import preview, or --channel N"
RE_ORDER = "If they are slices, re-order them in Fiji (Image ▸ Hyperstacks ▸ Re-order Hyperstack)."
MOST_CHANNELS = 4
AS_SLICES = Problem(Code.CHANNELS_AS_SLICES, "The file marks its planes as channels, and they were read as slices.")
COLOUR = Problem(Code.COLOUR, "Colour was converted to grey (luminance).")
NOT_FINITE = Problem(
    Code.NOT_FINITE, "Missing values (NaN) were set to the lowest value, and infinite ones to the nearest."
)
BLANK = Problem(Code.BLANK, "Every pixel has the same value. The picture was kept; exclude it if it is a fault.")
SKEWED = Problem(Code.SKEWED, "The grid's axes are not at right angles, so the volume is shown sheared.")
NO_DEPTH = Problem(
    Code.NO_SLICE_DISTANCE,
    "The pixel size is stated but the distance between slices is not, so the spacing is unknown.",
)
ASSUMED_TIME = ChannelProblem(
    Code.ASSUMED_TIME,
    "The file does not say what its fourth axis is, so it was read as time. "
    f"If it holds channels, choose one ({CHOOSE_CHANNEL}).",
)


@dataclass(frozen=True)
class FileArray:
    """An array as its format gave it.

    `axes` has a letter for each axis: T time, C channel, Z, Y, X, and S for red, green and blue. Where the
    file leaves it open, Q is time or channel, and P is colour or a few slices.
    """

    data: Array
    axes: str
    spacing: Mapping[str, float] = field(default_factory=dict)
    """Millimetres by axis letter; absent, NaN or 0 where unknown."""
    directions: Array | None = None
    """3 × 3: the way that Z, Y and X run in DICOM's frame, where the file says."""
    bits: int = 0
    """The stored bit range, where it is less than that of the data type."""
    notices: tuple[Problem, ...] = ()
    parts: frozenset[Path] = frozenset()
    """The files that hold its values, where those may be others than the one that was opened."""
    times: tuple[float, ...] = ()
    time_unit: str = ""
    """Of each step along T, where the file states them."""
    colour: Array | None = None
    """Red, green and blue along one more axis, once `data` has become their luminance."""
    dots_per_inch: tuple[float, float] | None = None
    """Down and across, as a scanner may have stated them."""
    unit: str = ""
    """UNKNOWN if `spacing` is in a unit that the file does not name."""
    profile: bytes = b""
    """The ICC profile of its colours."""
    significant_bits: int = 0
    """How many bits its colours use, if the file says so. They may have been scaled to fill the data type."""

    def take(self, axis: str, index: int | slice) -> "FileArray":
        part = (slice(None),) * self.axes.index(axis) + (index,)
        axes = self.axes.replace(axis, "") if isinstance(index, int) else self.axes
        return replace(self, data=self.data[part], axes=axes, colour=None if self.colour is None else self.colour[part])

    def size(self, axis: str) -> int:
        return int(self.data.shape[self.axes.index(axis)]) if axis in self.axes else 1

    def without_unit(self, origin: ArrayLike) -> "FileArray":
        """Mark the spacing as bare numbers. Steps of 1 from an origin of 0 are a default, and no spacing."""
        steps = [size for axis, size in self.spacing.items() if axis in self.axes and size > 0]
        is_default = np.allclose(steps, 1, rtol=1e-6) and not np.nan_to_num(origin).any()
        return replace(self, spacing={}) if is_default else replace(self, unit=UNKNOWN)

    def with_interval(self, interval: object, unit: str) -> "FileArray":
        """Return it with frames this far apart in time, if that is a positive number with a unit."""
        if not (unit and isinstance(interval, int | float) and 0 < interval < math.inf):
            return self
        return replace(self, times=tuple(interval * step for step in range(self.size("T"))), time_unit=unit)

    def with_notice(self, notice: Problem) -> "FileArray":
        return replace(self, notices=(*self.notices, notice))


def unreadable(label: str, cause: object, name: str) -> Problem:
    """Return the problem of a skipped file or specimen. `label` is what the user sees in the file manager."""
    form = ChannelProblem if isinstance(cause, ChannelError) else Problem
    return form(Code.UNREADABLE, f"{label}: {cause}", (name,))


def to_specimens(stack: FileArray, name: str, source: Path, options: ReadOptions) -> list[RawSpecimen | Problem]:
    """Return the array as one specimen, or as one for each frame in time."""
    stack = standardise(stack, options)
    kind: KindName = "volume" if "Z" in stack.axes else "image"
    if options.kind == "image" and kind == "volume":
        raise MorphosortError(f"it is a volume of {stack.size('Z')} slices. Choose {CHOOSE_VOLUMES}.")
    if options.kind == "volume" and kind == "image":
        if "T" in stack.axes:
            raise MorphosortError(f"it holds flat pictures over time, not a volume. Choose {CHOOSE_IMAGES}. {RE_ORDER}")
        raise MorphosortError(f"it holds a single flat picture, not a volume. Choose {CHOOSE_IMAGES}.")
    if "T" not in stack.axes:
        return [_to_specimen(stack, kind, name, source)]
    count = stack.size("T")
    limits.require_within(count, limits.MAX_SPECIMENS, "frames")
    frames: list[RawSpecimen | Problem] = []
    for index in range(count):
        frame = f"{name} frame {index + 1:0{max(2, len(str(count)))}}"
        try:
            raw = replace(_to_specimen(stack.take("T", index), kind, frame, source), sequence=name)
            frames.append(
                replace(raw, time=(stack.times[index], stack.time_unit)) if len(stack.times) == count else raw
            )
        except MorphosortError as error:
            frames.append(unreadable(f"{source.name}, frame {index + 1}", error, frame))
    return frames


def standardise(stack: FileArray, options: ReadOptions) -> FileArray:
    """Convert to grey values in native byte order, with the axes [T][Z]YX."""
    if stack.data.dtype.kind not in "buif":
        raise MorphosortError("its values are not plain numbers. Export it as grey values.")
    if stack.data.size == 1:
        raise MorphosortError("it holds a single voxel, so it was set aside. Check the export.")
    stack = _resolve_axes(stack, options)
    order = sorted(range(len(stack.axes)), key=lambda axis: "TZYXS".index(stack.axes[axis]))
    data = stack.data.transpose(order)
    axes = "".join(stack.axes[axis] for axis in order).removesuffix("S")
    if "S" in stack.axes:
        if voxels.is_grey(data):
            data = voxels.convert(data, lambda slab: slab[..., 0].copy())
        else:
            data, stack = _with_colour(data, stack)
    bits = stack.bits or 8 * data.itemsize
    if data.dtype == bool:
        data, bits = data.view(np.uint8), 1
    native = np.dtype(np.float32) if data.dtype.char == "e" else data.dtype.newbyteorder("=")
    if data.dtype != native:
        data = voxels.convert(data, lambda slab: slab.astype(native))
    return replace(stack, data=data, axes=axes, bits=bits if data.dtype.kind == "u" else 0)


def _with_colour(colour: Array, stack: FileArray) -> tuple[Array, FileArray]:
    """Return the luminance, and the stack with its colours in sRGB. Grey values are never converted."""
    bits, depth_notice = 0, None
    if colour.dtype.kind == "u":
        bits, depth_notice = used_bit_depth(colour, stack.bits or 8 * colour.itemsize, stack.significant_bits)
    colour, profile_notice = to_srgb(colour, bits, stack.profile)
    notices = (*stack.notices, *filter(None, (depth_notice, profile_notice)))
    return voxels.convert(colour, voxels.luminance), replace(stack, colour=colour, bits=bits, notices=notices)


def _resolve_axes(stack: FileArray, options: ReadOptions) -> FileArray:
    """Drop axes of one step, name those that the file left open, and take the chosen channel."""
    for axis in "TCQZ":
        if axis in stack.axes and stack.size(axis) == 1:
            stack = stack.take(axis, 0)
    as_slices = options.kind == "volume" and "Z" not in stack.axes
    is_only_channels = not {*"ZT"} & {*stack.axes} and stack.size("C") > MOST_CHANNELS
    if as_slices and is_only_channels:  # tifffile marks depth so, unless told otherwise.
        stack, as_slices = replace(stack, axes=stack.axes.replace("C", "Z")).with_notice(AS_SLICES), False
    if "Q" in stack.axes and options.channel is None:
        stack = stack.with_notice(ASSUMED_TIME)
    axes = stack.axes.replace("P", "Z" if as_slices else "S")
    stack = replace(stack, axes=axes.replace("Q", "T" if options.channel is None else "C"))
    if len(set(stack.axes)) != stack.data.ndim or not set("YX") <= set(stack.axes) <= set("TCZYXS"):
        sizes = " × ".join(map(str, stack.data.shape))
        raise MorphosortError(f"its axes ({sizes}) are not those of an image or a volume. Export one of those.")
    if "S" in stack.axes:
        stack = stack.take("S", slice(3))
    if "C" not in stack.axes:
        return stack
    count = stack.size("C")
    if options.channel is None or not 1 <= options.channel <= count:
        advice = f"Choose one from 1 to {count} ({CHOOSE_CHANNEL})."
        if is_only_channels:
            advice += f" If they are slices, choose {CHOOSE_VOLUMES}."
        elif as_slices:
            advice = f"It has no depth, so choose {CHOOSE_IMAGES}, and a channel. {RE_ORDER}"
        raise ChannelError(f"it has {count} channels. {advice}")
    return stack.take("C", options.channel - 1)


def _to_specimen(stack: FileArray, kind: KindName, name: str, source: Path) -> RawSpecimen:
    """Make one picture or volume a specimen: finite, in the standard orientation, and with its spacing if known."""
    data = stack.data
    if not voxels.is_finite(data):
        data, stack = voxels.replace_non_finite(data), stack.with_notice(NOT_FINITE)
    if voxels.is_constant(data):
        if kind == "volume":
            raise MorphosortError(
                f"it is empty (every voxel is {data.flat[0]:g}), so it was set aside. Check the export."
            )
        stack = stack.with_notice(BLANK)
    stated = [float(stack.spacing.get(axis, 0)) for axis in stack.axes]
    known = [0 < size < math.inf for size in stated]
    spacing = tuple(stated) if all(known) else None
    if known == [False, True, True]:
        stack = stack.with_notice(NO_DEPTH)
    if kind == "volume" and stack.directions is not None:
        if not abs(np.linalg.det(geometry.unit_vectors(stack.directions))) > 0.01:
            raise MorphosortError("the orientation in its header is impossible. Export it again.")
        order, flips = geometry.standard_axes(stack.directions, spacing)
        data = np.flip(data.transpose(order), tuple(flips))
        spacing = spacing and tuple(spacing[axis] for axis in order)
        if geometry.is_skewed(stack.directions):
            stack = stack.with_notice(SKEWED)
    if data.nbytes < voxels.MAP_FROM_BYTES:
        data = np.ascontiguousarray(data)
    if kind == "volume" and stack.colour is not None:
        stack = replace(stack, colour=None).with_notice(COLOUR)
    return RawSpecimen(
        kind,
        name,
        source,
        data,
        spacing,
        stack.bits,
        notices=tuple(replace(notice, specimens=(name,)) for notice in stack.notices),
        colour=None if stack.colour is None else voxels.as_bytes(stack.colour, stack.bits),
        stated_spacing=geometry.scanned_spacing(stack.dots_per_inch) if kind == "image" and not spacing else None,
        unit=stack.unit if spacing else "",
    )
