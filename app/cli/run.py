"""Running a command, with its progress shown."""

import sys
import time
from argparse import Namespace

from morphosort.app.cli import model_commands, study_commands
from morphosort.app.cli.outcome import Outcome, failure
from morphosort.engine.core.progress import SILENT, Progress

_COMMANDS = {
    command.__name__: command
    for command in (
        *(model_commands.evaluate, model_commands.train, model_commands.classify),
        *(study_commands.inspect, study_commands.compare, study_commands.scales),
        *(study_commands.distances, study_commands.split),
    )
}


def run(options: Namespace) -> Outcome:
    """The command gathers its notices in `options.notices`, so that a refusal can carry them."""
    options.notices = []
    is_watched = sys.stderr is not None and sys.stderr.isatty()
    try:
        return _COMMANDS[options.command](options, _progress() if is_watched else SILENT)
    except Exception as error:
        return failure(error, options.notices)
    finally:
        if is_watched:
            print("\r\x1b[K", end="", file=sys.stderr)


def _progress() -> Progress:
    shown_at = 0.0

    def show(fraction: float, message: str) -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at > 0.2:
            shown_at = time.monotonic()
            print(f"\r\x1b[K{fraction:4.0%} {message[:60]}", end="", file=sys.stderr, flush=True)

    return Progress(show)
