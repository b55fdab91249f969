"""Placing the tower at the end of a span, from its bearings as the drone flies beside the wires."""

import math
from collections import deque

import numpy as np

from gridpatrol.agents.patrol.wire_tracker import WireTracker
from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import direction, unit
from gridpatrol.interfaces.classes import Outdoor

CELL_RAD, MIN_TALL_RAD = math.radians(1.5), math.radians(9)  # of steel along one bearing
SIGHT_M, MIN_SPAN_M = 90.0, 45.0
BEARINGS, MIN_BEARINGS = 8, 3
BEARING_ERROR_M, AXIS_ERROR_M = 0.7, 1.5  # of a bearing at the tower, and of the tracked wires
TOP_ERROR_M = 9.0  # by which the tracked wires may be out in height
MIN_PARALLAX_RAD = math.radians(7)


def _upright(angles: np.ndarray) -> np.ndarray:
    """Of some bearings and elevations, keep the bearings along which much is stacked up.

    That leaves out a tower's arms, and a road or a roof that was taken for steel.
    """
    cells = np.floor((angles + math.pi) / CELL_RAD).astype(int)
    is_marked = np.zeros((round(math.tau / CELL_RAD) + 1,) * 2, bool)
    is_marked[tuple(cells.T)] = True
    talls_rad = CELL_RAD * is_marked.sum(axis=1)
    return angles[talls_rad[cells[:, 0]] >= max(MIN_TALL_RAD, talls_rad.max() / 2), 0]


class TowerSpotter:
    def __init__(self, wires: WireTracker) -> None:
        self._wires = wires
        # Lines in the plan, each as its unit normal and its distance from the origin.
        self._bearings: deque[np.ndarray] = deque(maxlen=BEARINGS)
        self.axis_m: np.ndarray | None = None  # east and north, while a tower is in sight
        self.is_sure = False

    @property
    def sees_steel(self) -> bool:
        return bool(self._bearings)

    @staticmethod
    def _line(through_m: np.ndarray, yaw_rad: float) -> np.ndarray:
        normal = direction(yaw_rad + math.pi / 2)
        return np.append(normal[:2], normal @ through_m)

    def _bearing_rad(self, view: Camera, rays: np.ndarray) -> float | None:
        """Give the middle bearing of the upright steel, if it may stand in the line nearby."""
        wires = self._wires
        ahead, left = rays @ direction(wires.yaw_rad), rays @ wires.left
        to_axis_m = (wires.place_m(0) - view.position_m) @ wires.left
        angles = np.column_stack([np.arctan2(left, ahead), np.arcsin(unit(rays)[:, 2])])
        turns_rad = _upright(angles[angles[:, 0] * np.sign(to_axis_m) > -CELL_RAD])
        if not len(turns_rad):
            return None
        turn_rad = float(np.quantile(turns_rad, (0.1, 0.9)).mean())
        is_near = math.tan(turn_rad) * to_axis_m > to_axis_m**2 / SIGHT_M
        return wires.yaw_rad + turn_rad if is_near else None

    def update(self, view: Camera, mask: np.ndarray) -> None:
        """Cross the latest bearings with each other, and with the wires."""
        wires, self.axis_m, self.is_sure = self._wires, None, False
        rows, columns = np.nonzero(mask == Outdoor.PYLON.value)
        self._steel = view, view.rays(np.column_stack([columns, rows]))
        bearing_rad = self._bearing_rad(*self._steel) if wires.flown_m > MIN_SPAN_M else None
        if bearing_rad is not None:
            self._bearings.append(self._line(view.position_m, bearing_rad))
        elif self._bearings:
            self._bearings.popleft()
        if len(self._bearings) < MIN_BEARINGS:
            return
        lines = np.array([*self._bearings, self._line(wires.place_m(0), wires.yaw_rad)])
        errors_m = np.append(np.full(len(lines) - 1, BEARING_ERROR_M), AXIS_ERROR_M)
        scaled, trust = lines / errors_m[:, None], np.ones((len(lines), 1))
        for _ in range(5):
            axis_m = np.linalg.lstsq(trust * scaled[:, :2], trust[:, 0] * scaled[:, 2])[0]
            trust = 1 / np.hypot(1, scaled @ np.append(axis_m, -1))[:, None]
        agreed = lines[:-1][trust[:-1, 0] > 0.5]
        ahead_m = wires.ahead_m(axis_m)
        if len(agreed) >= MIN_BEARINGS and trust[-1, 0] > 0.3 and -5 < ahead_m < SIGHT_M:
            self.axis_m = axis_m
            self.is_sure = agreed[0, :2] @ agreed[-1, :2] < math.cos(MIN_PARALLAX_RAD)

    def top_m(self) -> np.ndarray:
        """Place the top by the highest steel in the last mask, if the wires bear that out."""
        assert self.axis_m is not None
        (view, rays), wires = self._steel, self._wires
        ahead_m = wires.ahead_m(self.axis_m)
        rises = rays[:, 2] / np.maximum(rays @ direction(wires.yaw_rad), 1e-3)
        heights_m = view.position_m[2] + (ahead_m - wires.ahead_m(view.position_m)) * rises
        wires_m = wires.place_m(ahead_m)[2]
        heights_m = heights_m[np.abs(heights_m - wires_m) < TOP_ERROR_M]
        return np.append(self.axis_m, np.quantile(heights_m, 0.99) if len(heights_m) else wires_m)
