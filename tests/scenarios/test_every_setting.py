"""Every number that a scenario can set runs at both ends of its range, and the ends differ."""

import zlib
from importlib import import_module

import numpy as np
import pytest

from gridpatrol.config.validation import section_of
from gridpatrol.scenarios.assembly import assemble_controller, assemble_env
from gridpatrol.scenarios.suites import as_overrides, read_one_scenario
from gridpatrol.scenarios.tasks import TASKS

STEPS = {"pylon-inspection": 4, "knob-turn": 3, "room-navigation": 2}
SMALL = {
    "pylon-inspection": {
        "world.hot_clamps": 1,
        "world.start_distance_m": 15,
        "cameras.thermal_freeze_s": 0.5,
    },
    "knob-turn": {},
    "room-navigation": {"world.cabinets_in_row": 6, "localizer": "oracle"},
}
# These take the whole job to feel.
OF_A_GRIP = ("world.torque_nm", "rules.force_limit_n", "rules.torque_limit_nm")
LONGER = {"world.unlisted_obstacles": 24}  # steps, to turn away from the wall
LOOKING_UP = {"goal": "approach"}
OUTAGE = {"drone.gnss_range_m": 1000, "drone.gnss_outage_s": 5, "drone.gnss_outage_delay_s": 0}
JUMPS = {"drone.gnss_range_m": 1000, "drone.gnss_jump_m": 3, "drone.gnss_jump_every_s": 0.1}
NEEDS = {
    **dict.fromkeys(JUMPS, JUMPS),
    **dict.fromkeys([*OUTAGE, "drone.drift_mps2"], OUTAGE),
    "world.current_a": LOOKING_UP,
    "cameras.thermal_freeze_every_s": {"cameras.thermal_freeze_s": 1},
    "cameras.thermal_freeze_s": {"cameras.thermal_freeze_every_s": 1},
    "world.ground_offset_k": {"world.start_distance_m": 45},
}
# A count of defects has no upper end but what the tower has room for.
ROOM_FOR = {"missing_disc": 12, "broken_disc": 12, "missing_damper": 24, "nest": 6}


def ranges(model, prefix=""):
    for name, field in model.model_fields.items():
        if (section := section_of(model, name)) is field.annotation:
            yield from ranges(section, f"{prefix}{name}.")
        elif ends := [
            getattr(m, end) for m in field.metadata for end in ("ge", "le") if hasattr(m, end)
        ]:
            yield prefix + name, ends


# `degrade` is one wrapper for all tasks, and a switchover's settings are the other two's together.
CASES = [
    pytest.param(task, key, ends, id=f"{task}:{key}")
    for task in STEPS
    for key, ends in ranges(TASKS[task].settings)
    if key in TASKS[task].keys and (task == "pylon-inspection" or not key.startswith("degrade"))
]


BUILDERS = {"pylon.env": "build_world", "knob.env": "build_world"}


@pytest.fixture(scope="module", autouse=True)
def shared_worlds():
    """Most settings leave the world alone, and building it is most of so short an episode."""

    def remembering_the_last(build):
        last = {}

        def build_once(*arguments):
            if last.get("arguments") != arguments:
                last.update(arguments=arguments, world=build(*arguments))
            return last["world"]

        return build_once

    with pytest.MonkeyPatch.context() as patch:
        for name, builder in BUILDERS.items():
            module = import_module(f"gridpatrol.envs.{name}")
            patch.setattr(module, builder, remembering_the_last(getattr(module, builder)))
        yield


def course(task, key, value):
    """A checksum of all that a short episode shows."""
    size_px = [160, 128] if key in OF_A_GRIP else [48, 32]
    settings = {
        "perception": "oracle",
        "cameras.size_px": size_px,
        **SMALL[task],
        **NEEDS.get(key, {}),
        key: value,
    }
    (cell,) = read_one_scenario(task, as_overrides(settings)).cells
    controller, total = assemble_controller(cell.task, cell.template.usual), 0
    # Only a room is told, to be spared its lap. Elsewhere pictures would go undrawn.
    scripted = controller if cell.task.localizer_wrapper else None
    with assemble_env(cell, "train", controller=scripted) as env:
        observation, info = env.reset(seed=0)
        briefing = info["briefing"]
        controller.reset(briefing, 0)
        for left in reversed(range(100 if key in OF_A_GRIP else LONGER.get(key, STEPS[task]))):
            action = np.array(controller.act(observation))
            action[-2] = action[-2] if left else 1  # it finishes, or declines
            observation, *_, info = env.step(action)
            assert env.observation_space.contains(observation)
            total = zlib.crc32(b"".join(part.tobytes() for part in observation.values()), total)
            if "outcome" in info:
                break
        scores = env.unwrapped.scores_of(None)
    return (total, info["outcome"], scores, briefing.time_limit_s, getattr(briefing, "photo", None))


@pytest.mark.slow
@pytest.mark.parametrize("task", STEPS)
def test_one_value_gives_one_course_so_that_a_difference_means_something(task):
    assert course(task, "cameras.roll_deg", 1) == course(task, "cameras.roll_deg", 1)


@pytest.mark.slow
@pytest.mark.parametrize(("task", "key", "ends"), CASES)
def test_both_ends_run_and_differ(task, key, ends):
    low, high = ends[0], ROOM_FOR.get(key.removeprefix("world.defects."), ends[-1])
    if high - low in (360, 720) or key == "world.hour":  # its ends meet
        course(task, key, low)
        low = high - (high - low) / 4
    assert course(task, key, low) != course(task, key, high)
