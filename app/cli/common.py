"""What the commands share: opening their inputs, and laying out their output."""

from argparse import Namespace
from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from morphosort.engine.core.blocks import Cell, cell_text
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.core.progress import Progress
from morphosort.engine.learning.model import Model
from morphosort.engine.project.examples import NO_EXAMPLES, Examples
from morphosort.engine.project.formats.outputs import Output, project_sources, require_distinct, require_free
from morphosort.engine.project.storage.folders import Opened
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import AUTO, Project
from morphosort.engine.reports.formats.writers import output_at, require_known_suffix
from morphosort.engine.workflows import preparing, tracing
from morphosort.engine.workflows.inputs import checks
from morphosort.engine.workflows.inputs.opening import InputOptions, open_inputs
from morphosort.engine.workflows.teaching.recipes import with_choices


def require_writable(options: Namespace, found: Iterable[Path] = ()) -> None:
    """Refuse an `--output` or `--report` that cannot be saved. `found` are the files read in the input folders."""
    given = vars(options)
    named = [*options.inputs, *(given.get("test") or ()), *map(given.get, ("sheet", "model", "against"))]
    outputs = [(given.get("output"), given.get("output_type")), (given.get("report"), Output.REPORT)]
    require_distinct([path for path, _ in outputs if path])
    for path, output in outputs:
        if path and output:
            if output is not Output.MODEL:
                require_known_suffix(path)
                output = output_at(path, output)
            require_free(path, output, [*filter(None, named), *found])


def opened_inputs(
    options: Namespace,
    progress: Progress,
    paths: Sequence[Path] = (),
    store: Store | None = None,
    examples: Examples = NO_EXAMPLES,
) -> Opened:
    """Open the inputs, and split them if that is asked for. `examples` are those that a model keeps."""
    require_writable(options)
    stated = InputOptions(**{field.name: getattr(options, field.name) for field in fields(InputOptions)})
    opened = open_inputs(paths or options.inputs, stated, progress.part(0, 0.1), store)
    options.notices += opened.problems
    require_writable(options, project_sources(opened.project))
    read, progress = len(opened.problems), progress.part(0.1, 0.1)
    if options.masks:
        opened = preparing.with_masks(opened, options.masks, progress)
    if options.trays or options.example or options.not_example:
        opened = opened.with_project(replace(opened.project, examples=examples or opened.project.examples))
        opened = preparing.split_as_trays(opened, options.example, options.not_example, options.disc, progress)
    elif options.disc:
        opened = preparing.scaled_by_disc(opened, options.disc, progress)
    options.notices += opened.problems[read:]
    return tracing.as_outlines(opened, progress) if options.outlines else opened


def read_like(model: Model | Project, options: Namespace) -> None:
    """Fill in the options of reading that were not given, from those that a model or project was read with."""
    options.kind, options.channel = options.kind or model.kind, options.channel or model.channel
    options.y_down = options.y_down or model.y_down


def with_settings(
    opened: Opened, settings: Sequence[str], seed: int | None = None, method: str | None = AUTO, good: str | None = None
) -> Opened:
    """Apply `--set`, `--seed`, `--method` and `--good`. None keeps what the project has.

    The method is `auto` by default: a study does not use the project's own, so that must not narrow its settings.
    """
    if wrong := [each for each in settings if "=" not in each]:
        raise MorphosortError(f"--set needs NAME=VALUE, not “{wrong[0]}”.")
    values = {name.strip(): value for name, value in (each.split("=", 1) for each in settings)}
    return replace(opened, project=with_choices(opened.project, method, values, seed, good))


def warnings_of(opened: Opened) -> list[Problem]:
    return [*opened.problems, *opened.project.problems(checks.faults(opened.project, opened.store))]


def format_table(columns: Sequence[str], rows: Sequence[Sequence[Cell]]) -> list[str]:
    """Return the lines of a table with aligned columns."""
    cells = [list(columns), *(list(map(cell_text, row)) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in cells]


def format_records(rows: Sequence[dict[str, Any]]) -> list[str]:
    return format_table(list(rows[0]), [list(row.values()) for row in rows]) if rows else []
