"""A drone inspects one tower. docs/pylon-inspection.md gives its rules."""

import math
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from gymnasium import spaces
from scipy.spatial.distance import pdist

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.base import Info, Shot, Step, TaskEnv, bounded, readings, sensors
from gridpatrol.envs.pylon.checks import check_job
from gridpatrol.envs.pylon.deliverables import inspection_files
from gridpatrol.envs.pylon.findings import finding_scores, read_findings
from gridpatrol.envs.pylon.judge import PylonJudge
from gridpatrol.envs.pylon.photos import Photo
from gridpatrol.envs.pylon.settings import PylonSettings
from gridpatrol.envs.pylon.starts import approach_start, launch_start
from gridpatrol.envs.pylon.views import make_renderer
from gridpatrol.geometry.camera import Camera
from gridpatrol.geometry.transforms import direction, pose_of, wrap_angle, yaw_and_pitch, yaw_matrix
from gridpatrol.interfaces.drone import ACTION_SIZE, TICK_S, DroneCommand, PylonBriefing, TypeSheet
from gridpatrol.interfaces.episode import Observation
from gridpatrol.sim.physics import Physics, scene_triangles
from gridpatrol.sim.render.labels import LabelRenderer
from gridpatrol.sim.render.outdoor.renderer import Renderer
from gridpatrol.sim.render.outdoor.rig import CameraRig
from gridpatrol.sim.render.outside import box_lines_m
from gridpatrol.sim.robots import quadrotor
from gridpatrol.sim.robots.drone import Drone
from gridpatrol.sim.worlds.pylon.line import neighbour_m
from gridpatrol.sim.worlds.pylon.mesh_tower import MeshTower
from gridpatrol.sim.worlds.pylon.world import PylonWorld, build_world

VERSION = 2  # raise it when the worlds or the judge change


def _type_sheet(world: PylonWorld) -> TypeSheet:
    def span(values: Any) -> tuple[float, float]:
        return float(np.min(values)), float(np.max(values))

    places_m, strings = world.subjects_m, world.strings
    return TypeSheet(
        string_m=span([string.length_m for string in strings]),
        arm_m=span(np.abs(places_m @ direction(world.line_yaw_rad + math.pi / 2))),
        below_top_m=span(world.design.height_m - places_m[:, 2]),
        string_gap_m=float(pdist(places_m).min(initial=10)),
        is_suspension=all(np.ptp(s.ends_m[0, :, 2]) > s.length_m / 2 for s in strings),
        has_wires=len(world.design.arm_tips_m) > 0,
        base_radius_m=world.design.base_side_m / math.sqrt(2),
    )


def brief(
    world: PylonWorld, start_m: np.ndarray, settings: PylonSettings, rng: np.random.Generator
) -> PylonBriefing:
    east, north = (rng.uniform(-4, 4, 2) - start_m[:2]).tolist()
    return PylonBriefing(
        tower_m=(east, north),
        height_m=world.design.height_m * rng.uniform(0.8, 1.2),
        line_yaw_rad=wrap_angle(world.line_yaw_rad + math.radians(rng.uniform(-15, 15))),
        voltage_kv=world.design.voltage_kv,
        strings=len(world.strings) if settings.goal == "inspect" else 1,
        goal=settings.goal,
        time_limit_s=settings.time_limit_s,
        lens=settings.cameras.lens,
        clearance_m=settings.rules.clearance_m,
        photo=settings.rules.photo,
        sheet=_type_sheet(world) if isinstance(settings.world.tower, MeshTower) else None,
    )


