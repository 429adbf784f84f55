"""Checking a method and settings that came as text."""

from collections.abc import Mapping

from morphosort.engine.core.arrays import KindName
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.core.settings import Setting, Value
from morphosort.engine.kinds.volumes import distances
from morphosort.engine.project import edits
from morphosort.engine.project.types import AUTO, Project
from morphosort.engine.registry.kinds import RULES

_FOR_STUDIES: dict[KindName, tuple[Setting, ...]] = {"volume": distances.SETTINGS}


def settings_of(kind: KindName, method: str) -> dict[str, Setting]:
    """All that can be fixed. Under `auto` that includes what only the kind's studies use."""
    extra = _FOR_STUDIES.get(kind, ()) if method == AUTO else ()
    return RULES[kind].settings_of(method) | {setting.name: setting for setting in extra}


def with_choices(project: Project, method: str | None, values: Mapping[str, Value], seed: int | None) -> Project:
    """None keeps what the project has."""
    method = method or project.recipe.method
    known = settings_of(project.kind, method)
    for name in values:
        if name not in known:
            raise MorphosortError(f"{method} has no setting “{name}”. Its settings are: {', '.join(known)}.")
    project = edits.fix_settings(project, {name: known[name].checked(value) for name, value in values.items()})
    return edits.with_recipe(project, method=method, seed=project.recipe.seed if seed is None else seed)
