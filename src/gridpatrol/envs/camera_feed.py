"""A robot's cameras through one episode. A picture that nobody reads is not drawn."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from gridpatrol.geometry.camera import Camera
from gridpatrol.interfaces.episode import Observation
from gridpatrol.interfaces.frames import PICTURES, Frame
from gridpatrol.sim.render.renderer import Poses
from gridpatrol.sim.sensors.payload import Payload
from gridpatrol.sim.sensors.rig import BandPicture, Capture, FrameSetup
from gridpatrol.sim.sensors.served_rig import rig_for, rig_on
from gridpatrol.sim.sensors.stills import Stage


def picture_spaces(payload: Payload, labels_only: bool = False) -> dict[str, spaces.Box]:
    """Give the space of each picture that a payload delivers."""
    found, shape = dict[str, spaces.Box](), (payload.lens.height_px, payload.lens.width_px)
    if not labels_only:
        found["rgb"] = spaces.Box(0, 255, (*shape, 3), np.uint8)
    if payload.thermal and not labels_only:
        lens = payload.thermal_lens
        found["thermal"] = spaces.Box(0, 255, (lens.height_px, lens.width_px), np.uint8)
        found["thermal_raw"] = spaces.Box(0, 65535, (lens.height_px, lens.width_px), np.uint16)
    if payload.stereo:
        found["depth_m"] = spaces.Box(0, payload.stereo.range_m[1], shape, np.float32)
    return found


class CameraFeed:
    """The cameras of one world, on the CPU."""

    def __init__(self, stage: Stage, greys: np.ndarray | None = None) -> None:
        """A stage that is not lit needs `greys` for its depth: a grey level for each class."""
        self.rig, self._greys = rig_for(stage), None if greys is None else greys[None]
        self.payload = stage.payload
        named = picture_spaces(stage.payload, labels_only=stage.environment is None)
        self.blanks = {name: np.zeros(space.shape, space.dtype) for name, space in named.items()}

    def restart(self, rng: np.random.Generator) -> None:
        """Begin another episode in the same world, with cameras that have other flaws."""
        self.rig = rig_on(self.rig.renderer, self.payload, rng)

    def draw(self, setup: FrameSetup, pictures: Collection[str], is_live: bool) -> Observation:
        """Give the labels, and the pictures that are asked for."""
        capture = self.rig.capture(setup, pictures, self._greys, is_live)
        planes = zip(Capture._fields, capture, strict=True)
        kept = {"labels", *pictures, *(["thermal_raw"] if "thermal" in pictures else [])}
        return {
            name: plane[0].copy() for name, plane in planes if plane is not None and name in kept
        }

    def expose(
        self,
        camera: Camera,
        poses: Poses = (),
        flow_px_s: ArrayLike = (0.0, 0.0),
        time_s: float = 0.0,
        pictures: Collection[str] = PICTURES,
        needs_labels: bool = True,
    ) -> "Exposure":
        """Take the next frame of video. `flow_px_s` is the speed at which the picture slides."""
        if self.payload.thermal and self.payload.thermal.freeze_s:  # any frame may be the one held
            pictures = {*pictures, "thermal"}
        setup = self.rig.next_frame([camera], [poses], np.array([flow_px_s]), time_s)
        drawn = self.draw(setup, pictures, is_live=True) if pictures or needs_labels else {}
        return Exposure(self, setup, drawn.pop("labels", None), drawn)


@dataclass
class Exposure:
    """One frame of video. What was left out can be drawn later, which changes no other frame."""

    feed: CameraFeed
    setup: FrameSetup
    drawn_labels: np.ndarray | None
    drawn: Observation

    @property
    def labels(self) -> np.ndarray:
        if self.drawn_labels is None:
            self.drawn_labels = self.feed.draw(self.setup, (), is_live=False)["labels"]
        return self.drawn_labels

    def observation(self) -> Observation:
        """Give every picture, with zeros for those that were not drawn."""
        return self.feed.blanks | self.drawn

    def pictures(self) -> Observation:
        """Give every picture, drawing those that are missing."""
        if missing := self.feed.blanks.keys() - self.drawn.keys():
            late = self.feed.draw(self.setup, missing, is_live=False)
            self.drawn.update({name: late[name] for name in missing})
        return self.drawn

    def frame(self) -> Frame:
        return Frame(**self.pictures(), labels=self.labels)  # type: ignore[arg-type]

    def bands(self) -> dict[str, BandPicture]:
        return self.feed.rig.bands(self.frame(), self.setup)
