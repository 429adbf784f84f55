"""Curves that were digitised the other way round, or in another order. Their semilandmarks would not correspond."""

from contextlib import suppress

import numpy as np

from morphosort.engine.core.codes import Code
from morphosort.engine.core.problems import Finding, MorphosortError
from morphosort.engine.features.sample import Sample
from morphosort.engine.kinds.landmarks.geometry import shapes
from morphosort.engine.kinds.landmarks.geometry.curves import Scheme, points_with_semilandmarks, usual_curve_count
from morphosort.engine.project.specimens import commonest_shape

_STOPS, _FEWEST = 7, 5
"""The points compared on each curve, and the fewest specimens from which a median curve is taken."""
_FAR_BETTER = 1 / 3


def curve_faults(sample: Sample) -> list[Finding]:
    """Report each curve that fits another of the median curves, or a reversed one, far better than its own."""
    if not (curves := usual_curve_count(sample)):
        return []
    layout, found = commonest_shape(sample.specimens), {}
    scheme = Scheme(layout[0], curves, _STOPS)
    for each in sample.specimens:
        with suppress(MorphosortError):
            if each.shape == layout and layout[0] >= layout[1] and not each.points.missing:
                found[each.id] = points_with_semilandmarks(each, scheme, sample.store)
    if len(found) < _FEWEST:
        return []
    points = np.array(list(found.values()))
    mean = shapes.extrinsic_mean(shapes.preshapes(points[:, : scheme.landmarks]))
    posed = np.array([shapes.superimpose(each[: scheme.landmarks], mean, each)[scheme.rows] for each in points])
    usual = np.median(posed, axis=0)
    # `misfits` is specimens × curves × (each median curve, and then each one reversed).
    courses = np.concatenate([usual, usual[:, ::-1]])
    misfits = np.linalg.norm(posed[:, :, None] - courses, axis=(3, 4))
    own, ids, findings = misfits[:, range(curves), range(curves)], list(found), []
    for row, curve in np.argwhere((misfits.min(axis=2) < _FAR_BETTER * own) & (own > 2 * np.median(own, axis=0))):
        other = misfits[row, curve].argmin() % curves
        fault = (
            "runs the other way from the others'" if other == curve else f"lies where the others have curve {other + 1}"
        )
        message = f"Curve {curve + 1} {fault}. To use semilandmarks, digitise it again or exclude the specimen."
        findings.append(Finding(Code.ODD_CURVE, message, (ids[row],)))
    return findings
