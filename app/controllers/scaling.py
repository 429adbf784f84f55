"""Setting the scale: by a line on something of known length, by typing, or from a scanner's stated resolution."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject

from morphosort.app.controllers.context import Context
from morphosort.app.document.results import MODEL
from morphosort.app.shell.commands import Command, Menu
from morphosort.app.shell.docks import Dock
from morphosort.engine.core.problems import MorphosortError, count_of
from morphosort.engine.core.units import COMMON_UNITS, UNKNOWN
from morphosort.engine.project import edits
from morphosort.engine.project.types import Project, Specimen
from morphosort.engine.workflows.inputs import scale, units
from morphosort.engine.workflows.inputs.scale import Spacing
from morphosort.widgets.measuring.ruler import Ruler

_DRAW = Command(
    "draw-scale",
    "Draw a &line of known length",
    "Drag along it, then type its length",
    button="Draw a known length",
    icon="ruler",
)
_ACCEPT = Command("accept-scale", "Accept the file's resolution", "For the selected pictures, if a scanner made them")
_NAME = Command("name-unit", "Name the scale's &unit…", "For files that give a scale as a bare number, such as TPS")
_SHARE = Command("share-scale", "Use this scale for all", "Give every specimen the scale of the one in view")
_TAUGHT = Command(
    "taught-scale",
    "Use the &taught scale",
    "For this lot, and from now on for every lot of this model",
    button="Use the taught scale",
    icon="school-outline",
)
_CLEAR = Command("clear-scale", "Take the scale away", "Measure the selected specimens in pixels again")


class ScaleController(QObject):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._context, self._document, commands = context, context.document, context.window.commands
        self.ruler = Ruler()
        self._mentioned_for: object = None
        self._offer_again: Callable[[], object] = lambda: None
        context.imported.connect(lambda: self._offer_again())
        self.ruler.known_drawn.connect(self._ask_for_length)
        context.bind("set-spacing", self._ask_for_size, context.needs_selection)
        context.offer(_DRAW, self._start_line, context.needs_selection, Menu.SCALE)
        context.offer(_ACCEPT, self._accept, self._without_stated, Menu.SCALE)
        context.offer(_NAME, self._ask_for_unit, self._without_bare_scale, Menu.SCALE)
        context.offer(_SHARE, self._share, self._unscaled, Menu.SCALE)
        context.offer(_CLEAR, lambda: self._set(self._chosen(), None), self._unscaled, Menu.SCALE)
        self.commands = [_DRAW.name, "set-spacing"]
        """Those that the Find step has buttons for."""
        if context.lot_model and context.kind.axes:
            context.offer(
                _TAUGHT, self._use_taught, lambda: "" if self._taught else "The model has no one scale.", Menu.SCALE
            )
            context.imported.connect(self._carry_over)
            self.commands += [_TAUGHT.name] * bool(self._taught)
        self.ruler.choices.setMenu(commands.menus[Menu.SCALE])

    @property
    def _taught(self) -> Spacing | None:
        """The one pixel size that a lot's model was taught at, if it has one."""
        taught = self._document.results[MODEL].value.acquisition
        is_one = taught.spacing and taught.unit != UNKNOWN and math.isclose(*taught.spacing, rel_tol=1e-3)
        return (taught.spacing[0],) * len(self._context.kind.axes) if is_one else None

    @property
    def _taught_key(self) -> str:
        return f"taught-scale/{self._document.results[MODEL].value.identity}"

    def _use_taught(self) -> None:
        self._context.window.preferences.remember(self._taught_key, "yes")
        self._set([each for each in self._document.project.specimens if not each.spacing], self._taught)

    def _carry_over(self) -> None:
        """Give new specimens the taught scale, once the lab has said that its pictures keep to it."""
        taught, scales = self._taught, {each.spacing for each in self._document.project.specimens}
        if not taught or scales - {taught} != {None}:  # None lacks a scale, or this lot has one of its own.
            return

        def scaled(project: Project) -> Project:
            return scale.with_scale(project, [each for each in project.specimens if not each.spacing], taught, "")

        if self._context.window.preferences.text(self._taught_key):
            self._document.amend(scaled)  # It is no edit of the person's, so Undo passes over it.
        else:
            size = f"{scale.length_text(taught[0], digits=3)} a {self._context.kind.element}"
            text = f"These files have no scale. The model was taught at {size}."
            remedy = {"They are always taken so": self._use_taught}
            self._context.window.notices.post("scale", text, remedy)

    @property
    def summary(self) -> str:
        specimens = self._document.project.included
        unscaled = sum(not each.main.millimetres for each in specimens)
        if unscaled and unscaled == len(units.without_unit(specimens)):
            return f"Its unit is not known for {count_of(unscaled, 'specimen')}."
        if unscaled == len(specimens):
            return "Not set, so sizes are not in millimetres."
        if unscaled:
            return f"Not set for {count_of(unscaled, 'specimen')}."
        sizes = {scale.scale_of(each) or () for each in specimens}
        if len(sizes) == 1:
            text = scale.length_text(*sizes.pop(), digits=3)
        else:
            text = "From " + " to ".join(scale.length_text(end(sizes)[0], digits=3) for end in (min, max))
        by_disc = " Each picture has it from its own coin or disc." * bool(self._document.project.examples.disc)
        return f"{text} a {self._context.kind.element}.{by_disc}"

    @property
    def _scale(self) -> Spacing | None:
        return scale.scale_of(self._document.current) if self._document.current else None

    @property
    def _stated(self) -> Spacing | None:
        return scale.stated_scale(self._document.current) if self._document.current else None

    @property
    def _unit(self) -> str:
        return self._document.current.main.unit if self._document.current else ""

    def _without_bare_scale(self) -> str:
        return "" if units.usual_unit(self._document.project.specimens) else "No file leaves out the unit of a scale."

    def _unscaled(self) -> str:
        return "" if self._scale else "Select a specimen that has a scale first."

    def _without_stated(self) -> str:
        return "" if self._stated else "This specimen's file states no resolution."

    def refresh(self) -> None:
        subject = self._document.selection[0] if self._document.selection else ""
        self.ruler.show_scale(self._scale, subject, unit_known=self._unit != UNKNOWN)
        self._mention_unknown_unit()
        text = f"Accept the file's {scale.stated_text(self._stated)}" if self._stated else _ACCEPT.text
        self._context.window.commands.actions[_ACCEPT.name].setText(text)

    def _mention_unknown_unit(self) -> None:
        """Post a notice that asks for a scale's missing unit, until it is answered or put aside for this project."""
        project, notices = self._document.project, self._context.window.notices
        if project is self._mentioned_for:
            return
        self._mentioned_for = project
        if project.unit_asked or self._document.frozen or not (unnamed := units.without_unit(project.specimens)):
            notices.withdraw("unit")
            return

        def put_aside() -> None:
            self._document.edit("Leave the unit unknown", replace(self._document.project, unit_asked=True))

        text = f"The scale of {count_of(len(unnamed), 'specimen')} has no unit, so sizes are not in millimetres."
        notices.post("unit", text, {"Name the unit…": self._ask_for_unit, "I do not know it": put_aside}, lasting=True)

    def _ask_for_unit(self) -> None:
        """Ask for the unit of the scales that lack one. If all have one, ask again, so that a mistake can be mended."""
        bare = [each for each in self._document.project.specimens if each.main.unit]
        asked = units.without_unit(bare) or bare
        ids = {each.id for each in asked}

        def name(unit: str) -> None:
            project = self._document.project
            chosen = [each for each in project.specimens if each.id in ids]
            self._document.edit("Name the unit", units.with_unit(project, chosen, unit))

        if asked:
            question = f"Which unit is the scale of {count_of(len(asked), 'specimen')} in?"
            question += f"\n\n{units.example_of(asked[0], self._document.store)}"
            self._context.window.dialogs.choice(question, {unit: partial(name, unit) for unit in COMMON_UNITS})

    def _share(self) -> None:
        self._set(list(self._document.project.specimens), self._scale, UNKNOWN if self._unit == UNKNOWN else "")

    def _chosen(self) -> list[Specimen]:
        return edits.with_tray_mates(self._document.project, self._document.selection)

    def _set(self, specimens: list[Specimen], spacing: Spacing | None, unit: str = "") -> None:
        document, known = self._document, self._document.project.by_id
        specimens = [known[each.id] for each in specimens if each.id in known]
        text = "Set the scale" if spacing else "Take the scale away"
        document.edit(text, scale.with_scale(document.project, specimens, spacing, unit))
        self._offer_to_others(partial(self._set, spacing=spacing) if spacing else None, lambda specimen: True)

    def _accept(self) -> None:
        def accept(specimens: list[Specimen]) -> None:
            self._document.edit("Set the scale", scale.with_stated_scale(self._document.project, specimens))
            self._offer_to_others(accept, scale.stated_scale)

        accept(self._chosen())

    def _offer_to_others(self, give: Callable[[list[Specimen]], object] | None, suits: Callable[..., object]) -> None:
        def others() -> list[Specimen]:
            return [each for each in self._document.project.specimens if not scale.scale_of(each) and suits(each)]

        notices, self._offer_again = self._context.window.notices, partial(self._offer_to_others, give, suits)
        notices.withdraw("scale")
        if give and not self._document.frozen and (count := len(others())):
            text = f"The scale is still not set for {count_of(count, 'other specimen')}."
            notices.post("scale", text, {"Do the same for them": lambda: give(others())})

    def _start_line(self) -> None:
        self._context.window.docks.reveal(Dock.VIEWER)
        self.ruler.ask_for_known_length()

    def _ask_for_length(self, drawn: float) -> None:
        specimens, present = self._chosen(), self._scale or (1.0,)

        def apply(text: str) -> None:
            if text.casefold().endswith(("dpi", "ppi")):
                raise MorphosortError(f"“{text}” is not a length. Type the line's length, such as 10 mm.")
            self._set(specimens, tuple(size * scale.typed_lengths(text)[0] / drawn for size in present))
            self.ruler.measuring.setChecked(False)

        prompt = f"{self._scope(specimens)}\nHow long is this line? In millimetres, or with µm or cm after it."
        self._context.window.dialogs.text("Scale", prompt, "", partial(self._take, apply))

    def _ask_for_size(self) -> None:
        """Ask for the pixel size, offering the present one if the chosen specimens share it."""
        specimens, axes = self._chosen(), self._context.kind.axes
        known = set(map(scale.scale_of, specimens))
        spacing = (scale.scale_of(specimens[0]) or ()) if len(known) == 1 and specimens[0].main.millimetres else ()
        present = " ".join(f"{size:g}" for size in (spacing if len(set(spacing)) > 1 else spacing[:1]))

        def apply(text: str) -> None:
            if text != present:  # It is shown rounded.
                self._set(specimens, scale.typed_lengths(text, (1, len(axes) or 1)))

        lines = [self._scope(specimens), *(["Their sizes differ now."] if len(known) > 1 else [])]
        lines.append("In millimetres: one number" + (f", or {' '.join(axes)} with spaces between." if axes else "."))
        lines.append("You can also type a unit: 42 µm, or 600 dpi.")
        self._context.window.dialogs.text("Pixel size", "\n".join(lines), present, partial(self._take, apply))

    def _take(self, apply: Callable[[str], None], text: str) -> None:
        try:
            apply(text)
        except MorphosortError as error:
            self._context.window.notices.post("error", str(error))

    def _scope(self, specimens: list[Specimen]) -> str:
        selected, total = len(self._document.selection), len(self._document.project.specimens)
        whose = f"For the {count_of(selected, 'specimen')} selected"
        if len(specimens) > selected:
            whose += f", and {len(specimens) - selected:,} more cut from the same picture"
        return f"{whose}." if len(specimens) == total else f"{whose}. To set all {total:,}, select them all first."
