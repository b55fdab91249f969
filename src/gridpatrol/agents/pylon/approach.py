"""The default controller and the blind one for `goal: approach`."""

import math
from collections.abc import Generator
from dataclasses import replace

import numpy as np

from gridpatrol.agents.pylon.photographer import CENTRED_SHARE
from gridpatrol.agents.pylon.pilot import Flight, Pilot
from gridpatrol.agents.pylon.string_tracker import StringTracker, first_range_m
from gridpatrol.agents.pylon.tuning import Tuning, tuning_for
from gridpatrol.geometry.camera import Intrinsics
from gridpatrol.geometry.transforms import direction, wrap_angle, yaw_and_pitch
from gridpatrol.interfaces.drone import TICK_S, DroneCommand
from gridpatrol.interfaces.pylon import PylonBriefing

MAX_MPS, SEARCH_MPS = 3.0, 4.5
CLOSING_MPS, UNSEEING_MPS = 1.6, 0.4  # toward a line that is near: with the string in view, or not
AT_STATION_SHARE, RANGE_SLOP_SHARE = 0.13, 0.04  # of the photograph's range
SEARCH_SHARE = 1.7  # of the photograph's range
SEARCH_ASIDE_RAD = math.radians(50)
ARC_RAD = math.radians(25)  # of the way round a string, that it flies in a straight line
LOOK_S, GIVE_UP_S = 1.0, 24.0
UNSEEN_GAP_M = 7.5  # from the longest arm: the clearance, and the briefing's error
MIN_HEIGHT_M, MAX_RETREAT_M = 4.0, 25.0  # over the ground; from the tower, beyond the start
MAX_DRIFT_M = 3.0  # a near string that seems to move farther than this is a false detection


def _bearing_rad(pilot: Pilot, tracker: StringTracker) -> float:
    """Return the drone's bearing from the string, measured from the line's normal."""
    return wrap_angle(
        yaw_and_pitch(pilot.position_m - tracker.place_m)[0] - yaw_and_pitch(tracker.outward)[0]
    )


def _station_m(
    tracker: StringTracker, tuning: Tuning, range_m: float, bearing_rad: float
) -> np.ndarray:
    yaw_rad = yaw_and_pitch(tracker.outward)[0] + bearing_rad
    return tracker.place_m + range_m * direction(yaw_rad, -math.radians(tuning.below_deg))


def _shooting_range_m(tuning: Tuning, lens: Intrinsics) -> float:
    """Choose the photograph's range, allowing for a string shorter than the mean."""
    mean_m = float(np.mean(tuning.string_m))
    safe_m = tuning.min_range_m * mean_m / tuning.string_m[0]
    long_enough_m = mean_m / (tuning.long_enough_share + 0.01) * lens.focal_px / lens.height_px
    return max(tuning.photo_range_m(lens), min(safe_m, long_enough_m))


def _search(pilot: Pilot, tracker: StringTracker, tuning: Tuning, is_misled: bool) -> Flight:
    """Search from farther off, swinging from side to side, since steel hides a string.

    If it has been misled, it believes nothing until it has swung once.
    """
    range_m = SEARCH_SHARE * tuning.photo_range_m(pilot.lens)
    wanted_rad, looked_s = math.copysign(SEARCH_ASIDE_RAD, _bearing_rad(pilot, tracker)), 0.0
    while not tracker.has_string and pilot.time_s < GIVE_UP_S:
        bearing_rad = _bearing_rad(pilot, tracker)
        onward_rad = np.clip(wanted_rad, bearing_rad - ARC_RAD, bearing_rad + ARC_RAD)
        station_m = _station_m(tracker, tuning, range_m, onward_rad)
        short_m = tuning.arm_m + UNSEEN_GAP_M + tuning.spare_m - tracker.off_line_m(station_m)
        station_m += max(short_m, 0) * tracker.outward
        if pilot.distance_m(station_m) < AT_STATION_SHARE * range_m:
            looked_s += TICK_S
        if looked_s >= LOOK_S:
            wanted_rad, looked_s, is_misled = -wanted_rad, 0.0, False
        yield pilot.steer_aiming_at(station_m, tracker.place_m, SEARCH_MPS)
        if not is_misled:
            tracker.update(pilot)


