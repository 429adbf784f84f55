"""Resampling a photo to a standard frame. A point is x + iy in pixels, with y down."""

from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from morphosort.engine.core.arrays import Array
from morphosort.engine.networks.dinov2.tokens import PATCH, tokens_of

FINER = 2
"""The pixels of a frame's sharp picture, to each of the frame's own."""

_PATCHES = 768
"""About how many of the network's patches a frame has."""
_MARGINS = 0.2, 0.25
"""Around the landmarks, along and across the specimen, as shares of its length."""
_LAYERS = (6, 9)
"""The layers of DINOv2-small whose tokens, of 384 numbers each, are the features."""
FEATURES = 384 * len(_LAYERS)


def length_of(points: Array) -> float:
    """Return the longest distance between two of the points."""
    return float(np.abs(points[:, None] - points).max())


@dataclass(frozen=True)
class Pose:
    """The similarity transform from a frame to a photo."""

    factor: complex
    shift: complex
    mirrored: bool = False

    def on_photo(self, points: Array) -> Array:
        placed: Array = self.factor * points + self.shift
        return placed.conj() if self.mirrored else placed

    def in_frame(self, points: Array) -> Array:
        framed: Array = ((points.conj() if self.mirrored else points) - self.shift) / self.factor
        return framed

    def then(self, inner: "Pose") -> "Pose":
        """Compose the transforms: return the pose of a frame that lies as `inner` in this one."""
        return replace(self, factor=self.factor * inner.factor, shift=self.factor * inner.shift + self.shift)


def fit_pose(shape: Array, points: Array, *, mirrored: bool = False) -> Pose:
    """Return the pose that lays `shape` on `points`, by least squares."""
    centred, target = shape - shape.mean(), points.conj() if mirrored else points
    factor = np.vdot(centred, target) / np.vdot(centred, centred)
    return Pose(complex(factor), complex(target.mean() - factor * shape.mean()), mirrored)


def fit_pose_or_mirror(shape: Array, points: Array) -> Pose:
    """Return the mirrored pose only if it fits far better, since a flat or symmetric shape fits both ways."""
    poses = fit_pose(shape, points), fit_pose(shape, points, mirrored=True)
    plain, mirrored = (np.linalg.norm(pose.on_photo(shape) - points) for pose in poses)
    return poses[bool(mirrored < plain / 2)]


def frame_for(points: Array) -> tuple[Array, tuple[int, int]]:
    """Return the shape lying lengthwise in the middle of its frame, and the frame's rows and columns of patches."""
    shape = points - points.mean()
    shape = shape * np.exp(-0.5j * np.angle((shape**2).sum())) / length_of(shape)
    low, high = complex(shape.real.min(), shape.imag.min()), complex(shape.real.max(), shape.imag.max())
    width, height = (high - low).real + 2 * _MARGINS[0], (high - low).imag + 2 * _MARGINS[1]
    patches = (_PATCHES / (width * height)) ** 0.5
    rows, columns = (2 * round(side * patches / 2) for side in (height, width))
    return PATCH * ((shape - (low + high) / 2) * patches + complex(columns, rows) / 2), (rows, columns)


def centres_of(grid: tuple[int, ...]) -> Array:
    """Return the (rows, columns) centres of the patches."""
    rows, columns = np.indices(grid[:2]) + 0.5
    centres: Array = PATCH * (columns + 1j * rows)
    return centres


def features_of(picture: Image.Image) -> Array:
    """Return (rows, columns, features) unit patch features, less their mean, which holds the lighting."""
    patches = tokens_of(np.asarray(picture) / np.float32(255), _LAYERS).patches
    patches = patches - patches.mean(axis=(1, 2), keepdims=True)
    patches /= np.linalg.norm(patches, axis=-1, keepdims=True) * len(_LAYERS) ** 0.5 + 1e-6
    features: Array = np.concatenate(patches, axis=-1)
    return features


class Photo:
    """A photo from which frames are cut. It keeps the reduced copies that this needs."""

    def __init__(self, pixels: Array) -> None:
        self.height, self.width = pixels.shape[:2]
        self._reduced = {1: Image.fromarray(pixels)}
        rim = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
        self.backdrop = tuple(np.atleast_1d(np.median(rim, axis=0)).astype(int).tolist())

    def small(self, side: int) -> tuple[Array, int]:
        """Return the pixels reduced to about this longer side, and by what factor."""
        step = max(round(max(self.width, self.height) / side), 1)
        return np.asarray(self._reduced[1].reduce(step), np.float32), step

    def cut(self, pose: Pose, grid: tuple[int, ...]) -> Image.Image:
        """Resample a frame with these rows and columns of patches, at `FINER` times its resolution."""
        step = 2 ** int(np.log2(max(abs(pose.factor) / FINER, 1)))  # Resampling alone would alias.
        if step not in self._reduced:
            self._reduced[step] = self._reduced[1].reduce(step)
        origin, right, down = pose.on_photo(np.array([0, 1, 1j]) / FINER) / step
        across = np.array([right - origin, down - origin, origin])
        return self._reduced[step].transform(
            (grid[1] * PATCH * FINER, grid[0] * PATCH * FINER),
            Image.Transform.AFFINE,
            (*across.real, *across.imag),
            Image.Resampling.BILINEAR,
            fillcolor=self.backdrop,
        )

    def features(self, pose: Pose, grid: tuple[int, ...]) -> Array:
        return features_of(self.cut(pose, grid).reduce(FINER))

    def view(self, pose: Pose, grid: tuple[int, ...]) -> "FramedView":
        sharp = self.cut(pose, grid)
        return FramedView(pose, features_of(sharp.reduce(FINER)).astype(np.float16), np.asarray(sharp.convert("L")))


@dataclass(frozen=True)
class FramedView:
    """A specimen in its frame."""

    pose: Pose
    features: Array
    grey: Array
    ambiguity: float = 0
    """How like the examples it looks in the next best pose, as a share of how it does in this one."""

    @property
    def nbytes(self) -> int:
        return self.features.nbytes + self.grey.nbytes
