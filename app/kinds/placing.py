"""Automatic placing in the window: place the rest, confirm the least certain first, and learn from corrections."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject

from morphosort.app.controllers.context import Context
from morphosort.app.controllers.presenter import UnfinishedWork
from morphosort.app.document.results import MODEL
from morphosort.app.shell import network
from morphosort.app.shell.commands import Command
from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import count_of
from morphosort.engine.core.progress import Progress
from morphosort.engine.kinds.landmarks.pictures import pictured
from morphosort.engine.kinds.landmarks.placing import digitising
from morphosort.engine.kinds.landmarks.placing.accuracy import FEWEST_DIGITISED, error_text, placer_problems
from morphosort.engine.kinds.landmarks.placing.automatic import open_points, place_points
from morphosort.engine.kinds.landmarks.placing.teaching import digitised, teach_placer
from morphosort.engine.learning.placer import MOST_TRUSTED_ERROR, TaughtPlacer
from morphosort.engine.networks.weights import DINOV2
from morphosort.engine.project import edits
from morphosort.engine.project.assets import PHOTO
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Specimen
from morphosort.widgets.kinds.landmarks.placing import PlacingBar, PlacingSheet
from morphosort.widgets.kinds.landmarks.view import LandmarkView

_PLACE = Command("place-rest", "Place the rest a&utomatically", "Place the landmarks on the photos that have none")
_CONFIRM = Command("confirm-points", "Confirm the land&marks", "The selected specimens' placed landmarks are right")
_LEARN, _SHEET = "learn-placing", "placing-sheet"
_MOST_ON_A_SHEET = 48
_Outcome = tuple[TaughtPlacer | None, list[Specimen]]


class _WorkLeft:
    """A project's photos by their state, counted once for each version of the project."""

    def __init__(self, project: Project, store: Store) -> None:
        self.project, self.examples = project, digitised(project, store)
        self.waiting = [
            each
            for each in project.included
            if each.points.missing
            and not each.points.closed
            and (not self.examples or each.shape == self.examples[0].shape)
            and len(open_points(each, store)) > len(each.points.unconfirmed)
        ]
        """Those with points that nobody has placed."""
        self.queue = digitising.least_certain_first(project.included)
        """Those with points to confirm."""


