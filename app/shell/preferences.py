"""What is remembered on this computer: recent projects, the arrangement of panels, and unnamed work."""

import glob
import json
import re
import uuid
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings

from morphosort.engine.core.files import data_folder, file_name
from morphosort.widgets.panels.home import ModelTile

_MOST_RECENT, _MOST_RECENT_LOTS = 12, 5
_FILED = re.compile(r"Lot [0-9-]{10} [0-9]{4} [0-9a-f]{6}")


def home() -> Path:
    path = data_folder()
    path.mkdir(parents=True, exist_ok=True)
    return path.resolve()


def unnamed_root() -> Path:
    return home() / "unnamed"


def unnamed_folder(name: str, key: str = "") -> Path:
    """Return a folder in which work is saved until it is given a name."""
    return unnamed_root() / (key or uuid.uuid4().hex[:12]) / f"{file_name(name)[:60]}.morphosort"


def unnamed_folders() -> list[Path]:
    # Path.glob fails if a worker, or another window, deletes a folder meanwhile.
    return [unnamed_root() / each for each in glob.glob("*/*.morphosort", root_dir=unnamed_root())]  # noqa: PTH207


def is_unnamed(folder: Path) -> bool:
    return folder.parent.parent == unnamed_root()


def _tile_of(path: Path, summary: str) -> ModelTile:
    return ModelTile(path, summary, home() / "model pictures" / f"{uuid.uuid5(uuid.NAMESPACE_URL, path.as_uri())}.png")


class Preferences:
    def __init__(self) -> None:
        self._settings = QSettings(str(home() / "preferences.ini"), QSettings.Format.IniFormat)

    def text(self, key: str, default: str = "") -> str:
        return str(self._settings.value(key, default))

    def state(self, key: str) -> QByteArray:
        return QByteArray.fromBase64(self.text(key).encode())

    def remember(self, key: str, value: str | QByteArray) -> None:
        self._settings.setValue(key, value if isinstance(value, str) else bytes(value.toBase64().data()).decode())
        self._settings.sync()

    def forget(self, key: str) -> None:
        """Remove a key and all that is stored under it."""
        self._settings.remove(key)

    @property
    def recent(self) -> list[Path]:
        return [Path(line) for line in self.text("recent").splitlines()]

    def note_recent(self, folder: Path, *, keep: bool = True) -> None:
        folders = [*([folder] if keep else []), *(each for each in self.recent if each != folder)]
        self.remember("recent", "\n".join(map(str, folders[:_MOST_RECENT])))

    def note_lot(self, folder: Path, title: str) -> None:
        """Put a lot on the home page. Only the last few stay, as they would soon crowd out the projects."""
        titles = [*({str(folder): title} | {k: v for k, v in self._lot_titles.items() if k != str(folder)}).items()]
        self.remember("lot-titles", json.dumps(dict(titles[:_MOST_RECENT_LOTS])))
        for old, _ in titles[_MOST_RECENT_LOTS:]:
            self.note_recent(Path(old), keep=False)
        if not is_unnamed(folder):
            self.note_recent(folder)
            if folder.parent not in self.lot_places:
                self._note_lot_place(folder)

    @property
    def _lot_titles(self) -> dict[str, str]:
        with suppress(ValueError, TypeError):
            return dict(json.loads(self.text("lot-titles", "{}")))
        return {}

    def title_of(self, folder: Path) -> str:
        return self._lot_titles.get(str(folder), folder.stem).partition("  –  ")[0]

    @property
    def models(self) -> list[ModelTile]:
        """The models of the home page, the one that was last used first."""
        pairs = (line.partition("\t") for line in self.text("models").splitlines())
        return [_tile_of(Path(path), summary.replace("\t", "\n")) for path, _, summary in pairs]

    def note_model(self, path: Path, summary: str) -> ModelTile:
        tile = _tile_of(path.resolve(), summary)
        self._keep_models([tile, *(each for each in self.models if each.path != tile.path)])
        return tile

    def forget_model(self, path: Path) -> None:
        self._keep_models([each for each in self.models if each.path != path])

    def _keep_models(self, tiles: list[ModelTile]) -> None:
        self.remember("models", "\n".join("\t".join([str(each.path), *each.summary.splitlines()]) for each in tiles))

    @property
    def lot_details(self) -> dict[str, str | int]:
        """What a new lot takes over from the last: its operator, and the lab's choice of spot check."""
        size = self.text("spot-check")
        return {"operator": self.text("operator")} | ({"spot_check": int(size)} if size.isdecimal() else {})

    def specification(self, teaching_project: str) -> str:
        """Return the name of the specification that was last chosen with this project's models."""
        return self.text(f"specification/of {teaching_project}")

    def note_specification(self, teaching_project: str, name: str) -> None:
        self.remember(f"specification/of {teaching_project}", name)

    @property
    def lots_folder(self) -> Path:
        """Where new lots are kept."""
        return Path(self.text("lots-folder") or home() / "lots")

    @property
    def lot_places(self) -> list[Path]:
        """Every folder that lots have been kept in, and the lots that were saved elsewhere."""
        return list(dict.fromkeys([self.lots_folder, *map(Path, self.text("lot-places").splitlines())]))

    def keep_lots_in(self, folder: Path) -> None:
        self._note_lot_place(folder)
        self.remember("lots-folder", str(folder))

    def _note_lot_place(self, place: Path) -> None:
        self.remember("lot-places", "\n".join(map(str, dict.fromkeys([*self.lot_places, place]))))

    def is_filed(self, folder: Path) -> bool:
        """Return whether Morphosort, and not the user, chose this folder's place."""
        return is_unnamed(folder) or (folder.parent == self.lots_folder and bool(_FILED.fullmatch(folder.stem)))

    def places(self, project_id: str) -> list[Path]:
        """Return every folder in which this project has been open. A copy of a project has the same id."""
        return [Path(line) for line in self.text(f"projects/{project_id}").splitlines()]

    def note_place(self, project_id: str, folder: Path) -> None:
        self.remember(f"projects/{project_id}", "\n".join(map(str, dict.fromkeys([*self.places(project_id), folder]))))

    def openable(self) -> list[tuple[Path, str]]:
        """Return unnamed work, newest first, and then recent projects, each with a line to show."""
        manifests, titles = [], self._lot_titles
        for folder in unnamed_folders():
            with suppress(OSError):
                manifests.append(((folder / "project.jsonl").stat().st_mtime, folder))
        unnamed = [
            (
                folder,
                titles.get(str(folder))
                or f"{folder.stem}  –  not named yet, {datetime.fromtimestamp(time):%Y-%m-%d %H:%M}",
            )
            for time, folder in sorted(manifests, reverse=True)
        ]
        return [*unnamed, *((each, titles.get(str(each)) or f"{each.stem}  –  {each.parent}") for each in self.recent)]
