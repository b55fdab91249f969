"""What is printed and painted on a cabinet: labels, dials, displays and worn paint."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from gridpatrol.sim.materials import Texture
from gridpatrol.sim.noise import fractal
from gridpatrol.sim.worlds.cabinet.legends import Language, legend
from gridpatrol.sim.worlds.cabinet.lettering import BLACK, Ink, draw_strokes, made_up_strokes, write

Colour = Ink | np.ndarray


def sheet(width_px: int, height_px: int, colour: Colour) -> np.ndarray:
    return np.full((height_px, width_px, 3), np.clip(colour, 0, 255).astype(np.uint8))


def write_glyphs(
    pixels: np.ndarray,
    count: int,
    centre: Sequence[float],
    side_px: float,
    rng: np.random.Generator,
    ink: Ink = BLACK,
) -> None:
    """Small print, in made-up characters."""
    strokes = made_up_strokes(rng, count)
    strokes[..., 0] += 1.1 * (np.arange(count) - (count - 1) / 2)[:, None, None]
    draw_strokes(pixels, list((strokes * side_px + centre).reshape(-1, 2, 2)), side_px, ink)


def label(rng: np.random.Generator, paper: Colour, text: str) -> Texture:
    """A strip with one line on it. Some are riveted at their ends."""
    pixels, ink = sheet(144, 48, paper), BLACK if np.mean(paper) > 110 else (235, 235, 235)
    has_rivets = rng.random() < 0.4
    for x in (10, 134) if has_rivets else ():
        cv2.circle(pixels, (x, 24), 6, (0.75 * np.array(paper)).tolist(), 2, cv2.LINE_AA)
    write(pixels, text, (72, 24), 20, ink, 108 if has_rivets else 132)
    return Texture(pixels)


def switch_face(
    colour: Colour,
    legends: Sequence[tuple[float, str]],
    is_sprung: bool,
    rng: np.random.Generator,
) -> Texture:
    """A legend at each position's angle, on brushed metal or plastic. Arrows mark a spring."""
    brushing = rng.normal(0, 3, (160, 1, 1)) + np.linspace(-1, 1, 160)[:, None] * rng.normal(0, 12)
    pixels = sheet(160, 160, np.asarray(colour) + brushing)
    ink = BLACK if np.mean(colour) > 110 else (230, 230, 230)

    def on_dial(angle_rad: float, reach: float = 1.0) -> tuple[int, int]:
        return (
            round(80 - 58 * reach * math.sin(angle_rad)),
            round(80 - 65 * reach * math.cos(angle_rad)),
        )

    for angle_rad, text in legends:
        x, y = on_dial(angle_rad)
        write(pixels, text, (x, y), 11, ink, min(2 * (78 - abs(x - 80)), 56))
        if is_sprung and angle_rad:
            ends = on_dial(0.55 * angle_rad, 1.05), on_dial(0.2 * angle_rad, 1.05)
            cv2.arrowedLine(pixels, *ends, ink, 1, cv2.LINE_AA, tipLength=0.3)
    write_glyphs(pixels, 3, (rng.choice([32, 128]), 146), 9, rng, ink)
    return Texture(pixels)


def terminal_face(count: int) -> Texture:
    """Nearly white, to multiply the blocks' colour: a gap, two screws and a marker for each."""
    block = sheet(12, 60, (250, 250, 250))
    block[:, 0], block[25:35, 2:11] = 90, 200
    for y in (12, 48):
        cv2.circle(block, (6, y), 4, (50, 50, 50), -1, cv2.LINE_AA)
    return Texture(np.tile(block, (1, count, 1)))


def dial(rng: np.random.Generator) -> Texture:
    """A square meter, whose needle swings about one corner."""
    pixels, hub = sheet(160, 160, rng.uniform(205, 245) + rng.normal(0, 4, 3)), np.array([130, 130])
    for tick, angle in enumerate(np.linspace(0, np.pi / 2, 21)):
        way = -np.array([np.cos(angle), np.sin(angle)])
        ends = [
            np.rint(hub + reach * way).astype(int).tolist()
            for reach in (108, 99 - 7 * (tick % 5 == 0))
        ]
        cv2.line(pixels, ends[0], ends[1], BLACK, 1, cv2.LINE_AA)
        if tick % 5 == 0:
            write(pixels, str(10 * tick), hub + 78 * way, 9)
    angle = rng.uniform(0, np.pi / 2)
    tip = np.rint(hub - 102 * np.array([np.cos(angle), np.sin(angle)])).astype(int).tolist()
    cv2.line(pixels, hub.tolist(), tip, BLACK, 2, cv2.LINE_AA)
    cv2.circle(pixels, hub.tolist(), int(rng.integers(8, 30)), BLACK, -1, cv2.LINE_AA)
    write(pixels, str(rng.choice(["A", "kV", "V"])), (24, 22), 18)
    return Texture(pixels)


