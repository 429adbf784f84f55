"""What a scatter of specimens can be coloured by, besides their class."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from morphosort.engine.project.types import Specimen

_MOST_VALUES, _RANGES = 48, 5
"""The most values that a column may have, and the quantile ranges into which a column of numbers is cut."""


def attributes_of(specimen: Specimen) -> dict[str, str]:
    return specimen.columns | {name: fact for name, fact in (("Group", specimen.group), ("Lot", specimen.lot)) if fact}


def colour_columns(specimens: Sequence[Specimen]) -> list[str]:
    """Return the columns that have a few different values, and so can colour a scatter."""
    facts = [attributes_of(each) for each in specimens[:: 1 + len(specimens) // 1000]]
    titles = dict.fromkeys(title for each in facts for title in each)
    return [
        title for title in titles if 1 < len(categorise([each.get(title, "") for each in facts])[1]) <= _MOST_VALUES
    ]


def categorise(values: Sequence[str]) -> tuple[Sequence[str], list[str]]:
    """Return a category for each value, and the categories in order. Many different numbers fall into quintiles."""
    distinct = set(values) - {""}
    try:
        numbers = {each: float(each.replace(",", ".")) for each in distinct}
    except ValueError:
        return values, sorted(distinct)
    if len(distinct) <= 2 * _RANGES or not np.isfinite(list(numbers.values())).all():
        return values, sorted(distinct, key=numbers.__getitem__)
    edges = np.unique(np.quantile([numbers[each] for each in values if each], np.linspace(0, 1, _RANGES + 1)))
    names = [f"{low:.4g} to {high:.4g}" for low, high in pairwise(edges)]
    keys = {each: names[np.searchsorted(edges[1:-1], number, "right")] for each, number in numbers.items()}
    return [keys.get(each, "") for each in values], names


def crossed_with(classes: Sequence[str], keys: Sequence[str], order: Sequence[str]) -> tuple[Sequence[str], list[str]]:
    """Return "class, key" for each specimen, or '' where it lacks either; and those names in the legend's order."""
    pairs = [f"{name}, {key}" if name and key else "" for name, key in zip(classes, keys, strict=True)]
    every = (f"{name}, {key}" for name in sorted(set(classes)) for key in order)
    return pairs, list(filter(set(pairs).__contains__, every))
