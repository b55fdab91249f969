"""The default controller and the blind one for `goal: approach`."""

import math
from dataclasses import replace

import numpy as np

from gridpatrol.agents.pylon.photographer import AT_STATION_SHARE, CENTRED_SHARE
from gridpatrol.agents.pylon.pilot import Flight, Pilot
from gridpatrol.agents.pylon.string_tracker import FIRST_RANGE_IN_STRINGS, StringTracker
from gridpatrol.agents.pylon.tuning import tuning_for
from gridpatrol.core.drone import PylonBriefing
from gridpatrol.core.geometry import direction, wrap, yaw_and_pitch

MOST_MPS = 3.0
SEARCH_SHARE = 1.7  # of the photograph's range
GIVE_UP_S = 10.0


def approach(briefing: PylonBriefing, pilot: Pilot) -> Flight:
    """It flies to a place aside of the string and below it, and shoots when it is well framed.

    From there the tower is not behind the string. While it makes none out, it keeps further off.
    """
    tuning, lens = tuning_for(briefing), pilot.lens
    tracker, range_m = StringTracker(briefing, tuning), tuning.photo_range_m(lens)
    outward_rad = yaw_and_pitch(tracker.outward)[0]
    while pilot.time_s - tracker.seen_s < GIVE_UP_S:
        tracker.watch(pilot)
        string_m, blob = tracker.place_m, tracker.blob
        side = wrap(yaw_and_pitch(pilot.position_m - string_m)[0] - outward_rad)
        yaw_rad = outward_rad + math.copysign(math.radians(tuning.aside_deg), side)
        away = direction(yaw_rad, -math.radians(tuning.below_deg))
        station_m = string_m + range_m * (1 if tracker.has_string else SEARCH_SHARE) * away
        is_ready = (
            blob is not None
            and pilot.distance_m(station_m) < AT_STATION_SHARE * range_m
            and np.abs(blob.centre_px - lens.centre_px).max() < CENTRED_SHARE * lens.height_px
            and blob.length_px >= tuning.long_enough_share * lens.height_px
        )
        command = pilot.steer_watching(station_m, string_m, MOST_MPS)
        yield replace(command, shutter=is_ready, finish=is_ready)


def approach_blind(briefing: PylonBriefing, pilot: Pilot) -> Flight:
    """Along its first gaze to where a usual string would be large enough; then three tries."""
    tuning, yaw_rad, pitch_rad = tuning_for(briefing), pilot.heading_rad, pilot.gimbal_pitch_rad
    way_m = FIRST_RANGE_IN_STRINGS * np.mean(tuning.string_m) - tuning.photo_range_m(pilot.lens)
    place_m = pilot.position_m + way_m * direction(yaw_rad, pitch_rad)
    for aim_rad in yaw_rad + np.radians([-16, 0, 16]):
        while pilot.distance_m(place_m) > 0.5 or not pilot.is_facing(aim_rad, 2):
            yield pilot.steer(place_m, aim_rad, pitch_rad)
        yield replace(pilot.steer(place_m, aim_rad, pitch_rad), shutter=True)
