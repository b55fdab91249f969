"""Still pictures of worlds, for datasets and for looking at: of one world, or of many at once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gridpatrol.compute.devices import CPU, Device
from gridpatrol.geometry.camera import Camera
from gridpatrol.interfaces.frames import Frame
from gridpatrol.sim.render.environment import Environment
from gridpatrol.sim.render.renderer import Poses, Renderer
from gridpatrol.sim.scene import Scene
from gridpatrol.sim.sensors.payload import Payload
from gridpatrol.sim.sensors.rig import CameraRig, Capture


class Stage(NamedTuple):
    """A lit world and the cameras that look at it. Without an environment it has only labels."""

    scene: Scene
    environment: Environment | None
    payload: Payload
    rng: np.random.Generator  # of the cameras' flaws and noise


def make_rig(stages: Sequence[Stage], device: Device = CPU) -> CameraRig:
    scenes, environments, payloads, rngs = zip(*stages, strict=True)
    renderer = Renderer(list(zip(scenes, environments, strict=True)), device)
    return CameraRig(renderer, payloads, rngs)


class View(NamedTuple):
    camera: Camera
    poses: Poses = ()  # of the scene's moving entities
    conditions: Mapping[str, float] = {}  # what scores can be broken down by


@dataclass(frozen=True)
class Stills:
    """An endless supply of frames of one world."""

    stage: Stage
    views: Iterator[View]

    def __iter__(self) -> Iterator[Frame]:
        return (frames[0] for frames in StillBatch([self]).frames())


class StillBatch:
    """Several worlds on one device. Their cameras must be of one kind and size."""

    def __init__(self, worlds: Sequence[Stills], device: Device = CPU) -> None:
        self._worlds, self._rig = worlds, make_rig([world.stage for world in worlds], device)
        self.views = zip(*(world.views for world in worlds), strict=True)

    def capture(self, views: Sequence[View]) -> Capture:
        cameras, poses, _ = zip(*views, strict=True)
        return self._rig.capture(self._rig.next_frame(cameras, poses))

    def captures(self) -> Iterator[Capture]:
        """Give the next view of every world, and leave the pictures on the device."""
        return map(self.capture, self.views)

    def frames(self) -> Iterator[list[Frame]]:
        """Give the next view of every world, on the host, with thermal registered to RGB."""
        for views in self.views:
            frames = self._rig.frames(self.capture(views))
            yield [
                replace(world.stage.payload.registered(frame), conditions=view.conditions)
                for world, frame, view in zip(self._worlds, frames, views, strict=True)
            ]
