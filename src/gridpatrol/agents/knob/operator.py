"""The default controller: eye-in-hand servoing from masks and depth.

It stands back to match the row of knobs to the drawing, squares up to the door, centres on the
local/remote knob and reads its handle. Then it grasps, turns, lets go and looks again. Whenever
what it sees does not fit the drawing, it declines.
"""

import math
from collections.abc import Generator
from typing import TypeVar

import numpy as np

from gridpatrol.agents.knob.door_finder import drawing_shift_m, knobs_seen, squared_to_depth
from gridpatrol.agents.knob.hand import Attempt, Hand, Motion, over
from gridpatrol.agents.knob.handle_reader import read_handle
from gridpatrol.core.arm import CAMERA_MOUNT, ArmCommand, KnobBriefing
from gridpatrol.core.geometry import pose_of

Found = TypeVar("Found")
Search = Generator[ArmCommand, None, Found | None]

OVERVIEW_M = 0.25, 0.42  # the least and most that the camera stands back
ROW_MARGIN_M = 0.1  # for the briefing's error and the end knobs' own size
READING_M = 0.16  # the camera's distance from the door
CENTRED_M = 0.003
IN_POSITION_RAD = math.radians(14)
AGREEING_LOOKS = 3
MOST_LOOKS = 20
MOST_TURNS = 3


def _camera_over(seat: np.ndarray, range_m: float) -> np.ndarray:
    """The hand's pose that puts the camera on the seat's axis."""
    return over(seat, range_m) @ pose_of(position_m=-CAMERA_MOUNT[:3, 3])


class Operation:
    def __init__(self, briefing: KnobBriefing, hand: Hand) -> None:
        self._briefing, self._hand, self._knob = briefing, hand, briefing.target
        self._door = briefing.door

    def _on_door(self, place_m: np.ndarray | tuple[float, float]) -> np.ndarray:
        return self._door @ pose_of(position_m=(*place_m, 0))

    @property
    def _seat(self) -> np.ndarray:
        return self._on_door(self._knob.place_m)

    def _square_up(self) -> bool:
        door = squared_to_depth(self._door, self._hand.view, self._hand.depth_m)
        if door is not None:
            self._door = door
        return door is not None

    def _overview(self) -> np.ndarray:
        places_m, lens = np.array([knob.place_m for knob in self._briefing.knobs]), self._hand.lens
        half_m = np.ptp(places_m[:, 0]) / 2 + ROW_MARGIN_M
        range_m = np.clip(half_m * lens.focal_px / lens.centre_px[0], *OVERVIEW_M)
        return _camera_over(self._on_door(places_m.mean(axis=0)), range_m)

    def _match_row(self) -> Attempt:
        """Says whether it knows which knob is which."""
        hand, shifts_m = self._hand, []
        yield from hand.go(self._overview(), 0.03)
        for _ in range(MOST_LOOKS):
            yield hand.toward(self._overview(), looking=True)
            if self._square_up():
                seen_m = knobs_seen(hand.view, hand.mask, self._door)
                if (shift_m := drawing_shift_m(seen_m, self._briefing.knobs)) is not None:
                    shifts_m.append(shift_m)
            recent_m = np.array(shifts_m[-AGREEING_LOOKS:])
            if len(recent_m) == AGREEING_LOOKS and np.ptp(recent_m, axis=0).max() < 0.015:
                self._door = self._on_door(recent_m[-1])
                return True
        return False

    def _position_at(self, angle_rad: float) -> float | None:
        gaps_rad = {
            at: abs(math.remainder(angle_rad - at, math.pi)) for at in self._knob.positions_rad
        }
        nearest = min(gaps_rad, key=gaps_rad.__getitem__)
        return nearest if gaps_rad[nearest] < IN_POSITION_RAD else None

    def _read_position(self) -> Search[float]:
        """Servo onto the knob's axis, until several looks agree on where its handle stands."""
        hand, positions = self._hand, []
        yield from hand.go(_camera_over(self._seat, READING_M), 0.02)
        for _ in range(MOST_LOOKS):
            yield hand.toward(_camera_over(self._seat, READING_M), looking=True)
            reading = read_handle(hand.view, hand.mask, self._seat) if self._square_up() else None
            if reading is None:
                continue
            self._door = self._on_door(0.7 * reading.pivot_m)
            if hand.is_at(_camera_over(self._seat, READING_M), CENTRED_M):
                positions.append(self._position_at(reading.angle_rad))
                if (
                    positions[-1] is not None
                    and positions[-AGREEING_LOOKS:] == positions[-1:] * AGREEING_LOOKS
                ):
                    return positions[-1]
        return None

    def perform(self) -> Motion:
        """Ends by finishing only when it has seen the handle at remote."""
        hand, remote_rad = self._hand, self._knob.remote_rad
        if not (yield from self._match_row()):
            return
        for turns_left in reversed(range(MOST_TURNS + 1)):
            position_rad = yield from self._read_position()
            if position_rad == remote_rad:
                yield ArmCommand(finish=True)
            if position_rad is None or not turns_left:
                return
            if (yield from hand.grasp(self._seat, position_rad)):
                yield from hand.turn(self._seat, remote_rad)
            yield from hand.let_go(self._seat)


def operate(briefing: KnobBriefing, hand: Hand) -> Motion:
    return Operation(briefing, hand).perform()
