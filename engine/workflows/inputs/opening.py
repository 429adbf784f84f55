"""From paths and stated options straight to a project, for commands and scripts."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from morphosort.engine.core.arrays import KindName
from morphosort.engine.core.case import Names
from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import MorphosortError, Problem, attach_problems, count_of
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.core.units import unit_symbol
from morphosort.engine.importing import labelling
from morphosort.engine.importing.batch import Batch, in_order_of, read_batch
from morphosort.engine.importing.name_parts import by_pattern
from morphosort.engine.importing.sheet_join import Join, join_sheet
from morphosort.engine.io.raw_specimen import ReadOptions
from morphosort.engine.io.tables.sheets import read_sheet
from morphosort.engine.project import edits
from morphosort.engine.project.storage.folders import Opened, open_project, project_folder
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Template
from morphosort.engine.workflows.inputs.history import with_earlier_validation
from morphosort.engine.workflows.inputs.mixed_units import with_one_unit
from morphosort.engine.workflows.inputs.scale import with_stated_scale
from morphosort.engine.workflows.inputs.units import with_unit, without_unit


class NothingReadError(MorphosortError):
    def __init__(self, problems: Sequence[Problem], kind: KindName | None = None) -> None:
        advice = f"No {kind or 'picture, landmark or volume'} file was found there."
        causes = [each.message for each in problems if each.code != Code.PASSED_OVER]
        others = "".join(
            f" {each.message.removesuffix('.')} ({each.specimens[0]})." for each in problems[:1] if not causes
        )
        super().__init__(f"Nothing could be read. {causes[0] if causes else advice}{others}")
        self.problems = tuple(problems)


@dataclass(frozen=True, kw_only=True)
class InputOptions:
    """Each field is the command-line option of the same name."""

    kind: KindName | None = None
    sheet: Path | None = None
    key: str | None = None
    label: str | None = None
    group: str | None = None
    lot: str | None = None
    name_pattern: str | None = None
    spacing: tuple[float, ...] | None = None
    stated_scale: bool = False
    unit: str | None = None
    match_scales: bool = False
    classes: tuple[str, ...] = ()
    channel: int | None = None
    y_down: bool = False
    keep_case: bool = False


def open_inputs(
    paths: Sequence[Path], options: InputOptions, progress: Progress = SILENT, store: Store | None = None
) -> Opened:
    """Read files and folders into memory or into `store`, or open a project, which is never changed."""
    folders = [folder for path in paths if (folder := project_folder(path))]
    if folders and len(paths) > 1:
        raise MorphosortError(f"{folders[0].name} is a project, so it must be the only input.")
    unit = options.unit and unit_symbol(options.unit)
    changes = replace(options, kind=None, classes=(), channel=None, y_down=False, keep_case=False)
    if folders and replace(changes, unit=None, match_scales=False) != InputOptions():
        raise MorphosortError(f"{folders[0].name} is a project: its labels and spacing are changed in the window.")
    if folders:
        opened = with_earlier_validation(open_project(folders[0], progress), folders[0])
        opened.store.folder = None  # Whatever is added, such as a test set, stays out of it.
    else:
        opened = _read(paths, options, store or Store(), progress)
    if options.match_scales:
        opened = replace(opened, project=with_one_unit(opened.project, opened.store))
    opened = _in_unit(opened, unit) if unit else opened
    if not options.classes:
        return opened
    with attach_problems(opened.problems):
        project = _only_classes(opened.project, options)
    names = tuple(each.name for each in opened.project.specimens if each.id not in project.by_id)
    notice = Problem(Code.OTHER_CLASSES, f"Left out: {count_of(len(names), 'specimen')} of other classes.", names)
    return opened.with_project(project, notice) if names else opened.with_project(project)


def _in_unit(opened: Opened, unit: str) -> Opened:
    """Give the unit to the scales that lack one, or add a notice if there is no scale at all."""
    project = opened.project
    if any(each.main.step for each in project.specimens):
        return replace(opened, project=with_unit(project, without_unit(project.specimens), unit))
    message = f"The files state no scale, so the unit ({unit}) was not used. Give the size of one step as the spacing."
    return opened.with_project(project, Problem(Code.UNIT_UNUSED, message))


def checked_spacing(stated: ArrayLike) -> tuple[float, ...] | None:
    with suppress(TypeError, ValueError):
        sizes = np.array(stated, dtype=float).ravel()
        if (np.isfinite(sizes) & (sizes > 0)).all():
            return tuple(sizes.tolist()) or None
    raise MorphosortError(f"The spacing must be one or more numbers above 0, not {stated!r}.")


def matched_to(template: Template, opened: Opened) -> Opened:
    """Put named landmarks in the order of a model's template."""
    project = opened.project
    with attach_problems(opened.problems):
        specimens, notices = in_order_of(template, project.template, project.specimens, opened.store)
    if tuple(specimens) != project.specimens:
        project = replace(project, specimens=tuple(specimens), template=template)
    return opened.with_project(project, *notices)


