"""Seeing, mending and exporting a project's landmark shapes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.files import write_file
from morphosort.engine.core.problems import Finding, MorphosortError, Problem, count_of
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.features.sample import Sample
from morphosort.engine.features.vectors import evenly_spaced
from morphosort.engine.io.landmarks import tps_extras
from morphosort.engine.io.landmarks.export import landmark_text, left_out
from morphosort.engine.io.rasters.pictures import read_photo
from morphosort.engine.io.raw_specimen import RawSpecimen
from morphosort.engine.kinds.landmarks import repairs, shapes
from morphosort.engine.kinds.landmarks.methods import POINTS, PRESHAPE, usual_count
from morphosort.engine.kinds.landmarks.shape_space import ShapeSpace, shape_space
from morphosort.engine.project.photos import get_photo, put_photo
from morphosort.engine.project.specimens import extras_of, with_extras, with_points
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Project, Specimen, Template, new_id
from morphosort.engine.workflows.usable import usable_specimens

_MOST_REFERENCES = 1500


@dataclass(frozen=True, eq=False)
class ShapeStudy:
    ids: tuple[str, ...]
    classes: tuple[str, ...]
    labels: Array
    aligned: Array
    means: Array
    """Each class's extrinsic mean, aligned like the specimens."""
    space: ShapeSpace


def study_shapes(project: Project, store: Store, progress: Progress = SILENT) -> ShapeStudy:
    sample = usable_specimens(project, store, progress.part(0, 0.1)).sample
    preshapes = sample.described(PRESHAPE, {}, progress.part(0.1, 0.9))
    space = shape_space(preshapes)
    present = {specimen.label for specimen in sample.specimens}
    classes = tuple(name for name in (*project.classes, "") if name in present)
    labels = np.array([classes.index(specimen.label) for specimen in sample.specimens])
    means = shapes.align(class_means(preshapes, labels, len(classes)), space.mean)
    ids = tuple(specimen.id for specimen in sample.specimens)
    return ShapeStudy(ids, classes, labels, shapes.align(preshapes, space.mean), means, space)


def class_means(preshapes: Array, labels: Array, count: int) -> Array:
    return np.array([shapes.extrinsic_mean(preshapes[labels == each]) for each in range(count)])


def whole_shapes(project: Project, store: Store, count: int) -> Array:
    """(m, count) preshapes of some complete specimens, to estimate missing points from."""
    whole = [s for s in project.included if s.shape[0] == count and not (s.missing or s.flat) and s.data in store]
    if not whole:
        return np.zeros((0, count), dtype=complex)
    return Sample(tuple(whole), store).subset(evenly_spaced(len(whole), _MOST_REFERENCES)).described(PRESHAPE, {})


def mended(project: Project, store: Store, findings: Sequence[Finding], taught: Array | None = None) -> list[Specimen]:
    """The specimens of `mirrored`, `swapped` and `missing-landmarks` findings, with the fault put right."""
    done: dict[str, Specimen] = {}
    count = usual_count(project.included)
    reference = whole_shapes(project, store, count) if taught is None else taught
    for finding in findings:
        specimen = done.get(finding.ids[0], project.by_id[finding.ids[0]])
        points = store.get(specimen.data).copy()
        if finding.code == "mirrored":
            specimen, points = _reflected(specimen, store)
        elif finding.code == "swapped":
            points[list(finding.points)] = points[list(reversed(finding.points))]
        elif len(reference) and len(points) - specimen.missing >= 2:
            points = repairs.estimate_missing(points, reference)
        else:
            continue
        done[specimen.id] = with_points(specimen, points, store)
    if not done:
        raise MorphosortError("Estimating needs one complete specimen, and two placed landmarks on each of these.")
    return list(done.values())


def _reflected(specimen: Specimen, store: Store) -> tuple[Specimen, Array]:
    """The photo and the curves turn over too, so that the points stay on them."""
    points = store.get(specimen.data)
    turned, across = repairs.reflect(points), 2 * float(np.nanmean(points[:, 0]))
    if specimen.photo:
        photo = get_photo(specimen.photo, store)
        across, specimen = photo.shape[1], replace(specimen, photo=put_photo(photo[:, ::-1], store))
        turned[:, 0] = across - points[:, 0]
    try:
        specimen = with_extras(specimen, tps_extras.reflected(extras_of(specimen, store), across), store)
    except MorphosortError as error:
        raise MorphosortError(f"{specimen.name} cannot be reflected: {error}.") from error
    return specimen, turned


def without_landmarks(project: Project, store: Store, dropped: Sequence[int]) -> tuple[list[Specimen], Template]:
    """Every specimen of the usual layout, and the template, with these landmarks taken out."""
    count = usual_count(project.included)
    kept = [point for point in range(count) if point not in dropped]
    if len(kept) < 3:
        raise MorphosortError("A shape needs at least three landmarks.")
    template = project.template
    links = tuple((kept.index(a), kept.index(b)) for a, b in template.links if a in kept and b in kept)
    names = tuple(name for point, name in enumerate(template.points) if point in kept)
    specimens = [s for s in project.specimens if s.shape[0] == count and s.data in store]
    return [with_points(s, store.get(s.data)[kept], store) for s in specimens], Template(template.name, names, links)


def blank_on_photo(picture: Specimen, count: int, store: Store) -> Specimen:
    """A landmark specimen with no point placed yet, on the photo that `picture` was read from."""
    path = Path(picture.source)
    blank = Specimen(
        new_id(),
        picture.name,
        "",
        (),
        picture.source,
        label=picture.label,
        group=picture.group,
        lot=picture.lot,
    )
    blank = replace(blank, photo=put_photo(read_photo(path), store), photo_name=path.name)
    return with_points(blank, np.full((count, 2), np.nan), store)


def export_landmarks(project: Project, store: Store, path: Path) -> list[Problem]:
    """As TPS or CSV, by the file's extension. Returns what the file lacks."""
    all_points = Sample(project.included, store).each_described(POINTS, {})
    readings = [
        RawSpecimen(
            "landmarks",
            specimen.name,
            path,
            points,
            fields={"class": specimen.label, "group": specimen.group},
            photo=Path(specimen.photo_name) if specimen.photo_name else None,
            scale=specimen.scale,
            extras=extras_of(specimen, store),
        )
        for specimen, points in zip(project.included, all_points, strict=True)
    ]
    suffix: Literal[".tps", ".csv"] = ".tps" if path.suffix.lower() == ".tps" else ".csv"
    write_file(path, landmark_text(suffix, readings).encode("utf-8" if suffix == ".tps" else "utf-8-sig"))
    problems = left_out(suffix, readings)
    if lost := tuple(each.name for each in project.included if each.extras and each.extras not in store):
        message = f"The curves and comments of {count_of(len(lost), 'specimen')} are missing from the project's folder."
        problems.insert(0, Problem("damaged", message, lost))
    return problems
