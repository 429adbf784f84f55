"""Learning from digitised photos where the landmarks lie, and placing them on others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from morphosort.engine.core.arrays import Array, Arrays
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.kinds.landmarks.geometry.shapes import as_points, from_points
from morphosort.engine.kinds.landmarks.placing import detection, matching
from morphosort.engine.kinds.landmarks.placing.frames import (
    FEATURES,
    FramedView,
    Photo,
    Pose,
    fit_pose,
    fit_pose_or_mirror,
    length_of,
)
from morphosort.engine.kinds.landmarks.placing.matching import discriminant_filters, second_moment
from morphosort.engine.kinds.landmarks.placing.silhouettes import frame_in_silhouette, typical_frame
from morphosort.engine.kinds.landmarks.placing.symmetries import similar_poses

_SETTLED = 0.04
"""A frame that is off by less than this share of the length is not cut again."""
_CONVINCING = 0.85
"""Of the usual score and likeness: no other turn is tried beyond it."""
_CONVINCING_SILHOUETTE = 0.7
"""The share of the usual score from which a fit in a silhouette spares the search of the whole photo."""
_MIN_SCORE_TO_INSPECT = 0.55, 0.8
"""The share of the best score from which a turned pose, and a mirror image, are looked at closely."""
_NO_RIVAL, _CLOSE_RIVAL = 0.65, 0.8
"""The ambiguities at which doubt starts, and at which it reaches 1."""
_ELSEWHERE = 0.1
"""Placings that are this share of the length apart are different answers."""
_NOISE, _MIRROR_MARGIN = 1.03, 1.15
"""By what factor a pose must be better to count as better, and to be taken though it mirrors the examples."""


@dataclass(frozen=True)
class Example:
    """All that is kept of a digitised photo."""

    pose: Pose
    area: int
    points: Array
    """In the frame."""
    coarse: Array
    moment: Array
    surroundings: Array
    details: Array
    in_silhouette: Pose | None


def example_of(photo: Photo, points: Array, shape: Array, grid: tuple[int, int]) -> Example:
    pose = fit_pose_or_mirror(shape, points)
    view, framed = photo.view(pose, grid), pose.in_frame(points)
    return Example(
        pose,
        photo.width * photo.height,
        framed,
        detection.coarse_features(photo, pose, grid),
        second_moment(view.features),
        matching.local_features(view.features, framed),
        matching.detail_patches(view.grey, framed),
        frame_in_silhouette(photo, pose, shape),
    )


class Placement(NamedTuple):
    points: Array
    """On the photo."""
    found: float
    """How like the examples the whole specimen looks: 1 is usual, and 0 is not at all."""
    likeness: Array
    """The same for each landmark."""
    residual: float
    """How far the worst landmark is from where the others would put it, as a share of the length."""
    ambiguity: float
    """See `FramedView`."""
    refining: Array
    """The move of each point on the photo that fine detail suggests."""

    @property
    def quality(self) -> float:
        return max(self.found, 0) * max(float(self.likeness.mean()), 0)


@dataclass(frozen=True, eq=False)
class Placer:
    """Filters that detect the specimen and then each landmark, with their typical scores."""

    shape: Array
    """The examples' mean, in the frame."""
    atlas: Array
    filters: Array
    details: Array
    usual: Pose
    """The examples' commonest quarter turn and handedness, which are tried first."""
    patches: int
    """How many patches a whole photo is searched at."""
    either_hand: bool
    """Whether some of the examples were mirror images of the others."""
    in_silhouette: Pose | None
    """How the frame lies within a specimen's silhouette, if that is much the same for all the examples."""
    usual_score: float = 1.0
    usual_likeness: float = 1.0
    usual_residual: float = 1.0
    """These three are those of the examples, each placed without its own help."""
    refinement: float = 1.0
    """How much of the move that fine detail suggests is made. Faint landmarks have little to go by there."""

    @property
    def arrays(self) -> Arrays:
        quarter = np.angle(self.usual.factor) / (np.pi / 2)
        usual = self.usual_score, self.usual_likeness, self.usual_residual
        frame = self.in_silhouette
        silhouette = {"silhouette": as_points(np.array([frame.factor, frame.shift]))} if frame else {}
        return silhouette | {
            "shape": np.stack([self.shape.real, self.shape.imag]),
            "atlas": self.atlas,
            "filters": self.filters,
            "details": self.details,
            "numbers": np.array([quarter, self.usual.mirrored, self.patches, *usual], float),
            "refinement": np.array([self.refinement]),
            "either_hand": np.array([self.either_hand], float),
        }

    @classmethod
    def of(cls, arrays: Arrays) -> "Placer":
        """Rebuild a placer from a model's arrays. Raise ValueError or LookupError unless they fit together."""
        (x, y), atlas, filters, details = (arrays[name] for name in ("shape", "atlas", "filters", "details"))
        quarter, mirrored, patches, *usual = arrays["numbers"].tolist()
        rows, columns, width = atlas.shape
        if not (
            (filters.shape, details.shape) == ((len(x), 9, FEATURES), (len(x), *matching.DETAIL_SHAPE))
            and width == FEATURES
            and 0 < rows * columns <= detection.MOST_PATCHES >= patches > 0
            and min(*usual, length_of(x + 1j * y)) > 0
        ):
            raise ValueError("the placer's parts differ in size")
        pose = Pose(1j ** round(quarter), 0, bool(mirrored))
        either_hand, frame = bool(np.any(arrays.get("either_hand", 0))), None
        if "silhouette" in arrays:
            factor, shift = from_points(arrays["silhouette"]).tolist()
            if not 1e-4 < abs(factor) < 1:
                raise ValueError("the placer's frame has no size")
            frame = Pose(factor, shift)
        placer = cls(x + 1j * y, atlas, filters, details, pose, int(patches), either_hand, frame, *usual)
        return replace(placer, refinement=float(np.max(arrays.get("refinement", 1))))

    @property
    def grid(self) -> tuple[int, int]:
        return 2 * self.atlas.shape[0], 2 * self.atlas.shape[1]

    def locate(self, photo: Photo, progress: Progress = SILENT) -> tuple[FramedView, float]:
        """Return the specimen in its frame, and the detection's score. This is the slow part."""
        enough = _CONVINCING * self.usual_score
        view, score = self._framed(photo, enough, progress)
        if (
            not self.in_silhouette
            and score >= enough
            and self.place(view, score).likeness.mean() < _CONVINCING * self.usual_likeness
        ):
            view, score = self._framed(photo, np.inf, progress)
        return self._best_of_similar(photo, view, score, progress)

    def _detected(self, photo: Photo, enough: float, progress: Progress) -> detection.Detection:
        """Go by the silhouette if that is convincing. A search of the whole photo has more chances to fit by luck."""
        if self.in_silhouette is None:
            return detection.detect(self.atlas, photo, self.usual, self.patches, enough, progress)
        found = detection.detect_by_silhouette(
            self.atlas, photo, self.in_silhouette, self.usual.mirrored, enough, progress
        )
        if found.score >= _CONVINCING_SILHOUETTE * self.usual_score:
            return found
        searched = detection.detect(self.atlas, photo, self.usual, self.patches, enough, progress)
        return searched if searched.score > _MIRROR_MARGIN * found.score else found

    def _framed(self, photo: Photo, enough: float, progress: Progress) -> tuple[FramedView, float]:
        """Detect the specimen, and cut its frame again if the landmarks show that the first was off."""
        found = self._detected(photo, enough, progress)
        view = photo.view(found.pose, self.grid)
        better = fit_pose(self.shape, matching.match_points(self.filters, view.features, self.shape))
        if np.abs(better.on_photo(self.shape) - self.shape).max() > _SETTLED * length_of(self.shape):
            view = photo.view(found.pose.then(better), self.grid)
        return view, found.score

    def _best_of_similar(
        self, photo: Photo, view: FramedView, score: float, progress: Progress
    ) -> tuple[FramedView, float]:
        """Compare the poses in which a symmetric specimen looks alike, and return the best with its score."""
        if not (poses := similar_poses(photo, view.pose, self.shape)):
            return view, score
        # A second look scores higher than the search did, and the others get nothing but a second look.
        own = max(detection.score_at(self.atlas, photo, view.pose), 0.01)
        seen = [(view, self.place(view, score))]
        for pose in poses:
            progress(0)
            share = detection.score_at(self.atlas, photo, pose) / own
            if share > _MIN_SCORE_TO_INSPECT[self._is_unusual(pose)]:
                other = photo.view(pose, self.grid)
                placing = self.place(other, share * score)
                if np.abs(placing.points - seen[0][1].points).max() > _ELSEWHERE * length_of(placing.points):
                    seen.append((other, placing))
        qualities = [placing.quality / _MIRROR_MARGIN ** self._is_unusual(each.pose) for each, placing in seen]
        view, best = seen.pop(int(np.argmax([_NOISE * qualities[0], *qualities[1:]])))
        # A specimen with two like sides always fits its mirror image too. The examples' hand settles that.
        rivals = (
            placing.likeness.mean() / max(best.likeness.mean(), 0.01)
            for each, placing in seen
            if self._is_unusual(view.pose) or not self._is_unusual(each.pose) or placing.quality > _NOISE * best.quality
        )
        return replace(view, ambiguity=float(max(rivals, default=0))), best.found

    def _is_unusual(self, pose: Pose) -> bool:
        """Whether it is the mirror image of every example."""
        return pose.mirrored != self.usual.mirrored and not self.either_hand

    def place(self, view: FramedView, found: float) -> Placement:
        """Place the landmarks on a specimen that `locate` found with this score."""
        points = matching.match_points(self.filters, view.features, self.shape)
        points = matching.match_points(self.filters, view.features, _affine_fit(self.shape, points))
        move = matching.refine_points(self.details, view.grey, points) - points
        points = points + self.refinement * move
        residual = np.abs(points - _affine_fit(self.shape, points)).max() / length_of(points)
        likeness = matching.point_scores(self.filters, view.features, points)
        return Placement(
            view.pose.on_photo(points),
            found,
            likeness,
            float(residual),
            view.ambiguity,
            view.pose.on_photo(points) - view.pose.on_photo(points - move),
        )

    def doubt(self, placing: Placement) -> float:
        """Return a number from 0, which reaches 1 where any score is too far from what is typical."""
        # Each divisor is the departure from the examples at which that sign alone calls for review.
        signs = (
            (max(1 - placing.found / self.usual_score, 0) / 0.45) ** 2,  # It is noisy, so a little counts for less.
            (1 - placing.likeness.mean() / self.usual_likeness) / 0.22,
            (1 - placing.likeness.min() / self.usual_likeness) / 0.55,
            placing.residual / self.usual_residual / 3.5,
            min((placing.ambiguity - _NO_RIVAL) / (_CLOSE_RIVAL - _NO_RIVAL), 2),
        )
        return float(max(*signs, 0.01))


