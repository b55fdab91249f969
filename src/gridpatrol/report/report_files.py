"""Writing and removing all of a run's report files."""

from pathlib import Path

from gridpatrol.report.ci_files import write_junit, write_summary
from gridpatrol.report.page.writer import write_page
from gridpatrol.report.tables import write_episodes, write_results
from gridpatrol.runs.results import Results
from gridpatrol.storage.files import reporting_os_errors

REPORTS = ("results.json", "episodes.csv", "junit.xml", "summary.md", "report.html")
COMPARISON_PAGE = "comparison.html"


def remove_reports(folder: Path) -> None:
    """Delete the reports, so that an interrupted run leaves no earlier verdict standing."""
    with reporting_os_errors(folder):
        for name in (*REPORTS, COMPARISON_PAGE):
            (folder / name).unlink(missing_ok=True)


def write_reports(results: Results) -> None:
    for write in (write_episodes, write_junit, write_summary, write_page, write_results):
        write(results)
