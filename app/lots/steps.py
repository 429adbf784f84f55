"""The steps of sorting a lot."""

from morphosort.app.controllers.context import Context
from morphosort.app.shell.docks import STEP, Column
from morphosort.app.shell.steps import Step
from morphosort.widgets.panels.step import StepPanel


def lot_steps(context: Context) -> list[Step]:
    button = context.window.commands.button
    importing = StepPanel(button("import-files"), primary=button("import-folder", primary=True))
    importing.say("Bring in today's lot", "Drop its files or folders anywhere on the window.")
    signing = StepPanel(button("export-answers"), button("new-lot"), primary=button("report", primary=True))
    signing.say("Keep a record of this lot")
    context.imported.connect(lambda: context.window.steps.go("review"))
    return [
        Step(
            "import",
            "Import",
            "tray-arrow-down",
            lambda: (Column(0.38, "Specimens"), Column(0.38, "Viewer"), Column(0.24, STEP, "Check")),
            panel=importing,
            done=lambda: bool(context.document.project.specimens),
        ),
        Step(
            "review",
            "Review",
            "eye-check-outline",
            lambda: (Column(0.38, "Specimens"), Column(0.36, "Viewer"), Column(0.26, ("Review", "Check"))),
        ),
        Step(
            "sign-off",
            "Sign off",
            "draw-pen",
            lambda: (Column(0.24, "Specimens"), Column(0.54, "Lot"), Column(0.22, STEP)),
            panel=signing,
        ),
    ]
