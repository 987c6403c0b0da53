from pathlib import Path
from typing import TYPE_CHECKING

import click

from bellmark.cli import _options

if TYPE_CHECKING:
    from bellmark.suite.model import Suite


@click.command("show")
@click.argument("name")
@click.argument("path", required=False, type=click.Path(exists=True, path_type=Path))
@_options.assignment
@click.option("--to", metavar="FILE.png", type=click.Path(dir_okay=False, path_type=Path), help="Instead of a window.")
def command(name: str, path: Path | None, assignment: str | None, to: Path | None) -> None:
    """Draw what your code for the exercise NAME does."""
    from bellmark.intake.work import read_work
    from bellmark.pictures.show import show
    from bellmark.student import desk

    path = desk.work_path(path)
    suite = desk.find_suite(path, assignment) if desk.HANDOUT else _suite_with(name, assignment, desk.folder_of(path))
    _options.warn(suite.warnings)
    show(suite, name, read_work(path, suite.wanted, path.resolve().stem), to)


def _suite_with(name: str, assignment: str | None, folder: Path) -> "Suite":
    """From the assignment given, else the folder's, else any that has the exercise."""
    from bellmark.course.assignment import read_assignment
    from bellmark.course.choice import Choice, choose
    from bellmark.pictures.show import require_picture
    from bellmark.suite.cache import public_suite

    def has_it(choice: Choice) -> bool:
        return any(task.name == name for task in read_assignment(choice).tasks)

    choice = choose(assignment, folder, Path())
    plugins = read_assignment(choice).plugins
    require_picture(name, (each for each in plugins.offers("graders") if plugins.one("graders", each).picture))
    if assignment is None:
        choice = next(filter(has_it, [choice, *map(Choice, plugins.offers("assignments"))]), choice)
    return public_suite(choice, [name])
