"""The eraser's cuts, drawing from slice to slice, and a click on a grain that was taken out."""

import numpy as np
import pytest
import tifffile

from morphosort.engine.segment.layout import Layout, number_at, places, remove
from morphosort.engine.segment.painting import Region, erased, outlined, painted
from morphosort.engine.segment.scans.finder import add_object_at, find_objects


def sizes(layout):
    return sorted(np.bincount(layout.labels.ravel())[1:].tolist())


@pytest.mark.parametrize(("at", "left"), [(50, [380, 380]), (85, [730])])
def test_the_eraser_cuts_a_specimen_in_two_and_leaves_no_crumb(at, left):
    labels = np.zeros((30, 100), np.uint16)
    labels[10:20, 10:90] = 1
    assert sizes(erased(Layout(labels, labels.shape), Region(np.array([[at, 0], [at, 30]]), 2))) == left


@pytest.mark.parametrize(("tool", "radius"), [(painted, 2), (outlined, None)])
def test_a_drawing_continues_the_specimen_of_the_next_slice_and_no_other(tool, radius):
    labels = np.zeros((12, 30, 30), np.uint16)
    labels[2:5, 8:22, 8:22] = 1
    layout, corners = Layout(labels, labels.shape), np.array([[10, 10], [20, 10], [20, 20], [10, 20]], float)
    (grown,) = sizes(tool(layout, Region(corners, radius, 0, 5.5)))
    assert sizes(tool(layout, Region(corners, radius, 0, 8.5))) == [grown - labels.sum(), labels.sum()]


def test_a_click_outlines_a_barley_grain_as_the_finder_did(real_data):
    volume = tifffile.imread(max((real_data / "volumes/barley").glob("*.tif")))
    layout, overlaps = find_objects(volume).layout, []
    for place in places(layout)[::4]:
        again = add_object_at(remove(layout, place.number), volume, *place.point)
        was, now = layout.labels == place.number, again.labels == number_at(again, *place.point)
        overlaps.append((was & now).sum() / (was | now).sum())
    assert min(overlaps) > 0.8
