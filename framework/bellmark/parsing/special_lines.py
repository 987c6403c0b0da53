"""Rewrites a cell's magics, shell lines and requests for help as IPython does, where it is not installed."""

import re

from bellmark.parsing.split import syntax_error

SPECIAL = re.compile(r"(?P<before>[ \t]*(?:[\w.,\[\]() ]+= *)?)(?P<sign>[%!])(?P<rest>.*)")
HELP = re.compile(r"(?P<before>[ \t]*)(\?\??[%\w.*]+|[%\w.*\[\]]+\?\??)[ \t]*")


def with_calls(cell: str) -> str:
    """Rewrite a cell's special lines as calls on `get_ipython()`.

    Only a line that Python cannot read is rewritten, so a `%` in a string or on a continued line stays as it is.
    """
    lines = cell.split("\n")
    margin = lines[0][: len(lines[0]) - len(lines[0].lstrip(" \t"))]
    lines = [line.removeprefix(margin) for line in lines]
    while error := syntax_error("\n".join(lines)):
        at = min(error.lineno or 1, len(lines)) - 1
        call = _as_call(lines[at])
        if not call:
            break
        while lines[at].endswith("\\") and at + 1 < len(lines):
            lines[at] = lines[at][:-1] + lines.pop(at + 1)
        lines[at] = call
    return "\n".join(lines)


def _as_call(line: str) -> str | None:
    """Give the call that one special line stands for, or None if the line is not special."""
    if found := HELP.fullmatch(line):
        return f"{found['before']}get_ipython().run_line_magic('pinfo', '')"
    found = SPECIAL.fullmatch(line)
    if not found:
        return None
    magic, _, argument = found["rest"].partition(" ")
    call = f"run_line_magic({magic!r}, {argument!r})" if found["sign"] == "%" else f"system({found['rest']!r})"
    return f"{found['before']}get_ipython().{call}"
