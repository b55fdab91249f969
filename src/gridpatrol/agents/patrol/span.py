"""Flying one span: above the wires and a little to one side, where the land is kept clear."""

import math
from collections.abc import Generator
from dataclasses import replace

import numpy as np

from gridpatrol.agents.patrol.pilot import PatrolPilot
from gridpatrol.agents.patrol.tower_spotter import TowerSpotter
from gridpatrol.agents.patrol.wire_tracker import WireTracker
from gridpatrol.interfaces.drone import DroneCommand

CRUISE_MPS, FIRST_MPS, ARRIVAL_MPS = 12.0, 3.0, 4.5
PITCH_RAD, INWARD_RAD = math.radians(-40), math.radians(11)  # of the gaze, from the wires' way
CARROT_M, ARRIVAL_M = 14.0, 15.0  # ahead on the path; and short of the tower
CLOSING_M = 45.0  # from a tower, beyond which every second frame is enough
NEAR_TOWER_M = 32.0  # within which the picture has the wires beyond it, which leave another way
EARTH_WIRE_RISE, MAX_EARTH_WIRE_RISE_M = 0.03, 3.5  # it sags less than the conductors
MIN_SIGHTINGS, SEARCH_S, SWEEP_S, SWEEP_RAD = 4, 14.0, 7.0, math.radians(30)
LOST_M, MAX_SPAN_M = 120.0, 1200.0  # flown without a sight of the wires, and of a tower

Span = Generator[DroneCommand, None, np.ndarray | None]  # which returns the next tower's top


def _gaze(wires: WireTracker, left_m: float) -> tuple[float, float]:
    return wires.yaw_rad - math.copysign(INWARD_RAD, left_m), math.atan(wires.slope) + PITCH_RAD


def _find_wires(
    pilot: PatrolPilot, wires: WireTracker, left_m: float
) -> Generator[DroneCommand, None, bool]:
    """Hover, and look about until the wires' direction is known."""
    place_m, start_s = pilot.position_m, pilot.time_s
    while wires.sightings < MIN_SIGHTINGS or not wires.is_sure:
        if (spent_s := pilot.time_s - start_s) > SEARCH_S:
            return False
        yaw_rad, pitch_rad = _gaze(wires, left_m)
        yaw_rad += SWEEP_RAD * math.sin(math.tau * max(spent_s / SWEEP_S - 0.5, 0))
        is_looking = pilot.is_facing(yaw_rad, 30) and abs(pilot.gimbal_pitch_rad - pitch_rad) < 0.5
        yield replace(pilot.steer(place_m, yaw_rad, pitch_rad), skip_segmentation=not is_looking)
        if pilot.has_new_mask and is_looking:
            wires.update(pilot.view, pilot.mask)
    return True


def fly_span(pilot: PatrolPilot, wires: WireTracker, left_m: float, up_m: float) -> Span:
    """Follow the wires at these offsets from their axis. Give None if they are lost."""
    if not (yield from _find_wires(pilot, wires, left_m)):
        return None
    spotter, ahead_m = TowerSpotter(wires), math.inf
    while wires.unseen_m < LOST_M and wires.flown_m < MAX_SPAN_M:
        wires.advance(pilot.position_m)
        if pilot.has_new_mask:
            if ahead_m > NEAR_TOWER_M:
                wires.update(pilot.view, pilot.mask)
            spotter.update(pilot.view, pilot.mask)
        (yaw_rad, pitch_rad), ahead_m = _gaze(wires, left_m), math.inf
        if (axis_m := spotter.axis_m) is not None:
            ahead_m, yaw_rad = wires.ahead_m(axis_m), pilot.yaw_to(axis_m)
            if ahead_m < ARRIVAL_M and spotter.is_sure:
                return spotter.top_m()
        max_mps = min(CRUISE_MPS, pilot.slowing_mps(ahead_m - ARRIVAL_M - 5, ARRIVAL_MPS))
        max_mps = min(max_mps, pilot.slowing_mps(wires.flown_m, FIRST_MPS))
        over_m = min(EARTH_WIRE_RISE * wires.flown_m, MAX_EARTH_WIRE_RISE_M) + wires.height_doubt_m
        carrot_m = wires.place_m(CARROT_M, left_m, up_m + over_m)
        command = pilot.steer(carrot_m, yaw_rad, pitch_rad, max_mps)
        is_closing = spotter.sees_steel and not CLOSING_M < ahead_m < math.inf
        yield replace(command, skip_segmentation=pilot.has_new_mask and not is_closing)
    return None
