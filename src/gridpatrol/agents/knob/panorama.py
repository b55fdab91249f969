"""Masks and depth from a narrow lens, panned on the spot and joined into one wide picture."""

import math
from collections.abc import Iterator

import numpy as np

from gridpatrol.agents.knob.framing import half_slopes, hand_for
from gridpatrol.agents.knob.hand import Hand, pose_over
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.transforms import pose_of, rotvec_to_matrix, yaw_matrix

PIXEL_M = 0.0015  # on the door
OVERLAP = 0.2  # of a picture, with the next


class Panorama:
    """`view`, `mask` and `depth_m` are those of one wide camera that faces the row squarely."""

    def __init__(self, hand: Hand, middle: np.ndarray, half_m: np.ndarray) -> None:
        self._hand, self._half_m = hand, half_m
        self._range_m = hand.robot.workspace.max_camera_range_m
        self._camera = pose_over(middle, self._range_m)
        width, height = (2 * self._half_m / PIXEL_M).astype(int).tolist()
        fov_deg = math.degrees(2 * math.atan(half_m[1] / self._range_m))
        self.view = Camera.at_pose(Intrinsics(width, height, fov_deg), self._camera)
        rays = self.view.rays(np.indices((width, height)).T)
        self._points_m = self.view.position_m + self._range_m * rays
        self.mask, self.depth_m = np.zeros((height, width), np.uint8), np.zeros((height, width))

    def stops(self, roll_rad: float) -> Iterator[np.ndarray]:
        """Yield poses of a hand rolled on its side whose pictures cover the row, by columns."""
        seen_rad = (1 - OVERLAP) * np.arctan(half_slopes(self._hand.lens)[::-1])
        wanted_rad = np.arctan(self._half_m / self._range_m)
        pans_rad, tilts_rad = (
            np.linspace(-1, 1, math.ceil(wanted / seen)) * max(wanted - seen, 0)
            for wanted, seen in zip(wanted_rad, seen_rad, strict=True)
        )
        for column, pan_rad in enumerate(pans_rad):
            for tilt_rad in tilts_rad[:: (-1) ** column]:
                aim = rotvec_to_matrix((0, pan_rad, 0)) @ rotvec_to_matrix((tilt_rad, 0, 0))
                yield hand_for(self._hand, self._camera @ pose_of(aim @ yaw_matrix(-roll_rad)))

    def _sample(self, view: Camera, picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return which of the panorama's pixels a picture shows, and its values at those."""
        pixels = view.project(self._points_m)[0].round().astype(int)
        is_shown = np.asarray(((pixels >= 0) & (pixels < picture.shape[::-1])).all(axis=-1))
        return is_shown, picture[*pixels[is_shown].T[::-1]]

    def add(self, hand: Hand) -> None:
        is_shown, labels = self._sample(hand.mask_view, hand.mask)
        self.mask[is_shown] |= labels
        is_shown, read_m = self._sample(hand.view, hand.depth_m)
        eye_m, ways_m = hand.view.position_m, self._points_m[is_shown] - hand.view.position_m
        surface_m = eye_m + ways_m * (read_m / (ways_m @ hand.view.axes[2]))[:, None]
        depths_m = self.view.project(surface_m)[1]
        self.depth_m[is_shown] = np.where(read_m > 0, depths_m, self.depth_m[is_shown])
