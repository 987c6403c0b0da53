"""The two faults that end a command with a message instead of a traceback."""

from collections.abc import Iterable


class BellmarkError(Exception):
    exit_code: int


class InputError(BellmarkError):
    """A wrong call or bad input. The message names the cause."""

    exit_code = 2


class GraderError(BellmarkError):
    """A fault in Bellmark or a plugin. It never becomes a student's mark."""

    exit_code = 3


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` does not exist, and offer near matches."""
    import difflib

    names = sorted(known)
    if near := difflib.get_close_matches(name, names):
        return f"There is no {kind} {name!r}. Did you mean {' or '.join(near)}?"
    return f"There is no {kind} {name!r}. Choose from: {', '.join(names) or '(none)'}."
