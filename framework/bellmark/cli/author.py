"""The commands of those who write exercises and give them out."""

import re
import sys
import textwrap
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bellmark.cli import options
from bellmark.cli.options import PATH, SEED
from bellmark.errors import InputError, unknown
from bellmark.text import counted

if TYPE_CHECKING:
    from bellmark.authoring.report import Audit
    from bellmark.exercise.suite import Suite

group = click.Group()


@group.command
@click.argument("folder", metavar="DIR", type=PATH)
def new(folder: Path) -> None:
    """Lay out a plugin with one working exercise, its assignment and a test.

    Given a name that ends in .py, write one file of solutions instead, which is a whole assignment.
    """
    from bellmark.authoring.scaffold import write_plugin, write_solution_file
    from bellmark.student.workspace import typed

    if folder.suffix.lower() == ".py":
        write_solution_file(folder)
        click.echo(f"Wrote {folder}\n\nTry it as it is:  {typed(['bellmark', 'verify', '--assignment', str(folder)])}")
        return
    name, written = write_plugin(folder)
    for path in written:
        click.echo(f"Wrote {path}")
    click.echo(f"\nTry it as it is:  bellmark verify --assignment {folder / name / name}.yaml")
    click.echo(f"Or install it:    pip install -e {folder.absolute()}")
    click.echo(f"                  bellmark verify --assignment {name}")


@group.command
@options.assignment
@options.only
@click.option("--seeds", default=3, show_default=True, type=click.IntRange(1), help="How many seeds to try.")
@click.option("--jobs", metavar="N", type=click.IntRange(1, 1024), help="How many at once. Default: up to one a core.")
def verify(assignment: str | None, only: list[str] | None, seeds: int, jobs: int | None) -> None:
    """Audit an assignment's graders. Exits with 1 on any gap."""
    from bellmark.authoring.pool import audit_all
    from bellmark.exercise.assignment import read_assignment
    from bellmark.exercise.choice import choose
    from bellmark.exercise.hooks import KINDS

    choice = choose(assignment, Path())
    chosen = read_assignment(choice)
    tasks = chosen.select(only)
    chosen.plugins.provided(*KINDS)  # calling every hook brings the plugins' problems to light
    gaps = len(chosen.plugins.problems)
    options.warn(chosen.warnings)
    name_width = max(len(task.name) for task in tasks)
    for report in audit_all(choice, chosen, tasks, seeds, jobs):
        gaps += len(report.gaps)
        _show_audit(report, name_width)
    click.echo(f"{counted(gaps, 'gap')} found." if gaps else f"No gaps, under {counted(seeds, 'seed')}.")
    sys.exit(1 if gaps else 0)


def _show_audit(report: "Audit", name_width: int) -> None:
    click.echo(
        f"{'GAP' if report.gaps else 'ok ':3} {report.name:{name_width}} {report.cases:4} cases, "
        f"{report.mistakes:2} mistakes, {report.mutants:3} mutants ({report.equivalent} passing), "
        f"reference {report.seconds * 1000:.0f} ms"
    )
    for text in report.gaps + report.remarks:
        click.echo(textwrap.indent(text, "    "))


@group.command
@options.assignment
def plugins(assignment: str | None) -> None:
    """List who provides what. Exits with 1 if a plugin has a problem."""
    from bellmark.exercise.hooks import KINDS
    from bellmark.exercise.plugins import Plugins

    plugins = options.read(assignment).plugins if assignment else Plugins()
    provided: dict[str, dict[str, list[str]]] = {}
    for kind in KINDS:
        for name, offers in plugins.offers(kind).items():
            for offer in offers:
                provided.setdefault(offer.plugin, {}).setdefault(kind, []).append(name)
    for plugin, kinds in sorted(provided.items()):
        click.echo(plugin)
        for kind, names in kinds.items():
            click.echo(textwrap.fill(f"{kind}: {', '.join(names)}", 100, initial_indent="  ", subsequent_indent="    "))
    options.warn(plugins.problems)
    sys.exit(1 if plugins.problems else 0)


