"""Finding scenarios: by a built-in name, in a file or in a folder."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gridpatrol.config.catalogue import YAML_SUFFIXES
from gridpatrol.config.documents import Node, read_documents, to_node
from gridpatrol.config.merging import is_section
from gridpatrol.errors import InputError
from gridpatrol.scenarios.expansion import check_expansion
from gridpatrol.scenarios.inheritance import SUITES, apply_bases, chain_of_bases
from gridpatrol.scenarios.requirements import with_whole_section
from gridpatrol.scenarios.scenario import Cell, Scenario, read_scenario
from gridpatrol.storage.files import files_in


def _flatten_sections(nodes: Mapping[str, Node]) -> Iterator[tuple[str, Node]]:
    """Turn a top-level section into dotted keys, so that it overrides only those."""
    for key, node in nodes.items():
        if "." not in key and is_section(node):
            yield from ((f"{key}.{inner}", entry) for inner, entry in node.value.items())
        else:
            yield key, node


def as_overrides(settings: Mapping[str, Any] | None = None, **named: Any) -> dict[str, Node]:
    """Make overrides from dotted keys and values. A keyword that is None is left out."""
    given = {
        **(settings or {}),
        **{key: value for key, value in named.items() if value is not None},
    }
    nodes = {key: to_node(value, f"the argument {key}") for key, value in given.items()}
    return dict(_flatten_sections(nodes))


def read_suite(
    suite: str | Path, overrides: Mapping[str, Node], only: Sequence[str] = ()
) -> list[Scenario]:
    """Read the scenarios with any of `only` in their name. Overrides need not suit the rest."""
    found = SUITES.find(suite, takes_folder=True)
    paths = files_in(found, YAML_SUFFIXES) if found.is_dir() else [found]
    if not paths:
        raise InputError(f"{found}: there are no scenario files (.yaml) in this folder.")
    documents = [
        (path, n, found) for path in paths for n, found in enumerate(read_documents(path), 1)
    ]
    bases = {base for *_, document in documents for base, _ in chain_of_bases(document)}
    documents = [
        (path, number, document)
        for path, number, document in documents
        if not found.is_dir() or path.resolve() not in bases or apply_bases(document).entry("task")
    ]
    chosen = []
    for path, number, document in documents:
        name = f"{path.stem}-{number}" if number > 1 else path.stem
        called = str((document.entry("name") or Node(name, "")).value).lower()
        if not only or any(text.lower() in called for text in only):
            chosen.append((path, number, name, document))
    check_expansion((document for *_, document in chosen), overrides)
    scenarios = []
    for path, number, name, document in chosen:
        try:
            whole = apply_bases(document)
            scenarios.append(read_scenario(whole, name, with_whole_section(whole, overrides)))
        except InputError as error:
            if len(documents) == 1 or str(error).startswith(str(path)):
                raise
            raise InputError(f"{error} (In scenario {number} of {path.name}.)") from error
    return scenarios


def only_cell(scenario: Scenario, suite: str | Path, what: str) -> Cell:
    """Give a scenario's cell, or refuse one with several. `what` needs it, as "a batch" does."""
    if len(scenario.cells) > 1:
        raise InputError(
            f'{suite}: {what} is of one cell, and "vary" makes {len(scenario.cells)}. '
            "To mix worlds, give the setting a range, such as {choice: [noon, night]}."
        )
    return scenario.cells[0]


def read_one_scenario(suite: str | Path, overrides: Mapping[str, Node]) -> Scenario:
    first, *others = read_suite(suite, overrides)
    if others:
        raise InputError(
            f"{suite}: it holds {len(others) + 1} scenarios, and one is needed here. "
            "Copy it into a file of its own."
        )
    return first
