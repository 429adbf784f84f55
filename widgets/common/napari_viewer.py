"""napari's viewer inside a panel, with nothing of its own application."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from napari.layers import Image
from napari.qt import QtViewer, get_qapp, get_stylesheet
from PySide6.QtCore import QEvent, QObject, Qt

_KEYS = (QEvent.Type.KeyPress, QEvent.Type.KeyRelease, QEvent.Type.ShortcutOverride)


class _WithoutKeys(QObject):
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return event.type() in _KEYS


# This module is imported in the background, where napari's first layer can take its quarter of a second to load units.
Image(np.zeros((1, 1)))


def embedded_viewer(model: Any) -> Any:
    get_qapp()
    view = QtViewer(model)
    view.setStyleSheet(get_stylesheet("dark"))
    # napari's keys can delete a layer, and its readers run dropped .py files and open URLs.
    for widget in (view, view.canvas.native):
        widget.setAcceptDrops(False)
        widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        widget.installEventFilter(_WithoutKeys(view))
    view.canvas.native.setMinimumSize(120, 80)
    return view


def close_viewer(view: Any) -> None:
    """Close a viewer with its own OpenGL context current, as napari can crash on removing layers in another."""
    view.canvas.native.makeCurrent()
    view.viewer.layers.clear()
    view.close()


def name_sliders(view: Any, axes: Sequence[str]) -> None:
    """Name the controls of napari's sliders for screen readers, and let the keyboard reach them."""
    for axis, row in zip(axes, view.dims.slider_widgets, strict=True):
        for part, name in {
            row.slider: axis,
            row.play_button: f"Play: {axis}",
            row.axis_label: f"Title: {axis}",
        }.items():
            part.setAccessibleName(name)
            part.setFocusPolicy(Qt.FocusPolicy.TabFocus)
