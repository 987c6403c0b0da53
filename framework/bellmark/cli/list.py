import json
from pathlib import Path

import click

from bellmark.cli import _options


@click.command("list")
@_options.assignment
@_options.as_json
def command(assignment: str | None, as_json: bool) -> None:
    """List an assignment's exercises."""
    from bellmark.course.assignment import read_assignment
    from bellmark.course.choice import choose
    from bellmark.suite.stubs import stub_file

    chosen = read_assignment(choose(assignment, Path()))
    rows = [
        {"name": task.name, "file": stub_file(chosen.plugins.one("exercises", task.name)), "points": task.points}
        for task in chosen.tasks
    ]
    for kind in "solutions", "graders":
        chosen.plugins.offers(kind)
    _options.warn(chosen.warnings + chosen.plugins.problems)
    if as_json:
        click.echo(json.dumps(rows, indent=2))
    else:
        from tabulate import tabulate

        click.echo(tabulate(rows, headers="keys"))
