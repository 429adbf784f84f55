"""Sorting the patches that a threshold finds on a tidy tray into specimens and specks, by their area and shape."""

import math
from dataclasses import dataclass, field

import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.spatial.distance import cdist
from skimage.feature import peak_local_max

from morphosort.engine.core.arrays import Array
from morphosort.engine.networks.sam2.masks import TOKEN
from morphosort.engine.segment.blobs import (
    Blob,
    Size,
    boundary_of,
    components,
    distance_map,
    filled,
    labels_of,
    opened,
)
from morphosort.engine.segment.prompting.candidates import ROUND, SQUARE, Candidate, candidates_at
from morphosort.engine.segment.prompting.pyramid import Level
from morphosort.engine.segment.trays.clumps import split_clump
from morphosort.engine.segment.trays.contacts import split_at_necks

_LARGEST, _ONE, _HALF, _SMALLEST, _SPECK, _DUST = 1.6, 1.25, 0.55, 0.3, 0.12, 0.015
"""Times the usual area. The most: of a specimen, and of one that cannot be two. The least: of one cut from a clump,
of one beyond doubt, of one that is counted, and of a speck that is listed."""
_FAINT_DUST = 0.035
"""The least area, in the same measure, of a faint speck that is listed because it has a specimen's shape."""
_MOST_CUT = 5
"""A larger clump is parted only at its necks."""
_FAINT = 0.4
"""Of a specimen's height above the backdrop. What is lower is its fringe, or a faint patch."""
_WIDEST_FRINGE = 2.5
"""In cells. A wider one is a shadow, a wing or a dark end."""
_SEEN_WIDTH, _LEAST_VIEW = 32, 224
"""The pixels across a specimen and across the view around it, as the network sees them."""


