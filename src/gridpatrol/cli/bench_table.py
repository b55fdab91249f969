"""The benchmark as the terminal shows it."""

from collections.abc import Iterator

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from gridpatrol.api.bench import HEADLINES, BenchResult
from gridpatrol.bench.figures import Spread


def _table(title: str) -> Table:
    return Table(title, "median", "quartiles", "samples", box=box.SIMPLE_HEAD, pad_edge=False)


def _cells(spread: Spread) -> tuple[str, ...]:
    return f"{spread.median:g}", f"{spread.low:g}-{spread.high:g}", str(spread.samples)


def bench_summary(found: BenchResult) -> Iterator[RenderableType]:
    for name, task in found.tasks.items():
        table = _table(name)
        for figure in (*HEADLINES, "frame_ms", "reset_s"):
            table.add_row(figure, *_cells(task.figures[figure]))
        if task.worker_peak_mb:
            table.add_row("worker_peak_mb", f"{task.worker_peak_mb:.0f}")
        yield table
        shares = ", ".join(f"{module} {ms:.1f}" for module, ms in task.step_ms.items())
        yield Text(f"A step takes {sum(task.step_ms.values()):.1f} ms: {shares}.")
        if len(held := task.held_mb) > 1 and task.worker_peak_mb:
            ends = len(held) // 2, len(held)
            steps = " and ".join(f"{held[n - 1]:.0f} MB after {n}" for n in ends)
            yield Text(f"Over brief episodes, a worker held {steps}.")
    table = _table("another process")
    for figure, spread in found.bridges.items():
        table.add_row(figure, *_cells(spread))
    yield table
    if "ros2_step_ms" not in found.bridges:
        yield Text("To time a ROS 2 node too, name its Python with --ros-python.")
    yield Text(f"The plain stack's network ran in {found.plain_network}. Cores: {found.cores}.")
