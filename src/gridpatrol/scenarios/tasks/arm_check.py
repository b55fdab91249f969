"""What the knob turn makes of an arm: its pictures at a cabinet, and what may go wrong there."""

import numpy as np

from gridpatrol.agents.knob.hand import TUNING
from gridpatrol.envs.knob.portrait import portraits
from gridpatrol.interfaces.arm_spec import ArmSpec
from gridpatrol.sim.robots.arm_model import arm_model


def pictures_and_notes(robot: ArmSpec) -> tuple[dict[str, np.ndarray], list[str]]:
    pictures, sees_a_knob = portraits(robot)
    closed_mm, open_mm = (
        1000 * arm_model(robot).jaws.openings_m[0],
        1000 * robot.gripper.max_opening_m,
    )
    notes = {
        f"The fingers close only to {closed_mm:.0f} mm, so they will miss a thin handle.": (
            closed_mm > 1000 * TUNING.handle_m[0]
        ),
        f"The fingers open only to {open_mm:.0f} mm, so they may strike a handle.": (
            open_mm < 1000 * TUNING.handle_m[1]
        ),
        'The camera sees no knob. Check "camera" against the picture.': not sees_a_knob,
    }
    return pictures, [note for note, applies in notes.items() if applies]
