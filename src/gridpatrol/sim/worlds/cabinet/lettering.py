"""Writing on a picture in Latin letters or in Chinese, with no font from the system."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

Ink = tuple[int, int, int]
BLACK: Ink = (45, 45, 50)
FIRST_HAN = "\u2e80"
# Each character is drawn on a grid from 0 to 8. A word of digits is a stroke through the points
# (x, y). A character followed by digits is that character, within (left, top, right, bottom).
_STROKES = {
    "/": "6028",
    "口": "0080880800",
    "日": "口0088 0484",
    "田": "日0088 4048",
    "月": "101608 10808868 1383 1585",
    "木": "0282 4048 4207 4287",
    "扌": "0282 404818 0684",
    "亻": "8004 4248",
    "讠": "2061 03434886",
    "氵": "1061 0354 0886",
    "阝": "0008 0080428505",
    "辶": "0011 031316 08163888",
    "灬": "1008 3038 5058 7088",
    "足": "口0083 4347 4585 1418 0887",
    "门": "0208 0011 30808868",
    "力": "02827858 403508",
    "刀": "00807858 403508",
    "又": "00805408 113588",
    "火": "404408 4488 1214 7264",
    "工": "1070 4048 0888",
    "开": "1070 0484 303518 6068",
    "关": "2031 6051 1272 0484 424508 4588",
    "分": "3003 5083 刀1468",
    "合": "4003 4083 2363 口2568",
    "闸": "门0088 日2265 4248",
    "就": "2021 0141 口0335 252818 0607 3637 4383 605648 63688887 7081",
    "地": "0232 1017 0836 34828575 42488887 6066",
    "远": "辶0088 3070 2282 424426 62668685",
    "方": "4041 0282 323508 34747858",
    "手": "7011 1373 0585 414828",
    "动": "0131 0343 230737 3547 力4088",
    "自": "4031 口1178 1373 1676",
    "加": "力0048 口5287",
    "热": "扌0035 3171748584 505235 4364 灬0788",
    "照": "日0035 刀4082 口4385 灬0788",
    "明": "日0136 月4088",
    "储": "亻0028 2031 23333746 5181 6063 4383 8045 日5588",
    "能": "200232 3143 月0348 505383 8051 545888 8556",
    "投": "扌0038 505233 50707383 又4488",
    "入": "204288 4208",
    "退": "辶0088 日3073 333655 5486 8465",
    "出": "4048 11147471 05088885",
    "复": "2002 1181 日2274 3406 又2578",
    "归": "0106 202508 40808848 4484",
    "试": "讠0028 3282 606688 7081 3454 4447 3857",
    "验": "002023 0104343818 0626 6033 6083 5373 4557 6566 8577 4888",
    "作": "亻0028 4033 4181 5158 5484 5686",
    "位": "亻0028 5061 3282 4356 7368 3888",
    "置": "口1072 3032 5052 0383 4244 日2468 0888",
    "断": "000848 1343 2026 2315 2345 1112 4132 80515548 5383 7378",
    "路": "足0038 5042 517145 5285 口4578",
    "器": "口1032 口5072 0484 4306 4486 口1638 口5678",
    "接": "扌0038 6061 4181 5253 7273 3383 3585 544688 7548",
    "指": "扌0038 404383 8041 日4488",
    "示": "1070 0383 434838 2507 6587",
    "故": "0242 2025 口0538 6043 5282 726548 5488",
    "障": "阝0028 5061 3181 4243 7273 3383 日4476 3787 5658",
    "运": "辶0088 3070 2282 523676 7486",
    "行": "2002 2305 1418 4080 3383 636858",
    "停": "亻0028 5051 3181 口4273 35348485 4676 565848",
    "止": "4048 4373 1318 0888",
    "启": "4041 口1173 131608 口3578",
    "电": "田1175 40488886",
    "源": "氵0028 80303628 6051 日4275 656858 4637 7687",
    "压": "80101508 3474 5258 2888 7677",
    "板": "木0038 80414538 又4388",
    "保": "亻0028 口4073 木3388",
    "护": "扌0038 6061 口4284 444638",
    "跳": "足0038 505638 60688887 3243 3645 8273 7586",
    "转": "0131 100434 2228 0635 4181 3383 60558567 5678",
    "换": "扌0038 5032 517062 45427275 3585 525538 5588",
    "灯": "火0038 4181 616858",
    "危": "3011 216052 82121508 747656 7434388887",
    "险": "阝0028 5023 5083 4373 3546 5556 8567 3888",
    "高": "4041 0181 口2263 08048488 口2567",
    "未": "1272 0484 4048 4407 4487",
    "已": "107074 1474 12188886",
    "切": "0332 101736 刀4088",
    "除": "阝0028 5023 5083 4373 3585 535848 4637 7687",
}


def made_up_strokes(rng: np.random.Generator, count: int = 1) -> np.ndarray:
    """Draw characters with the strokes and density of Chinese ones, as count x 8 x 2 x 2."""
    strokes = rng.uniform(-0.45, 0.45, (count, 8, 2, 2))
    strokes[:, :3, 1, 1], strokes[:, 3:6, 1, 0] = strokes[:, :3, 0, 1], strokes[:, 3:6, 0, 0]
    strokes[:, :3, 1, 0], strokes[:, 3:6, 1, 1] = -strokes[:, :3, 0, 0], -strokes[:, 3:6, 0, 1]
    return strokes


@cache
def strokes_of(character: str) -> tuple[np.ndarray, ...]:
    """Give a character's strokes in a unit square. One that is not in the table is made up."""
    if character not in _STROKES:
        return tuple(made_up_strokes(np.random.default_rng(ord(character)))[0] + 0.5)
    strokes = []
    for word in _STROKES[character].split():
        points = np.array([int(digit) for digit in word if digit.isdigit()]).reshape(-1, 2) / 8
        if word.isdigit():
            strokes.append(points)
        else:
            strokes += [points[0] + part * (points[1] - points[0]) for part in strokes_of(word[0])]
    return tuple(strokes)


