"""The code that an exercise runs, cut into top-level pieces so that a variant need compile only one."""

import ast
import difflib
import posixpath
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from bellmark.marking.fixes.record import Replacement
from bellmark.parsing import Broken, Statement, names, statements

# Larger files are not searched.
MOST_CHARACTERS = 200_000


class Piece(NamedTuple):
    file: str
    # The number of its first line in the file.
    line: int
    # This always holds whole lines.
    text: str
    # The function or class that it defines.
    name: str = ""

    @property
    def module(self) -> str:
        return posixpath.basename(self.file).removesuffix(".py")

    def holds(self, file: str, line: int) -> bool:
        return self.file == file and self.line <= line < self.line + self.text.count("\n")


def pieces_of(files: Mapping[str, bytes], home: str, wanted: Collection[str] | None) -> list[Piece]:
    """Return the pieces of the file `home` that some names need, after the pieces of the modules that those import.

    With `wanted` as None, the file is a program and is one piece.
    """
    return list(_pieces(files, home, None if wanted is None else set(wanted), set()))


def _pieces(files: Mapping[str, bytes], file: str, wanted: set[str] | None, seen: set[str]) -> Iterator[Piece]:
    seen.add(file)
    if len(files[file]) > MOST_CHARACTERS:
        return
    text = text_of(files[file])
    module = list(statements(text, file))
    needed = module if wanted is None else _needed(module, wanted)
    for imported in sorted({word for statement in needed for word in names.imported_modules(statement)}):
        beside = posixpath.join(posixpath.dirname(file), f"{imported}.py")
        if beside in files and beside not in seen:
            yield from _pieces(files, beside, set().union(*map(names.words, needed), wanted or ()), seen)
    lines = text.split("\n")
    if wanted is None:
        yield Piece(file, 1, text.removesuffix("\n") + "\n")
        return
    for (first, last), name in {_lines_of(each): getattr(each, "name", None) or "" for each in needed}.items():
        yield Piece(file, first, "\n".join(lines[first - 1 : last]) + "\n", name)


def _needed(module: list[Statement], wanted: set[str]) -> list[Statement]:
    """Return the statements that some names need, with every import and function, since a fix may be to use one.

    Of two functions with one name, only the last is kept.
    """
    needed = {id(statement) for statement in names.needed(module, wanted)}
    imports = [each for each in module if isinstance(each, names.IMPORTS)]
    written = [each for each in module if isinstance(each, names.FUNCTIONS) and not names.is_placeholder(each)]
    last = {each.name: each for each in written}
    kept = needed | {id(each) for each in (*imports, *written)}
    functions = [each for each in module if isinstance(each, names.FUNCTIONS)]
    replaced = {id(each) for each in functions if last.get(each.name, each) is not each}
    return [each for each in module if id(each) in kept and id(each) not in replaced]


def _lines_of(statement: Statement) -> tuple[int, int]:
    if isinstance(statement, Broken):
        return statement.lineno, statement.lineno + statement.source.rstrip().count("\n")
    decorators: list[ast.expr] = getattr(statement, "decorator_list", [])
    return min([statement.lineno, *(each.lineno for each in decorators)]), statement.end_lineno or statement.lineno


def reached(pieces: Sequence[Piece], start: Collection[str] | None) -> list[int]:
    """Give the numbers of the pieces that some names mention, directly or through others."""
    if start is None:
        return list(range(len(pieces)))
    words = [set(names.WORD.findall(piece.text)) for piece in pieces]
    wanted, found = set(start), set[int]()
    while more := [i for i, piece in enumerate(pieces) if i not in found and _sets_any(piece, words[i], wanted)]:
        found.update(more)
        wanted.update(*(words[i] for i in more if not pieces[i].text.startswith(("import ", "from "))))
    return sorted(found)


def _sets_any(piece: Piece, words: set[str], wanted: Collection[str]) -> bool:
    return piece.name in wanted if piece.name else not words.isdisjoint(wanted)


def text_of(content: bytes) -> str:
    """Decode a file with one kind of line end. The lines keep their numbers."""
    return "\n".join(line.decode(errors="replace") for line in content.splitlines()) + "\n"


def replacements_for(pieces: Sequence[Piece], texts: Sequence[str]) -> list[Replacement]:
    """Work out which lines of the files must be replaced to give the pieces these texts."""
    found = []
    for piece, text in zip(pieces, texts):
        old, new = ([line + "\n" for line in each.split("\n")[:-1]] for each in (piece.text, text))
        changes = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes() if old != new else []
        for kind, start, end, new_start, new_end in changes:
            if kind != "equal":
                first, last = piece.line + start, piece.line + end - 1
                found.append(Replacement(piece.file, first, last, "".join(new[new_start:new_end])))
    return found
