import json

import numpy as np
import pytest
from scipy import special, stats

import gridpatrol
from gridpatrol.errors import InputError
from gridpatrol.runs.bisection import SequentialTest, search
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.intervals import TAIL
from gridpatrol.runs.records import EpisodeRecord
from gridpatrol.runs.runner import run_missing

LUX = "world.illuminance_lux"
SWEEP = f"""task: knob-turn
perception: oracle
episodes: 54
vary: {{{LUX}: [0.03, 0.1, 0.3, 1, 3, 10, 30, 100]}}
bisect: {{setting: {LUX}, harder: lower}}
"""
GRID_EPISODES = 26  # the fewest with which a grid shows 80% in spite of one failure


def simulated(rates, episodes, runs, correlation=0.0):
    """Yield a search, and the successes that it drew from. Every value has the same worlds."""
    rng, test = np.random.default_rng(0), SequentialTest.of(0.8, len(rates), episodes)
    for _ in range(runs):
        shared, own = rng.normal(size=episodes), rng.normal(size=(len(rates), episodes))
        difficulty = correlation**0.5 * shared + (1 - correlation) ** 0.5 * own
        won = difficulty < special.ndtri(rates)[:, None]
        yield search(test, np.where(won, "success", "failure").tolist()), won


@pytest.mark.parametrize("correlation", [0, 0.75])
@pytest.mark.parametrize("rates", [[0.799] * 8, [1, 1, *[0.799] * 14], np.linspace(1, 0.7, 16)])
def test_an_envelope_takes_in_a_value_that_falls_short_at_most_once_in_forty(rates, correlation):
    edges = [found.edge for found, _ in simulated(np.array(rates), 54, 1000, correlation)]
    wrong = sum(edge is not None and rates[edge] < 0.8 for edge in edges)
    assert wrong <= TAIL * len(edges)


@pytest.mark.parametrize("values", [1, 2, 9, 100])
@pytest.mark.parametrize("episodes", [1, 20, 54, 400])
@pytest.mark.parametrize("level", [0.3, 0.8, 0.95])
def test_the_exact_chances_of_every_look_at_every_value_sum_to_the_bound(values, episodes, level):
    test, passing, below = SequentialTest.of(level, values, episodes), 0.0, 0.0
    for count in test.looks:
        chances = stats.binom.pmf(np.arange(count + 1), count, level)
        outcomes = (["success"] * won + ["failure"] * (count - won) for won in range(count + 1))
        passing += chances[[test.standing(seen) == "holds" for seen in outcomes]].sum()
        below += chances[chances.cumsum() < test.tail].sum()
    assert test.looks[-1] == episodes
    assert max(values * passing, below) <= TAIL


def test_it_finds_the_edge_of_a_grid_in_a_third_of_the_episodes():
    rates = special.expit(30 * (0.7 - np.linspace(0, 1, 13)))
    widths, grid_widths, costs = [], [], []
    for found, won in simulated(rates, 54, 200, correlation=0.75):
        widths.append(0 if found.edge is None else found.edge + 1)
        grid_widths.append(np.argmin(won[:, :GRID_EPISODES].sum(axis=1) >= GRID_EPISODES - 1))
        costs.append(sum(found.planned))
    assert np.mean(widths) == pytest.approx(np.mean(grid_widths), abs=0.25)
    assert np.mean(costs) <= len(rates) * GRID_EPISODES / 3


@pytest.mark.parametrize("good", range(9))
def test_it_finds_a_cliff_wherever_it_is(good):
    ((found, _),) = simulated(np.where(np.arange(8) < good, 1.0, 0.0), 54, 1)
    assert (found.edge, found.limit) == (good - 1 if good else None, good if good < 8 else None)
    assert sum(found.planned) <= 8 * GRID_EPISODES / 3


class Toy:
    """An executor whose episodes finish in any order, and which is cut off after so many."""

    def __init__(self, status, seed=0, limit=10_000):
        self.status, self.rng, self.limit, self.ran = status, np.random.default_rng(seed), limit, 0

    def run(self, cases):
        for case in (cases[index] for index in self.rng.permutation(len(cases))):
            if self.ran == self.limit:
                raise KeyboardInterrupt
            self.ran += 1
            status = self.status(case.cell.resolved["world"])
            cause, confusion = None if status == "success" else "dark", [[9, 1], [1, 9]]
            yield EpisodeRecord(
                episode=case.key, seed=case.seed, status=status, cause=cause, confusion=confusion
            )


def needs_a_lux(world):
    return "success" if world["illuminance_lux"] >= 1 else "failure"


def play(path, out, executor, **options):
    manifest, folder = gridpatrol.plan(path, **options), RunFolder(out)
    with folder.writing(manifest):
        run_missing(manifest, folder, executor, lambda *_: None)
    return gridpatrol.rebuild(out)


def texts(out):
    return [found["text"] for found in json.loads((out / "results.json").read_text())["envelopes"]]


