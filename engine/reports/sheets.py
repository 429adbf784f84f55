"""Saving the register, and a specification, as a sheet."""

from pathlib import Path

from morphosort.engine.core.blocks import Table
from morphosort.engine.project.formats.outputs import Output, require_free
from morphosort.engine.project.specification import Specification, as_table
from morphosort.engine.reports.formats.writers import TABLES, require_known_suffix, write_table
from morphosort.engine.workflows.lots.register import Register


def write_register(path: Path, register: Register) -> None:
    _write_sheet(path, register.table(), Output.REGISTER)


def write_specification(path: Path, specification: Specification) -> None:
    """Save a specification in the form in which a lab can edit it and read it again."""
    grades, *rows = as_table(specification)
    _write_sheet(path, Table("Specification", grades, rows), Output.SPECIFICATION)


def _write_sheet(path: Path, table: Table, output: Output) -> None:
    require_known_suffix(path, TABLES)
    require_free(path, output)
    write_table(path, table, output)
