"""`report.html` in a real browser, on invented episodes."""

import re
from itertools import combinations

import pytest
from playwright.sync_api import expect

import gridpatrol
from gridpatrol.report.numbers import number_text

pytestmark = pytest.mark.slow
HOSTILE = "</script><img src=x onerror=alert(1)>{{ 7*7 }}"
SCREENS = pytest.mark.parametrize("screen", ["desktop", "phone"])
REQUIRED = {"require.success_rate": {"min": 0.8}, "require.failures": {"max": 2}}
GRID = {
    "vary.world.torque_nm": None,
    "vary.world.glare_lux": [0, 100, 400, 3000, 20000],
    "vary.world.lighting": ["normal", "dim", "glare"],
}
BOXES = "all => all.map(one => one.getBoundingClientRect().toJSON())"


@pytest.fixture
def gate(stored_run):
    """Its last three cells fail two requirements each, and the other twelve are undecided."""
    folder = stored_run("run", *["sfs"] * 12, *["fff"] * 3, name="gate", **GRID, **REQUIRED)
    return gridpatrol.rebuild(folder).folder


def column(page, number):
    return page.locator(f".episode td:nth-child({number})").all_inner_texts()


@SCREENS
def test_the_first_screen_has_every_failure_and_folds_the_undecided(gate, open_report, screen):
    page = open_report(gate, screen=screen)
    failures = page.locator("#objections li")
    assert failures.count() == 6
    assert "success_rate is 0% (0%-71%), and must be at least 80%" in failures.first.inner_text()
    assert failures.last.bounding_box()["y"] < page.viewport_size["height"]
    assert page.inner_text("#undecided").startswith("12 requirements are undecided")
    assert page.locator("#undecided li:visible").count() == 0
    page.click("#requirements .unfold")
    assert page.locator("#requirements tbody tr:visible").count() == 30


def test_everything_leads_to_its_episodes_and_back_returns(gate, open_report):
    page = open_report(gate)
    for place, cell in {
        "#objections a >> nth=2": "20000, world.lighting=dim",
        ".cells tbody tr >> nth=3": "100, world.lighting=normal",
        ".point >> nth=2": "400, world.lighting=normal",
        ".heat a >> nth=10": "3000, world.lighting=dim",
    }.items():
        page.click(place)
        assert page.inner_text("#count") == f"3 of 45 episodes, in gate, world.glare_lux={cell}."
        expect(page.locator("#list")).to_be_in_viewport()
        page.go_back()
        expect(page.locator("#count")).to_have_text("45 of 45 episodes.")
        expect(page.locator(place)).to_be_in_viewport()


def test_the_address_holds_the_filters_and_the_episode(gate, open_report):
    page = open_report(gate)
    page.keyboard.press("/")
    page.keyboard.type("lux>=3000")
    page.select_option("#status", "success")
    page.press(".episode a >> nth=0", "Enter")
    expect(page.locator("#viewer-title")).to_contain_text("gate_c10_s0")
    page.keyboard.press("j")
    expect(page.locator("#viewer-title")).to_contain_text("gate_c10_s2")
    page.click("text=Copy Markdown")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert "file:" not in copied
    pasted = re.search(r"`report\.html(#[^`]*)`", copied)[1]
    other = open_report(gate, pasted, "phone")
    expect(other.locator("#viewer-title")).to_contain_text("gate_c10_s2")
    assert other.text_content("#count") == "6 of 45 episodes."
    for count in (6, 6, 18, 45):  # the letters of the search are one step
        page.go_back()
        expect(page.locator("#count")).to_have_text(f"{count} of 45 episodes.")
    expect(page.locator("#viewer")).to_be_hidden()


