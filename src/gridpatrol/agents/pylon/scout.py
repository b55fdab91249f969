"""Everything that the drone has learnt of one tower, brought up to date with each frame."""

import math
from dataclasses import replace

import cv2
import numpy as np

from gridpatrol.agents.pylon.line_model import LineModel
from gridpatrol.agents.pylon.pilot import Pilot
from gridpatrol.agents.pylon.rigging import Rigging
from gridpatrol.agents.pylon.solid_finder import SolidFinder, is_dark
from gridpatrol.agents.pylon.string_finder import Segment, find_segments
from gridpatrol.agents.pylon.string_survey import StringSurvey
from gridpatrol.agents.pylon.strings import String
from gridpatrol.agents.pylon.symmetry import hoped_strings
from gridpatrol.agents.pylon.tuning import Tuning
from gridpatrol.agents.pylon.voxel_map import VoxelMap
from gridpatrol.interfaces.pylon import HEIGHT_ERROR, PylonBriefing

SIGHT_M = 36.0  # through the usual lens
MIN_RADIUS_M, ROOM_M = 40.0, 14.0  # of the map; and beyond the start, and above the tower
REVIEW_S = 2.5  # between two fits of the strings and the line
# From one spot, a far silhouette reaches all the way to the camera, and would bar the climb. So
# nothing this near is believed while the drone looks up from there. `overhead_m` guards the climb.
GHOST_M, LOOKING_UP_RAD = 8.0, 0.15
JOIN_M = 0.35  # the gap that a missing disc or a brace leaves in a string


class Scout:
    def __init__(self, briefing: PylonBriefing, pilot: Pilot, tuning: Tuning) -> None:
        self._pilot, self._tuning = pilot, tuning
        tower_m, room_m = np.array(briefing.tower_m), ROOM_M + tuning.spare_m
        radius_m = max(MIN_RADIUS_M, np.abs(tower_m - pilot.position_m[:2]).max() + room_m)
        top_m = max(briefing.foot_m + briefing.height_m / (1 - HEIGHT_ERROR), pilot.position_m[2])
        low_m = np.append(tower_m - radius_m, min(briefing.foot_m, pilot.position_m[2]) - 6)
        high_m = np.append(tower_m + radius_m, top_m + room_m)
        span_m = tuning.least_gap_m, SIGHT_M * math.sqrt(max(tuning.zoom, 1))
        self.space = VoxelMap(low_m, high_m, pilot.lens, span_m)
        self.line = LineModel(briefing, tuning, self.space)
        self.rigging = Rigging(briefing, tuning, self.line, self.space)
        self.strings: list[String] = []
        self.hoped: list[String] = []  # where symmetry suggests one that has not been found
        self._fits: list[String] = []
        self.segments: list[Segment] = []  # in the latest mask
        self.is_dark = (rgb := pilot.rgb()) is not None and is_dark(rgb)
        self._survey, self._solids = StringSurvey(tuning.string_m), SolidFinder()
        self._reviewed_s, self.is_taking_off = pilot.time_s, False

    def _grey(self) -> np.ndarray | None:
        """Give the picture in which solids show best. The fast mode has none."""
        if self.is_dark:
            return self._pilot.thermal_grey()
        rgb = self._pilot.rgb()
        return None if rgb is None else cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)

    def update(self) -> None:
        """Take in the pilot's latest frame."""
        pilot, view = self._pilot, self._pilot.view
        self.space.visit(pilot.position_m)
        if (grey := self._grey()) is not None:
            points_m = self._solids.update(pilot.camera, grey, pilot.mask)
            self.space.add_solids(points_m[~self.line.is_part(points_m)])
        if pilot.has_new_mask:
            is_ghostly = self.is_taking_off and view.axes[2, 2] > LOOKING_UP_RAD
            nearest_m = GHOST_M + self._tuning.spare_m if is_ghostly else 0.0
            self.space.add_mask(view, pilot.mask, self._solids.recent_m, nearest_m)
            range_m = max(pilot.distance_m(self.line.axis_m) - self.line.reach_m / 2, 6)
            self.segments = find_segments(pilot.mask, JOIN_M * view.lens.focal_px / range_m)
            self._survey.add(view, self.segments)
        if pilot.time_s >= self._reviewed_s + REVIEW_S:
            self.review()

    def review(self) -> None:
        """Fit the strings and the line to all that has been seen."""
        line, tuning, self._reviewed_s = self.line, self._tuning, self._pilot.time_s

        def is_on_tower(points_m: np.ndarray) -> np.ndarray:
            across_m, along_m = np.abs(line.across_m(points_m)), np.abs(line.along_m(points_m))
            is_near = along_m < 4 + 1.5 * tuning.string_m[1] + 0.3 * across_m
            is_near &= across_m < 2 * tuning.arm_m + 6
            return is_near & (points_m[:, 2] < line.top_m + 2) & (points_m[:, 2] > line.foot_m)

        self._fits = self._survey.strings(self._fits, is_on_tower)
        # A tower's strings are much alike, so a doubtful one is about as long as the rest. One that
        # another string or the steel has partly hidden would seem too short to photograph.
        sure_m = [string.length_m for string in self._fits if string.is_sure]
        longest_m = 1.05 * float(np.median(sure_m)) if sure_m else 0.95 * tuning.string_m[1]
        weights = [string.support**2 for string in self._fits]
        shortest_m = 0.93 * np.dot(weights, [s.length_m for s in self._fits]) / max(sum(weights), 1)
        self.strings = [s if s.is_sure else s.clipped(shortest_m, longest_m) for s in self._fits]
        # Masks err on the long side, so a photograph is planned for a cautious length.
        lengths_m = sorted(string.length_m for string in self.strings)
        least_m = min([tuning.usual_string_m, *lengths_m[len(lengths_m) // 3 :]])
        self.strings = [
            replace(s, least_share=min(max(least_m / s.length_m, 0.65), 0.97)) for s in self.strings
        ]
        line.update(self.strings)
        self.rigging.draw(self.strings, self.hoped)
        self.hoped = hoped_strings(self.strings, line, self.space)
