"""One document laid over another."""

from gridpatrol.config.documents import Node

RANGE_KINDS = ("uniform", "log_uniform", "choice")
_ONE_VALUE = {*RANGE_KINDS, "min", "max"}


def is_section(node: Node) -> bool:
    """Whether a node is a group of settings. A range or a pair of bounds is one value."""
    return isinstance(node.value, dict) and not (node.value and set(node.value) <= _ONE_VALUE)


def merge_nodes(base: Node, top: Node) -> Node:
    """Merge sections key by key, new keys first. `null` removes a key of the base."""
    children = {key: node for key, node in top.value.items() if key not in base.value}
    for key, under in base.value.items():
        node = top.value.get(key)
        if node is None or (node.is_blank and node.value is None):
            children[key] = under
        elif node.value is not None:
            children[key] = (
                merge_nodes(under, node) if is_section(under) and is_section(node) else node
            )
    return Node(children, top.place)
