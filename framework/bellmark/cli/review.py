"""The commands of those who review a graded class. `serve` does all of the same in a browser."""

import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bellmark.cli import options
from bellmark.cli.options import FILE, FOLDER, PATH
from bellmark.cli.staff import author, gradebook_folder
from bellmark.text import one_line

if TYPE_CHECKING:
    from bellmark.gradebook.records import StaffChange
    from bellmark.gradebook.store import Gradebook

group = click.Group()


def _change(folder: Path, make: Callable[["Gradebook"], "StaffChange"]) -> None:
    """Make one change to the gradebook, publish the marks, and say what was done."""
    from bellmark.gradebook import store
    from bellmark.gradebook.publish import publish

    with store.writing(folder) as book:
        change = make(book)
        marks = publish(book)
    options.warn(marks.warnings)
    click.echo(change.summary or "That changes nothing.")


@group.command
@click.argument("folder", metavar="DIR", type=FOLDER)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option("--port", metavar="N", type=click.IntRange(0, 65535), default=0, help="Default: any that is free.")
@click.option("--no-isolation", is_flag=True, help="Grade even where the sandbox leaks.")
def serve(folder: Path, no_browser: bool, port: int, no_isolation: bool) -> None:
    """Grade, review and finish a class in the browser.

    DIR is the gradebook's folder, which may be new.
    """
    from bellmark.app.server import serve_workbench

    def announce(address: str) -> None:
        click.echo(address)
        click.echo("Anyone on this machine who has that address can change marks. Press Ctrl-C to stop.", err=True)

    serve_workbench(folder, port, not no_browser, not no_isolation, announce)


@group.command
@gradebook_folder
@click.argument("student")
@click.argument("place")
@click.argument("text")
@author
def comment(folder: Path, student: str, place: str, text: str, author: str | None) -> None:
    """Write to a student.

    PLACE is an exercise, or FILE:LINE. An empty TEXT removes the comment that is there.
    """
    from bellmark.gradebook.comments import comment_on_exercise, comment_on_line

    if found := re.fullmatch(r"(.+\.py):([0-9]{1,9})", place):
        file, line = found[1], int(found[2])
        _change(folder, lambda book: comment_on_line(book, student, file, line, text, author))
    else:
        _change(folder, lambda book: comment_on_exercise(book, [student], place, text, author))


@group.command
@gradebook_folder
@click.option("--add", metavar="EXERCISE POINTS TEXT", nargs=3, help="POINTS has a sign, such as -2 or +3.")
@click.option("--change", metavar="ITEM POINTS TEXT", type=(int, str, str), help="Change it for all who have it.")
@click.option("--remove", metavar="ITEM", type=int, help="Take it from all who have it.")
@author
def rubric(
    folder: Path,
    add: tuple[str, str, str] | None,
    change: tuple[int, str, str] | None,
    remove: int | None,
    author: str | None,
) -> None:
    """Show or change the items that `override --item` gives."""
    from bellmark.gradebook.marks import read_marks
    from bellmark.gradebook.rubric import add_item, edit_item, remove_item
    from bellmark.reports.review import rubric_table

    if sum(option is not None for option in (add, change, remove)) > 1:
        raise click.UsageError("Give one of --add, --change and --remove at a time.")
    if add:
        _change(folder, lambda book: add_item(book, *add, author))
    elif change:
        _change(folder, lambda book: edit_item(book, *change, author))
    elif remove is not None:
        _change(folder, lambda book: remove_item(book, remove, author))
    else:
        click.echo(rubric_table(read_marks(folder)))


@group.command
@gradebook_folder
def groups(folder: Path) -> None:
    """List who went wrong in the same way, for `override --group`."""
    from bellmark.gradebook.marks import read_marks
    from bellmark.reports.review import groups_table

    click.echo(groups_table(read_marks(folder)))


@group.command
@gradebook_folder
@click.argument("student")
@click.option("--row", metavar="ID", help="The id or name that the roster has for this work's owner.")
@click.option("--no-row", is_flag=True, help="The owner is not in the roster, and that is right.")
@click.option("--withdraw", is_flag=True, help="Take back an earlier link.")
@author
def link(folder: Path, student: str, row: str | None, no_row: bool, withdraw: bool, author: str | None) -> None:
    """Say which row of the roster some work belongs to."""
    from bellmark.gradebook import settling

    if [row is not None, no_row, withdraw].count(True) != 1:
        raise click.UsageError("Give one of --row, --no-row and --withdraw.")
    if withdraw:
        _change(folder, lambda book: settling.unlink(book, student, author))
    else:
        _change(folder, lambda book: settling.link(book, student, row, author))


@group.command
@gradebook_folder
@click.argument("student")
@click.argument("file")
@options.only
@author
def choose(folder: Path, student: str, file: str, only: list[str] | None, author: str | None) -> None:
    """Say which of a student's versions counts."""
    from bellmark.gradebook import store
    from bellmark.gradebook.settling import choose_version

    with store.writing(folder) as book:
        source = choose_version(book, student, file, only or [], author)
    command = shlex.join(["bellmark", "grade", str(source), "--out", str(folder)])
    click.echo(one_line(f"{file} counts once you grade again: {command}"))


@group.command
@gradebook_folder
@click.option("--undo", "number", metavar="N", type=int, help="Take that change back.")
@author
def history(folder: Path, number: int | None, author: str | None) -> None:
    """List who changed what and when, or undo a change."""
    from bellmark.gradebook import store
    from bellmark.gradebook.journal import undo
    from bellmark.reports.review import history_table

    if number is not None:
        _change(folder, lambda book: undo(book, number, author))
        return
    with store.reading(folder) as book:
        click.echo(history_table(book.changes()))


@group.command
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=PATH)
@click.option("--to", metavar="FILE", required=True, type=FILE, help="The CSV file to write.")
@click.option("--slip-days", metavar="N", type=click.IntRange(0), default=0, help="Late days that cost nothing.")
@click.option("--weight", metavar="NAME W", nargs=2, multiple=True, help="What an assignment's full marks add.")
@click.option("--drop-lowest", metavar="N", type=click.IntRange(0), default=0, help="Leave out each student's worst.")
@click.option("--page", metavar="FILE", type=FILE, help="Also write a page that shows each student's working.")
def term(
    folders: tuple[Path, ...],
    to: Path,
    slip_days: int,
    weight: tuple[tuple[str, str], ...],
    drop_lowest: int,
    page: Path | None,
) -> None:
    """Add up the gradebooks of several assignments."""
    from bellmark.files import write_whole
    from bellmark.gradebook.marks import read_marks
    from bellmark.gradebook.term import TermRules, work_out_term
    from bellmark.reports.exports.job import refuse_gradebook_file, refuse_workbook_name
    from bellmark.reports.review import term_summary

    refuse_workbook_name(to)
    if page and page.resolve() == to.resolve():
        raise click.UsageError("Give --page another file than --to.")
    for output in filter(None, [to, page]):
        options.refuse_work(output)
        for folder in folders:
            refuse_gradebook_file(output, folder)
    result = work_out_term(list(map(read_marks, folders)), TermRules(slip_days, drop_lowest, weight))
    write_whole(to, result.csv().encode())
    if page:
        from bellmark.reports.html import term_page

        write_whole(page, term_page(result).encode())
    click.echo(term_summary(result, to))
