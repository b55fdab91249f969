"""`gridpatrol.check`, for a drone's card."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from gridpatrol.config.catalogue import YAML_SUFFIXES
from gridpatrol.config.documents import read_document, resolve_path
from gridpatrol.interfaces.robots import DroneSpec
from gridpatrol.sim.robots.cards import (
    ARMS,
    ROBOTS,
    URDF_SUFFIXES,
    is_arm_card,
    is_drone_card,
    read_drone,
)
from gridpatrol.storage.files import reporting_os_errors, write_atomically
from gridpatrol.storage.folders import staged_output

FIGURES = "robot.json"


@dataclass(frozen=True)
class RobotCheck:
    robot: DroneSpec
    figures: dict[str, float]  # of its performance, in still air at sea level
    left_out: dict[str, object]  # the value of each key that the card does not give
    notes: list[str]


def robot_kind(name: str) -> Literal["drone", "arm"] | None:
    """Tell whether a card to check is a robot's: a built-in one, or a file with a robot's keys."""
    if (bare := name.strip().lower().removeprefix(f"{ROBOTS.kind}:")) in ROBOTS.paths():
        return "arm" if bare in ARMS else "drone"
    with reporting_os_errors(path := resolve_path(name)):
        suffix = path.suffix.lower() if path.is_file() else ""
    if suffix not in YAML_SUFFIXES:
        return "arm" if suffix in URDF_SUFFIXES else None  # which is then told that it needs a card
    document = read_document(path)
    return "arm" if is_arm_card(document) else "drone" if is_drone_card(document) else None


def _figures(robot: DroneSpec) -> dict[str, float]:
    top_mps = min(robot.max_level_mps, robot.airframe.top_speed_mps)
    speeds_mps = np.linspace(0, top_mps, 201)
    minutes = 60 * robot.battery.capacity_wh / np.array([*map(robot.cruise_power_w, speeds_mps)])
    ranges_km = 0.06 * minutes * speeds_mps
    figures = {
        "thrust_to_weight": robot.airframe.thrust_to_weight,
        "radius_m": robot.radius_m,
        "top_speed_mps": top_mps,
        "braking_mps2": robot.braking_mps2,
        "response_s": robot.response_s,
        "hover_power_w": robot.cruise_power_w(0),
        "hover_time_min": minutes[0],
        "longest_flight_min": minutes.max(),
        "longest_flight_at_mps": speeds_mps[minutes.argmax()],
        "range_km": ranges_km.max(),
        "range_at_mps": speeds_mps[ranges_km.argmax()],
    }
    return {name: float(value) for name, value in figures.items()}


def check_robot(name: str, out: str | Path | None) -> RobotCheck:
    robot, notes = read_drone(name), []
    sections = {"airframe.": robot.airframe, "battery.": robot.battery, "": robot}
    left_out = {
        prefix + key: value
        for prefix, section in sections.items()
        for key, value in section
        if key not in {*section.model_fields_set, "format"}
    }
    if (top_mps := robot.airframe.top_speed_mps) < robot.max_level_mps:
        notes.append(f'Drag holds it to {top_mps:.1f} m/s, which is under its "max_level_mps".')
    found = RobotCheck(robot, _figures(robot), left_out, notes)
    if out is not None:
        text = json.dumps({"figures": found.figures, "card": robot.model_dump()}, indent=1)
        with staged_output(Path(out), replacing="check") as new:
            write_atomically(new / FIGURES, text.encode())
    return found
