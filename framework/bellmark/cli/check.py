import gc
import sys
from pathlib import Path

import click

from bellmark.cli import _options


@click.command("check")
@click.argument("path", required=False, type=click.Path(exists=True, path_type=Path))
@_options.assignment
@_options.only
@click.option("--seed", type=click.IntRange(0, 2**62), help="Draw the public cases from this seed.")
@click.option("--watch", is_flag=True, help="Check again at every save.")
@click.option("--all", "show_all", is_flag=True, help="Show every failure in full, not just one.")
@click.option("--debug", metavar="NAME", help="Run this exercise's failing case here, where breakpoint() works.")
@click.option("--junit", metavar="FILE", type=click.Path(dir_okay=False, path_type=Path), help="Write JUnit XML too.")
@_options.as_json
def command(
    path: Path | None,
    assignment: str | None,
    only: list[str] | None,
    seed: int | None,
    watch: bool,
    show_all: bool,
    debug: str | None,
    junit: Path | None,
    as_json: bool,
) -> None:
    """Check your work on the public cases."""
    if debug and (only or watch or junit or as_json):
        raise click.UsageError("--debug runs one case, so it cannot go with --only, --watch, --junit or --json.")
    if watch and (junit or show_all):
        raise click.UsageError("--watch cannot go with --junit or --all.")

    from bellmark.sandbox.launcher import launch

    launcher = launch()  # first, so that it warms up during the imports
    gc.disable()  # all that is loaded now is kept to the end

    from bellmark.platforms import github
    from bellmark.sandbox.box import Sandbox
    from bellmark.student import checker, desk

    path = desk.work_path(path)
    suite = desk.find_suite(path, assignment, [debug] if debug else only, seed)
    gc.freeze()
    gc.enable()
    _options.warn(suite.warnings)
    marker = checker.Checker(suite, path, assignment, only)
    with Sandbox(suite.packages, launcher=launcher) as sandbox:
        if watch:
            from bellmark.student.watch import Watch

            sys.exit(Watch(marker, sandbox, as_json).run())
        result = marker.mark(marker.read(), sandbox, quiet=as_json)
    if debug:
        from bellmark.student.debug import debug as run_here

        run_here(marker, result.exercises[0])
        sys.exit(result.exit_code())
    with github.reporting(result, path, as_json):
        if as_json:
            click.echo(checker.as_json(result))
        else:
            marker.show(result, show_all)
    if junit:
        from bellmark.reports.junit import junit as to_xml

        junit.parent.mkdir(parents=True, exist_ok=True)
        junit.write_bytes(to_xml([result]))
    sys.exit(result.exit_code())
