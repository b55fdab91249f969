"""What is known of the local/remote knob so far: where it is, and how its handle stands."""

import math

import numpy as np

from gridpatrol.agents.knob.door_finder import (
    camera_roll_rad,
    drawing_shift_m,
    knobs_seen,
    squared_to_depth,
)
from gridpatrol.agents.knob.hand import Hand, over
from gridpatrol.agents.knob.handle_reader import read_handle
from gridpatrol.core.arm import CAMERA_MOUNT, KnobBriefing
from gridpatrol.core.geometry import pose_of

OVERVIEW_M = 0.25, 0.42  # the least and most that the camera stands back
ROW_MARGIN_M = 0.1  # for the briefing's error and the end knobs' own size
READING_M = 0.16  # the camera's distance from the door
AT_OVERVIEW_M, AT_READING_M = 0.03, 0.02  # from here on, a look is worth taking
CENTRED_M = 0.003
IN_POSITION_RAD = math.radians(14)
AGREEING_LOOKS = 3


def _camera_over(seat: np.ndarray, range_m: float) -> np.ndarray:
    """The hand's pose that puts the camera on the seat's axis."""
    return over(seat, range_m) @ pose_of(position_m=-CAMERA_MOUNT[:3, 3])


class KnobFinder:
    def __init__(self, briefing: KnobBriefing, hand: Hand) -> None:
        self._briefing, self._hand, self._knob = briefing, hand, briefing.target
        self._door = briefing.door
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
    def overview(self) -> np.ndarray:
        """The hand's pose from which the whole row shows."""
        places_m, lens = np.array([knob.place_m for knob in self._briefing.knobs]), self._hand.lens
        half_m = np.ptp(places_m[:, 0]) / 2 + ROW_MARGIN_M
        range_m = np.clip(half_m * lens.focal_px / lens.centre_px[0], *OVERVIEW_M)
        return _camera_over(self._on_door(places_m.mean(axis=0)), range_m)

    @property
    def reading_pose(self) -> np.ndarray:
        return _camera_over(self.seat, READING_M)

    def _square_up(self) -> bool:
        door = squared_to_depth(self._door, self._hand.view, self._hand.depth_m)
        if door is not None:
            self._door = door
        return door is not None

    def look_at_row(self) -> None:
        """The row is known once several looks agree on where the drawing lies."""
        hand = self._hand
        if hand.has_new_mask and self._square_up():
            if roll_rad := camera_roll_rad(
                hand.mask_view, hand.mask, self._door, self._briefing.knobs
            ):
                hand.camera_roll_rad += roll_rad
                self._shifts_m.clear()
                return
            seen_m = knobs_seen(hand.mask_view, hand.mask, self._door)
            if (shift_m := drawing_shift_m(seen_m, self._briefing.knobs)) is not None:
                self._shifts_m.append(shift_m)
        recent_m = np.array(self._shifts_m[-AGREEING_LOOKS:])
        if len(recent_m) == AGREEING_LOOKS and np.ptp(recent_m, axis=0).max() < 0.015:
            self._door, self.knows_the_row = self._on_door(recent_m[-1]), True

    def _position_at(self, angle_rad: float) -> float | None:
        gaps_rad = {
            at: abs(math.remainder(angle_rad - at, math.pi)) for at in self._knob.positions_rad
        }
        nearest = min(gaps_rad, key=gaps_rad.__getitem__)
        return nearest if gaps_rad[nearest] < IN_POSITION_RAD else None

    def look_at_handle(self) -> None:
        """Its position is known once several looks from on its axis agree."""
        hand, positions = self._hand, self._positions_rad
        if not (hand.has_new_mask and self._square_up()):
            return
        if (reading := read_handle(hand.mask_view, hand.mask, self.seat)) is None:
            return
        self._door = self._on_door(0.7 * reading.pivot_m)
        if hand.is_at(self.reading_pose, CENTRED_M):
            positions.append(self._position_at(reading.angle_rad))
            if positions[-AGREEING_LOOKS:] == positions[-1:] * AGREEING_LOOKS:
                self.position_rad = positions[-1]
