"""The description of each setting, which is the string that follows its field."""

import ast
import inspect
import itertools
import textwrap
from functools import cache
from typing import Any

from pydantic import BaseModel


@cache
def _attribute_docstrings(kind: type) -> dict[str, str]:
    try:
        (definition,) = ast.parse(textwrap.dedent(inspect.getsource(kind))).body
    except (OSError, TypeError):  # a class that was made at run time has no source
        return {}
    found = {}
    for pair in itertools.pairwise(ast.iter_child_nodes(definition)):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(ast.Constant(str(text))):
                found[name] = " ".join(text.split())
    return found


def describe_fields(schema: dict[str, Any], model: type[BaseModel]) -> None:
    """Add the descriptions to a model's JSON Schema. A redeclared field keeps its base's.

    pydantic's `use_attribute_docstrings` would read the source whenever a process starts.
    """
    for kind in model.__mro__[: model.__mro__.index(BaseModel)]:
        for name, text in _attribute_docstrings(kind).items():
            if field := model.model_fields.get(name):
                schema["properties"][field.alias or name].setdefault("description", text)
