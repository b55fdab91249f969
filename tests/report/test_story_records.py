"""What is kept of an episode's story, and how it is written."""

import math

import numpy as np
import pytest

import gridpatrol
from gridpatrol.interfaces.episode import Outcome
from gridpatrol.interfaces.story import Event, Reason, Timeline
from gridpatrol.report.numbers import reason_text
from gridpatrol.runs.story import MAX_SAMPLES, Story


def test_a_long_timeline_keeps_its_ends_its_peak_and_its_trough():
    force = Timeline("Force", "N", max=np.float32(80))
    for step in range(5000):
        force.add(step / 100, {1234: 93, 4321: -7, 77: math.nan}.get(step, 10))
    outcome = Outcome.of({"rammed": True}, [], 50, 60).with_story(
        {"rammed": force.reason("{value} is over {limit}. {braces} stay.")},
        [force],
        [Event(np.float32(2), "Step 1", "step")],
    )
    story = Story.model_validate_json(Story.of(outcome).model_dump_json())
    samples = dict(zip(story.timelines[0].times_s, story.timelines[0].values, strict=True))
    assert len(samples) <= MAX_SAMPLES
    assert samples.items() >= {0: 10, 12.34: 93, 43.21: -7, 49.99: 10}.items()
    assert reason_text(story.reason) == "93 N is over 80 N. {braces} stay."


@pytest.mark.parametrize(
    ("numbers", "text"),
    [
        ((2.4996, 2.5, "m"), "2.4996 m, 2.5 m"),
        ((0.2, 1 / 6, "%"), "20%, 17%"),
        ((12.25, 5, "°"), "12.3°, 5°"),
        ((12345.6, 3), "12,346, 3"),
    ],
)
def test_a_reason_has_the_digits_that_tell_its_value_from_its_limit(numbers, text):
    assert reason_text(Reason("{value}, {limit}", *numbers)) == text


@pytest.mark.parametrize(("cells", "plots"), [(["ss"], 0), (["ss", "ee"], 0), (["ss", "sf"], 2)])
def test_a_plot_with_one_point_is_not_drawn(stored_run, cells, plots):
    page = (gridpatrol.rebuild(stored_run("run", *cells)).folder / "report.html").read_text()
    assert page.count('<div class="plot">') == plots


@pytest.mark.parametrize(("values", "worst"), [([3, 12, 2], (12, 10)), ([3, 0, 9], (0, 1))])
def test_a_timeline_with_two_limits_blames_the_one_that_was_broken(values, worst):
    timeline = Timeline("speed", "m/s", min=1, max=10)
    for time_s, value in enumerate([float("nan"), *values]):
        timeline.add(time_s, value)
    reason = timeline.reason("{value}")
    assert (reason.value, reason.limit) == worst
