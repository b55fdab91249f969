import itertools
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

import gridpatrol
from gridpatrol.report.budget import budgets_of
from gridpatrol.runs.envelopes import largest_box

GOOD, OPEN, BAD = "s" * 20, "s" * 19 + "f", "sf" * 10
LUX = {"vary.world.torque_nm": None, "vary.world.illuminance_lux": [1, 5, 100]}


@given(arrays(bool, array_shapes(max_dims=3, max_side=4)))
def test_the_largest_box_is_what_trying_every_box_gives(is_good):
    spans = (itertools.combinations(range(side + 1), 2) for side in is_good.shape)
    blocks = (is_good[tuple(slice(*ends) for ends in box)] for box in itertools.product(*spans))
    size, box = largest_box(is_good)
    assert size == max(block.size * block.all() for block in blocks)
    assert not size or np.sum(is_good[tuple(slice(a, b + 1) for a, b in box)]) == size


def texts(folder):
    gridpatrol.rebuild(folder)
    return [
        found["text"] for found in json.loads((folder / "results.json").read_text())["envelopes"]
    ]


@pytest.mark.parametrize(
    ("cells", "text"),
    [
        (
            (BAD, GOOD, GOOD),
            "down to 5 lux, at the values tested. It is below that at illuminance 1 lux.",
        ),
        (
            (GOOD, GOOD, OPEN),
            "up to 5 lux, at the values tested. More episodes would be needed to judge 1 cell.",
        ),
        (
            (GOOD, BAD, GOOD),
            "1 lux, at the values tested. It is below that at illuminance 5 lux.",
        ),
        (("s" * 16,) * 3, "is not shown anywhere. More episodes would be needed to judge 3 cells."),
        (
            (GOOD, GOOD, "s" * 19 + "e"),
            "up to 5 lux, at the values tested. More episodes would be needed to judge 1 cell.",
        ),
    ],
)
def test_an_envelope_claims_only_what_the_intervals_support(stored_run, cells, text):
    (found,) = texts(stored_run("run", *cells, **LUX))
    assert found.startswith("success ≥ 80%")
    assert found.endswith(text)


def test_a_pair_has_one_sentence_and_a_heat_map_at_the_required_level(stored_run):
    both = LUX | {"vary.world.view_angle_deg": [0, 30, 50], "require.success_rate": {"min": 0.7}}
    folder = stored_run("run", BAD, BAD, BAD, OPEN, GOOD, BAD, GOOD, GOOD, GOOD, **both)
    sentence = (
        "success ≥ 70% for illuminance from 100 down to 5 lux and view angle from 0 up to 30°,"
    )
    assert texts(folder)[0].startswith(sentence)
    page = (folder / "report.html").read_text()
    assert sentence in page
    assert page.count('<table class="heat">') == 2


def test_degraded_cells_make_a_curve_for_each_kind_of_error_beside_the_model(stored_run):
    vary = {"vary.world.torque_nm": None, "perception": None, "vary.perception": ["oracle", "knob"]}
    folder = stored_run("run", GOOD, BAD, OPEN, BAD, **vary, **{"vary.degrade.shift_px": [0, 9]})
    (budget,) = budgets_of(gridpatrol.rebuild(folder))
    assert [(px, cell.metrics["success_rate"].value) for px, cell in budget.curves["shift_px"]] == [
        (0, 1),
        (9, 0.5),
    ]
    assert budget.models["knob"].metrics["success_rate"].value == 0.95
    assert "Perception budget" in (folder / "report.html").read_text()


@pytest.mark.slow
def test_fixed_views_do_not_depend_on_the_controller(tmp_path):
    settings = {"fixed_views": 2, "rules.time_limit_s": 2, "cameras.size_px": [96, 64]}
    vary = {"controller": ["default", "idle"]}
    cells = gridpatrol.run(
        "knob-turn", out=tmp_path, episodes=1, settings=settings, vary=vary
    ).cells
    flown, fixed = ({cell.metrics[name].value for cell in cells} for name in ("miou", "fixed_miou"))
    assert (len(flown), len(fixed)) == (2, 1)
    assert "fixed_miou" in (tmp_path / "episodes.csv").read_text()
