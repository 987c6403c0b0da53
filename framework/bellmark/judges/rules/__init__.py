"""Rules on how an answer is written. They are checked by reading the code, which is never run here."""

import keyword
from collections.abc import Collection, Mapping
from typing import NamedTuple

import msgspec

from bellmark.text import listed

__all__ = ["Rules", "Violation", "violations"]


class Rules(msgspec.Struct, frozen=True):
    """The rules of one exercise. It is false if there are none."""

    # A bare name covers a builtin, a library's function, a method or a module. A dotted name covers just that.
    forbid: tuple[str, ...] = ()
    no_loops: bool = False
    must_recurse: bool = False
    must_call: tuple[str, ...] = ()
    must_inherit: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        _require_names("forbid", self.forbid)
        _require_names("must_call", self.must_call)
        _require_names("must_inherit", self.must_inherit)
        if both := [name for name in self.must_call if name in self.forbid]:
            raise ValueError(f"{both[0]!r} is in both `forbid` and `must_call`. Take it out of one.")

    def __bool__(self) -> bool:
        return bool(self.forbid or self.no_loops or self.must_recurse or self.must_call or self.must_inherit)

    def sentences(self) -> list[str]:
        """State the rules, for the task that is handed out."""
        sentences = []
        if self.forbid:
            *others, last = [f"`{name}`" for name in self.forbid]
            names = f"{', '.join(others)} or {last}" if others else last
            sentences.append(f"Do not use {names}.")
        if self.no_loops:
            sentences.append("Use no loops: no `for`, no `while` and no comprehensions.")
        if self.must_recurse:
            sentences.append("Use recursion. A recursive helper counts.")
        if self.must_call:
            sentences.append(f"Call {listed(f'`{name}`' for name in self.must_call)}.")
        if self.must_inherit:
            sentences.append(f"Inherit from {listed(f'`{name}`' for name in self.must_inherit)}.")
        return sentences


class Violation(NamedTuple):
    """One place where a student's code breaks a rule."""

    file: str
    line: int
    # A sentence for the student.
    message: str


def violations(
    rules: Rules,
    files: Mapping[str, bytes],
    home: str,
    name: str | None,
    given: Collection[str] = (),
    given_code: str = "",
) -> list[Violation]:
    """Find where an answer, or code that it can reach, breaks the rules. A case that is unsure is not reported.

    `files` is the submission by relative path, and `home` the file with the answer. `name` is the function, class or
    variable, or None if the whole file is a program. The staff's code is not held to the rules: that is the files at
    the paths in `given`, and each statement that is still as it was in `given_code`, the text of the stub.
    """
    if not rules or home not in files:
        return []
    from bellmark.judges.rules.analysis import analyse

    return analyse(rules, files, home, name, given, given_code)


def _require_names(option: str, names: object) -> None:
    if isinstance(names, str) or not isinstance(names, Collection):
        raise ValueError(f"`{option}` takes a list of names, such as ['sorted', 'np.linalg.solve'], not {names!r}.")
    for name in names:
        if not isinstance(name, str) or not all(map(_is_name, name.split("."))):
            advice = " To forbid loops, use `no_loops`." if name in ("for", "while") else ""
            raise ValueError(
                f"`{option}` takes names as text, such as 'sorted' or 'np.linalg.solve', and {name!r} is none.{advice}"
            )


def _is_name(text: str) -> bool:
    return text.isidentifier() and not keyword.iskeyword(text)
