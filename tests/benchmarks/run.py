"""Measure Morphosort: `run.py` for speed, or name suites or parts, such as `accuracy` or `accuracy.knees`."""

import sys
from importlib import import_module
from pathlib import Path

SUITES = sorted(path.stem for path in Path(__file__).parent.glob("*.py") if "\nPARTS = " in path.read_text("utf-8"))


def main(names):
    sys.path.append(str(Path(__file__).parents[1] / "support"))
    sys.stdout.reconfigure(line_buffering=True)
    for name in names or ("speed", "responsiveness", "scale"):
        suite, _, part = name.partition(".")
        if suite not in SUITES:
            sys.exit(f"There is no suite {suite}. Choose from: {', '.join(SUITES)}.")
        module = import_module(suite)
        for measure in [getattr(module, part)] if part else module.PARTS:
            measure()


if __name__ == "__main__":
    main(sys.argv[1:])
