from pathlib import Path

import click


@click.command("new")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    """Lay out a plugin with one working exercise, its assignment and a test."""
    from bellmark.authoring.scaffold import write_plugin

    name, written = write_plugin(folder)
    for path in written:
        click.echo(f"Wrote {path}")
    click.echo(f"\nTry it as it is:  bellmark verify --assignment {folder / name / name}.yaml")
    click.echo(
        f"Or install it:    pip install -e {folder.absolute()}\n                  bellmark verify --assignment {name}"
    )
