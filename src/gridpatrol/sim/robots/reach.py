"""How well an arm can make the moves of a knob turn, and where it should stand to make them."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from gridpatrol.geometry.transforms import pose_of, transform_points
from gridpatrol.interfaces.arm_spec import ArmSpec, rpy_to_matrix
from gridpatrol.interfaces.kinematics import TURN_M_PER_RAD, Kinematics, Track
from gridpatrol.sim.robots.arm_model import arm_model

LEVEL = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]], float)  # a hand that points forward, upright
DISTANCES_M = np.arange(0.4, 1.21, 0.05).round(2)  # from the arm's root to the door
HEIGHTS_M = np.arange(0.0, 0.71, 0.1).round(2)  # of the knob over the arm's root
CAMERA_RANGES_M = 0.25, 0.3, 0.36, 0.42
USUAL_DISTANCE_M, READY_M = 0.7, 0.25  # the second is from the ready hand to the door
REACHED_M = 0.002
AMPLE_RAD, AMPLE_GAIN = 0.4, 0.12  # from a joint's limit; and the Jacobian's least singular value
DOOR_CLEARANCE_M, COLUMN_RADIUS_M = 0.07, 0.09
STARTS, MAX_POSTURES = 24, 4  # random postures to solve from, and solutions to try
STEPS = 3  # goals between two poses of a move
NEEDED = "reach the knob", "turn the knob", "look at the row"
BADLY_PARKED = "turn the knob when badly parked"


def _hand(back_m: float, left_m: float, up_m: float, yaw_deg: float, roll_deg: float) -> np.ndarray:
    turn = rpy_to_matrix(math.radians(roll_deg), 0, math.radians(yaw_deg))
    return pose_of(turn @ LEVEL, (-back_m, left_m, up_m))


def _paths(camera_m: Sequence[float]) -> Iterator[list[tuple[str, tuple[float, ...]]]]:
    """Yield runs of named poses from the ready one, as `_hand`'s arguments from the knob."""
    _, down_m, behind_m = camera_m
    yield [
        (NEEDED[0], (0.015, 0, 0, 0, 0)),
        *((NEEDED[1], (0.015, 0, 0, 0, r)) for r in (90, 0, -90)),
    ]
    for side in (1, -1):
        grasp = 0.015 + side * 0.03, side * 0.08, side * 0.02, -side * 5
        yield [(BADLY_PARKED, (*grasp, roll)) for roll in (0, 90, 0, -90)]
        names = NEEDED[2], *(f"stand back {range_m:g} m" for range_m in CAMERA_RANGES_M[1:])
        backs_m = (range_m + behind_m for range_m in CAMERA_RANGES_M)
        yield [(n, (m, side * 0.2, down_m, 0, 0)) for n, m in zip(names, backs_m, strict=True)]
        yield [("reach across the door", (0.015, side * 0.3, side * 0.08, 0, 0))]
        aslant = [(m + behind_m) * math.sqrt(0.5) for m in (0.25, 0.5)]
        yield [("start 45° aside", (m, side * m, 0.03, -side * 45, 0)) for m in aslant]
    yield [("start 0.5 m back", (0.5 + behind_m, 0, 0.05, 0, 0))]


@dataclass(frozen=True)
class Reach:
    """An arm's trial of the moves, from one stance."""

    distance_m: float
    height_m: float
    ready_rad: np.ndarray
    moves: np.ndarray  # the name of each goal's
    ease: np.ndarray  # at each goal: 1 if the arm has ample room, and 0 if it cannot get there
    misses_m: np.ndarray

    def can(self, move: str) -> bool:
        return bool(self.ease[self.moves == move].all())

    @property
    def lacks(self) -> list[str]:
        """The moves that a knob turn needs, and that the arm cannot make."""
        return [move for move in NEEDED if not self.can(move)]

    @property
    def score(self) -> float:
        """A harmonic mean of the ease, so that the hardest goals count most."""
        floors = np.select(
            [np.isin(self.moves, NEEDED), self.moves == BADLY_PARKED], [1e-4, 0.005], 0.05
        )
        return float(1 / np.mean(1 / (self.ease + floors)))

    @property
    def max_camera_range_m(self) -> float:
        farther = (m for m in CAMERA_RANGES_M[1:] if self.can(f"stand back {m:g} m"))
        return max(farther, default=CAMERA_RANGES_M[0])


def _joined(tracks: Iterable[Track]) -> Track:
    return Track(*map(np.concatenate, zip(*tracks, strict=True)))


