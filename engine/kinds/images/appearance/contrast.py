"""One contrast for all of a project's pictures, so that a darker specimen looks darker, to people and to `auto`."""

import math
from collections.abc import Sequence

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.core.settings import YES_NO, Setting, Settings
from morphosort.engine.features.vectors import evenly_spaced
from morphosort.engine.kinds.images import cropping
from morphosort.engine.kinds.images.appearance.finding import are_in_colour
from morphosort.engine.kinds.images.histograms import grey_levels
from morphosort.engine.project.types import Specimen

_SHARE = "share of the grey range"
BLACK = Setting("black", "Seen as black", "Above 0 where pictures fill little of the range.", 0.0, _SHARE, maximum=1)
WHITE = Setting("white", "Seen as white", "Below 1 where pictures fill little of the range.", 1.0, _SHARE, maximum=1)
IN_COLOUR = Setting("colour", "Use colour", "On where the pictures are in colour.", "no", choices=YES_NO)
SETTINGS = (*cropping.GREY, BLACK, WHITE, IN_COLOUR)

_LOOKED_AT = 500


def seen_range(specimen: Specimen, settings: Settings) -> tuple[float, float]:
    """Return the pixel values of this specimen that are shown as black and as white."""
    low, high = cropping.grey_range(specimen, settings)
    black, white = (float(settings.get(each.name, each.default)) for each in (BLACK, WHITE))
    if white <= black:
        raise MorphosortError("what is seen as white must be above what is seen as black. Correct the settings.")
    return low + black * (high - low), low + white * (high - low)


def as_seen(image: Array, colour: Array | None, specimen: Specimen, settings: Settings) -> Array:
    """Return the picture as bytes, grey or RGB, in the project's contrast."""
    if colour is not None and settings[IN_COLOUR.name] == "yes":
        return colour
    return grey_levels(image, *seen_range(specimen, settings))


def display_gain(brightest: Sequence[float]) -> float:
    """Return the factor that brightens dark pictures on the screen alone, from each one's top level, 0 to 1."""
    top = float(np.quantile(brightest, 0.9)) if len(brightest) else 1
    return min(max(math.floor(2 / max(top, 0.1)) / 2, 1), 3)  # In halves, so that it seldom changes.


def propose_contrast(specimens: Sequence[Specimen], grey: Settings) -> Settings:
    """Propose black and white: the whole grey range, unless the pictures fill under a quarter of it."""
    colour: Settings = {IN_COLOUR.name: YES_NO[are_in_colour(specimens)]}
    if float(grey["grey_high"]) <= float(grey["grey_low"]):
        return colour
    some = [specimens[each] for each in evenly_spaced(len(specimens), _LOOKED_AT)]
    shares = [np.interp(each.pixels.levels[::2], cropping.grey_range(each, grey), (0, 1)) for each in some]
    low, high = float(np.min(shares)), float(np.max(shares))
    if not 0 < high - low < 0.25:
        return colour
    # In round steps, so that one more picture seldom changes what is seen of all the others.
    step = 2.0 ** math.ceil(math.log2(high - low)) / 4
    black, white = (math.floor(low / step) - 1) * step, (math.ceil(high / step) + 1) * step
    return colour | {BLACK.name: max(black, 0.0), WHITE.name: min(white, 1.0)}
