"""Finds the files that may be an exercise's whole program, where there is no function to look for."""

import re
from collections.abc import Callable, Mapping
from pathlib import PurePosixPath as Place

from bellmark.intake.gather import SCRATCH, Code, imports, proper_name
from bellmark.intake.source import Effort, FileOutline, stub_outline
from bellmark.intake.submission import Wanted

# What Colab, Jupyter, Windows and macOS add to the name of a duplicate.
DUPLICATE = re.compile(r"^copy[ _]of[ _]|[-_ ]+copy ?\d*(?= ?\(|\.)", re.I)


class Programs:
    """Matches a student's files to the exercises that are whole programs."""

    def __init__(self, code: Mapping[Place, Code], wanted: Wanted, outline: Callable[[Place], FileOutline]) -> None:
        self._code, self._wanted, self._outline = code, wanted, outline
        # The stub files of the programs for which no started file is named.
        self._lacking = {wanted[name] for name in wanted.whole_files if name in wanted}
        if self._lacking:
            self._lacking -= {self._named_for(place) for place in code if self._is_started(place)}
        # The student's scripts that belong to no exercise, if a program is lacking.
        self._strays = [place for place in code if self._is_stray(place)] if self._lacking else []

    def effort(self, place: Place, name: str) -> Effort:
        """Say how much of the program `name` a file is. If only that one is lacking, any stray script may be it."""
        if self._named_for(place) == self._wanted[name]:
            return Effort.WRITTEN if self._is_started(place) else Effort.STUB
        is_only_lacking = self._lacking == {self._wanted[name]}
        return Effort.WRITTEN if is_only_lacking and place in self._strays else Effort.ABSENT

    def is_unclaimed(self, place: Place) -> bool:
        """Say whether a file has the student's code, is named for no exercise, and is no other file's module."""
        if self._named_for(place) or self._has_a_stub(place) or not self._is_started(place):
            return False
        return not imports(self._code.values(), place.stem)

    def holds_other_exercise(self, place: Place) -> bool:
        functions = (name for name in self._wanted if name not in self._wanted.whole_files)
        return any(self._outline(place).effort(name) for name in functions)

    def _named_for(self, place: Place) -> str | None:
        """Give the stub's file that a script or a notebook is named after."""
        code = self._code[place]
        name = Place(code.origin).name if code.cells else place.name
        return proper_name(name, self._wanted) or proper_name(DUPLICATE.sub("", name), self._wanted)

    def _has_a_stub(self, place: Place) -> bool:
        """Say whether a file is named after any stub, including one that is no exercise's main file."""
        stubs = Wanted({file: file for file in self._wanted.stubs})
        return bool(proper_name(Place(self._code[place].origin).name, stubs))

    def _is_started(self, place: Place) -> bool:
        statements = self._outline(place).whole()
        stubs = (stub_outline(text).whole() for text in self._wanted.stubs.values())
        return bool(statements) and statements not in stubs

    def _is_stray(self, place: Place) -> bool:
        return self.is_unclaimed(place) and not SCRATCH.search(str(place)) and not self.holds_other_exercise(place)
