"""What an inspector knows of each voltage's towers, and how it chooses to fly."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gridpatrol.geometry.camera import Intrinsics
from gridpatrol.interfaces.pylon import PylonBriefing
from gridpatrol.interfaces.robots import DroneSpec

Span = tuple[float, float]
USUAL_KEEP_OUT_M, USUAL_FOV_DEG = 2.9, 40.0  # that the choices below are made for
STANDING_ROOM_M = 1.7  # from a string's axis, beyond the keep-out: the wires and the range's error
TIGHT_ROOM_M = 0.3  # where a string's known length gives its range
MAX_KNOWN_STRING_M, MAX_KNOWN_SPREAD = 1.0, 1.02  # the longest string over the shortest
MAX_SURVEY_GAP_M = 30.0
SPARE_ROOM_SHARE = 0.25  # of further clearance: from aside, the wires are nearer than the string
CRAMPED_SHARE = 1.3  # of the least range
NARROW_ZOOM = 1.5  # from which a tower's foot no longer fits in one picture
MAX_HEIGHT_SHARE = 0.8  # of the picture, for the longest string
RESOLUTION_SHARE = 0.84  # of the farthest range that the photo rule allows: a range is inexact


@dataclass(frozen=True)
class Tuning:
    # The trade's knowledge: least and most, never one tower's own sizes.
    string_m: Span
    arm_m: Span
    arm_spacing_m: float
    base_radius_m: float
    # Choices.
    survey_gap_m: float  # from the arm's tip to the column that the survey climbs
    survey_mps: float  # slow enough to see each string in half a dozen frames
    # A string is hard to make out against steel, and at night against land as warm as it is.
    # So it is looked at from aside and below, with the sky behind it.
    aside_deg: float = 35.0
    below_deg: float = 18.0
    transit_height_m: float = 4.0  # under every wire
    baseline_m: float = 3.0  # each way; a launch site is clear this far round
    passing_gap_m: float = 4.6  # from the outermost string, when changing level
    crossing_gap_m: float = 5.5  # over the top of the steel
    photo_height_share: float = 0.345  # of the shortest string that the voltage can have
    max_correction_m: float = 0.8  # how far a close look may overrule the survey, toward the line
    timeout_s: float = 4.0  # at a string, before giving it up
    max_surveys: int = 6
    # What follows from the briefing's rules and its lens.
    spare_m: float = 0.0  # how much more clearance than usual it must keep
    standoff: float = 1.0  # how many times farther off than usual it surveys
    zoom: float = 1.0  # how many times narrower than usual its lens is
    min_range_m: float = 0.0
    max_range_m: float = math.inf  # for a photograph whose pixels are fine enough
    blur_px: float = 1.0
    # For a tower that comes with its own type sheet.
    peak_m: float = 0.0  # how much higher than usual its top is above its arms
    string_gap_m: float = math.inf
    is_suspension: bool = False  # for certain
    merge_gap_m: float = 0.45  # pieces this close are one string: a twin's columns, or two halves
    history_frames: int = 1  # the longer blobs among them give the range
    has_known_strings: bool = False  # so that their length gives their range
    long_enough_share: float = 0.275  # of the picture's height; the rule asks for a quarter

    @property
    def is_narrow(self) -> bool:
        return self.zoom > NARROW_ZOOM

    def photo_range_m(self, lens: Intrinsics) -> float:
        view_per_m = 2 * math.tan(math.radians(lens.vertical_fov_deg) / 2)
        wanted_m = self.string_m[0] / self.photo_height_share / view_per_m
        nearest_m = max(self.min_range_m, self.string_m[1] / MAX_HEIGHT_SHARE / view_per_m)
        return max(min(wanted_m, 1.2 * self.survey_gap_m, self.max_range_m), nearest_m)


RIM_SHARE = 1.03  # how much longer its near side makes a string look, from there

TUNINGS = {
    110: Tuning((1.0, 1.6), (2.8, 4), 4.0, 4.2, 6.0, 1.8, aside_deg=28, below_deg=8),
    220: Tuning((1.9, 2.6), (4.5, 7), 6.5, 6.4, 7.2, 2.6),
    500: Tuning((3.6, 4.9), (8, 13), 11.0, 10.6, 11.0, 3.6),
}


def _keep_out_m(clearance_m: float, robot: DroneSpec) -> float:
    """Return the least distance from the drone's centre to anything, its radius rounded up."""
    return clearance_m + math.ceil(10 * robot.radius_m) / 10