def _close_in(
    pilot: Pilot, tracker: StringTracker, tuning: Tuning
) -> Generator[DroneCommand, None, bool]:
    """Fly to beside and below the string. Return whether it was a false detection."""
    lens, range_m, near_m = pilot.lens, _shooting_range_m(tuning, pilot.lens), None
    farthest_m = max(tuning.max_range_m, range_m) * (1 + RANGE_SLOP_SHARE)
    min_length_px = max(
        tuning.long_enough_share * lens.height_px,
        float(np.mean(tuning.string_m)) * lens.focal_px / farthest_m,
    )
    while tracker.has_string:
        string_m, blob = tracker.place_m, tracker.blob
        if near_m is None and pilot.distance_m(string_m) < SEARCH_SHARE * range_m:
            near_m = string_m
        if near_m is not None and (near_m - string_m) @ tracker.outward > MAX_DRIFT_M:
            tracker.forget()
            return True
        aside_rad = math.copysign(math.radians(tuning.aside_deg), _bearing_rad(pilot, tracker))
        station_m = _station_m(tracker, tuning, range_m, aside_rad)
        is_ready = (
            blob is not None
            and pilot.distance_m(station_m) < AT_STATION_SHARE * range_m
            and np.abs(blob.centre_px - lens.centre_px).max() < CENTRED_SHARE * lens.height_px
            and pilot.blur_px(string_m) < tuning.blur_px
            and blob.length_px >= min_length_px
        )
        # A mask that shows part of a string puts it too far off, so near the line it takes care.
        is_near = (
            tracker.off_line_m(pilot.position_m) < tuning.arm_m + UNSEEN_GAP_M + tuning.spare_m
        )
        is_near |= near_m is not None
        is_closing = tracker.off_line_m(station_m) < tracker.off_line_m(pilot.position_m) - 1
        max_mps = (CLOSING_MPS if blob else UNSEEING_MPS) if is_near and is_closing else MAX_MPS
        command = pilot.steer_aiming_at(station_m, string_m, max_mps)
        yield replace(command, shutter=is_ready, finish=is_ready)
        tracker.update(pilot)
    return False


def _find_and_photograph(briefing: PylonBriefing, pilot: Pilot) -> Flight:
    """Find a string, and photograph it once it is well framed against the sky."""
    tuning, is_misled = tuning_for(briefing), False
    tracker = StringTracker(briefing, tuning)
    tracker.update(pilot)
    while tracker.has_string or pilot.time_s < GIVE_UP_S:
        yield from _search(pilot, tracker, tuning, is_misled)
        is_misled = yield from _close_in(pilot, tracker, tuning)


def approach(briefing: PylonBriefing, pilot: Pilot) -> Flight:
    """Fly the approach, but let no false string lead the drone into the ground or off the site."""
    tower_m = np.array(briefing.tower_m)
    floor_m = min(pilot.position_m[2], max(briefing.foot_m, 0) + MIN_HEIGHT_M)
    leash_m = pilot.distance_m(tower_m) + MAX_RETREAT_M
    for command in _find_and_photograph(briefing, pilot):
        if pilot.distance_m(tower_m) > leash_m:
            return
        forward, left, up = command.velocity_mps
        least_mps = pilot.steer(np.append(pilot.position_m[:2], floor_m), 0).velocity_mps[2]
        yield replace(command, velocity_mps=(forward, left, max(up, least_mps)))


def approach_blind(briefing: PylonBriefing, pilot: Pilot) -> Flight:
    """Fly along the first gaze to where a usual string would be large, and try thrice."""
    tuning, yaw_rad, pitch_rad = tuning_for(briefing), pilot.heading_rad, pilot.gimbal_pitch_rad
    way_m = first_range_m(tuning) - tuning.photo_range_m(pilot.lens)
    place_m = pilot.position_m + way_m * direction(yaw_rad, pitch_rad)
    for aim_rad in yaw_rad + np.radians([-16, 0, 16]):
        yield from pilot.fly_to(place_m, aim_rad, pitch_rad)
        yield replace(pilot.steer(place_m, aim_rad, pitch_rad), shutter=True)
