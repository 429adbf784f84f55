"""The window's frame: menus, docks, notices, dialogs and jobs."""

import logging
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu, QWidget

from morphosort.app.shell.commands import Commands, Menu
from morphosort.app.shell.dialogs import Dialogs
from morphosort.app.shell.docks import Docks
from morphosort.app.shell.jobs import Jobs
from morphosort.app.shell.preferences import Preferences, home
from morphosort.app.shell.status import JobStatus, StatusBar
from morphosort.app.shell.steps import StepBar
from morphosort.engine.core.problems import MorphosortError, sentence
from morphosort.engine.core.progress import Progress
from morphosort.engine.project.formats.versions import SOFTWARE_VERSION
from morphosort.widgets.common.notices import Notices, problem_text, show_text
from morphosort.widgets.common.theme import apply_theme
from morphosort.widgets.panels.help import Manual
from morphosort.widgets.panels.home import HomePage

T = TypeVar("T")
LOG = "morphosort.log"


class Shell(QMainWindow):
    theme_changed = Signal()
    shutting_down = Signal()
    project_wanted = Signal(str, object)
    """A name, and a function of a new store and a progress callback that returns the project to open."""

    def __init__(self) -> None:
        super().__init__()
        self.preferences, self.jobs = Preferences(), Jobs(self)
        self.kept: dict[type, QWidget] = {}
        """Viewers that are slow to build, and so outlive the project that first needed them."""
        self._quitting = False
        self._export_failures: list[str] = []
        self._apply_theme()
        self.dialogs, self.notices, self.home = Dialogs(self, self.preferences), Notices(), HomePage()
        self.commands = Commands(self)
        self.commands.running.connect(self.notices.move_on)
        self.docks = Docks(self, self.commands.menus[Menu.VIEW], self.preferences)
        self.steps = StepBar(self.docks, self.commands)
        self.addToolBar(self.steps)
        self.status = JobStatus(self.jobs)
        self.setStatusBar(StatusBar(self.notices, self.status))
        self.jobs.failed.connect(self.show_error)
        self.setCentralWidget(self.home)
        handlers: dict[str, Callable[[], object]] = {
            "quit": self.close,
            "theme": self._switch_theme,
            "manual": lambda: Manual(self).show(),
            "log": self._show_log,
            "about": lambda: self.notices.post(
                "about", f"Morphosort {SOFTWARE_VERSION}. It works offline, and sends nothing anywhere."
            ),
        }
        for name, handler in handlers.items():
            self.commands.bind(self, name, handler)
        self.commands.actions["theme"].setCheckable(True)
        self.commands.actions["theme"].setChecked(self.preferences.text("theme") == "dark")
        self.home.command_chosen.connect(self.commands.run)
        self.resize(self.screen().availableSize().boundedTo(QSize(1600, 960)))
        self.restoreGeometry(self.preferences.state("geometry"))

    def show_within_screen(self) -> None:
        """Show the window, maximised if its status bar would otherwise be pushed off the screen."""
        if self.height() >= self.screen().availableSize().height():
            self.resize(self.size() * 0.9)
            self.showMaximized()
        else:
            self.show()

    def show_home(self) -> None:
        self.setWindowTitle("Morphosort")
        self.home.show_home(self.preferences.models, self.preferences.openable())
        self.home.show()
        self.commands.refresh()
        self.steps.hide()

    def show_work(self) -> None:
        self.home.hide()
        self.home.reset()
        self.steps.show()

    def start_export(self, title: str, work: Callable[[Progress], T], done: Callable[[T], object]) -> None:
        """Start a job that outlives its project. Quitting waits for it, and is called off if it fails."""

        def failed(error: Exception) -> None:
            self._quitting = False
            self.setEnabled(True)
            self.statusBar().clearMessage()
            if not isinstance(error, MorphosortError):
                self.show_error(error)
            cause = sentence(str(error)) or "There is not enough memory."
            self._export_failures = [*self._unread_failures(), f"{title} failed. {cause}"]
            self.notices.post("export", " ".join(self._export_failures))

        self.notices.withdraw("export")
        self.jobs.start("export", work, done, title=title, failed=failed)

    def clear_notices(self) -> None:
        """Clear the notices when the project changes, but for those of work that was left unfinished."""
        unread = self._unread_failures()
        self.notices.clear(but=("hand-over", "unfinished"))
        if unread:
            self.notices.post("export", " ".join(unread))

    def _unread_failures(self) -> list[str]:
        return self._export_failures if " ".join(self._export_failures) in self.notices.texts else []

    def show_error(self, error: BaseException) -> None:
        if isinstance(error, MorphosortError):
            details = partial(show_text, self, "Details", problem_text(error.problems))
            self.notices.post("error", sentence(str(error)), {"Details…": details} if error.problems else None)
        elif isinstance(error, MemoryError):
            self.notices.post("error", "There is not enough memory. Close other programs, or choose a smaller grid.")
        else:
            logging.getLogger(__name__).error("Unexpected error", exc_info=error)
            text = f"Something unexpected went wrong ({type(error).__name__}: {error}). The project is unharmed."
            self.notices.post("unexpected", text, {"Show the log": self._show_log})

    def _show_log(self) -> None:
        path = home() / LOG
        text = path.read_text(encoding="utf-8", errors="replace")[-100_000:] if path.exists() else ""
        show_text(self, str(path), text or "Nothing has gone wrong.")

    def _apply_theme(self) -> None:
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        apply_theme(application, "dark" if self.preferences.text("theme") == "dark" else "light")

    def _switch_theme(self) -> None:
        self.preferences.remember("theme", "light" if self.preferences.text("theme") == "dark" else "dark")
        self._apply_theme()
        self.theme_changed.emit()

    def createPopupMenu(self) -> QMenu:
        return QMenu(self)
