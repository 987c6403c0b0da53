"""Turns the files that one student handed in into a submission."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from pathlib import PurePosixPath as Place

from bellmark.errors import InputError
from bellmark.intake.documents import Attachment
from bellmark.intake.gather import PACKED_NAME, RUNNERS, Attempt, Code, Unread, imports, plain_stem, proper_name
from bellmark.intake.leads import Leads
from bellmark.intake.locate import AnswerLocator, Candidates, common_folder
from bellmark.intake.nodes import Node, Unreadable, on_disk
from bellmark.intake.source import Effort
from bellmark.intake.submission import Submission, Wanted
from bellmark.text import listed

MAY_HOLD_ANSWERS = re.compile(r"(?i)\.(py|ipynb|zip|rar|7z)\b")


def read_work(path: Path, wanted: Wanted, student: str) -> Submission:
    """Read a folder, an archive, a `.py` or an `.ipynb`."""
    if not path.exists():
        raise InputError(f"There is no file or folder {path}.")
    node = on_disk(path)
    return read_attempts([[node._replace(name="" if node.children else node.name.lstrip("."))]], wanted, student)


def read_attempts(
    attempts: Sequence[Sequence[Node]], wanted: Wanted, student: str, cumulative: bool = False
) -> Submission:
    """Read a student's attempts, given latest first. If they are `cumulative`, earlier ones supply what later lack.

    A folder with no name stands for its contents.
    """
    found = _Collected(wanted, cumulative)
    for age, nodes in enumerate(attempts):
        found.add(nodes, age)
    counted = {place: file for place, file in found.code.items() if cumulative or file.age == 0}
    unread = found.unread + _not_source(found, counted, age=len(attempts))

    work = Submission(student, notes=found.notes, whole_files=sorted(wanted.whole_files))
    locator = AnswerLocator(found.code, wanted)
    for name in wanted:
        _settle(name, work, locator, unread, cumulative)
    work.leads = Leads(locator, found.documents, found.replaced).find()

    files = found.data | {place: file.text.encode(errors="replace") for place, file in counted.items()}
    folders = _folders(list(files))  # a file cannot have the name of a folder
    work.files = {str(place): files[place] for place in sorted(files) if place not in folders}
    work.left_out = _left_out(found.others, files, counted.values())
    work.cells = {str(place): file.cells for place, file in counted.items() if file.cells}
    work.unread_bytes = sum(item.size for item in unread)
    untold = [item.reason for item in unread[:5] if item.age == 0 and item.reason not in work.doubts.values()]
    work.notes = list(dict.fromkeys(work.notes + untold))
    return work


@dataclass
class _Collected:
    """The contents of a student's attempts together. Most fields are as in `Attempt`."""

    wanted: Wanted
    cumulative: bool
    code: dict[Place, Code] = field(default_factory=dict)
    # The files of earlier attempts whose names a later one took.
    replaced: list[dict[Place, Code]] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
    # These come only from the attempts that count.
    data: dict[Place, bytes] = field(default_factory=dict)
    others: list[str] = field(default_factory=list)
    documents: list[Attachment] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, nodes: Sequence[Node], age: int) -> None:
        """Read an attempt that is older than all those added so far."""
        try:
            attempt = Attempt(_without_nameless_folders(nodes), self.wanted, age)
        except Unreadable as error:
            self.unread.append(Unread("", f"The work {error}.", age))
            return
        if attempt.refusal:
            self.unread.append(Unread("", attempt.refusal, age))
            return
        _unwrap(attempt)
        folders = _folders([*attempt.code, *attempt.data])
        _drop_runners(attempt.code, self.wanted)
        _restore_code_names(attempt, self.wanted, folders)
        _restore_data_names(attempt)
        self.replaced += [{place: file} for place, file in attempt.code.items() if place in self.code]
        self.code = attempt.code | self.code
        self.unread += attempt.unread
        if self.cumulative or age == 0:
            self.data = attempt.data | self.data
            self.others += attempt.others
            self.documents += attempt.documents
            self.notes += attempt.notes


