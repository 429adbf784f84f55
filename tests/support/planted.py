"""Simulated seeds with a defect at a known place."""

import numpy as np
from scipy import ndimage

ROWS, COLUMNS = np.indices((110, 130))


def seed(random, backdrop=30, *, holed=False):
    """A mottled ellipse off centre, and the place of its hole."""
    row, column, angle = random.uniform(45, 65), random.uniform(50, 80), random.uniform(0, np.pi)
    turned = ((ROWS - row) + 1j * (COLUMNS - column)) * np.exp(-1j * angle)
    mottle = 60 * ndimage.gaussian_filter(random.normal(size=ROWS.shape), 3)
    picture = np.where((turned.real / 38) ** 2 + (turned.imag / 28) ** 2 < 1, 180 + mottle, backdrop)
    hole = row + 1j * column + 16 * np.exp(2j * np.pi * random.random())
    picture[holed & (np.abs(ROWS + 1j * COLUMNS - hole) < 5)] = 95
    return (picture + random.normal(0, 2, picture.shape)).clip(0, 255).astype(np.uint8), hole
