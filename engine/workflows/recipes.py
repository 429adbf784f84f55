"""Checking a method and settings that came as text."""

from collections.abc import Mapping

from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.core.settings import Value
from morphosort.engine.project import edits
from morphosort.engine.project.types import Project
from morphosort.engine.registry.kinds import kind_named


def with_choices(
    project: Project, method: str | None, values: Mapping[str, Value], seed: int | None, good: str | None = None
) -> Project:
    """None keeps what the project has."""
    method = method or project.recipe.method
    known = kind_named(project.kind).settings_of(method)
    for name in values:
        if name not in known:
            raise MorphosortError(f"{method} has no setting “{name}”. Its settings are: {', '.join(known)}.")
    project = edits.fix_settings(project, {name: known[name].checked(value) for name, value in values.items()})
    if good:
        alike = [name for name in project.classes if name.casefold() == good.casefold()]
        project = edits.with_recipe(project, good=alike[0] if len(alike) == 1 else good)
    return edits.with_recipe(project, method=method, seed=project.recipe.seed if seed is None else seed)
