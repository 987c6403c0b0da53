"""Reads an assignment's YAML file. Every complaint names its place."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import msgspec
import yaml

from bellmark.errors import InputError, unknown
from bellmark.exercise.choice import Choice
from bellmark.exercise.definition import Definition
from bellmark.exercise.given import Given
from bellmark.exercise.plugins import Plugins
from bellmark.exercise.readers.notebooks.finding import staff_notebooks
from bellmark.exercise.readers.plugin import PluginExercise
from bellmark.exercise.readers.solution.text import SolutionText, is_solution_file
from bellmark.exercise.settings import Limits, Reveal
from bellmark.files import files_in
from bellmark.values.wrong import Tolerance

if TYPE_CHECKING:
    from bellmark.exercise.readers.test_files.layout import Places
    from bellmark.exercise.readers.test_files.reader import TestFilesExercise

MOST_BYTES = 100_000
MOST_GIVEN_BYTES, MOST_GIVEN_FILES = 64 << 20, 1000
TEST_KEYS = {"tests", "hidden_tests", "solution", "starter"}
LATENESS = ("deadline", "grace", "late_penalty", "max_penalty")
Section = TypeVar("Section", bound=msgspec.Struct)
Keys = tuple[str | int, ...]


class ExerciseKeys(msgspec.Struct):
    points: Annotated[float, msgspec.Meta(gt=0, le=1e6)] = 10.0
    limits: dict[str, Any] = {}
    tolerance: dict[str, Any] = {}


class TestKeys(ExerciseKeys):
    """Of an exercise that has tests of its own."""

    tests: list[str] | str = []
    hidden_tests: list[str] | str = []
    solution: str = ""
    starter: str = ""
    equivalent: list[str] = []


class AssignmentKeys(msgspec.Struct):
    exercises: dict[str, Any] = {}
    notebooks: list[str] = []
    name: str | int = ""
    seed: Annotated[int, msgspec.Meta(ge=0, lt=2**62)] = 0
    packages: list[Annotated[str, msgspec.Meta(pattern=r"^\w+(\.\w+)*$")]] = []
    plugins: list[str] = []
    files: list[str] = []
    reveal: Reveal = "line"
    deadline: Any = None
    grace: Any = None
    late_penalty: Any = None
    max_penalty: Any = None
    limits: dict[str, Any] = {}
    tolerance: dict[str, Any] = {}


@dataclass
class Task:
    """An exercise, as one assignment sets it."""

    definition: Definition
    points: float
    limits: Limits
    # For this exercise alone. It outranks the grader's own, which outranks the assignment's.
    tolerance: dict[str, float]

    @property
    def name(self) -> str:
        return self.definition.name


@dataclass
class Assignment:
    name: str
    path: Path
    tasks: list[Task]
    seed: int
    packages: list[str]
    tolerance: Tolerance
    plugins: Plugins
    given: Given
    reveal: Reveal
    # Settings that were not followed.
    refused: list[str] = field(default_factory=list)
    # The keys of LATENESS that the file has, as they would be typed for `bellmark policy`.
    lateness: dict[str, str] = field(default_factory=dict)
    # The points of each of its notebooks' questions that are marked by hand.
    by_hand: dict[str, float] = field(default_factory=dict)
    # It was merely found, and asks for packages or limits that such a file does not get.
    is_narrowed: bool = False

    @property
    def warnings(self) -> list[str]:
        return self.refused + self.plugins.problems

    @property
    def secret_files(self) -> list[str]:
        return sorted({file for task in self.tasks for file in task.definition.secret_files})

    @property
    def is_secret(self) -> bool:
        """The assignment's own file holds solutions, or names them, so no copy of it may be handed out."""
        return str(self.path) in self.secret_files or any(task.definition.form == "tests" for task in self.tasks)

    def require_all_settings(self) -> None:
        """Refuse to mark a class, or to hand anything out, under stricter settings than the file states."""
        if self.is_narrowed:
            raise InputError(
                f"{self.path} asks for extra packages or higher limits, without which right code could fail. "
                f"If you trust it, pass --assignment {self.path}"
            )

    def select(self, only: list[str] | None) -> list[Task]:
        names = [task.name for task in self.tasks]
        for name in only or []:
            if name not in names:
                raise InputError(f"In the assignment {self.name}: {unknown('exercise', name, names)}")
        return [task for task in self.tasks if not only or task.name in only]


