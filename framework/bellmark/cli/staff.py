"""The commands of those who grade a class."""

import contextlib
import math
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from bellmark.cli import options
from bellmark.cli.options import FILE, FOLDER, PATH
from bellmark.text import one_line

group = click.Group()
gradebook_folder = click.argument("folder", metavar="DIR", type=PATH)
author = click.option("--author", help="Who makes the change. Default: your login name.")


@group.command
@click.argument("source", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out", metavar="DIR", required=True, type=FOLDER, help="The gradebook's folder. Reuse it to resume or regrade."
)
@options.assignment
@options.only
@click.option(
    "--seed", metavar="N", type=click.IntRange(0), help="The hidden cases' secret. Default: random, then remembered."
)
@click.option("--jobs", metavar="N", type=click.IntRange(1, 1024), help="How many at once. Default: one for each core.")
@click.option("--roster", metavar="CSV", type=PATH, help="Who is in the class. It is remembered.")
@click.option("--cluster", metavar="ADDRESS", help="Grade on the workers of this Dask scheduler.")
@click.option("--again", is_flag=True, help="Also grade what has not changed.")
@click.option("--marks-only", is_flag=True, help="Skip the search for faulty lines. A later run fills them in.")
@click.option("--replace", is_flag=True, help="Let another assignment, seed or older download take over DIR.")
@click.option("--no-isolation", is_flag=True, help="Grade even where the sandbox leaks.")
def grade(no_isolation: bool, **request: Any) -> None:
    """Grade a class: a folder, a zip or an LMS's download."""
    from bellmark.gradebook.grading.start import GradingRequest, RunReport, grade_class
    from bellmark.reports.summary import summary

    def announce(report: RunReport) -> None:
        options.warn(report.marks.warnings)
        click.echo(summary(report))

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        outcome = grade_class(
            GradingRequest(**request, isolate=not no_isolation, warn=_warn, progress=_progress_bar, on_marked=announce)
        )
    except KeyboardInterrupt:
        click.echo("\nStopped. The marks so far are safe: run the same command to go on.", err=True)
        sys.exit(130)
    sys.exit(3 if outcome.errors else 0)


def _warn(text: str) -> None:
    options.warn([one_line(text)])


@contextlib.contextmanager
def _progress_bar(total: int, label: str) -> Iterator[Callable[[], None]]:
    with click.progressbar(
        length=total, label=label, show_pos=True, file=sys.stderr, hidden=not sys.stderr.isatty()
    ) as bar:
        yield lambda: bar.update(1)


# Unknown options are taken as words, so that a negative number is refused as a number and an id may begin with a dash.
@group.command(context_settings={"ignore_unknown_options": True})
@gradebook_folder
@click.argument("words", metavar="STUDENT EXERCISE POINTS", nargs=-1)
@click.option("--reason", required=True, help="Kept in the history, which students do not see.")
@click.option("--comment", metavar="TEXT", help="For the student to read.")
@author
@click.option("--withdraw", is_flag=True, help="Go back to the machine's mark. Give no POINTS.")
@click.option("--from", "table", metavar="CSV", type=PATH, help="Take many marks from a table.")
@click.option("--extra-credit", is_flag=True, help="Allow more than the exercise is worth.")
@click.option("--item", "items", metavar="N", type=int, multiple=True, help="Add this item of the rubric to POINTS.")
@click.option("--group", "tag", metavar="GROUP", help="Mark all of a group that `groups` lists. Give only POINTS.")
@click.option("--except", "exceptions", metavar="STUDENT", multiple=True, help="Leave this one out of the group.")
def override(
    folder: Path,
    words: tuple[str, ...],
    reason: str,
    comment: str | None,
    author: str | None,
    withdraw: bool,
    table: Path | None,
    extra_credit: bool,
    items: tuple[int, ...],
    tag: str | None,
    exceptions: tuple[str, ...],
) -> None:
    """Replace a student's score for an exercise."""
    from bellmark.gradebook import store
    from bellmark.gradebook.groups import members_of
    from bellmark.gradebook.override_table import OverrideTable, read_overrides
    from bellmark.gradebook.overrides import Decision, record
    from bellmark.gradebook.publish import publish
    from bellmark.reports.summary import overridden

    if table and (withdraw or tag or items):
        raise click.UsageError("--from goes with none of --withdraw, --group and --item.")
    if withdraw and items:
        raise click.UsageError("--withdraw takes the items away too, so give no --item.")
    if exceptions and not tag:
        raise click.UsageError("--except needs a --group.")
    if tag and len(words) != (0 if withdraw else 1):
        raise click.UsageError("With --group, give only POINTS, or --withdraw.")
    words_needed = 2 if withdraw else 3
    if not tag and len(words) != (0 if table else words_needed):
        given = f" Got: {' '.join(words)}" if words else ""
        raise click.UsageError(f"Give STUDENT EXERCISE POINTS, or STUDENT EXERCISE --withdraw, or --from CSV.{given}")
    points = None if withdraw or table else words[-1]
    with store.writing(folder) as book:
        if table:
            read = read_overrides(book, table)
        elif tag:
            exercise, students = members_of(book, tag, exceptions)
            read = OverrideTable([Decision(student, exercise, points) for student in students])
        else:
            read = OverrideTable([Decision(words[0], words[1], points)])
        decisions = [decision._replace(comment=comment, items=items) for decision in read.decisions]
        made = record(book, decisions, reason, author, extra_credit)
        marks = publish(book)
    options.warn(marks.warnings + read.notes)
    click.echo(overridden(marks, made))


