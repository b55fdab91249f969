"""Nodes of a real ROS 2 as the controller."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
import pytest

import gridpatrol
from gridpatrol.bridges.protocol import ProgramError
from gridpatrol.bridges.ros2.network import reserved_domain
from gridpatrol.interfaces.classes import Outdoor
from gridpatrol.scenarios.assembly import assemble_controller, assemble_env
from gridpatrol.scenarios.suites import as_overrides, read_one_scenario

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("ros2")]
NODE = str(Path(__file__).with_name("node.py"))
LEVEL_MPS = 6  # the x500's greatest speed
EXACT = {
    "perception": "oracle",
    "cameras.size_px": [160, 128],
    **{f"drone.{key}": 0 for key in ("position_error_m", "height_error_m", "heading_error_deg")},
}


class Start(NamedTuple):
    briefing: object
    observation: dict
    string_m: np.ndarray  # of the string that is nearest to the picture's middle, from the launch
    string_px: np.ndarray


def cell_of(**settings):
    return read_one_scenario("approach", as_overrides(EXACT | settings)).cells[0]


def stack(*words, timeout_s=60, **keys):
    return {"ros2": {"launch": ["python3", NODE, *words], **keys}, "timeout_s": timeout_s}


@pytest.fixture(scope="module")
def start():
    with assemble_env(cell_of(), "train") as env:
        observation, info = env.reset(seed=0)
        task_env = env.unwrapped
        strings_m = task_env.site.subjects_m
        pixels = task_env.shot().view.project(strings_m)[0]
        nearest = np.linalg.norm(strings_m - task_env.robot_position_m(), axis=1).argmin()
        string_m = strings_m[nearest] - task_env.origin()[:3, 3]
    return Start(info["briefing"], observation, string_m, pixels[nearest])


def started(start, controller, **arguments):
    cell = cell_of(controller=controller, controller_args=arguments)
    found = assemble_controller(cell.task, cell.template.usual)
    found.reset(start.briefing, 0)
    return closing(found)


def forward_mps(controller, start, time_s):
    return LEVEL_MPS * controller.act(start.observation | {"time_s": np.float32([time_s])})[0]


def test_a_point_projected_through_tf_lands_on_its_pixel_and_nothing_leaves_loopback(start):
    renamed = {"topics": {"camera/color/camera_info": "info"}, "frames": {"odom": "start"}}
    with (
        reserved_domain() as taken,
        started(start, stack("projects", **renamed), point=start.string_m.tolist()) as controller,
    ):
        controller.act(start.observation)
        report = controller.report()
    assert report["pixel"] == pytest.approx(start.string_px, abs=1)  # the gimbal reads to 0.1°
    column, row = np.round(report["pixel"]).astype(int)
    around = start.observation["mask"][row - 1 : row + 2, column - 1 : column + 2]
    assert Outdoor.INSULATOR in around
    assert report["domain"] not in (0, taken)
    assert set(report["addresses"]) == {"0100007F"}


def test_a_command_is_held_over_idle_frames_but_not_busy_ones_and_not_for_ever(start):
    with started(start, stack("thinks", hold_s=1, timeout_s=4)) as controller:
        speeds = [forward_mps(controller, start, tick / 4) for tick in range(7)]
        assert speeds == pytest.approx([1, 1, 1, 1.75, 1.75, 1.75, 1.75])
        with pytest.raises(ProgramError, match="no answer on /cmd_vel"):
            forward_mps(controller, start, 1.75)


@pytest.mark.parametrize("node", ["lags", "ticks"])
def test_each_frame_gets_its_own_answer_from_a_timer_or_under_an_old_stamp(start, node):
    times_s = [tick / 4 for tick in range(8)]
    with started(start, stack(node)) as controller:
        assert [forward_mps(controller, start, t) for t in times_s] == pytest.approx(times_s)


def test_what_follows_an_answer_counts_for_its_frame_and_a_finish_needs_no_answer(start, tmp_path):
    with started(start, stack("quits", str(mark := tmp_path / "go-on"))) as controller:
        first = controller.act(start.observation)
        mark.touch()
        while mark.exists():
            time.sleep(0.05)
        second = controller.act(start.observation | {"time_s": np.float32([0.25])})
    assert (first[5:7].tolist(), second[5:7].tolist()) == ([1, 0], [0, 1])  # shutter and finish


def test_a_stacks_own_mask_is_scored_in_place_of_perceptions(tmp_path):
    settings = EXACT | {"controller": stack("segments")}
    (cell,) = gridpatrol.run("approach", out=tmp_path, episodes=1, settings=settings).cells
    assert (cell.causes, cell.metrics["time_s"].value) == ({"missed_string": 1}, 0.75)
    assert (cell.metrics["iou.pylon"].value, cell.metrics["iou.insulator"].value) == (0, 1)
    assert np.sum(cell.records[0].confusion) == 3 * 160 * 128


def marked(mark):
    return [p for p in psutil.process_iter(["cmdline"]) if str(mark) in (p.info["cmdline"] or ())]


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        ("dies", "it ended with status 3"),
        ("is-reported", "one of its nodes died"),
        ("hangs", "no answer on /cmd_vel. It reads /camera/mask/image_raw, /clock, and publishes"),
    ],
)
def test_a_node_that_fails_is_an_error_with_its_log_and_leaves_no_process(
    start, how, cause, tmp_path
):
    failing = stack(
        "misbehaves", how, str(tmp_path / "mark"), timeout_s=2 if how == "hangs" else 60
    )
    with started(start, failing) as controller:
        assert len(marked(tmp_path / "mark")) == 2
        with pytest.raises(ProgramError, match=f"(?s)my last words.*{cause}"):
            controller.act(start.observation)
    assert marked(tmp_path / "mark") == []


def test_no_process_is_left_when_the_worker_itself_is_killed(tmp_path):
    mark = tmp_path / "mark"
    settings = EXACT | {"controller": stack("misbehaves", "hangs", str(mark))}
    with ThreadPoolExecutor() as threads:
        run = threads.submit(
            gridpatrol.run, "approach", out=tmp_path / "out", episodes=1, settings=settings
        )
        while not (mark.exists() or run.done()):
            time.sleep(0.1)
        stack_processes = marked(mark)
        bridge = stack_processes[0].parent()
        assert bridge.parent().ppid() == os.getpid()
        bridge.parent().kill()
        assert run.result().cells[0].records[0].cause == "WorkerDied"
    assert psutil.wait_procs(stack_processes, timeout=60)[1] == []
