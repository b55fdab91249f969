"""Flying one span: above the wires and a little to one side, with a lookout ahead.

Against the land a network misses wires, and takes furrows for them. So what it sees from above may
steer and raise the drone, but never takes it below a catenary from the last tower.
"""

import math
from collections.abc import Generator
from dataclasses import replace

import numpy as np

from gridpatrol.agents.patrol.lookout import SIGHT_M, Lookout
from gridpatrol.agents.patrol.tower_spotter import NEAR_M, TowerSpotter
from gridpatrol.agents.patrol.wire_tracker import CATENARIES_M, SURE_DOUBTS, WireTracker
from gridpatrol.agents.pylon.pilot import Flight, Pilot
from gridpatrol.geometry.transforms import direction, unit, wrap_angle, yaw_and_pitch
from gridpatrol.interfaces.drone import TICK_S, DroneCommand

OVER_WIRES_M, LOOKOUT_ROOM_M = 4.0, 1.0  # beyond the keep-out
CRUISE_MPS, FIRST_MPS, ARRIVAL_MPS = 12.0, 3.0, 7.0
# The gimbal nods between the wires and the way ahead. It looks below and inward of that way, by
# these shares of its view.
DOWN_RAD, BELOW_SHARE, INWARD_SHARE = math.radians(-54), 0.28, 0.26
LOWEST_GAZE_RAD = math.radians(-58)  # at a tower; or it would follow the legs and lose the head
NOD_S, MIN_SEEN_M = 0.75, 25.0  # it looks ahead in time to keep this much of the way seen
NEAR_SEEN_M = 14.0  # or this much, while it stares at a tower
CARROT_M, ARRIVAL_M = 14.0, 24.0  # ahead on the path; and short of the tower
SWING_M, SWING_FROM_M = 14.0, 110.0  # farther out for parallax; and from this far before a tower
WIRES_ERROR_M = 2.0  # of their tracked height
EARTH_RISE_M = 4.0  # by which an earth wire may sag less than the conductors
# The height that it adds for that, and since the slope that was judged at the tower is inexact.
SPARE_SLOPE, MAX_SPARE_M = 0.045, 12.0
MAX_SWERVE_RAD, MAX_DIVE = math.radians(18), 0.25  # from the wires' way and from their slope
MIN_SIGHTINGS, LOOK_S, SEARCH_S, SWEEP_RAD = 3, 1.5, 8.0, math.radians(30)
NEARER_M = 2.0  # that it sinks to search, since a network loses far wires against the land
MAX_STRAY_M = 6.0  # beside the wires, within which a line's right of way is kept clear
STOP_M, CLIMB_MPS, MAX_CLIMB_M = 16.0, 2.5, 60.0  # short of what crosses the way, and over it
WARY_S = 0.75  # for which the way must then stay clear


