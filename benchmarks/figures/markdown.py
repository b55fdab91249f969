"""Writing numbers and tables, and putting tables between the docs' markers."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from figures.figure import Result, Table
from gridpatrol.report.numbers import extra_digits, number_text
from gridpatrol.runs.intervals import estimate_proportion

BLOCK = re.compile(r"<!-- table: ([\w-]+) -->\n.*?<!-- end -->", re.S)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def percent(share: float) -> str:
    """Write a share, which reads as 0% or 100% only if it is that."""
    return number_text(share, "share", extra_digits([share], (0, 1), "share"))


def share_text(value: float, low: float, high: float) -> str:
    return f"{percent(value)} ({100 * low:.0f}-{100 * high:.0f})"


def rate_text(hits: int, count: int) -> str:
    """Write a rate with its 95% interval."""
    if not count:
        return "-"
    rate = estimate_proportion(np.arange(count) < hits)
    return share_text(rate.value, rate.low, rate.high)


def fraction_text(hits: int, count: int) -> str:
    return f"{hits} of {count}: {rate_text(hits, count)}"


def _listed(words: Iterable[str]) -> str:
    return ", ".join(sorted(set(words)))


def _caption(results: Mapping[str, Result]) -> str:
    found = results.values()
    tasks = _listed(f"`{task}` version {n}" for r in found for task, n in r.versions.items())
    parts = [
        f"Measured by `benchmarks/figures --only {' '.join(results)}`",
        _listed(r.date for r in found),
        f"commit {_listed(r.commit for r in found)}",
        tasks,
        _listed(f"{r.cpu} with {r.cores} cores" for r in found),
    ]
    return f"<sub>{'; '.join(filter(None, parts))}.</sub>"


def block_text(declared: Table, stored: Mapping[str, Result]) -> str:
    """Draw a table with its provenance, and name what of it has not been measured."""
    names = [figure.name for figure in declared.figures]
    results, parts = {name: stored[name] for name in names if name in stored}, []
    if results:
        parts += [declared.draw({name: r.data for name, r in results.items()}), _caption(results)]
    if missing := [name for name in names if name not in stored]:
        parts.append(f"**Not measured:** `benchmarks/figures --only {' '.join(missing)}`.")
    return "\n\n".join([f"<!-- table: {declared.name} -->", *filter(None, parts), "<!-- end -->"])


def with_tables(page: str, tables: Mapping[str, Table], stored: Mapping[str, Result]) -> str:
    return BLOCK.sub(lambda found: block_text(tables[found[1]], stored), page)
