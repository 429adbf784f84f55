"""Placing points on bare photos, for a script, a model or a lot."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import MorphosortError, Problem, attach_problems, count_of
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.importing.batch import merge_problems
from morphosort.engine.io.inputs import read_inputs
from morphosort.engine.io.raw_specimen import ReadOptions
from morphosort.engine.learning.model import Model
from morphosort.engine.learning.placer import TaughtPlacer
from morphosort.engine.networks.weights import DINOV2
from morphosort.engine.project import edits
from morphosort.engine.project.assets import PHOTO
from morphosort.engine.project.formats.outputs import Output, project_sources, require_free
from morphosort.engine.project.photos import photo_height, photo_id
from morphosort.engine.project.specimens import commonest_shape
from morphosort.engine.project.storage.folders import Opened
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Specimen, new_id
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.registry.parts import OnPhotos
from morphosort.engine.workflows import tracing


@dataclass(frozen=True)
class PlacedPhoto:
    name: str
    points: list[list[float]]
    """x and y in pixels of the photo, with y down."""
    review: bool
    doubt: float
    """Larger is less certain; from 1 it is doubtful."""
    weakest: list[int]
    """The points to check first, as positions in `points`."""


@dataclass(frozen=True, eq=False)
class Placed:
    placer: TaughtPlacer
    opened: Opened
    """The placed specimens, ready to be sorted, measured or saved."""

    @property
    def expected_error(self) -> float | None:
        return self.placer.error

    @property
    def trusted(self) -> bool:
        return self.placer.trusted

    @property
    def verdict(self) -> str:
        return on_photos_of(self.opened.project).summary(self.placer)

    @property
    def problems(self) -> tuple[Problem, ...]:
        return self.opened.problems

    @cached_property
    def specimens(self) -> list[PlacedPhoto]:
        store = self.opened.store
        return [
            PlacedPhoto(
                each.name,
                (store.get(each.data) * (1, -1) + (0, photo_height(each.key_of(PHOTO), store))).round(2).tolist(),
                each.main.doubtful,
                each.points.doubt,
                list(each.points.weakest),
            )
            for each in self.opened.project.specimens
        ]


def on_photos_of(project: Project) -> OnPhotos:
    kind = kind_named(project.kind)
    if kind.on_photos is None:
        raise MorphosortError(f"Landmarks are needed, and these files are {kind.noun}s.")
    return kind.on_photos


def place(digitised: Opened, paths: Sequence[Path], progress: Progress = SILENT) -> Placed:
    """Learn from the digitised photos, and place the same points on the pictures at `paths`."""
    project, store, blanks, problems = digitised.project, digitised.store, [], list(digitised.problems)
    with attach_problems(problems):
        on_photos = on_photos_of(project)
        placer = on_photos.teach(project, store, progress.part(0, 0.2))
        if placer is None:
            raise MorphosortError(
                "No digitised photo was found to learn from. Each needs 3 or more 2D landmarks, all placed or "
                "confirmed by a person, and its photo, under the name that the landmark file gives, in or beside "
                "that file's folder."
            )
        count = commonest_shape(each for each in project.included if photo_id(each, store))[0]
        for reading in read_inputs(paths, ReadOptions(on_photos.read_as), progress.part(0.2, 0.25)):
            if isinstance(reading, Problem):
                problems.append(reading)
                continue
            try:
                blanks.append(on_photos.blank(Specimen(new_id(), reading.name, {}, str(reading.source)), count, store))
            except MorphosortError as error:
                problems.append(Problem(Code.UNREADABLE, f"{reading.source.name}: {error}", (reading.name,)))
        if not blanks:
            raise MorphosortError("No photo was found to place landmarks on.")
        specimens = on_photos.place(placer, blanks, store, progress.part(0.25, 1))
    placed = edits.add(Project(project.kind, template=project.template), specimens)
    return Placed(placer, Opened(placed, store, merge_problems([*problems, *on_photos.problems(placer)])))


def require_landmark_file(path: Path, inputs: Iterable[Path]) -> None:
    if path.suffix.lower() not in (".tps", ".csv"):
        raise MorphosortError(f"{path.name}: landmarks are saved as .tps or .csv.")
    require_free(path, Output.LANDMARKS, inputs)


def save_landmarks(opened: Opened, path: Path) -> list[Problem]:
    """Write the landmarks as TPS or CSV, and return what the file lacks."""
    require_landmark_file(path, project_sources(opened.project))
    return on_photos_of(opened.project).export(opened.project, opened.store, path)


def with_placer(model: Model, project: Project, store: Store, progress: Progress = SILENT) -> Model:
    """Add a placer to a model that was taught on photos. If that fails, the model says so and still sorts."""
    on_photos = kind_named(model.kind).on_photos
    try:
        placer = on_photos.teach(project, store, progress) if on_photos else None
    except MorphosortError as error:
        problems = (*model.validation.problems, Problem(Code.NO_PLACER, f"This model cannot sort bare photos. {error}"))
        return replace(model, validation=replace(model.validation, problems=problems))
    return replace(model, placer=placer) if placer else model


def why_cannot_place(model: Model) -> str:
    """Return why the model cannot place points on photos, or ''."""
    if model.placer is None:
        return (
            "This model cannot place landmarks on photos, as it was taught without its photos or without the "
            "pretrained network. Digitise these photos, or teach it again with both."
        )
    return f"Landmarks cannot be placed automatically. {DINOV2.missing()}" if DINOV2.missing() else ""


def on_bare_photos(model: Model, pictures: Sequence[Specimen], store: Store, progress: Progress) -> list[Specimen]:
    """Turn pictures into specimens of the model's kind. Their points stay unplaced if it cannot place them."""
    on_photos = on_photos_of(Project(model.kind))
    blanks = [
        on_photos.blank(each, model.acquisition.shape[0], store) for each in progress.part(0, 0.05).over(pictures)
    ]
    if model.placer is None or DINOV2.missing():
        return blanks
    return on_photos.place(model.placer, blanks, store, progress.part(0.05, 1))


