"""All of a run's reports."""

from pathlib import Path

from gridpatrol.core.files import blaming
from gridpatrol.report.for_ci import write_junit, write_summary
from gridpatrol.report.page.writer import write_page
from gridpatrol.report.tables import write_episodes, write_results
from gridpatrol.runs.results import Results

REPORTS = ("results.json", "episodes.csv", "junit.xml", "summary.md", "report.html")


def remove_reports(folder: Path) -> None:
    """So that a run which is interrupted leaves no earlier verdict standing."""
    with blaming(folder):
        for name in REPORTS:
            (folder / name).unlink(missing_ok=True)


def write_reports(results: Results) -> None:
    for write in (write_episodes, write_junit, write_summary, write_page, write_results):
        write(results)
