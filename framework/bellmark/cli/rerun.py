from pathlib import Path

import click

from bellmark.cli import _options


@click.command("rerun")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.argument("student")
@_options.only
@click.option("--assignment", metavar="A", help="Where the assignment is, if it has moved.")
@click.option("--no-isolation", is_flag=True, help="Run even where the sandbox leaks.")
def command(folder: Path, student: str, only: list[str] | None, assignment: str | None, no_isolation: bool) -> None:
    """Show one student's failures in full, hidden cases too."""
    from bellmark.grading.rerun import rerun

    for at, text in enumerate(rerun(folder, student, only, assignment, not no_isolation)):
        click.echo(f"\n{'-' * 79}\n{text}" if at else text)
