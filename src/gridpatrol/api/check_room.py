"""`gridpatrol.check`, for a room file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gridpatrol.interfaces.floor_plan import FloorPlan
from gridpatrol.report.room_sheet import write_room_sheet
from gridpatrol.sim.worlds.room.lap_route import lap_corners_m
from gridpatrol.sim.worlds.room.placing import users_room
from gridpatrol.sim.worlds.room.room_file import read_room
from gridpatrol.sim.worlds.room.ros_map import read_ros_map
from gridpatrol.sim.worlds.room.settings import RoomWorldSettings
from gridpatrol.storage.folders import staged_output

SHEET = "room.png"


@dataclass(frozen=True)
class RoomCheck:
    plan: FloorPlan
    names: tuple[str, ...]  # in the order of the plan's cabinets
    unreachable: tuple[str, ...]  # no work order names these
    floor_m2: float
    lap_m: float
    sheet: Path

    def __str__(self) -> str:
        width_m, length_m = np.ptp(self.plan.bounds_m, axis=0)
        lines = [
            f"The room spans {width_m:.1f} x {length_m:.1f} m, with {self.floor_m2:.0f} m2 free.",
            f"Cabinets: {', '.join(self.names)}.",
            f"The mapping lap is {self.lap_m:.0f} m long.",
        ]
        if self.unreachable:
            lines.append(
                f"The base cannot reach {', '.join(self.unreachable)}, so no order names them. "
                "It needs 1.6 m before the doors, 0.8 m to each side of their middle, and a way "
                "there that is 1.4 m wide."
            )
        return "\n".join([*lines, f"The robot can work in this room. Look at {self.sheet}."])


def check_room(name: str, out: str | Path | None) -> RoomCheck:
    room = read_room(name)
    layout = users_room(RoomWorldSettings(), room)[0]
    plan, lap_m = layout.plan, lap_corners_m(layout)
    folder = Path(out or Path("runs", f"check-{Path(name).stem}"))
    with staged_output(folder, replacing="check") as new:
        write_room_sheet(new / SHEET, layout, lap_m, read_ros_map(room.map) if room.map else None)
    return RoomCheck(
        plan,
        layout.names,
        tuple(n for index, n in enumerate(layout.names) if index not in layout.reachable),
        float((plan.distance_field_m > 0).sum() * plan.grid.cell_m**2),
        float(np.linalg.norm(np.diff(lap_m, axis=0), axis=1).sum()),
        folder / SHEET,
    )
