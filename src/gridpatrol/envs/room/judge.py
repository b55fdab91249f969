"""Judging where the robot parked."""

import math

import numpy as np

from gridpatrol.envs.room.map_scores import MAP_METRICS
from gridpatrol.geometry.planar import se2_between, se2_compose
from gridpatrol.interfaces.episode import MARGIN, Metric
from gridpatrol.interfaces.robots import ArmSpec
from gridpatrol.sim.worlds.room.world import RoomWorld

TOLERANCE = np.array([0.1, 0.25, math.radians(15)])  # from the ideal pose: forward, sideways, turn
DRIVING_METRICS = (
    Metric("collisions", "count"),
    Metric("safety_violations", "count"),
    Metric("wrong_cabinets", "count"),
    Metric("time_s", "mean"),
    Metric("frames_driven", "mean"),
    Metric("frames_segmented", "mean"),
    MARGIN,
    *MAP_METRICS,
)


def parking_errors(world: RoomWorld, robot: ArmSpec, pose: np.ndarray) -> np.ndarray:
    """Express the pose in the axes of each cabinet's ideal parking place."""
    out_m, right_m = robot.workspace.parking_m, world.cabinet.work_m[0]
    return se2_between(se2_compose(world.plan.fronts, np.array([-out_m, -right_m, 0])), pose)


def nearest_cabinet(world: RoomWorld, robot: ArmSpec, pose: np.ndarray) -> int:
    return int(np.linalg.norm(parking_errors(world, robot, pose), axis=1).argmin())


def cabinet_in_reach(world: RoomWorld, robot: ArmSpec, pose: np.ndarray) -> int | None:
    nearest = nearest_cabinet(world, robot, pose)
    errors = parking_errors(world, robot, pose)[nearest]
    return nearest if (np.abs(errors) <= TOLERANCE).all() else None


def parking_slack(world: RoomWorld, robot: ArmSpec, pose: np.ndarray) -> float:
    """Score the parking: 1 at the ideal place, 0 at the edge of reach, -1 far away."""
    miss = float((np.abs(parking_errors(world, robot, pose)[world.target]) / TOLERANCE).max())
    return 1 - miss if miss <= 1 else 1 / miss - 1
