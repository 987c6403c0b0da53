"""Finds the modules that the tests import among a student's files."""

import posixpath
from typing import NamedTuple

from bellmark.exercise.suite import Exercise
from bellmark.intake.submission import Submission
from bellmark.tester.material import Tests


class Located(NamedTuple):
    # The student's files, laid out so that the modules can be imported.
    files: dict[str, bytes]
    # The folder that they are imported from.
    root: str
    # The path that each module should have among the files, by the module's name.
    paths: dict[str, str]


def locate_modules(exercise: Exercise, tests: Tests, work: Submission) -> Located:
    """The exercise's main file has been found. The other modules lie around it as they do in the solution."""
    home, files = work.home(exercise), work.files
    package = posixpath.dirname(exercise.file)
    is_in_place = home.endswith(exercise.file)
    root = home.removesuffix(exercise.file) if is_in_place else posixpath.dirname(home)
    if package and not is_in_place:  # the package's files were handed in without its folder
        inside = [name for name in files if name.startswith(root)]
        files = {posixpath.join(package, posixpath.relpath(name, root or ".")): files[name] for name in inside} | files
        home, root = posixpath.join(package, posixpath.basename(home)), ""
    paths = {
        name: home if module.file == exercise.file else posixpath.join(root, module.file)
        for name, module in tests.modules.items()
    }
    return Located(files, root, paths)