@dataclass(eq=False)
class Patches:
    height: Array
    """Each cell's distance in colour from the backdrop."""
    usual: Size
    top: float
    """The usual specimen's height."""
    specimens: list[Blob] = field(default_factory=list)
    doubtful: list[Blob] = field(default_factory=list)
    specks: list[Blob] = field(default_factory=list)
    odd: list[Blob] = field(default_factory=list)
    """Those that their shape does not explain."""

    def grain(self, bare: Array, level: float) -> float | None:
        """Return the height that the backdrop's grain reaches, by the dim spots above `level` on the `bare` cells.

        It is None if one of those may be a dark specimen on a dark cloth.
        """
        dim = list(components((ndimage.uniform_filter(self.height, 5) > level) & bare, _SPECK * self.usual.area))
        tops = {each: top_of(each, self.height) for each in dim}
        grain = 2 * float(np.median([*tops.values()])) if len(dim) >= 10 else 1.5 * level
        compact = [each for each in dim if each.ovalness > 0.85 and not self.is_at_side(each)]
        sizeable = sum(self._share(each) > _SMALLEST and each.ovalness > 0.93 for each in compact)
        return None if sizeable > len(dim) / 4 or any(tops[each] > grain for each in compact) else grain

    def add(self, patch: Blob, body: Blob) -> None:
        share, at_side = self._share(body), self.is_at_side(patch)
        faint = self._is_faint(patch) and not at_side
        if share < (_SMALLEST if faint or at_side else _SPECK):
            self._leave_out(patch)
        elif at_side and not self._is_compact(body):
            self._add_rim(body)
        elif faint or not is_sharp(patch, body, self.height):
            self.odd.append(patch)
        elif (share < _ONE and is_oval(body)) or (share < _SMALLEST and self._is_compact(body)):
            self._count(body, doubtful=share < _SMALLEST or not self._is_compact(body))
        else:
            self._add_clump(body)

    def _add_rim(self, body: Blob) -> None:
        """Add what lies against the rim of a scanner's glass, which is long, and thinner than a specimen."""
        thick = self._thick(body.mask)
        thin = components(body.mask & ~ndimage.binary_dilation(thick))
        if not thick.any():
            self._leave_out(body)
        elif any(max(each.mask.shape) > 6 * self.usual.radius * self.usual.elongation for each in thin):
            for part in body.parts(ndimage.label(thick)[0]):
                is_lump = self._share(part) < 0.7 * part.sides_reached(self.height.shape) ** 2  # Largest in a corner.
                (self._leave_out if is_lump else self._add_clump)(part)
        else:
            self._add_clump(body)

    def _add_clump(self, clump: Blob) -> None:
        for piece in clump.parts(split_at_necks(clump.mask)):
            parts = [piece] if self._is_plain(piece) else self._cut(piece)
            if all(map(self._is_plain, parts)):
                self.specimens += parts
            elif self._share(piece) < (1 if self.is_at_side(piece) and not self._is_compact(piece) else _SMALLEST):
                self._leave_out(piece)
            else:
                self.odd.append(piece)

    def may_hold_writing(self) -> bool:
        """Whether three small marks lie as close as letters do."""
        marks = [each for each in self.specks + self.doubtful if not (self.is_at_side(each) or self._is_faint(each))]
        corners = np.reshape([[span.start for span in each.window] for each in marks], (-1, 2))
        reach = 2 * np.array([max(each.mask.shape) for each in marks])
        return bool(((cdist(corners, corners) < reach).sum(axis=0) >= 3).any())

    def may_hold_coin(self) -> bool:
        """Whether an odd patch is one oval that is too large, or a large specimen is a disc among ones that are not."""
        large = (each for each in self.specimens if self._share(each) > _ONE and self.usual.elongation > 1.15)
        return any(each.roughness < ROUND for each in large) or any(
            self._share(each) > _LARGEST and Blob((), filled(each.mask)).ovalness > 0.99 for each in self.odd
        )

    def outline_odd(self, image: Image.Image) -> bool:
        """Outline the odd patches by the network, and what it leaves by shape. Return whether all are specimens."""
        labels = labels_of(self.specimens, self.height.shape)
        for patch in components(labels_of(self.odd, labels.shape) > 0):
            strong = patch.mask & (self.height[patch.window] > _FAINT * self.top)
            self._prompt(image, patch, strong, labels)
            faint = self._is_faint(patch)
            matter = patch.mask if faint and not self.is_at_side(patch) else strong
            free = matter & (labels[patch.window] == 0)
            if free.sum() < 0.75 * matter.sum() or (faint and self.is_at_side(patch)):
                free = self._thick(free)  # Without the slivers beside the new outlines.
            for rest in patch.parts(ndimage.label(free)[0]):
                for part in self._cut(rest) if self._share(rest) > _SPECK else ():
                    if self._is_faint(part) or self._share(part) > _LARGEST or not self._is_compact(part):
                        return False
                    self._count(part, doubtful=True)
        return True

    def _prompt(self, image: Image.Image, patch: Blob, strong: Array, labels: Array) -> None:
        """Prompt in the thick of what is left of a patch, and count the sound outlines. They are drawn on `labels`."""
        radius, cell = self.usual.radius, np.divide(image.size, labels.shape[::-1])
        corners = np.array([(span.start, span.stop) for span in patch.window]).T[:, ::-1]
        zoom = _SEEN_WIDTH / (2 * radius * cell.mean())
        sides = np.maximum((np.ptp(corners, axis=0) + 4 * radius) * cell, _LEAST_VIEW / zoom).clip(0, image.size)
        first = (corners.mean(axis=0) * cell - sides / 2).clip(0, image.size - sides)
        level = Level(image, zoom * sides.max(), np.array([first, np.minimum(first + sides, image.size)]))
        window = int(np.clip(2 * self.usual.elongation * _SEEN_WIDTH / TOKEN + 2, 10, 20))
        # A seed's middle may give only its germ, and a pair's both seeds, so later turns aim beside it.
        for mask, aside in (strong, 0), (patch.mask, 0), (patch.mask, 0.5), (patch.mask, -0.5):
            depth = distance_map(np.pad(mask & (labels[patch.window] == 0), 1))[1:-1, 1:-1]
            peaks = peak_local_max(depth, math.ceil(0.7 * radius), 0.4 * radius, exclude_border=False)
            points = (peaks[:, ::-1] + corners[0] + 0.5 + aside * radius) * cell
            found = candidates_at(level, list(points), window)
            self._take({each: each.on(labels.shape, cell) for each in found if each.quality > 0.6}, labels)

    def _take(self, blobs: dict[Candidate, Blob], labels: Array) -> None:
        """Count the best of the outlines that are like a specimen, and find their cells free."""
        merits = {
            each: each.quality + blob.ovalness - 0.1 * abs(math.log(self._share(blob)))
            for each, blob in blobs.items()
            if _SMALLEST < self._share(blob) < _LARGEST and self._is_compact(blob) and each.contrast > 0.1 * self.top
        }
        for each in sorted(merits, key=merits.__getitem__, reverse=True):
            blob = blobs[each]
            free = Blob(blob.window, blob.mask & (labels[blob.window] == 0))
            if free.area > 0.75 * blob.area and not each.stroked:
                self._count(free, doubtful=each.quality < 0.7 or self._is_faint(free))
                labels[free.window][free.mask] = len(self.specimens)

    def _count(self, blob: Blob, doubtful: bool) -> None:
        self.specimens.append(blob)
        if doubtful:
            self.doubtful.append(blob)

    def _leave_out(self, blob: Blob) -> None:
        faint_floor = _FAINT_DUST if self._is_compact(blob) else _SPECK  # A small seed is faint on an x-ray too.
        if self._share(blob) > (faint_floor if self._is_faint(blob) else _DUST):
            self.specks.append(blob)

    def _cut(self, blob: Blob) -> list[Blob]:
        return split_clump(blob, self.height, self.usual) if self._share(blob) < _MOST_CUT else [blob]

    def _thick(self, mask: Array) -> Array:
        return opened(np.pad(mask, 1), 0.6 * self.usual.radius)[1:-1, 1:-1]

    def _share(self, blob: Blob) -> float:
        return blob.area / self.usual.area

    def _is_faint(self, blob: Blob) -> bool:
        return top_of(blob, self.height) < _FAINT * self.top

    def _is_compact(self, blob: Blob) -> bool:
        """Whether it is about as oval and as stout as a specimen, and no rectangle."""
        stout = blob.elongation < 1.7 * self.usual.elongation
        return stout and (is_oval(blob) or (blob.ovalness > 0.9 and blob.squareness < SQUARE))

    def _is_plain(self, piece: Blob) -> bool:
        """Whether a piece of a clump is plainly one specimen."""
        share = self._share(piece)
        if piece.sides_reached(self.height.shape):
            fits = _SMALLEST < share < _ONE
        else:
            fits = _HALF < share < _LARGEST and (is_oval(piece) or (share < _ONE and piece.ovalness > 0.955))
        return fits and self._is_compact(piece) and not self._is_faint(piece)

    def is_at_side(self, blob: Blob) -> bool:
        gaps = (min(span.start, n - span.stop) for span, n in zip(blob.window, self.height.shape, strict=True))
        return bool(min(gaps) < self.usual.radius)


def top_of(blob: Blob, height: Array) -> float:
    """Return the height of the blob's higher parts."""
    return float(np.quantile(height[blob.window][blob.mask], 0.7))


def body_of(patch: Blob, height: Array) -> Blob:
    """Return the patch without its faint fringe. Holes are filled if they are oval, unlike the gaps in a clump."""
    body = patch.mask & (height[patch.window] > _FAINT * top_of(patch, height))
    holes = filled(body) & ~body
    for hole in components(holes) if holes.any() else ():
        body[hole.window] |= hole.mask & (hole.area < 12 or hole.ovalness > 0.9) & (hole.area < 0.4 * patch.area)
    return Blob(patch.window, body)


def is_sharp(patch: Blob, body: Blob, height: Array) -> bool:
    fringe = patch.mask & ~body.mask & (height[patch.window] > _FAINT**2 * top_of(body, height))
    return bool(fringe.sum() < _WIDEST_FRINGE * boundary_of(body.mask).sum())


def is_oval(blob: Blob) -> bool:
    return blob.ovalness > 0.975 - 4 / blob.area  # The pixels of a small outline make it less oval.
