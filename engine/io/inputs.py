"""Reading every specimen among files and folders. A bad file is reported, and the rest carry on."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from morphosort.engine.core import limits
from morphosort.engine.core.parallel import in_parallel
from morphosort.engine.core.problems import MorphosortError, Problem
from morphosort.engine.core.progress import SILENT, Progress
from morphosort.engine.io.folders import slices
from morphosort.engine.io.folders.file_sets import FileSet, FileSetFinder
from morphosort.engine.io.folders.passed_over import explain_unread, may_hold_points, passed_over
from morphosort.engine.io.folders.slice_numbers import numbered_runs
from morphosort.engine.io.landmarks.point_names import match_by_name
from morphosort.engine.io.photos import PhotoFinder
from morphosort.engine.io.rasters import formats, pictures
from morphosort.engine.io.rasters.file_array import to_specimens, unreadable
from morphosort.engine.io.raw_specimen import NotSpecimensError, RawSpecimen, Reading, ReadOptions
from morphosort.engine.io.readers import DICOM, PICTURES, TIFF, Reader
from morphosort.engine.io.records import read_records, record_readers
from morphosort.engine.io.walk import is_clutter, walk

SHEET_SUFFIXES = (".csv", ".tsv", ".xlsx")
_HEADER_SHARE = 0.3
"""The share of a DICOM file's progress that reading its header takes."""
_READ_AHEAD, _SMALL_PIXELS = 32, 2**21


def read_inputs(
    paths: Sequence[Path],
    options: ReadOptions = ReadOptions(),  # noqa: B008 (it is frozen)
    progress: Progress = SILENT,
) -> Iterator[Reading]:
    """Yield each specimen as it is read, and a problem for each file that is unreadable or passed over."""
    folders, problems = walk(paths, progress)
    yield from problems
    scan, specimens, photos = _InputReader(folders, options, progress), 0, set[Path]()
    for item in match_by_name(scan.read()):
        if isinstance(item, RawSpecimen):
            specimens += 1
            photos.update([item.photo.resolve()] if item.photo else [])
            if specimens > limits.MAX_SPECIMENS:
                cause = f"it and all after it pass the limit of {limits.MAX_SPECIMENS:,} specimens."
                yield unreadable(item.source.name, f"{cause} Divide them among projects.", item.name)
                return
        yield item
    for path in scan.pictures if specimens else ():
        if path.resolve() not in photos:
            yield passed_over(path, "a picture that no landmarks belong to", quietly=True, may_hold_specimens=True)


def find_sheets(paths: Sequence[Path]) -> list[Path]:
    """Return the possible label sheets among the paths, or directly inside a folder among them."""
    found: list[Path] = []
    for path in paths:
        with suppress(OSError):
            found += sorted(path.iterdir(), key=formats.path_sort_key) if path.is_dir() else [path]
    sheets = (path for path in found if path.suffix.lower() in SHEET_SUFFIXES and not is_clutter(path))
    return [path for path in dict.fromkeys(sheets) if path.is_file()]


