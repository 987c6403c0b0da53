from pathlib import Path

import click

from bellmark.cli import _options


@click.command("hint")
@click.argument("name")
@click.argument("path", required=False, type=click.Path(exists=True, path_type=Path))
@_options.assignment
def command(name: str, path: Path | None, assignment: str | None) -> None:
    """Give a hint for an exercise, and one more each time."""
    from bellmark.reports.terminal import Screen
    from bellmark.student import desk
    from bellmark.student.hints import next_hints

    path = desk.work_path(path)
    (exercise,) = desk.find_suite(path, assignment, [name]).exercises
    exercise.require_sound()
    screen = Screen()
    screen.show(screen.prose(next_hints(exercise, desk.folder_of(path))))
