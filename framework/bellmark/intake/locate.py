"""Decides which file holds the answer to an exercise."""

import posixpath
import re
from collections.abc import Mapping
from functools import cache
from pathlib import PurePosixPath as Place
from typing import NamedTuple

from bellmark.intake.gather import SCRATCH, Code, proper_name
from bellmark.intake.programs import Programs
from bellmark.intake.source import Effort, FileOutline, merge_sides, stub_outline
from bellmark.intake.submission import Wanted
from bellmark.parsing.names import imported_modules


class Candidates(NamedTuple):
    """The files that have different versions of one answer."""

    # The versions of the highest rank. If there are several, the answer is ambiguous.
    best: list[Place]
    losers: list[Place] = []
    # The losers that are neither older nor named as scratch.
    rivals: list[Place] = []


class _Rank(NamedTuple):
    """How likely a file is to hold the version that was meant. Higher is likelier, and earlier fields count first."""

    # 0 in the latest attempt, and negative in earlier ones.
    recency: int
    # Neither the file nor its folder is named as scratch or a backup.
    is_current: bool
    # It is not the copy, in an archive, of a file that also lies loose.
    is_original: bool
    effort: Effort
    # It has the name of the stub's file, and with the last field, also lies at the top of the work.
    is_proper: bool
    is_proper_at_top: bool


class AnswerLocator:
    """Looks for answers among one student's files."""

    def __init__(self, code: Mapping[Place, Code], wanted: Wanted) -> None:
        self.code, self.wanted = code, wanted
        self.outline = cache(lambda place: FileOutline(code[place].text))
        self._root = common_folder(list(code))
        self.programs = Programs(code, wanted, self.outline)

    def effort(self, place: Place, name: str) -> Effort:
        """Say how much of the exercise a file holds."""
        if name in self.wanted.whole_files:
            return self.programs.effort(place, name)
        text = self.code[place].text
        if name not in text and not re.search(r"import\s*\*", text):
            return Effort.ABSENT
        outline = self.outline(place)
        effort = outline.effort(name)
        if effort == Effort.STUB or (effort != Effort.ABSENT and self.is_as_handed_out(outline, name)):
            return Effort.STUB
        kinds = {binding.kind for binding in outline.started(name)}
        if not self.is_proper(place, name):
            # A script that imports the answer is not the answer.
            return Effort.ABSENT if kinds == {"import"} else effort
        # The stub's own file counts however it gets the answer: by an import, an assignment or a star import.
        if kinds & {"import", "assignment"}:
            return Effort.WRITTEN
        if effort != Effort.ABSENT:
            return effort
        starred = [place.with_name(f"{module}.py") for module in outline.star_imports]
        efforts = [self.outline(module).effort(name) for module in starred if module in self.code]
        return max(efforts, default=Effort.ABSENT)

    def is_as_handed_out(self, outline: FileOutline, name: str) -> bool:
        """Say whether a name still has its stub's code, where that is more than a placeholder, such as `return 0`."""
        stub = stub_outline(self.wanted.stubs.get(self.wanted[name], ""))
        if not stub.started(name) or len(outline.started(name)) > len(stub.started(name)):
            return False
        return outline.essence(name) == stub.essence(name)

    def is_proper(self, place: Place, name: str) -> bool:
        """Say whether a file is named as the exercise's stub is, or as a copy of that."""
        return proper_name(place.name, self.wanted) == self.wanted[name]

    def is_in_conflict(self, place: Place, name: str) -> bool:
        """Say whether the two sides of an unfinished merge have different versions of the answer."""
        text = self.code[place].text
        return "\n>>>>>>>" in text and len({self._own_code(FileOutline(side), name) for side in merge_sides(text)}) > 1

    def candidates(self, name: str) -> Candidates:
        """Rank the files that have an exercise. Files with the same code count as one version."""
        efforts = {place: self.effort(place, name) for place in self.code}
        started = [place for place, effort in efforts.items() if effort > Effort.STUB]
        stubs = [place for place, effort in efforts.items() if effort == Effort.STUB]
        loose_names = {place.name for place in started if not self.code[place].archived}
        ranks = {place: self._rank(place, name, efforts[place], loose_names) for place in started or stubs}
        # Among files of one rank, the nearest to the top and then the shortest name comes first.
        ranked = sorted(ranks, key=lambda place: (len(place.parts), len(place.name), place))
        ranked.sort(key=lambda place: ranks[place], reverse=True)
        if len(started) < 2:
            return Candidates(ranked[:1])

        versions: dict[frozenset[object], Place] = {}
        for place in ranked:
            versions.setdefault(self._essence(place, name), place)
        top = ranks[ranked[0]]
        best = [place for place in versions.values() if ranks[place] == top]
        # The module from which the best version imports the answer is part of that version.
        imported = self._modules_used(best[0], name) if self._takes_it_from_elsewhere(best[0], name) else set()
        losers = [place for place in versions.values() if place not in best and place not in imported]
        rivals = [p for p in losers if ranks[p].recency == top.recency and ranks[p].is_current == top.is_current]
        return Candidates(best, losers, rivals)

    def _rank(self, place: Place, name: str, effort: Effort, loose_names: set[str]) -> _Rank:
        code, is_proper = self.code[place], self.is_proper(place, name)
        # The stub's own name may have a word such as "test" in it, and that says nothing.
        chosen_by_student = place.parent if is_proper else place
        return _Rank(
            recency=-code.age,
            is_current=not SCRATCH.search("/".join(chosen_by_student.parts[len(self._root.parts) :])),
            is_original=not (code.archived and place.name in loose_names),
            effort=effort,
            is_proper=is_proper,
            is_proper_at_top=is_proper and place.parent == self._root,
        )

    def _takes_it_from_elsewhere(self, place: Place, name: str) -> bool:
        return not any(binding.kind in ("def", "class") for binding in self.outline(place).started(name))

    def _essence(self, place: Place, name: str) -> frozenset[object]:
        """Give a value that is equal for two files when `name` has the same code, in them and in their modules."""
        modules = (self.code[module].text for module in self._modules_used(place, name))
        return frozenset([self._own_code(self.outline(place), name), *modules])

    def _modules_used(self, place: Place, name: str) -> set[Place]:
        """Give the student's modules that an answer imports, directly or through one another."""
        outline = self.outline(place)
        used = outline.statements if name in self.wanted.whole_files else outline.needed(name)
        waiting = [*outline.star_imports, *(word for statement in used for word in imported_modules(statement))]
        modules: set[Place] = set()
        while waiting:
            module = place.with_name(f"{waiting.pop()}.py")
            if module in self.code and module not in modules:
                modules.add(module)
                waiting += [word for each in self.outline(module).statements for word in imported_modules(each)]
        return modules

    def _own_code(self, outline: FileOutline, name: str) -> object:
        return outline.whole() if name in self.wanted.whole_files else outline.essence(name)


def common_folder(places: list[Place]) -> Place:
    """Give the deepest folder that holds all of these files."""
    return Place(posixpath.commonpath([place.parent for place in places] or [Place()]))
