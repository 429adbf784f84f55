"""The page of a validation: how well the model did, its mistakes and its tuning."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.blocks import COLOURS, Cell, Share, Table
from morphosort.engine.core.problems import without_flags
from morphosort.engine.core.settings import Value, format_value
from morphosort.engine.learning.fitting.fitted import Trial
from morphosort.engine.learning.model import Member, Model
from morphosort.engine.project.types import Project
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.reports.validation import class_table
from morphosort.engine.workflows.teaching import summaries
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.tables import DataTable
from morphosort.widgets.common.theme import ink
from morphosort.widgets.plots.figure import Figure
from morphosort.widgets.results.confidence import ConfidenceControl
from morphosort.widgets.results.mistakes import Mistakes
from morphosort.widgets.results.page import Maker, ResultPage

_PLAIN_TABS = _CLASSES_TAB = 2
"""The tabs after the first two are among the details."""
_SIDE_BY_SIDE = 4
"""With more classes, the counts need the whole width."""


class ValidationPage(ResultPage):
    mistakes_drawn = Signal(object)

    def __init__(self, project: Project, model: Model) -> None:
        super().__init__(project)
        self._model, self._validation = model, model.validation
        self.confidence = ConfidenceControl(model.validation, project.confidence)
        self._searched, self._confidence = model.method, project.confidence
        self.advice.setText(summaries.next_step(model.validation, project.confidence))
        is_small = len(model.classes) <= _SIDE_BY_SIDE
        plots = (self._bars, self._matrix) if is_small else (self._matrix,)
        tabs: dict[str, Maker] = {
            "Right and wrong": partial(self._overview, "Right and wrong", *plots),
            "Mistakes": self._mistakes,
            "Classes": self._classes,
        }
        if not is_small:
            tabs["Found"] = partial(self._overview, "Found", self._bars)
        if not model.validation.good_only:  # Otherwise nothing was tuned, and the confidence changes nothing.
            tabs |= {"Review work": self._doubt, "What it goes by": self._methods, "Tuning": self._search}
        cautions = summaries.cautions(model.validation)
        others = [without_flags(each.message) for each in model.validation.problems if each.message not in cautions]
        notes = [
            *(ui.label(text, style="warning") for text in others[:6]),
            *(ui.label(text, style="quiet") for text in summaries.context(model)),
        ]
        self._notes = ui.container(ui.column(*notes))
        self.lay_out(
            summaries.headline(model.validation),
            tabs,
            *(ui.label(text, style="warning") for text in cautions),
            self.confidence,
            self._notes,
            side_below=True,
        )
        self.show_details(shown=False)

    def add_tab(self, title: str, maker: Maker) -> int:
        tab = super().add_tab(title, maker)
        self.tabs.setTabVisible(tab, tab < _PLAIN_TABS)
        return tab

    def show_details(self, *, shown: bool) -> None:
        self._notes.setVisible(shown)
        for tab in range(_PLAIN_TABS, self.tabs.count()):
            self.tabs.setTabVisible(tab, shown)

    def show_confidence(self, confidence: float) -> None:
        self.confidence.show_confidence(confidence)
        if confidence != self._confidence:
            self._confidence = confidence
            self.advice.setText(summaries.next_step(self._validation, confidence))
            self.forget(_CLASSES_TAB)

    def _pick(self, rows: Array) -> None:
        self.picked.emit(tuple(self._validation.ids[row] for row in np.flatnonzero(rows)))

    def _overview(self, name: str, *plots: Callable[[Figure], None]) -> QWidget:
        figure = self.figure(name)
        figure.readout.setText("Click a bar or a cell to select its specimens.")
        for plot in plots:
            plot(figure)
        return figure

    def _bars(self, figure: Figure) -> None:
        validation, classes, confusion = self._validation, self._model.classes, self._validation.confusion
        recall, low, high = 100 * np.transpose(validation.recall_intervals())
        bars, places = figure.panel(0, 0, x="Class", y="Found (%)"), np.arange(len(classes))
        bars.bars(places, np.zeros(len(classes)), recall, [self.marks.colour(name) for name in classes], 0.7, "recall")
        bars.whiskers(
            places[confusion.sizes > 0], low[confusion.sizes > 0], high[confusion.sizes > 0], ink(), "95% interval"
        )
        bars.ticks("bottom", classes)
        bars.box.setRange(xRange=(-0.6, len(classes) - 0.4), yRange=(0, 102), padding=0)
        bars.on_click = lambda x, y: self._pick(validation.truth == round(x))

        def read_out(x: float, y: float) -> None:
            each = int(np.clip(round(x), 0, len(classes) - 1))
            figure.readout.setText(
                f"{classes[each]}: {confusion.counts[each, each]:,} of {confusion.sizes[each]:,} found"
            )

        bars.on_hover = read_out

    def _matrix(self, figure: Figure) -> None:
        validation, classes, confusion = self._validation, self._model.classes, self._validation.confusion
        matrix = figure.panel(0, len(figure.panels), x="Answer", y="True class")
        matrix.heat(
            confusion.counts / np.maximum(confusion.sizes, 1)[:, None],
            classes,
            classes,
            lambda row, column: f"{confusion.counts[row, column]:,}",
            lambda row, column: self._pick((validation.truth == row) & (validation.answers == column)),
            levels=(0, 1),
        )
        matrix.series[-1] = (*matrix.series[-1][:3], confusion.counts.ravel())

    def _classes(self) -> QWidget:
        table = DataTable(class_table(self._validation, self._confidence), self.marks)
        table.rows_picked.connect(lambda rows: self._pick(np.isin(self._validation.truth, rows)))
        return table

    def _mistakes(self) -> QWidget:
        if (self._validation.truth == self._validation.answers).all():
            return ui.hint("Every held-out specimen was sorted correctly.")
        mistakes = Mistakes(self._validation, self.marks)
        mistakes.picked.connect(self.picked)
        self.mistakes_drawn.emit(mistakes)
        return mistakes

    def _doubt(self) -> QWidget:
        figure, levels = self.figure("Review work"), np.array([*range(50, 90, 5), *range(90, 100)])
        tradeoffs = [self._validation.tradeoff(level / 100) for level in levels]
        panel = figure.panel(x="Confidence (%)", y="Specimens (%)")
        panel.curve(levels, [100 * each.reviewed for each in tradeoffs], COLOURS[1], "checked by eye", symbol="t1")
        panel.curve(
            levels,
            [100 * (each.right or np.nan) for each in tradeoffs],
            COLOURS[0],
            "right, of those sorted alone",
            symbol="o",
        )
        panel.show_grid_lines()
        return figure

    def _methods(self) -> QWidget:
        model, kind = self._model, kind_named(self._model.kind)
        best: dict[str, Trial] = {}
        for trial in sorted(model.trials, key=lambda trial: -trial.merit):
            best.setdefault(trial.method, trial)

        def alone(member: Member) -> Cell:
            own = (
                t for t in model.trials if t.method == member.method and t.settings.items() <= member.settings.items()
            )
            return next((Share(trial.balanced_accuracy) for trial in own), None)

        rows: list[list[Cell]] = [[Share(m.weight), alone(m), summaries.member_text(model, m)] for m in model.members]
        for name in best.keys() - {member.method for member in model.members}:
            rows.append([Share(0), Share(best[name].balanced_accuracy), f"“{kind.learning.method(name).title}”"])
        rows[len(model.members) :] = sorted(rows[len(model.members) :], key=lambda row: str(row[2]))
        note = ui.label(
            "The model looks at a specimen in these ways, and adds up what each says by its weight. "
            "The figures for one way alone come from tuning, so they read higher than a validation.",
            style="quiet",
        )
        table = DataTable(Table("What it goes by", ["Weight", "Right alone", "Way of looking"], rows))
        return ui.container(ui.column(note, table, grow=table, margin=6))

    def _search(self) -> QWidget:
        """Draw a heat map of a method's best inner-fold accuracy over two of the settings that were tuned."""
        method = kind_named(self._model.kind).learning.method(self._searched)
        trials = [trial for trial in self._model.trials if trial.method == method.name]
        choice = ui.Choice(
            "Method searched", ui.plain_options(dict.fromkeys(each.method for each in self._model.trials))
        )
        choice.setMinimumContentsLength(16)
        choice.show_value(method.name)
        choice.on_pick(lambda: self._show_search(choice.value))
        figure = self.figure("Tuning", choice)
        figure.readout.setText("Balanced accuracy (%) in the inner folds; ★ marks this method's choice.")
        searched = [each for each in method.settings if all(each.name in trial.settings for trial in trials)]
        values = {each: sorted({trial.settings[each.name] for trial in trials}) for each in searched}
        down, across = ([None, None, *sorted(values, key=lambda each: min(len(values[each]), 3))])[-2:]
        axes: list[list[Value | None]] = [list(values[each]) if each else [None] for each in (down, across)]
        grid, best = np.zeros((len(axes[0]), len(axes[1]))), max(trials, key=lambda trial: trial.merit)

        def cell(trial: Trial) -> tuple[int, ...]:
            return tuple(
                axis.index(trial.settings[each.name] if each else None)
                for axis, each in zip(axes, (down, across), strict=True)
            )

        for trial in trials:
            grid[cell(trial)] = max(grid[cell(trial)], 100 * trial.balanced_accuracy)
        rows, columns = (["" if value is None else format_value(value) for value in axis] for axis in axes)
        panel = figure.panel(x=across.label if across else " ", y=down.label if down else " ")
        panel.heat(grid, rows, columns, lambda *at: f"{grid[at]:.1f}" + (" ★" if at == cell(best) else ""))
        return figure

    def _show_search(self, method: str) -> None:
        self._searched = method
        self.redraw()