def are_known_strings(lengths_m: Sequence[float]) -> bool:
    """Whether a tower's strings are all short and of one length, which then gives their range."""
    # Rounded, so that the way a tower is turned cannot decide a case on the boundary.
    shortest_m, longest_m = round(min(lengths_m), 6), round(max(lengths_m), 6)
    return shortest_m <= MAX_KNOWN_STRING_M and longest_m <= MAX_KNOWN_SPREAD * shortest_m


def nearest_range_m(clearance_m: float, robot: DroneSpec, has_known_strings: bool) -> float:
    """Return the least distance from a string's axis at which a photograph is taken."""
    keep_out_m = _keep_out_m(clearance_m, robot)
    room_m = TIGHT_ROOM_M if has_known_strings else STANDING_ROOM_M
    return keep_out_m + room_m + SPARE_ROOM_SHARE * max(keep_out_m - USUAL_KEEP_OUT_M, 0)


def tuning_for(briefing: PylonBriefing) -> Tuning:
    """Suit the tower, and stand as far off as the clearance and a narrow lens call for."""
    usual, lens = _tower_tuning(briefing), briefing.lens
    spare_m = max(_keep_out_m(briefing.clearance_m, briefing.robot) - USUAL_KEEP_OUT_M, 0.0)
    zoom = 2 * math.tan(math.radians(USUAL_FOV_DEG) / 2) * lens.focal_px / lens.height_px
    gap_m = max(usual.survey_gap_m + spare_m, min(usual.survey_gap_m * zoom, MAX_SURVEY_GAP_M))
    standoff = gap_m / usual.survey_gap_m
    tuning = replace(
        usual,
        spare_m=spare_m,
        standoff=standoff,
        zoom=zoom,
        survey_gap_m=gap_m,
        passing_gap_m=usual.passing_gap_m + spare_m,
        crossing_gap_m=usual.crossing_gap_m + spare_m,
        below_deg=usual.below_deg / math.sqrt(standoff),
        min_range_m=nearest_range_m(briefing.clearance_m, briefing.robot, usual.has_known_strings),
        max_range_m=RESOLUTION_SHARE * briefing.photo.max_range_m(lens),
        blur_px=briefing.photo.blur_px,
    )
    if tuning.photo_range_m(lens) > CRAMPED_SHARE * tuning.min_range_m:
        return tuning
    # Aside and below, it would be nearer to the wires than to the string.
    close = TUNINGS[110]
    return replace(
        tuning, aside_deg=close.aside_deg, below_deg=min(usual.below_deg, close.below_deg)
    )


def _tower_tuning(briefing: PylonBriefing) -> Tuning:
    """Pick the voltage's tuning, or adapt the one whose strings best match a type sheet."""
    if (sheet := briefing.sheet) is None:
        return TUNINGS[briefing.voltage_kv]
    like = min(TUNINGS.values(), key=lambda t: abs(math.log(t.string_m[0] / sheet.string_m[0])))
    spacing_m = max((sheet.below_top_m[1] - sheet.below_top_m[0]) / 2, 3.0)
    tuning = replace(
        like,
        string_m=(0.92 * sheet.string_m[0], 1.12 * sheet.string_m[1]),
        arm_m=sheet.arm_m,
        arm_spacing_m=spacing_m,
        base_radius_m=sheet.base_radius_m,
        peak_m=sheet.below_top_m[0] - 0.9 * spacing_m,
        string_gap_m=sheet.string_gap_m,
        is_suspension=sheet.is_suspension,
        max_surveys=8,
        history_frames=10,
        max_correction_m=0.5,
    )
    if not are_known_strings(sheet.string_m):
        return tuning
    shortest_m, longest_m = sheet.string_m
    # Strings so short that they must be photographed from barely outside the clearance.
    return replace(
        tuning,
        string_m=(RIM_SHARE * shortest_m, RIM_SHARE * longest_m),
        below_deg=0.0,
        merge_gap_m=0.05,
        has_known_strings=True,
        photo_height_share=0.3,
        long_enough_share=0.265,
        max_correction_m=0.8,
    )
