"""Where the network's weights are kept, and how they get there. This is the only module that goes online."""

import hashlib
import os
import tempfile
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from threading import Thread

from platformdirs import user_data_path

from morphosort.engine.core.files import make_folder, refuse_if_unavailable, write_file
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.core.progress import SILENT, Progress

REPOSITORY = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
FILE_NAME = "model.safetensors"
SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
SIZE = 88_249_960

REMEDY = "Choose Help → Install the pretrained network, or run “morphosort weights”."


def weights_path() -> Path:
    folder = os.environ.get("MORPHOSORT_WEIGHTS") or user_data_path("Morphosort", appauthor=False) / "weights"
    return Path(folder) / FILE_NAME


def installed() -> bool:
    """A quick look. The content is checked when it is installed, and whenever it is loaded."""
    return _has_right_size(weights_path())


def missing() -> str:
    """What is lacking and what to do about it, or nothing."""
    return "" if installed() else f"The pretrained network is not installed on this computer. {REMEDY}"


def read_weights() -> bytes:
    if reason := missing():
        raise MorphosortError(reason)
    if content := _genuine(weights_path()):
        return content
    raise MorphosortError(f"The pretrained network's file, {weights_path()}, is damaged. {REMEDY}")


def install_weights(source: str | os.PathLike[str] | None = None, progress: Progress = SILENT) -> Path:
    """Take them from a folder or a file, or else from the model hub unless they are here already."""
    target = weights_path()
    if source is None and _genuine(target):
        return target
    content = _fetched(progress) if source is None else _found_in(Path(source))
    make_folder(target.parent)
    write_file(target, content)
    return target


def _has_right_size(path: Path) -> bool:
    try:
        return path.stat().st_size == SIZE
    except OSError:
        return False


def _genuine(path: Path) -> bytes | None:
    if not _has_right_size(path):
        return None
    try:
        content = path.read_bytes()
    except OSError as error:
        refuse_if_unavailable(error, f"Could not read {path}: ")
        return None
    return content if hashlib.sha256(content).hexdigest() == SHA256 else None


def _found_in(source: Path) -> bytes:
    """The hash identifies the file, so it may have been renamed, or lie in a subfolder."""
    if not source.exists():
        raise MorphosortError(f"{source} was not found. Check the name, and that its drive is connected.")
    patterns = ("/".join(["*"] * depth + ["*.safetensors"]) for depth in range(4))
    candidates = [source] if source.is_file() else [path for pattern in patterns for path in source.glob(pattern)]
    for path in candidates:
        if content := _genuine(path):
            return content
    cause = f"{candidates[0]} is damaged, or is another network's" if candidates else f"{source} holds no {FILE_NAME}"
    raise MorphosortError(f"{cause}. Get {FILE_NAME} (88 MB) from huggingface.co/{REPOSITORY}, and try again.")


def _fetched(progress: Progress) -> bytes:
    """The hub's client cannot be interrupted, so it runs in a thread that Cancel leaves behind."""
    folder = tempfile.TemporaryDirectory(prefix="morphosort-", ignore_cleanup_errors=True)
    outcome: Future[bytes | None] = Future()

    def fetch() -> None:
        try:
            with folder:
                content = _genuine(_download(Path(folder.name)))
            outcome.set_result(content)
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=fetch, daemon=True).start()
    while wait([outcome], timeout=0.1).not_done:
        arrived = 0
        with suppress(OSError):
            arrived = sum(path.stat().st_size for path in Path(folder.name).rglob("*"))
        progress(min(arrived / SIZE, 1), "Fetching the pretrained network")
    instead = f"get {FILE_NAME} from huggingface.co/{REPOSITORY} on another computer and install it from its folder"
    if error := outcome.exception():
        raise MorphosortError(
            f"The pretrained network could not be fetched ({type(error).__name__}). "
            f"Check the internet connection, or {instead}."
        ) from error
    if content := outcome.result():
        return content
    raise MorphosortError(f"What arrived is not the pretrained network. Try again, or {instead}.")


def _download(folder: Path) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError

    try:
        return Path(hf_hub_download(REPOSITORY, FILE_NAME, revision=REVISION, local_dir=folder, token=False))
    except (HfHubHTTPError, EntryNotFoundError):
        # A mirror may serve only the main branch.
        return Path(hf_hub_download(REPOSITORY, FILE_NAME, local_dir=folder, token=False))
