from pathlib import Path

import click

from bellmark.cli import _options


@click.command("show")
@click.argument("name")
@click.argument("path", default=".", type=click.Path(exists=True, path_type=Path))
@_options.assignment
@click.option("--to", metavar="FILE.png", type=click.Path(dir_okay=False, path_type=Path), help="Instead of a window.")
def command(name: str, path: Path, assignment: str | None, to: Path | None) -> None:
    """Draw what your code for the exercise NAME does."""
    from bellmark.course.assignment import read_assignment
    from bellmark.course.choice import Choice, choose
    from bellmark.intake.work import read_work
    from bellmark.pictures.show import require_picture, show
    from bellmark.suite.cache import public_suite

    def holds_it(choice: Choice) -> bool:
        return any(task.name == name for task in read_assignment(choice).tasks)

    choice = choose(assignment, path if path.is_dir() else path.parent, Path())
    plugins = read_assignment(choice).plugins
    require_picture(name, (each for each in plugins.offers("graders") if plugins.one("graders", each).picture))
    if assignment is None:
        choice = next(filter(holds_it, [choice, *map(Choice, plugins.offers("assignments"))]), choice)
    suite = public_suite(choice, [name])
    _options.warn(suite.warnings)
    show(suite, name, read_work(path, suite.wanted, path.resolve().stem), to)
