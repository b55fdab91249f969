"""The power and the false-alarm rate of a comparison with a baseline."""

from comparison import REPEATS, verdict_shares

from figures.figure import Data, Figure, Job, Table
from figures.markdown import table

SIZES = ((10, 1), (10, 4), (40, 1), (40, 4), (40, 12), (200, 4))  # worlds and cells
# Each column gives every cell's true fall in success, and the correlation between the cells.
NO_WORSE = {
    "Cells unrelated": lambda cells: ([0] * cells, 0),
    "Cells half alike": lambda cells: ([0] * cells, 0.5),
    "Cells identical": lambda cells: ([0] * cells, 1),
    "One cell 8 points better": lambda cells: ([-0.08] + [0] * (cells - 1), 0.5),
}
WORSE = {
    **{f"All, {n} points": lambda cells, n=n: ([n / 100] * cells, 0.5) for n in (5, 10, 20, 50)},
    "One cell, 30 points": lambda cells: ([0.3] + [0] * (cells - 1), 0.5),
}


def _measure(job: Job) -> Data:
    def fail_and_pass(worlds: int, drops: list[float], between_cells: float) -> list[float]:
        shares = verdict_shares(worlds, drops, between_cells, REPEATS)
        return [shares["fail"], shares["pass"]]

    return {
        name: [fail_and_pass(worlds, *case(cells)) for worlds, cells in SIZES]
        for name, case in (NO_WORSE | WORSE).items()
    }


def _table(name: str, columns: list[str]) -> Table:
    def draw(data: Data) -> str:
        texts = [
            [f"{100 * fails:.1f} / {100 * passes:.0f}" for fails, passes in data["power"][column]]
            for column in columns
        ]
        rows = ([*size, *own] for size, *own in zip(SIZES, *texts, strict=True))
        return table(["Worlds", "Cells", *columns], rows)

    return Table(name, (POWER,), draw)


POWER = Figure("power", 3, _measure)
TABLES = (_table("false-alarms", list(NO_WORSE)), _table("power", list(WORSE)))
