"""The steps of teaching: how each arranges the panels, what it says, and when it is done."""

from collections import Counter
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from morphosort.app.controllers.context import Context
from morphosort.app.controllers.find import held_in, onward_text
from morphosort.app.controllers.presenter import Presenter
from morphosort.app.controllers.result_tabs import ResultTabs
from morphosort.app.document.results import MODEL
from morphosort.app.shell.docks import Arrangement, Dock, around
from morphosort.app.shell.steps import Step, StepId
from morphosort.app.teaching.choices import TeachingChoices
from morphosort.engine.learning.model import Model
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.limits import LimitsEditor
from morphosort.widgets.panels.step import StepPanel

_MODEL_DETAILS = Dock.SETTINGS, Dock.CHECK


class TeachingSteps(QObject):
    def __init__(self, context: Context, results: ResultTabs, label_panel: QWidget, presenter: Presenter) -> None:
        super().__init__(context)
        self._context, self._document, self._results = context, context.document, results
        self._bar, self._label_panel = context.window.steps, label_panel
        self._presenter = presenter
        button = context.window.commands.button
        self._onward = ui.button(
            "", "Go to the next step", lambda: self._bar.go(self._bar.following.id), style="primary"
        )
        self.importing = StepPanel(*map(button, ("import-folder", "import-files", "split-tray")), primary=self._onward)
        self._validate = button("validate", primary=True)
        self._to_saving = ui.button("Go on: Save model  ›", "", partial(self._bar.go, StepId.SAVE), style="primary")
        self.choices = TeachingChoices(context)
        onward = ui.column(self._validate, self._to_saving, self.choices.mask_button)
        self.validating = StepPanel(self.choices, primary=onward)
        self.limits = LimitsEditor()
        self.limits.changed.connect(
            lambda limits: self._document.edit("Set the limits", replace(self._document.project, limits=limits))
        )
        self._save, self._sort = button("save-model", primary=True), button("sort")
        self.saving = StepPanel(
            *map(button, ("report", "score")),
            ui.label("Pass or fail", style="lead"),
            ui.label("A lot passes if its shares meet these limits. They are saved with the model.", style="quiet"),
            self.limits,
            primary=ui.column(self._save, self._sort),
        )
        self._bar.changed.connect(self.refresh)

    def steps(self) -> list[Step]:
        turn_to_model = partial(self._results.turn_to, MODEL)
        return [
            Step(
                StepId.IMPORT,
                "Import",
                "tray-arrow-down",
                "Bring specimens in, and see that they were read well",
                partial(around, Dock.VIEWER),
                self.importing,
                (Dock.CHECK, Dock.SETTINGS),
                self._imported,
                self._presenter.show_imported,
            ),
            Step(
                StepId.LABEL,
                "Label",
                "tag-multiple-outline",
                "Give the specimens their classes",
                self._for_labelling,
                self._label_panel,
                (Dock.CHECK,),
                self._labelled,
                self._presenter.show_one,
            ),
            Step(
                StepId.VALIDATE,
                "Validate",
                "school-outline",
                "Teach a model, and see how it does on specimens that it has not seen",
                self._around_model,
                self.validating,
                _MODEL_DETAILS,
                self._validated,
                turn_to_model,
            ),
            Step(
                StepId.SAVE,
                "Save model",
                "content-save-outline",
                "Keep the model as one file, to sort each day's lot with",
                self._around_model,
                self.saving,
                _MODEL_DETAILS,
                self._saved,
                turn_to_model,
            ),
        ]

    def _for_labelling(self) -> Arrangement:
        if self._presenter.shows_many:
            return around(Dock.VIEWER, Dock.SPECIMENS, Dock.MAP)
        beside, sheet, step = around(Dock.SPECIMENS, Dock.VIEWER, Dock.MAP)
        return sheet, beside, step

    def _around_model(self) -> Arrangement:
        has_result = MODEL in self._results.pages
        return around(Dock.RESULTS, Dock.VIEWER, Dock.SPECIMENS) if has_result else around(Dock.VIEWER)

    def _imported(self) -> bool:
        return bool(self._document.project.included)

    def _labelled(self) -> bool:
        project = self._document.project
        every = not self._context.teaching_obstacle() and all(
            each.label or project.recipe.good for each in project.included
        )
        return every or self._validated()

    def _validated(self) -> bool:
        return MODEL in self._document.results and not self._document.is_stale(MODEL)

    @property
    def _saved_key(self) -> str:
        return f"saved-models/{self._document.project.id}"

    def _saved(self) -> bool:
        saved = self._context.window.preferences.text(self._saved_key)
        return self._validated() and saved == self.model_state

    @property
    def model_state(self) -> str:
        """A text that changes whenever the model would have to be saved again."""
        return " ".join([self._document.results[MODEL].inputs, *map(str, self._document.project.limits or ())])

    def note_saved(self, inputs: str) -> None:
        self._context.window.preferences.remember(self._saved_key, inputs)
        self.refresh()
        self._bar.refresh()

    def refresh(self) -> None:
        context, project = self._context, self._document.project
        headline = held_in(project) if project.included else "Nothing is imported yet"
        self.importing.say(headline, "Drop more files or folders anywhere on the window.")
        if self._bar.current is StepId.IMPORT:
            ui.retitle(self._onward, onward_text(self._bar.following))
        validated = self._validated()
        self.choices.refresh()
        result = self._document.results.get(MODEL)
        sizes = Counter(each.label for each in project.included)
        classes = result.value.classes if result and validated else project.classes
        self.limits.show_limits(classes, project.limits or (), max(classes, key=sizes.__getitem__, default=""))
        self._to_saving.setVisible(validated)
        ui.restyle(self._to_saving, look="row" if self.choices.goes_by_backdrop else "primary")
        for each, is_main in (
            (self._validate, not validated),
            (self._save, not self._saved()),
            (self._sort, self._saved()),
        ):
            each.set_primary(primary=is_main)
        if not context.jobs.is_running(MODEL):
            self.validating.say(*self._validating_words())
        if self._saved():
            self.saving.say("The model is saved", "Sort new specimens with it now, or open it another day.")
        elif validated and (shortfall := self._shortfall()):
            advice = f"You can save it, but would check every specimen. {shortfall}"
            self.saving.say("The model cannot sort alone yet", advice)
        elif validated:
            self.saving.say(
                "The model is ready", "Save it as one file, which sorts lots on any computer with Morphosort."
            )
        else:
            self.saving.say(
                "There is no model to save yet", "Validate first, so that the model is one that has been tested."
            )

    def _shortfall(self) -> str:
        model: Model = self._document.results[MODEL].value
        return model.validation.shortfall(self._document.project.confidence)

    def _validating_words(self) -> tuple[str, str]:
        if obstacle := self._context.teaching_obstacle():
            return "Label some specimens first", obstacle
        if self.choices.goes_by_backdrop:
            return "The backdrop gives the classes away", "Hide it from the model, and see how well that does."
        if self._validated():
            return "The model is tested", "If it does well enough, save it. If not, label more."
        if MODEL in self._document.results:
            return "The project has changed", "Validate again to bring the model up to date."
        return "Ready to validate", "Press Validate to see how well these specimens can be sorted."
