"""The Python interface. What is listed here keeps working in later releases; other modules may change."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from morphosort.engine.core.problems import MorphosortError, Problem, attach_problems
from morphosort.engine.core.progress import SILENT
from morphosort.engine.core.settings import Value
from morphosort.engine.learning.model import Model, load_model
from morphosort.engine.networks.weights import install_weights
from morphosort.engine.project.formats.outputs import Output, project_sources, require_free
from morphosort.engine.project.lot import Weighing
from morphosort.engine.project.share_limits import Limit, checked_limits
from morphosort.engine.project.specification import Specification
from morphosort.engine.project.storage.folders import Opened
from morphosort.engine.project.types import AUTO
from morphosort.engine.registry.parts import StudyResult
from morphosort.engine.reports import signing
from morphosort.engine.reports.daily_check import check_report
from morphosort.engine.reports.formats.writers import write_report
from morphosort.engine.reports.letterhead import letterhead_of
from morphosort.engine.reports.sheets import write_register, write_specification
from morphosort.engine.reports.validation import score_report
from morphosort.engine.workflows import placing, preparing, tracing
from morphosort.engine.workflows.inputs.history import Validated, validations_of
from morphosort.engine.workflows.inputs.opening import InputOptions, checked_spacing, open_inputs
from morphosort.engine.workflows.labelling.advice import NextLabels, next_labels
from morphosort.engine.workflows.lots import keeping
from morphosort.engine.workflows.lots.daily_check import REFERENCE, DailyChecks, read_checks, record_check
from morphosort.engine.workflows.lots.decisions import Decision, read_decisions
from morphosort.engine.workflows.lots.lab import library
from morphosort.engine.workflows.lots.lab.hand_over import deliver_waiting
from morphosort.engine.workflows.lots.lab.settings import LabSettings, load_settings, save_settings
from morphosort.engine.workflows.lots.lot import Prediction, SortedLot, predictions
from morphosort.engine.workflows.lots.register import Register, read_register
from morphosort.engine.workflows.lots.stages import sort_opened
from morphosort.engine.workflows.measuring import pipeline
from morphosort.engine.workflows.measuring.exports import export_cutouts, export_rois, export_surfaces
from morphosort.engine.workflows.measuring.table import Measurements
from morphosort.engine.workflows.placing import Placed
from morphosort.engine.workflows.scoring.scorecard import Scorecard
from morphosort.engine.workflows.scoring.scoring import score_models
from morphosort.engine.workflows.scoring.sources import open_sources
from morphosort.engine.workflows.studies.catalogue import ready_for, study_named
from morphosort.engine.workflows.teaching import recipes
from morphosort.engine.workflows.teaching.recipes import with_choices
from morphosort.engine.workflows.teaching.train import teach_model

__all__ = [
    "DailyChecks",
    "LabSettings",
    "Limit",
    "Measurements",
    "Model",
    "MorphosortError",
    "Placed",
    "Prediction",
    "Problem",
    "Register",
    "Scorecard",
    "SortedLot",
    "Specification",
    "Validated",
    "Weighing",
    "classify",
    "count",
    "daily_check",
    "deliver_waiting",
    "import_masks",
    "install_weights",
    "keep_lot",
    "keep_specification",
    "lab_settings",
    "load_model",
    "measure",
    "open_lot",
    "outlines",
    "place",
    "read",
    "register",
    "save_answers",
    "save_checks",
    "save_cutouts",
    "save_landmarks",
    "save_register",
    "save_report",
    "save_rois",
    "save_scores",
    "save_specification",
    "save_surfaces",
    "scale_by_disc",
    "score",
    "sign_off",
    "sort",
    "sort_again",
    "specification",
    "specifications",
    "split",
    "study",
    "suggest",
    "train",
    "validations",
    "with_limits",
]

PathName = str | PathLike[str]


def read(*paths: PathName, **options: Any) -> Opened:
    """Read specimens from files, folders or one project.

    Args:
        *paths: The files and folders, or the project, which is never changed.
        **options: The command line's input options, such as `label="species"` or `spacing=0.05`.

    Returns:
        The specimens. Its `problems` lists what was skipped or noticed.
    """
    if options.get("sheet"):
        options["sheet"] = Path(options["sheet"])
    if classes := options.get("classes"):
        options["classes"] = (classes,) if isinstance(classes, str) else tuple(classes)
    if options.get("spacing") is not None:
        options["spacing"] = checked_spacing(options["spacing"])
    return open_inputs([Path(path) for path in paths], InputOptions(**options))


def train(
    specimens: Opened,
    method: str | None = None,
    settings: Mapping[str, Value] | None = None,
    seed: int | None = None,
    good: str | None = None,
    limits: Sequence[Limit | str] | None = None,
) -> Model:
    """Cross-validate a method, and teach a model with all the labelled specimens.

    Args:
        specimens: What `read` gave.
        method: A method's name. The default is "auto", or a project's own.
        settings: Values to fix, by the settings' names. The others are tuned or take their defaults.
        seed: For all that is drawn at random. The default is 0, or a project's own.
        good: Teach with this class alone; "all" where nothing is labelled.
        limits: What a lot must meet to pass, such as "at most 5% empty". The default is a project's own.

    Returns:
        The model, with its `validation`.
    """
    with attach_problems(specimens.problems):
        project = with_choices(specimens.project, method, settings or {}, seed, good)
        model = teach_model(recipes.with_limits(project, limits), specimens.store)
        return placing.with_placer(model, specimens.project, specimens.store)


def classify(model: Model, specimens: Opened, confidence: float | None = None) -> list[Prediction]:
    """Predict the class of each specimen, without splitting trays or judging a lot.

    Args:
        model: The model to predict with.
        specimens: What `read` gave.
        confidence: How often the true class is to be among those offered. The default is the model's.

    Returns:
        One prediction for each specimen, in the order in which they were read.
    """
    return predictions(sort_opened(model, specimens, confidence=confidence, split=False))


def sort(
    model: Model | None,
    specimens: Opened,
    confidence: float | None = None,
    *,
    limits: Sequence[Limit | str] | None = None,
    decisions: Mapping[str, str] | PathName | None = None,
    trust_model: bool = False,
    spot_check: int | None = None,
    accept_drift: bool = False,
    grades: Specification | PathName | None = None,
    mapping: Mapping[str, Sequence[str]] | None = None,
    mass: float | Weighing | None = None,
    **details: Any,
) -> SortedLot:
    """Sort specimens as a lot, with its trays split, and judge it against its limits or grades.

    Args:
        model: The model to sort with, or None to only count, weigh and measure the specimens as they are.
        specimens: What `read` gave.
        confidence: How often the true class is to be among those offered. The default is the model's.
        limits: Such as "at most 5% empty". They take the place of the model's.
        decisions: A person's class for each name, or the path of a sheet with the columns `name` and `class`.
        trust_model: Waives the spot check, and nothing else.
        spot_check: How many sure answers to check, if more than 30.
        accept_drift: A person's say that the lot may pass though it differs from what was taught, or was not all read.
        grades: A specification, the path of its sheet, or its name in the library.
        mapping: The model's classes that each name in `grades` stands for. With none, it is judged by eye.
        mass: The sample's mass in grams, or a `Weighing` with that of classes and replicates too.
        **details: `replicates`, their number; `sieves`, apertures in mm; and for the report `name`, `operator`,
            `species`, `supplier`, `fields`, `sample`, `remarks`, `print_measurements` and `print_details`.

    Returns:
        The lot. `settling` names the specimens whose decisions could settle its verdict, or earn a better `grade`.
    """
    if isinstance(decisions, Mapping):
        decided = [Decision(name, label) for name, label in decisions.items()]
    else:
        decided = read_decisions(Path(decisions)) if decisions else []
    return sort_opened(
        model,
        specimens,
        confidence=confidence,
        limits=limits,
        decisions=decided,
        spot_check=0 if trust_model else spot_check,
        accept_drift=accept_drift,
        specification=library.choose_specification(grades, mapping or {}, model),
        weighing=mass if mass is None or isinstance(mass, Weighing) else Weighing(mass),
        **details,
    )


def count(specimens: Opened, **options: Any) -> SortedLot:
    """Count, weigh and measure `specimens` as a lot, with no model. `options` are those of `sort`."""
    return sort(None, specimens, **options)


def specification(name_or_path: PathName, model: Model | None = None) -> Specification:
    """Read a sheet of grades, or return the library's specification of this name with its mapping for `model`."""
    return library.find_specification(name_or_path, model)


