"""What a check of a robot's card found, as tables for the terminal and a sheet of pictures."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from rich.table import Table
from rich.text import Text

from gridpatrol.interfaces.arm_spec import ArmSpec, Mount
from gridpatrol.report.pictures import show_image
from gridpatrol.report.score_tables import new_table
from gridpatrol.storage.figures import save_figure

_ROWS = {
    "Thrust to weight": "{thrust_to_weight:.2f}",
    "Radius": "{radius_m:.2f} m",
    "Top speed": "{top_speed_mps:.1f} m/s",
    "Braking": "{braking_mps2:.1f} m/s2",
    "Response time": "{response_s:.2f} s",
    "Hover time": "{hover_time_min:.1f} min at {hover_power_w:.0f} W",
    "Longest flight": "{longest_flight_min:.1f} min at {longest_flight_at_mps:.1f} m/s",
    "Range": "{range_km:.1f} km at {range_at_mps:.1f} m/s",
}


def performance_table(figures: Mapping[str, float]) -> Table:
    table = new_table("in still air", "")
    for name, text in _ROWS.items():
        table.add_row(name, text.format_map(figures))
    return table


def _shown(value: object) -> str:
    if isinstance(value, Mount):
        return f"at {_shown(value.position_m)} m; rpy {_shown(value.rpy_deg)} deg"
    if isinstance(value, str):
        return value
    return ", ".join(f"{round(number, 5) + 0:.4g}" for number in np.ravel(np.array(value)))


def left_out_table(values: Mapping[str, object]) -> Table:
    table = new_table("not in the card", "taken as")
    for key, value in values.items():
        table.add_row(key, Text(_shown(value)))
    return table


def joint_table(robot: ArmSpec) -> Table:
    keys = "name", "range_rad", "ready_rad", "max_torque_nm", "max_rad_s"
    table = new_table("joint", *keys[1:])
    for joint in robot.joints:
        table.add_row(*(Text(_shown(getattr(joint, key))) for key in keys))
    return table


def move_table(moves: Mapping[str, bool]) -> Table:
    table = new_table("it can", "")
    for move, can in moves.items():
        table.add_row(move, "yes" if can else "no")
    return table


def write_arm_sheet(path: Path, pictures: Mapping[str, np.ndarray]) -> None:
    figure = Figure(figsize=(10, 8.2), layout="constrained")
    for axes, (title, picture) in zip(figure.subplots(2, 2).flat, pictures.items(), strict=True):
        show_image(axes, picture, title)
    figure.supxlabel(
        "The fingers close along x, and z points out between their tips. "
        "The orange lines are the camera's view.",
        size=10,
    )
    save_figure(path, figure)
