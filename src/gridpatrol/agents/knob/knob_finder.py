"""What is known of the door so far: where its controls are, and how a handle stands."""

import math
from collections.abc import Sequence

import numpy as np

from gridpatrol.agents.knob.door_finder import (
    MATCH_M,
    camera_roll_rad,
    detect_knobs,
    fit_door_plane,
    match_drawing_m,
)
from gridpatrol.agents.knob.framing import half_slopes, hand_for, level_pose, level_range_m
from gridpatrol.agents.knob.hand import Hand, pose_over
from gridpatrol.agents.knob.handle_reader import read_handle
from gridpatrol.agents.knob.panorama import Panorama
from gridpatrol.agents.knob.signals import detect_discs
from gridpatrol.geometry.transforms import pose_of
from gridpatrol.interfaces.arm import KnobBriefing
from gridpatrol.interfaces.door import DrawnControl, DrawnKnob, WorkOrder, group_of

MIN_OVERVIEW_M = 0.25  # the least that the camera stands back from the door
ROW_MARGIN_M = 0.1  # for the briefing's error and the end knobs' own size
ROW_SPARE_M = 0.03  # of that margin, what the picture may lack
ROW_ABOVE_M = 0.06  # the same margin, above the row
PANORAMA_ABOVE_M = 0.075  # and in a panorama
BELOW_SLOPE = 0.6  # under this, the fingers hide the door
LANDMARK_RANGE_M = 0.4  # knobs that are farther from the work do not serve to place the door
FITTINGS_RANGE_M = 0.2, 0.12  # across and up: the round controls that serve in their stead
STRANGER_M = 0.13  # a knob this near to a group's, which the drawing lacks, shows it to be wrong
FITTING_SEARCH_M = 0.008  # besides twice the drawing's error
RELIEF_M = 0.01  # a real handle stands out this far, and a picture of one does not
READING_M = 0.125, 0.16  # the camera's distance from the door: for a coarse lens, and as usual
MAX_LEVEL_READING_M = 0.3  # rather than stand farther back, it rolls the hand on its side
READING_PIXEL_M = 0.0016  # it comes nearer until a pixel is this fine
HANDLE_REACH_M = 0.035  # from its pivot, with the error of the pivot's place
USUAL_HANDLE_M = 0.047  # the longest that this reach allows for
AT_OVERVIEW_M, AT_READING_M = 0.03, 0.02  # from here on, a look is worth taking
CENTRED_M = 0.003  # at the usual reading distance, and more in proportion from farther back
PATIENT_LOOKS, MAX_LEEWAY = 5, 5  # then, as a joint may be at its limit, that grows to a multiple
IN_POSITION_RAD = math.radians(14)
AGREEING_LOOKS = 3


def _groups(order: WorkOrder) -> Sequence[Sequence[DrawnControl]]:
    """List the groups of controls that place the door. That of the first step comes last."""
    visited, knobs = order.visited, order.knobs
    if turned := [control for control in visited if isinstance(control, DrawnKnob)]:
        return list(dict.fromkeys(group_of(knob, knobs) for knob in turned))[::-1]
    if any(math.dist(knob.place_m, order.work_m) < LANDMARK_RANGE_M for knob in knobs):
        return [order.landmarks]
    offsets_m = {f: np.abs(np.subtract(f.place_m, visited[0].place_m)) for f in order.fittings}
    return [[f for f, offset_m in offsets_m.items() if (offset_m < FITTINGS_RANGE_M).all()]]