def specifications(model: Model | None = None) -> tuple[Specification, ...]:
    """Return the library's specifications and the examples, each with its mapping for `model`."""
    return library.read_library(model).specifications


def keep_specification(grades: Specification, model: Model | None = None, operator: str = "") -> Specification:
    """Save `grades` in the library with its mapping for `model`. Return it with what `operator` changed noted."""
    return library.save_in_library(grades, model, operator)


def save_specification(grades: Specification, path: PathName) -> None:
    """Save `grades` as a sheet at `path`, as .csv or .xlsx."""
    write_specification(Path(path), grades)


def lab_settings(**changes: Any) -> LabSettings:
    """Return the lab's `operators`, `fields` and `hand_over` folder, after saving any `changes` to them."""
    return save_settings(replace(load_settings(), **changes)) if changes else load_settings()


def daily_check(tray: SortedLot | None = None, reference: str = REFERENCE, *, restart: bool = False) -> DailyChecks:
    """Return the control charts of a reference tray.

    Args:
        tray: Today's picture of it, from `sort` or `count`, to add to the charts.
        reference: The tray's name, if the lab has several.
        restart: Makes this the first check, after the bench or the tray was changed on purpose.
    """
    return record_check(tray, reference, restart=restart) if tray else read_checks(reference)


def save_checks(checks: DailyChecks, path: PathName) -> None:
    """Save the control charts of `checks` at `path`, as a report."""
    require_free(Path(path), Output.REPORT)
    write_report(Path(path), check_report(checks))


