"""Units of length, and their names."""

import re
import unicodedata

from morphosort.engine.core.problems import MorphosortError

UNKNOWN = "?"
"""Stands for the unit of a scale that its file gives as a bare number."""
UNKNOWN_IN_WORDS = "unknown unit"
MM_PER_INCH = 25.4
_SPELLINGS = {
    1e-9: "pm",
    1e-7: "Å angstrom angstroms",
    1e-6: "nm nanometer nanometers nanometre nanometres",
    1e-3: "µm um µ micron microns micrometer micrometers micrometre micrometres",
    1.0: "mm millimeter millimeters millimetre millimetres",
    10.0: "cm centimeter centimeters centimetre centimetres",
    MM_PER_INCH: "in inch inches",
    100.0: "dm",
    1000.0: "m meter meters metre metres",
}
COMMON_UNITS = {"mm": "Millimetres", "cm": "Centimetres", "µm": "Micrometres", "nm": "Nanometres"}
COMMON_UNITS |= {"m": "Metres", "in": "Inches"}


def _normalised(name: str) -> str:
    name = re.sub(r"\\u([0-9A-Fa-f]{4})", lambda code: chr(int(code[1], 16)), name)  # As ImageJ escapes µ.
    # There are two letters µ and two Å, and a unit that was decoded twice has a stray Â before it.
    return unicodedata.normalize("NFKC", name).casefold().strip().removeprefix("â")


_MILLIMETRES = {_normalised(name): size for size, names in _SPELLINGS.items() for name in names.split()}


def millimetres_in(unit: str) -> float:
    """Return the length of a unit in millimetres, or NaN if its name is not known."""
    return _MILLIMETRES.get(_normalised(unit), float("nan"))


def unit_for(millimetres: float) -> str:
    """Return the unit in which a length is easiest to read."""
    return "mm" if millimetres >= 0.1 else "µm" if millimetres >= 1e-4 else "nm"


def unit_symbol(name: str) -> str:
    """Return the symbol of a unit that is named in any spelling."""
    if spellings := _SPELLINGS.get(millimetres_in(str(name))):
        return spellings.split()[0]
    raise MorphosortError(f"“{name}” is not a unit of length. Use one of {', '.join(COMMON_UNITS)}.")
