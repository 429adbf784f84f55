"""Turning pictures into closed outlines, which the studies and methods of shape can take."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from morphosort.engine.core.arrays import Array, KindName
from morphosort.engine.core.parallel import in_parallel
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.core.settings import Settings
from morphosort.engine.features.vectors import evenly_spaced
from morphosort.engine.learning.model import Model
from morphosort.engine.project.assets import MASK, PIXELS
from morphosort.engine.project.photos import put_photo, with_photo
from morphosort.engine.project.specimens import with_points
from morphosort.engine.project.storage.folders import Opened
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Specimen
from morphosort.engine.registry.kinds import kind_named
from morphosort.engine.segment.outlines.outline import Outline
from morphosort.engine.workflows.measuring.outlines import outline_settings
from morphosort.engine.workflows.trays import Split, seen_in

OUTLINE_KIND: KindName = "landmarks"
PICTURE_KIND: KindName = "image"
_MOST_POINTS = 400


def contour_of(mask: Array) -> Array | None:
    """Return the longest boundary of a 2D mask as (k, 2) x and y, in pixels from its top left corner, or None."""
    from scipy.ndimage import gaussian_filter
    from skimage.measure import find_contours

    # The steps of the pixels would lengthen diagonal stretches, and so make the shape depend on its angle.
    lines = find_contours(gaussian_filter(np.pad(mask, 4).astype(np.float32), 1), 0.5)
    return max(lines, key=len)[:-1, ::-1] - 3.5 if lines else None


def takes_outlines(model: Model) -> bool:
    on_photos = kind_named(model.kind).on_photos
    return on_photos is not None and on_photos.takes_outlines(model.settings)


def _whole_contour(picture: Specimen, store: Store, settings: Settings) -> Array | None:
    """Return the outline that is measured; None if it is cut off, or one of several in the picture."""
    outlining = kind_named(PICTURE_KIND).measuring.outlining
    if picture.data not in store or picture.cut_off or outlining is None:
        return None
    key = picture.key_of(MASK)
    outline = Outline.of(store.get(key)) if key else outlining.find(seen_in(picture, store), picture, settings, None)
    if outline is None or outline.rivals or (outline.cut_off and not picture.tray):
        return None
    contour = contour_of(outline.mask)
    return None if contour is None else contour * outline.cell[::-1] + [span.start for span in outline.window[::-1]]


def outline_in(picture: Specimen, store: Store, into: Store, settings: Settings) -> Specimen:
    """Return a picture's outline as a specimen, held `into` a store. Without an outline, its points are NaN."""
    key = "contour", *picture.assets.values(), picture.tray, picture.cut_off, *settings.items()
    contour = store.cache.get(key, lambda: _whole_contour(picture, store, settings))
    down, across = picture.spacing or (1, 1)
    points = np.full((3, 2), np.nan) if contour is None else contour[evenly_spaced(len(contour), _MOST_POINTS)]
    points = (points * (1, -1) + (0, picture.shape[0])) * (1, down / across)
    specimen = with_points(replace(picture, assets={}), points.round(3), into)
    return specimen.with_main(closed=True, scale=across if picture.spacing else None, unit=picture.main.unit)


def traced(
    pictures: Sequence[Specimen], store: Store, into: Store, settings: Settings, progress: Progress = SILENT
) -> list[Specimen]:
    """Return each picture as an outline on its photo. `settings` are the crop and threshold that count."""

    def trace(picture: Specimen, progress: Progress) -> Specimen:
        specimen = outline_in(picture, store, into, settings)
        if picture.data not in store or len(set(picture.spacing or ())) > 1:
            return specimen
        pixels = seen_in(picture, store)
        if pixels.dtype != np.uint8:
            pixels = np.interp(pixels, (pixels.min(), pixels.max()), (0, 255)).astype(np.uint8)
        return with_photo(specimen, put_photo(pixels, into))

    return in_parallel(trace, pictures, progress, "Tracing the outlines")


def traced_split(split: Split, store: Store) -> Split:
    """Return a tray with an outline in place of each specimen that is still a picture."""
    pictures = [each for each in split.listed if PIXELS in each.assets]
    outlines = {each.id: each for each in traced(pictures, store, store, {})}
    return replace(split, specimens=tuple(outlines.get(each.id, each) for each in split.listed))


def outline_project(project: Project, store: Store, into: Store, progress: Progress = SILENT) -> Project:
    """Return a project of the outlines of a project's pictures, with their names, classes, groups and columns.

    The trays' own pictures come along only within one store.
    """
    if project.kind != PICTURE_KIND:
        raise MorphosortError(f"Outlines are taken from pictures, and these are {kind_named(project.kind).noun}s.")
    # A tray on which nothing was found is kept, so that a lot still accounts for it.
    pictures = [each for each in project.specimens if not each.excluded or (each.tray and not each.place)]
    return Project(
        OUTLINE_KIND,
        classes=project.classes,
        specimens=tuple(traced(pictures, store, into, outline_settings(project), progress)),
        trays=project.trays if into is store else (),
        examples=project.examples,
        channel=project.channel,
        skipped=project.skipped,
        class_column=project.class_column,
        group_column=project.group_column,
    )


def as_outlines(opened: Opened, progress: Progress = SILENT) -> Opened:
    """Return the outlines of pictures in their place. Outlines stay as they are."""
    project = opened.project
    if project.kind == OUTLINE_KIND and any(each.points.closed for each in project.specimens):
        return opened
    return replace(opened, project=outline_project(project, opened.store, opened.store, progress))
