"""Lets a picture call the student's functions, in the sandbox."""

from pathlib import PurePosixPath
from typing import Any

import msgspec
import numpy as np

from bellmark.cases.call import Call, call
from bellmark.cases.case import Outcome
from bellmark.errors import BellmarkError
from bellmark.exercise.suite import Exercise
from bellmark.intake.submission import Submission
from bellmark.marking import feedback
from bellmark.marking.conclude import without_running
from bellmark.sandbox.batch import Batch
from bellmark.sandbox.protocol import Target
from bellmark.sandbox.session import Session
from bellmark.values.compare import as_array
from bellmark.values.kinds.results import Build
from bellmark.values.live import plain
from bellmark.values.show import source
from bellmark.values.wrong import Wrong

# An axis that reaches further overflows.
MOST_DRAWN = 1e100


class NoPicture(BellmarkError):
    """The student's code gave nothing that can be drawn."""

    exit_code = 1

    def __init__(self, *parts: str | None) -> None:
        super().__init__(feedback.paragraphs(*parts))


class StudentCode:
    """The student's functions, as a picture calls them. They run in the sandbox, and only data comes back.

    `code.NAME` stands for the function of that name in the exercise's file. `code.NAME(*args)` returns its answer, and
    `code.NAME.array(shape, *args)` also checks that the answer is finite numbers of that shape. If the function is
    missing or crashes, the picture is abandoned and the student is told why.
    """

    def __init__(self, exercise: Exercise, submission: Submission, child: Session) -> None:
        self._submission, self._child, self._seconds = submission, child, exercise.limits.seconds
        self._file, self._calls = submission.home(exercise), 0
        if result := without_running(exercise, submission):
            raise NoPicture(result.feedback)

    def __getattr__(self, name: str) -> "StudentFunction":
        return StudentFunction(self, name)

    def _run(self, name: str, *calls: Call) -> list[Outcome]:
        """Make calls of one function. Raise NoPicture if it is missing or crashes."""
        self._calls += 1
        seeded = [msgspec.structs.replace(each, seed=self._calls) for each in calls]
        run = self._child.run(Target(self._file, name), Batch(seeded), self._seconds)
        if run.accident:
            who = self._submission.place(run.loading.file, run.loading.line) if run.loading else name
            raise NoPicture(f"{who} {run.accident.what}.", feedback.ADVICE.get(run.accident.status))
        if not run.found:
            skipped = feedback.skipped(self._submission, run.faults, {})
            raise NoPicture(f"The picture needs {name}, which {self._file} does not define.", skipped)
        for raised in filter(None, (outcome.raised for outcome in run.outcomes)):
            if "NotImplementedError" in raised.kinds:
                stub = raised.frames[-1].function[:80] if raised.frames else name
                raise NoPicture(f"The picture needs {stub}, which still raises NotImplementedError.")
            skipped = feedback.skipped(self._submission, [f for f in run.faults if f.raised != raised], {})
            raise NoPicture(f"{name} crashed:", feedback.exception(self._submission, raised), skipped)
        return [msgspec.structs.replace(outcome, value=plain(outcome.value)) for outcome in run.outcomes]

    def _as_argument(self, name: str) -> Build:
        """Give a recipe that finds one of the student's functions in the sandbox. Its file is loaded first."""
        self._run(name)
        module = f"student_{PurePosixPath(self._file).stem}"
        loaded = Build("operator:getitem", (Build("sys:modules", None, {}), module), {})
        return Build("builtins:getattr", (loaded, name), {})


class StudentFunction:
    """One of the student's functions. Its arguments are data, RNG, build(...), or another such function."""

    def __init__(self, code: StudentCode, name: str) -> None:
        self._code, self._name = code, name

    def __call__(self, *args: Any) -> Any:
        """Return the answer, which may be anything."""
        return self.outcome(*args).value

    def array(self, shape: tuple[int, ...], *args: Any) -> np.ndarray:
        """Return the answer, which must be finite numbers of that shape. The shape of one number is ()."""
        return self.checked(self(*args), shape)

    def outcome(self, *args: Any) -> Outcome:
        """Return the answer with the records of the worlds among the arguments, by position: "0", "1" and so on."""
        given = [self._code._as_argument(arg._name) if isinstance(arg, StudentFunction) else arg for arg in args]
        return self._code._run(self._name, call(*given))[0]

    def checked(self, value: Any, shape: tuple[int, ...]) -> np.ndarray:
        """Check an answer, or a part of one, as `array` does, and return it as an array."""
        what = f"The answer of {self._name}"
        if shape == () and not isinstance(value, int | float):
            raise Wrong(f"{what} should be a number, but is {source(value, 80)}.")
        array = as_array(value, shape, what).astype(float)
        is_drawable = abs(array) < MOST_DRAWN  # NaN is not
        if not is_drawable.all():
            raise Wrong(f"{what} holds {array[~is_drawable][0]}, which cannot be drawn.")
        return array
