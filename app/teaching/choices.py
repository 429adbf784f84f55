"""In the Validate step: which specimens teach, and the remedy for a backdrop that gives the classes away."""

from PySide6.QtWidgets import QWidget

from morphosort.app.controllers.context import Context
from morphosort.app.document.results import MODEL
from morphosort.engine.core.codes import Code
from morphosort.engine.project import edits
from morphosort.engine.project.types import ALL_CLASSES, AUTO
from morphosort.engine.workflows.teaching.backdrop import with_backdrop_masked
from morphosort.widgets.common import controls as ui


class TeachingChoices(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._document = context, context.document
        self._classes: tuple[str, ...] | None = None
        tooltip = "With few defects to show, teach with good specimens alone. Whatever is unlike them is flagged."
        self.good = ui.Choice("Teach with", (), tooltip).on_pick(self._choose)
        self.mask_button = ui.button(
            "Mask the backdrop",
            "Hide all but the specimen from the model, and validate again",
            self._mask_backdrop,
            style="primary",
        )
        self.setLayout(ui.form(("Teach with", self.good)))

    def refresh(self) -> None:
        project = self._document.project
        if project.classes != self._classes:
            self._classes = project.classes
            alone = [(f"Only “{name}”, as the good ones", name) for name in project.classes]
            every = [] if ALL_CLASSES in project.classes else [("Every specimen, as good ones", ALL_CLASSES)]
            self.good.offer([("All classes", ""), *alone, *every])
        self.good.show_value(project.recipe.good)
        self.mask_button.setVisible(self.goes_by_backdrop)

    @property
    def goes_by_backdrop(self) -> bool:
        result = None if self._document.is_stale(MODEL) else self._document.results.get(MODEL)
        return bool(result and any(each.code == Code.BACKDROP for each in result.value.validation.problems))

    def _choose(self) -> None:
        project, good = self._document.project, self.good.value
        method = AUTO if good else project.recipe.method
        self._document.edit("Choose what teaches", edits.with_recipe(project, good=good, method=method))

    def _mask_backdrop(self) -> None:
        self._document.edit("Mask the backdrop", with_backdrop_masked(self._document.project))
        self._context.window.commands.run("validate")