class PylonInspectionEnv(TaskEnv[PylonSettings]):
    can_revisit = True
    _drone: Drone

    def _spaces(self) -> tuple[spaces.Box, spaces.Space[Observation]]:
        pictures: dict[str, spaces.Space] = {
            "rgb": spaces.Box(0, 255, (*self.picture_shape, 3), np.uint8),
            "thermal": spaces.Box(0, 255, self.picture_shape, np.uint8),
            "thermal_raw": spaces.Box(0, 65535, self.picture_shape, np.uint16),
        }
        return bounded(1, ACTION_SIZE), sensors(
            **({} if self._pace.labels_only else pictures),
            position_m=bounded(250, 3),
            velocity_mps=bounded(50, 3),
            heading_rad=bounded(4),
            gimbal_pitch_rad=bounded(2),
            time_s=bounded(2000),
            photos=bounded(100),
            goal=bounded(200, 5),
        )

    def _build(self, settings: PylonSettings, seed: Seed) -> None:
        check_job(settings)
        self._world = world = build_world(settings.world, seed)
        self._subjects_m, self._physics = world.subjects_m, Physics(quadrotor.RATE_HZ)
        self._physics.add_fixed(scene_triangles(world.scene)[0])
        self._renderer = (
            LabelRenderer(world.scene) if self._pace.labels_only else make_renderer(world, seed)
        )

    def _start(self, settings: PylonSettings, seed: Seed) -> tuple[Observation, Info]:
        if seed.visit:
            self._drone.remove()
        else:
            self._build(settings, seed)
        world, physics, lens = self._world, self._physics, settings.cameras.lens
        assert physics is not None
        if settings.goal == "approach":
            start = approach_start(world, settings, physics, seed.stream("approach"))
        else:
            start = launch_start(world, settings.rules.clearance_m)
        self._drone = Drone(
            physics,
            settings.drone,
            world.weather,
            start.position_m,
            start.yaw_rad,
            seed,
            start.gimbal_pitch_rad,
        )
        self._briefing = briefing = brief(
            world, start.position_m, settings, seed.stream("briefing")
        )
        self._judge = PylonJudge(
            world,
            physics,
            settings.rules,
            briefing.strings,
            start.position_m,
            not self._pace.labels_only,
        )
        if isinstance(self._renderer, Renderer):
            self._rig = CameraRig(self._renderer, settings.cameras, world.weather.air_k, seed)
        self._time_s, self._standing = 0.0, self._judge.potential(self._drone.view(lens))
        observation, info = self._sense(segment=True)
        return observation, info | {"briefing": briefing}

    def _capture(
        self, view: Camera, flow_px_s: np.ndarray
    ) -> tuple[Observation, np.ndarray | None]:
        """The pictures, and their labels."""
        if isinstance(self._renderer, LabelRenderer):
            return {}, self._renderer.render(view)[0]
        self._frame = frame = self._rig.capture(view, flow_px_s, self._time_s)
        assert frame.thermal is not None and frame.thermal_raw is not None
        pictures = {"rgb": frame.rgb, "thermal": frame.thermal, "thermal_raw": frame.thermal_raw}
        return pictures, frame.labels

    def _sense(self, segment: bool) -> tuple[Observation, Info]:
        briefing, drone = self._briefing, self._drone
        self._view = drone.view(briefing.lens).rolled(self.settings.cameras.roll_rad)
        flow = drone.optical_flow(briefing.lens)
        # The whole picture is drawn with the motion blur of the nearest string.
        range_m = np.linalg.norm(self._subjects_m - self._view.position_m, axis=1).min()
        pictures, labels = self._capture(self._view, flow.px_s(range_m))
        if not self._is_dropping:
            self._shown = Photo(self._time_s, self._view, flow, self._frame)
            self._shown_exposure = self._rig.exposure if self._frame else None
        numbers = readings(
            **vars(drone.navigation()),
            time_s=self._time_s,
            photos=len(self._judge.photos),
            goal=(*briefing.tower_m, briefing.height_m, briefing.line_yaw_rad, briefing.strings),
        )
        return pictures | numbers, {"labels": labels, "segment": segment}

    def _photo(self) -> Photo:
        """Of the last frame that reached the controller."""
        photo, exposure = self._shown, self._shown_exposure
        if photo.frame is None or exposure is None:
            return photo
        return replace(photo, bands=self._rig.bands(photo.frame, photo.view, exposure))

    def _advance(self, action: np.ndarray) -> Step:
        command, judge = DroneCommand.from_action(action), self._judge
        if command.shutter:
            judge.note_photo(self._photo())
        judge.note_flight(self._drone.fly(command), self._drone.has_collided)
        self._time_s += TICK_S
        terminated = command.finish or judge.must_stop
        truncated = not terminated and self._time_s >= self._briefing.time_limit_s
        observation, info = self._sense(segment=not command.skip_segmentation)
        potential = judge.potential(self._view)
        reward, self._standing = potential - self._standing, potential
        if terminated or truncated:
            info["outcome"] = judge.outcome(self._time_s, self._briefing.time_limit_s, truncated)
        return observation, reward, terminated, truncated, info

    def scores_of(self, report: Any) -> dict[str, float]:
        if self.settings.goal != "inspect":
            return {}
        world, launch_m = self._world, self._drone.launch_m
        return finding_scores(read_findings(report), world, launch_m, self.settings.rules)

    def deliverables(self, report: Any) -> dict[str, bytes]:
        findings = read_findings(report) if self.settings.goal == "inspect" else []
        rule, launch_m = self.settings.rules.photo, self._drone.launch_m
        return inspection_files(self._judge.photos, findings, rule, launch_m)

    def whereabouts_m(self) -> np.ndarray:
        return self._drone.position_m

    def shot(self) -> Shot:
        world, view = self._world, self._view
        return Shot(world.scene, view, world.weather.to_sun, lambda: self._rig.capture(view))

    def outline_m(self) -> np.ndarray:
        """The tower's foot, its arms and their wires."""
        design, turn = self._world.design, yaw_matrix(self._world.line_yaw_rad - math.pi / 2)
        foot = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]) * design.base_side_m / 2
        lines = list(pairwise(foot))
        lines += [((-design.reach_m, 0), (design.reach_m, 0))] * (not len(design.arm_tips_m))
        for tip in design.arm_tips_m[:, :2]:
            lines += [
                (0 * tip, tip),
                *(
                    (tip, tip + neighbour_m(design, way)[:2] * 60 / design.span_m)
                    for way in (1, -1)
                ),
            ]
        return np.array(lines) @ turn[:2, :2].T

    def _onlooker_m(self) -> np.ndarray:
        return self._drone.position_m + 7 * direction(
            yaw_and_pitch(self._drone.position_m)[0] + 0.5, 0.25
        )

    def _seen_from(self, view: Camera) -> tuple[np.ndarray, np.ndarray]:
        pose = pose_of(yaw_matrix(self._drone.heading_rad), self._drone.position_m)
        reach_m = quadrotor.ARM_M + 0.14
        gaze = self._drone.view(self._briefing.lens)
        body = box_lines_m(pose, (-reach_m, -reach_m, -0.06), (reach_m, reach_m, 0.06))
        sight = [(gaze.position_m, gaze.position_m + 2 * gaze.axes[2])]
        return self._rig.renderer.render(view).colours, np.concatenate([body, sight])
