"""Comparing names without regard to case, and sorting them in natural order.

A capital I stands for i or, in Turkish and Azerbaijani, for ı. So KIR is like both kir and kır, which are different
words. No single key can say that, and names are compared in pairs or within a set instead.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import combinations
from typing import Any
from unicodedata import normalize

from natsort import natsort_keygen

natural_key: Callable[[str], Any] = natsort_keygen(str.casefold)
"""A sort key that puts “seed 2” before “Seed 10”."""


def folded(text: str) -> str:
    """Return the text in lower case, except for each capital I, whose small letter is not known."""
    if text.isascii() and "I" not in text:
        return text.lower()
    parts = (part.casefold().replace("i\N{COMBINING DOT ABOVE}", "i") for part in normalize("NFC", text).split("I"))
    return normalize("NFC", "I".join(parts))


def loosely_folded(text: str) -> str:
    """Return a key that is equal for names which differ only by case. Kir and kır share it too."""
    return folded(text).replace("I", "i").replace("ı", "i")


def equal_ignoring_case(first: str, second: str) -> bool:
    letters = zip(folded(first), folded(second), strict=True)
    return loosely_folded(first) == loosely_folded(second) and all({a, b} != {"i", "ı"} for a, b in letters)


def occurrences(word: str, text: str) -> int:
    """Count the word in the text, ignoring case."""
    choices = {"i": "[iI]", "ı": "[ıI]", "I": "[iıI]"}
    return len(re.findall("".join(choices.get(each) or re.escape(each) for each in folded(word)), folded(text)))


class Names:
    """A set of names that is searched whatever the case."""

    def __init__(self, names: Iterable[str]) -> None:
        self._similar: dict[str, list[str]] = defaultdict(list)
        for name in dict.fromkeys(names):
            self._similar[loosely_folded(name)].append(name)

    def like(self, name: str) -> list[str]:
        """Return the names that differ from `name` at most by case, in their order."""
        found = [each for each in self._similar.get(loosely_folded(name), ()) if equal_ignoring_case(name, each)]
        if all(equal_ignoring_case(*pair) for pair in combinations(found, 2)):
            return found
        # Whoever writes both kir and kır writes Turkish, where KIR is kır.
        return [each for each in found if _turkish(each) == _turkish(name)]

    def matches(self, name: str) -> list[str]:
        """Return just `name` if it is in the set as it is spelt, and otherwise the names that are `like` it."""
        return [name] if name in self._similar.get(loosely_folded(name), ()) else self.like(name)


def commonest_spellings(names: Iterable[str]) -> dict[str, str]:
    """Map each name to the commonest of those that differ from it at most by case."""
    ranked = [name for name, _ in Counter(names).most_common()]
    known = Names(ranked)
    variants = {name: known.like(name) for name in ranked}
    commonest: dict[str, str] = {}
    for name in ranked:
        commonest[name] = next(
            (each for each in variants[name] if commonest.get(each) == each and name in variants[each]), name
        )
    return commonest


def _turkish(text: str) -> str:
    return folded(text).replace("I", "ı")
