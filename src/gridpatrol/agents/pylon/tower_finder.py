"""Where the tower's axis stands and how high its steel goes, from the `pylon` class."""

import math

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.optimize import least_squares

from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.planar import wrap_angles
from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.interfaces.pylon import PylonBriefing

BRIEFING_SIGMA_M = 2.5
MAX_BRIEFING_ERROR_M = 5.5  # its own worst error, and the navigation's
BEARING_SIGMA_M = 0.3  # across the line of sight
DRIFT_M2_PER_S = 0.03  # navigation drifts, and bearings taken together drift together
NEW_VIEWPOINT_M, NEW_BEARING_S = 0.7, 1.5  # a bearing is kept if either has passed since the last
BANDS = 12
PEAK_HALF_WIDTH_M = 2.0
MIN_PANORAMA_STEEL = 0.5  # in whole columns of a panorama


def _column_of(view: Camera, place_m: np.ndarray) -> float:
    """Return the column at which a vertical line crosses the picture's middle row."""
    range_m = np.linalg.norm(place_m - view.position_m[:2])
    rise_m = range_m * view.axes[2, 2] / np.linalg.norm(view.axes[2, :2])
    pixel, depth_m = view.project(np.append(place_m, view.position_m[2] + rise_m))
    return float(pixel[0]) if depth_m > 0 else math.inf


def _steel_around(
    view: Camera, mask: np.ndarray, place_m: np.ndarray, reach_m: float, margin: float = 0.2
) -> tuple[np.ndarray, int]:
    """Cut a strip round a vertical out of the steel's mask. Also return its first column."""
    column = _column_of(view, place_m)
    if not margin < column / view.lens.width_px < 1 - margin:
        return np.zeros((len(mask), 0), bool), 0
    reach_px = reach_m * view.lens.focal_px / np.linalg.norm(place_m - view.position_m[:2])
    first = max(int(column - reach_px), 0)
    return mask[:, first : int(column + reach_px) + 1] == Outdoor.PYLON, first


def _body_bearing(view: Camera, steel: np.ndarray, first_column: int) -> float | None:
    """Take the steel's median bearing over bands of rows, to ignore an arm or a crane."""
    middles = []
    for rows in np.array_split(np.arange(len(steel)), BANDS):
        share = steel[rows].sum(axis=0).cumsum()
        if share.size and share[-1] >= 3 * len(rows):
            edges = np.searchsorted(share, np.array([0.08, 0.92]) * share[-1])
            middles.append((first_column + edges.mean(), rows.mean()))
    if len(middles) < BANDS // 4:
        return None
    rays = view.rays(np.array(middles))
    bearings = np.unwrap(np.arctan2(rays[:, 1], rays[:, 0]))
    return float(np.median(bearings))


class Panorama:
    """The steel in a sweep of pictures, by bearing: for a lens too narrow to hold the tower."""

    def __init__(self, middle_rad: float, reach_rad: float) -> None:
        self._middle_rad, self._edges_rad = middle_rad, np.linspace(-reach_rad, reach_rad, 121)
        self._steel, self._looks = np.zeros((2, len(self._edges_rad) - 1))

    def update(self, view: Camera, mask: np.ndarray) -> None:
        columns = np.arange(view.lens.width_px)
        rays = view.rays(np.column_stack([columns, np.full(len(columns), view.lens.centre_px[1])]))
        turns_rad = wrap_angles(np.arctan2(rays[:, 1], rays[:, 0]) - self._middle_rad)
        shares = (mask == Outdoor.PYLON).mean(axis=0)
        self._steel += np.histogram(turns_rad, self._edges_rad, weights=shares)[0]
        self._looks += np.histogram(turns_rad, self._edges_rad)[0]

    def bearing_rad(self) -> float | None:
        """Return the bearing midway between the steel's two edges, if any was seen."""
        total = (self._steel / np.maximum(self._looks, 1)).cumsum()
        if total[-1] < MIN_PANORAMA_STEEL:
            return None
        edges = np.searchsorted(total, np.array([0.08, 0.92]) * total[-1])
        return self._middle_rad + float(self._edges_rad[edges + np.array([0, 1])].mean())


