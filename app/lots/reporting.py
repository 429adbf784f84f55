"""A lot's report: shown, saved and printed, as it stands or as any revision kept it."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QObject, Signal

from morphosort.app.controllers import exports
from morphosort.app.lots.open_lot import OpenLot
from morphosort.app.lots.printing import print_pdf
from morphosort.app.shell.commands import Command, Menu
from morphosort.app.shell.steps import StepId
from morphosort.engine.core.arrays import Array
from morphosort.engine.core.blocks import Letterhead, shown_time
from morphosort.engine.core.problems import MorphosortError, count_of
from morphosort.engine.core.progress import Progress
from morphosort.engine.project.formats.outputs import Output
from morphosort.engine.project.storage import revisions
from morphosort.engine.project.storage.revisions import Entry
from morphosort.engine.reports import signing
from morphosort.engine.reports.formats.pages import page_count, page_picture
from morphosort.engine.reports.formats.writers import report_bytes
from morphosort.engine.reports.letterhead import read_logo
from morphosort.engine.reports.lot import lot_report
from morphosort.widgets.lots.preview import ReportPreview

_PRINT = Command("print", "&Print the report…", "Print the lot's report", "Ctrl+Shift+P", "Print", "printer-outline")
_PAGES_SHOWN, _DOTS_PER_INCH = 4, 150


class ReportController(QObject):
    letterhead_changed = Signal()

    def __init__(self, open_lot: OpenLot) -> None:
        super().__init__(open_lot)
        self._open_lot, context = open_lot, open_lot.context
        self._context, self._document, self._window = context, context.document, context.window
        self.entries: dict[int, Entry | None] = {}
        """The kept revisions; None for one that cannot be read."""
        self._drawn: object = None
        self.preview = ReportPreview()
        self.preview.revision.on_pick(self._draw)
        context.bind("report", self._save_report, self._without_report)
        context.bind("export-answers", self._save_answers, self._without_report)
        context.offer(_PRINT, self._print, self._without_report, Menu.LOT)
        self._open_lot.refreshed.connect(self._list_revisions)
        for signal in (self._open_lot.calmed, self.letterhead_changed):
            signal.connect(self._draw)
        self._window.steps.changed.connect(self._show_present)
        self.read_entries()

    @property
    def letterhead(self) -> Letterhead:
        preferences = self._window.preferences
        return Letterhead(preferences.text("lab"), bytes(preferences.state("logo").data()))

    def set_lab(self, name: str) -> None:
        self._window.preferences.remember("lab", name)
        self.letterhead_changed.emit()

    def set_logo(self, logo: bytes = b"") -> None:
        self._window.preferences.remember("logo", QByteArray(logo))
        self.letterhead_changed.emit()

    def choose_logo(self) -> None:
        self._window.dialogs.file(
            "Choose the lab's logo",
            ["Pictures (*.png *.jpg *.jpeg *.bmp *.gif *.tif *.tiff *.webp)"],
            lambda path: self._context.run("view", lambda progress: read_logo(path), self.set_logo),
        )

    def read_entries(self) -> None:
        self.entries = dict.fromkeys(revisions.revision_numbers(self._document.folder))
        for number in self.entries:
            with suppress(MorphosortError):  # Choosing that revision says why.
                self.entries[number] = revisions.kept_entry(self._document.folder, number)

    def _list_revisions(self) -> None:
        def text(number: int) -> str:
            if number not in self.entries:
                return "not signed off yet"
            if (entry := self.entries[number]) is None:
                return "cannot be read"
            return f"signed off by {entry.operator}, {shown_time(entry.signed)}" if entry.signed else "never signed off"

        numbers, choice = sorted({*self.entries, self._open_lot.details.revision}, reverse=True), self.preview.revision
        options = [(f"Revision {number}: {text(number)}", number) for number in numbers]
        if [title for title, _ in options] != [choice.itemText(row) for row in range(choice.count())]:
            choice.offer(options)
        choice.setVisible(len(numbers) > 1)

    def _show_present(self) -> None:
        """Go back to the present revision, so that an earlier one is not printed where the choice is out of sight."""
        self.preview.revision.show_value(self._open_lot.details.revision)
        self._draw()

    @property
    def _kept(self) -> int | None:
        """The number of the chosen revision if it is on disk, else None."""
        number: int = self.preview.revision.value
        return number if number in self.entries else None

    def _without_report(self) -> str:
        return "" if self._kept else self._open_lot.needs_answers()

    def _pdf(self) -> Callable[[], bytes]:
        lot, letterhead = self._open_lot.lot, self.letterhead
        if self._kept:
            return partial(revisions.kept_file, self._document.folder, self._kept, "report.pdf")
        assert lot
        return lambda: report_bytes(lot_report(lot, letterhead, paper=True), ".pdf")

    def _draw(self) -> None:
        wanted = self._kept or (self._open_lot.lot, self.letterhead)
        if self._window.steps.current is not StepId.SIGN_OFF and not self.preview.isVisible():
            return
        if obstacle := self._without_report():
            self._context.jobs.cancel(lambda job: job.key == "preview")
            self._drawn = None
            self.preview.show_pages([], obstacle)
            return
        make = self._pdf()

        def work(progress: Progress) -> tuple[list[Array], int]:
            count = page_count(pdf := make())
            return [
                page_picture(pdf, page, _DOTS_PER_INCH) for page in progress.over(range(count)[:_PAGES_SHOWN])
            ], count

        def done(found: tuple[list[Array], int]) -> None:
            self._drawn, more = wanted, found[1] - len(found[0])
            self.preview.show_pages(found[0], f"The report has {count_of(more, 'more page')}." if more else "")

        self._context.jobs.cancel(lambda job: job.key == "preview")
        if wanted != self._drawn:
            job = self._context.run("checks", work, done, key="preview")
            job.on_failure = lambda: self.preview.show_pages([])
            self._drawn = None

    def _title(self, what: str) -> str:
        """Return a title such as 'Tray 7 2026-03-02 report', so that no two lots' files have one name."""
        details, number = self._open_lot.details, self.preview.revision.value
        day = "" if details.started[:10] in details.name else details.started[:10]
        return " ".join(filter(None, [details.name or "Lot", day, what, f"revision {number}" if number > 1 else ""]))

    def _save_report(self) -> None:
        lot, folder, kept, letterhead = self._open_lot.lot, self._document.folder, self._kept, self.letterhead

        def write(path: Path) -> None:
            if kept:
                signing.save_kept(path, folder, kept)
            elif lot:
                signing.save_report(path, lot, letterhead)

        exports.export(
            self._context, "Save the report", self._title("report"), exports.REPORT_FILTERS, write, output=Output.REPORT
        )

    def _save_answers(self) -> None:
        lot, folder, kept = self._open_lot.lot, self._document.folder, self._kept

        def write(path: Path) -> None:
            if kept:
                signing.save_kept(path, folder, kept, "answers")
            elif lot:
                signing.save_answers(path, lot)

        exports.export(
            self._context,
            "Export the answers",
            self._title("answers"),
            exports.TABLE_FILTERS,
            write,
            output=Output.ANSWERS,
        )

    def _print(self) -> None:
        print_pdf(self._window, self._title("report"), self._pdf())
