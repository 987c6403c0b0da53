from pathlib import Path
from typing import Any

import click

from bellmark.cli import _options


@click.command("policy")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--drop", metavar="EXERCISE", multiple=True, help="Leave it out of the total.")
@click.option("--keep", metavar="EXERCISE", multiple=True, help="Count a dropped exercise again.")
@click.option("--points", metavar="EXERCISE POINTS", nargs=2, multiple=True, help="Change what it is worth.")
@click.option("--by-hand", metavar="NAME POINTS", nargs=2, multiple=True, help="Add a part that a person marks.")
@click.option("--deadline", metavar="TIME", help='With its zone: "2027-02-03 23:59 America/New_York".')
@click.option("--grace", metavar="MINUTES", help="How long after a deadline is still on time.")
@click.option("--late-penalty", metavar="PERCENT", help="Of the student's points, for each 24 hours begun.")
@click.option("--max-penalty", metavar="PERCENT", help="The most that lateness can cost.")
@click.option("--extend", metavar="STUDENT TIME", nargs=2, multiple=True, help="Give a student another deadline.")
def command(folder: Path, **changes: Any) -> None:
    """Show or change weights, deadlines and penalties.

    To take back POINTS or a TIME, give `none`.
    """
    from bellmark.gradebook import store
    from bellmark.gradebook.marks import read_marks
    from bellmark.gradebook.policy import Changes, change_policy
    from bellmark.gradebook.publish import publish
    from bellmark.reports.summary import policy_in_force

    if all(change in (None, ()) for change in changes.values()):
        marks = read_marks(folder)
    else:
        with store.writing(folder) as book:
            change_policy(book, Changes(**changes))
            marks = publish(book)
    _options.warn(marks.warnings)
    click.echo(policy_in_force(marks))
