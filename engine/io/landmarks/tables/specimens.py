"""Landmarks in CSV and Excel tables, MorphoJ's text files among them."""

from pathlib import Path

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import Problem
from morphosort.engine.io.landmarks.coordinates import (
    LandmarkRecord,
    check_pairing,
    numbered_name,
    other_names,
    parse_points,
    unreadable,
)
from morphosort.engine.io.landmarks.photos import Photos, file_name, picture_stem, turned_up
from morphosort.engine.io.landmarks.tables.layouts import NAME_HEADINGS, TableLayout, find_table
from morphosort.engine.io.landmarks.tables.long import is_imagej, long_specimens
from morphosort.engine.io.raw_specimen import NotSpecimensError, RawSpecimen, ReadOptions, is_picture_name
from morphosort.engine.io.tables.grids import Grid, Row, overflow
from morphosort.engine.io.tables.text import is_number

_MISSING_CODES = (-9999, -999, -1, 9999)
_IMAGEJ = Problem("imagej-results", "Tables were read as ImageJ results, in which y runs down the picture.")


def read_tables(path: Path, grids: list[Grid], options: ReadOptions) -> list[RawSpecimen | Problem]:
    tables = [(grid.worksheet, table) for grid in grids if (table := find_table(grid))]
    if not tables:
        raise NotSpecimensError("it has no columns of coordinates, headed x1, y1, x2, y2… or x, y")
    photos = Photos(path)
    return [
        result
        for worksheet, table in tables
        for result in _read_table(path, worksheet if len(tables) > 1 else "", table, photos, options)
    ]


def _read_table(
    path: Path, worksheet: str, table: TableLayout, photos: Photos, options: ReadOptions
) -> list[RawSpecimen | Problem]:
    wide = len(table.coordinates.indices) > 2
    specimens = _wide_specimens(table) if wide else long_specimens(table)
    shapes = parse_points([entry for _, _, entry in specimens])
    imagej = not wide and is_imagej(table)
    notices = (*table.coordinates.notices, *_blank_missing_codes(shapes), *([_IMAGEJ] if imagej else []))
    if wide and not table.coordinates.paired:
        notices += check_pairing(shapes)
    named = _are_unique([given for given, _, entry in specimens if not entry.fault])
    alone = len(specimens) == 1 and not wide
    results: list[RawSpecimen | Problem] = []
    for index, ((given, fields, entry), points) in enumerate(zip(specimens, shapes, strict=True)):
        own = picture_stem(given) if is_picture_name(given) else given
        fallback = numbered_name(path, index, len(specimens)) + (f" ({worksheet})" if worksheet else "")
        name = own if own and named and not (alone and imagej) else fallback
        if entry.fault:
            results.append(unreadable(path, name, f"{worksheet}, {entry.fault}" if worksheet else entry.fault))
            continue
        picture = next(filter(is_picture_name, (given, *fields.values())), "")
        photo = photos.find(picture or (name if alone or imagej else ""))
        if imagej or options.y_down:
            points, photo = turned_up(points, photo)
        if worksheet:
            fields = {"worksheet": worksheet, **fields}
        aliases = other_names(name, own, given, picture_stem(picture), file_name(picture))
        results.append(
            RawSpecimen("landmarks", name, path, points, fields=fields, aliases=aliases, photo=photo, notices=notices)
        )
    return results


def _wide_specimens(table: TableLayout) -> list[tuple[str, dict[str, str], LandmarkRecord]]:
    """Each row's name (empty if it has none), fields and coordinates."""
    entries = [_entry(table, row) for row in table.rows]
    sound = [row for row, entry in zip(table.rows, entries, strict=True) if not entry.fault]
    named = table.find(*NAME_HEADINGS)
    leading = [c for c in table.others if c < min(table.coordinates.indices)][:1]
    unheaded = not table.header.line
    candidates = named + [c for c in leading if unheaded or not all(map(is_number, table.column(c)))]
    unique = [c for c in candidates if _are_unique([row.cell(c) for row in sound])]
    # Names that repeat still serve as aliases.
    name = next(iter(unique + named), None)
    spent = unique[:1] if unheaded or name in named else []
    others = {c: heading for c, heading in table.others.items() if c not in spent}
    return [
        (
            "" if name is None else row.cell(name),
            {heading: row.cell(c) for c, heading in others.items()},
            entry,
        )
        for row, entry in zip(table.rows, entries, strict=True)
    ]


def _entry(table: TableLayout, row: Row) -> LandmarkRecord:
    columns, size = table.coordinates.indices, len(row.cells)
    cells = [row.cells[column] for column in columns if column < size]
    entry = LandmarkRecord(cells, [row.line] * len(cells), overflow(row, table.header))
    if not any(cells):
        entry.fail(f"line {row.line} has no coordinates")
    elif len(cells) < len(columns) and columns[: len(cells)] != [c for c in columns if c < size]:
        entry.fail(f"line {row.line} stops before its last coordinate")
    elif not table.header.line:  # Without headings, a longer row has more landmarks.
        entry.add(row.line, [cell for cell in row.cells[columns[-1] + 1 :] if is_number(cell)])
    return entry


def _are_unique(names: list[str]) -> bool:
    given = [name for name in names if name]
    return len(set(given)) == len(given) > len(names) / 2


def _blank_missing_codes(shapes: list[Array]) -> list[Problem]:
    """Make points such as (−999, −999) NaN, where every true coordinate lies to one side of the code."""
    every = np.concatenate([np.empty((0, 2)), *shapes])
    notices = []
    for code in _MISSING_CODES:
        coded = (every == code).all(axis=1)
        rest = every[~coded]
        if coded.any() and not (rest < 0 if code == -1 else np.abs(rest) >= abs(code)).any():
            every = rest
            for points in shapes:
                points[(points == code).all(axis=1)] = np.nan
            notices.append(Problem("missing-code", f"Points at {code}, {code} were taken as missing."))
    return notices
