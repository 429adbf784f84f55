"""The ways of describing and sorting pictures."""

from dataclasses import replace

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.settings import Settings
from morphosort.engine.features.sample import Describer
from morphosort.engine.features.vectors import STANDARDISED, UNCHANGED, squared_euclidean, standardised_blocks
from morphosort.engine.kinds.images import crops, texture
from morphosort.engine.kinds.images.appearance import classical, contrast, network, view
from morphosort.engine.kinds.images.appearance.finding import are_in_colour
from morphosort.engine.kinds.images.cropping import ASPECT, GREY, WIDTH, box_of, grey_range
from morphosort.engine.kinds.images.histograms import grey_levels, histogram, mean_and_mode
from morphosort.engine.kinds.images.measurements import LOG_SIZES
from morphosort.engine.learning.classifiers.svm import svm
from morphosort.engine.learning.doubt.similarity import Similarity
from morphosort.engine.learning.method import Kernel, Method, pipeline
from morphosort.engine.networks.weights import DINOV2
from morphosort.engine.project.types import Specimen
from morphosort.engine.workflows.sizes import size_method


def _levels(image: Array, specimen: Specimen, settings: Settings) -> Array:
    return grey_levels(box_of(specimen, settings).cut(image), *grey_range(specimen, settings))


def _whole_texture(image: Array, specimen: Specimen, settings: Settings) -> Array:
    return texture.texture_features(grey_levels(crops.without_background(image), *grey_range(specimen, settings)))


LEVELS = Describer(_levels, (*GREY, ASPECT, WIDTH))
HISTOGRAM = Describer(lambda levels, *_: histogram(levels), after=LEVELS, name="histogram 1", ignores_scale=True)
_SPREAD = Describer(lambda shares, *_: texture.histogram_features(shares), after=HISTOGRAM)
_TEXTURE = Describer(
    lambda levels, *_: texture.texture_features(levels), after=LEVELS, name="texture 1", ignores_scale=True
)
_WHOLE_TEXTURE = Describer(_whole_texture, GREY, name="whole texture 1", ignores_scale=True)

METHODS = (
    Method(
        "texture-svm",
        "Texture",
        "Grey levels, fine patterns, edges and their directions.",
        _TEXTURE,
        pipeline(standardised_blocks(*texture.BLOCKS), svm(gammas=(1.0, 0.3), costs=(1.0, 8.0))),
    ),
    Method(
        "histogram-svm",
        "Whole histogram",
        "How much of the crop has each grey level.",
        _SPREAD,
        svm(gammas=(1.0, 0.2), costs=(1.0, 10.0)),
    ),
    Method(
        "mean-mode-svm",
        "Mean and mode",
        "The hazelnut paper's method: the mean grey level and the most frequent one.",
        Describer(lambda shares, *_: mean_and_mode(shares), after=HISTOGRAM),
        pipeline(STANDARDISED, svm(offer_linear=True, gammas=(0.3, 1.5), costs=(1.0, 10.0))),
    ),
    Method(
        "texture-ridge",
        "Patterns and edges",
        "Kernel ridge regression on grey levels, fine patterns, edges and their directions.",
        classical.TEXTURE,
        # It takes a quarter as long as the network, which a small share would not repay.
        Kernel(standardised_blocks(*texture.BLOCKS), gamma=0.8, rank=250, least_weight=0.2),
    ),
    Method(
        "histogram-ridge",
        "Grey levels",
        "Kernel ridge regression on how much of the crop has each grey level.",
        classical.GREY_LEVELS,
        Kernel(UNCHANGED, rank=200),
    ),
    Method(
        "colour-ridge",
        "Colour",
        "Kernel ridge regression on the specimen's lightness and tints.",
        classical.COLOURS,
        Kernel(rank=200, variants=1),
        lambda sample: "" if are_in_colour(sample.specimens) else "These pictures are grey. Import them in colour.",
        lambda settings: settings.get(contrast.IN_COLOUR.name) == "yes",
    ),
    Method(
        "outline-ridge",
        "Size and outline",
        "Kernel ridge regression on the size and the outline of a specimen that lies on a plain backdrop.",
        classical.FORM,
        Kernel(rank=200),
        suits=view.finds,
    ),
    size_method(LOG_SIZES, view.finds),
    Method(
        "network-ridge",
        "Pretrained network",
        "Kernel ridge regression on what DINOv2-small sees in the specimen.",
        network.NETWORK,
        Kernel(network.JPEG_INVARIANT, prior=4, variants=1),
        lambda sample: DINOV2.missing(),
    ),
)
FIRST_SIMILARITY = Similarity(
    Describer(lambda features, *_: features, after=_TEXTURE, beside=_WHOLE_TEXTURE),
    standardised_blocks(*texture.BLOCKS * 2),
    squared_euclidean,
    # The crop shows a strange defect, and the whole specimen a strange sort of thing. Either is enough.
    views=2,
)
"""That of saved models which name no measure. `TEXTURE_SIMILARITY` is the same on today's view of a specimen."""
TEXTURE_SIMILARITY = replace(FIRST_SIMILARITY, describer=classical.CROP_AND_WHOLE, name="texture")
NETWORK_SIMILARITY = Similarity(
    network.CLASS_TOKENS, network.JPEG_INVARIANT, squared_euclidean, name="network", obstacle=DINOV2.missing
)
