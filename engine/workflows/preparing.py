"""What a command or a script may do to the pictures that it has read, before it analyses them."""

from collections.abc import Sequence
from pathlib import Path

from morphosort.engine.core.problems import attach_problems
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.project.storage.folders import Opened
from morphosort.engine.workflows import trays
from morphosort.engine.workflows.measuring.mask_import import import_masks
from morphosort.engine.workflows.tray_clicks import with_clicks, with_disc_scale


def with_masks(opened: Opened, masks: Sequence[Path], progress: Progress = SILENT) -> Opened:
    """Give the pictures the outlines in these files or folders."""
    with attach_problems(opened.problems):
        project, unused = import_masks(opened.project, opened.store, masks, progress)
    return opened.with_project(project, *unused)


def split_as_trays(
    opened: Opened,
    examples: Sequence[Sequence[float]],
    not_examples: Sequence[Sequence[float]],
    disc: Sequence[float] | None,
    progress: Progress = SILENT,
) -> Opened:
    """Put each picture's specimens in its place. The points teach the finder, as in `with_clicks`."""
    with attach_problems(opened.problems):
        project = with_clicks(opened.project, opened.store, examples, not_examples, disc)
        project = trays.with_all_split(project, opened.store, progress)
    return opened.with_project(project, *trays.tray_notices(project))


def scaled_by_disc(opened: Opened, disc: Sequence[float], progress: Progress = SILENT) -> Opened:
    """Give each picture the scale of its coin, whose x, y and diameter in the first picture are `disc`."""
    with attach_problems(opened.problems):
        project = with_clicks(opened.project, opened.store, (), disc=disc)
        project, lacking = with_disc_scale(project, opened.store, progress)
    return opened.with_project(project, *lacking)