@group.command
@click.argument("target", metavar="DIR", type=PATH)
@options.assignment
@click.option(
    "--notebook/--no-notebook",
    default=None,
    help="Put the stubs in a Jupyter notebook instead of .py files. Default: only if the solutions are a notebook.",
)
def handout(target: Path, assignment: str | None, notebook: bool | None) -> None:
    """Write what students download, to a folder or a .zip."""
    from bellmark.exercise.build import build_suite
    from bellmark.marking.reference import try_references_here
    from bellmark.student.handout import handout_files, write_handout

    if target.is_file() and target.suffix.lower() != ".zip":
        raise click.BadParameter(f"{target} is a file. Give a folder, or a name that ends in .zip", param_hint="DIR")
    chosen = options.read(assignment)
    chosen.require_all_settings()
    suite = build_suite(chosen)
    try_references_here(suite, chosen)
    if notebook is None:
        notebook = any(task.definition.is_notebook for task in chosen.tasks)
    files = handout_files(suite, chosen, notebook)
    options.warn(chosen.warnings + [question for exercise in suite.exercises for question in exercise.questions])
    write_handout(target, files)
    for task in chosen.tasks:
        if remarks := task.definition.remarks:
            click.echo(f"{task.name}\n" + textwrap.indent("\n".join(remarks), "    "))
    click.echo(f"Wrote {target}: {chosen.name}, with {counted(len(chosen.tasks), 'exercise')} and their public cases.")
    click.echo("There, a student runs: uv run check.py (or pip install -r requirements.txt, then python check.py)")


@group.command
@click.argument("name", metavar="PLATFORM")
@click.option("--to", required=True, type=PATH, help="A zip for Gradescope, else a folder.")
@options.assignment
@click.option("--seed", type=SEED, help="The secret of the hidden cases. Default: a random one.")
@click.option("--public-only", is_flag=True, help="Leave the hidden cases out, for a site that cannot isolate.")
@click.option("--time-limit", metavar="SECONDS", type=click.IntRange(10), help="The platform's, if you changed it.")
@click.option("--memory-limit", metavar="MB", type=click.IntRange(384), help="The platform's, if you changed it.")
@click.option("--python", default=f"3.{sys.version_info[1]}", metavar="3.X", help="On PrairieLearn or Autolab.")
@click.option("--arch", default="x86_64", type=click.Choice(["x86_64", "aarch64"]), help="On PrairieLearn or Autolab.")
def bundle(
    name: str,
    to: Path,
    assignment: str | None,
    seed: int | None,
    public_only: bool,
    time_limit: int | None,
    memory_limit: int | None,
    python: str,
    arch: str,
) -> None:
    """Pack an assignment for a grading platform.

    PLATFORM is gradescope, github, classroom50, prairielearn or autolab.
    """
    import secrets

    from bellmark.platforms.base import Settings
    from bellmark.platforms.bundle import write_bundle
    from bellmark.platforms.registry import PLATFORMS

    name = name.lower()
    if name not in PLATFORMS:
        raise InputError(unknown("platform", name, PLATFORMS))
    if not re.fullmatch(r"3\.(1[1-9]|[2-9]\d)", python):
        raise InputError(f"--python takes a version from 3.11 on, such as 3.12, not {python}.")
    is_zipped = name == "gradescope"
    if is_zipped and to.is_dir():
        raise InputError(f"{to} is a folder, but a zip file is to be written.")
    if not is_zipped and to.exists() and not to.is_dir():
        raise InputError(f"{to} is a file, but a folder is to be written.")
    platform = PLATFORMS[name](to)
    if platform.public or public_only:
        seed = None
    elif seed is None:
        seed = secrets.randbits(62)
    settings = Settings(name, time_limit or platform.seconds, seed, python, arch)
    suite = write_bundle(platform, options.read(assignment), settings, memory_limit or platform.memory_mb)
    options.warn(suite.warnings)
    _show_bundle(suite, seed, partial(platform.next_step.format, path=to, python=python))


def _show_bundle(suite: "Suite", seed: int | None, next_step: Callable[..., str]) -> None:
    """Say what was bundled, and what to do with it. `next_step` words that, given the points."""
    if seed is None:
        click.echo(f"Bundled {suite.name} with public cases only. Take marks of record from `bellmark grade`.")
    else:
        click.echo(f"Bundled {suite.name} with the hidden cases of --seed {seed}. Keep it and the seed from students.")
    problems = ", ".join(f"{exercise.name} ({exercise.points:g})" for exercise in suite.exercises)
    total = sum(exercise.points for exercise in suite.exercises)
    click.echo(next_step(total=total, problems=problems))
