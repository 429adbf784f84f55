"""The entry point: a command if one is named, and otherwise the window.

It imports nothing slow until Ctrl+C has been provided for.
"""

import os
import signal
import sys
from collections.abc import Sequence

from morphosort.app.exit_codes import INTERRUPTED


def main(arguments: Sequence[str] | None = None) -> int:
    """Without `arguments`, it is the whole process, and takes charge of Ctrl+C and of stray exceptions."""
    strays: list[BaseException | None] = []
    try:
        if arguments is None:
            _take_charge(strays)
        from morphosort.app.dispatch import dispatch

        return dispatch(sys.argv[1:] if arguments is None else arguments, strays)
    except KeyboardInterrupt:
        return INTERRUPTED


def _take_charge(strays: list[BaseException | None]) -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _stop)
    import threading

    sys.unraisablehook = lambda stray: strays.append(stray.exc_value)
    threading.excepthook = lambda stray: strays.append(stray.exc_value)


def _stop(*_: object) -> None:
    """At once: a KeyboardInterrupt can be swallowed by a library, or come out of an import as another error."""
    try:
        if files := sys.modules.get("morphosort.engine.core.files"):
            files.discard_unfinished()
    finally:
        os._exit(INTERRUPTED)
