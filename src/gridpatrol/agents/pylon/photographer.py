"""Holding a viewpoint, and releasing the shutter when the mask shows the string well framed."""

import math
from collections.abc import Generator
from dataclasses import replace

import numpy as np

from gridpatrol.agents.pylon.pilot import Pilot
from gridpatrol.agents.pylon.scout import Scout
from gridpatrol.agents.pylon.string_finder import Segment, segment_near
from gridpatrol.agents.pylon.strings import TWIN_M, String
from gridpatrol.agents.pylon.thermographer import Thermographer
from gridpatrol.agents.pylon.tuning import Tuning
from gridpatrol.geometry.transforms import unit
from gridpatrol.interfaces.drone import MIN_HEIGHT_SHARE, TICK_S, DroneCommand

CENTRED_SHARE = 0.1  # of the picture, each way; the rule allows a sixth
STEADY_FRAMES = 2  # in a row, since one frame's segment may be a chance join of two things
SETTLE_S = 5.0  # after which it stops waiting to be still
STILL_SHARE = 0.32  # of a zoom camera's picture, which leaves room for dampers and nests
# On the first try and on later ones: the share of a string that the mask must show, and its least
# length there over what the rule asks for. A network may miss discs, or take fittings for them.
WHOLE_SHARES, LENGTH_MARGINS = (0.85, 0.75, 0.6), (1.14, 1.09, 1.03)
SURE_MARGIN = 1.22  # of its cautious length, short of which the drone goes nearer if it can
SURE_FIT_M, NEAR_M = 0.3, 0.6  # past the first, it searches the mask within the second
STEP_M, ZOOM_STEP = 0.35, 1.08  # in a tick, toward a string that looks too small


