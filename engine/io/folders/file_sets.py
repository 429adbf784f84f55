"""Finding the specimens that take several files each: DICOM series, and folders of slices."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.core.progress import Progress
from morphosort.engine.io.folders import scanners, slices
from morphosort.engine.io.folders.passed_over import PassedOver, passed_over
from morphosort.engine.io.folders.slice_numbers import numbered_runs
from morphosort.engine.io.rasters import formats
from morphosort.engine.io.rasters.file_array import CHOOSE_IMAGES, FileArray, unreadable
from morphosort.engine.io.raw_specimen import ReadOptions
from morphosort.engine.io.readers import DICOM, PICTURES, TIFF, Reader

PREVIEW = "previews are not specimens"
NESTED = Problem(
    Code.NESTED_VOLUMES,
    "These volumes have another in a subfolder. If they are the scanner's projections, remove them.",
)


@dataclass(frozen=True)
class FileSet:
    name: str
    source: Path
    files: Sequence[Path]
    read: Callable[[Progress], FileArray]
    notices: tuple[Problem, ...] = ()


@dataclass
class FileSetFinder:
    readers: Mapping[Path, Reader | None]
    options: ReadOptions
    found: list[FileSet] = field(default_factory=list)
    taken: set[Path] = field(default_factory=set)
    """The files that are not to be read on their own."""

    def find(self, progress: Progress) -> Iterator[Problem]:
        """Fill `found` and `taken`, and yield a problem for each file that is in no set and will not be read."""
        if not DICOM.serves(self.options.kind):
            return
        if files := [path for path, reader in self.readers.items() if reader is DICOM]:
            yield from self._find_series(files, progress)
        pictures = {path: reader for path, reader in self.readers.items() if reader and reader in (PICTURES, TIFF)}
        if self.options.kind == "volume" or (self.options.kind is None and scanners.has_reconstruction(pictures)):
            yield from self._find_slices(pictures, progress.part(1, 1))
        else:
            self.taken |= (previews := scanners.previews_among(pictures))
            yield from (passed_over(path, PREVIEW) for path in pictures if path in previews)
        homes = scanners.scan_folders([each.source for each in self.found if each.source not in self.readers])
        self.found = [
            replace(each, name=home.name, source=home) if (home := homes.get(each.source)) else each
            for each in self.found
        ]

    def _find_series(self, files: list[Path], progress: Progress) -> Iterator[Problem]:
        """Add each DICOM series to `found`, and yield notices of the files that are passed over or unreadable."""
        from morphosort.engine.io.dicom import files as dicom_files
        from morphosort.engine.io.dicom import series as dicom_series

        self.taken |= set(files)
        planes, failed_folders = [], set()
        for path in progress.over(files, "Looking at the DICOM files"):
            try:
                with formats.reading_errors(path=path):
                    planes += (own := dicom_files.read_planes(path))
                if not own:
                    yield passed_over(path, "a DICOM file without a picture, such as a report", quietly=True)
            except MorphosortError as error:
                failed_folders.add(path.parent)
                yield unreadable(path.name, error, formats.name_of(path))
        gathered = dicom_series.group_series(planes, self.options.kind)
        has_volumes = self.options.kind != "image" and any(len(s.planes) > 1 and not s.is_preview for s in gathered)
        for series in gathered:
            paths = list(dict.fromkeys(plane.path for plane in series.planes))
            if series.is_preview and has_volumes:
                yield from (passed_over(path, "a scanner's scout views are not specimens") for path in paths)
                continue
            is_short = len(paths) > 1 and any(path.parent in failed_folders for path in paths)
            read = partial(dicom_series.read_series, series.planes)
            self.found.append(FileSet(series.name, series.source, paths, read, (dicom_series.MAYBE_SHORT,) * is_short))

    def _find_slices(self, pictures: dict[Path, Reader], progress: Progress) -> Iterator[Problem]:
        """Add each numbered run of pictures to `found`, and yield notices of projections and other strays."""
        paths = progress.over(list(pictures), "Looking at slices")
        flat = {path: slices.is_flat(path, pictures[path]) for path in paths}
        views = {path for path in flat if flat[path] and scanners.is_view(path)}
        files: dict[Path, list[Path]] = defaultdict(list)
        for path in self.readers:
            files[path.parent].append(path)
        runs = []
        for own in files.values():
            # A whole run of them, such as arc_001…, is a specimen that happens to be called so.
            alike = numbered_runs([path for path in own if path in views and not scanners.is_in_views(path)])
            views -= {path for run in alike if len(run) >= slices.SAMPLES for path in run}
            arrays = [path for path in own if self.readers[path] and path not in views]
            runs += slices.runs_among({path: flat.get(path, False) for path in arrays})
        runs = slices.join_parts(runs)
        singles = (path for path, reader in self.readers.items() if reader and path not in self.taken)
        stacks = [path for path in singles if flat.get(path, False) is False]
        projections = scanners.projections_among(runs, [*stacks, *(each.source for each in self.found)], files)
        for run, is_rebuilt in projections.items():
            label = f"{run.source.name}/{next(iter(run.numbers)).name}…"
            if is_rebuilt:
                yield PassedOver(Code.PASSED_OVER, "Passed over: a scanner's projections are not specimens.", (label,))
            else:
                cause = f"these are a scanner's projections, not slices. Reconstruct them, or choose {CHOOSE_IMAGES}."
                yield unreadable(label, cause, run.source.name)
        self.taken |= {path for run in runs for path in run.numbers}
        self._add_runs([run for run in runs if run not in projections])
        yield from self._pass_over_strays([path for path in flat if flat[path]], views, stacks, runs)

    def _add_runs(self, kept: list[slices.Run]) -> None:
        outer = {run.source.parent for run in kept}
        for name, run in slices.named_runs(kept):
            read = partial(slices.read, run.numbers, self.options)
            notices = (*run.notices, *[NESTED] * (run.source in outer))
            self.found.append(FileSet(name, run.source, list(run.numbers), read, notices))

    def _pass_over_strays(
        self, pictures: list[Path], views: set[Path], stacks: list[Path], runs: list[slices.Run]
    ) -> Iterator[Problem]:
        """Take the flat pictures that are previews of volumes, or lie among slices without being one."""
        scans = {run.source for run in runs}
        twins = {(path.parent, formats.name_of(path)) for path in stacks}
        for path in (path for path in pictures if path not in self.taken):
            if path in views or (path.parent, formats.name_of(path)) in twins:
                yield passed_over(path, PREVIEW)
            elif path.parent in scans:
                yield passed_over(path, "a flat picture that is not numbered as the slices beside it are")
            else:
                continue
            self.taken.add(path)
