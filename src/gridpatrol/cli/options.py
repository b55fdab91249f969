"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Out = Annotated[Path, Option(metavar="DIR", help="The folder to write.")]
Scenario = Annotated[str, Argument(help="A built-in name or a scenario file.")]
Folder = Annotated[Path, Argument(metavar="DIR", help="A run folder.")]
Workers = Annotated[
    int | None, Option(metavar="N", help="Processes; by default one for each core.")
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on a Dask cluster.")]
Device = Annotated[str, Option(metavar="cpu|cuda", help="Where to render and segment.")]
Split = Annotated[str, Option(metavar="train|test", help="Which worlds; the two share none.")]
FirstSeed = Annotated[int | None, Option(metavar="N", help="The first world's seed.")]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting, as in world.lighting=night."),
]


def parse_settings(assignments: list[str] | None, **options: int | None) -> dict[str, Any]:
    """Turn options into settings, each with the option that it came from for errors to name."""
    from gridpatrol.config.documents import Node, parse_assignment

    given = {key: Node(n, f"--{key} {n}") for key, n in options.items() if n is not None}
    return dict(parse_assignment(text, "--set") for text in assignments or []) | given
