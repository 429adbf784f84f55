"""Findings on the classes themselves: too small, or confounded with a group or lot."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Finding, count_of
from morphosort.engine.project.types import Specimen

SMALL_CLASS = 10


def class_findings(specimens: Sequence[Specimen]) -> Iterator[Finding]:
    """Yield findings on unlabelled specimens, small classes, and classes that coincide with a group or lot."""
    classes: dict[str, list[Specimen]] = defaultdict(list)
    for specimen in specimens:
        classes[specimen.label].append(specimen)
    unlabelled = classes.pop("", [])
    if unlabelled:
        message = f"{count_of(len(unlabelled), 'specimen')} without a class."
        yield Finding(Code.UNLABELLED, message, tuple(specimen.id for specimen in unlabelled))
    sizes = {role: Counter(getattr(s, role) for s in specimens if s.label) for role in ("group", "lot")}
    for name, members in classes.items():
        ids = tuple(specimen.id for specimen in members)
        if len(members) < SMALL_CLASS:
            message = (
                f"“{name}” has {count_of(len(members), 'specimen')}; under {SMALL_CLASS}, its score is very uncertain."
            )
            yield Finding(Code.SMALL_CLASS, message, ids)
        for role, counts in sizes.items():
            own = {getattr(specimen, role) for specimen in members}
            # One group is always suspect. Several lots are, if no other class is in any of them.
            alone = sum(counts[each] for each in own) == len(members)
            if "" not in own and len(members) > 1 and len(counts) > 1 and (len(own) == 1 or (role == "lot" and alone)):
                message = (
                    f"All of “{name}” comes from {role} {', '.join(sorted(own)[:3])}, so a model may learn "
                    f"the {role} and not the class."
                )
                yield Finding(Code.CONFOUNDED, message, ids)
