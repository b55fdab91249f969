import gc
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

import gridpatrol
from gridpatrol.cli.main import app
from gridpatrol.config.seeds import Seed
from gridpatrol.runs.execution.spare_workers import SPARES, SpareWorkers
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.records import EpisodeRecord
from gridpatrol.sim.render.renderer import Renderer, Rendering
from gridpatrol.sim.worlds.pylon.world import PylonWorldSettings, build_world

# The tests share out the cores, so the libraries' own threads would only fight each other.
os.environ["OMP_NUM_THREADS"] = "1"
settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")

JUDGED = {"metrics": {"safety_violations": 0, "time_s": 7.0}, "confusion": [[90, 1], [2, 7]]}
INVENTED = {
    "s": {"status": "success", "cause": None, **JUDGED},
    "f": {"status": "failure", "cause": "slipped", **JUDGED},
    "e": {"status": "error", "cause": "ValueError", "traceback": "ValueError: <b>\x07 | oops"},
}
# Brings up loopback in a new network namespace, and keeps that until its input closes.
KEEP_NAMESPACE = """
import fcntl, socket, struct, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))
print(flush=True), sys.stdin.read()
"""
ENTER_NAMESPACE = """#!/bin/sh
[ "$IS_CUT_OFF" ] && exec {python} "$@"
IS_CUT_OFF=1 exec nsenter --target {pid} --user --net --preserve-credentials {python} "$@"
"""


def pytest_collection_modifyitems(items):
    """Start with the files that have most slow tests, so that no core idles at the end."""
    slow = Counter(item.path for item in items if item.get_closest_marker("slow"))
    items.sort(key=lambda item: -slow[item.path])


def pytest_collection_finish():
    gc.freeze()  # or each full collection would search all that PyTorch and the rest have imported


@pytest.fixture(scope="session", autouse=True)
def warm_workers():
    with gridpatrol.keep_workers():
        yield


@pytest.fixture
def cold_workers(monkeypatch):
    """Makes each run start and end its own workers, as it does outside the tests."""
    for name, value in vars(SpareWorkers()).items():
        monkeypatch.setattr(SPARES, name, value)


@pytest.fixture(scope="session")
def pylon_world():
    return build_world(PylonWorldSettings(), Seed(0, "train"))


@pytest.fixture(scope="session")
def render():
    """Renders one world through a pinhole, as arrays without the batch's axis."""

    def render_one(scene, camera, environment=None, poses=()):
        found = Renderer([(scene, environment)]).render([camera], [poses], environment is None)
        return Rendering(*(None if planes is None else planes[0] for planes in found))

    return render_one


@pytest.fixture
def write(tmp_path):
    def write_file(text, name="my.yaml"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write_file


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(app, [str(w) for w in words], catch_exceptions=False)


@pytest.fixture(scope="session")
def ros_python(tmp_path_factory):
    """The Python of a real ROS 2, in a network that has nothing but loopback."""
    if not (folder := os.environ.get("TEST_ROS2")):
        pytest.skip("TEST_ROS2 does not name a folder that .ci/install-ros2 made")
    words = ["unshare", "--map-root-user", "--net", sys.executable, "-c", KEEP_NAMESPACE]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as keeper:
        assert keeper.stdout.readline(), "ROS is only started in a network namespace of its own"
        path = tmp_path_factory.mktemp("ros") / "python3"
        path.write_text(ENTER_NAMESPACE.format(python=f"'{folder}/bin/python'", pid=keeper.pid))
        path.chmod(0o700)
        yield path


@pytest.fixture
def ros2(ros_python, monkeypatch):
    """Makes `python3` that Python, as sourcing ROS would."""
    monkeypatch.setenv("PATH", f"{ros_python.parent}:{os.environ['PATH']}")
    monkeypatch.setenv("ROS_DISTRO", "kilted")


@pytest.fixture
def real_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real photographs are not part of this repository")
    return folder


@pytest.fixture
def stored_run(tmp_path):
    """Makes a run folder of invented episodes: for each cell, a string of s, f and e."""

    def store(name, /, *cells, **settings):
        defaults = {
            "perception": "oracle",
            "episodes": len(cells[0]),
            "vary.world.torque_nm": [0.2, 0.3, 0.4, 0.5][: len(cells)],
        }
        manifest = gridpatrol.plan(
            "knob-turn",
            settings={k: v for k, v in (defaults | settings).items() if v is not None},
        )
        folder = RunFolder(tmp_path / name)
        with folder.writing(manifest):
            for (plan, index), outcomes in zip(manifest.cells(), cells, strict=True):
                for seed, (key, outcome) in enumerate(
                    zip(plan.keys_of(index), outcomes, strict=False), plan.seed
                ):
                    folder.store(EpisodeRecord(episode=key, seed=seed, **INVENTED[outcome]))
        return folder.path

    return store
