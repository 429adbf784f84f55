"""The command that splits trays."""

from argparse import Namespace

from morphosort.app.cli.common import records
from morphosort.app.cli.outcome import Outcome
from morphosort.engine.core.problems import count_of
from morphosort.engine.core.progress import Progress
from morphosort.engine.segment.finder import find_specimens
from morphosort.engine.segment.layout import places
from morphosort.engine.workflows.inputs import InputOptions, open_inputs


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
