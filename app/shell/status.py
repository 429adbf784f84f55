"""The running job in the status bar, with time left and Cancel."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QWidget

from morphosort.app.shell.jobs import Job, Jobs
from morphosort.widgets.common import controls as ui


class JobStatus(QWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs, self._shown = jobs, list[Job]()
        self.text, self.bar = ui.label(wrap=False), ui.named(QProgressBar(), "Progress")
        self.bar.setFixedSize(160, 16)
        self.cancel = ui.tool("Cancel", "Stop this job", lambda: jobs.cancel(lambda job: job in self._shown[:1]))
        self.setLayout(ui.row(self.text, self.bar, self.cancel))
        policy = self.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.setSizePolicy(policy)
        self._timer = QTimer(self, interval=500)
        self._timer.timeout.connect(self._refresh)
        jobs.changed.connect(self._refresh)

    def _refresh(self) -> None:
        self._shown = sorted((job for job in self._jobs.active if job.title), key=lambda job: job.lane == "checks")
        self.setVisible(bool(self._shown))
        if not self._shown:
            self._timer.stop()
            return
        if not self._timer.isActive():
            self._timer.start()
        job, left = self._shown[0], self._shown[0].seconds_left
        parts = [job.title, job.message[:50]]
        if left is not None:
            parts.append(f"about {left / 60:.0f} min left" if left > 90 else f"about {5 * (left // 5 + 1):.0f} s left")
        if len(self._shown) > 1:
            parts.append(f"{len(self._shown) - 1} more")
        self.setUpdatesEnabled(False)  # The bar would repaint the window at once, and the text again after it.
        self.text.setText(" · ".join(dict.fromkeys(filter(None, parts))))
        self.bar.setValue(round(100 * job.fraction))
        self.setUpdatesEnabled(True)
