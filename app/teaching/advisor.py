"""Describing the specimens in the background, and keeping the advice on labels up to date."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from morphosort.app.controllers.context import Context
from morphosort.app.shell.steps import Route, StepId
from morphosort.engine.core.problems import MorphosortError, sentence
from morphosort.engine.core.progress import Progress
from morphosort.engine.project.types import Project, Specimen
from morphosort.engine.workflows.labelling.advice import Advice, Suggestion, advise_on
from morphosort.engine.workflows.labelling.specimen_map import SpecimenMap, map_specimens
from morphosort.engine.workflows.teaching.tuners import describe_ahead

_DESCRIBING, _ADVISING = "describing", "advising"
_PAUSE_MS, _REDRAW_SECONDS = 300, 0.08


def _advise_after_redraw(
    specimen_map: SpecimenMap, project: Project, skipped: frozenset[str], progress: Progress
) -> Advice:
    """Return advice on labels after a short sleep, which lets the window draw a new label twice as fast."""
    time.sleep(_REDRAW_SECONDS)
    progress(0)
    return advise_on(specimen_map, project, progress, skipped=skipped)


class Advisor(QObject):
    """Computes descriptors and label suggestions in the background, pausing while an analysis runs."""

    changed = Signal()
    advised = Signal()

    def __init__(self, context: Context, is_wanted: Callable[[], bool]) -> None:
        """While `is_wanted` returns False, only the descriptors that validation will need are computed."""
        super().__init__(context)
        self._context, self._document, self._jobs = context, context.document, context.jobs
        self._is_wanted = is_wanted
        self.specimen_map: SpecimenMap | None = None
        """What the gallery and the map go by. Leaving specimens out does not change it, so the rest stay put."""
        self.advice: Advice | None = None
        self.trouble = ""
        self.stopped = False
        """By Cancel or by trouble, until the specimens change or `resume` is called."""
        self.skipped: frozenset[str] = frozenset()
        self._looks: dict[str, object] = {}
        """The assets of the specimens that are being described, or have been."""
        self._recipe: object = None
        self._arranged_by: object = None
        self._described: object = None
        self._labels: object = None
        self._compared = False
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._work)
        self._jobs.changed.connect(self._give_way)

    @property
    def is_current(self) -> bool:
        return self._compared and self.advice is not None and not self._jobs.is_running(_ADVISING)

    @property
    def _is_too_early(self) -> bool:
        """Whether the person only measures, or is still mending the outlines."""
        steps = self._context.window.steps
        return steps.route is not Route.TEACH or steps.current is StepId.FIND

    def suggestion_for(self, specimen: Specimen) -> Suggestion | None:
        """Return the latest suggestion for a specimen, unless an edit has since made it meaningless."""
        found = self.advice.suggestions.get(specimen.id) if self.advice else None
        if found is None or specimen.excluded or specimen.given_label:
            return None
        return found if found.label in self._document.project.classes else None

    def refresh(self) -> None:
        project = self._document.project
        looks: dict[str, object] = {each.id: each.assets for each in project.included}
        recipe = project.recipe.seed, project.recipe.settings
        covered = looks.items() <= self._looks.items() if self._compared and len(looks) > 1 else looks == self._looks
        if not covered or recipe != self._recipe:
            self._looks, self._recipe = looks, recipe
            self._cancel(_DESCRIBING, _ADVISING)
            self._compared, self._described, self._labels, self.stopped, self.trouble = False, None, None, False, ""
            if len(looks) < 2:
                self.specimen_map = self.advice = None
        if self._compared:
            self._work()
        else:
            self._pause.start()

    def resume(self) -> None:
        self.stopped, self.trouble = False, ""
        self._work()
        self.changed.emit()

    def skip(self, ids: frozenset[str]) -> None:
        """Set the specimens that are not to be asked about."""
        self.skipped = ids
        self._work()

    def _work(self) -> None:
        """Start the next job that is due: describing the specimens, or advising on the present labels."""
        if len(self._looks) < 2 or self.stopped or self._is_too_early:
            return
        project, store, wanted = self._document.project, self._document.store, self._is_wanted()
        labels = project.contents, project.classes, project.confidence, self.skipped
        if self._compared and self.specimen_map and wanted and labels != self._labels:
            self._labels, work = labels, partial(_advise_after_redraw, self.specimen_map, project, self.skipped)
            self._context.run("ahead", work, self._take_advice, key=_ADVISING, failed=self._fail)
        task = wanted or project.recipe.method
        if self._compared or self._described == task or self._analysis_runs():
            return
        self._cancel(_DESCRIBING)
        self._described = task
        describe = partial(map_specimens if wanted else describe_ahead, project, store)
        title = "Describing the specimens"
        job = self._context.run("ahead", describe, self._take_map, title=title, key=_DESCRIBING, failed=self._fail)
        job.on_cancel = self._stop
        self.changed.emit()

    def _take_map(self, specimen_map: SpecimenMap | None) -> None:
        if specimen_map:
            self._compared = True
            # Nothing may move under the pointer because a scale was set or a point was moved.
            if self.specimen_map and self.specimen_map.ids == specimen_map.ids and self._arranged_by == self._recipe:
                specimen_map = replace(specimen_map, clusters=self.specimen_map.clusters, order=self.specimen_map.order)
            self.specimen_map, self._arranged_by = specimen_map, self._recipe
            self._work()
            self.changed.emit()

    def _take_advice(self, advice: Advice) -> None:
        self.advice = advice
        self.changed.emit()
        self.advised.emit()

    def _fail(self, error: Exception) -> None:
        """Stop, and keep the cause in `trouble`. Only unexpected errors get a notice, as nobody asked for this work."""
        self.specimen_map = self.advice = None
        self._compared = False
        self.trouble = sentence(str(error)) or "There is not enough memory."
        self._stop()
        if not isinstance(error, MorphosortError | MemoryError):
            self._context.window.show_error(error)

    def _stop(self) -> None:
        self.stopped, self._described, self._labels = True, None, None
        self.changed.emit()

    def _analysis_runs(self) -> bool:
        return any(job.lane == "analysis" and job.owner is self._context for job in self._jobs.active)

    def _give_way(self) -> None:
        """Cancel describing while an analysis runs, and schedule it again afterwards."""
        if not self._analysis_runs():
            if (
                self._described is None
                and not (self.stopped or self._pause.isActive() or self._is_too_early)
                and len(self._looks) > 1
            ):
                self._pause.start()
        elif self._jobs.is_running(_DESCRIBING):
            self._described = None
            self._cancel(_DESCRIBING)

    def _cancel(self, *keys: str) -> None:
        """Cancel the jobs with these keys. Unlike the user's Cancel, this does not stop later work."""
        ours = [job for job in self._jobs.active if job.key in keys]
        for job in ours:
            job.on_cancel = lambda: None
        self._jobs.cancel(ours.__contains__)
