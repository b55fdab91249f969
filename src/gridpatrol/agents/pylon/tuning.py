"""What any inspector knows of overhead lines, and how this one chooses to fly."""

import math
from dataclasses import dataclass, replace

from gridpatrol.geometry.camera import Intrinsics
from gridpatrol.interfaces.pylon import PylonBriefing
from gridpatrol.interfaces.robots import DroneSpec

Span = tuple[float, float]
# A string grows by a 146 mm disc for every 18 kV or so, and makers differ.
STRING_M_AT_0_KV, STRING_M_PER_KV, STRING_SPREAD = 0.4, 0.008, 0.18
# An arm leaves its strings room to swing and an air gap to the steel, and may carry two phases.
ARM_M, ARM_IN_STRINGS = 3.0, 2.3
USUAL_KEEP_OUT_M, USUAL_FOV_DEG = 2.9, 40.0  # that the choices below are made for
STANDING_ROOM_M = 1.7  # from a string's axis, beyond the keep-out: the wires and the range's error
TIGHT_ROOM_M = 0.3  # the same, where the map shows that there is no more in the way
SPARE_ROOM_SHARE = 0.25  # of further clearance: from aside, the wires are nearer than the string
CRAMPED_SHARE = 1.3  # of the least range
STILL_STANDOFF = 1.25  # how many times farther off a zoom camera lets it stand
STILL_RANGES_M = 8.0, 11.0  # it then stands at least the first off, and may stand the second
MAX_HEIGHT_SHARE = 0.8  # of the picture, for the longest string
RESOLUTION_SHARE = 0.84  # of the farthest range that the photo rule allows: a range is inexact


@dataclass(frozen=True)
class Tuning:
    # Guesses from the briefing. They bound the search for strings, which are then measured.
    string_m: Span
    arm_m: float
    # What follows from the briefing's rules, robot and lens.
    keep_out_m: float  # from the drone's centre to anything
    filling: float  # the range at which a string fills a photograph, over its length
    zoom: float  # how many times narrower than usual its lens is
    min_range_m: float
    max_range_m: float  # for a photograph whose pixels are fine enough
    unzoomed_range_m: float  # the same, at a zoom of 1
    blur_px: float
    # Margins beyond the keep-out, for drift, gusts, sway and the map's own error.
    least_room_m: float = 0.3
    wanted_room_m: float = 1.4
    # Flight.
    cruise_mps: float = 5.5
    survey_s: float = 3.8  # in which a survey rises by its range, so a string shows in ten frames
    creep_mps: float = 1.2  # toward unseen space, which only movement gives a depth to
    low_m: float = 10.0  # under which sheds, poles and street wires abound
    survey_pitch_deg: float = 12.0  # so that strings stand against the sky
    max_surveys: int = 8
    barren_surveys: int = 4  # in a row that lead to no photograph, after which it gives up
    # Photographs.
    photo_height_share: float = 0.345  # of the picture, that a string should fill
    tries: int = 3  # viewpoints for one string after each survey
    patience_s: float = 1.75  # at each of them
    # An approach has no map. It looks from aside and below, with the sky behind the string.
    aside_deg: float = 35.0
    below_deg: float = 18.0
    long_enough_share: float = 0.275  # of the picture; the rule asks for a quarter
    merge_gap_m: float = 0.45  # pieces this close are one string: a twin's columns, or two halves

    @property
    def usual_string_m(self) -> float:
        return sum(self.string_m) / 2

    @property
    def least_gap_m(self) -> float:
        """From the drone's centre to anything, unless it must squeeze through."""
        return self.keep_out_m + self.least_room_m

    @property
    def wanted_gap_m(self) -> float:
        """From the drone's centre to anything, where there is room."""
        return self.keep_out_m + self.wanted_room_m

    @property
    def spare_m(self) -> float:
        """How much more clearance than usual it must keep."""
        return max(self.keep_out_m - USUAL_KEEP_OUT_M, 0.0)

    def photo_range_m(self, lens: Intrinsics) -> float:
        view_per_m = lens.height_px / lens.focal_px
        wanted_m = self.string_m[0] / self.photo_height_share / view_per_m
        nearest_m = max(self.min_range_m, self.string_m[1] / MAX_HEIGHT_SHARE / view_per_m)
        return max(min(wanted_m, self.max_range_m), nearest_m)


def _keep_out_m(clearance_m: float, robot: DroneSpec) -> float:
    """Return the least distance from the drone's centre to anything, its radius rounded up."""
    return clearance_m + math.ceil(10 * robot.radius_m) / 10


def nearest_range_m(clearance_m: float, robot: DroneSpec, is_tight: bool = False) -> float:
    """Return the least distance from a string's axis at which a photograph is taken."""
    keep_out_m = _keep_out_m(clearance_m, robot)
    room_m = TIGHT_ROOM_M if is_tight else STANDING_ROOM_M
    return keep_out_m + room_m + SPARE_ROOM_SHARE * max(keep_out_m - USUAL_KEEP_OUT_M, 0)


def _photo_lens(briefing: PylonBriefing, string_m: float) -> Intrinsics:
    """Give the lens that viewpoints are chosen for. The video must still show the string well."""
    lens, still = briefing.lens, briefing.robot.still
    if still is None:
        return lens
    filling = max(
        STILL_STANDOFF * lens.focal_px / lens.height_px,
        STILL_RANGES_M[0] * Tuning.photo_height_share / string_m,
    )
    finest = STILL_RANGES_M[1] / (RESOLUTION_SHARE * briefing.photo.max_range_m(still.lens))
    zoom = max(filling * still.lens.height_px / still.lens.focal_px, finest, 1)
    return still.zoomed(min(zoom, still.max_zoom))


def tuning_for(briefing: PylonBriefing) -> Tuning:
    """Guess the tower's sizes from its voltage or its sheet, and obey the briefing's rules."""
    lens, sheet = briefing.lens, briefing.sheet
    usual_m = STRING_M_AT_0_KV + STRING_M_PER_KV * briefing.voltage_kv
    shortest_m, longest_m = sheet.string_m if sheet else (usual_m, usual_m)
    photo_lens = _photo_lens(briefing, shortest_m)
    unzoomed = briefing.robot.still.lens if briefing.robot.still else lens
    tuning = Tuning(
        string_m=((1 - STRING_SPREAD) * shortest_m, (1 + STRING_SPREAD) * longest_m),
        arm_m=sheet.arm_m[1] if sheet else ARM_M + ARM_IN_STRINGS * usual_m,
        keep_out_m=_keep_out_m(briefing.clearance_m, briefing.robot),
        filling=photo_lens.focal_px / photo_lens.height_px,
        zoom=2 * math.tan(math.radians(USUAL_FOV_DEG) / 2) * lens.focal_px / lens.height_px,
        min_range_m=nearest_range_m(briefing.clearance_m, briefing.robot),
        max_range_m=RESOLUTION_SHARE * briefing.photo.max_range_m(photo_lens),
        unzoomed_range_m=RESOLUTION_SHARE * briefing.photo.max_range_m(unzoomed),
        blur_px=briefing.photo.blur_px,
    )
    if briefing.robot.still:  # a zoom camera can afford wider margins
        tuning = replace(tuning, least_room_m=0.6, wanted_room_m=2.0)
    if tuning.photo_range_m(lens) > CRAMPED_SHARE * tuning.min_range_m:
        return replace(tuning, below_deg=tuning.below_deg / math.sqrt(max(tuning.zoom, 1)))
    # Farther aside and below, it would be nearer to the wires than to the string.
    return replace(tuning, aside_deg=28.0, below_deg=8.0)
