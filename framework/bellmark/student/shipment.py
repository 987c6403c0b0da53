"""Collects the code and the requirements with which a suite can mark work where Bellmark is not installed."""

import importlib.metadata as metadata
import re
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

from bellmark.cases.source import builds_in
from bellmark.exercise.allowed import distribution_in, imports_of
from bellmark.exercise.assignment import Assignment
from bellmark.exercise.code import CourseCode
from bellmark.exercise.suite import Suite
from bellmark.files import files_in
from bellmark.modules import FRAMEWORK
from bellmark.tester.material import Tests

# The distributions that marking needs, and those that only students do.
FOR_MARKING = ("click", "ipython", "landlock", "msgpack", "msgspec", "numpy", "psutil", "pyseccomp")
FOR_STUDENTS = ("pytest",)
# The framework's folders that are never shipped.
FOR_STAFF = ("app/", "authoring/", "reports/html/")


class Shipment(NamedTuple):
    """What goes with a suite into a handout or a bundle."""

    # By relative POSIX path, for a folder that goes on sys.path. The suite itself is not among them.
    files: dict[str, bytes]
    # Lines for requirements.txt: all that marking needs, and what a student needs besides.
    requirements: list[str]
    extras: list[str]


def ship(suite: Suite, assignment: Assignment) -> Shipment:
    """Collect the framework, and the course's worlds, judges and pictures. Refuses a broken suite, or a secret file."""
    for exercise in suite.exercises:
        exercise.require_sound()
    sorter = _ModuleSorter(assignment.given.importable)
    course = CourseCode(sorter.must_be_copied, {Path(file).resolve() for file in assignment.secret_files})
    _add_for_marking(course, suite)
    for_marking = set(sorter.distributions)
    for exercise in suite.exercises:
        course.add((exercise.picture or "").partition(":")[0], f"the picture of {exercise.name}")
    # `show` asks for matplotlib when it is first used, which keeps the first install short.
    for_pictures = sorter.distributions - for_marking - {"matplotlib"}

    framework = [(name, path) for name, path in files_in(FRAMEWORK).items() if not name.startswith(FOR_STAFF)]
    files = {f"bellmark/{name}": path.read_bytes() for name, path in framework} | course.files
    requirements = _declared(FOR_MARKING) + _at_least(for_marking)
    if _all_tests(suite):
        requirements += _declared(("pytest",))
    extras = [line for line in _declared(FOR_STUDENTS) if line not in requirements] + _at_least(for_pictures)
    return Shipment(dict(sorted(files.items())), requirements, extras)


def _add_for_marking(course: CourseCode, suite: Suite) -> None:
    """Add the modules that the judges, the cases, the stubs and the tests need, and the allowed packages."""
    for exercise in suite.exercises:
        course.add(exercise.judge_class.partition(":")[0], f"the judge of {exercise.name}")
        targets = {recipe.target for case in exercise.public + exercise.hidden for recipe in builds_in(case.call)}
        modules = {target.partition(":")[0] for target in (*targets, *exercise.kinds)} - exercise.modules.keys()
        for module in sorted(modules):
            course.add(module, f"a case of {exercise.name}")
    for file in suite.stubs.keys() & {each.file for each in suite.exercises if not each.tests}:
        course.add_imports(suite.stubs[file].encode(), "", file)
    for module in sorted({module for tests in _all_tests(suite) for module in _imported_by(tests)}):
        course.add(module, "a test")
    for package in suite.packages:
        course.add_package(package)


def _all_tests(suite: Suite) -> list[Tests]:
    return [tests for each in suite.exercises for tests in (each.tests, each.hidden_tests) if tests]


def _imported_by(tests: Tests) -> set[str]:
    """Give the packages that some tests import, apart from pytest, their own helpers and the student's modules."""
    code = [content for name, content in tests.files.items() if name.endswith(".py")]
    own = {part for name in (*tests.files, *tests.modules) for part in re.split(r"[/.]", name)}
    imported = {module.partition(".")[0] for text in code for module in imports_of(text, "", optional=True)}
    return imported - own - {"pytest", "_pytest", "gradescope_utils", "nose"}


class _ModuleSorter:
    """Tells the modules that must be copied from those that pip can fetch, and notes the latter's distributions."""

    def __init__(self, given: list[str]) -> None:
        self.distributions: set[str] = set()
        self._supplied = {"", "bellmark", "numpy", *sys.stdlib_module_names, *given}
        self._owners = cache(metadata.packages_distributions)

    def must_be_copied(self, module: str) -> bool:
        top = module.partition(".")[0]
        if top in self._supplied:
            return False
        published = [owner for owner in self._owners().get(top, []) if _is_published(owner)]
        self.distributions.update(published)
        return not published


@cache
def _is_published(name: str) -> bool:
    """Say whether students can install a distribution. A plugin never counts, since that could bring its solutions."""
    distribution = metadata.distribution(name)
    is_editable = re.search(r'"editable":\s*true', distribution.read_text("direct_url.json") or "")
    return not is_editable and not distribution.entry_points.select(group="bellmark")


def _at_least(names: set[str]) -> list[str]:
    """Write requirements for versions no older than the minor versions that are installed here."""
    versions = {name: re.match(r"\d+(\.\d+)?", metadata.version(name)) for name in sorted(names - set(FOR_MARKING))}
    return [f"{name}>={version[0]}" if version else name for name, version in versions.items()]


def _declared(names: tuple[str, ...]) -> list[str]:
    """Give Bellmark's own requirements on these distributions."""
    lines = metadata.requires("bellmark") or []
    return [line for line in lines if distribution_in(line) in names and "extra ==" not in line]
