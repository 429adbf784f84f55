"""Changes to a project. Each returns a new one that shares the unchanged specimens."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from morphosort.engine.core.case import commonest_spellings
from morphosort.engine.core.limits import MAX_SPECIMENS
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.core.settings import Value
from morphosort.engine.project.lot import Skipped
from morphosort.engine.project.share_limits import with_renamed_classes
from morphosort.engine.project.types import Project, Specimen


def with_specimens(project: Project, specimens: Iterable[Specimen]) -> Project:
    """Replace all specimens. Classes keep their order, and so their colours; new ones follow alphabetically."""
    specimens = tuple(specimens)
    if len(specimens) > MAX_SPECIMENS:
        raise MorphosortError(f"A project holds at most {MAX_SPECIMENS:,} specimens.")
    new = {specimen.label for specimen in specimens} - {"", *project.classes}
    return replace(project, specimens=specimens, classes=(*project.classes, *sorted(new)))


def add(project: Project, specimens: Iterable[Specimen]) -> Project:
    return with_specimens(project, (*project.specimens, *specimens))


def remove(project: Project, ids: Collection[str]) -> Project:
    gone = set(ids)
    kept = [specimen for specimen in project.specimens if specimen.id not in gone]
    used = {specimen.tray for specimen in kept}
    if project.lot:
        names = (specimen.name for specimen in project.specimens if specimen.id in gone)
        project = with_lot(project, removed=(*project.lot.removed, *names))
    return replace(
        with_specimens(project, kept), trays=tuple(tray for tray in project.trays if tray.picture.id in used)
    )


def change(project: Project, ids: Collection[str], **values: Any) -> Project:
    """Give the same field values, such as `label="good"`, to several specimens."""
    chosen, values = set(ids), ({"suggested": False} if "label" in values else {}) | values
    return with_specimens(project, (replace(s, **values) if s.id in chosen else s for s in project.specimens))


def change_main(project: Project, ids: Collection[str], **values: Any) -> Project:
    """Give the same field values, such as `centre=None`, to the main assets of several specimens."""
    chosen = set(ids)
    return with_specimens(project, (s.with_main(**values) if s.id in chosen else s for s in project.specimens))


def substitute(project: Project, specimens: Iterable[Specimen]) -> Project:
    """Put each specimen in place of the one with its id."""
    new = {specimen.id: specimen for specimen in specimens}
    return with_specimens(project, (new.get(s.id, s) for s in project.specimens))


def rename_classes(project: Project, names: Mapping[str, str]) -> Project:
    """Rename classes. Renaming to an existing class merges the two, and renaming to '' removes the class."""
    before = project.classes
    classes = tuple(filter(None, dict.fromkeys(names.get(name, name) for name in before)))

    def renamed(specimen: Specimen) -> Specimen:
        return replace(specimen, label=names[specimen.label]) if specimen.label in names else specimen

    trays = tuple(replace(tray, picture=renamed(tray.picture)) for tray in project.trays)
    project = with_recipe(project, good=names.get(project.recipe.good, project.recipe.good))
    project = replace(project, classes=classes, specimens=tuple(map(renamed, project.specimens)), trays=trays)
    limits = (with_renamed_classes(limit, names, before) for limit in project.limits or ())
    return replace(project, limits=project.limits and tuple(limit for limit in limits if limit.label))


def case_variants(labels: Sequence[str]) -> dict[str, str]:
    """Map each label that differs from a commoner one only by case to that one."""
    usual = commonest_spellings(labels)
    return {label: usual[label] for label in labels if usual[label] != label}


def fix_settings(project: Project, values: Mapping[str, Value | None]) -> Project:
    """Fix settings at these values. None returns a setting to automatic."""
    merged = {**project.recipe.settings, **values}
    settings = {name: value for name, value in merged.items() if value is not None}
    return with_recipe(project, settings=settings)


def with_recipe(project: Project, **values: Any) -> Project:
    return replace(project, recipe=replace(project.recipe, **values))


def with_tray_mates(project: Project, ids: Collection[str]) -> list[Specimen]:
    """Return these specimens, and all that were cut from the same pictures."""
    chosen, trays = set(ids), {project.by_id[each].tray for each in ids} - {""}
    return [specimen for specimen in project.specimens if specimen.id in chosen or specimen.tray in trays]


def with_lot(project: Project, **values: Any) -> Project:
    return replace(project, lot=replace(project.details, **values))


def note_import(project: Project, read: Iterable[Specimen], skipped: Iterable[Skipped]) -> Project:
    """Remember what could not be read, and forget what has now been read from the same place."""
    sources = defaultdict(list)
    for specimen in read if project.skipped else ():
        source = Path(specimen.source)
        for name in {specimen.name, source.name, source.stem}:
            sources[name].append(source)
    left = []
    for each in project.skipped:
        names = tuple(
            name
            for name in each.problem.specimens
            if not any(source.is_relative_to(root) for source in sources[name] for root in each.roots)
        )
        if names or not each.problem.specimens:
            left.append(replace(each, problem=replace(each.problem, specimens=names)))
    return replace(project, skipped=tuple(dict.fromkeys([*left, *skipped])))


def change_with_trays(project: Project, specimens: Sequence[Specimen], edit: Callable[[Specimen], Specimen]) -> Project:
    """Apply an edit to these specimens, and to the pictures of their trays."""
    keys = {specimen.tray for specimen in specimens}
    trays = (replace(t, picture=edit(t.picture)) if t.picture.id in keys else t for t in project.trays)
    return replace(substitute(project, map(edit, specimens)), trays=tuple(trays))
