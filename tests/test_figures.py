"""The docs' figures: they are what the stored results give, and those are of today's tasks."""

import json
import re
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pytest

import gridpatrol
from gridpatrol.scenarios.tasks import TASKS

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "benchmarks"))
cli, docs, figure, markdown, rows = (
    import_module(f"figures.{name}") for name in ("cli", "docs", "figure", "markdown", "rows")
)
MARK = re.compile(r"\*\*Measured (?:on version (\d+) of `([\w-]+)`|with gridpatrol \d)")
MEASURED_ROW = re.compile(r"^\|.*\| [\d.,]+%?( \([\d-]+\))? \|", re.M)


def result(data, version=TASKS["knob-turn"].version):
    return figure.Result({"knob-turn": version}, "abc1234", "2027-01-01", "A CPU", 2, data)


def test_every_stored_result_is_of_a_figure_and_of_todays_tasks():
    stored = figure.stored_results()
    assert set(stored) <= set(docs.FIGURES)
    assert {name: r.outdated_tasks for name, r in stored.items() if r.outdated_tasks} == {}


def test_a_result_of_an_earlier_version_is_outdated():
    assert result([]).outdated_tasks == []
    assert result([], TASKS["knob-turn"].version - 1).outdated_tasks == ["knob-turn"]


def test_each_table_stands_once_and_is_what_its_results_give():
    texts, stored = [page.read_text() for page in docs.pages()], figure.stored_results()
    assert sorted(markdown.BLOCK.findall("\n".join(texts))) == sorted(docs.TABLES)
    for text in texts:
        assert text == markdown.with_tables(text, docs.TABLES, stored), "run benchmarks/figures"


@pytest.mark.parametrize("page", ["figures", "envelopes", "trust", "ablations"])
def test_any_other_table_of_numbers_is_marked_with_its_version(page):
    text = markdown.BLOCK.sub("", (ROOT / "docs" / f"{page}.md").read_text())
    for section in re.split(r"^#+ ", text, flags=re.M):
        if MEASURED_ROW.search(section):
            assert (mark := MARK.search(section)), section.partition("\n")[0]
            assert not mark[1] or int(mark[1]) <= TASKS[mark[2]].version


def test_a_table_that_loses_its_result_loses_its_numbers(stored_run):
    (cell,) = gridpatrol.rebuild(stored_run("run", "ssssssssfe")).cells
    stored = {"knob": result([{"label": "Mine", **rows.summarise(cell)}])}
    page = markdown.with_tables("<!-- table: knob -->\n<!-- end -->", docs.TABLES, stored)
    # The error counts as a failure. Clopper and Pearson give 44.4-97.5% for 8 of 10.
    assert "| Mine | 10 | 80% (44-97) |" in page and "1 `error`" in page and "abc1234" in page
    emptied = markdown.with_tables(page, docs.TABLES, {})
    assert "Not measured" in emptied and "80%" not in emptied


def test_a_rate_is_not_rounded_to_all_or_nothing():
    assert markdown.rate_text(999, 1000).startswith("99.9% ")


def test_a_trial_resumes_stores_nothing_and_goes_on_past_a_failure(tmp_path, monkeypatch, capsys):
    calls = []

    def count(job):
        calls.append(job.count(40))
        cell = {"episodes": calls[-1], "successes": 1, "causes": {}, "metrics": {}}
        return [{"label": "Mine", **cell}]

    def fail(job):
        raise gridpatrol.InputError("no such thing.")

    monkeypatch.setattr(cli, "RESULTS", tmp_path / "results")
    for name, measure in (("tickets", fail), ("knob", count)):
        monkeypatch.setitem(docs.FIGURES, name, replace(docs.FIGURES[name], measure=measure))
    monkeypatch.setattr(figure, "code_commit", lambda: "abc1234")
    words = ["--out", str(tmp_path), "--only", "tickets", "photos", "knob", "--trial"]
    assert [cli.main([*words, "--max-episodes", "2"]) for _ in range(2)] == [1, 1]
    out, err = capsys.readouterr()
    assert calls == [2] and not (tmp_path / "results").exists()
    assert "| Mine | 2 | 50% " in out and "needs --data" in out and "tickets: no such" in err
    assert json.loads((tmp_path / "knob-2/result.json").read_text())["commit"] == "abc1234"


def test_work_that_other_code_began_is_not_resumed(tmp_path, monkeypatch):
    monkeypatch.setattr(figure, "code_commit", lambda: "abc1234")
    assert [figure.claim(tmp_path / "begun") for _ in range(2)] == ["abc1234"] * 2
    monkeypatch.setattr(figure, "code_commit", lambda: "def5678")
    for folder in (tmp_path / "begun", tmp_path):  # the second holds work of unknown origin
        with pytest.raises(gridpatrol.InputError, match="other code than def5678"):
            figure.claim(folder)


def test_the_code_of_another_checkout_is_not_measured(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(figure, "ROOT", tmp_path)
    assert cli.main(["--out", str(tmp_path), "--only", "photos"]) == 2
    assert "not the checkout's code" in capsys.readouterr().err