def test_numbers_sort_and_filter_as_numbers(gate, open_report):
    page = open_report(gate)
    for values in (["0", "100", "400", "3000", "20000"], ["20000", "3000", "400", "100", "0"]):
        page.click("#list th >> text=world.glare_lux")
        assert list(dict.fromkeys(column(page, 3))) == values
    for text, count in {
        "glare_lux=0": 9,
        "400": 9,
        "40": 0,
        "glare_lux < 3e3 SLIPPED": 9,
        "gate, world.glare_lux=100, world.lighting=dim": 3,
        "seed!=1 time_s<=7": 30,
    }.items():
        page.fill("#search", text)
        assert (text, page.locator(".episode").count()) == (text, count)
    page.fill("#search", "speed>3")
    assert 'No metric or setting is called "speed"' in page.inner_text("#count")
    for _ in range(2):
        page.click(".cells th >> text=world.glare_lux")
    assert page.inner_text(".cells tbody td:nth-child(2)") == "20000"


def test_the_script_writes_a_number_as_python_does(gate, open_report):
    values = [0, 1, -0.0004, 0.125, 0.285, 0.995, 2.675, 12.25, 99.96, 1000, 1234.5, 1e-8, 3e9]
    cases = [(value, style) for value in values for style in ("plain", "share", "score")]
    written = open_report(gate).evaluate("all => all.map(one => numberText(...one))", cases)
    assert written == [number_text(*case) for case in cases]
    assert written[21:24] == ["12.3", "1,225%", "12.25"]


@pytest.mark.parametrize(
    "values",
    [[0, 100, 400, 3000, 20000], [1, 10, 100, 1000], list(range(0, 6000, 250)), [0.123456789, 9]],
    ids=["zero and uneven", "decades", "many", "long"],
)
def test_no_label_of_a_plot_overprints_another_on_a_phone(stored_run, open_report, values):
    vary = {"vary.world.torque_nm": None, "vary.world.glare_lux": values}
    folder = gridpatrol.rebuild(stored_run("run", *["s"] * len(values), **vary)).folder
    figure = open_report(folder, screen="phone").locator("figure").first
    for selector in (".tick", ".point"):
        boxes = figure.locator(selector).evaluate_all(BOXES)
        slack = 4 if selector == ".point" else 0
        for a, b in combinations(boxes, 2):
            gaps = (max(a[p] - b[q], b[p] - a[q]) for p, q in (("x", "right"), ("y", "bottom")))
            assert max(gaps) >= -slack
    assert len(boxes) == len(values)
    labels = figure.locator(".tick").all_inner_texts()
    assert set(map(str, values)) <= set(labels) or "are labelled" in figure.inner_text()


def test_a_plot_shows_the_required_level_and_a_points_values(gate, open_report):
    page = open_report(gate)
    plot, barred = (page.locator(name).first.bounding_box() for name in (".plot", ".forbidden"))
    assert barred["height"] / plot["height"] == pytest.approx(0.8, abs=0.01)
    page.hover(".point >> nth=1")
    assert "glare_lux=100, world.lighting=normal\nSuccess 67% (9%-99%)" in page.inner_text("#tip")
    page = open_report(gate, screen="phone")
    page.tap(".point >> nth=4")
    assert "Success 0% (0%-71%), fail" in page.inner_text("#tip") and "#" not in page.url
    page.tap("#tip a")
    assert page.url.endswith("#cell=13")


def test_a_users_text_stays_text_and_a_long_list_has_pages(stored_run, open_report):
    folder = stored_run("run", "s" * 59 + "f", "s" * 58 + "ee", name=HOSTILE, **REQUIRED)
    page = open_report(gridpatrol.rebuild(folder).folder, screen="phone")
    assert page.inner_text("h1") == "ERROR"
    for place in ("#scenario-1 h2", "#envelopes", "#tested h3"):
        assert page.inner_text(place).startswith(HOSTILE)
    assert page.inner_text("#count") == "120 of 120 episodes; these are 1 to 50."
    page.click("#pages >> text=Last")
    assert page.locator(".episode").count() == 20
    page.click("#objections a")
    page.click(".episode >> nth=0")
    expect(page.locator("#viewer pre")).to_contain_text("ValueError: <b>")
    assert HOSTILE in page.inner_text("#viewer-title")
