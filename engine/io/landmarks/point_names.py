"""Puts named landmarks into one order, so that a row means the same point in every specimen."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from morphosort.engine.core.case import loosely_folded
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Problem
from morphosort.engine.io.landmarks.coordinates import faulty_specimen
from morphosort.engine.io.raw_specimen import RawSpecimen, Reading

PointNames: TypeAlias = tuple[str, ...]

_NUMBERED = re.compile(r"(.*?)([0-9]{1,9})")
_REORDERED = Problem(Code.LANDMARK_ORDER, "Landmarks that were listed in another order were matched by name.")


class Matching(NamedTuple):
    rows: list[int]
    """The specimen's own row for each row of the result; −1 where it lacks that landmark."""
    notices: tuple[Problem, ...] = ()
    fault: str = ""


def numbers_in(names: Sequence[str]) -> list[int]:
    """Return the numbers of names that differ by nothing else, such as F-1, F-2; otherwise none."""
    matches = [match for name in names if (match := _NUMBERED.fullmatch(name))]
    is_numbered = len(matches) == len(names) and len({loosely_folded(match[1]) for match in matches}) == 1
    return [int(match[2]) for match in matches] if is_numbered else []


def share_most_names(own: PointNames, other: PointNames) -> bool:
    """Return whether most names are shared, so that the names and not the order say which landmark is which."""
    ours, theirs = _keys(own), _keys(other)
    return _are_distinct(theirs) and 2 * len(set(ours) & set(theirs)) > min(len(ours), len(theirs))


def match_by_name(readings: Iterable[Reading]) -> Iterator[Reading]:
    """Yield the readings with their landmarks in the order of most. Those without names come first, untouched."""
    named: list[RawSpecimen] = []
    for reading in readings:
        if isinstance(reading, RawSpecimen) and any(reading.point_names):
            named.append(reading)
        else:
            yield reading
    lists = Counter(reading.point_names for reading in named)
    usual = _consensus(lists)
    plans = {names: match_names(names, usual) for names in lists}
    for reading in named:
        rows, notices, fault = plans[reading.point_names]
        if fault:
            yield faulty_specimen(reading.source, reading.name, fault)
            continue
        names = (*usual, *(reading.point_names[row] for row in rows[len(usual) :]))
        data = np.vstack([reading.data, np.full_like(reading.data[:1], np.nan)])[rows]
        notices = (*reading.notices, *notices)
        yield replace(reading, data=data, point_names=names[: len(rows)] if usual else (), notices=notices)


def _keys(names: PointNames) -> PointNames:
    """Return keys to compare. Case, separators and the stem of numbered names count only if they tell two apart."""
    plain = tuple(map(str, numbers_in(names))) or tuple(
        re.sub(r"[\s_.-]", "", loosely_folded(unicodedata.normalize("NFKC", name))) for name in names
    )
    counts = Counter(plain)
    return tuple(key if counts[key] == 1 else name for key, name in zip(plain, names, strict=True))


def _are_distinct(keys: PointNames) -> bool:
    return len(set(keys) - {""}) == len(keys) > 0


def _consensus(lists: Counter[PointNames]) -> PointNames:
    """Return the landmarks that most specimens have, in the commonest order and spelling."""
    keyed = {names: keys for names in lists if _are_distinct(keys := _keys(names))}
    orders: Counter[PointNames] = Counter()
    counts: Counter[str] = Counter()
    spellings: dict[str, Counter[str]] = {}
    for names, keys in keyed.items():
        orders[keys] += lists[names]
        for key, name in zip(keys, names, strict=True):
            counts[key] += lists[names]
            spellings.setdefault(key, Counter())[name] += lists[names]
    if not orders:
        return ()
    half = orders.total() / 2

    def rank(keys: PointNames) -> tuple[int, int, int]:
        return sum((counts[key] > half) - (counts[key] < half) for key in keys), len(keys), orders[keys]

    order = list(max(orders, key=rank))
    for keys in orders:
        for before, key in zip(("", *keys), keys, strict=False):
            if counts[key] > half and key not in order:
                order.insert(order.index(before) + 1 if before in order else 0, key)
    names = tuple(spellings[key].most_common(1)[0][0] for key in order)
    # 3D Slicer numbers points after their own list, as in skull7-1, which names no other specimen's.
    is_own = numbers_in(names) and spellings[order[0]][names[0]] <= half
    return names if _keys(names) == tuple(order) and not is_own else tuple(order)


def match_names(names: PointNames, usual: PointNames) -> Matching:
    """Work out how to put landmarks with these `names` into the order of `usual`."""
    keys, places = _keys(names), {key: place for place, key in enumerate(_keys(usual))}
    if numbers_in(usual) and not numbers_in(names):  # One odd name among numbered ones.
        numbered = dict(zip(map(loosely_folded, usual), places, strict=True))
        keys = tuple(numbered.get(loosely_folded(name), key) for name, key in zip(names, keys, strict=True))
    counts = Counter(keys)
    own = {key: row for row, key in enumerate(keys) if key in places and counts[key] == 1}
    odd = [row for row, key in enumerate(keys) if key not in own]
    lacking = [usual[place] for key, place in places.items() if key not in own]
    rows = [own.get(key, -1) for key in places]
    if not (odd and lacking):
        return Matching(rows + odd, () if sorted(own, key=places.__getitem__) == list(own) else (_REORDERED,))
    as_listed, difference = list(range(len(names))), f"“{names[odd[0]]}” where the others have “{lacking[0]}”"
    # A point that is deleted and placed again takes a new number, and keeps its place.
    is_renumbered = bool(numbers_in(names)) and _are_distinct(keys)
    if not own and (is_renumbered or len(names) != len(usual)):
        return Matching(as_listed)
    if len(names) == len(usual) and (is_renumbered or all(places[key] == row for key, row in own.items())):
        message = f"These specimens have {difference}. Their landmarks were taken in the order listed."
        return Matching(as_listed, (Problem(Code.LANDMARK_NAMES, message),))
    return Matching([], fault=f"a specimen has {difference}, so its landmarks cannot be matched. Correct the name")
