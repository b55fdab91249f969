"""Measure the figures that the docs quote, store their results, and write the docs' tables.

The same command resumes. With no --out it measures nothing, and only writes the tables.
"""

import argparse
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path

from figures.docs import FIGURES, TABLES, write_docs, write_plots
from figures.figure import (
    RESULTS,
    Figure,
    Job,
    Result,
    check_installed,
    measure,
    read_result,
    stored_results,
    write_result,
)
from figures.markdown import block_text
from gridpatrol.errors import InputError

PATHS = {
    "data": "the folder of outside data that docs/trust.md describes",
    "release": "the Python of an environment with gridpatrol 0.1.0",
    "masks": "the folder that benchmarks/pixel_policies.py wrote",
    "ros_python": "a Python with rclpy, to time a ROS 2 node in",
}


def _existing_path(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist.")
    return Path(text).absolute()  # not resolved, since an environment's Python is a link


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"it takes a whole number from 1, not {text}.")
    return int(text)


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python benchmarks/figures", description=__doc__)
    add = parser.add_argument
    add("--out", type=Path, metavar="DIR", help="the folder for the runs")
    add("--only", nargs="+", action="extend", choices=FIGURES, metavar="NAME", help="these figures")
    add("--list", action="store_true", help="list the figures, with their cost and their state")
    add("--workers", type=_count, metavar="N", help="processes; by default one for each core")
    add("--max-episodes", type=_count, metavar="N", help="at most this many in a cell")
    add("--trial", action="store_true", help="print the tables, and store nothing in the checkout")
    for name, text in PATHS.items():
        add(f"--{name.replace('_', '-')}", type=_existing_path, metavar="PATH", help=text)
    options = parser.parse_args(arguments)
    if not (options.out or options.list) and (options.only or options.trial):
        parser.error("measuring needs --out DIR.")
    return options


def _list(figures: list[Figure]) -> None:
    stored = stored_results()
    for figure in figures:
        result = stored.get(figure.name)
        state = "not measured" if result is None else f"measured at {result.commit}"
        notes = ["outdated" if result and result.outdated_tasks else state]
        notes += [f"needs --{figure.needs}"] if figure.needs else []
        notes += ["needs an idle machine"] if figure.is_timed else []
        print(f"{figure.name:18}{figure.minutes:5g} core-minutes   {'; '.join(notes)}")
    print(f"{'all':18}{sum(figure.minutes for figure in figures):5.0f} core-minutes")


def _result(figure: Figure, options: argparse.Namespace) -> Result:
    """Measure a figure, unless its folder holds the finished result."""
    suffix = f"-{options.max_episodes}" if options.max_episodes else ""
    folder = options.out.absolute() / f"{figure.name}{suffix}"
    if (held := read_result(folder / "result.json")) and held.outdated_tasks:
        raise InputError(f"{folder}: it was measured on an earlier version. Use a new --out.")
    if not held:
        paths = {name: path for name in PATHS if (path := getattr(options, name))}
        job = Job(folder, options.workers, options.max_episodes, paths)
        write_result(folder / "result.json", measure(figure, job))
    return read_result(folder / "result.json")


def _measure_all(figures: list[Figure], options: argparse.Namespace) -> int:
    """Go on past a figure that cannot be measured, and give the exit status."""
    measured, status = dict[str, Result](), 0
    for figure in figures:
        if figure.needs and not getattr(options, figure.needs):
            print(f"{figure.name}: skipped, since it needs --{figure.needs}.")
            continue
        print(f"{figure.name}: about {figure.minutes:g} core-minutes.", flush=True)
        try:
            measured[figure.name] = _result(figure, options)
        except Exception as error:
            text = error if isinstance(error, InputError | OSError) else traceback.format_exc()
            print(f"{figure.name}: {text}", file=sys.stderr)
            status = 1
            continue
        if not options.trial:
            write_result(RESULTS / f"{figure.name}.json", measured[figure.name])
    for table in TABLES.values():
        if any(figure.name in measured for figure in table.figures):
            print(f"\n{block_text(table, measured if options.trial else stored_results())}")
    if options.trial:
        write_plots(measured, options.out)
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parse(arguments)
    figures = [FIGURES[name] for name in options.only or FIGURES]
    try:
        if options.list:
            _list(figures)
            return 0
        if options.out and not options.trial:
            check_installed()
        status = _measure_all(figures, options) if options.out else 0
        if not options.trial:
            write_docs(stored_results())
    except InputError as error:
        print(error, file=sys.stderr)
        return 2
    return status
