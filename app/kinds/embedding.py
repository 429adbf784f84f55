"""Bringing napari into the window, on a computer that can run it."""

import gc
from collections.abc import Callable
from importlib import import_module
from typing import Any

from PySide6.QtOpenGLWidgets import QOpenGLWidget

from morphosort.app.controllers.context import Context
from morphosort.widgets.common.opengl import has_opengl


def embed_napari(context: Context, module: str, use: Callable[[Any], object], do_without: Callable[[], object]) -> None:
    """Load `module` in the background and pass its `NapariCanvas` to `use`; without OpenGL, call `do_without`."""

    def probe() -> None:
        if has_opengl():
            # The first OpenGL child recreates the window: better now, as its panels change, than in a few seconds.
            # Not at the start, as from here on every repaint goes through OpenGL, which is slow in software.
            QOpenGLWidget(context.window).hide()
            context.run("files", lambda progress: import_module(module), embed, title="Opening the 3D viewer")
        else:
            do_without()

    def embed(loaded: Any) -> None:
        try:
            use(loaded.NapariCanvas())
        except Exception:  # A driver can pass the probe and still fail here.
            do_without()
            raise
        gc.freeze()

    context.jobs.after("files", probe, context)  # Probing takes a moment, so the panels are shown first.