def read_assignment(choice: Choice) -> Assignment:
    path = choice.path or Plugins().one("assignments", choice.name)
    if not (notebooks := staff_notebooks(path)) and path.is_dir():
        raise InputError(f"{path} is a folder without notebooks for nbgrader or otter. Give the assignment's file.")
    solution = SolutionText(path) if not notebooks and is_solution_file(path) else None
    document = (
        _NotebookList(path, notebooks) if notebooks else _SolutionSettings(solution) if solution else _Document(path)
    )
    if isinstance(document.data, dict) and list(document.data) == ["use"]:
        document = _Document(Plugins().one("assignments", str(document.data["use"])))
        choice = Choice(choice.name)
    keys = document.convert(_with_exercise_map(document), AssignmentKeys, ())
    if not keys.exercises and not keys.notebooks:
        raise document.error(("exercises",), "It is missing required field `exercises`, or that is empty.")
    tested = [name for name, own in keys.exercises.items() if isinstance(own, dict) and own.keys() & TEST_KEYS]
    if (keys.plugins or keys.notebooks or tested) and not choice.trusted:
        place = ("plugins",) if keys.plugins else ("notebooks",) if keys.notebooks else ("exercises", tested[0])
        raise document.error(place, f"This file loads code. If you trust it, pass --assignment {path}")
    given = _given(document, keys.files, choice.trusted)
    with_tests = _with_tests(document, {name: keys.exercises[name] for name in tested}, given) if tested else {}
    folders = [document.folder(("plugins", i), name) for i, name in enumerate(keys.plugins)]
    if choice.trusted:
        given.mount()
    plugins = Plugins(folders, given.for_staff_code) if choice.trusted else Plugins()
    tolerance = document.convert(keys.tolerance, Tolerance, ("tolerance",))
    document.convert(keys.limits, Limits, ("limits",))
    packages = list(dict.fromkeys(["numpy", *keys.packages]))
    lateness = {key: str(getattr(keys, key)) for key in LATENESS if getattr(keys, key) is not None}
    if solution:
        assignment = _from_solution(solution, keys, tolerance, plugins, given)
        assignment.lateness = lateness
        return assignment
    tasks = []
    for name in keys.exercises:
        if name in with_tests:
            tasks.append(_task(document, with_tests[name], keys))
            continue
        if name not in plugins.offers("exercises"):
            raise document.error(("exercises", name), plugins.lacking("exercises", name))
        definition = PluginExercise(plugins, name, keys.exercises, document.path, packages, given)
        tasks.append(_task(document, definition, keys))
    title = str(keys.name) or document.path.stem
    assignment = Assignment(title, document.path, tasks, keys.seed, packages, tolerance, plugins, given, keys.reveal)
    assignment.lateness = lateness
    assignment.refused += [warning for exercise in with_tests.values() for warning in exercise.warnings]
    if keys.notebooks:
        _add_notebooks(assignment, document, keys)
    if not choice.trusted:
        _narrow(assignment)
    return assignment


def _with_tests(document: "_Document", settings: dict[str, Any], given: Given) -> dict[str, "TestFilesExercise"]:
    from bellmark.exercise.readers.test_files.reader import read_exercises

    return read_exercises({name: _places(document, name, own) for name, own in settings.items()}, given)


def _places(document: "_Document", name: str, settings: dict[str, Any]) -> "Places":
    from bellmark.exercise.readers.test_files.layout import Places

    place = "exercises", name
    own = document.convert(settings, TestKeys, place)
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w-]{0,60}", name):
        raise document.error(place, "Name an exercise with letters, digits and dashes.")
    if not own.solution or not (own.tests or own.hidden_tests):
        raise document.error(place, "It needs `solution`, a folder, and `tests` or `hidden_tests`, lists of files.")

    def found(key: str, path: str) -> Path:
        whole = (document.path.parent / path.replace("\\", "/")).resolve()
        is_folder = key in ("solution", "starter")
        if not whole.exists() or (is_folder and not whole.is_dir()):
            raise document.error((*place, key), f"There is no {'folder' if is_folder else 'file'} {whole}.")
        return whole

    def test_files(key: str, paths: list[str] | str) -> list[Path]:
        """A folder stands for the files in it that pytest would collect."""
        wholes = [found(key, path) for path in ([paths] if isinstance(paths, str) else paths)]
        return [
            file
            for whole in wholes
            for file in (files_in(whole).values() if whole.is_dir() else [whole])
            if file == whole or re.fullmatch(r"test.*\.py|.*_test\.py", file.name)
        ]

    tests, hidden = test_files("tests", own.tests), test_files("hidden_tests", own.hidden_tests)
    starter = found("starter", own.starter) if own.starter else None
    return Places(
        document.path.parent.resolve(), tests, hidden, found("solution", own.solution), starter, own.equivalent
    )


