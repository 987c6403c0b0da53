"""Audits several exercises at once. An audit is mostly Python work in its own process, so threads would not help."""

import multiprocessing
import signal
from collections.abc import Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from functools import cache, partial

from bellmark.authoring.report import Audit
from bellmark.authoring.verify import audit, staff_sandbox
from bellmark.errors import GraderError
from bellmark.exercise.assignment import Assignment, Task, read_assignment
from bellmark.exercise.choice import Choice
from bellmark.marking.pool import default_jobs

# A worker has to import Bellmark and read the assignment, which pays only if it gets a few exercises.
EXERCISES_PER_WORKER = 4


def audit_all(
    choice: Choice, assignment: Assignment, tasks: Sequence[Task], seeds: int, jobs: int | None
) -> Iterator[Audit]:
    """Yield each exercise's audit, in order. Workers read the assignment again, from `choice`."""
    workers = min(jobs, len(tasks)) if jobs else min(default_jobs(), len(tasks) // EXERCISES_PER_WORKER)
    if workers < 2:
        with staff_sandbox(assignment) as sandbox:
            for task in tasks:
                yield audit(assignment, task.definition, seeds, sandbox)
        return
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _end_on_ctrl_c) as pool:
        try:
            yield from pool.map(partial(_audit_in_worker, choice, seeds), [task.name for task in tasks])
        except BrokenProcessPool:
            raise GraderError("A grader ended the process that audited it. To see which, use --jobs 1.") from None


def _end_on_ctrl_c() -> None:
    """Let Ctrl-C end a worker at once, with no traceback of its own."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


_read_once = cache(read_assignment)


def _audit_in_worker(choice: Choice, seeds: int, name: str) -> Audit:
    assignment = _read_once(choice)
    (task,) = assignment.select([name])
    with staff_sandbox(assignment) as sandbox:
        return audit(assignment, task.definition, seeds, sandbox)
