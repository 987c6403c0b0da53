"""Decodes a source file, and outlines what it defines, even if it has syntax errors."""

import ast
import codecs
import re
from contextlib import suppress
from enum import IntEnum
from functools import lru_cache

from bellmark.intake.nodes import Unreadable
from bellmark.parsing import Broken, Statement, names, skimmed
from bellmark.parsing.names import DEFINITIONS, Binding, is_not_implemented, is_placeholder

# A declaration such as `# coding: latin-1`, on one of the first two lines.
CODING = re.compile(r"\A((?:[^\n]*\n)??[ \t\f]*#[^\n]*?coding[:=][ \t]*)([-\w.]+)")
# What a failed download or Git LFS leaves in place of a file.
STAND_IN = re.compile(r"\s*+(<!doctype html|<html|version https://git-lfs)", re.I)
WORD = names.WORD
# A notebook has `display` without an import. This is the first line of the file that is made from one.
NOTEBOOK_PREAMBLE = "display = print\n"
# A handout's notebook carries the checker in its first cell, as one long string that begins with this.
KIT_MARK = "bellmark-kit:"
KIT = re.compile(rf"{KIT_MARK}[A-Za-z0-9+/=]+")
# The code that unpacks it, down to the call that has the string.
UNPACKING = re.compile(rf'def _set_up_bellmark\(kit\):\n(?:.*\n){{1,12}}?    _set_up_bellmark\("{KIT_MARK}"\)')


class Effort(IntEnum):
    """How much of a student's work a name stands for in a file."""

    ABSENT = 0
    STUB = 1
    PARTIAL = 2  # A class with unwritten methods, a variable, or another name for something.
    WRITTEN = 3


def decode(data: bytes) -> str:
    """Decode a file from any editor, with plain line ends. Any declaration of an encoding is changed to UTF-8.

    Raises Unreadable if the file is not text.
    """
    text = _decoded(data).rstrip("\0\x1a").replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    is_all_zeros = data.startswith(b"\0") and not text
    if "\0" in text or is_all_zeros or text.startswith(("{\\rtf", "%PDF-")):
        raise Unreadable("is not plain text")
    if STAND_IN.match(text):
        raise Unreadable("is a web page or a pointer to the file, and not the file itself")
    text = text.replace("\n\ufeff", "\n")  # left by joining files
    text = without_kit(text)
    return CODING.sub(r"\1utf-8", text[:500]) + text[500:]


def _decoded(data: bytes) -> str:
    """Decode by a byte order mark, as UTF-8, by the declared encoding, or failing all those as Windows text."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encodings = ["utf-32"]
    elif data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encodings = ["utf-16"]
    elif 0 in data[:2]:
        encodings = ["utf-16-le" if data[0] else "utf-16-be"]
    else:
        data = data.removeprefix(codecs.BOM_UTF8)
        declared = CODING.match(data[:500].decode("latin-1"))
        encodings = ["utf-8", declared[2]] if declared else ["utf-8"]
    for encoding in encodings:
        with suppress(ValueError, LookupError):
            return data.decode(encoding)
    return data.decode("cp1252", errors="replace")


def without_kit(text: str) -> str:
    """Drop the checker that a notebook carries, which is none of the student's work. Lines keep their numbers."""
    return UNPACKING.sub(lambda code: "\n" * code[0].count("\n"), KIT.sub(KIT_MARK, text))


def merge_sides(text: str) -> tuple[str, str]:
    """Give the file as each side of Git's conflict markers has it: ours, then theirs."""
    first, *rest = re.split(r"(?m)^(<{7}|\|{7}|={7}|>{7})(?: .*)?$", text)
    ours, theirs = [first], [first]
    for marker, piece in zip(rest[::2], rest[1::2]):
        if marker[0] in "<>":
            ours.append(piece)
        if marker[0] in "=>":
            theirs.append(piece)
    return "".join(ours), "".join(theirs)