def _add_notebooks(assignment: Assignment, document: "_Document", keys: AssignmentKeys) -> None:
    from bellmark.exercise.readers.notebooks.reader import NotebookQuestion, StaffNotebookFile

    paths = [document.path.parent / name for name in keys.notebooks]
    if lacking := [position for position, path in enumerate(paths) if not path.is_file()]:
        raise document.error(("notebooks", lacking[0]), f"There is no file {paths[lacking[0]]}.")
    notebooks = [StaffNotebookFile(path.resolve(), assignment.given) for path in paths]
    stubs = {notebook.master.path.name: notebook.stub for notebook in notebooks}
    limits = document.convert(keys.limits, Limits, ("limits",))
    for notebook in notebooks:
        master, taken = notebook.master, {*assignment.by_hand, *(task.name for task in assignment.tasks)}
        if twice := sorted(taken & {*master.points, *master.by_hand}):
            raise InputError(f"{master.path}: Another question of the assignment is named {twice[0]} too. Rename one.")
        assignment.tasks += [
            Task(NotebookQuestion(name, notebook, stubs), points, limits, {}) for name, points in master.points.items()
        ]
        assignment.by_hand |= master.by_hand
        assignment.packages += [name for name in notebook.packages if name not in assignment.packages]
        assignment.refused += master.warnings
    if not assignment.tasks:
        raise InputError(
            f"{paths[0]} has no test that is worth points, so there is nothing to run. "
            "If it belongs with other notebooks, give their folder as the assignment."
        )


def _from_solution(
    solution: SolutionText, keys: AssignmentKeys, tolerance: Tolerance, plugins: Plugins, given: Given
) -> Assignment:
    from bellmark.exercise.readers.solution.reader import SolutionFile

    file, document = SolutionFile(solution, given, plugins), _SolutionSettings(solution)
    keys.exercises = {exercise.name: exercise.declaration.keys for exercise in file.exercises}
    tasks = [_task(document, exercise, keys) for exercise in file.exercises]
    packages = list(dict.fromkeys(["numpy", *keys.packages, *file.packages]))
    title = str(keys.name) or solution.path.stem
    return Assignment(title, solution.path, tasks, keys.seed, packages, tolerance, plugins, given, keys.reveal)


def _with_exercise_map(document: "_Document") -> Any:
    """A plain list of names is short for a mapping with default settings."""
    names = document.data.get("exercises") if isinstance(document.data, dict) else None
    if not isinstance(names, list):
        return document.data
    for i, name in enumerate(names):
        if not isinstance(name, str):
            raise document.error(("exercises", i), "List names only, or drop the dashes and write `name: points`.")
        if name in names[:i]:
            raise document.error(("exercises", i), f"{name} is listed twice.")
    return {**document.data, "exercises": dict.fromkeys(names)}


def _task(document: "_Document", definition: Definition, keys: AssignmentKeys) -> Task:
    place, given = ("exercises", definition.name), keys.exercises[definition.name]
    if not isinstance(given, dict):
        given = {} if given is None else {"points": given}
    own = document.convert(given, TestKeys if definition.form == "tests" else ExerciseKeys, place)
    limits = document.convert(keys.limits | own.limits, Limits, (*place, "limits"))
    tolerance = document.convert(own.tolerance, Tolerance, (*place, "tolerance"))
    return Task(definition, own.points, limits, {key: getattr(tolerance, key) for key in own.tolerance})


def _given(document: "_Document", names: list[str], trusted: bool) -> Given:
    """Find the files to hand out. One from outside the assignment's folder goes by its own name alone."""
    home = document.path.parent.resolve()
    paths: dict[str, Path] = {}
    for position, name in enumerate(names):
        place, path = ("files", position), Path(os.path.normpath(home / name.replace("\\", "/")))
        if not path.exists() or home.is_relative_to(path):
            raise document.error(place, f"There is no file, or folder of its own, {path}.")
        base = home if path.is_relative_to(home) else path.parent
        for file in files_in(path).values() if path.is_dir() else [path]:
            if not trusted and not file.resolve().is_relative_to(home):
                raise document.error(
                    place, f"This reads a file elsewhere. If you trust it, pass --assignment {document.path}"
                )
            if paths.setdefault(handed := file.relative_to(base).as_posix(), file) != file:
                raise document.error(place, f"Two files would be handed out as {handed}.")
    if len(paths) > MOST_GIVEN_FILES or sum(path.stat().st_size for path in paths.values()) > MOST_GIVEN_BYTES:
        raise document.error(
            ("files",), f"At most {MOST_GIVEN_FILES:,} files and {MOST_GIVEN_BYTES >> 20} MB can be handed out."
        )
    return Given(paths)


