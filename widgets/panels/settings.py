"""The Settings panel: the method, the kind's own controls, and everything else under Advanced."""

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.core.settings import Setting
from morphosort.engine.learning.method import Method
from morphosort.engine.project.types import AUTO, Recipe
from morphosort.widgets.common import controls as ui

_AUTO_HELP = (
    "Blends several ways of looking at a specimen, each weighted by how well it does. The score allows for that."
)


class SettingsPanel(QWidget):
    method_chosen = Signal(str)
    setting_fixed = Signal(str, object)
    """None returns it to automatic."""
    plan_changed = Signal(int, int)
    """Folds and seed."""

    def __init__(self, methods: Sequence[Method], own_controls: QWidget | None) -> None:
        super().__init__()
        self._helps = {AUTO: _AUTO_HELP} | {method.name: f"{method.help} ({method.name})" for method in methods}
        options = [("Automatic", AUTO), *((method.title, method.name) for method in methods)]
        self.method = ui.Choice("Method", options, "How specimens are compared.")
        self.method.on_pick(lambda: self.method_chosen.emit(self.method.value))
        self._help, self._error = ui.label(style="quiet"), ui.label(style="warning")
        self.folds = ui.spin_box("Folds", "Validation holds out this many parts in turn.", 2, 20)
        self.seed = ui.spin_box("Seed", "The same seed gives the same folds and the same result.", 0, 999_999)
        for box in (self.folds, self.seed):
            box.valueChanged.connect(lambda: self.plan_changed.emit(self.folds.value(), self.seed.value()))
        self.editors: dict[str, QLineEdit | ui.Choice] = {}
        self._fields = ui.Placeholder()
        details = ui.container(
            ui.column(self._error, self._fields, ui.form(("Folds", self.folds), ("Seed", self.seed)))
        )
        details.hide()
        self._shown: tuple[Recipe, Mapping[str, Setting]] | None = None
        self.advanced = ui.tool("Advanced", "Fix settings that are otherwise chosen for you", toggle=True)
        self.advanced.setAutoRaise(True)
        self.advanced.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.advanced.setArrowType(Qt.ArrowType.RightArrow)
        self.advanced.toggled.connect(details.setVisible)
        self.advanced.toggled.connect(
            lambda on: self.advanced.setArrowType(Qt.ArrowType.DownArrow if on else Qt.ArrowType.RightArrow)
        )
        parts: list[ui.Part] = [
            ui.form(("Method", self.method)),
            self._help,
            *filter(None, [own_controls]),
            self.advanced,
            details,
        ]
        self.setLayout(ui.column(ui.scroll_area(ui.column(*parts, ui.STRETCH, margin=6))))

    def showEvent(self, event: QShowEvent) -> None:
        if self._shown:
            self.show_recipe(*self._shown)

    def show_recipe(self, recipe: Recipe, settings: Mapping[str, Setting]) -> None:
        self._shown = recipe, settings
        if not self.isVisible():
            return
        settings = {name: each for name, each in settings.items() if each.listed}
        self.method.show_value(recipe.method)
        self._help.setText(self._helps.get(recipe.method, ""))
        self._error.hide()
        with ui.signals_blocked(self.folds, self.seed):
            self.folds.setValue(recipe.folds)
            self.seed.setValue(recipe.seed)
        if list(settings) != list(self.editors):
            self.editors = {name: self._editor(setting) for name, setting in settings.items()}
            self._fields.put(
                ui.container(ui.form(*((settings[name].label, each) for name, each in self.editors.items())))
            )
        for name, editor in self.editors.items():
            value = recipe.settings.get(name)
            if isinstance(editor, ui.Choice):
                editor.show_value(value)
            elif not editor.isModified():
                editor.setText("" if value is None else f"{value:.10g}")

    def _editor(self, setting: Setting) -> QLineEdit | ui.Choice:
        tooltip = setting.help + (f" Unit: {setting.unit}." if setting.unit else "")
        if setting.choices:
            choice = ui.Choice(setting.label, [("automatic", None), *ui.plain_options(setting.choices)], tooltip)
            return choice.on_pick(lambda: self.setting_fixed.emit(setting.name, choice.value))
        line = ui.named(QLineEdit(), setting.label, tooltip)
        line.setPlaceholderText("automatic" + (f" ({setting.unit})" if 0 < len(setting.unit) < 8 else ""))
        line.editingFinished.connect(partial(self._take, setting, line))
        return line

    def _take(self, setting: Setting, line: QLineEdit) -> None:
        if not line.isModified():
            return
        try:
            value = setting.checked(line.text()) if line.text().strip() else None
        except MorphosortError as error:
            self._error.setText(str(error))
            self._error.show()
            return
        line.setModified(False)
        self._error.hide()
        self.setting_fixed.emit(setting.name, value)
