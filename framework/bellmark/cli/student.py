"""The students' commands."""

import gc
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bellmark.cli import options
from bellmark.cli.options import FILE, FOLDER, SEED

if TYPE_CHECKING:
    from bellmark.marking.result import Result
    from bellmark.sandbox.box import Sandbox
    from bellmark.student.checker import Checker

group = click.Group()
work = click.argument("path", required=False, type=click.Path(exists=True, path_type=Path))


@group.command
@click.argument("folder", metavar="DIR", type=FOLDER)
@options.assignment
def start(folder: Path, assignment: str | None) -> None:
    """Write the stubs into DIR. Never overwrites a file."""
    from bellmark.student.start import write_stubs

    click.echo("\n".join(write_stubs(folder, assignment, options.warn)))


@group.command("list")
@options.assignment
@options.as_json
def list_exercises(assignment: str | None, as_json: bool) -> None:
    """List an assignment's exercises."""
    from bellmark.student import workspace

    columns = "name", "file", "points"
    if workspace.HANDOUT:
        suite = workspace.find_suite(Path(), assignment)
        tasks = [(exercise.name, exercise.file, exercise.points) for exercise in suite.exercises]
        by_hand = suite.by_hand
    else:
        chosen = options.read(assignment)
        chosen.plugins.provided("solutions", "graders")  # loading them adds their problems to the warnings
        options.warn(chosen.warnings)
        tasks = [(task.name, task.definition.file, task.points) for task in chosen.tasks]
        by_hand = chosen.by_hand
    if as_json:
        click.echo(json.dumps([dict(zip(columns, task)) for task in tasks], indent=2))
        return
    tasks += [(name, "(marked by hand)", points) for name, points in by_hand.items()]
    rows = [columns, *((name, file, f"{points:g}") for name, file, points in tasks)]
    rows.append(("total", "", f"{sum(points for _, _, points in tasks):g}"))
    widths = [max(map(len, column)) for column in zip(*rows)]
    for name, file, points in rows:
        click.echo(f"{name:{widths[0]}}  {file:{widths[1]}}  {points:>{widths[2]}}")


@group.command
@work
@options.assignment
@options.only
@click.option("--seed", type=SEED, help="Draw the public cases from this seed.")
@click.option("--watch", is_flag=True, help="Check again at every save.")
@click.option("--all", "show_all", is_flag=True, help="Show every failure in full, not just one.")
@click.option("--debug", metavar="NAME", help="Run this exercise's failing case here, where breakpoint() works.")
@click.option("--junit", metavar="FILE", type=FILE, help="Write JUnit XML too.")
@options.as_json
def check(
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

    if junit:
        options.refuse_work(junit)
    from bellmark.sandbox.launcher import launch

    launcher = launch()  # the sandbox starts first, so that it warms up during the imports below
    gc.disable()  # nothing that is loaded from here on is garbage, so collecting would only cost time

    from bellmark.sandbox.box import Sandbox
    from bellmark.student import workspace
    from bellmark.student.checker import Checker

    path = workspace.work_path(path)
    suite = workspace.find_suite(path, assignment, [debug] if debug else only, seed)
    gc.freeze()
    gc.enable()
    options.warn(suite.warnings)
    checker = Checker(suite, path, assignment, only)
    with Sandbox(suite.packages, launcher=launcher) as sandbox:
        if watch:
            from bellmark.student.watch import Watch

            sys.exit(Watch(checker, sandbox, as_json).run())
        result = checker.mark(checker.read(), sandbox, quiet=as_json)
        if not debug:
            _report(checker, result, sandbox, show_all=show_all, as_json=as_json, for_junit=bool(junit))
    if debug:
        from bellmark.student.debug import debug as run_here

        run_here(checker, result.exercises[0])
    if junit:
        from bellmark.reports.junit import junit as to_xml

        junit.parent.mkdir(parents=True, exist_ok=True)
        junit.write_bytes(to_xml([result]))
    sys.exit(result.exit_code())


def _report(
    checker: "Checker", result: "Result", sandbox: "Sandbox", *, show_all: bool, as_json: bool, for_junit: bool
) -> None:
    """Print a check's result. Where a program will read it, first find the faulty line of every failure."""
    from bellmark.platforms import github
    from bellmark.student.checker import as_json as to_json

    with github.reporting(result, checker.path, as_json):
        if not as_json:
            checker.show(result, show_all, sandbox)
        if as_json or for_junit or github.is_running():
            checker.locate(result, result.exercises, sandbox)
        if as_json:
            click.echo(to_json(result))


@group.command
@click.argument("name")
@work
@options.assignment
def hint(name: str, path: Path | None, assignment: str | None) -> None:
    """Give a hint for an exercise, and one more each time."""
    from bellmark.reports.terminal import Screen
    from bellmark.student import workspace
    from bellmark.student.hints import next_hints

    path = workspace.work_path(path)
    (exercise,) = workspace.find_suite(path, assignment, [name]).exercises
    exercise.require_sound()
    screen = Screen()
    screen.show(screen.prose(next_hints(exercise, workspace.folder_of(path))))


@group.command
@work
@options.assignment
@click.option("--to", metavar="ZIP", type=FILE, help="Default: submission.zip")
def pack(path: Path | None, assignment: str | None, to: Path | None) -> None:
    """Zip what is to be handed in, and check that zip."""
    from bellmark.intake.gather import PACKED_NAME
    from bellmark.sandbox.box import Sandbox
    from bellmark.student import workspace
    from bellmark.student.archive import PACKED, write_zip
    from bellmark.student.checker import Checker
    from bellmark.student.folder import nearby, read_own
    from bellmark.student.pack import files_to_pack

    path = workspace.work_path(path)
    target = to or workspace.folder_of(path) / PACKED_NAME
    if target.suffix.lower() != ".zip":
        raise click.BadParameter("the name must end in .zip", param_hint="--to")
    suite = workspace.find_suite(path, assignment)
    options.warn(suite.warnings)
    checker = Checker(suite, path, assignment)
    files = files_to_pack(suite, path, checker.read())
    write_zip(target, files, PACKED)
    with Sandbox(suite.packages) as sandbox:
        result = checker.mark(read_own(target, suite.wanted), sandbox)
        unpacked = checker.mark(checker.read(), sandbox)
    if result.score != unpacked.score:
        advice = "The zip does not score what your folder does. Put all that your code uses beside it, and pack again."
    elif result.exit_code():
        advice = f"You can hand in {nearby(target)} as it is. To see what fails: {checker.command('check')}"
    else:
        advice = f"Hand in {nearby(target)}. If you change your code, pack again."
    listing = "\n  ".join([f"Wrote {nearby(target)}, with:", *sorted(files)])
    screen = checker.screen
    screen.show(listing, screen.overview(result), screen.progress(result), screen.notes(unpacked), screen.prose(advice))
    sys.exit(result.exit_code())


@group.command
@click.argument("name")
@work
@options.assignment
@click.option("--to", metavar="FILE.png", type=FILE, help="Instead of a window.")
def show(name: str, path: Path | None, assignment: str | None, to: Path | None) -> None:
    """Draw what your code for the exercise NAME does."""
    from bellmark.intake.work import read_work
    from bellmark.student import workspace
    from bellmark.student.pictures import show as picture

    path = workspace.work_path(path)
    if workspace.HANDOUT:
        suite = workspace.find_suite(path, assignment)
    else:
        suite = picture.suite_with(name, assignment, workspace.folder_of(path))
    options.warn(suite.warnings)
    picture.show(suite, name, read_work(path, suite.wanted, path.resolve().stem), to)