def _only_classes(project: Project, options: InputOptions) -> Project:
    wanted = [labelling.class_named(name, project.classes, keep_case=options.keep_case) for name in options.classes]
    if None in wanted:
        unknown = options.classes[wanted.index(None)]
        raise MorphosortError(
            f"There is no class “{unknown}”. The classes are: {', '.join(project.classes) or 'none'}."
        )
    kept = (specimen for specimen in project.specimens if specimen.label in wanted)
    return edits.with_specimens(replace(project, classes=()), kept)


def _read(paths: Sequence[Path], options: InputOptions, store: Store, progress: Progress) -> Opened:
    batch = read_batch(paths, ReadOptions(options.kind, options.channel, options.y_down), store, progress, photos=False)
    problems = list(batch.problems)
    with attach_problems(problems):
        return Opened(_labelled(batch, options, problems), store, tuple(problems))


def _labelled(batch: Batch, options: InputOptions, problems: list[Problem]) -> Project:
    """Make a project of what was read, with classes, groups and lots. Notices are appended to `problems`."""
    if batch.kind is None:
        raise NothingReadError(batch.problems, options.kind)
    join = joined_sheet(batch, options.sheet, options.key, keep_case=options.keep_case) if options.sheet else None
    problems += join.problems if join else ()
    columns = labelling.available_columns(batch, join)
    # Only the class is guessed: an unasked-for group would change the score unseen.
    guessed = _class_column(columns, join, options)
    titles: dict[labelling.Role, str | None] = {"label": options.label, "group": options.group, "lot": options.lot}
    stated = {role: labelling.source_named(columns, title) for role, title in titles.items() if title}
    chosen = {role: columns[source] for role, source in stated.items()}
    if guessed and "label" not in chosen:
        chosen["label"] = columns[guessed]
    # A column that was only guessed to be the class stays, since a lot has no other place for it.
    used = [*stated.values(), join and join.key, labelling.stated_class([str(guessed)]) if not options.label else None]
    if options.name_pattern:
        parts = by_pattern([entry.specimen.name for entry in batch.entries], options.name_pattern)
        chosen |= {role: parts[role] for role in titles if role in parts and not getattr(options, role)}
    specimens = labelling.apply_labels(batch, chosen, options.spacing, labelling.spare_columns(columns, used))
    project = Project(batch.kind, template=batch.template, channel=options.channel, y_down=options.y_down)
    project = replace(project, class_column=str(stated.get("label", "")), group_column=str(stated.get("group", "")))
    project = edits.add(replace(project, skipped=batch.skipped), specimens)
    if options.stated_scale:
        project = with_stated_scale(project, [each for each in project.specimens if not each.spacing])
    if "group" in chosen and (loose := tuple(s.name for s in project.specimens if not s.group)):
        message = f"No group was found for {count_of(len(loose), 'specimen')}, so each counts as a group of its own."
        problems.append(Problem(Code.UNGROUPED, message, loose))
    variants = {} if options.keep_case else edits.case_variants([specimen.label for specimen in project.specimens])
    if variants:
        names = tuple(specimen.name for specimen in project.specimens if specimen.label in variants)
        message = f"{labelling.merge_notice(variants)} To keep them apart, use --keep-case."
        problems.append(Problem(Code.MERGED_CLASSES, message, names))
    return edits.rename_classes(project, variants)


def _class_column(columns: labelling.Columns, join: Join | None, options: InputOptions) -> labelling.Source | None:
    """Guess where the classes are. A sheet goes before subfolders, unless it was given only for groups or lots."""
    taken = Names(title.strip() for title in (join and join.key, options.group, options.lot) if title)
    free = {t: column for t, column in columns.items() if not taken.like(str(t))}
    offered = [title for title in (join.columns if join else ()) if title in free]
    stated = labelling.stated_class(offered)
    if stated or not offered or options.group or options.lot:
        return stated or labelling.guess_roles(free).get("label")
    usual = labelling.guess_roles({title: free[title] for title in offered}).get("label")
    return usual or (offered[0] if len(offered) == 1 else labelling.guess_roles(free).get("label"))


def joined_sheet(batch: Batch, path: Path, key: str | None = None, *, keep_case: bool = False) -> Join:
    try:
        return join_sheet(batch.entries, read_sheet(path), key, keep_case=keep_case)
    except MorphosortError as error:
        raise MorphosortError(f"{path.name}: {error}") from error
