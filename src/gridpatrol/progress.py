"""How long jobs tell their caller how far they are."""

from collections.abc import Callable

Progress = Callable[[int, int, str], None]  # done, total, a few words on how it is going


def silent(done: int, total: int, note: str) -> None:
    """Ignore progress, for a caller that shows none."""
