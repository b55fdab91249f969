"""A wrapper of one PyBullet simulation: bodies, joints, contacts and rays."""

import tempfile
import weakref
from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from gridpatrol.geometry.transforms import Vec, pose_of, unit, yaw_and_pitch
from gridpatrol.interfaces.airframe import GRAVITY_MPS2
from gridpatrol.sim.bullet import bullet, connect, mesh_parts, silence_output
from gridpatrol.sim.scene import Geometry
from gridpatrol.sim.shapes import tubes

ROD_SIDES = 6
HULL_MARGIN_M = 0.001
MOVING_GROUP, FIXED_GROUP = 1, 2  # Bullet's own collision filters
SLIDER_KG = 0.3  # a lighter one is too light for the solver to stop an arm with
MAX_RAYS = 4000  # PyBullet's limit on macOS, the lowest; it silently drops the rest


class Motion(NamedTuple):
    position_m: Vec
    quaternion: tuple[float, float, float, float]  # x, y, z, w
    velocity_mps: Vec
    angular_velocity_rad_s: Vec  # about the world's axes


class Contact(NamedTuple):
    link: int  # of the body that was asked about
    other: int  # the body that it touches
    at_m: Vec
    force_n: Vec  # on the link, friction included


def net_force_n(contacts: Iterable[Contact]) -> Vec:
    """Add up forces in plain floats: there are a few in each step, too few for numpy."""
    x = y = z = 0.0
    for *_, (along_x, along_y, along_z) in contacts:
        x, y, z = x + along_x, y + along_y, z + along_z
    return x, y, z


def net_torque_nm(contacts: Iterable[Contact], about_m: Vec) -> Vec:
    x = y = z = 0.0
    for *_, at_m, (fx, fy, fz) in contacts:
        dx, dy, dz = at_m[0] - about_m[0], at_m[1] - about_m[1], at_m[2] - about_m[2]
        x, y, z = x + dy * fz - dz * fy, y + dz * fx - dx * fz, z + dx * fy - dy * fx
    return x, y, z


def _contact_force_n(point: Sequence[Any]) -> Vec:
    """Add the normal force and the two of friction in one of PyBullet's contact points."""
    n, _, normal_n, first_n, a, second_n, b = point[7:14]
    return (
        normal_n * n[0] + first_n * a[0] + second_n * b[0],
        normal_n * n[1] + first_n * a[1] + second_n * b[1],
        normal_n * n[2] + first_n * a[2] + second_n * b[2],
    )


def _position_and_quaternion(pose: np.ndarray) -> tuple[list[float], list[float]]:
    return pose[:3, 3].tolist(), Rotation.from_matrix(pose[:3, :3]).as_quat().tolist()


def _shrink_by_margin(points_m: np.ndarray) -> np.ndarray:
    """Move a hull's points inward by the margin that PyBullet pads it with."""
    offsets_m = points_m - (points_m.min(axis=0) + points_m.max(axis=0)) / 2
    return points_m - 2 * HULL_MARGIN_M * offsets_m / np.ptp(points_m, axis=0)


def solid_triangles(scene: Geometry, rod_sides: int = ROD_SIDES) -> tuple[np.ndarray, np.ndarray]:
    """Return a geometry and its rods as triangles, and each triangle's material."""
    rods = tubes(scene.rod_ends, scene.rod_radii_m, rod_sides).corners
    materials = scene.triangle_materials, np.repeat(scene.rod_materials, 2 * rod_sides)
    return np.concatenate([scene.corners, rods]), np.concatenate(materials)


