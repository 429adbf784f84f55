"""Elliptic Fourier analysis of closed outlines (Kuhl and Giardina 1982), in complex form.

An outline is z(t) = Σ cₖ exp(ikt), for k from −H to H. The terms k and −k together trace the ellipse of harmonic k.
Sampled at `OUTLINE_POINTS` equal steps of t, it is a set of points that every method for landmarks can take, and by
Parseval's theorem the distances between such shapes are those between their coefficients.
"""

import numpy as np

from morphosort.engine.core.arrays import Array
from morphosort.engine.features.vectors import evenly_spaced
from morphosort.engine.kinds.landmarks.geometry.shapes import as_points, extrinsic_mean, from_points

OUTLINE_POINTS, MOST_HARMONICS = 96, 40
FREQUENCIES = np.fft.fftfreq(OUTLINE_POINTS, 1 / OUTLINE_POINTS).round()
ANY, UPRIGHT, EITHER_SIDE = POSES = "any", "upright", "either-side"
"""How the specimens lie: at any angle, all the same way up, or at any angle and on either face."""
_SHIFTS = 4 * OUTLINE_POINTS
"""How many starts are tried when two outlines are matched."""
LOW_HARMONICS = 10
_LOW = (np.abs(FREQUENCIES) <= LOW_HARMONICS) & (FREQUENCIES != 0) & (FREQUENCIES != 1)
"""The terms of the tangent that are compared. Differentiating magnifies the noise of higher ones."""
_TURNS = 48
"""How many starts `rotation_kernel` averages over."""
_MOST_FOR_THE_MEAN, _CANDIDATES, _ROUNDS = 300, 12, 8


def signed_area(points: Array) -> float:
    """Return the area within (k, 2) points, which is negative if they run clockwise with y up."""
    z = from_points(points - points.mean(axis=0))
    return float((z.conj() * np.roll(z, -1)).imag.sum() / 2)


def fourier_coefficients(points: Array) -> Array:
    """Return the exact cₖ of a polygon of (k, 2) points, in the order of `FREQUENCIES`, with t along its length.

    It is traced anticlockwise from an end of the first ellipse's major axis, so neither the first point nor the
    direction of the polygon matters.
    """
    z = from_points(points if signed_area(points) > 0 else points[::-1])
    z = z[z != np.roll(z, -1)]
    steps = np.roll(z, -1) - z
    lengths = np.abs(steps)
    times = 2 * np.pi * (lengths.cumsum() - lengths) / lengths.sum()
    velocities = steps / lengths * lengths.sum() / (2 * np.pi)
    k = FREQUENCIES[1:]
    c = np.exp(-1j * np.outer(k, times)) @ (np.roll(velocities, 1) - velocities) / (2 * np.pi * k**2)
    c = np.append(np.average(z + steps / 2, weights=lengths), c)
    c *= np.exp(0.5j * np.angle(c[-1] / c[1]) * FREQUENCIES)
    # The axis has two ends. Starting at the other one changes the sign of this ratio.
    ratio = (c[2] + c[-2]) / c[1]
    coefficients: Array = c if ratio.real + ratio.imag >= 0 else c * (-1) ** FREQUENCIES
    return coefficients


def outline_points(coefficients: Array, harmonics: int) -> Array:
    """Return the (..., `OUTLINE_POINTS`, 2) points of outlines that are rebuilt from their first harmonics."""
    return as_points(np.fft.ifft(coefficients * (np.abs(FREQUENCIES) <= harmonics), norm="forward"))


def cumulative_power(coefficients: Array) -> Array:
    """Return, for 1 to `MOST_HARMONICS` harmonics, the mean share that they hold of the power beyond the first.

    The first is left out because it holds nearly all the power of any outline, and says only how elongated it is.
    """
    k = np.arange(2, MOST_HARMONICS + 1)
    power = np.abs(coefficients[:, k]) ** 2 + np.abs(coefficients[:, -k]) ** 2
    power += 1e-24 * np.abs(coefficients[:, 1:2]) ** 2 / k**4
    return np.append(0, (power.cumsum(axis=1) / power.sum(axis=1, keepdims=True)).mean(axis=0))


def ellipse_coefficients(outlines: Array, harmonics: int) -> Array:
    """Return Kuhl and Giardina's (n, harmonics, 4) a, b, c and d for n complex, evenly sampled outlines.

    x(t) = Σ a cos kt + b sin kt, and y(t) = Σ c cos kt + d sin kt.
    """
    c, k = np.fft.fft(outlines, norm="forward"), np.arange(1, harmonics + 1)
    cosine, sine = c[:, k] + c[:, -k], 1j * (c[:, k] - c[:, -k])
    return np.stack([cosine.real, sine.real, cosine.imag, sine.imag], axis=-1)


