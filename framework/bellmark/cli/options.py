"""What several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bellmark.errors import InputError
from bellmark.text import clean

if TYPE_CHECKING:
    from bellmark.exercise.assignment import Assignment

PATH = click.Path(path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
SEED = click.IntRange(0, 2**62)


def _names(ctx: click.Context, option: click.Parameter, text: str | None) -> list[str] | None:
    if text is None:
        return None
    if not (names := text.replace(",", " ").split()):
        raise click.BadParameter("name at least one exercise")
    return names


assignment = click.option(
    "--assignment", metavar="A", help="A solution file, a YAML file, or a name. Default: this folder's, else core."
)
only = click.option("--only", metavar="NAMES", callback=_names, help="Just these exercises, with commas between.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON and nothing else.")


def read(assignment: str | None) -> "Assignment":
    """Read the assignment that --assignment names, or else this folder's."""
    from bellmark.exercise.assignment import read_assignment
    from bellmark.exercise.choice import choose

    return read_assignment(choose(assignment, Path()))


def refuse_work(output: Path) -> None:
    """Refuse to write over what may be a submission, a download or an assignment."""
    if output.suffix.lower() in (".py", ".ipynb", ".zip", ".yaml", ".yml") and output.exists():
        raise InputError(f"{output} is already there, and would be lost. Give another name.")


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        click.echo(clean(f"Warning: {warning}"), err=True)