class FileOutline:
    """The names that a file binds outside its functions and classes."""

    def __init__(self, text: str) -> None:
        if text.startswith(NOTEBOOK_PREAMBLE):
            text = "\n" + text.removeprefix(NOTEBOOK_PREAMBLE)
        self.statements = list(skimmed(text))
        self.bindings: dict[str, list[Binding]] = {}
        for statement in self.statements:
            for binding in names.bindings(statement):
                earlier = self.bindings.setdefault(binding.name, [])
                if binding.kind in ("def", "class") and all(each.kind == "import" for each in earlier):
                    earlier.clear()  # a definition replaces what was only imported
                earlier.append(binding)
        # The line of each `from module import *`, by the module's last name.
        self.star_imports = {
            star.node.module.rpartition(".")[2]: star.node.lineno
            for star in self.bindings.pop("*", [])
            if isinstance(star.node, ast.ImportFrom) and star.node.module
        }

    def effort(self, name: str) -> Effort:
        """Give the most effort that any definition of a name shows, so that a copy of the stub hides no answer."""
        return max(map(_effort, self.bindings.get(name, [])), default=Effort.ABSENT)

    def started(self, name: str) -> list[Binding]:
        """Give the bindings of a name that are more than placeholders."""
        return [binding for binding in self.bindings.get(name, []) if not is_placeholder(binding.node)]

    def needed(self, name: str) -> list[Statement]:
        """Give the statements that make `name` and all that it uses, without definitions that were replaced."""
        return [statement for statement in names.needed(self.statements, [name]) if not self._is_replaced(statement)]

    def essence(self, name: str) -> frozenset[str]:
        """Give a value that is equal for two files when `name` and all that it uses have the same code."""
        return frozenset([*map(gist, self.needed(name)), *self.star_imports])

    def whole(self) -> tuple[str, ...]:
        """Give a value that is equal for two files with the same code, and empty for one with none."""
        return tuple(gist(node) for node in self.statements if not _is_docstring(node))

    def _is_replaced(self, statement: Statement) -> bool:
        """Say whether a statement is a definition that a later one of the same name replaces."""
        if not isinstance(statement, DEFINITIONS):
            return False
        versions = self.started(statement.name) or self.bindings[statement.name]
        last = next((each.statement for each in reversed(versions) if each.kind in ("def", "class")), statement)
        return last is not statement and isinstance(last, DEFINITIONS)


@lru_cache(64)
def stub_outline(text: str) -> FileOutline:
    """Outline a file that was handed out, once for the whole class."""
    if text.startswith('{\n "cells"'):  # the stub is a notebook
        from bellmark.intake.notebook import from_notebook

        text = from_notebook(text, "").text
    return FileOutline(text)


def gist(statement: Statement) -> str:
    """Give a text that is equal for statements which differ only in layout, comments and docstrings."""
    if isinstance(statement, Broken):
        return " ".join(statement.source.split())
    parts: list[str] = []
    waiting: list[object] = [statement]
    while waiting:
        item = waiting.pop()
        if isinstance(item, ast.AST):
            parts.append(type(item).__name__)
            waiting += [value for _, value in ast.iter_fields(item)]
        elif isinstance(item, list):
            kept = [each for each in item if not _is_docstring(each)]
            parts.append(f"[{len(kept)}]")
            waiting += kept
        else:
            parts.append(hex(item) if type(item) is int else repr(item))  # repr refuses a huge integer
    return " ".join(parts)


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)


def _effort(binding: Binding) -> Effort:
    if is_placeholder(binding.node):
        return Effort.STUB
    if binding.kind not in ("def", "class"):
        return Effort.PARTIAL
    if isinstance(binding.node, ast.ClassDef) and any(map(is_not_implemented, ast.walk(binding.node))):
        return Effort.PARTIAL  # some of its methods are unwritten
    return Effort.WRITTEN
