"""The window while a project is being taught."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from morphosort.app.controllers import exports
from morphosort.app.controllers.evidence import EvidenceLoader
from morphosort.app.controllers.presenter import Presenter
from morphosort.app.controllers.result_tabs import ResultSource, ResultTabs
from morphosort.app.document.results import MODEL
from morphosort.app.lab.model_tiles import add_model_tile
from morphosort.app.shell.docks import Dock
from morphosort.app.shell.steps import Route, Step, StepId
from morphosort.app.teaching.label_step import LabelStep
from morphosort.app.teaching.labelling import LabelController
from morphosort.app.teaching.steps import TeachingSteps
from morphosort.app.teaching.studies import offer_studies
from morphosort.app.workspace import Workspace
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Finding, count_of
from morphosort.engine.core.progress import Progress
from morphosort.engine.learning.model import FILTER, Model
from morphosort.engine.learning.validation.held_out import Validation
from morphosort.engine.project import edits
from morphosort.engine.project.assets import PHOTO
from morphosort.engine.project.formats.outputs import Output
from morphosort.engine.project.share_limits import limits_error
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import AUTO, Project
from morphosort.engine.reports.validation import validation_report
from morphosort.engine.workflows.inputs import checks
from morphosort.engine.workflows.inputs.history import validations_of
from morphosort.engine.workflows.placing import with_placer
from morphosort.engine.workflows.teaching import summaries
from morphosort.engine.workflows.teaching.train import teach_model
from morphosort.widgets.labelling.arranging import class_text
from morphosort.widgets.panels.settings import SettingsPanel
from morphosort.widgets.results.mistakes import Mistakes
from morphosort.widgets.results.validation import ValidationPage
from morphosort.widgets.scoring.earlier import EarlierValidations
from morphosort.widgets.specimens.listing import Listing, Text, sheet_columns

_CONTEXT_MENU = ("new-class", "accept-selected", "rename-class", "set-group", "exclude", "remove", "split-tray")


class ProjectWorkspace(Workspace):
    def __init__(self, presenter: Presenter, start_lot: Callable[[Model], object], *, to_teach: bool | None) -> None:
        """`to_teach` is the person's choice of Teach or Measure on the home page, if they made one."""
        super().__init__(presenter)
        self._to_teach = to_teach
        self._checked: tuple[object, Sequence[Finding], str] = (None, (), "")
        """The state that was last checked, with its findings and their note."""
        self.labelling, self.result_tabs = LabelController(self.context), ResultTabs(self.context)
        self.browser.add_menu([self.window.commands.actions[name] for name in _CONTEXT_MENU])
        self.settings_panel = SettingsPanel(self.context.kind.learning.methods, self.presenter.controls)
        self.settings_panel.method_chosen.connect(lambda name: self._change_recipe("Choose the method", method=name))
        self.settings_panel.plan_changed.connect(
            lambda folds, seed: self._change_recipe("Change the folds", folds=folds, seed=seed)
        )
        self.settings_panel.setting_fixed.connect(lambda name, value: self.context.fix_settings({name: value}))
        self.context.bind("check", self._check, self.context.needs_specimens)
        self.context.bind("validate", self.validate, self.context.teaching_obstacle)
        self.context.bind("save-model", self._save_model, self._unfit_model)
        self.context.bind("sort", lambda: start_lot(self.model), self._unfit_model)
        self.context.bind("report", self._report, self._without_model)
        self.result_tabs.add(MODEL, ResultSource(self.validate, self._validation_page))
        self.presenter.add_results(self.result_tabs)
        offer_studies(self.context, self.result_tabs, self.presenter, self.measuring)
        self.result_tabs.revealed.connect(self._reveal)
        self.label_step = LabelStep(self.context, self.labelling)
        self.label_step.advisor.changed.connect(self._show_advice)
        self.teaching = TeachingSteps(self.context, self.result_tabs, self.label_step.panel, self.presenter)
        self.window.steps.changed.connect(self._follow_step)
        self.context.imported.connect(self._show_imported)
        self.document.result_changed.connect(self.refresh)

    @property
    def _route_key(self) -> str:
        return f"routes/{self.document.project.id}"

    @property
    def route(self) -> Route:
        """The route that the person chose now or last time, or else Teach if there are classes."""
        to_teach = self._to_teach
        if to_teach is None:
            last = self.window.preferences.text(self._route_key)
            to_teach = last == Route.TEACH if last else bool(self.document.project.classes)
        return Route.TEACH if to_teach else Route.MEASURE

    @property
    def model(self) -> Model:
        """The validated model, with the choices that need no new validation."""
        project = self.document.project
        model: Model = self.document.results[MODEL].value
        # Once it is saved it goes by its file's name here too, so that its lots and reports all call it the same.
        name = self.window.preferences.text(f"model-names/{model.identity}", self.document.name)
        return replace(
            model, name=name, confidence=project.confidence, template=project.template, limits=project.limits or ()
        )

    def panels(self) -> dict[Dock, QWidget]:
        return {
            Dock.MAP: self.label_step.map,
            Dock.SETTINGS: self.settings_panel,
            Dock.RESULTS: self.result_tabs.stack,
        }

    def steps(self) -> list[Step]:
        return self.teaching.steps()

    def first_step(self) -> StepId:
        following = super().first_step()
        return StepId.VALIDATE if following is StepId.SAVE else following

    def _show_imported(self) -> None:
        steps = self.window.steps
        if self._to_teach is None and self.document.project.classes:
            steps.take_route(Route.TEACH)
        steps.go(self.first_step())
        if steps.current in (StepId.IMPORT, StepId.FIND):
            self.presenter.show_imported()

    def _follow_step(self) -> None:
        steps = self.window.steps
        if self.document.project.specimens and self.window.preferences.text(self._route_key) != steps.route:
            self.window.preferences.remember(self._route_key, steps.route)
        if isinstance(page := self.result_tabs.pages.get(MODEL), ValidationPage):
            page.show_details(shown=steps.shows_details)

    def _reveal(self, name: str) -> None:
        if name != MODEL:
            self.measuring.show_view(name)
        elif self.window.steps.current in (StepId.VALIDATE, StepId.SAVE):  # Whoever has gone on to label is left to it.
            self.window.steps.refresh()
            self.window.docks.reveal(Dock.RESULTS)
            self._follow_step()
        elif self.window.steps.current is StepId.MEASURE:
            self.measuring.enter()

    def listing(self) -> Listing:
        columns: dict[str, Text] = {
            "Name": lambda specimen: specimen.name,
            "Class": partial(class_text, lambda specimen: None),
            "Group": lambda specimen: specimen.group or specimen.sequence,
            "Note": lambda s: "excluded" if s.excluded else "cut off" if s.cut_off else s.main.note,
        }
        specimens = self.document.project.specimens
        for title in ("Class", "Group", "Note"):
            if not any(map(columns[title], specimens)):
                del columns[title]
        extra = sheet_columns(specimens, columns)
        facts = [*columns.keys() & {"Group"}, *extra]
        plain = Listing(specimens, columns | extra, self.context.class_of, self.context.marks, self.look, facts=facts)
        return self.label_step.listing(plain)

    def _show_advice(self) -> None:
        if not self.context.has_ended:
            self.browser.show_listing(self.listing())
            self.label_step.refresh()
            self.show_commands()

    def refresh(self) -> None:
        self.label_step.advisor.refresh()
        super().refresh()
        project = self.document.project
        method = (
            project.recipe.method
            if project.recipe.method in {each.name for each in self.context.kind.learning.methods}
            else AUTO
        )
        # Whatever is fixed stays in sight, even if this method ignores it.
        fixed = {
            name: each for name, each in self.context.kind.settings_of(AUTO).items() if name in self.context.settings
        }
        self.settings_panel.show_recipe(project.recipe, self.context.kind.settings_of(method) | fixed)
        self.label_step.refresh()
        self.result_tabs.refresh()
        self.teaching.refresh()
        if isinstance(page := self.result_tabs.pages.get(MODEL), ValidationPage):
            page.show_confidence(project.confidence)

    def follow_selection(self) -> None:
        super().follow_selection()
        self.label_step.follow_selection()
        self.result_tabs.show_selection()

    def redraw(self) -> None:
        self.label_step.map.redraw()
        for page in self.result_tabs.pages.values():
            page.redraw()

    def settled(self) -> None:
        """Run the checks, unless this state has been checked, and add the labels that the model disputes."""
        document = self.document
        project, result = document.project, document.results.get(MODEL)
        teaches = self.window.steps.route is Route.TEACH
        state = project.contents, project.recipe, project.confidence, id(result), teaches
        self.presenter.settled()
        if state == self._checked[0]:  # Undo can lead back here while another state is being checked.
            self.context.jobs.cancel(lambda job: job.key == "check")
            if self.context.findings is not self._checked[1]:
                self.context.show_findings(*self._checked[1:])
            return
        model: Model | None = result.value if result else None
        truth = dict(zip(model.validation.ids, model.validation.truth, strict=True)) if model else {}

        def done(findings: tuple[Finding, ...]) -> None:
            # A dispute is over once its specimen has been relabelled or left out.
            disputes = [
                each
                for each in (checks.disputed(model, project.confidence) if model else ())
                if model
                and (s := project.by_id.get(each.ids[0]))
                and not s.excluded
                and s.label == model.classes[truth[s.id]]
            ]
            note = "Validate to check the labels too." if teaches and not model else ""
            if model and model.ungrouped_gain is not None:
                note = summaries.ungrouped_text(model.ungrouped_gain)
            if model and model.validation.shortfall(project.confidence):
                note = f"Labels are not checked until the model can be sure. {note}"
            relevant = (each for each in findings if teaches or each.code is not Code.UNLABELLED)
            self._checked = state, [*relevant, *disputes], note
            self.context.show_findings(*self._checked[1:])

        self.context.run(
            "checks",
            lambda progress: checks.check(project, document.store, progress),
            done,
            title="Checking",
            key="check",
        )

    def _without_model(self) -> str:
        if MODEL not in self.document.results:
            return "Press Validate first."
        return "The project has changed. Validate again first." if self.document.is_stale(MODEL) else ""

    def _unfit_model(self) -> str:
        if obstacle := self._without_model():
            return obstacle
        return limits_error(self.document.project.limits or (), self.document.results[MODEL].value.classes)

    def _change_recipe(self, text: str, **values: object) -> None:
        self.document.edit(text, edits.with_recipe(self.document.project, **values))

    def _check(self) -> None:
        self.window.docks.reveal(Dock.CHECK)
        self.settled()

    def validate(self) -> None:
        def show_so_far(validation: Validation) -> None:
            folds = count_of(len(validation.choices), "fold")
            text = f"So far, after {folds}: {summaries.headline(validation)}"
            self.teaching.validating.say("Validating…", text)
            if page := self.result_tabs.pages.get(MODEL):
                page.so_far.setText(text)
                page.so_far.show()

        def stopped() -> None:
            self.teaching.refresh()
            if page := self.result_tabs.pages.get(MODEL):
                page.so_far.hide()

        def teach(project: Project, store: Store, progress: Progress) -> Model:
            share = 0.5 if any(each.key_of(PHOTO) for each in project.included) else 1
            model = teach_model(project, store, progress.part(0, share), relay)
            return with_placer(model, project, store, progress.part(share, 1))

        relay = self.context.jobs.relay(lambda: job, show_so_far)
        job = self.result_tabs.run(MODEL, "Validating", teach)
        job.on_cancel = job.on_failure = stopped
        self.window.steps.go(StepId.VALIDATE)
        self.teaching.validating.say("Validating…", "The first figures appear in a moment.")

    def _validation_page(self, project: Project, model: Model) -> ValidationPage:
        page, document = ValidationPage(project, model), self.document
        page.confidence.chosen.connect(
            lambda level: document.edit("Set the confidence", replace(document.project, confidence=level))
        )
        if len(validations := validations_of(project, document.store)) > 1:
            page.add_tab(
                "Earlier", partial(EarlierValidations, validations, self.window.commands.actions["score"].trigger)
            )
        page.mistakes_drawn.connect(partial(self._explain, model))
        return page

    def _explain(self, model: Model, mistakes: Mistakes) -> None:
        evidence = EvidenceLoader(self.context, self.presenter, model, mistakes.evidence)

        def examine(specimen_id: str, answer: str, truth: str) -> None:
            if specimen := self.document.project.by_id.get(specimen_id):
                if model.validation.good_only:
                    truth, answer = model.classes
                evidence.show(specimen, answer, truth)

        mistakes.examined.connect(examine)
        mistakes.evidence.alike_picked.connect(
            lambda name: self.context.pick([each.id for each in self.document.project.specimens if each.name == name])
        )

    def _save_model(self) -> None:
        model, inputs = self.model, self.teaching.model_state
        preferences, identity = self.window.preferences, self.document.results[MODEL].value.identity

        def write(path: Path) -> Path:
            replace(model, name=path.stem).save(path)
            return path

        def saved(path: Path) -> None:
            preferences.remember(f"model-names/{identity}", path.stem)
            add_model_tile(preferences, model, path)
            if not self.context.has_ended:
                self.teaching.note_saved(inputs)

        exports.export(self.context, "Save the model", model.name, [FILTER], write, saved, output=Output.MODEL)

    def _report(self) -> None:
        model = self.model
        exports.save_report(self.context, f"Validation of {self.document.name}", lambda: validation_report(model))
