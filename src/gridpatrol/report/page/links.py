"""Addresses within the page. `scripts/address.js` reads them."""

from urllib.parse import urlencode

from gridpatrol.report.verdict_wording import Objection
from gridpatrol.report.wording import requirement_on
from gridpatrol.runs.results import CellResult, Results


def link(**state: object) -> str:
    return "#" + urlencode({k: v for k, v in state.items() if v}, errors="backslashreplace")


class Links:
    """Leads from a run's cells to their episodes. Cells are numbered from 1 through the run."""

    def __init__(self, results: Results) -> None:
        self._numbers = {id(cell): number for number, cell in enumerate(results.cells, 1)}

    def number(self, cell: CellResult) -> int:
        return self._numbers[id(cell)]

    def cell(self, cell: CellResult, /, **filters: object) -> str:
        return link(cell=self.number(cell), **filters)

    def metric(self, cell: CellResult, metric: str) -> str:
        """Lead to a cell's episodes, with the worst by this metric first."""
        if metric in ("success_rate", "failures"):
            return self.cell(cell)
        required = requirement_on(cell, metric)
        value = cell.metrics[metric].value or 0
        is_high = required and required.max is not None and not value < (required.min or 0)
        return self.cell(cell, sort=f"-{metric}" if is_high else metric)

    def objection(self, found: Objection) -> str:
        if found.cell is None:
            return link(status="lost" if found.is_comparison else "error")
        if found.requirement is None:
            is_error = found.verdict == "error" and found.cell.errors
            return self.cell(found.cell, status="error" if is_error else "flipped")
        if found.requirement.metric in ("success_rate", "failures") and found.cell.causes:
            return self.cell(found.cell, status="failure")
        return self.metric(found.cell, found.requirement.metric)
