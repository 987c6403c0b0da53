"""The errors that end a command with a message instead of a traceback."""

from collections.abc import Iterable


class BellmarkError(Exception):
    """An error whose message is shown to the user as it is."""

    exit_code: int


class InputError(BellmarkError):
    """A wrong call or bad input. The message names the cause."""

    exit_code = 2


class GraderError(BellmarkError):
    """A fault in Bellmark or a plugin. It never becomes a student's mark."""

    exit_code = 3


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Write the message that `name` does not exist, offering near matches among the `known` names."""
    import difflib

    names = sorted(known)
    if near := difflib.get_close_matches(name, names):
        return f"There is no {kind} {name!r}. Did you mean {' or '.join(near)}?"
    return f"There is no {kind} {name!r}. Choose from: {', '.join(names) or '(none)'}."
