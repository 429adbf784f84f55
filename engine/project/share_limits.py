"""Limits that a lot must meet, such as "at most 5% empty", and the formulas that say what they are on."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal
from unicodedata import normalize

from morphosort.engine.core.case import Names
from morphosort.engine.core.problems import MorphosortError

Side = Literal["most", "least"]
NUMBER = r"(?:\d{1,9}(?:[.,]\d*)?|[.,]\d+)"
_FORMS = (
    re.compile(rf"(?i)at\s+(?P<side>most|least)\s+(?P<figure>{NUMBER})(?:\s*(?P<percent>%)|\s)\s*(?P<label>.+)"),
    re.compile(rf"(?P<label>.+?)\s*(?P<side><=|>=|≤|≥)\s*(?P<figure>{NUMBER})\s*(?P<percent>%)"),
)
_BASIS = re.compile(rf"(?i)(.+?),?\s+(?:by\s+(mass|weight|count|number)|(?:in|per)\s+({NUMBER})\s*(k?g))")
_RANGE = re.compile(
    rf"(?i)(?P<name>[\w ]+?)\s+(?:(?P<end>under|over)\s+(?P<at>-?{NUMBER})|"
    rf"(?P<part>outside|from)\s+(?P<low>-?{NUMBER})\s*(?:to|[-–])\s*(?P<high>-?{NUMBER}))\s*(?P<unit>mm[²³23]?|%|)"
)
_WEIGHTED = re.compile(rf"(?:(?P<times>{NUMBER})\s*[*×]\s*)?(?P<name>.*?)(?:\s*/\s*(?P<over>{NUMBER}))?")


def decimal(text: str) -> float:
    """Return the value of a text that matches `NUMBER`, with either decimal mark."""
    return float(text.replace(",", "."))


@dataclass(frozen=True)
class Limit:
    label: str
    """What it is on: a class, a sum such as "black + broken / 5", or a range such as "width under 18 mm"."""
    side: Side
    share: float
    """From 0 to 1. A lot with exactly this share meets the limit."""
    by_mass: bool = False
    number: float = 0
    grams: float = 0
    """If this is not 0, the limit is `number` specimens in this mass, and `share` is unused."""
    title: str = ""
    """What a report calls it."""

    def __post_init__(self) -> None:
        if not 0 <= self.share <= 1:
            raise ValueError("a limit must be between 0% and 100%")

    @property
    def figure(self) -> str:
        return f"{self.number:g}" if self.grams else f"{100 * self.share:g}%"

    @property
    def subject(self) -> str:
        """The label with its basis, such as "stones by mass"."""
        return self.label + (f" in {self.grams:g} g" if self.grams else " by mass" if self.by_mass else "")

    def __str__(self) -> str:
        return f"at {self.side} {self.figure} {self.subject}"


@dataclass(frozen=True)
class Range:
    """The specimens whose measurement lies from `low` to `high`, ends included, or else those outside that."""

    measurement: str
    low: float
    high: float
    unit: str
    outside: bool


def parse_limit(text: str) -> Limit:
    """Read a limit such as 'at most 5% empty', 'empty<=5%' or 'at most 5 black + broken / 5 in 350 g'."""
    found = next(filter(None, (form.fullmatch(text.strip()) for form in _FORMS)), None)
    side: Side = "most" if found and found["side"].lower() in ("most", "<=", "≤") else "least"
    limit = found and blank_limit(side, found["label"])
    if not found or not limit or bool(found["percent"]) == bool(limit.grams):
        raise MorphosortError(
            f"“{text}” is not a limit. Write it as “at most 5% empty”, “at least 90% good” or "
            "“at most 5 black in 350 g”."
        )
    figure = decimal(found["figure"])
    if figure > 100 and not limit.grams:
        raise MorphosortError(f"“{text}” is not a limit: a share is between 0% and 100%.")
    return with_figure(limit, figure)


def parse_limits(limits: Iterable[Limit | str]) -> tuple[Limit, ...]:
    """Return one text, or several texts and limits, as limits without repeats."""
    limits = [limits] if isinstance(limits, str) else limits
    return tuple(dict.fromkeys(parse_limit(each) if isinstance(each, str) else each for each in limits))


def blank_limit(side: Side, subject: str) -> Limit:
    """Return a limit of 0 on a `subject` such as "stones by mass" or "black in 350 g"."""
    if not (found := _BASIS.fullmatch(subject)):
        return Limit(subject, side, 0)
    label, basis, mass, unit = found.groups("")
    if mass and (not decimal(mass) or re.fullmatch(r"[1-9]\d*,\d{3}", mass)):
        raise MorphosortError(f"“{mass} {unit}” is not a clear mass above 0. Write it as 1000 g or 1.5 kg.")
    grams = decimal(mass or "0") * (1000 if unit.lower() == "kg" else 1)
    return Limit(label, side, 0, by_mass=basis.lower() in ("mass", "weight"), grams=grams)


def with_figure(limit: Limit, figure: float) -> Limit:
    """Set a limit's percentage, or its number if it is in a stated mass."""
    return replace(limit, number=figure) if limit.grams else replace(limit, share=figure / 100)