def _without_nameless_folders(nodes: Sequence[Node]) -> list[Node]:
    """Replace each folder that has no name by its contents."""
    named: list[Node] = []
    for node in nodes:
        named += [node] if node.name else node.listing()
    return named


def _not_source(found: _Collected, counted: dict[Place, Code], age: int) -> list[Unread]:
    """Report the files that stand where code should, such as q_learning.pdf with no q_learning.py.

    `age` is older than any attempt, so that such a file casts no doubt on an answer that was found.
    """
    unread = []
    if found.others and not counted and not found.unread:
        unread.append(Unread("", f"There is no Python file or notebook, only {listed(found.others, most=4)}."))
    present = {proper_name(place.name, found.wanted) for place in counted}
    for other in found.others:
        stem = Place(other).name.lstrip(".").partition(".")[0]
        stub_file = proper_name(stem, found.wanted)
        if stub_file and stub_file not in present:
            unread.append(Unread(stub_file, f"{other} is not Python source.", age))
    return unread


def _settle(name: str, work: Submission, locator: AnswerLocator, unread: list[Unread], cumulative: bool) -> None:
    """Record in `work` which file holds an exercise's answer, or why a person must decide."""
    stub_file = locator.wanted[name]
    found = locator.candidates(name)
    is_started = bool(found.best) and locator.effort(found.best[0], name) > Effort.STUB
    # What could not be read may hold this answer, unless it is named for another exercise's file.
    may_hold_it = [item for item in unread if proper_name(Place(item.name).name, locator.wanted) in (None, stub_file)]
    if is_started:
        obstacles = [item for item in unread if _may_change(item, name, found.best[0], locator)]
    else:
        obstacles = may_hold_it
    if obstacles:
        work.doubts[name] = obstacles[0].reason
        return
    if not found.best:
        return
    if ambiguity := _ambiguity(name, found.best, locator):
        work.doubts[name] = ambiguity
        return

    home = found.best[0]
    answer = locator.code[home]
    if answer.age > 0 and not cumulative:
        if is_started:
            work.doubts[name] = f"The latest attempt lacks {name}, but an earlier one has it, in {answer.origin}."
        return
    if str(home) != stub_file:
        work.homes[name] = str(home)
    if rivals := _rivals(found, locator, may_hold_it):
        work.rivals[name] = listed(rivals, most=4)
    if is_started and (note := _note_on_home(name, found, locator)):
        work.notes.append(note)


def _ambiguity(name: str, best: list[Place], locator: AnswerLocator) -> str | None:
    """Say why no single version of an answer can be chosen, if that is so."""
    origins = [locator.code[place].origin for place in best]
    if len(best) > 1:
        return f"There are different versions of {name}, in {listed(origins, most=4)}. Only one can be marked."
    if locator.is_in_conflict(best[0], name):
        return f"{origins[0]} has two versions of {name}, between the markers of a merge conflict."
    return None


def _rivals(found: Candidates, locator: AnswerLocator, unread: list[Unread]) -> list[str]:
    """Name the files that lost to the best one, or could not be read, but may hold the version that was meant."""
    age = locator.code[found.best[0]].age
    losers = [locator.code[place].origin for place in found.rivals]
    unopened = [item.name for item in unread if item.size and item.age == age and MAY_HOLD_ANSWERS.search(item.name)]
    return [origin for origin in losers if PACKED_NAME not in origin] + unopened


def _note_on_home(name: str, found: Candidates, locator: AnswerLocator) -> str | None:
    """Tell the student where their answer was taken from, unless that is where they would expect."""
    home = found.best[0]
    answer = locator.code[home]
    if found.losers:
        passed_over = listed([locator.code[place].origin for place in found.losers], most=4)
        return f"{name} was taken from {answer.origin}, not from {passed_over}."
    if answer.age > 0:
        return f"{name} was found in {answer.origin}, handed in earlier."
    is_expected_place = answer.cells or str(home) == locator.wanted[name]
    return None if is_expected_place else f"{name} was found in {answer.origin}."


