"""The Label step: the gallery by likeness, the map, the questions and the suggestions."""

from collections import Counter
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject

from morphosort.app.controllers.context import Context
from morphosort.app.controllers.exports import save_figure
from morphosort.app.shell.steps import StepId
from morphosort.app.teaching.advisor import Advisor
from morphosort.app.teaching.labelling import LabelController
from morphosort.engine.core.problems import abbreviated_list, count_of
from morphosort.engine.learning.doubt.conformal import specimens_needed
from morphosort.engine.project import edits
from morphosort.engine.project.types import AUTO, Specimen
from morphosort.engine.workflows.labelling.advice import accepted
from morphosort.widgets.common import controls as ui
from morphosort.widgets.labelling.arranging import ARRANGEMENTS, arranged, class_text
from morphosort.widgets.labelling.classes import ClassButtons
from morphosort.widgets.labelling.map import SimilarityMap
from morphosort.widgets.labelling.score import ScoreCard
from morphosort.widgets.panels.step import StepPanel
from morphosort.widgets.specimens.listing import Listing, SuggestedClass, Text

_TOO_FEW = "Import two or more specimens, and they are grouped by likeness."


class LabelStep(QObject):
    def __init__(self, context: Context, labelling: LabelController) -> None:
        super().__init__(context)
        self._context, self._document, self._browser = context, context.document, context.browser
        self.advisor = Advisor(context, self._wants_advice)
        self.is_shown = self._had_gallery = False
        self.asked = ""
        """The id of the specimen that it has selected, and waits to be told the class of."""
        self._ask_after: tuple[str, ...] | None = None
        """A question follows the next advice, unless the user has left this selection by then."""
        self._only_class = ""
        self._sure_for: tuple[object, object, list[Specimen]] = None, None, []
        context.bind("ask", self._ask, self._without_question)
        context.bind("accept-sure", lambda: self._accept(self._sure()), self._without_sure)
        context.bind("accept-selected", lambda: self._accept(self._document.selected), self._without_suggestion)
        self.classes, self.score, self.map = ClassButtons(), ScoreCard(), SimilarityMap()
        self.arrangement = ui.Choice("Arrange", ARRANGEMENTS, "How the specimens are ordered while you label")
        self.arrangement.setMinimumContentsLength(11)
        self.arrangement.on_pick(context.look_changed.emit).hide()
        self._browser.top.insertWidget(2, self.arrangement)
        self._asking, self._accepting = map(context.window.commands.button, ("ask", "accept-sure"))
        self._validating = context.window.commands.button("validate", primary=True)
        self._good_only = ui.button(
            "Teach with good ones alone",
            "With no defect to show, whatever is unlike this class is flagged",
            self._teach_good_only,
            style="primary",
        )
        parts = self.classes, self._asking, self._accepting, self.score
        self.panel = StepPanel(*parts, primary=ui.column(self._validating, self._good_only))
        self.panel.keep_room(lines=4)
        self.classes.chosen.connect(labelling.give)
        self.classes.new_wanted.connect(partial(context.window.commands.run, "new-class"))
        self.map.picked.connect(context.pick)
        self.map.save_wanted.connect(partial(save_figure, context))
        for widget in (self.panel, self.map):
            self._browser.take_class_keys_from(widget)
        self._browser.enter_pressed.connect(lambda: context.window.commands.run("ask") if self.is_shown else None)
        self.advisor.advised.connect(self._take_advice)
        context.window.steps.changed.connect(self._follow_step)

    def _wants_advice(self) -> bool:
        return self.is_shown or not all(each.given_label for each in self._document.project.included)

    def _follow_step(self) -> None:
        self.advisor.refresh()
        if self.is_shown != (self._context.window.steps.current is StepId.LABEL):
            self.is_shown, switch = not self.is_shown, self._browser.as_gallery
            had, self._had_gallery = self._had_gallery, switch.isChecked()
            switch.setChecked(self.is_shown or had)
            self.arrangement.setVisible(self.is_shown)
            self.asked, self._ask_after = "", None
            self._context.look_changed.emit()
            self._browser.show_selection(self._document.selection)
            if self.is_shown:
                self.advisor.resume()
                if len(self._document.selection) < 2:
                    self._ask_soon()

    def guess_of(self, specimen: Specimen) -> SuggestedClass | None:
        found = self.advisor.suggestion_for(specimen)
        return SuggestedClass(found.label, found.sure) if found else None

    def listing(self, plain: Listing) -> Listing:
        """Return the listing with suggested classes added and, while this step is shown, in the chosen order."""
        listing = replace(plain, guess_of=self.guess_of)
        if not self.is_shown:
            return listing
        text: Text = partial(class_text, self.guess_of)
        columns = {**listing.columns, "Class": text}
        listing = replace(listing, columns=columns, lines=[lambda each: text(each) or each.name])
        return arranged(listing, self.arrangement.value, self.advisor.specimen_map)

    def refresh(self) -> None:
        project, advisor = self._document.project, self.advisor
        if self.asked and not self._is_open(self.asked):
            self.asked = ""
            self._ask_soon()
        if not self.is_shown:
            return
        given = Counter(each.label for each in project.included if not each.suggested)
        self.classes.show_classes(
            self._context.marks, given, Counter(each.label for each in project.included if each.suggested)
        )
        named = [name for name in project.classes if given[name]]
        has_one = len(named) == 1 and not project.recipe.good
        self._only_class = named[0] if has_one else ""
        self._good_only.setVisible(has_one)
        self._validating.setVisible(not has_one)
        needed = specimens_needed(project.confidence)
        few = abbreviated_list([f"“{name}”" for name in named if given[name] < needed], 3)
        shortfall = f"To be called sure, a class needs {needed:,} labels. Label more of {few}."
        sure = len(self._sure())
        self._accepting.setText(
            f"Accept {count_of(sure, 'sure suggestion')}" if sure else "No sure suggestions to accept"
        )
        if advice := advisor.advice:
            self.score.show_score(advice.score, shortfall if few and advice.score else advice.sentence)
        else:
            self.score.show_score(None, self._why_no_advice())
        self.map.show_map(advisor.specimen_map, self._browser.rows.listing, self._why_no_advice())
        self.follow_selection()

    def follow_selection(self) -> None:
        selection = self._document.selection
        self.asked = self.asked if selection == (self.asked,) else ""
        if self.is_shown:
            self.map.show_selection(selection)
            self.classes.setEnabled(bool(selection))
            self.classes.show_held({each.label for each in self._document.selected})
            self._asking.setText("Skip this one  (Enter)" if self.asked else "Ask me what helps most  (Enter)")
            self.panel.say(*self._words())

    def _teach_good_only(self) -> None:
        project = edits.with_recipe(self._document.project, good=self._only_class, method=AUTO)
        self._document.edit("Choose what teaches", project)
        self._context.window.steps.go(StepId.VALIDATE)
        self._context.window.commands.run("validate")

    def _words(self) -> tuple[str, str]:
        """Return the panel's headline and advice for the present selection."""
        project, count, current = self._document.project, len(self._document.selection), self._document.current
        if current is None:
            return "Select some specimens", "Click one, sweep over several, or draw round them on the map."
        how = "Click a class, press its key, or drag the selection onto it."
        if not project.classes:
            how = "Press New class, and type its name. “Select all” takes a whole set of look-alikes."
        if count > 1:
            return f"Which class are these {count:,}?", f"{how} Ctrl-click leaves one out."
        if self.asked:
            return "Which class is this one?", f"Morphosort learns most from it. {how}"
        if current.suggested:
            return "An accepted suggestion", f"It counts in no score until you give the class yourself. {how}"
        if current.label and all(each.label for each in project.included):
            return "Every specimen has a class", "Press Validate, or select any that are wrong and correct them."
        return ("Change its class?" if current.label else "Which class is this one?"), how

    def _why_no_advice(self) -> str:
        advisor = self.advisor
        if advisor.trouble:
            return f"The specimens cannot be compared. {advisor.trouble}"
        if advisor.stopped:
            return "Comparing was cancelled. Press “Ask me what helps most” to go on with it."
        if len(self._document.project.included) < 2:
            return _TOO_FEW
        return "Comparing the specimens. You can label in the meantime."

    def _is_open(self, specimen_id: str) -> bool:
        """Return whether the specimen is included and still lacks a person's label."""
        specimen = self._document.project.by_id.get(specimen_id)
        return specimen is not None and not (specimen.given_label or specimen.excluded)

    def _without_question(self) -> str:
        if all(each.given_label for each in self._document.project.included):
            return self._context.needs_specimens() or "You have labelled every specimen."
        return self._context.needs_two_specimens()

    def _ask(self) -> None:
        """Skip the specimen that was last asked about, and ask about the next most informative one."""
        self._context.window.steps.go(StepId.LABEL)
        advisor, passed, self.asked = self.advisor, self.asked, ""
        skipped = advisor.skipped | ({passed} if passed else set())
        left = (each.id for each in self._document.project.included if not each.given_label)
        advisor.resume()
        advisor.skip(frozenset() if skipped.issuperset(left) else skipped)
        self._ask_soon()

    def _ask_soon(self) -> None:
        self._ask_after = self._document.selection
        if self.advisor.is_current:
            self._take_advice()

    def _take_advice(self) -> None:
        waited, self._ask_after, advice = self._ask_after, None, self.advisor.advice
        question = next(filter(self._is_open, advice.questions), "") if advice else ""
        if question and self.is_shown and waited == self._document.selection:
            self._context.pick([question], quietly=True)
            self.asked = question
            self.follow_selection()

    def _sure(self) -> list[Specimen]:
        """Return the specimens that have a sure suggestion which differs from their label."""
        project, advice = self._document.project, self.advisor.advice
        if self._sure_for[0] is not project or self._sure_for[1] is not advice:
            pairs = zip(project.included, map(self.advisor.suggestion_for, project.included), strict=True)
            self._sure_for = (
                project,
                advice,
                [s for s, found in pairs if found and found.sure and found.label != s.label],
            )
        return self._sure_for[2]

    def _without_sure(self) -> str:
        level = f"{self._document.project.confidence:.0%}"
        return (
            ""
            if self._sure()
            else f"A suggestion is sure once such answers were right {level} of the time. Label more."
        )

    def _without_suggestion(self) -> str:
        return "" if any(map(self.guess_of, self._document.selected)) else "Select specimens that have a suggestion."

    def _accept(self, specimens: list[Specimen]) -> None:
        document, ids = self._document, [each.id for each in specimens if self.guess_of(each)]
        if self.advisor.advice:
            count = count_of(len(ids), "suggestion")
            document.edit(f"Accept {count}", accepted(document.project, self.advisor.advice, ids))
            self._context.window.statusBar().showMessage(f"Accepted {count}. Each is marked with a wand.", 8000)