class Photographer:
    def __init__(self, pilot: Pilot, scout: Scout, tuning: Tuning) -> None:
        self._pilot, self._scout, self._tuning = pilot, scout, tuning
        self.thermographer = Thermographer(pilot, tuning.usual_string_m)
        self._still_share = STILL_SHARE

    @property
    def _can_zoom_in(self) -> bool:
        still = self._pilot.robot.still
        return still is not None and self._pilot.zoom < 0.95 * still.max_zoom

    def _zoom(self, string: String) -> float:
        """Give the zoom at which a string fills enough of the still, in fine enough pixels."""
        if (still := self._pilot.robot.still) is None:
            return 1.0
        angle = math.dist(*unit(string.ends_m - self._pilot.position_m))
        wanted = self._still_share * still.lens.height_px / still.lens.focal_px / max(angle, 1e-3)
        finest = self._pilot.distance_m(string.centre_m) / self._tuning.unzoomed_range_m
        return float(np.clip(max(wanted, finest), 1, still.max_zoom))

    def _is_zoomed_on(self, string: String) -> bool:
        return math.isclose(self._pilot.zoom, self._zoom(string), rel_tol=0.1)

    def _aim(self, string: String, viewpoint_m: np.ndarray) -> DroneCommand:
        command = self._pilot.steer_aiming_at(viewpoint_m, string.centre_m)
        return replace(command, zoom=self._zoom(string))

    @property
    def _magnification(self) -> float:
        """A string's share of a photograph taken now, over its share of the mask."""
        pilot, still = self._pilot, self._pilot.robot.still
        lens = still.zoomed(pilot.zoom) if still else pilot.lens
        return lens.focal_px / lens.height_px * pilot.lens.height_px / pilot.lens.focal_px

    def _sighting(self, string: String) -> Segment | None:
        """Pick the segment of the latest mask that lies most as the string should."""
        view = self._pilot.view
        ends_px, depths_m = view.project(string.ends_m)
        if depths_m.min() < 1:
            return None
        span_px, metre_px = ends_px[1] - ends_px[0], view.lens.focal_px / depths_m.mean()

        def misfit_m(segment: Segment) -> float:
            seen_px = segment.ends_px[1] - segment.ends_px[0]
            shape_px = min(math.dist(seen_px, span_px), math.dist(-seen_px, span_px))
            return (math.dist(segment.centre_px, ends_px.mean(axis=0)) + shape_px / 2) / metre_px

        best = min(self._scout.segments, key=misfit_m, default=None)
        if not best or misfit_m(best) > SURE_FIT_M:
            near = segment_near(self._pilot.mask, ends_px, NEAR_M * metre_px)
            best = min(filter(None, (best, near)), key=misfit_m, default=None)
        return best if best and misfit_m(best) < TWIN_M + 0.2 * string.length_m else None

    def _margin(self, length_px: float) -> float:
        """Give a length in the mask over what the photo rule asks for."""
        return self._magnification * length_px / (MIN_HEIGHT_SHARE * self._pilot.lens.height_px)

    def _measure(self, string: String, segment: Segment) -> tuple[float, float]:
        """Give a string's length over what the rule asks for, and the share of it that shows."""
        view = self._pilot.view
        expected_px = math.dist(*view.project(string.ends_m)[0])
        # Seen from off square, the rims of the end discs add to the length.
        rims_px = segment.width_px / 2 * abs(string.axis @ unit(string.centre_m - view.position_m))
        length_px = min(segment.length_px - rims_px, 1.1 * expected_px)
        return self._margin(length_px), segment.fill * min(segment.length_px / expected_px + 0.1, 1)

    def _sure_margin(self, string: String) -> float:
        length_px = string.least_share * math.dist(*self._pilot.view.project(string.ends_m)[0])
        return self._margin(length_px)

    def _nearer_m(self, viewpoint_m: np.ndarray, string: String, room_m: float) -> np.ndarray:
        """Step toward a string, if the map leaves room."""
        nearer_m = viewpoint_m + STEP_M * unit(string.centre_m - viewpoint_m)
        least_m = self._tuning.keep_out_m + room_m
        return nearer_m if self._scout.space.gap_m(nearer_m, least_m) >= least_m else viewpoint_m

    def _is_steady_on(self, string: String) -> bool:
        pilot, lens = self._pilot, self._pilot.lens
        off_centre_px = self._magnification * (
            pilot.view.project(string.centre_m)[0] - lens.centre_px
        )
        is_centred = (np.abs(off_centre_px) / (lens.width_px, lens.height_px)).max() < CENTRED_SHARE
        is_zoomed = self._is_zoomed_on(string)
        return (
            bool(is_centred) and is_zoomed and pilot.blur_px(string.centre_m) < self._tuning.blur_px
        )

    def photograph(
        self, string: String, viewpoint_m: np.ndarray, failures: int
    ) -> Generator[DroneCommand, None, bool]:
        """Photograph a string from a viewpoint. Return whether it did."""
        pilot, line = self._pilot, self._scout.line
        rank, self._still_share = min(failures, len(WHOLE_SHARES) - 1), STILL_SHARE
        whole_share, least_margin = WHOLE_SHARES[rank], LENGTH_MARGINS[rank]
        waited_s, good_frames, deadline_s = 0.0, 0, pilot.time_s + SETTLE_S
        onward = np.sign(line.along_m(string.centre_m)) * line.along
        while waited_s < self._tuning.patience_s and pilot.time_s < deadline_s:
            command = self._aim(string, viewpoint_m)
            if not pilot.has_new_mask:
                deadline_s += 0.8 * TICK_S
                yield command
                continue
            if segment := self._sighting(string):
                view = pilot.view
                seen_m = view.position_m + view.project(string.centre_m)[1] * view.rays(
                    segment.centre_px
                )
                string = replace(string, ends_m=string.ends_m + 0.5 * (seen_m - string.centre_m))
                self.thermographer.update(string.centre_m, None if string.is_hanging else onward)
            is_steady = self._is_steady_on(string)
            waited_s += TICK_S * is_steady
            margin, shown = self._measure(string, segment) if segment else (0.0, 0.0)
            is_long = margin >= (least_margin if waited_s < 1 else LENGTH_MARGINS[-1])
            is_surely_long = is_long and self._sure_margin(string) >= SURE_MARGIN
            if self._can_zoom_in:
                self._still_share *= ZOOM_STEP if segment and is_steady and not is_long else 1
            elif segment and not is_surely_long and pilot.distance_m(viewpoint_m) < 3 * STEP_M:
                room_m = self._tuning.least_room_m * (2 if is_long else 1)
                viewpoint_m, last_m = self._nearer_m(viewpoint_m, string, room_m), viewpoint_m
                waited_s = waited_s if viewpoint_m is last_m else 0.0
            is_there = (
                pilot.distance_m(string.centre_m) < math.dist(viewpoint_m, string.centre_m) + 0.2
            )
            is_good = shown >= whole_share and (
                is_surely_long or (is_long and (is_there or waited_s >= 1))
            )
            good_frames = good_frames + 1 if is_good else 0
            is_near = pilot.distance_m(string.centre_m) < 1.15 * self._tuning.max_range_m
            if good_frames >= STEADY_FRAMES and is_steady and is_near:
                yield replace(command, shutter=True)
                self.thermographer.leave_string()
                return True
            yield command
        self.thermographer.leave_string()
        return False
