"""Landmark shapes: their methods and checks."""

from collections import Counter, defaultdict

import numpy as np

from morphosort.engine.core.arrays import Array, Arrays
from morphosort.engine.core.matching import as_pairs
from morphosort.engine.core.problems import Finding, count_of
from morphosort.engine.core.progress import Progress
from morphosort.engine.core.settings import Settings
from morphosort.engine.features.sample import Describer, Sample
from morphosort.engine.features.vectors import STANDARDISED, UNCHANGED, Embedding
from morphosort.engine.kinds.landmarks import shapes
from morphosort.engine.kinds.landmarks.copies import first_copies
from morphosort.engine.kinds.landmarks.faults import Fault, find_faults
from morphosort.engine.learning.classifiers.linear import DISCRIMINANT, KERNEL_FISHER, LOGISTIC
from morphosort.engine.learning.classifiers.residual import LINEAR_RIDGE, kernel_ridge
from morphosort.engine.learning.classifiers.svm import svm
from morphosort.engine.learning.likeness import Likeness
from morphosort.engine.learning.method import Method, through
from morphosort.engine.project.types import Specimen
from morphosort.engine.registry.kind import Kind, Proposals

POINTS = Describer(lambda points, *_: points)
PRESHAPE = Describer(lambda points, *_: shapes.preshapes(points))
FEWEST_POINTS = 3


def usual_count(specimens: tuple[Specimen, ...]) -> int:
    return Counter(specimen.shape[0] for specimen in specimens).most_common(1)[0][0]


def _propose(sample: Sample, fixed: Settings, progress: Progress) -> Proposals:
    return {"landmarks": (usual_count(sample.specimens),)}


def _admit(sample: Sample, settings: Settings, progress: Progress) -> tuple[Sample, list[Finding]]:
    expected, admitted = settings["landmarks"], []
    refused: dict[tuple[str, str], list[str]] = defaultdict(list)
    for position, specimen in enumerate(sample.specimens):
        count = specimen.shape[0]
        if count != expected:
            refused["landmark-count", f"Has {count_of(count, 'landmark')} where {expected} are expected."].append(
                specimen.id
            )
        elif count < FEWEST_POINTS:
            refused["landmark-count", f"A shape needs at least {FEWEST_POINTS} landmarks."].append(specimen.id)
        elif specimen.missing:
            refused["missing-landmarks", "Some landmarks are missing. Place or estimate them."].append(specimen.id)
        else:
            admitted.append(position)
    return sample.subset(admitted), [Finding(*reason, tuple(ids)) for reason, ids in refused.items()]


def _found(sample: Sample, taught: Array | None, progress: Progress) -> list[tuple[Fault, Array]]:
    """Each fault, with the positions in `sample` to which its indices refer."""
    count = usual_count(sample.specimens) if taught is None else taught.shape[1]
    positions = np.flatnonzero([specimen.shape[0] == count for specimen in sample.specimens])
    if not positions.size:
        return []
    comparable = sample.subset(positions)
    key = (
        "faults",
        hash(tuple(s.data for s in comparable.specimens)),
        taught is None or hash(taught.tobytes()),
    )
    faults = sample.store.cache.get(key, lambda: find_faults(comparable.described(POINTS, {}, progress), taught))
    return [(fault, positions) for fault in faults]


def _twins(sample: Sample, progress: Progress) -> list[tuple[int, int]]:
    points = sample.each_described(POINTS, {}, progress)
    counts, first = np.array([len(each) for each in points]), np.arange(len(points))
    for count in np.unique(counts[counts >= FEWEST_POINTS]):
        rows = np.flatnonzero(counts == count)
        first[rows] = rows[first_copies(np.array([points[row] for row in rows]))]
    return as_pairs(first)


def _faults(sample: Sample, taught: Array | None, progress: Progress) -> list[Finding]:
    findings = []
    for fault, positions in _found(sample, taught, progress):
        numbers = [str(point + 1) for point in fault.points]
        message = {
            "mirrored": "Looks like the mirror image of the others.",
            "outlier": f"Landmark {', '.join(numbers)} is far from where the others have it.",
            "swapped": f"Landmarks {' and '.join(numbers)} look swapped.",
            "missing-landmarks": f"{count_of(len(numbers), 'landmark')} missing: {', '.join(numbers)}.",
        }.get(fault.code)
        if message:
            findings.append(Finding(fault.code, message, (sample.specimens[positions[fault.index]].id,), fault.points))
    return findings


def _fit_mean(x: Array, settings: Settings) -> Arrays:
    mean = shapes.extrinsic_mean(x)
    # A fixed pose, so that scaling each coordinate cannot depend on how the first specimen lay.
    return {"target": mean * np.exp(-1j * np.angle(mean[np.abs(mean).round(9).argmax()]))}


_ALIGNED = Embedding(_fit_mean, lambda arrays, x, settings: shapes.aligned_coordinates(x, arrays["target"]))
_EXTRINSIC = shapes.squared_extrinsic_distances

RULES = Kind(
    methods=(
        Method(
            "vw-krrc",
            "Shape kernel ridge",
            "The shape paper's method: kernel ridge regression with the Veronese–Whitney kernel.",
            PRESHAPE,
            kernel_ridge(_EXTRINSIC),
        ),
        Method(
            "lda",
            "Linear discriminant (CVA)",
            "Canonical variate analysis with shrinkage, on aligned shapes. Strong on small sets.",
            PRESHAPE,
            through(_ALIGNED, DISCRIMINANT),
        ),
        Method(
            "vw-svm",
            "Shape SVM",
            "A support vector machine with the Veronese–Whitney kernel.",
            PRESHAPE,
            svm(_EXTRINSIC, gammas=(0.5, 2.0), costs=(10.0, 100.0, 1000.0)),
        ),
        Method(
            "svm",
            "Gaussian SVM",
            "A support vector machine on aligned, standardised coordinates.",
            PRESHAPE,
            through(_ALIGNED, through(STANDARDISED, svm(gammas=(0.3, 1.5), costs=(5.0, 50.0, 500.0)))),
        ),
        Method(
            "kfda",
            "Kernel Fisher discriminant",
            "Fisher's discriminant with a Gaussian kernel, on aligned coordinates.",
            PRESHAPE,
            through(_ALIGNED, KERNEL_FISHER),
        ),
        Method(
            "riemann-krrc",
            "Geodesic kernel ridge",
            "Kernel ridge regression with the geodesic distance between shapes.",
            PRESHAPE,
            kernel_ridge(shapes.squared_geodesic_distances),
        ),
        Method(
            "ridge",
            "Linear ridge",
            "Ridge regression on the complex shape vectors, without a kernel.",
            PRESHAPE,
            LINEAR_RIDGE,
        ),
        Method(
            "glm",
            "Logistic regression",
            "Multinomial logistic regression with a ridge penalty, on aligned, standardised coordinates.",
            PRESHAPE,
            through(_ALIGNED, through(STANDARDISED, LOGISTIC)),
        ),
    ),
    likeness=Likeness(PRESHAPE, UNCHANGED, _EXTRINSIC),
    preview=POINTS,
    propose=_propose,
    admit=_admit,
    twins=_twins,
    faults=_faults,
)
