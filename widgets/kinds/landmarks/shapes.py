"""Class means, shape space and deformation grids."""

import numpy as np
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.palette import NO_CLASS
from morphosort.engine.features.vectors import evenly_spaced
from morphosort.engine.kinds.landmarks import shapes
from morphosort.engine.kinds.landmarks.outline import likely_links
from morphosort.engine.kinds.landmarks.shape_study import ShapeStudy
from morphosort.engine.kinds.landmarks.warps import deformation_grid
from morphosort.engine.project.types import Links, Project
from morphosort.widgets.common import controls as ui
from morphosort.widgets.common.theme import ink
from morphosort.widgets.plots.panel import Panel, faded
from morphosort.widgets.results.page import ResultPage

_MOST_FAINT, _PER_PAGE = 60, 8


def draw_shapes(
    panel: Panel, forms: Array, links: Links, colour: str | QColor, name: str = "", width: float = 1
) -> None:
    """(n, k) complex shapes, joined by the outline. Bold ones show their landmarks too."""
    ends = forms[:, [link for link in links if max(link) < forms.shape[1]] or np.zeros((0, 2), int)].reshape(-1, 2)
    panel.lines(ends.real, ends.imag, colour, name, width)
    if width > 1 or not links:
        panel.points(shapes.as_points(forms.ravel()), colour, size=5 if width > 1 else 3)


class ShapesPage(ResultPage):
    def __init__(self, project: Project, study: ShapeStudy) -> None:
        super().__init__(project)
        self._study, self._links = study, project.template.links or likely_links(study.space.mean)
        names = [(name or "no class", number) for number, name in enumerate(study.classes)]
        axes = [(f"PC {number + 1} ({share:.0%})", number) for number, share in enumerate(study.space.explained)]
        pages = [
            (f"{names[start][0]} to {names[start : start + _PER_PAGE][-1][0]}", start)
            for start in range(0, len(names), _PER_PAGE)
        ]
        self.page, self.across, self.up = ui.Choice("Classes", pages), ui.Choice("Across", axes), ui.Choice("Up", axes)
        self.source, self.target = ui.Choice("From class", names), ui.Choice("To class", names)
        self.up.show_value(1)
        self.target.show_value(1)
        self.exaggeration = ui.Choice(
            "Exaggerate", [(f"{times} ×", times) for times in (1, 2, 4, 8)], "Magnify small differences."
        )
        for choice in (self.page, self.across, self.up, self.source, self.target, self.exaggeration):
            choice.on_pick(self.redraw)
        options = ui.form(
            ("Shape space", ui.row(self.across, self.up)),
            ("Deformation", ui.row(self.source, self.target)),
            ("Exaggerate", self.exaggeration),
            ("Class means", self.page),
        )
        held = study.space.explained[:2].sum()
        verdict = f"{len(study.ids):,} shapes. The first two components hold {held:.0%} of their variation."
        notes = (
            [] if project.template.links else ["The outline is a guess. Draw your own with Outline, above the shape."]
        )
        self.lay_out(
            verdict,
            {"Class means": self._means, "Shape space": self._space, "Deformation": self._deformation},
            options,
            notes=notes,
        )
        options.setRowVisible(self.page, len(pages) > 1)

    def _means(self) -> QWidget:
        study, figure, start = self._study, self.figure("Class means"), self.page.value
        figure.readout.setText("Each class's extrinsic mean, over its aligned shapes. Click a class to select it.")
        for number, name in list(enumerate(study.classes))[start : start + _PER_PAGE]:
            rows, colour = np.flatnonzero(study.labels == number), self.marks.colour(name)
            panel = figure.panel(0, number - start, title=f"{name or 'no class'} ({len(rows):,})")
            draw_shapes(
                panel, study.aligned[rows[evenly_spaced(len(rows), _MOST_FAINT)]], self._links, faded(colour, 0.16)
            )
            draw_shapes(panel, study.means[[number]], self._links, colour, width=2.5)
            panel.on_click = lambda x, y, rows=rows: self.picked.emit(tuple(study.ids[row] for row in rows))  # type: ignore[misc]
        return figure

    def _space(self) -> QWidget:
        study, figure, axes = self._study, self.figure("Shape space"), [self.across.value, self.up.value]
        scatter = figure.panel(0, 0, x=self.across.currentText(), y=self.up.currentText())
        labels = [study.classes[each] for each in study.labels]
        scatter.specimens(study.space.scores[:, axes], study.ids, labels, self.marks, self.picked.emit)
        inset = figure.panel(0, 1, title="Under the pointer")
        inset.item.setMaximumWidth(230)

        def show_shape(x: float, y: float) -> None:
            row = scatter.nearest(x, y)
            specimen = None if row is None else self.project.by_id.get(study.ids[row])
            figure.readout.setText(specimen.name if specimen else "The shape at this place in the plane")
            inset.clear()
            draw_shapes(inset, study.space.mean[None], self._links, faded(NO_CLASS, 0.5))
            shape = study.space.shape_at(x, y, *axes) if row is None else study.aligned[row]
            draw_shapes(
                inset, shape[None], self._links, ink() if row is None else self.marks.colour(labels[row]), width=2
            )

        scatter.on_hover = show_shape
        draw_shapes(inset, study.space.mean[None], self._links, ink(), width=2)
        return figure

    def _deformation(self) -> QWidget:
        study, figure = self._study, self.figure("Deformation")
        source = study.means[self.source.value]
        target = source + self.exaggeration.value * (shapes.align(study.means[self.target.value], source) - source)
        for column, (choice, shape) in enumerate(((self.source, source), (self.target, target))):
            panel = figure.panel(0, column, title=f"{'To' if column else 'From'} {choice.currentText()}")
            grid = np.vstack([part for line in deformation_grid(source, shape) for part in (line, [np.nan] * 2)])
            panel.curve(grid[:, 0], grid[:, 1], faded(NO_CLASS, 0.8), width=1)
            draw_shapes(panel, shape[None], self._links, self.marks.colour(study.classes[choice.value]), width=2.5)
        return figure
