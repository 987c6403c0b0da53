from pathlib import Path

import click

from bellmark.cli import _options


@click.command("handout")
@click.argument("target", metavar="DIR", type=click.Path(path_type=Path))
@_options.assignment
@click.option("--notebook", is_flag=True, help="Put the stubs in a Jupyter notebook instead of .py files.")
def command(target: Path, assignment: str | None, notebook: bool) -> None:
    """Write what students download, to a folder or a .zip."""
    from bellmark.course.assignment import read_assignment
    from bellmark.course.choice import choose
    from bellmark.shipping.handout import handout_files, write_handout

    if target.is_file() and target.suffix.lower() != ".zip":
        raise click.BadParameter(f"{target} is a file. Give a folder, or a name that ends in .zip", param_hint="DIR")
    chosen = read_assignment(choose(assignment, Path()))
    files = handout_files(chosen, notebook)
    _options.warn(chosen.warnings + chosen.plugins.problems)
    write_handout(target, files)
    count = len(chosen.tasks)
    click.echo(f"Wrote {target}: {chosen.name}, with {count} exercise{'s' * (count != 1)} and their public cases.")
    click.echo("There, a student runs: pip install -r requirements.txt, then: python check.py")
