"""An assignment, and how it is read from a YAML file, a solution file or notebooks."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bellmark.errors import InputError, unknown
from bellmark.exercise.choice import Choice
from bellmark.exercise.definition import Definition
from bellmark.exercise.document import Document, NotebookList, SolutionSettings
from bellmark.exercise.given import Given
from bellmark.exercise.markdown import CellPicture
from bellmark.exercise.plugins import Plugins
from bellmark.exercise.readers.notebooks.finding import staff_notebooks
from bellmark.exercise.readers.plugin import PluginExercise
from bellmark.exercise.readers.solution.text import SolutionText, is_solution_file
from bellmark.exercise.settings import AssignmentKeys, ExerciseKeys, Limits, Reveal, TestKeys, problem_with_part
from bellmark.files import files_in
from bellmark.values.wrong import Tolerance

if TYPE_CHECKING:
    from bellmark.exercise.readers.test_files.layout import Places
    from bellmark.exercise.readers.test_files.reader import TestFilesExercise

MOST_GIVEN_BYTES, MOST_GIVEN_FILES = 64 << 20, 1000
TEST_KEYS = {"tests", "hidden_tests", "solution", "starter"}
TEST_FILE = re.compile(r"test.*\.py|.*_test\.py")
LATENESS = ("deadline", "grace", "late_penalty", "max_penalty")


@dataclass
class Task:
    """An exercise, as one assignment sets it."""

    definition: Definition
    points: float
    limits: Limits
    # The bounds that are set for this exercise alone. They override the grader's, which override the assignment's.
    tolerance: dict[str, float]

    @property
    def name(self) -> str:
        return self.definition.name


@dataclass
class Assignment:
    """The exercises of an assignment, and the settings that they share."""

    name: str
    path: Path
    tasks: list[Task]
    seed: int
    packages: list[str]
    tolerance: Tolerance
    plugins: Plugins
    given: Given
    reveal: Reveal
    # A warning for each setting that was not followed.
    refused: list[str] = field(default_factory=list)
    # The keys of LATENESS that the file has, as they would be typed for `bellmark policy`.
    lateness: dict[str, str] = field(default_factory=dict)
    # The points of each part that is marked by hand.
    by_hand: dict[str, float] = field(default_factory=dict)
    # The pictures that the stubs' Markdown refers to, by name.
    attachments: dict[str, CellPicture] = field(default_factory=dict)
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
        """Whether the assignment's own file holds solutions, or names them. If so, it must not be handed out."""
        return str(self.path) in self.secret_files or any(task.definition.form == "tests" for task in self.tasks)

    @property
    def attachment_files(self) -> dict[str, bytes]:
        """The attachments as files, for stubs that are not a notebook."""
        return {name: attachment.content for name, attachment in self.attachments.items()}

    def require_all_settings(self) -> None:
        """Refuse to mark work, or to hand anything out, under stricter settings than the file states."""
        if self.is_narrowed:
            raise InputError(
                f"{self.path} asks for extra packages or higher limits, without which right code could fail. "
                f"If you trust it, pass --assignment {self.path}"
            )

    def select(self, only: list[str] | None) -> list[Task]:
        """Give the tasks that `--only` names, or all of them."""
        names = [task.name for task in self.tasks]
        for name in only or []:
            if name not in names:
                raise InputError(f"In the assignment {self.name}: {unknown('exercise', name, names)}")
        return [task for task in self.tasks if not only or task.name in only]


def read_assignment(choice: Choice) -> Assignment:
    """Read an assignment and load its plugins. Raises InputError, with the place, for anything wrong in its file."""
    document, is_trusted = _open(choice), choice.trusted
    if isinstance(document.data, dict) and list(document.data) == ["use"]:
        document, is_trusted = Document(Plugins().one("assignments", str(document.data["use"]))), True
    keys = document.convert(_with_exercise_map(document), AssignmentKeys, ())
    if not keys.exercises and not keys.notebooks:
        raise document.error(("exercises",), "It is missing required field `exercises`, or that is empty.")
    if not is_trusted:
        _refuse_code(document, keys)
    assignment = _without_tasks(document, keys, is_trusted)
    if isinstance(document, SolutionSettings):
        _add_solutions(assignment, document, keys)
    else:
        _add_listed(assignment, document, keys)
    if keys.notebooks:
        _add_notebooks(assignment, document, keys)
    _add_parts_by_hand(assignment, document, keys)
    if not is_trusted:
        _narrow(assignment)
    return assignment