class Span:
    """The flight from one tower to the next, `left_m` beside the wires' axis."""

    def __init__(
        self,
        pilot: Pilot,
        wires: WireTracker,
        left_m: float,
        keep_out_m: float,
        tower_m: float,
    ) -> None:
        """`tower_m` is about how tall the line's towers are."""
        self._pilot, self._wires, self._left_m, self._tower_m = pilot, wires, left_m, tower_m
        self._up_m, self._lookout = keep_out_m + OVER_WIRES_M, Lookout(keep_out_m + LOOKOUT_ROOM_M)
        self._inward_rad = INWARD_SHARE * pilot.lens.width_px / pilot.lens.focal_px
        self._below_rad = BELOW_SHARE * math.radians(pilot.lens.vertical_fov_deg)
        self._start_m, self._slope = wires.place_m(0)[2], wires.slope
        self._has_asked = False  # for a mask, on the last tick
        self._is_looking_ahead = self._has_looked_ahead = False  # now; and in the last mask
        # Of what last crossed the way: when it did, how far along the span to stop for it, and the
        # height to keep as far as where it must be past.
        self._alarm_s = self._stop_m = self._floor_m = self._floor_end_m = -math.inf

    def _at_wires(self) -> tuple[float, float]:
        yaw_rad = self._wires.yaw_rad - math.copysign(self._inward_rad, self._left_m)
        return yaw_rad, max(math.atan(self._wires.slope) + DOWN_RAD, -math.pi / 2)

    def find_wires(self) -> Flight:
        """Hover and look at the wires. If their direction is still in doubt, look about."""
        pilot, wires, start_s = self._pilot, self._wires, self._pilot.time_s
        was_sure = wires.is_sure
        while (spent_s := pilot.time_s - start_s) < SEARCH_S:
            if wires.is_sure and (wires.sightings >= MIN_SIGHTINGS or spent_s > LOOK_S):
                self._slope = self._slope if was_sure else wires.slope
                return
            yaw_rad, pitch_rad = self._at_wires()
            yaw_rad += SWEEP_RAD * math.sin(max(spent_s - LOOK_S, 0))
            is_aimed = pilot.is_facing(yaw_rad, 30) and pilot.gimbal_pitch_rad < pitch_rad + 0.5
            up_m = self._up_m - (NEARER_M if spent_s > LOOK_S else 0)
            place_m = wires.place_m(0, self._left_m, up_m)
            command = pilot.steer(place_m, yaw_rad, pitch_rad, FIRST_MPS)
            is_idle = spent_s > LOOK_S and pilot.has_new_mask
            yield replace(command, skip_segmentation=is_idle or not is_aimed)
            if pilot.has_new_mask and is_aimed:
                wires.update(pilot.view, pilot.mask)
        # Wires that lie one behind another give no slope, so it starts as high as they may rise.
        self._slope = wires.slope + wires.doubts[1]

    def _carrot_m(self, spotter: TowerSpotter) -> np.ndarray:
        """Give the point to steer for: along the wires, or toward the side of a tower in sight."""
        pilot, wires = self._pilot, self._wires
        spare_m, along_m = min(SPARE_SLOPE * wires.flown_m, MAX_SPARE_M), wires.flown_m + CARROT_M
        swing_m = SWING_M if spotter.needs_parallax(SWING_FROM_M) else 0.0
        out_m = self._left_m + math.copysign(swing_m, self._left_m)
        carrot_m = wires.place_m(CARROT_M, out_m, self._up_m + min(spare_m, EARTH_RISE_M))
        rise_m = along_m * (self._slope + wires.curvature_per_m * along_m / 2)
        heights_m = [
            carrot_m[2],
            self._start_m + rise_m + self._up_m - 2 + spare_m,
            pilot.position_m[2] + CARROT_M * (wires.slope - MAX_DIVE),
            self._floor_m if wires.flown_m < self._floor_end_m else -math.inf,
        ]
        left_m, ahead_m = (carrot_m - pilot.position_m) @ wires.left, CARROT_M
        if (top_m := spotter.top_m) is not None:
            left_m = (top_m - pilot.position_m) @ wires.left
            if abs(left_m) > abs(self._left_m) + SWING_M / 2 and spotter.is_near:
                heights_m = [pilot.position_m[2]]  # clear of the wires, it need not rise with them
            left_m += out_m
            ahead_m = max(wires.ahead_m(top_m) - 1.5 * ARRIVAL_M, CARROT_M)
            if (range_m := pilot.distance_m(top_m[:2])) < 2 * NEAR_M:
                short_m = top_m[2] + self._up_m - pilot.position_m[2]
                share = CARROT_M / max(range_m - ARRIVAL_M, CARROT_M)
                heights_m.append(pilot.position_m[2] + share * short_m)
        turn_rad = np.clip(math.atan2(left_m, ahead_m), -MAX_SWERVE_RAD, MAX_SWERVE_RAD)
        carrot_m = pilot.position_m + CARROT_M * direction(wires.yaw_rad + turn_rad)
        return np.append(carrot_m[:2], max(heights_m))

    def _gaze(self, way: np.ndarray, spotter: TowerSpotter, is_ahead: bool) -> tuple[float, float]:
        """Look along the way, or else at the wires or a near tower. The heading serves both."""
        (way_rad, climb_rad), (yaw_rad, pitch_rad) = yaw_and_pitch(way), self._at_wires()
        if self._is_wary:
            return way_rad, climb_rad
        if spotter.is_near:
            yaw_rad, top_rad = yaw_and_pitch(spotter.target_m() - self._pilot.position_m)
            pitch_rad = max(top_rad - self._below_rad, LOWEST_GAZE_RAD)
        most_rad = math.pi if spotter.is_near and not is_ahead else self._inward_rad
        aside_rad = np.clip(wrap_angle(yaw_rad - way_rad), -most_rad, most_rad)
        return way_rad + aside_rad, climb_rad - self._below_rad if is_ahead else pitch_rad

    @property
    def _is_wary(self) -> bool:
        return self._pilot.time_s <= self._alarm_s + WARY_S

    def _guarded(self, carrot_m: np.ndarray, spotter: TowerSpotter) -> DroneCommand:
        """Fly no faster than the way has been seen. Stop short of what crosses it, and climb."""
        pilot, robot, flown_m = self._pilot, self._pilot.robot, self._wires.flown_m
        way = unit(carrot_m - pilot.position_m)
        seen_m, clear_m = self._lookout.ranges_m(pilot.position_m, way)
        self._stop_m = min(self._stop_m if self._is_wary else math.inf, flown_m + clear_m - STOP_M)
        if is_blocked := math.isfinite(clear_m):
            self._alarm_s, self._floor_m = pilot.time_s, pilot.position_m[2]
            self._floor_end_m = flown_m + SIGHT_M
        # Once it has looked ahead it owes the wires a look, or at full speed it would never nod.
        nod_m = 0.0 if self._has_looked_ahead else NOD_S * math.hypot(*pilot.velocity_mps)
        is_due = seen_m - nod_m < (NEAR_SEEN_M if spotter.is_near else MIN_SEEN_M)
        yaw_rad, pitch_rad = self._gaze(way, spotter, is_due)
        pitch_deg = np.clip(math.degrees(pitch_rad), robot.min_gimbal_deg, robot.max_gimbal_deg)
        max_mps = min(
            ARRIVAL_MPS if spotter.is_near else CRUISE_MPS,
            pilot.slowing_mps(flown_m, FIRST_MPS),
            pilot.slowing_mps(2 * (seen_m - self._up_m), 0.01),  # by braking twice as hard
            pilot.slowing_mps(self._stop_m - flown_m, 0.01),
        )
        self._is_looking_ahead = is_due
        command = pilot.steer(carrot_m, yaw_rad, math.radians(pitch_deg), max_mps)
        forward, left, up = command.velocity_mps
        turn_deg = abs(pitch_deg - math.degrees(pilot.gimbal_pitch_rad))
        self._has_asked = turn_deg < TICK_S * robot.max_gimbal_deg_s and (
            self._is_wary or not self._has_asked
        )
        return replace(
            command,
            velocity_mps=(forward, left, max(up, CLIMB_MPS) if is_blocked else up),
            skip_segmentation=not self._has_asked,
        )

    def _take_in(self, spotter: TowerSpotter) -> None:
        pilot, wires = self._pilot, self._wires
        wires.advance(pilot.position_m)
        if pilot.has_new_mask:
            self._has_looked_ahead = self._is_looking_ahead
            is_down = math.asin(pilot.view.axes[2, 2]) < math.atan(wires.slope) + DOWN_RAD / 2
            if is_down and not spotter.is_near:  # beyond the tower, the wires leave another way
                wires.update(pilot.view, pilot.mask)
            spotter.update(pilot.view, pilot.mask)
            self._lookout.add(pilot.view, pilot.mask)

    def _is_lost(self, spotter: TowerSpotter, start_m: float) -> bool:
        """Whether it may have left the line. No span sags by more than its towers are tall.

        It always goes a while from `start_m`: the wires may show against other land, and a tower
        that it has just rejected may be a true one that it placed too near.
        """
        wires = self._wires
        is_hopeful = spotter.has_sighting or wires.flown_m < start_m + SWING_FROM_M
        is_astray = wires.side_doubt_m > MAX_STRAY_M or wires.doubts[0] > SURE_DOUBTS[0]
        return (
            (is_astray and not is_hopeful)
            or wires.flown_m > math.sqrt(8 * CATENARIES_M[-1] * self._tower_m)
            or self._pilot.position_m[2] > wires.place_m(0)[2] + self._up_m + MAX_CLIMB_M
        )

    @staticmethod
    def _has_arrived(spotter: TowerSpotter, ahead_m: float) -> bool:
        """Stop short of a tower that parallax has placed. Rather than pass a doubtful one, stop."""
        return spotter.is_steady and ahead_m < (ARRIVAL_M if spotter.is_sure else ARRIVAL_M / 3)

    def to_tower(self) -> Generator[DroneCommand, None, np.ndarray | None]:
        """Fly on until a tower is near, and give its top. Give None if none comes."""
        spotter, start_m = TowerSpotter(self._wires, self._tower_m), self._wires.flown_m
        while not self._is_lost(spotter, start_m):
            self._take_in(spotter)
            top_m = spotter.top_m
            if top_m is not None and self._has_arrived(spotter, self._wires.ahead_m(top_m)):
                # The wires end as high as they began, even where the masks miss the tower's head.
                wires_m = self._wires.place_m(self._wires.ahead_m(top_m))
                least_m = wires_m[2] - WIRES_ERROR_M - self._wires.height_doubt_m
                return np.append(top_m[:2], max(top_m[2], least_m))
            yield self._guarded(self._carrot_m(spotter), spotter)
        return None
