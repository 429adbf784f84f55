"""The page of asymmetry and digitising error, and the question about individuals and sides."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLineEdit, QWidget

from morphosort.engine.core.blocks import COLOURS
from morphosort.engine.core.problems import without_flags
from morphosort.engine.core.settings import Settings
from morphosort.engine.kinds.landmarks.statistics.permutation import ANOVA_TITLE
from morphosort.engine.kinds.landmarks.studies.asymmetry import NONE, PAIRS, SIDE, WHOSE, AsymmetryStudy
from morphosort.engine.kinds.landmarks.studies.variables import factor_names
from morphosort.engine.project.types import Project
from morphosort.widgets.common import controls as ui
from morphosort.widgets.kinds.landmarks.studies.page import ShapePage

_SQUARES = "Mean squares"


class DesignDialog(QDialog):
    """Asks which columns give the individuals and the sides, or which landmarks are pairs."""

    def __init__(self, parent: QWidget, project: Project, chosen: Settings, reason: str = "") -> None:
        super().__init__(parent)
        self.setWindowTitle("Individuals and sides")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        options = [("Automatic", ""), ("None", NONE), *ui.plain_options(factor_names(project))]
        self.whose, self.side = (ui.Choice(each.label, options, each.help) for each in (WHOSE, SIDE))
        self.whose.show_value(chosen.get(WHOSE.name))
        self.side.show_value(chosen.get(SIDE.name))
        self.pairs = ui.named(QLineEdit(str(chosen.get(PAIRS.name, ""))), PAIRS.label, PAIRS.help)
        self.pairs.setPlaceholderText("For a symmetric structure: 1-2, 3-4")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        fields = ui.form((WHOSE.label, self.whose), (SIDE.label, self.side), (PAIRS.label, self.pairs))
        text = reason or "Specimens with the same individual and side are repeated digitisings."
        self.setLayout(ui.column(ui.label(without_flags(text)), fields, buttons, margin=10))
        self.setMinimumWidth(440)

    @property
    def chosen(self) -> Settings:
        return {WHOSE.name: self.whose.value, SIDE.name: self.side.value, PAIRS.name: self.pairs.text().strip()}


class AsymmetryPage(ShapePage):
    def __init__(self, project: Project, study: AsymmetryStudy) -> None:
        super().__init__(project, study)
        self._study = study
        self.offer_permutations(study.permutations)
        design = ui.button("Individuals and sides…", "Choose their columns, or the pairs of landmarks", self._ask)
        notes = ["Side is directional asymmetry, and individual × side is fluctuating asymmetry."] * bool(
            study.partition.directional
        )
        self.fill({ANOVA_TITLE: partial(self.table, ANOVA_TITLE), _SQUARES: self._squares}, design, notes=notes)

    @property
    def choices(self) -> Settings:
        whose, side = self._study.columns
        pairs = ", ".join(f"{first + 1}-{second + 1}" for first, second in self._study.partners)
        return {WHOSE.name: whose or NONE, SIDE.name: side or NONE, PAIRS.name: pairs or NONE}

    def _ask(self) -> None:
        dialog = DesignDialog(self, self.project, self.choices | ({} if self._study.partners else {PAIRS.name: ""}))
        dialog.accepted.connect(lambda: self.settings_chosen.emit(dialog.chosen))
        dialog.open()

    def _squares(self) -> QWidget:
        sources, figure = self._study.sources, self.figure(_SQUARES)
        panel, squares = figure.panel(0, 0, x=" ", y="Mean square"), [each.mean_square for each in sources.values()]
        panel.bars(range(len(squares)), np.zeros(len(squares)), squares, [COLOURS[0]] * len(squares), 0.7)
        panel.ticks("bottom", list(sources))
        return figure
