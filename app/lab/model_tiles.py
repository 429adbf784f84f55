"""Putting a model on the home page."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import QRect
from PySide6.QtGui import QColor, QPainter, QPixmap

from morphosort.app.shell.preferences import Preferences
from morphosort.engine.learning.model import Model
from morphosort.widgets.common.class_styles import thumbnail
from morphosort.widgets.common.painting import draw_fitted
from morphosort.widgets.panels.home import TILE_PICTURE
from morphosort.widgets.plots.canvas import BACKGROUND


def add_model_tile(preferences: Preferences, model: Model, path: Path) -> None:
    """Remember the model's file, with a line about it and a strip of its taught specimens."""
    references, classes = model.references, model.classes
    side = 2 * TILE_PICTURE.height()
    first_of_class = np.unique(references.labels, return_index=True)[1].tolist()
    rows = list(dict.fromkeys([*first_of_class, *range(len(references.labels))]))[:3]
    strip = QPixmap(side * len(rows), side)
    strip.fill(QColor(BACKGROUND))
    with QPainter(strip) as painter:
        for position, row in enumerate(rows):
            preview = references.previews[row]  # Landmarks in 3D are seen from the front.
            picture = thumbnail(preview if preview.dtype == np.uint8 else preview[:, :2], model.template.links)
            draw_fitted(painter, picture, QRect(side * position, 0, side, side))
    named = ", ".join(classes) if len(classes) < 4 else f"{len(classes):,} classes"
    accuracy = f"{model.validation.confusion.balanced_accuracy:.0%} right when tested"
    tile = preferences.note_model(
        path, f"{named}\n{'Flags what is unusual' if model.validation.good_only else accuracy}"
    )
    tile.picture.parent.mkdir(exist_ok=True)
    strip.save(str(tile.picture))