def unknown_characters(text: str) -> list[str]:
    return [c for c in dict.fromkeys(text) if c >= FIRST_HAN and c not in _STROKES]


def draw_strokes(
    pixels: np.ndarray, strokes_px: Sequence[np.ndarray], side_px: float, ink: Ink
) -> None:
    lines = [(16 * stroke).round().astype(np.int32) for stroke in strokes_px]
    cv2.polylines(pixels, lines, False, ink, max(round(side_px / 16), 1), cv2.LINE_AA, shift=4)


def _write_chinese(
    pixels: np.ndarray, text: str, centre: Sequence[float], side_px: float, ink: Ink
) -> None:
    for index, character in enumerate(text):
        middle = np.add(centre, (1.2 * side_px * (index - (len(text) - 1) / 2), 0))
        if character < FIRST_HAN and character not in _STROKES:
            write(pixels, character, middle.tolist(), 0.8 * side_px, ink)
        else:
            strokes = [middle + side_px * (stroke - 0.5) for stroke in strokes_of(character)]
            draw_strokes(pixels, strokes, side_px, ink)


def write(
    pixels: np.ndarray,
    text: str,
    centre: Sequence[float],
    height_px: float,
    ink: Ink = BLACK,
    max_width_px: float = np.inf,
) -> None:
    """Write a line about a point, in smaller letters if it would be too wide."""
    if max(text, default="") >= FIRST_HAN:
        side_px = min(1.4 * height_px, max_width_px / (1.2 * len(text)))
        _write_chinese(pixels, text, centre, side_px, ink)
        return
    height_px = min(height_px, 1.15 * max_width_px / max(len(text), 1))
    font, weight = cv2.FONT_HERSHEY_SIMPLEX, max(round(height_px / 10), 1)
    scale = cv2.getFontScaleFromHeight(font, max(round(height_px), 6), weight)
    width_px, tall_px = cv2.getTextSize(text, font, scale, weight)[0]
    corner = round(centre[0] - width_px / 2), round(centre[1] + tall_px / 2)
    cv2.putText(pixels, text, corner, font, scale, ink, weight, cv2.LINE_AA)
