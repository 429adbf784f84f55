"""The registration of pictures as a kind of specimen."""

from morphosort.engine.features.pictures import resized
from morphosort.engine.features.sample import Describer
from morphosort.engine.importing.batch import with_pixels
from morphosort.engine.kinds.images import checks, cropping, methods
from morphosort.engine.kinds.images.appearance import heat, patches, preview, surroundings, view
from morphosort.engine.kinds.images.crop_study.study import CROP_STUDY
from morphosort.engine.kinds.images.measurements import OUTLINE, OUTLINING
from morphosort.engine.kinds.images.traits import TRAITS
from morphosort.engine.registry.kind import Checks, Finder, Kind, Learning, Measuring
from morphosort.engine.registry.parts import Decomposing
from morphosort.engine.segment.finding.search import Search
from morphosort.engine.segment.trays.thresholding import add_at
from morphosort.engine.workflows.studies.decomposition import PRINCIPAL_COMPONENTS

_CROP_SIDE = 48

KIND = Kind(
    name="image",
    noun="picture",
    title="Pictures",
    axes="YX",
    with_data=with_pixels,
    preview=preview.PREVIEW,
    learning=Learning(
        methods.METHODS,
        (methods.NETWORK_SIMILARITY, methods.TEXTURE_SIMILARITY, methods.FIRST_SIMILARITY),
        view.propose,
        cropping.admit,
        settings=(cropping.CENTRE, *cropping.PLACE),
        limiting=(cropping.WIDTH,),
        attempts=view.attempts,
        detector=patches.PATCHES,
        surroundings=surroundings.SURROUNDINGS,
        heat_map=heat.heat_map,
        traits=TRAITS,
    ),
    checks=Checks(checks.find_copies, checks.COPIES, checks.faults),
    measuring=Measuring((OUTLINE,), outlining=OUTLINING),
    studies=(CROP_STUDY, PRINCIPAL_COMPONENTS),
    decomposing=Decomposing(
        lambda image, specimen, settings: cropping.box_of(specimen, settings).cut(image),
        Describer(lambda levels, *_: resized(levels, (_CROP_SIDE, _CROP_SIDE)), after=methods.LEVELS),
    ),
    finder=Finder(
        "tray",
        lambda image, spacing, examples, progress: Search(image).find(examples, progress),
        lambda layout, image, point: add_at(layout, image, *point),
    ),
)
