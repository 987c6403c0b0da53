"""The exercise that an assignment's keys `tests`, `hidden_tests`, `solution` and `starter` describe."""

import ast
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from bellmark.errors import GraderError, InputError
from bellmark.exercise.given import Given
from bellmark.exercise.readers.test_files.belongings import data_named, imported_by, is_named_in
from bellmark.exercise.readers.test_files.layout import FileLayout, Places, module_name
from bellmark.exercise.readers.test_files.modules import student_modules
from bellmark.exercise.readers.test_files.publishing import Publication
from bellmark.exercise.tested import CountedTest, TestedExercise, judging_methods, refusal, require_sound, verdict_in
from bellmark.intake.submission import Submission
from bellmark.parsing import syntax_error
from bellmark.tester.material import StudentModule, Tests
from bellmark.tester.messages import Ended
from bellmark.tester.plain import STARTING_SECONDS, PlainRun, run_plainly
from bellmark.text import listed

MOST_DATA_BYTES = 64 << 20
# In a plain run, the solution has this many times the exercise's limit.
SOLUTION_SLACK = 5
# The starter has the limit and this many seconds more. It may well hang, and then only its verdicts are lost.
STARTER_SECONDS = 5


def read_exercises(places: Mapping[str, Places], given: Given) -> dict[str, "TestFilesExercise"]:
    """Read all of an assignment's exercises that have test files. The files that students need are added to `given`."""
    layouts = {name: FileLayout(each, given) for name, each in places.items()}
    publication = Publication(list(layouts.values()))
    return {name: TestFilesExercise(name, layout, publication, given) for name, layout in layouts.items()}