def with_limits(model: Model, *limits: Limit | str) -> Model:
    """Return a copy of `model` with these `limits`, such as "at most 5% empty", in place of its own."""
    return replace(model, limits=checked_limits(limits, model.classes))


def score(model: Model, *specimens: Opened | PathName, against: Model | None = None) -> Scorecard:
    """Score a model on labelled specimens, or compare two. Specimens that either was taught with are left out.

    Args:
        model: The model to score.
        *specimens: What `read` gave, or paths of labelled files, projects or reviewed lots.
        against: A second model to compare it with.

    Returns:
        The scores with their intervals, and for two models their difference.
    """
    paths = [Path(each) for each in specimens if not isinstance(each, Opened)]
    opened = [each for each in specimens if isinstance(each, Opened)]
    sources = opened + (open_sources(model, paths) if paths or not opened else [])
    return score_models([model, against] if against else [model], sources)


def save_scores(card: Scorecard, path: PathName) -> None:
    """Save the `card` that `score` gave at `path`, as .pdf, .html, .xlsx or .csv."""
    require_free(Path(path), Output.REPORT)
    write_report(Path(path), score_report(card))


def validations(project: Opened) -> tuple[Validated, ...]:
    """Return the validations that the window made of a `project` that `read` gave, oldest first."""
    return validations_of(project.project, project.store)


def save_report(lot: SortedLot, path: PathName, lab: str = "", logo: PathName | None = None) -> None:
    """Save a lot's report. That of a signed lot is the one that was signed.

    Args:
        lot: What `sort` or `open_lot` gave.
        path: A .pdf, .html, .xlsx or .csv file.
        lab: The lab's name, for the letterhead.
        logo: A picture for the letterhead.
    """
    require_free(Path(path), Output.REPORT, project_sources(lot.project))
    signing.save_report(Path(path), lot, letterhead_of(lab, logo))


def save_answers(lot: SortedLot, path: PathName) -> None:
    """Save a row for each specimen of `lot` at `path`, as .csv or .xlsx."""
    require_free(Path(path), Output.ANSWERS, project_sources(lot.project))
    signing.save_answers(Path(path), lot)


def keep_lot(lot: SortedLot, folder: PathName) -> None:
    """Save `lot` in a new `folder`, which the window can open."""
    keeping.keep_lot(lot, Path(folder))


def open_lot(folder: PathName) -> SortedLot:
    """Return the lot that is kept in `folder`."""
    return keeping.open_lot(Path(folder))


def sign_off(
    folder: PathName, operator: str = "", lab: str = "", logo: PathName | None = None, hand_over: PathName | None = None
) -> SortedLot:
    """Sign a kept lot, which freezes it with its reports.

    Args:
        folder: The folder of a kept lot.
        operator: Who signs. The default is the lot's own operator.
        lab: The lab's name, for the letterhead.
        logo: A picture for the letterhead.
        hand_over: A folder for the report and a row of results. The default is that of `lab_settings`.

    Returns:
        The signed lot. Its `notices` say if the hand-over waits for `deliver_waiting`.
    """
    signing.sign_folder(Path(folder), operator, letterhead_of(lab, logo), Path(hand_over) if hand_over else None)
    lot = open_lot(folder)
    return replace(lot, notices=(*lot.notices, *deliver_waiting().waiting))


def sort_again(folder: PathName, model: Model) -> SortedLot:
    """Sort the lot kept in `folder` with another `model`, as a new revision, and return that."""
    return signing.sort_again(Path(folder), model)


def register(*folders: PathName) -> Register:
    """Return a register of the lots in `folders`, each of which is a kept lot or holds lots."""
    return read_register(map(Path, folders))


def save_register(lots: Register, path: PathName) -> None:
    """Save a row for each of the `lots` that `register` gave at `path`, as .csv or .xlsx."""
    write_register(Path(path), lots)


def suggest(specimens: Opened, count: int = 10) -> NextLabels:
    """Choose the unlabelled specimens to label next.

    Args:
        specimens: What `read` gave. None need be labelled yet.
        count: How many to name.

    Returns:
        The `names` to label, and `suggestions` for the rest from the labels so far.
    """
    with attach_problems(specimens.problems):
        return next_labels(specimens.project, specimens.store, count)


