"""Judging where the robot parked."""

import math

import numpy as np

from gridpatrol.envs.room.map_scores import MAP_METRICS
from gridpatrol.geometry.planar import se2_between, se2_compose
from gridpatrol.interfaces.episode import MARGIN, Metric
from gridpatrol.interfaces.robots import ArmSpec
from gridpatrol.interfaces.story import Reason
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
    places = [(-robot.workspace.parking_m, -kind.work_m[0], 0) for kind in world.room.cabinets]
    return se2_between(se2_compose(world.plan.fronts, np.array(places)), pose)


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


def parking_reasons(world: RoomWorld, robot: ArmSpec, pose: np.ndarray) -> dict[str, Reason]:
    """Say what each way of parking wrongly would mean at this pose."""
    errors = np.abs(parking_errors(world, robot, pose)[world.target])
    worst, place = int((errors / TOLERANCE).argmax()), "from its place at the ordered cabinet"
    way, scale, unit = (
        ("ahead or back", 1, "m"),
        ("aside", 1, "m"),
        ("turned", 180 / math.pi, "°"),
    )[worst]
    missed = f"The base stopped {{value}} {way} {place}, and the limit is {{limit}}."
    reach = Reason(missed, float(scale * errors[worst]), float(scale * TOLERANCE[worst]), unit)
    nearest, ordered = world.names[nearest_cabinet(world, robot, pose)], world.names[world.target]
    return {
        "wrong_cabinet": Reason(f"The base parked at {nearest}, and the order was for {ordered}."),
        "out_of_reach": reach
        if (errors > TOLERANCE).any()
        else Reason("The base said that it had parked while it was still moving."),
        "declined": Reason(
            "The robot gave up {value} from its parking place.", math.hypot(*errors[:2]), unit="m"
        ),
    }
