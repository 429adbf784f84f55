"""The page that compares methods across training sizes."""

import numpy as np
from PySide6.QtWidgets import QWidget

from morphosort.engine.project.types import Project
from morphosort.engine.workflows.studies.comparison import TITLES, Comparison
from morphosort.widgets.common.class_styles import ClassStyles
from morphosort.widgets.common.tables import DataTable
from morphosort.widgets.common.theme import ink
from morphosort.widgets.results.page import ResultPage


class ComparisonPage(ResultPage):
    def __init__(self, project: Project, comparison: Comparison) -> None:
        super().__init__(project)
        self._comparison, self._styles = comparison, ClassStyles(comparison.methods)
        notes = [
            f"Each method was taught on {comparison.values.shape[2]} draws of each size, and scored on the rest.",
            "Average accuracy is the mean of each class against the rest. It reads high when there are many classes.",
        ]
        tabs = {"F1 by method": self._boxes, "Learning curves": self._curves, "Table": self._table}
        self.lay_out(comparison.verdict, tabs, notes=notes, problems=comparison.problems)

    def _boxes(self) -> QWidget:
        """Draw a box plot of macro F1 for each method, side by side at each training size."""
        comparison, figure = self._comparison, self.figure("F1 by method")
        figure.readout.setText("Boxes span the middle half of the draws, and whiskers all of them.")
        panel, width = figure.panel(x="Training specimens for each class", y="Macro F1"), 0.8 / len(comparison.methods)
        for number, method in enumerate(comparison.methods):
            least, lower, median, upper, most = np.quantile(
                comparison.values[number, ..., 0], np.linspace(0, 1, 5), axis=1
            )
            x, colour = np.arange(len(comparison.sizes)) - 0.4 + (number + 0.5) * width, self._styles.colour(method)
            panel.whiskers(x, least, most, colour, method)
            panel.bars(x, lower, upper, [colour] * len(x), 0.85 * width, f"{method} upper quartile")
            panel.series.append((f"{method} lower quartile", x, lower))
            panel.points(np.column_stack([x, median]), colour, self._styles.symbol(method), method, size=6)
            panel.lines(x[:, None] + np.array([-0.42, 0.42]) * width, np.column_stack([median, median]), ink())
        panel.ticks("bottom", list(map(str, comparison.sizes)))
        panel.show_grid_lines()
        return figure

    def _curves(self) -> QWidget:
        comparison, figure = self._comparison, self.figure("Learning curves")
        for measure in (1, 2, 3):
            panel = figure.panel(0, measure, x="Specimens for each class", y=TITLES[measure])
            for method, values in zip(comparison.methods, comparison.values, strict=True):
                means = values[..., measure].mean(axis=1)
                panel.curve(
                    comparison.sizes, means, self._styles.colour(method), method, symbol=self._styles.symbol(method)
                )
        return figure

    def _table(self) -> QWidget:
        return DataTable(self._comparison.tables()[0])
