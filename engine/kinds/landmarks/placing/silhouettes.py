"""The silhouettes on a photo, which give a specimen's position, size and long axis without the network.

Points are complex numbers, x + iy.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu
from skimage.measure import regionprops

from morphosort.engine.core.arrays import Array
from morphosort.engine.kinds.landmarks.placing.frames import Photo, Pose, fit_pose, length_of

_SIDE = 160
"""The photo is shrunk to this many pixels."""
_THINNEST = 5
"""Thinner parts are cut off, so that objects which barely touch come apart."""
_LEVELS = 0.35, 0.6, 1.0
"""The thresholds that are tried, as shares of Otsu's. The lower ones find faint specimens."""
_AREAS = 0.004, 0.9
"""The least and the greatest share of the photo that an object covers."""
_SAME = 0.05
"""Silhouettes whose centres and radii differ by less than this share of the radius are one object."""
_MOST = 6
_CONSISTENT = 0.12
"""How far a silhouette may put the landmarks from where they are, as a share of the length."""


def silhouettes(photo: Photo) -> list[Pose]:
    """Return a pose for each object that stands out from the backdrop, the most sharply bounded first."""
    small, step = photo.small(_SIDE)
    contrast = ndimage.gaussian_filter(np.linalg.norm(np.atleast_3d(small) - np.array(photo.backdrop), axis=2), 0.7)
    if not np.ptp(contrast):
        return []
    slopes = ndimage.morphological_gradient(np.sqrt(contrast), (3, 3))
    poses: list[Pose] = []
    for mask in sorted(_objects(contrast), key=lambda mask: -_sharpness(mask, slopes)):
        pose = _pose_of(mask, step)
        if all(_apart(pose, other) > _SAME for other in poses):
            poses.append(pose)
    return poses[:_MOST]


def _objects(contrast: Array) -> Iterator[Array]:
    """Yield the mask of each object at each threshold."""
    for level in threshold_otsu(contrast.ravel()) * np.array(_LEVELS):
        filled = ndimage.binary_fill_holes(contrast > level).astype(np.uint8)
        labels = ndimage.label(ndimage.grey_opening(filled, (_THINNEST, _THINNEST)))[0]
        for region in regionprops(labels):
            if _AREAS[0] < region.area / labels.size < _AREAS[1]:
                yield labels == region.label


def _sharpness(mask: Array, slopes: Array) -> float:
    """Return how steep the fainter part of an object's rim is. It is much less if the photo's edge cuts the object."""
    rim = mask & ~ndimage.binary_erosion(mask)
    uncut = rim[1:-1, 1:-1].sum() / rim.sum()  # A scale card is often cut.
    return float(np.quantile(slopes[rim], 0.25) * uncut**4)


def _pose_of(mask: Array, step: float) -> Pose:
    """Return the pose that takes 0 to the centroid, and 1 along the long axis to the radius of a disc as large."""
    points = step * (np.argwhere(mask) @ [1j, 1] + 0.5 + 0.5j)
    # Squaring doubles each angle, so that the two ends of the axis add up and do not cancel.
    axis = np.exp(0.5j * np.angle(((points - points.mean()) ** 2).sum()))
    return Pose(complex(axis * step * np.sqrt(len(points) / np.pi)), complex(points.mean()))


def _apart(first: Pose, second: Pose) -> float:
    return (abs(first.shift - second.shift) + abs(abs(first.factor) - abs(second.factor))) / abs(first.factor)


def orientations(silhouette: Pose, *, mirrored: bool) -> list[Pose]:
    """Return the two ways of lying along a silhouette's axis with this handedness."""
    factor, shift = (each.conjugate() if mirrored else each for each in (silhouette.factor, silhouette.shift))
    return [Pose(sign * factor, shift, mirrored) for sign in (1, -1)]


def frame_in_silhouette(photo: Photo, pose: Pose, shape: Array) -> Pose | None:
    """Return how a frame of known `pose` lies within the silhouette under its `shape`; None if there is none."""
    points = pose.on_photo(shape)
    length = length_of(points)
    for each in silhouettes(photo):
        is_near, radius = abs(each.shift - points.mean()) < 0.4 * length, abs(each.factor)
        if is_near and radius / 2 < length < 8 * radius:
            return fit_pose(shape, orientations(each, mirrored=pose.mirrored)[0].in_frame(points))
    return None


def typical_frame(frames: Sequence[Pose | None], shape: Array) -> Pose | None:
    """Return the median `frame_in_silhouette`; None unless two examples in three agree with it.

    They do not if the specimen is round, or if the backdrop is not plain.
    """
    found = [each for each in frames if each]
    if not found:
        return None
    # The axis has no direction, so each is turned to agree with the first.
    points = np.array([each.on_photo(shape) * np.sign((each.factor / found[0].factor).real) for each in found])
    median = np.median(points.real, axis=0) + 1j * np.median(points.imag, axis=0)
    agreeing = np.abs(points - median).mean(axis=1) < _CONSISTENT * length_of(median)
    return fit_pose(shape, median) if agreeing.sum() >= max(2, 2 * len(frames) / 3) else None
