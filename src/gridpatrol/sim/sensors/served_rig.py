"""Cameras whose frames a server draws, together with those of other workers' worlds."""

import pickle
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from gridpatrol.compute.batching import CLIENT
from gridpatrol.compute.devices import find_device
from gridpatrol.geometry.camera import Intrinsics
from gridpatrol.interfaces.frames import PICTURES
from gridpatrol.sim.render.renderer import Renderer
from gridpatrol.sim.render.served import PackedWorld, ServerRenderer, WorkerRenderer
from gridpatrol.sim.sensors.payload import Effects, Payload
from gridpatrol.sim.sensors.rig import CameraRig, Capture, FrameSetup
from gridpatrol.sim.sensors.stills import Stage, StillBatch, Stills, make_rig
from gridpatrol.sim.sensors.visible import Metering


class FrameRequest(NamedTuple):
    world: PackedWorld | None  # None if the server has it
    cameras: tuple[Payload, bytes] | None  # likewise: with the pickled generator of their flaws
    setup: FrameSetup
    pictures: frozenset[str]
    greys: np.ndarray | None


class FrameReply(NamedTuple):
    capture: Capture
    shots: np.ndarray  # with the exposure that was chosen
    luminances: np.ndarray | None  # that the auto-exposure has adapted to, if it ran


@dataclass
class _Member:
    world: PackedWorld
    cameras: tuple[Payload, bytes]
    request: FrameRequest  # its latest


def _joined_setup(setups: list[FrameSetup]) -> FrameSetup:
    """Make one frame of many worlds' frames. Each auto-exposure keeps its own age."""
    ages = [s.number - s.metering.frame if s.number and s.metering else np.inf for s in setups]
    luminances = np.array([s.metering.luminances[0] if s.metering else 1.0 for s in setups])
    thermal_shots = np.concatenate([setup.thermal_shots for setup in setups])
    thermal_shots["is_frozen"] = 0  # each worker holds its own frozen picture
    return FrameSetup(
        [setup.cameras[0] for setup in setups],
        [setup.poses[0] if len(setup.poses) else () for setup in setups],
        np.concatenate([setup.shots for setup in setups]),
        thermal_shots,
        1,
        Metering(luminances, 1 - np.array(ages)),
    )


class FrameService:
    """Draws the worlds of all workers whose cameras are of one kind, as one batch."""

    def __init__(self, device: str, group: Hashable) -> None:
        self._device, self._members = find_device(device), dict[int, _Member]()
        self._seated: dict[int, _Member] = {}  # the batch's views, of which some may have left
        self._rig: CameraRig | None = None

    def forget(self, caller: int) -> None:
        self._members.pop(caller, None)
        if not self._members:
            self._seated, self._rig = {}, None

    def _admit(self, requests: Mapping[int, FrameRequest]) -> CameraRig:
        for caller, request in requests.items():
            if request.world and request.cameras:
                self._members[caller] = _Member(
                    request.world.on(self._device), request.cameras, request
                )
            member = self._members[caller]
            member.cameras = request.cameras or member.cameras
            member.request = request._replace(world=None)
        if self._rig is None or any(request.world for request in requests.values()):
            self._seated, self._rig = dict(self._members), None  # which frees the old batch first
            worlds = [member.world for member in self._seated.values()]
            renderer: Renderer = ServerRenderer(worlds, self._device)
        elif any(request.cameras for request in requests.values()):
            renderer = self._rig.renderer
        else:
            return self._rig
        payloads, rngs = zip(*(member.cameras for member in self._seated.values()), strict=True)
        self._rig = CameraRig(renderer, payloads, list(map(pickle.loads, rngs)))
        return self._rig

    def answer(self, requests: Mapping[int, FrameRequest]) -> dict[int, FrameReply]:
        """Draw once for each choice of pictures, since that choice can change the labels."""
        rig, replies = self._admit(requests), {}
        latest = [member.request for member in self._seated.values()]
        greys: Any = None if latest[0].greys is None else np.concatenate([r.greys for r in latest])
        for pictures in dict.fromkeys(request.pictures for request in requests.values()):
            setup = _joined_setup([request.setup for request in latest])
            capture = rig.capture(setup, pictures, greys)
            kept = {"labels", *pictures, *(["thermal_raw"] if "thermal" in pictures else [])}
            planes = [
                self._device.get(plane) if plane is not None and name in kept else None
                for name, plane in capture._asdict().items()
            ]
            metering = rig._metering if capture.rgb is not None else None
            for view, caller in enumerate(self._seated):
                if caller in requests and requests[caller].pictures == pictures:
                    own = slice(view, view + 1)
                    replies[caller] = FrameReply(
                        Capture(*(None if plane is None else plane[own] for plane in planes)),
                        setup.shots[own],
                        metering.luminances[own] if metering else None,
                    )
        return replies


