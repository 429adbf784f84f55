"""Tucker and image SVD of one specimen, and matrix or tensor PCA of a collection."""

from dataclasses import dataclass

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.blocks import Table
from morphosort.engine.core.limits import require_memory
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.features import tucker
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Specimen
from morphosort.engine.registry.kind import Kind
from morphosort.engine.registry.parts import Decomposing, Study
from morphosort.engine.workflows.inputs.usable import usable_specimens

REFINEMENTS = 10
"""The most rounds of higher-order orthogonal iteration when a decomposition is refined."""
_COMPONENTS = 6


def _decomposing(kind: Kind) -> Decomposing:
    if kind.decomposing is None:
        raise MorphosortError(f"A {kind.noun} has no pixels to decompose.")
    return kind.decomposing


@dataclass(frozen=True, eq=False)
class Decomposition:
    specimen: Specimen
    original: Array
    spectra: tuple[tucker.Spectrum, ...]
    tucker: tucker.Tucker

    @property
    def verdict(self) -> str:
        core = self.tucker.core
        stored = core.size + sum(basis.size for basis in self.tucker.bases)
        return (
            f"Rank {' × '.join(map(str, core.shape))} keeps {self.tucker.retained:.2%} of the energy of "
            f"{self.specimen.name}, in {stored / self.original.size:.1%} as many numbers."
        )


def decompose_specimen(
    project: Project, store: Store, specimen: Specimen, rank: int, refine: bool, progress: Progress = SILENT
) -> Decomposition:
    usable = usable_specimens(project, store, specimens=[specimen])
    ready = usable.sample.specimens[0]
    original = _decomposing(usable.kind).cropped(store.get(specimen.data), ready, usable.settings)
    require_memory((max(original.shape),) * 2, 40, "Draw a smaller crop.")
    key = "spectra", specimen.data, ready.main.centre, tuple(sorted(usable.settings.items()))
    spectra = store.cache.get(key, lambda: tucker.spectra(original, progress.part(0, 0.7)))
    if not spectra[0].values.any():
        raise MorphosortError(f"The crop of {specimen.name} holds only zeros.")
    result = tucker.decompose(original, rank, REFINEMENTS * refine, spectra, progress.part(0.7, 1))
    return Decomposition(specimen, original, spectra, result)


@dataclass(frozen=True, eq=False)
class CollectionPca:
    ids: tuple[str, ...]
    spectra: tuple[Array, ...]
    titles: tuple[str, ...]
    scores: Array
    """Specimens × the core entries that vary most."""
    rank: int
    retained: float
    names: tuple[str, ...] = ()

    @property
    def verdict(self) -> str:
        return f"Rank {self.rank} keeps {self.retained:.0%} of the variation among {len(self.ids):,} specimens."

    def tables(self) -> list[Table]:
        rows = [[name, *row] for name, row in zip(self.names or self.ids, self.scores.tolist(), strict=True)]
        return [Table("Scores", ["Name", *self.titles], rows)]


def collection_pca(project: Project, store: Store, progress: Progress = SILENT) -> CollectionPca:
    """Return matrix or tensor PCA of the project's specimens, resampled to one grid."""
    usable = usable_specimens(project, store, progress.part(0, 0.1))
    stack = usable.sample.described(_decomposing(usable.kind).on_one_grid, usable.settings, progress.part(0.1, 0.9))
    stack -= stack.mean(axis=0)
    spectra = tucker.collection_spectra(stack, centred=False)
    total, rank = spectra[0].values.sum(), max(2, int(usable.settings.get(tucker.RANK.name, tucker.RANK.default)))
    if not total:
        raise MorphosortError("Principal components need at least two specimens that differ.")
    cores = tucker.multiply(stack, [spectrum.vectors[:, :rank].astype(np.float32) for spectrum in spectra])
    scores = cores.reshape(len(cores), -1)
    shares = (scores.astype(float) ** 2).sum(axis=0) / total
    largest = np.argsort(-shares)[:_COMPONENTS]
    titles = tuple(f"Pattern {n} ({shares[entry]:.0%} of the variation)" for n, entry in enumerate(largest, 1))
    ids = tuple(specimen.id for specimen in usable.sample.specimens)
    return CollectionPca(
        ids,
        tuple(each.values for each in spectra),
        titles,
        scores[:, largest],
        rank,
        float(shares.sum()),
        tuple(specimen.name for specimen in usable.sample.specimens),
    )


PRINCIPAL_COMPONENTS = Study(
    "pca", "Principal components", "Matrix or tensor PCA of all the specimens", collection_pca, CollectionPca
)