class Physics:
    """One private simulation, with a ground plane at z = 0."""

    def __init__(self, rate_hz: float) -> None:
        self._bullet = bullet()
        self._id = connect()
        # Runs once: at `close`, or when the last reference is dropped.
        self._disconnect = weakref.finalize(self, self._bullet.disconnect, self._id)
        self._disconnect.atexit = False
        self._call(
            "setPhysicsEngineParameter", fixedTimeStep=1 / rate_hz, deterministicOverlappingPairs=1
        )
        self._call("setGravity", 0, 0, -GRAVITY_MPS2)
        self._meshes: dict[int, np.ndarray] = {}  # each static mesh's triangles, by its body
        self._floor = self._call(
            "createMultiBody", 0, self._call("createCollisionShape", self._bullet.GEOM_PLANE)
        )

    def _call(self, name: str, *args: Any, **options: Any) -> Any:
        return getattr(self._bullet, name)(*args, **options, physicsClientId=self._id)

    def close(self) -> None:
        self._disconnect()
        self._id = -1

    def set_rate(self, rate_hz: float) -> None:
        self._call("setPhysicsEngineParameter", fixedTimeStep=1 / rate_hz)

    def aim_window(self, from_m: np.ndarray, at_m: np.ndarray) -> None:
        yaw_deg, pitch_deg = np.degrees(yaw_and_pitch(at_m - from_m))
        range_m = np.linalg.norm(at_m - from_m)
        self._call("resetDebugVisualizerCamera", range_m, yaw_deg - 90, pitch_deg, at_m)

    def add_static_mesh(self, corners: np.ndarray) -> list[int]:
        """Add a static, concave triangle mesh. Return its bodies."""
        bodies = []
        for vertices, indices in mesh_parts(corners):
            shape = self._call(
                "createCollisionShape", self._bullet.GEOM_MESH, vertices=vertices, indices=indices
            )
            bodies.append(self._call("createMultiBody", 0, shape, useMaximalCoordinates=True))
            self._meshes[bodies[-1]], corners = np.split(corners, [len(indices) // 3])
        return bodies

    def triangle_boxes(self) -> np.ndarray:
        """Give the lowest and the highest corner of each static triangle, where it was made."""
        a, b, c = np.concatenate([np.zeros((0, 3, 3)), *self._meshes.values()]).transpose(1, 0, 2)
        return np.stack([np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)], axis=1)

    def body_boxes(self, but: int) -> np.ndarray:
        """Give the same for each link of every other body, except the floor and static meshes."""
        bullet, client = self._bullet, self._id
        bodies = {bullet.getBodyUniqueId(n, client) for n in range(bullet.getNumBodies(client))}
        others = bodies.difference([but, self._floor], self._meshes)
        links = ((body, n) for body in others for n in range(-1, bullet.getNumJoints(body, client)))
        return np.reshape([bullet.getAABB(body, link, client) for body, link in links], (-1, 2, 3))

    def shift(self, bodies: Sequence[int], shifts: np.ndarray) -> None:
        """Move static bodies from where they were made, each turning by less than half a turn."""
        sines = shifts[:, (2, 0, 1), (1, 2, 0)] - shifts[:, (1, 2, 0), (2, 0, 1)]
        turns = unit(np.column_stack([sines, np.einsum("nii->n", shifts)])).tolist()  # quaternions
        for body, position, turn in zip(bodies, shifts[:, :3, 3].tolist(), turns, strict=True):
            self._bullet.resetBasePositionAndOrientation(body, position, turn, self._id)

    def add_sphere(
        self,
        radius_m: float,
        mass_kg: float,
        inertia_kg_m2: Vec,
        position_m: np.ndarray,
        yaw_rad: float,
    ) -> int:
        """Add a free sphere that has none of PyBullet's built-in damping."""
        shape = self._call("createCollisionShape", self._bullet.GEOM_SPHERE, radius_m)
        turn = self._bullet.getQuaternionFromEuler((0, 0, yaw_rad))
        body = self._call("createMultiBody", mass_kg, shape, -1, position_m.tolist(), turn)
        undamped = {"linearDamping": 0, "angularDamping": 0}
        self._call("changeDynamics", body, -1, localInertiaDiagonal=inertia_kg_m2, **undamped)
        return body

    def remove(self, body: int) -> None:
        self._call("removeBody", body)
        self._meshes.pop(body, None)  # the next body may be given its number

    def add_robot(
        self, files: Mapping[str, str], pose: np.ndarray, is_fixed: bool = False
    ) -> tuple[int, dict[str, int]]:
        """Load `robot.urdf` from among some files' texts.

        Return its body, and each link's index, which its parent joint shares.
        """
        self._call(
            "setPhysicsEngineParameter", enableFileCaching=0
        )  # or it keeps each mesh for good
        options = {"useFixedBase": is_fixed, "flags": self._bullet.URDF_USE_INERTIA_FROM_FILE}
        with tempfile.TemporaryDirectory() as folder, silence_output():
            for name, text in files.items():
                Path(folder, name).write_text(text, encoding="utf-8")
            path = str(Path(folder, "robot.urdf"))
            body = self._call("loadURDF", path, *_position_and_quaternion(pose), **options)
        joints = range(self._call("getNumJoints", body))
        return body, {self._call("getJointInfo", body, i)[12].decode(): i for i in joints}

    def add_joint(
        self,
        pose: np.ndarray,
        seat_m: np.ndarray,
        leaf_m: np.ndarray,
        limits: tuple[float, float],
        inertia_kg_m2: float,
        friction: tuple[float, float],
        slides: bool = False,
    ) -> int:
        """Add a fixed seat and a leaf that turns about its z or slides along it: two convex hulls.

        `friction` is the joint's, in newton metres or newtons, and the leaf's surface's.
        """
        seat, leaf = (
            self._call(
                "createCollisionShape",
                self._bullet.GEOM_MESH,
                vertices=_shrink_by_margin(m).tolist(),
            )
            for m in (seat_m, leaf_m)
        )
        here, identity = [(0, 0, 0)], [(0, 0, 0, 1)]
        body = self._call(
            "createMultiBody",
            0,
            seat,
            -1,
            *_position_and_quaternion(pose),
            linkMasses=[SLIDER_KG if slides else 0.05],
            linkCollisionShapeIndices=[leaf],
            linkVisualShapeIndices=[-1],
            linkPositions=here,
            linkOrientations=identity,
            linkInertialFramePositions=here,
            linkInertialFrameOrientations=identity,
            linkParentIndices=[0],
            linkJointTypes=[
                self._bullet.JOINT_PRISMATIC if slides else self._bullet.JOINT_REVOLUTE
            ],
            linkJointAxis=[(0, 0, 1)],
        )
        self.set_dynamics(body, 0, friction[1], inertia_kg_m2)
        if slides:  # it sinks into fixed bodies, and meets only moving ones
            self._call("setCollisionFilterGroupMask", body, 0, FIXED_GROUP, MOVING_GROUP)
        lowest, highest = limits
        self._call("changeDynamics", body, 0, jointLowerLimit=lowest, jointUpperLimit=highest)
        self.disable_motor(body, 0, friction[0])
        return body

    def set_dynamics(self, body: int, link: int, friction: float, inertia_kg_m2: float) -> None:
        inertia = [inertia_kg_m2] * 3
        self._call(
            "changeDynamics", body, link, lateralFriction=friction, localInertiaDiagonal=inertia
        )

    def couple(self, body: int, first: int, second: int, ratio: float) -> None:
        """Gear two joints, so that the first one's position is the second's times a ratio."""
        kind, axis, origin = self._bullet.JOINT_GEAR, (1, 0, 0), (0, 0, 0)
        gear = self._call("createConstraint", body, first, body, second, kind, axis, origin, origin)
        self._call("changeConstraint", gear, gearRatio=-ratio, erp=0.6, maxForce=500)

    def limit_joint(
        self, body: int, joint: int, low: float, high: float, max_effort: float
    ) -> None:
        """Move a joint's stops, which give way past an effort."""
        stops = {"jointLowerLimit": low, "jointUpperLimit": high, "jointLimitForce": max_effort}
        self._call("changeDynamics", body, joint, **stops)

    def set_joints(
        self,
        body: int,
        joints: Sequence[int],
        positions: Sequence[float],
        speeds: Sequence[float] = (),
    ) -> None:
        for joint, position, speed in zip(joints, positions, speeds or repeat(0.0), strict=False):
            self._bullet.resetJointState(body, joint, position, speed, self._id)

    def drive(
        self,
        body: int,
        joints: Sequence[int],
        positions: Sequence[float],
        speeds: Sequence[float],
        max_efforts: Sequence[float],
    ) -> None:
        """Have the joints' motors track these positions and speeds."""
        motion = self._bullet.POSITION_CONTROL, positions, speeds, max_efforts
        self._bullet.setJointMotorControlArray(body, joints, *motion, physicsClientId=self._id)

    def drive_at_speed(
        self, body: int, joints: Sequence[int], speeds: Sequence[float], max_effort: float
    ) -> None:
        mode, efforts = self._bullet.VELOCITY_CONTROL, [max_effort] * len(joints)
        self._call(
            "setJointMotorControlArray", body, joints, mode, targetVelocities=speeds, forces=efforts
        )

    def servo_joint(
        self, body: int, joint: int, position: float, max_effort: float, max_speed: float
    ) -> None:
        mode, limits = (
            self._bullet.POSITION_CONTROL,
            {"force": max_effort, "maxVelocity": max_speed},
        )
        self._call("setJointMotorControl2", body, joint, mode, position, **limits)

    def apply_torques(self, body: int, joints: Sequence[int], efforts: Sequence[float]) -> None:
        """Apply torques, or forces on prismatic joints, for the next step."""
        self._bullet.setJointMotorControlArray(
            body, joints, self._bullet.TORQUE_CONTROL, forces=efforts, physicsClientId=self._id
        )

    def disable_motor(self, body: int, joint: int, friction: float = 0.0) -> None:
        """Replace the velocity motor that locks every new joint with this much friction."""
        self._call(
            "setJointMotorControl2", body, joint, self._bullet.VELOCITY_CONTROL, force=friction
        )

    def joints(
        self, body: int, joints: Sequence[int]
    ) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """Return the joints' positions and their speeds."""
        states = self._bullet.getJointStates(body, joints, self._id)
        positions, speeds, *_ = zip(*states, strict=True)
        return positions, speeds

    def _pose(self, position: Vec, quaternion: Sequence[float]) -> np.ndarray:
        turn = self._bullet.getMatrixFromQuaternion(quaternion)
        return pose_of((turn[:3], turn[3:6], turn[6:]), position)

    def body_pose(self, body: int) -> np.ndarray:
        """Give the pose of the centre of mass of a body's first link."""
        return self._pose(*self._bullet.getBasePositionAndOrientation(body, self._id))

    def link_pose(self, body: int, link: int) -> np.ndarray:
        state = self._call("getLinkState", body, link, computeForwardKinematics=True)
        return self._pose(*state[4:6])

    def link_poses(self, body: int, links: Sequence[int]) -> np.ndarray:
        states = self._call("getLinkStates", body, links, computeForwardKinematics=True)
        turns = [self._bullet.getMatrixFromQuaternion(state[5]) for state in states]
        poses = np.zeros((len(links), 4, 4))
        poses[:, :3, :3], poses[:, 3, 3] = np.array(turns).reshape(-1, 3, 3), 1
        poses[:, :3, 3] = [state[4] for state in states]
        return poses

    def contacts(self, body: int) -> list[Contact]:
        """Return a body's contacts that carry a force, except those with the floor."""
        return [
            Contact(found[3], found[2], found[5], _contact_force_n(found))
            for found in self._bullet.getContactPoints(body, physicsClientId=self._id)
            if found[2] != self._floor and found[9] > 0
        ]

    def motion(self, body: int) -> Motion:
        pose = self._bullet.getBasePositionAndOrientation(body, self._id)
        return Motion(*pose, *self._bullet.getBaseVelocity(body, self._id))

    def push(self, body: int, at_m: Vec, force_n: Vec, torque_nm: Vec) -> None:
        """Apply a force and a torque, in the world's axes, for the next step."""
        frame = self._bullet.WORLD_FRAME
        self._bullet.applyExternalForce(body, -1, force_n, at_m, frame, self._id)
        self._bullet.applyExternalTorque(body, -1, torque_nm, frame, self._id)

    def step(self) -> None:
        self._bullet.stepSimulation(self._id)

    def is_touching(self, body: int) -> bool:
        contacts = self._bullet.getContactPoints(body, physicsClientId=self._id)
        return any(contact[8] <= 0 or contact[9] > 0 for contact in contacts)  # distance, force

    def cast_rays(self, origin_m: np.ndarray, ends_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each ray's first body (-1 for none), and the share of the ray before it.

        A ray that starts inside a ball passes out of it freely.
        """
        hits = []
        for first in range(0, len(ends_m), MAX_RAYS):
            ends = ends_m[first : first + MAX_RAYS].tolist()
            hits += self._call("rayTestBatch", [origin_m.tolist()] * len(ends), ends)
        return np.array([hit[0] for hit in hits]), np.array([hit[2] for hit in hits])
