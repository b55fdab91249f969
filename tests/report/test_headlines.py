from dataclasses import replace

import gridpatrol
from gridpatrol.report.tested import tested_lines as lines_of
from gridpatrol.report.verdict_wording import reason
from gridpatrol.report.wording import episode_text
from gridpatrol.runs.records import EpisodeRecord


def test_a_failed_requirement_is_named_before_an_undecided_comparison(stored_run):
    now = stored_run("now", "fff", **{"require.success_rate": {"min": 0.8}})
    comparison = gridpatrol.compare(stored_run("base", "sss"), now)
    results = replace(gridpatrol.rebuild(now), comparison=comparison)
    assert reason(results).startswith("A requirement is not met. It is worse than the baseline")


def test_a_comparisons_page_has_the_verdict_of_the_command(cli, stored_run):
    now = stored_run("now", "fff", **{"require.success_rate": {"min": 0.8}})
    assert cli("compare", stored_run("base", "sss"), now).exit_code == 3
    assert "<h1>UNDECIDED</h1>" in (now / "comparison.html").read_text()


def test_a_range_is_called_drawn_and_not_fixed():
    settings = {"world.wind_mps": {"uniform": [0, 6]}, "world.lighting": "fog"}
    line = next(lines_of(gridpatrol.plan("pylon-inspection", settings=settings)))
    fixed, _, drawn = line.partition(" Drawn: ")
    assert "world.lighting=fog" in fixed and "wind_mps" not in fixed
    assert "world.wind_mps=" in drawn and "lighting" not in drawn


def test_an_error_of_several_lines_is_told_from_its_first():
    traceback = "Traceback:\n  File x\nlib.ShapeError: bad input\nrank 3\n  See the manual.\n"
    record = EpisodeRecord(
        episode="a_c1_s0", seed=0, status="error", cause="ShapeError", traceback=traceback
    )
    assert episode_text(record) == "lib.ShapeError: bad input … See the manual."
