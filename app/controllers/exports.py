"""Saving reports, tables and plots where the user chooses."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QBuffer, QUrl
from PySide6.QtGui import QDesktopServices, QImage
from shiboken6 import isValid

from morphosort.app.controllers.context import Context
from morphosort.app.shell.shell import Shell
from morphosort.engine.core.blocks import Picture, Report
from morphosort.engine.core.files import MAKER, file_name
from morphosort.engine.core.problems import count_of
from morphosort.engine.core.progress import Progress
from morphosort.engine.project.formats.outputs import Output, project_sources, require_free, write_output
from morphosort.engine.project.types import Project
from morphosort.engine.reports.formats.writers import write_csv, write_report
from morphosort.widgets.plots.export import ExportOptions, laid_out
from morphosort.widgets.plots.export_dialog import ExportDialog
from morphosort.widgets.plots.figure import Figure

T = TypeVar("T")

TABLE_FILTERS = ("Excel workbook (*.xlsx)", "CSV (*.csv)")
REPORT_FILTERS = ("PDF (*.pdf)", "Web page (*.html)", *TABLE_FILTERS)
_FIGURE_FILTERS = ("PDF (*.pdf)", "Drawing (*.svg)", "Picture at 600 dpi (*.png)", "Its numbers (*.csv)")


def export(
    context: Context,
    title: str,
    name: str,
    filters: Sequence[str],
    write: Callable[[Path], T],
    then: Callable[[T], object] = lambda _: None,
    *,
    output: Output,
) -> None:
    project = context.document.project
    export_from(context.window, title, name, filters, write, then, output=output, project=project)


def export_from(
    window: Shell,
    title: str,
    name: str,
    filters: Sequence[str],
    write: Callable[[Path], T],
    then: Callable[[T], object] = lambda _: None,
    *,
    output: Output,
    project: Project | None = None,
) -> None:
    """Ask where to save, and call `write` in the background. Closing the project does not stop it."""

    start = partial(_save_as, window, write=write, then=then, output=output, project=project)
    window.dialogs.save(title, file_name(name), filters, start)


def _save_as(
    window: Shell,
    path: Path,
    write: Callable[[Path], T],
    output: Output,
    project: Project | None,
    then: Callable[[T], object] = lambda _: None,
) -> None:
    def done(outcome: T) -> None:
        opening = {"Open it": lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(path))}
        window.notices.post("saved", f"Saved {path}", None if path.suffix == ".msmodel" else opening)
        then(outcome)

    def work(progress: Progress) -> T:
        require_free(path, output, project_sources(project) if project else ())
        return write(path)

    window.start_export(f"Saving {path.name}", work, done)


def export_each(window: Shell, noun: str, write: Callable[[Path, Progress], int]) -> None:
    """Ask for a folder, and call `write` in the background. It returns how many of `noun` it saved there."""

    def start(folder: Path) -> None:
        window.start_export(
            f"Saving {noun}s",
            partial(write, folder),
            lambda count: window.notices.post("saved", f"Saved {count_of(count, noun)} in {folder}"),
        )

    window.dialogs.folder(f"Save the {noun}s in", start)


def save_report(context: Context, name: str, make: Callable[[], Report]) -> None:
    export(
        context, "Save the report", name, REPORT_FILTERS, lambda path: write_report(path, make()), output=Output.REPORT
    )


def save_figure(context: Context, figure: Figure) -> None:
    save_figure_from(context.window, figure, context.document.project)


def save_figure_from(window: Shell, figure: Figure, project: Project | None = None) -> None:
    """Ask for the size, and then for the file."""
    dialog = ExportDialog(figure, window)
    dialog.accepted.connect(lambda: _save_figure(window, figure, dialog.options, project))
    dialog.open()


def _save_figure(window: Shell, figure: Figure, options: ExportOptions, project: Project | None) -> None:
    def start(path: Path) -> None:
        if isValid(figure):
            _save_as(window, path, _writer(figure, options, path.suffix.lower()), Output.PLOT, project)
        else:
            window.notices.post("error", f"{path.name} was not saved, as a new plot came meanwhile. Save that one.")

    window.dialogs.save("Save the plot", file_name(figure.name), _FIGURE_FILTERS, start)


def _writer(figure: Figure, options: ExportOptions, suffix: str) -> Callable[[Path], object]:
    """Draw the figure now, and return a function that saves it, on any thread."""
    if suffix == ".csv":
        numbers = figure.numbers()
        return lambda path: write_csv(path, numbers, Output.PLOT)
    with laid_out(figure, options) as sheet:
        drawn = sheet.pdf() if suffix == ".pdf" else sheet.svg() if suffix == ".svg" else sheet.image()
    return lambda path: write_output(path, drawn if isinstance(drawn, bytes) else _png(drawn), Output.PLOT)


def report_picture(figure: Figure) -> Callable[[], Picture]:
    """Draw the figure now, and return a function that encodes it, on any thread."""
    with laid_out(figure, ExportOptions()) as sheet:
        name, image = figure.name, sheet.image(200)
    return lambda: Picture(name, _png(image), (image.width(), image.height()))


def _png(image: QImage) -> bytes:
    buffer = QBuffer()
    image.setText("Software", MAKER)
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())
