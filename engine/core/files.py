"""Atomic writing, and plain messages for the file system's errors."""

import errno
import hashlib
import os
import re
import shutil
import stat
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO

from platformdirs import user_data_path

from morphosort.engine.core.case import loosely_folded
from morphosort.engine.core.problems import MorphosortError


def data_folder() -> Path:
    """Return the folder of Morphosort's own data for this user. It may not exist yet."""
    return Path(os.environ.get("MORPHOSORT_HOME") or user_data_path("Morphosort", appauthor=False))


MAKER = "Made by Morphosort"
"""Pages and pictures carry this mark, by which they are known again. It is never translated."""
PARTIAL_SUFFIX = ".partial"
_RESERVED = re.compile(r"(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[\d¹²³]) *(\.|$)", re.IGNORECASE)
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f]')
_ON_WINDOWS = os.name == "nt"
_LONGEST_WINDOWS_FOLDER = 247
# Windows' own numbers for a share that has stopped answering. Python reports them all as EINVAL.
_SHARE_LOST = (51, 54, 55, 58, 59, 64, 121, 1231)
_SHARE_LOST_CAUSE = "its network drive does not answer. Reconnect it, and try again."

_OUT_OF_MEMORY = "it does not fit in memory. Close other programs, or crop it."
_TOO_MANY_FILES = "too many files are open. Close other programs, or raise the limit on open files."
_CAUSES = {errno.EMFILE: _TOO_MANY_FILES, errno.ENFILE: _TOO_MANY_FILES, errno.ENOMEM: _OUT_OF_MEMORY}
_BAD_OFFSET = (errno.EINVAL, errno.EOVERFLOW)
UNSUPPORTED = (errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL)
"""How a drive answers a request that it has no means for."""
_unfinished: dict[object, list[Path]] = {}
SCRATCH_FOLDERS: set[Path] = set()


class UnavailableError(MorphosortError):
    """A file could not be read, through no fault of its content. Another try may succeed."""


class WriteError(MorphosortError):
    """A file could not be written; what was there before is untouched."""


@contextmanager
def writing_to(path: Path, verb: str = "write") -> Iterator[None]:
    """Turn the system's errors within the block into a `WriteError` that names the cause."""
    try:
        yield
    except OSError as error:
        raise WriteError(f"Could not {verb} {path}: {cause_of(error, path)}") from error


@contextmanager
def remove_on_failure() -> Iterator[list[Path]]:
    """Yield a list for the files and folders that the block makes, and remove them if it does not finish."""
    made = _unfinished[key := object()] = list[Path]()
    try:
        yield made
    except BaseException:
        _remove(made)
        raise
    finally:
        del _unfinished[key]


def _remove(made: list[Path]) -> None:
    for path in reversed(made):
        with suppress(OSError):
            path.rmdir() if path.is_dir() else path.unlink()


def make_folder(path: Path, *, parents: bool = True) -> list[Path]:
    """Make a folder unless it is there. Returns those that are new, outermost first."""
    with writing_to(path, "make"), remove_on_failure() as made:
        new = list(takewhile(lambda each: not os.path.lexists(each), (path, *path.parents)))
        for each in {path, *new}:
            _require_allowed_name(each)
        made += reversed(new)
        path.mkdir(parents=parents, exist_ok=True)
    return made


@contextmanager
def atomic_write(path: Path, *, follow_link: bool = False) -> Iterator[BinaryIO]:
    """Write beside `path`, then swap the finished file in, with the permissions of the one that it replaces.

    `follow_link` is for a name that the user chose. A link inside a project must not lead our writing out of it.
    """
    _require_allowed_name(path)
    with writing_to(path), remove_on_failure() as made:
        target = Path(os.path.realpath(path)) if follow_link else path
        made.append(partial := target.with_name(f".{uuid.uuid4().hex[:12]}{PARTIAL_SUFFIX}"))
        inherits = os.name == "posix" and target.is_file() and not target.is_symlink()
        partial.touch(0o600 if inherits else 0o666, exist_ok=False)
        with partial.open("wb") as stream:
            if inherits:
                _copy_permissions(target, partial)
            yield stream
            stream.flush()
            _sync(stream)
        move_into_place(partial, target)


def move_into_place(source: Path, target: Path) -> None:
    """Rename `source` over `target`. On Windows, wait a little for a virus scanner or indexer to close either."""
    for pause in (0.02, 0.1, 0.3, 0.6) if _ON_WINDOWS else ():
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)


def _require_allowed_name(path: Path) -> None:
    """Refuse a name that Windows would take for a device, or for a hidden stream of another file."""
    if _ON_WINDOWS and (_RESERVED.match(path.name) or _FORBIDDEN.search(path.name)):
        raise WriteError(
            f"Windows does not allow the name {path.name}. Choose another, such as {file_name(path.name)}."
        )


