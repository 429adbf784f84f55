"""The registration of the landmark kind."""

from morphosort.engine.core.codes import Code
from morphosort.engine.kinds.landmarks import files, methods
from morphosort.engine.kinds.landmarks.checks import admission, fixes
from morphosort.engine.kinds.landmarks.geometry.curves import Scheme
from morphosort.engine.kinds.landmarks.measurements import CENTROID_SIZE, chosen_distances
from morphosort.engine.kinds.landmarks.placing.accuracy import placer_problems, placer_summary
from morphosort.engine.kinds.landmarks.placing.automatic import place_points
from morphosort.engine.kinds.landmarks.placing.teaching import teach_placer
from morphosort.engine.kinds.landmarks.studies.catalogue import STUDIES
from morphosort.engine.registry.kind import Checks, Kind, Learning, Measuring
from morphosort.engine.registry.parts import OnPhotos

KIND = Kind(
    name="landmarks",
    noun="shape",
    title="Landmarks",
    axes="",
    with_data=files.with_landmarks,
    preview=methods.POINTS,
    learning=Learning(methods.METHODS, methods.SIMILARITIES, admission.propose, admission.admit),
    checks=Checks(
        admission.find_copies,
        admission.COPIES,
        admission.faults,
        (Code.MIRRORED, Code.SWAPPED),
        fixes.FIXES,
        misreading_notice=(
            "Many shapes look mirrored or swapped. The lot may follow another landmark layout than the model."
        ),
    ),
    measuring=Measuring((CENTROID_SIZE,), chosen_distances),
    on_photos=OnPhotos(
        "image",
        files.blank_on_photo,
        teach_placer,
        place_points,
        files.export_landmarks,
        lambda settings: Scheme.of(settings).harmonics > 0,
        placer_summary,
        placer_problems,
    ),
    studies=STUDIES,
)
