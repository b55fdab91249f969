"""The power and the false-alarm rate of a baseline comparison, by simulation.

python benchmarks/comparison.py    # prints the tables in docs/ci.md
"""

from collections import Counter

import numpy as np
from scipy.special import ndtri

from gridpatrol.runs.regression import SIGNIFICANCE, regression_tests

REPEATS = 1000
BASELINE_RATE = 0.9
BETWEEN_RUNS = 0.8  # the correlation of an episode's difficulty for the two systems
SIZES = ((10, 1), (10, 4), (40, 1), (40, 4), (40, 12), (200, 4))  # worlds and cells


def simulated_losses(rng, worlds, drops, between_cells):
    """An episode succeeds if its difficulty, a normal variable, is under its system's limit."""

    def difficulty():
        shared, own = rng.normal(size=(worlds, 1)), rng.normal(size=(worlds, len(drops)))
        return np.sqrt(between_cells) * shared + np.sqrt(1 - between_cells) * own

    before = difficulty()
    now = BETWEEN_RUNS * before + np.sqrt(1 - BETWEEN_RUNS**2) * difficulty()
    return (before < ndtri(BASELINE_RATE)).astype(int) - (now < ndtri(BASELINE_RATE - drops))


def verdict_shares(worlds, drops, between_cells=0.5, repeats=REPEATS):
    """`drops` has each cell's true fall in the success rate."""
    rng, verdicts = np.random.default_rng(0), Counter()
    for _ in range(repeats):
        losses = simulated_losses(rng, worlds, np.array(drops), between_cells)
        p_values, overall = regression_tests(losses, np.full(worlds, len(drops)))
        verdicts["fail" if min(p_values) < SIGNIFICANCE else overall.verdict] += 1
    return {name: verdicts[name] / repeats for name in ("fail", "undecided", "pass")}


def print_table(columns):
    print(f"| Worlds | Cells | {' | '.join(columns)} |\n{'|--:' * (len(columns) + 2)}|")
    for worlds, cells in SIZES:
        found = (verdict_shares(worlds, *case(cells)) for case in columns.values())
        texts = (f"{100 * shares['fail']:.1f} / {100 * shares['pass']:.0f}" for shares in found)
        print(f"| {worlds} | {cells} | {' | '.join(texts)} |", flush=True)
    print()


if __name__ == "__main__":
    print_table(
        {
            "Cells unrelated": lambda cells: ([0] * cells, 0),
            "Cells half alike": lambda cells: ([0] * cells, 0.5),
            "Cells identical": lambda cells: ([0] * cells, 1),
            "One cell 8 points better": lambda cells: ([-0.08] + [0] * (cells - 1),),
        }
    )
    print_table(
        {f"All, {n} points": lambda cells, n=n: ([n / 100] * cells,) for n in (5, 10, 20, 50)}
        | {"One cell, 30 points": lambda cells: ([0.3] + [0] * (cells - 1),)}
    )
