"""The `bisect` section: the varied setting along which a run searches for its envelope."""

from collections.abc import Mapping
from typing import Literal

from pydantic import Field

from gridpatrol.config.documents import Node, is_number
from gridpatrol.config.settings import Settings
from gridpatrol.errors import suggestion

USUAL_LEVEL = 0.8  # of success, that an envelope states
TO_RUN_THE_GRID = "To run every value, add --set bisect=null."


class Bisection(Settings):
    setting: str
    """The key under `vary` to search along. Its values must be numbers."""
    harder: Literal["lower", "higher"]
    """Which of its values are the harder ones. Success is assumed never to rise towards them."""
    success_rate: float = Field(USUAL_LEVEL, gt=0, lt=1)
    """The success rate that the envelope is to show."""


def check_bisection(bisection: Bisection, axes: Mapping[str, list[Node]], document: Node) -> None:
    """Refuse a bisection along anything but varied numbers, or in a scenario with requirements."""
    key, node = bisection.setting, document.entry("bisect.setting") or document
    if key not in axes:
        hint = suggestion(key, axes) if axes else "List its values there."
        raise node.error(f'"bisect" names "{key}", which is not under "vary". {hint}')
    if odd := [value for value in axes[key] if not is_number(value.value)]:
        raise odd[0].error(f'"bisect" needs every value of "{key}" to be a number.')
    if (required := document.entry("require")) and required.value:
        raise required.error(
            '"require" judges every cell, and "bisect" runs only a few. Give the level to search '
            f'for as "bisect.success_rate". {TO_RUN_THE_GRID}'
        )
