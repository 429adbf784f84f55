"""Getting a specimen's outline, and storing one that a person has mended."""

from dataclasses import replace

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.core.settings import Settings
from morphosort.engine.project import edits
from morphosort.engine.project.assets import MASK, Mask
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Specimen
from morphosort.engine.registry.kind import Kind
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.segment.outlines.masks import enlarged
from morphosort.engine.workflows.trays import seen_in


def outline_settings(project: Project, fixed: Settings | None = None) -> Settings:
    """Return the crop and threshold that count. A lot passes those that were `fixed` for its model."""
    outlining, specimens = kind_named(project.kind).measuring.outlining, project.included or project.specimens
    fixed = project.recipe.settings if fixed is None else fixed
    return outlining.settings(specimens, fixed) if outlining and specimens else {}


def outline_of(project: Project, store: Store, specimen: Specimen, fixed: Settings | None = None) -> Array | None:
    """Return the mask by which a specimen is measured, of the specimen's shape; None if it has none."""
    if key := specimen.key_of(MASK):
        return store.get(key)
    outlining, settings = kind_named(project.kind).measuring.outlining, outline_settings(project, fixed)
    if outlining is None:
        return None
    outline = store.cache.get(
        ("outline", *specimen.assets.values(), *settings.items()),
        lambda: outlining.find(seen_in(specimen, store), specimen, settings, None),
    )
    if outline is None:
        return None
    mask = np.zeros(specimen.shape, bool)
    shape = mask[outline.window].shape
    mask[outline.window] = outline.mask if outline.mask.shape == shape else enlarged(outline.mask, shape)
    return mask


def with_outline(project: Project, store: Store, specimen: Specimen, mask: Array) -> Project:
    """Return the project with this mask as the outline of a specimen that is alone in its picture or volume."""
    _require_alone(project, specimen)
    if mask.shape != specimen.shape:
        raise MorphosortError(f"The mask is not of the size of {specimen.name}.")
    if not mask.any():
        raise MorphosortError(f"Nothing of {specimen.name} would be left. To leave it out, exclude it.")
    return edits.substitute(project, [with_mask(project.by_id[specimen.id], mask, store)])


def with_mask(specimen: Specimen, mask: Array, store: Store) -> Specimen:
    """Return the specimen with a mask that a person gave."""
    return specimen.with_asset(MASK, Mask(store.put(mask.astype(bool)), mask.shape, given=True))


def without_outline(project: Project, specimen: Specimen) -> Project:
    """Return the project with a specimen's outline found automatically again."""
    _require_alone(project, specimen)
    specimen = project.by_id[specimen.id]
    assets = {name: asset for name, asset in specimen.assets.items() if name != MASK}
    return edits.substitute(project, [replace(specimen, assets=assets)])


def require_outlines(kind: Kind) -> None:
    if kind.measuring.outlining is None:
        raise MorphosortError(f"Only pictures and volumes have masks, and these are {kind.noun}s.")


def _require_alone(project: Project, specimen: Specimen) -> None:
    require_outlines(kind := kind_named(project.kind))
    if specimen.tray:
        raise MorphosortError(f"{specimen.name} was cut from a {kind.tray_noun}. Mend its outline there.")
