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
    """Tells a user who interrupts that nothing is lost."""
    try:
        yield
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(how)
        raise


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence offering the known word nearest to a misspelt one, or else all of them."""
    options = {name.lower(): name for name in known}
    nearest = [options[name] for name in get_close_matches(word.lower(), options, n=1, cutoff=0.7)]
    return (
        f'Did you mean "{nearest[0]}"?'
        if nearest
        else f"Choose from: {', '.join(options.values())}."
    )
