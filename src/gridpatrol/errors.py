"""The errors that reach a user as one plain message."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the place, the cause and, where it can, the way out."""


class WorkerLostError(RuntimeError):
    """A worker process died, as when the system runs out of memory."""


@contextmanager
def resumable(how: str) -> Iterator[None]:
    """Add a note on how to resume to an interrupt."""
    try:
        yield
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(how)
        raise


def suggestion(word: str, known: Iterable[str]) -> str:
    """Offer the known word nearest to a misspelt one, or else all of them."""
    options = {name.lower(): name for name in known}
    if nearest := get_close_matches(word.lower(), options, n=1, cutoff=0.7):
        return f'Did you mean "{options[nearest[0]]}"?'
    return f"Choose from: {', '.join(options.values())}."