def _open(choice: Choice) -> Document:
    path = choice.path or Plugins().one("assignments", choice.name)
    if notebooks := staff_notebooks(path):
        return NotebookList(path, notebooks)
    if path.is_dir():
        raise InputError(f"{path} is a folder without notebooks for nbgrader or otter. Give the assignment's file.")
    return SolutionSettings(SolutionText(path)) if is_solution_file(path) else Document(path)


def _tested(keys: AssignmentKeys) -> dict[str, Any]:
    """Give the settings of the exercises that have tests of their own."""
    return {name: own for name, own in keys.exercises.items() if isinstance(own, dict) and own.keys() & TEST_KEYS}


def _refuse_code(document: Document, keys: AssignmentKeys) -> None:
    """Refuse an untrusted file that would have code run outside the sandbox."""
    problem = f"This file loads code. If you trust it, pass --assignment {document.path}"
    if keys.plugins:
        raise document.error(("plugins",), problem)
    if keys.notebooks:
        raise document.error(("notebooks",), problem)
    if tested := list(_tested(keys)):
        raise document.error(("exercises", tested[0]), problem)


def _without_tasks(document: Document, keys: AssignmentKeys, is_trusted: bool) -> Assignment:
    """Read the settings that all the exercises share, and load the plugins."""
    given = _given(document, keys.files, is_trusted)
    folders = [document.plugin_folder(("plugins", i), name) for i, name in enumerate(keys.plugins)]
    if is_trusted:
        given.mount()
    plugins = Plugins(folders, given.for_staff_code) if is_trusted else Plugins()
    document.convert(keys.limits, Limits, ("limits",))  # so that a slip here is not blamed on an exercise
    return Assignment(
        name=str(keys.name) or document.path.stem,
        path=document.path,
        tasks=[],
        seed=keys.seed,
        packages=list(dict.fromkeys(["numpy", *keys.packages])),
        tolerance=document.convert(keys.tolerance, Tolerance, ("tolerance",)),
        plugins=plugins,
        given=given,
        reveal=keys.reveal,
        lateness={key: str(getattr(keys, key)) for key in LATENESS if getattr(keys, key) is not None},
    )


def _add_listed(assignment: Assignment, document: Document, keys: AssignmentKeys) -> None:
    """Add the exercises that a YAML file lists. Each has tests of its own, or comes from a plugin."""
    plugins, given = assignment.plugins, assignment.given
    tested = _tested(keys)
    with_tests = _with_tests(document, tested, given) if tested else {}
    for name in keys.exercises:
        definition: Definition
        if name in with_tests:
            definition = with_tests[name]
            assignment.refused += with_tests[name].warnings
        elif name in plugins.offers("exercises"):
            definition = PluginExercise(plugins, name, keys.exercises, document.path, list(assignment.packages), given)
        else:
            raise document.error(("exercises", name), plugins.explain_missing("exercises", name))
        assignment.tasks.append(_task(document, definition, keys))


def _with_tests(document: Document, settings: dict[str, Any], given: Given) -> dict[str, "TestFilesExercise"]:
    from bellmark.exercise.readers.test_files.reader import read_exercises

    return read_exercises({name: _places(document, name, own) for name, own in settings.items()}, given)


def _places(document: Document, name: str, settings: dict[str, Any]) -> "Places":
    """Find the tests, the solution and the starter that an exercise's settings name."""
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
        """Find some test files. A folder stands for the files in it that pytest would collect."""
        files = []
        for path in [paths] if isinstance(paths, str) else paths:
            whole = found(key, path)
            if whole.is_dir():
                files += [file for file in files_in(whole).values() if TEST_FILE.fullmatch(file.name)]
            else:
                files.append(whole)
        return files

    tests, hidden = test_files("tests", own.tests), test_files("hidden_tests", own.hidden_tests)
    starter = found("starter", own.starter) if own.starter else None
    return Places(
        document.path.parent.resolve(), tests, hidden, found("solution", own.solution), starter, own.equivalent
    )


