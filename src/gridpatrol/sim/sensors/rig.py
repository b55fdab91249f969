"""A payload's cameras in each world of a batch: from poses to finished pictures."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gridpatrol.compute.devices import Array
from gridpatrol.geometry.camera import Camera
from gridpatrol.interfaces.frames import PICTURES, Frame
from gridpatrol.sim.render import infrared
from gridpatrol.sim.render.kernel_camera import kernel_cameras
from gridpatrol.sim.render.renderer import Poses, Renderer, Rendering
from gridpatrol.sim.sensors import thermal
from gridpatrol.sim.sensors.compression import through_jpeg
from gridpatrol.sim.sensors.depth import DepthSensor
from gridpatrol.sim.sensors.noise import SEED_MASK, noise_scale
from gridpatrol.sim.sensors.optics import Optics, pinhole_for
from gridpatrol.sim.sensors.payload import Payload
from gridpatrol.sim.sensors.shots import SHOT
from gridpatrol.sim.sensors.soiling import Soiling
from gridpatrol.sim.sensors.visible import Metering, VisibleSensor


class Capture(NamedTuple):
    """Arrays on the device, with one picture of each world. They last until the next capture.

    On a GPU, `torch.as_tensor` takes any of them without a copy.
    """

    rgb: Array | None
    thermal_raw: Array | None
    thermal: Array | None
    labels: Array
    depth_m: Array | None
    instances: Array


class FrameSetup(NamedTuple):
    """All that it takes to make a capture's pictures again."""

    cameras: Sequence[Camera]
    poses: Sequence[Poses]
    shots: np.ndarray
    thermal_shots: np.ndarray
    number: int | None  # of the frame of video; None for a still
    metering: Metering | None  # the auto-exposure's state before it