class TowerFinder:
    def __init__(self, briefing: PylonBriefing, base_radius_m: float) -> None:
        self._briefed_m = self.axis_m = np.array(briefing.tower_m)
        self.lowest_top_m, self.highest_top_m = briefing.height_m / 1.2, briefing.height_m / 0.8
        self._base_radius_m = base_radius_m
        self._bearings: list[tuple[float, float, float, float]] = []  # east, north, yaw, time
        self._tops_m: list[float] = []

    @property
    def is_found(self) -> bool:
        return len(self._bearings) >= 3

    def update_axis(self, view: Camera, mask: np.ndarray, time_s: float) -> None:
        place_m = view.position_m[:2]
        for *last_m, _, last_s in self._bearings[-1:]:
            if math.dist(place_m, last_m) < NEW_VIEWPOINT_M and time_s - last_s < NEW_BEARING_S:
                return
        reach_m = self._base_radius_m + (1.0 if self.is_found else 6.0)
        steel, first_column = _steel_around(view, mask, self.axis_m, reach_m)
        # Steel that stands higher than the tower's top is something else's.
        top_row = view.project(np.append(self.axis_m, self.top_m))[0][1]
        steel[: int(np.clip(top_row, 0, len(steel)))] = False
        bearing = _body_bearing(view, steel, first_column)
        if bearing is not None:
            self.add_bearing(place_m, bearing, time_s)

    def add_bearing(self, place_m: np.ndarray, yaw_rad: float, time_s: float) -> None:
        self._bearings.append((place_m[0], place_m[1], yaw_rad, time_s))
        fitted_m = least_squares(self._residuals, self.axis_m, loss="soft_l1").x
        # From one place, or with other steel behind, bearings can agree on a far-off point.
        low_m, high_m = (
            self._briefed_m - MAX_BRIEFING_ERROR_M,
            self._briefed_m + MAX_BRIEFING_ERROR_M,
        )
        self.axis_m = fitted_m.clip(low_m, high_m)

    def _residuals(self, axis_m: np.ndarray) -> np.ndarray:
        # Angles, not distances from the rays: those would pull the answer toward the camera.
        bearings = np.array(self._bearings)
        east, north = (axis_m - bearings[:, :2]).T
        ranges_m = np.linalg.norm(self._briefed_m - bearings[:, :2], axis=1)
        across_m = np.sin(np.arctan2(north, east) - bearings[:, 2]) * ranges_m
        ages_s = bearings[-1, 3] - bearings[:, 3]
        sigmas_m = np.sqrt(BEARING_SIGMA_M**2 + DRIFT_M2_PER_S * ages_s)
        return np.append(across_m / sigmas_m, (axis_m - self._briefed_m) / BRIEFING_SIGMA_M)

    def update_top(self, view: Camera, mask: np.ndarray) -> None:
        steel, _ = _steel_around(view, mask, self.axis_m, PEAK_HALF_WIDTH_M, margin=0.05)
        range_m = np.linalg.norm(self.axis_m - view.position_m[:2])
        metre_px = math.ceil(view.lens.focal_px / range_m)
        rows = np.flatnonzero(uniform_filter1d(steel.any(axis=1).astype(float), metre_px) > 0.5)
        if rows.size and rows[0] > metre_px:
            ray = view.rays(np.array([_column_of(view, self.axis_m), rows[0]]))
            top_m = view.position_m[2] + range_m * ray[2] / np.linalg.norm(ray[:2])
            if top_m > self.lowest_top_m - 2:
                self._tops_m.append(top_m)

    @property
    def top_m(self) -> float:
        """The top's estimated height. Until it is seen, the most that the briefing allows."""
        if len(self._tops_m) < 4:
            return self.highest_top_m
        top_m = np.quantile(self._tops_m, 0.75)
        return float(np.clip(top_m, self.lowest_top_m, self.highest_top_m))
