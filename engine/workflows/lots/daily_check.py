"""The daily check: a reference tray is imaged, and control charts show whether the bench is still as it was."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

import numpy as np

from morphosort.engine.core.blocks import shown_time
from morphosort.engine.core.codes import Code
from morphosort.engine.core.files import data_folder, hashed_name, make_folder
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.project.assets import PIXELS
from morphosort.engine.project.formats.archive import read_archive, write_archive
from morphosort.engine.project.types import new_id
from morphosort.engine.workflows.lots.lot import SortedLot, model_title
from morphosort.engine.workflows.lots.record import account, now

REFERENCE = "Reference tray"
_FORMAT = "Morphosort daily check"
_BASELINE, _FEWEST_FOR_SPREAD = 20, 5
_MOVING_RANGE = 1.128
"""d₂: the mean moving range of two, in standard deviations."""


class Charted(StrEnum):
    """What a control chart follows."""

    COUNT = "count"
    SCALE = "scale"
    EXPOSURE = "exposure"
    ANSWERS = "answers"


_LEAST_HALF_WIDTH = {Charted.COUNT: 0.0, Charted.SCALE: 1.0, Charted.EXPOSURE: 3.0, Charted.ANSWERS: 5.0}
"""The control limits lie at least this far from the centre, so that a very steady bench raises no idle alarms."""
UNITS = {
    Charted.COUNT: "specimens",
    Charted.SCALE: "% of the first check",
    Charted.EXPOSURE: "% of the first check",
    Charted.ANSWERS: "% changed",
}
_ADVICE = {
    Charted.COUNT: "Look for a specimen that is missing, or that touches another.",
    Charted.SCALE: "Check the camera's height and zoom, and the scale.",
    Charted.EXPOSURE: "Check the lamp or tube, and the exposure.",
    Charted.ANSWERS: "Check the focus and the light.",
}


@dataclass(frozen=True)
class Check:
    """What one picture of the reference tray gave."""

    reference: str
    time: str
    operator: str
    account: str
    picture: str
    """A fingerprint of the data."""
    count: int
    size: float
    """The median specimen's, as a length."""
    grey: float
    """The mean of the whole picture."""
    model: str = ""
    answers: dict[str, int] = field(default_factory=dict)
    restarts: bool = False
    """The bench or the tray was changed on purpose, so the charts start again from here."""


@dataclass(frozen=True)
class ControlPoint:
    time: str
    value: float
    centre: float
    low: float
    high: float
    """The centre and the control limits are from the checks before this one."""

    @property
    def limits_text(self) -> str:
        return " to ".join(dict.fromkeys(f"{round(end, 1):g}" for end in (self.low, self.high)))

    @property
    def in_control(self) -> bool:
        return self.low - 1e-9 <= self.value <= self.high + 1e-9


@dataclass(frozen=True)
class DailyChecks:
    reference: str
    readings: tuple[Check, ...]
    """Since the last restart, oldest first."""
    charts: dict[Charted, tuple[ControlPoint, ...]]
    """That of the answers has only the checks with the latest one's model."""

    @property
    def problems(self) -> list[Problem]:
        """One for each chart whose latest point is out of control."""
        latest = {quantity: points[-1] for quantity, points in self.charts.items()}
        return [
            Problem(
                Code.OUT_OF_CONTROL,
                f"Out of control: {quantity} ({UNITS[quantity]}) at {round(point.value, 1):g}, where "
                f"{point.limits_text} is usual. {_ADVICE[quantity]}",
            )
            for quantity, point in latest.items()
            if not point.in_control
        ]

    @property
    def summary(self) -> str:
        if not self.readings:
            return "No check has been made yet."
        if self.problems:
            return " ".join(each.message for each in self.problems)
        compared = [quantity for quantity, points in self.charts.items() if len(points) > 1]
        if not compared:
            return "This is the first check. Later ones are compared with it."
        return f"In control: {', '.join(compared)} are as they were."


def record_check(tray: SortedLot, reference: str = REFERENCE, *, restart: bool = False) -> DailyChecks:
    """Add the reference `tray`, sorted or only counted, to its charts. `restart` makes it the new first check."""
    reading, earlier = _reading(tray, reference, restart), _readings(reference)
    if same := [each for each in earlier if each.picture == reading.picture and not restart]:
        raise MorphosortError(f"That is the picture of the check on {shown_time(same[0].time)}. Image the tray again.")
    make_folder(folder := _folder(reference))
    write_archive(folder / f"{len(earlier):06} {new_id()[:6]}.zip", _FORMAT, reading)
    return read_checks(reference)


