"""Replays, and `report.html` in a real browser."""

import json
import shutil

import pytest
from playwright.sync_api import sync_playwright

import gridpatrol
from gridpatrol.scenarios.tasks import TASKS

HOSTILE = "</script><img src=x onerror=alert(1)>{{ 7*7 }}"
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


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


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def open_report(browser):
    """Offline and at a phone's width. Any script error, dialogue or request fails the test."""
    page, troubles = browser.new_page(viewport={"width": 375, "height": 700}, offline=True), []
    for event in ("pageerror", "dialog"):
        page.on(event, lambda trouble: troubles.append(trouble))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or troubles.append(r.url))

    def open_page(folder):
        page.goto((folder / "report.html").as_uri())
        return page

    yield open_page
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.close()
    assert troubles == []


@pytest.mark.slow
def test_a_failure_shows_its_path_frames_command_and_video(run, open_report):
    gridpatrol.replay(run.folder, "pylon-inspection_c1_s0")
    page = open_report(run.folder)
    assert (
        page.locator(".details img").evaluate("image => image.decode().then(() => image.width)")
        > 200
    )
    assert page.locator(".details .path").get_attribute("d").count(",") > 5
    assert (
        page.locator(".details code").inner_text()
        == f"gridpatrol replay '{run.folder}' pylon-inspection_c1_s0"
    )
    assert (
        page.locator("video").evaluate(
            "video => { video.muted = true; return video.play().then(() => video.videoWidth) }"
        )
        == 960
    )


@pytest.mark.slow
def test_the_page_opens_with_its_verdict_and_its_list_sorts_and_filters(stored_run, open_report):
    folder = stored_run(
        "run", "s" * 59 + "f", "s" * 58 + "ee", name=HOSTILE, **{"require.failures": {"max": 0}}
    )
    gridpatrol.rebuild(folder)
    page = open_report(folder)
    rows = page.locator("tr.episode")
    assert (page.inner_text("h1"), page.inner_text("#reason")) == (
        "ERROR",
        "An episode ended in an error.",
    )
    assert page.locator("h2").nth(1).inner_text().startswith(HOSTILE)
    assert page.inner_text("#envelopes").startswith(HOSTILE)
    assert page.locator(".plot circle").count() == 4
    assert (rows.count(), "ValueError: <b>" in page.inner_text(".details pre")) == (50, True)
    page.click("#more")
    assert rows.count() == 120
    for seed in ("0", "59"):
        page.click("th >> text=Seed")
        assert rows.first.locator("td").nth(1).inner_text() == seed
    page.fill("#search", "SLIPPED")
    assert rows.count() == 1
    page.select_option("#status", "success")
    assert rows.count() == 0
