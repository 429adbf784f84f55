"""Editing the classes and groups of a project's specimens."""

from morphosort.app.controllers.context import Context
from morphosort.engine.importing.labelling import class_named
from morphosort.engine.project import edits


class LabelController:
    def __init__(self, context: Context) -> None:
        self._context, self._document, self._dialogs = context, context.document, context.window.dialogs
        context.bind("new-class", self._new_class, context.needs_selection)
        context.browser.class_key_pressed.connect(self.give)
        context.browser.new_class_key_pressed.connect(self._new_class)
        context.bind("set-group", self._set_group, context.needs_selection)
        context.bind(
            "rename-class",
            self._rename,
            lambda: "" if self._current_class else "Select a specimen of that class first.",
        )

    @property
    def _current_class(self) -> str:
        return self._document.current.label if self._document.current else ""

    def give(self, name: str, ids: tuple[str, ...] = ()) -> None:
        document = self._document
        document.edit(
            f"Label as {name}" if name else "Take the class away",
            edits.change(document.project, ids or document.selection, label=name),
        )

    def _new_class(self) -> None:
        self._context.pausing.emit()
        ids = self._document.selection

        def named(name: str) -> None:
            document, notices = self._document, self._context.window.notices
            alike = class_named(name, document.project.classes)
            self.give(name, ids)

            def merge(kept: str) -> None:
                notices.withdraw("merged")
                document.edit("Merge classes", edits.rename_classes(document.project, {name: kept}))

            if alike and alike != name:
                text = f"“{name}” and “{alike}” differ only by case, and are now two classes."
                notices.post("merged", text, {"Merge them": lambda: merge(alike)})

        self._dialogs.text("New class", "Name of the class", "", lambda name: named(name) if name else None)

    def _rename(self) -> None:
        old, document = self._current_class, self._document
        prompt = "New name. An existing name merges the two classes."
        self._dialogs.text(
            "Rename the class",
            prompt,
            old,
            lambda name: document.edit("Rename a class", edits.rename_classes(document.project, {old: name or old})),
        )

    def _set_group(self) -> None:
        document, ids = self._document, self._document.selection
        self._dialogs.text(
            "Group",
            "Specimens of one group are never split between teaching and testing.",
            document.selected[0].group,
            lambda name: document.edit("Set the group", edits.change(document.project, ids, group=name)),
        )
