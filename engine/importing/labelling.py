"""Where names, classes, groups and lots come from. Every source is a column: one text for each specimen."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, TypeAlias
from unicodedata import normalize

from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.importing.batch import Batch
from morphosort.engine.importing.sheet_join import Join
from morphosort.engine.project.types import Specimen

Role: TypeAlias = Literal["name", "label", "group", "lot"]
Column: TypeAlias = tuple[str, ...]

SUBFOLDER = "Subfolder"
FOLDER = "Folder that holds the file"
FILE = "File name"

_USUAL_TITLES: dict[Role, tuple[str, ...]] = {
    "label": ("class", "label", "category", "species", "grade", "diagnosis", "type"),
    "group": ("group", "plant", "individual", "animal", "patient", "subject"),
    "lot": ("lot", "batch"),
}


def sources(batch: Batch, join: Join | None = None) -> dict[str, Column]:
    """All columns on offer, by title. A sheet's column hides a table's column of the same title."""
    paths = [Path(entry.specimen.source) for entry in batch.entries]
    titles = dict.fromkeys(title for entry in batch.entries for title in entry.fields)
    columns = {
        SUBFOLDER: _subfolders(paths, batch.roots),
        FOLDER: tuple(path.parent.name for path in paths),
        FILE: tuple(path.stem for path in paths),
        **{title: tuple(entry.fields.get(title, "") for entry in batch.entries) for title in titles},
        **(join.columns if join else {}),
    }
    return {title: column for title, column in columns.items() if any(column) or title != SUBFOLDER}


def _subfolders(paths: Sequence[Path], roots: Sequence[Path]) -> Column:
    """The first folder below what the user chose; or the chosen folders themselves, if there are several."""
    folders = {path.parent for path in paths}
    chosen = set(roots)
    root_of = {f: next((parent for parent in (f, *f.parents) if parent in chosen), f) for f in folders}
    below = {folder: folder.relative_to(root).parts for folder, root in root_of.items()}
    inner = {(root_of[folder], parts[0]) for folder, parts in below.items() if parts}
    # In day1/good and day2/good the classes recur inside; in good/plant1 and bad/plant2 nothing does.
    is_outer = len(set(root_of.values())) > 1 and len({name for _, name in inner}) == len(inner)
    if len(roots) > 1:
        below = {f: (root_of[f].name,) if is_outer or not parts else parts for f, parts in below.items()}
    # A single folder that merely wraps the class folders is not a class.
    while len({parts[:1] for parts in below.values()}) == 1 and all(len(p) > 1 for p in below.values()):
        below = {folder: parts[1:] for folder, parts in below.items()}
    if len(folders) == 1 and not folders - chosen - {root.parent for root in chosen}:
        return ("",) * len(paths)
    return tuple("".join(below[path.parent][:1]) for path in paths)


def guess(columns: Mapping[str, Column], classes: Sequence[str] = ()) -> dict[Role, str]:
    """The likeliest source for each role that has one. `classes` are those the project already has."""
    by_title = {title.casefold(): title for title, column in columns.items() if any(column)}
    guesses = {
        role: by_title[found]
        for role, usual in _USUAL_TITLES.items()
        if (found := next((title for title in usual if title in by_title), None))
    }
    if len(set(columns.get(SUBFOLDER, ())) - {""}) > 1 or (SUBFOLDER in columns and "label" not in guesses):
        guesses["label"] = SUBFOLDER
    elif "label" not in guesses and set(columns[FOLDER]) <= set(classes):
        guesses["label"] = FOLDER
    return guesses


def stated_class(titles: Iterable[str]) -> str | None:
    """A sheet's column that says outright that it is the class, and so goes before the subfolders."""
    return min((title for title in titles if title.casefold() in ("class", "label")), default=None)


def column_named(columns: Mapping[str, Column], title: str) -> Column:
    found = [each for each in columns if each.casefold() == title.strip().casefold()]
    if not found:
        others = ", ".join(each for each in columns if each not in (SUBFOLDER, FOLDER, FILE))
        advice = f"The columns are: {others}." if others else "Give a label sheet with --sheet."
        raise MorphosortError(f"There is no column “{title}”. {advice}")
    return columns[title if title in found else found[-1]]


def labelled(
    batch: Batch, chosen: Mapping[Role, Column], spacing: tuple[float, ...] | None = None
) -> tuple[Specimen, ...]:
    """The batch's specimens with the chosen columns applied. `spacing` is for files that state none."""
    specimens = []
    for position, entry in enumerate(batch.entries):
        specimen = entry.specimen
        if spacing and not specimen.spacing and len(spacing) != len(specimen.shape):
            raise MorphosortError(f"The spacing needs {len(specimen.shape)} numbers, one for each axis.")
        # macOS spells accents in folder names differently from spreadsheets.
        text = {role: normalize("NFC", " ".join(column[position].split())) for role, column in chosen.items()}
        specimens.append(
            replace(
                specimen.with_main(spacing=spacing) if spacing and not specimen.spacing else specimen,
                name=text.get("name") or specimen.name,
                label=text.get("label", ""),
                group=text.get("group", ""),
                lot=text.get("lot", ""),
            )
        )
    return tuple(specimens)


def class_named(name: str, classes: Sequence[str], *, keep_case: bool = False) -> str | None:
    """The class spelt so; or else, unless case matters, the only one that differs just by case."""
    alike = [each for each in classes if each.casefold() == name.casefold()]
    return name if name in alike else alike[0] if len(alike) == 1 and not keep_case else None


def merge_notice(variants: Mapping[str, str]) -> str:
    pairs = ", ".join(f"“{variant}” into “{kept}”" for variant, kept in variants.items())
    return f"Classes that differ only by case were merged: {pairs}."
