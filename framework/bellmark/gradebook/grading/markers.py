"""What does the marking for a run: this machine, with its sandbox, or a cluster."""

import contextlib
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bellmark.exercise.assignment import Assignment
from bellmark.exercise.suite import Suite
from bellmark.gradebook import store
from bellmark.gradebook.grading.start import GradingRequest
from bellmark.marking.pool import Marker, default_jobs, mark_all
from bellmark.sandbox.box import Sandbox
from bellmark.sandbox.launcher import Launcher
from bellmark.sandbox.probe import require_isolation


class Markers(NamedTuple):
    references: Marker
    students: Marker
    # None on a cluster.
    sandbox: Sandbox | None


@contextlib.contextmanager
def open_markers(
    request: GradingRequest, suite: Suite, assignment: Assignment, launcher: Launcher
) -> Iterator[Markers]:
    secrets = [request.source, request.out, request.out / store.FILE]
    if request.cluster is None:
        with guarded_sandbox(suite, assignment, secrets, request.isolate, launcher) as sandbox:
            here = functools.partial(mark_all, suite, sandbox=sandbox, jobs=request.jobs or default_jobs())
            yield Markers(here, functools.partial(here, in_processes=True), sandbox)
    else:
        from bellmark.marking.cluster.dispatch import connect

        with connect(request.cluster, suite, assignment, secrets, request.isolate, request.warn) as cluster:
            there = functools.partial(cluster.mark_all, most=request.jobs)
            yield Markers(there, there, None)


@contextlib.contextmanager
def guarded_sandbox(
    suite: Suite, assignment: Assignment, secrets: list[Path], isolate: bool, launcher: Launcher | None = None
) -> Iterator[Sandbox]:
    """Open a sandbox. If `isolate`, raise InputError unless its own probe shows that it holds."""
    with Sandbox(suite.packages, [*secrets, *assignment.secret_files], launcher) as sandbox:
        if isolate:
            require_isolation(sandbox)
        yield sandbox
