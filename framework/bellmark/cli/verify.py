import sys
import textwrap
from pathlib import Path

import click

from bellmark.cli import _options


@click.command("verify")
@_options.assignment
@_options.only
@click.option("--seeds", default=3, show_default=True, type=click.IntRange(1), help="How many seeds to try.")
def command(assignment: str | None, only: list[str] | None, seeds: int) -> None:
    """Audit an assignment's graders. Exits with 1 on any gap."""
    from bellmark.authoring.verify import audit, staff_sandbox
    from bellmark.course.assignment import read_assignment
    from bellmark.course.choice import choose
    from bellmark.course.hooks import KINDS

    chosen = read_assignment(choose(assignment, Path()))
    tasks = chosen.select(only)
    for kind in KINDS:
        chosen.plugins.offers(kind)
    gaps = len(chosen.plugins.problems)
    _options.warn(chosen.warnings + chosen.plugins.problems)
    width = max(len(task.name) for task in tasks)
    with staff_sandbox(chosen) as sandbox:
        for task in tasks:
            report = audit(chosen, task.name, seeds, sandbox)
            gaps += len(report.gaps)
            click.echo(
                f"{'GAP' if report.gaps else 'ok ':3} {task.name:{width}} {report.cases:4} cases, "
                f"{report.mistakes:2} mistakes, {report.mutants:3} mutants ({report.equivalent} equivalent), "
                f"reference {report.seconds * 1000:.0f} ms"
            )
            for gap in report.gaps:
                click.echo(textwrap.indent(gap, "    "))
    click.echo(f"{gaps} gap{'s' * (gaps != 1)} found." if gaps else f"No gaps, under {seeds} seed{'s' * (seeds != 1)}.")
    sys.exit(1 if gaps else 0)