def screen(rng: np.random.Generator) -> Texture:
    looks: list[tuple[Ink, Ink]] = [
        ((170, 205, 130), BLACK),
        ((150, 190, 250), BLACK),
        ((30, 25, 25), (255, 70, 50)),
    ]
    paper, ink = looks[rng.integers(len(looks))]
    pixels, lines = sheet(160, 96, paper), int(rng.integers(2, 5))
    for line in range(lines):
        write(
            pixels,
            f"I{'abcn'[line]} {rng.uniform(0, 400):.1f}",
            (80, 96 * (line + 0.5) / lines),
            52 / lines,
            ink,
        )
    return Texture(pixels)


def keypad(rng: np.random.Generator) -> Texture:
    """A relay's front: keys, lights and small print."""
    pixels = sheet(240, 200, rng.uniform(50, 200) + rng.normal(0, 18, 3))
    key, radius = rng.uniform(30, 230, 3).tolist(), int(rng.integers(7, 13))
    for x, y in np.indices((4, 2)).reshape(2, -1).T * (36, 32) + (100, 135):
        cv2.circle(pixels, (int(x), int(y)), radius, key, -1, cv2.LINE_AA)
    for y in range(25, 170, 22):
        cv2.circle(pixels, (14, y), 4, (255, 60, 40) if rng.random() < 0.3 else (60, 110, 70), -1)
        write_glyphs(pixels, 2, (36, y), 11, rng, (225, 225, 225))
    return Texture(pixels)


def wires(rng: np.random.Generator) -> Texture:
    pixels = sheet(240, 48, np.full(3, rng.uniform(20, 55)))
    for _ in range(rng.integers(25)):
        path = np.column_stack(
            [rng.uniform(0, 240) + rng.normal(0, 6, 4).cumsum(), [0, 16, 32, 48]]
        )
        colour = rng.uniform(50, 170) * rng.uniform((0.8, 0.5, 0.3), 1.2)
        cv2.polylines(pixels, [path.astype(np.int32)], False, colour.tolist(), 2, cv2.LINE_AA)
    return Texture(pixels)


def notice(rng: np.random.Generator) -> Texture:
    """A heading, lines of print, and a diagram of boxes."""
    pixels, accent = sheet(128, 128, rng.uniform(200, 245, 3)), rng.uniform(20, 220, 3).tolist()
    pixels[: rng.integers(14, 30)] = accent
    write_glyphs(pixels, int(rng.integers(2, 6)), (64, 10), 14, rng, (245, 245, 245))
    for y in range(40, 122, 15):
        write_glyphs(pixels, int(rng.integers(2, 9)), (rng.uniform(45, 83), y), 9, rng)
    for x, y, width, height in rng.integers(
        (5, 35, 10, 10), (95, 100, 35, 30), (rng.integers(1, 5), 4)
    ).tolist():
        cv2.rectangle(pixels, (x, y, width, height), rng.uniform(20, 220, 3).tolist(), -1)
    return Texture(pixels)


def warning(rng: np.random.Generator, language: Language | None = None) -> Texture:
    pixels, corners = sheet(120, 150, (240, 240, 235)), np.array([(60, 10), (110, 98), (10, 98)])
    cv2.fillConvexPoly(pixels, corners, (250, 220, 40), cv2.LINE_AA)
    cv2.polylines(pixels, [corners], True, BLACK, 6, cv2.LINE_AA)
    cv2.polylines(
        pixels, [np.array([(66, 38), (52, 66), (68, 62), (56, 88)])], False, BLACK, 5, cv2.LINE_AA
    )
    text = legend("danger", language or ("english" if rng.random() < 0.5 else "chinese"))
    write(pixels, text, (60, 125), 18, (200, 40, 40), 108)
    return Texture(pixels)


def worn_paint(wear: float, rng: np.random.Generator, side_px: int = 384) -> Texture:
    """Nearly white, to multiply a paint's colour: grime, scratches, chips and tape marks."""
    grime = np.maximum(fractal(rng, side_px, 1.5) - 0.3, 0)[..., None] * np.array(
        [14, 16, 20], "f4"
    )
    peel = rng.standard_normal((side_px, side_px, 1), np.float32)
    pixels = (248 - wear * grime + 1.5 * peel).clip(0, 255).astype(np.uint8)
    for _ in range(round(40 * wear)):
        start, shade = rng.uniform(0, side_px, 2), rng.uniform(110, 235)
        path = start + rng.normal(0, rng.choice([0.7, 2, 9]), (3, 2)).cumsum(axis=0)
        cv2.polylines(
            pixels,
            [path.astype(np.int32)],
            False,
            (shade, 0.95 * shade, 0.9 * shade),
            1,
            cv2.LINE_AA,
        )
    return Texture(pixels)
