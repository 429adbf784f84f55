"""The classification methods for landmark shapes."""

from collections.abc import Callable
from dataclasses import replace

from morphosort.engine.core.arrays import Array, Arrays
from morphosort.engine.core.settings import Settings
from morphosort.engine.features.sample import Describer, Sample
from morphosort.engine.features.vectors import PARTLY_WHITENED, STANDARDISED, UNCHANGED, Embedding, chained
from morphosort.engine.kinds.landmarks import outlines
from morphosort.engine.kinds.landmarks.geometry import shapes
from morphosort.engine.kinds.landmarks.geometry.curves import CURVE_SETTINGS, Scheme
from morphosort.engine.kinds.landmarks.geometry.fourier import LOW_HARMONICS, POSES, UPRIGHT
from morphosort.engine.kinds.landmarks.geometry.sliding import slide_shapes, sliding_target
from morphosort.engine.kinds.landmarks.geometry.symmetry import SYMMETRIC
from morphosort.engine.kinds.landmarks.measurements import LOG_SIZE
from morphosort.engine.learning.classifiers.linear import DISCRIMINANT, KERNEL_FISHER, LOGISTIC
from morphosort.engine.learning.classifiers.residual import LINEAR_RIDGE, kernel_ridge
from morphosort.engine.learning.classifiers.svm import svm
from morphosort.engine.learning.doubt.similarity import Similarity
from morphosort.engine.learning.method import Classifier, Kernel, Method, pipeline
from morphosort.engine.workflows.sizes import size_method

POINTS = Describer(lambda points, specimen, _: outlines.comparable_points(points, specimen))
PRESHAPE = Describer(lambda points, *_: shapes.preshapes(points))


def _scheme(x: Array, settings: Settings) -> Scheme:
    scheme = Scheme.of(settings)
    return replace(scheme, landmarks=shapes.layout_of(x)[0] - scheme.rows.size)


def _fit_correspondence(x: Array, settings: Settings) -> Arrays:
    if pose := Scheme.of(settings).pose:
        return outlines.matched_starts(pose).fit(x, settings)
    return sliding_target(x, _scheme(x, settings)) if Scheme.of(settings).slide else {}


def _apply_correspondence(arrays: Arrays, x: Array, settings: Settings) -> Array:
    if pose := Scheme.of(settings).pose:
        return outlines.matched_starts(pose).apply(arrays, x, settings)
    return slide_shapes(x, arrays, _scheme(x, settings)) if Scheme.of(settings).slide else x


CORRESPONDING = Embedding(_fit_correspondence, _apply_correspondence, CURVE_SETTINGS)
"""Slides semilandmarks, or matches the starts of outlines. A model keeps the mean, so that a lot goes by the same."""


def _on_corresponding_points(classifier: Classifier) -> Classifier:
    """Put `CORRESPONDING` first. Where it has nothing to do, the classifier's saved arrays keep their plain names."""
    wrapped = pipeline(CORRESPONDING, classifier)

    def chosen(settings: Settings) -> Classifier:
        return wrapped if Scheme.of(settings).slide or Scheme.of(settings).pose else classifier

    return replace(
        classifier,
        fit=lambda x, y, settings, shared: chosen(settings).fit(x, y, settings, shared),
        score=lambda arrays, x, settings, shared: chosen(settings).score(arrays, x, settings, shared),
        settings=wrapped.settings,
    )


_ALIGNED = Embedding(
    # A fixed pose, so that scaling each coordinate cannot depend on how the first specimen lay.
    lambda x, settings: {"target": shapes.canonical_pose(shapes.extrinsic_mean(x))},
    lambda arrays, x, settings: shapes.aligned_coordinates(x, arrays["target"]),
)
_EXTRINSIC = shapes.squared_extrinsic_distances
_RANK = 480
"""The most dimensions of a kernel's low-rank approximation."""
_NOT_PLANAR = (
    "It treats each landmark as a complex number, which only a point in the plane is, and these shapes are 3D. "
    "Choose Automatic (auto), or a method on aligned coordinates: lda, svm, kfda or glm."
)


def _method(
    name: str,
    title: str,
    text: str,
    classifier: Classifier | Kernel,
    *,
    planar: bool = False,
    suits: Callable[[Settings], bool] = lambda settings: True,
) -> Method:
    def obstacle(sample: Sample) -> str:
        return _NOT_PLANAR if planar and any(each.shape[1] == 3 for each in sample.specimens) else ""

    if isinstance(classifier, Kernel):
        classifier = replace(classifier, embedding=chained(CORRESPONDING, classifier.embedding))
    else:
        classifier = _on_corresponding_points(classifier)
    return Method(name, title, text, PRESHAPE, classifier, obstacle, suits)