def _optics_kind(lens: Intrinsics, effects: Effects) -> Hashable:
    """Give all that cameras must share, so that none sees differently for being in a batch."""
    uses = bool(effects.rolling_shutter_s), bool(effects.lens_drops), bool(effects.lens_dirt)
    is_own = lens.calibration is not None or effects.lens_drops or effects.lens_dirt
    return lens if is_own else (lens.width_px, lens.height_px), uses


class ServedRig(CameraRig):
    """One world's cameras. The server draws their frames; what is drawn again is drawn here."""

    def __init__(
        self, renderer: WorkerRenderer, payload: Payload, rng: np.random.Generator
    ) -> None:
        plain = replace(payload, effects=Effects().over(payload.effects))  # of no user's class
        self._own, self._cameras = renderer, (plain, pickle.dumps(rng))
        super().__init__(renderer, [payload], [rng])
        thermal = payload.thermal
        self._kind = (
            _optics_kind(payload.lens, payload.effects),
            thermal and (_optics_kind(payload.thermal_lens, thermal.effects), thermal.own is None),
            payload.stereo is None,
            renderer.environments[0] is None,
        )

    def capture(
        self,
        setup: FrameSetup,
        pictures: Collection[str] = PICTURES,
        greys: np.ndarray | None = None,
        is_live: bool = True,
    ) -> Capture:
        """As a rig's own, but only a still has `instances`."""
        if not is_live or (client := CLIENT.get()) is None:
            return super().capture(setup, pictures, greys, is_live)
        group = self._kind, None if greys is None else greys.shape
        world = self._own, self._own.lighting, group
        has_world, has_cameras = (
            client.held.pop("world", None) == world,
            client.held.pop("rig", None) is self,
        )
        request = FrameRequest(
            None if has_world else self._own.packed(),
            None if has_world and has_cameras else self._cameras,
            setup._replace(poses=[np.asarray(own) for own in setup.poses]),  # type: ignore[misc]
            frozenset(pictures if setup.number else [*pictures, "instances"]),
            greys,
        )
        capture, setup.shots[:], luminances = client.ask(FrameService, group, request)
        client.held |= {"world": world, "rig": self}
        if setup.number and luminances is not None:
            self._metering = Metering(luminances, setup.number)
        if capture.thermal is not None:
            if not setup.thermal_shots["is_frozen"][0]:
                self._last_thermal = {
                    "thermal_raw": capture.thermal_raw,
                    "thermal": capture.thermal,
                }
            capture, self._has_counts = capture._replace(**self._last_thermal), True
        return capture


def rig_on(renderer: Renderer, payload: Payload, rng: np.random.Generator) -> CameraRig:
    """Give one world new cameras."""
    if isinstance(renderer, WorkerRenderer):
        return ServedRig(renderer, payload, rng)
    return CameraRig(renderer, [payload], [rng])


def rig_for(stage: Stage) -> CameraRig:
    """Set up one world's cameras: on the server if this thread is connected, or else the CPU."""
    if CLIENT.get() is None:
        return make_rig([stage])
    return rig_on(WorkerRenderer([(stage.scene, stage.environment)]), stage.payload, stage.rng)


class ServedStills(StillBatch):
    """One world's stills, drawn where `rig_for` says."""

    def __init__(self, world: Stills) -> None:
        self._worlds, self._rig = [world], rig_for(world.stage)
        self.views = zip(world.views, strict=True)
