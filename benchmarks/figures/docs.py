"""Every table and figure, and writing the tables and plots into the docs."""

from collections.abc import Mapping
from pathlib import Path

from figures import drone, envelopes, headline, indoor, learned, power, real, speed, stills
from figures.figure import ROOT, Result
from figures.markdown import with_tables
from gridpatrol.storage.files import write_atomically

_TOPICS = headline, drone, stills, indoor, real, learned, envelopes, power, speed
TABLES = {table.name: table for topic in _TOPICS for table in topic.TABLES}
FIGURES = {figure.name: figure for table in TABLES.values() for figure in table.figures}


def pages(root: Path = ROOT) -> list[Path]:
    return [root / "README.md", *sorted(root.glob("docs/*.md"))]


def write_plots(stored: Mapping[str, Result], folder: Path) -> None:
    """Draw each plot, or remove one that has no result left."""
    for table in TABLES.values():
        if table.plot:
            data = {f.name: stored[f.name].data for f in table.figures if f.name in stored}
            if any(data.values()):
                table.plot(data, folder / f"{table.name}.png")
            else:
                (folder / f"{table.name}.png").unlink(missing_ok=True)


def write_docs(stored: Mapping[str, Result], root: Path = ROOT) -> None:
    for page in pages(root):
        if (text := with_tables(before := page.read_text(), TABLES, stored)) != before:
            write_atomically(page, text)
    write_plots(stored, root / "docs")
