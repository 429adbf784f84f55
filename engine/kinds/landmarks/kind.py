"""All that landmark shapes register."""

from morphosort.engine.kinds.landmarks import checks, files, mending, methods
from morphosort.engine.kinds.landmarks.measurements import CENTROID_SIZE, chosen_distances
from morphosort.engine.kinds.landmarks.placing.automatic import place_points
from morphosort.engine.kinds.landmarks.placing.teaching import teach_placer
from morphosort.engine.kinds.landmarks.statistics.studies import STUDIES
from morphosort.engine.registry.kind import Kind
from morphosort.engine.registry.parts import OnPhotos

KIND = Kind(
    name="landmarks",
    noun="shape",
    title="Landmarks",
    axes="",
    with_data=files.with_landmarks,
    methods=methods.METHODS,
    likeness=methods.LIKENESS,
    preview=methods.POINTS,
    propose=checks.propose,
    admit=checks.admit,
    twins=checks.twins,
    copies=checks.COPIES,
    faults=checks.faults,
    misreadings=("mirrored", "swapped"),
    fixes=mending.FIXES,
    measurements=(CENTROID_SIZE,),
    distances=chosen_distances,
    on_photos=OnPhotos("image", files.blank_on_photo, teach_placer, place_points, files.export_landmarks),
    studies=STUDIES,
)
