"""Real processes that raise, hang, crash and are killed."""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
import pytest

import gridpatrol
from gridpatrol.perception.segmenters import MODELS

pytestmark = pytest.mark.slow
BIN = Path(sys.executable).parent
SCENARIO = """
task: knob-turn
controller: mine.py:Mine
perception: blank
cameras: {size_px: [32, 32]}
rules: {time_limit_s: 1}
"""
# It reads what to do from `orders`, one line for each episode, and notes its process in `seen`.
CONTROLLER = """
import ctypes, os, pathlib, psutil, subprocess, sys, time

class Mine:
    def reset(self, briefing, seed):
        print("chatter on standard output")
        home = pathlib.Path(os.environ["ORDERS_HOME"])
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"])
        self.starter = psutil.Process(os.getsid(0)).ppid()  # of the worker
        (home / "seen" / f"{os.getpid()}-{child.pid}-{self.starter}").touch()
        orders = (home / "orders").read_text().splitlines()
        self.order = orders[0] if orders else ""
        (home / "orders").write_text("\\n".join(orders[1:]))

    def act(self, observation):
        action = [0.0] * 10
        exec(self.order)
        return action
"""


@pytest.fixture
def scenario(write, tmp_path, monkeypatch):
    monkeypatch.setenv("ORDERS_HOME", str(tmp_path))
    (tmp_path / "seen").mkdir()
    write(CONTROLLER, "team/mine.py"), write("", "orders")
    return write(SCENARIO, "team/s.yaml")


def wait_for(condition):
    for _ in range(1200):
        if found := condition():
            return found
        time.sleep(0.1)
    raise TimeoutError


def seen(folder):
    return [[int(pid) for pid in path.name.split("-")] for path in (folder / "seen").iterdir()]


def have_all_ended(folder):
    def is_running(pid):
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE

    return not any(is_running(pid) for pids in seen(folder) for pid in pids[:2])


def test_each_fault_costs_one_episode_and_the_next_run_retries_it(scenario, write, tmp_path):
    faults = [
        "1 / 0",
        "action[0] = float('nan')",
        "sys.exit(0)",
        "while True: pass",
        "ctypes.string_at(0)",
        "os._exit(7)",
    ]
    write("\n".join(faults), "orders")
    arguments = {
        "out": tmp_path / "out",
        "episodes": 7,
        "workers": 1,
        "settings": {"hang_limit_s": 3},
    }
    results = gridpatrol.run(scenario, **arguments)
    records = results.cells[0].records
    assert [r.cause for r in records] == [
        "ZeroDivisionError",
        "ValueError",
        "SystemExit",
        "Hang",
        "WorkerDied",
        "WorkerDied",
        "timeout",
    ]
    assert all("mine.py" in records[index].traceback for index in (0, 3, 4))
    assert (
        results.exit_status,
        results.cells[0].errors,
        results.cells[0].metrics["failures"].value,
    ) == (4, 6, 1)
    with (tmp_path / "out/episodes.csv").open() as file:
        assert [row["status"] for row in csv.DictReader(file)] == ["error"] * 6 + ["failure"]
    assert wait_for(lambda: have_all_ended(tmp_path))
    assert gridpatrol.run(scenario, **arguments).exit_status == 0
    assert len(seen(tmp_path)) == 7 + 1 + 6  # the stored episode was played again, as a check


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_run_that_is_stopped_leaves_no_process_and_resumes(scenario, write, tmp_path, how):
    write("pass\ntime.sleep(300)", "orders")
    out, arguments = tmp_path / "out", {"episodes": 3, "workers": 1}
    command = [
        BIN / "gridpatrol",
        "run",
        scenario,
        "--out",
        out,
        "--episodes",
        "3",
        "--workers",
        "1",
    ]
    # A shell's background job ignores Ctrl-C, and would hand that down.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as running:
        try:
            wait_for(
                lambda: (
                    len(seen(tmp_path)) == 2
                    and not (tmp_path / "orders").read_text()
                    and list(out.glob("episodes/*.json"))
                )
            )
            with pytest.raises(gridpatrol.InputError, match="another run is writing"):
                gridpatrol.run(scenario, out=out, **arguments)
        finally:
            running.send_signal(how)
        assert "Traceback" not in running.communicate(timeout=60)[1]
    assert wait_for(lambda: have_all_ended(tmp_path))
    assert not (out / "results.json").exists()
    assert how == signal.SIGKILL or not list(out.rglob(".*"))
    assert gridpatrol.run(scenario, out=out, **arguments).cells[0].episodes == 3
    assert len(seen(tmp_path)) == 2 + 1 + 2


@pytest.fixture
def cluster(scenario, tmp_path):
    """A scheduler and two workers, with every socket on 127.0.0.1."""
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    found_at, elsewhere = tmp_path / "scheduler.json", tmp_path / "elsewhere"
    elsewhere.mkdir()

    def start(*words):
        """What a test puts into `elsewhere` counts as installed on the workers."""
        path = os.pathsep.join([str(elsewhere), os.environ.get("PYTHONPATH", str(elsewhere))])
        return subprocess.Popen(
            [BIN / "dask", *words, *local],
            cwd=elsewhere,
            env=os.environ | {"PYTHONPATH": path},
            stderr=subprocess.DEVNULL,
        )

    processes = [start("scheduler", "--port", "0", "--scheduler-file", found_at)]
    try:
        address = json.loads(wait_for(lambda: found_at.exists() and found_at.read_text()))[
            "address"
        ]
        processes += [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        yield address, {process.pid for process in processes[1:]}
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_same_table(scenario, cluster, write, tmp_path):
    address, workers = cluster
    card = MODELS.paths()["knob"]
    write(card.with_suffix(".onnx").read_bytes(), "team/knob.onnx")
    lens = (Path(__file__).parents[2] / "examples/camera/calibration.yaml").read_bytes()
    cameras = {"calibration": write(lens, "team/lens.yaml"), "size_px": [64, 48]}
    arguments = {
        "episodes": 5,
        "settings": {"perception": write(card.read_bytes(), "team/card.yaml"), "cameras": cameras},
    }
    gridpatrol.run(scenario, out=tmp_path / "here", workers=1, **arguments)
    write("pass\nos.kill(self.starter, 9); time.sleep(300)", "orders")

    def hide_the_files(done, total, note):
        if done == 1:  # from now on they can only have travelled
            (tmp_path / "team").rename(tmp_path / "gone")

    results = gridpatrol.run(
        scenario, out=tmp_path / "there", scheduler=address, progress=hide_the_files, **arguments
    )
    assert results.exit_status == 0
    assert (tmp_path / "there/episodes.csv").read_bytes() == (
        tmp_path / "here/episodes.csv"
    ).read_bytes()
    assert sum(psutil.Process(pid).status() == psutil.STATUS_ZOMBIE for pid in workers) == 1
    assert {pids[2] for pids in seen(tmp_path)} == {os.getpid(), *workers}


def test_a_worker_with_another_version_is_refused(scenario, cluster, write, tmp_path):
    def downgrade(done, total, note):
        write("Name: scipy\nVersion: 0.1", "elsewhere/scipy-0.1.dist-info/METADATA")

    for folder in ("during", "before"):
        with pytest.raises(gridpatrol.InputError, match=r"a worker has scipy 0\.1"):
            gridpatrol.run(
                scenario, out=tmp_path / folder, scheduler=cluster[0], progress=downgrade
            )
    assert not (tmp_path / "during/episodes").exists()
    assert not (tmp_path / "before").exists()
