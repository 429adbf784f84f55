"""Finding the specimens in one picture, and answering clicks on it."""

import threading
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.networks.weights import SAM2
from morphosort.engine.project.examples import NO_EXAMPLES, Disc, Doubt, Examples, Look
from morphosort.engine.segment.blobs import Blob
from morphosort.engine.segment.finding.discs import diameter_of, find_disc, is_disc
from morphosort.engine.segment.finding.tidy import TidyTray, tidy_tray
from morphosort.engine.segment.found import Found
from morphosort.engine.segment.layout import Layout, map_shape, numbered, places
from morphosort.engine.segment.prompting.candidates import Candidate, candidates_at
from morphosort.engine.segment.prompting.likeness import AKIN, looks_of, nearest
from morphosort.engine.segment.prompting.objects import merits
from morphosort.engine.segment.prompting.pyramid import as_image, levels_of
from morphosort.engine.segment.prompting.selection import selected
from morphosort.engine.segment.prompting.survey import Sort, Survey
from morphosort.engine.segment.prompting.sweep import Sweep
from morphosort.engine.segment.trays.leftovers import with_leftovers
from morphosort.engine.segment.trays.thresholding import find_by_threshold

MOST_UNSURE = 0.2
"""A tray is in doubt if more than this share of its count may be wrong."""
MOST_EXAMPLES = 40
_SHORTEST_SIDE = 16
_CLICK_WINDOW = 24


