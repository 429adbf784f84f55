"""The list of commands, and the parser of the command line."""

from argparse import ArgumentParser
from importlib import import_module

from morphosort.engine.project.formats.versions import SOFTWARE_VERSION

COMMANDS = {
    "inspect": ("study_commands", "List what was read, with any problems."),
    "evaluate": ("model_commands", "Validate in five folds, or on a separate test set."),
    "train": ("model_commands", "Validate, teach and save a model."),
    "classify": ("lot_commands", "Sort specimens with a saved model."),
    "count": ("lot_commands", "Count, weigh and measure a lot, with no model."),
    "score": ("model_commands", "Score a saved model on labelled specimens or reviewed lots, or compare two."),
    "lots": ("lot_commands", "List kept lots, with their verdicts and shares."),
    "grades": ("lab_commands", "List, show, keep or save specifications."),
    "lab": ("lab_commands", "Show or change the lab's settings, and hand over the reports that wait."),
    "daily": ("lab_commands", "Make the daily check with a picture of a reference tray."),
    "compare": ("study_commands", "Compare methods against training size."),
    "scales": ("kinds.images", "Run the crop study: the good class against the rest."),
    "distances": ("kinds.volumes", "Measure distances between volumes, or between the frames of one sequence."),
    "split": ("tray_commands", "Find the specimens on a tray, or in a CT scan."),
    "measure": ("tray_commands", "Measure each specimen."),
    "place": ("kinds.placing", "Place landmarks on photos, learning from some that are digitised."),
    "suggest": ("study_commands", "Name the unlabelled specimens to label next."),
    "study": ("study_commands", "Run any study of the window, and print its tables."),
    "weights": ("weights_command", "Install the pretrained networks, from their hub or from a folder."),
}
"""Each command's module and help. The module has the functions `NAME` and `add_NAME_arguments`."""


def build_parser(chosen: str) -> ArgumentParser:
    """Return a parser that lists every command. Only the `chosen` one is imported and given its arguments."""
    parser = ArgumentParser(
        prog="morphosort",
        description="Find, measure, sort and grade specimens in x-rays, photos, landmarks or volumes. "
        "Without a command, the window opens, on any project, model or files that are named.",
    )
    parser.add_argument("--version", action="version", version=f"Morphosort {SOFTWARE_VERSION}")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (module_name, summary) in COMMANDS.items():
        command = subparsers.add_parser(name, help=summary, description=summary)
        if name == chosen:
            module = import_module(f"morphosort.app.cli.{module_name}")
            command.set_defaults(function=getattr(module, name))
            command.add_argument("--json", action="store_true", help="print one JSON object")
            getattr(module, f"add_{name}_arguments")(command)
    return parser
