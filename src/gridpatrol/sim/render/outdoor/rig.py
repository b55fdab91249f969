"""The pair of cameras on a gimbal: from a view to a finished frame."""

import numpy as np
from pydantic import Field

from gridpatrol.core.camera import LensSettings, View
from gridpatrol.core.frames import Frame, gain_control
from gridpatrol.core.seeds import Seed
from gridpatrol.sim.render.outdoor.renderer import Renderer
from gridpatrol.sim.render.thermal_camera import ThermalCamera
from gridpatrol.sim.render.visible_camera import VisibleCamera


class CameraSettings(LensSettings):
    thermal_noise_k: float = Field(0.05, ge=0, le=2)
    misregistration_deg: float = Field(0.1, ge=0, le=3)


class CameraRig:
    def __init__(
        self, renderer: Renderer, settings: CameraSettings, air_k: float, seed: Seed
    ) -> None:
        self.renderer = renderer
        sun = renderer.light.to_sun, renderer.light.sun
        self._visible = VisibleCamera(settings.lens, seed.stream("rgb camera"), sun)
        self._thermal = ThermalCamera(
            settings.lens,
            air_k,
            settings.thermal_noise_k,
            settings.misregistration_deg,
            seed.stream("thermal camera"),
        )

    def capture(self, view: View, flow_px_s: np.ndarray | None = None) -> Frame:
        """A frame of video if the picture's speed is given, and otherwise a settled still."""
        radiance = self.renderer.render(view)
        counts = self._thermal.capture(radiance.heats)
        rgb = self._visible.capture(radiance.colours, view, flow_px_s)
        return Frame(rgb, counts, gain_control(counts), radiance.labels)
