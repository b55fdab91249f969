"""The base of every task's env: how a reset picks its world, and how frames are dropped."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Protocol, TypeVar, cast

import cv2
import gymnasium
import numpy as np
from gymnasium import spaces

from gridpatrol.config.seeds import Seed, Split
from gridpatrol.envs.camera_feed import Exposure
from gridpatrol.errors import InputError
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.interfaces.episode import Observation
from gridpatrol.interfaces.frames import PICTURES, Frame, Picture, ViewKind, When
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.render.outside import with_lines
from gridpatrol.sim.scene import Scene
from gridpatrol.sim.sensors.payload import PayloadSettings
from gridpatrol.sim.sensors.stills import Stills

if TYPE_CHECKING:  # it would bring the drone and its worlds into every task
    from gridpatrol.envs.album import Album


class HasCameras(Protocol):
    @property
    def cameras(self) -> PayloadSettings: ...


TaskSettings = TypeVar("TaskSettings", bound=HasCameras)
Info = dict[str, Any]  # Gymnasium's own type for it
Step = tuple[Observation, float, bool, bool, Info]
Draw = Callable[[Seed], Any]  # gives a world's settings


def bounded(limit: float, size: int = 1) -> spaces.Box:
    return spaces.Box(-limit, limit, (size,), np.float32)


def sensors(**named: spaces.Space) -> spaces.Space[Observation]:
    return cast(spaces.Space[Observation], spaces.Dict({**named, "frame_age_s": bounded(2000)}))


def readings(**values: Any) -> Observation:
    return {name: np.array(value, np.float32, ndmin=1) for name, value in values.items()}


@dataclass(frozen=True)
class Fidelity:
    """What an env may leave out, to train a controller sooner."""

    labels_only: bool = False  # there is no RGB or thermal
    episodes_per_world: int = 1  # where building a world costs more than an episode in it


FULL_FIDELITY = Fidelity()


@dataclass(frozen=True)
class Shot:
    """What the camera is looking at, so that another renderer can be timed on the same."""

    scene: Scene
    view: Camera
    to_light: np.ndarray
    take: Callable[[], Frame]  # which disturbs the episode's noise


class HeldFrame(NamedTuple):
    """The last frame that arrived, which stands in for those that are dropped."""

    pictures: Observation
    labels: np.ndarray | None  # None if they were left out
    time_s: float
    exposure: Exposure | None  # which can draw the pictures that were left out

    def all_pictures(self) -> Observation:
        return self.exposure.pictures() if self.exposure else self.pictures.copy()

    def all_labels(self) -> np.ndarray:
        if self.labels is not None:
            return self.labels
        assert self.exposure is not None
        return self.exposure.labels


class TaskEnv(gymnasium.Env[Observation, np.ndarray], Generic[TaskSettings]):
    """`reset(seed=n)` builds world n of the split, and a plain `reset()` a random one of it.

    Truth goes in `info`: `labels` on every step, and `outcome` on the last. `info["briefing"]`
    comes with the reset. `info["segment"]` says whether the controller wants this frame's mask.
    After each step, `info["violation"]` says whether a safety rule has been broken by then.
    A reset's `options` are settings, which last until other options or a seed are given.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 4}  # noqa: RUF012

    can_revisit = False  # whether several episodes of training can share one world
    album: "Album | None" = None  # an episode's photographs, if an inspector is to read them
    has_fast_mode = False  # even with no compact observation: its judge can do without pictures
    world_seed: Seed
    draw_with: Callable[[Info], Draw] | None = None  # reads a reset's options
    pictures_read: Mapping[Picture, When] = dict.fromkeys(PICTURES, "always")  # by anything
    # If not, `info` may lack the labels of a frame that is not segmented. `last_labels` has them.
    labels_are_read = True

    def __init__(
        self,
        draw: Callable[[Seed], TaskSettings],
        split: Split,
        render_mode: str | None = None,
        fidelity: Fidelity = FULL_FIDELITY,
    ) -> None:
        self._draw, self._split, self.render_mode, self._fidelity = (
            draw,
            split,
            render_mode,
            fidelity,
        )
        self._own_draw = draw
        self.usual = draw(Seed(0, split))  # whose pictures have the shapes of every episode's
        width, height = self.usual.cameras.size_px
        self.picture_shape, self._visits_left = (height, width), 0
        self.action_space, self.observation_space = self._spaces()
        self._physics: Physics | None = None
        self._exposure: Exposure | None = None  # the latest
        self._held = HeldFrame({}, np.zeros(0), 0.0, None)
        self._is_running = False

    @property
    def physics(self) -> Physics:
        """The world that was last reset, to cast rays in."""
        assert self._physics is not None
        return self._physics

    def _spaces(self) -> tuple[spaces.Box, spaces.Space[Observation]]:
        """Give the action space and the observation space."""
        raise NotImplementedError

    def _start(self, settings: TaskSettings, seed: Seed) -> tuple[Observation, Info]:
        raise NotImplementedError

    def _advance(self, action: np.ndarray) -> Step:
        raise NotImplementedError

    def scores_of(self, report: Any) -> dict[str, float]:
        """Score what the controller's `report()` gave at the end, which may be None."""
        return self.album.scores() if self.album else {}

    @staticmethod
    def inactive(settings: Any) -> dict[str, str]:
        """Say why each metric that can have no value has none, and why a setting does nothing."""
        return {}

    def deliverables(self, report: Any) -> dict[str, bytes]:
        """Give the files that the finished job produced, such as photographs, by name."""
        if not self.album:
            return {}
        from gridpatrol.envs.album_files import album_files

        return album_files(self.album)

    def has_violated(self) -> bool:
        """Whether the robot has broken a safety rule so far, in a task that goes on after one."""
        return False

    def still_frames(self, kind: ViewKind) -> Stills:
        """Give endless stills of the world that was last reset, unless the task has `views`."""
        raise NotImplementedError

    def robot_position_m(self) -> np.ndarray:
        """Give the true position of the part of the robot that is at work."""
        raise NotImplementedError

    def origin(self) -> np.ndarray:
        """Give the true pose of the axes that the observation's positions are in, as 4 x 4."""
        return np.eye(4)

    def shot(self) -> Shot:
        raise NotImplementedError

    def outline_m(self) -> np.ndarray:
        """Sketch the surroundings from above, as an array of lines x 2 x 2."""
        raise NotImplementedError

    def _chase_camera_m(self) -> np.ndarray:
        """Choose a place from which to watch the robot."""
        raise NotImplementedError

    def _render_from(self, view: Camera) -> tuple[np.ndarray, np.ndarray]:
        """Draw the world for people, and give lines to sketch over it."""
        raise NotImplementedError

    def outside_view(self) -> np.ndarray:
        """Draw the robot at work, for a replay."""
        height, width = self.picture_shape
        view = Camera.looking_at(
            Intrinsics(width, height, 55), self._chase_camera_m(), self.robot_position_m()
        )
        picture, lines_m = self._render_from(view)
        return with_lines(picture, view, lines_m)

    def _wanted(self, segment: bool) -> Collection[Picture]:
        """Choose the pictures to draw of this frame. The first has them all."""
        if self._is_dropping:
            return ()
        if self._exposure is None:
            return PICTURES
        whens = ("always", "segmented") if segment else ("always",)
        return [name for name, when in self.pictures_read.items() if when in whens]

    def _pictures_of(self, exposure: Exposure, segment: bool) -> tuple[Observation, Info]:
        self._exposure = exposure
        labels = {} if exposure.drawn_labels is None else {"labels": exposure.drawn_labels}
        return exposure.observation(), {**labels, "segment": segment}

    @property
    def last_pictures(self) -> Callable[[], Observation]:
        """A function that gives all the pictures of the last frame that arrived, drawn or not."""
        return self._held.all_pictures

    @property
    def last_labels(self) -> Callable[[], np.ndarray]:
        """A function that gives the same frame's labels."""
        return self._held.all_labels

    def registered(self, frame: Frame) -> Frame:
        """Move the thermal pictures that were last observed into the RGB camera's pixels."""
        return self._exposure.feed.payload.registered(frame) if self._exposure else frame

    def follow_in_window(self) -> None:
        self.physics.aim_window(self._chase_camera_m(), self.robot_position_m())

    def _choose_settings(self, seed: int | None, options: Info | None) -> None:
        draw = self._draw if seed is None else self._own_draw
        if options:
            if self.draw_with is None:
                raise InputError("only an env from gymnasium.make takes options at a reset.")
            draw = self.draw_with(options)
        if draw != self._draw:
            self._draw, self._visits_left = draw, 0

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        self._choose_settings(seed, options)
        super().reset(seed=seed)
        if seed is None and self._visits_left:
            self._visits_left -= 1
            self.world_seed = world = replace(self.world_seed, visit=self.world_seed.visit + 1)
        else:
            self.close()
            world = Seed(int(self.np_random.integers(2**31)) if seed is None else seed, self._split)
            self.settings, self.world_seed = self._draw(world), world
            self._visits_left = self._fidelity.episodes_per_world - 1 if self.can_revisit else 0
        self._drops, self._is_dropping = world.stream("dropped frames"), False
        self._exposure = None
        observation, info = self._start(self.settings, world)
        self._is_running = True
        return self._deliver(observation, info), info

    def _deliver(self, observation: Observation, info: Info) -> Observation:
        """Repeat the last pictures if this frame is dropped, and add their age."""
        if not self._is_dropping:
            pictures = {name: value for name, value in observation.items() if value.ndim > 1}
            time_s = observation["time_s"].item()
            self._held = HeldFrame(pictures, info.get("labels"), time_s, self._exposure)
        else:
            self._held.pictures.update(self.last_pictures() if info["segment"] else {})
            info |= {"labels": self.last_labels().copy(), "segment": False}
        age = readings(frame_age_s=observation["time_s"] - self._held.time_s)
        return observation | age | {k: picture.copy() for k, picture in self._held.pictures.items()}

    def step(self, action: np.ndarray) -> Step:
        if not self._is_running:
            raise gymnasium.error.ResetNeeded("No episode is running: call reset() first.")
        self._is_dropping = self._drops.random() < self.settings.cameras.drop_rate
        observation, reward, terminated, truncated, info = self._advance(action)
        self._is_running = not (terminated or truncated)
        info["violation"] = self.has_violated()
        if not self._is_running:
            info["violation"] |= bool(info["outcome"].metrics.get("safety_violations"))
            info["is_success"] = info["outcome"].success  # which Stable-Baselines3 logs
            reward += info["is_success"]
        return self._deliver(observation, info), reward, terminated, truncated, info

    def render(self) -> Any:
        """Give the RGB camera's last picture, or in the fast mode its labels in colour."""
        if self.render_mode and self._fidelity.labels_only and self._exposure:
            return cv2.applyColorMap(self.last_labels() * 45, cv2.COLORMAP_TURBO)[..., ::-1].copy()
        rgb = self.last_pictures().get("rgb") if self.render_mode else None
        return None if rgb is None else rgb.copy()

    def close(self) -> None:
        self._is_running, self._visits_left = False, 0
        if self._physics is not None:
            self._physics.close()
