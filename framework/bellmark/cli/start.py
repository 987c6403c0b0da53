from pathlib import Path

import click

from bellmark.cli import _options


@click.command("start")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@_options.assignment
def command(folder: Path, assignment: str | None) -> None:
    """Write the stubs into DIR. Never overwrites a file."""
    from bellmark.course.assignment import read_assignment
    from bellmark.course.choice import FOLDER_FILE, choose
    from bellmark.suite.stubs import stub_files

    choice = choose(assignment, folder, Path())
    chosen = read_assignment(choice)
    _options.warn(chosen.warnings + chosen.plugins.problems)
    files = {name: text.encode() for name, text in stub_files(chosen).items()}
    files[FOLDER_FILE] = choice.path.read_bytes() if choice.path else f"use: {choice.name}\n".encode()
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        try:
            with (folder / name).open("xb") as file:
                file.write(content)
            click.echo(f"Wrote {folder / name}")
        except FileExistsError:
            click.echo(f"Kept  {folder / name}, which is already there")
    option = f" --assignment {assignment}" if assignment and choice.path else ""
    click.echo(f"\nFill in the functions, then run: bellmark check {folder}{option}")
