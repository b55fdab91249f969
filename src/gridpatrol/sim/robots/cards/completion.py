"""Working out from its URDF all that an arm's card leaves out."""

import math
from itertools import product
from typing import Any, TypeVar

import numpy as np

from gridpatrol.config.settings import Settings
from gridpatrol.errors import InputError
from gridpatrol.geometry.transforms import (
    UP,
    as_vec,
    perpendiculars,
    pose_of,
    transform_points,
    yaw_matrix,
)
from gridpatrol.interfaces.airframe import GRAVITY_MPS2, fill
from gridpatrol.interfaces.arm_spec import ArmSpec, Joint, Mount
from gridpatrol.sim.robots.arm_model import ArmModel, arm_model
from gridpatrol.sim.robots.hulls import points_beyond
from gridpatrol.sim.robots.mechanism import Body, Mechanism, find_mechanism
from gridpatrol.sim.robots.reach import DISTANCES_M, HEIGHTS_M, Reach, find_stance
from gridpatrol.sim.robots.ros_packages import find_file
from gridpatrol.sim.robots.urdf import read_urdf

Section = TypeVar("Section", bound=Settings)
ENDLESS_RAD = 4 * math.pi  # each way, for a continuous joint
USUAL_RAD_S = 2.0
CAMERA_M = 0.055, 0.075  # above the fingertips, and behind them
CAMERA_CLEARANCE_M = 0.015  # over the hand
MIN_HOLDING_N, MIN_PARKING_M = 250.0, 0.7
GOOD_SCORE = 0.5


def _filled(section: Section, **values: Any) -> Section:
    copy = section.model_copy()
    fill(copy, **values)
    return copy


def _with(card: ArmSpec, **sections: Any) -> ArmSpec:
    """Replace sections, and keep the record of which keys the card itself gave."""
    copy = card.model_copy()
    vars(copy).update(sections)
    return copy


def with_names(card: ArmSpec) -> ArmSpec:
    """Name the root link, the joints and the meshes' files. No mesh is read yet."""
    mechanism = find_mechanism(read_urdf(card.urdf), card)
    gripper = _filled(card.gripper, joint_range=mechanism.driven.range)
    if not 0 < np.ptp(gripper.joint_range) < math.inf:
        raise InputError(f'"{mechanism.driven.name}" has no limits. Give "gripper.joint_range".')
    names = [body.joint.name for body in mechanism.arm if body.joint]
    return _with(
        card,
        root_link=mechanism.arm[0].name,
        joints=card.joints or tuple(Joint(name=name) for name in names),
        gripper=gripper,
        meshes={
            name: card.meshes.get(name) or find_file(name, card.urdf, card.packages)
            for name in mechanism.mesh_names
        },
    )


def _weight_nm(model: ArmModel, index: int) -> float:
    """Bound the torque that holds the arm outstretched, from one of its joints on."""
    bodies, lever_m, moment = (
        [*model.mechanism.arm[index + 1 :], *model.mechanism.gripper],
        0.0,
        0.0,
    )
    for body in bodies:
        offset_m = float(np.linalg.norm(body.origin[:3, 3])) * (body is not bodies[0])
        middle_m = offset_m + float(np.linalg.norm(model.points[body.name].mean(axis=0)))
        moment += model.mass_kg(body) * (lever_m + middle_m)
        lever_m += offset_m * (body in model.mechanism.arm)
    return GRAVITY_MPS2 * moment


def _joint(given: Joint, body: Body, weight_nm: float) -> Joint:
    """Exporters often leave an effort or a speed at 0, or at some placeholder."""
    assert body.joint is not None
    low, high = np.clip(body.joint.range, -ENDLESS_RAD, ENDLESS_RAD).tolist()
    if low > high and not given.range_rad:
        raise InputError(f'the <limit> of "{given.name}" has "lower" over "upper". Swap them.')
    if low == high and not given.range_rad:
        raise InputError(f'the joint "{given.name}" has no range in the URDF. Give its <limit>.')
    if 20 <= (most := np.abs(given.range_rad or body.joint.range).max()) <= 360:
        raise InputError(
            f'the joint "{given.name}" turns to {most:g}, which looks like degrees. Give its '
            '<limit> in the URDF, or its "range_rad", in radians.'
        )
    return _filled(
        given,
        origin=Mount.at(body.origin),
        axis=as_vec(body.joint.axis),
        range_rad=(low, high),
        max_torque_nm=min(max(body.joint.effort, math.ceil(1.1 * weight_nm + 7)), 1e4),
        max_rad_s=min(body.joint.velocity, 20) if body.joint.velocity >= 0.1 else USUAL_RAD_S,
    )


def _root(mechanism: Mechanism) -> np.ndarray:
    """Stand the root link on the riser, facing as in the file, with its first joint upright."""
    first, joints = mechanism.arm[1], mechanism.urdf.joints_to(mechanism.arm[0].name)
    assert first.joint is not None
    up = first.origin[:3, :3] @ first.joint.axis
    shoulder_m = (first.origin @ mechanism.arm[2].origin)[:3, 3]
    in_file = np.linalg.multi_dot([np.eye(4), np.eye(4), *(j.rest_pose for j in joints)])[:3, :3]
    up = up * math.copysign(1, up @ shoulder_m + 1e-3 * (in_file @ up)[2])
    turns = in_file, np.eye(3), np.array([*perpendiculars(up), up])
    turn = next(turn for turn in turns if turn @ up @ UP > 0.999)
    return pose_of(turn, -turn @ first.origin[:3, 3] * (1, 1, 0))


