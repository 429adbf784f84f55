"""Model formulas such as `size + species * sex`, in R's notation. Nothing in them is evaluated."""

import re
from collections.abc import Sequence
from typing import TypeAlias

from morphosort.engine.core.problems import MorphosortError

Term: TypeAlias = tuple[str, ...]
"""One variable, or those of an interaction."""

_TOKEN = re.compile(r"`[^`]+`|(?:factor|number)\((?:`[^`]+`|[^()`])+\)|[+*:()`]|[^+*:()`\s][^+*:()`]*")
"""A name in backticks, factor(name) or number(name), an operator or bracket, or a bare name."""
_OPERATORS = "+*:"
_MOST_TERMS, _DEEPEST = 64, 20


def parse_formula(text: str) -> list[Term]:
    """Return the terms in order, main effects first. `a * b` is `a + b + a:b`, and backticks quote a name."""
    tokens = [token.strip() for token in _TOKEN.findall(text.removeprefix("shape ~").removeprefix("~"))]
    unreadable = MorphosortError(
        f"The model “{text}” cannot be read. Join columns with + or *, as in size + species * sex, "
        "and put a name that holds such a sign in `backticks`."
    )

    def parse(level: int) -> list[Term]:
        """Read operands joined by the operator of this level, which binds tighter the higher it is."""
        if level == len(_OPERATORS):
            token = tokens.pop(0) if tokens else ")"
            if token in (*_OPERATORS, ")", "`"):
                raise unreadable
            if token != "(":
                return [(token.strip("`"),)]
            inner = parse(0)
            if not tokens or tokens.pop(0) != ")":
                raise unreadable
            return inner
        terms, operator = parse(level + 1), _OPERATORS[level]
        while tokens[:1] == [operator]:
            tokens.pop(0)
            right = parse(level + 1)
            crossed = [tuple(dict.fromkeys(a + b)) for b in right for a in terms]
            terms = distinct({"+": terms + right, "*": terms + right + crossed, ":": crossed}[operator])
            if len(terms) > _MOST_TERMS:
                raise MorphosortError(f"The model has more than {_MOST_TERMS} terms. Leave some interactions out.")
        return terms

    if tokens.count("(") > _DEEPEST:
        raise unreadable
    terms = parse(0)
    if tokens:
        raise unreadable
    return sorted(terms, key=len)


def distinct(terms: Sequence[Term]) -> list[Term]:
    """Return the terms without repeats. `b:a` repeats `a:b`."""
    first: dict[frozenset[str], Term] = {}
    for term in terms:
        first.setdefault(frozenset(term), term)
    return list(first.values())


def formula_of(terms: Sequence[Term]) -> str:
    """Return a formula that `parse_formula` reads as these terms."""
    return " + ".join(":".join(f"`{name}`" if re.search(r"[+*:()]", name) else name for name in term) for term in terms)


def title_of(term: Term) -> str:
    return " × ".join(term)