def _add_notebooks(assignment: Assignment, document: Document, keys: AssignmentKeys) -> None:
    """Add the questions of notebooks for nbgrader or otter."""
    from bellmark.exercise.readers.notebooks.reader import NotebookQuestion, StaffNotebookFile

    paths = [document.path.parent / name for name in keys.notebooks]
    for position, path in enumerate(paths):
        if not path.is_file():
            raise document.error(("notebooks", position), f"There is no file {path}.")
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


def _add_solutions(assignment: Assignment, document: SolutionSettings, keys: AssignmentKeys) -> None:
    """Run a solution file, and add its exercises."""
    from bellmark.exercise.readers.solution.reader import SolutionFile

    file = SolutionFile(document.solution, assignment.given, assignment.plugins)
    keys.exercises = {exercise.name: exercise.declaration.keys for exercise in file.exercises}
    assignment.tasks += [_task(document, exercise, keys) for exercise in file.exercises]
    assignment.packages += [name for name in file.packages if name not in assignment.packages]
    for passage in file.sorted.passages:
        assignment.attachments |= passage.attachments


def _add_parts_by_hand(assignment: Assignment, document: Document, keys: AssignmentKeys) -> None:
    """Add the parts that the key `by_hand` lists. Each is written as an exercise's points are."""
    for name, points in keys.by_hand.items():
        taken = [*assignment.by_hand, *(task.name for task in assignment.tasks)]
        if problem := problem_with_part(name, taken):
            raise document.error(("by_hand", name), problem)
        if points is None:
            raise document.error(("by_hand", name), "Give its points.")
        assignment.by_hand[name] = document.convert({"points": points}, ExerciseKeys, ("by_hand", name)).points


def _with_exercise_map(document: Document) -> Any:
    """Give the document's data, with a plain list of exercises turned into a mapping with default settings."""
    names = document.data.get("exercises") if isinstance(document.data, dict) else None
    if not isinstance(names, list):
        return document.data
    for i, name in enumerate(names):
        if not isinstance(name, str):
            raise document.error(("exercises", i), "List names only, or drop the dashes and write `name: points`.")
        if name in names[:i]:
            raise document.error(("exercises", i), f"{name} is listed twice.")
    return {**document.data, "exercises": dict.fromkeys(names)}


def _task(document: Document, definition: Definition, keys: AssignmentKeys) -> Task:
    """Read one exercise's settings. A bare number stands for its points."""
    place, written = ("exercises", definition.name), keys.exercises[definition.name]
    settings = written if isinstance(written, dict) else {"points": written}
    own = document.convert(settings, TestKeys if definition.form == "tests" else ExerciseKeys, place)
    limits = document.convert(keys.limits | own.limits, Limits, (*place, "limits"))
    tolerance = document.convert(own.tolerance, Tolerance, (*place, "tolerance"))
    return Task(definition, own.points, limits, {key: getattr(tolerance, key) for key in own.tolerance})


def _given(document: Document, names: list[str], trusted: bool) -> Given:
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
            handed = file.relative_to(base).as_posix()
            if paths.setdefault(handed, file) != file:
                raise document.error(place, f"Two files would be handed out as {handed}.")
    if len(paths) > MOST_GIVEN_FILES or sum(path.stat().st_size for path in paths.values()) > MOST_GIVEN_BYTES:
        raise document.error(
            ("files",), f"At most {MOST_GIVEN_FILES:,} files and {MOST_GIVEN_BYTES >> 20} MB can be handed out."
        )
    return Given(paths)


def _narrow(assignment: Assignment) -> None:
    """Cut an untrusted file's packages and limits down to those of installed assignments. It may be a student's."""
    most = Limits()
    installed = [Document(path).data for path in assignment.plugins.all("assignments")]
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
