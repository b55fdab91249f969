"""Real episodes: their replays, and their stories in a real browser."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

import gridpatrol
from gridpatrol.scenarios.tasks import TASKS

SNAPPER = """
from gridpatrol.toolkit import DroneCommand

class Snapper:
    "Flies ahead, and after a second takes a photograph from much too far."
    def reset(self, briefing, seed):
        self.robot = briefing.robot

    def act(self, observation):
        time_s = observation["time_s"].item()
        command = DroneCommand((2, 0, 0), 0, 0, shutter=time_s == 1, finish=time_s >= 3)
        return command.to_action(self.robot)
"""
GATE = """
name: gate
task: pylon-inspection
goal: approach
perception: oracle
controller: mine.py:Snapper
episodes: 1
cameras: {size_px: [64, 48]}
require: {failures: {max: 0}}
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Short episodes of every task, which all fail."""
    folder = tmp_path_factory.mktemp("a run")
    settings = {"perception": "oracle", "rules.time_limit_s": 2, "cameras.size_px": [64, 48]}
    return gridpatrol.run(list(TASKS), out=folder, episodes=1, settings=settings)


@pytest.mark.slow
@pytest.mark.parametrize("task", TASKS)
def test_a_replay_matches_and_writes_a_video(run, task):
    replay = gridpatrol.replay(run.folder, f"{task}_c1_s0")
    assert (replay.diverged_at, replay.changed) == (None, None)
    assert replay.video.read_bytes().startswith(b"\x1a\x45\xdf\xa3")


@pytest.mark.slow
def test_a_replay_says_at_which_step_it_diverged(run, cli, tmp_path):
    path = shutil.copytree(run.folder, tmp_path / "copy") / "episodes/knob-turn_c1_s0.json"
    record = json.loads(path.read_text())
    path.write_text(
        json.dumps(record | {"trace": record["trace"][:29] + "x" + record["trace"][30:]})
    )
    result = cli("replay", "copy", "knob-turn_c1_s0")
    assert (result.exit_code, "diverged at step 7" in result.stdout) == (1, True)
    assert 'Did you mean "knob-turn_c1_s0"' in cli("replay", "copy", "knob-turn_c1_s9").stderr


@pytest.mark.slow
def test_every_task_tells_its_story_and_a_replayed_episode_has_its_video(run, open_report):
    gridpatrol.replay(run.folder, "pylon-inspection_c1_s0")
    page = open_report(run.folder, "#status=with+a+video", "phone")
    expect(page.locator(".episode:has(.video)", has_text="pylon-inspection")).to_have_count(1)
    for task in [*TASKS, "pylon-inspection"]:
        open_report(run.folder, f"#episode={task}_c1_s0", "phone")
        expect(page.locator("#viewer-title")).to_contain_text(task)
        assert "2 s" in page.inner_text(".told")
        assert page.locator(".frames button").count() == 4
    play = "video => { video.muted = true; return video.play().then(() => video.videoWidth) }"
    assert page.locator("video").evaluate(play) == 960


@pytest.fixture(scope="module")
def artefact(tmp_path_factory):
    """A run with a user's own controller, zipped on one machine and unzipped on another."""
    root = tmp_path_factory.mktemp("machines")
    (checkout := root / "ci/robot").mkdir(parents=True)
    (checkout / "mine.py").write_text(SNAPPER)
    (checkout / "gate.yaml").write_text(GATE)
    gridpatrol.run(checkout / "gate.yaml", out=root / "ci/results", workers=1)
    shutil.unpack_archive(
        shutil.make_archive(root / "results", "zip", root / "ci/results"),
        folder := root / "home/Down loads/it's 100% é",
    )
    shutil.move(checkout, root / "home/robot")
    shutil.rmtree(root / "ci")
    return folder


@pytest.mark.slow
def test_the_command_of_a_moved_run_works_as_copied(artefact, open_report, cli, monkeypatch):
    page = open_report(artefact, "#episode=gate_c1_s0")
    page.click(".command button")
    expect(page.locator(".command button")).to_have_text("Copied")
    program, *words = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    assert "since it needs mine.py" in page.inner_text(".command + .hint")
    monkeypatch.chdir(artefact.parents[1] / "robot")
    assert (program, "It matched the run" in cli(*words).stdout) == ("gridpatrol", True)


