"""Choosing part of a specimen's name."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QToolButton, QWidget

from morphosort.engine.importing import name_parts
from morphosort.engine.importing.labelling import Column
from morphosort.widgets.common import controls as ui


class NamePartPicker(QWidget):
    """One name, as a button for each part. The pressed ones, and all between them, are taken."""

    changed = Signal()

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        self._names, self._example = names, max(names[:200], key=lambda name: len(name_parts.parts_of(name)))
        parts = name_parts.parts_of(self._example)
        self.buttons: list[QToolButton] = [
            ui.tool(part, "Click to take or leave this part of the name", partial(self._toggle, position), toggle=True)
            for position, part in enumerate(parts)
        ]
        self._span = (0, max(0, len(parts) - 2))
        layout = ui.row(*self.buttons, ui.STRETCH)
        layout.setSpacing(1)
        self.setLayout(layout)
        self._toggle(None)

    def _toggle(self, position: int | None) -> None:
        first, last = self._span
        if position is None:
            pass
        elif not first <= position <= last:
            first, last = min(first, position), max(last, position)
        elif position == first:
            first = min(first + 1, last)
        else:
            last = position - 1
        self._span = first, last
        for each, button in enumerate(self.buttons):
            button.setChecked(first <= each <= last)
        self.changed.emit()

    @property
    def column(self) -> Column:
        return name_parts.like_example(self._names, self._example, *self._span)