class Trial:
    """Takes an arm through the moves by its own inner loop's kinematics."""

    def __init__(self, robot: ArmSpec) -> None:
        self._kinematics, model = Kinematics(robot), arm_model(robot)
        self.middle_rad = (self._kinematics.min_rad + self._kinematics.max_rad) / 2
        ways = np.indices((3, 3, 3)).reshape(3, -1) - 1.0
        points = (model.points[body.name] for body in model.mechanism.arm[1:-1])
        pairs = zip(points, self._kinematics.links_on_frames, strict=False)
        self._corners = np.array([transform_points(p[(p @ ways).argmax(0)], on) for p, on in pairs])
        ready = (READY_M, 0, robot.camera.position_m[1], 0, 0)
        self._ready, self._paths, moves = _hand(*ready), [], []
        for path in _paths(robot.camera.position_m):
            keys = pairwise([ready, *(pose for _, pose in path)])
            steps = np.concatenate([np.linspace(a, b, STEPS + 1)[1:] for a, b in keys])
            self._paths.append(np.array([_hand(*step) for step in steps]))
            moves += [name for name, _ in path for _ in range(STEPS)]
        self._moves = np.array(moves)

    def _ease(self, track: Track, distance_m: float) -> np.ndarray:
        joints, kinematics, links = track.joints_rad, self._kinematics, track.frames[:, :-2]
        room_rad = np.minimum(joints - kinematics.min_rad, kinematics.max_rad - joints).min(axis=1)
        jacobians = track.jacobians * np.repeat([1, TURN_M_PER_RAD], 3)[:, None]
        gains = np.sqrt(np.linalg.eigvalsh(jacobians @ jacobians.mT)[:, 0].clip(0))
        points = self._corners @ links[..., :3, :3].mT + links[..., None, :3, 3]
        is_clear = points[..., 0].max(axis=(1, 2)) < distance_m - DOOR_CLEARANCE_M
        is_clear &= points[:, 2:, :, 2].min(axis=(1, 2)) > 0  # over the riser
        wrist, shoulder_m = points[:, -2:], links[:, 1, 2, 3, None, None]
        is_in_column = np.hypot(wrist[..., 0], wrist[..., 1]) < COLUMN_RADIUS_M
        is_clear &= ~(is_in_column & (wrist[..., 2] < shoulder_m + COLUMN_RADIUS_M)).any(
            axis=(1, 2)
        )
        ease = np.minimum(room_rad / AMPLE_RAD, gains / AMPLE_GAIN).clip(0.01, 1)
        return ease * is_clear * (track.misses_m < REACHED_M)

    def run(self, distance_m: float, height_m: float, ready_rad: np.ndarray) -> Reach:
        knob, self._kinematics.ready_rad[:] = (
            pose_of(position_m=(distance_m, 0, height_m)),
            ready_rad,
        )
        track = _joined(self._kinematics.follow(ready_rad, knob @ path) for path in self._paths)
        ease = self._ease(track, distance_m)
        return Reach(distance_m, height_m, ready_rad, self._moves, ease, track.misses_m)

    def postures(self, distance_m: float, height_m: float) -> list[np.ndarray]:
        """Find the easiest few postures that hold the hand ready, or else the nearest miss."""
        kinematics, middle = self._kinematics, self.middle_rad
        goal = pose_of(position_m=(distance_m, 0, height_m)) @ self._ready[None]
        half = np.minimum(kinematics.max_rad - middle, math.pi)
        shares = np.random.default_rng(0).uniform(-0.8, 0.8, (STARTS, len(middle)))
        kinematics.ready_rad[:] = middle
        track = _joined(kinematics.follow(middle + half * share, goal, 40) for share in shares)
        joints = middle + (track.joints_rad - middle + math.pi) % math.tau - math.pi
        ease = self._ease(track._replace(joints_rad=joints), distance_m)
        merits = ease - track.misses_m - 0.01 * np.abs(joints - middle).sum(axis=1) * (ease > 0)
        found: list[np.ndarray] = []
        for index in np.argsort(-merits):
            is_new = all(np.abs(joints[index] - other).max() > 0.5 for other in found)
            if not found or (is_new and ease[index] and len(found) < MAX_POSTURES):
                found.append(joints[index])
        return found


def find_stance(
    robot: ArmSpec,
    distances_m: Sequence[float],
    heights_m: Sequence[float],
    ready_rad: np.ndarray | None,
) -> Reach:
    """Try each distance and height with each posture, and give the best.

    Of those that do about as well, it prefers a usual distance and joints near their middles.
    """
    trial = Trial(robot)

    def merit(reach: Reach) -> float:
        oddness = (
            20 * abs(reach.distance_m - USUAL_DISTANCE_M)
            + np.abs(reach.ready_rad - trial.middle_rad).sum()
        )
        return math.log(reach.score) - 0.01 * oddness - float(reach.misses_m.mean())

    trials = (
        trial.run(distance_m, height_m, posture)
        for distance_m, height_m in product(distances_m, heights_m)
        for posture in (trial.postures(distance_m, height_m) if ready_rad is None else [ready_rad])
    )
    return max(trials, key=merit)


def reach_of(robot: ArmSpec) -> Reach:
    """Try a complete spec from its own stance."""
    place, ready_rad = robot.workspace, np.array([joint.ready_rad for joint in robot.joints])
    return Trial(robot).run(
        place.parking_m - place.root_ahead_m, place.root_below_knob_m, ready_rad
    )
