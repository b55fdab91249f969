"""Where the door really is: its plane from depth, and its place from the row of knobs."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import UP, pose_of, transform_points, unit
from gridpatrol.interfaces.door import DrawnControl, DrawnKnob

KNOB_AREA_M2 = 1.5e-4, 3e-3
KNOB_MIDDLE_M = 0.015  # above the door
MATCH_M = 0.02  # a handle's middle may be this far from its pivot, and a neighbour's cannot
MAX_BRIEFING_ERROR_M = 0.06, 0.06  # across and up
MIN_POINTS, MIN_RANGE_M = 60, 0.11  # of the depth readings that a plane is fitted to
GOOD_FIT_M = 0.006
ROLLS_RAD = np.radians([sign * deg for deg in range(4, 26, 3) for sign in (1, -1)]).tolist()


def project_onto_door(
    view: Camera, pixels: np.ndarray, door: np.ndarray, height_m: float
) -> np.ndarray:
    """Intersect pixels' rays with a plane this far out from the door, in its x and y."""
    eye_m = transform_points(view.position_m, np.linalg.inv(door))
    rays = view.rays(pixels) @ door[:3, :3]
    return eye_m[:2] + rays[..., :2] * (height_m - eye_m[2]) / rays[..., 2:]


def rectify(
    view: Camera,
    picture: np.ndarray,
    seat: np.ndarray,
    half: np.ndarray,
    cell_m: float,
    height_m: float,
) -> np.ndarray:
    """Warp a picture onto a plane over a seat, `half` cells each way. Columns run along its x."""
    corners = (np.array([(0, 0), (2, 0), (2, 2), (0, 2)]) * half).astype(np.float32)
    corners_m = np.column_stack([(corners - half) * cell_m, np.full(4, height_m)])
    warp = cv2.getPerspectiveTransform(
        view.project(transform_points(corners_m, seat))[0].astype("f4"), corners
    )
    return cv2.warpPerspective(picture, warp, (2 * half + 1).tolist())


def fit_door_plane(
    door: np.ndarray, view: Camera, depth_m: np.ndarray, search_radius_m: float = 0.13
) -> np.ndarray | None:
    """Move a door's pose onto the plane that depth shows. Return None if there is none."""
    stride = max(len(depth_m) // 40, 1)
    pixels = stride * np.argwhere(depth_m[::stride, ::stride] > 0)
    points = view.position_m + view.rays(pixels[:, ::-1]) * depth_m[*pixels.T, None]
    points = transform_points(points, np.linalg.inv(door))
    eye_m = transform_points(view.position_m, np.linalg.inv(door))
    is_near_door = np.abs(points[:, 2]) < search_radius_m
    points = points[is_near_door & (np.linalg.norm(points - eye_m, axis=1) > MIN_RANGE_M)]
    if len(points) < MIN_POINTS:
        return None
    # Instruments stand out from the door, so each round keeps the points that fit best.
    design = np.column_stack([points[:, :2] - eye_m[:2], np.ones(len(points))])
    kept, worst_kept = np.ones(len(points), bool), int(0.6 * (len(points) - 1))
    for _ in range(6):
        weighted = design.T * kept
        plane = np.linalg.lstsq(weighted @ design, weighted @ points[:, 2])[0]
        misses_m = np.abs(design @ plane - points[:, 2])
        kept = misses_m <= np.partition(misses_m, worst_kept)[worst_kept]
    out = door[:3, :3] @ unit(np.array([-plane[0], -plane[1], 1]))
    right = unit(np.cross(UP, out))
    axes = np.column_stack([right, np.cross(out, right), out])
    faced_m = transform_points(np.array([*eye_m[:2], plane[2]]), door)
    return pose_of(axes, faced_m - axes[:, :2] @ eye_m[:2])


def detect_knobs(view: Camera, mask: np.ndarray, door: np.ndarray) -> np.ndarray:
    """Return the centroids of the knob-sized blobs, in the door's x and y."""
    _, _, boxes, middles = cv2.connectedComponentsWithStats(mask)
    range_m = (view.position_m - door[:3, 3]) @ door[:3, 2]
    areas_m2 = boxes[1:, cv2.CC_STAT_AREA] * (range_m / view.lens.focal_px) ** 2
    is_sized = (areas_m2 > KNOB_AREA_M2[0]) & (areas_m2 < KNOB_AREA_M2[1])
    return project_onto_door(view, middles[1:][is_sized], door, KNOB_MIDDLE_M)


def match_drawing_m(
    seen_m: np.ndarray,
    knobs: Sequence[DrawnControl],
    search_radius_m: tuple[float, float] = MAX_BRIEFING_ERROR_M,
) -> np.ndarray | None:
    """Find the shift that lays the drawing on the seen knobs, if one is clearly best.

    Evenly spaced knobs also fit one place along, all but one of them. So a row is only
    accepted if no such rival explains as many.
    """
    offsets_m = seen_m[:, None] - np.array([knob.place_m for knob in knobs], float)
    shifts_m = offsets_m.reshape(-1, 2)
    shifts_m = shifts_m[(np.abs(shifts_m) < np.add(search_radius_m, MATCH_M / 2)).all(axis=1)]
    if not len(shifts_m):
        return None
    # One pair's offset has both its knobs' errors, so a shift moves to the mean of those near it.
    near = np.linalg.norm(offsets_m - shifts_m[:, None, None], axis=-1) < 1.5 * MATCH_M
    shifts_m = np.einsum("skd,kdi->si", near, offsets_m) / near.sum(axis=(1, 2))[:, None]
    fits = np.linalg.norm(offsets_m - shifts_m[:, None, None], axis=-1) < MATCH_M
    counts = fits.any(axis=1).sum(axis=1)
    best = counts.argmax()
    is_rival = np.linalg.norm(shifts_m - shifts_m[best], axis=1) > 2 * MATCH_M
    needed = max(len(knobs) - 1 - len(knobs) // 10, min(len(knobs), 2))
    if counts[best] < needed or (counts[is_rival] >= counts[best]).any():
        return None
    return offsets_m[fits[best]].mean(axis=0)


def camera_roll_rad(
    view: Camera, mask: np.ndarray, door: np.ndarray, knobs: Sequence[DrawnKnob]
) -> float:
    """Estimate the camera's roll beyond the view's, from the row of knobs as drawn.

    A handle's middle is off its pivot, so a small roll cannot be told, and gives 0.
    """

    def residual_m(roll_rad: float) -> float:
        seen_m = detect_knobs(view.rolled(roll_rad), mask, door)
        if (shift_m := match_drawing_m(seen_m, knobs)) is None:
            return math.inf
        offsets_m = seen_m[:, None] - shift_m - [knob.place_m for knob in knobs]
        return float(np.linalg.norm(offsets_m, axis=2).min(axis=0).clip(max=2 * MATCH_M).mean())

    if (level_m := residual_m(0.0)) < GOOD_FIT_M:
        return 0.0
    min_m, roll_rad = min((residual_m(roll_rad), roll_rad) for roll_rad in ROLLS_RAD)
    return roll_rad if min_m < min(level_m / 2, GOOD_FIT_M) else 0.0
