"""Finding a recipe, of either kind, by a built-in name or a path."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

from gridpatrol.config.catalogue import Catalogue
from gridpatrol.config.documents import Node, read_document
from gridpatrol.config.merging import merge_nodes
from gridpatrol.scenarios.inheritance import chain_of_bases

RECIPES = Catalogue("recipe", Path(__file__).parent / "recipes")
DURATION_KEYS = {"steps", "epochs"}  # an override of either replaces both


class Recipe(Protocol):
    def resolved(self) -> dict[str, Any]:
        """Every setting, as a recipe file would give it."""

    def files_digest(self) -> str:
        """Hash every file that the recipe reads."""


def recipe_document(name: str | Path, overrides: Mapping[str, Node]) -> Node:
    """Read a recipe, merged over those that it extends, with the overrides applied."""
    if node := overrides.get("extends"):
        raise node.error('"extends" can only be given in a file.')
    document = read_document(RECIPES.find(name))
    *tops, combined = document, *(base for _, base in chain_of_bases(document, RECIPES))
    for top in reversed(tops):
        combined = merge_nodes(combined, top)
    replaced = DURATION_KEYS if DURATION_KEYS & set(overrides) else set()
    kept = set(combined.mapping("the file")) - {"extends", *replaced}
    return combined.only(kept).with_entries(overrides)
