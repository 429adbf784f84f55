"""Each specimen's answer: sure, not sure, or unlike anything taught."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from morphosort.engine.drift.monitor import UNLIKE
from morphosort.engine.learning.fitting.novelty import anomaly_scores
from morphosort.engine.learning.metrics import margins
from morphosort.engine.learning.model import Model
from morphosort.engine.project.types import Project, Specimen
from morphosort.engine.workflows.lots.sorting import Answers, drift_of


@dataclass(frozen=True, slots=True)
class Answer:
    """The model's answer for one specimen, beside the person's decision."""

    specimen: Specimen
    state: Literal["sure", "unsure", "unlike", "counted"]
    """The last is for a lot with no model."""
    offered: tuple[str, ...] = ()
    """Best first; empty if the specimen could not be scored."""
    row: int | None = None
    """Its row in the answers."""
    doubt: tuple[float, ...] = ()
    """A sort key, larger for the more doubtful: the state, then the likeliest rival, then the narrowest lead."""
    reason: str = ""
    anomaly: float | None = None

    @property
    def best(self) -> str:
        return self.offered[0] if self.offered else ""

    @property
    def awaits_review(self) -> bool:
        return self.state in ("unsure", "unlike") and not self.specimen.decision

    @property
    def final(self) -> str:
        """The person's decision, else a sure answer, else ''."""
        return self.specimen.decision or (self.best if self.state == "sure" else "")

    @property
    def _is_flagged(self) -> bool:
        """Whether a model of good specimens takes it for a defect."""
        return self.state == "unsure" and (self.anomaly or 0) > 1 and not self.specimen.main.doubtful

    @property
    def text(self) -> str:
        if self.state == "counted":
            return ""
        if self.state == "unlike":
            return f"no score: {self.reason}" if self.reason else UNLIKE
        if self.specimen.main.doubtful:
            return f"not sure: {' or '.join(self.offered)}, if its landmarks are placed well"
        if self._is_flagged:
            return f"flagged: maybe {self.best}"
        return self.best if self.state == "sure" else f"not sure: {' or '.join(self.offered)}"

    @property
    def brief(self) -> str:
        """The text in short, for under a thumbnail."""
        if self.state == "unlike":
            return "no score" if self.reason else "unlike"
        return f"{self.best}?" if self.state == "unsure" and not self._is_flagged else self.text


def list_answers(
    model: Model | None, project: Project, answers: Answers, specimens: Sequence[Specimen] | None = None
) -> list[Answer]:
    """Return the answer of each of the `specimens` that has one. The default is the project's included ones."""
    specimens = project.included if specimens is None else specimens
    if model is None:
        return [Answer(specimen, "counted") for specimen in specimens]
    possible = model.validation.offered(
        answers.scores, answers.p_values, project.confidence, drifted=bool(drift_of(answers))
    )
    order = np.argsort(-answers.scores, axis=1, kind="stable")
    ranked = np.take_along_axis(possible, order, axis=1)
    rivals = np.take_along_axis(answers.p_values, order, axis=1)[:, 1:].max(axis=1).tolist()
    leads = margins(answers.scores).max(axis=1).tolist()
    anomaly = [None] * len(leads)
    if model.validation.good_only:  # The strangest come first.
        rivals = anomaly = anomaly_scores(answers.scores).tolist()
    unlike = answers.strange
    rows = {each: row for row, each in enumerate(answers.ids)}
    result = []
    for specimen in specimens:
        if specimen.id in answers.refused:
            result.append(Answer(specimen, "unlike", doubt=(3,), reason=answers.refused[specimen.id]))
        elif (row := rows.get(specimen.id)) is not None:
            names = tuple(model.classes[each] for each in order[row, ranked[row]].tolist())
            state: Literal["sure", "unsure", "unlike"] = (
                "unlike" if unlike[row] else "unsure" if len(names) > 1 or specimen.main.doubtful else "sure"
            )
            doubt = ("sure", "unsure", "unlike").index(state), rivals[row], -leads[row]
            result.append(Answer(specimen, state, names, row, doubt, anomaly=anomaly[row]))
    return result
