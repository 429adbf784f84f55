"""The ways of describing and sorting shapes."""

import numpy as np

from morphosort.engine.core.arrays import Array, Arrays
from morphosort.engine.core.settings import Settings
from morphosort.engine.features.sample import Describer
from morphosort.engine.features.vectors import EVENED, STANDARDISED, UNCHANGED, Embedding, chained
from morphosort.engine.kinds.landmarks import shapes
from morphosort.engine.learning.classifiers.linear import DISCRIMINANT, KERNEL_FISHER, LOGISTIC
from morphosort.engine.learning.classifiers.residual import LINEAR_RIDGE, kernel_ridge
from morphosort.engine.learning.classifiers.svm import svm
from morphosort.engine.learning.likeness import Likeness
from morphosort.engine.learning.method import Kernel, Method, through

POINTS = Describer(lambda points, *_: points)
PRESHAPE = Describer(lambda points, *_: shapes.preshapes(points))


def _fit_mean(x: Array, settings: Settings) -> Arrays:
    mean = shapes.extrinsic_mean(x)
    # A fixed pose, so that scaling each coordinate cannot depend on how the first specimen lay.
    return {"target": mean * np.exp(-1j * np.angle(mean[np.abs(mean).round(9).argmax()]))}


_ALIGNED = Embedding(_fit_mean, lambda arrays, x, settings: shapes.aligned_coordinates(x, arrays["target"]))
_EXTRINSIC = shapes.squared_extrinsic_distances

METHODS = (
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
    Method(
        "outline-ridge",
        "Overall shape",
        "Kernel ridge regression on aligned coordinates.",
        PRESHAPE,
        Kernel(_ALIGNED, gamma=0.4),
    ),
    Method(
        "detail-ridge",
        "Finer points of shape",
        "The same, with small differences between shapes given more weight.",
        PRESHAPE,
        Kernel(chained(_ALIGNED, EVENED), gamma=1.0),
    ),
)
LIKENESS = Likeness(PRESHAPE, UNCHANGED, _EXTRINSIC)
