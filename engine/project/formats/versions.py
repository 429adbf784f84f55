"""The format version that projects, models and results carry."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from morphosort.engine.core.files import MAKER
from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.project.formats.migrations import upgraded_content

FORMAT_VERSION = 3
SOFTWARE_VERSION = version("morphosort")
MADE_BY = f"{MAKER} {SOFTWARE_VERSION}"
"""The footer of a report."""


class NewerFormatError(MorphosortError):
    pass


def wrap_content(name: str, content: Any) -> dict[str, Any]:
    """Return a document that holds the content, with the format's name and version."""
    return {"format": name, "version": FORMAT_VERSION, "software": SOFTWARE_VERSION, "content": content}


def unwrap_content(name: str, document: Any, path: Path) -> Any:
    """Return a document's content, upgraded to today's format."""
    if document["format"] != name:
        raise ValueError(f"it is not a {name}")
    if document["version"] > FORMAT_VERSION:
        raise NewerFormatError(
            f"{path.name} was saved by a newer Morphosort (format {document['version']}; this one reads up "
            f"to {FORMAT_VERSION}). Install the newer version to open it."
        )
    return upgraded_content(document["content"], document["version"])
