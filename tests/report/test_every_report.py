"""What the terminal, summary.md and report.html must agree on, and junit.xml with them."""

import html
import json
import os
import re
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from xml.etree import ElementTree

import pytest

import gridpatrol
from gridpatrol.report.wording import replay_command
from gridpatrol.runs.comparison import load_comparison, store_comparison

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere names are Unicode")


def edit(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def edit_cell(folder, **changes):
    edit(folder / "manifest.json", lambda found: found["scenarios"][0]["cells"][0].update(changes))


@pytest.fixture
def reports(cli):
    def texts(folder):
        terminal = cli("report", folder).stdout
        files = ((folder / n).read_text("utf-8") for n in ("summary.md", "report.html"))
        return [terminal, *map(html.unescape, files)]

    return texts


def test_a_run_that_required_nothing_exits_0_and_shows_no_pass(stored_run, reports):
    folder = stored_run("run", "fff")
    terminal, summary, page = reports(folder)
    assert all("NOT JUDGED" in text and "PASS" not in text for text in (terminal, summary, page))
    assert '<header class="pass"' not in page and 'class="badge pass"' not in page
    cases = ElementTree.parse(folder / "junit.xml").findall(".//testcase")
    assert [[child.tag for child in case] for case in cases] == [["skipped"]]
    results, stored = gridpatrol.rebuild(folder), json.loads((folder / "results.json").read_text())
    assert (results.exit_status, results.verdict) == (0, "pass")
    assert (stored["verdict"], stored["judged"]) == ("pass", False)


def test_a_run_that_met_a_requirement_shows_its_pass(stored_run, reports):
    folder = stored_run("run", "sss", **{"require.failures": {"max": 0}})
    assert all("PASS" in text and "NOT JUDGED" not in text for text in reports(folder))


def test_a_cells_notes_are_in_every_report(stored_run, reports):
    folder, note = stored_run("run", "s", "s"), "The file has no wind, so 2 m/s stood in."
    edit_cell(folder, notes=[note])
    assert [text.count(note) for text in reports(folder)] == [1] * 3


@pytest.mark.parametrize(
    ("confusion", "note"),
    [
        ([[90, 0], [10, 0]], "Not predicted by the model, so scored as 0: knob."),
        ([[90, 0], [0, 0]], "Not predicted by the model, and never in view, so not scored: knob."),
        ([[90, 0], [0, 10]], None),  # as with `oracle_classes`
    ],
)
def test_the_note_on_a_class_that_the_model_lacks_agrees_with_its_score(
    stored_run, reports, confusion, note
):
    folder = stored_run("run", "s")
    edit_cell(folder, not_predicted=["knob"])
    edit(folder / "episodes/knob-turn_c1_s0.json", lambda found: found.update(confusion=confusion))
    for text in reports(folder):
        assert note in text if note else "not predicted" not in text.lower()


def test_errors_and_failures_come_first_then_a_line_of_undecided_then_what_was_tested(
    stored_run, reports
):
    settings = {"require.success_rate": {"min": 0.9}, "rules.force_limit_n": 55}
    for text in reports(stored_run("run", "ss", "ff", "sf", "se", **settings)):
        rest = text[text.index("An episode ended in an error.") :]
        for words in (
            "1 of 2 episodes ended in an error",
            "success_rate is 0% (0%-84%), and must be at least 90%.",
            "3 requirements are undecided: success_rate in 3 cells.",
            "oracle",
            "rules.force_limit_n",
            f"Started on {datetime.now(UTC):%Y}",
        ):
            rest = rest[rest.index(words) :]


def test_one_error_in_many_cells_is_told_once_and_buries_no_failure(stored_run, reports):
    folder = stored_run("run", *["se"] * 3, "fe", **{"require.failures": {"max": 0}})
    for text in reports(folder):
        first = text.partition("failures is 1, and must be at most 0")[0]
        assert re.findall(r"\d of \d episodes ended in", first) == ["4 of 8 episodes ended in"]


def test_a_value_near_its_bound_has_the_digits_that_tell_them_apart_everywhere(stored_run, reports):
    folder = stored_run("run", "s" * 35, **{"require.success_rate": {"min": 0.9}})
    for text in reports(folder):  # 0.025 ** (1 / 35) is 0.89997
        assert text.count("100% (89.997%-100%)") >= 2 and "(90%-100%)" not in text


def test_junit_cases_share_the_time_of_their_cell(stored_run):
    required = {"require.failures": {"max": 0}, "require.safety_violations": {"max": 0}}
    folder = stored_run("run", "ss", "ss", **required)
    for path in folder.glob("episodes/*_c1_*"):
        edit(path, lambda found: found.update(wall_s={"simulation": 2.0, "controller": 0.5}))
    gridpatrol.rebuild(folder)
    suite = ElementTree.parse(folder / "junit.xml").find("testsuite")
    assert [float(part.get("time")) for part in (suite, *suite)] == [5, 2.5, 2.5, 0, 0]


@linux_only
def test_a_folder_whose_name_is_not_utf8_is_compared_and_reported(stored_run, tmp_path):
    baseline = stored_run("base", "sssss").rename(tmp_path / os.fsdecode(b"b\xe9"))
    folder = stored_run("run", "fffff").rename(tmp_path / os.fsdecode(b"caf\xe9"))
    edit(folder / "manifest.json", lambda found: found.update(baseline="base"))
    store_comparison(folder, gridpatrol.compare(baseline, folder))
    assert load_comparison(folder).baseline == baseline
    command = [sys.executable, "-c", "from gridpatrol.cli.main import main; main()"]
    done = subprocess.run([*command, "report", folder], capture_output=True)
    assert (done.returncode, done.stderr.strip()) == (1, b"")
    files = [(folder / name).read_bytes() for name in ("summary.md", "report.html", "junit.xml")]
    assert all("5 lost" in content.decode() for content in (done.stdout, *files))


@linux_only
@pytest.mark.skipif(not shutil.which("bash"), reason="bash is not installed")
@pytest.mark.parametrize("name", [b"caf\xe9", b"it's \"\\ $x \xe9a\n", "it's é".encode()])
def test_a_replay_command_gives_the_shell_the_folders_very_name(name):
    command = replay_command(os.fsdecode(name), "key").replace("gridpatrol replay", "printf %s/")
    assert subprocess.check_output(["bash", "-c", command.encode()]) == name + b"/key/"
