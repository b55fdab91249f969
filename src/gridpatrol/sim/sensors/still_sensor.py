"""The still camera: one large picture at the shutter, rendered in tiles and developed in strips."""

import math
from dataclasses import replace

import numpy as np

from gridpatrol.compute.devices import CPU, Buffers
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.interfaces.frames import Frame
from gridpatrol.sim.render.kernel_camera import kernel_cameras
from gridpatrol.sim.render.renderer import Poses, Renderer
from gridpatrol.sim.render.tiles import LargeRendering, render_in_tiles, tile_size_px
from gridpatrol.sim.sensors import optics
from gridpatrol.sim.sensors.compression import through_jpeg
from gridpatrol.sim.sensors.noise import SEED_MASK, noise_scale, substream
from gridpatrol.sim.sensors.payload import Effects, Payload
from gridpatrol.sim.sensors.rig import BandPicture
from gridpatrol.sim.sensors.shots import MAX_SMEAR_PX, SHOT
from gridpatrol.sim.sensors.soiling import Soiling, lens_overlay, streak_share
from gridpatrol.sim.sensors.strip_optics import StripOptics
from gridpatrol.sim.sensors.visible import VisibleSensor

# Against the video camera, its sensor has four times the area, and fills with ten times the light.
AREA_RATIO, FULL_SCALE_RATIO = 4.0, 10.0
STRIP_ROWS = 128
COARSE_SIDE_PX = 256  # of the picture that is metered, and of the lens's flaws
DENOISING_ROWS = 3  # that noise reduction reaches over


class StillSensor:
    """The still camera of one episode, in a renderer of one lit world."""

    def __init__(
        self, renderer: Renderer, lens: Intrinsics, effects: Effects, rng: np.random.Generator
    ) -> None:
        self._renderer, self._effects, self._rng = renderer, effects, rng
        self._payload = Payload(lens, effects, AREA_RATIO / FULL_SCALE_RATIO)
        share = min(COARSE_SIDE_PX / max(lens.width_px, lens.height_px), 1)
        width, height = (max(round(share * side), 32) for side in (lens.width_px, lens.height_px))
        self._coarse = Intrinsics(width, height, lens.vertical_fov_deg)
        soils = effects.lens_dirt or 0, effects.lens_drops or 0
        self._overlay = lens_overlay(self._coarse, "visible", *soils, rng)

    def _metered_shot(self, sensor: VisibleSensor, camera: Camera, poses: Poses) -> np.ndarray:
        """Set the exposure from a small picture of the same view."""
        lens = replace(self._coarse, vertical_fov_deg=camera.lens.vertical_fov_deg)
        previews, shots = [replace(camera, lens=lens)], np.zeros(1, SHOT)
        colours = self._renderer.render(previews, [poses]).colours
        sensor.meter(colours, kernel_cameras(previews), shots, None, None)
        shots["noise"] = noise_scale(camera.lens) / math.sqrt(FULL_SCALE_RATIO)
        shots["seed"] = self._rng.integers(SEED_MASK)
        return shots

    def take(
        self, camera: Camera, poses: Poses, flow_px_s: np.ndarray
    ) -> tuple[Frame, BandPicture]:
        """Take a photograph through a zoomed lens, while the picture slides at some speed."""
        effects, lens = self._effects, camera.lens
        sensor = VisibleSensor(CPU, [self._payload], self._renderer.environments)
        shots = self._metered_shot(sensor, camera, poses)
        shots["flow"] = flow_px_s
        seen = render_in_tiles(
            self._renderer, optics.pinhole_for(camera), poses, tile_size_px(lens)
        )
        skew_px = flow_px_s * (effects.rolling_shutter_s or 0)
        rgb = self._develop(sensor, camera, seen, shots, self._overlay, skew_px)[0]
        rgb = through_jpeg(CPU, rgb[None], [effects.jpeg_quality])[0]
        shots["noise"] = 0
        noiseless, *truth = self._develop(sensor, camera, seen, shots, 0 * self._overlay, skew_px)
        quality = float(shots["exposure_s"][0]), optics.detail_px(effects)
        frame = Frame(rgb, labels=truth[0], instances=truth[1])
        return frame, BandPicture(camera, rgb, noiseless, truth[0], *quality)

    def _develop(
        self,
        sensor: VisibleSensor,
        camera: Camera,
        seen: LargeRendering,
        shots: np.ndarray,
        overlay: np.ndarray,
        skew_px: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Give the 8-bit picture, its labels and its instances. A noiseless shot has no rain."""
        lens, (width, height) = camera.lens, (camera.lens.width_px, camera.lens.height_px)
        bending, sigma_px = StripOptics(lens, overlay, skew_px), optics.blur_sigma_px(self._effects)
        smear_px = min(abs(shots["flow"][0, 1]) * shots["exposure_s"][0], MAX_SMEAR_PX)
        margin = math.ceil(2.5 * sigma_px) + math.ceil(smear_px / 2) + DENOISING_ROWS
        count, buffers, own = min(STRIP_ROWS + 2 * margin, height), Buffers(CPU), shots.copy()
        rain_mm_h = self._renderer.environments[0].rain_mm_h if shots["noise"][0] else 0.0
        streaks = np.array([streak_share(rain_mm_h)], np.float32)
        rgb = np.empty((height, width, 3), np.uint8)
        truth = [np.empty_like(p, shape=(height, width)) if bending.bends else p for p in seen[1:]]
        for top in range(0, height, STRIP_ROWS):
            first = min(max(top - margin, 0), height - count)  # every strip is of one size
            rows, kept = slice(first, first + count), slice(top - first, top - first + STRIP_ROWS)
            colours, *own_truth = bending.warp(seen, rows)
            colours = optics.gaussian_blur(CPU, buffers, colours[None], [sigma_px])
            records = kernel_cameras(
                [replace(camera, lens=lens.cropped((0, first), (width, count)))]
            )
            soiling = Soiling(bending.opacities(rows)[None, None], streaks, height)
            own["seed"] = substream(int(shots["seed"][0]), 8 * top + 8)
            rgb[top : top + STRIP_ROWS] = sensor.develop(colours, records, own, soiling)[0][0, kept]
            for plane, strip in zip(truth, own_truth, strict=True):
                plane[top : top + STRIP_ROWS] = strip[kept]
        return rgb, truth[0], truth[1]