def _mounted(card: ArmSpec, model: ArmModel, hand_rad: float, root_rad: float) -> ArmSpec:
    """Place the root, the hand's axes and the camera, with the first two turned so far."""
    mechanism, jaws = model.mechanism, model.jaws
    link, palm = card.hand.link or mechanism.hand_link, mechanism.arm[-1]
    mechanism.urdf.check_name(link, "link", "hand.link")
    if link not in palm.links:
        raise InputError(f'"hand.link" should be fixed to the last joint: {", ".join(palm.links)}.')
    hand = _filled(card.hand, link=link, mount=Mount.at(palm.links[link]))
    tips = jaws.fingertips @ pose_of(yaw_matrix(hand_rad))
    fill(hand, fingertips=Mount.at(np.linalg.inv(hand.mount.pose) @ tips))
    to_hand = np.linalg.inv(hand.mount.pose @ hand.fingertips.pose)
    poses = mechanism.gripper_poses(jaws.positions[0]).items()
    hulls = [
        transform_points(hull, to_hand @ at) for name, at in poses for hull in model.hulls[name]
    ]
    ahead = points_beyond(np.concatenate(hulls), UP, -CAMERA_M[1] - CAMERA_CLEARANCE_M)
    above_m = max(CAMERA_M[0], round(CAMERA_CLEARANCE_M - ahead[:, 1].min(initial=0), 3))
    camera = _filled(card.camera, position_m=(0.0, -float(above_m), -CAMERA_M[1]))
    root = Mount.at(pose_of(yaw_matrix(root_rad)) @ _root(mechanism))
    return _filled(_with(card, hand=hand, camera=camera), root=root)


def _stance(card: ArmSpec) -> Reach:
    place, given = card.workspace, card.workspace.model_fields_set
    distances_m = (
        [place.parking_m - place.root_ahead_m] if place.parking_m else DISTANCES_M.tolist()
    )
    heights_m = [place.root_below_knob_m] if "root_below_knob_m" in given else HEIGHTS_M.tolist()
    are_ready = ["ready_rad" in joint.model_fields_set for joint in card.joints]
    if any(are_ready) and not all(are_ready):
        raise InputError('"joints": give "ready_rad" for all of them, or for none.')
    ready_rad = np.array([joint.ready_rad for joint in card.joints]) if all(are_ready) else None
    return find_stance(card, distances_m, heights_m, ready_rad)


def _turns(given: Mount, joint: Joint) -> tuple[float, ...]:
    """List how far to turn an end of the arm. A joint with ample range turns it by itself."""
    return (0,) if given or np.ptp(joint.range_rad) > 3 * math.pi else (0, math.pi)


def _placed(card: ArmSpec, model: ArmModel) -> ArmSpec:
    """Find where the arm stands. A URDF does not say which way round its root and hand go."""
    tried = []
    for root_rad, hand_rad in product(
        _turns(card.root, card.joints[0]), _turns(card.hand.fingertips, card.joints[-1])
    ):
        tried.append((_stance(robot := _mounted(card, model, hand_rad, root_rad)), robot))
        if tried[-1][0].score > GOOD_SCORE:
            break
    # One that is turned round must be clearly better.
    merits = [1.2 * tried[0][0].score, *(0 if r.lacks else r.score for r, _ in tried[1:])]
    reach, robot = tried[int(np.argmax(merits))]
    place = robot.workspace
    ahead_m = 0.0 if place.parking_m else round(max(MIN_PARKING_M - reach.distance_m, 0.0), 3)
    place = _filled(place, root_ahead_m=ahead_m, root_below_knob_m=reach.height_m)
    fill(
        place,
        parking_m=round(reach.distance_m + place.root_ahead_m, 3),
        max_camera_range_m=reach.max_camera_range_m,
    )
    pairs = zip(robot.joints, reach.ready_rad.round(4).tolist(), strict=True)
    return _with(
        robot, workspace=place, joints=tuple(_filled(j, ready_rad=rad) for j, rad in pairs)
    )


def completed(card: ArmSpec, is_placed: bool) -> ArmSpec:
    """Complete a card that has its names. One that `is_placed` has a stance known to work."""
    model = arm_model(card)
    pairs = enumerate(zip(card.joints, model.mechanism.arm[1:], strict=True))
    joints = tuple(_joint(joint, body, _weight_nm(model, index)) for index, (joint, body) in pairs)
    stroke_m = round(float(model.jaws.openings_m[-1]), 4)
    if (card.gripper.max_opening_m or stroke_m) > 0.5:
        raise InputError(f"the fingers open to {stroke_m:g} m. A URDF's <limit> is in metres.")
    if card.gripper.max_opening_m > stroke_m + 0.002:
        raise InputError(f'"gripper.max_opening_m" is past the {stroke_m:g} that the URDF allows.')
    holding_n = max(MIN_HOLDING_N, 3 * card.gripper.force_n)
    gripper = _filled(card.gripper, max_opening_m=stroke_m, holding_force_n=holding_n)
    card = _with(card, joints=joints, gripper=gripper)
    robot = _mounted(card, model, 0, 0) if is_placed else _placed(card, model)
    mounts = *(joint.origin for joint in joints[1:]), robot.hand.mount, robot.hand.fingertips
    length_m = sum(math.hypot(*mount.position_m) for mount in mounts)
    reach_m = round(abs(robot.workspace.root_ahead_m) + length_m + 0.1, 2)
    return _with(robot, workspace=_filled(robot.workspace, reach_m=reach_m))
