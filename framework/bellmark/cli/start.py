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
    from bellmark.student.desk import typed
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
            kept = (folder / name).read_bytes()
            lacking = [
                task.name
                for task in chosen.tasks
                if f" {task.name}(".encode() in content and task.name.encode() not in kept
            ]
            more = (
                f" It lacks {', '.join(lacking)}: start another folder, and copy the stubs from there."
                if lacking
                else ""
            )
            click.echo(f"Kept  {folder / name}, which is already there.{more}")
    is_remembered = not choice.path and (folder / FOLDER_FILE).read_bytes() == files[FOLDER_FILE]
    option = ["--assignment", assignment] if assignment and not is_remembered else []
    click.echo(f"\nFill in the functions, then run: {typed(['bellmark', 'check', str(folder), *option])}")
