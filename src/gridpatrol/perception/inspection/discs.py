"""The default inspector's eye: missing and broken discs, where a string stops repeating itself."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import softmax

from gridpatrol.compute.onnx_sessions import open_session
from gridpatrol.interfaces.classes import OUTDOOR
from gridpatrol.perception.inspection.strips import COLUMN_PX, Column, cut_strip
from gridpatrol.perception.inspection.subject import subject_columns
from gridpatrol.perception.labels.labels import FoundBox
from gridpatrol.perception.segmenters import load_segmenter

WEIGHTS = Path(__file__).parent / "discs.onnx"
KINDS = "missing_disc", "broken_disc"  # the network's classes after "sound"
TILE_ROWS, ROW_PX = 160, 8  # it reads tiles of a strip, and answers for every eighth row
USUAL_M_PER_PX = 0.008  # in a strip; its last output is the logarithm of the ratio to this
PERIODS_PX = range(9, 33)  # any multiple of the true period serves
SUSPICION = 0.3  # the chance of a defect from which a place gets a second look
MIN_CONFIDENCES = {"missing_disc": 0.8, "broken_disc": 0.93}  # a shadow can pass for a chip
MAX_DISC_M = 0.42  # across
# Each is a scale, and a shift aside as a share of the column's width.
SECOND_LOOKS = (0.8, 0), (0.9, 0.04), (1, -0.04), (1.1, 0.02), (1.2, -0.02)
BEYOND = 1.0  # a column's ends, in its widths: a mask may stop at the gap that a disc leaves
BOX_LENGTH = 0.7  # along the column, as a share of its width
SPREAD_ROWS = 3  # each way: the answers that are taken to be of one defect


class StringReading(NamedTuple):
    column: Column
    m_per_px: float  # in the photograph, judged by the discs' size
    defects: list[FoundBox]


def _period_px(tile: np.ndarray) -> float:
    """Find the shift down a tile that best maps its discs onto themselves."""
    middle = tile[:, (tile.shape[1] - COLUMN_PX) // 2 :][:, :COLUMN_PX]
    edges = middle[2:] - middle[:-2]
    lags = range(PERIODS_PX.start - 1, PERIODS_PX.stop + 1)
    fits = np.array([np.vdot(edges[lag:], edges[:-lag]) / (len(edges) - lag) for lag in lags])
    best = int((fits[1:-1] * np.linspace(1, 0.75, len(PERIODS_PX))).argmax())
    before, peak, after = fits[best : best + 3]
    offset = (after - before) / max(2 * (2 * peak - before - after), 1e-6)
    return PERIODS_PX[best] + float(np.clip(offset, -0.5, 0.5))


def _shifted(colours: np.ndarray, periods: int, period_px: float) -> np.ndarray:
    """Shift a tile by whole periods. Past an end, the discs on the other side stand in."""
    last = len(colours) - 1
    rows = np.arange(len(colours), dtype=np.float32) + periods * period_px
    rows[(rows < 0) | (rows > last)] -= np.sign(periods) * 5 * period_px
    above = (rows := rows.clip(0, last)).astype(int).clip(max=last - 1)
    share = (rows - above).astype(np.float32)[:, None, None]
    return colours[above] * (1 - share) + colours[above + 1] * share


def tile_planes(tile: np.ndarray) -> np.ndarray:
    """Give the network's eight planes.

    They are a tile's colours; their difference from the median of the two discs above and the two
    below; the size of that difference; and how far the nearest two differ from each other.
    """
    colours = tile.astype(np.float32) - np.array(cv2.mean(tile)[:3], np.float32)
    colours /= colours.std() + 4
    period_px = _period_px(colours)
    a, b, c, d = (_shifted(colours, periods, period_px) for periods in (-2, -1, 1, 2))
    lower = np.maximum(np.minimum(a, b), np.minimum(c, d))
    upper = np.minimum(np.maximum(a, b), np.maximum(c, d))
    difference, thirds = colours - (lower + upper) / 2, np.full(3, 1 / 3, np.float32)
    sizes = (2 * np.sqrt(np.abs(plane) @ thirds) - 1 for plane in (difference, b - c))
    return np.dstack([colours, difference, *sizes]).transpose(2, 0, 1)


class DiscReader:
    """Finds the strings in a photograph, and reads each with a small network."""

    def __init__(self) -> None:
        self._segmenter, self._session = load_segmenter("rgb-only", OUTDOOR), open_session(WEIGHTS)

    def _both_ways(self, tiles: np.ndarray) -> np.ndarray:
        """Average the network's outputs for tiles as they are and upside down."""
        both = np.concatenate([tiles, tiles[:, :, ::-1]])
        plain, turned = np.split(self._session.run(None, {"tiles": both})[0], 2)
        return (plain + turned[..., ::-1]) / 2

    def _answers(self, strip: np.ndarray) -> np.ndarray:
        """Give the outputs along a strip, averaged over overlapping tiles."""
        starts = [*range(0, len(strip) - TILE_ROWS, TILE_ROWS // 2), len(strip) - TILE_ROWS]
        tiles = np.array([tile_planes(strip[start : start + TILE_ROWS]) for start in starts])
        window = np.hanning(TILE_ROWS // ROW_PX + 2)[1:-1]
        total = np.zeros((len(KINDS) + 3, len(strip) // ROW_PX))
        for start, answer in zip(starts, self._both_ways(tiles), strict=True):
            total[:, start // ROW_PX :][:, : len(window)] += np.vstack([answer * window, window])
        return total[:-1] / total[-1]

    def _second_look(self, rgb: np.ndarray, column: Column, along_px: float) -> np.ndarray:
        """Give the chance of each kind at one place, agreed by tiles cut a little apart."""
        middle_px, tiles = column.centre_px + along_px * column.axis, []
        for scale, aside in SECOND_LOOKS:
            centre_px = middle_px + aside * column.width_px * column.across
            own = Column(centre_px, column.axis, 0, scale * column.width_px)
            tiles.append(tile_planes(cut_strip(rgb, own, TILE_ROWS, ROW_PX)))
        middle = TILE_ROWS // ROW_PX // 2
        logits = self._both_ways(np.array(tiles))[:, :-1, middle - 1 : middle + 1]
        return softmax(logits.mean(axis=(0, 2)))[1:]

    def _read(self, rgb: np.ndarray, column: Column) -> StringReading:
        longer = column._replace(length_px=column.length_px + 2 * BEYOND * column.width_px)
        answers = self._answers(cut_strip(rgb, longer, TILE_ROWS, ROW_PX))
        step_px = column.width_px / COLUMN_PX
        along_px = (np.arange(rows := answers.shape[1]) - (rows - 1) / 2) * ROW_PX * step_px
        is_on = np.abs(along_px) <= column.length_px / 2
        flawed, defects = 1 - softmax(answers[:-1], axis=0)[0], []
        flawed[np.abs(along_px) > longer.length_px / 2] = 0
        while flawed[row := int(flawed.argmax())] > SUSPICION:
            near = slice(max(row - 1, 0), row + 2)
            place_px = float(np.average(along_px[near], weights=flawed[near] ** 2 + 1e-9))
            chances = self._second_look(rgb, column, place_px)
            if chances.sum() > MIN_CONFIDENCES[kind := KINDS[chances.argmax()]]:
                box_px = column.box(place_px, BOX_LENGTH * column.width_px)
                defects.append(FoundBox(kind, box_px, float(chances.sum())))
            flawed[max(row - SPREAD_ROWS, 0) : row + SPREAD_ROWS + 1] = 0
        m_per_px = USUAL_M_PER_PX * float(np.exp(np.median(answers[-1, is_on]))) / step_px
        return StringReading(column, m_per_px, defects)

    def __call__(self, rgb: np.ndarray) -> list[StringReading]:
        """Read each column. One that proves too wide for a single disc is read again as a twin."""
        readings = []
        for column in subject_columns(rgb, self._segmenter):
            whole = self._read(rgb, column)
            is_twin = whole.m_per_px * column.width_px > MAX_DISC_M
            readings += [self._read(rgb, half) for half in column.halves()] if is_twin else [whole]
        return readings