def _affine_fit(shape: Array, points: Array) -> Array:
    """Return the affine image of `shape` that is nearest to `points`."""
    basis = np.stack([shape.real, shape.imag, np.ones(len(shape))], axis=1)
    nearest: Array = basis @ np.linalg.lstsq(basis, points, rcond=None)[0]
    return nearest


def fit_placer(examples: Sequence[Example]) -> Placer:
    """Learn the mean shape and the filters from the examples."""
    poses = [each.pose for each in examples]
    mirrored = 2 * sum(pose.mirrored for pose in poses) > len(poses)
    turn = sum(pose.factor / abs(pose.factor) for pose in poses if pose.mirrored == mirrored)
    atlas = detection.atlas_of(np.array([each.coarse for each in examples]))
    moment = sum((each.moment for each in examples[1:]), examples[0].moment) / len(examples)
    shape = np.mean([each.points for each in examples], axis=0)
    return Placer(
        shape,
        atlas,
        discriminant_filters(np.array([each.surroundings for each in examples]), moment),
        np.mean([each.details for each in examples], axis=0),
        Pose(1j ** round(np.angle(turn) / (np.pi / 2)), 0, mirrored),
        detection.patches_for(poses, [each.area for each in examples], 2 * atlas.shape[1]),
        len({pose.mirrored for pose in poses}) > 1,
        typical_frame([each.in_silhouette for each in examples], shape),
    )
