"""Whether this computer can run the napari viewer."""

import ctypes
import sys

from PySide6.QtGui import QGuiApplication, QOffscreenSurface, QOpenGLContext


def has_opengl() -> bool:
    """Return whether OpenGL 2.1 works. Without it napari raises an obscure error, or silently draws nothing."""
    if QGuiApplication.platformName() in ("offscreen", "minimal"):
        return False
    context, surface = QOpenGLContext(), QOffscreenSurface()
    surface.create()
    works = context.create() and context.makeCurrent(surface) and context.format().version() >= (2, 1)
    if works and sys.platform == "win32":
        # With a poor driver Qt turns to an OpenGL of its own, but napari would still call the system's.
        works = ctypes.windll.opengl32.wglGetCurrentContext() != 0
    if context.isValid():
        context.doneCurrent()
    surface.destroy()
    return bool(works)
