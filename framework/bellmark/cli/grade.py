import contextlib
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from bellmark.cli import _options
from bellmark.text import one_line


@click.command("grade")
@click.argument("source", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out",
    metavar="DIR",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The gradebook's folder. Give it again to resume or regrade.",
)
@_options.assignment
@_options.only
@click.option(
    "--seed", metavar="N", type=click.IntRange(0), help="The hidden cases' secret. Default: random, then remembered."
)
@click.option("--jobs", metavar="N", type=click.IntRange(1, 1024), help="How many at once. Default: one for each core.")
@click.option("--roster", metavar="CSV", type=click.Path(path_type=Path), help="Who is in the class. It is remembered.")
@click.option("--cluster", metavar="ADDRESS", help="Grade on the workers of this Dask scheduler.")
@click.option("--again", is_flag=True, help="Also grade what has not changed.")
@click.option("--replace", is_flag=True, help="Let another assignment, seed or older download take over DIR.")
@click.option("--no-isolation", is_flag=True, help="Grade even where the sandbox leaks.")
def command(no_isolation: bool, **options: Any) -> None:
    """Grade a class: a folder, a zip or an LMS's download."""
    from bellmark.grading.start import Request, grade
    from bellmark.reports.summary import summary

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        outcome = grade(Request(**options, isolate=not no_isolation, warn=_warn, progress=_progress_bar))
    except KeyboardInterrupt:
        click.echo("\nStopped. The marks so far are safe: run the same command to go on.", err=True)
        sys.exit(130)
    _options.warn(outcome.marks.warnings)
    click.echo(summary(outcome))
    sys.exit(3 if outcome.errors else 0)


def _warn(text: str) -> None:
    _options.warn([one_line(text)])


@contextlib.contextmanager
def _progress_bar(total: int) -> Iterator[Callable[[], None]]:
    with click.progressbar(
        length=total, label="Grading", show_pos=True, file=sys.stderr, hidden=not sys.stderr.isatty()
    ) as bar:
        yield lambda: bar.update(1)
