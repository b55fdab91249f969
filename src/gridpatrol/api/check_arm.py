"""`gridpatrol.check`, for an arm's card."""

import json
from dataclasses import dataclass
from pathlib import Path

from gridpatrol.interfaces.arm_spec import ArmSpec
from gridpatrol.report.robot_tables import write_arm_sheet
from gridpatrol.scenarios.tasks.arm_check import pictures_and_notes
from gridpatrol.sim.robots.cards import read_arm
from gridpatrol.sim.robots.reach import reach_of
from gridpatrol.storage.files import write_atomically
from gridpatrol.storage.folders import staged_output

SHEET, FIGURES = "check.png", "robot.json"
_DERIVED = {
    "": ("root_link", "root"),
    "hand": ("link", "fingertips"),
    "gripper": ("joint_range", "max_opening_m", "force_n", "holding_force_n"),
    "camera": ("position_m", "rpy_deg"),
    "workspace": ("parking_m", "root_ahead_m", "root_below_knob_m", "max_camera_range_m"),
}


@dataclass(frozen=True)
class ArmCheck:
    robot: ArmSpec
    moves: dict[str, bool]  # whether it can make each move of a knob turn
    can_reach: bool  # all those that the job needs
    left_out: dict[str, object]  # the value of each chief key that the card does not give
    notes: list[str]
    sheet: Path


def _left_out(robot: ArmSpec) -> dict[str, object]:
    sections = {name: getattr(robot, name, robot) for name in _DERIVED}
    return {
        f"{name}.{key}".lstrip("."): getattr(section, key)
        for name, section in sections.items()
        for key in _DERIVED[name]
        if key not in section.model_fields_set
    }


def check_arm(name: str, out: str | Path | None) -> ArmCheck:
    robot = read_arm(name)
    reach, (pictures, notes) = reach_of(robot), pictures_and_notes(robot)
    moves = {move: reach.can(move) for move in dict.fromkeys(reach.moves.tolist())}
    folder = Path(out or Path("runs", f"check-{Path(robot.source).stem}"))
    text = json.dumps({"moves": moves, "card": robot.model_dump()}, indent=1, default=str)
    with staged_output(folder, replacing="check") as new:
        write_arm_sheet(new / SHEET, pictures)
        write_atomically(new / FIGURES, text.encode())
    return ArmCheck(robot, moves, not reach.lacks, _left_out(robot), notes, folder / SHEET)