def _outline_method(name: str, title: str, text: str, kernel: Kernel) -> Method:
    def obstacle(sample: Sample) -> str:
        return "" if all(each.points.closed for each in sample.specimens) else "It takes closed outlines only."

    return replace(
        _method(name, title, text, kernel, suits=lambda settings: Scheme.of(settings).harmonics > 0), obstacle=obstacle
    )


def _can_align(settings: Settings) -> bool:
    """Return whether one alignment can be relied on. An outline at any angle may fit the mean best the wrong way."""
    return Scheme.of(settings).pose in ("", UPRIGHT)


METHODS = (
    _method(
        "vw-krrc",
        "Shape kernel ridge",
        "The shape paper's method: kernel ridge regression with the Veronese–Whitney kernel.",
        kernel_ridge(_EXTRINSIC),
        planar=True,
    ),
    _method(
        "lda",
        "Linear discriminant (CVA)",
        "Canonical variate analysis with shrinkage, on aligned shapes. Strong on small sets.",
        pipeline(_ALIGNED, DISCRIMINANT),
    ),
    _method(
        "vw-svm",
        "Shape SVM",
        "A support vector machine with the Veronese–Whitney kernel.",
        svm(_EXTRINSIC, gammas=(0.5, 2.0), costs=(10.0, 100.0, 1000.0)),
        planar=True,
    ),
    _method(
        "svm",
        "Gaussian SVM",
        "A support vector machine on aligned, standardised coordinates.",
        pipeline(_ALIGNED, pipeline(STANDARDISED, svm(gammas=(0.3, 1.5), costs=(5.0, 50.0, 500.0)))),
    ),
    _method(
        "kfda",
        "Kernel Fisher discriminant",
        "Fisher's discriminant with a Gaussian kernel, on aligned coordinates.",
        pipeline(_ALIGNED, KERNEL_FISHER),
    ),
    _method(
        "riemann-krrc",
        "Geodesic kernel ridge",
        "Kernel ridge regression with the geodesic distance between shapes.",
        kernel_ridge(shapes.squared_geodesic_distances),
        planar=True,
    ),
    _method(
        "ridge",
        "Linear ridge",
        "Ridge regression on the complex shape vectors, without a kernel.",
        LINEAR_RIDGE,
        planar=True,
    ),
    _method(
        "glm",
        "Logistic regression",
        "Multinomial logistic regression with a ridge penalty, on aligned, standardised coordinates.",
        pipeline(_ALIGNED, pipeline(STANDARDISED, LOGISTIC)),
    ),
    _method(
        "outline-ridge",
        "Overall shape",
        "Kernel ridge regression on aligned coordinates.",
        Kernel(_ALIGNED, gamma=1.2, rank=_RANK),
        suits=_can_align,
    ),
    _method(
        "detail-ridge",
        "Finer points of shape",
        "The same, with small differences between shapes given more weight.",
        Kernel(chained(_ALIGNED, PARTLY_WHITENED), gamma=0.4, rank=_RANK),
        suits=lambda settings: _can_align(settings) or Scheme.of(settings).harmonics > LOW_HARMONICS,
    ),
    _method(
        "symmetry-ridge",
        "Both sides together",
        "The same, with left and right averaged where the shapes have two sides.",
        Kernel(chained(SYMMETRIC, chained(_ALIGNED, PARTLY_WHITENED)), gamma=0.2, rank=_RANK),
        suits=lambda settings: not Scheme.of(settings).harmonics,
    ),
    _outline_method(
        "tangent-ridge",
        "Outline at every turn",
        "Kernel ridge regression on an outline's tangents, averaged over every way of aligning it.",
        Kernel(outlines.KERNEL_MAP, gamma=0.3, rank=_RANK),
    ),
    _outline_method(
        "bispectrum-ridge",
        "Fourier invariants",
        "Kernel ridge regression on the amplitudes and relative phases of an outline's harmonics.",
        Kernel(outlines.BISPECTRUM, gamma=0.5, rank=_RANK),
    ),
    size_method(LOG_SIZE),
)


def _similarity(pose: str) -> Similarity:
    embedding = outlines.matched_starts(pose) if pose else UNCHANGED
    return Similarity(
        PRESHAPE, embedding, _EXTRINSIC, name=pose, suits=lambda settings: Scheme.of(settings).pose == pose
    )


SIMILARITIES = tuple(map(_similarity, ("", *POSES)))
