"""How many millimetres a pixel is: reading it as users type it, saying it, and giving it to specimens."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence

from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.core.units import MM_PER_INCH, UNKNOWN, millimetres_in, unit_for
from morphosort.engine.drift.acquisition import Acquisition
from morphosort.engine.project import edits
from morphosort.engine.project.assets import Points, Raster
from morphosort.engine.project.types import Project, Specimen
from morphosort.engine.workflows.inputs.units import in_taught_unit

Spacing = tuple[float, ...]
_LEAST, _MOST = 1e-9, 1e6


def typed_lengths(text: str, counts: Sequence[int] = (1,)) -> Spacing:
    """Parse millimetres from numbers with spaces between and one unit after them: “0,5”, “2 1 1 µm”, “600 dpi”."""
    numbers, unit = re.findall(r"(?s)^(.*?)([^\W\d_]*)$", text.strip().casefold())[0]
    try:
        values = [float(each) for each in re.sub(r", |[x×]", " ", numbers).replace(",", ".").split()]
        lengths = tuple(
            MM_PER_INCH / each if unit in ("dpi", "ppi") else each * millimetres_in(unit or "mm") for each in values
        )
    except (ValueError, ZeroDivisionError):
        lengths = ()
    if len(lengths) not in counts or not all(_LEAST <= length <= _MOST for length in lengths):
        several = f", or {max(counts)} with spaces between" if max(counts) > 1 else ""
        raise MorphosortError(f"“{text}” is not a size. Type one number above 0{several}, in mm or with a unit.")
    return lengths


def length_text(*millimetres: float, digits: int = 4) -> str:
    """Format lengths in the unit that suits the longest. Equal lengths are said once."""
    size = millimetres_in(unit := unit_for(max(millimetres)))
    numbers = [f"{float(f'{each / size:.{digits}g}'):g}" for each in millimetres]
    return f"{' × '.join(numbers if len(set(numbers)) > 1 else numbers[:1])} {unit}"


def round_length(most: float) -> float:
    """Return the longest of 1, 2 or 5 times a power of ten that does not exceed `most`."""
    power = 10.0 ** math.floor(math.log10(most))
    return max((each * power for each in (2, 5) if each * power <= most), default=power)


def scale_of(specimen: Specimen) -> Spacing | None:
    """Return the step along each axis, or one for them all. It is in millimetres unless its unit is UNKNOWN."""
    size = specimen.main.step
    return specimen.spacing if isinstance(specimen.main, Raster) else (size,) if size else None


def stated_scale(specimen: Specimen) -> Spacing | None:
    """Return the resolution that the specimen's file states, which may be no true calibration."""
    return specimen.main.stated_spacing if isinstance(specimen.main, Raster) else None


def stated_text(spacing: Spacing) -> str:
    return f"{MM_PER_INCH / spacing[-1]:.0f} dpi"


def with_scale(project: Project, specimens: Sequence[Specimen], spacing: Spacing | None, unit: str = "") -> Project:
    """Set the scale of specimens and of their trays. One value serves for all axes, and None takes the scale away."""

    def scaled(specimen: Specimen) -> Specimen:
        if isinstance(specimen.main, Points):
            # Results know that they are out of date by the spacing, which a TPS file's own SCALE leaves at None.
            return specimen.with_main(
                scale=spacing[-1] if spacing else None, spacing=(spacing or ())[-1:] * 2, unit=unit
            )
        return specimen.with_main(spacing=spacing and spacing * (len(specimen.shape) // len(spacing)), unit=unit)

    return edits.change_with_trays(project, specimens, scaled)


def with_scale_as_taught(specimen: Specimen, taught: Acquisition) -> Specimen:
    """Give the specimen the unit that a model was taught in, and its stated resolution if that was taught."""
    if taught.unit not in (None, UNKNOWN):
        specimen = in_taught_unit(specimen, taught.unit)
    stated = None if specimen.spacing else stated_scale(specimen)
    if stated and any(math.isclose(min(stated), each, rel_tol=1e-3) for each in taught.spacing or ()):
        return specimen.with_main(spacing=stated)
    return specimen


def with_stated_scale(project: Project, specimens: Sequence[Specimen]) -> Project:
    """Give each specimen the resolution that its own file states, if it states one."""
    stating = defaultdict(list)
    for specimen in specimens:
        stating[stated_scale(specimen)].append(specimen)
    for spacing, own in stating.items():
        project = with_scale(project, own, spacing) if spacing else project
    return project
