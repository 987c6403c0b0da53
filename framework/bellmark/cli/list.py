import json
from pathlib import Path

import click

from bellmark.cli import _options

COLUMNS = ("name", "file", "points")


@click.command("list")
@_options.assignment
@_options.as_json
def command(assignment: str | None, as_json: bool) -> None:
    """List an assignment's exercises."""
    from bellmark.student import desk

    if desk.HANDOUT:
        tasks = [(e.name, e.file, e.points) for e in desk.find_suite(Path(), assignment).exercises]
    else:
        tasks = _installed(assignment)
    if as_json:
        click.echo(json.dumps([dict(zip(COLUMNS, task)) for task in tasks], indent=2))
        return
    rows = [COLUMNS, *((name, file, f"{points:g}") for name, file, points in tasks)]
    rows.append(("total", "", f"{sum(points for _, _, points in tasks):g}"))
    widths = [max(map(len, column)) for column in zip(*rows)]
    for name, file, points in rows:
        click.echo(f"{name:{widths[0]}}  {file:{widths[1]}}  {points:>{widths[2]}}")


def _installed(assignment: str | None) -> list[tuple[str, str, float]]:
    """Without building any case."""
    from bellmark.course.assignment import read_assignment
    from bellmark.course.choice import choose
    from bellmark.suite.stubs import stub_file

    chosen = read_assignment(choose(assignment, Path()))
    for kind in "solutions", "graders":
        chosen.plugins.offers(kind)
    _options.warn(chosen.warnings + chosen.plugins.problems)
    return [(task.name, stub_file(chosen.plugins.one("exercises", task.name)), task.points) for task in chosen.tasks]
