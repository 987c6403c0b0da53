"""Runs one submission's code in the sandbox, with the staff's files in place."""

import functools
import marshal
import os
import posixpath
from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager

from msgspec.structs import replace

from bellmark.cases.case import Case
from bellmark.exercise.suite import Exercise, Suite
from bellmark.intake.submission import Submission
from bellmark.parsing import code_of
from bellmark.sandbox.batch import Batch
from bellmark.sandbox.box import Sandbox
from bellmark.sandbox.protocol import Target
from bellmark.sandbox.session import Accident, Replies, Session

TRIAL_SECONDS = 0.5
# A larger file is compiled in the sandbox, where the time and memory that it takes are limited.
MOST_COMPILED_BYTES = 5000
# A top-level statement that ends a child is skipped from then on. When one file has had more than this many, all its
# top-level calls and loops are skipped too, unless the exercise needs them.
MOST_SKIPS_IN_A_FILE = 2
# After this many, the submission is not loaded again.
MOST_SKIPS = 40


class Runner:
    def __init__(self, suite: Suite, submission: Submission, sandbox: Sandbox) -> None:
        self._stubs, self._sandbox = suite.stubs, sandbox
        given = given_files(suite, submission)
        # The student's own files, and those with the staff's laid over them.
        self.own = replace(submission, files={k: v for k, v in submission.files.items() if k not in given})
        self.with_given = replace(submission, files=self.own.files | given)
        # The top-level statements that ended a child, as "file:line".
        self.skipped: dict[str, Accident] = {}

    def child(self, *exercises: Exercise) -> AbstractContextManager[Session]:
        return self._sandbox.child(self.with_given.files, min(exercise.limits.memory_mb for exercise in exercises))

    def quickly(self, child: Session, exercise: Exercise, hidden: bool, seconds: float | None = None) -> Replies:
        """Run a whole phase at once. By default its limit is shorter than any of the exercise's."""
        target = self.target(exercise)
        calls = exercise.hidden_calls if hidden else exercise.public_calls
        loading_seconds = exercise.limits.seconds if seconds else None
        seconds = seconds or min(TRIAL_SECONDS, exercise.limits.seconds, *exercise.group_seconds.values())
        # The public phase comes first, and has loaded the file.
        compiled = b"" if hidden else _compiled(self.with_given.files.get(target.file, b""), child.folder, target.file)
        return child.run_quickly(target, calls, seconds, self.skips(), compiled, loading_seconds)

    def carefully(
        self, exercise: Exercise, child: Session, cases: Sequence[Case], seconds: float, each: float | None
    ) -> Replies:
        """Run cases one by one, so that an accident can be placed."""
        if _are_the_same(cases, exercise.public):
            calls = exercise.public_calls
        elif _are_the_same(cases, exercise.hidden):
            calls = exercise.hidden_calls
        else:
            calls = Batch((case.call for case in cases), exercise.observed)
        target, loading = self.target(exercise), exercise.limits.seconds
        return child.run(target, calls, seconds, skip=self.skips(), each=each, loading_seconds=loading)

    def target(self, exercise: Exercise) -> Target:
        stub = self._stubs.get(exercise.file, "") if exercise.modules else ""
        return replace(exercise.target, file=self.own.home(exercise), stub=stub)

    def skip_statement(self, replies: Replies) -> bool:
        """If a top-level statement ended the child, skip it from now on. Say whether it is worth loading again."""
        if not (replies.accident and replies.loading and replies.loading.file in self.own.files):
            return False
        statement, skips = f"{replies.loading.file}:{replies.loading.line}", self.skips()
        if statement in skips or f"{replies.loading.file}:*" in skips or len(skips) >= MOST_SKIPS:
            return False
        self.skipped[statement] = replies.accident
        return True

    def skips(self) -> list[str]:
        """List what a child must skip, as `Job.skip` has it."""
        files = Counter(statement.rpartition(":")[0] for statement in self.skipped)
        return [*self.skipped, *(f"{file}:*" for file, count in files.items() if count > MOST_SKIPS_IN_A_FILE)]


@functools.lru_cache(maxsize=16)  # several exercises may share a file
def _compiled(content: bytes, folder: str, file: str) -> bytes:
    """Compile a file for a child that works in `folder`, or return nothing if the child must do that itself."""
    if len(content) > MOST_COMPILED_BYTES:
        return b""
    path = os.path.join(folder, *file.split("/"))  # noqa: PTH118
    code = code_of(content.decode("utf-8-sig", errors="replace"), path)
    return marshal.dumps(code) if code else b""


def _are_the_same(cases: Sequence[Case], phase: Sequence[Case]) -> bool:
    return len(cases) == len(phase) and all(case is other for case, other in zip(cases, phase))


def given_files(suite: Suite, submission: Submission) -> dict[str, bytes]:
    """Place the handed-out files in the working folder, and beside each file that holds an answer."""
    folders = {"", *(posixpath.dirname(home) for home in submission.homes.values())} if suite.files else ()
    return {
        posixpath.join(folder, name): content for folder in sorted(folders) for name, content in suite.files.items()
    }
