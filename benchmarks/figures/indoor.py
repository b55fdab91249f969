"""The arm: knob turns, operating tickets and the room."""

from figures.rows import (
    CAUSES,
    MIOU,
    SAFETY,
    SUCCESS,
    VIOLATIONS,
    Row,
    number,
    rows_figure,
    rows_table,
    share,
)

FAULTY = {"world.fault": {"choice": ["stuck-breaker", "slack-spring", "blown-lamp"]}}
UNKNOWN = {"world.start": "unknown"}
UNSEEN_ROOMS = 2000  # the localizer has been debugged from an unknown start in an earlier one
LOADS = {
    "Peak force": number("peak_force_n", " N"),
    "Peak torque": number("peak_torque_nm", " N m"),
}
MAPS = {
    "False loops": number("false_loops"),
    "Loop recall": share("loop_recall"),
    "Trajectory error": number("trajectory_error_m", " m"),
}


def _baseline(controller: str) -> Row:
    settings = {"controller": controller, "perception": "blank"}
    return Row(f"The `{controller}` controller", "knob-turn", 20, settings)


def _ticket(label: str, episodes: int, settings: dict[str, object]) -> Row:
    return Row(label, "tickets", episodes, settings, only=["tickets-close"])


KNOB = rows_figure(
    "knob",
    4,
    Row("`knob`, on the Panda", "knob-turn", 40),
    Row("`knob`, on the xArm6", "knob-turn", 40, {"robot": "xarm6"}),
    Row("`blank`", "knob-turn", 20, {"perception": "blank"}),
    _baseline("depth-only"),
    _baseline("blind"),
)
TICKETS = rows_figure(
    "tickets",
    8,
    _ticket("Sound cabinets", 40, {"world.fault": "none"}),
    _ticket("Faulty cabinets", 40, FAULTY),
    _ticket("Faulty cabinets, with checks skipped", 10, FAULTY | {"controller": "unchecked"}),
)
UNKNOWN_START = rows_figure(
    "room-unknown",
    8,
    Row("Unknown start, `words`", "room-navigation", 40, UNKNOWN, first_seed=UNSEEN_ROOMS),
    Row(
        "Unknown start, `random-words`",
        "room-navigation",
        40,
        UNKNOWN | {"localizer": "random-words"},
        first_seed=UNSEEN_ROOMS,
    ),
)
ROOM = rows_figure(
    "room",
    8,
    Row(
        "Known start, three unlisted obstacles and a person",
        "room-navigation",
        40,
        {"world.unlisted_obstacles": 3, "world.person": True},
    ),
    Row("Known start, `words`", "room-navigation", 20),
    Row("Known start, `odometry`", "room-navigation", 10, {"localizer": "odometry"}),
    Row("The whole switchover", "switchover", 20),
)

TABLES = (
    rows_table("knob", SUCCESS | VIOLATIONS | LOADS | MIOU | CAUSES, KNOB),
    rows_table("tickets", SUCCESS | VIOLATIONS | MIOU | CAUSES, TICKETS),
    rows_table("room", SUCCESS | SAFETY | MAPS | CAUSES, UNKNOWN_START, ROOM),
)
