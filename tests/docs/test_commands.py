"""Each page is followed from top to bottom, and does what it shows. pages.py says how a page is read."""

import ast
import contextlib
import re
import shlex

import click
import pytest

from bellmark.cli import main
from docs.furniture import FURNITURE
from docs.pages import PAGES, File, Script, read, steps
from docs.reader import Reader

# Commands and scripts that are not run, by how they begin.
CANNOT_RUN = {
    r"docker ": "needs Docker and an image from the network",
    r"wsl ": "needs Windows",
    r"pip install |python -m venv |\. \.venv/bin/activate": "installs from the network",
    r"make test(-all|-rest|-windows)?$": "is these tests",
    r"make bench$|\S*python benchmarks/run\.py ": "takes minutes, and installs five other autograders",
    r"(bellmark check|python check\.py) .*--watch": "waits for keys",
    r"(?s:.*)SLURMCluster": "needs a batch system",
}
# The cluster page writes a key and TLS settings, but gives no command that uses them.
LOAD_KEYS = """
from distributed import Security
assert Security().require_encryption
assert all(Security().get_connection_args(role)["ssl_context"] for role in ("scheduler", "worker", "client"))
"""


def excuses(step):
    """List the patterns of CANNOT_RUN that a step matches."""
    return [] if isinstance(step, File) else [start for start in CANNOT_RUN if re.match(start, step.text)]


def parse_only(step):
    """Check a step that cannot be run: a script's syntax, or the options of a Bellmark command."""
    called = re.search(r"\b(?:bellmark|check\.py) ([a-z-].*)", step.text)
    if isinstance(step, Script):
        ast.parse(step.text)
    elif called:
        words = shlex.split(called[1])
        # A handout's check.py runs `check` when it is given no command.
        name, *arguments = ["check", *words] if words[0].startswith("-") else words
        context = click.Context(main)
        main.get_command(context, name).make_context(name, arguments, context)


def follow(markdown, reader):
    for step in steps(markdown):
        if excuses(step):
            with contextlib.chdir(reader.folder):
                parse_only(step)
        else:
            reader.follow(step)


@pytest.mark.parametrize("page", PAGES)
def test_a_page_does_what_it_shows(page, tmp_path):
    with Reader(tmp_path) as reader:
        for furnish in FURNITURE.get(page, []):
            furnish(reader)
        follow(read(page), reader)
        if page == "docs/cluster.md":
            reader.follow(Script(LOAD_KEYS))


@pytest.mark.parametrize("page", PAGES)
def test_a_file_on_a_page_is_followed_by_something_that_can_use_it(page):
    assert not any(isinstance(step, File) for step in list(steps(read(page)))[-1:])


def test_every_excuse_is_still_needed():
    assert {start for page in PAGES for step in steps(read(page)) for start in excuses(step)} == set(CANNOT_RUN)


@pytest.mark.parametrize(
    "markdown",
    [
        "```console\n$ bellmark lsit\n```",
        "```console\n$ bellmark --version\nanother program\n```",
        "```console\n$ bellmark --version  # exits with 1\n```",
        "```console\n$ bellmark check --watch --fast\n```",
        "```console\n$ docker run bellmark grade . --ouy marks\n```",
        "```console\nbellmark list\n```",
        "```sh\nbellmark list\n```",
        "```text\n$ bellmark list\n```",
        "- In a list:\n  ```console\n  $ bellmark list\n  ```",
        "Indented:\n\n    bellmark list\n",
        "```yaml\nexercises: [q_update]\n```",
        "```python\nfrom bellmark import nothing\n```",
    ],
)
def test_a_wrong_or_untested_page_fails(markdown, tmp_path):
    with Reader(tmp_path) as reader, pytest.raises((AssertionError, click.UsageError)):
        follow(markdown, reader)
