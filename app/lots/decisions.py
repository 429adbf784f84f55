"""Taking a lot's decided specimens into the project that taught its model."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from morphosort.app.document.document import Document
from morphosort.app.document.loading import Loaded, load
from morphosort.engine.core.problems import count_of
from morphosort.engine.core.progress import Progress
from morphosort.engine.learning.model import Model
from morphosort.engine.project import edits, storage
from morphosort.engine.workflows.lots.sorting import decided_specimens

if TYPE_CHECKING:
    from morphosort.app.session import Session


def add_to_training(session: "Session", model: Model, lot: Document) -> None:
    """Opens that project, and makes one edit. A specimen that was added before takes its latest decision."""
    decided, source, window = decided_specimens(lot.project), lot.store, session.window

    def load_with_data(folder: Path, progress: Progress) -> Loaded:
        loaded = load(folder, progress)
        for key in {key for specimen in decided for key in specimen.array_keys() if key in source}:
            loaded.store.put(source.get(key))
        return loaded

    def add() -> None:
        assert session.workspace is not None
        document = session.workspace.document
        known = document.project.by_id
        new = [each for each in decided if each.id not in known]
        changed = [replace(was, label=s.label) for s in decided if (was := known.get(s.id)) and was.label != s.label]
        document.edit("Add the decisions", edits.add(edits.substitute(document.project, changed), new))
        session.workspace.pick([each.id for each in (*new, *changed)])
        text = f"{count_of(len(new), 'specimen')} added to {document.name} from the lot"
        text += f", and {len(changed):,} relabelled" * bool(changed)
        window.notices.post("added", f"{text}. Validate again to use them.")

    def into(path: Path) -> None:
        session.open(path, add, load_with_data)

    def into_chosen(path: Path) -> None:
        project = storage.heading_of(path)
        if project and (project.kind != model.kind or project.lot):
            window.notices.post("error", f"{path.stem} is not a project for teaching specimens of this kind.")
        elif project and project.id != model.project:
            question = f"{path.stem} is not the project that taught this model. Add the decisions to it all the same?"
            window.dialogs.choice(question, {"Add them": partial(into, path)})
        else:
            into(path)

    def choose() -> None:
        window.dialogs.folder("Choose the project that taught this model", into_chosen)

    known = dict.fromkeys([*window.preferences.places(model.project), *window.preferences.recent])
    copies = [folder for folder in known if (found := storage.heading_of(folder)) and found.id == model.project]
    if len(copies) > 1:
        lines = [f"{number}. {folder}" for number, folder in enumerate(copies, 1)]
        answers = {f"Copy {number}": partial(into, folder) for number, folder in enumerate(copies, 1)}
        question = f"The project that taught this model has {len(copies)} copies. Which should get the decisions?"
        window.dialogs.choice("\n\n".join([question, *lines]), {**answers, "Another…": choose})
    elif copies:
        into(copies[0])
    else:
        choose()
