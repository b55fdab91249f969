"""Pictures of an arm before a cabinet, by which to check its card."""

from contextlib import closing

import cv2
import numpy as np

from gridpatrol.envs.knob.env import KnobTurnEnv
from gridpatrol.envs.knob.settings import KnobSettings
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.geometry.transforms import pose_of, transform_points
from gridpatrol.interfaces.arm_spec import ArmSpec
from gridpatrol.sim.render.outside import with_lines

SIZE_PX, START_M = (480, 360), 0.3
AXIS_COLOURS = {"x": (230, 30, 30), "y": (20, 190, 40), "z": (40, 90, 255)}


def _with_axes(picture: np.ndarray, view: Camera, pose: np.ndarray, length_m: float) -> np.ndarray:
    ends_m = transform_points(length_m * np.eye(4, 3, -1), pose)
    origin, *tips = view.project(ends_m)[0].clip(-1e4, 1e4).round().astype(int).tolist()
    for tip, (name, colour) in zip(tips, AXIS_COLOURS.items(), strict=True):
        cv2.line(picture, origin, tip, colour, 2, cv2.LINE_AA)
        cv2.putText(picture, name, tip, cv2.FONT_HERSHEY_SIMPLEX, 0.6, colour, 2, cv2.LINE_AA)
    return picture


def _frustum_m(camera: Camera, length_m: float) -> np.ndarray:
    corners_px = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * SIZE_PX
    far_m = camera.position_m + length_m * camera.rays(corners_px)
    edges = np.stack([far_m, np.broadcast_to(camera.position_m, far_m.shape)], axis=1)
    return np.concatenate([edges, np.stack([far_m, np.roll(far_m, 1, axis=0)], axis=1)])


class _Sitting(KnobTurnEnv):
    def pictures(self) -> dict[str, np.ndarray]:
        robot, shot, lens = self.settings.robot, self.shot(), Intrinsics(*SIZE_PX, 45)
        camera = shot.view
        hand = pose_of(camera.axes.T, camera.position_m) @ np.linalg.inv(robot.camera.pose)
        tips_m, place = hand[:3, 3], robot.workspace
        middle_m = tips_m - (place.parking_m / 2 - 0.15, 0, place.root_below_knob_m / 2)
        views = {  # where each looks from and at, and how long its lines are
            "The arm, before a knob": (
                middle_m + np.array([-0.6, -1.5 - place.root_below_knob_m, 0.4]),
                middle_m,
                0.15,
            ),
            "The hand from its right": (tips_m + np.array([0.05, -0.4, 0.1]), tips_m, 0.06),
            "The hand from above": (tips_m + np.array([-0.1, -0.02, 0.4]), tips_m, 0.06),
        }
        found = {}
        for title, (from_m, at_m, length_m) in views.items():
            view = Camera.looking_at(lens, from_m, at_m - 0.04 * hand[:3, 2])
            picture = with_lines(self._render_from(view)[0], view, _frustum_m(camera, length_m))
            found[title] = _with_axes(picture, view, hand, length_m)
        seen = _with_axes(self._render_from(camera)[0], camera, hand, 0.02)
        return found | {"What the wrist camera sees": seen}


def portraits(robot: ArmSpec) -> tuple[dict[str, np.ndarray], bool]:
    """Draw the arm with its hand's axes and its camera's view. Also say if that shows a knob."""
    world = {"view_angle_deg": 0, "start_distance_m": START_M, "knob_height_m": 1.6}
    cameras = {"size_px": SIZE_PX, "mount_error_m": 0, "mount_error_deg": 0}
    settings = KnobSettings.model_validate({"robot": robot, "world": world, "cameras": cameras})
    with closing(_Sitting(lambda _: settings, "train")) as env:
        labels = env.reset(seed=0)[1]["labels"]
        return env.pictures(), bool(labels.any())
