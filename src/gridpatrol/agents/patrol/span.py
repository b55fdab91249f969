"""Flying one span: above the wires and a little to one side, where the land is kept clear.

Against the land a network misses wires, and takes furrows for them. So what it sees from above may
steer and raise the drone, but never takes it below the wires' path as it was judged at the tower.
"""

import math
from collections.abc import Generator
from copy import copy
from dataclasses import replace

import numpy as np

from gridpatrol.agents.patrol.pilot import PatrolPilot
from gridpatrol.agents.patrol.tower_spotter import NEAR_M, TowerSpotter
from gridpatrol.agents.patrol.wire_tracker import WireTracker
from gridpatrol.agents.pylon.navigator import Leg
from gridpatrol.geometry.transforms import direction, wrap_angle, yaw_and_pitch
from gridpatrol.interfaces.drone import DroneCommand

CRUISE_MPS, FIRST_MPS, ARRIVAL_MPS = 12.0, 3.0, 7.0
# The gimbal nods: down at the wires, and ahead for the tower. It looks inward all the while.
DOWN_RAD, AHEAD_RAD, INWARD_RAD = np.radians([-54, -22, 14])
CARROT_M, ARRIVAL_M = 14.0, 16.0  # ahead on the path; and short of the tower
FIRST_LOOK_AHEAD_M = 50.0
EARTH_RISE_M = 4.0  # by which an earth wire may sag less than the conductors
# The height that it adds for that, and since the slope that was judged at the tower is inexact.
SPARE_SLOPE, MAX_SPARE_M = 0.045, 12.0
MAX_SWERVE_RAD = math.radians(12)  # from the wires' way, toward a tower
MIN_SIGHTINGS, LOOK_S, SEARCH_S, SWEEP_RAD = 3, 1.5, 12.0, math.radians(30)
MAX_BLIND_M, MAX_SPAN_M = 520.0, 1200.0  # flown without a sight of the wires, and of a tower


class Span:
    """The flight from one tower to the next, at these offsets from the wires' axis."""

    def __init__(
        self, pilot: PatrolPilot, wires: WireTracker, left_m: float, up_m: float, tower_m: float
    ) -> None:
        """`tower_m` is about how tall the line's towers are."""
        self._pilot, self._wires, self._left_m, self._up_m = pilot, wires, left_m, up_m
        self._judged, self._tower_m = copy(wires), tower_m

    def _gaze(self, pitch_rad: float) -> tuple[float, float]:
        yaw_rad = self._wires.yaw_rad - math.copysign(INWARD_RAD, self._left_m)
        return yaw_rad, max(math.atan(self._wires.slope) + pitch_rad, -math.pi / 2)

    def find_wires(self) -> Leg:
        """Hover and look at the wires. If their direction is still in doubt, look about."""
        pilot, wires, start_s = self._pilot, self._wires, self._pilot.time_s
        place_m = wires.place_m(0, self._left_m, self._up_m)
        while (spent_s := pilot.time_s - start_s) < SEARCH_S:
            if wires.is_sure and (wires.sightings >= MIN_SIGHTINGS or spent_s > LOOK_S):
                self._judged = self._judged if self._judged.is_sure else copy(wires)
                return True
            yaw_rad, pitch_rad = self._gaze(DOWN_RAD)
            yaw_rad += SWEEP_RAD * math.sin(max(spent_s - LOOK_S, 0))
            is_aimed = pilot.is_facing(yaw_rad, 30) and pilot.gimbal_pitch_rad < pitch_rad + 0.5
            command = pilot.steer(place_m, yaw_rad, pitch_rad, FIRST_MPS)
            yield replace(command, skip_segmentation=not is_aimed)
            if pilot.has_new_mask and is_aimed:
                wires.update(pilot.view, pilot.mask)
        return False

    def _carrot_m(self, top_m: np.ndarray | None) -> np.ndarray:
        """Give the point to steer for: along the wires, or toward the side of a tower in sight."""
        pilot, wires = self._pilot, self._wires
        spare_m = min(SPARE_SLOPE * wires.flown_m, MAX_SPARE_M)
        carrot_m = wires.place_m(CARROT_M, self._left_m, self._up_m + min(spare_m, EARTH_RISE_M))
        height_m = max(carrot_m[2], self._judged.place_m(CARROT_M, 0, self._up_m - 2 + spare_m)[2])
        if top_m is not None:
            turn_rad = wrap_angle(pilot.yaw_to(top_m + self._left_m * wires.left) - wires.yaw_rad)
            turn_rad = min(max(turn_rad, -MAX_SWERVE_RAD), MAX_SWERVE_RAD)
            carrot_m = pilot.position_m + CARROT_M * direction(wires.yaw_rad + turn_rad)
            if pilot.distance_m(top_m[:2]) < NEAR_M:
                height_m = max(height_m, top_m[2] + self._up_m)
        return np.append(carrot_m[:2], height_m)

    def to_tower(self) -> Generator[DroneCommand, None, np.ndarray | None]:
        """Fly on until a tower is near, and give its top. Give None if none comes."""
        pilot, wires = self._pilot, self._wires
        spotter, ticks = TowerSpotter(wires, self._tower_m), 0
        while wires.unseen_m < MAX_BLIND_M and wires.flown_m < MAX_SPAN_M:
            wires.advance(pilot.position_m)
            self._judged.advance(pilot.position_m)
            if pilot.has_new_mask:
                if not spotter.is_near:  # beyond the tower, the wires leave another way
                    wires.update(pilot.view, pilot.mask)
                spotter.update(pilot.view, pilot.mask)
            top_m, ticks = spotter.top_m, ticks + 1
            if top_m is not None and spotter.is_sure and wires.ahead_m(top_m) < ARRIVAL_M:
                return top_m
            looks_ahead = ticks % 4 > 1 and wires.flown_m > FIRST_LOOK_AHEAD_M
            yaw_rad, pitch_rad = self._gaze(AHEAD_RAD if looks_ahead else DOWN_RAD)
            max_mps = min(CRUISE_MPS, pilot.slowing_mps(wires.flown_m, FIRST_MPS))
            if spotter.is_near:
                yaw_rad, pitch_rad = yaw_and_pitch(spotter.target_m() - pilot.position_m)
                pitch_rad -= math.radians(pilot.lens.vertical_fov_deg) / 5
                max_mps = ARRIVAL_MPS
            command = pilot.steer(self._carrot_m(top_m), yaw_rad, pitch_rad, max_mps)
            yield replace(command, skip_segmentation=ticks % 2 == 0)
        return None
