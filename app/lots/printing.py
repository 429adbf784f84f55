"""Printing a PDF's pages, so that paper and file show the same."""

import sys
from collections.abc import Callable

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QPainter
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QDialog

from morphosort.app.shell.shell import Shell
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.core.progress import Progress
from morphosort.engine.reports.formats.pages import page_count, page_picture
from morphosort.widgets.common.painting import image_of

_DOTS_PER_INCH = 300


def print_pdf(window: Shell, title: str, make: Callable[[], bytes]) -> None:
    printer = QPrinter(QPrinter.PrinterMode.HighResolution)
    # With no printer, the dialogs of Windows and macOS do not open, and say nothing.
    if sys.platform in ("win32", "darwin") and printer.outputFormat() != QPrinter.OutputFormat.NativeFormat:
        window.notices.post("error", "This computer has no printer. Add one, or save the report as a PDF.")
        return
    printer.setDocName(title)
    printer.setFullPage(True)  # The pages have their own margins.

    def start() -> None:
        window.start_export(
            "Printing",
            lambda progress: _paint(printer, make(), progress),
            lambda _: window.notices.post("saved", f"{title} was sent to the printer."),
        )

    dialog = QPrintDialog(printer, window)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.finished.connect(lambda accepted: start() if accepted else None)
    QDialog.open(dialog)  # Its own `open` is declared only with a receiver.


def _paint(printer: QPrinter, pdf: bytes, progress: Progress) -> None:
    ranges, painter = printer.pageRanges(), QPainter()
    pages = [page for page in range(page_count(pdf)) if ranges.isEmpty() or ranges.contains(page + 1)]
    if not pages:
        raise MorphosortError("The report has none of those pages.")
    if not painter.begin(printer):
        raise MorphosortError("The printer cannot be reached. Check it, or save the report as a PDF.")
    try:
        copies = 1 if printer.supportsMultipleCopies() else printer.copyCount()
        for sheet, page in enumerate(progress.over(pages * copies)):
            if sheet:
                printer.newPage()
            image, paper = image_of(page_picture(pdf, page, _DOTS_PER_INCH)), painter.viewport()
            place = QRect(QPoint(), image.size().scaled(paper.size(), Qt.AspectRatioMode.KeepAspectRatio))
            place.moveCenter(paper.center())
            painter.drawImage(place, image)
    except BaseException:
        printer.abort()
        raise
    finally:
        painter.end()
