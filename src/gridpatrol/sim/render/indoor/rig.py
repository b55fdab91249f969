"""An RGB and depth camera: from a view to a finished frame."""

from collections.abc import Sequence

import cv2
import numpy as np
from pydantic import Field

from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.camera_settings import CameraSettings, FieldOfView, Side
from gridpatrol.interfaces.frames import Frame
from gridpatrol.sim.render.depth_camera import DepthCamera, Stereo
from gridpatrol.sim.render.indoor.renderer import IndoorRenderer
from gridpatrol.sim.render.optics import through_lens
from gridpatrol.sim.render.visible_camera import VisibleCamera

SENSITIVITY = 0.15  # against the drone's larger sensor


class WristCameraSettings(CameraSettings):
    size_px: tuple[Side, Side] = (320, 240)
    fov_deg: FieldOfView = 58.0
    depth_noise: float = Field(1.0, ge=0, le=20)  # as a multiple of the real sensor's
    # Standard deviations, about each axis, of how far the mounting is from its calibration.
    mount_error_m: float = Field(0.001, ge=0, le=0.02)
    mount_error_deg: float = Field(0.4, ge=0, le=10)


class IndoorRig:
    def __init__(
        self,
        renderer: IndoorRenderer,
        lens: Intrinsics,
        stereo: Stereo,
        depth_noise: float,
        rng: np.random.Generator,
    ) -> None:
        self.renderer = renderer
        self._visible = VisibleCamera(lens, rng, sensitivity=SENSITIVITY)
        self._depth = DepthCamera(lens, stereo, depth_noise, rng)

    def capture(
        self, view: Camera, poses: Sequence[np.ndarray], flow_px_s: np.ndarray | None = None
    ) -> Frame:
        """A frame of video if the picture's speed is given, and otherwise a settled still."""
        canvas = through_lens(view, lambda plain: self.renderer.render(plain, poses))
        rgb = self._visible.capture(canvas.colours, view, flow_px_s)
        depth_m = self._depth.capture(canvas.depths_m, cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))
        return Frame(rgb, labels=canvas.labels, depth_m=depth_m)
