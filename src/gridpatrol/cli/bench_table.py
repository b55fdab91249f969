"""The benchmark as the terminal shows it."""

from collections.abc import Iterator

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from gridpatrol.api.bench import HEADLINES, BenchResult


def bench_summary(found: BenchResult) -> Iterator[RenderableType]:
    for name, task in found.tasks.items():
        table = Table(name, "median", "quartiles", "samples", box=box.SIMPLE_HEAD, pad_edge=False)
        for figure in (*HEADLINES, "frame_ms", "reset_s"):
            spread = task.figures[figure]
            table.add_row(
                figure, f"{spread.median:g}", f"{spread.low:g}-{spread.high:g}", str(spread.samples)
            )
        if task.worker_peak_mb:
            table.add_row("worker_peak_mb", f"{task.worker_peak_mb:.0f}")
        yield table
        shares = ", ".join(f"{module} {ms:.1f}" for module, ms in task.step_ms.items())
        yield Text(f"A step takes {sum(task.step_ms.values()):.1f} ms: {shares}.")
        if len(held := task.held_mb) > 1 and task.worker_peak_mb:
            ends = len(held) // 2, len(held)
            steps = " and ".join(f"{held[n - 1]:.0f} MB after {n}" for n in ends)
            yield Text(f"Over brief episodes, a worker held {steps}.")
    yield Text(f"The plain stack's network ran in {found.plain_network}. Cores: {found.cores}.")
