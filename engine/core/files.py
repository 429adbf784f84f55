"""Writing a file so that a crash or a full disk leaves the previous copy whole."""

import errno
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from morphosort.engine.core.problems import MorphosortError

MAKER = "Made by Morphosort"
"""Reports, plots and TPS files carry these words, by which they are known again."""
PARTIAL_SUFFIX = ".partial"
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)

_OUT_OF_MEMORY = "it does not fit in memory. Close other programs, or crop it."
_TOO_MANY_FILES = "too many files are open. Close other programs, or raise the limit on open files."
_CAUSES = {errno.EMFILE: _TOO_MANY_FILES, errno.ENFILE: _TOO_MANY_FILES, errno.ENOMEM: _OUT_OF_MEMORY}
_BAD_OFFSET = (errno.EINVAL, errno.EOVERFLOW)
_unfinished: set[Path] = set()
SCRATCH_FOLDERS: set[Path] = set()


class UnavailableError(MorphosortError):
    """A file could not be read, through no fault of its content. Another try may succeed."""


class WriteError(MorphosortError):
    """A file could not be written; what was there before is untouched."""


def make_folder(path: Path, *, parents: bool = True) -> None:
    try:
        path.mkdir(parents=parents, exist_ok=True)
    except OSError as error:
        raise WriteError(f"Could not make {path}: {cause_of(error, path)}") from error


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write beside `path`, then swap the finished file in."""
    partial = path.with_name(f".{uuid.uuid4().hex[:12]}{PARTIAL_SUFFIX}")
    _unfinished.add(partial)
    try:
        with partial.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    except OSError as error:
        raise WriteError(f"Could not write {path}: {cause_of(error, path)}") from error
    finally:
        with suppress(OSError):
            partial.unlink()
        _unfinished.discard(partial)


def discard_unfinished() -> None:
    """For a process that is about to end in the middle of writing."""
    for partial in _unfinished.copy():
        with suppress(OSError):
            partial.unlink()
    for folder in SCRATCH_FOLDERS.copy():
        shutil.rmtree(folder, ignore_errors=True)


def write_file(path: Path, content: bytes) -> None:
    with replacing(path) as stream:
        stream.write(content)


def cause_of(error: OSError, path: Path) -> str:
    if error.errno == errno.ENOSPC:
        return "the disk is full. Make room, or choose another place."
    if error.errno in (errno.EMFILE, errno.ENFILE):
        return _TOO_MANY_FILES
    if isinstance(error, FileNotFoundError):
        return "its folder or drive is not there. Reconnect it, or choose another place."
    # Windows refuses to replace a file that is open elsewhere; only the swap names two files.
    if isinstance(error, PermissionError) and error.filename2 is not None:
        return f"it is open in another program, or read-only. Close {path.name} there, or choose another name."
    if isinstance(error, PermissionError) or error.errno == errno.EROFS:
        return "the folder is read-only. Choose another place."
    return f"{error.strerror or error}. Choose another place."


def refuse_if_unavailable(error: BaseException, prefix: str = "") -> None:
    """To be called before a file is said to be damaged. Libraries wrap the system's errors in their own."""
    link: BaseException | None = error
    while link:
        if cause := _outside_cause(link):
            raise UnavailableError(prefix + cause) from error
        link = link.__cause__ or link.__context__


def _outside_cause(error: BaseException) -> str:
    if isinstance(error, MemoryError) or (isinstance(error, RuntimeError) and "start new thread" in str(error)):
        return _OUT_OF_MEMORY
    if isinstance(error, FileNotFoundError):
        return "it was not found. Check the name, and that its drive is connected."
    if isinstance(error, PermissionError):
        return "it may not be opened (permission denied). Close other programs, or ask for access."
    if isinstance(error, IsADirectoryError):
        return "it is a folder. Give the name of a file."
    if isinstance(error, ImportError) and not isinstance(error, ModuleNotFoundError):
        return f"the library that reads it could not be loaded ({error})."
    # Decoders raise OSError with no number, and a damaged offset makes a seek invalid.
    if isinstance(error, OSError) and error.errno and error.errno > 0 and error.errno not in _BAD_OFFSET:
        return _CAUSES.get(error.errno, f"it could not be read ({error.strerror}). Check its drive, and try again.")
    return ""


def file_name(text: str) -> str:
    """A name that every system accepts, and that cannot lead out of its folder."""
    name = re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", text).strip(". ")[:120] or "_"
    return f"_{name}" if _RESERVED.match(name) else name
