"""Drones in the air, and arms as ROS packages export them."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pybullet_data
import pytest
import trimesh

from gridpatrol.config.seeds import Seed
from gridpatrol.interfaces.drone import TICK_S, DroneCommand
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.robots import quadrotor
from gridpatrol.sim.robots.cards import read_drone
from gridpatrol.sim.robots.drone import Drone, DroneSettings
from gridpatrol.sim.weather import WeatherSettings, make_weather

EXAMPLE = Path(__file__).parents[3] / "examples" / "arm"
CARD = "urdf: {}\ngripper: {{joint: {}, fingers: [{}, {}]}}\n"


@pytest.fixture
def launch():
    """Put a drone in the air, facing east. The wind blows east. Keywords are its settings."""
    physics, flying = Physics(quadrotor.RATE_HZ), []
    still_air = make_weather(WeatherSettings(), 0.0, np.random.default_rng(0))

    def make(
        robot="x500", wind_mps=0.0, seed=0, obstacle=None, at_m=(0, 0, 500), around=None, **settings
    ):
        while flying:
            flying.pop().remove()
        if obstacle is not None:
            physics.add_static_mesh(obstacle.corners)
        weather = replace(still_air, wind_mps=wind_mps, wind_yaw_rad=0.0)
        start = np.array(at_m, float), 0.0, Seed(5000 + seed)
        spec, settings = read_drone(robot), DroneSettings(**settings)
        flying.append(Drone(physics, spec, settings, weather, *start, around=around))
        return flying[0]

    yield make
    physics.close()


@pytest.fixture
def fly():
    """Hold one command for some seconds. Return the position after each physics step."""
    return lambda drone, seconds, **command: np.concatenate(
        [drone.fly(DroneCommand(**command)) for _ in range(round(seconds / TICK_S))]
    )


def joint(name, kind, parent, child, xyz="0 0 0", rpy="0 0 0", rest=""):
    ends = f'<parent link="{parent}"/><child link="{child}"/><origin xyz="{xyz}" rpy="{rpy}"/>'
    return f'<joint name="{name}" type="{kind}">{ends}{rest}</joint>'


def link(name, shape=None, xyz="0 0 0", rpy="0 0 0", tag="collision"):
    solid = f'<{tag}><origin xyz="{xyz}" rpy="{rpy}"/><geometry>{shape}</geometry></{tag}>'
    return f'<link name="{name}">{solid if shape else ""}</link>'


def six_joints(folder):
    """The example: a UR5's proportions, on a table, with a linkage gripper and no masses."""
    shutil.copytree(EXAMPLE, folder, dirs_exist_ok=True)
    return folder / "robot.yaml"


def iiwa(folder):
    """A KUKA iiwa whose efforts and speeds are 0, with a WSG 50 from another package.

    That points along its x. Its slides have no `mimic`, one runs backward, and each finger is a
    mesh in millimetres whose rack reaches across the middle.
    """
    source, arm = Path(pybullet_data.getDataPath(), "kuka_iiwa"), folder / "src/kuka/iiwa_support"
    for mesh in source.glob("meshes/link_?.stl"):
        (arm / "meshes").mkdir(parents=True, exist_ok=True)
        shutil.copy(mesh, arm / "meshes")
    text = (
        (source / "model.urdf").read_text().replace('"meshes/', '"package://iiwa_support/meshes/')
    )
    text = re.sub(r'(effort|velocity)="[^"]*"', r'\1="0"', text)
    rack = trimesh.creation.box(bounds=[(0, -25, -10), (12, 14, 10)])
    blade = trimesh.creation.box(bounds=[(0, 0, -9), (75, 8, 9)])
    (meshes := folder / "src/schunk/wsg_50/meshes").mkdir(parents=True)
    (rack + blade).export(meshes / "finger.STL")
    finger = '<mesh filename="package://wsg_50/meshes/finger.STL" scale="0.001 0.001 0.001"/>'
    slide = '<axis xyz="0 {} 0"/><limit lower="{}" upper="{}" effort="0" velocity="0"/>'
    parts = [
        link("tool0"),
        joint("tool", "fixed", "lbr_iiwa_link_7", "tool0", "0 0 0.045"),
        link("wsg", '<box size="0.072 0.146 0.05"/>', "0.036 0 0"),
        joint("mount", "fixed", "tool0", "wsg", rpy="0 -1.5707963 0"),
        link("left", finger),
        joint(
            "left_slide",
            "prismatic",
            "wsg",
            "left",
            "0.072 0 0",
            rest=slide.format(-1, -0.055, -0.001),
        ),
        link("right", finger, tag="visual"),
        joint(
            "right_slide",
            "prismatic",
            "wsg",
            "right",
            "0.072 0 0",
            "3.1415927 0 0",
            slide.format(1, 0.001, 0.055),
        ),
    ]
    (arm / "urdf").mkdir()
    (arm / "urdf/iiwa.urdf").write_text(text.replace("</robot>", f"{''.join(parts)}</robot>"))
    card = CARD.format("src/kuka/iiwa_support/urdf/iiwa.urdf", "left_slide", "left", "right")
    (folder / "robot.yaml").write_text(card)
    return folder / "robot.yaml"


def gen3(folder):
    """A Kinova Gen3's proportions: slow, continuous joints, and the example's gripper."""
    rows = [
        ("0 0 0.1564", 3.1416, None),
        ("0 0.0054 -0.1284", 1.5708, 2.24),
        ("0 -0.2104 -0.0064", -1.5708, None),
        ("0 0.0064 -0.2104", 1.5708, 2.57),
        ("0 -0.2084 -0.0064", -1.5708, None),
        ("0 0 -0.1059", 1.5708, 2.09),
        ("0 -0.1059 0", -1.5708, None),
        ("0 0 -0.0615", 3.1416, None),
    ]
    parts = [link("link0", '<cylinder radius="0.046" length="0.16"/>', "0 0 0.08")]
    for n, (xyz, roll, most) in enumerate(rows[:-1], 1):
        ends, step = f'lower="{-most}" upper="{most}"' if most else "", rows[n][0].split()
        limit = f'<axis xyz="0 0 1"/><limit {ends} effort="{39 if n < 5 else 9}" velocity="0.87"/>'
        kind, length = "revolute" if most else "continuous", max(abs(float(m)) for m in step)
        middle, rpy = " ".join(str(float(m) / 2) for m in step), "0 0 0" if n % 2 else "1.5708 0 0"
        parts.append(
            link(f"link{n}", f'<capsule radius="0.04" length="{length - 0.05}"/>', middle, rpy)
        )
        parts.append(
            joint(f"joint{n}", kind, f"link{n - 1}", f"link{n}", xyz, f"{roll} 0 0", limit)
        )
    parts.append(joint("end", "fixed", "link7", "palm", rows[-1][0], "3.1416 0 1.5708"))
    gripper = "".join((EXAMPLE / "arm.urdf").read_text().partition('<link name="palm">')[1:])
    (folder / "gen3.urdf").write_text(f'<robot name="gen3">{"".join(parts)}{gripper}')
    (folder / "robot.yaml").write_text(
        CARD.format("gen3.urdf", "finger_joint", "right_pad", "left_pad")
    )
    return folder / "robot.yaml"


@pytest.fixture(scope="session")
def arms(tmp_path_factory):
    """The card of each, by name. They are shared, so a test changes only a copy."""
    return {
        write.__name__: write(tmp_path_factory.mktemp("arm")) for write in (six_joints, iiwa, gen3)
    }
