"""The register's combined export."""

from pathlib import Path

from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.project.outputs import require_free
from morphosort.engine.reports.writers import write_table
from morphosort.engine.workflows.lots.register import Register


def write_register(path: Path, register: Register) -> None:
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise MorphosortError(f"{path.name} must end in .csv or .xlsx.")
    require_free(path, "register")
    write_table(path, register.table())
