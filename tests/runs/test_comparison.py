import json
from xml.etree import ElementTree

import pytest

import gridpatrol
from gridpatrol.runs.comparison import store_comparison


def edit_manifest(folder, change):
    manifest = json.loads((folder / "manifest.json").read_text())
    change(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


def gated(baseline, folder):
    """The results of a folder, as if it had been run with --baseline."""
    edit_manifest(folder, lambda manifest: manifest.update(baseline=str(baseline)))
    store_comparison(folder, gridpatrol.compare(baseline, folder))
    return gridpatrol.rebuild(folder)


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
    same, worse = "s" * 10, "f" * 5 + "s" * 5
    assert gridpatrol.compare(stored_run("a", same), stored_run("b", worse)).verdict == "fail"
    mixed, other = "s" * 8 + "ff", "s" * 5 + "fffss"  # flips in five other worlds
    many = gridpatrol.compare(stored_run("c", same, mixed), stored_run("d", worse, other))
    assert many.cells[0].p_worse >= 1 - (31 / 32) ** 2  # either cell could lose five by chance
    assert many.verdict == "undecided"


def test_six_worlds_in_ten_lost_in_every_cell_fail(stored_run):
    now = stored_run("now", *["ffssfsfsff"] * 4)
    results = gated(stored_run("base", *["s" * 10] * 4), now)
    assert (results.exit_status, results.comparison.overall.p_worse) == (1, 1 / 2**6)
    assert "24 lost and 0 gained, of 40 pairs in 10 worlds" in (now / "summary.md").read_text()


def test_a_loss_that_no_cell_shows_alone_fails_on_all_together(stored_run):
    cells = ["ss" * n + "ff" + "ss" * (4 - n) for n in range(4)]
    results = gated(stored_run("base", *["s" * 10] * 4), stored_run("now", *cells))
    assert [cell.verdict for cell in results.cells] == ["undecided"] * 4
    assert (results.verdict, results.comparison.overall.p_worse) == ("fail", 1 / 2**8)
    failed = ElementTree.parse(results.folder / "junit.xml").findall(".//failure[@type='fail']")
    assert [case.text.partition(":")[0] for case in failed] == ["All cells together"]


def test_two_worlds_lost_in_every_cell_are_two_pieces_of_evidence_and_not_eight(stored_run):
    baseline, now = stored_run("base", *["s" * 10] * 4), stored_run("now", *["ff" + "s" * 8] * 4)
    comparison = gridpatrol.compare(baseline, now)
    assert (comparison.verdict, comparison.overall.p_worse) == ("undecided", 1 / 4)


@pytest.mark.parametrize(
    ("before", "now", "status", "words"),
    [
        ("s" * 40, "f" + "s" * 39, 3, "a loss of 5 points is not ruled out"),
        ("s" * 150, "f" + "s" * 149, 0, "not significantly worse"),
        ("sf" + "s" * 8, "fs" + "s" * 8, 0, "changes by +0.0 points"),
    ],
    ids=["one in 40", "one in 150", "level"],
)
def test_a_loss_on_balance_is_undecided_unless_it_is_shown_to_be_small(
    cli, stored_run, before, now, status, words
):
    result = cli("compare", stored_run("base", before), stored_run("now", now))
    assert (result.exit_code, words in result.stdout) == (status, True)


def test_a_comparison_says_which_libraries_differ(cli, stored_run):
    baseline, now = stored_run("base", "ss"), stored_run("now", "ss")
    assert "versions differ" not in cli("compare", baseline, now).stdout
    edit_manifest(baseline, lambda manifest: manifest["versions"].update(numpy="1.0.7"))
    gated(baseline, now)
    texts = [(now / name).read_text() for name in ("summary.md", "report.html")]
    for text in (cli("compare", baseline, now).stdout, cli("report", now).stdout, *texts):
        changes = text.partition("versions differ")[2].splitlines()[0]
        assert " 1.0.7." in changes and "scipy" not in changes


def test_a_comparison_says_which_settings_and_files_differ(cli, stored_run):
    baseline, now = stored_run("base", "ss"), stored_run("now", "ss", perception="blank")
    for folder, sha256 in ((baseline, "a"), (now, "b")):
        inputs = [{"path": f"{folder}/gains.json", "sha256": sha256}]
        edit_manifest(folder, lambda manifest, inputs=inputs: manifest.update(inputs=inputs))
    lines = cli("compare", baseline, now).stdout.splitlines()
    assert [line.partition(": ")[2] for line in lines if line.startswith("Differs")] == [
        "perception: oracle -> blank.",
        "the file gains.json: one content -> another.",
    ]


def test_compare_writes_a_page_and_leaves_the_runs_own_verdict(cli, stored_run):
    baseline, now = stored_run("base", "s" * 6), stored_run("now", "f" * 6)
    assert f"Report: {now}/comparison.html" in cli("compare", baseline, now).stdout
    assert "<h1>FAIL</h1>" in (now / "comparison.html").read_text()
    assert gridpatrol.rebuild(now).is_unjudged


def test_a_baseline_of_an_older_task_version_is_refused_with_the_reason(cli, stored_run):
    baseline = stored_run("base", "ss")
    edit_manifest(baseline, lambda manifest: manifest["scenarios"][0].update(task_version=0))
    planned = ("run", "knob-turn", "--dry-run", "--baseline", baseline)
    for result in (cli("compare", baseline, stored_run("now", "ss")), cli(*planned)):
        assert result.exit_code == 2
        assert "the baseline's version 0. A new version has other worlds" in result.stderr


def test_a_failed_comparison_does_not_call_an_undecided_requirement_met(stored_run):
    now = stored_run("now", "f" * 6 + "s" * 4, **{"require.success_rate": {"min": 0.5}})
    gated(stored_run("base", "s" * 10), now)
    reason = json.loads((now / "results.json").read_text())["reason"]
    assert reason == "It is significantly worse than the baseline."


def test_episodes_are_paired_by_world_and_errors_are_not_dropped(stored_run):
    (cell,) = gridpatrol.compare(stored_run("a", "ffsss"), stored_run("b", "ssef", seed=2)).cells
    assert (cell.pairs, cell.errors, cell.flips, cell.verdict) == (2, 1, [], "error")


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"world.lighting": "dim"}, '"world.lighting" is dim'),
        ({"rules.time_limit_s": 5}, '"rules.time_limit_s" is 5'),
        ({"seed": 50}, "shares no seed"),
        ({"episodes": 9}, "missing"),
    ],
)
def test_runs_that_cannot_be_compared_are_refused_with_the_reason(stored_run, settings, reason):
    with pytest.raises(gridpatrol.InputError, match=reason):
        gridpatrol.compare(stored_run("a", "ss"), stored_run("b", "ss", **settings))


