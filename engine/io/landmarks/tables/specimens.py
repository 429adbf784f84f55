"""Landmarks in CSV and Excel tables, MorphoJ's text files among them."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Problem
from morphosort.engine.io.landmarks.coordinates import (
    LandmarkRecord,
    faulty_specimen,
    infer_dimensions,
    numbered_name,
    other_names,
    parse_points,
)
from morphosort.engine.io.landmarks.point_names import match_by_name
from morphosort.engine.io.landmarks.tables.layouts import (
    NAME_HEADINGS,
    TableLayout,
    find_table,
    has_coordinate_headings,
    holds_bare_numbers,
)
from morphosort.engine.io.landmarks.tables.long import TableSpecimen, is_imagej, long_specimens, may_be_from_imagej
from morphosort.engine.io.photos import PhotoFinder, file_name, flip_y, picture_stem
from morphosort.engine.io.raw_specimen import NotSpecimensError, RawSpecimen, ReadOptions, is_picture_name
from morphosort.engine.io.records import RecordFile
from morphosort.engine.io.tables.grids import SAMPLE_ROWS, Row, extra_cells_fault
from morphosort.engine.io.tables.text import is_number

_MISSING_CODES = (-9999, -999, -1, 9999)
_NAPARI = Problem(Code.NAPARI_POINTS, "Tables were read as napari's points, in which y runs down the picture.")
_DOUBTFUL = Problem(
    Code.ASSUMED_Y_UP,
    "y was taken to run up. If these tables came from ImageJ, choose “y runs down the picture” (--y-down).",
)
_IMAGEJ = Problem(Code.IMAGEJ_RESULTS, "Tables were read as ImageJ results, in which y runs down the picture.")


def read(file: RecordFile) -> list[RawSpecimen | Problem]:
    path, photos, options, grids = file.path, file.photos, file.options, file.grids
    if not any(grid.rows or grid.fault for grid in grids):
        raise NotSpecimensError("empty")
    names = (path.stem, *(row.cells[0] for grid in grids for row in grid.rows[:SAMPLE_ROWS]))
    # Scanners write logs of bare numbers too. Those of landmarks name their photos.
    if file.may_be_log and not any(map(has_coordinate_headings, grids)) and not any(map(photos.find, names)):
        cause = "no headings such as x1, y1. If it holds landmarks, choose those in the import preview (--kind)"
        raise NotSpecimensError(cause, is_doubtful=any(map(holds_bare_numbers, grids)))
    tables = [(grid.worksheet, table) for grid in grids if (table := find_table(grid))]
    if not tables:
        raise NotSpecimensError("no columns of coordinates, with headings such as x1, y1, x2, y2… or x, y")
    unused = {grid.worksheet for grid in grids if grid.rows} - {worksheet for worksheet, _ in tables}
    notices = tuple(
        Problem(Code.OTHER_WORKSHEETS, f"The worksheet “{title}” {reason}, and was left out.")
        for titles, reason in ((unused, "has no columns of coordinates"), (grids[0].hidden_beside, "is hidden"))
        for title in sorted(titles)
    )
    return [
        replace(result, notices=result.notices + notices) if notices and isinstance(result, RawSpecimen) else result
        for worksheet, table in tables
        for result in _read_table(path, worksheet if len(tables) > 1 else "", table, photos, options)
    ]


def _read_table(
    path: Path, worksheet: str, table: TableLayout, photos: PhotoFinder, options: ReadOptions
) -> list[RawSpecimen | Problem]:
    """Return a table's specimens, named and with y up. A table is wide if each row is a specimen, and else long."""
    columns, wide = table.coordinates, table.coordinates.is_wide
    specimens = _wide_specimens(table) if wide else long_specimens(table)
    entries = [specimen.entry for specimen in specimens]
    notices = columns.notices + (() if columns.dimensions else infer_dimensions(entries))
    shapes = parse_points(entries)
    notices += _blank_missing_codes(shapes)
    imagej, napari = is_imagej(table), "axis-0" in table.header.cells
    flat = entries[0].dimensions == 2
    if flat and (imagej or napari):
        notices += (_IMAGEJ if imagej else _NAPARI,)
    elif may_be_from_imagej(table) and not options.y_down:
        notices += (_DOUBTFUL,)
    named = _are_unique([specimen.name for specimen in specimens if not specimen.entry.fault])
    alone = len(specimens) == 1 and not wide
    results: list[RawSpecimen | Problem] = []
    for index, ((given, fields, entry, marks), points) in enumerate(zip(specimens, shapes, strict=True)):
        own = picture_stem(given) if is_picture_name(given) else given
        fallback = numbered_name(path, index, len(specimens)) + (f" ({worksheet})" if worksheet else "")
        name = own if own and named and not (alone and imagej) else fallback
        if entry.fault:
            results.append(faulty_specimen(path, name, f"{worksheet}, {entry.fault}" if worksheet else entry.fault))
            continue
        picture = next(filter(is_picture_name, (given, *fields.values())), "")
        photo = photos.find(picture or (name if alone or imagej else "")) if flat else None
        if flat and (imagej or napari or options.y_down):
            points, photo = flip_y(points, photo, as_stored=imagej or napari)
        if worksheet:
            fields = {"worksheet": worksheet, **fields}
        aliases = other_names(name, own, given, picture_stem(picture), file_name(picture))
        results.append(
            RawSpecimen(
                "landmarks",
                name,
                path,
                points,
                fields=fields,
                aliases=aliases,
                photo=photo,
                notices=notices,
                point_names=marks,
            )
        )
    return results if wide or alone else list(match_by_name(results))


