import re
import sys
from pathlib import Path

import click

from bellmark.cli import _options
from bellmark.errors import InputError, unknown


@click.command("bundle")
@click.argument("name", metavar="PLATFORM")
@click.option("--to", required=True, type=click.Path(path_type=Path), help="A zip for Gradescope, else a folder.")
@_options.assignment
@click.option("--seed", type=click.IntRange(0, 2**62), help="The secret of the hidden cases. Default: a random one.")
@click.option("--public-only", is_flag=True, help="Leave the hidden cases out, for a site that cannot isolate.")
@click.option("--time-limit", metavar="SECONDS", type=click.IntRange(10), help="The platform's, if you changed it.")
@click.option("--memory-limit", metavar="MB", type=click.IntRange(384), help="The platform's, if you changed it.")
@click.option("--python", default=f"3.{sys.version_info[1]}", metavar="3.X", help="On PrairieLearn or Autolab.")
@click.option("--arch", default="x86_64", type=click.Choice(["x86_64", "aarch64"]), help="On PrairieLearn or Autolab.")
def command(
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

    from bellmark.course.assignment import read_assignment
    from bellmark.course.choice import choose
    from bellmark.platforms.base import Settings
    from bellmark.platforms.bundle import bundle
    from bellmark.platforms.registry import PLATFORMS

    if (name := name.lower()) not in PLATFORMS:
        raise InputError(unknown("platform", name, PLATFORMS))
    if not re.fullmatch(r"3\.(1[1-9]|[2-9]\d)", python):
        raise InputError(f"--python takes a version from 3.11 on, such as 3.12, not {python}.")
    if to.exists() and to.is_dir() == (name == "gradescope"):
        raise InputError(
            f"{to} is a {'folder, but a zip file' if to.is_dir() else 'file, but a folder'} is to be written."
        )
    platform = PLATFORMS[name](to)
    if platform.public or public_only:
        seed = None
    elif seed is None:
        seed = secrets.randbits(62)
    settings = Settings(name, time_limit or platform.seconds, seed, python, arch)
    suite = bundle(platform, read_assignment(choose(assignment, Path())), settings, memory_limit or platform.memory_mb)
    _options.warn(suite.warnings)
    if seed is None:
        click.echo(f"Bundled {suite.name} with public cases only. Take marks of record from `bellmark grade`.")
    else:
        click.echo(f"Bundled {suite.name} with the hidden cases of --seed {seed}. Keep it and the seed from students.")
    problems = ", ".join(f"{exercise.name} ({exercise.points:g})" for exercise in suite.exercises)
    click.echo(platform.next_step.format(path=to, total=sum(e.points for e in suite.exercises), problems=problems))
