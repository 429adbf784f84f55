"""One table of all the measurements that a kind registers."""

from dataclasses import dataclass

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.blocks import Table
from morphosort.engine.core.problems import MorphosortError, count_of
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.registry.parts import Quantity, Study
from morphosort.engine.workflows.usable import sound


@dataclass(frozen=True, eq=False)
class Measurements:
    names: tuple[str, ...]
    quantities: tuple[Quantity, ...]
    values: Array
    """Specimens × quantities."""

    @property
    def verdict(self) -> str:
        return f"{count_of(len(self.names), 'specimen')} measured."

    def tables(self) -> list[Table]:
        rows = [[name, *row] for name, row in zip(self.names, self.values.tolist(), strict=True)]
        return [Table("Measurements", ["Name", *(each.title for each in self.quantities)], rows)]


def measure(project: Project, store: Store, progress: Progress = SILENT) -> Measurements:
    sample, measurements = sound(project.included, store)[0], kind_named(project.kind).measurements
    if not sample.specimens:
        raise MorphosortError("No specimen can be measured.")
    sample.prepare([(each.describer, {}) for each in measurements], progress)
    return Measurements(
        tuple(specimen.name for specimen in sample.specimens),
        tuple(quantity for each in measurements for quantity in each.quantities),
        np.column_stack([sample.described(each.describer, {}) for each in measurements]),
    )


MEASUREMENTS = Study("measurements", "Measure", "Size and shape of each specimen", measure, Measurements)