@pytest.mark.slow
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


def test_an_error_in_a_world_that_the_baseline_lacks_is_not_dropped(stored_run):
    assert gridpatrol.compare(stored_run("a", "ss"), stored_run("b", "sse")).verdict == "error"


def test_a_gain_elsewhere_does_not_hide_a_cell_that_is_too_small_to_test(stored_run):
    comparison = gridpatrol.compare(stored_run("a", "sss", "fff"), stored_run("b", "fff", "sss"))
    assert (comparison.overall.verdict, comparison.verdict) == ("pass", "undecided")


def test_a_loss_among_too_few_pairs_to_test_is_undecided(stored_run):
    baseline = stored_run("base", "sss")
    assert gridpatrol.compare(baseline, stored_run("worse", "fff")).verdict == "undecided"
    assert gridpatrol.compare(baseline, stored_run("same", "sss")).verdict == "pass"


@pytest.mark.slow
def test_runs_with_different_goals_are_not_paired(tmp_path):
    for goal in ("inspect", "approach"):
        settings = {"goal": goal, "perception": "blank", "rules.time_limit_s": 1}
        gridpatrol.run("pylon-inspection", out=tmp_path / goal, episodes=1, settings=settings)
    with pytest.raises(gridpatrol.InputError, match="goal"):
        gridpatrol.compare(tmp_path / "inspect", tmp_path / "approach")


def test_a_lone_cells_regression_is_told_and_counted_once(cli, stored_run):
    baseline, now = stored_run("base", "s" * 6), stored_run("now", "f" * 6)
    assert cli("compare", baseline, now).stdout.count("6 lost") == 1
    gated(baseline, now)
    assert len(ElementTree.parse(now / "junit.xml").findall(".//failure")) == 1
    assert "All cells together" not in (now / "report.html").read_text()
