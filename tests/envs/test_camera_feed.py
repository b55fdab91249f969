"""Only what is read is drawn, and what is left out changes nothing else."""

import gymnasium
import numpy as np
import pytest

from gridpatrol.errors import InputError
from gridpatrol.interfaces.arm import ArmCommand
from gridpatrol.scenarios.assembly import assemble_controller, pictures_read
from gridpatrol.scenarios.suites import as_overrides, read_one_scenario

NEVER = {"rgb": "never", "depth_m": "never"}


def knob_frames(pictures, perception="oracle", watch=False):
    """Every other frame is segmented."""
    settings = {"cameras.size_px": [160, 120]} | ({"pictures": pictures} if pictures else {})
    with gymnasium.make(
        "gridpatrol/KnobTurn-v0", perception=perception, settings=settings, render_mode="rgb_array"
    ) as env:
        robot, seen = env.reset(seed=0)[1]["briefing"].robot, []
        for step in range(4):
            seen.append(env.step(ArmCommand(skip_segmentation=step % 2 == 0).to_action(robot))[0])
            seen[-1] |= {"watched": env.render()} if watch else {}
    return seen


def drawn(frames, name):
    return [bool(frame[name].any()) for frame in frames]


def test_a_picture_is_drawn_in_the_frames_that_are_asked_for():
    everything, some = knob_frames({}), knob_frames({"rgb": "never", "depth_m": "segmented"})
    assert drawn(everything, "rgb") == drawn(everything, "depth_m") == [True] * 4
    assert (drawn(some, "rgb"), drawn(some, "depth_m")) == ([False] * 4, [False, True] * 2)
    assert np.array_equal(some[-1]["mask"], everything[-1]["mask"])
    assert np.mean(some[-1]["depth_m"] == everything[-1]["depth_m"]) > 0.95


def test_a_model_gets_its_pictures_whatever_the_controller_reads():
    lean, full = knob_frames(NEVER, "knob"), knob_frames({}, "knob")
    assert drawn(lean, "rgb") == [False, True] * 2 and full[-1]["mask"].any()
    assert np.mean(lean[-1]["mask"] == full[-1]["mask"]) > 0.99


def test_watching_shows_the_frames_that_were_left_out_and_changes_no_other():
    pictures = {"rgb": "segmented", "depth_m": "never"}
    watched, alone = knob_frames(pictures, watch=True), knob_frames(pictures)
    assert drawn(watched, "watched") == [True] * 4
    assert all(np.array_equal(a["rgb"], b["rgb"]) for a, b in zip(watched, alone, strict=True))


def test_labels_that_nobody_reads_are_drawn_later_as_they_would_have_been():
    infos, settings = [], {"cameras.size_px": [64, 48], "pictures": NEVER | {"thermal": "never"}}
    with gymnasium.make("gridpatrol/KnobTurn-v0", perception="oracle", settings=settings) as env:
        for env.unwrapped.labels_are_read in (True, False):
            robot = env.reset(seed=0)[1]["briefing"].robot
            aside = ArmCommand((0, 0.2, 0), skip_segmentation=True).to_action(robot)
            infos.append(env.step(aside)[-1])
            draw = env.unwrapped.last_labels
            later = env.step(aside)[-1]
            infos[0].setdefault("later", later.get("labels"))
    assert "labels" not in infos[1] and np.array_equal(draw(), infos[0]["labels"])
    assert not np.array_equal(draw(), infos[0]["later"])


def test_the_scenario_overrules_the_controller_and_silence_gets_everything():
    settings = as_overrides({"perception": "oracle", "pictures.depth_m": "always"})
    (cell,) = read_one_scenario("knob-turn", settings).cells
    task, system = cell.task, cell.template.usual
    read = pictures_read(task, system, assemble_controller(task, system))
    assert (read["thermal"], read["depth_m"]) == ("never", "always")
    assert set(pictures_read(task, system, object()).values()) == {"always"}
    with pytest.raises(InputError, match=r"pictures_read.*depth_m"):
        pictures_read(task, system, type("Own", (), {"pictures_read": {"depth": "never"}}))
    (cell,) = read_one_scenario("knob-turn", as_overrides({"pictures.depth_m": "never"})).cells
    with pytest.raises(InputError, match="the controller reads"):
        pictures_read(task, cell.template.usual, assemble_controller(task, system))


def drone_env(**settings):
    settings |= {"cameras.size_px": [48, 32], "goal": "approach"}
    return gymnasium.make("gridpatrol/PylonInspection-v0", perception="oracle", settings=settings)


def test_a_frame_that_is_drawn_much_later_is_exposed_as_it_would_have_been():
    turning, pictures = np.array([0, 0, 0, 1, 0, 0, 0, 1.0]), []
    for rgb in ("always", "segmented"):
        with drone_env(**{"pictures.rgb": rgb}) as env:
            env.reset(seed=0)
            env.step(turning)
            draw = env.unwrapped.last_pictures
            for _ in range(12):
                env.step(turning * (np.arange(8) < 7))
            pictures.append(draw()["rgb"])
    assert np.array_equal(*pictures)


def test_a_frozen_thermal_picture_is_the_same_whatever_is_read():
    freezing, held = {"cameras.thermal_freeze_s": 0.6, "cameras.thermal_freeze_every_s": 1}, []
    for thermal in ("always", "never"):
        with drone_env(**freezing, **{"pictures.thermal": thermal}) as env:
            env.reset(seed=0)
            for _ in range(6):
                env.step(np.eye(8)[3])
                held.append(env.unwrapped.last_pictures()["thermal_raw"])
    assert np.array_equal(held[:6], held[6:])