class PlacingController(QObject):
    def __init__(self, context: Context, view: LandmarkView) -> None:
        super().__init__(context)
        self.context, self.document, self.bar = context, context.document, PlacingBar()
        self._more_to_learn = False
        self._counted = _WorkLeft(self.document.project, self.document.store)
        view.below.insertWidget(0, self.bar)
        context.offer(_PLACE, self._place, self._obstacle)
        context.offer(
            _CONFIRM, self._ask_to_confirm, lambda: "" if self._selected else "Select unconfirmed landmarks first."
        )
        run = context.window.commands.run
        view.add_key("P", partial(run, _PLACE.name))
        view.add_key("C", partial(run, _CONFIRM.name))
        self.bar.place_wanted.connect(partial(run, _PLACE.name))
        self.bar.confirm_wanted.connect(partial(run, _CONFIRM.name))
        self.bar.install_wanted.connect(partial(run, network.COMMAND))
        self.bar.sheet_wanted.connect(self._open_sheet)
        self.bar.by_hand_wanted.connect(self._by_hand)
        for signal in (self.document.changed, self.document.selection_changed, context.jobs.changed):
            signal.connect(self.refresh)

    @property
    def _work_left(self) -> _WorkLeft:
        if self._counted.project is not self.document.project:
            self._counted = _WorkLeft(self.document.project, self.document.store)
        return self._counted

    @property
    def _queue(self) -> list[Specimen]:
        return self._work_left.queue

    @property
    def _selected(self) -> list[Specimen]:
        return [each for each in self.document.selected if each.points.unconfirmed]

    @property
    def _models_placer(self) -> TaughtPlacer | None:
        return model.placer if (model := self.context.lot_model) else None

    def _obstacle(self) -> str:
        examples, waiting = self._work_left.examples, self._work_left.waiting
        if not waiting:
            return "No photo is waiting for its landmarks."
        if DINOV2.missing():
            return "Automatic placing needs the pretrained network, which is not installed."
        if len(examples) < FEWEST_DIGITISED and not self._models_placer:
            more = count_of(FEWEST_DIGITISED - len(examples), "more photo" if examples else "photo")
            return f"Digitise {more}, and the rest can be placed automatically."
        return "Placing the landmarks…" if self.context.jobs.is_running(_PLACE.name) else ""

    def refresh(self) -> None:
        examples, waiting, queue = self._work_left.examples, self._work_left.waiting, self._queue
        current = self.document.current
        obstacle, parts, warning = self._obstacle(), [], False
        if queue:
            error, doubtful = queue[0].points.error, sum(each.main.doubtful for each in queue)
            untrusted = error is not None and error > MOST_TRUSTED_ERROR
            warning = untrusted or bool(current and current.main.doubtful)
            parts += ["This placing is doubtful."] if warning and not untrusted else []
            parts += [f"{len(queue):,} to confirm" + (", least certain first." if queue[1:] else ".")]
            parts += [f"{doubtful:,} doubtful."] if doubtful and not untrusted else []
            parts += [] if error is None else [error_text(error)]
        elif waiting and len(waiting) + len(examples) > 1:
            parts += [obstacle or f"{count_of(len(examples), 'photo')} digitised, {len(waiting):,} to go."]
        self.bar.show_state(
            " ".join(parts) if (current and current.key_of(PHOTO)) or queue else "",
            warning=warning,
            may_place=not obstacle,
            selected=len(self._selected),
            waiting=len(queue),
            needs_network=bool(waiting and DINOV2.missing()),
        )

    def unfinished_work(self) -> UnfinishedWork | None:
        """Return what is left to digitise or confirm. Once a model is validated, placing is taken as done."""
        examples, waiting, queue = self._work_left.examples, self._work_left.waiting, self._queue
        run = self.context.window.commands.run
        if not (waiting or queue) or (self.context.teaches and MODEL in self.document.results):
            return None
        if queue:
            advice = "Drag any that are wrong. Press C to confirm a photo."
            confirming = ("Confirm this photo", partial(run, _CONFIRM.name)) if self.document.current in queue else None
            return UnfinishedWork(f"{count_of(len(queue), 'photo')} to confirm", advice, confirming)
        headline = f"{count_of(len(waiting), 'specimen')} to digitise"
        if not self._obstacle():
            return UnfinishedWork(
                headline, "Or go on by hand.", ("Place the rest automatically", partial(run, _PLACE.name))
            )
        if len(examples) > 1 and not any(each.key_of(PHOTO) for each in waiting):
            return None
        ids = [each.id for each in waiting]
        following = next((each for each in ids if each not in self.document.selection), ids[0])
        next_photo = "Next photo to digitise", partial(self.context.pick, [following], quietly=True)
        return UnfinishedWork(headline, "Click the landmarks on the photo, in their order.", next_photo)

    def following(self, specimen: Specimen) -> str | None:
        """Return the id of the next least certain specimen, if this one is unconfirmed."""
        ids = [each.id for each in self._queue]
        return ids[(ids.index(specimen.id) + 1) % len(ids)] if specimen.id in ids and len(ids) > 1 else None

    def first(self) -> Specimen | None:
        return next(iter(self._queue), None)

    def _show_least_certain(self) -> None:
        if first := self.first():
            self.context.pick([first.id], quietly=True)

    def _work(self, specimens: Sequence[Specimen], project: Project, unplaced: bool, progress: Progress) -> _Outcome:
        """Teach a placer, unless the lot's model has one, and place the specimens' points. This runs in a job."""
        # Teaching takes about as long as placing twelve photos.
        store, share = self.document.store, 12 / (12 + len(specimens))
        placer = self._models_placer or teach_placer(project, store, progress.part(0, share))
        if placer is None:
            return None, list(specimens)
        return placer, place_points(placer, specimens, store, progress.part(share, 1), unplaced=unplaced)

    def _place(self) -> None:
        before = list({each.id: each for each in (*self._work_left.waiting, *self._queue)}.values())

        def done(outcome: _Outcome) -> None:
            placed = digitising.with_placings(self.document.project, before, outcome[1])
            self.document.edit("Place the rest", placed)
            self._tell(outcome[0])
            self._show_least_certain()

        self.context.jobs.cancel(lambda job: job.key == _LEARN)
        work = partial(self._work, before, self.document.project, True)
        self.context.run("analysis", work, done, title="Placing landmarks", key=_PLACE.name)

    def _tell(self, placer: TaughtPlacer | None) -> None:
        notices = self.context.window.notices
        notices.withdraw("placing")
        notices.post_problems("placing", [p for p in placer_problems(placer) if p.specimens] if placer else [])

    def _ask_to_confirm(self) -> None:
        unseen = sum(each.main.doubtful and each.id != self.document.selection[0] for each in self._selected)
        if unseen:
            question = (
                f"{count_of(unseen, 'doubtful specimen is', 'doubtful specimens are')} selected but not in view. Once "
                "confirmed, their landmarks count as checked by you, and teach the placing of others."
            )
            self.context.window.dialogs.choice(question, {"Confirm them all": self._confirm})
        else:
            self._confirm()

    def _confirm(self) -> None:
        specimens = list(map(digitising.confirmed, self._selected))
        self.document.edit("Confirm the landmarks", edits.substitute(self.document.project, specimens))
        if self.context.teaches:  # A lot has its own order of review.
            self._show_least_certain()
        self.learn_from(specimens)

    def _open_sheet(self) -> None:
        sheet, store = PlacingSheet(self.context.window), self.document.store
        shown: dict[str, Specimen] = {}

        def fill() -> None:
            queue = self._queue
            some = queue[:_MOST_ON_A_SHEET]

            def work(progress: Progress) -> list[Array]:
                return [pictured(store.get(each.data), each, store, sheet.SIDE) for each in progress.over(some)]

            def done(pictures: list[Array]) -> None:
                shown.update({each.id: each for each in some})
                sheet.show_photos(some, pictures, len(queue))

            self.context.run("view", work, done, title="Drawing the photos", key=_SHEET)

        def confirm(ids: list[str]) -> None:
            """Confirm the points that were seen, even if the placer has moved them since."""
            project = self.document.project
            seen = [digitising.confirmed(replace(project.by_id[each], assets=shown[each].assets)) for each in ids]
            self.document.edit("Confirm the landmarks", edits.substitute(project, seen))
            (fill if self._queue else sheet.close)()

        sheet.confirmed.connect(confirm)
        sheet.opened.connect(lambda chosen: self.context.pick([chosen]))
        sheet.opened.connect(sheet.close)
        sheet.finished.connect(lambda: self.context.jobs.cancel(lambda job: job.key == _SHEET))
        fill()
        sheet.open()

    def _by_hand(self) -> None:
        cleared = [digitising.without_unconfirmed(each, self.document.store) for each in self._selected]
        self.document.edit("Place by hand", edits.substitute(self.document.project, cleared))

    def learn_from(self, edited: Sequence[Specimen]) -> None:
        """Teach the placer again and redo the unconfirmed points, if a person finished one of these differently."""
        finished = (each.points for each in edited if not (each.points.missing or each.points.unconfirmed))
        if any(each.corrections or not each.doubt for each in finished):
            self._more_to_learn = True
            self._learn()

    def _learn(self) -> None:
        jobs, before, examples = self.context.jobs, self._queue, self._work_left.examples
        if not self._more_to_learn or jobs.is_running(_LEARN) or jobs.is_running(_PLACE.name):
            return
        self._more_to_learn = False
        if not before or len(examples) < FEWEST_DIGITISED or DINOV2.missing() or self._models_placer:
            return

        def done(outcome: _Outcome) -> None:
            project, shown = self.document.project, self.document.selection[:1]
            # It is dropped if an example's edit was undone. Points never move under the user's eyes.
            if {(each.id, each.data) for each in examples} <= {
                (each.id, each.data) for each in self._work_left.examples
            }:
                after = [old if old.id in shown else new for old, new in zip(before, outcome[1], strict=True)]
                placed = digitising.with_placings(project, before, after)
                # It belongs to the edit that caused it, and is no step of its own to undo.
                self.document.amend(lambda each: placed if each is project else each)
                self._tell(outcome[0])
            self._learn()

        work = partial(self._work, before, self.document.project, False)
        self.context.run("analysis", work, done, title="Learning from the correction", key=_LEARN)
