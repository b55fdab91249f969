from xml.etree import ElementTree

import gridpatrol

REQUIRE = {"require.success_rate": {"min": 0.5}, "require.safety_violations": {"max": 0}}
HOSTILE = "<script>|*x*\x07[a](b) 变电站"


def test_junit_has_a_case_for_each_requirement_and_only_passes_are_green(stored_run):
    folder = stored_run(
        "run", "s" * 10, "f" * 10, "sf" * 4 + "ss", "e" * 10, name=HOSTILE, **REQUIRE
    )
    gridpatrol.rebuild(folder)
    suite = ElementTree.parse(folder / "junit.xml").find("testsuite")
    kinds = [case[0].get("type") if len(case) else "pass" for case in suite]
    assert kinds == [
        "pass",
        "pass",
        "fail",
        "pass",
        "undecided",
        "pass",
        "undecided",
        "undecided",
        "error",
    ]
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["9", "4", "1"]
    assert suite[0].get("classname").startswith("<script>|*x*")
    assert "episodes would settle it" in suite[4][0].get("message")


def test_a_users_text_stays_text_in_the_summary(stored_run):
    folder = stored_run("run", "se", name=HOSTILE)
    gridpatrol.rebuild(folder)
    summary = (folder / "summary.md").read_text(encoding="utf-8")
    assert summary.startswith("## gridpatrol: ERROR")
    assert r"| &lt;script&gt;\|\*x\*" in summary and r"\[a\](b) 变电站" in summary
    assert "<" not in summary
