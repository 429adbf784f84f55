"""The daily check's control charts, as a report."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from morphosort.engine.core.blocks import INK, Block, Cell, Note, Picture, Report, Table, shown_time
from morphosort.engine.project.formats.versions import MADE_BY
from morphosort.engine.reports.pictures import chart_font, chart_picture
from morphosort.engine.workflows.lots.daily_check import UNITS, ControlPoint, DailyChecks

_SIZE, _PLOT = (1500, 260), (110, 20, 1470, 215)
_MOST_SHOWN, _MOST_LISTED = 60, 10
_QUIET, _ALARM = "#8a949c", "#c62828"


def check_report(checks: DailyChecks) -> Report:
    """Return the latest check's result, a chart for each quantity, and who made the last few checks."""
    blocks: list[Block] = [Note(checks.summary, tone="bad" if checks.problems else "good")]
    for quantity, points in checks.charts.items():
        blocks.append(_chart(f"{quantity.capitalize()} ({UNITS[quantity]})", points[-_MOST_SHOWN:]))
    blocks.append(Note("The grey lines are the control limits, and a cross is a check outside them."))
    rows: list[list[Cell]] = [[shown_time(r.time), r.operator, r.account, r.model] for r in checks.readings[::-1]]
    blocks.append(Table("The latest checks", ["Time", "Operator", "Account", "Model"], rows[:_MOST_LISTED]))
    return Report(f"Daily check: {checks.reference}", blocks, MADE_BY)


def _chart(title: str, points: Sequence[ControlPoint]) -> Picture:
    picture, font = Image.new("RGB", _SIZE, "white"), chart_font()
    draw, (left, top, right, bottom) = ImageDraw.Draw(picture), _PLOT
    lines = np.array([(each.low, each.high, each.value) for each in points]).T
    margin = 0.1 * np.ptp(lines) or 1
    heights = np.interp(lines, (lines.min() - margin, lines.max() + margin), (bottom, top))
    edges = np.linspace(left, right, len(points) + 1)
    middles = (edges[1:] + edges[:-1]) / 2
    for limit, ys in zip(lines[:2], heights[:2], strict=True):
        draw.line(np.column_stack([np.repeat(edges, 2)[1:-1], np.repeat(ys, 2)]).ravel().tolist(), _QUIET, 2)
        draw.text((left - 10, ys[0]), f"{limit[0]:.4g}", INK, font, "rm")
    draw.line(np.column_stack([middles, heights[2]]).ravel().tolist(), INK, 2)
    for point, x, y in zip(points, middles.tolist(), heights[2].tolist(), strict=True):
        if point.in_control:
            draw.circle((x, y), 6, INK)
        else:
            for slope in (-10, 10):
                draw.line((x - 10, y - slope, x + 10, y + slope), _ALARM, 5)
    for place in range(len(points) - 1, -1, -(len(points) // 8 + 1)):
        draw.text((min(middles[place], right - 30), bottom + 10), points[place].time[:10], INK, font, "ma")
    return chart_picture(title, picture)
