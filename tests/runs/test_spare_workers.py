import os

import psutil
import pytest

import gridpatrol

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("cold_workers")]
SCENARIO = """
task: knob-turn
episodes: 1
perception: blank
controller: mine.py:Mine
cameras: {size_px: [32, 32]}
rules: {time_limit_s: 1}
"""
CONTROLLER = """
import os

class Mine:
    def __init__(self):
        with open(os.environ["NOTES"], "a") as notes:
            print(os.getsid(0), os.getcwd(), file=notes)

    def reset(self, briefing, seed): ...

    def act(self, observation):
        return [0] * 10
"""


@pytest.fixture
def run_in(write, tmp_path, monkeypatch):
    def run(name):
        """Give the worker and the folder of the rehearsal, and then those of the episode."""
        write(CONTROLLER, f"{name}/mine.py")
        monkeypatch.chdir(write(SCENARIO, f"{name}/s.yaml").parent)
        monkeypatch.setenv("NOTES", str(tmp_path / f"{name}.txt"))
        assert gridpatrol.run("s.yaml", out="out", workers=2).exit_status == 0
        lines = (tmp_path / f"{name}.txt").read_text().splitlines()
        return [(int(line.split()[0]), os.path.relpath(line.split(" ", 1)[1])) for line in lines]

    return run


def test_one_worker_rehearses_and_plays_and_ends_with_the_run(run_in):
    rehearsal, episode = run_in("only")
    assert rehearsal == episode
    assert not psutil.pid_exists(episode[0])


def test_a_kept_worker_follows_the_folder_and_the_variables_and_ends_with_the_block(run_in):
    with gridpatrol.keep_workers():
        first, second = run_in("first"), run_in("second")
    worker = first[0][0]
    assert first == second == [(worker, ".")] * 2
    assert not psutil.pid_exists(worker)
