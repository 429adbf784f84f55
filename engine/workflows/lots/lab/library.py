"""The lab's specifications, kept apart from its models, and the sheets that they are read from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from os import PathLike
from pathlib import Path

from morphosort.engine.core.case import Names, loosely_folded
from morphosort.engine.core.codes import Code
from morphosort.engine.core.files import data_folder, hashed_name, make_folder, refuse_if_unavailable, writing_to
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.io.tables.grids import Grid, text_grid
from morphosort.engine.io.tables.text import read_lines
from morphosort.engine.io.tables.workbooks import is_workbook, worksheets
from morphosort.engine.learning.model import Model
from morphosort.engine.project.formats.archive import read_archive, write_archive
from morphosort.engine.project.specification import Specification, differences, from_table, is_heading
from morphosort.engine.workflows.lots.record import account, now

_FORMAT = "Morphosort specification"
_EXAMPLES = Path(str(files("morphosort.resources").joinpath("specifications")))
_LONGEST_SHEET = 1000


def read_specification(path: Path) -> Specification:
    """Read a CSV or Excel sheet. The specification takes the file's name."""
    try:
        grids = worksheets(path, percent_signs=True) if is_workbook(path) else [text_grid(read_lines(path))]
        grids = [each for each in grids if each.fault or any(is_heading(c) for row in each.rows for c in row.cells)]
        if len(grids) > 1:
            raise MorphosortError(f"Several worksheets hold limits: {', '.join(g.worksheet for g in grids)}. Keep one.")
        return from_table(path.stem, _table(grids[0]) if grids else [])
    except OSError as error:
        refuse_if_unavailable(error, f"Could not open {path}: ")
        raise MorphosortError(f"{path.name} cannot be opened ({error.strerror}).") from error
    except MorphosortError as error:
        raise MorphosortError(f"{path.name}: {str(error).rstrip('.')}.") from error


def _table(grid: Grid) -> list[list[str]]:
    """Return the grid with its blank rows, so that a cell is named as a spreadsheet names it."""
    if grid.fault or grid.rows[-1].line > _LONGEST_SHEET:
        raise MorphosortError(grid.fault or f"It has over {_LONGEST_SHEET:,} rows, so it is not a specification")
    rows = {row.line: row.cells for row in grid.rows}
    return [rows.get(line, []) for line in range(1, grid.rows[-1].line + 1)]


@dataclass(frozen=True)
class _Mapping:
    classes: tuple[str, ...]
    """A model's, sorted. A model that is taught again with the same classes needs no new mapping."""
    names: dict[str, tuple[str, ...]]


@dataclass(frozen=True)
class _Saved:
    specification: Specification
    mappings: tuple[_Mapping, ...] = ()


@dataclass(frozen=True)
class Library:
    specifications: tuple[Specification, ...]
    """The lab's own by name, and then the examples that it has not replaced."""
    problems: tuple[Problem, ...] = ()


def read_library(model: Model | None = None) -> Library:
    """Return every specification, each with the mapping that was saved for this model's classes."""
    own, problems = [], []
    for path in (data_folder() / "specifications").glob("*.zip"):
        try:
            saved = read_archive(path, _FORMAT, _Saved)
        except MorphosortError as error:
            problems.append(Problem(Code.DAMAGED, str(error)))
            continue
        fitting = (each.names for each in saved.mappings if model and each.classes == tuple(sorted(model.classes)))
        own.append(replace(saved.specification, mapping=next(fitting, {})))
    examples = (read_specification(path) for path in sorted(_EXAMPLES.glob("*.csv")) if not _path(path.stem).exists())
    return Library((*sorted(own, key=lambda each: loosely_folded(each.name)), *examples), tuple(problems))


def find_specification(name_or_path: str | PathLike[str], model: Model | None = None) -> Specification:
    """Read a sheet, or else find a specification of this name in the library."""
    if (path := Path(name_or_path)).is_file():
        return read_specification(path)
    library = {each.name: each for each in read_library(model).specifications}
    if not (found := Names(library).like(str(name_or_path))):
        raise MorphosortError(
            f"There is no sheet or specification “{name_or_path}”. The library has: {'; '.join(library)}."
        )
    return library[found[0]]


def choose_specification(
    chosen: Specification | str | PathLike[str] | None, mapping: Mapping[str, Sequence[str]], model: Model | None
) -> Specification | None:
    """Return a specification, or that of a sheet or name, with this mapping to the model's classes."""
    if mapping and not (chosen and model):
        raise MorphosortError("A mapping needs a specification and a model.")
    if chosen is None:
        return None
    specification = chosen if isinstance(chosen, Specification) else find_specification(chosen, model)
    return specification.mapped(mapping, model.classes) if model else specification


def save_in_library(specification: Specification, model: Model | None = None, operator: str = "") -> Specification:
    """Save a specification, and its mapping for this model's classes. Return it with any change of figures noted."""
    if not specification.name.strip():
        raise MorphosortError("Give the specification a name.")
    path, bare = _path(specification.name), replace(specification, mapping={})
    saved = read_archive(path, _FORMAT, _Saved) if path.exists() else _Saved(bare)
    history = saved.specification.changes
    if changes := differences(saved.specification, bare):
        history += (f"Changed on {now()[:10]} by {operator or account()}. {'; '.join(changes)}.",)
    bare = replace(bare, changes=history)
    mappings = {each.classes: each for each in saved.mappings}
    if model:
        classes = tuple(sorted(model.classes))
        mappings[classes] = _Mapping(classes, specification.mapping)
    make_folder(path.parent)
    write_archive(path, _FORMAT, _Saved(bare, tuple(mappings.values())))
    return replace(bare, mapping=specification.mapping)


def remove_from_library(name: str) -> None:
    """Remove one of the lab's own specifications. Lots keep their copies."""
    if not _path(name).exists():
        raise MorphosortError(f"The lab has no specification of its own called “{name}”.")
    with writing_to(_path(name), "remove"):
        _path(name).unlink()


def _path(name: str) -> Path:
    return data_folder() / "specifications" / f"{hashed_name(name.strip())}.zip"
