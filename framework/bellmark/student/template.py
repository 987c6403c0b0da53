"""Fills in the templates that a handout is made from."""

import string
from importlib import resources


def filled(file: str, **values: str) -> str:
    """Give the template of a file, with a value in the place of each `$name`."""
    text = resources.files(__package__).joinpath(f"templates/{file}.txt").read_text("utf-8")
    return string.Template(text).substitute(values)
