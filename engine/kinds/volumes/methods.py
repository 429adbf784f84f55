"""Volumes: their descriptors and methods."""

from dataclasses import replace

import numpy as np

from morphosort.engine.core.arrays import Array, Arrays
from morphosort.engine.core.progress import Progress
from morphosort.engine.core.settings import Setting, Settings
from morphosort.engine.features import tucker
from morphosort.engine.features.pictures import small_picture
from morphosort.engine.features.sample import Describer, Sample
from morphosort.engine.features.tucker import RANK
from morphosort.engine.features.vectors import STANDARDISED, Embedding, squared_euclidean
from morphosort.engine.kinds.volumes import copies, preparation
from morphosort.engine.kinds.volumes.distances import subspaces, transport
from morphosort.engine.kinds.volumes.resampling import block_means
from morphosort.engine.kinds.volumes.shape_features import shape_measurements
from morphosort.engine.learning.classifiers.nearest import nearest
from morphosort.engine.learning.classifiers.svm import svm
from morphosort.engine.learning.doubt.similarity import Similarity
from morphosort.engine.learning.method import Classifier, Kernel, Method, SharedWork, pipeline
from morphosort.engine.project.types import Specimen
from morphosort.engine.registry.parts import Copies

WEIGHTS = Setting(
    "weights",
    "Weights",
    "The mass of each vector: its singular value, its eigenvalue, or its share of all the energy.",
    "singular",
    choices=transport.WEIGHTS,
)
ORDER = Setting("p", "Order (p)", "Higher orders count long moves more.", "1", choices=transport.ORDERS)
SLACK = Setting(
    "slack",
    "Slack",
    "At order inf, the share of mass that may move further.",
    transport.DEFAULT_SLACK,
    maximum=0.99,
)
_COARSE_SIDE = 32
_TUNED_RANK = replace(RANK, search=(8, 5))


def principal_bases(volume: Array, specimen: Specimen, settings: Settings) -> Array:
    return subspaces.pack_bases(tucker.spectra(volume), int(settings["rank"]))


def angle_distances(one: Array, others: Array, settings: Settings) -> Array:
    return subspaces.angle_distances(one, others)


def transport_distances(one: Array, others: Array, settings: Settings) -> Array:
    return transport.transport_distances(
        one, others, str(settings["weights"]), str(settings["p"]), float(settings["slack"])
    )


def _coarse(cube: Array, specimen: Specimen, settings: Settings) -> Array:
    """Return the cube at about 32³, which is enough for a collection's smooth leading axes."""
    return block_means(cube, [max(1, round(len(cube) / _COARSE_SIDE))] * 3)


def _bases(x: Array, rank: int, *, centred: bool) -> list[Array]:
    return [each.vectors[:, :rank].astype(np.float32) for each in tucker.collection_spectra(x, centred=centred)]


def _fit_tensor_pca(x: Array, settings: Settings) -> Arrays:
    return {"bases": np.array(_bases(x, int(settings["rank"]), centred=True))}


def _cores(arrays: Arrays, x: Array, settings: Settings) -> Array:
    """Return each volume's flattened Tucker core."""
    return tucker.multiply(x, list(arrays["bases"])).reshape(len(x), -1).astype(float)


def _fit_subspaces(x: Array, y: Array, settings: Settings, shared: SharedWork) -> Arrays:
    def every_axis() -> Array:
        return np.array([_bases(x[y == each], x.shape[1], centred=False) for each in range(y.max() + 1)])

    return {"bases": shared.keep("bases", (), every_axis)[..., : int(settings["rank"])]}


def _score_subspaces(arrays: Arrays, x: Array, settings: Settings, shared: SharedWork) -> Array:
    """Return (n, classes): the share of each volume's energy that lies in each class's subspace."""
    kept = [(_cores({"bases": bases}, x, settings) ** 2).sum(axis=1) for bases in arrays["bases"]]
    shares: Array = np.array(kept).T / np.einsum("nzyx,nzyx->n", x, x)[:, None]
    return shares


def _preview(volume: Array, specimen: Specimen, settings: Settings) -> Array:
    return small_picture(preparation.subsampled(volume, 96).mean(axis=0))


def find_copies(sample: Sample, progress: Progress) -> list[tuple[int, int]]:
    return copies.copy_pairs(sample.described(_SIGNATURE, {}, progress.part(0, 0.8)), progress.part(0.8, 1))


_SIGNATURE = Describer(lambda volume, *_: copies.signature(volume), name="volume signature 1", ignores_scale=True)
COPIES = Copies(_SIGNATURE, copies.copy_pairs)
BASES = Describer(principal_bases, (RANK,), after=preparation.CUBE, name="frame 1")
COARSE = Describer(_coarse, after=preparation.CUBE)
_SHAPE_FEATURES = Describer(
    lambda cube, *_: shape_measurements(cube), after=preparation.UNALIGNED_CUBE, name="shape features 1"
)

METHODS = (
    Method(
        "shape-svm",
        "Shape measurements",
        "Size, proportions, thickness and curvature, whatever the pose.",
        _SHAPE_FEATURES,
        pipeline(STANDARDISED, svm(gammas=(0.5, 0.15, 1.5), costs=(3.0, 1.0, 12.0))),
    ),
    Method(
        "tensor-pca-svm",
        "Tensor PCA",
        "A support vector machine on each volume's core along the collection's principal axes.",
        COARSE,
        pipeline(Embedding(_fit_tensor_pca, _cores, (_TUNED_RANK,)), svm(gammas=(1.0, 3.0), costs=(1.0, 8.0))),
    ),
    Method(
        "transport-nearest",
        "Nearest by transport",
        "The tensor paper's distance: the cost of moving one volume's principal vectors onto another's.",
        BASES,
        nearest(transport_distances, WEIGHTS, ORDER, SLACK),
    ),
    Method(
        "angles-nearest",
        "Nearest by angles",
        "The canonical angles between the volumes' principal subspaces.",
        BASES,
        nearest(angle_distances),
    ),
    Method(
        "tensor-subspace",
        "Class subspaces",
        "Each class has its own principal axes, and the one that holds most of a volume wins.",
        COARSE,
        Classifier(_fit_subspaces, _score_subspaces, (replace(RANK, search=(8, 4, 2)),)),
    ),
    Method(
        "shape-ridge",
        "Size and shape",
        "Kernel ridge regression on size, proportions, thickness and curvature, whatever the pose.",
        _SHAPE_FEATURES,
        Kernel(gamma=0.2, rank=400),
    ),
    Method(
        "tensor-pca-ridge",
        "Where the matter lies",
        "Kernel ridge regression on each volume's core along the collection's principal axes.",
        preparation.SMALL_CUBE,
        Kernel(Embedding(_fit_tensor_pca, _cores, (RANK,)), gamma=1.0, rank=300),
    ),
)
SIMILARITY = Similarity(_SHAPE_FEATURES, STANDARDISED, squared_euclidean)
PREVIEW = Describer(_preview, name="volume preview 1", ignores_scale=True)
