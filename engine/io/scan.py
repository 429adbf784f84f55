"""Read every specimen among files and folders. A bad file is reported, and the rest carry on."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from morphosort.engine.core import limits
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.io.landmarks.point_names import matched
from morphosort.engine.io.rasters import formats, slices
from morphosort.engine.io.rasters.file_array import readings, unreadable
from morphosort.engine.io.raw_specimen import NotSpecimensError, RawSpecimen, ReadOptions
from morphosort.engine.io.walk import is_clutter, walk

SHEET_SUFFIXES = (".csv", ".tsv", ".xlsx")
HEADER_SUFFIXES = (".mhd", ".nhdr", ".hdr")
RAW_SUFFIXES = (".raw", ".zraw", ".img", ".vol")
# These hold specimens, so passing over them in silence would lose some.
FOREIGN_SUFFIXES = ".gif .webp .heic .avif .jp2 .pgm .psd .dng .czi .nd2 .lif .lsm .txm .h5 .hdf5 .mnc .mgz"

Found = list[RawSpecimen | Problem]


def read_inputs(
    paths: Sequence[Path],
    options: ReadOptions = ReadOptions(),  # noqa: B008 (it is frozen)
    progress: Progress = SILENT,
) -> Iterator[RawSpecimen | Problem]:
    """Each specimen as it is read, and a Problem with the code "unreadable" for each that is skipped."""
    return matched(_read_all(paths, options, progress))


def _read_all(paths: Sequence[Path], options: ReadOptions, progress: Progress) -> Iterator[RawSpecimen | Problem]:
    folders, problems = walk(paths, progress)
    yield from problems
    total, done, specimens = sum(map(len, folders)), 0, 0
    for files in folders:
        part = progress.part(done / total, (done + len(files)) / total)
        for item in _Folder(files, options, part).read():
            specimens += isinstance(item, RawSpecimen)
            if isinstance(item, RawSpecimen) and specimens > limits.MAX_SPECIMENS:
                cause = f"it and all after it pass the limit of {limits.MAX_SPECIMENS:,} specimens."
                yield unreadable(item.source.name, f"{cause} Divide them among projects.", item.name)
                return
            yield item
        done += len(files)


def find_sheets(paths: Sequence[Path]) -> list[Path]:
    """The tables among the paths, or directly inside a folder among them. Any may be a label sheet."""
    found: list[Path] = []
    for path in paths:
        with suppress(OSError):
            found += sorted(path.iterdir(), key=formats.natural_key) if path.is_dir() else [path]
    sheets = (path for path in found if path.suffix.lower() in SHEET_SUFFIXES and not is_clutter(path))
    return [path for path in dict.fromkeys(sheets) if path.is_file()]


@dataclass
class _Folder:
    """The files of one folder, of which several may make one specimen."""

    files: list[Path]
    options: ReadOptions
    progress: Progress
    taken: set[Path] = field(default_factory=set)
    """Files that were read as part of a set."""
    done: int = 0

    def read(self) -> Iterator[RawSpecimen | Problem]:
        modules: dict[Path, str | None] = {}
        for path in self.files:
            self._share(0)(0, f"Looking in {path.parent.name}")
            try:
                with formats.plain_errors():
                    modules[path] = formats.format_of(path)
            except MorphosortError as error:
                yield unreadable(path.name, error, formats.name_of(path))
        pictures = {path: module for path, module in modules.items() if module in ("pictures", "tiff")}
        if self.options.kind == "volume":
            is_all = len(pictures) == sum(map(bool, modules.values()))
            for name, run in slices.volumes_among(pictures, is_all).items():
                yield from _attempt(name, name, partial(self._slices, run, name))
        dicom_files = [path for path, module in modules.items() if module == "dicom"]
        if dicom_files and self.options.kind != "landmarks":
            yield from self._dicom(dicom_files)
        suspects: set[Path] = set()
        if self.options.kind is None:
            runs = slices.numbered_runs(list(pictures))
            suspects = {path for run in runs if slices.look_like_slices(list(run)) for path in run}
        for path, module in modules.items():
            if path in self.taken:
                continue
            self._share(1)(0, f"Reading {path.name}")
            read = partial(self._arrays, path, module) if module else partial(self._other, path)
            for item in _attempt(path.name, formats.name_of(path), read):
                if path in suspects and isinstance(item, RawSpecimen):
                    notice = replace(slices.MAYBE_SLICES, specimens=(item.name,))
                    item = replace(item, notices=(*item.notices, notice))
                yield item

    def _share(self, count: int) -> Progress:
        """The progress of the next `count` files."""
        self.done += count
        return self.progress.part((self.done - count) / len(self.files), self.done / len(self.files))

    def _arrays(self, path: Path, module: str) -> Found:
        if self.options.kind == "landmarks":
            if module in ("pictures", "tiff", "dicom"):
                return []
            raise MorphosortError("it holds an image or a volume, not landmarks. Import it on its own.")
        stacks = formats.read_arrays(path, module)
        found: Found = []
        for number, stack in enumerate(stacks, 1):
            self.taken |= {path.with_name(part.name) for part in stack.parts}
            name = formats.name_of(path) + (f" series {number}" if len(stacks) > 1 else "")
            found += _attempt(path.name, name, partial(readings, stack, name, path, self.options))
        return found

    def _other(self, path: Path) -> Found:
        """Landmarks, or else nothing unless the file holds pictures that cannot be read."""
        suffix = path.suffix.lower()
        if self.options.kind in (None, "landmarks"):
            from morphosort.engine.io.landmarks import landmark_files

            if suffix in landmark_files.LANDMARK_SUFFIXES:
                with suppress(NotSpecimensError):
                    return landmark_files.read_landmarks(path, self.options)
        if self.options.kind == "landmarks":
            return []
        if suffix in FOREIGN_SUFFIXES.split():
            raise MorphosortError(f"{suffix} files cannot be read. Save it as TIFF, for example with Fiji.")
        if suffix in RAW_SUFFIXES and not any(file.suffix.lower() in HEADER_SUFFIXES for file in self.files):
            raise MorphosortError("raw data does not state its size. Add its .mhd or .nhdr header file.")
        return []

    def _dicom(self, files: list[Path]) -> Iterator[RawSpecimen | Problem]:
        from morphosort.engine.io.dicom import dicom_files as dicom
        from morphosort.engine.io.dicom import dicom_series

        self.taken |= set(files)
        share, planes, is_whole = self._share(len(files)), [], True
        for path in share.part(0, 0.3).over(files, f"Looking in {files[0].parent.name}"):
            try:
                with formats.plain_errors():
                    planes += dicom.planes(path)
            except MorphosortError as error:
                is_whole = False
                yield unreadable(path.name, error, formats.name_of(path))

        def read(series: dicom_series.Series, progress: Progress) -> Found:
            progress(0, f"Reading {series.name}")
            stack = dicom_series.read(series, progress)
            if not is_whole and series.source.is_dir():
                stack = stack.noting(dicom_series.MAYBE_SHORT)
            return readings(stack, series.name, series.source, self.options)

        gathered, share = dicom_series.gather(planes, self.options.kind), share.part(0.3, 1)
        for index, series in enumerate(gathered):
            part = share.part(index / len(gathered), (index + 1) / len(gathered))
            label = series.name if series.source.is_dir() else series.source.name
            yield from _attempt(label, series.name, partial(read, series, part))

    def _slices(self, run: dict[Path, int], name: str) -> Found:
        self.taken |= set(run)
        stack = slices.read(run, self.options, self._share(len(run)))
        return readings(stack, name, next(iter(run)).parent, self.options)


def _attempt(label: str, name: str, read: Callable[[], Found]) -> Found:
    try:
        with formats.plain_errors():
            return read()
    except MorphosortError as error:
        return [unreadable(label, error, name)]
