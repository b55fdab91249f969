"""The pair of cameras on a gimbal: from a view to a finished frame."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from pydantic import Field

from gridpatrol.config.seeds import Seed
from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.camera_settings import CameraSettings
from gridpatrol.interfaces.frames import Frame, gain_control
from gridpatrol.sim.render.optics import through_lens
from gridpatrol.sim.render.outdoor.renderer import Renderer
from gridpatrol.sim.render.thermal_camera import RESPONSE_S, ThermalCamera
from gridpatrol.sim.render.visible_camera import Exposure, VisibleCamera


class GimbalCameraSettings(CameraSettings):
    thermal_noise_k: float = Field(0.05, ge=0, le=2)
    misregistration_deg: float = Field(0.1, ge=0, le=3)
    # The shutter closes now and then to recalibrate, and the picture freezes.
    thermal_freeze_s: float = Field(0.0, ge=0, le=10)
    thermal_freeze_every_s: float = Field(60.0, ge=1, le=1800)


class BandPicture(NamedTuple):
    """One camera's picture, with what it takes to measure its quality."""

    delivered: np.ndarray
    noiseless: np.ndarray  # of the same instant, from a perfect sensor
    exposure_s: float
    register: Callable[[np.ndarray], np.ndarray]  # from the labels' pixels to this picture's


class CameraRig:
    def __init__(
        self, renderer: Renderer, settings: GimbalCameraSettings, air_k: float, seed: Seed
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
        self._settings, self._counts = settings, np.empty(0)
        self._freeze_phase = seed.stream("thermal shutter").random()

    def _is_frozen(self, time_s: float) -> bool:
        period_s = self._settings.thermal_freeze_every_s
        return (time_s + self._freeze_phase * period_s) % period_s < self._settings.thermal_freeze_s

    def capture(
        self, view: Camera, flow_px_s: np.ndarray | None = None, time_s: float = 0.0
    ) -> Frame:
        """A frame of video if the picture's speed and time are given; otherwise a settled still."""
        radiance = through_lens(view, self.renderer.render)
        if not (time_s and self._is_frozen(time_s)):
            self._counts = self._thermal.capture(radiance.heats, flow_px_s)
        rgb = self._visible.capture(radiance.colours, view, flow_px_s)
        return Frame(rgb, self._counts.copy(), gain_control(self._counts), radiance.labels)

    @property
    def exposure(self) -> Exposure:
        """The RGB camera's, in the latest capture."""
        return self._visible.exposure

    def bands(self, frame: Frame, view: Camera, exposure: Exposure) -> dict[str, BandPicture]:
        """Both pictures of an earlier capture, by band. It draws no random number."""
        assert frame.thermal_raw is not None
        radiance = through_lens(view, self.renderer.render)
        rgb = self._visible.without_noise(radiance.colours, view, exposure)
        counts = self._thermal.without_noise(radiance.heats, exposure.shift_px / exposure.time_s)
        return {
            "visible": BandPicture(frame.rgb, rgb, exposure.time_s, lambda plane: plane),
            "thermal": BandPicture(frame.thermal_raw, counts, RESPONSE_S, self._thermal.register),
        }
