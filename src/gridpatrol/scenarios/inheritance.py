"""`extends`: a scenario laid over another."""

from collections.abc import Iterator
from pathlib import Path

from gridpatrol.config.catalogue import Catalogue
from gridpatrol.config.documents import Node, folder_of, read_documents
from gridpatrol.config.merging import is_section, merge_nodes
from gridpatrol.errors import InputError
from gridpatrol.scenarios.requirements import by_metric
from gridpatrol.scenarios.tasks import installed_tasks
from gridpatrol.scenarios.tasks.task import BUILT_IN_SUITES

MAX_BASES = 20


def _plug_in_suites() -> dict[str, Path]:
    """A task's first scenario goes by the task's name, and each other one by TASK-FILE."""
    return {
        f"{task.name}-{path.stem.lower()}" if index else task.name: path
        for task in installed_tasks()
        for index, path in enumerate(map(Path, task.scenarios))
        if path.is_file()
    }


SUITES = Catalogue("suite", BUILT_IN_SUITES, _plug_in_suites)


def chain_of_bases(document: Node, built_in: Catalogue = SUITES) -> Iterator[tuple[Path, Node]]:
    """Yield the file that a document extends, the file that that one extends, and so on."""
    seen: list[Path] = []
    while (node := document.entry("extends")) and node.value is not None:
        if not isinstance(node.value, str):
            raise node.error('"extends" takes one built-in name or file.')
        try:
            path = built_in.find(node.value, folder_of(node.value), place=node.place)
            document, *others = read_documents(path)
        except InputError as error:
            raise node.error(f'"extends": {error}') from error
        if others:
            raise node.error(f'"extends": {node.value} holds several scenarios, and a base is one.')
        if path.resolve() in seen or len(seen) == MAX_BASES:
            circle = " -> ".join(found.name for found in (*seen, path))
            raise node.error(f'"extends" runs in a circle, or past {MAX_BASES} files: {circle}.')
        seen.append(path.resolve())
        yield seen[-1], document


def dotted_entries(section: Node, prefix: str = "") -> Iterator[tuple[str, Node]]:
    for name, node in section.value.items():
        if is_section(node) and node.value:
            yield from dotted_entries(node, f"{prefix}{name}.")
        else:
            yield prefix + name, node


def _dot_keys(document: Node) -> Node:
    """Spell the keys of `vary` and `require` with dots, so that both spellings merge."""
    for key, flatten in (("vary", dotted_entries), ("require", by_metric)):
        if (node := document.entry(key)) and is_section(node):
            document = document.with_entry(key, Node(dict(flatten(node)), node.place))
    return document


def _overlay(base: Node, top: Node) -> Node:
    """Lay a scenario over its base. A value ends the base's variation of it, as `--set` does."""
    base = _dot_keys(base).only(set(base.value) - {"name"})
    if (varied := base.entry("vary")) and is_section(varied):
        base = base.with_entry("vary", varied.only([k for k in varied.value if not top.entry(k)]))
    return merge_nodes(base, _dot_keys(top))


def apply_bases(document: Node) -> Node:
    *tops, whole = document, *(base for _, base in chain_of_bases(document))
    for top in reversed(tops):
        whole = _overlay(whole, top)
    return whole