def _narrow(assignment: Assignment) -> None:
    """A file that was merely found may be a student's, so it gets no more than the installed assignments do."""
    most = Limits()
    installed = [_Document(path).data for path in assignment.plugins.all("assignments")]
    allowed = {"numpy", *(package for data in installed for package in data.get("packages", []))}
    asked = assignment.packages, [task.limits for task in assignment.tasks]
    assignment.packages = [package for package in assignment.packages if package in allowed]
    for task in assignment.tasks:
        task.limits = Limits(min(task.limits.seconds, most.seconds), min(task.limits.memory_mb, most.memory_mb))
    if asked != (assignment.packages, [task.limits for task in assignment.tasks]):
        assignment.is_narrowed = True
        assignment.refused.append(
            f"The extra packages and higher limits of {assignment.path} apply only if it is passed with --assignment."
        )


class _Document:
    def __init__(self, path: Path) -> None:
        self.path = path
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is over {MOST_BYTES:,} bytes, too large for an assignment.")
        try:
            loader = _YamlLoader(path.read_bytes())
            self._root = loader.get_single_node()
            self.data = loader.construct_document(self._root) if self._root else {}
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise InputError(f"{path}:{line}: This is not valid YAML: {error.problem}.") from error
        except yaml.reader.ReaderError as error:
            raise InputError(f"{path} is not UTF-8 text ({error.reason}). Save it as UTF-8.") from error
        except (RecursionError, ValueError, AttributeError, LookupError) as error:
            raise InputError(f"{path} could not be read as YAML: {error}.") from error

    def convert(self, data: Any, kind: type[Section], place: Keys) -> Section:
        if not isinstance(data, dict):
            raise self.error(place, "Expected lines of the form `key: value`.")
        for key in data:
            if key not in kind.__struct_fields__:
                raise self.error((*place, str(key)), unknown("key", str(key), kind.__struct_fields__))
        try:
            # Not strict, because YAML reads 1e-6 as text.
            return msgspec.convert({k: v for k, v in data.items() if v is not None}, kind, strict=False)
        except msgspec.ValidationError as error:
            problem, _, path = str(error).partition(" - at ")
            keys = [key or int(index) for key, index in re.findall(r"\.(\w+)|\[(\d+)\]", path)]
            raise self.error((*place, *keys), f"{problem}.") from error

    def folder(self, place: Keys, name: str) -> Path:
        folder = (self.path.parent / name).resolve()
        if not (folder / "plugin.py").is_file():
            raise self.error(place, f"There is no plugin.py in {folder}.")
        return folder

    def error(self, place: Keys, problem: str) -> InputError:
        node, line = self._root, 0
        for key in place:
            if isinstance(node, yaml.MappingNode):
                found = [(name, value) for name, value in node.value if name.value == key]
            elif isinstance(node, yaml.SequenceNode):
                found = [(item, item) for i, item in enumerate(node.value) if key in (i, item.value)]
            else:
                break
            if found:
                line, node = found[0][0].start_mark.line, found[0][1]
        where = f" {'.'.join(map(str, place))}:" if place else ""
        return InputError(f"{self.path}:{line + 1}:{where} {problem}")


class _NotebookList(_Document):
    """Stands for an assignment file that lists some notebooks, and says no more."""

    def __init__(self, given: Path, notebooks: list[Path]) -> None:
        self.path, self._root = notebooks[0], None
        self.data = {"name": given.resolve().stem, "notebooks": [path.name for path in notebooks]}


class _SolutionSettings(_Document):
    """The call of `settings` in a solution file, read as an assignment file is."""

    def __init__(self, solution: SolutionText) -> None:
        self.path, self._solution = solution.path, solution
        own = {key: value for key, value in solution.settings.items() if key not in ("given", "secret")}
        self.data = own | {"exercises": dict.fromkeys(solution.exercises)}

    def error(self, place: Keys, problem: str) -> InputError:
        is_of_exercise = len(place) > 1 and place[0] == "exercises"
        node = self._solution.exercises[str(place[1])] if is_of_exercise else self._solution.settings_call
        return self._solution.error(node.lineno if node else 1, f"{'.'.join(map(str, place))}: {problem}")


class _YamlLoader(yaml.SafeLoader):
    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        """YAML would read 010 as 8, and 1:30 as 90. They stay text, and so are refused as numbers."""
        if isinstance(node, yaml.ScalarNode) and re.match(r"[-+]?(0\d|\d+:)", node.value):
            return node.value
        return super().construct_object(node, deep)

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        """Refuse a repeated key, which YAML would silently drop, and merges, which can grow without bound."""
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and (key.value in seen or key.tag.endswith(":merge")):
                problem = f"{key.value} is given twice" if key.value in seen else "merging with << is not supported"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(key.value if isinstance(key, yaml.ScalarNode) else None)
