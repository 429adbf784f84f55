"""The largest inputs accepted, and checks that refuse work before memory or disk is taken."""

import math
import shutil
from collections.abc import Sequence
from pathlib import Path

import psutil

from morphosort.engine.core.problems import MorphosortError

MAX_PIXELS = 250_000_000
MAX_VOXELS = 2560**3
MAX_LANDMARKS = 10_000
MAX_SPECIMENS = 250_000
MAX_CLASSES = 1000
MAX_TEXT_BYTES = 2**29
MAX_ARCHIVE_BYTES = 2**32


def require_within(count: int, limit: int, what: str) -> None:
    """Refuse a count above the limit. `what` is a plural noun, such as 'pixels'."""
    if count > limit:
        raise MorphosortError(f"it claims {count:,} {what}, and the limit is {limit:,}")


def require_memory(shape: Sequence[int], item_bytes: int, advice: str = "Close other programs.") -> None:
    needed = math.prod(shape) * item_bytes
    # Asking the system takes longer than the work on a small array.
    if needed > 2**19 and needed > (free := psutil.virtual_memory().available):
        raise MorphosortError(
            f"this needs {_size_in_words(needed)} of memory, and {_size_in_words(free)} is free. {advice}"
        )


def require_disk(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if needed > free:
        raise MorphosortError(
            f"this needs {_size_in_words(needed)} on the disk that holds {folder}, and {_size_in_words(free)} is free. "
            "Make room, or save the project on another disk."
        )


def _size_in_words(byte_count: int) -> str:
    return f"{byte_count / 1e9:,.1f} GB" if byte_count >= 1e9 else f"{byte_count / 1e6:,.0f} MB"
