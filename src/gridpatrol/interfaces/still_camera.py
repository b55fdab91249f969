"""The zoom camera that takes a drone's photographs."""

import math
from dataclasses import dataclass, replace

from gridpatrol.geometry.camera import Intrinsics

ZOOM_PER_S = 4.0  # the factor by which the zoom can change in a second


@dataclass(frozen=True)
class StillCamera:
    """It is on the gimbal with the video cameras, and looks the same way."""

    lens: Intrinsics  # at a zoom of 1
    max_zoom: float

    def zoomed(self, zoom: float) -> Intrinsics:
        """Give the lens with its focal length so many times longer."""
        lens, calibration = self.lens, self.lens.calibration
        if calibration:
            across_px, down_px = calibration.focal_px
            calibration = replace(calibration, focal_px=(zoom * across_px, zoom * down_px))
        fov_deg = math.degrees(2 * math.atan(lens.height_px / 2 / (zoom * lens.focal_px)))
        return replace(lens, vertical_fov_deg=fov_deg, calibration=calibration)
