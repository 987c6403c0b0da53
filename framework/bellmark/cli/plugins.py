import sys
import textwrap
from pathlib import Path

import click

from bellmark.cli import _options


@click.command("plugins")
@_options.assignment
def command(assignment: str | None) -> None:
    """List who provides what. Exits with 1 if a plugin has a problem."""
    from bellmark.course.assignment import read_assignment
    from bellmark.course.choice import choose
    from bellmark.course.hooks import KINDS
    from bellmark.course.plugins import Plugins

    plugins = read_assignment(choose(assignment, Path())).plugins if assignment else Plugins()
    provided: dict[str, dict[str, list[str]]] = {}
    for kind in KINDS:
        for name, offers in plugins.offers(kind).items():
            for offer in offers:
                provided.setdefault(offer.plugin, {}).setdefault(kind, []).append(name)
    for plugin, kinds in sorted(provided.items()):
        click.echo(plugin)
        for kind, names in kinds.items():
            click.echo(textwrap.fill(f"{kind}: {', '.join(names)}", 100, initial_indent="  ", subsequent_indent="    "))
    _options.warn(plugins.problems)
    sys.exit(1 if plugins.problems else 0)
