"""Simulated trays with the things that get in a finder's way. Each returns a picture and its specimens' centres."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

TAN, BROWN, CLOTH, PAPER, INK = (205, 165, 105), (130, 85, 45), (25, 25, 28), (235, 235, 232), (20, 25, 70)
SIZE = (800, 600)


class Scene:
    """Drawn at twice its size."""

    def __init__(self, colour, seed):
        self.image, self.centres = Image.new("RGB", (2 * SIZE[0], 2 * SIZE[1]), colour), []
        self.pen, self.random = ImageDraw.Draw(self.image, "RGBA"), np.random.default_rng(seed)

    def shape(self, points, colour):
        self.pen.polygon([(2 * z.real, 2 * z.imag) for z in points], fill=tuple(map(int, colour)))

    def box(self, x, y, width, height, colour):
        self.shape(complex(x, y) + np.array([0, width, width + 1j * height, 1j * height]), colour)

    def disc(self, x, y, radius, colour):
        self.shape(complex(x, y) + radius * np.exp(1j * np.linspace(0, 2 * np.pi, 200)), colour)

    def text(self, x, y, words, size, colour):
        self.pen.text((2 * x, 2 * y), words, fill=colour, font=ImageFont.load_default(2 * size))

    def specimen(self, x, y, length, width, colour, lobes=0, bend=0, angle=None, vary=0.1):
        """Lit from above, with a darker rim."""
        t, size = np.linspace(0, 2 * np.pi, 160), 1 + self.random.uniform(-vary, vary)
        z = (length / 2 * np.cos(t) + 0.5j * width * np.sin(t)) * (1 + 0.25 * bool(lobes) * np.cos(lobes * t)) * size
        z = z + 1j * bend * (z.real**2 / length - length / 16)
        z *= np.exp(1j * (self.random.uniform(0, 2 * np.pi) if angle is None else angle))
        tone = np.multiply(colour, self.random.uniform(0.9, 1.05))
        for share, light in (1, 0.8), (0.92, 0.93), (0.75, 1):
            self.shape(complex(x, y) + (z.real * share + 1j * z.imag * share), tone * light)
        self.centres.append((x, y))

    def places(self, left, top, columns, rows, step):
        grid = np.indices((columns, rows)).reshape(2, -1).T * step + (left, top)
        return grid + self.random.uniform(-0.12, 0.12, grid.shape) * step

    def seeds(self, left, top, columns, rows, step=80, colour=TAN):
        for x, y in self.places(left, top, columns, rows, step):
            self.specimen(x, y, 46, 26, colour)

    def done(self):
        pixels = np.asarray(self.image.reduce(2).filter(ImageFilter.GaussianBlur(0.6)), float)
        pixels *= np.linspace(0.88, 1, SIZE[0])[:, None]
        return (pixels + self.random.normal(0, 2, pixels.shape)).clip(0, 255).astype(np.uint8), self.centres


def writing(seed=0):
    scene = Scene(PAPER, seed)
    for row, words in enumerate(("Plot 80 B, 12 June", "Oryza sativa no. 608", "dried 48 h, bag 9")):
        scene.text(60, 380 + 60 * row, words, 48, INK)
    scene.seeds(120, 90, 5, 2, 120, BROWN)
    return scene.done()


def packet(seed=0):
    scene = Scene((70, 110, 150), seed)
    scene.box(470, 60, 280, 440, (240, 225, 180))
    scene.text(490, 75, "GOOD SOIL\nbroad beans", 44, (160, 30, 30))
    scene.text(490, 380, "\n".join(["Sow 5 cm deep in March or April"] * 5), 16, INK)
    for x, y in scene.places(540, 240, 3, 2, 70):
        scene.disc(x, y, 26, (60, 150, 60))
    scene.seeds(80, 110, 4, 4, 100)
    return scene.done()


def card_and_ruler(seed=0):
    scene = Scene(CLOTH, seed)
    scene.box(560, 50, 200, 295, (12, 12, 12))
    for n, colour in enumerate(scene.random.integers(50, 245, (24, 3))):
        scene.box(570 + 47 * (n % 4), 60 + 47 * (n // 4), 39, 39, TAN if n == 9 else colour)
    scene.box(60, 490, 680, 70, PAPER)
    for n in range(66):
        scene.box(70 + 10 * n, 490, 2, 30 if n % 5 == 0 else 16, CLOTH)
        scene.text(66 + 10 * n, 525, "" if n % 5 else str(n // 5), 20, CLOTH)
    scene.seeds(80, 80, 5, 4, 95)
    return scene.done()


def numbered_beside_a_ruler(seed=0):
    scene = Scene(PAPER, seed)
    for n in range(52):
        scene.box(15 * n + 10, 470, 2, 70 if n % 5 == 0 else 45, CLOTH)
    for n, (x, y) in enumerate(scene.places(170, 160, 3, 1, 230)):
        scene.specimen(x, y, 80, 55, TAN)
        scene.text(x - 15, y + 70, "257"[n], 64, INK)
    return scene.done()


def dish_with_glare(seed=0):
    scene = Scene((50, 50, 55), seed)
    for radius, colour in (285, (150, 150, 155)), (277, (60, 62, 66)), (268, (120, 120, 125)), (264, (72, 76, 80)):
        scene.disc(400, 300, radius, colour)
    for radius in range(70, 10, -4):
        scene.disc(480, 130, radius, (255, 255, 255, 22))
    scene.seeds(270, 200, 4, 4, 80)
    return scene.done()


def eyepiece(seed=0):
    scene = Scene((3, 3, 3), seed)
    scene.disc(400, 300, 290, (215, 220, 200))
    scene.box(330, 520, 140, 5, CLOTH)
    scene.text(365, 528, "100 um", 20, CLOTH)
    for x, y in scene.places(240, 160, 5, 4, 80):
        scene.specimen(x, y, 44, 30, (150, 130, 80))
        scene.disc(x, y, 7, (90, 70, 40))
    return scene.done()


def packed_eggs(seed=0):
    scene = Scene((60, 120, 50), seed)
    for row, column in np.ndindex(9, 11):
        x, y = 190 + 38 * (column + row % 2 / 2), 160 + 33 * row
        scene.specimen(x, y, 40, 37, (240, 225, 170), vary=0.03)
    return scene.done()


def leaves(seed=0):
    scene = Scene(PAPER, seed)
    for n, (x, y) in enumerate(scene.places(130, 120, 4, 3, 180)):
        scene.specimen(x, y, 110, 85, (60, 120, 45) if n % 4 else (170, 150, 40), lobes=5, vary=0.25)
    return scene.done()


def larvae(seed=0):
    scene = Scene(CLOTH, seed)
    for x, y in scene.places(110, 110, 5, 4, 130):
        scene.specimen(x, y, 95, 18, (230, 220, 190), bend=scene.random.uniform(0, 0.7))
    return scene.done()


def squared_paper(seed=0):
    scene = Scene(PAPER, seed)
    for at in range(0, 800, 28):
        scene.box(at, 0, 1.5, 600, (110, 140, 190))
        scene.box(0, at, 800, 1.5, (110, 140, 190))
    scene.seeds(140, 140, 5, 3, 125, BROWN)
    return scene.done()


def defects(seed=0):
    """Broken, shrivelled, tiny, dark and oversized ones, a stone and a straw."""
    scene = Scene(CLOTH, seed)
    odd = [(24, 22, TAN), (44, 13, BROWN), (21, 13, TAN), (46, 26, (48, 42, 38)), (78, 48, TAN)]
    odd += [(36, 30, (140, 145, 150)), (80, 9, (220, 200, 120))]
    for n, (x, y) in enumerate(scene.places(100, 100, 7, 5, 100)):
        scene.specimen(x, y, *(odd[n // 5] if n % 5 == 2 else (46, 26, TAN)))
    return scene.done()


def large_and_small(seed=0):
    scene = Scene(CLOTH, seed)
    for x, y in scene.places(140, 130, 3, 1, 240):
        scene.specimen(x, y, 120, 90, TAN)
    for x, y in scene.places(100, 300, 10, 4, 65):
        scene.specimen(x, y, 24, 19, TAN)
    return scene.done()


def peas_and_a_coin(seed=0):
    scene = Scene(CLOTH, seed)
    scene.disc(680, 300, 52, (190, 190, 195))
    scene.disc(680, 300, 45, (170, 170, 175))
    scene.text(655, 270, "10", 48, (205, 205, 210))
    for x, y in scene.places(100, 120, 6, 5, 85):
        scene.specimen(x, y, 36, 35, (130, 180, 90))
    return scene.done()


def one_seed_and_a_label(seed=0):
    scene = Scene(CLOTH, seed)
    scene.box(480, 420, 260, 120, PAPER)
    scene.text(500, 450, "Plot 80 B", 50, INK)
    scene.specimen(280, 230, 150, 90, TAN)
    return scene.done()


def wells(seed=0):
    scene = Scene((200, 205, 210), seed)
    for x, y in np.indices((6, 4)).reshape(2, -1).T * 120 + (100, 120):
        scene.disc(x, y, 52, (120, 125, 135))
        scene.disc(x, y, 48, (225, 228, 230))
        scene.specimen(*scene.random.uniform(-18, 18, 2) + np.array([x, y]), 36, 22, BROWN)
    return scene.done()


def empty_shells(seed=0):
    """An x-ray on which every third seed is empty."""
    scene = Scene((15, 15, 15), seed)
    for n, (x, y) in enumerate(scene.places(160, 140, 7, 5, 76)):
        scene.specimen(x, y, 64, 46, (190, 190, 190) if n % 3 else (110, 110, 110), angle=n, vary=0)
        if n % 3 == 0:
            t = np.linspace(0, 2 * np.pi, 100)
            scene.shape(complex(x, y) + (29 * np.cos(t) + 20j * np.sin(t)) * np.exp(1j * n), (24, 24, 24))
    picture, centres = scene.done()
    return picture[..., 0], centres


def empty_dish(seed=0):
    scene = Scene((50, 50, 55), seed)
    scene.disc(400, 300, 285, (150, 150, 155))
    scene.disc(400, 300, 277, (60, 62, 66))
    return scene.done()


SCENES = (
    writing, packet, card_and_ruler, numbered_beside_a_ruler, dish_with_glare, eyepiece, packed_eggs, leaves, larvae,
    squared_paper, defects, large_and_small, peas_and_a_coin, one_seed_and_a_label, wells, empty_shells, empty_dish,
)  # fmt: skip