def test_every_report_states_the_envelope_and_lists_only_the_cells_tried(write, tmp_path, cli):
    out = tmp_path / "run"
    results = play(write(SWEEP), out, Toy(needs_a_lux))
    sentence = (
        "success ≥ 80% for illuminance from 100 down to 1 lux, if it never rises as illuminance "
        "gets lower. It is below that at illuminance 0.3 lux. "
        "Bisection tried 4 of 8 values, in 44 episodes."
    )
    assert [cell.episodes for cell in results.cells] == [0, 5, 5, 29, 0, 0, 0, 5]
    assert (results.exit_status, results.missing, texts(out)) == (0, 0, [sentence])
    shown = " ".join(cli("report", out).output.split())
    summary, page = ((out / name).read_text() for name in ("summary.md", "report.html"))
    assert all(sentence in report for report in (shown, summary, page))
    assert summary.count("\n| my, ") == 4
    assert "4 cells of knob-turn, which bisection chose from 8" in page


def test_it_resumes_to_the_same_episodes_whatever_their_order(write, tmp_path):
    path, whole, broken = write(SWEEP), tmp_path / "whole", tmp_path / "broken"
    play(path, whole, Toy(needs_a_lux))
    with pytest.raises(KeyboardInterrupt):
        play(path, broken, Toy(needs_a_lux, seed=1, limit=22))
    assert gridpatrol.rebuild(broken).exit_status == 3
    assert "is not shown anywhere" in texts(broken)[0]
    assert "unfinished" in texts(broken)[0]
    play(path, broken, rest := Toy(needs_a_lux, seed=2))
    assert rest.ran == 44 - 22
    assert (whole / "episodes.csv").read_bytes() == (broken / "episodes.csv").read_bytes()


def test_each_combination_of_the_other_settings_has_its_own_search(write, tmp_path):
    def status(world):
        return "success" if world["illuminance_lux"] >= 50 * world["torque_nm"] else "failure"

    vary = {"world.torque_nm": [0.2, 0.5], LUX: [100, 1, 30, 10]}
    play(write(SWEEP), tmp_path / "run", Toy(status), vary=vary)
    first, second = texts(tmp_path / "run")
    assert "from 100 down to 10 lux" in first
    assert "from 100 down to 30 lux" in second


def test_a_sweep_that_is_declared_the_wrong_way_round_claims_nothing(write, tmp_path):
    play(write(SWEEP.replace("lower", "higher")), tmp_path / "run", Toy(needs_a_lux))
    assert (
        "is not shown anywhere. It is below that at illuminance 0.03" in texts(tmp_path / "run")[0]
    )


def test_an_error_supports_nothing_and_is_played_again(write, tmp_path):
    def status(world):
        return "error" if world["illuminance_lux"] == 1 else needs_a_lux(world)

    path, out = write(SWEEP), tmp_path / "run"
    assert play(path, out, Toy(status)).exit_status == 4
    assert "down to 3 lux" in texts(out)[0]
    assert play(path, out, Toy(needs_a_lux)).exit_status == 0
    assert "down to 1 lux" in texts(out)[0]


def test_with_too_few_episodes_it_says_how_many_would_do(write, tmp_path):
    path, out = write(SWEEP), tmp_path / "run"
    play(path, out, Toy(needs_a_lux), episodes=2)
    assert texts(out)[0].endswith('"episodes" must be 26 or more.')
    play(path, out, Toy(needs_a_lux), episodes=26)
    assert "down to 1 lux" in texts(out)[0]


def test_an_override_turns_it_off(write):
    for settings, cells in (({"bisect": None}, 8), ({LUX: 5}, 1)):
        (plan,) = gridpatrol.plan(write(SWEEP), settings=settings).scenarios
        assert (plan.bisect, len(plan.cells)) == (None, cells)


def test_a_dry_run_gives_the_sweep_one_line(write, cli):
    shown = cli("run", write(SWEEP), "--dry-run").output
    assert f"my, bisecting 8 values of {LUX}: 5 to 432 episodes" in shown


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"settings": {"bisect.setting": "world.illuminance"}}, f'Did you mean "{LUX}"'),
        ({"settings": {"bisect.harder": "down"}}, "Choose from: lower, higher"),
        ({"settings": {"bisect.success_rate": 80}}, "less than 1"),
        ({"vary": {LUX: [1, {"uniform": [2, 3]}]}}, "to be a number"),
        ({"settings": {"require.success_rate": {"min": 0.5}}}, "judges every cell"),
        ({"shard": (1, 2)}, "--shard"),
    ],
)
def test_what_cannot_be_bisected_is_refused(write, options, message):
    with pytest.raises(InputError, match=message):
        gridpatrol.plan(write(SWEEP), **options)


def test_bisected_runs_are_not_compared(write, tmp_path):
    play(path := write(SWEEP), tmp_path / "run", Toy(needs_a_lux))
    with pytest.raises(InputError, match="it bisects"):
        gridpatrol.plan(path, baseline=tmp_path / "run")