def placed_if_bare(model: Model, opened: Opened, progress: Progress) -> Opened:
    """Place the points if the model sorts landmarks and these are pictures. Anything else stays as it is."""
    kind, project = kind_named(model.kind), opened.project
    if kind.on_photos is None or project.kind != kind.on_photos.read_as:
        return opened
    if tracing.takes_outlines(model):
        return tracing.as_outlines(opened, progress)
    with attach_problems(opened.problems):
        if reason := why_cannot_place(model):
            raise MorphosortError(f"This model sorts {kind.noun}s, and these files are images. {reason}")
        if project.trays:
            raise MorphosortError("Landmarks are placed on photos of one specimen each, and these are trays.")
        specimens = tuple(on_bare_photos(model, project.included, opened.store, progress))
    return replace(
        opened,
        project=replace(
            project,
            kind=model.kind,
            specimens=specimens,
            template=model.template,
            channel=model.channel,
            y_down=model.y_down,
        ),
    )


def placing_summary(model: Model) -> str:
    """Return a sentence on how well the model places points; '' if it cannot."""
    return on_photos_of(Project(model.kind)).summary(model.placer) if model.placer else ""


def placing_warnings(model: Model, lot: Project) -> list[Problem]:
    """Return what a lot's report must say about automatically placed points."""
    problems = []
    bare = tuple(
        s.name for s in lot.included if s.key_of(PHOTO) and s.points.missing == s.shape[0] and not s.points.closed
    )
    if bare and (reason := why_cannot_place(model)):
        problems.append(Problem(Code.NO_PLACER, reason, bare))
    if model.placer and any(each.main.provisional for each in lot.included):
        message = f"{placing_summary(model)} The model's score does not include mistakes in placing."
        problems.append(Problem(Code.PLACING if model.placer.trusted else Code.PLACING_UNTRUSTED, message))
    if doubtful := tuple(each.name for each in lot.included if each.main.doubtful):
        message = f"The landmarks placed on {count_of(len(doubtful), 'photo')} are doubtful, and go to review."
        problems.append(Problem(Code.PLACING_DOUBTFUL, message, doubtful))
    return problems