@group.command
@gradebook_folder
@click.option("--drop", metavar="EXERCISE", multiple=True, help="Leave it out of the total.")
@click.option("--keep", metavar="EXERCISE", multiple=True, help="Count a dropped exercise again.")
@click.option("--points", metavar="EXERCISE POINTS", nargs=2, multiple=True, help="Change what it is worth.")
@click.option("--by-hand", metavar="NAME POINTS", nargs=2, multiple=True, help="Add a part that a person marks.")
@click.option("--deadline", metavar="TIME", help='With its zone: "2027-02-03 23:59 America/New_York".')
@click.option("--grace", metavar="MINUTES", help="How long after a deadline is still on time.")
@click.option("--late-penalty", metavar="PERCENT", help="Of the student's points, for each 24 hours begun.")
@click.option("--max-penalty", metavar="PERCENT", help="The most that lateness can cost.")
@click.option("--extend", metavar="STUDENT TIME", nargs=2, multiple=True, help="Give a student another deadline.")
@click.option("--days-late", metavar="STUDENT DAYS", nargs=2, multiple=True, help="Settle a lateness that is in doubt.")
@click.option("--confirm-lateness", is_flag=True, help="Settle all such doubts by the guess that was made.")
@author
def policy(folder: Path, author: str | None, **changes: Any) -> None:
    """Show or change weights, deadlines and penalties.

    To take back POINTS, DAYS or a TIME, give `none`.
    """
    from bellmark.gradebook import store
    from bellmark.gradebook.marks import read_marks
    from bellmark.gradebook.policy import Changes, change_policy
    from bellmark.gradebook.publish import publish
    from bellmark.reports.summary import policy_in_force

    if all(change in (None, (), False) for change in changes.values()):
        marks = read_marks(folder)
    else:
        with store.writing(folder) as book:
            change_policy(book, Changes(**changes), author)
            marks = publish(book)
    options.warn(marks.warnings)
    click.echo(policy_in_force(marks))


@group.command
@gradebook_folder
@click.argument("student")
@options.only
@click.option("--assignment", metavar="A", help="Where the assignment is, if it has moved.")
@click.option("--no-isolation", is_flag=True, help="Run even where the sandbox leaks.")
def rerun(folder: Path, student: str, only: list[str] | None, assignment: str | None, no_isolation: bool) -> None:
    """Show one student's failures in full, hidden cases too."""
    from bellmark.gradebook.grading.rerun import failures_in_full

    for at, text in enumerate(failures_in_full(folder, student, only, assignment, not no_isolation)):
        click.echo(f"\n{'-' * 79}\n{text}" if at else text)


@group.command
@gradebook_folder
def report(folder: Path) -> None:
    """Write the staff's report and each student's page."""
    from bellmark.gradebook import store
    from bellmark.gradebook.marks import class_marks
    from bellmark.gradebook.views import STAFF_PAGES, STUDENT_PAGES
    from bellmark.reports.html import write_report

    # No mark may change while the pages are written.
    with store.writing(folder) as book:
        marks = class_marks(book)
        write_report(marks)
    options.warn(marks.warnings)
    click.echo(f"For staff only:          {folder / STAFF_PAGES / 'index.html'}")
    click.echo(f"A page for each student: {folder / STUDENT_PAGES}")


@group.command
@gradebook_folder
@click.option("--format", "name", metavar="F", required=True, help="One of those above, or a plugin's.")
@click.option("--to", metavar="FILE", required=True, type=PATH, help="What to write.")
@click.option("--gradebook", metavar="CSV", type=FILE, help="The gradebook file downloaded from the LMS.")
@click.option("--column", metavar="NAME", help="The column to fill. Default: the one named like the assignment.")
@click.option("--out-of", metavar="POINTS", type=float, help="The column's maximum, where the file does not give it.")
@click.option("--partial", is_flag=True, help="Fill the column though some exercises have not been graded.")
@click.option("--section", metavar="NAME", help="Only the students of this section of the roster.")
def export(
    folder: Path,
    name: str,
    to: Path,
    gradebook: Path | None,
    column: str | None,
    out_of: float | None,
    partial: bool,
    section: str | None,
) -> None:
    """Write the marks for an LMS or another tool.

    The formats are csv, junit, canvas, moodle, blackboard, brightspace, canvas-feedback, moodle-feedback,
    similarity and fixes.
    """
    from bellmark.exercise.plugins import Plugins
    from bellmark.gradebook.marks import read_marks
    from bellmark.reports.exports import EXPORTERS
    from bellmark.reports.exports.job import ExportJob, refuse_workbook_name, write_export

    if out_of is not None and not 0 < out_of < math.inf:
        raise click.BadParameter("give a number above 0", param_hint="--out-of")
    plugins = Plugins()
    exporter = plugins.one("exporters", name if name in plugins.offers("exporters") else name.lower())
    if exporter in EXPORTERS:
        options.refuse_work(to)
        refuse_workbook_name(to)
    job = ExportJob(read_marks(folder), to, gradebook, column, out_of, partial)
    if section is not None:
        job.keep_to_section(section)
    write_export(exporter, job)
    options.warn(job.marks.warnings)
    click.echo("\n".join(map(one_line, [f"Wrote {to}.", *job.notes])))
