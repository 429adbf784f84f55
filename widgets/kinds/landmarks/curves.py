"""The part of Settings that turns curves into semilandmarks. It shows only where there are curves."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from morphosort.engine.core.settings import Settings
from morphosort.engine.kinds.landmarks.curves import SEMILANDMARKS, SLIDE
from morphosort.widgets.common import controls as ui

_COUNTS = (5, 8, 10, 12, 15, 20, 30, 50, 100)


class CurveControls(QWidget):
    chosen = Signal(object)
    """Settings, with None for those that are no longer fixed."""

    def __init__(self) -> None:
        super().__init__()
        self._curves = 0
        self.count = ui.Choice("Curves", tooltip=SEMILANDMARKS.help).on_pick(self._choose)
        self.slide = ui.named(QCheckBox("Slide along the curves"), SLIDE.label, SLIDE.help)
        self.slide.clicked.connect(self._choose)
        self.setLayout(ui.column(ui.form(("Curves", self.count)), self.slide))
        self.hide()

    def show_count(self, curves: int) -> None:
        self._curves = curves
        self.setVisible(bool(curves or self.count.value))

    def show_settings(self, settings: Settings) -> None:
        count = int(settings.get(SEMILANDMARKS.name, 0))
        counts = sorted({*_COUNTS, count} - {0})
        self.count.offer([("Not used", 0), *((f"{each} semilandmarks each", each) for each in counts)], count)
        self.slide.setChecked(settings.get(SLIDE.name) == "yes")
        self.slide.setEnabled(bool(count))
        self.show_count(self._curves)

    def _choose(self) -> None:
        slides = self.count.value and self.slide.isChecked()
        self.chosen.emit({SEMILANDMARKS.name: self.count.value or None, SLIDE.name: "yes" if slides else None})
