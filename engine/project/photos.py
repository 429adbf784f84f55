"""Photos behind landmarks. No grey value is measured on them, so they are stored as JPEG, at a tenth of the size."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.project.assets import PHOTO, Attachment
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Specimen


def _packed(photo: Array) -> Array:
    content = io.BytesIO()
    Image.fromarray(np.ascontiguousarray(photo)).save(content, "JPEG", quality=93)
    return np.frombuffer(content.getvalue(), np.uint8)


def put_photo(photo: Array, store: Store) -> str:
    return store.put(_packed(photo))


def with_photo(specimen: Specimen, key: str, file_name: str = "") -> Specimen:
    return specimen.with_asset(PHOTO, Attachment(key, file_name=file_name or photo_name(specimen)))


def photo_name(specimen: Specimen) -> str:
    """Known even where the photo was not found."""
    photo = specimen.assets.get(PHOTO)
    return photo.file_name if isinstance(photo, Attachment) else ""


def with_photo_at(specimen: Specimen, path: Path) -> Specimen:
    """With a photo that is read only if it is needed."""
    return specimen.with_asset(PHOTO, Attachment("", file_name=photo_name(specimen), source=str(path)))


def photo_id(specimen: Specimen, store: Store) -> str:
    """The same for the same photo; '' if it has none at hand."""
    photo = specimen.assets.get(PHOTO)
    return "" if not isinstance(photo, Attachment) else photo.key if photo.key in store else photo.source


def as_stored(photo: Array) -> Array:
    """The pixels that a copy would have."""
    return _unpacked(_packed(photo))


def get_photo(key: str, store: Store) -> Array:
    return _unpacked(store.get(key))


def photo_height(key: str, store: Store) -> int:
    with Image.open(io.BytesIO(store.get(key).tobytes()), formats=["JPEG"]) as photo:
        return photo.height


def _unpacked(content: Array) -> Array:
    try:
        with Image.open(io.BytesIO(content.tobytes()), formats=["JPEG"]) as photo:
            return np.asarray(photo)
    except (OSError, Image.DecompressionBombError) as error:
        raise MorphosortError("its photo in the project folder is damaged.") from error
