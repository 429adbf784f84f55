"""Photos behind landmarks. They are only looked at, so they are stored as JPEG, at a tenth of the size."""

import io

import numpy as np
from PIL import Image

from morphosort.engine.core.arrays import Array
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.project.assets import PHOTO, Attachment
from morphosort.engine.project.store import Store
from morphosort.engine.project.types import Specimen


def put_photo(photo: Array, store: Store) -> str:
    content = io.BytesIO()
    Image.fromarray(np.ascontiguousarray(photo)).save(content, "JPEG", quality=93)
    return store.put(np.frombuffer(content.getvalue(), np.uint8))


def with_photo(specimen: Specimen, key: str, file_name: str = "") -> Specimen:
    return specimen.with_asset(PHOTO, Attachment(key, file_name=file_name or photo_name(specimen)))


def photo_name(specimen: Specimen) -> str:
    """Known even where the photo was not found."""
    photo = specimen.assets.get(PHOTO)
    return photo.file_name if isinstance(photo, Attachment) else ""


def get_photo(key: str, store: Store) -> Array:
    try:
        with Image.open(io.BytesIO(store.get(key).tobytes()), formats=["JPEG"]) as photo:
            return np.asarray(photo)
    except (OSError, Image.DecompressionBombError) as error:
        raise MorphosortError("its photo in the project folder is damaged.") from error