@dataclass
class _InputReader:
    """One pass over the files: sets of files first, then single arrays, then lists of specimens."""

    folders: list[list[Path]]
    options: ReadOptions
    progress: Progress
    readers: dict[Path, Reader | None] = field(default_factory=dict)
    """The reader of each file's arrays."""
    taken: set[Path] = field(default_factory=set)
    """The files that are dealt with, or belong to others."""
    failed_folders: set[Path] = field(default_factory=set)
    """The folders with a header that could not be read, whose data files then need no message of their own."""
    pictures: list[Path] = field(default_factory=list)
    """Those that were left unread, since they may be the photos behind the specimens."""
    done: float = 0

    def read(self) -> Iterator[Reading]:
        """Recognise every file, find the sets of files that make one specimen, and then read folder by folder."""
        for path in (path for files in self.folders for path in files):
            self.progress(0, f"Looking in {path.parent.name}")
            yield from _read_or_report(path, formats.name_of(path), partial(self._recognise, path))
        sets = FileSetFinder(self.readers, self.options, taken=self.taken)
        yield from sets.find(self._advance(_HEADER_SHARE * sum(reader is DICOM for reader in self.readers.values())))
        starting = defaultdict(list)
        for each in sets.found:
            starting[each.files[0].parent].append(each)
        for files in filter(None, self.folders):
            for each in starting[files[0].parent]:
                share = self._advance(len(each.files) * (1 - _HEADER_SHARE * (self.readers[each.files[0]] is DICOM)))
                yield from _read_or_report(each.source, each.name, partial(self._read_set, each, share))
            yield from self._read_single_files(
                [path for path in files if path in self.readers and path not in self.taken]
            )
        for path in (path for path in self.readers if path not in self.taken):
            yield from _read_or_report(path, formats.name_of(path), partial(self._left_over, path))

    def _recognise(self, path: Path) -> list[Reading]:
        self.readers[path] = formats.format_of(path)
        return []

    def _advance(self, count: float) -> Progress:
        """Return the progress of the next `count` files."""
        total, self.done = max(1, len(self.readers)), self.done + count
        return self.progress.part((self.done - count) / total, self.done / total)

    def _read_set(self, files: FileSet, progress: Progress) -> list[Reading]:
        progress(0, f"Reading {files.name}")
        stack = files.read(progress)
        stack = replace(stack, notices=(*files.notices, *stack.notices))
        return to_specimens(stack, files.name, files.source, self.options)

    def _read_single_files(self, files: list[Path]) -> Iterator[Reading]:
        """Read the files of one folder that belong to no set."""
        suspects: set[Path] = set()
        if self.options.kind is None:
            runs = numbered_runs([path for path in files if self.readers[path] in (PICTURES, TIFF)])
            suspects = {path for run in runs if slices.look_like_slices(list(run)) for path in run}
        ready: dict[Path, list[Reading]] = {}
        for number, path in enumerate(files):
            if number % _READ_AHEAD == 0:
                ready = self._read_small_pictures(files[number : number + _READ_AHEAD])
            if (reader := self.readers[path]) and path not in self.taken:
                self.taken.add(path)
                self._advance(1)(0, f"Reading {path.name}")
                for item in ready.get(path) or self._read_file(path, reader):
                    if isinstance(item, Problem):
                        self.failed_folders |= set() if reader.mark else {path.parent}
                    elif path in suspects:
                        notice = replace(slices.MAYBE_SLICES, specimens=(item.name,))
                        item = replace(item, notices=(*item.notices, notice))
                    yield item
        if lists := [path for path in files if path not in self.taken and record_readers(path, self.options.kind)]:
            yield from self._read_record_files(lists)

    def _read_small_pictures(self, files: list[Path]) -> dict[Path, list[Reading]]:
        """Read those of the files that are small pictures, on all cores. Large ones would fill the memory."""
        own = [each for each in files if self.readers[each] is PICTURES and PICTURES.serves(self.options.kind)]
        found = in_parallel(lambda path, _: self._read_file(path, PICTURES) if _is_small(path) else [], own)
        return dict(zip(own, found, strict=True))

    def _read_file(self, path: Path, reader: Reader) -> list[Reading]:
        return _read_or_report(path, formats.name_of(path), partial(self._read_arrays, path, reader))

    def _read_arrays(self, path: Path, reader: Reader) -> list[Reading]:
        if not reader.serves(self.options.kind):
            if reader in (PICTURES, TIFF, DICOM):
                self.pictures.append(path)
                return []
            raise MorphosortError(f"it holds an image or a volume, not {self.options.kind}. Import it on its own.")
        stacks = formats.read_arrays(path, reader)
        found: list[Reading] = []
        for number, stack in enumerate(stacks, 1):
            self.taken |= {each for part in stack.parts for each in (part, path.with_name(part.name))}
            name = formats.name_of(path) + (f" series {number}" if len(stacks) > 1 else "")
            found += _read_or_report(path, name, partial(to_specimens, stack, name, path, self.options))
        return found

    def _read_record_files(self, files: list[Path]) -> Iterator[Reading]:
        """Read the files of one folder that may list specimens."""
        folder, others = files[0].parent, {}
        alone: dict[str, list[str]] = defaultdict(list)
        may_be_log = self.options.kind is None and folder in self._array_folders
        photos = PhotoFinder(folder)

        def read(path: Path) -> list[Reading]:
            try:
                return read_records(path, self.options, photos, may_be_log=may_be_log)
            except NotSpecimensError as error:
                others[path] = error
                return []

        for path in files:
            self.taken.add(path)
            self._advance(1)(0, f"Reading {path.name}")
            yield from (found := _read_or_report(path, formats.name_of(path), partial(read, path)))
            alone[path.suffix] += [path.stem] * (len(found) == 1)
        for path, error in others.items():
            # Among files of one specimen each, it is either their sheet or a specimen that would be lost.
            is_odd = len(alone[path.suffix]) > 1 and not _mentions(path, alone[path.suffix])
            is_doubtful = error.is_doubtful or is_odd
            may_hold = is_doubtful or may_hold_points(path)
            yield passed_over(path, error, quietly=not is_doubtful, may_hold_specimens=may_hold)

    @cached_property
    def _array_folders(self) -> set[Path]:
        """The folders with pictures or volumes in them, or just below."""
        return {folder for path, reader in self.readers.items() if reader for folder in path.parents[:2]}

    def _left_over(self, path: Path) -> list[Reading]:
        problem = explain_unread(path, self.options.kind, may_be_data=path.parent in self.failed_folders)
        return [problem] if problem else []


def _is_small(picture: Path) -> bool:
    with suppress(MorphosortError):
        size = pictures.photo_size(picture)
        return size.width * size.height <= _SMALL_PIXELS
    return False


def _mentions(path: Path, names: Sequence[str]) -> bool:
    with suppress(OSError), path.open("rb") as file:
        text = file.read(2**20).replace(b"\0", b"").lower()
        return any(name.encode(errors="replace").lower() in text for name in names[:100])
    return False


def _read_or_report(path: Path, name: str, read: Callable[[], list[Reading]]) -> list[Reading]:
    """Return what `read` gives, or a problem if it fails. `path` is a file, or the folder of a set."""
    try:
        with formats.reading_errors(path=path):
            return read()
    except MorphosortError as error:
        return [unreadable(name if path.is_dir() else path.name, error, name)]
