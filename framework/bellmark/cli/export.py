import math
from pathlib import Path

import click

from bellmark.cli import _options


@click.command("export")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--format",
    "name",
    metavar="F",
    required=True,
    help="csv, junit, canvas, moodle, blackboard, brightspace, similarity, or a plugin's.",
)
@click.option("--to", metavar="FILE", required=True, type=click.Path(path_type=Path), help="What to write.")
@click.option(
    "--gradebook",
    metavar="CSV",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The gradebook file downloaded from the LMS.",
)
@click.option("--column", metavar="NAME", help="The column to fill. Default: the one named like the assignment.")
@click.option("--out-of", metavar="POINTS", type=float, help="The column's maximum, where the file does not give it.")
def command(
    folder: Path, name: str, to: Path, gradebook: Path | None, column: str | None, out_of: float | None
) -> None:
    """Write the marks for an LMS or another tool."""
    from bellmark.course.plugins import Plugins
    from bellmark.gradebook.marks import read_marks
    from bellmark.reports.exports.job import Job, export
    from bellmark.text import one_line

    if out_of is not None and not 0 < out_of < math.inf:
        raise click.BadParameter("give a number above 0", param_hint="--out-of")
    plugins = Plugins()
    exporter = plugins.one("exporters", name if name in plugins.offers("exporters") else name.lower())
    job = Job(read_marks(folder), to, gradebook, column, out_of)
    _options.warn(job.marks.warnings)
    export(exporter, job)
    click.echo("\n".join(map(one_line, [f"Wrote {to}.", *job.notes])))
