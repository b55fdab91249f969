"""What is printed and painted on a cabinet: labels, dials, displays and worn paint."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from gridpatrol.sim.materials import Texture
from gridpatrol.sim.noise import fractal

Ink = tuple[int, int, int]
Colour = Ink | np.ndarray
BLACK: Ink = (45, 45, 50)
WORDS = (
    "CLOSE",
    "OPEN",
    "TRIP",
    "SPRING",
    "HEATER",
    "LIGHT",
    "TEST",
    "RUN",
    "RESET",
    "EARTH",
    "AUTO",
)


def sheet(width_px: int, height_px: int, colour: Colour) -> np.ndarray:
    return np.full((height_px, width_px, 3), np.clip(colour, 0, 255), np.uint8)


def write(
    pixels: np.ndarray, text: str, centre: Sequence[float], height_px: float, ink: Ink = BLACK
) -> None:
    font, weight = cv2.FONT_HERSHEY_SIMPLEX, max(round(height_px / 10), 1)
    scale = cv2.getFontScaleFromHeight(font, max(round(height_px), 6), weight)
    width_px, tall_px = cv2.getTextSize(text, font, scale, weight)[0]
    corner = round(centre[0] - width_px / 2), round(centre[1] + tall_px / 2)
    cv2.putText(pixels, text, corner, font, scale, ink, weight, cv2.LINE_AA)


def write_glyphs(
    pixels: np.ndarray,
    count: int,
    centre: Sequence[float],
    side_px: float,
    rng: np.random.Generator,
    ink: Ink = BLACK,
) -> None:
    """Made-up characters with the strokes and density of Chinese ones."""
    strokes = rng.uniform(-0.45, 0.45, (count, 8, 2, 2))
    strokes[:, :3, 1, 1], strokes[:, 3:6, 1, 0] = strokes[:, :3, 0, 1], strokes[:, 3:6, 0, 0]
    strokes[:, :3, 1, 0], strokes[:, 3:6, 1, 1] = -strokes[:, :3, 0, 0], -strokes[:, 3:6, 0, 1]
    strokes[..., 0] += 1.1 * (np.arange(count) - (count - 1) / 2)[:, None, None]
    lines = (strokes * side_px + centre).reshape(-1, 2, 2).round().astype(np.int32)
    cv2.polylines(pixels, list(lines), False, ink, max(round(side_px / 12), 1), cv2.LINE_AA)


def label(rng: np.random.Generator, paper: Colour, text: str | None = None) -> Texture:
    pixels, ink = sheet(120, 40, paper), BLACK if np.mean(paper) > 110 else (235, 235, 235)
    if text or rng.random() < 0.4:
        text = text or str(rng.choice(WORDS))
        write(pixels, text, (60, 20), min(125 / len(text), 18), ink)
    else:
        write_glyphs(pixels, int(rng.integers(3, 7)), (60, 20), 16, rng, ink)
    return Texture(pixels)


def switch_face(
    colour: Colour, legends: Sequence[tuple[float, str]], rng: np.random.Generator
) -> Texture:
    """A legend at each position's angle, on brushed metal or plastic."""
    brushing = rng.normal(0, 3, (160, 1, 1)) + np.linspace(-1, 1, 160)[:, None] * rng.normal(0, 12)
    pixels = (sheet(160, 160, colour) + brushing).clip(0, 255).astype(np.uint8)
    ink, in_glyphs = BLACK if np.mean(colour) > 110 else (230, 230, 230), rng.random() < 0.5
    for angle_rad, text in legends:
        centre = 80 - 58 * math.sin(angle_rad), 80 - 63 * math.cos(angle_rad)
        if in_glyphs and len(text) > 1:
            write_glyphs(pixels, 2, centre, 15, rng, ink)
        else:
            write(pixels, text, centre, 10, ink)
    write_glyphs(pixels, 3, (rng.choice([32, 128]), 146), 9, rng, ink)
    return Texture(pixels)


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


def warning(rng: np.random.Generator) -> Texture:
    pixels, corners = sheet(120, 150, (240, 240, 235)), np.array([(60, 10), (110, 98), (10, 98)])
    cv2.fillConvexPoly(pixels, corners, (250, 220, 40), cv2.LINE_AA)
    cv2.polylines(pixels, [corners], True, BLACK, 6, cv2.LINE_AA)
    cv2.polylines(
        pixels, [np.array([(66, 38), (52, 66), (68, 62), (56, 88)])], False, BLACK, 5, cv2.LINE_AA
    )
    write_glyphs(pixels, 4, (60, 125), 22, rng, (200, 40, 40))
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
