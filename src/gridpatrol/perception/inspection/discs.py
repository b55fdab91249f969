"""The default inspector's eye: missing and broken discs, where a string stops repeating itself."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import softmax

from gridpatrol.compute.onnx_sessions import open_session
from gridpatrol.interfaces.classes import OUTDOOR, Outdoor
from gridpatrol.interfaces.frames import Frame
from gridpatrol.perception.inspection.strips import (
    COLUMN_PX,
    STRIP_PX,
    Column,
    cut_strip,
    find_columns,
)
from gridpatrol.perception.labels.labels import FoundBox
from gridpatrol.perception.segmenters import load_segmenter

WEIGHTS = Path(__file__).parent / "discs.onnx"
KINDS = "missing_disc", "broken_disc"  # the network's classes after "sound"
TILE_ROWS, ROW_PX = 160, 8  # it reads tiles of a strip, and answers for every eighth row
USUAL_M_PER_PX = 0.008  # in a strip; its last output is the logarithm of the ratio to this
PERIODS_PX = range(9, 33)  # any multiple of the true period serves
MASK_SIDE_PX = 448  # at which strings are looked for
MIN_CONFIDENCE = 0.8
SPREAD_ROWS = 3  # each way: the answers that are taken to be of one defect


class StringReading(NamedTuple):
    column: Column
    m_per_px: float  # in the photograph, judged by the discs' size
    defects: list[FoundBox]


def _period_px(tile: np.ndarray) -> float:
    """Find the shift down a tile that best maps its discs onto themselves."""
    middle = tile[:, STRIP_PX // 4 : -STRIP_PX // 4]
    edges = middle[2:] - middle[:-2]
    lags = range(PERIODS_PX.start - 1, PERIODS_PX.stop + 1)
    fits = np.array([np.vdot(edges[lag:], edges[:-lag]) / (len(edges) - lag) for lag in lags])
    best = int((fits[1:-1] * np.linspace(1, 0.85, len(PERIODS_PX))).argmax())
    before, peak, after = fits[best : best + 3]
    offset = (after - before) / max(2 * (2 * peak - before - after), 1e-6)
    return PERIODS_PX[best] + float(np.clip(offset, -0.5, 0.5))


def tile_planes(tile: np.ndarray) -> np.ndarray:
    """Give the network's six planes: a tile, and its difference from the discs round each place."""
    colours = tile.astype(np.float32)
    colours -= colours.mean(axis=(0, 1))
    colours /= colours.std() + 4
    period_px, (rows, columns) = _period_px(colours), tile.shape[:2]
    copies = []
    for shift in (-2, -1, 1, 2):  # past an end, the discs on the other side stand in
        wanted = np.arange(rows) + shift * period_px
        wanted = np.where(
            (wanted < 0) | (wanted > rows - 1), wanted - np.sign(shift) * 5 * period_px, wanted
        )
        grid = np.meshgrid(np.arange(columns, dtype=np.float32), wanted.astype(np.float32))
        copies.append(cv2.remap(colours, *grid, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
    median = (np.sum(copies, axis=0) - np.max(copies, axis=0) - np.min(copies, axis=0)) / 2
    return np.dstack([colours, colours - median]).transpose(2, 0, 1)


class DiscReader:
    """Finds the strings in a photograph, and reads each with a small network."""

    def __init__(self) -> None:
        self._segmenter, self._session = load_segmenter("rgb-only", OUTDOOR), open_session(WEIGHTS)

    def _answers(self, strip: np.ndarray) -> np.ndarray:
        """Give the outputs along a strip, averaged over overlapping tiles, each both ways up."""
        starts = [*range(0, len(strip) - TILE_ROWS, TILE_ROWS // 2), len(strip) - TILE_ROWS]
        tiles = np.array([tile_planes(strip[start : start + TILE_ROWS]) for start in starts])
        both = np.concatenate([tiles, tiles[..., ::-1, ::-1]])
        plain, turned = np.split(self._session.run(None, {"tiles": both})[0], 2)
        window = np.hanning(TILE_ROWS // ROW_PX + 2)[1:-1]
        total = np.zeros((plain.shape[1] + 1, len(strip) // ROW_PX))
        for start, answer in zip(starts, (plain + turned[..., ::-1]) / 2, strict=True):
            total[:, start // ROW_PX :][:, : len(window)] += np.vstack([answer * window, window])
        return total[:-1] / total[-1]

    def read(self, rgb: np.ndarray, column: Column, confidence: float) -> StringReading:
        answers = self._answers(cut_strip(rgb, column, TILE_ROWS, ROW_PX))
        chances, step_px = softmax(answers[:-1], axis=0)[1:], column.width_px / COLUMN_PX
        along_px = (np.arange(rows := answers.shape[1]) - (rows - 1) / 2) * ROW_PX * step_px
        is_on = np.abs(along_px) <= column.length_px / 2
        flawed, defects = chances.sum(axis=0) * is_on, []
        while flawed[row := int(flawed.argmax())] > confidence:
            near = slice(max(row - SPREAD_ROWS, 0), row + SPREAD_ROWS + 1)
            kind, weights = KINDS[chances[:, near].sum(axis=1).argmax()], flawed[near] ** 2
            box_px = column.box(np.average(along_px[near], weights=weights), 0.7 * column.width_px)
            defects.append(FoundBox(kind, box_px, float(flawed[row])))
            flawed[near] = 0
        m_per_px = USUAL_M_PER_PX * float(np.exp(np.median(answers[-1, is_on]))) / step_px
        return StringReading(column, m_per_px, defects)

    def columns(self, rgb: np.ndarray) -> list[Column]:
        scale = max(max(rgb.shape) / MASK_SIDE_PX, 1)
        small = cv2.resize(rgb, None, fx=1 / scale, fy=1 / scale, interpolation=cv2.INTER_AREA)
        return list(find_columns(self._segmenter(Frame(small)) == Outdoor.INSULATOR, scale))

    def __call__(self, rgb: np.ndarray, confidence: float = MIN_CONFIDENCE) -> list[StringReading]:
        return [self.read(rgb, column, confidence) for column in self.columns(rgb)]
