"""The interface of an exercise. Each way of writing one has a subclass, and the rest of Bellmark uses only this."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from bellmark.cases.observed import Form
from bellmark.exercise.grader import Grader
from bellmark.judges.base import Judge


class Definition(ABC):
    """An exercise. Its grader, judge and reference are loaded on request, which may raise GraderError."""

    name: str
    form: Form
    # The student's file.
    file: str
    # What the student is asked to do.
    task: str
    signature: inspect.Signature
    # The paths of the test files and helpers that students get. A student's copies of them are not work.
    test_code: list[str] = []
    # Bellmark chose the cases, and not the author.
    is_generated = False
    # It was written in a notebook of solutions, so by default it is handed out in a notebook.
    is_notebook = False

    @property
    @abstractmethod
    def stub(self) -> Callable[..., Any]:
        """The unsolved code, as a function. A variable or a program is a function of no arguments."""

    @property
    @abstractmethod
    def stub_names(self) -> dict[str, Any]:
        """A new dict of the names that the task's examples may use."""

    @abstractmethod
    def stub_text(self) -> str:
        """Write the file that a student starts from. Exercises that share a file give the same text."""

    @property
    @abstractmethod
    def grader(self) -> Grader: ...

    @property
    @abstractmethod
    def judge(self) -> Judge: ...

    @property
    @abstractmethod
    def reference(self) -> Callable[..., Any]:
        """The solution, as a function."""

    @property
    @abstractmethod
    def reference_text(self) -> str:
        """The source of the file that holds the solution."""

    @property
    def notes(self) -> list[str]:
        """Sentences to add to the task that is handed out."""
        return []

    @property
    def remarks(self) -> list[str]:
        """Lines for the author to look over. They may quote answers."""
        return []

    @property
    def undecided(self) -> list[str]:
        """Questions that the author must answer before anything is handed out."""
        return []

    @property
    def reference_names(self) -> dict[str, Any]:
        """The global names of the file that holds the solution."""
        reference = inspect.unwrap(self.reference)
        functions = [reference, *vars(reference).values()]  # a class has them through its methods
        found = next((each.__globals__ for each in functions if inspect.isfunction(each)), None)
        return found or vars(inspect.getmodule(reference))

    @abstractmethod
    def reference_files(self, edit: str = "") -> dict[str, bytes]:
        """Make a submission of the solution. `edit` has definitions, or a whole program, to replace the solution's."""

    @property
    @abstractmethod
    def secret_files(self) -> list[str]:
        """The files that no student may read, and that no handout may hold."""

    @property
    @abstractmethod
    def sources(self) -> list[str]:
        """The files and folders that the exercise is made from."""
