"""Marks a student's own work again and again, rerunning only what has changed, and says what to do next."""

import json
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from bellmark.exercise.suite import Exercise, Suite
from bellmark.intake.submission import Submission
from bellmark.marking.engine import Marking
from bellmark.marking.fixes.finding import Finding, is_searchable
from bellmark.marking.result import SETTLED, ExerciseResult, Result
from bellmark.reports.terminal import Screen, first_to_fix
from bellmark.sandbox.box import Sandbox
from bellmark.student import workspace
from bellmark.student.folder import nearby, place_in, read_own, used_by
from bellmark.student.portable import as_graded
from bellmark.text import clean

# The statuses that have no failure to explain.
NOTHING_TO_SHOW = (*SETTLED, "not_started")


class Checker:
    """Checks the work at one path, and remembers each exercise's last result."""

    def __init__(self, suite: Suite, path: Path, assignment: str | None = None, only: list[str] | None = None) -> None:
        """`assignment` and `only` are the options as they were typed, to be repeated in the commands it suggests."""
        self.suite, self.path, self._only = suite, path, only
        self.exercises = {exercise.name: exercise for exercise in suite.exercises}
        self.screen = Screen()
        # The work that was marked last.
        self.work = Submission("")
        self._options = ["--assignment", assignment] if assignment else []
        # By exercise: the last result, and all that it depended on.
        self._results: dict[str, ExerciseResult] = {}
        self._inputs: dict[str, Any] = {}
        # The exercises whose faulty line has been looked for since they were marked.
        self._searched: set[str] = set()

    def read(self) -> Submission:
        """Read the work as it is on disk now."""
        return read_own(self.path, self.suite.wanted)

    def touched(self, work: Submission) -> list[str]:
        """Name the exercises whose result for `work` may differ from their last one."""
        return [name for name, exercise in self.exercises.items() if self._inputs.get(name) != _inputs(exercise, work)]

    def mark(self, work: Submission, sandbox: Sandbox, quiet: bool = False) -> Result:
        """Mark the exercises that have changed, and give the results of all. Unless `quiet`, show the progress."""
        names = self._with_linked_failures(set(self.touched(work)))
        pending = [name for name in self.exercises if name in names]
        exercises = [self.exercises[name] for name in pending]

        def progress(result: ExerciseResult | None = None) -> None:
            if result:
                pending.remove(result.name)
            if not quiet:
                done = f"{len(names) - len(pending)} of {len(names)} done"
                self.screen.status(f"Checking {pending[0]} ({done}) ..." if pending else "")

        progress()
        marking = Marking(self.suite.only(names), work, sandbox, progress)
        marking.trial()
        fresh = marking.finish()
        self._results |= {result.name: self._as_graded(result, work) for result in fresh.exercises}
        self._inputs |= {exercise.name: _inputs(exercise, work) for exercise in exercises}
        self._searched -= names
        self.work = work
        return Result.of(work.student, [self._results[name] for name in self.exercises], fresh.notes)

    def _with_linked_failures(self, names: set[str]) -> set[str]:
        """Add the failing exercises that build on these, or that these build on, since their feedback is linked."""
        failing = {name for name, result in self._results.items() if result.status != "passed"} | names
        links = [{name, base} for name in failing for base in self.exercises[name].builds_on if base in failing]
        while True:
            linked = names.union(*(link for link in links if link & names))
            if linked == names:
                return names
            names = linked

    def unsearched(self, rows: Sequence[ExerciseResult]) -> list[str]:
        """Name the failures among `rows` whose faulty lines are still to be looked for."""
        if self.suite.reveal == "nothing":
            return []
        rows = [row for row in rows if row.name not in self._searched]
        return [row.name for row in rows if is_searchable(self.exercises[row.name], row)]

    def search(
        self, result: Result, names: list[str], sandbox: Sandbox, stop: threading.Event | None = None
    ) -> Iterator[tuple[str, Finding]]:
        """Look for the faulty lines of the work that was marked last."""
        if not names:
            return iter(())
        from bellmark.marking.fixes.locate import findings  # only now, so that the verdict comes sooner

        return findings(self.suite, self.work, sandbox, result.exercises, names, stop=stop)

    def add(self, result: Result, name: str, finding: Finding) -> None:
        """Add what the search found for one exercise to the result."""
        self._searched.add(name)
        self._results[name] = finding.added_to(self._results[name])
        result.exercises = [self._results[row.name] for row in result.exercises]

    def locate(self, result: Result, rows: Sequence[ExerciseResult], sandbox: Sandbox) -> None:
        """Add the faulty lines of some rows to the result."""
        for name, finding in self.search(result, self.unsearched(rows), sandbox):
            self.add(result, name, finding)

    def show(self, result: Result, everything: bool, sandbox: Sandbox) -> None:
        """Show the verdict at once, and then each failure, with its faulty line as soon as that is found."""
        first = first_to_fix(result.exercises)
        shown = [row for row in result.exercises if row is first or (everything and row.status not in NOTHING_TO_SHOW)]
        steps, names = self._next_steps(result, shown), self.unsearched(shown)
        self.screen.show(self.screen.overview(result), *self._preamble(result, shown))
        findings = self.search(result, names, sandbox)
        for row in [] if self._is_empty(result) else shown:
            self.screen.show(f"\n{self._failure(row)}")
            if row.name in names:
                name, finding = next(findings)
                self.add(result, name, finding)
                if finding.text:
                    self.screen.show(f"\n{self.screen.prose(finding.text)}")
        if steps:
            self.screen.show(f"\n{steps}")

    def report(self, result: Result, shown: Sequence[ExerciseResult]) -> list[str]:
        """Give the blocks of text that go under the list of exercises. Those in `shown` are explained in full."""
        failures = [] if self._is_empty(result) else [self._failure(row) for row in shown]
        return self._preamble(result, shown) + failures

    def _preamble(self, result: Result, shown: Sequence[ExerciseResult]) -> list[str]:
        """Give the blocks that come before any failure: the progress, the notes, and advice if there is no work."""
        blocks = [self.screen.progress(result), self.screen.notes(result, shown)]
        if self._is_empty(result):
            doubts = map(clean, dict.fromkeys(self.work.doubts.values()))
            blocks.append(self.screen.prose("\n".join([*doubts, self._nothing_here()])))
        return blocks

    def _is_empty(self, result: Result) -> bool:
        """Say whether the work holds nothing of the assignment."""
        has_code = any(file.endswith(".py") for file in self.work.files)
        return not has_code or all(row.status == "missing" and not row.file for row in result.exercises)

    def _failure(self, row: ExerciseResult) -> str:
        task = self.exercises[row.name].task.partition("\n\n")[0].replace("\n", " ")
        more = f"Your task: {task} The docstring has the details." if task and row.status == "not_started" else ""
        return self.screen.failure(row, self.place_of(row), more)

    def place_of(self, row: ExerciseResult) -> str:
        """Give the file and line that a result points at, as an editor can open them, or else an empty text."""
        return clean(place_in(self.path, self.work, row.file, row.line)) if row.file else ""

    def _as_graded(self, result: ExerciseResult, work: Submission) -> ExerciseResult:
        machine = workspace.grading_machine()
        return as_graded(machine, self.exercises[result.name], work, result) if machine else result

    def _next_steps(self, result: Result, shown: Sequence[ExerciseResult]) -> str:
        """Write what to do next: the exercise to fix and the commands that help, or how to hand in."""
        row = first_to_fix(shown)
        if not row:
            return self.screen.prose(self.congratulation())
        if row.score is None or not row.file:
            return ""
        only = ["--only", ",".join(self._only)] if self._only else []
        steps = {"Then check again": self.command("check", *only)}
        if self.exercises[row.name].hints:
            steps["For a hint"] = self.command("hint", row.name)
        if row.case is not None:
            steps["To debug this case"] = self.command("check", "--debug", row.name)
        if any(other.status not in NOTHING_TO_SHOW for other in result.exercises if other not in shown):
            steps["To see every failure"] = self.command("check", "--all")
        width = max(map(len, steps)) + 2
        lines = [f"{label + ':':{width}}{command}" for label, command in steps.items()]
        if max(map(len, lines)) > self.screen.width and self.screen.is_terminal:
            lines = [f"{label}:\n  {command}" for label, command in steps.items()]
        verb = "write" if row.status in ("not_started", "missing") else "fix"
        return "\n".join([self.screen.style(f"Next: {verb} {row.name}.", bold=True), *lines])

    def congratulation(self) -> str:
        """Write what to say when nothing is left to fix."""
        text = "Every public case passes. Grading adds hidden cases of the same kinds, with other values."
        if all(result.status == "unchecked" for result in self._results.values()):
            text = "Your answers are there, and only grading can tell whether they are right."
        if self._only:
            return f"{text}\nTo check the whole assignment: {self.command('check')}"
        return f"{text}\nTo hand it in: {self.command('pack')}" if self.path.is_dir() else text

    def command(self, name: str, *arguments: str) -> str:
        """Write what to type, in the current folder, to run a command on this work."""
        if workspace.HANDOUT:
            words = [*workspace.python_command(), nearby(workspace.HANDOUT / "check.py")]
            words += [] if name == "check" else [name]
        else:
            words = ["bellmark", name]
        is_default_path = self.path.resolve() == workspace.work_path().resolve()
        path = [] if is_default_path else [str(self.path)]
        words += [*arguments, *path] if name == "hint" else [*path, *arguments]
        return workspace.typed([*words, *self._options])

    def _nothing_here(self) -> str:
        files = ", ".join(dict.fromkeys(self.suite.wanted.values()))
        text = f"Nothing of the assignment {self.suite.name} was found in {self.path.resolve()}: it needs {files}."
        if workspace.HANDOUT:
            return f"{text}\nPut your files beside check.py, or take the stubs from a fresh download."
        return (
            f"{text}\nName the folder that holds your work (bellmark check DIR) or another assignment (--assignment A),"
            f" or begin with: {workspace.typed(['bellmark', 'start', 'DIR', *self._options])}"
        )


def as_json(result: Result, indent: int | None = 2) -> str:
    """Write a result as JSON. It is in ASCII, which is the same in every console's encoding."""
    return json.dumps(msgspec.to_builtins(result) | {"cases": "public"}, indent=indent)


def _inputs(exercise: Exercise, work: Submission) -> Any:
    """Give all that an exercise's result depends on: the files that it uses, and intake's doubts about them."""
    files = used_by(exercise, work)
    cells = [work.cells.get(file) for file in files]
    doubts = [each.get(exercise.name) for each in (work.doubts, work.rivals, work.leads)]
    return [files, cells, doubts, work.left_out]
