"""How a cell sums up its episodes, and what the reports then show."""

import csv
import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from scipy import stats

import gridpatrol
from gridpatrol.interfaces.episode import Metric
from gridpatrol.report.terminal import run_summary
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.results import cell_result, compute_results
from gridpatrol.scenarios.requirements import Bounds


def cell_of(folder, metric, values, **changes):
    """The folder's first cell, had its task one more metric with these values."""
    run = RunFolder(folder)
    manifest = run.manifest()
    plan = manifest.scenarios[0].model_copy(update={"metrics": (metric,), **changes})
    records = {
        key: record.model_copy(update={"metrics": {metric.name: value}})
        for (key, record), value in zip(run.records(manifest).items(), values, strict=True)
    }
    return cell_result(plan, 0, records)


@pytest.mark.parametrize(
    ("summary", "value"), [("count", 9), ("least", 1), ("most", 6), ("mean", 3)]
)
def test_each_kind_of_metric_is_summed_up_in_its_own_way(stored_run, summary, value):
    cell = cell_of(stored_run("run", "sfs"), Metric("a.b", summary), [2, 6, 1])
    assert cell.metrics["a.b"].value == value


def test_shares_that_agree_still_have_a_wide_interval(stored_run):
    cell = cell_of(stored_run("run", "sss"), Metric("a.b", "mean", is_share=True), [1, 1, 1])
    assert cell.metrics["a.b"].low == pytest.approx(stats.binomtest(3, 3).proportion_ci().low)


def test_a_least_value_under_its_bound_fails_while_episodes_are_missing(stored_run):
    folder, required = stored_run("run", "s", episodes=5), {"gap_m": Bounds(min=3)}
    assert cell_of(folder, Metric("gap_m", "least"), [2], require=required).verdict == "fail"


def test_a_rate_claims_nothing_while_an_episode_is_missing(stored_run):
    required = {"require.success_rate": {"min": 0.5}}
    folder = stored_run("run", "s" * 12, "s" * 11, **required)
    whole, lacking = gridpatrol.rebuild(folder).cells
    assert (whole.requirements[0].verdict, lacking.requirements[0].verdict) == ("pass", "undecided")
    assert "torque 0.2 N m, at the values tested" in (folder / "summary.md").read_text()
    failed = ElementTree.parse(folder / "junit.xml").findall(".//failure/..")
    assert [case.get("name") for case in failed] == [
        "success_rate at least 0.5",
        "the run is whole",
    ]


def test_a_shard_that_ran_nothing_does_not_pass(stored_run):
    run = RunFolder(stored_run("run", "", episodes=1))
    assert compute_results(run.path, run.manifest(), {}, is_shard=True).verdict == "undecided"


def test_the_reports_give_each_episodes_cause_and_each_cells_figures(stored_run, cli):
    folder = stored_run("run", "s" * 9 + "f", **{"require.safety_violations": {"max": 0}})
    terminal = cli("report", folder).stdout
    for text in (terminal, (folder / "summary.md").read_text()):
        assert "90% (55%-100%)" in text and "slipped 1" in text and "safety_violations 0." in text
    with (folder / "episodes.csv").open() as file:
        assert [row["cause"] for row in csv.DictReader(file)] == [""] * 9 + ["slipped"]
    # Each row of the matrix is a true class: 90 and 1 pixels, and 2 and 7.
    shares = re.findall(r">([\d.]+%)</td>", (folder / "report.html").read_text())
    assert shares == ["98.9%", "1.1%", "22.2%", "77.8%"]


def test_a_long_summary_is_cut_to_fit_a_comment(stored_run):
    torques = {"vary.world.torque_nm": [0.2 + number / 1000 for number in range(61)]}
    folder = stored_run("run", *"s" * 61, **torques)
    gridpatrol.rebuild(folder)
    summary = (folder / "summary.md").read_text()
    assert (summary.count("| knob-turn"), "1 more are in report.html" in summary) == (60, True)


def test_the_terminal_says_how_many_episodes_were_reused(stored_run):
    results = gridpatrol.rebuild(stored_run("run", "ss"))
    fresh, resumed = (list(map(str, run_summary(replace(results, reused=n)))) for n in (0, 2))
    assert [line for line in resumed if line not in fresh and "Table" not in line] == [
        "Reused 2 episodes that the folder held."
    ]
