import sys
from pathlib import Path

import click

from bellmark.cli import _options


@click.command("check")
@click.argument("path", default=".", type=click.Path(exists=True, path_type=Path))
@_options.assignment
@_options.only
@click.option("--seed", type=click.IntRange(0, 2**62), help="Draw the public cases from this seed.")
@_options.as_json
def command(path: Path, assignment: str | None, only: list[str] | None, seed: int | None, as_json: bool) -> None:
    """Check your work on the public cases."""
    from bellmark.sandbox.launcher import launch

    launcher = launch()  # first, so that it warms up during the imports

    from bellmark.course.choice import choose
    from bellmark.intake.work import read_work
    from bellmark.marking.engine import mark
    from bellmark.sandbox.box import Sandbox
    from bellmark.suite.cache import public_suite

    suite = public_suite(choose(assignment, path if path.is_dir() else path.parent, Path()), only, seed)
    _options.warn(suite.warnings)
    with Sandbox(suite.packages, launcher=launcher) as sandbox:
        result = mark(suite, read_work(path, suite.wanted, path.resolve().stem), sandbox)
    if as_json:
        click.echo(result.to_json())
    else:
        for exercise in result.exercises:
            click.echo(f"{exercise.name}: {exercise.status}\n{exercise.feedback}".strip())
    sys.exit(result.exit_code())
