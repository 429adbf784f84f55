"""The pages of the linear model, which is built by clicking, and of disparity."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from morphosort.engine.core.blocks import NO_CLASS
from morphosort.engine.core.settings import YES_NO, Settings
from morphosort.engine.kinds.landmarks.statistics.formula import Term, formula_of, parse_formula, title_of
from morphosort.engine.kinds.landmarks.statistics.permutation import ALPHA, ANOVA_TITLE
from morphosort.engine.kinds.landmarks.studies.anova import MODEL, MOST_PAIRED, SUMS, AnovaStudy, Pair
from morphosort.engine.kinds.landmarks.studies.disparity import DisparityStudy
from morphosort.engine.kinds.landmarks.studies.variables import BY, CORRECT_SIZE, SIZE, usable_factors, usable_variables
from morphosort.engine.project.types import Project
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.theme import ink
from morphosort.widgets.kinds.landmarks.studies.page import ShapePage, individuals_note

_CHANCE, _VARIANCES = "Against chance", "Variances"
_BINS = 80


class ModelBuilder(QWidget):
    """The terms of a model in order, each with buttons to move and to remove it, and a list of those to add."""

    changed = Signal(str)

    def __init__(self, terms: Sequence[Term], variables: Sequence[str]) -> None:
        super().__init__()
        terms, rows = list(terms), []
        for position, term in enumerate(terms):
            title, others = title_of(term), [each for each in terms if each != term]
            without = [each for each in others if not set(term) < set(each)]
            earlier = [*others[: position - 1], term, *others[position - 1 :]]
            up = ui.named(
                ui.tool("↑", "Fit it earlier", partial(self._emit, earlier)), f"Move {title} up", "Fit it earlier"
            )
            up.setEnabled(position > 0 and len(terms[position - 1]) == len(term))
            remove = ui.named(
                ui.tool("✕", "", partial(self._emit, without)), f"Remove {title}", "Remove it, and its interactions"
            )
            remove.setEnabled(bool(without))
            name = ui.label(title)
            rows.append(ui.row(name, up, remove, grow=name))
        present = {frozenset(each) for each in terms}
        mains = [term[0] for term in terms if len(term) == 1]
        # An interaction is offered once all that it contains is in the model.
        crossed = [
            term
            for order in (2, 3)
            for term in combinations(mains, order)
            if all(frozenset(part) in present for part in combinations(term, order - 1))
        ]
        offered = [term for term in (*((name,) for name in variables), *crossed) if frozenset(term) not in present]
        self.add = ui.Choice("Add a term", [("Add a term…", None), *((title_of(term), term) for term in offered)])
        self.add.on_pick(partial(self._add_to, terms))
        self.setLayout(ui.column(ui.label("Model", style="heading"), *rows, self.add))

    def _add_to(self, terms: Sequence[Term]) -> None:
        """Add the chosen term. Size goes first, so that factors are judged after it."""
        if term := self.add.value:
            self._emit([term, *terms] if term == (SIZE,) else [*terms, term])

    def _emit(self, terms: Sequence[Term]) -> None:
        self.changed.emit(formula_of(terms))


def _pair_notes(pairs: Sequence[Pair], levels: int) -> list[str]:
    if levels > MOST_PAIRED:
        return [f"Pairs are tested for up to {MOST_PAIRED} levels."]
    if len(pairs) < 2:
        return []
    if min(pair.least_p for pair in pairs) * len(pairs) > ALPHA:
        return ["There are too few individuals to tell which pairs differ."]
    differing = sum(pair.adjusted <= ALPHA for pair in pairs)
    return [f"{differing} of the {len(pairs)} pairs differ, allowing for their number. See Pairs."]


class AnovaPage(ShapePage):
    def __init__(self, project: Project, study: AnovaStudy) -> None:
        super().__init__(project, study)
        self._study, self._formula = study, study.formula or formula_of([(study.effect.name,)])
        self.builder = ModelBuilder(parse_formula(self._formula), [SIZE, *usable_variables(project)])
        self.builder.changed.connect(lambda formula: self.settings_chosen.emit({MODEL.name: formula, BY.name: ""}))
        self.form.addRow(self.builder)
        if len(study.factors) > 1:
            self.setting(BY, ui.plain_options(study.factors), study.effect.name)
        self.term = ui.Choice("Term", [(each.name, each) for each in study.effects])
        if len(study.effects) > 1:
            self.setting(SUMS, [(each.capitalize(), each) for each in SUMS.choices], study.sums)
            self.control(self.term, _CHANCE)
        self.offer_permutations(study.permutations)
        notes = [individuals_note(study.effect), *_pair_notes(study.pairs, len(study.counts))]
        self.fill({ANOVA_TITLE: partial(self.table, ANOVA_TITLE), _CHANCE: self._chance}, notes=notes)

    @property
    def choices(self) -> Settings:
        return {MODEL.name: self._formula, BY.name: self._study.effect.name, SUMS.name: self._study.sums}

    def _chance(self) -> QWidget:
        effect, figure = self.term.value, self.figure(_CHANCE)
        if not len(effect.shuffled):
            return ui.hint("This term cannot be tested with these specimens.")
        figure.readout.setText("A real effect lies to the right of nearly all the permutations.")
        name, found = ("SS", effect.explained) if effect.observed is None else ("F", effect.observed)
        counts, edges = np.histogram(effect.shuffled, _BINS, (0, max(effect.shuffled.max(), found, 1e-9) * 1.02))
        panel = figure.panel(0, 0, x=f"{name} of {effect.name}", y="Permutations")
        panel.bars((edges[:-1] + edges[1:]) / 2, np.zeros(_BINS), counts, [NO_CLASS] * _BINS, edges[1], "shuffled")
        panel.curve([found, found], [0, counts.max()], ink(), "found", width=2.5)
        return figure


class DisparityPage(ShapePage):
    def __init__(self, project: Project, study: DisparityStudy) -> None:
        super().__init__(project, study)
        self._study, name = study, study.effect.name
        self.setting(BY, ui.plain_options(dict.fromkeys([*usable_factors(project), name])), name)
        self.offer_size_correction(study.size_corrected)
        self.offer_permutations(study.permutations)
        notes = [individuals_note(study.effect), *_pair_notes(study.pairs, len(study.counts))]
        self.fill({_VARIANCES: self._variances}, notes=notes)

    @property
    def choices(self) -> Settings:
        return {BY.name: self._study.effect.name, CORRECT_SIZE.name: YES_NO[self._study.size_corrected]}

    def _variances(self) -> QWidget:
        study, figure, levels = self._study, self.figure(_VARIANCES), self._study.changes.groups
        panel = figure.panel(0, 0, x=study.effect.name, y="Procrustes variance")
        panel.bars(
            range(len(levels)), np.zeros(len(levels)), study.variances, list(map(self.marks.colour, levels)), 0.7
        )
        panel.ticks("bottom", levels)
        return figure
