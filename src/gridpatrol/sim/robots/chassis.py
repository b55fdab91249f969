"""The mobile arm as one tree of links: a four-wheel base, a riser, and the spec's arm on top."""

from collections.abc import Iterator

import numpy as np

from gridpatrol.geometry.transforms import pose_of, transform_points
from gridpatrol.interfaces.arm_spec import ArmSpec
from gridpatrol.sim.robots.arm_model import arm_model
from gridpatrol.sim.robots.hulls import round_shape
from gridpatrol.sim.robots.links import Link, Mass
from gridpatrol.sim.shapes import box

# The signs of each wheel's offset forward and to the left.
WHEELS = {
    "front left wheel": (1, 1),
    "front right wheel": (1, -1),
    "rear left wheel": (-1, 1),
    "rear right wheel": (-1, -1),
}
CHASSIS, RISER, FLANGE = "the chassis", "the riser", "the flange"
FLEXURES = "the wrist's x", "the wrist's y"  # the palm itself slides along its z
FLEXURE_M = 0.01
PLATE_M = 0.02  # the thickness of a riser that travels, as a carriage on a mast
# The solver settles only if no link is far lighter than what it carries, or what strikes it.
MIN_ARM_KG, MIN_PALM_KG, MIN_FINGER_KG = 0.2, 1.0, 0.1
MIN_ARM_KG_M2, MIN_FINGER_KG_M2 = 0.01, 0.002


def _base_links(
    robot: ArmSpec, height_m: float, travel_m: tuple[float, float] | None, is_fixed: bool
) -> Iterator[Link]:
    base, model, ahead_m = robot.base, arm_model(robot), robot.workspace.root_ahead_m
    side_m, root = base.riser_side_m, model.mechanism.arm[0]
    body = [box((0, 0, base.deck_m - base.size_m[2] / 2), base.size_m).corners]
    hubs_m = {
        k: (*np.multiply(signs, base.wheel_offset_m), base.wheel_radius_m)
        for k, signs in WHEELS.items()
    }
    wheel = round_shape("sphere", base.wheel_radius_m)
    mass = _spread(base.mass_kg, body[0])
    if travel_m and (mast_m := travel_m[1] - base.deck_m) > 0:
        middle_m = ahead_m - 0.75 * side_m, 0, base.deck_m + mast_m / 2
        body.append(box(middle_m, (side_m / 2, side_m, mast_m)).corners)
    yield Link(CHASSIS, body + [wheel + hub_m for hub_m in hubs_m.values() if is_fixed], mass)
    for name, hub_m in () if is_fixed else hubs_m.items():
        hub, mass = pose_of(position_m=hub_m), _spread(base.wheel_kg, wheel)
        yield Link(
            name, [wheel], mass, CHASSIS, hub, "continuous", (0, 1, 0), ball_m=base.wheel_radius_m
        )
    length_m = PLATE_M if travel_m else max(height_m - base.deck_m, PLATE_M)
    column = box((0, 0, -length_m / 2), (side_m, side_m, length_m)).corners
    hulls = [column, *(transform_points(hull, robot.root.pose) for hull in model.hulls[root.name])]
    mass, top = (
        _spread(base.riser_kg + model.mass_kg(root), column),
        pose_of(position_m=(ahead_m, 0, height_m)),
    )
    yield Link(
        RISER, hulls, mass, CHASSIS, top, "prismatic" if travel_m else "fixed", limits=(-3, 3)
    )


def _spread(mass_kg: float, points: np.ndarray, min_kg_m2: float = 0.0) -> Mass:
    """Spread a mass evenly over the box round some points. The motors hide any difference."""
    low, high = points.reshape(-1, 3).min(axis=0), points.reshape(-1, 3).max(axis=0)
    squares = (high - low) ** 2
    return Mass(
        mass_kg, (low + high) / 2, np.maximum(mass_kg * (squares.sum() - squares) / 12, min_kg_m2)
    )


def _arm_links(robot: ArmSpec) -> Iterator[Link]:
    """Three slides between the last joint and the palm make a sprung wrist."""
    model, parent, mount = arm_model(robot), RISER, robot.root.pose
    *bodies, palm = model.mechanism.arm[1:]
    stub, give = _spread(MIN_ARM_KG / 4, np.zeros(3), MIN_ARM_KG_M2 / 4), (-FLEXURE_M, FLEXURE_M)
    for joint, body in zip(robot.joints, [*bodies, None], strict=True):
        name, hulls, mass = FLANGE, [], stub
        if body:
            name, hulls = body.name, model.hulls[body.name]
            mass = _spread(max(model.mass_kg(body), MIN_ARM_KG), model.points[name], MIN_ARM_KG_M2)
        # Its range is kept by the inner loop, so the solver is spared the limits.
        yield Link(name, hulls, mass, parent, mount @ joint.origin.pose, "continuous", joint.axis)
        parent, mount = name, np.eye(4)
    for name, axis in zip(FLEXURES, np.eye(3), strict=False):
        yield Link(name, [], stub, parent, mount, "prismatic", axis, give)
        parent = name
    mass = _spread(max(model.mass_kg(palm), MIN_PALM_KG), model.points[palm.name], MIN_ARM_KG_M2)
    yield Link(palm.name, model.hulls[palm.name], mass, parent, mount, "prismatic", limits=give)


def _gripper_links(robot: ArmSpec) -> Iterator[Link]:
    """Each joint is at zero when the fingers are closed, and grows as they open."""
    model = arm_model(robot)
    closed, opened = model.jaws.positions[[0, -1]]
    for body in model.mechanism.gripper:
        assert body.joint is not None
        stroke, mass_kg = body.ratio * (opened - closed), max(model.mass_kg(body), MIN_FINGER_KG)
        yield Link(
            body.name,
            model.hulls[body.name],
            _spread(mass_kg, model.points[body.name], MIN_FINGER_KG_M2),
            body.parent,
            body.pose(closed),
            "prismatic" if body.slides else "revolute",
            body.joint.axis * np.sign(stroke),
            (0, abs(stroke)),
            pad_friction=robot.gripper.friction if body in model.mechanism.fingers else None,
        )


def mobile_arm_links(
    robot: ArmSpec, height_m: float, travel_m: tuple[float, float] | None, is_fixed: bool
) -> list[Link]:
    """List the links, parents first. The origin is on the floor. A fixed base's wheels stand."""
    base = _base_links(robot, height_m, travel_m, is_fixed)
    return [*base, *_arm_links(robot), *_gripper_links(robot)]
