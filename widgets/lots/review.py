"""The Review step's panel: the answer in view, the class keys, and what stands between the lot and its verdict."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit

from morphosort.engine.core.problems import sentence
from morphosort.engine.workflows.lots.answers import Answer
from morphosort.widgets.common import controls as ui
from morphosort.widgets.labelling.classes import ClassButtons
from morphosort.widgets.lots.blockers import BlockerList
from morphosort.widgets.lots.shares import VerdictBand
from morphosort.widgets.panels.step import StepPanel

_MOST_OFFERED = 3


class ReviewPanel(StepPanel):
    noted = Signal(str, str)
    """A specimen's id, and what a person wrote about it."""

    def __init__(self) -> None:
        self.classes, self.band, self.blockers = ClassButtons(), VerdictBand(), BlockerList()
        self.note, self._shown = ui.named(QLineEdit(), "Note", "It goes into the report"), ("", "")
        self.note.setPlaceholderText("Note on this specimen")
        self.sheet = ui.icon_tool("Sheet", "view-grid-outline", "Review many at once, on a sheet", toggle=True)
        self.watching = ui.ElidedLabel("quiet")
        self.onward = ui.button("Go on", "Take the next step", lambda: None, style="primary")
        keys = ui.label("Enter accepts, 0 takes back, X leaves out. Hold H to see why.", style="quiet")
        foot = ui.column(self.watching, self.band, self.onward)
        super().__init__(self.classes, ui.row(self.note, self.sheet), keys, self.blockers, primary=foot)
        self.keep_room(lines=1)
        self.note.editingFinished.connect(self.take_typed)

    def take_typed(self) -> None:
        (specimen_id, before), text = self._shown, self.note.text().strip()
        if specimen_id and text != before:
            self._shown = specimen_id, text
            self.noted.emit(specimen_id, text)

    def show_note(self, specimen_id: str, text: str, *, frozen: bool) -> None:
        """Show a specimen's note. What is being typed is left alone, unless the specimen or its note has changed."""
        if self._shown != (specimen_id, text):
            self._shown = specimen_id, text
            self.note.setText(text)
        self.note.setEnabled(not frozen)

    def show_answer(self, answer: Answer | None, waiting: int, obstacle: str) -> None:
        """Show the answer and the number `waiting` for review, or else `obstacle`, why there is no answer yet."""
        self.classes.setEnabled(answer is not None)
        if answer is None:
            self.note.setEnabled(False)
            self.say(obstacle or "Select a specimen")
            return
        decision = answer.specimen.decision
        text = replace(answer, offered=answer.offered[:_MOST_OFFERED]).text + "…" * (
            len(answer.offered) > _MOST_OFFERED
        )
        text = f"Sure: {text}" if answer.state == "sure" else text[:1].upper() + text[1:] or "Counted, with no class"
        headline = f"You decided: {decision}" if decision else text
        advice = f"{waiting:,} left to review." if waiting else obstacle or "Nothing doubtful is left."
        if answer.state == "unlike" and answer.reason and not decision:  # The reason is too long for a headline.
            headline, advice = "No score", f"{sentence(answer.reason).rstrip('.')}. {advice}"
        self.say(headline, advice)
        self.classes.show_held({decision or answer.best})
