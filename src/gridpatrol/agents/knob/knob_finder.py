"""What is known of the local/remote knob so far: where it is, and how its handle stands."""

import math

import numpy as np

from gridpatrol.agents.knob.door_finder import (
    camera_roll_rad,
    detect_knobs,
    fit_door_plane,
    match_drawing_m,
)
from gridpatrol.agents.knob.framing import half_slopes, hand_for, level_pose, level_range_m
from gridpatrol.agents.knob.hand import Hand, pose_over
from gridpatrol.agents.knob.handle_reader import read_handle
from gridpatrol.agents.knob.panorama import Panorama
from gridpatrol.geometry.transforms import pose_of
from gridpatrol.interfaces.arm import KnobBriefing

MIN_OVERVIEW_M = 0.25  # the least that the camera stands back from the door
ROW_MARGIN_M = 0.1  # for the briefing's error and the end knobs' own size
ROW_SPARE_M = 0.03  # of that margin, what the picture may lack
ROW_ABOVE_M = 0.06  # the same margin, above the row
READING_M = 0.125, 0.16  # the camera's distance from the door: for a coarse lens, and as usual
MAX_LEVEL_READING_M = 0.3  # rather than stand farther back, it rolls the hand on its side
READING_PIXEL_M = 0.0016  # it comes nearer until a pixel is this fine
HANDLE_REACH_M = 0.035  # from its pivot, with the error of the pivot's place
AT_OVERVIEW_M, AT_READING_M = 0.03, 0.02  # from here on, a look is worth taking
CENTRED_M = 0.003  # at the usual reading distance, and more in proportion from farther back
IN_POSITION_RAD = math.radians(14)
AGREEING_LOOKS = 3


class KnobFinder:
    def __init__(self, briefing: KnobBriefing, hand: Hand) -> None:
        self._briefing, self._hand, self._knob = briefing, hand, briefing.target
        self._door = briefing.door
        self._max_range_m = briefing.robot.workspace.max_camera_range_m
        # The side that is nearer to the handle's positions, so that the wrist never goes round.
        self.sideways_rad = math.copysign(math.pi / 2, sum(self._knob.positions_rad))
        self._has_fixed_plane = False  # once and for all, by a panorama
        self._shifts_m: list[np.ndarray] = []
        self.knows_the_row = False  # and so, which knob is which
        self.forget_position()

    def forget_position(self) -> None:
        self._positions_rad: list[float | None] = []
        self.position_rad: float | None = None

    def _on_door(self, place_m: np.ndarray | tuple[float, float]) -> np.ndarray:
        return self._door @ pose_of(position_m=(*place_m, 0))

    @property
    def seat(self) -> np.ndarray:
        return self._on_door(self._knob.place_m)

    @property
    def row(self) -> tuple[np.ndarray, float]:
        """The pose of the row's middle, and how far to each side of it a knob may be."""
        places_m = np.array([knob.place_m for knob in self._briefing.knobs])
        return self._on_door(places_m.mean(axis=0)), np.ptp(places_m[:, 0]) / 2 + ROW_MARGIN_M

    @property
    def row_fits_in_view(self) -> bool:
        range_m = level_range_m(self._hand, self.row[1] - ROW_SPARE_M, ROW_ABOVE_M)
        return range_m <= self._max_range_m

    @property
    def overview(self) -> np.ndarray:
        """The hand's pose from which the whole row shows, or as much of it as can."""
        middle, half_m = self.row
        range_m = max(level_range_m(self._hand, half_m, ROW_ABOVE_M), MIN_OVERVIEW_M)
        return level_pose(self._hand, middle, min(range_m, self._max_range_m))

    @property
    def reading_pose(self) -> np.ndarray:
        """The hand's pose that has the camera on the knob's axis, and the whole handle in view."""
        near_m = np.clip(READING_PIXEL_M * self._hand.lens.focal_px, *READING_M)
        range_m = level_range_m(self._hand, HANDLE_REACH_M, HANDLE_REACH_M)
        if range_m <= MAX_LEVEL_READING_M:
            return level_pose(self._hand, self.seat, max(range_m, near_m))
        range_m = max(HANDLE_REACH_M / half_slopes(self._hand.lens).min(), near_m)
        return hand_for(
            self._hand, pose_over(self.seat, min(range_m, self._max_range_m), self.sideways_rad)
        )

    def _fit_plane(self) -> bool:
        door = fit_door_plane(self._door, self._hand.view, self._hand.depth_m)
        if door is not None:
            self._door = door
        return door is not None

    def look_at_row(self) -> None:
        """Match the latest mask to the drawing. The row is known once several looks agree."""
        hand = self._hand
        if hand.has_new_mask and self._fit_plane():
            if roll_rad := camera_roll_rad(
                hand.mask_view, hand.mask, self._door, self._briefing.knobs
            ):
                hand.camera_roll_rad += roll_rad
                self._shifts_m.clear()
                return
            seen_m = detect_knobs(hand.mask_view, hand.mask, self._door)
            if (shift_m := match_drawing_m(seen_m, self._briefing.knobs)) is not None:
                self._shifts_m.append(shift_m)
        recent_m = np.array(self._shifts_m[-AGREEING_LOOKS:])
        if len(recent_m) == AGREEING_LOOKS and np.ptp(recent_m, axis=0).max() < 0.015:
            self._door, self.knows_the_row = self._on_door(recent_m[-1]), True

    def look_at_panorama(self, panorama: Panorama) -> None:
        """Match a panorama to the drawing, and keep its plane: one picture shows too little."""
        door = fit_door_plane(self._door, panorama.view, panorama.depth_m)
        if door is None:
            return
        seen_m = detect_knobs(panorama.view, panorama.mask, door)
        if (shift_m := match_drawing_m(seen_m, self._briefing.knobs)) is not None:
            self._door = door @ pose_of(position_m=(*shift_m, 0))
            self.knows_the_row = self._has_fixed_plane = True

    def _position_at(self, angle_rad: float) -> float | None:
        gaps_rad = {
            at: abs(math.remainder(angle_rad - at, math.pi)) for at in self._knob.positions_rad
        }
        nearest = min(gaps_rad, key=gaps_rad.__getitem__)
        return nearest if gaps_rad[nearest] < IN_POSITION_RAD else None

    def look_at_handle(self) -> None:
        """Read the handle. Its position is known once several looks down its axis agree."""
        hand, positions = self._hand, self._positions_rad
        if not (hand.has_new_mask and (self._has_fixed_plane or self._fit_plane())):
            return
        if (reading := read_handle(hand.mask_view, hand.mask, self.seat)) is None:
            return
        self._door = self._on_door(0.7 * reading.pivot_m)
        range_m = math.dist(hand.view.position_m, self.seat[:3, 3])
        if hand.is_at(self.reading_pose, CENTRED_M * max(range_m / READING_M[1], 1)):
            positions.append(self._position_at(reading.angle_rad))
            if positions[-AGREEING_LOOKS:] == positions[-1:] * AGREEING_LOOKS:
                self.position_rad = positions[-1]
