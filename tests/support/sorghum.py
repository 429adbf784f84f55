"""The sorghum trays against the outlines that their authors drew."""

import json

import numpy as np
from scipy.spatial.distance import pdist

from morphosort.engine import api
from morphosort.engine.segment.layout import number_at
from morphosort.engine.workflows.trays import layout_of


def compared(path):
    """How many were drawn and how many split, and the length error of each drawn seed that has an outline to itself."""
    content = json.loads((path.parent / "outlines.json").read_text())
    [image] = (each["id"] for each in content["images"] if each["file_name"] == path.name)
    drawn = [
        np.reshape(each["segmentation"][0], (-1, 2)) for each in content["annotations"] if each["image_id"] == image
    ]
    opened = api.split(api.read(path))
    layout, rows = layout_of(opened.project.trays[0], opened.store), api.measure(opened).rows
    numbers = [number_at(layout, *(line.min(axis=0) + line.max(axis=0)) / 2) for line in drawn]
    errors = [
        rows[number - 1]["length"] / pdist(line).max() - 1
        for number, line in zip(numbers, drawn, strict=True)
        if number and numbers.count(number) == 1
    ]
    return len(drawn), len(rows), errors
