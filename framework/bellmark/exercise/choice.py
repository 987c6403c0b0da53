"""Which assignment a command means."""

from pathlib import Path
from typing import NamedTuple

from bellmark.errors import InputError

FOLDER_FILE = "bellmark.yaml"
DEFAULT = "core"
FILE_ENDINGS = (".yaml", ".yml", ".py", ".ipynb")


class Choice(NamedTuple):
    # An installed assignment's name, or the file as the user gave it.
    name: str
    path: Path | None = None
    # False for a file that the user did not name. It was found in a folder, so it may be a student's.
    trusted: bool = True


def choose(given: str | None, *folders: Path) -> Choice:
    """Choose what `--assignment` says or, without it, the assignment of the first of `folders` that has one."""
    if given is None:
        found = [folder / FOLDER_FILE for folder in folders if (folder / FOLDER_FILE).is_file()]
        return Choice(str(found[0]), found[0].absolute(), trusted=False) if found else Choice(DEFAULT)
    path = Path(given)
    is_bare = path.name == given
    # A bare word is an installed assignment's name, even beside a folder of that name, unless that has notebooks.
    if path.is_dir() and (not is_bare or (given != DEFAULT and any(path.glob("*.ipynb")))):
        return Choice(given, path.absolute())
    names_a_file = path.suffix.lower() in FILE_ENDINGS or (path.suffix and path.is_file())
    if is_bare and not names_a_file:
        return Choice(given)
    if not path.is_file():
        raise InputError(f"There is no assignment file {given}.")
    return Choice(given, path.absolute())
