"""The command line's progress bar, and how it ends on an error."""

import sys
import time
import traceback
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import typer
from rich import progress as bars
from rich.console import Console, RenderableType
from rich.text import Text

from gridpatrol.errors import InputError, WorkerLostError
from gridpatrol.progress import Progress

BAD_INPUT, ERROR, INTERRUPTED = 2, 4, 130
LOG_EVERY_S = 30.0
LOG_WIDTH = 200  # so that no word in a table is broken


@contextmanager
def _exit_on_error() -> Iterator[None]:
    try:
        yield
    except (InputError, WorkerLostError) as error:
        typer.echo(str(error), err=True)
        raise typer.Exit(BAD_INPUT if isinstance(error, InputError) else ERROR) from error
    except KeyboardInterrupt as error:
        typer.echo(" ".join(["Interrupted.", *getattr(error, "__notes__", [])]), err=True)
        raise typer.Exit(INTERRUPTED) from error
    except Exception as error:  # Python's own status, 1, would read as a failed requirement
        traceback.print_exception(error)
        raise typer.Exit(ERROR) from error


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    typer.echo(f"Warning: {message}", err=True)


@contextmanager
def working(units: str = "") -> Iterator[Progress]:
    """Run a command's work: show its progress, and turn its errors into exit statuses."""
    console = Console(stderr=True)
    bar = bars.Progress(
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TextColumn(units),
        bars.TimeRemainingColumn(),
        bars.TextColumn("{task.description}", markup=False),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        speed_estimate_period=300,
    )
    task, logged = bar.add_task("", visible=False), time.monotonic()

    def update(done: int, total: int, note: str) -> None:
        nonlocal logged
        bar.update(task, completed=done, total=total, description=note, visible=True)
        if bar.disable and (done == total or time.monotonic() - logged > LOG_EVERY_S):
            logged = time.monotonic()
            typer.echo(f"{done}/{total} {units}  {note}".rstrip(), err=True)

    with _exit_on_error(), bar, warnings.catch_warnings():
        warnings.showwarning = _show_warning
        yield update


def show(parts: Iterable[RenderableType]) -> None:
    """Print without wrapping lines, so that a command in one can be copied."""
    console = Console(width=None if sys.stdout.isatty() else LOG_WIDTH)
    for part in parts:
        console.print(part, soft_wrap=isinstance(part, Text))