def range_of(limit: Limit, classes: Sequence[str] = ()) -> Range | None:
    """Return the range of a measurement that a limit is on; None if it is on classes."""
    if limit.label in classes or not (found := _RANGE.fullmatch(limit.label)):
        return None
    end = (found["end"] or "").lower()
    low = decimal(found["low"] or found["at"]) if end != "over" else -math.inf
    high = decimal(found["high"] or found["at"]) if end != "under" else math.inf
    if low > high:
        raise MorphosortError(f"The range “{limit.label}” ends before it starts.")
    name, unit = found["name"].lower().replace(" ", "_"), found["unit"].lower().replace("2", "²").replace("3", "³")
    return Range(name, low, high, unit, outside=(found["part"] or "").lower() != "from")


def terms_of(limit: Limit, classes: Sequence[str] = ()) -> dict[str, float]:
    """Return the weight of each name in a limit's sum; nothing for a range.

    A name is spelt as in `classes` where it is one of them, and may then hold a plus sign or a slash.
    """
    if range_of(limit, classes):
        return {}
    known, terms = Names(classes), dict[str, float]()

    def class_named(text: str) -> str:
        return next(iter(known.matches(normalize("NFC", text))), "")

    pieces = [limit.label] if class_named(limit.label) else re.split(r"\s+\+\s+", limit.label)
    for piece in (part.strip() for each in pieces for part in ([each] if class_named(each) else each.split("+"))):
        name, times, over = class_named(piece), 1.0, 1.0
        if not name and (found := _WEIGHTED.fullmatch(piece)):
            name = class_named(found["name"]) or found["name"]
            times, over = decimal(found["times"] or "1"), decimal(found["over"] or "1")
        if not (name and times and over) or name in terms:
            raise MorphosortError(f"“{limit.label}” is not a sum. Name each class once, as in “black + broken / 5”.")
        terms[name] = times / over
    if set(terms.values()) != {1} and (limit.side == "least" or limit.by_mass):
        raise MorphosortError(f"“{limit.label}” has weights, so its limit must be “at most” and by count.")
    return terms


def with_renamed_classes(limit: Limit, names: Mapping[str, str], classes: Sequence[str]) -> Limit:
    """Return the limit with its `classes` renamed. One renamed to '' is dropped, which may leave no label."""
    terms = terms_of(limit, classes)
    if not names.keys() & terms.keys():
        return limit
    renamed = {names.get(name, name): weight for name, weight in terms.items()}
    parts = (name if weight == 1 else f"{weight:.12g} × {name}" for name, weight in renamed.items() if name)
    return replace(limit, label=" + ".join(parts))


def checked_limits(limits: Iterable[Limit | str], classes: Sequence[str]) -> tuple[Limit, ...]:
    """Parse limits, and refuse those on a class that is not there and those that no lot could meet."""
    if not (result := parse_limits(limits)):
        return ()
    low, high = dict.fromkeys(classes, 0.0), dict.fromkeys(classes, 1.0)
    for limit in result:
        terms = terms_of(limit, classes)
        if terms.keys() - set(classes):
            raise MorphosortError(f"The limit “{limit}” names no class of the model, which has: {', '.join(classes)}.")
        for name, weight in () if limit.by_mass or limit.grams else terms.items():
            if limit.side == "most":
                high[name] = min(high[name], limit.share / weight)
            elif len(terms) == 1:
                low[name] = max(low[name], limit.share)
    is_overfull = sum(low.values()) > 1 + 1e-9 or any(low[each] > high[each] for each in classes)
    if is_overfull or (classes and sum(high.values()) < 1 - 1e-9):
        raise MorphosortError(f"No lot can meet all these limits: {'; '.join(map(str, result))}.")
    return result


def limits_error(limits: Iterable[Limit], classes: Sequence[str]) -> str:
    """Return why `checked_limits` would refuse the limits, or ''."""
    try:
        checked_limits(limits, classes)
    except MorphosortError as error:
        return str(error)
    return ""