def study(
    name: str, specimens: Opened, settings: Mapping[str, Value] | None = None, seed: int | None = None
) -> StudyResult:
    """Run any study of the window.

    Args:
        name: The study, such as "shapes" or "anova". A study of shape takes the outlines of pictures.
        specimens: What `read` gave.
        settings: Values for the study's settings, by name.
        seed: For all that is drawn at random. The default is 0, or a project's own.

    Returns:
        A result with a `verdict` and `tables()`. Those of shape also have a paragraph of `methods`.
    """
    with attach_problems(specimens.problems):
        specimens = ready_for(name, specimens)
        project = with_choices(specimens.project, AUTO, settings or {}, seed)
        return study_named(project.kind, name).run(project, specimens.store, SILENT)


def split(
    specimens: Opened,
    examples: Sequence[Sequence[float]] = (),
    not_examples: Sequence[Sequence[float]] = (),
    disc: Sequence[float] | None = None,
) -> Opened:
    """Find the specimens on each tray, or in each scan.

    Args:
        specimens: The pictures or scans that `read` gave.
        examples: (x, y) on things in the first picture that are specimens. A model that is taught then keeps them.
        not_examples: (x, y) on things there that are not specimens.
        disc: (x, y, diameter in mm) of a coin there that gives each picture's scale.

    Returns:
        The specimens that were found, in place of their pictures or scans.
    """
    return preparing.split_as_trays(specimens, examples, not_examples, disc)


def outlines(specimens: Opened) -> Opened:
    """Return the closed outline of the specimen in each picture, for the studies and methods of shape."""
    with attach_problems(specimens.problems):
        return tracing.as_outlines(specimens)


def scale_by_disc(specimens: Opened, x: float, y: float, diameter: float) -> Opened:
    """Give pictures of one specimen each the scale of a coin that lies beside it. For trays, give `split` the `disc`.

    Args:
        specimens: The pictures that `read` gave.
        x: With `y`, a point on the coin in the first picture.
        y: See `x`.
        diameter: The coin's, in millimetres.

    Returns:
        The pictures with their scales. A model that is taught with them finds the coin in a lot's pictures too.
    """
    return preparing.scaled_by_disc(specimens, (x, y, diameter))


def import_masks(specimens: Opened, *masks: PathName) -> Opened:
    """Return the specimens with outlines from files or folders of masks, label images or ImageJ ROIs.

    A mask belongs to the picture with whose name its own starts. One with several objects splits its picture.
    """
    return preparing.with_masks(specimens, [Path(each) for each in masks])


def measure(specimens: Opened, distances: str = "", settings: Mapping[str, Value] | None = None) -> Measurements:
    """Measure each specimen.

    Args:
        specimens: What `read` gave.
        distances: Pairs of landmarks to measure between, counted from 1, such as "1-2, 3-12".
        settings: A crop or threshold within which to find the outlines, such as {"threshold": 120}.

    Returns:
        The measurements: `rows` has one for each specimen, and `units` their units.
    """
    with attach_problems(specimens.problems):
        project = with_choices(specimens.project, AUTO, settings, None) if settings else specimens.project
        return pipeline.measure(pipeline.with_distances(project, distances) if distances else project, specimens.store)


def save_rois(specimens: Opened, folder: PathName) -> int:
    """Save each picture's outlines as a zip for ImageJ's ROI Manager, and return how many specimens they outline."""
    return export_rois(specimens.project, specimens.store, Path(folder))


def save_surfaces(specimens: Opened, folder: PathName) -> int:
    """Save each volume's outline as STL, in millimetres or else voxels, and return how many."""
    return export_surfaces(specimens.project, specimens.store, Path(folder))


def save_cutouts(specimens: Opened, folder: PathName) -> int:
    """Save the `specimens` that `split` gave, and their masks, in `folder`. Returns how many were saved."""
    return export_cutouts(specimens.project, specimens.store, Path(folder))


def place(digitised: Opened, *photos: PathName) -> Placed:
    """Place landmarks on photos, learning from some that are digitised.

    Args:
        digitised: What `read` gave for landmarks that lie near their photos.
        *photos: The photos, or folders of them.

    Returns:
        Each photo's points and their doubt, and the error to expect.
    """
    return placing.place(digitised, [Path(each) for each in photos])


def save_landmarks(specimens: Opened, path: PathName) -> list[Problem]:
    """Save landmarks, with y running up.

    Args:
        specimens: What `read` gave, or the `opened` of what `place` gave.
        path: A .tps or .csv file.

    Returns:
        Notices of what the file lacks, and of any unconfirmed points in it.
    """
    return placing.save_landmarks(specimens, Path(path))