@pytest.mark.slow
@pytest.mark.parametrize("screen", ["desktop", "phone"])
def test_the_page_alone_tells_a_story_that_the_keyboard_can_scrub(
    artefact, open_report, screen, tmp_path
):
    shutil.copy(artefact / "report.html", tmp_path)
    page = open_report(tmp_path, screen=screen)
    for link in ("#objections a", ".episode a"):
        page.press(link, "Enter")
    expect(page.locator(".told")).to_contain_text("0 of 1 string photographed well")
    assert "limit: at least 2.5 m" in page.inner_text(".timelines")
    assert "insulator" in page.inner_text(".legend")
    assert re.search(
        r"1 s.*rejected.*filled \d+%.* must fill 25%", page.inner_text(".events"), re.S
    )
    expect(page.locator(".events img").first).to_be_visible()
    seen = []
    for key in ("Home", "End"):
        page.press(".scrubber input", key)
        dot = page.locator(".here")
        place = complex(*(float(dot.get_attribute(name)) for name in ("cx", "cy")))
        seen.append((place, page.locator(".frames svg svg").first.get_attribute("viewBox")))
    assert 2 < abs(seen[1][0] - seen[0][0]) < 2 * 3.25  # at 2 m/s, once it is up to speed
    assert seen[0][1] != seen[1][1] and "t=3.25" in page.url
    small = page.locator(".frames button > svg").first.bounding_box()
    page.press(".frames button >> nth=0", "Enter")
    assert page.locator("#enlarged > svg").bounding_box()["width"] > 1.8 * small["width"]
    for dialog in ("#enlarged", "#viewer"):
        page.keyboard.press("Escape")
        expect(page.locator(dialog)).to_be_hidden()
    expect(page).not_to_have_url(re.compile("episode="))
    expect(page.locator(".episode a")).to_be_focused()


@pytest.mark.slow
def test_a_flip_opens_beside_its_partner_when_the_baseline_is_gone(artefact, open_report, tmp_path):
    now, baseline = (shutil.copytree(artefact, tmp_path / name) for name in ("now", "base"))
    for name, old, new in (
        ("episodes/gate_c1_s0.json", '"failure","cause":"missed_string"', '"success","cause":null'),
        ("manifest.json", '"perception": "oracle"', '"perception": "blank"'),
    ):
        (baseline / name).write_text((baseline / name).read_text().replace(old, new))
    gridpatrol.compare(baseline, now)
    shutil.rmtree(baseline)
    page = open_report(now, name="comparison.html")
    assert page.inner_text("#differences tbody").split() == ["perception", "blank", "oracle"]
    page.click(".flip")
    expect(page.locator(".told .badge")).to_have_text(["failure", "success"])
    left, right = (frames.bounding_box() for frames in page.locator(".frames").all())
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]


@pytest.mark.slow
def test_frames_that_do_not_fit_come_from_the_folder_or_are_said_to_be_missing(
    artefact, open_report, tmp_path, monkeypatch
):
    monkeypatch.setattr("gridpatrol.report.page.embedded.MAX_BYTES", -1)
    folder = shutil.copytree(artefact, tmp_path / "变电站")
    gridpatrol.rebuild(folder)
    page = open_report(folder, "#episode=gate_c1_s0")
    assert page.locator(".frames image").first.get_attribute("href").startswith("frames/gate")
    shutil.copy(folder / "report.html", tmp_path)
    page = open_report(tmp_path, "#episode=gate_c1_s0")
    expect(page.locator(".side")).to_contain_text("Its frames did not fit in this page")


@pytest.mark.slow
def test_an_episode_of_release_0_1_0_shows_its_frames_and_its_path(open_report, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "stored/0.1.0/run", tmp_path / "run")
    gridpatrol.rebuild(folder)
    page = open_report(folder, "#episode=gate_c1_s0")
    expect(page.locator(".sheet img")).to_have_js_property("naturalWidth", 800)
    assert "to blame: controller" in page.inner_text(".told")
    expect(page.locator(".map svg")).to_be_visible()
