from pathlib import Path

import click

from bellmark.cli import _options


@click.command("report")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def command(folder: Path) -> None:
    """Write the staff's report and each student's page."""
    from bellmark.gradebook.marks import read_marks
    from bellmark.reports.html import STAFF, STUDENTS, write_report

    marks = read_marks(folder)
    _options.warn(marks.warnings)
    write_report(marks)
    click.echo(f"For staff only:          {folder / STAFF / 'index.html'}")
    click.echo(f"A page for each student: {folder / STUDENTS}")