class Search:
    """Keeps what the network has seen of a picture, so that a second search or a click is quick.

    `values` are grey of any numeric type, or bytes of red, green and blue. Points are x, y in pixels.
    """

    def __init__(self, values: Array) -> None:
        self._values, self._shape = values, values.shape[:2]
        self._image = as_image(values)
        self._levels = levels_of(self._image)
        self._survey = Survey(self._levels)
        self._sweeps: deque[tuple[Sort, Sweep]] = deque(maxlen=3)
        self._sweep: Sweep | None = None
        """That of the last search."""
        self._lock = threading.RLock()

    def find(self, examples: Examples = NO_EXAMPLES, progress: Progress = SILENT) -> Found:
        nothing = Found(Layout(np.zeros(map_shape(self._shape), np.uint16), self._shape))
        if min(self._shape) < _SHORTEST_SIDE or not np.ptp(self._image.getextrema(), axis=-1).any():
            return nothing
        if not examples.disc and self._tidy and self._tidy.agrees_with(examples):
            return self._tidy.found
        if not SAM2.installed():
            return replace(
                with_leftovers(self._values, find_by_threshold(self._values, progress)), doubt=Code.NO_OUTLINING_NETWORK
            )
        with self._lock:
            sweep = self._swept(examples, progress)
            return self._found(sweep, examples) if sweep else nothing

    def pixel_size(self, disc: Disc) -> float | None:
        """Return the millimetres of a pixel, by the disc in the picture; None if it is not there."""
        found = find_disc(self._levels, disc.look, []) if min(self._shape) >= _SHORTEST_SIDE else None
        return disc.diameter / diameter_of(self._image, found) if found else None

    def prepare(self, examples: Examples = NO_EXAMPLES, progress: Progress = SILENT) -> None:
        """Do all the slow work that a click could need. Raises if the network is not installed."""
        with self._lock:
            sweep = self._swept(examples, progress.part(0, 0.6))
            for level in progress.part(0.6, 1).over(self._levels[: sweep.index + 1 if sweep else 2]):
                level.prepare(level.all_tiles())

    def outline_at(self, point: Sequence[float], layout: Layout) -> Blob | None:
        """Return the object at a point, on the cells of a layout's map; None if there is only backdrop."""
        found = self._object_at(point)
        return found.on(layout.labels.shape, layout.cell[::-1]) if found else None

    def taught(self, examples: Examples, point: Sequence[float], wanted: bool) -> Examples:
        """Return the examples with the object at a point as one more. Those that it contradicts are forgotten."""
        look = self._required(point, examples).look
        same, others = (examples.wanted, examples.unwanted) if wanted else (examples.unwanted, examples.wanted)
        same, others = (*_unlike(same, look, 0.02), look)[-MOST_EXAMPLES:], _unlike(others, look, 0.3)
        return replace(examples, wanted=same if wanted else others, unwanted=others if wanted else same)

    def taught_disc(self, examples: Examples, point: Sequence[float], diameter: float) -> Examples:
        """Return the examples with the disc at a point, of a `diameter` in millimetres, as the scale."""
        if not 0 < diameter < np.inf:
            raise MorphosortError(f"The disc's diameter must be above 0, not {diameter:g}.")
        self._require_inside(point)
        discs = [each for each in self._candidates_at(point) if is_disc(each) and each.size < min(self._shape) / 2]
        if not discs:
            raise MorphosortError(
                f"What is at {_shown(point)} is not a whole, round disc. Click a coin that is seen from straight above."
            )
        return replace(examples, disc=Disc(max(discs, key=lambda each: each.size).look, diameter))

    @cached_property
    def _tidy(self) -> TidyTray | None:
        return tidy_tray(self._image)

    def _swept(self, examples: Examples, progress: Progress) -> Sweep | None:
        """Return the sweep of the whole picture for objects like the usual one.

        Every limit is set by that sort, so wanted examples choose it only where the picture's own choice is wrong.
        """
        usual = self._survey.usual(examples, progress.part(0, 0.3))
        if usual is None:
            return None
        untaught = replace(examples, wanted=(), disc=None)
        if examples.wanted and (own := self._survey.usual(untaught, SILENT)) and not own.is_like(usual):
            sweep = self._sweep_for(own, progress.part(0.3, 0.65))
            if selected(sweep, untaught).takes_in(usual, examples.wanted):
                return sweep
            return self._sweep_for(usual, progress.part(0.65, 1))
        return self._sweep_for(usual, progress.part(0.3, 1))

    def _sweep_for(self, usual: Sort, progress: Progress) -> Sweep:
        sweep = next((each for sort, each in self._sweeps if sort.is_like(usual)), None)
        if sweep is None:
            sweep = Sweep(self._levels, self._shape, usual)
            sweep.run(progress)
            self._sweeps.append((usual, sweep))
        self._sweep = sweep
        return sweep

    def _found(self, sweep: Sweep, examples: Examples) -> Found:
        """Choose the specimens among a sweep's objects, and return them with the doubts and the scale."""
        disc = find_disc(self._levels, examples.disc.look, sweep.pool) if examples.disc else None
        choice = selected(sweep, examples, disc)
        objects = choice.objects
        layout = numbered(objects.map_of(choice.counted), self._shape)
        doubt: Doubt | None = Code.DOUBTFUL_TRAY if choice.unsure > MOST_UNSURE else None
        return Found(
            layout,
            numbered(objects.map_of(choice.left_out), self._shape),
            tuple(place.point for place in places(Layout(objects.map_of(choice.possible), self._shape))),
            frozenset(np.unique(layout.labels[objects.map_of(choice.doubtful) > 0]).tolist()),
            Code.NO_DISC if examples.disc and not disc else doubt,
            examples.disc.diameter / diameter_of(self._image, disc) if examples.disc and disc else None,
        )

    def _require_inside(self, point: Sequence[float]) -> None:
        if not (0 <= point[0] < self._shape[1] and 0 <= point[1] < self._shape[0]):
            raise MorphosortError(
                f"The point {_shown(point)} is outside the picture of {self._shape[1]} × {self._shape[0]} pixels."
            )

    def _required(self, point: Sequence[float], examples: Examples) -> Candidate:
        self._require_inside(point)
        with self._lock:
            if self._sweep is None:
                self._swept(examples, SILENT)
        if found := self._object_at(point):
            return found
        raise MorphosortError(f"No object was found at {_shown(point)}. Choose a point in the middle of one.")

    def _object_at(self, point: Sequence[float]) -> Candidate | None:
        sweep = self._sweep
        number = sweep.objects.at(np.array([point], float))[0] if sweep else 0
        if sweep and number and (found := sweep.objects.each[number - 1]).quality > 0.65:
            # With nothing like it, it may be the leaf or the hand on which the specimens lie.
            return (self._small_one_at(point, found) if len(sweep.usual.members) < 3 else None) or found
        near = [each for each in self._candidates_at(point) if each.contrast > 1 and each.sides < 3]
        if not near:
            return self._small_one_at(point, None)
        return near[int(np.argmax(merits(near, sweep.usual) if sweep else [each.quality for each in near]))]

    def _small_one_at(self, point: Sequence[float], whole: Candidate | None) -> Candidate | None:
        """Return a clear object at a point on the next finer levels. On a `whole`, it must be small and recur."""
        at, first = np.array(point, float), self._sweep.index + 1 if self._sweep else 2
        for level in self._levels[first : first + 2]:
            for each in sorted(candidates_at(level, [at], 12), key=lambda each: -each.quality):
                if each.quality > 0.85 and each.contrast > 3 and each.covers(at[None])[0]:
                    alike = nearest(looks_of(self._survey.candidates), [each]) < AKIN
                    if whole is None or (each.size < whole.size / 3 and alike.sum() >= 3):
                        return each
        return None

    def _candidates_at(self, point: Sequence[float]) -> list[Candidate]:
        at, sweep = np.array(point, float), self._sweep
        windows = dict.fromkeys(self._levels[: sweep.index if sweep else 2], _CLICK_WINDOW)
        if sweep:
            windows[sweep.level] = sweep.window if sweep.index else _CLICK_WINDOW
        found = (each for level, side in windows.items() for each in candidates_at(level, [at], side))
        return [each for each in found if each.covers(at[None])[0]]


def _unlike(looks: tuple[Look, ...], look: Look, least: float) -> tuple[Look, ...]:
    return tuple(each for each, apart in zip(looks, nearest(looks_of(looks), [look]), strict=True) if apart > least)


def _shown(point: Sequence[float]) -> str:
    return f"{point[0]:.0f}, {point[1]:.0f}"
