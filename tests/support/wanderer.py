"""A seeded random walk over whatever the window offers."""

import random
import re
import time

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QGraphicsView,
    QLineEdit,
    QSlider,
    QSpinBox,
    QTabBar,
)
from technician import LEFT

_NEVER = re.compile("quit|open it|install|fetch|print", re.IGNORECASE)
"""What ends the walk, or reaches beyond the window: other programs, the model hub and printers."""
_TEXTS = ("", "7", "0.5", "12", "-3", "good", "Good", "<b>&x", "=1+1", "1e9", "nan")
_KEYS = (Qt.Key.Key_Down, Qt.Key.Key_Up, Qt.Key.Key_1, Qt.Key.Key_2, Qt.Key.Key_0, Qt.Key.Key_X, Qt.Key.Key_Return)


class Wanderer:
    """It does not wait for jobs, so it edits, cancels and switches project in the middle of them."""

    def __init__(self, technician, seed, inputs, shared, patience):
        """An analysis that it does wait for is cancelled after `patience` seconds."""
        self.user, self.random, self.inputs, self.shared = technician, random.Random(seed), inputs, shared
        self.saved, self.patience = 0, patience

    def step(self):
        user = self.user
        dialog = QApplication.activeModalWidget() or next(iter(user.showing(QDialog)), None)
        if dialog:
            self._answer(dialog)
        elif user.workspace is None or not user.project.specimens:
            self._come_back()
        else:
            acts = (self._command, self._control, self._key, self._pointer, self._wait, self._drop)
            self.random.choices(acts, (22, 42, 10, 20, 5, 1))[0]()
        user.breathe()

    def _wait(self):
        jobs, end = self.user.window.jobs, time.monotonic() + self.patience
        self.user.wait_for(lambda: jobs.idle or time.monotonic() > end)
        jobs.cancel(lambda job: job.lane == "analysis")
        self.user.finish_jobs()

    def _come_back(self):
        self._wait()
        if self.user.workspace is None and self.user.window.preferences.openable() and self.random.random() < 0.8:
            self.user.drop(self.random.choice(self.user.window.preferences.openable())[0])
        elif not self.user.showing(QDialog):
            self._drop()
        self.user.finish_jobs()

    def _drop(self):
        self.user.drop(self.random.choice([*self.inputs, *self.shared.glob("*.msmodel")]))

    def _answer(self, dialog):
        if isinstance(dialog, QFileDialog):
            if dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
                self.saved += 1
                dialog.selectNameFilter(self.random.choice(dialog.nameFilters()))
                dialog.findChild(QLineEdit, "fileNameEdit").setText(str(self.shared / f"saved {self.saved}"))
                dialog.accept()
            else:
                dialog.reject()
        elif any(_NEVER.search(each.text()) for each in dialog.findChildren(QAbstractButton)):
            dialog.reject()
        elif self.random.random() < 0.4:
            self._control(dialog)
        else:
            self._wait()
            if dialog in self.user.showing(QDialog):
                (dialog.accept if self.random.random() < 0.8 else dialog.reject)()

    def _command(self):
        actions = self.user.window.commands.actions
        names = [name for name, each in actions.items() if each.isEnabled() and not _NEVER.search(name)]
        weights = [
            0.15 if name in ("close", "theme", "manual", "remove") else 2 if name in ("undo", "validate") else 1
            for name in names
        ]
        actions[self.random.choices(names, weights)[0]].trigger()

    def _enabled(self, kinds, within=None):
        return [each for kind in kinds for each in self.user.showing(kind, within=within) if each.isEnabled()]

    def _control(self, within=None):
        controls = self._enabled((QAbstractButton, QComboBox, QSlider, QSpinBox, QLineEdit, QTabBar), within)
        control = self.random.choice(controls or [None])
        if isinstance(control, QComboBox) and control.count():
            control.setCurrentIndex(self.random.randrange(control.count()))
            control.activated.emit(control.currentIndex())
        elif isinstance(control, QLineEdit):
            self.user.type(control, self.random.choice(_TEXTS) if self.random.random() < 0.5 else "")
        elif isinstance(control, QSlider | QSpinBox):
            QTest.keyClick(control, self.random.choice((Qt.Key.Key_PageUp, Qt.Key.Key_PageDown, Qt.Key.Key_Up)))
        elif isinstance(control, QTabBar) and control.count():
            QTest.mouseClick(control, LEFT, pos=control.tabRect(self.random.randrange(control.count())).center())
        elif isinstance(control, QAbstractButton) and not _NEVER.search(control.text() + control.accessibleName()):
            if control.accessibleName() == "Close panel":
                self.user.window.commands.run("reset-layout")
            else:
                # In Qt 6.8, a click that opens a menu returns only when the menu has closed.
                QTimer.singleShot(0, lambda: (menu := QApplication.activePopupWidget()) and menu.close())
                control.click()

    def _key(self):
        QTest.keyClick(self.user.workspace.browser.view, self.random.choice(_KEYS))

    def _pointer(self):
        if targets := self._enabled((QGraphicsView, QAbstractItemView)):
            canvas = self.random.choice(targets).viewport()
            start, end = (
                QPoint(*(self.random.randrange(max(1, side)) for side in canvas.size().toTuple())) for _ in "se"
            )
            QTest.mousePress(canvas, LEFT, pos=start)
            if self.random.random() < 0.5:
                QTest.mouseMove(canvas, end)
                start = end
            QTest.mouseRelease(canvas, LEFT, pos=start)
