"""The one interface through which shared code meets a kind of specimen."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import Finding, MorphosortError
from morphosort.engine.core.progress import Progress
from morphosort.engine.core.settings import Setting, Settings, Value
from morphosort.engine.features.sample import Describer, Sample
from morphosort.engine.kinds.images.texture import resized
from morphosort.engine.learning.likeness import Likeness
from morphosort.engine.learning.method import Method
from morphosort.engine.project.types import AUTO

Proposals: TypeAlias = dict[str, tuple[Value, ...]]

PREVIEW_SIDE = 96


@dataclass(frozen=True)
class Kind:
    methods: tuple[Method, ...]
    likeness: Likeness
    preview: Describer
    """A small picture, or the landmarks themselves."""
    propose: Callable[[Sample, Settings, Progress], Proposals]
    """Values for the settings that depend on the specimens' sizes and ranges, given those that are fixed.

    It sees no label. The first value of each is the one used where nothing is tuned.
    """
    admit: Callable[[Sample, Settings, Progress], tuple[Sample, list[Finding]]]
    """The specimens that these settings can take, made ready, and why any others cannot be taken."""
    twins: Callable[[Sample, Progress], list[tuple[int, int]]]
    """Pairs of positions that hold the same specimen twice."""
    faults: Callable[[Sample, Array | None, Progress], list[Finding]] = lambda sample, taught, progress: []
    """What looks wrong with single specimens, judged by the taught references if there are any."""
    settings: tuple[Setting, ...] = ()
    """Those that `admit` and `propose` read, beyond the methods' own."""

    def method(self, name: str) -> Method:
        for method in self.methods:
            if method.name == name:
                return method
        names = ", ".join([AUTO, *(method.name for method in self.methods)])
        raise MorphosortError(f"There is no method “{name}” for these specimens. Choose from: {names}.")

    def settings_of(self, name: str) -> dict[str, Setting]:
        """All that can be fixed for a method; for `auto`, those of every method."""
        methods = self.methods if name == AUTO else (self.method(name),)
        settings = (*self.settings, *(setting for method in methods for setting in method.settings))
        return {setting.name: setting for setting in settings}


def small_picture(image: Array) -> Array:
    """A contrast-stretched uint8 square, padded with black."""
    step = max(1, max(image.shape) // (4 * PREVIEW_SIDE))
    scale = PREVIEW_SIDE / max(image.shape)
    rows, columns = (max(1, round(side * scale)) for side in image.shape)
    small = resized(image[::step, ::step], (rows, columns))
    picture = np.zeros((PREVIEW_SIDE, PREVIEW_SIDE), dtype=np.uint8)
    top, left = (PREVIEW_SIDE - rows) // 2, (PREVIEW_SIDE - columns) // 2
    picture[top : top + rows, left : left + columns] = (small - small.min()) * (255 / max(np.ptp(small), 1e-30))
    return picture