class TestFilesExercise(TestedExercise):
    def __init__(self, name: str, layout: FileLayout, publication: Publication, given: Given) -> None:
        self.name, self._layout, self._given = name, layout, given
        self.equivalents = layout.places.equivalents
        # The code of the tests and their helpers by relative path: all of it, and what students get.
        self._all = self._by_name(layout.code)
        self._public = self._by_name(publication.code(layout, publication.tests(layout)))
        self._public_paths = list(map(layout.name_of, publication.tests(layout)))
        self.warnings = list(_warnings(layout, publication))
        self.file = self._main_file()
        self.stubs = self._stubs()
        self.task = _docstring(self.stubs[self.file])
        self.test_code, self.unstarted = list(self._public), list(self.stubs.values())
        self.answers = Tests(self._modules(self._public)).names
        given.paths = {path.name: path for path in self._shared_with_solution()} | given.paths

    def work(self, solved: bool = True, edits: Mapping[str, str] | None = None) -> Submission:
        texts = self._layout.solution if solved else self.stubs
        files = {file: (edits or {}).get(text, text).encode() for file, text in texts.items()}
        return Submission("the reference", files, is_reference=True)

    def editable(self) -> list[str]:
        return list(self._layout.solution.values())

    @property
    def secret_files(self) -> list[str]:
        layout = self._layout
        solution = [layout.places.solution / file for file in layout.solution]
        secret_code = [layout.root / name for name, text in self._all.items() if self._public.get(name) != text]
        return list(map(str, solution + secret_code))

    @property
    def sources(self) -> list[str]:
        layout = self._layout
        folders = filter(None, [layout.places.solution, layout.places.starter])
        # A conftest.py counts as soon as it is added.
        conftests = [folder / "conftest.py" for folder in {layout.root, *(path.parent for path in layout.code)}]
        return [str(path) for path in (*folders, *layout.code, *conftests, *self._data(self._all))]

    def listing(self, hidden: bool, seconds: float) -> tuple[Tests | None, list[CountedTest]]:
        return self._hidden_listing(seconds) if hidden else self._public_listing(seconds)

    def _public_listing(self, seconds: float) -> tuple[Tests, list[CountedTest]]:
        if not self._public_paths:
            return Tests(self._modules({})), []
        tests = self._tests(self._public_paths, self._public)
        solved = self._run_solution(tests, seconds)
        require_sound(solved, self.name, hidden=False)
        self._refuse_hidden_tests_in(solved)
        tests = self._without_unused_data(tests, solved)
        counted = self._counted(tests, solved, seconds)
        if not counted and not self._hidden_paths:
            raise GraderError(f"pytest finds no test that counts in {listed(self._public_paths)}")
        return tests, counted

    def _hidden_listing(self, seconds: float) -> tuple[Tests | None, list[CountedTest]]:
        if not self._hidden_paths:
            return None, []
        tests = self._tests(self._hidden_paths, self._all)
        solved = self._run_solution(tests, seconds)
        # A file may have public tests too, which are counted already.
        solved.ended = {test: ended for test, ended in solved.ended.items() if self._is_hidden(ended)}
        require_sound(solved, self.name, hidden=True)
        counted = self._counted(tests, solved, seconds)
        return tests, [test._replace(group=f"hidden test {number}") for number, test in enumerate(counted, 1)]

    def _counted(self, tests: Tests, solved: PlainRun, seconds: float) -> list[CountedTest]:
        """Give the tests that the solution passes, each with the starter's verdict."""
        starter = self.work(solved=False).files
        unstarted = run_plainly(tests, self._given.files, starter, STARTER_SECONDS + seconds, {})
        return [
            CountedTest(test, self._title(test), self._weight(ended), verdict_in(unstarted, test))
            for test, ended in solved.ended.items()
            if ended.state == "passed"
        ]

    def _run_solution(self, tests: Tests, seconds: float) -> PlainRun:
        return run_plainly(tests, self._given.files, self.work().files, STARTING_SECONDS + SOLUTION_SLACK * seconds, {})

    def _stubs(self) -> dict[str, str]:
        """Give the starter's modules, and an empty file for each other module that the tests need."""
        modules = student_modules(self._layout, self._all.values(), self._layout.starter).values()
        needed = [*(module.file for module in modules if module.names), self.file]
        return dict.fromkeys(needed, "") | self._layout.starter

    def _shared_with_solution(self) -> Iterator[Path]:
        """Give the helpers and data of the public tests that the solution uses too. A student's code needs them."""
        solution = self._layout.solution.values()
        imported = {module for text in solution for module in imported_by(text)}
        for name, text in self._public.items():
            is_whole_helper = name not in self._public_paths and text == self._all[name]
            if is_whole_helper and Path(name).stem in imported:
                yield self._layout.root / name
        for path in self._data(self._public):
            if is_named_in(path.name, solution) and is_named_in(path.name, self._public.values()):
                yield path

    @cached_property
    def _hidden_paths(self) -> list[str]:
        """The test files that may hold a hidden test: those that students do not get, or do not get whole."""
        paths = map(self._layout.name_of, self._layout.tests)
        return [path for path in paths if path not in self._public_paths or self._public[path] != self._all[path]]

    def _is_hidden(self, ended: Ended) -> bool:
        path, *inner = ended.test.partition("[")[0].split("::")
        was_cut = not re.search(rf"\b{inner[-1]}\b", "".join(self._public.values()))
        return ended.is_hidden or path not in self._public_paths or was_cut

    def _refuse_hidden_tests_in(self, public_run: PlainRun) -> None:
        reason = "is marked as hidden in a way that cannot be cut from the handout. Move it to `hidden_tests`"
        if faults := {test: reason for test, ended in public_run.ended.items() if ended.is_hidden}:
            raise GraderError(refusal(self.name, faults, hidden=True))

    def _tests(self, paths: list[str], code: dict[str, str]) -> Tests:
        data = self._data(code)
        if sum(path.stat().st_size for path in data) > MOST_DATA_BYTES:
            raise GraderError(f"the data files that its tests name are over {MOST_DATA_BYTES >> 20} MB in all")
        files = {name: text.encode() for name, text in code.items()}
        files |= {self._layout.name_of(path): path.read_bytes() for path in data}
        return Tests(self._modules(code), paths, files, judging_methods(self._layout.solution.values()))

    def _without_unused_data(self, tests: Tests, solved: PlainRun) -> Tests:
        """Keep only the data that the public tests open or name, since its folder may hold the hidden tests' too."""
        used = {*self._public, *(solved.done.used if solved.done else ())}
        files = {
            name: content
            for name, content in tests.files.items()
            if name in used or is_named_in(Path(name).name, self._public.values())
        }
        return replace(tests, files=files)

    def _data(self, code: dict[str, str]) -> list[Path]:
        """Give the data files that some code may use, apart from those that are handed out anyway."""
        root = self._layout.root
        folders = {root, *((root / name).parent for name in code)}
        given = set(self._given.paths.values())
        return [path for path in data_named(code.values(), folders) if path not in given]

    def _modules(self, code: dict[str, str]) -> dict[str, StudentModule]:
        return student_modules(self._layout, code.values(), self.stubs)

    def _main_file(self) -> str:
        """Give the file by which the exercise is found in a student's work."""
        solution = self._layout.solution
        imported = {module for text in self._all.values() for module in imported_by(text)}
        quoted = {word for text in self._all.values() for word in re.findall(r"""["']([\w./]+?)(?:\.py)?["']""", text)}
        files = [file for file in solution if module_name(file) in imported | quoted]
        if not files:
            modules = listed(map(module_name, solution)) if solution else "it has none"
            raise InputError(
                f"The tests of {self.name} import none of the modules in {self._layout.places.solution} ({modules}). "
                "`solution` must be the folder that stands for the student's own."
            )
        return min(files, key=lambda file: (file.endswith("__init__.py"), module_name(file) != self.name))

    def _weight(self, ended: Ended) -> float:
        if ended.weight is not None:
            return ended.weight
        return 0.0 if self._has_gradescope_weights else 1.0

    @cached_property
    def _has_gradescope_weights(self) -> bool:
        return any("gradescope_utils" in text and re.search(r"@(\w+\.)?weight\(", text) for text in self._all.values())

    def _title(self, test: str) -> str:
        return test.partition("::")[2] if len(self._public_paths) == 1 else test

    def _by_name(self, code: dict[Path, str]) -> dict[str, str]:
        return {self._layout.name_of(path): text for path, text in code.items()}


def _warnings(layout: FileLayout, publication: Publication) -> Iterator[str]:
    for test, secret in publication.withheld.items():
        if test in layout.tests and secret in layout.code:
            yield (
                f"The tests of {layout.name_of(test)} are hidden from students, since they need "
                f"{layout.name_of(secret)}, which holds solution code or hidden tests. To show them, write the "
                "expected values into the tests."
            )


def _docstring(text: str) -> str:
    return "" if syntax_error(text) else ast.get_docstring(ast.parse(text)) or ""