def read_checks(reference: str = REFERENCE) -> DailyChecks:
    """Return the control charts of one reference tray."""
    readings = _readings(reference)
    readings = readings[max((place for place, each in enumerate(readings) if each.restarts), default=0) :]
    if not readings:
        return DailyChecks(reference, (), {})
    first, model = readings[0], readings[-1].model
    series = {
        Charted.COUNT: [(each.time, float(each.count)) for each in readings],
        Charted.SCALE: [(each.time, 100 * each.size / first.size) for each in readings],
        Charted.EXPOSURE: [(each.time, 100 + 100 * (each.grey - first.grey) / abs(first.grey)) for each in readings],
    }
    least = dict(_LEAST_HALF_WIDTH)
    if model:
        own = [each for each in readings if each.model == model]
        series[Charted.ANSWERS] = [(each.time, _percent_changed(own[0], each)) for each in own]
        least[Charted.ANSWERS] = max(least[Charted.ANSWERS], 100 / own[0].count)  # One borderline specimen may flip.
    charts = {quantity: tuple(control_chart(values, least[quantity])) for quantity, values in series.items()}
    return DailyChecks(reference, tuple(readings), charts)


def references() -> list[str]:
    """Return the names of the reference trays that have been checked."""
    firsts = (next(folder.glob("*.zip"), None) for folder in (data_folder() / "checks").glob("*/"))
    return sorted(read_archive(path, _FORMAT, Check).reference for path in firsts if path)


def control_chart(values: Sequence[tuple[str, float]], least_half_width: float) -> Iterator[ControlPoint]:
    """Yield the points of a Shewhart chart for individuals, each judged by the in-control points before it.

    The limits are 3σ from the mean of the first 20 such points, with σ from their moving range once there are five.
    """
    baseline: list[float] = []
    for time, value in values:
        centre = float(np.mean(baseline or [value]))
        sigma = np.abs(np.diff(baseline)).mean() / _MOVING_RANGE if len(baseline) >= _FEWEST_FOR_SPREAD else 0
        half_width = max(3 * float(sigma), least_half_width)
        yield (point := ControlPoint(time, value, centre, max(0, centre - half_width), centre + half_width))
        if point.in_control and len(baseline) < _BASELINE:
            baseline.append(value)


def _percent_changed(first: Check, later: Check) -> float:
    """Return the least share of the answers that must have changed. The specimens may lie in another order."""
    return 100 * (Counter(later.answers) - Counter(first.answers)).total() / later.count


def _reading(tray: SortedLot, reference: str, restarts: bool) -> Check:
    project, ids = tray.project, [each.specimen.id for each in tray.counted]
    pictures = [each.picture for each in project.trays] + [each for each in project.included if not each.tray]
    if tray.unread:
        raise MorphosortError("Not every file was read, so no check was made.")
    if not ids or any(PIXELS not in each.assets for each in pictures):
        raise MorphosortError("A daily check needs a picture or scan of a reference tray with specimens on it.")
    column = max(tray.sizes.columns, key=lambda each: each.quantity.power)
    sizes = column.values[np.isfinite(column.values)]
    grey = float(np.mean([tray.store.get(each.data).mean() for each in pictures]))
    if not len(sizes) or not grey:
        raise MorphosortError("No specimen of the reference tray could be measured. Image it again.")
    return Check(
        reference,
        now(),
        tray.details.operator,
        account(),
        picture=hashlib.sha256(" ".join(sorted(each.data for each in pictures)).encode()).hexdigest()[:16],
        count=len(ids),
        size=float(np.median(sizes) ** (1 / column.quantity.power)),
        grey=grey,
        model=model_title(tray.model),
        answers=dict(Counter(each.best for each in tray.counted)),
        restarts=restarts,
    )


def _folder(reference: str) -> Path:
    return data_folder() / "checks" / hashed_name(reference)


def _readings(reference: str) -> list[Check]:
    return [read_archive(path, _FORMAT, Check) for path in sorted(_folder(reference).glob("*.zip"))]
