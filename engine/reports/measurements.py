"""Measurements in reports: a summary by class, histograms, and each specimen's own."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.blocks import INK, RULE, Block, Note, Picture, Report, colour_of
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import count_of
from morphosort.engine.project.assets import PIXELS
from morphosort.engine.project.formats.outputs import Output
from morphosort.engine.project.formats.versions import MADE_BY
from morphosort.engine.reports.formats.writers import PAGES, write_report, write_table
from morphosort.engine.reports.lot_specimens import no_class_text
from morphosort.engine.reports.pictures import chart_font, chart_picture
from morphosort.engine.workflows.inputs.scale import round_length
from morphosort.engine.workflows.lots.lot import SortedLot
from morphosort.engine.workflows.measuring.pipeline import measure
from morphosort.engine.workflows.measuring.table import Column, Measurements

_MOST_CUT_OUTS, _MOST_OTHERS = 2000, 300
"""How many of a lot are measured for its report, which must not take minutes. Cut-outs have their outlines already."""
_WIDTH, _CELL_HEIGHT, _LINE, _MOST_HISTOGRAMS = 1500, 270, 32, 12
_MOST_ON_PAPER = 6


def write_measurements(
    path: Path, found: Measurements, classes: Sequence[str], rows: Sequence[int] | None = None
) -> None:
    """Save a table for other programs, or a report for people, by the file's extension."""
    if path.suffix.lower() not in PAGES:
        write_table(path, found.table(rows, for_programs=True), Output.MEASUREMENTS)
        return
    blocks = measurement_blocks(found, classes, rows)
    write_report(path, Report("Measurement report", blocks, MADE_BY))


def lot_measurements(lot: SortedLot) -> list[Block]:
    """Return a lot's measurements by class; nothing if most specimens have no outline."""
    specimens = [replace(each.specimen, label=each.final) for each in lot.counted]
    if not specimens:
        return []
    total, notes = len(specimens), []
    most = _MOST_CUT_OUTS if all(each.tray and len(each.shape) == 2 for each in specimens) else _MOST_OTHERS
    if PIXELS in specimens[0].assets and total > most:
        specimens = [specimens[row] for row in np.sort(np.random.default_rng(0).choice(total, most, replace=False))]
        notes = [Note(f"These are a random {most:,} of the lot's {total:,}. Measure gives them all.")]
    found = measure(replace(lot.project, specimens=tuple(specimens)), lot.store, fixed=lot.sizes.fixed)
    if found.measured < len(specimens) / 2:
        return []
    lead, *others = measurement_blocks(found, lot.classes, none=no_class_text(lot))
    return [lead, *notes, *others]


def measurement_blocks(
    found: Measurements, classes: Sequence[str], rows: Sequence[int] | None = None, none: str = "no class"
) -> list[Block]:
    """Return a summary, histograms and tables. `none` is what to call specimens without a class."""
    found, chosen = found.for_people(), np.arange(len(found.ids)) if rows is None else np.array(rows, int)
    names = np.array([name or none for name in found.classes], dtype=object)
    part = f" Of them, {len(chosen):,} are shown here." if len(chosen) < len(names) else ""
    blocks: list[Block] = [Note(found.verdict + part, lead=True)]
    blocks += [
        Note(f"{count_of(len(each.specimens), 'specimen')}: {each.message}")
        for each in found.problems
        if each.code != Code.STATED_SCALE
    ]
    whole = found.whole(chosen)
    if columns := [column for column in found.columns if np.isfinite(column.values[whole]).any()]:
        present = [name for name in dict.fromkeys([*classes, *names[whole]]) if name in names[whole]]
        colours = {name: colour_of(name, classes) for name in present}
        blocks += [_histograms(columns[:_MOST_HISTOGRAMS], whole, names[whole], colours)]
    if any(np.isfinite(column.values[chosen]).any() for column in found.columns):
        blocks += [found.by_class(names.tolist(), chosen.tolist())]
    each = found.table(chosen.tolist())
    first = (each.columns.index(column.title) for column in found.columns[:_MOST_ON_PAPER])
    return [*blocks, replace(each, paper_columns=(0, 1, *first))]


def _histograms(columns: Sequence[Column], rows: Array, names: Array, colours: Mapping[str, str]) -> Picture:
    from morphosort.engine.reports.formats.fonts import own_letters

    font, across = chart_font(), min(max(len(columns), 2), 3)
    keys, x, y = [], 20.0, 4
    for number, (name, colour) in enumerate(colours.items(), 1):
        text = name[:40] if own_letters() >= set(name) else f"class {number}"
        width = font.getlength(text) + 60
        x, y = (20, y + _LINE) if x + width > _WIDTH else (x, y)
        keys.append((x, y, text, colour))
        x += width
    top = y + _LINE + 8
    picture = Image.new("RGB", (_WIDTH, top + _CELL_HEIGHT * math.ceil(len(columns) / across)), "white")
    draw = ImageDraw.Draw(picture, "RGBA")
    for x, y, text, colour in keys:
        draw.rectangle((x, y + 5, x + 20, y + 25), colour)
        draw.text((x + 28, y), text, INK, font)
    for position, column in enumerate(columns):
        left, upper = position % across * _WIDTH // across, top + position // across * _CELL_HEIGHT
        area = left + 64, upper + 16, left + _WIDTH // across - 30, upper + _CELL_HEIGHT - 74
        edges, bins = column.histogram(rows)
        counts = {
            c: np.bincount(bins[(names == n) & (bins >= 0)], minlength=len(edges) - 1) for n, c in colours.items()
        }
        _draw_histogram(draw, font, area, column.axis_title, edges, counts)
    return chart_picture("Histograms by class, in numbers of specimens", picture)


def _draw_histogram(
    draw: ImageDraw.ImageDraw,
    font: ImageFont.FreeTypeFont,
    area: tuple[int, int, int, int],
    title: str,
    edges: Array,
    counts: Mapping[str, Array],
) -> None:
    """Draw one histogram in `area`, with a line for each colour in `counts`."""
    left, top, right, bottom = area
    most = max(each.max() for each in counts.values())
    for count in range(0, most + 1, max(1, int(round_length(most / 2)))):
        y = bottom - (bottom - top) * count / most
        draw.line((left, y, right, y), RULE, 2)
        draw.text((left - 8, y), f"{count:,}", INK, font, "rm")
    step = round_length((edges[-1] - edges[0]) / 2)
    for tick in np.arange(math.ceil(edges[0] / step), math.floor(edges[-1] / step) + 1) * step:
        x = float(np.interp(tick, edges[[0, -1]], (left, right)))
        draw.line((x, bottom, x, bottom + 7), INK, 2)
        draw.text((x, bottom + 8), f"{tick + 0:,.7g}", INK, font, "ma")
    draw.text(((left + right) / 2, bottom + 36), title[:40], INK, font, "ma")
    xs = np.repeat(np.linspace(left, right, len(edges)), 2)
    for colour, own in counts.items():
        line = np.column_stack([xs, bottom - (bottom - top) / most * np.pad(np.repeat(own, 2), 1)]).ravel().tolist()
        draw.polygon(line, f"{colour}38")
        draw.line(line, colour, 3)
