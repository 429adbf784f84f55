"""Works the real window with mouse and keyboard. Tests, benchmarks and the manual's screenshots share it."""

import time
from pathlib import Path

from PySide6.QtCore import QEvent, QEventLoop, QMimeData, QPoint, QPointF, Qt, QTimer, QTimerEvent, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QInputDialog,
    QLineEdit,
    QWidget,
)
from shiboken6 import isValid

from morphosort.app.shell.docks import Dock
from morphosort.app.window import MainWindow
from morphosort.widgets.importing.preview import ImportPreview
from morphosort.widgets.plots.export_dialog import ExportDialog

LEFT = Qt.MouseButton.LeftButton
_PAUSE_MS = 400
"""A longer timer is a retry or a rule, and no pause after an edit."""


def _names_of(widget):
    is_button = isinstance(widget, QAbstractButton)
    return widget.accessibleName(), widget.text().replace("&", "") if is_button else None


class Technician:
    patience = 240

    def __init__(self, size=(1366, 768)):
        # The system's own file dialog cannot be worked from here.
        QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
        self.window = MainWindow()
        QTimer(self.window, interval=15).start()  # It wakes `wait_for` when nothing else happens.
        self.window.resize(*size)
        self.window.show()
        self.window.activateWindow()
        self.wait_for(lambda: self.window.session)

    @property
    def workspace(self):
        return self.window.session.workspace

    @property
    def document(self):
        return self.workspace.document

    @property
    def project(self):
        return self.document.project

    @property
    def context(self):
        return self.workspace.context

    @property
    def presenter(self):
        return self.workspace.presenter

    @property
    def notices(self):
        return " ".join(self.window.notices.texts)

    def breathe(self):
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        time.sleep(0.002)  # Unlike QTest.qWait, this lets the workers have the interpreter.

    def wait_for(self, condition, seconds=None):
        deadline = time.monotonic() + (seconds or self.patience)
        while not (found := condition()):
            assert time.monotonic() < deadline, f"gave up waiting; the window says: {self.notices}"
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        return found

    def pause(self, seconds):
        end = time.monotonic() + seconds
        self.wait_for(lambda: time.monotonic() > end)

    def is_idle(self):
        """Outside the Label step, nobody waits for the describing in the background."""
        jobs = self.window.jobs
        only_ahead = {job.lane for job in jobs.unfinished} == {"ahead"}
        return jobs.idle or (only_ahead and self.window.steps.current != "label")

    def settle(self):
        """Until no job runs and nothing is put off. The pauses that the window takes after an edit are cut short."""
        calm_for, last = 0, time.monotonic()

        def calm():
            nonlocal calm_for, last
            # A stall is no calm: whatever it put off has yet to run.
            is_calm = self.is_idle() and not self._hurry()
            calm_for = calm_for + min(time.monotonic() - last, 0.015) if is_calm else 0
            last = time.monotonic()
            return calm_for > 0.05  # Time for layouts, painting and `QTimer.singleShot`, which cannot be seen.

        self.breathe()
        self.wait_for(calm)

    def _hurry(self):
        """Let the first of the short timers run out now. Return whether there was one."""
        timers = [each for each in self.window.findChildren(QTimer) if each.isActive() and each.isSingleShot()]
        due = min((each for each in timers if each.interval() <= _PAUSE_MS), key=QTimer.remainingTime, default=None)
        return due is not None and QApplication.sendEvent(due, QTimerEvent(due.timerId()))

    def finish_jobs(self):
        self.breathe()
        self.wait_for(self.is_idle)
        self.breathe()

    def showing(self, kind, name=None, within=None):
        widgets = (within or self.window).findChildren(kind)
        return [each for each in widgets if each.isVisible() and (name is None or name in _names_of(each))]

    def find(self, name, kind=QWidget, within=None):
        """If it belongs to another step, go there first, as a user would."""
        return self.wait_for(lambda: self.showing(kind, name, within) or self._seek(name, kind, within), 20)[0]

    def _seek(self, name, kind, within):
        for widget in (within or self.window).findChildren(kind):
            if name in _names_of(widget) and self.bring_into_view(widget):
                return [widget]
        for _ in self.window.notices.texts[1:]:
            for following in self.window.notices.findChildren(QAbstractButton):
                if following.accessibleName() == "Next notice" and following.isVisible():
                    following.click()
                    break
            if found := self.showing(kind, name, within):
                return found
        return []

    def bring_into_view(self, widget):
        bar, home = self.window.steps, self.window.home
        if home.isVisible() and home.widget(1).isAncestorOf(widget):
            self.press("Teach a model")
        for step in bar.steps.values():
            if step.panel and step.panel.isAncestorOf(widget) and widget.isVisibleTo(step.panel):
                self.step(step.id)
        for name, dock in self.window.docks.docks.items():
            if dock.isAncestorOf(widget) and widget.isVisibleTo(dock):
                if name is Dock.MEASUREMENTS:
                    self.workspace.measuring.show_table()
                self.window.docks.reveal(name)
                self.breathe()
        return widget.isVisible()

    def step(self, name):
        """Click a step in the step bar. From Measure, the steps of teaching lie behind Teach."""
        if name not in self.window.steps.buttons:
            self.step("label")
        QTest.mouseClick(self.window.steps.buttons[name], LEFT)
        self.breathe()

    def dialog(self, kind):
        return self.wait_for(lambda: self.showing(kind), 120)[-1]

    def press(self, name, within=None):
        """A command with no button in sight is chosen from its menu."""
        if within is None and not self.showing(QAbstractButton, name):
            for command, action in self.window.commands.actions.items():
                if action.isVisible() and action.iconText() == name and name not in ("Undo", "Remove"):
                    return self.menu(command)
        button = self.find(name, QAbstractButton, within)
        assert button.isEnabled(), f"{name} is disabled: {button.toolTip()}"
        QTest.mouseClick(button, LEFT, pos=QPoint(8, button.height() // 2))
        return self.breathe()

    def menu(self, name):
        action = self.window.commands.actions[name]
        assert action.isVisible()
        assert action.isEnabled(), action.toolTip()
        action.trigger()
        self.breathe()

    def choose(self, box, text):
        box = self.find(box, QComboBox) if isinstance(box, str) else box
        position = box.findText(text, Qt.MatchFlag.MatchStartsWith)
        assert position >= 0, f"{text} is not among {[box.itemText(each) for each in range(box.count())]}"
        box.showPopup()
        box.view().setCurrentIndex(box.model().index(position, 0))
        QTest.keyClick(box.view(), Qt.Key.Key_Return)
        self.breathe()

    def type(self, name, text):
        field = self.find(name) if isinstance(name, str) else name
        field.setFocus()
        field.selectAll()
        QTest.keyClick(field, Qt.Key.Key_Backspace)
        QTest.keyClicks(field, text)
        QTest.keyClick(field, Qt.Key.Key_Return)
        self.breathe()

    def key(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        """Pressed with the specimen list in focus."""
        self.window.activateWindow()
        self.wait_for(self.window.isActiveWindow, 10)
        self.workspace.browser.view.setFocus()
        QTest.keyClick(self.workspace.browser.view, key, modifier)
        self.breathe()

    def click_row(self, row, modifier=Qt.KeyboardModifier.NoModifier):
        view = self.workspace.browser.view
        index = view.model().index(row, 0)
        view.scrollTo(index)
        QTest.mouseClick(view.viewport(), LEFT, modifier, view.visualRect(index).center())
        self.finish_jobs()

    def open_tab(self, tabs, title):
        self.bring_into_view(tabs)
        position = [tabs.tabText(each) for each in range(tabs.count())].index(title)
        if not tabs.isTabVisible(position):
            self.press("Details")
        QTest.mouseClick(tabs.tabBar(), LEFT, pos=tabs.tabBar().tabRect(position).center())
        assert tabs.currentIndex() == position
        self.finish_jobs()

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        details = Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier
        QApplication.sendEvent(self.window, QDragEnterEvent(QPoint(300, 300), *details))
        QApplication.sendEvent(self.window, QDropEvent(QPointF(300, 300), *details))

    def reopen(self, folder):
        self.menu("close")
        self.settle()
        self.drop(folder)
        self.settle()

    def preview(self, *paths):
        self.drop(*paths)
        return self.dialog(ImportPreview)

    def confirm(self, preview):
        self.finish_jobs()
        self.press("Import", preview)
        self.settle()

    def view(self, title):
        """Choose one of the viewer's views, such as Tray or Crop."""
        self.press(title, self.presenter.viewer)
        self.finish_jobs()

    def bring_in(self, *paths):
        self.confirm(self.preview(*paths))

    def save_plot(self, figure):
        """Up to the dialog that asks for the file."""
        self.press("Save…", figure)
        self.press("Save as…", self.dialog(ExportDialog))

    def answer_with_path(self, path):
        dialog = self.dialog(QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        self.finish_jobs()
        return Path(path)

    def answer_with_text(self, text):
        dialog = self.dialog(QInputDialog)
        dialog.activateWindow()
        self.wait_for(dialog.isActiveWindow, 10)  # Until then, the window's digit shortcuts would take the keys.
        self.type(dialog.findChild(QLineEdit), text)

    def validate(self, method=None):
        if method:
            self.choose("Method", method)
        self.press("Validate")
        self.settle()
        return self.workspace.result_tabs.pages["model"]

    def spot(self, box, point):
        """The canvas of a pyqtgraph view box, and where a point of the data lies on it."""
        canvas = box.scene().views()[0]
        return canvas.viewport(), canvas.mapFromScene(box.mapViewToScene(QPointF(*map(float, point))))

    def click_at(self, box, point):
        canvas, position = self.spot(box, point)
        QTest.mouseClick(canvas, LEFT, pos=position)
        self.finish_jobs()

    def drag(self, box, start, end):
        canvas, first = self.spot(box, start)
        self.drag_over(canvas, first, self.spot(box, end)[1])

    def drag_over(self, widget, first, last):
        QTest.mousePress(widget, LEFT, pos=first)
        for step in range(1, 5):
            time.sleep(0.02)  # pyqtgraph and vispy drop moves that follow each other closely.
            QTest.mouseMove(widget, first + (last - first) * (step / 4))
            self.breathe()
        QTest.mouseRelease(widget, LEFT, pos=last)
        self.finish_jobs()

    def stroke(self, pane, *points, held=Qt.KeyboardModifier.NoModifier):
        """Drag through points of the picture under a viewer's pane. One alone is a click."""
        host, to_screen = pane.parent(), pane.viewport().to_screen
        spots = [host.mapTo(host.window(), to_screen.map(QPointF(*map(float, each))).toPoint()) for each in points]
        QTest.mousePress(host.window().windowHandle(), LEFT, held, spots[0])
        for spot in spots[1:]:
            QTest.mouseMove(host.window().windowHandle(), spot)
        QTest.mouseRelease(host.window().windowHandle(), LEFT, held, spots[-1])
        self.finish_jobs()

    def photograph(self, path):
        """What is on the screen, dialogs and OpenGL included."""
        self.pause(0.3)
        area = self.window.geometry()
        self.window.screen().grabWindow(0, area.x(), area.y(), area.width(), area.height()).save(str(path))

    def leave(self):
        if not isValid(self.window):
            return
        for dialog in self.showing(QDialog):
            dialog.reject()
        self.window.close()
        self.wait_for(lambda: not self.window.isVisible())
        self.window.deleteLater()
        self.breathe()
