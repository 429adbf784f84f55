"""The commands for pictures."""

from argparse import ArgumentParser, Namespace
from typing import Any

from morphosort.app.cli import arguments
from morphosort.app.cli.common import format_records, opened_inputs, warnings_of, with_settings
from morphosort.app.cli.outcome import Outcome
from morphosort.engine.core.progress import Progress
from morphosort.engine.kinds.images.crop_study.study import study_crops
from morphosort.engine.kinds.images.histograms import DISTANCES


def add_scales_arguments(parser: ArgumentParser) -> None:
    arguments.add_inputs(parser)
    arguments.add_settings(parser)
    arguments.add_seed(parser)
    add = parser.add_argument
    add("--widths", type=arguments.numbers(int, 1), default=(), metavar="20,40", help="in pixels")
    add("--aspects", type=arguments.numbers(float, 1e-3), default=(), metavar="1.5", help="height divided by width")
    add("--good", default="", metavar="CLASS")
    add("--repeats", type=arguments.number(int, 0, 10_000), default=500, metavar="N", help="0 skips Psi and accuracy")
    add("--thorough", action="store_true", help="also search the crop's place, and validate the best crop")


def scales(options: Namespace, progress: Progress) -> Outcome:
    opened = with_settings(opened_inputs(options, progress), options.set, options.seed)
    study = study_crops(
        opened.project,
        opened.store,
        progress.part(0.1, 1),
        options.widths,
        options.aspects,
        options.good,
        options.repeats,
        thorough=options.thorough,
    )

    def crop(number: int) -> dict[str, Any]:
        return dict(zip(("width", "aspect"), study.crops[number], strict=True))

    def row(number: int, column: int, distance: str) -> dict[str, Any]:
        scatter_good, scatter_rest, separation = study.scales[number, 0, column].tolist()
        return crop(number) | {
            "distance": distance,
            "ratio": float(study.ratios[number, 0, column]),
            "scatter_good": scatter_good,
            "scatter_rest": scatter_rest,
            "separation": separation,
            "shuffled_high": study.band[number, column, 1],
            "psi": study.errors[number, 0, 0],
            "psi_error": study.errors[number, 0, 1],
            "missed": study.errors[number, 1, 0],
            "accuracy": study.accuracy[number, 0],
        }

    rows = [row(number, *each) for number in range(1, len(study.crops)) for each in enumerate(DISTANCES)]
    result = {
        "good": study.good,
        "rows": rows,
        "best": crop(study.best()),
        "best_by_distance": {name: crop(study.best(name)) for name in DISTANCES},
        "best_by_psi": crop(study.least_psi) if study.repeats else None,
        "recommended": crop(study.recommended),
        "place": study.place and dict(zip(("row", "column"), study.place, strict=True)),
        "validated": study.validated and dict(zip(("recommended", "automatic"), study.validated, strict=True)),
    }
    lines = [f"{study.verdict} {study.reason}".strip(), *study.notes, *format_records(rows[:: len(DISTANCES)])]
    return Outcome(result, lines, [*warnings_of(opened), *study.problems])
