"""Decides which test files students get, and what is left in them.

This is decided for all of an assignment's exercises together, since they may share a conftest.py or a helper.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from bellmark.exercise.readers.test_files.belongings import imported_by
from bellmark.exercise.readers.test_files.hiding import SourceFile, public_view
from bellmark.exercise.readers.test_files.layout import FileLayout
from bellmark.intake.source import gist
from bellmark.parsing import names, syntax_error

NAMED_AS_SOLUTION = re.compile(r"solution|soln|reference|oracle|model_?answer|^ref(_|$)|_ref$", re.I)
# A function's body that is shorter than this, in the characters of its gist, may equal the solution's by chance.
SHORTEST_COPY = 60


class Publication:
    def __init__(self, layouts: list[FileLayout]) -> None:
        self._layouts = layouts
        self._files = {path: SourceFile(text) for layout in layouts for path, text in layout.code.items()}
        self._solved_bodies = {body for layout in layouts for _, body in _solved_functions(layout)}
        self._solution_files = {layout.places.solution / file for layout in layouts for file in layout.solution}
        self._hidden = {path for layout in layouts for path in layout.places.hidden_tests}
        # The files of `tests` that are hidden too, each with a secret file that it needs.
        self.withheld: dict[Path, Path] = {}
        self._view = self._public_view()
        while withheld := dict(self._tests_that_need_secrets()):
            self.withheld |= withheld
            self._hidden.update(withheld)
            self._view = self._public_view()

    def tests(self, layout: FileLayout) -> list[Path]:
        """Give an exercise's public test files."""
        return [path for path in layout.tests if path not in self._hidden]

    def code(self, layout: FileLayout, tests: list[Path]) -> dict[Path, str]:
        """Give some public test files and the helpers that they use, as students see them."""
        return {path: self._view.get(path, "") for path in layout.code_used(tests, self._public_text)}

    def _public_text(self, path: Path) -> str:
        return self._view.get(path, "")

    def _public_view(self) -> dict[Path, str]:
        public: list[list[Path]] = []
        hidden: list[list[Path]] = []
        files = dict(self._files)
        for layout in self._layouts:
            for test in layout.tests:
                used = layout.code_used([test], layout.code.__getitem__)
                (hidden if test in self._hidden else public).append(used)
            # Students need whatever the solution takes from a helper.
            for file, text in layout.solution.items():
                imported = imported_by(text)
                if helpers := [path for path in layout.code if path.stem in imported]:
                    files[layout.places.solution / file] = SourceFile(text, is_all_used=True)
                    public.append([layout.places.solution / file, *helpers])
        view = public_view(files, public, hidden)
        return {path: view[path] for path in self._files if path not in self._hidden}

    def _tests_that_need_secrets(self) -> Iterator[tuple[Path, Path]]:
        for layout in self._layouts:
            tests = self.tests(layout)
            for test in tests:
                helpers = [path for path in self.code(layout, [test]) if path not in tests]
                if secret := next((path for path in helpers if self._is_secret(layout, path)), None):
                    yield test, secret

    def _is_secret(self, layout: FileLayout, helper: Path) -> bool:
        if helper in self._hidden:
            return True
        text = self._public_text(helper)
        if helper in self._solution_files and text.strip():
            return True
        is_named_so = any(map(NAMED_AS_SOLUTION.search, layout.name_of(helper).removesuffix(".py").split("/")))
        has_copy = any(body in self._solved_bodies and len(body) > SHORTEST_COPY for _, body in _functions(text))
        return is_named_so or has_copy or _defines_an_answer(text, layout)


def _defines_an_answer(helper: str, layout: FileLayout) -> bool:
    """Say whether a helper has a function with the name of one that the student must write."""
    own = {node.name for node in _top_functions(helper) if not node.decorator_list}
    top_level = {node.name for text in layout.solution.values() for node in _top_functions(text)}
    to_write = top_level.intersection(name for name, _ in _solved_functions(layout)) - {"main"}
    return not own.isdisjoint(to_write)


def _solved_functions(layout: FileLayout) -> list[tuple[str, str]]:
    """Give the solution's functions that the starter does not have already, apart from special methods."""
    starter = (text for text in layout.starter.values() if not syntax_error(text))
    given_bodies = {body for text in starter for _, body in _functions(text)}
    functions = [function for text in layout.solution.values() for function in _functions(text)]
    return [(name, body) for name, body in functions if body not in given_bodies and not name.startswith("__")]


def _top_functions(text: str) -> Iterable[ast.FunctionDef | ast.AsyncFunctionDef]:
    return (node for node in ast.parse(text).body if isinstance(node, names.FUNCTIONS))


def _functions(text: str) -> Iterator[tuple[str, str]]:
    """Give the name of each function and method, with the gist of its body."""
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, names.FUNCTIONS):
            yield node.name, gist(ast.If(ast.Name(""), node.body, []))