def _wide_specimens(table: TableLayout) -> list[TableSpecimen]:
    """Return a specimen for each row. Its name is from a column headed as one, or else from a first one of text."""
    entries = [_entry(table, row) for row in table.rows]
    valid = [row for row, entry in zip(table.rows, entries, strict=True) if not entry.fault]
    named = table.find(*NAME_HEADINGS)
    leading = [c for c in table.others if c < min(table.coordinates.indices)][:1]
    unheaded = not table.header.line
    candidates = named + [c for c in leading if unheaded or not all(map(is_number, table.column(c)))]
    unique = [c for c in candidates if _are_unique([row.cell(c) for row in valid])]
    # Names that repeat still serve as aliases.
    name = next(iter(unique + named), None)
    used = unique[:1] if unheaded or name in named else []
    others = {c: heading for c, heading in table.others.items() if c not in used}
    return [
        TableSpecimen(
            "" if name is None else row.cell(name),
            {heading: row.cell(c) for c, heading in others.items()},
            entry,
            table.coordinates.names,
        )
        for row, entry in zip(table.rows, entries, strict=True)
    ]


def _entry(table: TableLayout, row: Row) -> LandmarkRecord:
    """Return the coordinates of one row of a wide table, with any fault in them."""
    columns, size = table.coordinates.indices, len(row.cells)
    cells = [row.cells[column] for column in columns if column < size]
    entry = LandmarkRecord(
        cells, [row.line] * len(cells), extra_cells_fault(row, table.header), table.coordinates.dimensions
    )
    if not any(cells):
        entry.fail(f"line {row.line} has no coordinates")
    elif len(cells) < len(columns) and columns[: len(cells)] != [c for c in columns if c < size]:
        entry.fail(f"line {row.line} stops before its last coordinate")
    elif not table.header.line:  # Without headings, a longer row has more landmarks.
        entry.add(row.line, [cell for cell in row.cells[columns[-1] + 1 :] if is_number(cell)])
    return entry


def _are_unique(names: list[str]) -> bool:
    """Return whether most of the names are given, and none repeats."""
    given = [name for name in names if name]
    return len(set(given)) == len(given) > len(names) / 2


def _blank_missing_codes(shapes: list[Array]) -> tuple[Problem, ...]:
    """Make points such as (−999, −999) NaN, where every true coordinate lies to one side of the code."""
    every = np.concatenate(shapes)
    notices = []
    for code in _MISSING_CODES:
        coded = (every == code).all(axis=1)
        rest = every[~coded]
        if coded.any() and not (rest < 0 if code == -1 else np.abs(rest) >= abs(code)).any():
            every = rest
            for points in shapes:
                points[(points == code).all(axis=1)] = np.nan
            point = ", ".join([str(code)] * every.shape[1])
            notices.append(Problem(Code.MISSING_CODE, f"Points at {point} were taken as missing."))
    return tuple(notices)
