"""Principal components of shape, the classes' mean shapes, and the harmonics of outlines."""

import math
from collections.abc import Iterator

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QWidget

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.blocks import COLOURS, NO_CLASS
from morphosort.engine.core.problems import count_of
from morphosort.engine.core.settings import YES_NO, Settings
from morphosort.engine.features.vectors import evenly_spaced
from morphosort.engine.kinds.landmarks.geometry.curves import HARMONICS, POSE
from morphosort.engine.kinds.landmarks.geometry.fourier import MOST_HARMONICS, OUTLINE_POINTS, outline_points
from morphosort.engine.kinds.landmarks.geometry.shapes import as_points
from morphosort.engine.kinds.landmarks.studies.harmonics import HarmonicsStudy
from morphosort.engine.kinds.landmarks.studies.principal import UNCLASSED, PrincipalStudy
from morphosort.engine.kinds.landmarks.studies.variables import CORRECT_SIZE
from morphosort.engine.project.types import Project
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.theme import ink, paper
from morphosort.widgets.kinds.landmarks.curves import POSE_OPTIONS
from morphosort.widgets.kinds.landmarks.studies.page import ShapePage
from morphosort.widgets.plots.figure import Figure
from morphosort.widgets.plots.panel import Panel, faded

_SPACE, _MEANS = "Scores", "Class means"
_MOST_FAINT, _PER_PAGE = 60, 12


class PrincipalPage(ShapePage):
    def __init__(self, project: Project, study: PrincipalStudy) -> None:
        super().__init__(project, study, study.roster)
        self._study, names = study, study.changes.groups
        axes = [(f"PC {number + 1} ({share:.1%})", number) for number, share in enumerate(study.space.explained)]
        self.across, self.up = (self.control(ui.Choice(name, axes), _SPACE) for name in ("Across", "Up"))
        self.up.show_value(1)
        self.along.show_value(None)
        self.offer_size_correction(study.size_corrected)
        starts = range(0, len(names), _PER_PAGE)
        self.page = ui.Choice("Classes", [(f"{names[at]} to {names[at : at + _PER_PAGE][-1]}", at) for at in starts])
        if len(starts) > 1:
            self.control(self.page, _MEANS)
        # Beside the figure and not in it, so that a saved plot is the scatter alone.
        self._inset = ui.Placeholder()
        self.tabs.currentChanged.connect(lambda position: self._inset.setVisible(position == 0))
        guessed = not (project.template.links or study.changes.scheme.links)
        self.fill(
            {_SPACE: self._space, _MEANS: self._means},
            self._inset,
            notes=["The lines between landmarks are a guess. Draw your own with Outline, at the Digitise step."]
            * guessed,
            with_shapes=[_MEANS],
            ordinations=[_SPACE],
        )

    @property
    def choices(self) -> Settings:
        return {CORRECT_SIZE.name: YES_NO[self._study.size_corrected]}

    def _means(self) -> QWidget:
        figure = self.figure(_MEANS)
        figure.readout.setText("Each class's mean, over its aligned shapes. Click a class to select it.")
        figure.draw_in_turns(self._draw_means(figure))
        return figure

    def _draw_means(self, figure: Figure) -> Iterator[None]:
        study, drawing, start = self._study, self.drawing, self.page.value
        labels, drawn = np.array([label or UNCLASSED for label in study.roster.labels]), []
        classes = list(zip(study.changes.groups, study.changes.means, strict=True))[start : start + _PER_PAGE]
        across = math.ceil(math.sqrt(len(classes)))
        for number, (name, mean) in enumerate(classes):
            rows, colour = np.flatnonzero(labels == name), self.marks.colour(name)
            panel = figure.panel(*divmod(number, across), title=f"{name} ({len(rows):,})")
            drawn.append(study.aligned[rows[evenly_spaced(len(rows), _MOST_FAINT)]])
            drawing.shapes(panel, drawn[-1], faded(colour, 0.16))
            drawing.shapes(panel, mean[None], colour, width=2.5 if len(drawing.links) < 40 else 1.5)
            panel.on_click = lambda x, y, rows=rows: self.picked.emit(tuple(study.roster.ids[row] for row in rows))  # type: ignore[misc]
            yield
        figure.share_view(as_points(np.vstack(drawn))[..., drawing.plane].reshape(-1, 2))

    def _space(self) -> QWidget:
        study, figure, axes = self._study, self.figure(_SPACE), [self.across.value, self.up.value]
        titles = self.across.currentText(), self.up.currentText()
        scatter = self.ordination(figure, study.space.scores, axes, titles)
        canvas, caption = ui.named(pg.GraphicsLayoutWidget(), "Under the pointer"), ui.ElidedLabel("quiet")
        canvas.setBackground(paper())
        canvas.setFixedHeight(170)
        self._inset.put(ui.container(ui.column(canvas, caption)))
        inset = Panel(lambda name, key: None, caption.setText, canvas.addLayout(), "", "", "")
        drawing, read_out = self.drawing, scatter.on_hover

        def show(shape: Array, text: str, label: str = "") -> None:
            inset.clear()
            drawing.shapes(inset, study.space.mean[None], faded(NO_CLASS, 0.5))
            drawing.shapes(inset, shape[None], self.marks.colour(label) if label else ink(), width=1.6)
            caption.setText(text)

        def follow(x: float, y: float) -> None:
            read_out(x, y)
            if (row := scatter.nearest(x, y)) is None:
                show(study.space.shape_at(x, y, *axes), "The shape under the pointer")
            else:
                show(study.aligned[row], *study.roster.rows[row][:2])

        scatter.on_hover = follow
        show(study.space.mean, "The mean shape")
        return figure