def match_starts(outlines: Array, target: Array, pose: str = ANY) -> Array:
    """Move the start of each of n complex, evenly sampled outlines to where it fits the preshape `target` best.

    The first ellipse alone would give a nearly round outline any start, and an oval one either end.
    """
    spectra, wanted = np.fft.fft(outlines), np.fft.fft(target)
    shifted, fit = _best_shifts(spectra, wanted, pose)
    if pose == EITHER_SIDE:
        reflected, other_fit = _best_shifts(spectra.conj(), wanted, pose)
        shifted = np.where((other_fit > fit)[:, None], reflected, shifted)
    return np.fft.ifft(shifted)


def _best_shifts(spectra: Array, wanted: Array, pose: str) -> tuple[Array, Array]:
    """Return the spectra shifted to the peak of their circular cross-correlation with `wanted`, and its height."""
    step = 2 * np.pi / _SHIFTS
    padded = np.zeros((len(spectra), _SHIFTS), complex)
    padded[:, FREQUENCIES.astype(int)] = spectra * wanted.conj()
    products = np.fft.ifft(padded, norm="forward")
    fits = products.real if pose == UPRIGHT else np.abs(products)
    best = fits.argmax(axis=1)
    # A parabola through the peak and its two neighbours places it between the steps.
    before, peak, after = (fits[np.arange(len(fits)), (best + each) % _SHIFTS] for each in (-1, 0, 1))
    shifts = step * (best + (after - before) / np.maximum(2 * (2 * peak - before - after), 1e-300))
    return spectra * np.exp(1j * np.outer(shifts, FREQUENCIES)), peak


def mean_outline(shapes: Array, pose: str = ANY) -> Array:
    """Return the mean of n preshapes of outlines, with their starts matched to it."""
    some = shapes[evenly_spaced(len(shapes), _MOST_FOR_THE_MEAN)]
    candidates = some[evenly_spaced(len(some), _CANDIDATES)]
    mean: Array = max(candidates, key=lambda each: np.abs(match_starts(some, each, pose) @ each.conj()).sum())
    for _ in range(_ROUNDS):
        matched = match_starts(some, mean, pose)
        mean = matched.mean(axis=0) if pose == UPRIGHT else extrinsic_mean(matched)
    # Like any other outline, it starts at an end of its major axis.
    spectrum = np.fft.fft(mean / np.linalg.norm(mean))
    spectrum *= np.exp(0.5j * np.angle(spectrum[-1] * spectrum[1].conj()) * FREQUENCIES)
    return np.fft.ifft(spectrum if pose == UPRIGHT else spectrum * np.exp(-1j * np.angle(spectrum[1])))


def rotation_kernel(first: Array, second: Array, width: float) -> Array:
    """Return the (n, m) Gaussian kernel between the tangents of outlines, averaged over every start.

    No single alignment is chosen, so a nearly square outline cannot be given the wrong quarter turn.
    """
    first, second = tangent_spectra(first), tangent_spectra(second)
    turns = np.exp(2j * np.pi * np.outer(np.arange(_TURNS), FREQUENCIES[_LOW] - 1) / _TURNS)
    norms = [np.sum(np.abs(each) ** 2, axis=1) for each in (first, second)]
    cross, own = np.zeros((len(first), len(second))), [np.zeros(len(first)), np.zeros(len(second))]
    for turn in turns:
        cross += np.exp((2 * (first * turn @ second.conj().T).real - norms[0][:, None] - norms[1]) / width)
        for total, each in zip(own, (first, second), strict=True):
            total += np.exp(2 * np.abs(each) ** 2 @ (turn.real - 1) / width)
    kernel: Array = cross / np.sqrt(np.outer(*own))
    return kernel


def tangent_spectra(outlines: Array) -> Array:
    """Return the low terms of dz/dt for n complex outlines, rotated so that the first term is real, and without it."""
    c = np.fft.fft(outlines)
    spectra: Array = (c * np.exp(-1j * np.angle(c[:, 1:2])) * FREQUENCIES)[:, _LOW]
    return spectra


def bispectra(outlines: Array) -> Array:
    """Return the amplitudes and the bispectrum of n outlines' tangents, which depend on neither start nor rotation."""
    terms = dict(zip((FREQUENCIES[_LOW] - 1).astype(int).tolist(), tangent_spectra(outlines).T, strict=True))
    triples = np.array(
        [terms[a] * terms[b] * terms[a + b].conj() for a in terms for b in terms if a <= b and a + b in terms]
    )
    triples /= np.abs(triples) ** (2 / 3) + 1e-12  # Back to the scale of one term.
    return np.vstack([triples.real, triples.imag, 3 * np.abs(list(terms.values()))]).T
