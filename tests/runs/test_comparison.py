import pytest
from scipy import stats

import gridpatrol
from gridpatrol.runs.comparison import holm, p_worse


@pytest.mark.parametrize(("lost", "gained"), [(5, 0), (9, 2), (1, 6)])
def test_the_test_is_scipys_exact_one(lost, gained):
    assert p_worse(lost, gained) == pytest.approx(
        stats.binomtest(lost, lost + gained, alternative="greater").pvalue
    )


def test_holms_adjustment_matches_a_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_a_regression_exits_1_and_lists_each_flip_with_its_replay(cli, stored_run):
    before = stored_run("my base", "sssssssssf")
    after = stored_run("now", "sfffffffss", perception="blank")
    result = cli("compare", before, after)
    assert result.exit_code == 1
    assert "7 lost and 1 gained" in result.stdout
    assert f"slipped -> success: gridpatrol replay {after} knob-turn_c1_s9" in result.stdout
    assert result.stdout.count("gridpatrol replay") == 8
    assert cli("compare", after, before).exit_code == 0


def test_what_is_significant_alone_is_not_among_many_cells(stored_run):
    same, worse = "ssssss", "sfffff"
    assert gridpatrol.compare(stored_run("a", same), stored_run("b", worse)).verdict == "fail"
    many = gridpatrol.compare(stored_run("c", same, same, same), stored_run("d", same, worse, same))
    assert (many.verdict, many.cells[1].p_worse) == ("pass", pytest.approx(3 / 32))


def test_episodes_are_paired_by_world_and_errors_are_not_dropped(stored_run):
    (cell,) = gridpatrol.compare(stored_run("a", "ffsss"), stored_run("b", "ssef", seed=2)).cells
    assert (cell.pairs, cell.errors, cell.flips, cell.verdict) == (2, 1, [], "error")


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"world.lighting": "dim"}, '"world.lighting" is dim'),
        ({"seed": 50}, "shares no seed"),
        ({"episodes": 9}, "missing"),
    ],
)
def test_runs_that_cannot_be_compared_are_refused_with_the_reason(stored_run, settings, reason):
    with pytest.raises(gridpatrol.InputError, match=reason):
        gridpatrol.compare(stored_run("a", "ss"), stored_run("b", "ss", **settings))


def test_a_run_fails_against_a_better_baseline_and_its_rebuilt_reports_agree(stored_run, tmp_path):
    settings = {
        "perception": "blank",
        "controller": "idle",
        "rules.time_limit_s": 1,
        "cameras.size_px": [32, 32],
    }
    baseline = stored_run("base", "sssss", **{"rules.time_limit_s": 1})
    results = gridpatrol.run(
        "knob-turn",
        out=tmp_path / "now",
        episodes=5,
        settings=settings,
        vary={"world.torque_nm": [0.2]},
        baseline=baseline,
        workers=1,
    )
    assert results.exit_status == gridpatrol.rebuild(tmp_path / "now").exit_status == 1
    assert "significantly worse" in (tmp_path / "now/summary.md").read_text()
    assert gridpatrol.merge(tmp_path / "now", out=tmp_path / "copy").exit_status == 1
    (tmp_path / "now/comparison.json").unlink()  # as after Ctrl-C
    assert gridpatrol.rebuild(tmp_path / "now").exit_status == 3


def test_a_cell_is_paired_with_the_baselines_most_alike_or_else_refused(stored_run):
    alone = {"vary.world.torque_nm": [0.2]}
    both = {"vary.perception": ["blank", "oracle"], **alone}
    baseline = stored_run("base", "ffffff", "ssssss", perception=None, **both)
    comparison = gridpatrol.compare(baseline, stored_run("now", "ffffff", perception="oracle"))
    assert (comparison.verdict, comparison.unpaired) == ("fail", 1)
    with pytest.raises(gridpatrol.InputError, match="as like the baseline's"):
        gridpatrol.compare(baseline, stored_run("other", "ffffff", perception="knob"))


def test_a_loss_among_too_few_pairs_to_test_is_undecided(stored_run):
    baseline = stored_run("base", "sss")
    assert gridpatrol.compare(baseline, stored_run("worse", "fff")).verdict == "undecided"
    assert gridpatrol.compare(baseline, stored_run("same", "sss")).verdict == "pass"


def test_runs_with_different_goals_are_not_paired(tmp_path):
    for goal in ("inspect", "approach"):
        settings = {"goal": goal, "perception": "blank", "rules.time_limit_s": 1}
        gridpatrol.run("pylon-inspection", out=tmp_path / goal, episodes=1, settings=settings)
    with pytest.raises(gridpatrol.InputError, match="goal"):
        gridpatrol.compare(tmp_path / "inspect", tmp_path / "approach")
