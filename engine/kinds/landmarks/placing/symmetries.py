"""The other poses in which a specimen looks much the same, such as half-turned or mirrored."""

import numpy as np
from scipy import fft, ndimage

from morphosort.engine.core.arrays import Array
from morphosort.engine.kinds.landmarks.placing.frames import FINER, Photo, Pose, centres_of, fit_pose, length_of
from morphosort.engine.networks.dinov2.tokens import PATCH

_CELLS, _LENGTHS = 5, 2.2
"""The side of the square that is searched: in patches, and in lengths of the specimen."""
_TURNS = np.exp(2j * np.pi * np.arange(48) / 48)
_SAME_TURN = np.radians(25)
_AROUND = 0.2
"""How far from the landmarks the picture is compared, as a share of the length."""
_ALIKE, _MOST = 0.45, 5
"""The least correlation of a similar pose, and the most poses that are kept of each handedness."""


def similar_poses(photo: Photo, pose: Pose, shape: Array) -> list[Pose]:
    """Return the poses in which the picture around `shape` correlates well with that in `pose`."""
    side = _CELLS * PATCH
    middle, step = side * (1 + 1j) / 2, _LENGTHS * length_of(shape) / side
    square = Pose(step, shape.mean() - step * middle)
    grey = np.asarray(photo.cut(pose.then(square), (_CELLS, _CELLS)).reduce(FINER).convert("L"), np.float32)
    # A difference of Gaussians keeps the edges. `near` is a window around the landmarks, with a flat top.
    band = ndimage.gaussian_filter(grey, 0.8) - ndimage.gaussian_filter(grey, 2.5)
    places: Array = centres_of(band.shape) / PATCH - middle
    distances = np.abs(places[..., None] - np.append(square.in_frame(shape) - middle, 0)).min(axis=-1)
    near = np.exp(-((distances * _LENGTHS / side / _AROUND) ** 4))
    # A hard edge nearby, such as the photo's own, must not outweigh the specimen.
    band = np.tanh(band / (np.quantile(np.abs(band[near > 0.5]), 0.75) + 1e-6))
    template = band * near
    spectrum, own = fft.rfft2(band), float((template * band).sum()) + 1e-9

    def best_match(turn: complex, mirrored: bool) -> tuple[float, Pose]:
        """Return the peak of the cross-correlation with the turned template, and the pose that it stands for."""
        source = (places.conj() if mirrored else places) / turn + middle - (0.5 + 0.5j)
        turned = ndimage.map_coordinates(template, [source.imag, source.real], order=1)
        correlation = fft.fftshift(fft.irfft2(spectrum * fft.rfft2(turned).conj(), band.shape))
        row, column = np.unravel_index(correlation.argmax(), band.shape)
        centre = square.on_photo(np.array(complex(column, row)))
        moved = turn * (shape - shape.mean())
        points = pose.on_photo(centre + (moved.conj() if mirrored else moved))
        return correlation.max() / own, fit_pose(shape, points, mirrored=mirrored != pose.mirrored)

    poses = []
    for mirrored in (False, True):
        matches = [best_match(turn, mirrored) for turn in _TURNS]
        scores = np.array([score for score, _ in matches])
        # Keep the local maxima over the turns, apart from the pose that was given.
        peaks = (scores > _ALIKE) & (scores == ndimage.maximum_filter1d(scores, 5, mode="wrap"))
        peaks &= mirrored | (np.abs(np.angle(_TURNS)) > _SAME_TURN)
        poses += [matches[each][1] for each in np.argsort(-scores) if peaks[each]][:_MOST]
    return poses
