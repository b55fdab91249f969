"""Finding a recipe, of either kind, by a built-in name or a path."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

from gridpatrol.config.catalogue import Catalogue
from gridpatrol.config.documents import Node, read_document
from gridpatrol.config.merging import merged
from gridpatrol.scenarios.inheritance import chain_of_bases

RECIPES = Catalogue("recipe", Path(__file__).parent / "recipes")
LENGTHS = {"steps", "epochs"}  # an override of either replaces both


class Recipe(Protocol):
    def resolved(self) -> dict[str, Any]:
        """Every setting, as a recipe file would give it."""

    def files_digest(self) -> str:
        """Of all that it reads besides its settings."""


def recipe_document(name: str | Path, overrides: Mapping[str, Node]) -> Node:
    """Laid over the recipes that it extends."""
    if node := overrides.get("extends"):
        raise node.error('"extends" can only be given in a file.')
    document = read_document(RECIPES.find(name))
    *tops, whole = document, *(base for _, base in chain_of_bases(document, RECIPES))
    for top in reversed(tops):
        whole = merged(whole, top)
    replaced = LENGTHS if LENGTHS & set(overrides) else set()
    kept = set(whole.mapping("the file")) - {"extends", *replaced}
    return whole.only(kept).with_entries(overrides)