def _copy_permissions(old: Path, new: Path) -> None:
    """Give `new` the owner, group, mode and access list of `old`, as far as the drive and our rights allow."""
    status = old.stat()
    for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
        with suppress(OSError):
            os.chown(new, owner, group)
    with suppress(OSError):
        shutil.copystat(old, new)
        os.utime(new)
    # What one group was allowed must not pass to another, which gets what everybody has.
    mode = stat.S_IMODE(status.st_mode)
    with suppress(OSError):
        new.chmod(mode if new.stat().st_gid == status.st_gid else mode & ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3)


def _sync(stream: BinaryIO) -> None:
    try:
        os.fsync(stream.fileno())
    except OSError as error:
        if error.errno not in UNSUPPORTED:
            raise


def discard_unfinished() -> None:
    """Remove what is half written, for a process that is about to end."""
    for folder in SCRATCH_FOLDERS.copy():
        shutil.rmtree(folder, ignore_errors=True)
    for made in reversed(list(_unfinished.values())):
        _remove(made)


def write_file(path: Path, content: bytes) -> None:
    with atomic_write(path) as stream:
        stream.write(content)


def cause_of(error: OSError, path: Path) -> str:
    """Return why `path` could not be written, and what to do about it."""
    if error.errno == errno.ENOSPC:
        return "the disk is full. Make room, or choose another place."
    if error.errno == errno.EDQUOT:
        return "your share of the disk is used up. Make room, or choose another place."
    if error.errno == errno.ENAMETOOLONG:
        return "the name is too long. Choose a shorter one."
    if error.errno in (errno.EMFILE, errno.ENFILE):
        return _TOO_MANY_FILES
    if getattr(error, "winerror", None) in _SHARE_LOST:
        return _SHARE_LOST_CAUSE
    if _is_too_long_for_windows(error):
        return "the path is too long for Windows. Choose a shorter name, or a folder nearer the top of the drive."
    if isinstance(error, FileNotFoundError):
        return "its folder or drive is not there. Reconnect it, or choose another place."
    # Windows refuses to replace a file that is open elsewhere; only the swap names two files.
    if isinstance(error, PermissionError) and error.filename2 is not None:
        return f"it is open in another program, or read-only. Close {path.name} there, or choose another name."
    if isinstance(error, PermissionError) or error.errno == errno.EROFS:
        return "the folder is read-only. Choose another place."
    return f"{error.strerror or error}. Choose another place."


def _is_too_long_for_windows(error: OSError) -> bool:
    """Whether the path's length is the likely cause. Windows reports a path that is too long as not found."""
    if not (_ON_WINDOWS and isinstance(error, FileNotFoundError) and error.filename):
        return False
    path = Path(error.filename2 or error.filename).absolute()
    return len(str(path)) > _LONGEST_WINDOWS_FOLDER and os.path.isdir(path.anchor)  # noqa: PTH112 (It never raises.)


def refuse_if_unavailable(error: BaseException, prefix: str = "") -> None:
    """Raise `UnavailableError` if the system, and not the file's content, caused `error` or what it wraps."""
    link: BaseException | None = error
    while link:
        if cause := _system_cause(link):
            raise UnavailableError(prefix + cause) from error
        link = link.__cause__ or link.__context__


@contextmanager
def parsing(message: str, prefix: str = "") -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into a `MorphosortError` with this message.

    If the system is at fault, and not the file, the message is `prefix` and that cause.
    """
    try:
        yield
    except MorphosortError:
        raise
    except Exception as error:
        refuse_if_unavailable(error, prefix)
        raise MorphosortError(message) from error


def _system_cause(error: BaseException) -> str:
    if isinstance(error, MemoryError) or (isinstance(error, RuntimeError) and "start new thread" in str(error)):
        return _OUT_OF_MEMORY
    if getattr(error, "winerror", None) in _SHARE_LOST:
        return _SHARE_LOST_CAUSE
    if isinstance(error, OSError) and _is_too_long_for_windows(error):
        return "it was not found, or its path is too long for Windows. Move it nearer the top of the drive."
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
    """Return the text as a file name that every system accepts, and that cannot lead out of its folder."""
    name = _FORBIDDEN.sub("_", text).lstrip(". ")[:120].rstrip(". ") or "_"
    return f"_{name}" if _RESERVED.match(name) else name


def hashed_name(name: str) -> str:
    """Return a file name that stands for `name` in any case, since drives differ in which names they tell apart."""
    return hashlib.sha256(loosely_folded(name).encode(errors="replace")).hexdigest()[:16]
