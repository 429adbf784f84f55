"""Reports of how well models do: in validation, with all that is needed to repeat it, and on new specimens."""

from dataclasses import replace
from datetime import date
from importlib.metadata import version

import numpy as np

from morphosort.engine.core.blocks import Bar, Block, Cell, Interval, Note, Report, Share, Table, colour_of
from morphosort.engine.core.files import MAKER
from morphosort.engine.core.settings import Settings, format_value
from morphosort.engine.learning.model import Model
from morphosort.engine.learning.validation.held_out import Validation
from morphosort.engine.project.formats.versions import MADE_BY
from morphosort.engine.workflows.lots.lot import model_title
from morphosort.engine.workflows.scoring.scorecard import Scorecard
from morphosort.engine.workflows.teaching import summaries


def score_report(card: Scorecard) -> Report:
    """Return the report of one or two saved models' scores."""
    notes = [Note(text) for text in (card.detail, *(each.message for each in card.problems)) if text]
    return Report(
        f"Score report: {' against '.join(card.models)}",
        [Note(card.verdict, lead=True), *notes, *card.tables()],
        f"Scored on {date.today().isoformat()}  ·  {MADE_BY}",
    )


_WIDEST_MATRIX = 14


def class_table(validation: Validation, confidence: float) -> Table:
    """Return each class's recall, precision and coverage at this confidence."""
    confusion, coverage = validation.confusion, validation.coverage(confidence)
    rows: list[list[Cell]] = []
    for number, (recall, low, high) in enumerate(validation.recall_intervals()):
        figures: list[Cell] = [None, Interval("not scored"), None, None]
        if size := int(confusion.sizes[number]):
            precision = Share(confusion.precision[number])
            figures = [Share(recall), Interval.of(low, high), precision, Share(coverage[number])]
        rows.append([number + 1, validation.classes[number], size, *figures])
    columns = ["No.", "Class", "Held out", "Recall", "95% interval", "Precision", "Among those offered"]
    return Table("Each class", columns, rows)


def accuracy_text(validation: Validation) -> str:
    """Return the balanced accuracy with its interval."""
    return f"{validation.confusion.balanced_accuracy:.1%} (95% interval {Interval.of(*validation.interval)})"


def _confusion_table(validation: Validation) -> Table:
    counts, classes = validation.confusion.counts, validation.classes
    if len(classes) <= _WIDEST_MATRIX:
        rows = [[f"{number + 1}  {name}", *counts[number].tolist()] for number, name in enumerate(classes)]
        columns = ["True class", *(f"as {number + 1}" for number in range(len(classes)))]
        return Table("What each class was taken for", columns, rows)
    mistakes = [[classes[a], classes[b], int(counts[a, b])] for a, b in np.argwhere(counts) if a != b]
    return Table("Mistakes", ["True class", "Taken for", "Specimens"], sorted(mistakes, key=lambda row: -int(row[2])))


def _listed(settings: Settings) -> str:
    return ", ".join(f"{name}={format_value(value)}" for name, value in settings.items()) or "none"


def model_facts(model: Model) -> list[tuple[str, Cell]]:
    """Return the model's name, teaching, accuracy and cautions, as rows of a table."""
    accuracy = accuracy_text(model.validation) if model.validation.knows_misses else "not known"
    return [
        ("Model", model_title(model)),
        ("Taught", f"{model.created[:10]}, with {model.taught:,} specimens, by {model.recipe.method}"),
        ("Validated balanced accuracy", f"{accuracy}; {model.validation.plan}"),
        *(("Caution", text) for text in summaries.cautions(model.validation)),
    ]


def validation_report(model: Model) -> Report:
    validation, recipe = model.validation, model.recipe
    confusion = validation.confusion
    figures: list[tuple[str, Cell]] = []
    if validation.knows_misses:
        figures += [("Macro F1", round(confusion.macro_f1, 3)), ("Plain accuracy", Share(confusion.accuracy))]
    if validation.auc is not None:
        figures.append(("Area under the ROC curve", round(validation.auc, 3)))
    figures.append((f"At a confidence of {model.confidence:.0%}", str(validation.tradeoff(model.confidence))))
    recalls = zip(model.classes, np.nan_to_num(validation.recall_intervals()).tolist(), strict=True)
    bars = [Bar(colour_of(name, model.classes), *recall) for name, recall in recalls]
    libraries = ", ".join(
        f"{name} {version(name)}" for name in ("numpy", "scipy", "scikit-learn", "scikit-image", "POT")
    )
    repeat: list[tuple[str, Cell]] = [
        ("Recipe", f"method {recipe.method}, {recipe.folds} folds, seed {recipe.seed}"),
        ("Fixed settings", _listed(recipe.settings)),
        ("The model's settings", _listed(model.settings)),
        ("Software", f"Morphosort {model.software}; {libraries}"),
    ]
    blocks: list[Block] = [
        Note(summaries.headline(validation), lead=True),
        *map(Note, filter(None, [validation.shortfall(model.confidence)])),
        *map(Note, summaries.context(model)),
        Table("", [], [*model_facts(model), *figures]),
        replace(class_table(validation, model.confidence), bars=bars),
        Note("Each bar is the recall of its class, and the line on it the 95% interval."),
        _confusion_table(validation),
    ]
    if validation.problems:
        notes = [[problem.message, len(problem.specimens) or None] for problem in validation.problems]
        blocks.append(Table("Warnings", ["Warning", "Specimens"], notes))
    blocks.append(Table("To repeat this validation", [], repeat))
    names, folds = np.array(model.classes, dtype=object), (validation.folds + 1).tolist()
    rows = list(zip(validation.names, names[validation.truth], names[validation.answers], folds, strict=True))
    blocks.append(Table("Specimens", ["Name", "True class", "Held-out answer", "Fold"], rows, own_sheet=True))
    return Report(
        f"Validation report: {model.name}" if model.name else "Validation report",
        blocks,
        f"{MAKER} {model.software}",
    )
