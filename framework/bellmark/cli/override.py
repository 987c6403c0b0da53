from pathlib import Path

import click


# So that a negative number is refused as a number, and an id may begin with a dash.
@click.command("override", context_settings={"ignore_unknown_options": True})
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.argument("words", metavar="STUDENT EXERCISE POINTS", nargs=-1)
@click.option("--reason", required=True, help="Kept in the history, which students do not see.")
@click.option("--author", help="Default: your login name.")
@click.option("--withdraw", is_flag=True, help="Go back to the machine's mark. Give no POINTS.")
@click.option("--from", "table", metavar="CSV", type=click.Path(path_type=Path), help="Take many marks from a table.")
@click.option("--extra-credit", is_flag=True, help="Allow more than the exercise is worth.")
def command(
    folder: Path,
    words: tuple[str, ...],
    reason: str,
    author: str | None,
    withdraw: bool,
    table: Path | None,
    extra_credit: bool,
) -> None:
    """Replace a student's score for an exercise."""
    from bellmark.gradebook import store
    from bellmark.gradebook.overrides import Decision, decisions_in, override
    from bellmark.gradebook.publish import publish
    from bellmark.reports.summary import overridden

    if len(words) != (0 if table else 2 if withdraw else 3) or (table and withdraw):
        given = f" Got: {' '.join(words)}" if words else ""
        raise click.UsageError(f"Give STUDENT EXERCISE POINTS, or STUDENT EXERCISE --withdraw, or --from CSV.{given}")
    decisions = list(decisions_in(table)) if table else [Decision(words[0], words[1], None if withdraw else words[2])]
    with store.writing(folder) as book:
        made = override(book, decisions, reason, author, extra_credit)
        click.echo(overridden(publish(book), made))
