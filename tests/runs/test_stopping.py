import numpy as np
import pytest
from scipy import stats

import gridpatrol
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.intervals import TAIL, clopper_pearson
from gridpatrol.runs.records import EpisodeRecord
from gridpatrol.runs.results import cell_result
from gridpatrol.runs.runner import run_missing

SETTINGS = {
    "perception": "oracle",
    "episodes": {"min": 10, "max": 200},
    "require.success_rate": {"min": 0.8},
}


def record(key, seed, is_success):
    status, cause = ("success", None) if is_success else ("failure", "slipped")
    return EpisodeRecord(
        episode=key, seed=seed, status=status, cause=cause, confusion=[[9, 1], [1, 9]]
    )


@pytest.mark.slow
def test_at_the_bound_itself_each_wrong_verdict_stays_under_its_share():
    """By simulation, through the code that judges a run."""
    (plan,) = gridpatrol.plan("knob-turn", settings=SETTINGS).scenarios
    rng = np.random.default_rng(0)
    keys = plan.keys_of(0)
    either = [(record(key, 0, False), record(key, 0, True)) for key in keys]
    verdicts = [
        cell_result(
            plan,
            0,
            {
                key: pair[won]
                for key, pair, won in zip(keys, either, rng.binomial(1, 0.8, 200), strict=True)
            },
        ).verdict
        for _ in range(400)
    ]
    assert verdicts.count("pass") + verdicts.count("fail") > 0
    assert max(verdicts.count("pass"), verdicts.count("fail")) <= TAIL * len(verdicts)


@pytest.mark.parametrize("rate", [0.3, 0.5, 0.8, 0.95])
def test_the_same_looks_without_widening_would_err_too_often(rate):
    looks = np.array(gridpatrol.plan("knob-turn", settings=SETTINGS).scenarios[0].looks)
    totals = stats.binom.rvs(
        np.diff(looks, prepend=0), rate, size=(20_000, len(looks)), random_state=0
    ).cumsum(axis=1)

    def share_wrong(tail):
        lows, highs = clopper_pearson(totals, looks, tail)
        return ((lows > rate) | (highs < rate)).any(axis=1).mean()

    assert share_wrong(TAIL / len(looks)) <= 0.05 < share_wrong(TAIL)


class Shuffling:
    """An executor whose episodes finish in any order. Cells fail at fixed seeds."""

    def __init__(self, seed):
        self.rng, self.ran = np.random.default_rng(seed), 0

    def run(self, cases):
        for index in self.rng.permutation(len(cases)):
            case, self.ran = cases[index], self.ran + 1
            period = {0.2: 1000, 0.3: 2, 0.4: 5}[case.cell.resolved["world"]["torque_nm"]]
            yield record(case.key, case.seed, (case.seed + 1) % period != 0)


def test_each_cell_stops_once_decided_whatever_the_order(tmp_path):
    manifest = gridpatrol.plan(
        "knob-turn", settings=SETTINGS, vary={"world.torque_nm": [0.2, 0.3, 0.4]}
    )
    tables = set()
    for seed in (0, 1):
        folder, executor = RunFolder(tmp_path / str(seed)), Shuffling(seed)
        with folder.writing(manifest):
            run_missing(manifest, folder, executor, lambda *_: None)
        cells = gridpatrol.rebuild(folder.path).cells
        assert [(cell.episodes, cell.verdict) for cell in cells] == [
            (33, "pass"),
            (33, "fail"),
            (200, "undecided"),
        ]
        assert executor.ran == 266
        tables.add((folder.path / "episodes.csv").read_bytes())
    assert len(tables) == 1


@pytest.mark.parametrize("requirements", [{}, {"require.safety_violations": {"max": 0}}])
def test_zero_episodes_never_pass(stored_run, requirements):
    results = gridpatrol.rebuild(stored_run("run", "", episodes=5, **requirements))
    assert (results.exit_status, results.cells[0].verdict) == (3, "undecided")


def test_a_count_alone_cannot_pass_before_the_last_look(stored_run):
    settings = {"episodes": {"min": 2, "max": 8}, "require.failures": {"max": 0}}
    assert gridpatrol.rebuild(stored_run("run", "sssssssf", **settings)).verdict == "fail"