def _may_change(item: Unread, name: str, home: Place, locator: AnswerLocator) -> bool:
    """Say whether what could not be read may replace the answer in `home`, or be needed by it."""
    answer, stub_file = locator.code[home], locator.wanted[name]
    if item.age != answer.age:
        return item.age < answer.age
    if not item.name.lower().endswith(".py"):
        return False
    is_rival = proper_name(item.name, locator.wanted) == stub_file and str(home) != stub_file
    is_missing_module = imports([answer], item.name[:-3]) and home.with_name(item.name) not in locator.code
    return is_rival or is_missing_module


def _unwrap(attempt: Attempt) -> None:
    """Drop the folders that wrap everything, but keep a package that the code imports by name."""
    wrapper = common_folder([*attempt.code, *attempt.data])
    for depth, folder in enumerate(wrapper.parts):
        modules = {place.parts[depth + 1].removesuffix(".py") for place in attempt.code}
        if folder not in modules and imports(attempt.code.values(), folder):
            wrapper = Place(*wrapper.parts[:depth])
            break
    attempt.code = {place.relative_to(wrapper): file for place, file in attempt.code.items()}
    attempt.data = {place.relative_to(wrapper): file for place, file in attempt.data.items()}


def _drop_runners(code: dict[Place, Code], wanted: Wanted) -> None:
    """Drop the handout's check.py and test files, unless the student has used such a name for their own code."""
    for place in [place for place in code if place.name in RUNNERS and place.name not in wanted.values()]:
        text = code[place].text
        defines_an_answer = any(re.search(rf"\b(def|class) +{name}\b", text) for name in wanted)
        is_own_module = "bellmark" not in text.lower() and imports(code.values(), place.stem)
        if not defines_an_answer and not is_own_module:
            del code[place]


def _restore_code_names(attempt: Attempt, wanted: Wanted, folders: set[Place]) -> None:
    """Undo what browsers and LMSs do to names, where the result is a name that the assignment or the code uses."""
    code = attempt.code

    def is_started(place: Place) -> bool:
        alone = AnswerLocator({place: code[place]}, wanted)
        return any(alone.effort(place, name) > Effort.STUB for name in wanted)

    for place in list(code):
        stub_file = proper_name(place.name, wanted)
        target = place.with_name(Place(stub_file).name if stub_file else f"{plain_stem(place.name)}.py")
        if target == place or target in folders or code[place].cells:
            continue
        if stub_file and place.stem.isidentifier() and imports(code.values(), place.stem):
            continue  # other code needs it under the name that it has
        if target in code:  # only an untouched stub gives way
            should_rename = bool(stub_file) and is_started(place) and not is_started(target)
        else:
            should_rename = bool(stub_file) or place.stem.endswith(" (0)") or imports(code.values(), target.stem)
        if should_rename:
            code[target] = code.pop(place)
            is_written_by_cell = code[target].origin.startswith(f"{target.name} in ")
            if stub_file and not is_written_by_cell:
                attempt.notes.append(f"{Place(code[target].origin).name} was read as {target.name}.")


def _restore_data_names(attempt: Attempt) -> None:
    """Add a numbered copy of a data file, such as `prices (1).csv`, under its plain name too if the code uses that."""
    for place in list(attempt.data):
        target = place.with_name((plain_stem(place.name) + place.suffix).strip(".") or place.name)
        if target not in attempt.data and any(target.name in file.text for file in attempt.code.values()):
            attempt.data[target] = attempt.data[place]


def _left_out(others: list[str], kept: Iterable[Place], code: Iterable[Code]) -> list[str]:
    """Give the names of the files that were not kept, if the code mentions their ending or stem."""
    names = {Place(other).name for other in others} - {place.name for place in kept}
    words = {word for file in code for word in re.findall(r"[-\w]+", file.text.casefold())} if names else set()
    return sorted(name for name in names if words.intersection(name.casefold().split(".")))


def _folders(places: list[Place]) -> set[Place]:
    """Give every folder in which any of these files lies."""
    return {folder for place in places for folder in place.parents}
