"""A submission's files as modules that import each other, and which of their code is the staff's."""

import ast
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from pathlib import PurePosixPath

from bellmark.judges.rules.scopes import ParsedFile, Setting


class Codebase:
    """The submission's Python files. Each is parsed when it is first imported. `home` is the one with the answer."""

    def __init__(
        self, files: Mapping[str, bytes], home: str, name: str | None, given: Collection[str], given_code: str
    ) -> None:
        """`name` is the answer's, or None for a whole program."""
        is_program, self._answer = name is None, name or ""
        self._contents = {path: content for path, content in files.items() if path.endswith(".py")}
        self._folders = {str(folder) for path in self._contents for folder in PurePosixPath(path).parents}
        self._given = set(given)
        self._settings: dict[ast.AST, Setting] = {}
        self.parsed: dict[str, ParsedFile] = {}
        self.home = self._add(ParsedFile(home, files[home], is_program, self._answer))
        self._unchanged = _unchanged_statements(self.home, ParsedFile(home, given_code.encode(), is_program))

    def setting(self, node: ast.AST) -> Setting:
        return self._settings[node]

    def may_run(self, node: ast.AST) -> bool:
        return node in self._settings

    def file_of(self, node: ast.AST) -> ParsedFile:
        return self._settings[node].scope.file

    def children(self, node: ast.AST) -> list[ast.AST]:
        return self.file_of(node).children[node]

    def walk(self, node: ast.AST) -> Iterator[ast.AST]:
        """Give a node and all nodes within it that may run."""
        children, pending = self.file_of(node).children, [node]
        while pending:
            node = pending.pop()
            yield node
            pending += children[node]

    def locate(self, module: str, level: int, importer: ParsedFile) -> str | None:
        """Find a module or package in the submission, and give its stem: its path without `.py`.

        `level` is the number of dots before a relative import.
        """
        if level:
            folders = [posixpath.join(posixpath.dirname(importer.path), *[".."] * (level - 1))]
        else:
            folders = [posixpath.dirname(self.home.path), ""]
        stems = (posixpath.normpath(posixpath.join(folder, *module.split("."))) for folder in folders)
        return next(filter(self.exists, stems), None)

    def exists(self, stem: str) -> bool:
        return f"{stem}.py" in self._contents or stem in self._folders

    def load(self, stem: str) -> ParsedFile | None:
        """Parse a module or package. Give None for a folder with no `__init__.py`."""
        for path in (posixpath.normpath(f"{stem}/__init__.py"), f"{stem}.py"):
            if path in self._contents:
                return self.parsed.get(path) or self._add(ParsedFile(path, self._contents[path], answer=self._answer))
        return None

    def may_define(self, function: str) -> bool:
        """Say whether any file, even one that nothing imports, seems to define a function or method of this name."""
        definition = re.compile(rb"\bdef\s+" + re.escape(function.encode()) + rb"\b")
        return any(map(definition.search, self._contents.values()))

    def is_staffs(self, node: ast.AST) -> bool:
        """Say whether a node is in a given file, or in a statement that is as it was in the stub."""
        setting = self._settings[node]
        path = setting.scope.file.path
        return setting.statement in self._unchanged or (path in self._given and path != self.home.path)

    def is_wholly_staffs(self, node: ast.AST) -> bool:
        return all(map(self.is_staffs, self.walk(node)))

    def _add(self, file: ParsedFile) -> ParsedFile:
        self.parsed[file.path] = file
        self._settings.update(file.settings)
        return file


def _unchanged_statements(home: ParsedFile, stub: ParsedFile) -> set[ast.AST]:
    """Find the statements that the student left as they were in the stub.

    Each statement of the stub accounts for at most one, which must be in a function of the same name.
    """
    unused = Counter(fingerprint for _, fingerprint in _fingerprints(stub))
    if not unused:
        return set()
    unchanged = set()
    for statement, fingerprint in _fingerprints(home):
        if unused[fingerprint]:
            unchanged.add(statement)
            unused[fingerprint] -= 1
    return unchanged


def _fingerprints(file: ParsedFile) -> Iterator[tuple[ast.AST, tuple[object, ...]]]:
    """Give each statement, last first, with a key that ignores its layout and the statements within it."""
    for statement in reversed(file.children):
        if isinstance(statement, ast.stmt):
            function = getattr(file.settings[statement].scope.node, "name", "")
            yield statement, (function, *_tokens(statement, file))


def _tokens(statement: ast.stmt, file: ParsedFile) -> Iterator[object]:
    pending: list[ast.AST] = [statement]
    while pending:
        node = pending.pop()
        yield type(node)
        for _, value in ast.iter_fields(node):
            if not isinstance(value, ast.AST | list):
                yield value
        pending += [child for child in file.children[node] if not isinstance(child, ast.stmt)]
