"""The commands that look at specimens without making a model."""

from argparse import Namespace
from collections import Counter
from typing import Any

import numpy as np

from morphosort.app.cli.common import aligned, opened_inputs, records, warnings_of
from morphosort.app.cli.outcome import Outcome
from morphosort.engine.core.problems import count_of
from morphosort.engine.core.progress import Progress
from morphosort.engine.importing.batch import NOUNS
from morphosort.engine.importing.inputs import InputOptions, open_inputs
from morphosort.engine.kinds.images.crop_study.study import study_crops
from morphosort.engine.kinds.images.histograms import DISTANCES
from morphosort.engine.kinds.volumes.distances import measure_distances
from morphosort.engine.segment.finder import find_specimens
from morphosort.engine.segment.layout import places
from morphosort.engine.workflows import checks, comparison


def inspect(options: Namespace, progress: Progress) -> Outcome:
    opened = opened_inputs(options, progress)
    project = opened.project
    specimens = [
        {"name": s.name, "label": s.label or None, "group": s.group or s.sequence or None, "shape": s.shape}
        | {"spacing": s.spacing, "excluded": s.excluded}
        | ({"missing": s.missing} if project.kind == "landmarks" else {"bits": s.bits or None})
        for s in project.specimens
    ]
    counts = Counter((s.label or "(no class)", " × ".join(map(str, s.shape))) for s in project.specimens)
    lines = [
        count_of(len(specimens), NOUNS[project.kind]),
        *aligned(["Class", "Shape", "Count"], [(*key, n) for key, n in counts.items()]),
    ]
    findings = checks.check(project, opened.store, progress.part(0.1, 1))
    return Outcome(
        {"kind": project.kind, "specimens": specimens}, lines, [*opened.problems, *project.problems(findings)]
    )


def compare(options: Namespace, progress: Progress) -> Outcome:
    opened = opened_inputs(options, progress)
    methods = options.methods or ([options.method] if options.method else [])
    found = comparison.compare(
        opened.project, opened.store, progress.part(0.1, 1), methods, options.sizes, options.repeats
    )
    rows = [
        {
            "method": method,
            "size": size,
            **dict(zip(comparison.MEASURES, values.mean(axis=0).tolist(), strict=True)),
        }
        | {"median_f1": float(np.median(values[:, 0]))}
        for method, by_size in zip(found.methods, found.values, strict=True)
        for size, values in zip(found.sizes, by_size, strict=True)
    ]
    return Outcome({"rows": rows}, [found.verdict, *records(rows)], [*warnings_of(opened), *found.problems])


def scales(options: Namespace, progress: Progress) -> Outcome:
    opened = opened_inputs(options, progress)
    study = study_crops(
        opened.project,
        opened.store,
        progress.part(0.1, 1),
        options.widths,
        options.aspects,
        options.good,
        options.repeats,
    )

    def crop(number: int) -> dict[str, Any]:
        return dict(zip(("width", "aspect"), study.crops[number], strict=True))

    rows = [
        crop(number)
        | {"distance": name, "ratio": float(study.ratios[number, 0, column])}
        | dict(
            zip(
                ("scatter_good", "scatter_rest", "separation"),
                study.scales[number, 0, column].tolist(),
                strict=True,
            )
        )
        | {"shuffled_high": study.band[number, column, 1], "psi": study.errors[number, 0, 0]}
        | {
            "psi_error": study.errors[number, 0, 1],
            "missed": study.errors[number, 1, 0],
            "accuracy": study.accuracy[number, 0],
        }
        for number in range(1, len(study.crops))
        for column, name in enumerate(DISTANCES)
    ]
    result = {
        "good": study.good,
        "rows": rows,
        "best": crop(study.best()),
        "best_by_distance": {name: crop(study.best(name)) for name in DISTANCES},
        "best_by_psi": crop(study.least_psi) if study.repeats else None,
        "recommended": crop(study.recommended),
    }
    return Outcome(result, [study.verdict, *records(rows[:: len(DISTANCES)])], [*warnings_of(opened), *study.problems])


def distances(options: Namespace, progress: Progress) -> Outcome:
    opened = opened_inputs(options, progress)
    found = measure_distances(opened.project, opened.store, progress.part(0.1, 1), options.distance)
    result = {
        "distance": found.name,
        "resampled": found.resampled,
        "names": found.names,
        "matrix": found.matrix.tolist(),
    }
    lines = aligned(
        ["Name", f"{found.name} from {found.names[0]}"],
        list(zip(found.names, found.matrix[0].tolist(), strict=True)),
    )
    return Outcome(result, lines, [*opened.problems, *found.problems])


def split(options: Namespace, progress: Progress) -> Outcome:
    """A folder is split picture by picture."""
    opened = open_inputs([options.tray], InputOptions(kind="image"))
    options.notices += opened.problems
    rows = [
        {"tray": picture.name, "number": place.number, "x": place.x, "y": place.y, "cut_off": place.cut_off}
        for picture in progress.over(opened.project.specimens)
        for place in places(find_specimens(opened.store.get(picture.data)))
    ]
    return Outcome({"specimens": rows}, [count_of(len(rows), "specimen"), *records(rows)], opened.problems)