class BandPicture(NamedTuple):
    """One camera's picture of one world, with what it takes to measure its quality."""

    camera: Camera
    delivered: np.ndarray
    noiseless: np.ndarray  # of the same instant, from a perfect sensor behind a clean lens
    labels: np.ndarray  # in this camera's own pixels
    exposure_s: float
    detail_px: float  # the size of the finest detail that the optics pass; at least 1
    mounting: np.ndarray | None = None  # 2 x 3: to where a camera that is mounted true has a pixel

    def project(self, points_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give the pixels at which this picture truly shows some points, and their depths."""
        pixels, depths_m = self.camera.project(points_m)
        if self.mounting is not None:
            pixels = (pixels - self.mounting[:, 2]) @ np.linalg.inv(self.mounting[:, :2]).T
        return pixels, depths_m


class CameraRig:
    """The payloads are of one kind and size. Their fields of view and their effects may differ."""

    def __init__(
        self, renderer: Renderer, payloads: Sequence[Payload], rngs: Sequence[np.random.Generator]
    ) -> None:
        """A renderer whose worlds have no environment gives labels and depth alone."""
        self.renderer, self._payloads, self._device = renderer, payloads, renderer.device
        device, first = renderer.device, payloads[0]
        environments = [found for found in renderer.environments if found]
        rains_mm_h = [found.rain_mm_h if found else 0.0 for found in renderer.environments]
        own, thermal_rngs, lens_rngs = zip(*(rng.spawn(3) for rng in rngs), strict=True)
        self._seeds, self._count = np.array([rng.integers(SEED_MASK) for rng in own]), 0
        effects = [payload.effects for payload in payloads]
        self._optics = Optics(device, "visible", first.lens, effects, rains_mm_h, lens_rngs)
        self._visible = VisibleSensor(device, payloads, environments) if environments else None
        self._depth = DepthSensor(device, payloads) if first.stereo else None
        self._bolometers = [p.thermal for p in payloads if p.thermal and environments]
        self._metering: Metering | None = None
        self._has_counts, self._has_two_views = False, any(b.own for b in self._bolometers)
        if self._bolometers:
            self._ready_thermal([found.air_k for found in environments], rains_mm_h, thermal_rngs)

    def _ready_thermal(
        self, airs_k: list[float], rains_mm_h: list[float], rngs: Sequence[np.random.Generator]
    ) -> None:
        device, bolometers = self._device, self._bolometers
        lenses = [payload.thermal_lens for payload in self._payloads]
        self._mountings = mountings = [
            thermal.draw_mounting(lens, bolometer.misregistration_deg, rng)
            for lens, bolometer, rng in zip(lenses, bolometers, rngs, strict=True)
        ]
        effects, softness_px = [b.effects for b in bolometers], thermal.softness_px(lenses[0])
        self._thermal_optics = Optics(
            device, "thermal", lenses[0], effects, rains_mm_h, rngs, mountings, softness_px
        )
        self._thermal = thermal.ThermalSensor(device, airs_k, rngs)
        self._thermal_shots = shots = np.zeros(len(bolometers), SHOT)
        shots["exposure_s"], shots["surround"] = thermal.RESPONSE_S, infrared.radiance(airs_k)
        shots["noise"] = [
            b.noise_k * thermal.RADIANCE_PER_K * noise_scale(lenses[0]) for b in bolometers
        ]
        self._zooms = np.array(
            [own.focal_px / p.lens.focal_px for own, p in zip(lenses, self._payloads, strict=True)]
        )
        self._freezes = np.array(
            [
                (b.freeze_s, b.freeze_every_s, r.random())
                for b, r in zip(bolometers, rngs, strict=True)
            ]
        )

    def next_frame(
        self,
        cameras: Sequence[Camera],
        poses: Sequence[Poses] = (),
        flows_px_s: ArrayLike | None = None,
        time_s: float = 0.0,
    ) -> FrameSetup:
        """Begin a frame of video if the pictures' speeds are given, or else a settled still."""
        self._count += 1
        shots, number = np.zeros(len(cameras), SHOT), None if flows_px_s is None else self._count
        shots["flow"] = 0 if flows_px_s is None else flows_px_s
        shots["noise"] = noise_scale(cameras[0].lens)
        shots["seed"] = (self._seeds + self._count * 0x2545F491) & SEED_MASK
        if not self._bolometers:
            return FrameSetup(cameras, poses, shots, shots, number, self._metering)
        own, (lengths_s, periods_s, phases) = self._thermal_shots.copy(), self._freezes.T
        own["flow"], own["seed"] = shots["flow"] * self._zooms[:, None], shots["seed"] ^ 0x5BD1E995
        if number and self._has_counts:
            own["is_frozen"] = (time_s + phases * periods_s) % periods_s < lengths_s
        return FrameSetup(cameras, poses, shots, own, number, self._metering)

    def _render(
        self, cameras: Sequence[Camera], poses: Sequence[Poses], is_shaded: bool
    ) -> Rendering:
        return self.renderer.render(list(map(pinhole_for, cameras)), poses, not is_shaded)

    def _thermal_cameras(self, cameras: Sequence[Camera]) -> list[Camera]:
        pairs = zip(self._bolometers, cameras, strict=True)
        return [
            bolometer.own.beside(camera) if bolometer.own else camera for bolometer, camera in pairs
        ]

    def _sense_thermal(
        self, name: str, setup: FrameSetup, shots: Array, soiling: Soiling
    ) -> tuple[Rendering, Array]:
        """Give what the thermal cameras see, and their raw counts in the buffer of this name."""
        seen = self._render(self._thermal_cameras(setup.cameras), setup.poses, is_shaded=True)
        focused = self._thermal_optics.warp_and_blur(seen.ir_radiance, shots, soiling)
        return seen, self._thermal.read_out(name, focused, shots, soiling)

    def _visible_view(
        self, setup: FrameSetup, seen: Rendering | None, is_shaded: bool
    ) -> Rendering:
        """Give what the RGB cameras see, which may be what the thermal ones just saw."""
        if seen is None or self._has_two_views:
            return self._render(setup.cameras, setup.poses, is_shaded)
        return seen

    def capture(
        self,
        setup: FrameSetup,
        pictures: Collection[str] = PICTURES,
        greys: np.ndarray | None = None,
        is_live: bool = True,
    ) -> Capture:
        """Draw the labels, and those of `PICTURES` that are asked for.

        Depth follows the RGB picture, or if `greys` are given, each view's grey for each class.
        A capture that is not live leaves the auto-exposure as it was.
        """
        device, optics, visible, cameras = self._device, self._optics, self._visible, setup.cameras
        has_thermal = bool(self._bolometers) and "thermal" in pictures
        has_depth = self._depth is not None and "depth_m" in pictures
        has_rgb = visible is not None and ("rgb" in pictures or (has_depth and greys is None))
        rgb = grey = counts = streamed = depth_m = seen = None
        if has_thermal:
            thermal_shots, soiling = device.put(setup.thermal_shots), self._thermal_optics.soiling
            seen, counts = self._sense_thermal("counts", setup, thermal_shots, soiling)
            qualities = [bolometer.effects.jpeg_quality for bolometer in self._bolometers]
            streamed = through_jpeg(device, self._thermal.gain_control(counts), qualities)
            self._has_counts = True
        seen, shots = self._visible_view(setup, seen, has_rgb), device.put(setup.shots.copy())
        if visible is not None and has_rgb:
            colours = optics.warp_and_blur(seen.colours, shots, optics.soiling)
            records = device.put(kernel_cameras(cameras))
            metering = visible.meter(colours, records, setup.shots, setup.number, setup.metering)
            self._metering = metering if is_live else self._metering
            rgb, grey = visible.develop(colours, records, setup.shots, optics.soiling)
            rgb = through_jpeg(device, rgb, [p.effects.jpeg_quality for p in self._payloads])
        labels = optics.warp_labels("labels", seen.labels, shots)
        if self._depth is not None and has_depth:
            grey = self._depth.grey_by_class(labels, np.asarray(greys)) if grey is None else grey
            depth_m = self._depth.capture(
                optics.warp_labels("depths", seen.depths_m, shots), grey, shots
            )
        instances = optics.warp_labels("instances", seen.instances, shots)
        return Capture(rgb, counts, streamed, labels, depth_m, instances)

    def frames(self, capture: Capture) -> list[Frame]:
        """Copy a capture to the host. It must have RGB."""
        planes: list[Any] = [None if a is None else self._device.get(a) for a in capture]
        return [
            Frame(*(None if plane is None else plane[view] for plane in planes))  # type: ignore[arg-type]
            for view in range(len(self._payloads))
        ]

    def bands(self, frame: Frame, setup: FrameSetup) -> dict[str, BandPicture]:
        """Give the only world's pictures of an earlier frame, by band, with noiseless twins."""
        assert self._visible and frame.thermal_raw is not None and frame.labels is not None
        device, cameras = self._device, setup.cameras
        shots, thermal_shots = setup.shots.copy(), setup.thermal_shots.copy()
        shots["noise"] = thermal_shots["noise"] = thermal_shots["is_frozen"] = 0
        optics, ir_shots = self._thermal_optics, device.put(thermal_shots)
        seen, counts = self._sense_thermal("noiseless", setup, ir_shots, optics.clean)
        counts, labels = map(
            device.get, (counts, optics.warp_labels("labels", seen.labels, ir_shots))
        )
        seen, clean = self._visible_view(setup, seen, is_shaded=True), self._optics.clean
        colours = self._optics.warp_and_blur(seen.colours, device.put(shots), clean)
        records = device.put(kernel_cameras(cameras))
        rgb = device.get(self._visible.develop(colours, records, shots, clean)[0])
        visible = cameras[0], frame.rgb, rgb[0], frame.labels, float(shots["exposure_s"][0])
        ir_camera = self._thermal_cameras(cameras)[0]
        warm = ir_camera, frame.thermal_raw, counts[0], labels[0], thermal.RESPONSE_S
        return {
            "visible": BandPicture(*visible, self._optics.details_px[0]),
            "thermal": BandPicture(*warm, optics.details_px[0], self._mountings[0]),
        }