class HarmonicsPage(ShapePage):
    def __init__(self, project: Project, study: HarmonicsStudy) -> None:
        super().__init__(project, study, study.roster)
        self._study, self._count = study, study.changes.scheme.harmonics
        self.setting(HARMONICS, [(str(each), each) for each in range(1, MOST_HARMONICS + 1)], self._count)
        self.setting(POSE, POSE_OPTIONS, study.changes.scheme.pose).setMinimumContentsLength(15)
        notes = ["These two choices hold for every study and model of the project."]
        self.fill({"Reconstruction": self._reconstruction, "Power": self._power}, notes=notes)

    def _reconstruction(self) -> QWidget:
        figure, example = self.figure("Reconstruction"), self._study.example
        figure.readout.setText("An outline of middling complexity in grey, and what the harmonics keep of it.")
        full = outline_points(example, OUTLINE_POINTS)
        others = [each for each in (1, 2, 4, 8, 16, 32) if each != self._count][:5]
        for number, count in enumerate(sorted([*others, self._count])):
            is_used = count == self._count
            panel = figure.panel(*divmod(number, 3), title=count_of(count, "harmonic") + " (used)" * is_used)
            for points, colour, width in (
                (full, NO_CLASS, 1),
                (outline_points(example, count), COLOURS[0] if is_used else ink(), 2),
            ):
                x, y = np.vstack([points, points[:1]]).T
                panel.curve(x, y, colour, width=width)
        figure.share_view(full)
        return figure

    def _power(self) -> QWidget:
        study, figure = self._study, self.figure("Power")
        curves = (
            ("Power beyond the first (%)", study.power),
            ("Mean deviation (% of length)", study.deviations),
        )
        for row, (title, shares) in enumerate(curves):
            panel = figure.panel(row, 0, x="Harmonics", y=title)
            panel.curve(np.arange(1, len(shares) + 1), 100 * shares, ink(), symbol="o", width=1.5)
            panel.curve([self._count] * 2, [0, 100 * shares.max()], COLOURS[0], dashed=True)
        return figure
