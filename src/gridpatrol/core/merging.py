"""One document laid over another."""

from gridpatrol.core.documents import Node

RANGE_KINDS = ("uniform", "log_uniform", "choice")
_ONE_VALUE = {*RANGE_KINDS, "min", "max"}


def is_section(node: Node) -> bool:
    """A range and a pair of bounds are mappings too, but each is one value."""
    return isinstance(node.value, dict) and not (node.value and set(node.value) <= _ONE_VALUE)


def merged(base: Node, top: Node) -> Node:
    """Sections merge key by key, and `null` removes a key of the base."""
    children = dict(base.value)
    for key, node in top.value.items():
        under = children.get(key)
        if under and node.value is None:
            del children[key]
        else:
            is_both = under and is_section(under) and is_section(node)
            children[key] = merged(under, node) if under and is_both else node
    return Node(children, top.place)