class KnobFinder:
    """It begins with the group of the ticket's first control, and is aimed at that control."""

    def __init__(self, briefing: KnobBriefing, hand: Hand) -> None:
        self._order, self._hand, self._door = briefing.order, hand, briefing.door
        self._max_range_m = briefing.robot.workspace.max_camera_range_m
        self._offsets_m: dict[DrawnControl, np.ndarray] = {}  # from the drawing, as seen close up
        self._has_fixed_plane = False  # once and for all, by a panorama
        self.groups, first = _groups(self._order), self._order.visited[0]
        # The side that is nearer to the handle's positions, so that the wrist never goes round.
        self.sideways_rad = math.copysign(math.pi / 2, sum(first.positions_rad))
        self.turn_to_group(self.groups[-1])
        self.aim_at(first)

    def turn_to_group(self, group: Sequence[DrawnControl]) -> None:
        self._group, self._places_m = group, np.array([control.place_m for control in group])
        self._knobs = [control for control in group if isinstance(control, DrawnKnob)]
        self._matches: list[tuple[np.ndarray, np.ndarray]] = []  # each look's shift, and its knobs
        self.knows_the_row = False  # and so, which knob is which

    def aim_at(self, control: DrawnControl) -> None:
        self._control = control
        self._offsets_m.setdefault(control, np.zeros(2))
        self.forget_position()

    def forget_position(self) -> None:
        self._positions_rad: list[float | None] = []
        self.position_rad: float | None = None
        self._close_looks = 0

    def _on_door(self, place_m: np.ndarray | tuple[float, float]) -> np.ndarray:
        return self._door @ pose_of(position_m=(*place_m, 0))

    @property
    def seat(self) -> np.ndarray:
        return self._on_door(self._control.place_m + self._offsets_m[self._control])

    @property
    def row(self) -> tuple[np.ndarray, np.ndarray]:
        """The pose of the group's middle, and how far across and up from it a control may be."""
        low_m, high_m = self._places_m.min(axis=0), self._places_m.max(axis=0)
        margins_m = ROW_MARGIN_M, PANORAMA_ABOVE_M
        return self._on_door((low_m + high_m) / 2), (high_m - low_m) / 2 + margins_m

    def _overview_range_m(self, spare_m: float) -> float:
        """The least range from which a level hand, before the top row, sees the whole group."""
        (half_m, _), height_m = self.row[1], np.ptp(self._places_m[:, 1])
        slope = min(half_slopes(self._hand.lens)[1], BELOW_SLOPE)
        below_m = (height_m + ROW_ABOVE_M) / slope if height_m else 0
        return max(level_range_m(self._hand, half_m - spare_m, ROW_ABOVE_M), below_m)

    @property
    def row_fits_in_view(self) -> bool:
        return not self._knobs or self._overview_range_m(ROW_SPARE_M) <= self._max_range_m

    @property
    def overview(self) -> np.ndarray:
        """The hand's pose from which the whole group shows, or as much of it as can."""
        top = self.row[0] @ pose_of(position_m=(0, np.ptp(self._places_m[:, 1]) / 2, 0))
        range_m = max(self._overview_range_m(0), MIN_OVERVIEW_M)
        return level_pose(self._hand, top, min(range_m, self._max_range_m))

    @property
    def reading_pose(self) -> np.ndarray:
        """The hand's pose that has the camera on the control's axis, and all of it in view."""
        near_m = np.clip(READING_PIXEL_M * self._hand.lens.focal_px, *READING_M)
        reach_m = HANDLE_REACH_M + 0.7 * max(self._control.size_m - USUAL_HANDLE_M, 0)
        range_m = level_range_m(self._hand, reach_m, reach_m)
        if range_m <= MAX_LEVEL_READING_M:
            return level_pose(self._hand, self.seat, max(range_m, near_m))
        range_m = max(reach_m / half_slopes(self._hand.lens).min(), near_m)
        return hand_for(
            self._hand, pose_over(self.seat, min(range_m, self._max_range_m), self.sideways_rad)
        )

    def _fit_plane(self) -> bool:
        door = fit_door_plane(self._door, self._hand.view, self._hand.depth_m)
        if door is not None:
            self._door = door
        return door is not None

    def _detect_group(self) -> np.ndarray:
        hand, (middle, half_m) = self._hand, self.row
        if self._knobs:
            return detect_knobs(hand.mask_view, hand.mask, self._door)
        if (rgb := hand.new_rgb) is None:
            return np.zeros((0, 2))
        sizes_m = {control.size_m for control in self._group}
        found_m = detect_discs(hand.view, rgb, middle, tuple(half_m), sizes_m)
        return found_m + (middle[:3, 3] - self._door[:3, 3]) @ self._door[:3, :2]

    def _match(self, seen_m: np.ndarray) -> None:
        if (shift_m := match_drawing_m(seen_m, self._group)) is not None:
            self._matches.append((shift_m, seen_m - shift_m))

    def look_at_row(self) -> None:
        """Match the latest picture to the drawing. The row is known once several looks agree."""
        hand = self._hand
        if hand.has_new_mask and self._fit_plane():
            can_tell_roll = self._knobs and not self._order.drawing_error_m
            if can_tell_roll and (
                roll_rad := camera_roll_rad(hand.mask_view, hand.mask, self._door, self._knobs)
            ):
                hand.camera_roll_rad += roll_rad
                self._matches.clear()
                return
            self._match(self._detect_group())
        del self._matches[:-AGREEING_LOOKS]
        recent_m = [shift_m for shift_m, _ in self._matches]
        if len(recent_m) == AGREEING_LOOKS and np.ptp(recent_m, axis=0).max() < 0.015:
            self._door, self.knows_the_row = self._on_door(recent_m[-1]), True

    def look_at_panorama(self, panorama: Panorama) -> None:
        """Match a panorama to the drawing, and keep its plane: one picture shows too little."""
        door = fit_door_plane(self._door, panorama.view, panorama.depth_m)
        if door is None:
            return
        self._match(detect_knobs(panorama.view, panorama.mask, door))
        if self._matches:
            self._door = door @ pose_of(position_m=(*self._matches[0][0], 0))
            self.knows_the_row = self._has_fixed_plane = True

    def _sightings(self, place_m: np.ndarray | tuple[float, float]) -> int:
        """Count the matched looks that show a knob at a place on the drawing."""
        return sum((np.hypot(*(seen_m - place_m).T) < MATCH_M).any() for _, seen_m in self._matches)

    @property
    def unseen_knobs(self) -> list[DrawnKnob]:
        """The group's knobs that most of the matched looks lack."""
        return [k for k in self._knobs if 2 * self._sightings(k.place_m) < len(self._matches)]

    @property
    def strangers_m(self) -> list[tuple[float, float]]:
        """The places near the group where every look shows a knob, and the drawing has nothing."""
        drawn_m = [control.place_m for control in self._order.controls.values()]
        return [
            (right_m, up_m)
            for right_m, up_m in (self._matches[-1][1].tolist() if self._knobs else [])
            if self._sightings((right_m, up_m)) == len(self._matches)
            and np.hypot(*(self._places_m - (right_m, up_m)).T).min() < STRANGER_M
            and np.hypot(*np.subtract(drawn_m, (right_m, up_m)).T).min() > 1.5 * MATCH_M
        ]

    def _stands_out(self) -> bool:
        """Say whether depth puts what the mask shows at the seat well in front of the door."""
        hand, seat = self._hand, self.seat
        pixels = np.argwhere((hand.mask > 0) & (hand.depth_m > 0))
        points_m = hand.view.rays(pixels[:, ::-1]) * hand.depth_m[*pixels.T, None]
        x, y, z = ((hand.view.position_m + points_m - seat[:3, 3]) @ seat[:3, :3]).T
        heights_m = z[np.hypot(x, y) < HANDLE_REACH_M]
        return len(heights_m) > 0 and np.quantile(heights_m, 0.75) > RELIEF_M

    def sees_handle(self, must_stand_out: bool) -> bool:
        hand = self._hand
        is_there = read_handle(hand.mask_view, hand.mask, self.seat) is not None
        return is_there and (not must_stand_out or self._stands_out())

    def _position_at(self, angle_rad: float) -> float | None:
        """A mask cannot tell a handle's ends apart, so opposite positions give none."""
        near_rad = [
            at
            for at in self._control.positions_rad
            if abs(math.remainder(angle_rad - at, math.pi)) < IN_POSITION_RAD
        ]
        return near_rad[0] if len(near_rad) == 1 else None

    def _close_in(self, offset_m: np.ndarray) -> bool:
        """Move the control most of the way to where it was seen. Say whether the hand is on it."""
        self._offsets_m[self._control] += 0.7 * offset_m
        range_m = math.dist(self._hand.view.position_m, self.seat[:3, 3])
        self._close_looks += 1
        leeway = min(max(self._close_looks - PATIENT_LOOKS, 1), MAX_LEEWAY)
        return self._hand.is_at(
            self.reading_pose, leeway * CENTRED_M * max(range_m / READING_M[1], 1)
        )

    def look_at_handle(self) -> None:
        """Read the handle. Its position is known once several looks down its axis agree."""
        hand, positions = self._hand, self._positions_rad
        if not (hand.has_new_mask and (self._has_fixed_plane or self._fit_plane())):
            return
        reading = read_handle(hand.mask_view, hand.mask, self.seat)
        if reading is not None and self._close_in(reading.pivot_m):
            positions.append(self._position_at(reading.angle_rad))
            if positions[-AGREEING_LOOKS:] == positions[-1:] * AGREEING_LOOKS:
                self.position_rad = positions[-1]

    def look_at_fitting(self) -> bool:
        """Seek the round control where it is drawn. Say whether the camera is centred on it."""
        hand, reach_m = self._hand, FITTING_SEARCH_M + 2 * self._order.drawing_error_m
        if (rgb := hand.new_rgb) is None or not (self._has_fixed_plane or self._fit_plane()):
            return False
        found_m = detect_discs(
            hand.view, rgb, self.seat, (MATCH_M + reach_m,) * 2, [self._control.size_m]
        )
        gaps_m = np.hypot(*(found_m + self._offsets_m[self._control]).T)
        if gaps_m.min(initial=math.inf) > reach_m + MATCH_M / 2:
            return False
        offset_m = found_m[gaps_m.argmin()]
        return self._close_in(offset_m) and math.hypot(*offset_m) < CENTRED_M
