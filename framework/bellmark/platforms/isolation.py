"""Gives a bundle a sandbox that keeps its hidden cases from student code, with whatever the site offers."""

import contextlib
import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from bellmark.errors import GraderError
from bellmark.sandbox.box import Sandbox
from bellmark.sandbox.probe import breaches

# What the probe reports if it can read an ordinary file of the grader's user.
READS_OTHER_FILES = "read the grader's files"


@contextlib.contextmanager
def isolated_sandbox(packages: Sequence[str], secrets: list[Path]) -> Iterator[Sandbox]:
    """Open the usual sandbox or, with neither Landlock nor root, one in which student code can write no file.

    In that one the secrets are made unreadable, and the code can neither change the grader nor save a hidden input.
    If neither sandbox holds, nothing is run, since code that is run on a public case could print the hidden ones.
    """
    with _with_mode(secrets, 0o600), Sandbox(packages, secrets) as sandbox:
        if not breaches(sandbox):
            yield sandbox
            return
    secrets_and_memory = [*secrets, _close_own_memory()]
    # A file's owner could unlock it, but the sandbox lets no one change a mode.
    with _with_mode(secrets, 0), Sandbox(packages, secrets_and_memory, read_only=True) as sandbox:
        if found := [breach for breach in breaches(sandbox) if breach != READS_OTHER_FILES]:
            raise GraderError(
                f"student code cannot be isolated here (it could {'; '.join(found)}), so no case was run, hidden or "
                "public. The grader needs libseccomp, and Landlock or root. On Autolab, use the bundle's Dockerfile."
            )
        yield sandbox


@contextlib.contextmanager
def _with_mode(paths: list[Path], mode: int) -> Iterator[None]:
    """Change the mode of those files that this user owns, and restore it afterwards."""
    with contextlib.ExitStack() as restore:
        for path in paths:
            with contextlib.suppress(OSError):  # If that leaves a secret readable, the probe finds it.
                before = stat.S_IMODE(path.stat().st_mode)
                path.chmod(mode)
                restore.callback(path.chmod, before)
        yield


def _close_own_memory() -> Path:
    """Keep this user's other processes from reading this one's memory. Give the path that they would read."""
    from bellmark.sandbox import prctl

    prctl.hide_memory()
    return Path(f"/proc/{os.getpid()}/mem")
