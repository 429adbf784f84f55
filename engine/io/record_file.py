"""A file that lists specimens, as its readers see it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from morphosort.engine.io.photos import Photos
from morphosort.engine.io.raw_specimen import NotSpecimensError, ReadOptions
from morphosort.engine.io.tables.grids import SAMPLE_ROWS, Grid, text_grid
from morphosort.engine.io.tables.text import NotTextError, read_lines
from morphosort.engine.io.tables.workbooks import is_workbook, worksheets


@dataclass(frozen=True)
class RecordFile:
    path: Path
    options: ReadOptions
    photos: Photos
    may_be_log: bool = False
    """It lies among pictures or volumes, and the user did not say what to read."""

    @cached_property
    def lines(self) -> list[str]:
        try:
            return read_lines(self.path)
        except NotTextError:
            if self.may_be_log and self.path.suffix.lower() in (".txt", ".json"):
                raise NotSpecimensError("not text that Morphosort can read", is_doubtful=True) from None
            raise

    @cached_property
    def head(self) -> list[str]:
        """The lines by which its format is told."""
        return [] if is_workbook(self.path) else self.lines[:SAMPLE_ROWS]

    @cached_property
    def grids(self) -> list[Grid]:
        return worksheets(self.path) if is_workbook(self.path) else [text_grid(self.lines)]
