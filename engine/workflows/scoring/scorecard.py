"""How one or two saved models did on the same specimens."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.blocks import Cell, Interval, Share, Table
from morphosort.engine.core.problems import Problem, count_of
from morphosort.engine.learning.metrics import balanced_accuracy_interval
from morphosort.engine.learning.validation.paired import Difference, paired_difference


@dataclass(frozen=True)
class Score:
    model: str
    identity: str
    balanced_accuracy: float
    interval: tuple[float, float]
    recall: dict[str, float]
    review: float
    """The share that it would send to review."""
    sure_and_wrong: int


@dataclass(frozen=True, eq=False)
class Scorecard:
    models: tuple[str, ...]
    identities: tuple[str, ...]
    names: tuple[str, ...]
    truth: Array
    groups: Array
    answers: Array
    sure: Array
    """Both are models × specimens. Classes are given by name, and '' is a specimen that was refused."""
    hard: bool
    """Whether some specimens come from the review of lots, which takes the doubtful ones."""
    problems: tuple[Problem, ...]

    @cached_property
    def classes(self) -> dict[str, int]:
        names, counts = np.unique(self.truth, return_counts=True)
        return dict(zip(names.tolist(), counts.tolist(), strict=True))

    @cached_property
    def scores(self) -> tuple[Score, ...]:
        scores = []
        for name, identity, answers, sure in zip(self.models, self.identities, self.answers, self.sure, strict=True):
            right = answers == self.truth
            recall = {each: float(right[self.truth == each].mean()) for each in self.classes}
            mean, wrong = float(np.mean(list(recall.values()))), int((sure & ~right).sum())
            interval = balanced_accuracy_interval(self.truth, answers, self.groups)
            scores.append(Score(name, identity, mean, interval, recall, float(1 - sure.mean()), wrong))
        return tuple(scores)

    @cached_property
    def difference(self) -> Difference | None:
        """The first model's accuracy minus the second's; None for a single model."""
        if len(self.models) < 2:
            return None
        return paired_difference(self.truth, self.answers[0], self.answers[1], self.groups)

    @property
    def better(self) -> Score | None:
        """The better model's score; None unless the interval of the difference leaves out 0."""
        difference = self.difference
        if difference is None or difference.low <= 0 <= difference.high:
            return None
        return self.scores[difference.estimate < 0]

    @property
    def verdict(self) -> str:
        first, difference = self.scores[0], self.difference
        held = count_of(len(self.names), "reviewed specimen" if self.hard else "specimen")
        if difference is None:
            return (
                f"“{first.model}” sorts {first.balanced_accuracy:.0%} correctly, each class counting alike "
                f"({Interval.of(*first.interval)}), on {held} that it was not taught with."
            )
        ahead, behind = self.scores[:: -1 if difference.estimate < 0 else 1]
        figures = f"{ahead.balanced_accuracy:.0%} against {behind.balanced_accuracy:.0%}"
        on = f"on {held} that neither was taught with"
        if self.better:
            lead = "does better on these hard specimens" if self.hard else "is the better model"
            return f"“{ahead.model}” {lead}: {figures} for “{behind.model}”, {on}."
        return f"Neither is clearly better: “{ahead.model}” has {figures} for “{behind.model}”, {on}."

    @property
    def detail(self) -> str:
        """The difference in words; '' for a single model."""
        if (difference := self.difference) is None:
            return ""
        low, estimate, high = (f"{100 * each:+.1f}" for each in (difference.low, difference.estimate, difference.high))
        first, second = (f"“{name}”" for name in self.models)
        more = "" if self.better else " More labelled specimens would narrow that."
        return (
            f"Only {first} was right on {difference.only_first:,}, and only {second} on {difference.only_second:,}. "
            f"The first minus the second is {estimate} points (95% interval {low} to {high}).{more}"
        )

    def tables(self) -> list[Table]:
        columns = ["Model", "Balanced accuracy", "95% interval", "To review", "Sure and wrong", "Identity"]
        overall: list[list[Cell]] = [
            [
                s.model,
                Share(s.balanced_accuracy),
                Interval.of(*s.interval),
                Share(s.review),
                s.sure_and_wrong,
                s.identity,
            ]
            for s in self.scores
        ]
        found: list[list[Cell]] = [
            [name, count, *(Share(score.recall[name]) for score in self.scores)] for name, count in self.classes.items()
        ]
        mistakes: list[list[Cell]] = [
            [self.names[row], str(self.truth[row]), *(each or "refused" for each in self.answers[:, row].tolist())]
            for row in np.flatnonzero((self.answers != self.truth).any(axis=0))
        ]
        return [
            Table("Scores", columns, overall),
            Table("Classes", ["Class", "Specimens", *(f"Found by {name}" for name in self.models)], found),
            Table("Mistakes", ["Specimen", "Class", *(f"{name} says" for name in self.models)], mistakes, True),
        ]
