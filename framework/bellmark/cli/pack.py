import sys
from pathlib import Path

import click

from bellmark.cli import _options


@click.command("pack")
@click.argument("path", required=False, type=click.Path(exists=True, path_type=Path))
@_options.assignment
@click.option("--to", metavar="ZIP", type=click.Path(dir_okay=False, path_type=Path), help="Default: submission.zip")
def command(path: Path | None, assignment: str | None, to: Path | None) -> None:
    """Zip what is to be handed in, and check that zip."""
    from bellmark.sandbox.box import Sandbox
    from bellmark.student import desk
    from bellmark.student.archive import PACKED, write_zip
    from bellmark.student.checker import Checker
    from bellmark.student.folder import nearby, read_own
    from bellmark.student.pack import files_to_pack

    path = desk.work_path(path)
    target = to or desk.folder_of(path) / "submission.zip"
    if target.suffix.lower() != ".zip":
        raise click.BadParameter("the name must end in .zip", param_hint="--to")
    suite = desk.find_suite(path, assignment)
    _options.warn(suite.warnings)
    checker = Checker(suite, path, assignment)
    files = files_to_pack(suite, path, checker.read())
    write_zip(target, files, PACKED)
    with Sandbox(suite.packages) as sandbox:
        result = checker.mark(read_own(target, suite.wanted), sandbox)
        loose = checker.mark(checker.read(), sandbox)
    screen = checker.screen
    advice = f"Hand in {nearby(target)}. If you change your code, pack again."
    if result.score != loose.score:
        advice = "The zip does not score what your folder does. Put all that your code uses beside it, and pack again."
    elif result.exit_code():
        advice = f"You can hand in {nearby(target)} as it is. To see what fails: {checker.command('check')}"
    listing = "\n  ".join([f"Wrote {nearby(target)}, with:", *sorted(files)])
    screen.show(listing, screen.overview(result), screen.progress(result), screen.notes(result), screen.prose(advice))
    sys.exit(result.exit_code())
